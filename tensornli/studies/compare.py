"""`compare`: the differences between trained models, two summaries, or two scores on a benchmark."""

from __future__ import annotations

import os
import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict, overload

from tensornli.analysis.measure import measure
from tensornli.analysis.probing import AnyModel, RunModel, as_model
from tensornli.distributional.similarity import PairedComparison, Similarity, compare_items
from tensornli.errors import DataWarning, InputError
from tensornli.io.example_files import Source
from tensornli.io.text import PathLike
from tensornli.io.writing import holds_a_run, protecting
from tensornli.logic.lexicon import Lexicon
from tensornli.probes.answers import ProbedModel
from tensornli.probes.drawing import Sampling
from tensornli.probes.lookup import Subject, UnsuitableProbeError, as_trees, find_probes, in_english
from tensornli.probes.probe import EVERY_LAW
from tensornli.probes.scores import LawGrid, NamedDifference, law_grid
from tensornli.runs.run import Run, load_run
from tensornli.stats import Difference, Summary, difference
from tensornli.studies import claims
from tensornli.studies.law_tables import grid_notes
from tensornli.studies.plan import probes_by_name
from tensornli.studies.report import check_page, training_sections, write_report
from tensornli.studies.results import MeasuredRow, MeasuredRun, RowResult, TrainingResult, experiments_in
from tensornli.tasks.ladder import Steps


class RunComparison(TypedDict):
    """What `compare` returns for models.

    Attributes:
        rows: Each run's metrics, as in the result of `reproduce`.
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


@overload
def compare(first: Summary, second: Summary) -> Difference: ...
@overload
def compare(first: Similarity, second: Similarity) -> PairedComparison: ...
@overload
def compare(
    first: AnyModel | PathLike,
    second: AnyModel | PathLike,
    *more: AnyModel | PathLike,
    test: Source | None = None,
    probes: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    max_pairs: int | None = None,
    vocabulary: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
    steps: Steps | None = None,
    distractors: int | None = None,
    logic: str | None = None,
) -> RunComparison: ...
def compare(
    first: Summary | Similarity | AnyModel | PathLike,
    second: Summary | Similarity | AnyModel | PathLike,
    *more: AnyModel | PathLike,
    test: Source | None = None,
    probes: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    max_pairs: int | None = None,
    vocabulary: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
    steps: Steps | None = None,
    distractors: int | None = None,
    logic: str | None = None,
) -> Difference | PairedComparison | RunComparison:
    """Says how much higher the first is than the second, with a 95% interval and a p-value.

    It takes three kinds of things:

    - **Models**: runs or their folders, and whatever else `probe` takes. Every two are compared on the
      probes and, if both are runs, in test accuracy. In English the test is paired.
    - **Two summaries**, such as `evaluate(run, data)["accuracy"]`. Only `per_seed` is read, and a seed
      with `None` is left out.
    - **Two results of `similarity`** on one benchmark. They are compared by a paired bootstrap over the
      items that both have a score for.

    Over seeds, the interval is Welch's, and `p` is from a permutation test. With few seeds that cannot be
    small: 0.029 at best for four against four. `p_holm` is from Welch's test, corrected for the number of
    comparisons that are made together.

    Args:
        *more: Further models.
        test: For runs: the data to score them all on. By default, their stored test scores are compared.
        probes: For models: names or files of probes. By default, every named probe that they can all take.
        out: For models: the folder to write a report into. Without it, there is none.
        overwrite: Whether the report may replace files that are no part of an earlier one.
        max_pairs: For each of `probes`. Otherwise the arguments from `seed` to `logic` are as for `probe`.

    Returns:
        For two summaries, the difference as `mean`, with `ci95`, `p` and `p_holm`. Otherwise, such a
            difference for each `measure` under `comparisons`; and for models, also `rows` and `report`.

    Examples:
        >>> found = compare({"per_seed": [0.7, 0.8, 0.9]}, {"per_seed": [0.1, 0.2, 0.3]})
        >>> round(found["mean"], 2), [round(end, 2) for end in found["ci95"]], found["p"]
        (0.6, [0.37, 0.83], 0.1)
    """
    given: list[Any] = [first, second, *more]
    if all(isinstance(x, Run | ProbedModel | str | os.PathLike) or callable(x) for x in given):
        sampling = Sampling.of(seed, max_pairs, vocabulary, lexicon, steps, distractors, logic)
        return compare_runs(given, test, probes, out, overwrite, sampling)
    if not more and test is None and probes is None and out is None:
        if all(isinstance(each, Mapping) and "per_seed" in each for each in given):
            return difference(*given)
        if all(isinstance(each, Mapping) and "per_item" in each for each in given):
            return compare_items(*given)
    raise InputError(
        "compare: `first` and `second` must both be runs or folders, or both summaries with `per_seed`, or "
        "both results of `similarity`; only runs take further arguments"
    )


def compare_runs(
    sources: Sequence[AnyModel | PathLike],
    test: Source | None,
    probes: str | Sequence[str] | None,
    out: PathLike | None,
    overwrite: bool,
    sampling: Sampling,
) -> RunComparison:
    """Does what `compare` does for models, of which there may also be only one."""
    opened = [as_model(load_run(each) if isinstance(each, str | os.PathLike) else each) for each in sources]
    models = dict(zip(_names(opened), opened, strict=True))
    runs = {name: model.run for name, model in models.items() if isinstance(model, RunModel)}
    if out is not None:
        _check_folder(Path(out), overwrite)
    asked = [probes] if isinstance(probes, str | os.PathLike) else probes
    subjects = [model.subject for model in opened]
    # Runs on natural language alone get the probes only if some are asked for.
    by_default = len(runs) < len(models) or (asked is None and all(run.lexicon for run in runs.values()))
    english = None
    if in_english(*subjects) and (asked or by_default):
        english = find_probes([EVERY_LAW] if asked is None else asked, subjects, sampling)
    elif sampling != Sampling():
        raise InputError("a seed, max_pairs, a vocabulary, a lexicon and steps are for probes in English")

    on_trees = {} if english else _tree_probes(subjects, asked)
    rows = [
        MeasuredRow.of(name, [MeasuredRun(run, measure(run, (), on_trees, rescore_on=test), name)])
        for name, run in runs.items()
    ]
    _, differences = claims.judge([], claims.default_comparisons(rows, on_trees), rows, {})
    if not differences and not english:
        raise InputError("these runs have neither a test score nor a probe in common; pass --test=FILE")
    notes = list(_caveats(runs, rows)) if test is None else []
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)
    result = RunComparison(
        rows=[row.to_json() for row in rows],
        probes=list(on_trees),
        comparisons=[
            {"measure": each["measure"], "row": each["row"], "versus": each["versus"], **each["found"]}
            for each in differences
            if each["found"] and each["versus"]
        ],
        notes=[*notes, claims.PROBE_NOTE] if on_trees else notes,
        report=None,
    )
    if english:
        grid = law_grid(english, {name: model.answer(english) for name, model in models.items()}, runs)
        result["grid"], result["probes"] = grid, english.laws
        result["comparisons"] += grid["comparisons"]
        result["notes"] += grid_notes(grid)
    if out is not None:
        has_command = len(runs) == len(models) and sampling == Sampling()
        shown = as_experiment(result, _command(list(runs.values()), test, asked, out) if has_command else "")
        sections = training_sections(shown, runs.__getitem__)
        del sections["Errors"]  # A run's stored errors need not be those on the data of this comparison.
        with protecting(asked or ()):
            result["report"] = str(write_report([(shown, sections)], Path(out), overwrite))
    return result


def as_experiment(result: RunComparison, command: str = "") -> TrainingResult:
    """Presents a comparison as an experiment with a row for each run, for the page and the terminal."""
    grid = result.get("grid")
    tree_probes, paired = ([], grid["comparisons"]) if grid else (result["probes"], [])
    experiment = TrainingResult(
        experiment="comparison",
        title=" against ".join(each["name"] for each in (grid["models"] if grid else result["rows"])),
        source="",
        command=command,
        notes=result["notes"],
        rows=result["rows"],
        tables=claims.default_tables(tree_probes),
        plotted=claims.key_metrics(tree_probes),
        pictured=[],
        axis="",
        claims=[],
        comparisons=[
            {"measure": each["measure"], "row": each["row"], "versus": each["versus"], "found": each}
            for each in result["comparisons"]
            if each not in paired
        ],
    )
    if grid:
        experiment["grid"] = grid
    return experiment


def _names(models: Sequence[ProbedModel]) -> list[str]:
    """Names each run by as much of its folder's path as sets it apart."""

    def folder(run: Run) -> Path:
        return Path(os.path.abspath(run.name))  # noqa: PTH100 (follows no link)

    parents = [folder(each.run).parent for each in models if isinstance(each, RunModel) and each.run.folder]
    names: list[str] = []
    for number, model in enumerate(models, 1):
        name = model.name
        if isinstance(model, RunModel):
            if model.run.folder:
                name = folder(model.run).relative_to(os.path.commonpath(parents)).as_posix()
            name += ", edited" if model.run.edited else ""
        names.append(f"{name} ({number})" if name in names else name)
    return names


def _check_folder(folder: Path, overwrite: bool) -> None:
    if folder.is_file():
        raise InputError(f"{folder}: is a file; --out names a folder")
    if not overwrite and (holds_a_run(folder) or experiments_in(folder) == [folder]):
        raise InputError(f"{folder}: has a report of its own; choose another --out, or pass --overwrite")
    check_page(folder, overwrite)


def _tree_probes(subjects: Sequence[Subject], asked: Sequence[str] | None) -> dict[str, str]:
    """Finds the probes that all the runs can take, by name. One that the user named must suit them."""
    sources = [EVERY_LAW] if asked is None else list(map(os.fspath, asked))
    probes = {}
    for name, source in probes_by_name(sources).items():
        try:
            for subject in subjects:
                as_trees(source, subject)
            probes[name] = source
        except UnsuitableProbeError:
            if sources != [EVERY_LAW]:
                raise
    return probes


def _caveats(runs: Mapping[str, Run], rows: Sequence[MeasuredRow]) -> Iterator[str]:
    """Says what is wrong with comparing the runs' stored test scores."""
    if unscored := [row.name for row in rows if "accuracy" not in row.summaries]:
        yield f"There is no stored test score for {'; '.join(unscored)}. --test=FILE gives one."
    if len({run.data["test"]["sha256"] for run in runs.values() if "test" in run.data}) > 1:
        yield "These runs were tested on different data. --test=FILE scores them all on the same."


def _command(runs: Sequence[Run], test: Source | None, probes: Sequence[str] | None, out: PathLike) -> str:
    """Writes the command that makes the report again. Runs and data in memory have none."""
    files = [] if test is None else test if isinstance(test, list | tuple) else [test]
    if any(run.edited or not run.folder for run in runs) or not all(
        isinstance(each, str | os.PathLike) for each in files
    ):
        return ""
    flags = [f"--test={','.join(map(str, files))}"] if files else []
    if probes is not None:
        flags.append(f"--probe={','.join(map(str, probes))}")
    return shlex.join(["tensornli", "compare", *(str(run.folder) for run in runs), *flags, f"--out={out}"])
