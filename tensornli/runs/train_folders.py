"""Training into run folders: one folder for each point of a sweep, from one compiled program."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import jax

from tensornli.errors import InputError
from tensornli.io.text import read_bytes
from tensornli.io.word_vectors import WordVectors
from tensornli.io.writing import protecting, write_atomically
from tensornli.runs import hosts
from tensornli.runs.checkpoint import Checkpoint, State, pack_checkpoint, unpack_checkpoint
from tensornli.runs.folder import Manifest, checkpoint_path, claim, epoch_path
from tensornli.runs.preparation import describe, make_study
from tensornli.runs.run import Run, load_run
from tensornli.runs.seed_group import SeedToTrain
from tensornli.runs.study import Study
from tensornli.settings.config import Config, check_steps
from tensornli.trees.examples import Dataset


def train_folders(
    configs: Mapping[Path, Config],
    seeds: Sequence[int],
    data: Mapping[str, Dataset],
    *,
    watch: Mapping[str, Dataset],
    vectors: WordVectors | None,
    overwrite: bool,
    progress: bool,
) -> list[Run]:
    """Trains the seeds under each config, going on from wherever an earlier call was cut off.

    Args:
        configs: Each folder's config. They may differ in their scalars only.
        seeds: Those of every folder.
        data: `train` and, optionally, `valid` and `test`. `valid`, or else a share of `train`, stops each
            seed and picks its epoch. `test` is only checked and recorded.
        watch: More data sets, which are scored into each epoch's history.
        vectors: Any pretrained word vectors.
        overwrite: Whether to start afresh in a folder that holds a run.
        progress: Whether to show a progress bar.

    Returns:
        The finished runs. Of several hosts, only the first gets any.
    """
    with hosts.failing_together():
        shared, trained_pairs, table = describe(Config.shared(*configs.values()), seeds, data, vectors)
        study = make_study(shared, data, watch, table)
        check_steps(shared.config, study.trainer.steps_per_epoch)
    manifests = {folder: dataclasses.replace(shared, config=config) for folder, config in configs.items()}
    _require_the_same_on_every_host(list(manifests.values()), list(watch))

    inputs = [file for each in (*data.values(), *watch.values()) for file in each.files]
    with protecting([*inputs, vectors.name] if vectors else inputs), contextlib.ExitStack() as locks:
        with hosts.failing_together():
            if hosts.is_first():
                manifests = locks.enter_context(claim(manifests, trained_pairs, overwrite))
        files = _CheckpointFiles(manifests, study)
        study.run(files.seeds_to_train(), files.save, progress)
    return [load_run(folder) for folder in configs] if hosts.is_first() else []


def _require_the_same_on_every_host(manifests: Sequence[Manifest], watched: Sequence[str]) -> None:
    own = repr(([(each.config, each.seeds, each.checksums()) for each in manifests], watched))
    of_the_first = hosts.broadcast(own)
    with hosts.failing_together():
        if own != of_the_first:
            raise InputError(f"process {jax.process_index()} has other settings or data than process 0")


class _CheckpointFiles:
    """The checkpoint of each folder and seed. The first process reads and writes them for all."""

    def __init__(self, manifests: Mapping[Path, Manifest], study: Study) -> None:
        self._manifests = manifests
        run_ids = hosts.broadcast([each.id for each in manifests.values()])
        self._run_ids = dict(zip(manifests, run_ids, strict=True))
        # `SeedToTrain.index` is a place in this list.
        self._seeds = [(folder, seed) for folder, each in manifests.items() for seed in each.seeds]
        self._shapes = jax.eval_shape(study.trainer.start, jax.random.key(0), study.data.vectors).current

    def seeds_to_train(self) -> list[SeedToTrain | None]:
        """Gives every folder's seeds with their checkpoints, and `None` in place of those that are done."""
        with hosts.failing_together():
            stored = [self._read_unfinished(n) for n in range(len(self._seeds))] if hosts.is_first() else []
        return [
            None if content is None else self._seed_to_train(index, content)
            for index, content in enumerate(hosts.broadcast(stored))
        ]

    def save(self, seed: SeedToTrain, checkpoint: Checkpoint) -> None:
        """Writes a seed's checkpoint into its folder, after the weights of its epoch if those are kept."""
        folder, number = self._seeds[seed.index]
        if (epoch := len(checkpoint.history)) in self._manifests[folder].config.kept_epochs():
            weights = Checkpoint(number, State({}, {}, checkpoint.state.step), checkpoint.state.params, epoch)
            write_atomically(
                epoch_path(folder, number, epoch), pack_checkpoint(weights, self._run_ids[folder])
            )
        write_atomically(checkpoint_path(folder, number), pack_checkpoint(checkpoint, self._run_ids[folder]))

    def _read_unfinished(self, index: int) -> bytes | None:
        """Gives the stored checkpoint: empty if the seed has not begun, and `None` if it is done."""
        path = checkpoint_path(*self._seeds[index])
        if not path.exists():
            return b""
        content = read_bytes(path)
        return content if self._unpack(index, content).status == "running" else None

    def _seed_to_train(self, index: int, content: bytes) -> SeedToTrain:
        folder, seed = self._seeds[index]
        checkpoint = self._unpack(index, content) if content else None
        return SeedToTrain(index, seed, self._manifests[folder].config.scalars(), checkpoint)

    def _unpack(self, index: int, content: bytes) -> Checkpoint:
        folder, seed = self._seeds[index]
        path = checkpoint_path(folder, seed)
        return unpack_checkpoint(content, path, seed, self._run_ids[folder], self._shapes)
