"""The difference between two sets of runs, and the verdict on a claim."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Final, Literal

import numpy as np
from jaxtyping import Float
from scipy import stats

from tensornli.base.corrections import Corrected
from tensornli.base.errors import InputError
from tensornli.training.results import Summary

Verdict = Literal["replicates", "does not replicate", "undecided"]
REPLICATES: Final = "replicates"
DOES_NOT_REPLICATE: Final = "does not replicate"
UNDECIDED: Final = "undecided"

_RESAMPLES = 9999


class Difference(Corrected):
    """How much higher one figure is than another, over their seeds.

    Attributes:
        mean: The first mean less the second.
        ci95: Welch's 95% interval for it. `None` if either side has only one seed.
        p: The two-sided p-value of a permutation test. `None` if either side has only one seed.
        p_holm: That of Welch's test, corrected by Holm's method for all the differences that are reported
            with this one. If neither side varies, Welch's test is undefined, and `p` stands in for it.
        runs: The number of seeds that have a figure, on each side.
    """

    mean: float
    ci95: list[float] | None
    p: float | None
    runs: list[int]


def difference(first: Summary, second: Summary) -> Difference:
    """Compares two figures over their seeds, with Welch's interval and a permutation test.

    For few seeds the test is exact, and `p` cannot be small: 0.029 at best for four against four.
    For many it takes a fixed sample of the permutations, so the same figures give the same `p`.

    Args:
        first: A summary, such as `evaluate(run, data)["accuracy"]`. Only its `per_seed` is read,
            and a seed with `None` is left out.
        second: The summary to subtract from it. It may have another number of seeds.

    Returns:
        The difference of the means, with its 95% interval and its p-value.

    Examples:
        >>> found = difference({"per_seed": [0.7, 0.8, 0.9]}, {"per_seed": [0.1, 0.2, 0.3]})
        >>> round(found["mean"], 2), [round(end, 2) for end in found["ci95"]], found["p"]
        (0.6, [0.37, 0.83], 0.1)
    """
    a, b = _per_seed(first), _per_seed(second)
    if not len(a) or not len(b):
        raise InputError("there is nothing to compare: one side has no seed with a figure")
    mean, runs = float(a.mean() - b.mean()), [len(a), len(b)]
    if min(runs) == 1:
        return Difference(mean=mean, ci95=None, p=None, p_holm=None, runs=runs)
    (interval, welch_p), p = _welch_test(a, b), _permutation_p(a, b)
    varies = np.ptp(a) > 0 or np.ptp(b) > 0
    return Difference(mean=mean, ci95=interval, p=p, p_holm=welch_p if varies else p, runs=runs)


def correlation(first: Summary, second: Summary) -> Difference | None:
    """Gives Spearman's ρ between two figures of the same runs, with a bootstrap interval over the runs.

    It is `None` if fewer than four runs have both, or if either figure is the same in all of them.

    Examples:
        >>> round(correlation({"per_seed": [1, 2, 3, 4, None]}, {"per_seed": [1, 9, 4, 16, 0]})["mean"], 2)
        0.8
    """
    both = [each for each in zip(first["per_seed"], second["per_seed"], strict=True) if None not in each]
    values = np.array(both, np.float64).reshape(-1, 2).T
    if len(both) < 4 or not np.ptp(values, axis=1).all():
        return None
    resampled = values[:, np.random.default_rng(0).integers(len(both), size=(_RESAMPLES, len(both)))]
    ranks = stats.rankdata(resampled[:, np.ptp(resampled, axis=2).all(axis=0)], axis=2)
    interval = np.quantile(stats.pearsonr(*ranks, axis=1).statistic, [0.025, 0.975]).tolist()
    rho = float(stats.spearmanr(*values).statistic)
    return Difference(mean=rho, ci95=interval, p=None, p_holm=None, runs=[len(both)])


def verdict(interval: Sequence[float] | None, least: float | None, most: float | None) -> Verdict:
    """Judges the claim that a figure lies between `least` and `most`.

    Args:
        interval: The measured 95% interval, if there is one.
        least: The lower end of the claimed range, or `None` if it has none.
        most: Its upper end, likewise.

    Returns:
        `replicates` if the range holds the whole interval, `does not replicate` if it holds none
            of it, and otherwise `undecided`.

    Examples:
        >>> [verdict(each, 0.9, None) for each in ([0.95, 1], [0.8, 0.95], [0.1, 0.2], None)]
        ['replicates', 'undecided', 'does not replicate', 'undecided']
    """
    if interval is None:
        return UNDECIDED
    low, high = interval
    least = -np.inf if least is None else least
    most = np.inf if most is None else most
    if least <= low and high <= most:
        return REPLICATES
    if high < least or low > most:
        return DOES_NOT_REPLICATE
    return UNDECIDED


def _per_seed(summary: Summary) -> Float[np.ndarray, "seeds"]:
    return np.array([value for value in summary["per_seed"] if value is not None], np.float64)


def _welch_test(a: Float[np.ndarray, "m"], b: Float[np.ndarray, "n"]) -> tuple[list[float], float]:
    with warnings.catch_warnings():
        # SciPy warns of a side whose seeds all agree, as they do at 100%. Its interval is still right.
        warnings.filterwarnings("ignore", "Precision loss", RuntimeWarning)
        test = stats.ttest_ind(a, b, equal_var=False)
        low, high = test.confidence_interval(0.95)
    return [float(low), float(high)], float(test.pvalue)


def _permutation_p(a: Float[np.ndarray, "m"], b: Float[np.ndarray, "n"]) -> float:
    """Gives the share of the ways to divide the seeds whose means lie at least this far apart."""

    def gap(x: np.ndarray, y: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(x.mean(axis) - y.mean(axis)).round(12)  # So that rounding errors break no ties.

    test = stats.permutation_test(
        (a, b), gap, n_resamples=_RESAMPLES, alternative="greater", rng=np.random.default_rng(0)
    )
    return float(test.pvalue)
