"""Deciding an English inference: a verdict on each reading, and what they agree on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import combinations

from tensornli.base.errors import excerpt
from tensornli.logic.english.readings import Reading
from tensornli.logic.english.vocabulary import NAME, Entry, words_by_name
from tensornli.logic.formulas import ALL, NO, SOME, THING, Formula, Quantified, Word
from tensornli.logic.lexicon import TRANSITIVE, VERB, Lexicon
from tensornli.logic.nested import search
from tensornli.logic.nested.assumptions import facts_among
from tensornli.logic.relations import BOTH, CASES, ONLY_FIRST, Case
from tensornli.logic.verdict import Verdict


def decide(readings: Sequence[Reading], lexicon: Lexicon, wanted: Collection[Case] = CASES) -> Verdict:
    """Finds the cases on which all readings agree, and leaves the others open.

    Args:
        readings: The readings of the inference. The verdict's worlds are those of the first.
        lexicon: Gives the relations among the words.
        wanted: The cases to look for.
    """
    verdicts = [_decide_reading(reading, lexicon, wanted) for reading in readings]
    verdict = _common(verdicts, f"its {len(readings)} readings disagree")
    for reading in readings:
        if links := _links_between_verbs(reading):
            linked = _decide_reading(reading, lexicon, wanted, list(links.values()))
            verdict = _common([verdict, linked], f"it depends on whether {' and '.join(links)}")
    return verdict


def _common(verdicts: Sequence[Verdict], why_disputed: str) -> Verdict:
    first, *others = verdicts
    left_open = first.open.union(*(each.open for each in others))
    disputed = {case for each in others for case in first.possible.keys() ^ each.possible.keys()} - left_open
    reasons = [each.reason for each in verdicts if each.reason] + ([why_disputed] if disputed else [])
    possible = {case: build for case, build in first.possible.items() if case not in left_open | disputed}
    return Verdict(possible, left_open | disputed, reasons[0] if reasons else "")


def _links_between_verbs(reading: Reading) -> dict[str, Formula]:
    """Whoever eats an apple eats, but whoever breaks a vase need not break. So neither is assumed."""
    links: dict[str, Formula] = {}
    for name, entry in reading.entries.items():
        plain = Entry(VERB, entry.lemma.split()[0]).name
        if entry.category in (VERB, TRANSITIVE) and plain != name and plain in reading.entries:
            doers = Word(name) if entry.category == VERB else Quantified(SOME, THING, Word(name))
            links[f"{excerpt(name)} implies {excerpt(plain)}"] = Quantified(ALL, doers, Word(plain))
    return links


def _decide_reading(
    reading: Reading, lexicon: Lexicon, wanted: Collection[Case], links: Sequence[Formula] = ()
) -> Verdict:
    known = words_by_name(lexicon)
    facts = [*facts_among({name: known[name] for name in reading.entries if name in known}, lexicon), *links]
    names = [Word(name) for name, entry in reading.entries.items() if entry.category == NAME]
    distinct = [Quantified(NO, one, other) for one, other in combinations(names, 2)]
    verdict = search.decide(*reading.formulas, reading.assumed, facts, wanted, likely=distinct)
    phrase = _phrase_with_hidden_links(reading)
    if phrase is None:
        return verdict
    # What is proved still holds. A world may rest on taking the phrase for a word that it is not.
    is_neutral = {BOTH, ONLY_FIRST} <= verdict.possible.keys()
    possible = {case: build for case, build in verdict.possible.items() if case[0] and not is_neutral}
    left_open = verdict.open.union(verdict.possible.keys() - possible.keys())
    return Verdict(possible, left_open, f"the logic does not look inside {excerpt(phrase)}")


def _phrase_with_hidden_links(reading: Reading) -> str | None:
    """Finds an unanalysed phrase, such as "can swim", that shares a verb with another word."""
    phrases = {name: words for each in reading.meanings for name, words in each.unanalysed.items()}
    for phrase, words in phrases.items():
        others = (entry.lemma.split() for name, entry in reading.entries.items() if name != phrase)
        if any(words.intersection(other) for other in others):
            return phrase
    return None
