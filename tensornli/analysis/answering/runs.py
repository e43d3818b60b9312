"""The answers of one of our runs."""

from __future__ import annotations

import warnings

import numpy as np
from scipy import special

from tensornli.analysis.answering.answers import Answers, Model
from tensornli.analysis.evaluation import describe_run
from tensornli.analysis.prediction import read_typed
from tensornli.base.errors import DataWarning
from tensornli.data.examples import GIVEN, Dataset, Example
from tensornli.data.formats.options import Reading
from tensornli.data.formats.sentences import DEFAULT_RULE
from tensornli.data.inference_labels import inference_label
from tensornli.tasks.probe_lookup import Subject
from tensornli.tasks.probes import Probe
from tensornli.training.run import Run


class RunModel(Model):
    """A run, each of whose seeds answers."""

    def __init__(self, run: Run) -> None:
        self.run, self.name = run, str(run.folder)

    @property
    def subject(self) -> Subject:
        return Subject(self.name, self.run.labels, self.run.vocabulary, self.run.lexicon, self.run.arity)

    def own_reading(self, reading: Reading) -> Reading:
        return self.run.network.own_reading(reading)

    def answer(self, probe: Probe) -> Answers:
        run = self.run
        pairs = run.network.respell(Dataset(probe.trees or self._parsed(probe), probe.name))
        probabilities = special.softmax(np.array(list(run.logits(pairs).values()), np.float64), axis=2)
        labels = tuple(inference_label(label) or label for label in run.labels)
        predicted = np.array(labels)[probabilities.argmax(axis=2)]
        return Answers(describe_run(run), labels, labels, predicted, probabilities, run.trained_on(pairs))

    def _parsed(self, probe: Probe) -> tuple[Example, ...]:
        """Gives pairs in English such trees as the run's training data had."""
        run, reading = self.run, Reading()
        if run.trees == GIVEN and not run.lexicon:
            reading = Reading(trees=DEFAULT_RULE, brackets="text")
            if run.network.classifier.input_form.sees_brackets:
                message = (
                    f"{self.name}: was trained on the trees of its files, and gets {DEFAULT_RULE} ones here"
                )
                warnings.warn(message, DataWarning, stacklevel=2)
        examples = []
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # One warning below covers all.
            for pair in probe.pairs:
                place = f"{probe.name}: id {pair.id}"
                trees = (read_typed(run, text, place, reading) for text in (pair.premise, pair.hypothesis))
                examples.append(Example(run.labels[0], next(trees), next(trees)))  # Any label will do.
        run.vocabulary.warn_of_missing(Dataset(tuple(examples)).words, probe.name)
        return tuple(examples)
