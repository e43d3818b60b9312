"""Running studies, ours or a user's, and storing their results and reports."""

import contextlib
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypedDict

from tensornli.errors import InputError
from tensornli.io import writing
from tensornli.io.text import PathLike, as_paths
from tensornli.io.writing import EXPERIMENT_FILE
from tensornli.runs import hosts
from tensornli.runs.devices import configure_jax
from tensornli.settings.recipes import resolve_config, seed_list
from tensornli.studies import results
from tensornli.studies.composition import CompositionExperiment
from tensornli.studies.report import check_page, report
from tensornli.studies.results import ExperimentResult, RowResult, ScoreRow
from tensornli.studies.study_file import Options, StudyFile, TrainingStudy, Wanted, find_studies
from tensornli.studies.training import RunToDo, SharedWork, TrainingExperiment

Experiment = TrainingExperiment | CompositionExperiment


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
    experiments = {options.out / name: _experiment(file, options, shared) for name, file in files.items()}
    for folder, each in experiments.items():
        if writing.holds_a_run(folder):
            raise InputError(f"{folder}: holds a run; choose another --out, or `name` the study")
        each.check()
    if dry_run:
        return DryRun(to_do=_each_folder_once(run for each in experiments.values() for run in each.to_do()))
    inputs = [vectors, *options.corpus, *(file.path for file in files.values())]
    with writing.protecting(filter(None, inputs)), contextlib.ExitStack() as held:
        with hosts.failing_together():
            for folder, each in experiments.items() if hosts.is_first() else ():
                held.enter_context(_reserving(folder, each.file, overwrite))
        found = [_run_and_report(folder, each) for folder, each in experiments.items()]
    if len(found) == 1:
        return found[0]
    rows: list[RowResult | ScoreRow] = []
    for result in found:
        rows += result["rows"]
    return SeveralResults(experiments=found, rows=rows)


def _experiment(file: StudyFile, options: Options, shared: SharedWork) -> Experiment:
    study = file.study()
    if isinstance(study, TrainingStudy):
        return TrainingExperiment(study, file, options, shared)
    return CompositionExperiment(study, file, options)


def _each_folder_once(runs: Iterable[RunToDo]) -> list[RunToDo]:
    by_folder: dict[str | int, RunToDo] = {}
    for number, run in enumerate(runs):
        by_folder.setdefault(run["folder"] or number, run)
    return list(by_folder.values())


@contextlib.contextmanager
def _reserving(folder: Path, file: StudyFile, overwrite: bool) -> Iterator[None]:
    """Locks the folder's result, and checks before any work that the result and the report can be written.

    An earlier result may be replaced if it is of the same study file, even if that has been edited.
    """
    path = folder / EXPERIMENT_FILE
    writing.require_writable(path)
    with writing.holding(path):
        writing.require_new(path, overwrite or writing.is_experiment_file(path))
        stored = results.read_experiment(folder) if path.exists() and not overwrite else None
        if stored and stored["study"] != results.study_origin(file.argument, folder):
            raise InputError(
                f"{folder}: holds the results of another study ({stored['study'] or stored['command']}); "
                "give this one a `name`, or choose another --out. If its file has only moved, delete "
                f"{EXPERIMENT_FILE} there: the runs are kept"
            )
        command = shlex.join(["tensornli", "report", f"--run={folder}", "--overwrite"])
        caution = "Here --overwrite would also train every run anew"
        check_page(folder, overwrite, f"move it away, or replace it with `{command}`. {caution}")
        yield


def _run_and_report(folder: Path, experiment: Experiment) -> ExperimentResult | EmptyResult:
    result, options = experiment.run(), experiment.options
    if result is None:
        return EmptyResult(experiment=folder.name, rows=[])
    result["study"] = results.study_origin(experiment.file.argument, folder)
    results.write_experiment(folder, result)
    result["out"] = str(options.out)
    result["report"] = str(report(folder, overwrite=options.overwrite))
    return result
