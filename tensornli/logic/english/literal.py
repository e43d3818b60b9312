"""Refusing words that may not mean together what they do apart: idioms, fictions, measures, rough numbers.

Only a proof needs this. Such a sentence still has a parse.
"""

from collections.abc import Sequence
from itertools import product

from tensornli.base.errors import InputError, excerpt
from tensornli.logic.english import function_words, word_classes
from tensornli.logic.english.determiners import NUMBERS
from tensornli.logic.english.morphology import lemmas
from tensornli.logic.english.tagging import Token


def require_literal(tokens: Sequence[Token]) -> None:
    """Raises `InputError` at the first such words of a sentence."""
    words = " ".join(token.text for token in tokens).lower().split()
    for start, length in product(range(len(words)), (2, 3, 4, 5)):
        run = words[start : start + length]
        if len(run) == length and (cause := _doubt_about(run, before=words[start - 1])):
            raise InputError(f"reading stopped at {excerpt(' '.join(run))}: {cause}")


def _doubt_about(run: Sequence[str], before: str) -> str:
    first, *others = run
    if any(" ".join([x, *others]) in word_classes.PHRASAL_IDIOMS for x in (first, *lemmas(first, "VERB"))):
        return "it may be an idiom"
    if first == "in" and others[:-1] in ([], ["a"], ["the"]) and others[-1] in word_classes.FICTIONS:
        return "what holds there need not be so"
    if len(run) == 2 and _is_a_number(others[0]) and first in function_words.HEDGES:
        is_an_object = first == "to" and before != "up"
        return "" if is_an_object else "it may be a rough number"
    if len(run) == 2 and _is_a_number(first) and lemmas(others[0], "NOUN")[0] in word_classes.UNITS:
        return "it is a measure, and no count"
    return ""


def _is_a_number(word: str) -> bool:
    return word in NUMBERS or word[0].isdigit()
