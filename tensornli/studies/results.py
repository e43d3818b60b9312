"""The result of an experiment, as `reproduce` returns it and `experiment.json` stores it.

A `measure` is the path of a metric, such as `de_morgan/success`. Shares are fractions.
"""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, Self, TypedDict, cast, final

from tensornli.analysis.measure import Record, Records, is_of_a_probe, records_in, summarise_records
from tensornli.analysis.prediction import SalientSentence
from tensornli.distributional.similarity import PairedDifference, PhraseRanks, Similarity
from tensornli.errors import InputError
from tensornli.io.text import read_json
from tensornli.io.writing import EXPERIMENT_FILE, write_json
from tensornli.probes.scores import LawGrid
from tensornli.runs.results import PretrainedInfo
from tensornli.runs.run import Run
from tensornli.settings.models import unread_settings
from tensornli.stats import Difference, Summary, Verdict
from tensornli.studies import experiment_names
from tensornli.tasks.baselines import Baselines
from tensornli.tasks.languages import is_compquant

_FORMAT = 1

SummaryTree = dict[str, "Summary | SummaryTree"]
"""Summaries, with one level for each part of their paths."""


class ExperimentHeader(TypedDict):
    """The keys that the result of every experiment has.

    Attributes:
        source: Where the published results and claims come from. It may be empty.
        command: The command that runs it again.
        findings: Sentences that sum it up.
        study: Its study file, relative to its folder, or the name of one of ours.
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


class TuningTrial(TypedDict):
    """Settings that tuning tried, and the metrics of their best epoch, which a diverged run lacks."""

    settings: dict[str, float | str]
    valid_accuracy: float | None
    valid_loss: float | None


class DocumentExample(TypedDict):
    """A test document's gold label, the answer, and the sentences that speak most for the answer."""

    gold: str | None
    label: str
    salient: list[SalientSentence]


class RowDescription(TypedDict):
    """What a row says besides its metrics. The optional keys are those of a study's rows.

    Attributes:
        labelling: `published` or `sound`, if the training labels were one of those.
        parameters: The number of trained values in one seed.
        runs: Every seed on every fold, in the order of each metric's `per_seed`.
        run: The folder of its first run.
        published: The published values, by measure.
        settings: Those that its first run reads. A stored experiment may lack them.
        task: The public set or the task that its data is or, for files, the same as `data`.
        data: The study's name for its data.
        series: The name of its line in a plot.
        x: Its place on the axis of a sweep.
        baselines: The baselines' test accuracy on its first fold.
        chosen: The settings of the most accurate of the `trials`.
        at_edge: The settings whose chosen value is the smallest or the largest that was tried.
        learnt: If the study has `learnt_at`: whether its mean test accuracy reaches that.
        best_of: If its published values are the best of many, of what.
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
    run: str
    published: dict[str, float]
    settings: NotRequired[dict[str, float | str]]
    task: NotRequired[str]
    data: NotRequired[str]
    series: NotRequired[str]
    x: NotRequired[float | None]
    baselines: NotRequired[Baselines]
    vectors: NotRequired[PretrainedInfo | None]
    trials: NotRequired[list[TuningTrial]]
    chosen: NotRequired[dict[str, float | str]]
    at_edge: NotRequired[list[str]]
    learnt: NotRequired[bool]
    best_of: NotRequired[str]
    examples: NotRequired[list[DocumentExample]]
    edited: NotRequired[str]


class RowResult(RowDescription, total=False):
    """A row, with a summary of each metric: `de_morgan/success` is at `row["de_morgan"]["success"]`."""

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


class MeasuredRun(NamedTuple):
    """A run, and the records of those of its seeds that a row uses. A report finds the run by `folder`."""

    run: Run
    records: Records
    folder: str
    fold: str = ""


@dataclass(frozen=True)
class MeasuredRow:
    """A row as claims, tables and plots read it: with a flat record for each of `about["runs"]`."""

    about: RowDescription
    records: list[Record]

    @classmethod
    def of(cls, name: str, measured: Sequence[MeasuredRun]) -> Self:
        """Puts the seeds of some runs of one model into a row."""
        first = measured[0].run
        runs = [
            SeedRun(fold=fold, seed=seed, folder=folder, diverged=seed in run.diverged)
            for run, records, folder, fold in measured
            for seed in records
        ]
        about = RowDescription(
            name=name,
            model=first.config.model,
            recipe=first.config.recipe,
            labelling=first.labelling,
            compquant=is_compquant(first.vocabulary.words),
            parameters=first.parameters,
            runs=runs,
            run=first.name,
            published={},
            settings=_settings_of(first),
        )
        return cls(about, [record for each in measured for record in each.records.values()])

    @classmethod
    def from_json(cls, row: RowResult) -> Self:
        return cls(row, list(records_in(row, range(len(row["runs"]))).values()))

    def to_json(self) -> RowResult:
        row: dict[str, Any] = dict(self.about)
        for path, summary in self.summaries.items():
            *parents, last = path.split("/")
            level = row
            for parent in parents:
                level = level.setdefault(parent, {})
            level[last] = summary
        return cast(RowResult, row)

    @property
    def name(self) -> str:
        return self.about["name"]

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        """The summary of each metric, by path."""
        return summarise_records(self.records)

    def interpretable(self, path: str) -> Summary | None:
        """Returns a metric's summary, unless it is a probe's and the row has not learnt the task."""
        return self.summaries.get(path) if self.about.get("learnt", True) or not is_of_a_probe(path) else None

    def under(self, prefix: str) -> dict[str, Summary]:
        """Selects the summaries whose path starts with `prefix`, and names each by the rest of its path."""
        return {path.removeprefix(prefix): x for path, x in self.summaries.items() if path.startswith(prefix)}


def _settings_of(run: Run) -> dict[str, float | str]:
    """What a comparison with this run should hold equal, or else declare."""
    left_out = {"model", "keep_epochs", *unread_settings(run.config)}
    if run.arity == 1:
        left_out |= {"comparison", "compare_dim", "compare_activation"}
    return {name: value for name, value in vars(run.config).items() if name not in left_out} | {
        "vectors": Path(run.pretrained["name"]).name if run.pretrained else "none",
        "weights": "the user's" if run.files.manifest.own_weights else "from train",
    }


class MeasuredComparison(TypedDict):
    """The mean of `row` minus that of `versus`. `found` is `None` if either lacks the metric."""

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


@final
class TrainingResult(ExperimentHeader):
    """The result of an experiment that trains networks, beside the keys of `ExperimentHeader`.

    Attributes:
        rows: One for each model on each data set.
        tables: For each table's title, the measures in its columns.
        plotted: The measures that are drawn with a dot for each run.
        pictured: The rows whose geometry is drawn. If there are none, all are.
        axis: The name of the rows' `x`, if they make a sweep.
        grid: If there are probes in English: the results of the rows and of any outside models on those.
    """

    rows: list[RowResult]
    tables: dict[str, list[str]]
    plotted: list[str]
    pictured: list[str]
    axis: str
    claims: list[JudgedClaim]
    comparisons: list[MeasuredComparison]
    grid: NotRequired[LawGrid]


class ScoreRow(Similarity):
    """What `similarity` returns for one space, method and set. For a set of words, `compose` is empty.

    A set of phrases also has the method's `settings`, as chosen on relpron.dev, and the `published` values.
    """

    space: str
    settings: NotRequired[dict[str, float]]
    published: NotRequired[dict[str, float]]


class MethodDifference(PairedDifference):
    """The score of `method` minus that of `versus` on the set `data`, over the items that both cover."""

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
        ranks: For a parsed corpus, the ranks of observed phrases.
        comparisons: The differences between methods. Their `p_holm` is corrected for all of them.
        best_of: For a measure whose published values are each the best of many, of what.
    """

    tokens: int
    spaces: list[SpaceDescription]
    trials: list[CountTrial]
    ranks: list[RankRow]
    rows: list[ScoreRow]
    comparisons: list[MethodDifference]
    best_of: dict[str, str]


ExperimentResult = TrainingResult | CompositionResult
"""The format does not name the kind of a result, so readers test for the key `spaces`."""


def study_origin(argument: str | None, folder: Path) -> str:
    """Turns an `--experiment` into the `study` of the result in `folder`. A dict has none."""
    if not argument or argument in experiment_names():
        return argument or ""
    return f"./{Path(os.path.relpath(Path(argument).resolve(), folder.resolve())).as_posix()}"


def experiments_in(folder: Path) -> list[Path]:
    """Lists the folder itself if it is an experiment's, or else the experiments just under it."""
    if (folder / EXPERIMENT_FILE).exists():
        return [folder]
    return sorted(path.parent for path in folder.glob(f"*/{EXPERIMENT_FILE}"))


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
    _migrate(stored, folder)
    return stored


def _checksum(result: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(result, sort_keys=True).encode()).hexdigest()


def _migrate(stored: dict[str, Any], folder: Path) -> None:
    """Adds the keys that earlier releases did not store."""
    if "study" not in stored:
        named = re.search(r"experiment=([^']+?)'? --out|reproduce\('(.+?)'", stored["command"])
        stored["study"] = study_origin(named[1] or named[2] if named else None, folder)
    stored.setdefault("comparisons", [])
    if "spaces" in stored:
        stored.setdefault("best_of", {})
        return
    stored.setdefault("pictured", [])
    for each in (*stored["claims"], *stored["comparisons"]):
        each["found"] = each["found"] and {"p_holm": None, **each["found"]}
    for model in stored.get("grid", {}).get("models", ()):
        if "chance" not in model["result"]:
            _migrate_probe(model["result"])


def _migrate_probe(result: dict[str, Any]) -> None:
    """Completes a probe's result, and its parts, from when `both` asked for a neutral control.

    The stored notes say so, and chance for it was 1/9. Answers were not counted then.
    """
    sizes = {"predicted": result["pairs"], "control_predicted": result.get("control_pairs", 0)}
    seeds = len(result.get("seeds", ())) - len(result.get("diverged", ()))
    result["answered"] = {}
    for label in result.get("predicted", ()):
        count = sum(size * share["mean"] for key, size in sizes.items() if (share := result[key][label]))
        result["answered"][label] = round(seeds * count)
    result |= {"sets": result["pairs"] if result["both"] else 0, "ranked": None, "sanity": None}
    result["chance"] = {"success": 1 / 3, "control": 1 / 3, "both": 1 / 9}
    result.setdefault("unanswered", 0)
    parts = [part for by_value in result.get("by", {}).values() for part in by_value.values()]
    for part in (*result.get("probes", ()), *parts):
        _migrate_probe(part)
