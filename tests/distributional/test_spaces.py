import gzip
from collections import Counter

import jax
import numpy as np
import pytest
from conftest import GOLDEN
from scipy.sparse import csr_array
from scipy.special import log_expit

import tensornli
from tensornli import InputError, WordVectors, build_vectors, cosine, neighbours
from tensornli.distributional import counting, word2vec
from tensornli.distributional.corpus import Corpus, read_corpus
from tensornli.distributional.options import SpaceConfig

TABLE_2_3 = {"mouse": (8, 2, 4, 3), "elephant": (9, 5, 1, 0), "car": (1, 4, 3, 0)}


@pytest.fixture(scope="module")
def topics():
    """Lines that each draw on one of three sets of words, which are named by their first letters."""
    random = np.random.default_rng(0)
    return Corpus([f"{'abc'[line % 3]}{n}" for n in random.integers(12, size=10)] for line in range(1200))


def test_the_thesis_table_2_3_from_text(cli, tmp_path):
    contexts = ("animal", "large", "small", "USB")
    lines = [f"{w} {c}\n" * n for w, row in TABLE_2_3.items() for c, n in zip(contexts, row, strict=True)]
    (tmp_path / "text.gz").write_bytes(gzip.compress("".join(lines).encode()))
    flags = ("--method=counts", "--min_count=1", f"--out={tmp_path}/v.txt", "--json")
    result = cli("vectors", f"--corpus={tmp_path}/text.gz", *flags).json
    assert (result["words"], result["dimensions"], result["tokens"]) == (7, 7, 80)
    vectors = tensornli.read_vectors(tmp_path / "v.txt")
    mouse, elephant, car = vectors.match(TABLE_2_3).table
    assert tuple(mouse[[vectors.words.index(each.lower()) for each in contexts]]) == TABLE_2_3["mouse"]
    found = [cosine(mouse, elephant), cosine(mouse, car), cosine(elephant, car)]
    assert np.round(found, 2).tolist() == [0.86, 0.57, 0.61]
    listed = cli("neighbours", f"--vectors={tmp_path}/v.txt", "Mouse", "--count=2", "--json").json
    assert listed["neighbours"] == pytest.approx({"elephant": found[0], "car": found[1]})


@pytest.mark.parametrize("window", [1, 7])
def test_counts_agree_with_a_loop_across_chunks(window, monkeypatch):
    monkeypatch.setattr("tensornli.distributional.corpus.CHUNK", 40)
    random = np.random.default_rng(window)
    lines = [[f"w{n}" for n in random.zipf(1.5, random.integers(15)) % 30] for _ in range(60)]
    corpus = Corpus(lines)
    assert dict(zip(corpus.words, corpus.counts, strict=True)) == Counter(x for line in lines for x in line)
    pairs = Counter(
        (a, b) for x in lines for i, a in enumerate(x) for j, b in enumerate(x) if 0 < abs(i - j) <= window
    )
    wanted = [[pairs[a, b] for b in corpus.words[:6]] for a in corpus.words[:11]]
    assert counting.cooccurrences(corpus, 11, 6, window).toarray().tolist() == wanted


def test_weightings_by_hand():
    counts = csr_array([[12, 1, 0], [4, 0, 0]])  # The contexts occur 16, 1 and 0 times in 17.
    ratios = np.array([[12 / 13 * 17 / 16, 17 / 13, 0], [17 / 16, 0, 0]])
    assert counting.weigh(counts, "ratio", 0.75).toarray() == pytest.approx(ratios)
    assert counting.weigh(counts, "pmi").toarray() == pytest.approx(np.log(ratios + (ratios == 0)))
    smoothed = [[np.log(12 / 13 * 9 / 8), 0, 0], [np.log(9 / 8), 0, 0]]  # 16 ** 0.75 is 8.
    assert counting.weigh(counts, "ppmi", 0.75).toarray() == pytest.approx(np.array(smoothed))


def test_svd_agrees_with_numpy():
    matrix = np.random.default_rng(0).random((12, 9))
    left, values, _ = np.linalg.svd(matrix)
    found = counting.factorise(csr_array(matrix), SpaceConfig("svd", dimensions=3))
    assert np.abs(found) == pytest.approx(np.abs(left[:, :3]) * np.sqrt(values[:3]))


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("ppmi", {}),
        ("svd", {"dimensions": 3}),
        ("nmf", {"dimensions": 3}),
        ("lda", {"dimensions": 3}),
        pytest.param("skipgram", {"dimensions": 8, "subsample": 0}, marks=pytest.mark.slow),
        pytest.param("cbow", {"dimensions": 8, "subsample": 0}, marks=pytest.mark.slow),
    ],
)
def test_each_method_finds_the_topics_and_repeats(topics, method, settings):
    first, again = (build_vectors(topics, method, **settings) for _ in range(2))
    assert np.array_equal(first.table, again.table)
    assert all({x[0] for x, _ in neighbours(first, word, count=11)} == {word[0]} for word in first.words)


def test_a_blocks_cost_is_that_of_its_pairs():
    random = np.random.default_rng(0)
    passages, reach = np.array([0, 0, 0, 0, 1, 1, 1, -1]), np.array([2, 1, 2, 0])
    around, centres, noise = (random.normal(size=(n, 3)) for n in (8, 4, 2))
    near = word2vec.window_mask(word2vec.Blocks(np.arange(8), passages, reach, None)) * 1.0
    windows = {0: [0, 1, 3], 1: [2], 2: [5, 6]}

    def cost(u, centre):
        return -log_expit(u @ centres[centre]) - 5 * log_expit(-noise @ u).mean()

    pairs = sum(cost(around[n], centre) for centre, own in windows.items() for n in own)
    means = sum(cost(around[own].mean(axis=0), centre) for centre, own in windows.items())
    for function, wanted in ((word2vec.skipgram_loss, pairs), (word2vec.cbow_loss, means)):
        assert jax.jit(function)(around, centres, noise, near, 5) == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.gz"])
@pytest.mark.slow
def test_gensim_reads_what_we_write_and_finds_the_same_analogy(name, tmp_path):
    import gensim

    table = np.random.default_rng(0).normal(size=(30, 5)).astype(np.float32) * (np.arange(5) != 2)
    vectors = WordVectors(("café", "42", "nan", *(f"w{n}" for n in range(27))), table)
    tensornli.write_vectors(vectors, tmp_path / name)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(str(tmp_path / name), binary="bin" in name)
    ours = tensornli.read_vectors(tmp_path / name)
    assert tuple(theirs.index_to_key) == ours.words == vectors.words
    assert np.array_equal(theirs.vectors, ours.table) and ours.table == pytest.approx(table, rel=1e-6)
    wanted = dict(theirs.most_similar(["42", "nan"], ["café"], topn=4))
    assert dict(neighbours(ours, "café", "42", "nan", count=4)) == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_the_golden_vectors_open_and_are_written_alike(name, tmp_path):
    vectors = tensornli.read_vectors(GOLDEN / name)
    assert dict(zip(vectors.words, map(tuple, vectors.table), strict=True)) == TABLE_2_3
    tensornli.write_vectors(vectors, tmp_path / name)
    assert (tmp_path / name).read_bytes() == (GOLDEN / name).read_bytes()


def test_a_very_long_line_keeps_every_word(tmp_path, monkeypatch):
    monkeypatch.setattr("tensornli.io.text.LONGEST_LINE", 25)
    (tmp_path / "text").write_text("one, two three हिन्दी " * 40 + "\nONE")
    corpus = read_corpus(tmp_path / "text")
    assert (corpus.words, corpus.counts.tolist()) == (("one", "two", "three", "हिन्दी"), [41, 40, 40, 40])


@pytest.mark.parametrize(
    ("content", "flag", "message"),
    [
        (b"", "--quiet", "text: holds no words"),
        (b"a b c", "--quiet", "fewer than two words occur 5 times"),
        (b"a\nb\n" * 9, "--quiet", "no two words share a line"),
        (b"a b\n\xe9 c", "--quiet", "text:2: not UTF-8"),
        (b"a b " * 9, "--method=svd", "cannot be reduced to 100"),
        (b"a b " * 9, "--method=glove", "unknown method"),
        (b"a b " * 9, "--window=0", "window must be from 1"),
        (b"1\ta\ta\tX\t_\t_\t0\troot\t_\t_\n2\tb\n", "--quiet", "text:2: expected a number and nine"),
        (b"1\ta\ta\tX\t_\t_\t7\troot\t_\t_\n", "--quiet", "text:1: a sentence of 1 tokens has the head 7"),
    ],
)
def test_bad_input_writes_nothing(content, flag, message, refused, tmp_path):
    (tmp_path / "text").write_bytes(content)
    assert message in refused("vectors", f"--corpus={tmp_path}/text", f"--out={tmp_path}/v.txt", flag)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


def test_no_file_is_lost(refused, tmp_path):
    (text := tmp_path / "text").write_text("a b " * 9)
    (other := tmp_path / "other").write_text("mine")
    assert "already exists" in refused("vectors", f"--corpus={text}", f"--out={other}")
    assert "is also an input" in refused("vectors", f"--corpus={text}", f"--out={text}", "--overwrite")
    with pytest.raises(InputError, match="no room for the word 'a b'"):
        tensornli.write_vectors(WordVectors(("a b",), np.ones((1, 2))), other)
    assert other.read_text() == "mine"
