import numpy as np
import pytest
from scipy import stats

import tensornli
from tensornli.analysis.metrics import confusion, macro_f1, summarise
from tensornli.logic.relations import RELATIONS


def test_the_interval_is_students():
    values = [0.61, 0.58, 0.7, 0.66]
    summary = summarise(dict(enumerate(values)), range(4))
    assert summary["ci95"] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert summarise({3: 0.9}, [2, 3]) == {"mean": 0.9, "ci95": [0, 1], "per_seed": [None, 0.9]}


def test_macro_f1_by_hand():
    counts = confusion(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 2]), classes=4)
    assert macro_f1(counts) == pytest.approx((0.8 + 0 + 0) / 3)


def test_the_control_exposes_a_surface_pattern(run, monkeypatch):
    """Seed 0 knows the law, 1 says `<` to all, 2 says `|`, and 3 says `>` only after `some`."""

    def logits(self, data):
        answers = [[e.label, "<", "|", ">" if e.premise.words[0] == "some" else "#"] for e in data]
        return {seed: 50.0 * (np.array(answers)[:, [seed]] == np.array(RELATIONS)) for seed in range(4)}

    monkeypatch.setattr(tensornli.Run, "logits", logits)
    result = tensornli.probe(run)
    assert result["success"]["per_seed"] == [1, 1, 0, 0.25]
    assert result["entailment"]["per_seed"] == [0, 1, 0, 0.25]
    assert result["control"]["per_seed"][:3] == [0, 1, 0]
    assert result["patterns"]["6.5"]["per_seed"] == [1, 1, 0, 0.5]
    assert result["mass"]["|"]["per_seed"] == pytest.approx([0, 0, 1, 0])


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
