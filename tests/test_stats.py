"""The intervals, against a bootstrap that calls SciPy or scikit-learn once for each resample."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score

from tensornli import stats as rank_statistics
from tensornli.stats import UNDEFINED

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.integers(6, size=30) / 5  # Many are tied.
RATINGS = [RANDOM.integers(4, size=RANDOM.integers(1, 6)) + 2 * score.round() for score in SCORES]


def with_interval(figure):
    return figure.value, figure.ci95


@pytest.fixture
def one_by_one(monkeypatch):
    """Gives the value and the interval of a function of the drawn items' numbers."""
    monkeypatch.setattr(rank_statistics, "_RANK_RESAMPLES", 100)

    def figure(statistic):
        items = np.arange(len(SCORES))
        result = stats.bootstrap(
            [items], lambda drawn: statistic(drawn.astype(int)), n_resamples=100, method="percentile", rng=0
        )
        return pytest.approx(statistic(items)), pytest.approx(list(result.confidence_interval))

    return figure


def test_spearman_over_means(one_by_one):
    means = np.array([each.mean() for each in RATINGS])
    wanted = one_by_one(lambda drawn: stats.spearmanr(SCORES[drawn], means[drawn]).statistic)
    assert with_interval(rank_statistics.spearman(SCORES, means)) == wanted


def test_an_item_is_drawn_with_all_of_its_ratings(one_by_one):
    def rho(drawn):
        return stats.spearmanr(
            [(SCORES[item], rating) for item in drawn for rating in RATINGS[item]]
        ).statistic

    wanted = one_by_one(rho)
    assert with_interval(rank_statistics.spearman_over_single_ratings(SCORES, RATINGS)) == wanted


def test_average_precision(one_by_one):
    right = np.array([each[0] > 2 for each in RATINGS], float)
    wanted = one_by_one(lambda drawn: average_precision_score(right[drawn], SCORES[drawn]))
    assert with_interval(rank_statistics.average_precision(SCORES, right)) == wanted


def test_ties_rank_last_and_an_item_with_both_answers_counts_half():
    tied = rank_statistics.average_precision(np.array([2.0, 2, 1]), np.array([1.0, 0, 1]))
    assert tied.value == pytest.approx((1 / 2 + 2 / 3) / 2)
    half = rank_statistics.average_precision(np.array([3.0, 2, 1]), np.array([0.5, 0, 1]))
    assert half.value == pytest.approx((0.5 * 0.5 / 1 + 1 * 1.5 / 3) / 1.5)


@pytest.mark.filterwarnings("error")
def test_what_is_undefined_is_none_and_raises_no_warning():
    rising = np.arange(3.0)
    assert rank_statistics.spearman(rising, np.ones(3)) == UNDEFINED
    assert rank_statistics.average_precision(rising, np.zeros(3)) == UNDEFINED
    assert rank_statistics.mean(rising[:0]) == UNDEFINED
    assert with_interval(rank_statistics.mean(rising[:2])) == (0.5, None)
    # One resample in nine is constant, and is left out of the interval.
    assert with_interval(rank_statistics.spearman(rising, rising)) == (1, [1, 1])
    assert with_interval(rank_statistics.spearman_over_single_ratings(rising, [[0, 0], [1], [2]])) == (
        1,
        [1, 1],
    )
