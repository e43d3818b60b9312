"""One seed's training as pure functions, and the vmap that runs several seeds at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from tensornli.data.batches import Batch, EncodedPairs, arrange
from tensornli.forest import PaddedForest
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.training.optimizers import make_optimizer

# An epoch goes to the device in stretches, which bounds both memory and the wait after Ctrl-C.
_STRETCH_STEPS = 128
_INIT, _DROPOUT = range(2)

# Seeds share the count of rows in use: a loop whose length varied would copy its buffers each turn.
_SEED_AXES = Batch(PaddedForest(0, 0, 0, 0, 0, None), 0, 0)  # type: ignore[arg-type]


@flax.struct.dataclass
class State:
    """All that the next update depends on, besides the seed's number."""

    params: Params
    optimizer: optax.OptState
    step: Int[Array, ""]


@dataclass(frozen=True)
class Trainer:
    """Training of `network` on a set of `pairs` pairs. Equal trainers share their compiled code."""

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

    @partial(jax.jit, static_argnums=0)
    def start(self, seed: int) -> State:
        """A seed's first state, which depends on its number alone."""
        params = self.network.init(jax.random.fold_in(jax.random.key(seed), _INIT))
        return State(params, self.optimizer.init(params), jnp.zeros((), jnp.int32))

    def update(self, state: State, seed: Int[Array, ""], batch: Batch) -> tuple[State, Float[Array, ""]]:
        """One step of descent, and the batch's summed cost before it."""
        key = jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), _DROPOUT), state.step)
        grads, cost = jax.grad(self.network.objective, has_aux=True)(state.params, batch, self.pairs, key)
        updates, optimizer = self.optimizer.update(grads, state.optimizer, state.params)
        return State(optax.apply_updates(state.params, updates), optimizer, state.step + 1), cost

    @partial(jax.jit, static_argnums=0)
    def advance(
        self, states: State, seeds: Int[Array, "seeds"], batches: Batch, steps: int
    ) -> tuple[State, Float[Array, "seeds"]]:
        """Takes every seed through the first `steps` of its own batches."""

        def one_seed(state: State, seed: Array, own: Batch) -> tuple[State, Array]:
            def step(number: Array, carried: tuple[State, Array]) -> tuple[State, Array]:
                state, cost = self.update(carried[0], seed, jax.tree.map(lambda array: array[number], own))
                return state, carried[1] + cost

            return jax.lax.fori_loop(0, steps, step, (state, jnp.zeros(())))

        return jax.vmap(one_seed, (0, 0, _SEED_AXES))(states, seeds, batches)

    def stretches(
        self, data: EncodedPairs, width: int, seeds: Sequence[int], epochs: Sequence[int]
    ) -> Iterator[tuple[Batch, int]]:
        """One epoch of batches for each seed, in an order that follows from its number and the epoch's."""
        count = -(-self.steps_per_epoch // _STRETCH_STEPS)
        length = -(-self.steps_per_epoch // count)
        orders = [
            np.random.default_rng(pair).permutation(self.pairs) for pair in zip(seeds, epochs, strict=True)
        ]
        plan = np.stack([arrange(order, self.batch_size, count * length) for order in orders])
        for first in range(0, self.steps_per_epoch, length):
            flat = data.cut(plan[:, first : first + length].reshape(-1, self.batch_size), width)
            batches = jax.tree.map(lambda array: array.reshape(len(seeds), length, *array.shape[1:]), flat)
            forest = batches.forest._replace(used=batches.forest.used.max(axis=0))
            yield batches._replace(forest=forest), min(length, self.steps_per_epoch - first)


@partial(jax.jit, static_argnums=0)
def _score(network: Classifier, params: Params, batch: Batch) -> tuple[Array, Array]:
    logits = jax.vmap(network.logits, (0, None))(params, batch.forest)
    return logits, jax.vmap(network.costs, (0, None))(logits, batch)


def score(
    network: Classifier, params: Params, batches: Iterable[Batch]
) -> tuple[Float[np.ndarray, "seeds pairs classes"], Float[np.ndarray, "seeds pairs"]]:
    """The logits and cost of every pair, for parameters stacked over seeds."""
    parts = [
        [np.asarray(part)[:, batch.mask] for part in _score(network, params, batch)] for batch in batches
    ]
    logits, costs = (np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True))
    return logits, costs


def stack(trees: Sequence[Params]) -> Params:
    """Pytrees of one structure, joined along a new first axis."""
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def unstack(tree: Params, index: int) -> Params:
    """One member of stacked pytrees, as a copy on the host."""
    return jax.tree.map(lambda leaf: np.array(np.asarray(leaf)[index]), tree)
