"""The seeds that train together: vmapped on each device, and sharded over a mesh of all hosts."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, ArrayLike, Float, Int, PyTree, UInt32

from tensornli.core.fit import (
    FINISHED,
    RUNNING,
    STATUSES,
    TRAIN,
    VALID,
    SeedState,
    Totals,
    Trainer,
    extend_history,
    restore_stopping_state,
)
from tensornli.runs import hosts
from tensornli.runs.checkpoint import Checkpoint
from tensornli.runs.devices import bytes_needed, stack, unstack, vmap_seeds
from tensornli.runs.jax_settings import ONE_THREAD, jit_with_cpu_hints
from tensornli.settings.config import Scalars
from tensornli.trees.batch import Batches, Pool

MOST_EPOCHS_AT_ONCE = 64
SEED_AXIS = "seeds"  # The mesh's only axis.

_BY_SEED = PartitionSpec(SEED_AXIS)
_REPLICATED = PartitionSpec()


class StudyData(NamedTuple):
    """What all seeds share.

    Attributes:
        pool: The training batches.
        scored: The data sets that are scored after each epoch, by name.
        vectors: The table of any pretrained word vectors.
    """

    pool: Pool
    scored: Mapping[str, Batches]
    vectors: Float[ArrayLike, "words size"] | None


@dataclass(frozen=True)
class SeedToTrain:
    """One seed at one point of a sweep.

    Attributes:
        index: The caller's own number for it, to tell where its checkpoints go.
        seed: The number that its random key is made from.
        scalars: Its learning rate and penalties.
        checkpoint: Where it goes on from, if it has begun.
    """

    index: int
    seed: int
    scalars: Scalars
    checkpoint: Checkpoint | None = None


class _Member(NamedTuple):
    """One seed as the device has it. A group's members are stacked along a first axis."""

    state: SeedState
    seed: UInt32[ArrayLike, "*seeds"]
    scalars: Scalars


class SeedGroup:
    """Seeds in training. Their states stay on the devices, and only `checkpoints` fetches them.

    Attributes:
        epochs: How many each seed has completed.
        running: Whether each seed has more to do.
        valid_accuracy: The best so far, averaged over the seeds that trained in the last `advance`.
    """

    def __init__(
        self, trainer: Trainer, mesh: Mesh, data: StudyData, seeds: Sequence[SeedToTrain | None]
    ) -> None:
        """Puts the seeds on the devices, at their start or at their checkpoints.

        Args:
            trainer: What each seed runs.
            mesh: The devices, each of which takes an equal share of the seeds, in order.
            data: It must already be on the mesh.
            seeds: With `None` for a place that stays idle.
        """
        self._trainer, self._mesh, self._data, self._seeds = trainer, mesh, data, seeds
        data_sets = {TRAIN: data.pool.batches, **data.scored}
        self._sizes = {name: int(batches.total) for name, batches in data_sets.items()}
        stored = [seed.checkpoint if seed else None for seed in seeds]
        self._histories = [list(each.history) if each else [] for each in stored]
        self._seconds = np.array([each.seconds if each else 0.0 for each in stored])
        # For each `advance` since the last `checkpoints`: its totals, and each seed's number of new epochs.
        self._unsaved: list[tuple[Totals, Int[np.ndarray, "seeds"]]] = []

        self.epochs = np.array([len(history) for history in self._histories])
        self.running = np.array([seed is not None for seed in seeds])
        self.valid_accuracy = 0.0

        stand_in = next(seed for seed in seeds if seed)  # An idle place needs valid arrays too.
        numbers, scalars = self._shard([_as_arrays(seed or stand_in) for seed in seeds])
        states = _start(trainer, mesh, numbers, data.vectors)
        if any(stored) or not all(seeds):
            fresh = unstack(hosts.gather(states))
            states = self._shard([self._resumed(*pair) for pair in zip(seeds, fresh, strict=True)])
        self._members = _Member(states, numbers, scalars)

    def advance(self, epochs: int) -> None:
        """Trains each running seed for up to so many more epochs. Only a few numbers come to the host."""
        started = time.monotonic()
        count = put_on_mesh(np.int32(epochs), self._mesh)
        self._members, totals = _advance(self._trainer, self._mesh, self._members, self._data, count)
        stopping, totals = hosts.gather((self._members.state.stopping, totals))
        added = stopping.epochs - self.epochs
        self._unsaved.append((totals, added))

        # The seeds of one device share its time, and one that stopped early took only a part of that.
        seeds_per_device = len(self._seeds) // self._mesh.size
        self._seconds += (time.monotonic() - started) / seeds_per_device * added / max(added.max(), 1)
        if added.any():
            self.valid_accuracy = stopping.best_correct[added > 0].clip(0).mean() / self._sizes[VALID]
        self.epochs = stopping.epochs
        self.running = stopping.status == RUNNING

    def checkpoints(self) -> Iterator[tuple[SeedToTrain, Checkpoint]]:
        """Fetches every seed's state, and yields those that have trained or diverged since the last call."""
        states = unstack(hosts.gather(self._members.state))
        unsaved, self._unsaved = self._unsaved, []
        for place, (seed, (current, best, stopping)) in enumerate(zip(self._seeds, states, strict=True)):
            history = self._histories[place]
            saved_epochs = len(history)
            for totals, added in unsaved:
                own_rows = itemgetter((place, slice(added[place])))
                extend_history(history, jax.tree.map(own_rows, totals), self._sizes)
            status = STATUSES[stopping.status]
            if seed and (len(history) > saved_epochs or status == "diverged"):
                best_epoch, seconds = int(stopping.best_epoch), float(self._seconds[place])
                yield seed, Checkpoint(seed.seed, current, best, best_epoch, status, seconds, history)

    def _resumed(self, seed: SeedToTrain | None, fresh: SeedState) -> SeedState:
        if seed is None:
            return fresh._replace(stopping=fresh.stopping._replace(status=FINISHED))
        if seed.checkpoint is None:
            return fresh
        pretrain_epochs = self._trainer.classifier.config.pretrain_epochs
        stopping = restore_stopping_state(seed.checkpoint, self._sizes[VALID], pretrain_epochs)
        return SeedState(seed.checkpoint.state, seed.checkpoint.best, stopping)

    def _shard(self, by_seed: Sequence[PyTree]) -> PyTree:
        return put_on_mesh(stack(by_seed), self._mesh, _BY_SEED)


def put_on_mesh(tree: PyTree, mesh: Mesh, spec: PartitionSpec = _REPLICATED) -> PyTree:
    """Puts NumPy arrays that every process has on the mesh. By default, each device gets all of them."""
    sharding = NamedSharding(mesh, spec)
    return jax.tree.map(
        lambda array: jax.make_array_from_callback(array.shape, sharding, np.asarray(array).__getitem__), tree
    )


def bytes_per_seed(trainer: Trainer, data: StudyData) -> int:
    """Measures the device memory that one seed's training takes."""
    state = jax.eval_shape(trainer.start, jax.random.key(0), data.vectors)
    member = _Member(state, *_as_arrays(SeedToTrain(0, 0, trainer.classifier.config.scalars())))
    return bytes_needed(partial(_advance_member, trainer), member, data, 1)


def _as_arrays(seed: SeedToTrain) -> tuple[np.uint32, Scalars]:
    return np.uint32(seed.seed), jax.tree.map(np.float32, seed.scalars)


# Optimising the random number generator takes seconds, and it runs only once.
@jit_with_cpu_hints({"xla_backend_optimization_level": 0}, static_argnums=(0, 1))
def _start(
    trainer: Trainer, mesh: Mesh, seeds: UInt32[Array, "seeds"], vectors: Float[Array, "words size"] | None
) -> SeedState:
    return _on_mesh(mesh, lambda seed, vectors: trainer.start(jax.random.key(seed), vectors), seeds, vectors)


@jit_with_cpu_hints(ONE_THREAD, static_argnums=(0, 1), donate_argnums=2)
def _advance(
    trainer: Trainer, mesh: Mesh, members: _Member, data: StudyData, epochs: Int[Array, ""]
) -> tuple[_Member, Totals]:
    return _on_mesh(mesh, partial(_advance_member, trainer), members, data, epochs)


def _advance_member(
    trainer: Trainer, member: _Member, data: StudyData, epochs: Int[Array, ""]
) -> tuple[_Member, Totals]:
    key = jax.random.key(member.seed)
    state, totals = trainer.run_epochs(
        member.state, key, member.scalars, data.pool, data.scored, epochs, MOST_EPOCHS_AT_ONCE
    )
    return member._replace(state=state), totals


def _on_mesh(mesh: Mesh, function: Callable[..., Any], by_seed: PyTree, *shared: PyTree) -> PyTree:
    """Calls `function(one seed's part, *shared)` for every seed, with each device taking its own seeds."""

    def on_one_device(own_seeds: PyTree, shared: tuple[PyTree, ...]) -> PyTree:
        return vmap_seeds(lambda one: function(one, *shared), own_seeds)

    sharded = jax.shard_map(
        on_one_device, mesh=mesh, in_specs=(_BY_SEED, _REPLICATED), out_specs=_BY_SEED, check_vma=False
    )
    return sharded(by_seed, shared)
