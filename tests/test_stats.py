"""The statistics, against values worked by hand, and against SciPy and scikit-learn."""

import numpy as np
import pytest
import scipy
from sklearn.metrics import average_precision_score

import tensornli
from tensornli import stats
from tensornli.stats import UNDEFINED

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.integers(6, size=30) / 5  # Many are tied.
RATINGS = [RANDOM.integers(4, size=RANDOM.integers(1, 6)) + 2 * score.round() for score in SCORES]


def with_interval(statistic):
    return statistic.value, statistic.ci95


def assert_agrees(found, statistic):
    """Compares with SciPy's bootstrap, which calls `statistic` on the items' numbers in each resample."""
    items = np.arange(len(SCORES))
    wanted = scipy.stats.bootstrap(
        [items], lambda drawn: statistic(drawn.astype(int)), n_resamples=120, method="percentile", rng=0
    )
    first = stats.Statistic(found.value, found.resampled[:120])
    assert first.value == pytest.approx(statistic(items))
    assert first.resampled == pytest.approx(wanted.bootstrap_distribution)
    assert first.ci95 == pytest.approx(list(wanted.confidence_interval))


def test_spearman_over_means():
    means = np.array([each.mean() for each in RATINGS])
    found = stats.spearman(SCORES, means)
    assert_agrees(found, lambda drawn: scipy.stats.spearmanr(SCORES[drawn], means[drawn]).statistic)


def test_an_item_is_drawn_with_all_of_its_ratings():
    def rho(drawn):
        points = [(SCORES[item], rating) for item in drawn for rating in RATINGS[item]]
        return scipy.stats.spearmanr(points).statistic

    assert_agrees(stats.spearman_over_single_ratings(SCORES, RATINGS), rho)


def test_average_precision():
    right = np.array([each[0] > 2 for each in RATINGS], float)
    found = stats.average_precision(SCORES, right)
    assert_agrees(found, lambda drawn: average_precision_score(right[drawn], SCORES[drawn]))


def test_ties_rank_last_and_an_item_with_both_answers_counts_half():
    tied = stats.average_precision(np.array([2.0, 2, 1]), np.array([1.0, 0, 1]))
    assert tied.value == pytest.approx((1 / 2 + 2 / 3) / 2)
    half = stats.average_precision(np.array([3.0, 2, 1]), np.array([0.5, 0, 1]))
    assert half.value == pytest.approx((0.5 * 0.5 / 1 + 1 * 1.5 / 3) / 1.5)


def test_what_is_undefined_is_none_and_raises_no_warning():
    rising = np.arange(3.0)
    assert stats.spearman(rising, np.ones(3)) == UNDEFINED
    assert stats.average_precision(rising, np.zeros(3)) == UNDEFINED
    assert stats.mean(rising[:0]) == UNDEFINED
    assert with_interval(stats.mean(rising[:2])) == (0.5, None)
    # One resample in nine is constant, and is left out of the interval.
    assert with_interval(stats.spearman(rising, rising)) == (1, [1, 1])
    assert with_interval(stats.spearman_over_single_ratings(rising, [[0, 0], [1], [2]])) == (
        1,
        [1, 1],
    )


def test_the_interval_is_students():
    values = [0.61, 0.58, 0.7, 0.66]
    summary = stats.summarise(dict(enumerate(values)), range(4))
    assert summary["ci95"] == pytest.approx(scipy.stats.ttest_1samp(values, 0).confidence_interval())
    assert stats.summarise({3: 0.9}, [2, 3]) == {"mean": 0.9, "ci95": [0, 1], "per_seed": [None, 0.9]}


def test_macro_f1_by_hand():
    counts = stats.confusion(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 2]), classes=4)
    assert stats.macro_f1(counts) == pytest.approx((0.8 + 0 + 0) / 3)


def compare(first, second):
    return tensornli.compare({"per_seed": first}, {"per_seed": second})


def test_welchs_interval_by_hand():
    """Equal variances of 1 in samples of 3 give 4 degrees of freedom, where t is 2.7764 in the tables."""
    margin = 2.7764 * np.sqrt(2 / 3)
    assert compare([4, 5, None, 6], [1, 2, 3]) == {
        "mean": 3,
        "ci95": pytest.approx([3 - margin, 3 + margin], abs=1e-4),
        "p": pytest.approx(2 / 20),
        "p_holm": pytest.approx(0.0213, abs=1e-4),
        "runs": [3, 3],
    }


def test_a_side_without_variance_leaves_the_others_interval():
    """Only the second side's 2 degrees of freedom count, where t is 4.3027 in the tables."""
    margin = 4.3027 * 0.1 / np.sqrt(3)
    assert compare([1.0] * 4, [0.7, 0.8, 0.9])["ci95"] == pytest.approx(
        [0.2 - margin, 0.2 + margin], abs=1e-5
    )


@pytest.mark.parametrize(("first", "second", "p"), [(1, 1, 1), (0, 0, 1), (1, 0.5, 0.1), (0.1, 0.7, 0.1)])
def test_without_any_variance_the_interval_is_a_point(first, second, p):
    difference = compare([first] * 3, [second] * 3)
    assert difference["ci95"] == pytest.approx([first - second] * 2)
    assert difference["p"] == pytest.approx(p)


def test_a_sampled_test_gives_the_same_p_every_time():
    first, second = np.random.default_rng(0).random((2, 12)).tolist()
    assert compare(first, second) == compare(first, second)


def test_one_seed_gives_only_the_difference_and_none_is_an_error():
    assert compare([1], [0.25, 0.75]) == {
        "mean": 0.5,
        "ci95": None,
        "p": None,
        "p_holm": None,
        "runs": [1, 2],
    }
    with pytest.raises(tensornli.InputError, match="nothing to compare"):
        compare([None], [0.5])
