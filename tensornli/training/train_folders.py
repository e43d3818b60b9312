"""Training into run folders: one folder for each setting of the scalars, from one program."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import jax

from tensornli.base.errors import InputError
from tensornli.base.files import read_bytes, write_atomically
from tensornli.data.examples import Dataset
from tensornli.data.word_vectors import WordVectors
from tensornli.settings.config import Config
from tensornli.training import folder as store, hosts
from tensornli.training.checkpoint import Checkpoint, pack_checkpoint, unpack_checkpoint
from tensornli.training.preparation import describe, make_study
from tensornli.training.run import Run, load_run
from tensornli.training.seed_group import SeedToTrain
from tensornli.training.study import Study


def fit(
    configs: Mapping[Path, Config],
    seeds: Sequence[int],
    data: Mapping[str, Dataset],
    *,
    watch: Mapping[str, Dataset] | None = None,
    vectors: WordVectors | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> list[Run]:
    """Trains `seeds` under each config, going on from wherever an earlier call was cut off.

    The configs may differ in their scalars only. `data["valid"]`, or else a share of the training
    pairs, stops each seed and picks its epoch. `data["test"]` is only checked and recorded, and the
    sets in `watch` are scored into the history. Of several hosts, only the first gets the runs.
    """
    with hosts.failing_together():
        shared, pairs, table = describe(Config.shared(*configs.values()), seeds, data, vectors)
        study = make_study(shared, data, watch or {}, table)
    manifests = {folder: dataclasses.replace(shared, config=config) for folder, config in configs.items()}
    _require_the_same_everywhere(list(manifests.values()), list(watch or ()))

    with contextlib.ExitStack() as locks:
        with hosts.failing_together():
            if hosts.is_first():
                for folder, manifest in () if overwrite else manifests.items():
                    store.check_free(folder, manifest)  # All of them, before any is written.
                for folder, manifest in manifests.items():
                    manifests[folder] = locks.enter_context(store.claim(folder, manifest, pairs, overwrite))
        checkpoints = _CheckpointFiles(manifests, study)
        study.run(checkpoints.jobs(), checkpoints.save, progress)
    return [load_run(folder) for folder in configs if hosts.is_first()]


def _require_the_same_everywhere(manifests: Sequence[store.Manifest], watched: Sequence[str]) -> None:
    checksums = [
        [part["sha256"] for part in (*each.data.values(), *filter(None, [each.vectors]))]
        for each in manifests
    ]
    mine = repr(([(each.config, each.seeds) for each in manifests], checksums, watched))
    of_the_first = hosts.broadcast(mine)
    with hosts.failing_together():
        if mine != of_the_first:
            raise InputError(f"process {jax.process_index()} has other settings or data than process 0")


class _CheckpointFiles:
    """The checkpoint of each folder and seed. The first process reads and writes them for all."""

    def __init__(self, manifests: Mapping[Path, store.Manifest], study: Study) -> None:
        self._manifests = manifests
        self._ids = dict(
            zip(manifests, hosts.broadcast([each.id for each in manifests.values()]), strict=True)
        )
        self._places = [(folder, seed) for folder, each in manifests.items() for seed in each.seeds]
        self._shapes = jax.eval_shape(study.trainer.start, jax.random.key(0), study.data.vectors).state

    def jobs(self) -> list[SeedToTrain | None]:
        """A job for each folder and seed, or `None` where it is done."""
        with hosts.failing_together():
            stored = [self._unfinished(number) for number in range(len(self._places)) if hosts.is_first()]
        return [
            None if content is None else self._job(number, content)
            for number, content in enumerate(hosts.broadcast(stored))
        ]

    def save(self, job: SeedToTrain, checkpoint: Checkpoint) -> None:
        folder, seed = self._places[job.number]
        write_atomically(store.checkpoint_path(folder, seed), pack_checkpoint(checkpoint, self._ids[folder]))

    def _unfinished(self, number: int) -> bytes | None:
        """The stored checkpoint: empty if the job has not begun, and `None` if it is done."""
        path = store.checkpoint_path(*self._places[number])
        if not path.exists():
            return b""
        content = read_bytes(path)
        return content if self._unpack(number, content).status == "running" else None

    def _job(self, number: int, content: bytes) -> SeedToTrain:
        folder, seed = self._places[number]
        checkpoint = self._unpack(number, content) if content else None
        return SeedToTrain(number, seed, self._manifests[folder].config.scalars(), checkpoint)

    def _unpack(self, number: int, content: bytes) -> Checkpoint:
        folder, seed = self._places[number]
        return unpack_checkpoint(
            content, store.checkpoint_path(folder, seed), seed, self._ids[folder], self._shapes
        )
