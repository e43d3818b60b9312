"""Comparing two sets of runs, and the verdict on a claim."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special, stats

from tensornli.analysis.metrics import Summary
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError

REPLICATES, DOES_NOT, UNDECIDED = "replicates", "does not replicate", "undecided"
_RESAMPLES = 9999


@explains_wrong_arguments
def compare(first: Summary, second: Summary) -> dict[str, Any]:
    """The first mean less the second, with Welch's 95% interval, and a permutation test over the seeds.

    `p` is two-sided. It is exact for few seeds, and then cannot be small: 0.029 at best for four
    against four. With one seed on either side, `ci95` and `p` are `None`.

    >>> compare({"per_seed": [0.7, 0.8, 0.9]}, {"per_seed": [0.1, 0.2, 0.3]})["p"]
    0.1
    """
    a, b = (np.array([x for x in each["per_seed"] if x is not None], np.float64) for each in (first, second))
    if not len(a) or not len(b):
        raise InputError("there is nothing to compare: one side has no seed with a figure")
    difference = float(a.mean() - b.mean())
    result = {"mean": difference, "ci95": None, "p": None, "runs": [len(a), len(b)]}
    if min(len(a), len(b)) < 2:
        return result
    variances, half = np.array([each.var(ddof=1) / len(each) for each in (a, b)]), 0.0
    if variances.any():
        freedom = 1 / np.sum((variances / variances.sum()) ** 2 / [len(a) - 1, len(b) - 1])
        half = float(special.stdtrit(freedom, 0.975) * np.sqrt(variances.sum()))
    test = stats.permutation_test(
        (a, b),
        lambda x, y, axis: np.abs(x.mean(axis) - y.mean(axis)).round(12),
        n_resamples=_RESAMPLES,
        alternative="greater",
        rng=np.random.default_rng(0),
    )
    return result | {"ci95": [difference - half, difference + half], "p": float(test.pvalue)}


def verdict(interval: Sequence[float] | None, least: float | None, most: float | None) -> str:
    """A claimed range replicates if it holds the whole interval, and does not if it holds none of it.

    >>> [verdict(each, 0.9, None) for each in ([0.95, 1], [0.8, 0.95], [0.1, 0.2], None)]
    ['replicates', 'undecided', 'does not replicate', 'undecided']
    """
    if interval is None:
        return UNDECIDED
    low, high = -np.inf if least is None else least, np.inf if most is None else most
    if low <= interval[0] and interval[1] <= high:
        return REPLICATES
    return DOES_NOT if interval[1] < low or interval[0] > high else UNDECIDED
