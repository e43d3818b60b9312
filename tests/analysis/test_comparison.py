import numpy as np
import pytest

import tensornli

pytestmark = pytest.mark.filterwarnings("error")


def compare(first, second):
    return tensornli.compare({"per_seed": first}, {"per_seed": second})


def test_welchs_interval_by_hand():
    """Equal variances of 1 in samples of 3 give 4 degrees of freedom, where t is 2.7764 in the tables."""
    margin = 2.7764 * np.sqrt(2 / 3)
    assert compare([4, 5, None, 6], [1, 2, 3]) == {
        "mean": 3,
        "ci95": pytest.approx([3 - margin, 3 + margin], abs=1e-4),
        "p": pytest.approx(2 / 20),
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
    assert compare([1], [0.25, 0.75]) == {"mean": 0.5, "ci95": None, "p": None, "runs": [1, 2]}
    with pytest.raises(tensornli.InputError, match="nothing to compare"):
        compare([None], [0.5])
