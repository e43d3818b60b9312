"""The commands on files that other tools misread. Most need the folder of cases beside the public data."""

import pytest

import tensornli


@pytest.fixture(scope="module")
def cases(public_data):
    if not (folder := public_data.parent / "cases").is_dir():
        pytest.skip("needs the folder of hard cases beside the public data")
    return folder


@pytest.fixture(scope="module")
def three_way(cases, tmp_path_factory):
    path, out = cases / "examples/three_way_train.tsv", tmp_path_factory.mktemp("three_way")
    return tensornli.train(
        path, path, valid=path, out=out, seeds=1, model="sum", max_epochs=3, progress=False
    )


def test_every_file_of_rated_pairs_gives_the_same_figure(cli, cases):
    paths = sorted(cases.glob("ratings/pairs_*"))
    for path in paths:
        result = cli("similarity", f"--vectors={cases}/ratings/small.vec", f"--data={path}", "--json")
        assert (result.json["spearman"], result.json["scored"]) == (pytest.approx(1), 4), path
        has_gap = "gap" in path.name
        assert (result.json["skipped"], "1 of 5 rows: no score" in result.err) == (has_gap, has_gap)
    assert len(paths) >= 7


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("ratings/analogy_named_columns.csv", {"kind": "analogies", "examples": 1}),
        ("ratings/rated_pairs_inspected.tsv", {"kind": "ratings", "examples": 3}),
        ("examples/context_hypothesis.jsonl", {"examples": 6, "task": "pairs"}),
        (
            "examples/empty_parse_keys.jsonl",
            {"examples": 6, "format": "JSON: gold_label, sentence1, sentence2"},
        ),
        (
            "examples/label_last_no_header.tsv",
            {"labels": {"contradiction": 2, "entailment": 2, "neutral": 2}},
        ),
        ("examples/word_first.tsv", {"labels": {"neg": 3, "pos": 3}}),
        ("examples/class_names.parquet", {"labels": {"contradiction": 1, "entailment": 2, "neutral": 2}}),
        ("examples/pandas_columns.json", {"examples": 6, "task": "pairs"}),
        ("examples/fasttext_labels.txt", {"labels": {"neg": 1, "pos": 2}}),
        ("examples/multiline_sst.txt", {"examples": 2, "node_labels": 10}),
        ("examples/brackets.csv", {"examples": 4, "trees": "balanced"}),
        ("examples/combining_marks.tsv", {"max_words": 3}),
        ("examples/joiner_in_word.tsv", {"max_words": 3}),
        ("../data/english/monotonicity_hard.tsv", {"examples": 1000, "task": "pairs"}),
        ("../data/english/monotonicity_simple.tsv", {"examples": 1000, "task": "pairs"}),
        ("../data/words/EN-SIMLEX-999.txt", {"kind": "ratings", "examples": 999}),
    ],
)
def test_inspect(cli, cases, name, wanted):
    found = cli("inspect", cases / name, "--json").json
    assert {key: found[key] for key in wanted} == wanted


def test_what_cannot_be_told_is_said(cli, refused, cases):
    message = refused("inspect", cases / "examples/header_called_missing.tsv")
    assert all(each in message for each in ("'first_text_en'", "'gold'", "--label_column", "--text_columns"))
    assert "each sentence is one word" in cli("inspect", cases / "examples/unspaced_sentences.tsv").err


@pytest.mark.slow
def test_other_spellings_of_the_labels_score_alike(cli, cases, three_way):
    def evaluate(name, *flags):
        return cli("evaluate", f"--run={three_way.folder}", f"--data={cases}/examples/{name}", *flags)

    for name in ("letter_labels.jsonl", "label_synonym_test.tsv"):
        assert evaluate(name, "--json").json["confusion"] == three_way.results()["confusion"]
    assert "contradiction and neutral are merged" in evaluate("two_way_test.tsv").out


def test_encoding_reaches_every_file(cli, refused, tmp_path):
    files = {
        "vectors": "thé 1 0\ncafé 1 1\nboit 0 1\n",
        "ratings": "thé café 2\nthé boit 1\n",
        "examples": "<\t( ( all cafés ) boit )\t( ( some cafés ) boit )\n",
        "lexicon": "nouns: cafés\nverbs: boit\n",
        "types": "thé café: n\nboit: n^r s\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "latin-1")
    vectors, lexicon = f"--vectors={tmp_path}/vectors", f"--lexicon={tmp_path}/lexicon"
    for command in (
        ("inspect", tmp_path / "vectors"),
        ("inspect", tmp_path / "ratings"),
        ("inspect", tmp_path / "examples", vectors),
        ("neighbours", vectors, "thé"),
        ("similarity", vectors, f"--data={tmp_path}/ratings"),
        ("compose", vectors, f"--types={tmp_path}/types", "--compose=additive", "thé boit"),
        ("relate", lexicon, "all cafés boit", "some cafés boit"),
        ("audit", lexicon, tmp_path / "examples"),
    ):
        assert "--encoding" in refused(*command)
        assert cli(*command, "--encoding=latin-1").status == 0, command
