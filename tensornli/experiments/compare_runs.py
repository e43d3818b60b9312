"""Comparing models that are already trained, in test accuracy and on the probes."""

from __future__ import annotations

import os
import shlex
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

from tensornli.analysis import seed_records
from tensornli.analysis.answering.answers import Model
from tensornli.analysis.answering.models import AnyModel, as_model
from tensornli.analysis.answering.runs import RunModel
from tensornli.analysis.law_grid import LawGrid, NamedDifference, law_grid
from tensornli.analysis.seed_records import SeedRecords, summarise_records
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.base.outputs import protecting
from tensornli.base.own_files import holds_a_run
from tensornli.data.example_files import Source
from tensornli.experiments.usual_measures import PROBE_NOTE, every_comparison, key_measures, usual_tables
from tensornli.experiments.verdicts import judge
from tensornli.reporting.comparison_chapter import ComparisonChapter
from tensornli.reporting.experiment_file import experiments_in
from tensornli.reporting.law_grid_items import grid_notes
from tensornli.reporting.report import check_page, write_report
from tensornli.reporting.results import MeasuredRow, RowResult, SeedRun, TrainingOverview, describe_row
from tensornli.tasks.english.drawing import Sampling
from tensornli.tasks.law_table import EVERY_LAW, TREE_LAWS
from tensornli.tasks.probe_lookup import UnsuitableProbeError, as_trees, find_probes, in_english
from tensornli.training.run import Run, load_run


class RunComparison(TypedDict):
    """What `compare` gives for models.

    Attributes:
        rows: Each run's figures, as in the result of `reproduce`.
        probes: The names of the probes that were put to them.
        comparisons: A difference for every two models and every measure.
        notes: What a reader of the differences should know.
        report: The path of the HTML page, if one was written.
        grid: For probes in English, each model's whole result.
    """

    rows: list[RowResult]
    probes: list[str]
    comparisons: list[NamedDifference]
    notes: list[str]
    report: str | None
    grid: NotRequired[LawGrid]


def compare_runs(
    sources: Sequence[AnyModel | PathLike],
    test: Source | None,
    probes: str | Sequence[str] | None,
    out: PathLike | None,
    overwrite: bool,
    sampling: Sampling,
) -> RunComparison:
    """Does what `compare` does for models, and takes the same arguments."""
    opened = [as_model(load_run(each) if isinstance(each, str | os.PathLike) else each) for each in sources]
    models = dict(zip(_names(opened), opened, strict=True))
    runs = {name: model.run for name, model in models.items() if isinstance(model, RunModel)}
    if out is not None:
        _check_folder(Path(out), overwrite)
    asked = [probes] if isinstance(probes, str | os.PathLike) else probes
    subjects = [model.subject for model in opened]
    # Runs on natural language alone get the probes only if some are asked for.
    by_default = len(runs) < len(models) or (asked is None and all(run.lexicon for run in runs.values()))
    together = None
    if in_english(*subjects) and (asked or by_default):
        together = find_probes([EVERY_LAW] if asked is None else asked, subjects, sampling)
    elif sampling != Sampling():
        raise InputError("a seed, max_pairs, a vocabulary and a lexicon are for probes in English")
    chosen = {} if together else _find_probes(list(runs.values()), asked)
    rows = [_measure(name, run, test, chosen) for name, run in runs.items()]
    _, differences = judge([], every_comparison(rows, key_measures(chosen)), rows, {})
    if not differences and not together:
        raise InputError("these runs have neither a test score nor a probe in common; pass --test=FILE")

    notes = list(_caveats(runs, rows, test))
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=4)
    result = RunComparison(
        rows=[row.to_json() for row in rows],
        probes=list(chosen),
        comparisons=[
            {"measure": each["measure"], "row": each["row"], "versus": each["versus"], **each["found"]}
            for each in differences
            if each["found"] and each["versus"]
        ],
        notes=[*notes, PROBE_NOTE] if chosen else notes,
        report=None,
    )
    if together:
        grid = result["grid"] = law_grid(
            together, {x: each.answer(together) for x, each in models.items()}, runs
        )
        result["probes"] = together.laws
        result["comparisons"] += grid["comparisons"]
        result["notes"] += grid_notes(grid)
    if out is not None:
        command = (
            _command(list(runs.values()), test, asked, out)
            if len(runs) == len(models) and sampling == Sampling()
            else ""
        )
        chapter = ComparisonChapter(overview_of(result, command), rows, runs)
        with protecting(asked or ()):
            result["report"] = str(write_report(lambda: [chapter], Path(out), overwrite))
    return result


def overview_of(result: RunComparison, command: str = "") -> TrainingOverview:
    """Says what the page and the terminal show of a comparison."""
    grid = result.get("grid")
    of_trees, paired = ([], grid["comparisons"]) if grid else (result["probes"], [])
    overview = TrainingOverview(
        experiment="comparison",
        title=" against ".join(each["name"] for each in (grid["models"] if grid else result["rows"])),
        source="",
        command=command,
        notes=result["notes"],
        tables=usual_tables(of_trees),
        plotted=key_measures(of_trees),
        axis="",
        claims=[],
        comparisons=[
            {"measure": each["measure"], "row": each["row"], "versus": each["versus"], "found": each}
            for each in result["comparisons"]
            if each not in paired
        ],
    )
    if grid:
        overview["grid"] = grid
    return overview


def _names(models: Sequence[Model]) -> list[str]:
    """Names each run by as much of its folder's path as sets it apart."""

    def folder(run: Run) -> Path:
        return Path(os.path.abspath(run.folder))  # noqa: PTH100 (follows no link)

    parents = [folder(each.run).parent for each in models if isinstance(each, RunModel)]
    names: list[str] = []
    for number, model in enumerate(models, 1):
        if isinstance(model, RunModel):
            name = folder(model.run).relative_to(os.path.commonpath(parents)).as_posix()
            name += ", edited" if model.run.edited else ""
        else:
            name = model.name
        names.append(f"{name} ({number})" if name in names else name)
    return names


def _check_folder(folder: Path, overwrite: bool) -> None:
    if folder.is_file():
        raise InputError(f"{folder}: is a file; --out names a folder")
    if not overwrite and (holds_a_run(folder) or experiments_in(folder) == [folder]):
        raise InputError(f"{folder}: has a report of its own; choose another --out, or pass --overwrite")
    check_page(folder, overwrite)


def _find_probes(runs: Sequence[Run], asked: Sequence[str] | None) -> dict[str, str]:
    """Gives each probe by its name. Only one that the user named must suit the runs."""
    takes_all = asked is None or list(asked) == ["all"]
    probes: dict[str, str] = {}
    for source in TREE_LAWS if asked is None or takes_all else map(os.fspath, asked):
        name = source if source in TREE_LAWS else Path(source).stem
        if source not in TREE_LAWS and name in (*TREE_LAWS, *probes):
            raise InputError(f"another probe is called {name!r} too; rename {source}")
        try:
            for run in runs:
                as_trees(source, RunModel(run).subject)
            probes[name] = source
        except UnsuitableProbeError:
            if not takes_all:
                raise
    return probes


def _measure(name: str, run: Run, test: Source | None, probes: dict[str, str]) -> MeasuredRow:
    records: SeedRecords = {seed: {} for seed in run.seeds}
    if test is not None or not run.edited:
        seed_records.add_test_scores(records, run, test)
    for probe, source in probes.items():
        seed_records.add_probe(records, run, probe, source)
    seeds = [SeedRun(fold="", seed=seed, folder=name, diverged=seed in run.diverged) for seed in run.seeds]
    description = describe_row(name, run, seeds)
    description["run"] = str(run.folder)
    return MeasuredRow(description, summarise_records(list(records.values())))


def _caveats(runs: dict[str, Run], rows: Sequence[MeasuredRow], test: Source | None) -> Iterator[str]:
    if test is not None:
        return
    if unscored := [row.name for row in rows if "accuracy" not in row.figures]:
        yield f"There is no stored test score for {'; '.join(unscored)}. --test=FILE gives one."
    if len({run.data["test"]["sha256"] for run in runs.values() if "test" in run.data}) > 1:
        yield "These runs were tested on different data. --test=FILE scores them all on the same."


def _command(runs: Sequence[Run], test: Source | None, probes: Sequence[str] | None, out: PathLike) -> str:
    """Writes the command that makes the report again. Runs and data in memory have none."""
    files = [] if test is None else test if isinstance(test, list | tuple) else [test]
    if any(run.edited for run in runs) or not all(isinstance(each, str | os.PathLike) for each in files):
        return ""
    flags = [f"--test={','.join(map(str, files))}"] if files else []
    if probes is not None:
        flags.append(f"--probe={','.join(map(str, probes))}")
    return shlex.join(["tensornli", "compare", *(str(run.folder) for run in runs), *flags, f"--out={out}"])
