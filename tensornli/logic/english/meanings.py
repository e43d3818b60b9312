"""The kinds of meaning that phrases have. A sentence, a verb phrase or an adjective means a plain formula."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from tensornli.logic.formulas import THING, Formula, conjunction

_VOWEL_SOUND = re.compile(r"(?!eu|ewe|one\b|uni[^dmn]|u[bkrst][aeiou])[aeiou]|heir|hono|honest|hour")

# A function of its scope. So quantifiers take scope in the order in which they are applied.
NounPhrase = Callable[[Formula], Formula]


class Noun(NamedTuple):
    """A set.

    Attributes:
        formula: What its members are.
        lemmas: Those of its head, from the longest: "police officer", and then "officer".
        is_plural: Whether its head is.
        written: Its head as it was typed, for messages.
        text: All its words. If the head is the last of them, it is in the singular.
        is_unique: Whether "the" shows that it has just one member, as with "oldest dog".
    """

    formula: Formula
    lemmas: tuple[str, ...]
    is_plural: bool
    written: str
    text: str = ""
    is_unique: bool = False

    def narrowed(self, by: Formula) -> Noun:
        """Keeps the members of which a formula holds."""
        return self._replace(formula=by if self.formula == THING else conjunction(self.formula, by))

    @property
    def existence(self) -> str:
        """The sentence that says that it has a member."""
        is_singular = not self.is_plural or self.text.endswith(self.lemmas[-1:])
        return f"there is {with_article(self.text)}" if is_singular else f"there are {self.text}"


class Prepositional(NamedTuple):
    """A preposition with its object."""

    preposition: str
    object: NounPhrase


class Transitive(NamedTuple):
    """A transitive verb, and its lemma with any particles."""

    formula: Formula
    lemma: str


class Applied(NamedTuple):
    """How a quantified formula was made, so that its quantifier can be given another scope."""

    determiner: str
    noun_phrase: NounPhrase
    scope: Formula


def with_article(noun: str) -> str:
    """Puts "a" or "an" before a noun.

    >>> with_article("owl"), with_article("unicorn")
    ('an owl', 'a unicorn')
    """
    return f"{'an' if _VOWEL_SOUND.match(noun.lower()) else 'a'} {noun}"
