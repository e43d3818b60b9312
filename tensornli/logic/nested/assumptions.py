"""What a pair assumes, stated as further sentences: the relations among its words, and who exists."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, product
from typing import TypeVar

from tensornli.logic.formulas import (
    SOME,
    THING,
    Formula,
    Not,
    Quantified,
    Word,
    in_case,
)
from tensornli.logic.lexicon import SENTENCE, TRANSITIVE, Lexicon
from tensornli.logic.limits import TooHard

T = TypeVar("T")

_IN_WORDS = {
    (True, False): "{0!r} implies {1!r}",
    (False, True): "{1!r} implies {0!r}",
    (True, True): "{0!r} excludes {1!r}",
    (False, False): "{0!r} or {1!r} always holds",
}


def facts_among(words: Mapping[str, str], lexicon: Lexicon) -> dict[str, Formula]:
    """States what a lexicon says about some of its words, in words and as formulas.

    Args:
        words: For each name that the formulas use, the lexicon's word.
        lexicon: The lexicon.
    """
    facts: dict[str, Formula] = {}
    for (first, second), (x, y) in product(combinations(sorted(words), 2), _IN_WORDS):
        if lexicon.implies((words[first], x), (words[second], not y)):
            text = "by the lexicon, " + _IN_WORDS[x, y].format(words[first], words[second])
            impossible = in_case(Word(first), Word(second), (x, y))
            facts[text] = Not(has_an_instance(impossible, lexicon.categories[words[first]]))
    return facts


def has_an_instance(formula: Formula, category: str) -> Formula:
    """States that a sentence is true, or that a noun or a verb is true of something."""
    if category == TRANSITIVE:
        return Quantified(SOME, THING, Quantified(SOME, THING, formula))
    return formula if category == SENTENCE else has_a_member(formula)


def fewest(assumptions: Sequence[T], suffice: Callable[[list[T]], bool]) -> list[T]:
    """Drops each assumption that a proof can do without. Those that there is no time to try are kept."""
    kept = list(assumptions)
    with contextlib.suppress(TooHard):
        if not kept or suffice([]):
            return []
        for each in reversed(assumptions):
            if len(kept) > 1 and suffice(others := [other for other in kept if other != each]):
                kept = others
    return kept


def has_a_member(restrictor: Formula) -> Quantified:
    """States that a set is not empty."""
    return Quantified(SOME, restrictor, restrictor)
