"""What a probe's metrics show: breakdowns, verdicts, the worst failures, and differences between models."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, islice, product
from typing import TypedDict

import numpy as np
from jaxtyping import Shaped
from scipy import stats

from tensornli.errors import DataWarning, plural
from tensornli.logic.nested import fewest
from tensornli.logic.relate import countermodel
from tensornli.logic.relations import LABEL_CASES, agrees
from tensornli.probes.answers import Answers
from tensornli.probes.baselines import look_alike, probe_baselines
from tensornli.probes.probe import EVERY_LAW, GIVEN, SANITY, Probe, ProbePair, in_turn
from tensornli.probes.scores import MIN_SANITY, AnsweredPair, MainScores, Mask, ProbeResult, Scorer
from tensornli.stats import Difference, correct_together, paired_difference
from tensornli.tasks.english import label_of, read_english
from tensornli.trees.examples import ENTAILMENT, NO_LABEL

_FAILURES = 8
_SUSPICIOUS_BASELINE = 0.65
_MIN_SETS = 6  # For a verdict. With fewer, luck alone gets them all right too often.


def probe_result(name: str, scorer: Scorer, every_pair: bool = False) -> ProbeResult:
    """Scores all the pairs and, if they are of several laws, each law's."""
    laws, is_english = scorer.probe.laws, not scorer.probe.trees

    def result_of(name: str, chosen: Mask, pattern_field: str) -> ProbeResult:
        result = scorer.result(name, chosen, pattern_field)
        if is_english:
            tested = chosen & (scorer.kinds != SANITY)
            result["by"] = _breakdowns(scorer, tested, pattern_field)
            result["baselines"] = probe_baselines(tuple(scorer.pairs[n] for n in np.flatnonzero(tested)))
            result["verdict"] = _verdict(result, scorer.set_sizes(tested))
        if every_pair:
            listed = np.flatnonzero(chosen & (scorer.kinds != GIVEN)).tolist()
            result["answers"] = list(map(scorer.answered_pair, listed))
        return result

    result = result_of(name, np.ones(len(scorer.pairs), bool), "law" if laws[1:] else "pattern")
    if laws[1:]:
        result["probes"] = [result_of(law, scorer.laws == law, "pattern") for law in laws]
    if is_english:
        result["failures"] = _worst_failures(scorer)
    for message in _warnings(result, scorer):
        warnings.warn(message, DataWarning, stacklevel=3)
    return result


def _breakdowns(scorer: Scorer, chosen: Mask, pattern_field: str) -> dict[str, dict[str, MainScores]]:
    def by(values: Shaped[np.ndarray, "pairs"]) -> dict[str, MainScores]:
        return {str(x): scorer.main_scores(chosen & (values == x)) for x in sorted(set(values[chosen])) if x}

    pairs, match = scorer.pairs, np.full(len(chosen), "", object)
    for law, control in scorer.sets:
        if chosen[law[0]]:
            is_matched = all(look_alike(pairs[law[0]], pairs[each]) for each in law + control)
            match[law + control] = "matched" if is_matched else "unmatched"
    fields = {"pattern": pattern_field, "form": "form", "depth": "depth", "vocabulary": "vocabulary"}
    return {name: by(scorer.column(field)) for name, field in fields.items()} | {"words": by(match)}


def _verdict(result: ProbeResult, set_sizes: list[tuple[int, int]]) -> str | None:
    """Judges by `ranked` or, without it, by whether `both` beats guessing with the best bias in labels."""
    if len(set_sizes) < _MIN_SETS or (result["sanity"] and result["sanity"]["mean"] < MIN_SANITY):
        return None
    best_guessing = float(np.mean([(x / (x + y)) ** x * (y / (x + y)) ** y for x, y in set_sizes]))

    def is_above_chance(scores: MainScores | None) -> bool:
        if not scores or scores["sets"] < _MIN_SETS:
            return False
        if scores["ranked"]:
            return scores["ranked"]["ci95"][0] > scores["chance"]["ranked"]
        return bool(scores["both"] and scores["both"]["ci95"][0] > best_guessing)

    if is_above_chance(result):
        matched = result["by"]["words"].get("matched")
        return "told apart" if is_above_chance(matched) else "not shown when matched"
    is_reversed = result["ranked"] and result["ranked"]["ci95"][1] < result["chance"]["ranked"]
    return "reversed" if is_reversed else "not shown"


def _warnings(result: ProbeResult, scorer: Scorer) -> Iterator[str]:
    if result["unanswered"]:
        is_unanswered = (scorer.answers.predicted == NO_LABEL).any(axis=0) & (scorer.kinds != SANITY)
        yield (
            f"{result['model']}: no label in {plural(result['unanswered'], 'answer')}; that counts as wrong, "
            f"and the first has the id {scorer.pairs[np.argmax(is_unanswered)].id!r}"
        )
    is_users_own = not any(pair.template for pair in scorer.pairs)
    for each in result.get("probes", [result]):
        if each["trained_on"] and not each["trained_left_out"]:
            yield f"{result['model']}: was trained on {each['trained_on']} pairs of {each['probe']}"
        if is_users_own and "baselines" in each:
            pairs, found = 2 * min(each["pairs"], each["control_pairs"]), each["baselines"]
            shortcuts = {"hypothesis alone": found["hypothesis_only"], "word overlap": found["word_overlap"]}
            for name, score in shortcuts.items():
                if score and score > max(_SUSPICIOUS_BASELINE, stats.binom.ppf(0.999, pairs, 0.5) / pairs):
                    yield f"{each['probe']}: a model may pass it without logic; the {name} scores {score:.0%}"


def _worst_failures(scorer: Scorer) -> list[AnsweredPair]:
    """Lets the laws take turns. Within one, the most seeds wrong come first, and then the most confident."""

    def rank(position: int) -> tuple[float, float, int]:
        failure = scorer.answered_pair(position)
        confidence = (failure["probabilities"] or {}).get(failure["prediction"], 1)
        return scorer.passes[:, position].mean(), -confidence, len(failure["premise"])

    wrong = np.flatnonzero(scorer.scored & (scorer.passes.mean(axis=0) < 0.5)).tolist()
    by_law: dict[str, list[int]] = {}
    for position in sorted(wrong, key=rank):
        by_law.setdefault(scorer.pairs[position].law, []).append(position)
    worst = islice(in_turn(by_law.values()), _FAILURES)
    return [{**scorer.answered_pair(n), "reason": explain(scorer.pairs[n])} for n in worst]


def explain(pair: ProbePair) -> str:
    """Names the premises that an entailment needs, or else describes a world that shows that it is none."""
    read = read_english(pair.premise, pair.hypothesis, None)
    verdict = read.decide(LABEL_CASES)
    if not verdict.label or not agrees(pair.label, verdict.label):
        return f"{pair.rule} The logic does not confirm this label without knowing the words.".lstrip()
    if found := countermodel(verdict, ENTAILMENT, read):
        return f"Here the premises are true and the hypothesis is false. {' '.join(found['world'])}"

    def suffice(backwards: list[str]) -> bool:
        premise = " ".join(reversed(backwards))
        return bool(premise) and label_of(read_english(premise, pair.hypothesis, None)) == ENTAILMENT

    # `fewest` drops from the end, so of two premises that would each do, the later one is named.
    backwards = [f"{each.removesuffix('.')}." for each in reversed(pair.premise.split(". "))]
    parts = ["It follows from:", *reversed(fewest(backwards, suffice)), pair.rule]
    return " ".join([*filter(None, parts), "The prover finds no countermodel."])


class NamedDifference(Difference):
    """The metric `measure` of the model called `row`, less that of `versus`."""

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
    questions = [(EVERY_LAW if laws[1:] else laws[0], metric) for metric in first.metrics]
    if laws[1:]:
        questions += product(laws, ("ranked", "both") if first.sets else ("success",))
    for law, metric in questions:
        (values, scored), (other_values, other_scored) = first.metrics[metric], second.metrics[metric]
        common = scored & other_scored & ((first.laws == law) | (law == EVERY_LAW))
        if common.any():
            found = paired_difference(values[:, common], other_values[:, common], first.templates[common])
            yield {"measure": f"probes/{law}/{metric}", "row": row, "versus": versus, **found}
