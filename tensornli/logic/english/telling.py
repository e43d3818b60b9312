"""A world, told in English."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from tensornli.logic.english.meanings import with_article
from tensornli.logic.english.vocabulary import MODIFIED_VERB, NAME, PHRASE, PREPOSITION, Entry
from tensornli.logic.formulas import Word
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB
from tensornli.logic.worlds import World, name_things

_MODALS = ("can", "could", "may", "might", "must", "should")


def tell(world: World, entries: Mapping[str, Entry]) -> list[str]:
    """Says what is true of each group of things that are alike.

    Examples:
        >>> entries = {"owl": Entry(NOUN, "owl"), "to watch X": Entry(TRANSITIVE, "watch")}
        >>> tell(World(2, {"owl": {0}, "to watch X": {(0, 1)}}), entries)
        ['Thing 0 is an owl and watches thing 1.', 'Thing 1 exists.', 'Nothing else is true of anything.']
    """
    alike: dict[str, list[int]] = {}
    for thing in range(world.size):
        facts = [
            x + entry.sense
            for name, entry in entries.items()
            for x in _facts(world, Word(name), entry, thing)
        ]
        alike.setdefault(_listed(facts or ["exists"]), []).append(thing)
    lines = [
        f"{'Each of ' + name_things(things) if things[1:] else name_things(things).capitalize()} {facts}."
        for facts, things in alike.items()
    ]
    lines += [
        f"Here '{vague.removesuffix(' in number')}' means {reading}."
        for vague, reading in world.readings.items()
    ]
    return [*lines, "Nothing else is true of anything." if world.size else "Nothing exists."]


def _facts(world: World, word: Word, entry: Entry, thing: int) -> Iterator[str]:
    lemma, things = entry.lemma, range(world.size)
    if entry.category == MODIFIED_VERB:
        verb, _, preposition = lemma.rpartition(" ")
        for other in things:
            if thirds := [third for third in things if world.holds(word, thing, other, third)]:
                yield f"{_third_person(verb)} thing {other} {preposition} {name_things(thirds)}"
    elif entry.category in (TRANSITIVE, PREPOSITION):
        if objects := [other for other in things if world.holds(word, thing, other)]:
            relation = _third_person(lemma) if entry.category == TRANSITIVE else f"is {lemma}"
            yield f"{relation} {name_things(objects)}"
    elif world.holds(word, thing):
        yield {
            NOUN: f"is {with_article(lemma.upper() if len(lemma) == 1 else lemma)}",
            NAME: f"is {lemma}",
            ADJECTIVE: f"is {lemma}",
            VERB: _third_person(lemma),
            PHRASE: _third_person(lemma),
        }[entry.category]


def _third_person(lemma: str) -> str:
    """The lemmatiser's tables of inflections take longer to load than a whole inference."""
    verb, space, rest = lemma.partition(" ")
    if verb == "have":
        verb = "has"
    elif re.search("[^aeiou]y$", verb) and verb not in _MODALS:
        verb = verb[:-1] + "ies"
    elif verb not in _MODALS:
        verb += "es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) and not verb.endswith("oo") else "s"
    return verb + space + rest


def _listed(facts: Sequence[str]) -> str:
    return f"{', '.join(facts[:-1])} and {facts[-1]}" if facts[1:] else facts[0]
