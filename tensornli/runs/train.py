"""`train` and `sweep`: from files to runs with results."""

from __future__ import annotations

import contextlib
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tensornli.core.fit import VALID, Trainer
from tensornli.errors import DataWarning, InputError, unknown
from tensornli.io.example_files import Source, as_dataset
from tensornli.io.formats import Reading
from tensornli.io.labels import respelt_as
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, read_vectors
from tensornli.io.writing import TRAINED_PAIRS, protecting
from tensornli.probes.lookup import Subject, as_trees
from tensornli.probes.probe import CONTROL, Probe
from tensornli.runs import hosts
from tensornli.runs.building import Parts, checked_network, default_recipe, new_run_files
from tensornli.runs.devices import configure_jax
from tensornli.runs.folder import (
    Manifest,
    claim,
    recipe_to_resume,
    settings_to_resume,
    spelling_to_resume,
)
from tensornli.runs.network import Network
from tensornli.runs.outcome import write_results
from tensornli.runs.run import Run, load_run, open_run
from tensornli.runs.seeds import TrainingData, train_seeds
from tensornli.settings.config import Config, check_steps
from tensornli.settings.recipes import configure, seed_list, sweep_configs
from tensornli.tasks.languages import to_compquant
from tensornli.tasks.laws import TREE_LAWS
from tensornli.tasks.splits import hold_out
from tensornli.trees.examples import Dataset

Watch = Mapping[str, Source] | str | Sequence[str]


def train(
    train: Source,
    test: Source | None = None,
    *,
    out: PathLike | None = None,
    valid: Source | None = None,
    vectors: WordVectors | PathLike | None = None,
    seeds: int | Iterable[int] = 4,
    compquant: bool = False,
    watch: Watch | None = None,
    overwrite: bool = False,
    progress: bool = True,
    encoding: str | None = None,
    **settings: Any,
) -> Run | None:
    """Trains a model over seeds into the folder `out`. The same call again resumes, or just opens, the run.

    Unless you have chosen otherwise, it turns JAX's compilation cache on and, if JAX has computed nothing
    yet, makes each core a CPU device.

    Args:
        train: A data set, a data frame, a file, or a list of files; likewise `test`, `valid` and `watch`.
        test: Scored once, at the end, into `results.json`.
        out: The run folder. Without one, the run is returned in memory, and `run.save` can store it.
        valid: Stops each seed and picks its epoch. By default, 5% of the training examples.
        vectors: Pretrained word vectors, or their file.
        seeds: How many, counting from 0, or which ones.
        compquant: Rewrite all the data with compositional determiners.
        watch: Named sets whose loss, accuracy and share of each answer go into each epoch's history.
            They steer nothing. The name of a probe, or a list of names, watches each probe's pairs under
            its name, and its control under `NAME_control` or, for `de_morgan`, under `control`.
        overwrite: Start afresh, even if `out` holds a run.
        progress: Show on standard error a progress bar, and then the recipe, the accuracies and any advice.
        encoding: That of the files, if it is not UTF-8. For the other ways to read a file, use `read_pairs`.
        **settings: `model`, `recipe`, and any other field of `Config`. By default the shape of the data
            chooses the recipe. `optimizer` may be an optax transformation, but then the run cannot resume.

    Returns:
        The finished run. Of several hosts, only the first gets it, and the others `None`.

    Raises:
        DivergenceError: If there is a test set, and every seed diverged.
    """
    reading = Reading(encoding=encoding or "", spelling=spelling_to_resume(out, overwrite))
    data = _read(reading, train=train, valid=valid, test=test)
    config = _configure(settings, data["train"], out, overwrite)
    watched = _watched_sets(watch or {}, data["train"], reading)
    vectors = _read_vectors(vectors, data, compquant, encoding)
    respelt, watched = (_respelt(each, data["train"].labels, compquant) for each in (data, watched))
    with contextlib.ExitStack() as scratch:
        folder = Path(scratch.enter_context(tempfile.TemporaryDirectory()) if out is None else out)
        runs = _train_runs({folder: config}, settings, seeds, respelt, watched, vectors, overwrite, progress)
        runs = [open_run(run.files.in_memory(), run.network) for run in runs] if out is None else runs
    write_results(runs, respelt, data, compquant, progress)
    return runs[0] if runs else None


def sweep(
    train: Source,
    test: Source | None = None,
    *,
    over: Mapping[str, Sequence[float]],
    out: PathLike,
    valid: Source | None = None,
    vectors: WordVectors | PathLike | None = None,
    seeds: int | Iterable[int] = 4,
    compquant: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    encoding: str | None = None,
    **settings: Any,
) -> list[Run]:
    """Trains at every combination of some learning rates and penalties, as one compiled program.

    Each run equals the one that `train` would make. The same call again resumes, or just opens, them.

    Args:
        over: The values of any of `learning_rate`, `l2` and `l1`, as in `{"l2": [1e-4, 3e-4]}`.
        out: Gets a run folder for each combination, with a name such as `l2=0.0001`.
        **settings: These and the other arguments are as for `train`.

    Returns:
        A run for each combination, with the last setting of `over` changing fastest. Of several hosts,
            only the first gets any.
    """
    reading = Reading(encoding=encoding or "", spelling=spelling_to_resume(out, overwrite))
    data = _read(reading, train=train, valid=valid, test=test)
    config = _configure(settings, data["train"], out, overwrite)
    configs = {Path(out) / name: each for name, each in sweep_configs(config, over).items()}
    vectors = _read_vectors(vectors, data, compquant, encoding)
    respelt = _respelt(data, data["train"].labels, compquant)
    runs = _train_runs(configs, settings, seeds, respelt, {}, vectors, overwrite, progress)
    write_results(runs, respelt, data, compquant, progress)
    return runs


def _configure(settings: Mapping[str, Any], train: Dataset, out: PathLike | None, overwrite: bool) -> Config:
    """The user's settings, under the recipe that the data or the run in `out` calls for if they name none."""
    if "recipe" in settings:
        return configure(**settings)
    configure_jax()  # Before the hosts talk.
    recipe = default_recipe(train)[0]
    earlier = hosts.broadcast(recipe_to_resume(out, overwrite) if hosts.is_first() else None)
    if earlier not in (None, recipe):
        message = f"{out}: keeps the recipe {earlier}, which was the default when it was made"
        warnings.warn(f"{message}; --overwrite starts afresh, with {recipe}", DataWarning, stacklevel=3)
    return configure(**settings, recipe=earlier or recipe)


def _train_runs(
    configs: Mapping[Path, Config],
    chosen: Mapping[str, Any],
    seeds: int | Iterable[int],
    data: Parts,
    watched: Mapping[str, Dataset],
    vectors: WordVectors | None,
    overwrite: bool,
    progress: bool,
) -> list[Run]:
    """Trains a run in each folder. `chosen` has the settings that the user gave."""
    configure_jax()
    seeds = seed_list(seeds)
    kept = hosts.broadcast(settings_to_resume(configs, chosen) if hosts.is_first() and not overwrite else {})
    configs = {folder: replace(config, **kept) for folder, config in configs.items()}

    with hosts.failing_together():  # Everything is checked before anything is written.
        general = max(configs.values(), key=lambda config: config.l1)  # Its program serves them all.
        network, vectors = checked_network(general, data, vectors, chosen.get("optimizer"))
        trainer, batches = prepare(network, data, watched, vectors)
    files = new_run_files(network, seeds, data, vectors)
    manifest, trained_pairs = files.manifest, files.read(TRAINED_PAIRS)
    manifests = {folder: replace(manifest, config=config) for folder, config in configs.items()}
    _require_the_same_on_every_host(manifests.values(), list(watched))

    inputs = [file for each in (*data.values(), *watched.values()) for file in each.files]
    with protecting(inputs if vectors is None else [*inputs, vectors.name]), contextlib.ExitStack() as locks:
        with hosts.failing_together():
            if hosts.is_first():
                manifests = locks.enter_context(claim(manifests, trained_pairs, overwrite))
        train_seeds(trainer, batches, manifests, progress)

    return [load_run(folder) for folder in configs] if hosts.is_first() else []


def check_training(config: Config, data: Parts, vectors: WordVectors | None, compquant: bool) -> Network:
    """Raises what `train` would raise of these inputs, or else returns the network that it would train."""
    return checked_network(config, _respelt(data, data["train"].labels, compquant), vectors)[0]


def _read(reading: Reading, **sources: Source | None) -> Parts:
    return {part: as_dataset(each, reading, part=part) for part, each in sources.items() if each is not None}


def _watched_sets(watch: Watch, train: Dataset, reading: Reading) -> dict[str, Dataset]:
    """Reads the sets to watch. In a mapping, a probe's name stands for its pairs, unless a file has it."""

    def probe_named(name: str) -> Probe:
        if name not in TREE_LAWS:
            raise InputError(f"watch: {unknown('probe', name, TREE_LAWS)}; or pass {{name: data}}")
        return as_trees(name, Subject.trained_on(train))

    def read(source: Source) -> Dataset:
        if isinstance(source, str) and source in TREE_LAWS and not Path(source).exists():
            return probe_named(source).examples()
        return as_dataset(source, reading)

    if isinstance(watch, Mapping):
        return {name: read(source) for name, source in watch.items()}
    watched = {}
    for name in [watch] if isinstance(watch, str) else watch:
        probe = probe_named(name)
        watched[name] = probe.examples()
        if probe.of_kind(CONTROL):
            watched["control" if name == "de_morgan" else f"{name}_control"] = probe.examples(CONTROL)
    return watched


def _read_vectors(
    vectors: WordVectors | PathLike | None, data: Parts, compquant: bool, encoding: str | None
) -> WordVectors | None:
    if vectors is None or isinstance(vectors, WordVectors):
        return vectors
    words = {word for each in data.values() for word in (to_compquant(each) if compquant else each).words}
    return read_vectors(vectors, words, encoding=encoding)


def _respelt(data_sets: Mapping[str, Dataset], labels: Sequence[str], compquant: bool) -> dict[str, Dataset]:
    """Spells each data set's labels as the training set's, and its determiners as CompQuant's if asked."""
    return {name: respelt_as(to_compquant(x) if compquant else x, labels) for name, x in data_sets.items()}


def prepare(
    network: Network, data: Parts, watched: Mapping[str, Dataset], vectors: WordVectors | None
) -> tuple[Trainer, TrainingData]:
    """Builds the batches to train on, and those of each set that is scored after an epoch."""
    config = network.config
    if "valid" in data:
        train, valid = data["train"], data["valid"]
        network.warn_of_unknown_words(valid)
    else:
        train, valid = hold_out(data["train"], config.valid_share)
    for each in watched.values():
        each.require_arity(train.arity, "the run")
    scored = {name: network.batches(each) for name, each in {**watched, VALID: valid}.items()}
    shuffles = network.input_form.shuffles(train)
    check_steps(config, shuffles.pool.steps_per_epoch)
    table = None if vectors is None else vectors.table.astype(np.float32)
    return network.trainer(shuffles.pool.steps_per_epoch), TrainingData(shuffles, scored, table)


def _require_the_same_on_every_host(manifests: Iterable[Manifest], watched: Sequence[str]) -> None:
    own = repr(([(each.config, each.seeds, each.checksums()) for each in manifests], watched))
    of_the_first = hosts.broadcast(own)
    with hosts.failing_together():
        if own != of_the_first:
            raise InputError(f"process {jax.process_index()} has other settings or data than process 0")
