import numpy as np
import pytest
from scipy import optimize

import tensornli
from tensornli.analysis import geometry
from tensornli.core.backpropagation import ReferenceLayer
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
    metrics = geometry.measure_geometry(np.ones((800, 3)))
    assert metrics["order/full"] == metrics["noun/variance"] == metrics["interaction"] == 0
    assert metrics["noun/unseen_word"] == 0.5


@pytest.mark.slow
def test_the_negation_map_is_a_slice_plus_the_right_half_of_w(run):
    params = run.params(1)
    word, compose = params["embeddings"][run.vocabulary.index("not")], params["compose"]
    wanted = np.einsum("i,kij->kj", word, compose["v"]) + compose["w"][:, len(word) :]
    np.testing.assert_allclose(tensornli.negation_map(run, 1), wanted, atol=1e-6)


def test_a_swap_is_an_involution_and_a_quarter_turn_is_not():
    plain = np.random.default_rng(0).normal(size=(6, 2))
    rows = {"noun": np.arange(6) < 3, "verb": np.arange(6) >= 3}
    for matrix, wanted in (([[0, 1], [1, 0]], (0, 1, 1)), ([[0, -1], [1, 0]], (1, -1, 0))):
        m = np.array(matrix, float)
        found = geometry.negation_metrics(m, rows, plain, plain @ m.T, plain @ m.T @ m.T)
        assert (found["involution_distance"], found["twice"]) == pytest.approx(wanted[:2], abs=1e-6)
        assert (found["returns"] == 1) == wanted[2]
    shifted = geometry.negation_metrics(np.eye(2), rows, plain, plain + 1, plain)
    assert shifted["alike/noun_verb"] == pytest.approx(1)


@pytest.mark.slow
def test_node_vectors_agree_with_the_numpy_reference(run):
    found = tensornli.node_vectors(run, "all pets not walk")
    assert list(found) == [
        *("all", "pets", "( all pets )", "not", "walk", "( not walk )"),
        "( ( all pets ) ( not walk ) )",
    ]
    params, layer = run.params(2), ReferenceLayer("tensor", "tanh", True)
    for text, vectors in found.items():
        wanted = tensornli.parse_tree(text).fold(
            lambda word: params["embeddings"][run.vocabulary.index(word)],
            lambda x, y: layer.forward(params["compose"], x, y),
        )
        np.testing.assert_allclose(vectors[2], wanted, atol=1e-5)
