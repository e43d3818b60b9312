"""The seeds that are on the devices together: one run each, vmapped, and sharded over a mesh of all hosts."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, ArrayLike, Float, Int, UInt32

from tensornli.data.batching.batch import Batches
from tensornli.data.batching.pool import Pool
from tensornli.settings.config import Scalars
from tensornli.training import hosts
from tensornli.training.checkpoint import Checkpoint
from tensornli.training.compiler_hints import ONE_THREAD, jit_with_cpu_hints
from tensornli.training.devices import bytes_needed, stack, vmap_seeds
from tensornli.training.history import STATUSES, extend_history, restore_stopping_state
from tensornli.training.stopping import FINISHED, RUNNING
from tensornli.training.trainer import VALID, SeedState, Totals, Trainer

MOST_EPOCHS_AT_ONCE = 64
_BY_SEED, _EVERYWHERE = PartitionSpec("lanes"), PartitionSpec()


class StudyData(NamedTuple):
    """What all seeds share: the training batches, the sets scored after each epoch, and any word vectors."""

    pool: Pool
    scored: Mapping[str, Batches]
    vectors: Float[ArrayLike, "words size"] | None


@dataclass(frozen=True)
class SeedToTrain:
    """One seed at one point of a sweep, with its checkpoint if it has begun. `number` is the caller's."""

    number: int
    seed: int
    scalars: Scalars
    checkpoint: Checkpoint | None = None


class _Member(NamedTuple):
    progress: SeedState
    seed: UInt32[Array, ""]
    scalars: Scalars


class SeedGroup:
    """Jobs in training. Their states stay on the devices, and only `checkpoints` fetches them.

    Each device of `mesh` takes an equal run of the `jobs`, in which `None` is a lane that stays idle.
    `data` must already be on the mesh.
    """

    def __init__(
        self, trainer: Trainer, mesh: Mesh, data: StudyData, jobs: Sequence[SeedToTrain | None]
    ) -> None:
        self._trainer, self._mesh, self._data, self._jobs = trainer, mesh, data, jobs
        sets = {"train": data.pool.batches, **data.scored}
        self._sizes = {name: int(batches.total.addressable_data(0)) for name, batches in sets.items()}  # type: ignore[attr-defined]
        stored = [job and job.checkpoint for job in jobs]
        self._histories = [list(each.history) if each else [] for each in stored]
        self._seconds = np.array([each.seconds if each else 0.0 for each in stored])
        self._unsaved: list[tuple[Totals, Int[np.ndarray, "lanes"]]] = []
        self.epochs = np.array(list(map(len, self._histories)))
        self.running = np.array([job is not None for job in jobs])
        self.valid_accuracy = 0.0

        filled = [job or next(filter(None, jobs)) for job in jobs]
        seeds, scalars = self._place_by_seed(
            stack([(np.uint32(job.seed), jax.tree.map(np.float32, job.scalars)) for job in filled])
        )
        progress = _start(trainer, mesh, seeds, data.vectors)
        if any(stored) or not all(jobs):
            progress = self._place_by_seed(
                stack(list(map(self._resumed, jobs, _unstack(hosts.gather(progress)))))
            )
        self._lanes = _Member(progress, seeds, scalars)

    def advance(self, epochs: int) -> None:
        """Trains each running seed for up to so many more epochs. Only a few numbers come to the host."""
        started = time.monotonic()
        count = place(np.int32(epochs), self._mesh)
        self._lanes, totals = _advance(self._trainer, self._mesh, self._lanes, self._data, count)
        stopping, totals = hosts.gather((self._lanes.progress.stopping, totals))
        added = stopping.epochs - self.epochs
        self._unsaved.append((totals, added))
        self._seconds += (
            (time.monotonic() - started) * added / max(added.max(), 1) * self._mesh.size / len(added)
        )
        if added.any():
            self.valid_accuracy = stopping.best_correct[added > 0].clip(0).mean() / self._sizes[VALID]
        self.epochs, self.running = stopping.epochs, stopping.status == RUNNING

    def checkpoints(self) -> Iterator[tuple[SeedToTrain, Checkpoint]]:
        """Fetches every lane, and gives the jobs that have moved or diverged since the last call."""
        lanes, unsaved, self._unsaved = hosts.gather(self._lanes.progress), self._unsaved, []
        for lane, (job, (state, best, stopping)) in enumerate(zip(self._jobs, _unstack(lanes), strict=True)):
            history, before = self._histories[lane], len(self._histories[lane])
            for totals, added in unsaved:
                extend_history(history, jax.tree.map(lambda x: x[lane, : added[lane]], totals), self._sizes)  # noqa: B023
            status, seconds = STATUSES[stopping.status], float(self._seconds[lane])
            if job and (len(history) > before or status == "diverged"):
                yield (
                    job,
                    Checkpoint(job.seed, state, best, int(stopping.best_epoch), status, seconds, history),
                )

    def _resumed(self, job: SeedToTrain | None, fresh: SeedState) -> SeedState:
        if job is None:
            return fresh._replace(stopping=fresh.stopping._replace(status=np.int32(FINISHED)))
        if job.checkpoint is None:
            return fresh
        stopping = restore_stopping_state(
            job.checkpoint, self._sizes[VALID], self._trainer.classifier.config.pretrain_epochs
        )
        return SeedState(job.checkpoint.state, job.checkpoint.best, stopping)

    def _place_by_seed(self, tree: Any) -> Any:
        return place(tree, self._mesh, _BY_SEED)


def place(tree: Any, mesh: Mesh, spec: PartitionSpec = _EVERYWHERE) -> Any:
    """Puts NumPy arrays that every process has on the mesh. By default, each device gets all of them."""
    sharding = NamedSharding(mesh, spec)
    return jax.tree.map(
        lambda x: jax.make_array_from_callback(x.shape, sharding, np.asarray(x).__getitem__), tree
    )


def bytes_per_seed(trainer: Trainer, data: StudyData) -> int:
    """The device memory that one seed's training takes."""
    progress = jax.eval_shape(trainer.start, jax.random.key(0), data.vectors)
    lane = _Member(progress, np.uint32(0), jax.tree.map(np.float32, trainer.classifier.config.scalars()))  # type: ignore[arg-type]
    return bytes_needed(partial(_advance_member, trainer), lane, data, 1)


# Optimising the random number generator takes seconds, and it runs only once.
@jit_with_cpu_hints({"xla_backend_optimization_level": 0}, static_argnums=(0, 1))
def _start(trainer: Trainer, mesh: Mesh, seeds: UInt32[Array, "lanes"], vectors: Array | None) -> SeedState:
    return _on_mesh(mesh, lambda seed, vectors: trainer.start(jax.random.key(seed), vectors), seeds, vectors)


@jit_with_cpu_hints(ONE_THREAD, static_argnums=(0, 1), donate_argnums=2)
def _advance(
    trainer: Trainer, mesh: Mesh, lanes: _Member, data: StudyData, epochs: Array
) -> tuple[_Member, Totals]:
    return _on_mesh(mesh, partial(_advance_member, trainer), lanes, data, epochs)


def _advance_member(
    trainer: Trainer, lane: _Member, data: StudyData, epochs: Array
) -> tuple[_Member, Totals]:
    progress, totals = trainer.run_epochs(
        lane.progress,
        jax.random.key(lane.seed),
        lane.scalars,
        data.pool,
        data.scored,
        epochs,
        MOST_EPOCHS_AT_ONCE,
    )
    return lane._replace(progress=progress), totals


def _on_mesh(mesh: Mesh, function: Any, lanes: Any, *shared: Any) -> Any:
    """`function(lane, *shared)` for every lane, with each device taking its own."""

    def on_one_device(own: Any, shared: tuple[Any, ...]) -> Any:
        return vmap_seeds(lambda lane: function(lane, *shared), own)

    specs: dict[str, Any] = {"in_specs": (_BY_SEED, _EVERYWHERE), "out_specs": _BY_SEED}
    return jax.shard_map(on_one_device, mesh=mesh, check_vma=False, **specs)(lanes, shared)


def _unstack(tree: Any) -> list[Any]:
    arrays, structure = jax.tree.flatten(tree)
    return [jax.tree.unflatten(structure, own) for own in zip(*arrays, strict=True)]
