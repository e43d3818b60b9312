"""The one scorer of probes. It starts from answers, so it does not care who gave them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from math import comb

import numpy as np
from jaxtyping import Bool, Float, Shaped

from tensornli.analysis.answering.answers import Answers
from tensornli.analysis.metrics import summarise
from tensornli.analysis.probe_results import AnsweredPair, MainScores, ProbeResult
from tensornli.analysis.resampling import share_interval
from tensornli.base.errors import InputError
from tensornli.data.examples import NO_LABEL
from tensornli.logic.verdict import ENTAILMENT, NON_ENTAILMENT
from tensornli.tasks.probes import CONTROL, ENTAILING, GIVEN, LAW, SANITY, Probe
from tensornli.training.results import Summary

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
