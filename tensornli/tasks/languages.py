"""The two languages of quantified sentences, as a template with slots."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from tensornli.logic.calculus import DETERMINERS, NOUNS, VERBS
from tensornli.logic.plain import COMPQUANT
from tensornli.trees.tree import Tree, parse_tree

# What fills each slot of a template, in order.
Filling = tuple[Tree, ...]

_CHANGE = 0.4  # The chance that a slot differs between a sentence and a neighbour.


@dataclass(frozen=True, eq=False)
class Language:
    """Sentences that begin `( ( DETERMINER NOUN )`, with the determiner as their first slot.

    Attributes:
        slots: The phrases that can fill each slot.
        words: The plain words for the slots of nouns and verbs.
        opposites: Each determiner with its negation.
        predicates: Templates of a verb phrase and of its negation.
        spelling: How the language writes `no` and `not_all`, if not as one word.
    """

    name: str
    template: Tree
    slots: Mapping[str, tuple[Tree, ...]]
    words: Mapping[str, tuple[str, ...]]
    opposites: Mapping[Tree, Tree]
    predicates: tuple[tuple[str, str], ...]
    spelling: Mapping[str, Tree]

    @cached_property
    def sentences(self) -> dict[Filling, Tree]:
        """Every sentence, by what fills its slots."""
        fillings = product(*self.slots.values())
        return {each: self.template.substitute(dict(zip(self.slots, each, strict=True))) for each in fillings}

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(
            word for phrases in self.slots.values() for phrase in phrases for word in phrase.words
        )

    def draw(self, chance: random.Random) -> Filling:
        return tuple(map(chance.choice, self.slots.values()))

    def neighbour(self, filling: Filling, chance: random.Random) -> Filling:
        """A sentence with some slots drawn again. Unrelated sentences are nearly always independent."""
        pairs = zip(filling, self.slots.values(), strict=True)
        return tuple(chance.choice(phrases) if chance.random() < _CHANGE else own for own, phrases in pairs)

    def negation(self, filling: Filling) -> Filling:
        return (self.opposites[filling[0]], *filling[1:])

    def wordings(self) -> Iterator[dict[str, Tree]]:
        """Every way to put plain words into the slots of nouns and verbs."""
        for words in product(*self.words.values()):
            yield dict(zip(self.words, map(Tree.leaf, words), strict=True))


def _either_way(words: tuple[str, ...]) -> tuple[Tree, ...]:
    return tuple(phrase for word in words for phrase in (Tree.leaf(word), Tree.pair("not", word)))


def _opposites(determiners: tuple[Tree, ...]) -> dict[Tree, Tree]:
    """The determiners are listed each beside its negation."""
    return {each: determiners[number ^ 1] for number, each in enumerate(determiners)}


_TEN = tuple(map(Tree.leaf, DETERMINERS))
QUANTIFIERS = Language(
    name="quantifiers",
    template=parse_tree("( ( DETERMINER NOUN ) VERB )"),
    slots={"DETERMINER": _TEN, "NOUN": _either_way(NOUNS), "VERB": _either_way(VERBS)},
    words={"NOUN": NOUNS, "VERB": VERBS},
    opposites=_opposites(_TEN),
    predicates=(("VERB", "( not VERB )"),),
    spelling={},
)

_FOUR = _either_way(("all", "some"))
_PEOPLES = ("Romans", "Italians", "Germans", "Europeans", "children")
_ATTITUDES = ("fear", "hate", "like", "love")
TRANSITIVE = Language(
    name="transitive",
    template=parse_tree("( ( DETERMINER NOUN ) ( VERB ( SECOND OBJECT ) ) )"),
    slots={
        "DETERMINER": _FOUR,
        "NOUN": _either_way(_PEOPLES),
        "VERB": _either_way(_ATTITUDES),
        "SECOND": _FOUR,
        "OBJECT": _either_way(_PEOPLES),
    },
    words={"NOUN": _PEOPLES, "VERB": _ATTITUDES, "OBJECT": _PEOPLES},
    opposites=_opposites(_FOUR),
    predicates=tuple(
        (f"( VERB ( {q} OBJECT ) )", f"( VERB ( ( not {q} ) OBJECT ) )") for q in ("all", "some")
    ),
    spelling=COMPQUANT,
)
LANGUAGES = (QUANTIFIERS, TRANSITIVE)
