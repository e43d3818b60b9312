"""The figures that experiments and reports speak of, each under a path such as `de_morgan/success`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tensornli.analysis.metrics import SHARE, Bounds, Summary, summarise

_COSINE: Bounds = (-1, 1)
_AMOUNT: Bounds = (0, 1e9)


class Measure(NamedTuple):
    """A figure's heading, the digits worth printing, and its bounds. A share is printed in percent."""

    heading: str
    digits: int = 1
    bounds: Bounds = SHARE
    percent: bool = True

    @property
    def label(self) -> str:
        return self.heading + " %" * self.percent

    @property
    def scale(self) -> int:
        return 100 if self.percent else 1


def _number(heading: str, digits: int = 2, bounds: Bounds = _COSINE) -> Measure:
    return Measure(heading, digits, bounds, percent=False)


_MEASURES = {
    "accuracy": Measure("test accuracy", 2),
    "train_accuracy": Measure("train accuracy", 2),
    "valid_accuracy": Measure("validation accuracy", 2),
    "macro_f1": Measure("macro-F1", 2),
    "seconds": _number("seconds", 1, _AMOUNT),
    "de_morgan/success": Measure("De Morgan"),
    "de_morgan/control": Measure("control"),
    "de_morgan/entailment": Measure("answered < or >"),
    "de_morgan/equivalence": Measure("answered ="),
    "de_morgan/on_6.4": Measure("successes on eq. 6.4"),
    "de_morgan/logit_margin": _number("logit margin", 1, (-1e9, 1e9)),
    "leaks/probe": _number("probe pairs trained on", 0, _AMOUNT),
    "leaks/control": _number("control pairs trained on", 0, _AMOUNT),
    "leaks/equivalents": _number("unlike sentences labelled =", 0, _AMOUNT),
    "learning/epochs": _number("epochs", 0, _AMOUNT),
    "learning/learnt": _number("first epoch at 99%", 1, _AMOUNT),
    "learning/onset": _number("first epoch to pass De Morgan", 1, _AMOUNT),
    "learning/accuracy_at_onset": Measure("validation accuracy then"),
    "geometry/interaction": Measure("determiner with verb: variance"),
    "geometry/order/thesis": _number("order ρ, four determiners"),
    "geometry/order/full": _number("order ρ, six determiners"),
    "negation/involution_distance": _number("M² from the identity", 2, SHARE),
    "negation/twice": _number("cos(M²y, y)"),
    "negation/returns": Measure("not not y nearest to y"),
}
_FAMILIES = {
    "de_morgan/patterns": Measure("eq. {}"),
    "by_size": Measure("accuracy at {} operators"),
    "de_morgan/mass": Measure("mass on {}", 0),
    "negation/once": _number("cos(My, y), {}s"),
    "negation/alike": _number("same shift, {}"),
}


def measure_at(path: str) -> Measure:
    """How to print the figure at a path. One that is not listed is a share, named by its path."""
    family, _, last = path.rpartition("/")
    if path in _MEASURES:
        return _MEASURES[path]
    if family in _FAMILIES:
        own = _FAMILIES[family]
        return own._replace(heading=own.heading.format(last.replace("_", " and ")))
    return Measure(": ".join(path.split("/")[-2:]).replace("_", " "))


def summaries(result: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Summary]]:
    """Every summary in a nested result, with its path."""
    for key, value in result.items():
        if isinstance(value, dict) and "mean" in value and "per_seed" in value:
            yield prefix + key, value  # type: ignore[misc]
        elif isinstance(value, dict):
            yield from summaries(value, f"{prefix}{key}/")


def gather(records: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """A nested result with a summary at each path that any of the runs has.

    >>> gather([{"a/b": 0.5}, {}])
    {'a': {'b': {'mean': 0.5, 'ci95': [0.0, 1.0], 'per_seed': [0.5, None]}}}
    """
    nested: dict[str, Any] = {}
    for path in dict.fromkeys(path for record in records for path in record):
        *parents, last = path.split("/")
        place = nested
        for parent in parents:
            place = place.setdefault(parent, {})
        values = {number: record[path] for number, record in enumerate(records) if path in record}
        place[last] = summarise(values, range(len(records)), measure_at(path).bounds)
    return nested


def figure_at(row: Mapping[str, Any], path: str) -> Summary | None:
    """The summary at a path, if there is one."""
    place: Any = row
    for part in path.split("/"):
        place = place.get(part) if place else None
    return place
