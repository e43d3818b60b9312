import math
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from tensornli import configure
from tensornli.core import network as losses
from tensornli.core.composition import TENSOR, Layer, equation_4_4
from tensornli.core.optimizers import make_optimizer
from tensornli.logic.relations import EXCLUDES
from tensornli.trees.examples import RELATIONS, Vocabulary
from tensornli.trees.tree_batches import encode
from tensornli.zoo.lookup import build_classifier, function_named

X, Y = jnp.array([1.0, 2.0]), jnp.array([3.0, -1.0])
LINEAR = {"w": jnp.array([[1.0, 1.0, 1.0, 1.0]]), "b": jnp.array([0.5])}  # Gives 5.5.


@pytest.mark.parametrize(
    ("name", "v", "product"),
    [("tensor", [[[1.0, 10.0], [0.0, 0.0]]], 1 * 3 + 10 * 1 * -1), ("pml", [[1.0, 5.0]], 1 * 3 + 5 * 2 * -1)],
)
def test_joint_and_split_activation_by_hand(name, v, product):
    params = LINEAR | {"v": jnp.array(v)}
    layers = [Layer(function_named(name), "leaky_relu", each) for each in (False, True)]
    joint, split = (layer.activate(layer.terms(params, X, Y)) for layer in layers)
    assert joint[0] == pytest.approx(0.01 * (5.5 + product))
    assert split[0] == pytest.approx(5.5 + 0.01 * product)


def test_equation_4_4_by_hand():
    params = LINEAR | {"v": jnp.array([[[1.0, 10.0], [0.0, 0.0]]])}
    assert equation_4_4(params, X, Y).tolist() == pytest.approx([math.tanh(1 * 3 + 10 * 1 * -1 + 5.5)])


@pytest.mark.parametrize("members", [(1, 3), (3, 1), (3, 3)], ids=["x shared", "y shared", "neither"])
def test_the_fast_forms_compute_equation_4_4(members):
    random = np.random.default_rng(0)
    params = {
        name: random.normal(size=shape) / 3 for name, shape in (("v", (5, 4, 4)), ("w", (5, 8)), ("b", 5))
    }
    x, y = (jnp.asarray(random.normal(size=(2, count, 4))) for count in members)
    every_x, every_y = (each.reshape(6, 4) for each in jnp.broadcast_arrays(x, y))
    wanted = jax.vmap(equation_4_4, (None, 0, 0))(params, every_x, every_y)
    layer = Layer(TENSOR, "tanh", split=False)
    np.testing.assert_allclose(layer.join_groups(params, x, y), wanted, atol=1e-5)
    np.testing.assert_allclose(
        layer.activate(layer.terms(params, every_x[0], every_y[0])), wanted[0], atol=1e-5
    )


def test_sum_has_no_activation():
    layer = Layer(function_named("sum"), "tanh", False)
    assert layer.activate(layer.terms({}, X, Y)).tolist() == [4, 1]


@pytest.mark.parametrize("name", ["matrix", "tensor", "pml", "factored", "distance", "sum"])
def test_trailing_axes_mean_what_vmap_does(name):
    function, random = function_named(name), np.random.default_rng(0)
    shapes = jax.eval_shape(lambda key: function.draw(key, 3, 3, configure()), jax.random.key(0))
    params = jax.tree.map(lambda like: random.normal(size=like.shape), shapes)
    layers = [Layer(each, "tanh", True) for each in (function, replace(function, trailing_axes=False))]
    children = random.normal(size=(2, 3, 3))
    np.testing.assert_allclose(*(jax.jit(layer.columns)(params, *children) for layer in layers), atol=1e-5)


def test_losses_by_hand():
    logits, label = jnp.log(jnp.array([1.0, 3.0])), jnp.array(0)  # The softmax is 1/4, 3/4.
    assert losses.cross_entropy(logits, label) == pytest.approx(math.log(4))
    assert losses.hinge(logits, label) == pytest.approx(1 + 1 + math.log(3))
    assert losses.hinge(jnp.array([1.5, -1.0]), label) == 0
    assert losses.squared_error(logits, label) == pytest.approx(0.75**2)


def test_penalties_spare_biases():
    params = {"embeddings": jnp.array([-2.0, 0.0]), "layer": {"w": jnp.array([1.0]), "b": jnp.array([9.0])}}
    assert (losses.l2_penalty(params), losses.l1_penalty(params)) == (2.5, 3)
    assert jax.grad(losses.l1_penalty)(params)["embeddings"].tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("model", "d", "k", "count"),
    [
        ("trnn", 30, 90, 21 * 30 + 30 * 61 + 90 * 61 + 7 * 91),
        ("trntn", 16, 45, 21 * 16 + 16 * (256 + 33) + 45 * (256 + 33) + 7 * 46),
    ],
)
def test_parameter_counts(model, d, k, count):
    """The thesis gives about 8,500 and about 18,000 (section 5.3)."""
    assert build_classifier(configure(model, word_dim=d, compare_dim=k), 20, 7).parameter_count() == count


@pytest.mark.slow
def test_bowman_starts_from_small_weights():
    params = build_classifier(configure(recipe="bowman"), 20, 7).init(jax.random.key(0))
    assert 0.049 < np.abs(params["compose"]["w"]).max() <= 0.05
    assert 0.009 < np.abs(params["embeddings"]).max() <= 0.01
    assert not params["compare"]["b"].any() and not params["embeddings"][0].any()


@pytest.mark.slow
def test_dropout_needs_a_key_and_treats_equal_pairs_apart(small):
    vocabulary = Vocabulary(small.train.words)
    network = build_classifier(configure("trnn", dropout=0.5), len(vocabulary.words), 7)
    params = network.init(jax.random.key(0))
    (batch,) = encode(small.train.select([0, 0]), vocabulary, small.train.labels).in_order().each()
    calm, dropped = (jax.jit(network.logits)(params, batch, key) for key in (None, jax.random.key(1)))
    assert np.allclose(calm[0], calm[1]) and not np.allclose(dropped[0], dropped[1])


@pytest.mark.parametrize(
    ("name", "first_step"),
    [
        ("sgd", 0.5 * 2),
        ("adam", 0.5),
        ("adagrad", 0.5 * 2 / math.sqrt(4)),
        ("rmsprop", 0.5 * 2 / math.sqrt(0.05 * 4)),
        ("adadelta", 0.5 * 2 * math.sqrt(1e-6) / math.sqrt(0.05 * 4)),
    ],
)
def test_optimizers_descend_by_their_textbook_step(name, first_step):
    optimizer = make_optimizer(configure(optimizer=name))
    update, _ = optimizer.update(jnp.array(2.0), optimizer.init(jnp.array(1.0)), jnp.array(1.0))
    assert 0.5 * update == pytest.approx(-first_step, rel=1e-4)


def test_a_factorisation_of_full_rank_is_the_tensor():
    v, eye = np.random.default_rng(0).normal(size=(1, 2, 2)), np.eye(2)
    factors = {"p": np.repeat(eye, 2, axis=0), "q": np.tile(eye, (2, 1)), "u": v.reshape(1, 4)}
    np.testing.assert_allclose(
        function_named("factored").apply(LINEAR | factors, X, Y),
        function_named("tensor").apply(LINEAR | {"v": v}, X, Y),
        rtol=1e-5,
    )


@pytest.mark.parametrize(
    ("label", "bits"),
    [("=", "1100"), ("<", "1000"), ("^", "0011"), ("|", "0010"), ("v", "0001"), ("#", "0000")],
)
def test_the_multilabel_head_against_optax(label, bits):
    outputs, wanted = jnp.array([0.5, -1.0, 2.0, 0.1]), jnp.array([float(bit) for bit in bits])
    loss = losses.multilabel_loss(outputs @ losses.MULTILABEL_CODES.T, jnp.array(RELATIONS.index(label)))
    assert loss == pytest.approx(optax.sigmoid_binary_cross_entropy(outputs, wanted).sum())
    assert RELATIONS[((2 * wanted - 1) @ losses.MULTILABEL_CODES.T).argmax()] == label


def test_each_output_of_the_multilabel_head_rules_out_one_case_of_the_logic():
    codes = [[EXCLUDES[alone] <= EXCLUDES[relation] for alone in "<>|v"] for relation in RELATIONS]
    assert losses.MULTILABEL_CODES.tolist() == codes


def test_the_tests_check_annotated_shapes():
    with pytest.raises(TypeError, match="logits"):
        losses.hinge(jnp.ones((2, 3)), jnp.array(0))
