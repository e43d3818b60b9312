import numpy as np
import pytest

import tensornli
from tensornli.analysis import geometry, negation
from tensornli.checks.backpropagation import Layer
from tensornli.tasks.quantifier_sentences import sentences


def test_node_vectors_agree_with_the_numpy_reference(run):
    found = tensornli.node_vectors(run, "all pets not walk")
    assert list(found) == [
        *("all", "pets", "( all pets )", "not", "walk", "( not walk )"),
        "( ( all pets ) ( not walk ) )",
    ]
    params, layer = run.params(2), Layer("tensor", "tanh", True)
    for text, vectors in found.items():
        wanted = tensornli.parse_tree(text).fold(
            lambda word: params["embeddings"][run.vocabulary.index(word)],
            lambda x, y: layer.forward(params["compose"], x, y),
        )
        np.testing.assert_allclose(vectors[2], wanted, atol=1e-5)


def test_the_negation_map_is_a_slice_plus_the_right_half_of_w(run):
    params = run.params(1)
    word, compose = params["embeddings"][run.vocabulary.index("not")], params["compose"]
    wanted = np.einsum("i,kij->kj", word, compose["v"]) + compose["w"][:, len(word) :]
    np.testing.assert_allclose(tensornli.negation_map(run, 1), wanted, atol=1e-6)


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


def test_a_swap_is_an_involution_and_a_quarter_turn_is_not():
    plain = np.random.default_rng(0).normal(size=(6, 2))
    rows = {"noun": np.arange(6) < 3, "verb": np.arange(6) >= 3}
    for matrix, wanted in (([[0, 1], [1, 0]], (0, 1, 1)), ([[0, -1], [1, 0]], (1, -1, 0))):
        m = np.array(matrix, float)
        found = negation._figures(m, rows, plain, plain @ m.T, plain @ m.T @ m.T)
        assert (found["involution_distance"], found["twice"]) == pytest.approx(wanted[:2], abs=1e-6)
        assert (found["returns"] == 1) == wanted[2]
    assert negation._figures(np.eye(2), rows, plain, plain + 1, plain)["alike/noun_verb"] == pytest.approx(1)
