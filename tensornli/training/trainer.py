"""One seed's training as pure functions, then vmapped over seeds and sharded over a mesh of devices."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Float, Int

from tensornli.config import Scalars
from tensornli.data.batches import Batch, arrange
from tensornli.data.layout import Encoded
from tensornli.forest import PaddedForest
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.models.encoder import flattened, shaped_like
from tensornli.training.checkpoint import State
from tensornli.training.optimizers import make_optimizer
from tensornli.training.runtime import jit_with_cpu_hints

LANES = PartitionSpec("lanes")

# An epoch goes to the device in stretches, which bounds both memory and the wait after Ctrl-C.
_STRETCH_PAIRS = 1 << 15
_INIT, _DROPOUT = range(2)
# Every core has a seed of its own, so splitting a step among threads only makes them wait.
_ONE_THREAD = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
}


class Stretch(NamedTuple):
    """Batches for each lane, and how many of them to take. `used` has a row for each device."""

    batches: Batch
    steps: int


@dataclass(frozen=True)
class Trainer:
    """Training of `network` on a set of `pairs` pairs. Equal trainers share their compiled code.

    A lane is one seed at one setting of the scalars. Arrays have the lanes on their first axis,
    and each device takes an equal run of them.
    """

    network: Classifier
    pairs: int

    @property
    def batch_size(self) -> int:
        return self.network.config.pairs_per_step(self.pairs)

    @property
    def steps_per_epoch(self) -> int:
        return -(-self.pairs // self.batch_size)

    @property
    def optimizer(self) -> optax.GradientTransformation:
        config = self.network.config
        return make_optimizer(config, config.max_epochs * self.steps_per_epoch)

    # Optimising the random number generator takes seconds, and it runs once.
    @jit_with_cpu_hints({"xla_backend_optimization_level": 0}, static_argnums=0)
    def start(self, seed: int) -> State:
        """A seed's first state, which depends on its number alone."""
        params = self.network.init(jax.random.fold_in(jax.random.key(seed), _INIT))
        return State(params, self.optimizer.init(self.network.trained(params)), jnp.zeros((), jnp.int32))

    def shapes(self) -> State:
        """The shape and type of everything in a state."""
        params = self.network.shapes()
        optimizer = jax.eval_shape(self.optimizer.init, self.network.trained(params))
        return State(params, optimizer, jax.ShapeDtypeStruct((), jnp.int32))  # type: ignore[arg-type]

    def update(
        self, state: State, seed: Int[Array, ""], scalars: Scalars, batch: Batch
    ) -> tuple[State, Float[Array, ""]]:
        """One step of descent on a `flattened` state, and the batch's summed cost before it."""
        key = jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), _DROPOUT), state.step)

        def whole(params: Params) -> Params:
            return shaped_like(self.network.shapes(), state.params | params)

        def objective(params: Params) -> tuple[Array, Array]:
            mean, cost = self.network.cost(whole(params), batch, key)
            return mean + self.network.penalty(params, self.pairs, scalars), cost

        # No penalty in pretraining: with no label to hold them up, the head's weights would go to zero.
        trained, descend = self.network.trained(state.params), jax.grad(objective, has_aux=True)
        if first := self.network.config.pretrain_epochs * self.steps_per_epoch:
            pretrain = jax.grad(
                lambda params: self.network.pretraining_cost(whole(params), batch, key), has_aux=True
            )
            grads, cost = jax.lax.cond(state.step < first, pretrain, descend, trained)
        else:
            grads, cost = descend(trained)
        updates, optimizer = self.optimizer.update(grads, state.optimizer, trained)
        params = optax.apply_updates(trained, optax.tree.scale(scalars.learning_rate, updates))
        return State(state.params | params, optimizer, state.step + 1), cost

    @jit_with_cpu_hints(_ONE_THREAD, static_argnums=(0, 1), donate_argnums=2)
    def advance(
        self,
        mesh: Mesh,
        states: State,
        seeds: Int[Array, "lanes"],
        scalars: Scalars,
        batches: Batch,
        steps: Int[Array, "devices 2"],
    ) -> tuple[State, Float[Array, "lanes"]]:
        """Takes every lane through its batches. `steps` has each device's steps so far, and those to take."""

        def one_lane(
            state: State, seed: Array, scalars: Scalars, own: Batch, steps: Array
        ) -> tuple[State, Array]:
            def step(number: Array, carried: tuple[State, Array]) -> tuple[State, Array]:
                state, cost = self.update(carried[0], seed, scalars, jax.tree.map(lambda x: x[number], own))
                return state, carried[1] + cost

            # Step counters are shared, not vmapped: XLA rounds Adam's division by a vector of them
            # in one way on a single device and in another on a mesh.
            state = jax.tree.map(lambda x: steps[0] if x.shape == () and x.dtype == jnp.int32 else x, state)
            after, cost = jax.lax.fori_loop(0, steps[1], step, (flattened(state), jnp.zeros(())))
            return shaped_like(state, after), cost

        def one_device(states: State, seeds: Array, scalars: Scalars, batches: Batch, steps: Array) -> Any:
            axes = jax.tree.map(lambda _: 0, batches)
            if isinstance(forest := batches.forest, PaddedForest):
                # Lanes share the count of rows in use: a loop whose length varied would copy its buffers.
                batches = batches._replace(forest=forest._replace(used=forest.used[0]))
                axes = axes._replace(forest=axes.forest._replace(used=None))
            return _map_lanes(
                one_lane, len(seeds), (0, 0, 0, axes, None), states, seeds, scalars, batches, steps[0]
            )

        sharded = jax.shard_map(one_device, mesh=mesh, in_specs=LANES, out_specs=LANES, check_vma=False)
        return sharded(states, seeds, scalars, batches, steps)

    @partial(jax.jit, static_argnums=(0, 1))
    def score(self, mesh: Mesh, params: Params, batch: Batch) -> dict[str, Float[Array, "lanes *classes"]]:
        """Each lane's sums over one batch: the cost, the right answers, and the answers of each class."""

        def one_lane(params: Params, batch: Batch) -> dict[str, Array]:
            logits = self.network.logits(params, batch)
            answers = jnp.where(batch.mask, logits.argmax(1), -1)
            return {
                "loss": self.network.costs(logits, batch).sum(),
                "accuracy": jnp.sum(answers == batch.labels),
                "predicted": jax.nn.one_hot(answers, self.network.classes).sum(0),
            }

        def one_device(params: Params, batch: Batch) -> Any:
            return _map_lanes(one_lane, len(params["embeddings"]), (0, None), params, batch)

        specs = (LANES, PartitionSpec())
        return jax.shard_map(one_device, mesh=mesh, in_specs=specs, out_specs=LANES, check_vma=False)(
            params, batch
        )

    def shuffle(self, seed: int, epoch: int) -> Int[np.ndarray, "pairs"]:
        """The order of the pairs, which follows from the seed's number and the epoch's."""
        return np.random.default_rng([seed, epoch]).permutation(self.pairs)

    def stretches(
        self, data: Encoded, room: tuple[Any, ...], orders: Sequence[Int[np.ndarray, "pairs"]], devices: int
    ) -> Iterator[Stretch]:
        """Batches for each lane's order of pairs, cut as they are asked for."""
        steps = -(-len(orders[0]) // self.batch_size)
        count = min(-(-steps * self.batch_size // _STRETCH_PAIRS), steps)
        length = -(-steps // count)
        plan = np.stack([arrange(order, self.batch_size, count * length) for order in orders])
        for first in range(0, steps, length):
            flat = data.cut(plan[:, first : first + length].reshape(-1, self.batch_size), *room)
            batches = jax.tree.map(lambda array: array.reshape(len(orders), length, *array.shape[1:]), flat)
            if isinstance(forest := batches.forest, PaddedForest):
                used = forest.used.reshape(devices, -1, length).max(axis=1)
                batches = batches._replace(forest=forest._replace(used=used))
            yield Stretch(batches, min(length, steps - first))


def _map_lanes(function: Callable[..., Any], lanes: int, axes: Any, *arguments: Any) -> Any:
    """`vmap`, but one lane runs as a plain program: the CPU's batched products are slower."""
    if lanes > 1:
        return jax.vmap(function, axes)(*arguments)

    def only(axis: int | None, tree: Any) -> Any:
        return tree if axis is None else jax.tree.map(lambda array: array[0], tree)

    result = function(*jax.tree.map(only, axes, arguments, is_leaf=lambda axis: axis is None))
    return jax.tree.map(lambda array: array[None], result)
