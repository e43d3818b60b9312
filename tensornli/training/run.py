"""A run: training into a folder, and the trained seeds that come out of one."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float

from tensornli.config import Config
from tensornli.data.batches import encode
from tensornli.data.examples import Dataset
from tensornli.data.quantifiers import labelling
from tensornli.data.splits import hold_out_pairs
from tensornli.data.vocabulary import Vocabulary
from tensornli.errors import DivergenceError, InputError
from tensornli.files import PathLike, read_json
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.training import folder as store
from tensornli.training.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from tensornli.training.study import Study
from tensornli.training.trainer import State, Trainer, score, stack

_MOST_PARAMETERS = 2**28  # With gradients and the optimizer's state, about 6 GB for each seed in flight.


@dataclass(frozen=True, repr=False)
class Run:
    """The trained seeds of one configuration. `tensornli.train` and `tensornli.load_run` return one."""

    folder: Path
    _manifest: store.Manifest
    _checkpoints: Sequence[Checkpoint]

    def __repr__(self) -> str:
        return f"<Run of {self.config.model}, {len(self.seeds)} seeds, in {self.folder}>"

    @property
    def config(self) -> Config:
        return self._manifest.config

    @property
    def seeds(self) -> list[int]:
        return list(self._manifest.seeds)

    @property
    def diverged(self) -> list[int]:
        """The seeds whose loss or weights stopped being finite. No figure includes them."""
        return [each.seed for each in self._checkpoints if each.status == "diverged"]

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes, in the order of the softmax."""
        return tuple(self._manifest.labels)

    @property
    def labelling(self) -> str | None:
        """`published` or `sound`, if the training labels were one of those."""
        return self._manifest.labelling

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._manifest.vocabulary)

    @property
    def parameters(self) -> int:
        """The number of trained values in one seed."""
        return sum(leaf.size for leaf in jax.tree.leaves(self._checkpoints[0].best))

    def params(self, seed: int) -> Params:
        """A seed's weights at its best validation epoch."""
        return self._checkpoint(seed).best

    def history(self, seed: int) -> list[dict[str, float]]:
        """A seed's losses and accuracies after each epoch."""
        return self._checkpoint(seed).history

    def training(self) -> list[dict[str, object]]:
        """How each seed's training went."""
        return [
            {
                "seed": each.seed,
                "status": each.status,
                "epochs": len(each.history),
                "best_epoch": each.best_epoch,
                "valid_accuracy": each.history[each.best_epoch - 1]["valid_accuracy"]
                if each.history
                else None,
                "seconds": round(each.seconds, 2),
            }
            for each in self._checkpoints
        ]

    def results(self) -> dict[str, Any]:
        """The test scores and the training summary, as `train` stored them."""
        return read_json(self.folder / store.RESULTS)

    def logits(self, data: Dataset) -> dict[int, Float[np.ndarray, "pairs classes"]]:
        """The softmax's input for each pair, by seed, leaving out the seeds that diverged."""
        if len(self.diverged) == len(self.seeds):
            raise DivergenceError(
                f"{self.folder}: every seed diverged ({', '.join(map(str, self.seeds))}); "
                "try a lower --learning_rate, or --clip_norm"
            )
        network = _network(self._manifest)
        batches = list(encode(data, self.vocabulary, self.labels).in_order())
        healthy = [each for each in self._checkpoints if each.status != "diverged"]
        return {each.seed: score(network, stack([each.best]), batches)[0][0] for each in healthy}

    def trained_on(self, data: Dataset) -> Bool[np.ndarray, "pairs"]:
        """Whether each pair, under whatever label, was in the training or validation data."""
        seen = store.read_trained_pairs(self.folder, self._manifest)
        return np.isin(np.array(data.pair_hashes(), np.uint64), seen)

    def _checkpoint(self, seed: int) -> Checkpoint:
        if seed not in self.seeds:
            raise InputError(f"{self.folder}: has no seed {seed}, only {', '.join(map(str, self.seeds))}")
        return self._checkpoints[self.seeds.index(seed)]


def load_run(folder: PathLike) -> Run:
    """Opens a finished run. It needs nothing outside its folder."""
    folder = Path(folder)
    manifest = store.read_manifest(folder)
    like = State(_network(manifest).shapes(), None, np.zeros(()))  # type: ignore[arg-type]
    checkpoints = []
    for seed in manifest.seeds:
        path = store.checkpoint_path(folder, seed)
        checkpoint = read_checkpoint(path, seed, manifest.id, like) if path.exists() else None
        if checkpoint is None or checkpoint.status == "running":
            state = "is unfinished" if checkpoint else "is missing"
            raise InputError(f"{path}: seed {seed} {state}; repeat the train command to resume the run")
        checkpoints.append(checkpoint)
    return Run(folder, manifest, checkpoints)


def fit(
    config: Config,
    seeds: Sequence[int],
    data: Mapping[str, Dataset],
    out: PathLike,
    *,
    watch: Mapping[str, Dataset] | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Trains `seeds` on `data["train"]`, going on from wherever an earlier call was cut off.

    `data["valid"]`, or else a share of the training pairs, stops each seed and picks its epoch.
    `data["test"]` is only checked and recorded. The sets in `watch` are scored into the history.
    """
    manifest, pairs = describe_run(config, seeds, data)
    vocabulary = Vocabulary(manifest.vocabulary)
    if "valid" in data:
        train, valid = data["train"], data["valid"]
        vocabulary.warn_of_missing(valid.words, valid.name)
    else:
        train, valid = hold_out_pairs(data["train"], config.valid_share)
    watched = {
        name: encode(each, vocabulary, manifest.labels)
        for name, each in {**(watch or {}), "valid": valid}.items()
    }
    encoded = encode(train, vocabulary, manifest.labels, config.share_subtrees)
    trainer = Trainer(_network(manifest), len(train))
    folder = Path(out)

    with store.claim(folder, manifest, pairs, overwrite) as manifest:

        def save(checkpoint: Checkpoint) -> None:
            write_checkpoint(store.checkpoint_path(folder, checkpoint.seed), checkpoint, manifest.id)

        study = Study(trainer, encoded, watched, save)
        like = jax.eval_shape(trainer.start, np.uint32(0))
        paths = {seed: store.checkpoint_path(folder, seed) for seed in seeds}
        checkpoints = [
            read_checkpoint(path, seed, manifest.id, like) if path.exists() else study.begin(seed)
            for seed, path in paths.items()
        ]
        study.run(checkpoints, progress)
    return Run(folder, manifest, checkpoints)


def describe_run(
    config: Config, seeds: Sequence[int], data: Mapping[str, Dataset]
) -> tuple[store.Manifest, bytes]:
    """Checks a run's inputs, before anything is written. Gives its manifest and its file of trained pairs."""
    train = data["train"]
    for each in data.values():
        each.require_labels(train.labels)
    if len(train.labels) < 2:
        raise InputError(
            f"{train.name}: every pair has the label {train.labels[0]!r}, so there is nothing to learn"
        )
    pairs = store.pack_pairs([h for part, each in data.items() if part != "test" for h in each.pair_hashes()])
    manifest = store.Manifest(
        config=config,
        seeds=list(seeds),
        vocabulary=list(train.words),
        labels=list(train.labels),
        data={
            part: {"name": each.name, "pairs": len(each), "sha256": each.digest()}
            for part, each in data.items()
        },
        labelling=labelling(train),
        pairs_sha256=hashlib.sha256(pairs).hexdigest(),
    )
    if (count := _network(manifest).parameter_count()) > _MOST_PARAMETERS:
        raise InputError(
            f"word_dim {config.word_dim} and compare_dim {config.compare_dim} give {count:,} parameters "
            f"a seed; the limit is {_MOST_PARAMETERS:,}"
        )
    return manifest, pairs


def _network(manifest: store.Manifest) -> Classifier:
    return Classifier.build(manifest.config, Vocabulary(manifest.vocabulary).rows, len(manifest.labels))
