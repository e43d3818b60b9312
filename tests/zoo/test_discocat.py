import jax
import numpy as np
import pytest

import tensornli
from tensornli import contract, parse_tree, reductions
from tensornli.checks.gradcheck import small_network
from tensornli.distributional.pregroup import format_type
from tensornli.distributional.space import unit
from tensornli.trees.examples import Dataset, Example
from tensornli.zoo.categories import applications

EYE = np.eye(3)


@pytest.mark.slow
def test_discocat_is_the_contraction_of_its_typed_words(tmp_path):
    (tmp_path / "types").write_text(
        "all: s v^l n^l\nsome: t^r v n^l\npets Romans: n\nfear: t\n"
        "not: s s^l\nnot: t t^l\nwalk: v\nand: v^r v v^l\n"
    )
    tree = parse_tree("( ( ( not all ) pets ) ( ( ( not fear ) ( some Romans ) ) ( and walk ) ) )")
    data = Dataset((Example("=", tree, tree),))
    network = small_network(tensornli.configure("discocat", word_dim=3), data)
    classifier, vocabulary = network.classifier, network.vocabulary
    random = np.random.default_rng(0)
    params = {name: random.normal(size=classifier.shapes()[name].shape) for name in ("embeddings", "extras")}
    (batch,) = network.batches(data).each()
    found = classifier.encode(params | {"compose": {}}, batch).vectors[0]

    def tensor(entry):
        row, shape = vocabulary.index(entry.word), format_type(entry.type).count(" ")
        out, last, first = EYE + params["extras"][row].reshape(3, 3, 3)
        cube = np.einsum("ro,rl,rf->olf", out, last, first)
        return [params["embeddings"][row], out.T @ last, cube.swapaxes(0, entry.type[0].adjoint)][shape]

    readings = reductions(" ".join(tree.words), tmp_path / "types", "s")
    (wanted,) = (np.asarray(contract(each, list(map(tensor, each.entries)))) for each in readings)
    assert unit(np.asarray(found)) == pytest.approx(unit(wanted), abs=1e-4)


def test_penn_categories_say_which_child_is_the_function():
    tree = parse_tree("(S (NP (DT the) (NN dog)) (VP (VBD bit) (NP (NN man))))")
    assert [rule for rule, word in zip(applications(tree), tree.postfix, strict=True) if not word] == [
        0,
        2,
        1,
    ]


@pytest.mark.parametrize("model", ["circular_convolution", "discocat"])
@pytest.mark.slow
def test_an_unknown_word_deep_in_a_tree_leaves_products_and_gradients_finite(model):
    tree = parse_tree("( not " * 30 + "a" + " )" * 30)
    data = Dataset((Example("=", tree, tree),))
    network = small_network(tensornli.configure(model, word_dim=3), data)
    classifier, vocabulary = network.classifier, network.vocabulary
    params = jax.tree.map(lambda like: np.random.default_rng(0).normal(size=like.shape), classifier.shapes())
    params["embeddings"][vocabulary.index("a")] = 0
    (batch,) = network.batches(data).each()
    value, grads = jax.jit(jax.value_and_grad(lambda params: classifier.encode(params, batch).vectors.sum()))(
        params
    )
    assert value and np.isfinite(grads["embeddings"]).all()
