"""The verdict on which the readings of an English inference agree, and the assumptions that it needs.

A world counts only if it also meets the doubtful assumptions, and a proof only if it needs none of them.
What lies between the two hangs on one, and stays open.
"""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations

from tensornli.errors import excerpt
from tensornli.logic.english.discourse import GENERIC_HYPOTHESIS, SCOPE, Assumption
from tensornli.logic.english.morphology import MODIFIED_VERB
from tensornli.logic.english.readings import PairReading, Question
from tensornli.logic.formulas import word_names
from tensornli.logic.lexicon import NOUN
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.nested import fewest
from tensornli.logic.relations import BOTH, CASES, LABEL_CASES, NO_WORLD, ONLY_FIRST, Case, Verdict
from tensornli.logic.worlds import WorldBuilder
from tensornli.trees.examples import CONTRADICTION, NEUTRAL


def decide_readings(readings: Sequence[PairReading], wanted: Collection[Case] = CASES) -> Verdict:
    """Finds the wanted cases on which all readings agree. The worlds are those of the first reading."""
    first, *others = verdicts = [_decide_reading(reading, wanted) for reading in readings]
    left_open = first.open.union(*(each.open for each in others))
    disputed = {case for each in others for case in first.possible.keys() ^ each.possible.keys()} - left_open
    possible = {case: build for case, build in first.possible.items() if case not in left_open | disputed}
    if disputed & set(LABEL_CASES) or not any(each.reason for each in verdicts):
        reason = f"its {len(readings)} readings disagree" if disputed else ""
        return Verdict(possible, left_open | disputed, reason)
    explained = min((each for each in verdicts if each.reason), key=lambda each: each.label is not None)
    hangs_on = frozenset().union(*(each.hangs_on for each in verdicts))
    is_shared = len({each.label for each in verdicts}) == 1
    reason = explained.reason if is_shared else f"on one of its {len(readings)} readings, {explained.reason}"
    return Verdict(possible, left_open | disputed, reason, hangs_on)


def assumptions_needed(readings: Sequence[PairReading], verdict: Verdict) -> list[str]:
    """Lists the granted assumptions without which the label would be another, or the premises consistent."""
    if verdict.label is None and not verdict.is_inconsistent:
        return []
    ruled_out = verdict.ruled_out
    needed: list[Assumption] = []
    for reading in readings:
        granted = reading.granted()
        if ruled_out:
            needed += _needed_for_proof(reading, [each for each in granted if each.kind != SCOPE], ruled_out)
        scopes = (each for each in granted if each.kind == SCOPE)
        needed += [each for each in scopes if _label(reading, [each]) != verdict.label]
    return list(dict.fromkeys(each.sentence for each in needed))


def holds_in_every_scope(reading: PairReading, label: str) -> bool:
    """Whether a label stays whichever quantifiers and negations are read against their word order."""
    scopes = reading.question().discourse.met_of(SCOPE)
    scopes += [each for each in reading.question(scopes).discourse.met_of(SCOPE) if each not in scopes]
    choices = (chosen for count in range(len(scopes) + 1) for chosen in combinations(scopes, count))
    return all(_label(reading, chosen) == label for chosen in choices)


def _needed_for_proof(reading: PairReading, granted: list[Assumption], cases: list[Case]) -> list[Assumption]:
    # An assumption such as "there is a dog" is the first to be dropped, since the premises may show it.
    granted = sorted(granted, key=lambda each: each.text.startswith("there "))
    return fewest(granted, lambda kept: reading.question(set(granted) - set(kept)).rules_out(cases))


def _label(reading: PairReading, flipped: Collection[Assumption]) -> str | None:
    with contextlib.suppress(TooHard):
        question = reading.question(flipped)
        return Verdict({case: build for case in LABEL_CASES if (build := question.world(case))}).label
    return None


def _decide_reading(reading: PairReading, wanted: Collection[Case]) -> Verdict:
    try:
        doubts = _doubts_that_fit(reading)
        plain, with_doubts = reading.question(), reading.question(doubts)
    except TooHard as error:
        return Verdict.undecided(str(error))
    hanging: list[Case] = []  # The cases that only the doubtful assumptions rule out.

    def find(case: Case) -> WorldBuilder | None:
        build = with_doubts.world(case)
        if not build and doubts and not plain.rules_out([case]):
            check_time()
            hanging.append(case)
        return build

    if_assumed = Verdict.search(find, wanted)
    if if_assumed.reason == NO_WORLD:
        return if_assumed
    verdict = replace(if_assumed, open=if_assumed.open.union(hanging))
    of_label = [case for case in hanging if case in LABEL_CASES]
    if of_label and if_assumed.label:
        return _hanging(reading, verdict, doubts, of_label, if_assumed.label)
    if hanging and not verdict.reason:
        verdict = _hanging(reading, verdict, doubts, hanging, f"{if_assumed.proved} holds")
    # A neutral label may hang on whether "a cat" in the hypothesis means every cat.
    if verdict.label == NEUTRAL and (generic := plain.discourse.met_of(GENERIC_HYPOTHESIS)):
        label = _label(reading, doubts + generic)
        if label not in (None, NEUTRAL) and not plain.discourse.met[generic[0]]:
            case = BOTH if label == CONTRADICTION else ONLY_FIRST
            return _hanging(reading, verdict, doubts + generic, [case], str(label))
    return _without_hidden_links(verdict, plain, with_doubts)


def _doubts_that_fit(reading: PairReading) -> list[Assumption]:
    """Leaves out the doubtful assumptions that the premises refute, as "no sea lion is a lion" does."""

    def fit(doubts: list[Assumption]) -> bool:
        return not reading.question(doubts).rules_out(LABEL_CASES)

    if not reading.doubts or fit(reading.doubts):
        return reading.doubts
    kept: list[Assumption] = []
    for doubt in reading.doubts if fit([]) else ():
        if fit([*kept, doubt]):
            kept.append(doubt)
    return kept


def _hanging(
    reading: PairReading, verdict: Verdict, doubts: list[Assumption], cases: list[Case], outcome: str
) -> Verdict:
    """Leaves some cases open, and names the fewest assumptions that would rule them out."""
    needed = fewest(doubts, lambda kept: reading.question(kept).rules_out(cases))
    possible = {case: build for case, build in verdict.possible.items() if case not in cases}
    reason = f"{outcome} if {' and '.join(each.text for each in needed)}"
    kinds = frozenset("generic" if each.kind == GENERIC_HYPOTHESIS else each.kind for each in needed)
    return Verdict(possible, verdict.open.union(cases), reason, kinds)


def _without_hidden_links(verdict: Verdict, plain: Question, with_doubts: Question) -> Verdict:
    """Drops the worlds that may rest on taking a phrase, such as "can swim", for a word. Proofs stand.

    That a former king is a king is an assumption which leaves the doubt. That an object exists removes it.
    """
    entries, still_there = plain.discourse.entries, with_doubts.discourse.unanalysed
    unanalysed = plain.discourse.unanalysed
    unanalysed = {
        x: words for x, words in unanalysed.items() if x in still_there or entries[x].category == NOUN
    }
    if not unanalysed:
        return verdict
    names = word_names(*plain.premises, plain.hypothesis, *plain.background)
    used = [entries[name] for name in dict.fromkeys(names) if name in entries]
    # "Get published in" is "get published" with a modifier, and the logic knows how the two are related.
    lemmas = {x.name: x.lemma.rpartition(" ")[0] if x.category == MODIFIED_VERB else x.lemma for x in used}
    for phrase, words in unanalysed.items():
        lemma = entries[phrase].lemma
        others = (other.split() for other in lemmas.values() if other not in (lemma, f"{lemma} of"))
        if phrase in lemmas and any(words.intersection(other) for other in others):
            # If the label is proved, the world that shows the premises to be consistent stays.
            is_neutral = {BOTH, ONLY_FIRST} <= verdict.possible.keys()
            possible = {case: build for case, build in verdict.possible.items() if case[0] and not is_neutral}
            left_open = verdict.open.union(verdict.possible.keys() - possible.keys())
            reason = f"the logic does not look inside {excerpt(lemma)}"
            return Verdict(possible, left_open, reason)
    return verdict
