"""Intervals and paired tests for pairs that come in templates, and so are not independent.

A template is one form in one wording, and each choice of words belongs to one template. So to draw whole
templates again is to draw both the wordings and the words again.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from jaxtyping import Float, Shaped
from scipy import stats

from tensornli.analysis.comparison import Difference

_RESAMPLES = 2000
_PERMUTATIONS = 9999

Values = Shaped[np.ndarray, "seeds items"]
Templates = Shaped[np.ndarray, "items"]


def share_interval(values: Values, templates: Templates) -> list[float]:
    """Gives a 95% interval for a mean share, by a bootstrap over the templates and the seeds.

    If all answers agree, every resample does too. So it is never narrower than Wilson's interval for
    independent items.

    Examples:
        >>> [round(end, 2) for end in share_interval(np.ones((1, 16)), np.arange(16))]
        [0.81, 1.0]
    """
    low, high = np.quantile(_resampled_means(values, templates), [0.025, 0.975])
    items, mean = len(templates), float(values.mean())
    wilson = stats.binomtest(round(mean * items), items).proportion_ci(method="wilson")
    return [float(max(min(low, wilson.low, mean), 0)), float(min(max(high, wilson.high, mean), 1))]


def paired_difference(
    first: Shaped[np.ndarray, "m items"], second: Shaped[np.ndarray, "n items"], templates: Templates
) -> Difference:
    """Compares two models on the same items.

    Returns:
        The first mean less the second. Its interval draws the same templates for both, and each one's seeds
        apart. `p` is from a permutation test that exchanges the two models within whole templates.
    """
    gaps = _resampled_means(first, templates, stream=1) - _resampled_means(second, templates, stream=2)
    by_template = _totals((first.mean(axis=0) - second.mean(axis=0))[None], templates)[0].round(9)
    p = _sign_flip_p(by_template[by_template != 0])
    interval = np.quantile(gaps, [0.025, 0.975]).tolist()
    mean = float(first.mean() - second.mean())
    return Difference(mean=mean, ci95=interval, p=p, p_holm=p, runs=[len(first), len(second)])


def _sign_flip_p(gaps: Float[np.ndarray, "templates"]) -> float:
    """Gives the share of the ways to flip signs whose sum lies at least this far from zero."""
    if len(gaps) < 2:
        return 1.0
    test = stats.permutation_test(
        (gaps,),
        lambda flipped, axis: np.abs(flipped.sum(axis)).round(6),
        permutation_type="samples",
        alternative="greater",
        n_resamples=_PERMUTATIONS,
        rng=np.random.default_rng(0),
    )
    return float(test.pvalue)


def _resampled_means(values: Values, templates: Templates, stream: int = 1) -> Float[np.ndarray, "resamples"]:
    """The draws of the templates are always the same. `stream` chooses those of the seeds."""
    totals, (sizes,) = _totals(values, templates), _totals(np.ones((1, len(templates))), templates)
    of_templates, of_seeds = _weights(len(sizes), 0), _weights(len(values), stream)
    return np.sum(of_templates @ totals.T * of_seeds, axis=1) / (of_templates @ sizes * len(values))


def _totals(values: Values, templates: Templates) -> Float[np.ndarray, "seeds templates"]:
    numbers = np.unique(templates, return_inverse=True)[1]
    return np.array([np.bincount(numbers, row) for row in values.astype(float)])


@lru_cache(maxsize=16)
def _weights(count: int, stream: int) -> Float[np.ndarray, "resamples count"]:
    """Says how often each resample has each of so many things."""
    return (
        np.random.default_rng(stream).multinomial(count, np.full(count, 1 / count), _RESAMPLES).astype(float)
    )
