"""The oracle's question to its methods: which truth values can some quantified sentences have together?"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tensornli.logic.formulas import Quantified, quantified, restrictors
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.regions import Diagram, diagram_of
from tensornli.logic.worlds import World

# A truth value for each of several formulas.
TruthValues = tuple[bool, ...]
# Worlds are built only on demand, since a label needs none.
WorldBuilder = Callable[[], World]


class Problem(NamedTuple):
    """Quantified sentences, with the Venn diagrams that they need.

    Attributes:
        sentences: The sentences.
        objects: The verb phrases in them that have a quantified object, such as `fear all Romans`.
        things: The diagram of nouns and verbs. Each of `objects` is a circle in it, like any noun.
            Which of those circles a thing can be in depends only on what exists, since each thing
            bears a verb to the others quite independently.
        pairs: The diagram of the transitive verbs.
    """

    sentences: tuple[Quantified, ...]
    objects: tuple[Quantified, ...]
    things: Diagram
    pairs: Diagram

    @classmethod
    def of(cls, sentences: tuple[Quantified, ...], lexicon: Lexicon) -> Problem:
        """Finds the objects in these sentences, and draws the diagrams."""
        scopes = [each.scope for each in sentences]
        objects = quantified(*scopes)
        things = diagram_of(lexicon, *restrictors(*sentences), *scopes)
        return cls(sentences, objects, things, diagram_of(lexicon, *(each.scope for each in objects)))


class SearchResult(NamedTuple):
    """The answer of a method.

    Attributes:
        worlds: The truth values found to occur together, each with a way to build such a world.
        complete: Whether no others can occur.
    """

    worlds: Mapping[TruthValues, WorldBuilder]
    complete: bool
