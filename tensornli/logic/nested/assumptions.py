"""What a pair assumes, stated as further sentences: the relations among its words, and who exists."""

from collections.abc import Mapping
from itertools import permutations, product

from tensornli.logic.formulas import (
    NO,
    SOME,
    THING,
    Formula,
    Not,
    Quantified,
    Word,
    in_case,
)
from tensornli.logic.lexicon import SENTENCE, TRANSITIVE, Lexicon


def facts_among(words: Mapping[str, str], lexicon: Lexicon) -> list[Formula]:
    """States what a lexicon says about some of its words.

    Args:
        words: For each name that the formulas use, the lexicon's word.
        lexicon: The lexicon.
    """
    facts: list[Formula] = []
    for (first, second), case in product(permutations(words, 2), product((True, False), repeat=2)):
        if first < second and lexicon.implies((words[first], case[0]), (words[second], not case[1])):
            impossible = in_case(Word(first), Word(second), (case[0], case[1]))
            category = lexicon.categories[words[first]]
            if category == SENTENCE:
                facts.append(Not(impossible))
            elif category == TRANSITIVE:
                facts.append(Quantified(NO, THING, Quantified(SOME, THING, impossible)))
            else:
                facts.append(Quantified(NO, impossible, impossible))
    return list(dict.fromkeys(facts))


def has_a_member(restrictor: Formula) -> Quantified:
    """States that a set is not empty."""
    return Quantified(SOME, restrictor, restrictor)
