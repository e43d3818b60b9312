"""The classes in which an experiment is declared. They hold data, and leave the work to a runner.

A `measure` is the path of a figure, such as `de_morgan/success`; see `analysis/measure_names.py`.
Shares are fractions throughout.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from tensornli.experiments.runner import Runner
    from tensornli.reporting.results import CompositionResult, JudgedClaim, MeasuredRow, TrainingResult

Settings = Mapping[str, Any]
"""Values for some fields of a config."""


@dataclass(frozen=True)
class Row:
    """One configuration of a network, which is one row of an experiment's tables.

    Attributes:
        name: What tables and claims call it.
        settings: The arguments of `configure`. The recipe is `fast` unless they name another.
        task: The data: `quantifiers`, or another name that `sources.load_fold` knows.
        labels: The quantifier task's labelling, `published` or `sound`.
        compquant: Whether the data is rewritten with compositional determiners.
        folds: It is trained on the first so many folds.
        seeds: The number of seeds on each fold.
        vectors: Whether it needs pretrained vectors. If the user gives none, it is left out.
        trials: For each setting, the values to try with one seed on the quantifier task's `dev` fold.
            The most accurate combination is used.
        published: The published figures, by measure.
        series: The name of its line in a figure.
        x: Its place on the axis, if the rows make a sweep.
        geometry: Whether its geometry, which is slow to measure, is wanted if the experiment names any.
    """

    name: str
    settings: Settings
    _: KW_ONLY
    task: str = "quantifiers"
    labels: str = "published"
    compquant: bool = False
    folds: int = 1
    seeds: int = 5
    vectors: bool = False
    trials: Mapping[str, Sequence[float]] = field(default_factory=dict)
    published: Mapping[str, float] = field(default_factory=dict)
    series: str = ""
    x: float | None = None
    geometry: bool = True


@dataclass(frozen=True)
class Claim:
    """A claim that a row's mean, or its lead over the row `versus`, lies between `least` and `most`."""

    text: str
    measure: str
    row: str
    _: KW_ONLY
    versus: str | None = None
    least: float | None = None
    most: float | None = None


@dataclass(frozen=True)
class Comparison:
    """Two rows whose difference is reported without a verdict."""

    measure: str
    row: str
    versus: str


@dataclass(frozen=True, kw_only=True)
class TrainingExperiment:
    """An experiment that trains networks, measures them, and judges claims about them.

    Attributes:
        title: The heading of its report.
        rows: The networks to train.
        tables: For each table's title, the measures in its columns.
        paper: The publication that the figures and claims come from.
        source: Where in it they stand. If this is empty, the report cites nothing.
        claims: Each gets a verdict.
        margins: For these measures, each row's published figure is a claim too, give or take this much.
        best: Further names that a claim may use for a row. Each stands for whichever of its rows is the
            most accurate on the validation data.
        comparisons: Each gets a difference and a p-value.
        plotted: The measures that are drawn with a dot for each run.
        axis: The name of `Row.x`, if the rows make a sweep.
        pictured: If the geometry is measured, the rows whose geometry is drawn. By default, all.
        notes: Sentences to print under the tables.
        findings: Puts the measured rows and the judged claims into sentences. The terminal then shows
            those and the first table, and leaves the other tables to the report.
    """

    trains_networks: ClassVar[bool] = True

    title: str
    rows: Sequence[Row]
    tables: Mapping[str, Sequence[str]]
    paper: str = "Repplinger (2017)"
    source: str = ""
    claims: Sequence[Claim] = ()
    margins: Mapping[str, float] = field(default_factory=dict)
    best: Mapping[str, Sequence[str]] = field(default_factory=dict)
    comparisons: Sequence[Comparison] = ()
    plotted: Sequence[str] = ("accuracy", "de_morgan/success", "de_morgan/control")
    axis: str = ""
    pictured: Sequence[str] = ()
    notes: Sequence[str] = ()
    findings: Callable[[Sequence[MeasuredRow], Sequence[JudgedClaim]], list[str]] | None = None

    def measures(self) -> set[str]:
        """Lists every measure that its tables, figures, claims and comparisons name."""
        return {
            *(measure for columns in self.tables.values() for measure in columns),
            *self.plotted,
            *(claim.measure for claim in self.claims),
            *(comparison.measure for comparison in self.comparisons),
        }

    def check(self, name: str, runner: Runner) -> None:
        runner.check(name, self)

    def run(self, name: str, runner: Runner) -> TrainingResult | None:
        return runner.run(name, self)


@dataclass(frozen=True, kw_only=True)
class CompositionExperiment:
    """An experiment that builds word spaces from a corpus, and scores each way to compose their vectors.

    Settings are chosen on the sets `MEN` and `relpron.dev`, so both must be among the sets.

    Attributes:
        title: The heading of its report.
        source: Where the published figures come from.
        word_sets: For each benchmark of words, its file in the data's `words` folder.
        phrase_sets: Likewise for phrases, in `phrases`.
        count_trials: The count spaces to try, as fields of `SpaceConfig`. The best PPMI space on MEN
            is then called `ppmi`, and the best of all for multiplication on relpron.dev `products`.
        method_trials: For each method that has settings, the fields of `ComposeConfig` to try.
        composed_spaces: The spaces in which phrases are scored. Words are scored in all.
        published: The published figures, by set, method and measure.
    """

    trains_networks: ClassVar[bool] = False

    title: str
    source: str
    word_sets: Mapping[str, str]
    phrase_sets: Mapping[str, str]
    count_trials: Sequence[Settings]
    method_trials: Mapping[str, Sequence[Settings]]
    composed_spaces: Sequence[str]
    published: Mapping[str, Mapping[str, Mapping[str, float]]]

    # The imports are late so that `--help` need not wait for JAX.
    def check(self, name: str, runner: Runner) -> None:
        from tensornli.experiments.composition_runner import check_composition

        check_composition(name, self, runner.options)

    def run(self, name: str, runner: Runner) -> CompositionResult | None:
        from tensornli.experiments.composition_runner import run_composition

        return run_composition(name, self, runner.options)
