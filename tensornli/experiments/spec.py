"""What an experiment is made of. All of it is data; `reproduce` runs it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Row:
    """One configuration, trained with `seeds` seeds on each of the first `folds` folds.

    Attributes:
        settings: For `configure`.
        published: Printed figures, by the path of their measure.
        task: quantifiers, or another that `sources` knows.
        vectors: Whether it needs pretrained vectors. Without them it is left out.
        trials: Values to try, with one seed on the `dev` fold. The most accurate are used.
        series, x: The line and the place that it has in a sweep's figure.
    """

    name: str
    settings: Mapping[str, Any]
    labels: str = "published"
    compquant: bool = False
    folds: int = 1
    seeds: int = 5
    published: Mapping[str, float] = field(default_factory=dict)
    task: str = "quantifiers"
    vectors: bool = False
    trials: Mapping[str, Sequence[float]] = field(default_factory=dict)
    series: str = ""
    x: float | None = None


@dataclass(frozen=True)
class Claim:
    """That a row's mean, or its lead over the row `versus`, lies from `least` to `most`."""

    text: str
    measure: str
    row: str
    versus: str | None = None
    least: float | None = None
    most: float | None = None


@dataclass(frozen=True)
class Comparison:
    """Two rows to compare where no one has made a claim."""

    measure: str
    row: str
    versus: str


@dataclass(frozen=True)
class Experiment:
    """Rows to train, and what to say of them.

    Attributes:
        source: Where the published figures and claims stand.
        tables: For each title, the paths of its columns.
        margins: For these measures, each published figure is a claim, give or take this much.
        plotted: The measures whose figure has a dot for each run.
        axis: What `Row.x` is, if the rows make a sweep.
        best: For each name that a claim may use, the rows of which it means the best on validation data.
        pictured: If the geometry is measured, the rows whose pictures the report draws. By default, all.
        findings: Puts the judged result into sentences. The terminal then shows those and the first
            table, and leaves the other tables to the report.
    """

    title: str
    source: str
    rows: Sequence[Row]
    tables: Mapping[str, Sequence[str]]
    claims: Sequence[Claim] = ()
    comparisons: Sequence[Comparison] = ()
    margins: Mapping[str, float] = field(default_factory=dict)
    plotted: Sequence[str] = ("accuracy", "de_morgan/success", "de_morgan/control")
    axis: str = ""
    paper: str = "Repplinger (2017)"
    notes: Sequence[str] = ()
    best: Mapping[str, Sequence[str]] = field(default_factory=dict)
    pictured: Sequence[str] = ()
    findings: Callable[[Mapping[str, Any]], list[str]] | None = None

    def paths(self) -> set[str]:
        """Every measure that it speaks of."""
        named = [each.measure for group in (self.claims, self.comparisons) for each in group]
        return {*named, *self.plotted, *(path for columns in self.tables.values() for path in columns)}
