"""A probe's whole result: each law's scores and, in English, breakdowns, baselines, verdicts and failures.

Several models on the same pairs in English, with paired differences.
"""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, combinations, product, zip_longest
from typing import TypedDict

import numpy as np
from jaxtyping import Shaped
from scipy import stats

from tensornli.errors import DataWarning, plural
from tensornli.probes.answers import Answers
from tensornli.probes.drawing import look_alike, probe_baselines
from tensornli.probes.probe import EVERY_LAW, GIVEN, SANITY, Probe
from tensornli.probes.proving import explain
from tensornli.probes.scores import LEAST_SANITY, AnsweredPair, Chosen, MainScores, ProbeResult, Scorer
from tensornli.stats import Difference, correct_together, paired_difference
from tensornli.trees.examples import NO_LABEL

_FAILURES = 8
_GOOD_BASELINE = 0.65
_LEAST_SETS = 6  # With fewer, luck alone gets them all right too often.


def probe_result(name: str, scorer: Scorer, every_pair: bool = False) -> ProbeResult:
    """Scores all the pairs and, if they are of several laws, each law's."""
    probe, of_pair, kinds = scorer.probe, scorer.column("law"), scorer.column("kind")

    def result_of(name: str, chosen: Chosen, pattern_field: str) -> ProbeResult:
        result = scorer.result(name, chosen, pattern_field)
        if not probe.trees:
            _add_findings(result, scorer, chosen & (kinds != SANITY), pattern_field)
        if every_pair:
            result["answers"] = list(map(scorer.answered, np.flatnonzero(chosen & (kinds != GIVEN)).tolist()))
        return result

    laws = probe.laws
    result = result_of(name, np.ones(len(of_pair), bool), "law" if laws[1:] else "pattern")
    if laws[1:]:
        result["probes"] = [result_of(law, of_pair == law, "pattern") for law in laws]
    if not probe.trees:
        result["failures"] = _worst_failures(scorer)
    _warn(result, scorer)
    return result


def _add_findings(result: ProbeResult, scorer: Scorer, chosen: Chosen, pattern_field: str) -> None:
    def by(values: Shaped[np.ndarray, "pairs"]) -> dict[str, MainScores]:
        return {str(x): scorer.main_scores(chosen & (values == x)) for x in sorted(set(values[chosen])) if x}

    pairs, match = scorer.pairs, np.full(len(chosen), "", object)
    for first, (law, control) in scorer.sets.items():
        if chosen[first]:
            is_matched = all(look_alike(pairs[first], pairs[each]) for each in law + control)
            match[law + control] = "matched" if is_matched else "unmatched"
    fields = {"pattern": pattern_field, "form": "form", "depth": "depth", "vocabulary": "vocabulary"}
    result["by"] = {name: by(scorer.column(field)) for name, field in fields.items()} | {"words": by(match)}
    result["baselines"] = probe_baselines(tuple(pairs[number] for number in np.flatnonzero(chosen).tolist()))
    result["verdict"] = _verdict(result, scorer.set_sizes(chosen))


def _verdict(result: ProbeResult, set_sizes: list[tuple[int, int]]) -> str | None:
    """Judges by `ranked` or, without it, by whether `both` beats the luckiest taste in labels."""
    if len(set_sizes) < _LEAST_SETS or (result["sanity"] and result["sanity"]["mean"] < LEAST_SANITY):
        return None
    luckiest = float(np.mean([(x / (x + y)) ** x * (y / (x + y)) ** y for x, y in set_sizes]))

    def is_above_chance(scores: MainScores | None) -> bool:
        if not scores or scores["sets"] < _LEAST_SETS:
            return False
        if scores["ranked"]:
            return scores["ranked"]["ci95"][0] > scores["chance"]["ranked"]
        return bool(scores["both"] and scores["both"]["ci95"][0] > luckiest)

    if is_above_chance(result):
        return (
            "told apart"
            if is_above_chance(result["by"]["words"].get("matched"))
            else "not shown when matched"
        )
    is_reversed = result["ranked"] and result["ranked"]["ci95"][1] < result["chance"]["ranked"]
    return "reversed" if is_reversed else "not shown"


def _warn(result: ProbeResult, scorer: Scorer) -> None:
    model, messages = result["model"], []
    if result["unanswered"]:
        is_unanswered = (scorer.answers.predicted == NO_LABEL).any(axis=0) & (scorer.column("kind") != SANITY)
        messages.append(
            f"{model}: no label in {plural(result['unanswered'], 'answer')}; that counts as wrong, and "
            f"the first has the id {scorer.pairs[int(np.argmax(is_unanswered))].id!r}"
        )
    is_users_own = not any(pair.template for pair in scorer.pairs)
    for each in result.get("probes", [result]):
        if each["trained_on"] and not each["trained_left_out"]:
            messages.append(f"{model}: was trained on {each['trained_on']} pairs of {each['probe']}")
        if is_users_own and "baselines" in each:
            pairs, baselines = 2 * min(each["pairs"], each["control_pairs"]), each["baselines"]
            shortcuts = {
                "hypothesis alone": baselines["hypothesis_only"],
                "word overlap": baselines["word_overlap"],
            }
            messages += [
                f"{each['probe']}: a model may pass it without logic; the {name} scores {score:.0%}"
                for name, score in shortcuts.items()
                if score and score > max(_GOOD_BASELINE, stats.binom.ppf(0.999, pairs, 0.5) / pairs)
            ]
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=3)


def _worst_failures(scorer: Scorer) -> list[AnsweredPair]:
    """Lets the laws take turns. Within one, the most seeds wrong come first, and then the surest."""

    def mildness(number: int) -> tuple[float, float, int]:
        failure = scorer.answered(number)
        sureness = (failure["probabilities"] or {}).get(failure["prediction"], 1)
        return scorer.passes[:, number].mean(), -sureness, len(failure["premise"])

    wrong = np.flatnonzero(scorer.scored & (scorer.passes.mean(axis=0) < 0.5)).tolist()
    by_law: dict[str, list[int]] = {}
    for number in sorted(wrong, key=mildness):
        by_law.setdefault(scorer.pairs[number].law, []).append(number)
    in_turn = [number for number in chain.from_iterable(zip_longest(*by_law.values())) if number is not None]
    return [{**scorer.answered(n), "reason": explain(scorer.pairs[n])} for n in in_turn[:_FAILURES]]


class NamedDifference(Difference):
    """The figure `measure` of the model called `row`, less that of `versus`."""

    measure: str
    row: str
    versus: str


class GridModel(TypedDict):
    """A model's result under its name. `trained_here` says whether it is one of our runs."""

    name: str
    trained_here: bool
    result: ProbeResult


class LawGrid(TypedDict):
    """Each model's result on one probe, and the differences between every two.

    Those are in the main scores of the whole probe, such as `probes/all/success`, and in `ranked` and `both`
    for each law.
    """

    probe: str
    models: list[GridModel]
    comparisons: list[NamedDifference]


def law_grid(probe: Probe, answers: Mapping[str, Answers], runs: Collection[str]) -> LawGrid:
    """Scores the answers of each named model. `runs` are the names of those that we trained."""
    scorers = {name: Scorer(probe, each) for name, each in answers.items()}
    comparisons = [
        each for names in combinations(scorers, 2) for each in _differences(probe, scorers, *names)
    ]
    correct_together(comparisons)
    title = probe.name if probe.laws[1:] else probe.laws[0]
    models = [
        GridModel(name=name, trained_here=name in runs, result=probe_result(title, scorer))
        for name, scorer in scorers.items()
    ]
    return LawGrid(probe=probe.name, models=models, comparisons=comparisons)


def _differences(
    probe: Probe, scorers: Mapping[str, Scorer], row: str, versus: str
) -> Iterator[NamedDifference]:
    """Compares two models on the pairs that neither was trained on."""
    first, second, laws = scorers[row], scorers[versus], probe.laws
    questions = [(EVERY_LAW if laws[1:] else laws[0], score) for score in first.main]
    if laws[1:]:
        questions += product(laws, ("ranked", "both") if first.sets else ("success",))
    for law, score in questions:
        (values, scored), (other_values, other_scored) = first.main[score], second.main[score]
        common = scored & other_scored & ((first.column("law") == law) | (law == EVERY_LAW))
        if common.any():
            found = paired_difference(values[:, common], other_values[:, common], first.templates[common])
            yield {"measure": f"probes/{law}/{score}", "row": row, "versus": versus, **found}
