"""The scores measure a model's logic, and not its taste in labels. The pairs here are only names."""

import numpy as np
import pytest
from scipy import special

from tensornli.probes.answers import FunctionModel
from tensornli.probes.probe import Probe, ProbePair
from tensornli.probes.scores import Scorer, probe_result
from tensornli.studies.law_tables import breakdown_table, laws_table

pytestmark = pytest.mark.filterwarnings("ignore::tensornli.DataWarning")

THREE, TWO = ["entailment", "neutral", "contradiction"], ["entailment", "non-entailment"]


def scored(answers, labels=THREE, size=2, sanity=(), unmatched=0):
    """Scores answers to sets of a law pair and its controls. The first sets' controls may be longer."""
    pairs = [
        ProbePair(
            str(n),
            "P P" if n % size and n // size < unmatched else "P",
            "H",
            *(("neutral", "control") if n % size else ("entailment", "law")),
            "law",
            str(n // size),
            template=str(n // size % 100),  # Intervals take time for each template.
        )
        for n in range(len(answers))
    ]
    pairs += [ProbePair(f"s{n}", "P", "H", THREE[n % 2 * 2], "sanity", "sanity") for n in range(len(sanity))]
    probe, model = Probe("law", tuple(pairs)), FunctionModel(lambda *_: [*answers, *sanity], ",".join(labels))
    return probe_result("law", Scorer(probe, model.answer(probe)))


def means(result, *scores):
    return [result[score] and result[score]["mean"] for score in scores]


def test_scores_worked_by_hand():
    sets = [
        ([0.8, 0.1, 0.1], [0.1, 0.1, 0.8]),  # Both, and ranked.
        ([0.3, 0.1, 0.6], [0.1, 0.8, 0.1]),  # Only ranked.
        ([0.6, 0.3, 0.1], [0.6, 0.1, 0.3]),  # A tie.
        ([0.5, 0.3, 0.2], [0.9, 0.0, 0.1]),
    ]
    result = scored([row for both in sets for row in both])
    assert means(result, "ranked", "both", "success", "control", "control_exact") == [
        0.625,
        0.25,
        0.75,
        0.5,
        0.25,
    ]
    assert result["answered"] == {"entailment": 5, "neutral": 1, "contradiction": 2}
    assert (result["sets"], result["sanity"]) == (4, None)


def test_renaming_neutral_to_contradiction_changes_neither_score():
    rows = np.random.default_rng(0).dirichlet([1, 1, 1], 200)
    expected = scored(rows)
    for labels in (
        ["entailment", "contradiction", "neutral"],
        ["entailment", "contradiction", "contradiction"],
    ):
        renamed = scored(rows, labels)
        assert (renamed["both"], renamed["ranked"]) == (expected["both"], expected["ranked"])
        assert renamed["control_exact"] != expected["control_exact"]
    said = [THREE[n] for n in rows.argmax(axis=1)]
    for other in ("contradiction", "non-entailment"):
        assert scored([each.replace("neutral", other) for each in said])["both"] == expected["both"]


@pytest.mark.parametrize("constant", [-60, -3, 3, 60])
def test_a_constant_on_one_logit_leaves_ranked_alone(constant):
    logits = np.random.default_rng(0).normal(size=(200, 2))
    logits[::2, 0] += 1
    expected = np.mean(np.subtract(*logits[::2].T) > np.subtract(*logits[1::2].T))
    plain, biased = (scored(special.softmax(logits + np.array([x, 0]), axis=1), TWO) for x in (0, constant))
    assert plain["ranked"]["mean"] == biased["ranked"]["mean"] == expected > 0.6
    assert biased["both"]["mean"] < plain["both"]["mean"]
    assert scored(logits, TWO)["ranked"] == plain["ranked"]


@pytest.mark.parametrize(
    ("labels", "size", "both", "ranked"),
    [(THREE, 2, 2 / 9, 1 / 2), (TWO, 2, 1 / 4, 1 / 2), (THREE, 3, 4 / 27, 1 / 3)],
)
def test_random_answers_score_at_the_stated_chance(labels, size, both, ranked):
    result = scored(np.random.default_rng(0).dirichlet(np.ones(len(labels)), 3000 * size), labels, size)
    assert [result["chance"][score] for score in ("both", "ranked")] == pytest.approx([both, ranked])
    for score in ("ranked", "both", "success", "control"):
        assert result[score]["mean"] == pytest.approx(result["chance"][score], abs=0.02), score
    assert result["verdict"] == "not shown"


def test_a_model_that_answers_nothing_fails_every_control():
    result = scored(["I cannot say"] * 8)
    assert means(result, "success", "control", "both", "ranked") == [0, 1, 0, None]
    assert means(scored(["entailment", "I cannot say"] * 4), "control", "both") == [1, 0]


def test_a_model_that_fails_the_sanity_items_gets_no_verdict():
    right = ["entailment", "neutral"] * 20
    passed, failed = scored(right, sanity=right[:10]), scored(right, sanity=["entailment"] * 10)
    assert (passed["sanity"]["mean"], passed["verdict"]) == (1, "told apart")
    assert (failed["sanity"]["mean"], failed["verdict"]) == (0.5, None)
    for key in ("both", "success", "control", "answered", "pairs", "control_pairs", "baselines"):
        assert passed[key] == failed[key] == scored(right)[key]


def test_a_verdict_needs_the_sets_whose_words_match():
    high, low = [0.9, 0.1], [0.1, 0.9]
    assert (
        scored([high, low] * 30 + [high, high] * 30, TWO, unmatched=30)["verdict"] == "not shown when matched"
    )
    assert scored([high, low] * 60, TWO, unmatched=30)["verdict"] == "told apart"
    assert scored([low, high] * 30, TWO)["verdict"] == "reversed"
    assert scored([high, low] * 4, TWO)["verdict"] is None


def test_tables_lead_with_ranked_and_show_chance_sets_and_answers():
    result = scored([[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]] * 6)
    for table in (laws_table(result, ""), breakdown_table(result, "")):
        first, *_, last = (dict(zip(table.header, row, strict=True)) for row in table.shown())
        assert table.header[1:3] == ("sets", "ranked %")
        assert (first["sets"], first["E/N/C"], last["ranked %"], last["both %"]) == ("6", "6/0/6", "50", "22")
