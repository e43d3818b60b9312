"""A user's own way to compose, each item's score, and the paired comparison of two results."""

import itertools
import json

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy import stats

from tensornli import DataWarning, InputError, WordVectors, compare, similarity, write_vectors

RANDOM = np.random.default_rng(0)
WORDS = tuple(f"noun{letter}" for letter in "abcdefgh")
VECTORS = WordVectors(WORDS, RANDOM.normal(size=(8, 5)).astype(np.float32))
ITEMS = [(RANDOM.choice(WORDS, 3), RANDOM.choice(WORDS, 2), RANDOM.integers(8)) for _ in range(40)]


@pytest.fixture
def rated(tmp_path):
    lines = [f"{' '.join(first)}\t{' '.join(second)}\t{rating}\n" for first, second, rating in ITEMS]
    (path := tmp_path / "rated.tsv").write_text("".join(lines))
    return path


def scores(result):
    return [item["score"] for item in result["per_item"]]


def cosine(x, y):
    return x @ y / np.linalg.norm(x) / np.linalg.norm(y)


def test_vectors_are_indexed_as_in_gensim(tmp_path):
    write_vectors(VECTORS, tmp_path / "v.bin")
    peer = KeyedVectors.load_word2vec_format(tmp_path / "v.bin", binary=True)
    for key in ("nounb", ["nounc", "nouna"]):
        np.testing.assert_array_equal(VECTORS[key], peer[key])
    assert [word in VECTORS for word in ("nouna", "Nouna")] == ["nouna" in peer, "Nouna" in peer]
    assert (len(VECTORS), list(VECTORS)) == (len(peer), peer.index_to_key)
    VECTORS["nouna"][:] = 0
    assert VECTORS["nouna"].any()
    with pytest.raises(KeyError, match="elk"):
        VECTORS["elk"]


def test_a_function_of_two_vectors_joins_from_the_right(rated):
    def minus(left, right):
        return left - 2 * right

    result = similarity(VECTORS, rated, minus)
    by_hand = [cosine([1, -2, 4] @ VECTORS[first], [1, -2] @ VECTORS[second]) for first, second, _ in ITEMS]
    assert scores(result) == pytest.approx(by_hand) and result["compose"] == "minus"
    assert result["spearman"] == pytest.approx(stats.spearmanr(by_hand, [x for *_, x in ITEMS]).statistic)
    assert result["per_item"][0]["phrases"] == [" ".join(words) for words in ITEMS[0][:2]]
    json.dumps(result)


def test_the_sum_can_be_written_in_several_ways(rated):
    wanted = scores(similarity(VECTORS, rated))
    for function in (np.add, sum, lambda rows, axis=0: rows.mean(axis), lambda *both: sum(both)):
        assert scores(similarity(VECTORS, rated, function)) == pytest.approx(wanted)
    for function, cause in ((np.sum, "a single number"), (lambda x, y: None, "NoneType")):
        with pytest.raises(InputError, match=cause):
            similarity(VECTORS, rated, function)
    with pytest.raises(InputError, match="leave alpha out"):
        similarity(VECTORS, rated, np.add, alpha=1)


def test_two_results_are_compared_on_the_items_that_both_cover(rated):
    first = similarity(VECTORS, rated, "multiplicative")
    with pytest.warns(DataWarning, match="have no score"):
        second = similarity(VECTORS.match(WORDS[1:]), rated)
    rows = [(x, y, item[2]) for x, y, item in zip(scores(first), scores(second), ITEMS, strict=True)]
    common = [row for row in rows if row[1] is not None]
    x, y, ratings = np.array(common).T

    def gap(x, y, ratings):
        return stats.spearmanr(x, ratings).statistic - stats.spearmanr(y, ratings).statistic

    peer = stats.bootstrap((x, y, ratings), gap, paired=True, n_resamples=1000, method="percentile", rng=0)
    found = compare(first, second)
    assert found["items"] == len(common) < len(ITEMS) and found["mean"] == pytest.approx(gap(x, y, ratings))
    assert found["ci95"] == pytest.approx(list(peer.confidence_interval))
    below = (peer.bootstrap_distribution < 0).mean()
    assert found["p"] == pytest.approx(2 * min(below, 1 - below), abs=0.02)
    assert [compare(first, first)[key] for key in ("mean", "ci95", "p")] == [0, [0, 0], 1]


@pytest.mark.parametrize(
    ("text", "measure", "items"),
    [
        ("".join(f"{a}\t{b}\t{a < b}\n" for a, b in itertools.permutations(WORDS[:3], 2)), "ap_cosine", 6),
        (": s\n" + "".join(" ".join(WORDS[n : n + 4]) + "\n" for n in range(4)), "accuracy", 4),
        ("".join(f"SBJ {WORDS[n % 3]}_N: {WORDS[n]}_N that noung_V nounh_N\n" for n in range(6)), "map", 3),
    ],
    ids=["entailment", "analogies", "relpron"],
)
def test_every_kind_of_benchmark_can_be_compared(text, measure, items, tmp_path, rated):
    (path := tmp_path / "set.txt").write_text(text)
    first, second = (similarity(each, path) for each in (VECTORS, WordVectors(WORDS, VECTORS.table[::-1])))
    found = compare(first, second)
    assert (found["measure"], found["items"]) == (measure, items)
    assert found["mean"] == pytest.approx(first[measure] - second[measure])
    with pytest.raises(InputError, match="no item in common"):
        compare(first, similarity(VECTORS, rated))
