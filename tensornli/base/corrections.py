"""Holm's correction of p-values for the number of comparisons."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict


class Corrected(TypedDict):
    """A difference with a corrected p-value. One reported alone, or by an earlier release, lacks it."""

    p_holm: NotRequired[float | None]


def correct_together(differences: Iterable[Corrected]) -> None:
    """Corrects, in place, the `p_holm` of differences that were each found alone."""
    tested = [(each, p) for each in differences if (p := each["p_holm"]) is not None]
    for (each, _), corrected in zip(tested, holm([p for _, p in tested]), strict=True):
        each["p_holm"] = corrected


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrects p-values so that each bounds the chance of any false finding among them (Holm 1979).

    >>> holm([0.25, 0.125, 0.3125])
    [0.5, 0.375, 0.5]
    """
    corrected, highest = list(p_values), 0.0
    for rank, (p, place) in enumerate(sorted((p, place) for place, p in enumerate(p_values))):
        highest = max(highest, min(p * (len(p_values) - rank), 1.0))
        corrected[place] = highest
    return corrected
