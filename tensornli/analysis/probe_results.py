"""What `probe` gives, whatever the model. Shares are fractions."""

from __future__ import annotations

from typing import NotRequired, TypedDict, final

from tensornli.tasks.english.baselines import ProbeBaselines
from tensornli.training.results import RunDescription, Summary

LEAST_SANITY = 0.9  # A model that gets fewer of the sanity items right has no verdict on the laws.


class MainScores(TypedDict):
    """The main scores of some pairs. A summary is `None` if it has no pair to score.

    Attributes:
        pairs: How many of the law's pairs were scored.
        sets: How many sets of a law pair and its control were. Probes on trees have none.
        ranked: The share of the sets whose law pair has the higher probability of entailment. A tie is
            a half.
        both: The share of the sets whose law pair is called entailment, and whose control is
            answered otherwise.
        success: The share of the law's pairs predicted `<`, `>` or `=` or, in English, `entailment`.
        control: The share of the control pairs predicted so, or left unanswered. Lower is better.
        chance: What uniform guessing among the model's own labels gets on those four, and on `exact`.
        answered: How many of the answers to the law's pairs and the controls were each label, in all seeds.
        unanswered: How many were no label at all.
    """

    pairs: int
    sets: int
    ranked: Summary | None
    both: Summary | None
    success: Summary | None
    control: Summary | None
    chance: dict[str, float]
    answered: dict[str, int]
    unanswered: int


class AnsweredPair(TypedDict):
    """A pair with a model's answer.

    Attributes:
        prediction: The commonest answer among the seeds, or `-` if it is no label.
        per_seed: The answer of each seed that did not diverge.
        probabilities: Each label's mean probability, if the model gave any.
        trained_on: Whether the run was trained or validated on it.
        reason: For a failure: the proof of the entailment, or the countermodel of the control.
    """

    id: str
    law: str
    kind: str
    pattern: str
    premise: str
    hypothesis: str
    label: str
    prediction: str
    per_seed: list[str]
    probabilities: dict[str, float] | None
    trained_on: bool
    reason: NotRequired[str]


@final
class ProbeResult(MainScores, RunDescription):
    """A model's answers to a probe, beside the keys of `MainScores` and `RunDescription`.

    With the seven relations an interval is over the seeds. In English it is over the templates too.

    Attributes:
        probe: The probe's name, or its file.
        control_pairs: How many control pairs were scored.
        control_exact: The share of the control pairs given their very label, which is `#` or `neutral`.
        sanity: The share of the whole probe's sanity items that are rightly called entailment or not.
        entailment: The share of the law's pairs predicted `<`, `>` or `entailment`.
        equivalence: The share predicted `=`, if the model has that answer.
        exact: The share given the sound label.
        consistency: For a rule of inference: `exact`, among the pairs whose premises the seed got right.
        predicted: The share of the law's pairs given each label.
        control_predicted: The share of the control pairs given each label.
        mass: Each label's mean probability on the law's pairs, if the model gave any.
        patterns: `success`, for each pattern of the law. With several laws, each is a pattern.
        exact_patterns: `exact`, for each pattern.
        control_patterns: `control`, for each pattern.
        trained_on: How many of the law's pairs the run was trained or validated on.
        control_trained_on: How many of the control pairs it was trained or validated on.
        trained_left_out: Whether those pairs were left out of the scores.
        revision: For a pretrained model: its commit on the hub, or else a checksum of its weights.
        verdict: In English: `told apart`, `not shown when matched`, `not shown` or `reversed`.
            It is `None` with under six sets, or if the model fails the sanity items.
        by: In English: the main scores for each `pattern`, `form`, `depth` and `vocabulary`, and under
            `words` for the sets whose pairs are `matched` in length, shared words and negations.
        baselines: In English: how well the law's pairs can be told from the controls without logic.
        failures: In English: the worst wrong answers.
        probes: If it has several laws, the result for each.
        answers: If they were asked for, all the pairs.
    """

    probe: str
    control_pairs: int
    control_exact: Summary | None
    sanity: Summary | None
    entailment: Summary
    equivalence: Summary | None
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
    revision: str | None
    verdict: NotRequired[str | None]
    by: NotRequired[dict[str, dict[str, MainScores]]]
    baselines: NotRequired[ProbeBaselines]
    failures: NotRequired[list[AnsweredPair]]
    probes: NotRequired[list[ProbeResult]]
    answers: NotRequired[list[AnsweredPair]]
