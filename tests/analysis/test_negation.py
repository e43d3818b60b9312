import numpy as np
import pytest

import tensornli
from tensornli.analysis import geometry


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
        found = geometry._measure_seed(m, rows, plain, plain @ m.T, plain @ m.T @ m.T)
        assert (found["involution_distance"], found["twice"]) == pytest.approx(wanted[:2], abs=1e-6)
        assert (found["returns"] == 1) == wanted[2]
    assert geometry._measure_seed(np.eye(2), rows, plain, plain + 1, plain)[
        "alike/noun_verb"
    ] == pytest.approx(1)
