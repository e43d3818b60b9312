"""A finished run: opened from its folder, or made of the user's weights. This loads no training code."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Array, Bool, Float

from tensornli.core.composition import Params
from tensornli.core.network import Classifier, map_batches
from tensornli.errors import DivergenceError, InputError
from tensornli.io.example_files import Source, as_dataset
from tensornli.io.labels import labels_to_score, respelt_as
from tensornli.io.text import PathLike, read_json
from tensornli.io.writing import MANIFEST, TRAINED_PAIRS, holds_a_run, json_bytes
from tensornli.logic.lexicon import Lexicon, stored_lexicon
from tensornli.runs.checkpoint import Checkpoint, pack_checkpoint, unpack_checkpoint
from tensornli.runs.devices import SeedFunction, map_seeds, unstack
from tensornli.runs.folder import (
    FORMAT,
    RESULTS,
    Manifest,
    RunFiles,
    checkpoint_path,
    pack_manifest,
    read_manifest,
)
from tensornli.runs.network import Network
from tensornli.runs.results import DataInfo, EpochRecord, PretrainedInfo, RunResults, SeedTraining, Status
from tensornli.settings.config import Config
from tensornli.settings.recipes import seed_list
from tensornli.stats import RunDescription, summarise
from tensornli.trees.batch import Batches
from tensornli.trees.examples import Dataset, Example, Vocabulary
from tensornli.trees.tree import Tree
from tensornli.zoo.lookup import build_classifier


@dataclass(frozen=True, repr=False)
class Run:
    """The trained seeds of one configuration. `train`, `load_run` and `to_run` return one.

    Attributes:
        files: Its stored form. This is not part of the public interface.
        network: The network as pure functions, which take `params(seed)`.
    """

    files: RunFiles
    network: Network
    _checkpoints: Sequence[Checkpoint]
    _edited: bool = False

    def __repr__(self) -> str:
        return f"<Run of {self.config.model}, {len(self.seeds)} seeds, in {self.folder or 'memory'}>"

    @property
    def folder(self) -> Path | None:
        """Where it is stored, or `None` for a run in memory."""
        return self.files.folder

    @property
    def name(self) -> str:
        """What messages and tables call it: its folder or, for a run in memory, its model."""
        return str(self.folder or self.config.model)

    @property
    def config(self) -> Config:
        """Every setting."""
        return self.files.manifest.config

    @property
    def seeds(self) -> list[int]:
        """The numbers of all its seeds, those that diverged included."""
        return list(self.files.manifest.seeds)

    @property
    def diverged(self) -> list[int]:
        """The seeds whose loss or weights stopped being finite. No metric includes them."""
        return [each.seed for each in self._checkpoints if each.status == "diverged"]

    @property
    def edited(self) -> bool:
        """Whether `with_params` or `at_epoch` made it, so that its stored results are not its own."""
        return self._edited

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes, in the order of the softmax."""
        return tuple(self.files.manifest.labels)

    @property
    def labelling(self) -> str | None:
        """`published` or `sound`, if the training labels were one of those."""
        return self.files.manifest.labelling

    @property
    def data(self) -> dict[str, DataInfo]:
        """The name, size and checksum of `train` and, if the run had them, of `valid` and `test`."""
        return self.files.manifest.data

    @property
    def arity(self) -> int:
        """2 if it classifies pairs, and 1 if single sentences."""
        return self.files.manifest.arity

    @property
    def trees(self) -> str:
        """`given`, or the rule that made trees of its training sentences."""
        return self.files.manifest.trees

    @property
    def lexicon(self) -> Lexicon | None:
        """The lexicon that its training data was generated from, unless that is the built-in one."""
        return stored_lexicon(tuple(self.files.manifest.lexicon or ()))

    @property
    def pretrained(self) -> PretrainedInfo | None:
        """The file and the coverage of its pretrained word vectors, if it had any."""
        return self.files.manifest.vectors

    @property
    def vocabulary(self) -> Vocabulary:
        """The words with their numbers."""
        return self.network.vocabulary

    @property
    def parameters(self) -> int:
        """The number of trained values in one seed."""
        return self.network.classifier.parameter_count()

    def params(self, seed: int) -> Params:
        """A copy of a seed's weights at its best validation epoch, as a nested dict of NumPy arrays."""
        return jax.tree.map(np.array, self._checkpoint(seed).best)

    def with_params(self, function: Callable[[Params], Params]) -> Run:
        """Returns a new run, in memory, with other weights. This run and its folder stay as they are.

        Args:
            function: Takes a copy of each seed's weights, and returns weights of the same shapes.

        Returns:
            A run for `evaluate`, `predict`, `probe` and the like. It has no stored `results`.
        """

        def edited(checkpoint: Checkpoint) -> Checkpoint:
            params = self.network.check_params(function(jax.tree.map(np.array, checkpoint.best)))
            return replace(checkpoint, best=jax.tree.map(np.array, params))

        return replace(self, _checkpoints=list(map(edited, self._checkpoints)), _edited=True)

    def at_epoch(self, epoch: int) -> Run:
        """Returns a new run, in memory, with the weights that each seed had after an epoch.

        Args:
            epoch: One of those that `keep_epochs` named. A seed that stopped sooner gives its last weights.
        """
        if epoch not in self.config.kept_epochs():
            kept = self.config.keep_epochs.replace("all", f"1 to {self.config.max_epochs}")
            has = f"only epochs {kept}" if kept else "none; train it with --keep_epochs"
            raise InputError(f"{self.name}: has not kept epoch {epoch!r}; it has {has}")

        def earlier(checkpoint: Checkpoint) -> Checkpoint:
            if len(checkpoint.history) < epoch:
                return replace(checkpoint, best=checkpoint.params)
            kept = _read_checkpoint(self.files, checkpoint.best, checkpoint.seed, epoch)
            return replace(checkpoint, best=kept.best)

        return replace(self, _checkpoints=list(map(earlier, self._checkpoints)), _edited=True)

    def undiverged(self) -> list[int]:
        """The seeds that metrics are taken from. If all diverged, it raises a `DivergenceError`."""
        return [each.seed for each in self._undiverged()]

    def history(self, seed: int) -> list[EpochRecord]:
        """A seed's losses and accuracies after each epoch that it completed."""
        return copy.deepcopy(self._checkpoint(seed).history)

    def training(self) -> list[SeedTraining]:
        """Each seed's status, epochs and best validation accuracy."""
        return [_describe_training(checkpoint) for checkpoint in self._checkpoints]

    def results(self) -> RunResults:
        """The results that `train` stored: any test scores, and an account of the training."""
        if self._edited:
            raise InputError(
                f"{self.name}: the stored results are not those of edited weights; use evaluate, or save it"
            )
        return read_json(self.folder / RESULTS) if self.folder else json.loads(self.files.read(RESULTS))

    def save(self, folder: PathLike, *, overwrite: bool = False) -> Run:
        """Writes the run into a folder for `load_run` and the commands, and returns it as opened from there.

        If its weights were edited, or its own folder has been overwritten since, only the weights are saved.

        Args:
            overwrite: Whether to replace a run that is there.
        """
        run = self if self._is_as_stored() else _run_of(self.network, self._checkpoints)
        return open_run(run.files.copy_to(Path(folder), overwrite), self.network)

    def logits(self, data: Source) -> dict[int, Float[np.ndarray, "pairs classes"]]:
        """The logits of a data set or of files, for each seed that did not diverge. Columns are `labels`."""
        return self._for_each_seed(Classifier.logits_in_order, self._read(data))

    def vectors(self, trees: Sequence[Tree]) -> dict[int, Float[np.ndarray, "trees d"]]:
        """The vector of each word, phrase or sentence, for each seed that did not diverge."""
        examples = tuple(Example(self.labels[0], tree) for tree in trees)  # Any label will do.
        return self._for_each_seed(_root_vectors, Dataset(examples))

    def trained_on(self, data: Source) -> Bool[np.ndarray, "pairs"]:
        """Whether each example was in the training or validation data, under whatever label."""
        seen = self.files.trained_pairs()
        examples = data if isinstance(data, Dataset) else self.network.read(data)
        return np.isin(np.array(examples.pair_hashes(), np.uint64), seen)

    def _is_as_stored(self) -> bool:
        if self._edited:
            return False
        try:
            stored = open_run(self.files, self.network)._checkpoints
        except InputError:
            return False
        own, others = (jax.tree.leaves([x.best for x in seeds]) for seeds in (self._checkpoints, stored))
        return all(map(partial(np.array_equal, equal_nan=True), own, others))

    def _read(self, data: Source) -> Dataset:
        """Reads a file as the training data was read. A data set keeps its words and trees."""
        if isinstance(data, Dataset):
            data.require_arity(self.arity, "the run")
            data = as_dataset(data, self.network.own_reading()) if len(data) else data
        else:
            data = self.network.read(data)
        data = respelt_as(data, self.labels)
        # No answer depends on a label, so one that stands for two of the run's can be either.
        own_label = {scored: label for label, scored in labels_to_score(data, self.labels).items()}
        if set(own_label) == set(self.labels):
            return data
        return data.relabel(own_label.get(example.label, example.label) for example in data)

    def _for_each_seed(self, function: SeedFunction, data: Dataset) -> dict[int, np.ndarray]:
        seeds, batches = self._undiverged(), self.network.batches(data)
        found = map_seeds(function, self.network.classifier, [each.best for each in seeds], batches)
        return {each.seed: rows[: len(data)].copy() for each, rows in zip(seeds, found, strict=True)}

    def _undiverged(self) -> list[Checkpoint]:
        if len(self.diverged) == len(self.seeds):
            raise DivergenceError(
                f"{self.name}: every seed diverged ({', '.join(map(str, self.seeds))}); "
                "try a lower --learning_rate, or --clip_norm"
            )
        return [each for each in self._checkpoints if each.status != "diverged"]

    def _checkpoint(self, seed: int) -> Checkpoint:
        if seed not in self.seeds:
            raise InputError(f"{self.name}: has no seed {seed}, only {', '.join(map(str, self.seeds))}")
        return self._checkpoints[self.seeds.index(seed)]


def load_run(folder: PathLike) -> Run:
    """Opens a finished run, with every seed's weights. It needs nothing outside its folder.

    Raises:
        InputError: If the folder holds no run, or one that is unfinished, damaged or of a newer format.
    """
    return open_run(RunFiles(read_manifest(Path(folder)), Path(folder)))


def open_run(files: RunFiles, network: Network | None = None) -> Run:
    """Reads the checkpoints. Without a `network`, it is built from the models that are registered now."""
    network = replace(
        network or _network_of(files.manifest), config=files.manifest.config, origin=partial(copy.copy, files)
    )
    advice = "repeat the train command to resume the run"
    shapes, checkpoints = network.classifier.shapes(), []
    for seed in files.manifest.seeds:
        path = checkpoint_path(files.folder or Path(), seed)
        if files.folder and not path.exists():
            raise InputError(f"{path}: seed {seed} is missing; {advice}")
        checkpoints.append(_read_checkpoint(files, shapes, seed))
        if checkpoints[-1].status == "running":
            raise InputError(f"{path}: seed {seed} is unfinished; {advice}")
    return Run(files, network, checkpoints)


def to_run(network: Network, params: Params | Sequence[Params]) -> Run:
    """Makes a run, in memory, of weights that you trained yourself. It can be probed, compared and saved.

    Args:
        network: From `build_network`, whose data counts as trained on, or a run's own.
        params: One seed's weights, a list with those of each seed, or the stacked weights from a `vmap`. The
            whole result of `fit` will do too, and also says whether it diverged. Seeds are numbered from 0.
    """
    checkpoints: list[Checkpoint] = []
    for given in params if type(params) in (list, tuple) else [params]:
        weights = getattr(given, "params", given)
        is_stacked = isinstance(weights, dict) and np.ndim(weights.get("embeddings", 0)) == 3
        for each in unstack(jax.device_get(given)) if is_stacked else [given]:
            weights = jax.device_get(network.own_arrays(getattr(each, "params", each)))
            status: Status = "diverged" if getattr(each, "diverged", False) else "finished"
            checkpoints.append(Checkpoint(len(checkpoints), weights, {}, {}, 0, status=status))
    seed_list(len(checkpoints))  # This refuses too few or too many.
    return _run_of(network, checkpoints)


def _run_of(network: Network, checkpoints: Sequence[Checkpoint]) -> Run:
    """A new run with these seeds' weights, and no account of their training."""
    assert network.origin
    origin, config = network.origin(), replace(network.config, keep_epochs="")
    seeds = [each.seed for each in checkpoints]
    manifest = replace(origin.manifest, config=config, seeds=seeds, own_weights=True).with_id()
    files = RunFiles(manifest)
    files.write(MANIFEST, pack_manifest(manifest))
    origin.trained_pairs()  # Raises if they are no longer this run's.
    files.write(TRAINED_PAIRS, origin.read(TRAINED_PAIRS))
    for each in checkpoints:
        is_finite = all(np.isfinite(array).all() for array in jax.tree.leaves(each.best))
        bare = Checkpoint(each.seed, each.best, {}, {}, 0, status=each.status if is_finite else "diverged")
        files.write(checkpoint_path(Path(), each.seed), pack_checkpoint(bare, manifest.id))
    run = open_run(files, network)
    files.write(RESULTS, json_bytes(results_without_scores(run)))
    return run


def describe_run(run: Run) -> RunDescription:
    """The keys that every result about a run carries."""
    return {
        "model": run.config.model,
        "labelling": run.labelling,
        "trees": run.trees if run.network.input_form.reads == "trees" else None,
        "seeds": run.seeds,
        "diverged": run.diverged,
    }


def results_without_scores(run: Run) -> RunResults:
    """The part of `results.json` that needs no data."""
    training = run.training()
    valid_accuracies = {
        each["seed"]: each["valid_accuracy"]
        for each in training
        if each["status"] == "finished" and each["valid_accuracy"] is not None
    }
    return {
        **describe_run(run),
        "valid_accuracy": summarise(valid_accuracies, run.seeds) if valid_accuracies else None,
        "train_accuracy": None,
        "advice": [],
        "parameters": run.parameters,
        "training": training,
        "format": FORMAT,
        "recipe": run.config.recipe,
        "recipe_for": None,
        "vectors": run.pretrained,
        "baselines": {},
        "command": "",
    }


def unfinished_seeds(folder: Path, seeds: Iterable[int]) -> list[int]:
    """Those of the seeds that a run folder, which need not exist yet, has still to train."""
    if not holds_a_run(folder):
        return list(seeds)
    files = RunFiles(read_manifest(folder), folder)
    shapes = _network_of(files.manifest).classifier.shapes()
    return [
        seed
        for seed in seeds
        if not checkpoint_path(folder, seed).exists()
        or _read_checkpoint(files, shapes, seed).status == "running"
    ]


def _network_of(manifest: Manifest) -> Network:
    config = manifest.config
    words, labels, vectors = tuple(manifest.vocabulary), tuple(manifest.labels), manifest.vectors
    pretrained = (vectors["words"], vectors["dimensions"]) if vectors else (0, 0)
    joins = None if manifest.joins is None else tuple(manifest.joins)
    classifier = build_classifier(config, len(words), len(labels), manifest.arity, pretrained, joins)
    return Network(config, classifier, words, labels, manifest.trees, joins, spelling=manifest.spelling)


def _read_checkpoint(files: RunFiles, shapes: Params, seed: int, epoch: int | None = None) -> Checkpoint:
    name = checkpoint_path(Path(), seed, epoch)
    return unpack_checkpoint(
        files.read(name), Path(files.folder or "", name), seed, files.manifest.id, shapes
    )


def _root_vectors(classifier: Classifier, params: Params, batches: Batches) -> Float[Array, "padded d"]:
    by_batch = map_batches(lambda _, batch: classifier.encode(params, batch).vectors, batches)
    return jax.lax.collapse(by_batch, 0, 2)


def _describe_training(checkpoint: Checkpoint) -> SeedTraining:
    history = checkpoint.history
    return SeedTraining(
        seed=checkpoint.seed,
        status=checkpoint.status,
        epochs=len(history),
        best_epoch=checkpoint.best_epoch,
        valid_accuracy=history[checkpoint.best_epoch - 1]["valid_accuracy"] if history else None,
        seconds=round(checkpoint.seconds, 2),
    )
