"""`probe`: whether a model, which may be one of our runs, follows a logical law.

Probing an outside model must not load JAX, so whatever a run needs is imported where it is used.
"""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy import special

from tensornli.errors import DataWarning, InputError
from tensornli.io.formats import Reading
from tensornli.io.labels import inference_label
from tensornli.io.records import Frame
from tensornli.io.sentences import DEFAULT_RULE
from tensornli.io.text import PathLike
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.probes.answers import AnswerFunction, Answers, FunctionModel, ProbedModel
from tensornli.probes.drawing import Sampling
from tensornli.probes.lookup import Subject, find_probe
from tensornli.probes.probe import Probe
from tensornli.probes.scores import ProbeResult, Scorer, probe_result
from tensornli.tasks.ladder import Steps
from tensornli.trees.examples import GIVEN, Dataset, Example

if TYPE_CHECKING:
    from tensornli.runs.run import Run


class RunModel(ProbedModel):
    """A run, each of whose seeds answers."""

    def __init__(self, run: Run) -> None:
        self.run, self.name = run, run.name

    @property
    def subject(self) -> Subject:
        return Subject(self.name, self.run.labels, self.run.vocabulary, self.run.lexicon, self.run.arity)

    def answer(self, probe: Probe) -> Answers:
        from tensornli.runs.run import describe_run

        run = self.run
        pairs = run.network.respell(Dataset(probe.trees or self._parsed(probe), probe.name))
        probabilities = special.softmax(np.array(list(run.logits(pairs).values()), np.float64), axis=2)
        labels = tuple(inference_label(label) or label for label in run.labels)
        predicted = np.array(labels)[probabilities.argmax(axis=2)]
        return Answers(describe_run(run), labels, labels, predicted, probabilities, run.trained_on(pairs))

    def _parsed(self, probe: Probe) -> tuple[Example, ...]:
        """Parses pairs in English into such trees as the run's training data had."""
        from tensornli.analysis.prediction import read_typed

        run, reading = self.run, Reading()
        if run.trees == GIVEN and not run.lexicon:
            reading = Reading(trees=DEFAULT_RULE, brackets="text")
            if run.network.input_form.sees_brackets:
                message = f"was trained on the trees of its files, and gets {DEFAULT_RULE} ones here"
                warnings.warn(f"{self.name}: {message}", DataWarning, stacklevel=2)
        examples = []
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # One warning below covers all.
            for pair in probe.pairs:
                place = f"{probe.name}: id {pair.id}"
                trees = (read_typed(run, text, place, reading) for text in (pair.premise, pair.hypothesis))
                examples.append(Example(run.labels[0], next(trees), next(trees)))  # Any label will do.
        run.vocabulary.warn_of_missing(Dataset(tuple(examples)).words, probe.name)
        return tuple(examples)


AnyModel: TypeAlias = "Run | ProbedModel | AnswerFunction"


def as_model(given: AnyModel, label_names: str = "") -> ProbedModel:
    """Wraps a function or a run."""
    if isinstance(given, ProbedModel):
        return given
    if callable(given):
        return FunctionModel(given, label_names)
    from tensornli.runs.run import Run

    if not isinstance(given, Run):
        raise InputError(
            "a model must be a run, a function of premises and hypotheses, tensornli.Pretrained(NAME) or "
            f"tensornli.Predictions(FILE), not {type(given).__name__}"
        )
    return RunModel(given)


def probe(
    run: AnyModel,
    name: PathLike | Frame = "de_morgan",
    oracle: Oracle | None = None,
    *,
    seed: int = 0,
    max_pairs: int | None = None,
    vocabulary: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
    steps: Steps | None = None,
    distractors: int | None = None,
    logic: str | None = None,
    every_pair: bool = False,
    **options: Any,
) -> ProbeResult:
    """Tests whether a model follows a logical law, against a control of pairs that only look like it.

    `success` means little unless it is well above `control`. A run on the seven relations gets the probe as
    trees, and any other model gets it in English. Pairs that a run was trained on are left out, except from
    the thesis's own De Morgan test, which is always scored whole.

    Args:
        run: A run, a `Pretrained`, a `Predictions`, or a function. The function gets a list of premises and
            a list of hypotheses. For each pair it returns a label, a dict of probabilities, or a row of them
            in the order of `label_names`.
        name: A probe's name, or a file or a data frame of pairs. Among trees, the rows labelled `#` are the
            control. `all` is every law, and `ladder` has longer and longer proofs.
        oracle: Checks the labels of a file of trees. The default knows the words of the logic tasks.
        seed: In English: chooses the sample.
        max_pairs: In English: how many pairs, with the controls but without the sanity items. By default,
            96 for each law, or for each number of steps.
        vocabulary: In English: `ordinary`, `nonsense` or `implausible`. By default, all three.
        lexicon: In English: your own words, or their file. By default, a run's own.
        steps: For the ladder: the longest proof, by default 8, or a list of lengths. It, `distractors` and
            `logic` are as for `problems`.
        every_pair: Whether to list every pair with its answer, under `answers`.
        **options: How to read a file, as for `read_pairs`. `label_names` is also for a function's answers.

    Returns:
        The shares of the law's pairs and of the control pairs that get each answer.

    Examples:
        >>> found = probe(lambda premises, _: ["entailment"] * len(premises), "modus_ponens", max_pairs=8)
        >>> [found[score]["mean"] for score in ("success", "control", "both", "sanity")]
        [1.0, 1.0, 0.0, 0.5]
    """
    reading = Reading.of(**options)
    model = as_model(run, reading.label_names)
    if isinstance(model, RunModel):  # A probe's file is read as the run's training data was.
        reading = model.run.network.own_reading(reading)
    sampling = Sampling.of(seed, max_pairs, vocabulary, lexicon, steps, distractors, logic)
    pairs = find_probe(name, [model.subject], sampling, reading, oracle)
    return probe_result(pairs.name, Scorer(pairs, model.answer(pairs)), every_pair)
