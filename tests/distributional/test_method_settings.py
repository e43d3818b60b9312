"""A setting gets a warning exactly when changing it changes nothing."""

import warnings
from dataclasses import fields

import numpy as np
import pytest
from toy_phrases import TABLE, TYPES, WORDS, clause, conllu

import tensornli
from tensornli import DataWarning, WordVectors, build_vectors
from tensornli.distributional.corpus import Corpus
from tensornli.distributional.methods import METHODS
from tensornli.distributional.options import ComposeConfig, SpaceConfig

OTHER_VALUES = {
    "dimensions": 4,
    "window": 2,
    "min_count": 40,
    "max_words": 12,
    "contexts": 9,
    "weighting": "ratio",
    "smoothing": 0.3,
    "epochs": 2,
    "negatives": 2,
    "subsample": 0.1,
    "learning_rate": 0.01,
    "seed": 1,
}


def with_warnings(function, *arguments, **settings):
    """Gives the result, and the names of the settings that were said not to apply."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = function(*arguments, **settings)
    messages = [str(each.message) for each in caught if each.category is DataWarning]
    return result, [message.split()[0] for message in messages if "does not apply" in message]


@pytest.fixture(scope="module")
def corpus():
    random = np.random.default_rng(0)
    return Corpus([f"w{n % 30}" for n in random.zipf(1.3, 10)] for _ in range(150))


@pytest.mark.parametrize(
    ("method", "base"),
    [
        ("counts", {}),
        ("ratio", {}),
        ("pmi", {}),
        ("ppmi", {}),
        ("ppmi", {"dimensions": 6}),
        ("svd", {"dimensions": 3}),
        ("svd", {"dimensions": 3, "weighting": "counts"}),
        ("nmf", {"dimensions": 3}),
        pytest.param("lda", {"dimensions": 3, "epochs": 1}, marks=pytest.mark.slow),
        pytest.param("skipgram", {"dimensions": 3, "epochs": 1}, marks=pytest.mark.slow),
        pytest.param("cbow", {"dimensions": 3, "epochs": 1}, marks=pytest.mark.slow),
    ],
)
def test_vector_methods_read_what_they_declare(method, base, corpus):
    usual, unread = with_warnings(build_vectors, corpus, method, **base)
    assert unread == []
    for name in (each.name for each in fields(SpaceConfig) if each.name != "method"):
        other, unread = with_warnings(build_vectors, corpus, method, **base | {name: OTHER_VALUES[name]})
        assert unread == ([name] if np.array_equal(usual.table, other.table) else []), name


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_ways_to_compose_read_what_they_declare(method, tmp_path):
    parsed = tmp_path / "parsed.conllu"
    clauses = [clause("cell", "express", "gene") + " drug/X/2/dep", clause("drug", "improve", "protein")]
    parsed.write_text(conllu(*clauses))

    def compose(**settings):
        options = {"compose": method, "parsed": parsed, "types": TYPES} | settings
        return tensornli.compose(WordVectors(WORDS, TABLE), "drugs express cells", **options)[0].vector

    usual = compose()
    for name in (each.name for each in fields(ComposeConfig) if each.name != "compose"):
        other, unread = with_warnings(compose, **{name: 7.0})
        assert unread == ([name] if np.array_equal(usual, other) else []), name


def test_the_commands_warn_once_and_go_on(cli, tmp_path):
    (tmp_path / "text").write_text("cell gene\ncell drug\ngene young\ncell young drug\n" * 5)
    (tmp_path / "pairs").write_text("cell gene 1\ncell drug 2\ngene drug 3\n")
    vectors = tmp_path / "v.txt"
    made = cli("vectors", f"--corpus={tmp_path}/text", f"--out={vectors}", "--method=ppmi", "--epochs=5")
    scored = cli("similarity", f"--vectors={vectors}", f"--data={tmp_path}/pairs", "--alpha=2")
    composed = cli("compose", f"--vectors={vectors}", f"--types={TYPES}", "--ridge=2", "young cells")
    for result, name, method in (
        (made, "epochs", "ppmi"),
        (scored, "alpha", "additive"),
        (composed, "ridge", "kronecker"),
    ):
        (line,) = result.err.splitlines()
        assert result.status == 0 and f"{name} does not apply to {method}" in line


def test_the_help_names_the_methods_that_read_a_setting(cli):
    def help_of(command, flag):
        text = cli(command, "--help").out.partition(f"\n  --{flag}=")[2].partition("\n  --")[0]
        return " ".join(text.split())

    assert help_of("vectors", "epochs").endswith("Applies to --method: lda, skipgram, cbow.")
    assert help_of("vectors", "window").endswith("Default: 5.")
    assert help_of("similarity", "alpha").endswith("Applies to --compose: weighted, combined.")
    assert help_of("compose", "ridge").endswith("Applies to --compose: regression.")
