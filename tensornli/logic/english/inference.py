"""Deciding an English inference: a verdict on each reading, and what they agree on.

A world counts only if it also meets the doubtful assumptions, and a proof only if it needs none of them.
What lies between the two hangs on one, and stays open.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from itertools import combinations

from tensornli.base.errors import excerpt
from tensornli.logic.english.discourse import GENERIC_HYPOTHESIS, SCOPE, Assumption
from tensornli.logic.english.readings import Question, Reading
from tensornli.logic.formulas import Word, parts
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.nested.assumptions import fewest
from tensornli.logic.nested.search import NO_WORLD
from tensornli.logic.problem import WorldBuilder
from tensornli.logic.relations import BOTH, CASES, ONLY_FIRST, Case
from tensornli.logic.verdict import CONTRADICTION, LABEL_CASES, NEUTRAL, Verdict


def decide(readings: Sequence[Reading], wanted: Collection[Case] = CASES) -> Verdict:
    """Finds the cases on which all readings agree, and leaves the others open.

    Args:
        readings: The readings of the inference. The verdict's worlds are those of the first.
        wanted: The cases to look for, with those of the label.
    """
    first, *others = verdicts = [_decide_reading(reading, wanted) for reading in readings]
    left_open = first.open.union(*(each.open for each in others))
    disputed = {case for each in others for case in first.possible.keys() ^ each.possible.keys()} - left_open
    possible = {case: build for case, build in first.possible.items() if case not in left_open | disputed}
    if disputed & set(LABEL_CASES) or not any(each.reason for each in verdicts):
        return Verdict(
            possible, left_open | disputed, f"its {len(readings)} readings disagree" * bool(disputed)
        )
    explained = min((each for each in verdicts if each.reason), key=lambda each: each.label is not None)
    hangs_on = frozenset().union(*(each.hangs_on for each in verdicts))
    is_shared = len({each.label for each in verdicts}) == 1
    reason = explained.reason if is_shared else f"on one of its {len(readings)} readings, {explained.reason}"
    return Verdict(possible, left_open | disputed, reason, hangs_on)


def rests_on(readings: Sequence[Reading], verdict: Verdict) -> list[str]:
    """Lists the granted assumptions without which the label would be another, or the premises consistent."""
    if verdict.label is None and not verdict.is_inconsistent:
        return []
    ruled_out = [case for case in LABEL_CASES if case not in verdict.possible]
    needed: list[Assumption] = []
    for reading in readings:
        granted = [each for each, is_granted in reading.question().met.items() if is_granted]
        if ruled_out:
            needed += _needed_for_proof(reading, [each for each in granted if each.kind != SCOPE], ruled_out)
        scopes = (each for each in granted if each.kind == SCOPE)
        needed += [each for each in scopes if _label(reading, [each]) != verdict.label]
    return list(dict.fromkeys(each.text for each in needed))


def holds_in_every_scope(reading: Reading, label: str) -> bool:
    """Says whether a label stays whichever quantifiers and negations are read against their word order."""
    scopes = [each for each in reading.question().met if each.kind == SCOPE]
    scopes += [each for each in reading.question(scopes).met if each.kind == SCOPE and each not in scopes]
    choices = (chosen for count in range(len(scopes) + 1) for chosen in combinations(scopes, count))
    return all(_label(reading, chosen) == label for chosen in choices)


def _needed_for_proof(reading: Reading, granted: list[Assumption], cases: list[Case]) -> list[Assumption]:
    """That there is a dog is the first to go, since the premises may show it."""
    granted = sorted(granted, key=lambda each: each.text.startswith("there "))
    return fewest(granted, lambda kept: reading.question(set(granted) - set(kept)).rules_out(cases))


def _label(reading: Reading, flipped: Collection[Assumption]) -> str | None:
    with contextlib.suppress(TooHard):
        question = reading.question(flipped)
        return Verdict({case: build for case in LABEL_CASES if (build := question.world(case))}).label
    return None


def _decide_reading(reading: Reading, wanted: Collection[Case]) -> Verdict:
    possible: dict[Case, WorldBuilder] = {}
    hanging: list[Case] = []
    reason, left_open = "", set(CASES)
    try:
        doubts = _doubts_that_fit(reading)
        plain, bold = reading.question(), reading.question(doubts)
    except TooHard as error:
        return Verdict({}, frozenset(CASES), str(error))
    for case in wanted:
        try:
            if build := bold.world(case):
                possible[case] = build
            elif doubts and not plain.rules_out([case]):
                check_time()
                hanging.append(case)
                continue
            left_open.remove(case)
        except TooHard as error:
            reason = reason or str(error)
    if not possible and not left_open:
        return Verdict({}, frozenset(CASES), NO_WORLD)
    verdict, if_assumed = (Verdict(possible, frozenset(left_open - x), reason) for x in (set(), set(hanging)))
    of_label = [case for case in hanging if case in LABEL_CASES]
    if of_label and if_assumed.label:
        return _hanging(reading, verdict, doubts, of_label, if_assumed.label)
    if hanging and not reason:
        verdict = _hanging(reading, verdict, doubts, hanging, f"{if_assumed.proved} holds")
    if verdict.label == NEUTRAL and (generic := [x for x in plain.met if x.kind == GENERIC_HYPOTHESIS]):
        label = _label(reading, doubts + generic)
        if label not in (None, NEUTRAL) and not plain.met[generic[0]]:
            case = BOTH if label == CONTRADICTION else ONLY_FIRST
            return _hanging(reading, verdict, doubts + generic, [case], str(label))
    return _without_hidden_links(verdict, plain)


def _doubts_that_fit(reading: Reading) -> list[Assumption]:
    """Leaves out the doubtful assumptions that the premises refute, as "no sea lion is a lion" does."""

    def fit(doubts: list[Assumption]) -> bool:
        return not reading.question(doubts).rules_out(LABEL_CASES)

    if not reading.doubts or fit(reading.doubts):
        return reading.doubts
    kept: list[Assumption] = []
    for doubt in reading.doubts if fit([]) else ():
        kept += [doubt] if fit([*kept, doubt]) else []
    return kept


def _hanging(
    reading: Reading, verdict: Verdict, doubts: list[Assumption], cases: list[Case], outcome: str
) -> Verdict:
    """Leaves some cases open, and names the fewest assumptions that would rule them out."""
    needed = fewest(doubts, lambda kept: reading.question(kept).rules_out(cases))
    possible = {case: build for case, build in verdict.possible.items() if case not in cases}
    reason = f"{outcome} if {' and '.join(each.text for each in needed)}"
    kinds = frozenset("generic" if each.kind == GENERIC_HYPOTHESIS else each.kind for each in needed)
    return Verdict(possible, verdict.open.union(cases), reason, kinds)


def _without_hidden_links(verdict: Verdict, question: Question) -> Verdict:
    """Drops the worlds that may rest on taking a phrase, such as "can swim", for a word. Proofs stand."""
    if not question.unanalysed:
        return verdict
    atoms = (
        atom
        for atom, _ in parts(question.premise, question.hypothesis, *question.background)
        if isinstance(atom, Word)
    )
    lemmas = {x.name: question.entries[x.name].lemma for x in atoms if x.name in question.entries}
    for phrase, words in question.unanalysed.items():
        lemma = question.entries[phrase].lemma
        others = (other.split() for other in lemmas.values() if other not in (lemma, f"{lemma} of"))
        if phrase in lemmas and any(words.intersection(other) for other in others):
            is_neutral = {BOTH, ONLY_FIRST} <= verdict.possible.keys()
            possible = {case: build for case, build in verdict.possible.items() if case[0] and not is_neutral}
            left_open = verdict.open.union(verdict.possible.keys() - possible.keys())
            reason = f"the logic does not look inside {excerpt(lemma)}"
            return Verdict(possible, left_open, reason)
    return verdict
