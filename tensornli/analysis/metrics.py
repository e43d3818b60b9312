"""The scores of one seed, and their summary over seeds.

`predict` and `evaluate` load this module, so it does without scipy.stats and scikit-learn,
each of which takes about a second to import.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import Int
from scipy import special

from tensornli.training.results import Summary

Bounds = tuple[float, float]
SHARE: Bounds = (0, 1)


def summarise(by_seed: Mapping[int, float], seeds: Sequence[int], bounds: Bounds = SHARE) -> Summary:
    """Gives the mean of a figure over seeds, with Student's 95% interval for it.

    The interval covers the variation between seeds, and not the choice of test examples.

    Args:
        by_seed: The figure of each seed that has one. At least one must.
        seeds: All the seeds, in the order that `per_seed` is to have.
        bounds: The least and the most that the figure can be. The interval is cut to these. One
            seed says nothing of the spread, so its interval is the bounds themselves.

    Returns:
        The mean, the interval and each seed's figure.

    Examples:
        >>> [round(end, 4) for end in summarise({0: 0.5, 1: 0.6, 2: 0.7}, [0, 1, 2])["ci95"]]
        [0.3516, 0.8484]
    """
    values = np.array(list(by_seed.values()), np.float64)
    mean, count = float(values.mean()), len(values)
    margin = special.stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count) if count > 1 else np.inf
    least, most = bounds
    return {
        "mean": mean,
        "ci95": [float(max(mean - margin, least)), float(min(mean + margin, most))],
        "per_seed": [float(by_seed[seed]) if seed in by_seed else None for seed in seeds],
    }


def confusion(
    gold: Int[np.ndarray, "examples"], predicted: Int[np.ndarray, "examples"], classes: int
) -> Int[np.ndarray, "classes classes"]:
    """Counts the examples, with a row for each gold label and a column for each predicted one."""
    return np.bincount(gold * classes + predicted, minlength=classes**2).reshape(classes, classes)


def macro_f1(counts: Int[np.ndarray, "classes classes"]) -> float:
    """Gives a confusion matrix's mean F1, over the labels that are gold or predicted at least once."""
    occurrences = counts.sum(axis=0) + counts.sum(axis=1)
    occurs = occurrences > 0
    return float(np.mean(2 * np.diag(counts)[occurs] / occurrences[occurs]))
