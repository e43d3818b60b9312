"""Venn diagrams, in which the exact methods state their problems.

A set of regions is an integer with one bit for each region, so `&`, `|` and `~` are intersection,
union and complement, and 0 is the empty set.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import permutations
from typing import NamedTuple, TypeVar

from tensornli.logic.formulas import Atom, Formula, Quantified, Word, atoms, quantified, restrictors, truth
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard
from tensornli.logic.worlds import Member, World, WorldBuilder

Side = TypeVar("Side")
TruthValues = tuple[bool, ...]  # One for each of several formulas.
Outcomes = dict[TruthValues, WorldBuilder]  # The values that some sentences can have together.
Circles = dict[Atom, bool]  # Whether a thing, or a pair of things, lies in each circle.

_MAX_CIRCLES = 16


class Diagram:
    """The regions of some circles. Region `r` lies in circle `n` if bit `n` of `r` is set."""

    def __init__(self, lexicon: Lexicon, circles: tuple[Atom, ...]) -> None:
        if len(circles) > _MAX_CIRCLES:
            raise TooHard(
                f"this pair has {len(circles)} distinct words of one kind; the limit is {_MAX_CIRCLES}"
            )
        self.everything = (1 << 2 ** len(circles)) - 1
        self.circles = dict(zip(circles, _regions_in_circles(len(circles)), strict=True))
        literals = {
            (circle.name, inside): regions if inside else self.everything ^ regions
            for circle, regions in self.circles.items()
            if isinstance(circle, Word)
            for inside in (True, False)
        }
        # The lexicon's implications are transitively closed, so other words forbid nothing more.
        self.implications = [pair for pair in permutations(literals, 2) if lexicon.implies(*pair)]
        self.allowed = self.everything  # The regions that the lexicon lets anything lie in.
        for cause, effect in self.implications:
            self.allowed &= ~literals[cause] | literals[effect]

    def regions(self, formula: Formula) -> int:
        """Finds the allowed regions in which a Boolean formula over the circles holds."""
        return truth(formula, self.circles.__getitem__, self.everything) & self.allowed

    def describe(self, regions: int) -> Circles:
        """Says whether the first of `regions` lies in each circle."""
        first = first_region(regions)
        return {circle: bool(first & inside) for circle, inside in self.circles.items()}

    def cells(self, formulas: Iterable[Formula]) -> dict[TruthValues, int]:
        """Groups the allowed regions by which of these formulas hold in them."""
        return partition(self.allowed, ({False: ~each, True: each} for each in map(self.regions, formulas)))


cached_diagram = lru_cache(maxsize=1 << 13)(Diagram)


def diagram_of(lexicon: Lexicon, *formulas: Formula) -> Diagram:
    """The diagram with a circle for each atom of the formulas."""
    return cached_diagram(lexicon, tuple(dict.fromkeys(atoms(*formulas))))


def first_region(regions: int) -> int:
    return regions & -regions


def partition(regions: int, splits: Iterable[Mapping[Side, int]]) -> dict[tuple[Side, ...], int]:
    """Divides regions by each split in turn, and returns the cells that are not empty, by their sides.

    >>> partition(0b111, [{"in": 0b011, "out": 0b100}, {"in": 0b001, "out": 0b110}])
    {('in', 'in'): 1, ('in', 'out'): 2, ('out', 'out'): 4}
    """
    cells: dict[tuple[Side, ...], int] = {(): regions}
    for split in splits:
        cells = {
            (*sides, side): cell & part
            for sides, cell in cells.items()
            for side, part in split.items()
            if cell & part
        }
    return cells


@cache
def _regions_in_circles(count: int) -> tuple[int, ...]:
    """The regions inside each circle. A further circle doubles the regions, and takes the upper half."""
    if not count:
        return ()
    half = 1 << (count - 1)
    earlier = (inside | inside << half for inside in _regions_in_circles(count - 1))
    return (*earlier, ((1 << half) - 1) << half)


def build_world(things: Sequence[Circles], pairs: Mapping[tuple[int, int], Circles]) -> World:
    """Makes the world in which each thing, and each pair, lies in the circles given for it."""
    extensions: dict[str, set[Member]] = {}
    members: list[tuple[Member, Circles]] = [*enumerate(things), *pairs.items()]
    for member, circles in members:
        for circle, inside in circles.items():
            if isinstance(circle, Word):
                extension = extensions.setdefault(circle.name, set())
                if inside:
                    extension.add(member)
    return World(len(things), {word: frozenset(each) for word, each in extensions.items()})


class Problem(NamedTuple):
    """Quantified sentences, with the Venn diagrams that they need.

    Each of `objects` is a circle of `things`, like any noun. Which of those circles a thing can be in
    depends only on what exists, since each thing bears a verb to the others independently.
    """

    sentences: tuple[Quantified, ...]
    objects: tuple[Quantified, ...]  # The verb phrases with a quantified object, such as `fear all Romans`.
    things: Diagram  # Of the nouns and verbs.
    pairs: Diagram  # Of the transitive verbs.

    @classmethod
    def of(cls, sentences: tuple[Quantified, ...], lexicon: Lexicon) -> Problem:
        scopes = [each.scope for each in sentences]
        objects = quantified(*scopes)
        things = diagram_of(lexicon, *restrictors(*sentences), *scopes)
        return cls(sentences, objects, things, diagram_of(lexicon, *(each.scope for each in objects)))
