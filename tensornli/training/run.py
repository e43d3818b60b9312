"""A finished run, opened from its folder. This loads none of the training code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float

from tensornli.config import Config
from tensornli.data.examples import Dataset, Example
from tensornli.data.vocabulary import Vocabulary
from tensornli.errors import DivergenceError, InputError
from tensornli.files import PathLike, read_bytes, read_json
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.training import folder as store
from tensornli.training.checkpoint import Checkpoint, State, unpack_checkpoint
from tensornli.trees import Tree

_logits = jax.jit(Classifier.logits, static_argnums=0)
_roots = jax.jit(lambda network, params, batch: network.encode(params, batch).vectors, static_argnums=0)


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

    @property
    def data(self) -> dict[str, dict[str, Any]]:
        """For `train`, `valid` and `test`: the `name`, the number of `pairs` and the `sha256`."""
        return self._manifest.data

    @property
    def arity(self) -> int:
        """2 if it classifies pairs, and 1 if single sentences."""
        return self._manifest.arity

    @property
    def trees(self) -> str:
        """`given`, or the rule that made trees of its training sentences."""
        return self._manifest.trees

    @property
    def pretrained(self) -> dict[str, Any] | None:
        """The file and the coverage of its pretrained word vectors, if it had any."""
        return self._manifest.vectors

    @cached_property
    def network(self) -> Classifier:
        """The network's shape and functions. They are not part of the public interface."""
        return network_of(self._manifest)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._manifest.vocabulary, self.config.lowercase)

    @property
    def parameters(self) -> int:
        """The number of trained values in one seed."""
        return self.network.parameter_count()

    def params(self, seed: int) -> Params:
        """A seed's weights at its best validation epoch."""
        return self._checkpoint(seed).best

    def history(self, seed: int) -> list[dict[str, Any]]:
        """A seed's losses and accuracies after each epoch."""
        return self._checkpoint(seed).history

    def training(self) -> list[dict[str, Any]]:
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
        forward = partial(_logits, self.network)
        data.require_arity(self.arity, "the run")
        batches = list(self.network.layout.encode(data, self.vocabulary, self.labels).in_order())
        return {
            each.seed: np.concatenate([forward(each.best, batch) for batch in batches])[: len(data)]
            for each in self._healthy()
        }

    def vectors(self, trees: Sequence[Tree]) -> dict[int, Float[np.ndarray, "trees d"]]:
        """The vector of each word, phrase or sentence, by seed, leaving out the seeds that diverged."""
        forward = partial(_roots, self.network)
        data = Dataset(tuple(Example(self.labels[0], tree) for tree in trees))
        batches = list(self.network.layout.encode(data, self.vocabulary, self.labels).in_order())
        return {
            each.seed: np.concatenate([forward(each.best, batch) for batch in batches])[: len(data)]
            for each in self._healthy()
        }

    def trained_on(self, data: Dataset) -> Bool[np.ndarray, "pairs"]:
        """Whether each pair, under whatever label, was in the training or validation data."""
        seen = store.read_trained_pairs(self.folder, self._manifest)
        return np.isin(np.array(data.pair_hashes(), np.uint64), seen)

    def _healthy(self) -> list[Checkpoint]:
        if len(self.diverged) == len(self.seeds):
            raise DivergenceError(
                f"{self.folder}: every seed diverged ({', '.join(map(str, self.seeds))}); "
                "try a lower --learning_rate, or --clip_norm"
            )
        return [each for each in self._checkpoints if each.status != "diverged"]

    def _checkpoint(self, seed: int) -> Checkpoint:
        if seed not in self.seeds:
            raise InputError(f"{self.folder}: has no seed {seed}, only {', '.join(map(str, self.seeds))}")
        return self._checkpoints[self.seeds.index(seed)]


def load_run(folder: PathLike) -> Run:
    """Opens a finished run. It needs nothing outside its folder."""
    folder = Path(folder)
    manifest = store.read_manifest(folder)
    like = State(network_of(manifest).shapes(), None, np.zeros(()))  # type: ignore[arg-type]
    checkpoints = []
    for seed in manifest.seeds:
        path = store.checkpoint_path(folder, seed)
        checkpoint = (
            unpack_checkpoint(read_bytes(path), path, seed, manifest.id, like) if path.exists() else None
        )
        if checkpoint is None or checkpoint.status == "running":
            state = "is unfinished" if checkpoint else "is missing"
            raise InputError(f"{path}: seed {seed} {state}; repeat the train command to resume the run")
        checkpoints.append(checkpoint)
    return Run(folder, manifest, checkpoints)


def network_of(manifest: store.Manifest) -> Classifier:
    """The network that a run describes."""
    rows, vectors = Vocabulary(manifest.vocabulary).rows, manifest.vectors
    pretrained = (vectors["words"], vectors["dimensions"]) if vectors else (0, 0)
    return Classifier.build(
        manifest.config, rows, len(manifest.labels), manifest.arity, pretrained, tuple(manifest.joins or ())
    )
