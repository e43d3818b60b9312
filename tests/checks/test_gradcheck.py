from dataclasses import replace

import jax
import numpy as np
import pytest

from tensornli import Composition, Dataset, Example, configure, gradcheck, parse_tree, register_model
from tensornli.checks.gradcheck import random_pairs
from tensornli.core import backpropagation
from tensornli.core.composition import init_matrix, matrix
from tensornli.trees.batch import arrange
from tensornli.trees.examples import RELATIONS, Vocabulary
from tensornli.trees.tree_batches import encode
from tensornli.zoo.lookup import build_classifier

pytestmark = pytest.mark.slow

CASES = [
    ("trnn", {}),
    ("trnn", {"activation": "sigmoid", "compare_activation": "relu", "comparison": "tensor"}),
    ("trntn", {"split_activation": False}),
    ("trntn", {"split_activation": True, "scale_l2": True, "share_subtrees": False}),
    ("trntn", {"activation": "relu", "compare_activation": "tanh", "comparison": "pml"}),
    ("pml", {"split_activation": False, "activation": "leaky_relu", "compare_activation": "sigmoid"}),
    ("pml", {"split_activation": True}),
    ("sum", {}),
]


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_jax_matches_the_reference_and_that_matches_finite_differences(seed, case):
    result = gradcheck(case[0], seed, **case[1])
    assert result["passed"] and result["loss_error"] < 1e-9
    assert "embeddings" in [row["parameter"] for row in result["rows"]]
    for row in result["rows"]:
        assert row["jax_error"] < 1e-9 and row["finite_difference_error"] < 1e-6
        assert row["largest_gradient"] > 1e-4


def test_a_wrong_derivative_fails_the_check(monkeypatch, cli):
    monkeypatch.setitem(backpropagation._ACTIVATIONS, "tanh", (np.tanh, lambda a: 1 - np.tanh(a)))
    result = cli("gradcheck", "--model=trnn")
    assert result.status == 1 and "FAILED" in result.out


def loss_and_gradient(data, size, share=True, width=4, plain_autodiff=False):
    """Summed over batches of `size`, in float64, as one vector."""
    vocabulary = Vocabulary("abcdef")
    network = build_classifier(configure(word_dim=3, compare_dim=4), len(vocabulary.words), 7)
    network = replace(network, plain_autodiff=plain_autodiff)
    random = np.random.default_rng(0)
    params = jax.tree.map(lambda like: random.uniform(-0.7, 0.7, like.shape), network.shapes())
    batches = encode(data, vocabulary, RELATIONS, share).batches(arrange(np.arange(len(data)), size), width)
    with jax.enable_x64(True):
        differentiate = jax.jit(jax.value_and_grad(lambda params, batch: network.loss(params, batch)[1]))
        return sum(
            np.concatenate([np.ravel(x) for x in jax.tree.leaves(differentiate(params, batch))])
            for batch in batches.each()
        )


def test_padding_batching_and_sharing_change_nothing():
    data = random_pairs(np.random.default_rng(3), 10).select([*range(10), 2, 2])
    plain = loss_and_gradient(data, size=1, share=False, width=1)
    assert np.count_nonzero(plain) > 0.9 * len(plain)
    for options in (
        {"size": 12},
        {"size": 5, "share": False},
        {"size": 20, "width": 32},
        {"size": 5, "plain_autodiff": True},
    ):
        np.testing.assert_allclose(loss_and_gradient(data, **options), plain, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "text", ["a", "( b " * 3000 + "a" + " )" * 3000], ids=["no inner node", "3000 levels"]
)
def test_extreme_shapes_have_gradients(text):
    values = loss_and_gradient(Dataset((Example("<", parse_tree(text), parse_tree("c")),)), size=1)
    assert np.isfinite(values).all() and values[0] > 0 and np.any(values[1:])


def test_a_function_without_a_reference_is_held_to_finite_differences():
    def forgetful(params, left, right):
        return matrix(params, left, jax.lax.stop_gradient(right))

    register_model("forgetful", Composition(init_matrix, forgetful))
    assert not gradcheck("forgetful")["passed"]
    assert gradcheck("trnn", head="multilabel")["passed"]
