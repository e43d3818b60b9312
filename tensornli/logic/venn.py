"""Venn diagrams.

A set of regions is an integer with one bit for each region, so `&`, `|` and `~` are intersection,
union and complement, and 0 is the empty set.

The oracle's question to its methods: which truth values can some quantified sentences have together?

What is known about a pair: which truth values its two sides can have together, and what follows.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from itertools import permutations
from typing import NamedTuple, TypeVar

from tensornli.logic.formulas import Atom, Formula, Quantified, Word, atoms, quantified, restrictors, truth
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard
from tensornli.logic.worlds import WorldBuilder

Side = TypeVar("Side")

_MOST_CIRCLES = 16


class Diagram:
    """The regions of some circles. Region `r` lies in circle `n` if bit `n` of `r` is set.

    Attributes:
        everything: All regions.
        circles: The regions inside each circle.
        allowed: The regions that the lexicon lets anything lie in.
        implications: What the lexicon says of these circles, as pairs of a cause and its effect.
    """

    def __init__(self, lexicon: Lexicon, circles: tuple[Atom, ...]) -> None:
        if len(circles) > _MOST_CIRCLES:
            raise TooHard(
                f"this pair has {len(circles)} distinct words of one kind; the limit is {_MOST_CIRCLES}"
            )
        region_count = 1 << len(circles)
        self.everything = (1 << region_count) - 1
        self.circles = dict(zip(circles, _regions_in_circles(len(circles)), strict=True))
        literals = {
            (circle.name, inside): regions if inside else self.everything ^ regions
            for circle, regions in self.circles.items()
            if isinstance(circle, Word)
            for inside in (True, False)
        }
        # The lexicon's implications are transitively closed, so other words forbid nothing more.
        self.implications = [pair for pair in permutations(literals, 2) if lexicon.implies(*pair)]
        self.allowed = self.everything
        for cause, effect in self.implications:
            self.allowed &= ~literals[cause] | literals[effect]

    def regions(self, formula: Formula) -> int:
        """Finds the allowed regions in which a Boolean formula over the circles holds."""
        return truth(formula, self.circles.__getitem__, self.everything) & self.allowed

    def describe(self, regions: int) -> dict[Atom, bool]:
        """Says whether the first of `regions` lies in each circle."""
        first = first_region(regions)
        return {circle: bool(first & inside) for circle, inside in self.circles.items()}

    def cells(self, formulas: Iterable[Formula]) -> dict[tuple[bool, ...], int]:
        """Groups the allowed regions by which of these formulas hold in them."""
        return partition(self.allowed, ({False: ~each, True: each} for each in map(self.regions, formulas)))


cached_diagram = lru_cache(maxsize=1 << 13)(Diagram)


def diagram_of(lexicon: Lexicon, *formulas: Formula) -> Diagram:
    """Gives the diagram with a circle for each atom of the formulas."""
    return cached_diagram(lexicon, tuple(dict.fromkeys(atoms(*formulas))))


def first_region(regions: int) -> int:
    """Keeps only the lowest bit."""
    return regions & -regions


def partition(regions: int, cuts: Iterable[Mapping[Side, int]]) -> dict[tuple[Side, ...], int]:
    """Splits regions by each cut in turn, and gives the cells that are not empty, by their sides.

    >>> partition(0b111, [{"in": 0b011, "out": 0b100}, {"in": 0b001, "out": 0b110}])
    {('in', 'in'): 1, ('in', 'out'): 2, ('out', 'out'): 4}
    """
    cells: dict[tuple[Side, ...], int] = {(): regions}
    for cut in cuts:
        cells = {
            (*sides, side): cell & part
            for sides, cell in cells.items()
            for side, part in cut.items()
            if cell & part
        }
    return cells


@cache
def _regions_in_circles(count: int) -> tuple[int, ...]:
    """Each further circle doubles the regions, and takes the upper half of them."""
    if not count:
        return ()
    half = 1 << (count - 1)
    earlier = (inside | inside << half for inside in _regions_in_circles(count - 1))
    return (*earlier, ((1 << half) - 1) << half)


# A truth value for each of several formulas.
TruthValues = tuple[bool, ...]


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
