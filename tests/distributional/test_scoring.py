from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score
from toy_phrases import GS2011, RATED, RELPRON, TYPES, rows

import tensornli
from tensornli import DataWarning, WordVectors, similarity
from tensornli.distributional.benchmarks import read_benchmark

WORDS = ("cell", "protein", "gene", "patient", "express", "improve", "survive", "young", "zero")
TABLE = np.random.default_rng(0).random((len(WORDS), 4)).astype(np.float32) ** 3 * (np.arange(9) < 8)[:, None]
VECTORS, OF = WordVectors(WORDS, TABLE), dict(zip(WORDS, TABLE, strict=True))


@pytest.fixture
def write(write):
    return lambda text, name="set.txt": write(text, name)


@pytest.fixture
def vectors(tmp_path):
    tensornli.write_vectors(VECTORS, tmp_path / "v.bin")
    return f"--vectors={tmp_path}/v.bin"


def cos(x, y):
    return x @ y / np.linalg.norm(x) / np.linalg.norm(y)


def test_phrases_are_scored_both_ways_and_gaps_are_counted(cli, write, vectors):
    data = write(rows([*RATED, ("express cell rabbit improve", (1,)), ("zero cell gene improve", (1,))]))
    result = cli("similarity", vectors, f"--data={data}", "--json")
    parts = [[OF[word] for word in words.split()] for words, _ in RATED]
    cosines, ratings = [cos(s + v + o, s + w + o) for v, s, o, w in parts], [own for _, own in RATED]
    single = stats.spearmanr(np.repeat(cosines, list(map(len, ratings))), np.concatenate(ratings))[0]
    means, found = list(map(np.mean, ratings)), result.json
    assert (found["spearman"], found["spearman_single"]) == pytest.approx(
        (stats.spearmanr(cosines, means)[0], single)
    )
    alone = stats.spearmanr([cos(v, w) for v, _, _, w in parts], means)[0]
    assert found["verb_alone"]["spearman"] == pytest.approx(alone)
    assert (found["coverage"], found["left_out"]) == (5 / 7, {"missing_word": 1, "zero_vector": 1})
    assert "2 of 7 items have no score" in result.err and "'rabbit', 'zero'" in result.err
    assert "verb alone" in cli("similarity", vectors, f"--data={data}").out


def test_the_tensor_products_cosine_is_that_of_the_cubes(write):
    found = similarity(VECTORS, write(rows(RATED)), "tensor_product")
    parts = [[OF[word] for word in words.split()] for words, _ in RATED]
    cosines = [cos(np.kron(np.kron(s, v), o), np.kron(np.kron(s, w), o)) for v, s, o, w in parts]
    assert found["spearman"] == pytest.approx(stats.spearmanr(cosines, [np.mean(x) for _, x in RATED])[0])


def test_function_words_do_not_count_in_a_mixture(write):
    found = similarity(VECTORS, write("the cell\tcell\t3\nThe gene\ta young patient\t1\n"))
    assert (found["coverage"], found["spearman"]) == (1, 1)


def test_a_product_of_zero_is_counted(write):
    apart = WordVectors(tuple("xyz"), np.array([[1, 0], [0, 1], [1, 1]], np.float32))
    with pytest.warns(DataWarning, match="zero vector: 1"):
        found = similarity(apart, write("x y\tz\t1\nx z\tz\t2\nz z\tz\t3\n"), "multiplicative")
    assert (found["missing"], found["spearman"]) == (["x y"], 1)


def test_relpron_entailment_and_analogies(write):
    lines = [
        line.replace("_N", "").replace("_V", "").replace(":", "").split() for line in RELPRON.splitlines()
    ]
    properties = [sum(OF[word] for word in line[2:] if word != "that") for line in lines]
    precisions = [
        average_precision_score([x[1] == term for x in lines], [cos(OF[term], x) for x in properties])
        for term in ("cell", "patient", "gene")
    ]
    assert similarity(VECTORS, write(RELPRON))["map"] == pytest.approx(np.mean(precisions))
    nested = WordVectors(("dog", "animal", "car"), np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1]], np.float32))
    found = similarity(nested, write("dog\tanimal\tTrue\nanimal\tdog\tFalse\ncar\tdog\tFalse\n"))
    assert (found["ap_weeds"], found["ap_cosine"], found["ap_chance"]) == pytest.approx((1, 0.5, 1 / 3))
    best, second = (word for word, _ in tensornli.neighbours(VECTORS, "cell", "gene", "young", count=2))
    found = similarity(VECTORS, write(f": a\nCell gene young {best}\n: b\ncell gene young {second}\n"))
    assert [found["accuracy"], *(each["accuracy"] for each in found["groups"].values())] == [0.5, 1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "a b 1.5\nc d 2",
        "# Mine.\r\na\tb\t1.5\t\r\n\r\nc\td\t2\r\n",
        'Word 1,Word 2,Human (mean)\n"a","b",1.5\nc,d,2\n',
        "a;b;1,5\nc;d;2\n",
        "word1\tword2\tPOS\tSimLex999\tconc\na\tb\tN\t1.5\t9\nc\td\tN\t2\t9\n",
        "a-n b-v 1.5\nc-j d-n 2",
    ],
)
def test_rated_pairs_as_people_save_them(text, write):
    items = read_benchmark(write(text)).items
    assert [(*x.phrases[0].words, *x.phrases[1].words, *x.ratings) for x in items] == [
        ("a", "b", 1.5),
        ("c", "d", 2),
    ]


@pytest.mark.parametrize(
    ("text", "flag", "message"),
    [
        ("", "--json", "holds no pairs"),
        ("cell gene 1\ncell young high\n", "--json", "set.txt:2: expected a number"),
        ("cell\tgene\t#DIV/0!\ncell\tyoung\t3\n", "--json", "set.txt:1: expected a number"),
        ("cell gene 1\ncell young 3 4\n", "--json", "set.txt:2: expected 3 space-separated columns"),
        (GS2011 + "p1 a b c d 3\n", "--json", "set.txt:2: expected 7 space-separated columns"),
        (RELPRON + "SBJ a_N b_N that c_V d_N\n", "--json", "set.txt:5: expected a line such as"),
        ("x y 1\n", "--json", "1 of 1 items have no score"),
        (RELPRON, "--compose=tensor_product", "different spaces: 4"),
        (RELPRON, "--compose=relational", "needs --parsed"),
        (RELPRON, "--compose=add", "unknown compose"),
    ],
)
def test_bad_sets(text, flag, message, refused, write, vectors):
    assert message in refused("similarity", vectors, f"--data={write(text)}", flag)


@pytest.mark.slow
def test_the_public_sets_read_whole(public_data):
    sets = {
        path.name: read_benchmark(path) for x in ("words", "phrases") for path in (public_data / x).iterdir()
    }
    for name, each in sets.items():
        lines = len(Path(each.name).read_text().splitlines()) - name.startswith(("ml", "gs", "ks"))
        assert sum(len(item.ratings) for item in each.items) == lines
    assert [len(sets[f"{name}.txt"].items) for name in ("ml2008", "ml2010", "ks2014")] == [120, 324, 108]
    assert sets["ml2010.txt"].items[0].phrases[0] == (("use", "knowledge"), ("s n^l", "n"))


def test_compose_gives_a_diagram_and_a_vector_or_the_types_that_are_left(cli, vectors):
    call = partial(cli, "compose", vectors, f"--types={TYPES}")
    texts = ("cells which express proteins", "patients improve and survive")
    found = call(*texts, "--json").json
    first, second = (
        OF["cell"] * OF["express"] * (OF["express"] @ OF["protein"]),
        np.prod(TABLE[[3, 5, 6]], axis=0),
    )
    assert (found["type"], found["second"]["type"], found["cosine"]) == (
        "n",
        "s",
        pytest.approx(cos(first, second)),
    )
    assert found["vector"] == pytest.approx(first, rel=1e-5)
    shown = call(*texts)
    assert found["diagram"] in shown.out and "changes only its length" in shown.err
    failed = call("cells proteins survive")
    assert failed.status == 2 and "left: n of 'cells', s of 'survive'" in failed.err and "╰" in failed.err
    assert "no type for 'rabbits'" in call("rabbits survive").err
    assert "from 1 to 2" in call("young cells and genes", "--reading=3").err
