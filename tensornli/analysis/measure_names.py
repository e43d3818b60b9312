"""The names of the figures that experiments and reports speak of, and how each is printed.

A figure is named by a path such as `de_morgan/success`. In JSON, each part of the path is one level.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import combinations
from typing import Any, NamedTuple

from tensornli.analysis.trials import VARIABLES
from tensornli.errors import InputError
from tensornli.stats import SHARE, Bounds, Summary
from tensornli.trees.examples import RELATIONS

_COSINE: Bounds = (-1, 1)
_NOT_NEGATIVE: Bounds = (0, 1e9)
_UNBOUNDED: Bounds = (-1e9, 1e9)


class Measure(NamedTuple):
    """How a figure is printed.

    Attributes:
        heading: Its name in a table or on an axis.
        digits: The decimal places worth printing.
        bounds: The least and the most that it can be. Intervals are cut to these.
        percent: Whether it is a share, which is printed in percent.
    """

    heading: str
    digits: int = 1
    bounds: Bounds = SHARE
    percent: bool = True

    @property
    def label(self) -> str:
        """The heading with its unit."""
        return f"{self.heading} %" if self.percent else self.heading

    @property
    def scale(self) -> int:
        """The factor from a stored value to a printed one."""
        return 100 if self.percent else 1


def _number(heading: str, digits: int = 2, bounds: Bounds = _COSINE) -> Measure:
    return Measure(heading, digits, bounds, percent=False)


_MEASURES = {
    "accuracy": Measure("test accuracy", 2),
    "train_accuracy": Measure("train accuracy", 2),
    "valid_accuracy": Measure("validation accuracy", 2),
    "macro_f1": Measure("macro-F1", 2),
    "seconds": _number("seconds", 1, _NOT_NEGATIVE),
    "de_morgan/success": Measure("De Morgan"),
    "de_morgan/control": Measure("control"),
    "de_morgan/entailment": Measure("answered < or >"),
    "de_morgan/equivalence": Measure("answered ="),
    "de_morgan/exact": Measure("De Morgan: exact"),
    "de_morgan/on_6.4": Measure("successes on eq. 6.4"),
    "de_morgan/logit_margin": _number("logit margin", 1, _UNBOUNDED),
    "leaks/probe": _number("probe pairs trained on", 0, _NOT_NEGATIVE),
    "leaks/control": _number("control pairs trained on", 0, _NOT_NEGATIVE),
    "leaks/equivalents": _number("unlike sentences labelled =", 0, _NOT_NEGATIVE),
    "learning/epochs": _number("epochs", 0, _NOT_NEGATIVE),
    "learning/cut_off": Measure("runs that reached max_epochs", 0),
    "learning/learnt": _number("first epoch at 99%", 1, _NOT_NEGATIVE),
    "learning/onset": _number("first epoch to pass De Morgan", 1, _NOT_NEGATIVE),
    "learning/accuracy_at_onset": Measure("validation accuracy then"),
    "geometry/interaction": Measure("determiner with verb: variance"),
    "geometry/order/thesis": _number("order ρ, four determiners"),
    "geometry/order/full": _number("order ρ, six determiners"),
    "twins/distance": _number("distance between twins", 2, _NOT_NEGATIVE),
    "twins/nearest": Measure("twins that are nearest"),
    "twins/double_negation": _number("distance after not not", 2, _NOT_NEGATIVE),
    "twins/onset": _number("first epoch with twins converged", 1, _NOT_NEGATIVE),
    "twins/lag": _number("epochs from passing to converging", 1, _UNBOUNDED),
    "negation/involution_distance": _number("M² from the identity", 2, SHARE),
    "negation/twice": _number("cos(M²y, y)"),
    "negation/returns": Measure("not not y nearest to y"),
}
# Paths that differ only in their last part, which goes into the heading.
_FAMILIES = {
    "de_morgan/patterns": Measure("eq. {}"),
    "by_size": Measure("accuracy at {} operators"),
    "de_morgan/mass": Measure("mass on {}", 0),
    "negation/once": _number("cos(My, y), {}s"),
    "negation/alike": _number("same shift, {}"),
}
CORRELATED = " ~ "  # Between two paths, it names their correlation.
LARGEST_SIZE = 12  # In `by_size`, it stands for all larger sizes too.
_PROBE_SCORES = (
    *("success", "control", "control_exact", "exact", "entailment", "equivalence", "consistency"),
    *(f"{family}/{label}" for family in ("predicted", "control_predicted", "mass") for label in RELATIONS),
)
_PROBE_PATTERNS = ("patterns", "exact_patterns", "control_patterns")
_VARIABLE_SCORES = ("accuracy", "control", "size", "whole_node", "ceiling")
_SLOTS = ("noun", "verb", "determiner")
_SLOT_FIGURES = ("one_word", "all_words", "four_components", "unseen_word", "variance")


def measure_at(path: str) -> Measure:
    """Looks up how to print a figure. One that is not listed counts as a share, and is named by its path.

    >>> [measure_at(path).label for path in ("accuracy", "by_size/7", "geometry/noun/unseen_word")]
    ['test accuracy %', 'accuracy at 7 operators %', 'noun: unseen word %']
    """
    if CORRELATED in path:
        return _number("ρ of " + " with ".join(measure_at(each).heading for each in path.split(CORRELATED)))
    if path.startswith("variables/") and path.endswith("/size"):
        return _number(f"{path.split('/')[1].replace('_', ' ')}: size", 1, _NOT_NEGATIVE)
    if path in _MEASURES:
        return _MEASURES[path]
    family, _, last = path.rpartition("/")
    if family in _FAMILIES:
        measure = _FAMILIES[family]
        return measure._replace(heading=measure.heading.format(last.replace("_", " and ")))
    return Measure(": ".join(path.split("/")[-2:]).replace("_", " "))


def probe_path(name: str) -> str:
    """Gives the path under which a probe's scores stand.

    >>> probe_path("de_morgan"), probe_path("converse")
    ('de_morgan', 'probes/converse')
    """
    return name if name == "de_morgan" else f"probes/{name}"


def is_of_a_probe(path: str) -> bool:
    """Says whether a figure comes from the answers to a probe."""
    return path.startswith(("de_morgan/", "probes/"))


def require_measure(path: str, probes: Iterable[str]) -> None:
    """Raises, with the nearest valid path as a hint, unless a study with these probes can have the figure."""
    prefixes = [probe_path(name) for name in ("de_morgan", *probes)]
    by_pattern = [f"{prefix}/{family}" for prefix in prefixes for family in _PROBE_PATTERNS]
    known = [
        *_MEASURES,
        *(f"by_size/{size}" for size in range(LARGEST_SIZE + 1)),
        *(f"{prefix}/{score}" for prefix in prefixes for score in _PROBE_SCORES),
        *(f"geometry/{slot}/{figure}" for slot in _SLOTS for figure in _SLOT_FIGURES),
        *(f"variables/{name}/{score}" for name in VARIABLES for score in _VARIABLE_SCORES),
        *(f"negation/once/{slot}" for slot in _SLOTS),
        *(f"negation/alike/{first}_{second}" for first, second in combinations(_SLOTS, 2)),
    ]
    if path not in known and path.rpartition("/")[0] not in by_pattern:
        if near := get_close_matches(path, known, n=1):
            raise InputError(f"unknown measure {path!r} (did you mean {near[0]!r}?)")
        raise InputError(f"unknown measure {path!r}; docs/studies.md lists them")


def summaries_by_path(result: Mapping[str, Any]) -> dict[str, Summary]:
    """Collects every summary in a nested result under its path, and passes over all else.

    >>> list(summaries_by_path({"pairs": 160, "mass": {"<": {"mean": 0.5, "per_seed": [0.5]}}}))
    ['mass/<']
    """
    found: dict[str, Summary] = {}
    for key, value in result.items():
        if not isinstance(value, dict):
            continue
        if "mean" in value and "per_seed" in value:
            found[key] = result[key]
        else:
            found |= {f"{key}/{path}": summary for path, summary in summaries_by_path(value).items()}
    return found


def nest(summaries: Mapping[str, Summary]) -> dict[str, Any]:
    """Shapes summaries for JSON, with a level for each part of their paths.

    >>> nest({"mass/<": {"mean": 0.5}, "mass/>": {"mean": 0.25}})
    {'mass': {'<': {'mean': 0.5}, '>': {'mean': 0.25}}}
    """
    nested: dict[str, Any] = {}
    for path, summary in summaries.items():
        *parents, last = path.split("/")
        level = nested
        for parent in parents:
            level = level.setdefault(parent, {})
        level[last] = summary
    return nested
