"""Telling a label that only needs word knowledge, such as that a guitar is an instrument, from an error."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice, product

from tensornli.logic.english.vocabulary import PREPOSITION, Entry
from tensornli.logic.formulas import Formula, Not, Word, in_case
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB
from tensornli.logic.limits import TooHard
from tensornli.logic.nested.assumptions import has_an_instance
from tensornli.logic.pairs import EnglishPair
from tensornli.logic.relations import BOTH, ONLY_FIRST, ONLY_SECOND
from tensornli.logic.verdict import CONTRADICTION, ENTAILMENT

_MOST_TRIALS = 150
_RELATIONS = {
    ONLY_FIRST: "{0!r} implies {1!r}",
    ONLY_SECOND: "{1!r} implies {0!r}",
    BOTH: "{0!r} excludes {1!r}",
}
# Words of one sort may be related.
_SORTS = {NOUN: NOUN, ADJECTIVE: NOUN, VERB: VERB, TRANSITIVE: TRANSITIVE, PREPOSITION: TRANSITIVE}


def missing_relations(pair: EnglishPair, label: str) -> str:
    """Finds one or two relations between words that would give a neutral pair this label.

    It relates only words that each stand in just one sentence, and not in the same one, and of which the
    lexicon lacks one. Whether such a relation is true, the oracle cannot know.

    Returns:
        The relations in words, or the empty string if there are none.
    """
    if label not in (ENTAILMENT, CONTRADICTION):
        return ""
    wanted, unwanted = (BOTH, ONLY_FIRST) if label == ENTAILMENT else (ONLY_FIRST, BOTH)
    with contextlib.suppress(TooHard):
        question = pair.meanings[0].question(pair.meanings[0].doubts)
        for facts in islice(_candidates(pair, label), _MOST_TRIALS):
            knowing = question._replace(facts=[*question.facts, *facts.values()])
            if knowing.rules_out([unwanted]) and not knowing.rules_out([wanted]):
                return " and ".join(facts)
    return ""


def _candidates(pair: EnglishPair, label: str) -> Iterator[dict[str, Formula]]:
    reading = pair.meanings[0]
    sentences = [each.meaning.entries.values() for each in (*reading.premises, *reading.hypothesis)]
    counts = Counter(entry.name for entries in sentences for entry in entries)
    lone = [[x for x in entries if counts[x.name] == 1 and x.category in _SORTS] for entries in sentences]
    couples = [
        (one, other)
        for earlier, later in combinations(lone, 2)
        for one, other in product(earlier, later)
        if _SORTS[one.category] == _SORTS[other.category] and {one.word, other.word} & {*pair.unknown_words}
    ]
    for couple in couples:
        yield from _relations(*couple, label)
    for first, second in combinations(couples, 2):
        if len({*first, *second}) == 4:
            yield from (x | y for x, y in product(_relations(*first, label), _relations(*second, ENTAILMENT)))


def _relations(one: Entry, other: Entry, label: str) -> Iterator[dict[str, Formula]]:
    """Exclusion comes first for a contradiction, and last otherwise."""
    for case in sorted(_RELATIONS, key=lambda case: (case == BOTH) != (label == CONTRADICTION)):
        instance = has_an_instance(in_case(Word(one.name), Word(other.name), case), _SORTS[one.category])
        yield {_RELATIONS[case].format(one.lemma, other.lemma): Not(instance)}
