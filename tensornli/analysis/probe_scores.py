"""The one scorer of probes. It starts from answers, so it does not care who gave them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Shaped

from tensornli.analysis.answering.answers import Answers
from tensornli.analysis.metrics import summarise
from tensornli.analysis.probe_results import AnsweredPair, MainScores, ProbeResult
from tensornli.analysis.resampling import share_interval
from tensornli.base.errors import InputError
from tensornli.data.examples import NO_LABEL
from tensornli.logic.relations import RELATIONS
from tensornli.logic.verdict import ENTAILMENT, NEUTRAL, NON_ENTAILMENT
from tensornli.tasks.english.probe import LAW, ProbePair
from tensornli.tasks.probes import ENTAILING
from tensornli.training.results import Summary

MAIN_SCORES = ("success", "control", "both")

Values = Shaped[np.ndarray, "seeds pairs"]
Chosen = Bool[np.ndarray, "... pairs"]


class Scorer:
    """A probe's pairs, with a model's answers to them.

    Args:
        pairs: The law's pairs and the controls.
        answers: One for each.
        score_seen: Whether the pairs that the model was trained on count.

    Attributes:
        right: For each seed and pair, whether the answer is the pair's label.
        templates: A number for each pair's template. A pair without one goes with its set, or stands alone.
        main: For each of `MAIN_SCORES`, its value for each seed and pair, and the pairs that count.
    """

    def __init__(self, pairs: Sequence[ProbePair], answers: Answers, score_seen: bool = False) -> None:
        self.pairs, self.answers, self._score_seen = pairs, answers, score_seen
        self._is_law = self.column("kind") == LAW
        self.scored = np.ones(len(pairs), bool) if score_seen else ~answers.seen
        self.right = (answers.predicted == self.column("label")) | (
            self._among(NON_ENTAILMENT) & ~self._is_law
        )
        self.templates = _numbered([(x.law, x.template or x.set or x.id) for x in pairs])
        entails = self._among(*ENTAILING, ENTAILMENT)
        self.main: dict[str, tuple[Values, Chosen]] = {
            "success": (entails, self.scored & self._is_law),
            "control": (entails, self.scored & ~self._is_law),
            "both": self._whole_sets(),
        }

    def column(self, field: str) -> Shaped[np.ndarray, "pairs"]:
        """Gives one field of every pair, as text. It is empty where a pair has none."""
        return np.array(
            ["" if (value := getattr(pair, field)) is None else str(value) for pair in self.pairs]
        )

    def result(self, name: str, chosen: Chosen | bool = True, by: str = "pattern") -> ProbeResult:
        """Scores the chosen pairs as a probe of this name. The field `by` gives their patterns."""
        answers, patterns = self.answers, self.column(by)
        (entails, law), (_, control) = self.main["success"], self.main["control"]
        law, control, seen = law & chosen, control & chosen, answers.seen & chosen
        if not law.any():
            raise InputError(
                f"{answers.description['model']} was trained on every pair of {name}, so that probes nothing"
            )

        def of_law(values: Values) -> Summary:
            summary = self.mean(values, law)
            assert summary is not None
            return summary

        def by_pattern(values: Values, where: Chosen) -> dict[str, Summary]:
            found = {
                each: self.mean(values, where & (patterns == each)) for each in sorted(set(patterns[where]))
            }
            return {str(each): summary for each, summary in found.items() if summary and each}

        probabilities = answers.probabilities
        masses = {} if probabilities is None else dict(zip(answers.labels, probabilities.T, strict=True))
        return {
            "probe": name,
            "pairs": int(law.sum()),
            "control_pairs": int(control.sum()),
            "success": of_law(entails),
            "control": self.mean(entails, control),
            "control_exact": self.mean(self._among("#", NEUTRAL, NON_ENTAILMENT), control),
            "both": self.main_scores(chosen)["both"],
            "unanswered": int(np.sum(self._among(NO_LABEL) & (law | control))),
            "entailment": of_law(self._among("<", ">", ENTAILMENT)),
            "equivalence": of_law(self._among("=")) if "=" in answers.labels else None,
            "exact": of_law(self.right),
            "consistency": None,
            "predicted": {label: of_law(self._among(label)) for label in answers.labels},
            "control_predicted": {label: self.mean(self._among(label), control) for label in answers.labels},
            "mass": {label: of_law(mass.T) for label, mass in masses.items()},
            "patterns": by_pattern(entails, law),
            "exact_patterns": by_pattern(self.right, law),
            "control_patterns": by_pattern(entails, control),
            "trained_on": int(np.sum(seen & self._is_law)),
            "control_trained_on": int(np.sum(seen & ~self._is_law)),
            "trained_left_out": not self._score_seen,
            **answers.description,
        }

    def main_scores(self, chosen: Chosen | bool) -> MainScores:
        """Gives the three main scores of the chosen pairs."""
        success, control, both = (self.mean(values, where & chosen) for values, where in self.main.values())
        return MainScores(
            pairs=int(np.sum(self.main["success"][1] & chosen)), success=success, control=control, both=both
        )

    def mean(self, values: Values, where: Chosen) -> Summary | None:
        """Summarises each seed's mean over the pairs that `where` picks, for the seeds that have any."""
        picked = np.broadcast_to(where, values.shape)
        rows = zip(self.answers.seeds, values, picked, strict=True)
        means = {seed: row[mask].mean() for seed, row, mask in rows if mask.any()}
        if not means:
            return None
        summary = summarise(means, self.answers.description["seeds"])
        if self.answers.labels != RELATIONS:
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

    def _whole_sets(self) -> tuple[Values, Chosen]:
        """Says whether all of each pair's set is right. One pair stands for each set that has both kinds."""
        sets = _numbered([(pair.law, pair.set) for pair in self.pairs])

        def any_in_set(values: Bool[np.ndarray, "pairs"]) -> Bool[np.ndarray, "pairs"]:
            return np.bincount(sets, values)[sets] > 0

        is_first = np.isin(np.arange(len(sets)), np.unique(sets, return_index=True)[1])
        is_whole = any_in_set(self._is_law) & any_in_set(~self._is_law) & ~any_in_set(~self.scored)
        all_right = np.array([~any_in_set(~row) for row in self.right])
        return all_right, is_first & is_whole & (self.column("set") != "")


def _numbered(keys: Sequence[tuple[str, str]]) -> Shaped[np.ndarray, "pairs"]:
    """Numbers distinct keys in sorted order, so that the order of the pairs changes no resample."""
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    return np.array([numbers[key] for key in keys])
