import numpy as np
import pytest
from scipy import optimize

from tensornli.analysis import geometry
from tensornli.tasks.languages import sentences


@pytest.mark.slow
def test_a_planted_hyperplane_is_found_and_local_clusters_are_not_taken_for_one():
    random, slots = np.random.default_rng(0), geometry.slots()
    words = {name: np.unique(each.words, return_inverse=True)[1] for name, each in slots.items()}
    sign = {name: 2.0 * each.negated[:, None] - 1 for name, each in slots.items()}
    # One axis for all noun negation; an axis for each verb's own; nothing for the determiners.
    vectors = np.hstack([sign["noun"], np.eye(4)[words["verb"]] * sign["verb"], np.zeros((800, 3))])
    found = geometry.measure_geometry(vectors + 0.05 * random.normal(size=vectors.shape))
    assert found["noun/unseen_word"] == found["verb/one_word"] == found["verb/all_words"] == 1
    assert found["verb/unseen_word"] < 0.9
    assert found["determiner/all_words"] < 0.58
    assert (found["noun/variance"], found["interaction"]) == pytest.approx((0.5, 0), abs=0.02)
    assert geometry.measure_geometry(sign["verb"] * sign["determiner"])["interaction"] == pytest.approx(1)


def test_order_is_high_only_for_the_right_order():
    def placed(*values):
        at = dict(zip(geometry.ORDERS["thesis"], values, strict=True))
        return np.array([[at.get(each.determiner, 0.0)] for each in sentences()])

    assert geometry.order_correlation(placed(0, 1, 2, 3), geometry.ORDERS["thesis"]) == pytest.approx(1)
    assert geometry.order_correlation(placed(2, 0, 3, 1), geometry.ORDERS["thesis"]) < 0


@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_hyperplane_minimises_the_log_loss_with_a_penalty_on_weights_and_intercept(scale):
    """At the small scale, the penalty decides where the plane lies."""
    random = np.random.default_rng(0)
    vectors, folds = scale * random.normal(size=(400, 6)), np.arange(400) % 2
    sides = vectors[:, 0] / scale + random.normal(size=400) > 0.8
    points, signs = np.column_stack([vectors, np.ones(400)]), np.where(sides, 1, -1)

    def cost(plane, rows):
        return np.logaddexp(0, -signs[rows] * (points[rows] @ plane)).sum() + 0.01 / 2 * plane @ plane

    planes = [optimize.minimize(cost, np.zeros(7), args=(folds != fold,)).x for fold in (0, 1)]
    right = [
        sign * (point @ planes[fold]) > 0 for point, sign, fold in zip(points, signs, folds, strict=True)
    ]
    assert geometry.hyperplane_accuracy(vectors, sides, folds) == np.mean(right)


def test_equal_vectors_are_measured_as_chance():
    figures = geometry.measure_geometry(np.ones((800, 3)))
    assert figures["order/full"] == figures["noun/variance"] == figures["interaction"] == 0
    assert figures["noun/unseen_word"] == 0.5
