"""A direction does not depend on a vector's length, however large or small that is."""

import numpy as np
import pytest
from toy_phrases import TABLE, TYPES, WORDS, clause, conllu

from tensornli import WordVectors, compose, cosine, inclusion, neighbours
from tensornli.distributional.methods import METHODS
from tensornli.distributional.space import unit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SCALES = [np.float32(2.0**125), np.float32(2.0**-140), np.float64(2.0**1021), np.float64(2.0**-1070)]


@pytest.mark.parametrize("scale", SCALES, ids=str)
def test_cosines_neighbours_and_inclusion_by_hand(scale):
    table = np.array([[3, 4, 0], [4, 3, 0], [0, 3, 4], [-3, -4, 0]], scale.dtype) * scale
    assert cosine(table[0], table[1]) == pytest.approx(24 / 25)
    assert unit(table)[0].tolist() == pytest.approx([0.6, 0.8, 0])
    found = dict(neighbours(WordVectors(("a", "b", "c", "d"), table), "a"))
    assert found == pytest.approx({"b": 24 / 25, "c": 12 / 25, "d": -1})
    wanted = {"included": False, "weeds": 4 / 7, "clarke": 3 / 7, "balapinc": (1 / 2 * 1 / 6) ** 0.5}
    assert inclusion(table[0], table[2]) == pytest.approx(wanted)


def test_a_huge_and_a_tiny_vector_together():
    huge, tiny = np.array([3e300, 4e300]), np.array([4e-300, 3e-300])
    assert cosine(huge, tiny) == pytest.approx(24 / 25)
    assert (inclusion(tiny, huge)["clarke"], inclusion(huge, tiny)["weeds"]) == (1, 1)


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"verb_alone", "combined", "regression"}))
def test_composed_cosines_do_not_depend_on_the_scale(method, tmp_path):
    """`combined` adds a product to a sum, so its direction does depend on the scale."""
    corpus = tmp_path / "corpus"
    corpus.write_text(conllu(clause("cell", "express", "gene"), clause("patient", "express", "protein")))

    def composed_cosine(scale):
        phrases = ("cells express genes", "patients express drugs")
        options = {"compose": method, "parsed": corpus, "types": TYPES}
        first, second = compose(WordVectors(WORDS, TABLE * np.float32(scale)), *phrases, **options)
        return cosine(first.vector, second.vector)

    assert [composed_cosine(1e30), composed_cosine(1e-30)] == pytest.approx(
        [composed_cosine(1)] * 2, abs=1e-5
    )
