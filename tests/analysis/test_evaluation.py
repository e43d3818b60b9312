import subprocess
import sys

import numpy as np
import pytest

import tensornli

pytestmark = pytest.mark.slow


def test_unknown_words_share_one_vector(run):
    with pytest.warns(tensornli.DataWarning, match="'cats'|'dogs'"):
        cats, dogs = (tensornli.predict(run, f"all {noun} walk", "no pets walk") for noun in ("cats", "dogs"))
    known = tensornli.predict(run, "all pets walk", "no pets walk")
    assert cats["unknown_words"] == ["cats"]
    assert cats["probabilities"] == dogs["probabilities"] != known["probabilities"]


def test_evaluate_agrees_with_predict(run, small):
    data = small.test.select(range(0, 100, 10))
    right = [
        [label == e.label for label in tensornli.predict(run, e.premise, e.hypothesis)["per_seed"]]
        for e in data
    ]
    assert tensornli.evaluate(run, data)["accuracy"]["per_seed"] == pytest.approx(np.mean(right, axis=0))


def test_many_sizes_are_scored_in_bands_and_files_apart(run, tmp_path):
    for name, lengths in (("short.tsv", range(1, 8)), ("long.tsv", range(8, 19))):
        sentences = ["( not " * (length - 1) + "pets" + " )" * (length - 1) for length in lengths]
        (tmp_path / name).write_text("".join(f"#\t{sentence}\twalk\n" for sentence in sentences))
    result = tensornli.evaluate(run, [tmp_path / "short.tsv", tmp_path / "long.tsv"])
    assert result["size_band"] == 5
    assert [(x["size"], x["examples"]) for x in result["by_size"]] == [(5, 5), (10, 5), (15, 5), (20, 3)]
    long, short = result["by_file"]
    assert (long["examples"], short["examples"]) == (11, 7)
    assert short["accuracy"] == tensornli.evaluate(run, tmp_path / "short.tsv")["accuracy"]


def test_evaluate_and_predict_load_no_slow_library(run, small):
    script = """
import sys
from tensornli.cli.main import main
run, data = sys.argv[1:]
assert main(["evaluate", run, data]) == main(["predict", run, "all pets walk", "no pets walk"]) == 0
assert not {"scipy.stats", "sklearn", "matplotlib"} & set(sys.modules)
"""
    flags = [f"--run={run.folder}", f"--data={small.folder / 'test.tsv'}"]
    done = subprocess.run([sys.executable, "-c", script, *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
