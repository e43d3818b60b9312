"""Rank statistics, with bootstrap intervals that resample items and not single ratings."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    from jaxtyping import Float

    Values = Float[np.ndarray, "values"]
    Weights = Float[np.ndarray, "samples values"]

_RESAMPLES, _AT_ONCE = 1000, 100


class Figure(NamedTuple):
    """Either is `None` where it is not defined, as for a constant."""

    value: float | None
    ci95: list[float] | None


def bootstrap(statistic: Callable[[Weights], Float[np.ndarray, "samples"]], items: int) -> Figure:
    """A statistic of how often each item counts, with its percentile interval. It is always seeded alike."""
    if not items:
        return Figure(None, None)
    random = np.random.default_rng(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        (value,) = statistic(np.ones((1, items)))
        draws = (
            random.multinomial(items, np.full(items, 1 / items), _AT_ONCE)
            for _ in range(_RESAMPLES // _AT_ONCE)
        )
        found = np.concatenate([statistic(each.astype(float)) for each in draws])
    found = found[np.isfinite(found)]
    if not np.isfinite(value):
        return Figure(None, None)
    return Figure(float(value), np.quantile(found, [0.025, 0.975]).tolist() if items > 2 else None)


def spearman(x: Values, y: Values, weights: Weights) -> Float[np.ndarray, "samples"]:
    """ρ, where each pair occurs as often as its weight says. Ties get their mean rank."""

    def centred_ranks(values: Values) -> Weights:
        ties, totals = _tied(values, weights)
        return (totals.cumsum(axis=1) - totals / 2 - totals.sum(axis=1, keepdims=True) / 2)[:, ties]

    a, b = centred_ranks(x), centred_ranks(y)
    return np.sum(weights * a * b, axis=1) / np.sqrt(np.sum(weights * a * a, 1) * np.sum(weights * b * b, 1))


def average_precision(scores: Values, right: Values, weights: Weights) -> Float[np.ndarray, "samples"]:
    """The mean precision at each right answer, highest score first. Ties all count as ranked last."""
    every, hits = (_tied(-scores, each)[1] for each in (weights, weights * right))
    return np.sum(hits * hits.cumsum(axis=1) / np.maximum(every.cumsum(axis=1), 1), axis=1) / hits.sum(axis=1)


def mean(values: Values, weights: Weights) -> Float[np.ndarray, "samples"]:
    return weights @ values / weights.sum(axis=1)


def _tied(values: Values, weights: Weights) -> tuple[np.ndarray, Float[np.ndarray, "samples distinct"]]:
    """The rank of each value among the distinct ones, and the weight of each of those."""
    ties = np.unique(values, return_inverse=True)[1]
    return ties, weights @ sparse.csr_array((np.ones(len(ties)), (np.arange(len(ties)), ties)))
