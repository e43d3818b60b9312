"""What `probe` gives, whatever the model. Shares are fractions."""

from __future__ import annotations

from typing import NotRequired, TypedDict, final

from tensornli.analysis.evaluation import RunDescription
from tensornli.tasks.english.baselines import ProbeBaselines
from tensornli.training.results import Summary


class MainScores(TypedDict):
    """The three figures of `ProbeResult` for some of its pairs, and the number of those."""

    pairs: int
    success: Summary | None
    control: Summary | None
    both: Summary | None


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
class ProbeResult(RunDescription):
    """A model's answers to a probe, beside the keys of `RunDescription`.

    A summary is `None` if it has no pair to score. With the seven relations its interval is over the seeds.
    In English it is over the templates too.

    Attributes:
        probe: The probe's name, or its file.
        pairs: How many of the law's pairs were scored.
        control_pairs: How many control pairs were scored.
        success: The share of the law's pairs predicted `<`, `>` or `=` or, in English, `entailment`.
        control: That share of the control pairs, whose right answer is `#` or `neutral`.
        control_exact: The share of the control pairs given that answer.
        both: In English, the share of the sets whose law pair and control are both right.
        unanswered: How many answers were no label at all. They count as wrong.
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
        by: In English: under `pattern`, `depth` and `vocabulary`, the main scores for each value.
        baselines: In English: how well the law's pairs can be told from the controls without logic.
        failures: In English: the worst wrong answers.
        probes: If it has several laws, the result for each.
        answers: If they were asked for, all the pairs.
    """

    probe: str
    pairs: int
    control_pairs: int
    success: Summary
    control: Summary | None
    control_exact: Summary | None
    both: Summary | None
    unanswered: int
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
    by: NotRequired[dict[str, dict[str, MainScores]]]
    baselines: NotRequired[ProbeBaselines]
    failures: NotRequired[list[AnsweredPair]]
    probes: NotRequired[list[ProbeResult]]
    answers: NotRequired[list[AnsweredPair]]
