"""The whole way from files to results, as the command line and notebooks both call it."""

from __future__ import annotations

import shlex
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tensornli.errors import DataWarning, InputError, unknown
from tensornli.io.example_files import Source, as_dataset
from tensornli.io.formats import Reading
from tensornli.io.labels import respelt_as, scored_as
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, read_vectors
from tensornli.io.writing import write_json
from tensornli.probes.lookup import Subject, as_trees
from tensornli.probes.probe import CONTROL, Probe
from tensornli.runs.building import default_recipe
from tensornli.runs.earlier_releases import configs_for
from tensornli.runs.evaluation import describe_run, evaluate
from tensornli.runs.folder import FORMAT, RESULTS, spelling_to_resume
from tensornli.runs.jax_settings import configure_jax
from tensornli.runs.network import Network
from tensornli.runs.preparation import check_inputs
from tensornli.runs.results import RunResults
from tensornli.runs.run import Run
from tensornli.runs.train_folders import train_folders
from tensornli.settings.config import Config
from tensornli.settings.recipes import departures, seed_list, sweep_points
from tensornli.stats import summarise
from tensornli.tasks.baselines import Baselines, baselines
from tensornli.tasks.languages import to_compquant
from tensornli.tasks.laws import TREE_LAWS
from tensornli.trees.examples import Dataset


def train(
    train: Source,
    test: Source | None = None,
    *,
    out: PathLike,
    valid: Source | None = None,
    vectors: WordVectors | PathLike | None = None,
    seeds: int | Iterable[int] = 4,
    compquant: bool = False,
    watch: Mapping[str, Source] | str | Sequence[str] | None = None,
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
    configure_jax()
    numbers, reading = seed_list(seeds), _reading(out, overwrite, encoding)
    data = _read(reading, train=train, valid=valid, test=test)
    configs = configs_for({Path(out): {"recipe": default_recipe(data["train"])} | settings}, overwrite)
    watched = _watched_sets(watch or {}, data["train"], reading)
    vectors = _read_vectors(vectors, data, compquant, encoding)
    runs = _train_and_score(configs, numbers, data, vectors, compquant, watched, overwrite, progress)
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
        train: A data set, a data frame, a file, or a list of files; likewise `test` and `valid`.
        test: Scored once, at the end, into each run's `results.json`.
        over: The values of any of `learning_rate`, `l2` and `l1`, as in `{"l2": [1e-4, 3e-4]}`.
        out: Gets a run folder for each combination, with a name such as `l2=0.0001`.
        valid: Stops each seed and picks its epoch. By default, 5% of the training examples.
        vectors: Pretrained word vectors, or their file.
        seeds: How many, counting from 0, or which ones.
        compquant: Rewrite all the data with compositional determiners.
        overwrite: Start afresh, even where a folder holds a run.
        progress: Show a progress bar on standard error.
        encoding: That of the files, if it is not UTF-8. For the other ways to read a file, use `read_pairs`.
        **settings: `model`, `recipe`, and any other field of `Config`, as for `train`.

    Returns:
        A run for each combination, with the last setting of `over` changing fastest. Of several hosts,
            only the first gets any.
    """
    configure_jax()
    numbers, reading = seed_list(seeds), _reading(out, overwrite, encoding)
    data = _read(reading, train=train, valid=valid, test=test)
    settings = {"recipe": default_recipe(data["train"])} | settings
    points = {
        Path(out) / name: settings | {swept: getattr(config, swept) for swept in over}
        for name, config in sweep_points(over, **settings).items()
    }
    configs, vectors = configs_for(points, overwrite), _read_vectors(vectors, data, compquant, encoding)
    return _train_and_score(configs, numbers, data, vectors, compquant, {}, overwrite, progress)


def check_training(
    config: Config, data: Mapping[str, Dataset], vectors: WordVectors | None, compquant: bool
) -> Network:
    """Raises what `train` would raise of these inputs, or else gives the network that it would train."""
    return check_inputs(config, _respelt(data, data["train"].labels, compquant), vectors).network


def _reading(out: PathLike, overwrite: bool, encoding: str | None) -> Reading:
    return Reading(encoding=encoding or "", spelling=spelling_to_resume(Path(out), overwrite))


def _read(reading: Reading, **sources: Source | None) -> dict[str, Dataset]:
    return {part: as_dataset(each, reading, part=part) for part, each in sources.items() if each is not None}


def _watched_sets(
    watch: Mapping[str, Source] | str | Sequence[str], train: Dataset, reading: Reading
) -> dict[str, Dataset]:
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
    vectors: WordVectors | PathLike | None, data: Mapping[str, Dataset], compquant: bool, encoding: str | None
) -> WordVectors | None:
    if vectors is None or isinstance(vectors, WordVectors):
        return vectors
    words = {word for each in data.values() for word in (to_compquant(each) if compquant else each).words}
    return read_vectors(vectors, words, encoding=encoding)


def _train_and_score(
    configs: Mapping[Path, Config],
    seeds: Sequence[int],
    given: Mapping[str, Dataset],
    vectors: WordVectors | None,
    compquant: bool,
    watch: Mapping[str, Dataset],
    overwrite: bool,
    progress: bool,
) -> list[Run]:
    data, watch = (_respelt(each, given["train"].labels, compquant) for each in (given, watch))
    runs = train_folders(
        configs, seeds, data, watch=watch, vectors=vectors, overwrite=overwrite, progress=progress
    )
    test = data.get("test")
    baseline_scores = (
        baselines(scored_as(data["train"], test), test, premise=False)
        if runs and test is not None
        else Baselines()
    )
    for run in runs:
        # In a sweep, a point where every seed diverges is a result. Alone, `evaluate` makes it an error.
        is_lost_point = run.diverged == run.seeds and len(runs) > 1
        command = _command_to_repeat(run, given, compquant)
        results = _results(run, None if is_lost_point else test, baseline_scores, command)
        write_json(run.folder / RESULTS, results)
        if run.diverged:
            lost = ", ".join(map(str, run.diverged))
            message = f"{run.folder}: diverged, and left out of the means: seed {lost}"
            warnings.warn(message, DataWarning, stacklevel=4)
    return runs


def _respelt(data_sets: Mapping[str, Dataset], labels: Sequence[str], compquant: bool) -> dict[str, Dataset]:
    """Spells each data set's labels as the training set's, and its determiners as CompQuant's if asked."""
    return {name: respelt_as(to_compquant(x) if compquant else x, labels) for name, x in data_sets.items()}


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


def _command_to_repeat(run: Run, data: Mapping[str, Dataset], compquant: bool) -> str:
    """Writes what makes this run again: a shell command where there is one, or else a Python call."""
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
