"""Comparing runs that are already trained, in test accuracy and on the probes."""

from __future__ import annotations

import os
import shlex
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from tensornli.analysis import seed_records
from tensornli.analysis.comparison import Difference
from tensornli.analysis.seed_records import SeedRecords, summarise_records
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.base.own_files import holds_a_run
from tensornli.data.example_files import Source
from tensornli.experiments.usual_measures import PROBE_NOTE, every_comparison, key_measures, usual_tables
from tensornli.experiments.verdicts import judge
from tensornli.reporting.comparison_chapter import ComparisonChapter
from tensornli.reporting.experiment_file import experiments_in
from tensornli.reporting.report import check_page, write_report
from tensornli.reporting.results import MeasuredRow, RowResult, SeedRun, TrainingOverview, describe_row
from tensornli.tasks.probe_lookup import UnsuitableProbeError, find_probe
from tensornli.tasks.probes import PROBES
from tensornli.training.run import Run, load_run


class RunDifference(Difference):
    """The mean of the run called `row` less that of `versus`, beside the keys of `Difference`."""

    measure: str
    row: str
    versus: str


class RunComparison(TypedDict):
    """What `compare` gives for runs.

    Attributes:
        rows: Each run's figures, as in the result of `reproduce`.
        probes: The names of the probes that were put to them.
        comparisons: A difference for every two runs and every measure.
        notes: What a reader of the differences should know.
        report: The path of the HTML page, if one was written.
    """

    rows: list[RowResult]
    probes: list[str]
    comparisons: list[RunDifference]
    notes: list[str]
    report: str | None


def compare_runs(
    sources: Sequence[Run | PathLike],
    test: Source | None,
    probes: str | Sequence[str] | None,
    out: PathLike | None,
    overwrite: bool,
) -> RunComparison:
    """Does what `compare` does for runs, and takes the same arguments."""
    opened = [each if isinstance(each, Run) else load_run(each) for each in sources]
    runs = dict(zip(_names(opened), opened, strict=True))
    if out is not None:
        _check_folder(Path(out), overwrite)
    asked = [probes] if isinstance(probes, str) else probes
    chosen = _find_probes(opened, asked)
    rows = [_measure(name, run, test, chosen) for name, run in runs.items()]
    _, differences = judge([], every_comparison(rows, key_measures(chosen)), rows, {})
    if not differences:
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
    if out is not None:
        overview = overview_of(result, _command(opened, test, asked, out))
        chapter = ComparisonChapter(overview, rows, runs)
        result["report"] = str(write_report(lambda: [chapter], Path(out), overwrite))
    return result


def overview_of(result: RunComparison, command: str = "") -> TrainingOverview:
    """Says what the page and the terminal show of a comparison."""
    return TrainingOverview(
        experiment="comparison",
        title=" against ".join(row["name"] for row in result["rows"]),
        source="",
        command=command,
        notes=result["notes"],
        tables=usual_tables(result["probes"]),
        plotted=key_measures(result["probes"]),
        axis="",
        claims=[],
        comparisons=[
            {"measure": each["measure"], "row": each["row"], "versus": each["versus"], "found": each}
            for each in result["comparisons"]
        ],
    )


def _names(runs: Sequence[Run]) -> list[str]:
    """Names each run by as much of its folder's path as sets it apart."""
    folders = [os.path.abspath(run.folder) for run in runs]  # noqa: PTH100 (follows no link)
    common = os.path.commonpath([Path(folder).parent for folder in folders])
    names: list[str] = []
    for number, (run, folder) in enumerate(zip(runs, folders, strict=True), 1):
        name = Path(folder).relative_to(common).as_posix() + (", edited" if run.edited else "")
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
    for source in PROBES if asked is None or takes_all else map(os.fspath, asked):
        name = source if source in PROBES else Path(source).stem
        if source not in PROBES and name in (*PROBES, *probes):
            raise InputError(f"another probe is called {name!r} too; rename {source}")
        try:
            for run in runs:
                find_probe(source, run.labels, run.vocabulary, str(run.folder), lexicon=run.lexicon)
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
