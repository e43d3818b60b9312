"""Whether a model follows a logical law: its answers to a probe, against those to the control."""

from __future__ import annotations

from typing import Any

from tensornli.analysis.answering.models import AnyModel, as_model
from tensornli.analysis.probe_findings import probe_result
from tensornli.analysis.probe_results import ProbeResult
from tensornli.analysis.probe_scores import Scorer
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.files import PathLike
from tensornli.data.formats.options import Reading
from tensornli.data.tables.frames import Frame
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.tasks.english.drawing import Sampling
from tensornli.tasks.probe_lookup import find_probe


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
            control. `all` is every law.
        oracle: Checks the labels of a file of trees. The default knows the words of the logic tasks.
        seed: In English: chooses the sample.
        max_pairs: In English: how many pairs, with the controls but without the sanity items. By default,
            96 for each law.
        vocabulary: In English: `ordinary`, `nonsense` or `implausible`. By default, all three.
        lexicon: In English: your own words, or their file. By default, a run's own.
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
    model, sampling = as_model(run, reading.label_names), Sampling.of(seed, max_pairs, vocabulary, lexicon)
    chosen = find_probe(name, [model.subject], sampling, model.own_reading(reading), oracle)
    return probe_result(chosen.name, Scorer(chosen, model.answer(chosen)), every_pair)
