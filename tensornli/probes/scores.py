"""What `probe` gives, whatever the model. Shares are fractions.

The one scorer of probes. It starts from answers, so it does not care who gave them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from math import comb
from typing import NotRequired, TypedDict, final

import numpy as np
from jaxtyping import Bool, Float, Shaped

from tensornli.errors import InputError
from tensornli.probes.answers import Answers
from tensornli.probes.drawing import ProbeBaselines
from tensornli.probes.probe import CONTROL, GIVEN, LAW, SANITY, Probe
from tensornli.stats import RunDescription, Summary, share_interval, summarise
from tensornli.tasks.languages import ENTAILING
from tensornli.trees.examples import ENTAILMENT, NO_LABEL, NON_ENTAILMENT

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


_ENTAILING = (*ENTAILING, ENTAILMENT)
_NEARLY_CERTAIN = 0.9999

Values = Shaped[np.ndarray, "seeds pairs"]
Chosen = Bool[np.ndarray, "... pairs"]


class Scorer:
    """A probe, with a model's answers to it.

    Attributes:
        scored: Whether each pair counts. One that the model was trained on does not, unless its law is fixed.
        passes: For each seed and pair, whether the answer says rightly whether it is an entailment.
        templates: A number for each pair's template. A pair without one goes with its set, or stands alone.
        sets: The numbers of the law pairs and of the controls in each set that has both, under its first.
        main: For `ranked`, `both`, `success` and `control`: the value for each seed and pair, and the pairs
            that count. A set's value stands at its first law pair.
    """

    def __init__(self, probe: Probe, answers: Answers) -> None:
        self.probe, self.pairs, self.answers = probe, probe.pairs, answers
        self._kinds, labels = self.column("kind"), self.column("label")
        self.scored = ~answers.seen | np.isin(self.column("law"), list(probe.fixed))
        entails, unanswered = self._among(*_ENTAILING), self._among(NO_LABEL)
        self.passes = ~unanswered & (entails == np.isin(labels, _ENTAILING))
        is_two_way = self._among(NON_ENTAILMENT) | (labels == NON_ENTAILMENT)
        self._exact = (answers.predicted == labels) | (is_two_way & self.passes)
        keys = [(pair.law, pair.template or pair.set or pair.id) for pair in self.pairs]
        numbers = {key: n for n, key in enumerate(sorted(set(keys)))}  # So their order changes no resample.
        self.templates = np.array([numbers[key] for key in keys])

        self._members: dict[tuple[str, str, str], list[int]] = {}
        for number, pair in enumerate(self.pairs):
            if pair.set:
                self._members.setdefault((pair.kind, pair.law, pair.set), []).append(number)
        self.sets = {x[0]: (x, y) for x, y in self._groups(CONTROL) if self.scored[x + y].all()}
        leads_a_set = np.isin(np.arange(len(self.pairs)), list(self.sets))
        has_probabilities = answers.probabilities is not None and ENTAILMENT in answers.labels
        self.main: dict[str, tuple[Values, Chosen]] = {
            "ranked": (self._ranked() if has_probabilities else entails, leads_a_set & has_probabilities),
            "both": (self._of_sets(lambda law, control: self.passes[:, law + control].all(1)), leads_a_set),
            "success": (entails, self._of_kind(LAW)),
            "control": (entails | unanswered, self._of_kind(CONTROL)),
        }

    def column(self, field: str) -> Shaped[np.ndarray, "pairs"]:
        """Gives one field of every pair, as text. It is empty where a pair has none."""
        return np.array(
            ["" if (value := getattr(pair, field)) is None else str(value) for pair in self.pairs]
        )

    def result(self, name: str, chosen: Chosen, by: str) -> ProbeResult:
        """Scores the chosen pairs as a probe of this name. The field `by` gives their patterns."""
        answers, patterns, entails = self.answers, self.column(by), self.main["success"][0]
        law, control, seen = (
            self._of_kind(LAW) & chosen,
            self._of_kind(CONTROL) & chosen,
            answers.seen & chosen,
        )
        if not law.any():
            raise InputError(
                f"{answers.description['model']} was trained on every pair of {name}, so that probes nothing"
            )

        def of_law(values: Values) -> Summary:
            summary = self.mean(values, law)
            assert summary is not None
            return summary

        def by_pattern(values: Values, where: Chosen) -> dict[str, Summary]:
            found = {x: self.mean(values, where & (patterns == x)) for x in sorted(set(patterns[where]))}
            return {str(each): summary for each, summary in found.items() if summary and each}

        probabilities = answers.probabilities
        masses = {} if probabilities is None else dict(zip(answers.labels, probabilities.T, strict=True))
        return {
            "probe": name,
            **self.main_scores(chosen),
            "control_pairs": int(control.sum()),
            "control_exact": self.mean(self._exact, control),
            "sanity": self.mean(self.passes, self._of_kind(SANITY)),
            "entailment": of_law(self._among("<", ">", ENTAILMENT)),
            "equivalence": of_law(self._among("=")) if "=" in answers.labels else None,
            "exact": of_law(self._exact),
            "consistency": self.mean(self._exact, law & self._given_right),
            "predicted": {label: of_law(self._among(label)) for label in answers.labels},
            "control_predicted": {label: self.mean(self._among(label), control) for label in answers.labels},
            "mass": {label: of_law(mass.T) for label, mass in masses.items()},
            "patterns": by_pattern(entails, law),
            "exact_patterns": by_pattern(self._exact, law),
            "control_patterns": by_pattern(self.main["control"][0], control),
            "trained_on": int(np.sum(seen & (self._kinds == LAW))),
            "control_trained_on": int(np.sum(seen & (self._kinds == CONTROL))),
            "trained_left_out": self.probe.fixed.isdisjoint(self.column("law")[chosen]),
            "revision": answers.revision,
            **answers.description,
        }

    def main_scores(self, chosen: Chosen) -> MainScores:
        """Gives the main scores of the chosen pairs, with what is needed to read them."""
        ranked, both, success, control = (self.mean(x, where & chosen) for x, where in self.main.values())
        counted = (self._of_kind(LAW) | self._of_kind(CONTROL)) & chosen
        said = self.answers.predicted[:, counted]
        own = self.answers.own_labels
        guess, sizes = sum(label in _ENTAILING for label in own) / len(own), self.set_sizes(chosen)
        chance = {"success": guess, "control": guess, "exact": 1 / len(own)}
        if sizes:
            chance["both"] = float(np.mean([guess**x * (1 - guess) ** y for x, y in sizes]))
            chance["ranked"] = float(np.mean([1 / comb(x + y, x) for x, y in sizes]))
        return MainScores(
            pairs=int(np.sum(self._of_kind(LAW) & chosen)),
            sets=len(sizes),
            ranked=ranked,
            both=both,
            success=success,
            control=control,
            chance=chance,
            answered={label: int(np.sum(said == label)) for label in self.answers.labels},
            unanswered=int(np.sum(said == NO_LABEL)),
        )

    def set_sizes(self, chosen: Chosen) -> list[tuple[int, int]]:
        """Lists the numbers of law pairs and of controls in each chosen set."""
        return [(len(law), len(control)) for first, (law, control) in self.sets.items() if chosen[first]]

    def mean(self, values: Values, where: Chosen) -> Summary | None:
        """Summarises each seed's mean over the pairs that `where` picks, for the seeds that have any."""
        picked = np.broadcast_to(where, values.shape)
        rows = zip(self.answers.seeds, values, picked, strict=True)
        means = {seed: row[mask].mean() for seed, row, mask in rows if mask.any()}
        if not means:
            return None
        summary = summarise(means, self.answers.description["seeds"])
        if not self.probe.trees:
            summary["ci95"] = share_interval(values[:, where], self.templates[where])
        return summary

    def answered(self, number: int) -> AnsweredPair:
        """Describes one pair with its answer."""
        pair, answers = self.pairs[number], self.answers
        per_seed = answers.predicted[:, number].tolist()
        shares = (
            None if answers.probabilities is None else answers.probabilities[:, number].mean(axis=0).tolist()
        )
        return AnsweredPair(
            id=pair.id,
            law=pair.law,
            kind=pair.kind,
            pattern=pair.pattern,
            premise=pair.premise,
            hypothesis=pair.hypothesis,
            label=pair.label,
            prediction=Counter(per_seed).most_common(1)[0][0],
            per_seed=per_seed,
            probabilities=None if shares is None else dict(zip(answers.labels, shares, strict=True)),
            trained_on=bool(answers.seen[number]),
        )

    def _among(self, *labels: str) -> Bool[np.ndarray, "seeds pairs"]:
        return np.isin(self.answers.predicted, labels)

    def _of_kind(self, kind: str) -> Bool[np.ndarray, "pairs"]:
        return self.scored & (self._kinds == kind)

    def _groups(self, kind: str) -> list[tuple[list[int], list[int]]]:
        """Lists the law pairs of each set, beside its pairs of another kind, if it has any."""
        return [
            (pairs, self._members[kind, law, its_set])
            for (its_kind, law, its_set), pairs in self._members.items()
            if its_kind == LAW and (kind, law, its_set) in self._members
        ]

    def _of_sets(self, score: Callable[[list[int], list[int]], Shaped[np.ndarray, "seeds"]]) -> Values:
        values = np.zeros(self.answers.predicted.shape)
        for first, (law, control) in self.sets.items():
            values[:, first] = score(law, control)
        return values

    def _ranked(self) -> Values:
        """Gives a point to a law pair with its set's highest probability of entailment. Equals share it."""
        probabilities, column = self.answers.probabilities, self.answers.labels.index(ENTAILMENT)
        assert probabilities is not None
        entailment, rest = probabilities[..., column], np.delete(probabilities, column, axis=2).sum(axis=2)
        # Close to 1 a probability is rounded to it, while those of the other labels keep their digits.
        with np.errstate(divide="ignore"):
            strength = np.where(entailment > _NEARLY_CERTAIN, -np.log(rest), entailment)

        def score(law: list[int], control: list[int]) -> Float[np.ndarray, "seeds"]:
            least, rivals = strength[:, law].min(axis=1, keepdims=True), strength[:, control]
            return (least >= rivals).all(axis=1) / (1 + (least == rivals).sum(axis=1))

        return self._of_sets(score)

    @cached_property
    def _given_right(self) -> Bool[np.ndarray, "seeds pairs"]:
        """Picks the conclusions of a rule whose premises a seed got right."""
        right = np.zeros(self.answers.predicted.shape, bool)
        for law, given in self._groups(GIVEN):
            right[:, law] = self._exact[:, given].all(axis=1, keepdims=True)
        return right
