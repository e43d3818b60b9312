"""Runs on plain text, from training to their answers: pretrained vectors, unknown words and node labels."""

import csv
import json
import os
import random
import subprocess
import sys
from collections import Counter

import jax
import numpy as np
import pytest
from scipy import special

import tensornli
from tensornli.core.backpropagation import ReferenceLayer
from tensornli.trees.examples import Vocabulary
from tensornli.trees.tree_batches import encode
from tensornli.zoo.lookup import build_classifier

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tensornli.DataWarning")]


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    """One word decides each label. The test file's deciding words are known only from their vectors."""
    folder, chance = tmp_path_factory.mktemp("reviews"), random.Random(0)
    for name, numbers in (("train", range(20)), ("test", range(20, 30))):
        rows = [
            (f"It's {kind}{n}, rare{name}{n}{kind[0]}{k}", kind)
            for n in numbers
            for kind in ("up", "down")
            for k in range(3)
        ]
        with (folder / f"{name}.csv").open("w") as stream:
            csv.writer(stream).writerows([("Text", "Sentiment"), *rows])
    lines = [
        f"{kind}{n} {side} {chance.random():.2f} 0\n"
        for n in range(30)
        for kind, side in (("up", 1), ("down", -1))
    ]
    (folder / "vectors.txt").write_text("".join(lines))
    flags = [f"--{name}={folder / name}.csv" for name in ("train", "test")]
    flags += [
        f"--vectors={folder / 'vectors.txt'}",
        "--model=trnn",
        "--word_dim=4",
        "--trees=right",
        "--seeds=1",
    ]
    flags += ["--learning_rate=0.05", "--max_epochs=12", "--quiet"]
    done = subprocess.run(
        [sys.executable, "-m", "tensornli", "train", *flags, f"--out={folder / 'run'}", "--json"],
        capture_output=True,
        check=True,
        env=os.environ | {"PYTHONHASHSEED": "1"},
    )
    return folder, flags, json.loads(done.stdout)


def test_frozen_vectors_carry_over_to_words_never_trained_on(reviews):
    folder, _, results = reviews
    assert results["accuracy"]["mean"] > 0.9 and results["baselines"]["majority"] == 0.5
    assert (results["recipe"], results["trees"]) == ("text", "right")
    assert results["vectors"]["coverage"]["test"]["tokens"] == pytest.approx(1 / 5)
    run = tensornli.load_run(folder / "run")
    params, vectors = run.params(0), tensornli.read_vectors(folder / "vectors.txt")
    np.testing.assert_array_equal(params["vectors"], vectors.match(sorted(vectors.words)).table)
    assert params["embeddings"][0].any(), "the unknown word was never trained"
    assert run.parameters == 124 * 4 + 4 * 4 + 4 * 9 + 2 * 5


def test_another_process_gives_the_same_run_and_tuning_moves_the_vectors(reviews, cli, refused, tmp_path):
    folder, flags, _ = reviews
    first = tensornli.load_run(folder / "run")
    assert "Coverage of" in cli("train", *flags, f"--out={tmp_path / 'same'}").out
    same = tensornli.load_run(tmp_path / "same")
    assert same.vocabulary.words == first.vocabulary.words
    jax.tree.map(np.testing.assert_array_equal, same.params(0), first.params(0))
    (tmp_path / "other.txt").write_text("up1 1 2 3\n")
    assert "vectors differ" in refused(
        "train", *flags, f"--out={same.folder}", f"--vectors={tmp_path}/other.txt"
    )
    cli("train", *flags, f"--out={tmp_path / 'tuned'}", "--tune_vectors")
    assert (tensornli.load_run(tmp_path / "tuned").params(0)["vectors"] != first.params(0)["vectors"]).any()


def test_predict_answers_every_row_with_the_runs_own_trees(reviews, cli, refused, tmp_path, no_images):
    run = f"--run={reviews[0] / 'run'}"
    typed = cli("predict", run, "It's UP25, x", "--json").json
    assert (typed["label"], typed["sentence"]) == ("up", "( It ( 's ( UP25 ( , x ) ) ) )")
    (tmp_path / "lines.txt").write_text("It's UP25, x\n\nIt's down21, y\n")
    (tmp_path / "rows.csv").write_text('text,label\n"It\'s UP25, x",-\n=cmd,strange\n')
    for name, lines in (("lines.txt", ["1", "3"]), ("rows.csv", ["2", "3"])):
        assert cli("predict", run, f"--data={tmp_path / name}", f"--out={tmp_path / name}.tsv").status == 0
        rows = list(csv.DictReader((tmp_path / f"{name}.tsv").read_text().splitlines(), delimiter="\t"))
        assert [row["line"] for row in rows] == lines
        assert float(rows[0]["p(up)"]) == pytest.approx(typed["probabilities"]["up"], abs=1e-5)
    assert "is also an input" in refused(
        "predict", run, f"--data={tmp_path}/rows.csv", f"--out={tmp_path}/rows.csv"
    )
    assert "takes one sentence" in refused("predict", run, "a", "b")
    assert "needs the seven relations" in refused("probe", run)
    page = tensornli.report(reviews[0] / "run").read_text("utf-8")
    assert "majority" in page and "right trees" in page and "word vectors cover" in page


def test_predict_takes_pairs_with_or_without_labels(run, small, tmp_path):
    wanted = special.softmax(list(run.logits(small.test).values()), axis=2).mean(axis=0).argmax(axis=1)
    (tmp_path / "bare.tsv").write_text("".join(f"{e.premise}\t{e.hypothesis}\n" for e in small.test))
    for path in (small.folder / "test.tsv", tmp_path / "bare.tsv"):
        assert [row["label"] for row in tensornli.predict_file(run, path)] == [run.labels[n] for n in wanted]
    ((commonest, _),) = Counter(example.label for example in small.train).most_common(1)
    baselines = run.results()["baselines"]
    assert baselines["majority"] == np.mean([example.label == commonest for example in small.test])
    assert set(baselines) == {"majority", "hypothesis_only"}


@pytest.mark.parametrize("share", [True, False])
def test_every_labelled_node_costs_once_for_each_time_it_occurs(tmp_path, share):
    (tmp_path / "sst").write_text(
        "(1 (0 (2 a) (1 b)) (2 (2 a) (0 b)))\n(0 b)\n(2 (1 a) (1 a) (0 (2 a) (1 b)))\n"
    )
    data, vocabulary = tensornli.read_pairs(tmp_path / "sst"), Vocabulary("ab")
    network = build_classifier(tensornli.configure("trntn", word_dim=3), 2, 3, arity=1)
    params, wanted = jax.device_get(network.init(jax.random.key(0))), 0.0
    for example in data:
        for node, label in zip(example.premise.subtrees(), example.nodes, strict=True):
            vector = node.fold(
                lambda word: params["embeddings"][vocabulary.index(word)],
                lambda x, y: ReferenceLayer("tensor", "tanh", True).forward(params["compose"], x, y),
            )
            wanted -= 0 if label == "-" else special.log_softmax(params["softmax"]["w"] @ vector)[int(label)]
    batches = encode(data, vocabulary, "012", share, node_labels=True).batches(np.array([[2, 0, 1, -1]]), 2)
    mean, _ = jax.jit(network.loss)(params, batches.at(0))
    assert 3 * mean == pytest.approx(wanted, rel=1e-5)
