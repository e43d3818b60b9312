"""`train` and `sweep`: from files to run folders with results. `_train_runs` is the whole way."""

from __future__ import annotations

import contextlib
import hashlib
import shlex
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
from tensornli.io.labels import labels_to_score, respelt_as, scored_as
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, read_vectors
from tensornli.io.writing import protecting, write_json
from tensornli.logic.lexicon import lexicon_of
from tensornli.probes.lookup import Subject, as_trees
from tensornli.probes.probe import CONTROL, Probe
from tensornli.runs import hosts
from tensornli.runs.devices import configure_jax
from tensornli.runs.evaluation import describe_run, evaluate
from tensornli.runs.folder import (
    FORMAT,
    READING_RULES,
    RESULTS,
    Manifest,
    claim,
    pack_trained_pairs,
    settings_to_resume,
    spelling_to_resume,
)
from tensornli.runs.network import Network, default_recipe, network_for
from tensornli.runs.results import DataInfo, PretrainedInfo, RunResults
from tensornli.runs.run import Run, load_run
from tensornli.runs.seeds import TrainingData, train_seeds
from tensornli.settings.config import Config, check_steps
from tensornli.settings.recipes import configure, departures, seed_list, sweep_configs
from tensornli.stats import summarise
from tensornli.tasks.baselines import Baselines, baselines
from tensornli.tasks.languages import labelling, to_compquant
from tensornli.tasks.laws import TREE_LAWS
from tensornli.tasks.splits import hold_out
from tensornli.trees.examples import Dataset

Watch = Mapping[str, Source] | str | Sequence[str]
Parts = Mapping[str, Dataset]  # `train` and, if there are any, `valid` and `test`.


def train(
    train: Source,
    test: Source | None = None,
    *,
    out: PathLike,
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
        out: The run folder.
        valid: Stops each seed and picks its epoch. By default, 5% of the training examples.
        vectors: Pretrained word vectors, or their file.
        seeds: How many, counting from 0, or which ones.
        compquant: Rewrite all the data with compositional determiners.
        watch: Named sets whose loss, accuracy and share of each answer go into each epoch's history.
            They steer nothing. The name of a probe, or a list of names, watches each probe's pairs under
            its name, and its control under `NAME_control` or, for `de_morgan`, under `control`.
        overwrite: Start afresh, even if `out` holds a run.
        progress: Show a progress bar on standard error.
        encoding: That of the files, if it is not UTF-8. For the other ways to read a file, use `read_pairs`.
        **settings: `model`, `recipe`, and any other field of `Config`. The recipe is `fast` for the
            seven relations, and otherwise `text`.

    Returns:
        The finished run. Of several hosts, only the first gets it, and the others `None`.

    Raises:
        DivergenceError: If there is a test set, and every seed diverged.
    """
    reading = Reading(encoding=encoding or "", spelling=spelling_to_resume(Path(out), overwrite))
    data = _read(reading, train=train, valid=valid, test=test)
    config = configure(**{"recipe": default_recipe(data["train"])} | settings)
    watched = _watched_sets(watch or {}, data["train"], reading)
    vectors = _read_vectors(vectors, data, compquant, encoding)
    runs = _train_runs(
        {Path(out): config}, settings, seeds, data, watched, vectors, compquant, overwrite, progress
    )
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
    reading = Reading(encoding=encoding or "", spelling=spelling_to_resume(Path(out), overwrite))
    data = _read(reading, train=train, valid=valid, test=test)
    config = configure(**{"recipe": default_recipe(data["train"])} | settings)
    configs = {Path(out) / name: each for name, each in sweep_configs(config, over).items()}
    vectors = _read_vectors(vectors, data, compquant, encoding)
    return _train_runs(configs, settings, seeds, data, {}, vectors, compquant, overwrite, progress)


def _train_runs(
    configs: Mapping[Path, Config],
    chosen: Iterable[str],
    seeds: int | Iterable[int],
    given: Parts,
    watched: Mapping[str, Dataset],
    vectors: WordVectors | None,
    compquant: bool,
    overwrite: bool,
    progress: bool,
) -> list[Run]:
    """Trains a run in each folder. `chosen` names the settings that the user gave."""
    configure_jax()
    seeds = seed_list(seeds)
    kept = hosts.broadcast(settings_to_resume(configs, chosen) if hosts.is_first() and not overwrite else {})
    configs = {folder: replace(config, **kept) for folder, config in configs.items()}
    data, watched = (_respelt(each, given["train"].labels, compquant) for each in (given, watched))

    with hosts.failing_together():  # Everything is checked before anything is written.
        network, vectors, pretrained = _checked_network(Config.shared(*configs.values()), data, vectors)
        trainer, batches = prepare(network, data, watched, vectors)
    trained_pairs = pack_trained_pairs(each for part, each in data.items() if part != "test")
    manifest = _manifest(network, seeds, data, pretrained, trained_pairs)
    manifests = {folder: replace(manifest, config=config) for folder, config in configs.items()}
    _require_the_same_on_every_host(manifests.values(), list(watched))

    inputs = [file for each in (*data.values(), *watched.values()) for file in each.files]
    with protecting([*inputs, pretrained["name"]] if pretrained else inputs), contextlib.ExitStack() as locks:
        with hosts.failing_together():
            if hosts.is_first():
                manifests = locks.enter_context(claim(manifests, trained_pairs, overwrite))
        train_seeds(trainer, batches, manifests, progress)

    runs = [load_run(folder) for folder in configs] if hosts.is_first() else []
    _write_results(runs, data, given, compquant)
    return runs


def check_training(config: Config, data: Parts, vectors: WordVectors | None, compquant: bool) -> Network:
    """Raises what `train` would raise of these inputs, or else returns the network that it would train."""
    return _checked_network(config, _respelt(data, data["train"].labels, compquant), vectors)[0]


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


def _checked_network(
    config: Config, data: Parts, vectors: WordVectors | None
) -> tuple[Network, WordVectors | None, PretrainedInfo | None]:
    """Checks the data sets against each other and the settings, and keeps the vectors of their words."""
    train = data["train"]
    for part, each in data.items():
        each.require_arity(train.arity, f"a run on {train.name}")
        scored = dict.fromkeys(labels_to_score(each, train.labels).values())
        each.require_labels(tuple(scored) if part == "test" else train.labels)
    pretrained = None
    if vectors is not None:  # A test word needs no training to have a vector, so it counts too.
        counts = {part: each.word_counts(config.lowercase) for part, each in data.items()}
        name, vectors = vectors.name, vectors.match(sorted(set().union(*counts.values())))
        pretrained = PretrainedInfo(
            name=name,
            sha256=vectors.digest(),
            words=len(vectors.words),
            dimensions=vectors.table.shape[1],
            coverage={part: vectors.coverage(each) for part, each in counts.items()},
        )
    network = network_for(config, train, vectors)
    if "test" in data:
        network.input_form.require_readable(data["test"])
    return network, vectors, pretrained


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
    pool = network.input_form.training_pool(train)
    check_steps(config, pool.steps_per_epoch)
    table = None if vectors is None else vectors.table.astype(np.float32)
    return Trainer(network.classifier, pool.steps_per_epoch), TrainingData(pool, scored, table)


def _manifest(
    network: Network, seeds: list[int], data: Parts, pretrained: PretrainedInfo | None, trained_pairs: bytes
) -> Manifest:
    train = data["train"]
    return Manifest(
        config=network.config,
        seeds=seeds,
        vocabulary=list(network.words),
        labels=list(network.labels),
        data={part: DataInfo(name=x.name, pairs=len(x), sha256=x.digest()) for part, x in data.items()},
        labelling=labelling(train),
        pairs_sha256=hashlib.sha256(trained_pairs).hexdigest(),
        arity=train.arity,
        trees=train.trees,
        vectors=pretrained,
        joins=None if network.joins is None else list(network.joins),
        reading_rules=1 if train.legacy_spelling else READING_RULES,
        lexicon=list(lexicon.lines) if (lexicon := lexicon_of(train)) else None,
    )


def _require_the_same_on_every_host(manifests: Iterable[Manifest], watched: Sequence[str]) -> None:
    own = repr(([(each.config, each.seeds, each.checksums()) for each in manifests], watched))
    of_the_first = hosts.broadcast(own)
    with hosts.failing_together():
        if own != of_the_first:
            raise InputError(f"process {jax.process_index()} has other settings or data than process 0")


def _write_results(runs: Sequence[Run], data: Parts, given: Parts, compquant: bool) -> None:
    """Writes each run's `results.json`. `given` is the data before it was respelt."""
    test, baseline_scores = data.get("test"), Baselines()
    if runs and test is not None:
        baseline_scores = baselines(scored_as(data["train"], test), test, premise=False)
    for run in runs:
        # In a sweep, a point where every seed diverges is a result. Alone, `evaluate` makes it an error.
        is_lost_point = run.diverged == run.seeds and len(runs) > 1
        command = _command_to_repeat(run, given, compquant)
        write_json(
            run.folder / RESULTS, _results(run, None if is_lost_point else test, baseline_scores, command)
        )
        if run.diverged:
            lost = ", ".join(map(str, run.diverged))
            message = f"{run.folder}: diverged, and left out of the means: seed {lost}"
            warnings.warn(message, DataWarning, stacklevel=4)


def _results(run: Run, test: Dataset | None, baseline_scores: Baselines, command: str) -> RunResults:
    training = run.training()
    valid_accuracies = {
        each["seed"]: each["valid_accuracy"]
        for each in training
        if each["status"] == "finished" and each["valid_accuracy"] is not None
    }
    without_scores: RunResults = {
        **describe_run(run),
        "valid_accuracy": summarise(valid_accuracies, run.seeds) if valid_accuracies else None,
        "parameters": run.parameters,
        "training": training,
        "format": FORMAT,
        "recipe": run.config.recipe,
        "vectors": run.pretrained,
        "baselines": baseline_scores,
        "command": command,
    }
    return without_scores if test is None else {**evaluate(run, test), **without_scores}


def _command_to_repeat(run: Run, data: Parts, compquant: bool) -> str:
    """A shell command that makes this run again or, if there is none, a Python call."""
    config, seeds = run.config, run.seeds
    settings: dict[str, object] = {"model": config.model, "recipe": config.recipe, **departures(config)}
    if compquant:
        settings["compquant"] = True
    settings["out"] = "runs/again"
    if run.pretrained:
        settings["vectors"] = run.pretrained["name"]

    options = data["train"].options
    read_alike_from_files = all(each.files and each.options == options for each in data.values())
    consecutive = seeds == list(range(seeds[0], seeds[0] + len(seeds)))
    if "test" in data and read_alike_from_files and consecutive:
        files = {part: ",".join(each.files) for part, each in data.items()}
        flags = {**files, "seeds": len(seeds), "first_seed": seeds[0], **options, **settings}
        return shlex.join(["tensornli", "train", *(f"--{name}={value}" for name, value in flags.items())])
    arguments = [f"{part}={part}" for part in data]
    arguments += [f"{name}={value!r}" for name, value in settings.items()]
    return f"tensornli.train({', '.join(arguments)}, seeds={seeds})"
