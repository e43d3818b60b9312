"""The kinds of meaning that phrases have. A sentence, a verb phrase or an adjective means a plain formula."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tensornli.logic.english.vocabulary import Entry
from tensornli.logic.formulas import THING, Formula, conjunction

# A function of its scope. So quantifiers take scope in the order in which they are applied.
NounPhrase = Callable[[Formula], Formula]


class Noun(NamedTuple):
    """A set, with the lemmas of its head from the longest: "police officer", and then "officer".

    `written` is the head as it was typed, for messages.
    """

    formula: Formula
    lemmas: tuple[str, ...]
    is_plural: bool
    written: str

    def narrowed(self, by: Formula) -> Noun:
        """Keeps the members of which a formula holds."""
        return self._replace(formula=by if self.formula == THING else conjunction(self.formula, by))


class Prepositional(NamedTuple):
    """A preposition with its object."""

    preposition: str
    object: NounPhrase


class Transitive(NamedTuple):
    """A transitive verb, and its lemma with any particles."""

    formula: Formula
    lemma: str


class Action(NamedTuple):
    """A verb with its objects, and the same with `not` on the verb alone."""

    holds: Formula
    fails_narrowly: Formula


class Context(NamedTuple):
    """What the sentences of one inference, and the lexicon, show about each other's words.

    Attributes:
        names: The words with a capital that stand as names somewhere. Rose is no rose.
        words: All words in lower case. They tell whether "axes" is the plural of "axe" or of "axis".
    """

    names: frozenset[str]
    words: frozenset[str]


class Meaning(NamedTuple):
    """What a sentence means under one parse.

    Attributes:
        formula: What it says.
        assumed: What it presupposes, and what its constructions take for granted.
        entries: Its words, by their names in the formulas.
        unanalysed: The lemmas of the verbs inside each of its phrases that count as one word.
    """

    formula: Formula
    assumed: tuple[Formula, ...]
    entries: dict[str, Entry]
    unanalysed: dict[str, frozenset[str]]
