import numpy as np
import pytest
from scipy import stats

import tensornli
from tensornli.experiments.spec import Claim, Comparison, Row, TrainingExperiment
from tensornli.experiments.verdicts import compare_rows, judge_claims
from tensornli.reporting.results import MeasuredRow


def measured(name, **values):
    """A row whose intervals run from its least value to its greatest."""
    figures = {
        measure: {"mean": np.mean(own), "ci95": [min(own), max(own)], "per_seed": own}
        for measure, own in values.items()
    }
    return MeasuredRow({"name": name}, figures)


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
    accuracies = {"near": [0.9, 0.91], "far": [0.5, 0.51], "wide": [0.5, 0.95], "alone": [0.9]}
    rows = [measured(name, accuracy=values) for name, values in accuracies.items()]
    experiment = TrainingExperiment(
        title="",
        rows=[Row(name, {}, published={"accuracy": 0.9}) for name in (*accuracies, "left out")],
        tables={},
        margins={"accuracy": 0.02},
        claims=[
            Claim("", "accuracy", "near", versus="far", least=0.3),
            Claim("", "accuracy", "far", versus="near", least=0.3),
        ],
        comparisons=[Comparison("accuracy", "near", "far"), Comparison("accuracy", "near", "left out")],
    )
    assert [(each["row"], each["versus"], each["verdict"]) for each in judge_claims(experiment, rows)] == [
        ("near", None, "replicates"),
        ("far", None, "does not replicate"),
        ("wide", None, "undecided"),
        ("alone", None, "undecided"),
        ("near", "far", "replicates"),
        ("far", "near", "does not replicate"),
    ]
    (comparison,) = compare_rows(experiment, rows)
    assert comparison["found"]["mean"] == pytest.approx(0.4)


def test_the_best_row_is_chosen_on_validation_data():
    rows = [
        measured("a", valid_accuracy=[0.6], accuracy=[0.9, 0.9]),
        measured("b", valid_accuracy=[0.7], accuracy=[0.5, 0.5]),
    ]
    experiment = TrainingExperiment(
        title="",
        rows=[],
        tables={},
        claims=[Claim("", "accuracy", "best", least=0.8)],
        best={"best": ["a", "b", "left out"]},
    )
    (claim,) = judge_claims(experiment, rows)
    assert (claim["row"], claim["verdict"]) == ("b", "does not replicate")
