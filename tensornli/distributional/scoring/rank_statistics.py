"""Rank statistics, with bootstrap intervals that resample items and not single ratings.

SciPy and scikit-learn compute every figure, and SciPy draws the resamples. Neither can take a batch of
resamples for ρ over single ratings or for average precision, and a call for each takes 5 to 8 times as
long. So those two are recomputed here, from how often each item was drawn.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, Integer, Real
from scipy import sparse, stats

Scores = Real[np.ndarray, "items"]
Draws = Int[np.ndarray, "resamples items"]  # The numbers of the items in each resample.
PerResample = Float[np.ndarray, "resamples"]

_RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 100
_DIGITS_OF_RHO = 14  # So that a perfect correlation is 1, and not 0.9999999999999999.


class Figure(NamedTuple):
    """A statistic, and its value on each resample. Either is `None` where it is not defined.

    The resamples depend only on the number of items. So those of two figures over the same items are paired.
    """

    value: float | None
    resampled: PerResample | None

    @property
    def ci95(self) -> list[float] | None:
        """The percentile interval, over the resamples for which the statistic is defined."""
        return None if self.resampled is None else np.nanquantile(self.resampled, [0.025, 0.975]).tolist()


UNDEFINED = Figure(None, None)


def mean(values: Scores) -> Figure:
    """Averages one value for each item."""
    if not len(values):
        return UNDEFINED
    return Figure(float(values.mean()), _resample(lambda draws: values[draws].mean(axis=1), len(values)))


def spearman(scores: Scores, ratings: Scores) -> Figure:
    """Computes Spearman's ρ between each item's score and its rating. Ties get their mean rank."""
    if (value := _rho(scores, ratings)) is None:
        return UNDEFINED
    orders = _dense_ranks(scores), _dense_ranks(ratings)

    def of_resamples(draws: Draws) -> PerResample:
        ranks = (stats.rankdata(order[draws], axis=1) for order in orders)
        return stats.pearsonr(*ranks, axis=1).statistic.round(_DIGITS_OF_RHO)

    return Figure(value, _resample(of_resamples, len(scores)))


def spearman_over_single_ratings(scores: Scores, ratings: Sequence[Sequence[float]]) -> Figure:
    """Computes ρ with an item's score beside each of its ratings. An item is drawn with all of them."""
    points = Counter((item, rating) for item, of_item in enumerate(ratings) for rating in of_item)
    items, y = map(np.array, zip(*points, strict=True))
    x, repeats = scores[items], np.array(list(points.values()))
    if (value := _rho(x.repeat(repeats), y.repeat(repeats))) is None:
        return UNDEFINED

    def of_resamples(draws: Draws) -> PerResample:
        weights = _times_drawn(draws)[:, items] * repeats
        a, b = _centred_ranks(x, weights), _centred_ranks(y, weights)
        variances = np.sum(weights * a * a, axis=1) * np.sum(weights * b * b, axis=1)
        return np.sum(weights * a * b, axis=1) / np.sqrt(variances)

    return Figure(value, _resample(of_resamples, len(scores)))


def average_precision(scores: Scores, right: Scores) -> Figure:
    """Averages the precision at each right item, highest score first. Ties all count as ranked last.

    `right` is 1 or 0, or a share for an item that a file lists with both answers.
    """
    from sklearn.metrics import average_precision_score  # It is slow to import, and ρ does without it.

    if not right.any():
        return UNDEFINED
    # Each item enters as a right one and as a wrong one, weighted by its shares.
    answers, shares = np.repeat([1, 0], len(scores)), np.concatenate([right, 1 - right])
    value = average_precision_score(answers, np.tile(scores, 2), sample_weight=shares)

    def of_resamples(draws: Draws) -> PerResample:
        weights = _times_drawn(draws)
        drawn, hits = _totals_of_ties(-scores, weights), _totals_of_ties(-scores, weights * right)
        precision = hits.cumsum(axis=1) / np.maximum(drawn.cumsum(axis=1), 1)
        return np.sum(hits * precision, axis=1) / hits.sum(axis=1)

    return Figure(float(value), _resample(of_resamples, len(scores)))


def average_precisions(
    scores: Real[np.ndarray, "queries answers"], right: Bool[np.ndarray, "queries answers"]
) -> Float[np.ndarray, "queries"]:
    """Gives the average precision of each query's ranking."""
    from sklearn.metrics import average_precision_score

    return np.array(list(map(average_precision_score, right, scores)))


def _rho(x: Scores, y: Scores) -> float | None:
    if len(set(x)) < 2 or len(set(y)) < 2:
        return None
    return round(float(stats.spearmanr(x, y).statistic), _DIGITS_OF_RHO)


def _resample(statistic: Callable[[Draws], PerResample], items: int) -> PerResample | None:
    if items <= 2:
        return None
    with warnings.catch_warnings(), np.errstate(invalid="ignore", divide="ignore"):
        warnings.simplefilter("ignore", stats.DegenerateDataWarning)
        result = stats.bootstrap(
            [np.arange(items)],
            lambda draws, axis: statistic(draws.astype(int, copy=False)),
            n_resamples=_RESAMPLES,
            batch=_RESAMPLES_AT_ONCE,
            method="percentile",
            rng=0,
        )
    return result.bootstrap_distribution


def _dense_ranks(values: Scores) -> Integer[np.ndarray, "items"]:
    """Numbers the distinct values in order, in the smallest type of integer, which sorts fastest."""
    return np.unique(values, return_inverse=True)[1].astype(np.min_scalar_type(len(values)))


def _times_drawn(draws: Draws) -> Float[np.ndarray, "resamples items"]:
    return np.array([np.bincount(resample, minlength=len(resample)) for resample in draws], float)


def _totals_of_ties(
    values: Scores, weights: Float[np.ndarray, "resamples items"]
) -> Float[np.ndarray, "resamples distinct"]:
    """Adds up the weights of equal values, from the lowest value to the highest."""
    items = np.arange(len(values))
    return weights @ sparse.csr_array((np.ones(len(values)), (items, _dense_ranks(values))))


def _centred_ranks(
    values: Scores, weights: Float[np.ndarray, "resamples items"]
) -> Float[np.ndarray, "resamples items"]:
    """Ranks values that occur as often as their weights say, and subtracts the mean rank."""
    totals = _totals_of_ties(values, weights)
    ranks = totals.cumsum(axis=1) - totals / 2
    return (ranks - totals.sum(axis=1, keepdims=True) / 2)[:, _dense_ranks(values)]
