import numpy as np
import pytest

import tensornli
from tensornli.core.backpropagation import Layer


@pytest.mark.slow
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
