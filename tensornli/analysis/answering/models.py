"""From what a user passes as a model to a `Model`."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

from tensornli.analysis.answering.answers import Model
from tensornli.analysis.answering.functions import AnswerFunction, FunctionModel
from tensornli.base.errors import InputError

if TYPE_CHECKING:
    from tensornli.training.run import Run

AnyModel: TypeAlias = "Run | Model | AnswerFunction"


def as_model(given: AnyModel, label_names: str = "") -> Model:
    """Wraps a function or a run. Only a run loads JAX."""
    if isinstance(given, Model):
        return given
    if callable(given):
        return FunctionModel(given, label_names)
    from tensornli.analysis.answering.runs import RunModel
    from tensornli.training.run import Run

    if not isinstance(given, Run):
        raise InputError(
            "a model must be a run, a function of premises and hypotheses, tensornli.Pretrained(NAME) or "
            f"tensornli.Predictions(FILE), not {type(given).__name__}"
        )
    return RunModel(given)
