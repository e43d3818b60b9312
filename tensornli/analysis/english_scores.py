"""The result of a probe in English: each law's scores, their breakdowns, the baselines and the failures."""

from __future__ import annotations

import warnings
from itertools import chain, zip_longest

import numpy as np
from scipy import stats

from tensornli.analysis.probe_results import AnsweredPair, MainScores, ProbeResult
from tensornli.analysis.probe_scores import Chosen, Scorer
from tensornli.base.errors import DataWarning
from tensornli.base.wording import plural
from tensornli.data.examples import NO_LABEL
from tensornli.tasks.english.baselines import probe_baselines
from tensornli.tasks.english.proving import explain

_FAILURES = 8
_GOOD_BASELINE = 0.65


def english_result(name: str, scorer: Scorer) -> ProbeResult:
    """Scores all the pairs and, if they are of several laws, each law's."""
    of_pair = scorer.column("law")
    laws = list(dict.fromkeys(of_pair.tolist()))
    result = _result(name, scorer, np.ones(len(of_pair), bool), "law" if laws[1:] else "pattern")
    if laws[1:]:
        result["probes"] = [_result(law, scorer, of_pair == law, "pattern") for law in laws]
    result["failures"] = _worst_failures(scorer)
    if result["unanswered"]:
        message = (
            f"{result['model']}: no label in {plural(result['unanswered'], 'answer')}, which count as wrong"
        )
        first = scorer.pairs[int(np.argmax((scorer.answers.predicted == NO_LABEL).any(axis=0)))]
        warnings.warn(f"{message}; the first has the id {first.id!r}", DataWarning, stacklevel=2)
    for each in result.get("probes", [result]):
        _warn_of_good_baselines(each)
    return result


def _result(name: str, scorer: Scorer, chosen: Chosen, pattern_field: str) -> ProbeResult:
    def by(field: str) -> dict[str, MainScores]:
        values = scorer.column(field)
        return {
            str(each): scorer.main_scores(chosen & (values == each))
            for each in sorted(set(values[chosen]))
            if each
        }

    result = scorer.result(name, chosen, pattern_field)
    result["by"] = {"pattern": by(pattern_field), "depth": by("depth"), "vocabulary": by("vocabulary")}
    result["baselines"] = probe_baselines(
        tuple(scorer.pairs[number] for number in np.flatnonzero(chosen).tolist())
    )
    return result


def _warn_of_good_baselines(result: ProbeResult) -> None:
    pairs, baselines = 2 * min(result["pairs"], result["control_pairs"]), result["baselines"]
    for name, score in (
        ("hypothesis alone", baselines["hypothesis_only"]),
        ("word overlap", baselines["word_overlap"]),
    ):
        if score and score > max(_GOOD_BASELINE, stats.binom.ppf(0.999, pairs, 0.5) / max(pairs, 1)):
            message = f"{result['probe']}: a model may pass it without logic; the {name} scores {score:.0%}"
            warnings.warn(message, DataWarning, stacklevel=2)


def _worst_failures(scorer: Scorer) -> list[AnsweredPair]:
    """Lets the laws take turns. Within one, the most seeds wrong come first, and then the surest."""

    def mildness(failure: AnsweredPair) -> tuple[float, float, int]:
        label, probabilities = failure["label"], failure["probabilities"] or {}
        return failure["per_seed"].count(label), probabilities.get(label, 0), len(failure["premise"])

    wrong = np.flatnonzero(scorer.scored & (scorer.right.mean(axis=0) < 0.5)).tolist()
    answered = {number: scorer.answered(number) for number in wrong}
    by_law: dict[str, list[int]] = {}
    for number in sorted(wrong, key=lambda each: mildness(answered[each])):
        by_law.setdefault(scorer.pairs[number].law, []).append(number)
    in_turn = [number for number in chain.from_iterable(zip_longest(*by_law.values())) if number is not None]
    return [{**answered[number], "reason": explain(scorer.pairs[number])} for number in in_turn[:_FAILURES]]
