"""Holm's correction of p-values for the number of comparisons.

The scores of one seed, and their summary over seeds.

`predict` and `evaluate` load this module, so it does without scipy.stats and scikit-learn,
each of which takes about a second to import.

The difference between two sets of runs, and the verdict on a claim.

Intervals and paired tests for pairs that come in templates, and so are not independent.

A template is one form in one wording, and each choice of words belongs to one template. So to draw whole
templates again is to draw both the wordings and the words again.

Rank statistics, with bootstrap intervals that resample items and not single ratings.

SciPy and scikit-learn compute every figure, and SciPy draws the resamples. Neither can take a batch of
resamples for ρ over single ratings or for average precision, and a call for each takes 5 to 8 times as
long. So those two are recomputed here, from how often each item was drawn.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Final, Literal, NamedTuple, NotRequired, TypedDict

import numpy as np
from jaxtyping import Bool, Float, Int, Integer, Real, Shaped
from scipy import sparse, special, stats

from tensornli.errors import InputError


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


_TEMPLATE_RESAMPLES = 2000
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
        np.random.default_rng(stream)
        .multinomial(count, np.full(count, 1 / count), _TEMPLATE_RESAMPLES)
        .astype(float)
    )


Scores = Real[np.ndarray, "items"]
Draws = Int[np.ndarray, "resamples items"]  # The numbers of the items in each resample.
PerResample = Float[np.ndarray, "resamples"]

_RANK_RESAMPLES = 1000
_RANK_RESAMPLES_AT_ONCE = 100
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
            n_resamples=_RANK_RESAMPLES,
            batch=_RANK_RESAMPLES_AT_ONCE,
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


class RunDescription(TypedDict):
    """What a result says of the run that it came from.

    Attributes:
        model: The model's name.
        labelling: `published` or `sound`, if the training labels were one of those.
        trees: `given`, or the rule that made the training trees. `None` if the model reads no trees.
        seeds: All the seeds, in the order of every `per_seed`.
        diverged: The seeds that diverged, which no figure includes.
    """

    model: str
    labelling: str | None
    trees: str | None
    seeds: list[int]
    diverged: list[int]


class Summary(TypedDict):
    """A figure over the seeds of a run.

    Attributes:
        mean: The mean over the seeds that have the figure.
        ci95: The two ends of Student's 95% interval for that mean.
        per_seed: Each seed's figure, or `None` for a seed without one, such as one that diverged.
    """

    mean: float
    ci95: list[float]
    per_seed: list[float | None]
