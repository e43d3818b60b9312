"""The answers of one of our runs, to pairs of trees or to a probe in English."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
from scipy import special

from tensornli.analysis.answering.answers import Answers
from tensornli.analysis.evaluation import describe_run
from tensornli.analysis.prediction import read_typed
from tensornli.base.errors import DataWarning, InputError
from tensornli.data.examples import GIVEN, Dataset, Example
from tensornli.data.formats.options import Reading
from tensornli.data.formats.sentences import DEFAULT_RULE
from tensornli.data.inference_labels import inference_label
from tensornli.logic.verdict import ENTAILMENT
from tensornli.tasks.english.probe import EnglishProbe
from tensornli.training.run import Run


def takes_english(labels: tuple[str, ...]) -> bool:
    """Says whether a network's labels are entailment and its alternatives, in any spelling."""
    meanings = list(map(inference_label, labels))
    return all(meanings) and ENTAILMENT in meanings


def require_english(run: Run) -> None:
    """Raises unless a run can take a probe in English."""
    if run.arity != 2 or not takes_english(run.labels):
        hint = "; train it with --label_names" if run.labels[0].isdigit() else ""
        raise InputError(
            f"{run.folder}: a probe in English needs a run on entailment, neutral and contradiction, such as "
            f"one on `generate --task=english`; this run has {', '.join(run.labels)}{hint}"
        )


def answer_trees(run: Run, pairs: Dataset) -> Answers:
    """Gives each seed's answers, under the run's own labels."""
    pairs = run.network.respell(pairs)
    probabilities = special.softmax(np.array(list(run.logits(pairs).values()), np.float64), axis=2)
    predicted = np.array(run.labels)[probabilities.argmax(axis=2)]
    return Answers(describe_run(run), run.labels, predicted, probabilities, run.trained_on(pairs))


def answer_english(run: Run, probe: EnglishProbe) -> Answers:
    """Gives the pairs such trees as the run's training data had, and spells its answers as the probe does."""
    require_english(run)
    reading = Reading()
    if run.trees == GIVEN and not run.lexicon:
        reading = Reading(trees=DEFAULT_RULE, brackets="text")
        if run.network.classifier.input_form.sees_brackets:
            message = (
                f"{run.folder}: was trained on the trees of its files, and gets {DEFAULT_RULE} ones here"
            )
            warnings.warn(message, DataWarning, stacklevel=2)
    examples = []
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # Once was enough.
        for pair in probe.pairs:
            place = f"{probe.name}: id {pair.id}"
            trees = (read_typed(run, text, place, reading) for text in (pair.premise, pair.hypothesis))
            examples.append(Example(run.labels[0], next(trees), next(trees)))  # Any label will do.
    pairs = Dataset(tuple(examples), probe.name)
    run.vocabulary.warn_of_missing(pairs.words, probe.name)
    answers = answer_trees(run, pairs)
    labels = tuple(inference_label(label) or label for label in run.labels)
    assert answers.probabilities is not None
    return replace(answers, labels=labels, predicted=np.array(labels)[answers.probabilities.argmax(axis=2)])
