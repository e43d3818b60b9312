"""Whether a trained run follows a logical law: its answers to a probe, against those to the control."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, final

import numpy as np
from jaxtyping import Bool, Shaped
from scipy import special

from tensornli.analysis.evaluation import RunDescription, describe_run
from tensornli.analysis.metrics import summarise
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.examples import Dataset
from tensornli.data.formats.options import Reading
from tensornli.data.tables.frames import Frame
from tensornli.logic.oracle import Oracle
from tensornli.logic.relations import RELATIONS
from tensornli.tasks.probe_lookup import find_probe
from tensornli.tasks.probes import ENTAILING
from tensornli.training.results import Summary
from tensornli.training.run import Run


@final
class ProbeResult(RunDescription):
    """A run's answers to a probe, beside the keys of `RunDescription`.

    The control's summaries are `None` if it has no pair to score.

    Attributes:
        probe: The probe's name, or its file.
        pairs: How many of the law's pairs were scored.
        control_pairs: How many control pairs were scored.
        success: The share of the law's pairs predicted `<`, `>` or `=`.
        control: That share of the control pairs, whose right answer is `#`.
        entailment: The share of the law's pairs predicted `<` or `>`.
        equivalence: The share predicted `=`.
        exact: The share given the sound label.
        consistency: For a rule of inference: `exact`, among the pairs whose premises the seed got right.
        predicted: The share of the law's pairs given each label.
        control_predicted: The share of the control pairs given each label.
        mass: Each label's mean probability on the law's pairs.
        patterns: `success`, for each pattern of the law.
        exact_patterns: `exact`, for each pattern.
        control_patterns: `control`, for each pattern.
        trained_on: How many of the law's pairs the run was trained or validated on.
        control_trained_on: How many of the control pairs it was trained or validated on.
        trained_left_out: Whether those pairs were left out of the scores.
    """

    probe: str
    pairs: int
    control_pairs: int
    success: Summary
    control: Summary | None
    entailment: Summary
    equivalence: Summary
    exact: Summary
    consistency: Summary | None
    predicted: dict[str, Summary]
    control_predicted: dict[str, Summary | None]
    mass: dict[str, Summary]
    patterns: dict[str, Summary]
    exact_patterns: dict[str, Summary]
    control_patterns: dict[str, Summary]
    trained_on: int
    control_trained_on: int
    trained_left_out: bool


@explains_wrong_arguments
def probe(
    run: Run, name: PathLike | Frame = "de_morgan", oracle: Oracle | None = None, **options: Any
) -> ProbeResult:
    """Tests whether a run follows a logical law, against a control of pairs that only look like it.

    `success` means little unless it is well above `control`. Pairs that the run was trained on are
    left out, except from the thesis's own De Morgan test, which is always scored whole.

    Args:
        run: A run that was trained on the seven relations.
        name: A probe's name, or a file or a data frame of pairs, in which the rows labelled `#` are the
            control.
        oracle: Checks the labels of a file. The default knows the words of the logic tasks.
        **options: How to read a file, as for `read_pairs`.

    Returns:
        The shares of the law's pairs and of the control pairs that get each answer, over seeds.
    """
    reading = run.network.own_reading(Reading.of(**options))
    name, chosen = find_probe(name, run.labels, run.vocabulary, str(run.folder), oracle, reading, run.lexicon)
    law = _Answers(run, chosen.pairs, score_seen=chosen.fixed)
    control = _Answers(run, chosen.control, score_seen=chosen.fixed)
    if not law.scored.any():
        raise InputError(f"{run.folder}: was trained on every pair of {name}, so that probes nothing")
    if chosen.fixed and law.seen.any():
        message = f"{run.folder}: was trained on {law.seen.sum()} pairs of {name}"
        warnings.warn(message, DataWarning, stacklevel=3)
    premises_right = [_Answers(run, premises, score_seen=True).right for premises in chosen.given]
    return {
        "probe": name,
        "pairs": int(law.scored.sum()),
        "control_pairs": int(control.scored.sum()),
        "success": law.mean(law.among(*ENTAILING)),
        "control": control.mean_if_any(control.among(*ENTAILING)),
        "entailment": law.mean(law.among("<", ">")),
        "equivalence": law.mean(law.among("=")),
        "exact": law.mean(law.right),
        "consistency": law.mean_if_any(law.right, np.all(premises_right, axis=0)) if premises_right else None,
        "predicted": {label: law.mean(law.among(label)) for label in RELATIONS},
        "control_predicted": {label: control.mean_if_any(control.among(label)) for label in RELATIONS},
        "mass": {label: law.mean(law.probabilities[..., n]) for n, label in enumerate(RELATIONS)},
        "patterns": law.mean_by_pattern(law.among(*ENTAILING), chosen.patterns),
        "exact_patterns": law.mean_by_pattern(law.right, chosen.patterns),
        "control_patterns": control.mean_by_pattern(control.among(*ENTAILING), chosen.control_patterns),
        "trained_on": int(law.seen.sum()),
        "control_trained_on": int(control.seen.sum()),
        "trained_left_out": not chosen.fixed,
        **describe_run(run),
    }


class _Answers:
    """What the seeds that did not diverge say of some pairs.

    Attributes:
        seen: For each pair, whether the run was trained on it.
        scored: For each pair, whether it counts in the means.
        probabilities: Those of each seed, pair and relation.
        right: For each seed and pair, whether the answer is the pair's label.
    """

    def __init__(self, run: Run, pairs: Dataset, score_seen: bool) -> None:
        pairs = run.network.respell(pairs)
        self.seen = run.trained_on(pairs)
        self.scored = np.ones(len(pairs), bool) if score_seen else ~self.seen
        # An empty control cannot be batched. One seed with no answers stands in for all of them.
        logits = run.logits(pairs) if len(pairs) else {0: np.zeros((0, len(RELATIONS)))}
        self._all_seeds, self._answering_seeds = run.seeds, list(logits)
        self.probabilities = special.softmax(np.array(list(logits.values()), np.float64), axis=2)
        self._predicted = np.array(RELATIONS)[self.probabilities.argmax(axis=2)]
        self.right = self._predicted == np.array([example.label for example in pairs], str)

    def among(self, *labels: str) -> Bool[np.ndarray, "seeds pairs"]:
        """Says whether each answer is one of these labels."""
        return np.isin(self._predicted, labels)

    def mean(self, values: Shaped[np.ndarray, "seeds pairs"]) -> Summary:
        """Summarises each seed's mean over the scored pairs, of which there must be some."""
        summary = self.mean_if_any(values)
        assert summary is not None
        return summary

    def mean_if_any(
        self, values: Shaped[np.ndarray, "seeds pairs"], where: Bool[np.ndarray, "... pairs"] | bool = True
    ) -> Summary | None:
        """Summarises the means over the scored pairs that `where` picks, for the seeds that have any."""
        picked = np.broadcast_to(self.scored & where, values.shape)
        means = {
            seed: row[mask].mean()
            for seed, row, mask in zip(self._answering_seeds, values, picked, strict=True)
            if mask.any()
        }
        return summarise(means, self._all_seeds) if means else None

    def mean_by_pattern(
        self, values: Bool[np.ndarray, "seeds pairs"], patterns: Sequence[str]
    ) -> dict[str, Summary]:
        """Summarises the means within each pattern that has a scored pair. `patterns` names each pair's."""
        of_pair = np.array(patterns)
        summaries = {name: self.mean_if_any(values, of_pair == name) for name in sorted(set(patterns))}
        return {name: summary for name, summary in summaries.items() if summary}
