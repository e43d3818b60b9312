"""The batches that seeds draw from: every way to build them holds each example once, and means the same."""

from dataclasses import replace

import jax
import numpy as np
import pytest

import tensornli
from tensornli import Dataset, Example, Tree, parse_tree
from tensornli.core import backpropagation
from tensornli.core.fit import draw_batches
from tensornli.trees.forest import WholeForest
from tensornli.trees.shuffles import Shuffles


@pytest.fixture(scope="module")
def quantifiers():
    return tensornli.generate()["train"]


def numbered_pool(network, data):
    """A pool in which each label is its example's number."""
    encoded = network.input_form.encode(data, training=True)
    shuffles = Shuffles(replace(encoded, labels=np.arange(len(data))), network.config, True)
    shuffles.build()
    return shuffles.pool


@pytest.mark.slow
@pytest.mark.parametrize(("model", "recipe"), [("trntn", "fast"), ("trntn", "thesis"), ("gru", "fast")])
def test_each_epoch_takes_every_pair_once(quantifiers, model, recipe):
    network = tensornli.build_network(model, quantifiers, recipe=recipe, max_epochs=3)
    pool = numbered_pool(network, quantifiers)
    assert (pool.batches.groups is not None) == ((model, recipe) == ("trntn", "fast"))
    assert pool.batches.labels.shape[1] == (512 if recipe == "fast" else 32)
    orders = set()
    for seed, epoch in [(0, 0), (0, 1), (0, 3), (1, 0)]:
        numbers = np.asarray(draw_batches(jax.random.key(seed), epoch, pool))
        order = pool.batches.labels[numbers][pool.batches.mask[numbers]]
        assert sorted(order) == list(range(len(quantifiers)))
        orders.add(tuple(order))
    assert len(orders) == 4


def test_pairs_with_nothing_in_common_are_plainly_shuffled():
    data = Dataset(
        tuple(Example("<>"[n % 2], *map(parse_tree, (f"( a{n} b{n} )", f"c{n}"))) for n in range(999))
    )
    network = tensornli.build_network("trntn", data, recipe="fast", batch_size=256, max_epochs=1)
    batches = numbered_pool(network, data).batches
    assert batches.groups is None and not isinstance(batches.sentences, WholeForest)


@pytest.mark.slow
@pytest.mark.parametrize("mirrored", [False, True])
def test_groups_and_the_whole_forest_give_the_references_gradient(quantifiers, mirrored):
    """Mirrored, the pairs share their premises, and the nodes their left children."""
    sentences = sorted(set(quantifiers.sentences), key=str)
    pairs = [(x, y) for n, y in enumerate(sentences[:90]) for x in sentences[n : n + 400 : 50]]
    assert len(pairs) == 90 * 8
    if mirrored:
        pairs = [[x.fold(Tree.leaf, lambda a, b: Tree.pair(b, a)) for x in pair[::-1]] for pair in pairs]
    data = Dataset(tuple(Example(quantifiers.labels[n % 7], *pair) for n, pair in enumerate(pairs)))
    network = tensornli.build_network("trntn", data, word_dim=3, compare_dim=4, batch_size=512, max_epochs=1)
    random = np.random.default_rng(0)
    params = jax.tree.map(lambda like: random.uniform(-0.5, 0.5, like.shape), network.classifier.shapes())
    numbered = numbered_pool(network, data).batches.at(0)
    assert isinstance(numbered.forest, WholeForest) and not numbered.mask.all()
    assert (numbered.groups.left if mirrored else numbered.groups.right).shape == (64, 1)

    def nested(tree):
        return tree.fold(network.vocabulary.index, lambda left, right: (left, right))

    chosen = data.select(numbered.labels[numbered.mask])
    rows = [(network.labels.index(x.label), nested(x.premise), nested(x.hypothesis)) for x in chosen]
    layers = (
        backpropagation.ReferenceLayer("tensor", activation, True) for activation in ("tanh", "leaky_relu")
    )
    wanted = backpropagation.loss_and_gradient(params, rows, *layers, network.config.l2)
    with jax.enable_x64(True):
        found = jax.value_and_grad(network.loss)(params, network.input_form.shuffles(data).pool.batches.at(0))
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, rtol=0, atol=1e-12), found, wanted)


def test_a_shuffle_is_built_when_it_is_asked_for_and_alike_in_any_order():
    data = tensornli.generate("propositional", size=300)["train"]
    network = tensornli.build_network("trnn", data, batch_size=16, max_epochs=5)
    encoded = replace(network.input_form.encode(data, training=True), labels=np.arange(len(data)))
    lazy, whole = Shuffles(encoded, network.config, False), numbered_pool(network, data)

    def sentences(batch):
        trees = [Tree.leaf(network.words[word - 1]) for word in batch.forest.words]
        for left, right in zip(batch.forest.left.ravel(), batch.forest.right.ravel(), strict=True):
            trees.append(Tree.pair(trees[left], trees[right]))
        return [trees[root] for root in batch.forest.roots]

    assert lazy.build([3]) and not lazy.build([0, 3])
    assert np.array_equal(*lazy.pool.batches.labels[lazy.pool.shuffles[[0, 2]]])
    lazy.build([4, 1, 2])
    jax.tree.map(np.testing.assert_array_equal, lazy.pool, whole)
    assert len({whole.batches.labels[numbers].tobytes() for numbers in whole.shuffles}) == 5
    for batch in map(whole.batches.at, whole.shuffles[:5].ravel()):
        assert sentences(batch) == [data.examples[n].sentences[side] for side in (0, 1) for n in batch.labels]
