"""Scores of one seed, and their summary over seeds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from scipy import special

if TYPE_CHECKING:
    from jaxtyping import Int

Bounds = tuple[float, float]
SHARE: Bounds = (0, 1)


class Summary(TypedDict):
    """A figure over seeds. `per_seed` has `None` for a seed that has none, which the rest leaves out."""

    mean: float
    ci95: list[float]
    per_seed: list[float | None]


def summarise(by_seed: Mapping[int, float], seeds: Sequence[int], bounds: Bounds = SHARE) -> Summary:
    """The mean, with Student's 95% interval for it, cut to the figure's bounds.

    The interval speaks of the seeds, not of the choice of test pairs. One seed says nothing of
    the spread, so its interval is the bounds themselves.

    >>> [round(end, 4) for end in summarise({0: 0.5, 1: 0.6, 2: 0.7}, [0, 1, 2])["ci95"]]
    [0.3516, 0.8484]
    """
    values = np.array(list(by_seed.values()), np.float64)
    mean, count = float(values.mean()), len(values)
    half = special.stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count) if count > 1 else np.inf
    return Summary(
        mean=mean,
        ci95=[float(max(mean - half, bounds[0])), float(min(mean + half, bounds[1]))],
        per_seed=[float(by_seed[seed]) if seed in by_seed else None for seed in seeds],
    )


def confusion(
    gold: Int[np.ndarray, "pairs"], predicted: Int[np.ndarray, "pairs"], classes: int
) -> Int[np.ndarray, "classes classes"]:
    """Counts, with a row for each gold label and a column for each predicted one."""
    return np.bincount(gold * classes + predicted, minlength=classes**2).reshape(classes, classes)


def macro_f1(counts: Int[np.ndarray, "classes classes"]) -> float:
    """The mean F1 over the labels that are gold or predicted at least once."""
    occurrences = counts.sum(axis=0) + counts.sum(axis=1)
    return float(np.mean(2 * np.diag(counts)[occurrences > 0] / occurrences[occurrences > 0]))
