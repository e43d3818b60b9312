"""Each result has the keys and the plain Python values that its TypedDict declares."""

import types
import typing

import pytest

import tensornli
from tensornli.analysis.prediction import Prediction, RowPrediction
from tensornli.analysis.probing import ProbeResult
from tensornli.runs.evaluation import Evaluation
from tensornli.stats import Difference

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tensornli.DataWarning")]


def conforms(value, hint):
    kind, parts = typing.get_origin(hint), typing.get_args(hint)
    if typing.is_typeddict(hint):
        fields = typing.get_type_hints(hint, include_extras=True)
        required = {key for key, each in fields.items() if typing.get_origin(each) is not typing.NotRequired}
        has_its_keys = type(value) is dict and required <= value.keys() <= fields.keys()
        return has_its_keys and all(conforms(each, fields[key]) for key, each in value.items())
    if kind in (typing.NotRequired, typing.Union, types.UnionType):
        return any(conforms(value, part) for part in parts)
    if kind is list:
        return type(value) is list and all(conforms(each, parts[0]) for each in value)
    if kind is dict:
        return type(value) is dict and all(conforms(each, parts[1]) for each in value.values())
    return type(value) is hint


def test_results_are_of_their_declared_types(run, small):
    evaluation = tensornli.evaluate(run, small.test)
    assert conforms(evaluation, Evaluation)
    assert not conforms(evaluation | {"examples": "many"}, Evaluation)
    assert conforms(tensornli.compare(evaluation["accuracy"], evaluation["macro_f1"]), Difference)
    assert conforms(tensornli.predict(run, "all cats walk", "no pets walk"), Prediction)
    assert conforms(tensornli.predict_file(run, small.folder / "test.tsv"), list[RowPrediction])
    assert conforms(tensornli.probe(run, "converse"), ProbeResult)
