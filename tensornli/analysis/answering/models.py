"""Asking any kind of model, and choosing pairs that all of some models can read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tensornli.analysis.answering.answers import Answers
from tensornli.analysis.answering.functions import AnswerFunction, FunctionModel
from tensornli.analysis.answering.predictions import Predictions
from tensornli.analysis.answering.pretrained import Pretrained
from tensornli.analysis.answering.runs import answer_english
from tensornli.base.errors import InputError
from tensornli.base.tokeniser import tokens
from tensornli.data.vocabulary import Vocabulary
from tensornli.logic.lexicon import Lexicon
from tensornli.tasks.english.drawing import Sampling
from tensornli.tasks.english.probe import EnglishProbe
from tensornli.training.run import Run

OutsideModel = Pretrained | Predictions | FunctionModel
AnyModel = Run | Pretrained | Predictions | AnswerFunction
"""What a user may pass as a model."""


def as_model(given: AnyModel, label_names: str = "") -> Run | OutsideModel:
    """Wraps a function, and leaves any other model as it is."""
    if isinstance(given, Run | Pretrained | Predictions):
        return given
    if not callable(given):
        raise InputError(
            "a model must be a run, a function of premises and hypotheses, tensornli.Pretrained(NAME) or "
            f"tensornli.Predictions(FILE), not {type(given).__name__}"
        )
    return FunctionModel(given, label_names)


def ask(model: Run | OutsideModel, probe: EnglishProbe) -> Answers:
    """Gives a model's answers to a probe in English."""
    return answer_english(model, probe) if isinstance(model, Run) else model.answer(probe)


def sampling_for(models: Sequence[Run | OutsideModel], sampling: Sampling) -> Sampling:
    """Does `within_own_words` for the runs among some models."""
    return within_own_words(sampling, [(x.lexicon, x.vocabulary) for x in models if isinstance(x, Run)])


def within_own_words(sampling: Sampling, networks: Sequence[tuple[Lexicon | None, Vocabulary]]) -> Sampling:
    """Keeps a sample to the words that all those networks know whose data has a lexicon of its own."""
    own = [(lexicon, vocabulary) for lexicon, vocabulary in networks if lexicon]
    if not own or sampling.vocabulary:
        return sampling

    def all_can_read(text: str) -> bool:
        words = [word for word in tokens(text) if word != "."]
        return not any(vocabulary.missing(words) for _, vocabulary in own)

    return replace(sampling, lexicon=sampling.lexicon or own[0][0], accepts=all_can_read)
