"""Running experiments, and setting their results beside the published ones."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypedDict

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, as_paths
from tensornli.base.outputs import protecting
from tensornli.experiments.catalogue import Experiment, find_experiments
from tensornli.experiments.options import Options
from tensornli.experiments.runner import Runner
from tensornli.reporting.experiment_file import reserving_experiment, write_experiment
from tensornli.reporting.report import check_page, report
from tensornli.reporting.results import ExperimentResult, RowResult, ScoreRow
from tensornli.settings.recipes import resolve_config
from tensornli.settings.seeds import seed_list
from tensornli.training import hosts
from tensornli.training.jax_settings import configure_jax


class EmptyResult(TypedDict):
    """What each host after the first gets for an experiment. `rows` is empty."""

    experiment: str
    rows: list[RowResult]


class SeveralResults(TypedDict):
    """The result of each experiment, and all of their rows in one list."""

    experiments: list[ExperimentResult | EmptyResult]
    rows: list[RowResult | ScoreRow]


ReproduceResult = ExperimentResult | SeveralResults | EmptyResult


@explains_wrong_arguments
def reproduce(
    experiment: str | Sequence[str] = "main",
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
    **settings: Any,
) -> ReproduceResult:
    """Trains, measures and judges an experiment, and writes its report. The same call again resumes it.

    Args:
        experiment: A name that `tensornli reproduce --help` lists, or several.
        out: The folder for the experiments, and for the runs that they share. Default: `runs`.
        seeds: How many seeds to train on each fold, or which ones. Default: the experiment's own number.
        folds: Use no more than this many folds.
        data_dir: The folder of public data. Without it, the logical tasks are generated, and the others
            are looked for in `data`.
        vectors: A file of word vectors. Without it, the rows that need one are left out.
        corpus: The text or CoNLL-U files for `composition`. Default: those in the data's `corpus` folder.
        overwrite: Start afresh, even if `out` holds the runs, and replace other files that are in the way.
        progress: Show progress on standard error.
        encoding: That of the vectors and the corpus, if it is not UTF-8.
        **settings: Fields of `Config`, which replace every row's own.

    Returns:
        The experiment's `rows`, its judged `claims` and `comparisons`, and the path of its `report`: a
            `TrainingResult` or, for `composition`, a `CompositionResult`. For several experiments,
            `experiments` has one result each, and `rows` has all of their rows.
    """
    configure_jax()
    chosen = find_experiments(experiment)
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
    if changed and not any(each.trains_networks for each in chosen.values()):
        raise InputError(f"{', '.join(chosen)} trains no network, so it takes no --{changed[0]}")

    runner = Runner(options)
    for name, each in chosen.items():
        each.check(name, runner)
    with protecting(filter(None, [vectors, *options.corpus])), contextlib.ExitStack() as held:
        with hosts.failing_together():
            for name in chosen if hosts.is_first() else ():
                held.enter_context(reserving_experiment(options.out / name, overwrite))
                check_page(options.out / name, overwrite)
        results = [_run_and_report(name, each, runner) for name, each in chosen.items()]
    if len(results) == 1:
        return results[0]
    rows: list[RowResult | ScoreRow] = []
    for result in results:
        rows += result["rows"]
    return SeveralResults(experiments=results, rows=rows)


def _run_and_report(name: str, experiment: Experiment, runner: Runner) -> ExperimentResult | EmptyResult:
    result = experiment.run(name, runner)
    if result is None:
        return EmptyResult(experiment=name, rows=[])
    folder = runner.options.out / name
    write_experiment(folder, result)
    result["out"] = str(runner.options.out)
    result["report"] = str(report(folder, overwrite=runner.options.overwrite))
    return result
