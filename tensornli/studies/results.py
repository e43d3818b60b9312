"""The result of an experiment, as `reproduce` returns it and `experiment.json` stores it.

A `measure` is the path of a figure, such as `de_morgan/success`. Shares are fractions.

Writing and reading `experiment.json`. docs/studies.md gives the format.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast, final

from tensornli.analysis.measure_names import is_of_a_probe, nest, summaries_by_path
from tensornli.analysis.prediction import SalientSentence
from tensornli.distributional.similarity import PairedDifference, PhraseRanks, Similarity
from tensornli.errors import InputError
from tensornli.io.text import read_json
from tensornli.io.writing import (
    EXPERIMENT_FILE,
    holding,
    is_experiment_file,
    require_new,
    require_writable,
    write_json,
)
from tensornli.probes.findings import LawGrid
from tensornli.runs.results import PretrainedInfo
from tensornli.runs.run import Run
from tensornli.stats import Difference, Summary, Verdict
from tensornli.tasks.baselines import Baselines
from tensornli.tasks.languages import is_compquant

SummaryTree = dict[str, "Summary | SummaryTree"]
"""Summaries, with one level for each part of their paths."""


class ExperimentHeader(TypedDict):
    """The keys that the result of every experiment has.

    Attributes:
        experiment: Its name.
        title: The heading of its report.
        source: Where the published figures and claims stand. It may be empty.
        command: The command that runs it again.
        notes: What a reader of its tables should know.
        findings: Sentences that sum it up, if it has any.
        study: Its study file, seen from its folder, or the name of one of ours. Earlier releases stored none.
        out: The folder that holds it and its runs. This is not stored.
        report: The path of its HTML page. This is not stored.
    """

    experiment: str
    title: str
    source: str
    command: str
    notes: list[str]
    findings: NotRequired[list[str]]
    study: NotRequired[str]
    out: NotRequired[str]
    report: NotRequired[str]


class SeedRun(TypedDict):
    """One seed on one fold. `folder` is the path of its run, relative to the experiment's folder."""

    fold: str
    seed: int
    folder: str
    diverged: bool


class Trial(TypedDict):
    """Settings that tuning tried, and the figures of their best epoch, which a diverged run lacks."""

    settings: dict[str, float | str]
    valid_accuracy: float | None
    valid_loss: NotRequired[float | None]


class DocumentExample(TypedDict):
    """A test document's own label, the answer, and the sentences that speak most for the answer."""

    gold: str | None
    label: str
    salient: list[SalientSentence]


class RowDescription(TypedDict):
    """What a row says besides its figures. Files from earlier releases may lack the optional keys.

    Attributes:
        name: What tables and claims call it.
        model: The model's name.
        recipe: The recipe's name.
        labelling: `published` or `sound`, if the training labels were one of those.
        compquant: Whether the data has compositional determiners.
        parameters: The number of trained values in one seed.
        runs: Every seed on every fold, in the order of each figure's `per_seed`.
        published: The published figures, by measure.
        run: The folder of its first run.
        task: The public set or the task that its data is or, for files, the study's name for them.
        data: The study's name for its data.
        series: The name of its line in a figure.
        x: Its place on the axis of a sweep.
        baselines: The baselines' test accuracy on its first fold.
        vectors: The file and the coverage of its pretrained vectors.
        trials: The settings that were tried on validation data.
        chosen: The most accurate of those.
        at_edge: The settings whose chosen value is the least or the greatest that was tried.
        learnt: If the study sets a bar: whether its mean test accuracy reaches that.
        best_of: If its published figures are the best of many, of what.
        examples: For a model of documents, one test document with each label.
        edited: What was done to its weights before it was measured.
    """

    name: str
    model: str
    recipe: str
    labelling: str | None
    compquant: bool
    parameters: int
    runs: list[SeedRun]
    published: dict[str, float]
    run: NotRequired[str]
    task: NotRequired[str]
    data: NotRequired[str]
    series: NotRequired[str]
    x: NotRequired[float | None]
    baselines: NotRequired[Baselines]
    vectors: NotRequired[PretrainedInfo | None]
    trials: NotRequired[list[Trial]]
    chosen: NotRequired[dict[str, float | str]]
    at_edge: NotRequired[list[str]]
    learnt: NotRequired[bool]
    best_of: NotRequired[str]
    examples: NotRequired[list[DocumentExample]]
    edited: NotRequired[str]


def describe_row(name: str, run: Run, runs: list[SeedRun]) -> RowDescription:
    """Gives the keys that every row has, from the first of its runs."""
    return RowDescription(
        name=name,
        model=run.config.model,
        recipe=run.config.recipe,
        labelling=run.labelling,
        compquant=is_compquant(run.vocabulary.words),
        parameters=run.parameters,
        runs=runs,
        published={},
    )


class RowResult(RowDescription, total=False):
    """A row with a summary of each figure that any of its runs has, beside the keys of `RowDescription`.

    The measure `de_morgan/success` is at `row["de_morgan"]["success"]`.
    """

    accuracy: Summary
    macro_f1: Summary
    valid_accuracy: Summary
    train_accuracy: Summary
    seconds: Summary
    learning: dict[str, Summary]
    by_size: dict[str, Summary]
    leaks: dict[str, Summary]
    de_morgan: SummaryTree
    probes: SummaryTree
    geometry: SummaryTree
    negation: SummaryTree
    twins: dict[str, Summary]
    variables: SummaryTree


@dataclass(frozen=True)
class MeasuredRow:
    """A row as verdicts, tables and figures read it: with its summaries flat, by measure."""

    description: RowDescription
    figures: dict[str, Summary]

    @classmethod
    def from_json(cls, row: RowResult) -> MeasuredRow:
        return cls(row, summaries_by_path(row))

    def to_json(self) -> RowResult:
        return cast(RowResult, {**self.description, **nest(self.figures)})

    @property
    def name(self) -> str:
        return self.description["name"]

    @property
    def runs(self) -> list[SeedRun]:
        return self.description["runs"]

    @property
    def published(self) -> dict[str, float]:
        return self.description["published"]

    def interpretable(self, measure: str) -> Summary | None:
        """Gives a figure, unless it is a probe's and the row has not learnt the task."""
        if is_of_a_probe(measure) and not self.description.get("learnt", True):
            return None
        return self.figures.get(measure)

    def figures_under(self, prefix: str) -> dict[str, Summary]:
        """Selects the figures whose path starts with `prefix/`, and names each by the rest of its path."""
        start = f"{prefix}/"
        return {
            path.removeprefix(start): summary
            for path, summary in self.figures.items()
            if path.startswith(start)
        }


class MeasuredComparison(TypedDict):
    """The mean of `row` less that of `versus`. `found` is `None` if either lacks the measure."""

    measure: str
    row: str
    versus: str | None
    found: Difference | None


class JudgedClaim(MeasuredComparison):
    """A claim that what is `found` lies between `least` and `most`, and the verdict on it.

    Without `versus`, `found` is the row's own mean and interval, and has no `p`.
    """

    text: str
    least: float | None
    most: float | None
    verdict: Verdict


class TrainingOverview(ExperimentHeader):
    """All of a `TrainingResult` but its rows, beside the keys of `ExperimentHeader`.

    Attributes:
        tables: For each table's title, the measures in its columns.
        plotted: The measures that are drawn with a dot for each run.
        pictured: The rows whose geometry is drawn. If there are none, all are.
        axis: The name of the rows' `x`, if they make a sweep.
        claims: Each claim about rows that were run.
        comparisons: Each comparison of rows that were run.
        grid: If there are probes in English: the results of the rows and of any outside models on those.
    """

    tables: dict[str, list[str]]
    plotted: list[str]
    pictured: NotRequired[list[str]]
    axis: str
    claims: list[JudgedClaim]
    comparisons: list[MeasuredComparison]
    grid: NotRequired[LawGrid]


@final
class TrainingResult(TrainingOverview):
    """The result of an experiment that trains networks: a row for each configuration."""

    rows: list[RowResult]


class ScoreRow(Similarity):
    """What `similarity` gives for one space, method and set. For a set of words, `compose` is empty.

    Attributes:
        space: The space's name.
        settings: For phrases: the method's settings, as chosen on relpron.dev.
        published: For phrases: the published figures, by measure.
    """

    space: str
    settings: NotRequired[dict[str, float]]
    published: NotRequired[dict[str, float]]


class MethodDifference(PairedDifference):
    """The score of `method` less that of `versus` on the set `data`, over the items that both cover."""

    space: str
    data: str
    method: str
    versus: str


class RankRow(PhraseRanks):
    """How near predicted phrases come to the observed ones, in one space."""

    space: str


class SpaceDescription(TypedDict):
    """A word space's size, and the settings that built it or else the `file` that it came from."""

    name: str
    words: int
    dimensions: int
    settings: dict[str, str | float]


class CountTrial(TypedDict):
    """A count space that was tried: its ρ on MEN, and its precision on relpron.dev under multiplication."""

    settings: dict[str, str | float]
    men: float | None
    products: float | None


@final
class CompositionResult(ExperimentHeader):
    """The result of an experiment that scores word spaces, beside the keys of `ExperimentHeader`.

    Attributes:
        tokens: The number of running words in the corpus.
        spaces: The spaces that were scored.
        trials: The count spaces that were tried.
        ranks: For a parsed corpus, the ranks of observed phrases.
        rows: One for each space, method and set.
        comparisons: The differences between methods. Their `p_holm` is corrected for all of them.
        best_of: For a measure whose published figures are each the best of many, of what.
    """

    tokens: int
    spaces: list[SpaceDescription]
    trials: list[CountTrial]
    ranks: list[RankRow]
    rows: list[ScoreRow]
    comparisons: NotRequired[list[MethodDifference]]
    best_of: NotRequired[dict[str, str]]


ExperimentResult = TrainingResult | CompositionResult


_FORMAT = 1


@contextlib.contextmanager
def reserving_experiment(folder: Path, overwrite: bool) -> Iterator[None]:
    """Holds the name of the folder's result. An earlier result may be replaced without `overwrite`."""
    path = folder / EXPERIMENT_FILE
    require_writable(path)
    with holding(path):
        require_new(path, overwrite or is_experiment_file(path))
        yield


def write_experiment(folder: Path, result: ExperimentResult) -> None:
    """Stores a result in the folder, with the format's number and a checksum."""
    write_json(folder / EXPERIMENT_FILE, {"format": _FORMAT, "sha256": _checksum(result), **result})


def read_experiment(folder: Path) -> ExperimentResult:
    """Reads the result that a folder stores. Its checksum stands in for a check of every key."""
    path = folder / EXPERIMENT_FILE
    stored = read_json(path)
    version = stored.pop("format", None) if isinstance(stored, dict) else None
    if isinstance(version, int) and version > _FORMAT:
        raise InputError(
            f"{path}: written in format {version} by a newer tensornli; "
            f"this one reads up to format {_FORMAT}, so upgrade it"
        )
    if version != _FORMAT or stored.pop("sha256", None) != _checksum(stored):
        raise InputError(f"{path}: damaged or edited; delete it, and repeat the reproduce command")
    for model in stored.get("grid", {}).get("models", ()):
        if "chance" not in model["result"]:
            _add_what_048912d_lacked(model["result"])
    return stored


def _add_what_048912d_lacked(result: dict[str, Any]) -> None:
    """Completes a probe's result, and its parts. That release's `both` asked for a neutral control.

    Its stored notes say so, and chance for it is 1/9. Its parts did not count their answers.
    """
    sizes = {"predicted": result["pairs"], "control_predicted": result.get("control_pairs", 0)}
    seeds = len(result.get("seeds", ())) - len(result.get("diverged", ()))
    answered = {
        label: round(
            seeds * sum(size * x["mean"] for key, size in sizes.items() if (x := result[key][label]))
        )
        for label in result.get("predicted", ())
    }
    result |= {"sets": result["pairs"] if result["both"] else 0, "ranked": None, "sanity": None}
    result |= {"answered": answered, "chance": {"success": 1 / 3, "control": 1 / 3, "both": 1 / 9}}
    result.setdefault("unanswered", 0)
    for part in (
        *result.get("probes", ()),
        *(x for by in result.get("by", {}).values() for x in by.values()),
    ):
        _add_what_048912d_lacked(part)


def experiments_in(folder: Path) -> list[Path]:
    """Lists the folder itself if it is an experiment's, or else the experiments just under it."""
    if (folder / EXPERIMENT_FILE).exists():
        return [folder]
    return sorted(path.parent for path in folder.glob(f"*/{EXPERIMENT_FILE}"))


def _checksum(result: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(result, sort_keys=True).encode()).hexdigest()
