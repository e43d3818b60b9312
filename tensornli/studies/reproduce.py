"""Running studies, ours or a user's, and storing their results and reports."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypedDict

from tensornli.errors import InputError
from tensornli.io.text import PathLike, as_paths
from tensornli.io.writing import EXPERIMENT_FILE, holds_a_run, protecting
from tensornli.runs import hosts
from tensornli.runs.jax_settings import configure_jax
from tensornli.settings.recipes import resolve_config, seed_list
from tensornli.studies.report import check_page, report
from tensornli.studies.results import (
    ExperimentResult,
    RowResult,
    ScoreRow,
    read_experiment,
    reserving_experiment,
    write_experiment,
)
from tensornli.studies.runner import RunToDo, SharedWork
from tensornli.studies.schema import TrainingStudy
from tensornli.studies.study_file import Options, StudyFile, Wanted, experiment_names, find_studies
from tensornli.studies.training import TrainingExperiment


class Experiment(Protocol):
    """A study, together with the user's options."""

    def check(self) -> None:
        """Raises `InputError` if an input is missing or unsuitable. All are checked before any is run."""

    def to_do(self) -> list[RunToDo]:
        """Lists the runs that are still to train."""

    def run(self) -> ExperimentResult | None:
        """Does the work, and returns what `experiment.json` stores. Hosts after the first get `None`."""


class DryRun(TypedDict):
    """The runs that the same call would train without `dry_run`. One that studies share is listed once."""

    to_do: list[RunToDo]


class EmptyResult(TypedDict):
    """What each host after the first gets for an experiment. `rows` is empty."""

    experiment: str
    rows: list[RowResult]


class SeveralResults(TypedDict):
    """The result of each experiment, and all of their rows in one list."""

    experiments: list[ExperimentResult | EmptyResult]
    rows: list[RowResult | ScoreRow]


ReproduceResult = ExperimentResult | SeveralResults | EmptyResult | DryRun


def reproduce(
    experiment: Wanted | Sequence[Wanted] = "main",
    *,
    out: PathLike | None = None,
    seeds: int | Iterable[int] | None = None,
    folds: int | None = None,
    data_dir: PathLike | None = None,
    vectors: PathLike | None = None,
    corpus: PathLike | Iterable[PathLike] | None = None,
    overwrite: bool = False,
    progress: bool = True,
    encoding: str | None = None,
    dry_run: bool = False,
    **settings: Any,
) -> ReproduceResult:
    """Trains, measures and judges an experiment, and writes its report. The same call again resumes it.

    Args:
        experiment: A name that `tensornli reproduce --help` lists, the path of a study file, or a dict with
            the keys of such a file (see docs/studies.md); or several of those.
        out: The folder for the experiments, and for the runs that they share. Default: `runs`.
        seeds: How many seeds to train on each fold, or which ones. Default: the experiment's own number.
        folds: Use no more than this many folds.
        data_dir: The folder of public data. Without it, the logical tasks are generated, and the others
            are looked for in `data`.
        vectors: A file of word vectors. Without it, the rows that need one are left out.
        corpus: The text or CoNLL-U files for `composition`. Default: those in the data's `corpus` folder.
        overwrite: Start afresh, even if `out` holds the runs, and replace other files that are in the way.
        progress: Show progress on standard error.
        encoding: That of the vectors, the corpus and a study's own data, if it is not UTF-8.
        dry_run: Check everything, and list the runs that are still to train. Nothing is written.
        **settings: Fields of `Config`, which replace every row's own.

    Returns:
        The experiment's `rows`, its judged `claims` and `comparisons`, and the path of its `report`: a
            `TrainingResult` or, for `composition`, a `CompositionResult`. For several experiments,
            `experiments` has one result each, and `rows` has all of their rows. A dry run has
            only `to_do`.
    """
    configure_jax()
    files = find_studies(experiment)
    if folds is not None and folds < 1:
        raise InputError(f"folds must be 1 or more, not {folds}")
    resolve_config(**settings)  # Refuses a bad setting before any data is read.
    options = Options(
        out=Path(out or "runs"),
        data_dir=data_dir,
        vectors=vectors,
        corpus=as_paths(corpus or ()),
        seeds=None if seeds is None else seed_list(seeds),
        folds=folds,
        settings=settings,
        overwrite=overwrite,
        progress=progress,
        encoding=encoding,
    )
    changed = list(options.training_changes())
    if changed and not any(isinstance(file.study(), TrainingStudy) for file in files.values()):
        raise InputError(f"{', '.join(files)} trains no network, so it takes no --{changed[0]}")

    shared = SharedWork()
    experiments = {name: _experiment(file, options, shared) for name, file in files.items()}
    for name, each in experiments.items():
        if holds_a_run(options.out / name):
            raise InputError(f"{options.out / name}: holds a run; choose another --out, or `name` the study")
        each.check()
    if dry_run:
        return DryRun(to_do=_each_folder_once(run for each in experiments.values() for run in each.to_do()))
    inputs = [vectors, *options.corpus, *(file.path for file in files.values())]
    with protecting(filter(None, inputs)), contextlib.ExitStack() as held:
        with hosts.failing_together():
            for name in experiments if hosts.is_first() else ():
                held.enter_context(reserving_experiment(options.out / name, overwrite))
                if not overwrite:
                    _refuse_another_study(options.out / name, files[name])
                check_page(options.out / name, overwrite, _advice(options.out / name))
        results = [_run_and_report(name, each, files[name], options) for name, each in experiments.items()]
    if len(results) == 1:
        return results[0]
    rows: list[RowResult | ScoreRow] = []
    for result in results:
        rows += result["rows"]
    return SeveralResults(experiments=results, rows=rows)


def _experiment(file: StudyFile, options: Options, shared: SharedWork) -> Experiment:
    study = file.study()
    if isinstance(study, TrainingStudy):
        return TrainingExperiment(study, file, options, shared)
    # The others need not wait for the distributional half to load.
    from tensornli.studies.composition import CompositionExperiment

    return CompositionExperiment(study, file, options)


def _origin(file: StudyFile, folder: Path) -> str:
    """Names a study by its file, seen from its folder; or by its name, if it is ours. A dict has none."""
    if file.path is None or file.argument in experiment_names():
        return file.argument or ""
    return f"./{Path(os.path.relpath(file.path.resolve(), folder.resolve())).as_posix()}"


def _refuse_another_study(folder: Path, file: StudyFile) -> None:
    """Two files of one name would share a folder. An edited file is still the same study."""
    if not (folder / EXPERIMENT_FILE).exists():
        return
    stored = read_experiment(folder)
    if "study" in stored:
        is_same = stored["study"] == _origin(file, folder)
    else:  # An earlier release stored only its command.
        named = re.search(r"experiment=([^']+?)'? --out|reproduce\('(.+?)'", stored["command"])
        earlier = named and (named[1] or named[2])
        is_same = earlier == file.argument or bool(
            earlier and file.path and Path(earlier).resolve() == file.path.resolve()
        )
    if not is_same:
        other = stored.get("study") or stored["command"]
        raise InputError(
            f"{folder}: holds the results of another study ({other}); give this one a `name`, or choose "
            f"another --out. If its file has only moved, delete {EXPERIMENT_FILE} there: the runs are kept"
        )


def _advice(folder: Path) -> str:
    command = shlex.join(["tensornli", "report", f"--run={folder}", "--overwrite"])
    return f"move it away, or replace it with `{command}`. Here --overwrite would also train every run anew"


def _each_folder_once(runs: Iterable[RunToDo]) -> list[RunToDo]:
    by_folder: dict[str | int, RunToDo] = {}
    for number, run in enumerate(runs):
        by_folder.setdefault(run["folder"] or number, run)
    return list(by_folder.values())


def _run_and_report(
    name: str, experiment: Experiment, file: StudyFile, options: Options
) -> ExperimentResult | EmptyResult:
    result = experiment.run()
    if result is None:
        return EmptyResult(experiment=name, rows=[])
    folder = options.out / name
    result["study"] = _origin(file, folder)
    write_experiment(folder, result)
    result["out"] = str(options.out)
    result["report"] = str(report(folder, overwrite=options.overwrite))
    return result
