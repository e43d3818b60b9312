"""Whether a model follows a logical law: its answers to a probe, against those to the control."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensornli.analysis.answering.models import AnyModel, as_model, ask, sampling_for
from tensornli.analysis.answering.runs import answer_trees, takes_english
from tensornli.analysis.english_scores import english_result
from tensornli.analysis.probe_results import ProbeResult
from tensornli.analysis.probe_scores import Scorer
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.examples import Dataset
from tensornli.data.formats.options import Reading
from tensornli.data.tables.frames import Frame
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.tasks.english.drawing import Sampling
from tensornli.tasks.english.lookup import find_english_probe
from tensornli.tasks.english.probe import CONTROL, LAW, ProbePair
from tensornli.tasks.probe_lookup import find_probe
from tensornli.tasks.probes import Probe
from tensornli.training.run import Run


@explains_wrong_arguments
def probe(
    run: AnyModel,
    name: PathLike | Frame = "de_morgan",
    oracle: Oracle | None = None,
    *,
    seed: int = 0,
    max_pairs: int | None = None,
    vocabulary: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
    every_pair: bool = False,
    **options: Any,
) -> ProbeResult:
    """Tests whether a model follows a logical law, against a control of pairs that only look like it.

    `success` means little unless it is well above `control`. A run on the seven relations gets the probe as
    trees, and any other model gets it in English. Pairs that a run was trained on are left out, except from
    the thesis's own De Morgan test, which is always scored whole.

    Args:
        run: A run, a `Pretrained`, a `Predictions`, or a function. The function gets a list of premises and
            a list of hypotheses. For each pair it gives a label, a dict of probabilities, or a row of them
            in the order of `label_names`.
        name: A probe's name, or a file or a data frame of pairs. Among trees, the rows labelled `#` are the
            control. In English, `all` is every law.
        oracle: Checks the labels of a file of trees. The default knows the words of the logic tasks.
        seed: In English: chooses the sample.
        max_pairs: In English: how many pairs, with the controls. By default, 96 for each law.
        vocabulary: In English: `ordinary`, `nonsense` or `implausible`. By default, all three.
        lexicon: In English: your own words, or their file. By default, a run's own.
        every_pair: Whether to list every pair with its answer, under `answers`.
        **options: How to read a file, as for `read_pairs`. `label_names` is for a function's answers.

    Returns:
        The shares of the law's pairs and of the control pairs that get each answer.

    Examples:
        >>> found = probe(lambda premises, _: ["entailment"] * len(premises), "modus_ponens", max_pairs=8)
        >>> found["success"]["mean"], found["control"]["mean"], found["both"]["mean"]
        (1.0, 1.0, 0.0)
    """
    reading = Reading.of(**options)
    model, sampling = as_model(run, reading.label_names), Sampling.of(seed, max_pairs, vocabulary, lexicon)
    if isinstance(model, Run) and not takes_english(model.labels):
        if sampling != Sampling():
            raise InputError(
                f"{model.folder}: takes its probes as trees, which are a fixed sample; a seed, max_pairs, a "
                "vocabulary and lexicon= are for probes in English"
            )
        scorer, result = _probe_trees(model, name, oracle, model.network.own_reading(reading))
    else:
        chosen = find_english_probe(name, sampling_for([model], sampling), reading)
        scorer = Scorer(chosen.pairs, ask(model, chosen))
        result = english_result(chosen.name, scorer)
    if every_pair:
        result["answers"] = list(map(scorer.answered, range(len(scorer.pairs))))
    return result


def _probe_trees(
    run: Run, source: PathLike | Frame, oracle: Oracle | None, reading: Reading
) -> tuple[Scorer, ProbeResult]:
    name, chosen = find_probe(
        source, run.labels, run.vocabulary, str(run.folder), oracle, reading, run.lexicon
    )
    answers = answer_trees(run, Dataset((*chosen.pairs, *chosen.control), name))
    scorer = Scorer(list(_as_probe_pairs(name, chosen)), answers, score_seen=chosen.fixed)
    if not scorer.main["success"][1].any():
        raise InputError(f"{run.folder}: was trained on every pair of {name}, so that probes nothing")
    result = scorer.result(name)
    if chosen.fixed and result["trained_on"]:
        message = f"{run.folder}: was trained on {result['trained_on']} pairs of {name}"
        warnings.warn(message, DataWarning, stacklevel=4)
    if chosen.given:
        right = [answer_trees(run, each).predicted == [x.label for x in each] for each in chosen.given]
        premises_right = np.pad(np.all(right, axis=0), ((0, 0), (0, len(chosen.control))))
        result["consistency"] = scorer.mean(scorer.right, scorer.scored & premises_right)
    return scorer, result


def _as_probe_pairs(name: str, probe: Probe) -> Iterator[ProbePair]:
    for kind, examples, patterns in (
        (LAW, probe.pairs, probe.patterns),
        (CONTROL, probe.control, probe.control_patterns),
    ):
        for number, (example, pattern) in enumerate(zip(examples, patterns, strict=True), 1):
            texts = str(example.premise), str(example.hypothesis)
            yield ProbePair(f"{kind} {number}", *texts, example.label, kind, law=name, pattern=pattern)
