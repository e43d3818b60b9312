"""Confidence intervals and tests: over the seeds of a run, the templates of a probe, or a benchmark's items.

Every interval is at 95%, and every resampling has a fixed seed, so the same data gets the same result.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Final, Literal, NamedTuple, TypedDict

import numpy as np
import scipy  # It loads `scipy.stats`, which takes a second, on first use. `predict` never uses it.

from tensornli.errors import InputError

if TYPE_CHECKING:  # jaxtyping is slow to load, and `--help` loads this module.
    from jaxtyping import Bool, Float, Int, Integer, Real, Shaped

    Values = Shaped[np.ndarray, "seeds items"]
    Templates = Shaped[np.ndarray, "items"]
    Scores = Real[np.ndarray, "items"]
    Draws = Int[np.ndarray, "resamples items"]  # The numbers of the items in each resample.
    Weights = Float[np.ndarray, "resamples items"]
    PerResample = Float[np.ndarray, "resamples"]

_QUANTILES = [0.025, 0.975]
_PERMUTATIONS = 9999
_SEED_RESAMPLES, _TEMPLATE_RESAMPLES, _ITEM_RESAMPLES = 9999, 2000, 1000

# Over seeds

Bounds = tuple[float, float]
SHARE: Bounds = (0, 1)


class Summary(TypedDict):
    """A metric over the seeds of a run.

    Attributes:
        mean: The mean over the seeds that have a value.
        ci95: Student's interval for it. It covers the variation between seeds, not between test sets.
        per_seed: Each seed's value, or `None` for a seed without one, such as one that diverged.
    """

    mean: float
    ci95: list[float]
    per_seed: list[float | None]


class RunDescription(TypedDict):
    """What a result says of the run that it came from.

    Attributes:
        model: The model's name.
        labelling: `published` or `sound`, if the training labels were one of those.
        trees: `given`, or the rule that made the training trees. `None` if the model reads no trees.
        seeds: All the seeds, in the order of every `per_seed`.
        diverged: The seeds that diverged, which no metric includes.
    """

    model: str
    labelling: str | None
    trees: str | None
    seeds: list[int]
    diverged: list[int]


def summarise(by_seed: Mapping[int, float], seeds: Sequence[int], bounds: Bounds = SHARE) -> Summary:
    """Summarises a metric. The interval is clipped to `bounds`, and for a single seed it is all of them.

    >>> [round(end, 4) for end in summarise({0: 0.5, 1: 0.6, 2: 0.7}, [0, 1, 2])["ci95"]]
    [0.3516, 0.8484]
    """
    values = np.array(list(by_seed.values()), np.float64)
    mean, count, margin = float(values.mean()), len(values), np.inf
    if count > 1:
        margin = scipy.special.stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count)
    return {
        "mean": mean,
        "ci95": [float(max(mean - margin, bounds[0])), float(min(mean + margin, bounds[1]))],
        "per_seed": [float(by_seed[seed]) if seed in by_seed else None for seed in seeds],
    }


class Corrected(TypedDict):
    """A result whose p-value is corrected for the other comparisons that are reported with it."""

    p_holm: float | None


class Difference(Corrected):
    """How much higher one metric is than another.

    Attributes:
        mean: The first mean minus the second.
        ci95: Welch's interval for it. `None` if either side has only one seed.
        p: The two-sided p-value of a permutation test. `None` if either side has only one seed.
        p_holm: That of Welch's test, corrected by Holm's method for all the differences that are reported
            with this one. If neither side varies, Welch's test is undefined, and `p` stands in for it.
        runs: The number of seeds that have a value, on each side.
    """

    mean: float
    ci95: list[float] | None
    p: float | None
    runs: list[int]


def difference(first: Summary, second: Summary) -> Difference:
    """Compares two metrics over their seeds, with Welch's interval and a permutation test.

    For few seeds the test is exact, and `p` cannot be small: 0.029 at best for four against four.

    >>> found = difference({"per_seed": [0.7, 0.8, 0.9]}, {"per_seed": [0.1, 0.2, 0.3]})
    >>> round(found["mean"], 2), [round(end, 2) for end in found["ci95"]], found["p"]
    (0.6, [0.37, 0.83], 0.1)
    """
    a, b = _per_seed(first), _per_seed(second)
    if not len(a) or not len(b):
        raise InputError("there is nothing to compare: one side has no seed with a value")
    mean, runs = float(a.mean() - b.mean()), [len(a), len(b)]
    if min(runs) == 1:
        return Difference(mean=mean, ci95=None, p=None, p_holm=None, runs=runs)
    with warnings.catch_warnings():
        # SciPy warns of a side whose seeds all agree, as they do at 100%. Its interval is still right.
        warnings.filterwarnings("ignore", "Precision loss", RuntimeWarning)
        welch = scipy.stats.ttest_ind(a, b, equal_var=False)
        interval = [float(end) for end in welch.confidence_interval(0.95)]
    p = _permutation_p((a, b), lambda x, y, axis: np.abs(x.mean(axis) - y.mean(axis)).round(12))
    varies = np.ptp(a) > 0 or np.ptp(b) > 0
    return Difference(mean=mean, ci95=interval, p=p, p_holm=float(welch.pvalue) if varies else p, runs=runs)


def correlation(first: Summary, second: Summary) -> Difference | None:
    """Spearman's ρ between two metrics of the same seeds, unless one is constant or under four have both.

    >>> round(correlation({"per_seed": [1, 2, 3, 4, None]}, {"per_seed": [1, 9, 4, 16, 0]})["mean"], 2)
    0.8
    """
    both = [each for each in zip(first["per_seed"], second["per_seed"], strict=True) if None not in each]
    x, y = np.array(both, np.float64).reshape(-1, 2).T
    if len(both) < 4 or (rho := _rho(x, y)) is None:
        return None
    interval = Statistic(rho, _bootstrap(_rho_of_draws(x, y), len(both), _SEED_RESAMPLES)).ci95
    return Difference(mean=rho, ci95=interval, p=None, p_holm=None, runs=[len(both)])


def correct_together(differences: Iterable[Corrected]) -> None:
    """Corrects each `p_holm` in place, so that it bounds the chance of any false finding (Holm 1979).

    >>> correct_together(found := [{"p_holm": 0.25}, {"p_holm": 0.125}, {"p_holm": 0.3125}])
    >>> [each["p_holm"] for each in found]
    [0.5, 0.375, 0.5]
    """
    tested = [(p, each) for each in differences if (p := each["p_holm"]) is not None]
    highest = 0.0
    for rank, (p, each) in enumerate(sorted(tested, key=lambda pair: pair[0])):
        each["p_holm"] = highest = max(highest, min(p * (len(tested) - rank), 1.0))


Verdict = Literal["replicates", "does not replicate", "undecided"]
UNDECIDED: Final = "undecided"


def verdict(interval: Sequence[float] | None, least: float | None, most: float | None) -> Verdict:
    """Judges the claim that a metric lies between `least` and `most`, from its measured interval.

    >>> [verdict(each, 0.9, None) for each in ([0.95, 1], [0.8, 0.95], [0.1, 0.2], None)]
    ['replicates', 'undecided', 'does not replicate', 'undecided']
    """
    if interval is None:
        return UNDECIDED
    low, high = interval
    least = -np.inf if least is None else least
    most = np.inf if most is None else most
    if least <= low and high <= most:
        return "replicates"
    return "does not replicate" if high < least or low > most else UNDECIDED


def _per_seed(summary: Summary) -> Float[np.ndarray, "seeds"]:
    return np.array([value for value in summary["per_seed"] if value is not None], np.float64)


def _permutation_p(samples: Sequence[np.ndarray], gap: Callable[..., np.ndarray]) -> float:
    """The share of permutations whose `gap` is at least as large. A single sample has its signs flipped.

    `gap` rounds its result, so that floating-point errors break no ties.
    """
    test = scipy.stats.permutation_test(
        samples,
        gap,
        permutation_type="samples" if len(samples) == 1 else "independent",
        alternative="greater",
        n_resamples=_PERMUTATIONS,
        rng=np.random.default_rng(0),
    )
    return float(test.pvalue)


# Over templates
#
# A template is one form of a law in one wording. Its pairs are not independent, so it is resampled whole.


def share_interval(values: Values, templates: Templates) -> list[float]:
    """An interval for a mean share, by a bootstrap over the templates and the seeds.

    If all answers agree, so does every resample. So it is widened to Wilson's interval for independent items.

    >>> [round(end, 2) for end in share_interval(np.ones((1, 16)), np.arange(16))]
    [0.81, 1.0]
    """
    low, high = np.quantile(_resampled_means(values, templates), _QUANTILES)
    items, mean = len(templates), float(values.mean())
    wilson = scipy.stats.binomtest(round(mean * items), items).proportion_ci(method="wilson")
    return [float(max(min(low, wilson.low, mean), 0)), float(min(max(high, wilson.high, mean), 1))]


def paired_difference(
    first: Shaped[np.ndarray, "m items"], second: Shaped[np.ndarray, "n items"], templates: Templates
) -> Difference:
    """Compares two models on the same items.

    The interval resamples the same templates for both, and each model's seeds independently. `p` is from a
    permutation test that exchanges the two models within whole templates.
    """
    resampled = _resampled_means(first, templates) - _resampled_means(second, templates, stream=2)
    gaps = _template_totals((first.mean(axis=0) - second.mean(axis=0))[None], templates)[0].round(9)
    gaps, p = gaps[gaps != 0], 1.0
    if len(gaps) > 1:
        p = _permutation_p((gaps,), lambda flipped, axis: np.abs(flipped.sum(axis)).round(6))
    mean, interval = float(first.mean() - second.mean()), np.quantile(resampled, _QUANTILES).tolist()
    return Difference(mean=mean, ci95=interval, p=p, p_holm=p, runs=[len(first), len(second)])


def _resampled_means(values: Values, templates: Templates, stream: int = 1) -> Float[np.ndarray, "resamples"]:
    """The templates are always drawn alike, and the seeds by the random `stream`."""
    totals, sizes = _template_totals(values, templates), np.unique(templates, return_counts=True)[1]
    of_templates, of_seeds = _multinomial_weights(len(sizes), 0), _multinomial_weights(len(values), stream)
    return np.sum(of_templates @ totals.T * of_seeds, axis=1) / (of_templates @ sizes * len(values))


def _template_totals(values: Values, templates: Templates) -> Float[np.ndarray, "seeds templates"]:
    numbers = np.unique(templates, return_inverse=True)[1]
    return np.array([np.bincount(numbers, row) for row in values.astype(float)])


@lru_cache(maxsize=16)
def _multinomial_weights(count: int, stream: int) -> Float[np.ndarray, "resamples count"]:
    """How often each of `count` things is drawn into each resample."""
    random = np.random.default_rng(stream)
    return random.multinomial(count, np.full(count, 1 / count), _TEMPLATE_RESAMPLES).astype(float)


# Over items
#
# SciPy and scikit-learn compute every value. For ρ over single ratings and for average precision they cannot
# take a batch of resamples, and a call for each is 5 to 8 times slower. So on the resamples those two are
# computed here, from how often each item was drawn.


_RESAMPLES_AT_ONCE = 100
_DIGITS_OF_RHO = 14  # So that a perfect correlation is 1, and not 0.9999999999999999.


class Statistic(NamedTuple):
    """A statistic, and its value on each bootstrap resample. Either is `None` where it is not defined.

    The resamples depend only on the number of items, so two statistics over the same items are paired.
    """

    value: float | None
    resampled: PerResample | None

    @property
    def ci95(self) -> list[float] | None:
        """The percentile interval, over the resamples on which the statistic is defined."""
        return None if self.resampled is None else np.nanquantile(self.resampled, _QUANTILES).tolist()


UNDEFINED = Statistic(None, None)


def mean(values: Scores) -> Statistic:
    """The mean of one value for each item."""
    if not len(values):
        return UNDEFINED
    return Statistic(float(values.mean()), _bootstrap(lambda draws: values[draws].mean(axis=1), len(values)))


def spearman(scores: Scores, ratings: Scores) -> Statistic:
    """Spearman's ρ between each item's score and its rating. Ties get their mean rank."""
    if (rho := _rho(scores, ratings)) is None:
        return UNDEFINED
    of_draws = _rho_of_draws(scores, ratings)
    resampled = _bootstrap(lambda draws: of_draws(draws).round(_DIGITS_OF_RHO), len(scores))
    return Statistic(round(rho, _DIGITS_OF_RHO), resampled)


def spearman_over_single_ratings(scores: Scores, ratings: Sequence[Sequence[float]]) -> Statistic:
    """Spearman's ρ with an item's score beside each of its ratings. An item is drawn with all of them."""
    points = Counter((item, rating) for item, of_item in enumerate(ratings) for rating in of_item)
    items, y = map(np.array, zip(*points, strict=True))
    x, repeats = scores[items], np.array(list(points.values()))
    if (rho := _rho(x.repeat(repeats), y.repeat(repeats))) is None:
        return UNDEFINED

    def of_draws(draws: Draws) -> PerResample:
        weights = _times_drawn(draws)[:, items] * repeats
        a, b = _centred_ranks(x, weights), _centred_ranks(y, weights)
        variances = np.sum(weights * a * a, axis=1) * np.sum(weights * b * b, axis=1)
        return np.sum(weights * a * b, axis=1) / np.sqrt(variances)

    return Statistic(round(rho, _DIGITS_OF_RHO), _bootstrap(of_draws, len(scores)))


def average_precision(scores: Scores, right: Scores) -> Statistic:
    """The mean precision at each right item, highest score first. Ties all count as ranked last.

    `right` is 1 or 0, or a share for an item that a file lists with both answers.
    """
    from sklearn.metrics import average_precision_score  # Slow to import.

    if not right.any():
        return UNDEFINED
    # Each item enters as a right one and as a wrong one, weighted by its shares.
    answers, shares = np.repeat([1, 0], len(scores)), np.concatenate([right, 1 - right])
    value = average_precision_score(answers, np.tile(scores, 2), sample_weight=shares)

    def of_draws(draws: Draws) -> PerResample:
        weights = _times_drawn(draws)
        drawn, hits = _totals_of_ties(-scores, weights), _totals_of_ties(-scores, weights * right)
        precision = hits.cumsum(axis=1) / np.maximum(drawn.cumsum(axis=1), 1)
        return np.sum(hits * precision, axis=1) / hits.sum(axis=1)

    return Statistic(float(value), _bootstrap(of_draws, len(scores)))


def average_precisions(
    scores: Real[np.ndarray, "queries answers"], right: Bool[np.ndarray, "queries answers"]
) -> Float[np.ndarray, "queries"]:
    """The average precision of each query's ranking."""
    from sklearn.metrics import average_precision_score

    return np.array(list(map(average_precision_score, right, scores)))


def _bootstrap(
    statistic: Callable[[Draws], PerResample], items: int, resamples: int = _ITEM_RESAMPLES
) -> PerResample | None:
    """Computes a statistic on each resample of three items or more. It is NaN where it is not defined."""
    if items <= 2:
        return None
    random = np.random.default_rng(0)
    counts = [min(_RESAMPLES_AT_ONCE, left) for left in range(resamples, 0, -_RESAMPLES_AT_ONCE)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Of constant resamples.
        return np.concatenate([statistic(random.integers(items, size=(count, items))) for count in counts])


def _rho(x: Scores, y: Scores) -> float | None:
    return float(scipy.stats.spearmanr(x, y).statistic) if len(set(x)) > 1 and len(set(y)) > 1 else None


def _rho_of_draws(x: Scores, y: Scores) -> Callable[[Draws], PerResample]:
    orders = _dense_ranks(x), _dense_ranks(y)

    def of_draws(draws: Draws) -> PerResample:
        ranks = (scipy.stats.rankdata(order[draws], axis=1) for order in orders)
        return scipy.stats.pearsonr(*ranks, axis=1).statistic

    return of_draws


def _dense_ranks(values: Scores) -> Integer[np.ndarray, "items"]:
    """Numbers the distinct values in order, in the smallest type of integer, which sorts fastest."""
    return np.unique(values, return_inverse=True)[1].astype(np.min_scalar_type(len(values)))


def _times_drawn(draws: Draws) -> Weights:
    return np.array([np.bincount(resample, minlength=len(resample)) for resample in draws], float)


def _totals_of_ties(values: Scores, weights: Weights) -> Float[np.ndarray, "resamples distinct"]:
    """Adds up the weights of equal values, from the lowest value to the highest."""
    items = np.arange(len(values))
    return weights @ scipy.sparse.csr_array((np.ones(len(values)), (items, _dense_ranks(values))))


def _centred_ranks(values: Scores, weights: Weights) -> Weights:
    """Ranks values that occur as often as their weights say, and subtracts the mean rank."""
    totals = _totals_of_ties(values, weights)
    ranks = totals.cumsum(axis=1) - totals / 2
    return (ranks - totals.sum(axis=1, keepdims=True) / 2)[:, _dense_ranks(values)]


def confusion(
    gold: Int[np.ndarray, "examples"], predicted: Int[np.ndarray, "examples"], classes: int
) -> Int[np.ndarray, "classes classes"]:
    """Counts the examples, with a row for each gold label and a column for each predicted one."""
    return np.bincount(gold * classes + predicted, minlength=classes**2).reshape(classes, classes)


def macro_f1(counts: Int[np.ndarray, "classes classes"]) -> float:
    """The mean F1 of a confusion matrix, over the labels that are gold or predicted at least once."""
    occurrences = counts.sum(axis=0) + counts.sum(axis=1)
    occurs = occurrences > 0
    return float(np.mean(2 * np.diag(counts)[occurs] / occurrences[occurs]))
