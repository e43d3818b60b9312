"""The determiners of the fragment: how they are spelt, what they say, and what they presuppose."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tensornli.errors import InputError
from tensornli.logic.formulas import ALL, NO, SOME, SOME_BUT_NOT_ALL, Determiner, Formula, Not, Quantified
from tensornli.logic.lexicon import LARGEST_NUMBER, bounds

SINGULAR, PLURAL = "SINGULAR", "PLURAL"


class Quantifier(NamedTuple):
    """The meaning of a determiner.

    Attributes:
        says: What it asserts.
        presupposes: For a strong determiner, what it takes for granted about the size of its restrictor.
        number: The number of the noun that it goes with, if only one. It helps to choose among parses.
        is_definite: Whether a hypothesis must prove what it presupposes.
        is_negated: Whether it denies `says`, as a lexicon's own determiner may.
    """

    says: Determiner
    presupposes: Determiner | None = None
    number: str | None = None
    is_definite: bool = False
    is_negated: bool = False

    def of(self, restrictor: Formula, scope: Formula) -> Formula:
        """Applies it to its two arguments."""
        formula = Quantified(self.says, restrictor, scope)
        return Not(formula) if self.is_negated else formula


def _counting(comparison: str, count: int) -> Determiner:
    return Determiner(bounds(comparison, str(count)))


ONE, AT_MOST_ONE, _TWO = _counting("exactly", 1), _counting("at most", 1), _counting("exactly", 2)
_TWO_EXCEPTIONS = bounds("exactly", "2", exceptions=True)
_NOT_ALL = Determiner(((0, 1, 1),))

# A definite also asserts what it presupposes, since a hypothesis presupposes nothing.
THE_MANY = Quantifier(Determiner(ALL.bounds + SOME.bounds), SOME, PLURAL, is_definite=True)

WORDS = {
    "every": Quantifier(ALL, SOME, SINGULAR),
    "every single": Quantifier(ALL, SOME, SINGULAR),
    "each": Quantifier(ALL, SOME, SINGULAR),
    "all": Quantifier(ALL, SOME, PLURAL),
    "not every": Quantifier(_NOT_ALL, SOME, SINGULAR),
    "not all": Quantifier(_NOT_ALL, SOME, PLURAL),
    "most": Quantifier(Determiner(bounds("more than", "1/2")), SOME, PLURAL),
    "both": Quantifier(Determiner(ALL.bounds + _TWO.bounds), _TWO, PLURAL, is_definite=True),
    "neither": Quantifier(Determiner(NO.bounds + _TWO_EXCEPTIONS), _TWO, SINGULAR, is_definite=True),
    "some": Quantifier(SOME),
    "one or more": Quantifier(SOME, number=PLURAL),
    "a": Quantifier(SOME, number=SINGULAR),
    "an": Quantifier(SOME, number=SINGULAR),
    "a certain": Quantifier(SOME, number=SINGULAR),
    "certain": Quantifier(SOME, number=PLURAL),
    "no": Quantifier(NO),
    "none": Quantifier(NO),
    "some but not all": Quantifier(SOME_BUT_NOT_ALL, number=PLURAL),
    "many": Quantifier(Determiner((), "many"), number=PLURAL),
    "few": Quantifier(Determiner((), "few"), number=PLURAL),
    "several": Quantifier(Determiner((), "several"), number=PLURAL),
    "a few": Quantifier(Determiner(SOME.bounds, "a few"), number=PLURAL),
    "at least a few": Quantifier(Determiner(SOME.bounds, "a few"), number=PLURAL),
    "a lot of": Quantifier(Determiner(SOME.bounds, "a lot of")),
}
INDEFINITES = {
    start + end: WORDS[determiner]
    for start, determiner in (("some", "a"), ("every", "every"), ("no", "no"))
    for end in ("thing", "one", "body")
}

# What may stand before a number. A bare number means "at least", as `two` does in the tasks.
_COMPARISONS = {
    **{each: each for each in ("at least", "at most", "exactly", "more than", "fewer than", "less than")},
    "no more than": "at most",
    "no fewer than": "at least",
    "": "at least",
}
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBERS = {
    **{word: count for count, word in enumerate(_UNITS)},
    **{word: 10 * tens for tens, word in enumerate(_TENS, 2)},
    **{
        f"{word}{between}{_UNITS[unit]}": 10 * tens + unit
        for tens, word in enumerate(_TENS, 2)
        for unit in range(1, 10)
        for between in "- "
    },
    **{f"{_UNITS[hundreds]} hundred": 100 * hundreds for hundreds in range(1, 10)},
    "a dozen": 12,
    "a hundred": 100,
    "a thousand": 1000,
    "one thousand": 1000,
}
_LONGEST = 5  # In words.


def determiner_at_start(words: Sequence[str]) -> tuple[int, Quantifier] | None:
    """Finds the longest determiner that some words in lower case begin with, and its length in words.

    Examples:
        >>> determiner_at_start("at most two dogs".split())[0], determiner_at_start(["at", "most", "dogs"])
        (3, None)
    """
    for length in range(min(_LONGEST, len(words)), 0, -1):
        text = " ".join(words[:length])
        if quantifier := WORDS.get(text) or _numerical(text):
            return length, quantifier
    return None


def _numerical(text: str) -> Quantifier | None:
    for spelling, comparison in _COMPARISONS.items():
        amount = text.removeprefix(spelling).strip()
        if text.startswith(spelling) and (count := _number(amount)) is not None:
            exact = "exactly" if not spelling and count == 0 else comparison
            return Quantifier(_counting(exact, count), number=SINGULAR if count == 1 else PLURAL)
    return None


def _number(text: str) -> int | None:
    if not re.fullmatch(r"[0-9]+(,[0-9]{3})*", text):
        return NUMBERS.get(text)
    digits = text.replace(",", "")
    if len(digits) > len(str(LARGEST_NUMBER)) or int(digits) > LARGEST_NUMBER:
        raise InputError(f"reading stopped at {text[:20]!r}: numbers go up to {LARGEST_NUMBER:,}")
    return int(digits)
