"""A finished run, opened from its folder. This loads none of the training code."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Bool, Float

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DivergenceError, InputError
from tensornli.base.files import PathLike, read_bytes, read_json
from tensornli.data.batching.batch import Batches
from tensornli.data.example_files import Source
from tensornli.data.examples import Dataset, Example
from tensornli.data.vocabulary import Vocabulary
from tensornli.models.classifier import Classifier, map_batches
from tensornli.models.composition import Params
from tensornli.settings.config import Config
from tensornli.training import folder as store
from tensornli.training.checkpoint import Checkpoint, State, unpack_checkpoint
from tensornli.training.devices import map_seeds
from tensornli.training.network import Network
from tensornli.trees.tree import Tree


@dataclass(frozen=True, repr=False)
class Run:
    """The trained seeds of one configuration. `tensornli.train` and `tensornli.load_run` return one."""

    folder: Path
    _manifest: store.Manifest
    _checkpoints: Sequence[Checkpoint]
    _edited: bool = False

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
    def network(self) -> Network:
        """The network as pure functions, which take `params(seed)`."""
        return network_of(self._manifest)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.network.vocabulary

    @property
    def parameters(self) -> int:
        """The number of trained values in one seed."""
        return self.network.classifier.parameter_count()

    def params(self, seed: int) -> Params:
        """A copy of a seed's weights at its best validation epoch."""
        return jax.tree.map(np.array, self._checkpoint(seed).best)

    @explains_wrong_arguments
    def with_params(self, function: Callable[[Params], Params]) -> Run:
        """Gives a new run, in memory, with other weights. This run and its folder stay as they are.

        Args:
            function: Takes a copy of each seed's weights, and gives weights of the same shapes.

        Returns:
            A run for `evaluate`, `predict`, `probe` and the like. It has no stored `results`.
        """

        def edited(checkpoint: Checkpoint) -> Checkpoint:
            params = self.network.check_params(function(jax.tree.map(np.array, checkpoint.best)))
            return replace(checkpoint, best=jax.tree.map(np.array, params))

        return replace(self, _checkpoints=list(map(edited, self._checkpoints)), _edited=True)

    def history(self, seed: int) -> list[dict[str, Any]]:
        """A seed's losses and accuracies after each epoch."""
        return copy.deepcopy(self._checkpoint(seed).history)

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
        if self._edited:
            raise InputError(
                f"{self.folder}: the stored results are not those of edited weights; use evaluate"
            )
        return read_json(self.folder / store.RESULTS)

    def logits(self, data: Source) -> dict[int, Float[np.ndarray, "pairs classes"]]:
        """The softmax's input for each pair, by seed, leaving out the seeds that diverged."""
        return self._for_each_seed(Classifier.logits_in_order, self._read(data))

    @explains_wrong_arguments
    def vectors(self, trees: Sequence[Tree]) -> dict[int, Float[np.ndarray, "trees d"]]:
        """The vector of each word, phrase or sentence, by seed, leaving out the seeds that diverged."""
        return self._for_each_seed(_root_vectors, Dataset(tuple(Example(self.labels[0], x) for x in trees)))

    def trained_on(self, data: Source) -> Bool[np.ndarray, "pairs"]:
        """Whether each pair, under whatever label, was in the training or validation data."""
        seen = store.read_trained_pairs(self.folder, self._manifest)
        examples = data if isinstance(data, Dataset) else self.network.read(data)
        return np.isin(np.array(examples.pair_hashes(), np.uint64), seen)

    def _read(self, data: Source) -> Dataset:
        """A file is read as the training data was. A data set is taken as it is."""
        if not isinstance(data, Dataset):
            return self.network.read(data)
        data.require_arity(self.arity, "the run")
        return data

    def _for_each_seed(
        self, function: Callable[[Classifier, Params, Batches], Array], data: Dataset
    ) -> dict[int, np.ndarray]:
        seeds, batches = self._healthy(), self.network.cut_in_order(data)
        found = map_seeds(function, self.network.classifier, [each.best for each in seeds], batches)
        return {each.seed: rows[: len(data)].copy() for each, rows in zip(seeds, found, strict=True)}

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


@explains_wrong_arguments
def load_run(folder: PathLike) -> Run:
    """Opens a finished run. It needs nothing outside its folder."""
    folder = Path(folder)
    manifest = store.read_manifest(folder)
    like = State(network_of(manifest).classifier.shapes(), None, np.zeros(()))  # type: ignore[arg-type]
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


def network_of(manifest: store.Manifest) -> Network:
    """The network that a run describes."""
    words, labels, vectors = tuple(manifest.vocabulary), tuple(manifest.labels), manifest.vectors
    pretrained = (vectors["words"], vectors["dimensions"]) if vectors else (0, 0)
    classifier = Classifier.build(
        manifest.config,
        Vocabulary(words).rows,
        len(labels),
        manifest.arity,
        pretrained,
        tuple(manifest.joins or ()),
    )
    return Network(classifier, words, labels, manifest.trees)


def _root_vectors(classifier: Classifier, params: Params, batches: Batches) -> Float[Array, "padded d"]:
    return jax.lax.collapse(
        map_batches(lambda _, batch: classifier.encode(params, batch).vectors, batches), 0, 2
    )
