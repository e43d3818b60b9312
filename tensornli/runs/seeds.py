"""Training many seeds into their folders, with progress, saves and resuming.

The seeds train in groups. A group is vmapped on each device and sharded over a mesh of all hosts, and it
advances a few epochs at a time, so that the host can report and save in between.
"""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, cast

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, ArrayLike, Float, Int, PyTree, UInt32
from tqdm.auto import tqdm

from tensornli.core import fit
from tensornli.core.fit import TRAIN, VALID, EarlyStopping, SeedState, Totals, Trainer, TrainState
from tensornli.errors import plural
from tensornli.io.interrupts import StopRequest, holding_signals, stop
from tensornli.io.text import read_bytes
from tensornli.io.writing import write_atomically
from tensornli.runs import devices, hosts
from tensornli.runs.checkpoint import Checkpoint, pack_checkpoint, unpack_checkpoint
from tensornli.runs.devices import TRAINING, UNOPTIMISED, jit_with_cpu_hints
from tensornli.runs.folder import Manifest, checkpoint_path
from tensornli.runs.results import EpochRecord, Status
from tensornli.settings.config import Config
from tensornli.trees.batch import Batches, Pool
from tensornli.trees.shuffles import Shuffles

_MAX_EPOCHS_AT_ONCE = 64
_SECONDS_BETWEEN_REPORTS = 1.0  # The host shows progress and answers a signal about this often.
_SECONDS_BETWEEN_SAVES = 5.0
_MORE_SECONDS_PER_SEED = 0.1  # A save costs some milliseconds a seed, so a large group is saved less often.
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} epochs [{elapsed}, {remaining} left{postfix}]"

_STATUSES: tuple[Status, ...] = ("running", "finished", "diverged")  # In the order of `fit`'s numbers.
_BY_SEED, _REPLICATED = PartitionSpec("seeds"), PartitionSpec()

Vectors = Float[ArrayLike, "words size"] | None


class TrainingData(NamedTuple):
    """What all seeds share: the training batches, the sets scored after each epoch, and any word vectors."""

    shuffles: Shuffles
    scored: Mapping[str, Batches]
    vectors: Vectors


class _DataOnMesh:
    """A copy of the `TrainingData` on each device, which gains shuffles as the seeds come to need them."""

    def __init__(self, data: TrainingData, mesh: Mesh) -> None:
        self.shuffles, self.mesh, self._lock = data.shuffles, mesh, threading.Lock()
        self._pool, self.scored, self.vectors = _put_on_mesh(
            (data.shuffles.pool, data.scored, data.vectors), mesh
        )

    def pool_with(self, shuffles: Iterable[int]) -> Pool:
        with self._lock:
            if self.shuffles.build(shuffles):
                self._pool = _put_on_mesh(self.shuffles.pool, self.mesh)
            return self._pool


class Seed(NamedTuple):
    """One seed of one run, with its checkpoint if it has begun. The runs of a sweep differ in `config`."""

    number: int
    config: Config
    folder: Path = Path()
    run_id: str = ""
    checkpoint: Checkpoint | None = None

    def save(self, checkpoint: Checkpoint) -> None:
        """Writes a checkpoint, after the weights of its epoch if those are to be kept."""
        if (epoch := len(checkpoint.history)) in self.config.kept_epochs():
            weights = Checkpoint(self.number, checkpoint.params, {}, {}, checkpoint.step, best_epoch=epoch)
            path = checkpoint_path(self.folder, self.number, epoch)
            write_atomically(path, pack_checkpoint(weights, self.run_id))
        write_atomically(checkpoint_path(self.folder, self.number), pack_checkpoint(checkpoint, self.run_id))


def train_seeds(
    trainer: Trainer, data: TrainingData, manifests: Mapping[Path, Manifest], progress: bool
) -> None:
    """Trains every seed of these run folders to its end, from its checkpoint if it has one.

    Only the first host reads and writes the folders. Ctrl-C and SIGTERM save before they stop the program.
    """
    config, seeds = next(iter(manifests.values())).config, _unfinished_seeds(trainer, data, manifests)
    epochs_begun = sum(len(seed.checkpoint.history) for seed in seeds if seed and seed.checkpoint)
    bar = tqdm(
        desc=f"{config.model}, {plural(len(seeds), 'seed')}",
        total=len(seeds) * config.max_epochs,
        initial=seeds.count(None) * config.max_epochs + epochs_begun,
        bar_format=_BAR,
        mininterval=1,
        smoothing=0.1,
        disable=not (progress and any(seeds) and hosts.is_first()),
    )
    with bar, devices.explain_out_of_memory():
        epochs_at_once, groups = 1, seed_groups(trainer, data, seeds, vmap_width(trainer, data, len(seeds)))
        while together := list(itertools.islice(groups, devices.threads_a_device())):
            with holding_signals() as request:
                epochs_at_once = _train_groups(together, epochs_at_once, request, bar)
            if signal := hosts.maximum(request.signal):
                stop(signal)
    devices.release_freed_memory()


def _unfinished_seeds(
    trainer: Trainer, data: TrainingData, manifests: Mapping[Path, Manifest]
) -> list[Seed | None]:
    """Every folder's seeds with their checkpoints, and `None` in place of those that are done."""
    shapes = _shapes_of_a_member(trainer, data)[0].current
    run_ids = hosts.broadcast([each.id for each in manifests.values()])
    seeds = [
        Seed(number, manifest.config, folder, run_id)
        for (folder, manifest), run_id in zip(manifests.items(), run_ids, strict=True)
        for number in manifest.seeds
    ]

    def unpack(seed: Seed, content: bytes) -> Checkpoint:
        path = checkpoint_path(seed.folder, seed.number)
        return unpack_checkpoint(content, path, seed.number, seed.run_id, shapes.params, shapes.optimizer)

    def read(seed: Seed) -> bytes | None:
        """Empty if the seed has not begun, and `None` if it is done."""
        path = checkpoint_path(seed.folder, seed.number)
        if not path.exists():
            return b""
        content = read_bytes(path)
        return content if unpack(seed, content).status == "running" else None

    with hosts.failing_together():
        stored = list(map(read, seeds)) if hosts.is_first() else []
    return [
        None if content is None else seed._replace(checkpoint=unpack(seed, content) if content else None)
        for seed, content in zip(seeds, hosts.broadcast(stored), strict=True)
    ]


def vmap_width(trainer: Trainer, data: TrainingData, seeds: int) -> int:
    """How many of the seeds one device takes at once. All hosts agree on it."""
    asked, measure = trainer.classifier.config.vmap_width, partial(bytes_per_seed, trainer, data)
    return hosts.maximum(devices.choose_vmap_width(asked, seeds, jax.device_count(), measure))


def bytes_per_seed(trainer: Trainer, data: TrainingData) -> int:
    """The device memory that one seed's training takes."""
    member = _shapes_of_a_member(trainer, data)
    return devices.bytes_needed(partial(_advance_one, trainer), member, data.shuffles.pool, data.scored, 1)


def _shapes_of_a_member(trainer: Trainer, data: TrainingData) -> PyTree:
    number, scalars = _as_arrays(Seed(0, trainer.classifier.config))
    return jax.eval_shape(partial(_start_one, trainer), number, data.vectors), number, scalars


def seed_groups(
    trainer: Trainer, data: TrainingData, seeds: Sequence[Seed | None], width: int
) -> Iterator[SeedGroup]:
    """Puts the seeds on the devices, `width` on each, one group after another.

    Finished seeds leave gaps, so that the others keep their places in the `vmap` and round alike on resuming.
    """
    vmaps = [_padded(seeds[first : first + width], width) for first in range(0, len(seeds), width)]
    unfinished = [each for each in vmaps if any(each)]
    if not unfinished:
        return
    # A program over several hosts needs devices on all of them. Finished seeds count here too, because a
    # program for one device may round differently from one for several.
    used = jax.devices() if jax.process_count() > 1 else jax.devices()[: len(vmaps)]
    mesh = Mesh(np.array(used), ("seeds",))
    on_mesh = _DataOnMesh(data, mesh)
    for first in range(0, len(unfinished), mesh.size):
        together = [seed for each in unfinished[first : first + mesh.size] for seed in each]
        yield SeedGroup(trainer, on_mesh, _padded(together, mesh.size * width))


def _padded(seeds: Sequence[Seed | None], length: int) -> list[Seed | None]:
    return [*seeds, *[None] * (length - len(seeds))]


def _train_groups(groups: Sequence[SeedGroup], epochs_at_once: int, request: StopRequest, bar: tqdm) -> int:
    """Trains groups side by side to their end. It returns `epochs_at_once`, adapted to their speed."""
    seconds_between_saves = _SECONDS_BETWEEN_SAVES + _MORE_SECONDS_PER_SEED * len(groups[0].running)
    saved_at = time.monotonic()
    while groups := [group for group in groups if group.running.any()]:
        started, left = time.monotonic(), sum(group.epochs_left() for group in groups)
        until_kept = min(group.epochs_until_kept() for group in groups)
        with ThreadPoolExecutor(len(groups)) as threads:
            others = [threads.submit(group.advance, min(epochs_at_once, until_kept)) for group in groups[1:]]
            groups[0].advance(min(epochs_at_once, until_kept))
            for other in others:
                other.result()
        is_kept, now = until_kept <= epochs_at_once, time.monotonic()
        latest = [each for group in groups for each in group.valid_accuracy[group.epochs > 0]]
        bar.set_postfix_str(f"valid {np.mean(latest):.1%}" if latest else "", refresh=False)
        bar.update(left - sum(group.epochs_left() for group in groups))
        until_report = math.ceil(epochs_at_once * _SECONDS_BETWEEN_REPORTS / max(now - started, 1e-3))
        # Clocks and signals differ from host to host, so the hosts agree on these.
        epochs_at_once, save_is_due, signal = hosts.maxima(
            min(until_report, 4 * epochs_at_once, _MAX_EPOCHS_AT_ONCE),
            now - saved_at > seconds_between_saves,
            request.signal,
        )
        for group in groups:
            if save_is_due or is_kept or signal or not group.running.any():
                group.save()
                saved_at = time.monotonic()
        if signal:
            stop(signal)
    return epochs_at_once


class SeedGroup:
    """Seeds that train together, with `None` for padding. Their states stay on the devices until `save`."""

    def __init__(self, trainer: Trainer, data: _DataOnMesh, seeds: Sequence[Seed | None]) -> None:
        self._trainer, self._mesh, self._data, self._seeds = trainer, data.mesh, data, seeds
        filler = next(seed for seed in seeds if seed)  # The padding copies a real seed, marked as finished.
        self._config = filler.config
        self._numbers = np.array([(seed or filler).number for seed in seeds], np.uint32)
        every_set = {TRAIN: data.shuffles.pool.batches, **data.scored}
        self._sizes = {name: int(each.total) for name, each in every_set.items()}
        stored = [seed.checkpoint if seed else None for seed in seeds]
        self._histories = [list(each.history) if each else [] for each in stored]
        self._seconds = np.array([each.seconds if each else 0.0 for each in stored])
        # For each `advance` since the last `save`: its totals, and each seed's number of new epochs.
        self._unsaved: list[tuple[Totals, Int[np.ndarray, "seeds"]]] = []

        self.epochs = np.array([len(history) for history in self._histories])
        self.running = np.array([seed is not None for seed in seeds])
        self.valid_accuracy = np.zeros(len(seeds))  # The latest, since the best hides a collapse.

        numbers, scalars = self._shard([_as_arrays(seed or filler) for seed in seeds])
        states = _start(trainer, self._mesh, numbers, data.vectors)
        if any(stored) or not all(seeds):
            fresh = devices.unstack(hosts.gather(states))
            states = self._shard([self._resumed(*pair) for pair in zip(seeds, fresh, strict=True)])
        self._members = (states, numbers, scalars)

    def advance(self, epochs: int) -> None:
        """Trains each running seed for up to so many more epochs. Only the metrics come to the host."""
        ahead = self.epochs[self.running, None] + np.arange(epochs)
        needed = self._data.shuffles.pool.shuffle_of(self._numbers[self.running, None], ahead)
        shared = self._data.pool_with(np.unique(needed).tolist()), self._data.scored
        started, count = time.monotonic(), _put_on_mesh(np.int32(epochs), self._mesh)
        self._members, totals = _advance(self._trainer, self._mesh, self._members, *shared, count)
        stopping, totals = hosts.gather((self._members[0].stopping, totals))
        added = stopping.epochs - self.epochs
        self._unsaved.append((totals, added))

        # The seeds of one device share its time, and one that stopped early took only a part of that.
        seeds_per_device = len(self._seeds) // self._mesh.size
        self._seconds += (time.monotonic() - started) / seeds_per_device * added / max(added.max(), 1)
        trained = np.flatnonzero(added)
        correct = totals[VALID]["accuracy"][trained, added[trained] - 1]
        self.valid_accuracy[trained] = correct / self._sizes[VALID]
        self.epochs, self.running = stopping.epochs, stopping.status == fit.RUNNING

    def save(self) -> None:
        """Saves the seeds that have trained or diverged since the last call. Every host must call it."""
        states = devices.unstack(hosts.gather(self._members[0]))
        unsaved, self._unsaved = self._unsaved, []
        with hosts.failing_together():
            for place, (seed, (current, best, stopping)) in enumerate(zip(self._seeds, states, strict=True)):
                history, status = self._histories[place], _STATUSES[stopping.status]
                saved_epochs = len(history)
                for totals, added in unsaved:
                    own_rows = jax.tree.map(itemgetter((place, slice(added[place]))), totals)
                    _extend_history(history, own_rows, self._sizes)
                if seed and hosts.is_first() and (len(history) > saved_epochs or status == "diverged"):
                    checkpoint = Checkpoint(
                        seed.number,
                        best,
                        current.params,
                        current.optimizer,
                        current.step,
                        best_epoch=int(stopping.best_epoch),
                        status=status,
                        seconds=float(self._seconds[place]),
                        history=history,
                    )
                    seed.save(checkpoint)

    def epochs_left(self) -> int:
        return int(self.running.sum()) * self._config.max_epochs - int(self.epochs[self.running].sum())

    def epochs_until_kept(self) -> int:
        """The epochs until some seed ends one whose weights are stored, or more than one `advance` takes."""
        kept, done = self._config.kept_epochs(), set(self.epochs[self.running].tolist())
        ahead = range(1, _MAX_EPOCHS_AT_ONCE + 1)
        return next((n for n in ahead if any(each + n in kept for each in done)), _MAX_EPOCHS_AT_ONCE + 1)

    def _resumed(self, seed: Seed | None, fresh: SeedState) -> SeedState:
        if seed is None:
            return fresh._replace(stopping=fresh.stopping._replace(status=fit.FINISHED))
        if (stored := seed.checkpoint) is None:
            return fresh
        stopping = restore_early_stopping(stored, self._sizes[VALID], self._config.pretrain_epochs)
        return SeedState(TrainState(stored.params, stored.optimizer, stored.step), stored.best, stopping)

    def _shard(self, by_seed: Sequence[PyTree]) -> PyTree:
        return _put_on_mesh(devices.stack(by_seed), self._mesh, _BY_SEED)


def _extend_history(history: list[EpochRecord], totals: Totals, sizes: Mapping[str, int]) -> None:
    """Appends a record of means for each epoch of one seed's totals, given the size of each data set."""
    columns = {
        f"{name}_{metric}": (np.asarray(by_epoch, np.float64) / sizes[name]).tolist()
        for name, metrics in totals.items()
        for metric, by_epoch in metrics.items()
    }
    for means in zip(*columns.values(), strict=True):
        record = {"epoch": len(history) + 1} | dict(zip(columns, means, strict=True))
        history.append(cast(EpochRecord, record))  # A type cannot list the keys of the watched sets.


def restore_early_stopping(checkpoint: Checkpoint, valid_size: int, pretrain_epochs: int) -> EarlyStopping:
    """Works out the state of an unfinished seed's early stopping from its history."""
    history = checkpoint.history
    state = EarlyStopping(epochs=np.int32(len(history)))
    if not checkpoint.best_epoch:
        return state
    best = history[checkpoint.best_epoch - 1]
    lowest = min(history[pretrain_epochs:], key=lambda record: record["valid_loss"])
    return state._replace(
        best_epoch=np.int32(best["epoch"]),
        best_correct=np.float32(best["valid_accuracy"] * valid_size),
        best_loss=np.float32(best["valid_loss"] * valid_size),
        lowest_epoch=np.int32(lowest["epoch"]),
        lowest_loss=np.float32(lowest["valid_loss"] * valid_size),
    )


# On the device, a member of a group is a seed's state, its number and its `Scalars`.


def _as_arrays(seed: Seed) -> PyTree:
    return np.uint32(seed.number), jax.tree.map(np.float32, seed.config.scalars())


# Optimising the random number generator takes seconds, and it runs only once.
@jit_with_cpu_hints(UNOPTIMISED, static_argnums=(0, 1))
def _start(trainer: Trainer, mesh: Mesh, numbers: UInt32[Array, "seeds"], vectors: Vectors) -> SeedState:
    return _on_mesh(mesh, partial(_start_one, trainer), numbers, vectors)


def _start_one(trainer: Trainer, number: UInt32[Array, ""], vectors: Vectors) -> SeedState:
    return trainer.start(trainer.classifier.first_weights(jax.random.key(number), vectors))


@jit_with_cpu_hints(TRAINING, static_argnums=(0, 1), donate_argnums=2)
def _advance(trainer: Trainer, mesh: Mesh, members: PyTree, *shared: PyTree) -> tuple[PyTree, Totals]:
    return _on_mesh(mesh, partial(_advance_one, trainer), members, *shared)


def _advance_one(
    trainer: Trainer, member: PyTree, pool: Pool, scored: Mapping[str, Batches], epochs: Int[Array, ""]
) -> tuple[PyTree, Totals]:
    state, number, scalars = member
    key = jax.random.key(number)
    state, totals = trainer.run_epochs(state, key, scalars, pool, scored, epochs, _MAX_EPOCHS_AT_ONCE)
    return (state, number, scalars), totals


def _on_mesh(mesh: Mesh, function: Callable[..., Any], by_seed: PyTree, *shared: PyTree) -> PyTree:
    """Calls `function(one seed's part, *shared)` for every seed, with each device taking its own seeds."""

    def on_one_device(own_seeds: PyTree, shared: tuple[PyTree, ...]) -> PyTree:
        return devices.vmap_seeds(lambda one: function(one, *shared), own_seeds)

    sharded = jax.shard_map(
        on_one_device, mesh=mesh, in_specs=(_BY_SEED, _REPLICATED), out_specs=_BY_SEED, check_vma=False
    )
    return sharded(by_seed, shared)


def _put_on_mesh(tree: PyTree, mesh: Mesh, spec: PartitionSpec = _REPLICATED) -> PyTree:
    """Puts NumPy arrays that every process has on the mesh. By default, each device gets all of them."""
    sharding = NamedSharding(mesh, spec)
    return jax.tree.map(
        lambda array: jax.make_array_from_callback(array.shape, sharding, np.asarray(array).__getitem__), tree
    )
