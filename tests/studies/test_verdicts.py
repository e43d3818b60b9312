import numpy as np
import pytest
from scipy import stats

import tensornli
from tensornli.stats import difference
from tensornli.studies.claims import fill_in, judge, published_claims
from tensornli.studies.results import MeasuredRow
from tensornli.studies.study_file import Claim, Comparison, TrainingStudy


def measured(name, learnt=True, **values):
    records = [dict(zip(values, each, strict=True)) for each in zip(*values.values(), strict=True)]
    return MeasuredRow({"name": name, "learnt": learnt}, records)


def test_comparison_agrees_with_scipy_and_with_counting():
    a, b = [0.9, 0.8, 0.95, None, 0.7], [0.5, 0.75, 0.2]
    found = tensornli.compare({"per_seed": a}, {"per_seed": b})
    peer = stats.ttest_ind([x for x in a if x], b, equal_var=False).confidence_interval()
    np.testing.assert_allclose(found["ci95"], peer)
    # Of the 35 ways to pick three, only {.2, .5, .7} and {.2, .5, .75} set the means as far apart.
    assert found["p"] == pytest.approx(2 / 35)
    same = tensornli.compare({"per_seed": [1, 1]}, {"per_seed": [1, 1]})
    assert (same["ci95"], same["p"]) == ([0, 0], 1)
    assert tensornli.compare({"per_seed": [1]}, {"per_seed": b})["p"] is None


def test_verdicts_follow_the_intervals():
    accuracies = {"near": [0.9, 0.91] * 2, "far": [0.5, 0.51] * 2, "wide": [0.5, 0.95], "alone": [0.9]}
    rows = [measured(name, accuracy=values) for name, values in accuracies.items()]
    published = {name: {"accuracy": 0.9} for name in (*accuracies, "left out")}
    claims = [
        *published_claims(TrainingStudy.model_construct(published=published, margins={"accuracy": 0.02})),
        Claim(text="", row="near", versus="far", least=0.3),
        Claim(text="", row="far", versus="near", least=0.3),
    ]
    judged, (comparison,) = judge(claims, [Comparison(row="near", versus="far")], rows, {})
    assert [(each["row"], each["versus"], each["verdict"]) for each in judged] == [
        ("near", None, "replicates"),
        ("far", None, "does not replicate"),
        ("wide", None, "undecided"),
        ("alone", None, "undecided"),
        ("left out", None, "undecided"),
        ("near", "far", "replicates"),
        ("far", "near", "does not replicate"),
    ]
    assert comparison["found"]["mean"] == pytest.approx(0.4)


def test_holm_corrects_welch_for_each_distinct_difference():
    values = {"a": [0.9, 0.8, 0.85], "b": [0.5, 0.7, 0.4, 0.6], "c": [0.84, 0.8, 0.7], "one": [0.1]}
    rows = [measured(name, accuracy=own) for name, own in values.items()]
    pairs = ["ab", "bc", "ac"]
    comparisons = [Comparison(row=row, versus=versus) for row, versus in [*pairs, ("a", "one")]]
    claims = [Claim(text="The same difference again", row="a", versus="b", least=0), Claim(text="", row="a")]
    judged, found = judge(claims, comparisons, rows, {})
    welch = [stats.ttest_ind(values[x], values[y], equal_var=False).pvalue for x, y in pairs]
    assert welch == sorted(welch)
    wanted = [3 * welch[0], 2 * welch[1], welch[2], None]
    assert [each["found"]["p_holm"] for each in found] == pytest.approx(wanted)
    assert [each["found"]["p_holm"] for each in judged] == [found[0]["found"]["p_holm"], None]


def test_seeds_that_do_not_vary_get_no_p_of_zero():
    assert difference({"per_seed": [1, 1]}, {"per_seed": [0, 0]})["p_holm"] == pytest.approx(1 / 3)
    assert difference({"per_seed": [1, 1]}, {"per_seed": [1, 1]})["p_holm"] == 1


def test_the_best_row_is_chosen_on_validation_data():
    rows = [
        measured("a", valid_accuracy=[0.6, 0.6], accuracy=[0.9, 0.9]),
        measured("b", valid_accuracy=[0.7, 0.7], accuracy=[0.5, 0.5]),
    ]
    (claim,), _ = judge([Claim(text="", row="best", least=0.8)], [], rows, {"best": ["a", "b", "left out"]})
    assert (claim["row"], claim["verdict"]) == ("b", "does not replicate")


def test_the_probes_of_a_row_that_has_not_learnt_the_task_decide_nothing():
    row = measured("a", learnt=False, accuracy=[0.5, 0.5], **{"de_morgan/success": [1, 1]})
    claims = [Claim(text="", measure=each, row="a", least=0.4) for each in ("accuracy", "de_morgan/success")]
    assert [each["verdict"] for each in judge(claims, [], [row], {})[0]] == ["replicates", "undecided"]


def test_findings_are_filled_in():
    rows = [measured("a: b", accuracy=[0.5, 0.25], seconds=[2.0, 3.0])]
    sentence = "{a: b: accuracy} in {a: b: seconds} s, and the claim {claim 2}. {Braces} stay."
    filled = fill_in([sentence], rows, ["replicates", "undecided"])
    assert filled == ["37.5% in 2.5 s, and the claim is undecided. {Braces} stay."]
    assert fill_in([sentence, "{c: accuracy}"], rows, []) == ["There is no result to sum up for: c."]
