"""Venn diagrams. A set of regions is an integer, with one bit for each region."""

from __future__ import annotations

from functools import cache, lru_cache
from itertools import permutations

from tensornli.logic.formulas import Formula, Quantified, Word, truth
from tensornli.logic.lexicon import Lexicon

_MOST_CIRCLES = 16


class TooHard(Exception):
    """A question is beyond a limit. The oracle then says that it cannot decide."""


class Diagram:
    """The regions of some circles. Region `r` lies in circle `n` if bit `n` of `r` is set.

    Attributes:
        circles: The regions inside each circle.
        allowed: The regions that the lexicon lets anything lie in.
        implications: What the lexicon says of these circles.
    """

    def __init__(self, lexicon: Lexicon, circles: tuple[Word | Quantified, ...]) -> None:
        if len(circles) > _MOST_CIRCLES:
            raise TooHard(
                f"this pair has {len(circles)} distinct words of one kind; the limit is {_MOST_CIRCLES}"
            )
        self.everything = (1 << (1 << len(circles))) - 1
        self.circles = dict(zip(circles, _circles(len(circles)), strict=True))
        self.allowed = self.everything
        sides = {
            (circle.name, value): regions if value else self.everything ^ regions
            for circle, regions in self.circles.items()
            if isinstance(circle, Word)
            for value in (True, False)
        }
        # The lexicon's implications are closed, so words outside the diagram forbid nothing more.
        self.implications = [pair for pair in permutations(sides, 2) if lexicon.implies(*pair)]
        for cause, effect in self.implications:
            self.allowed &= ~sides[cause] | sides[effect]

    def regions(self, formula: Formula) -> int:
        """The allowed regions in which a Boolean formula over the circles holds."""
        return truth(formula, self.circles.__getitem__, self.everything) & self.allowed

    def describe(self, regions: int) -> dict[Word | Quantified, bool]:
        """Whether the first of `regions` lies in each circle."""
        first = regions & -regions
        return {circle: bool(first & inside) for circle, inside in self.circles.items()}


diagram = lru_cache(maxsize=1 << 13)(Diagram)


@cache
def _circles(count: int) -> tuple[int, ...]:
    if not count:
        return ()
    half = 1 << (count - 1)
    return (*(inside | inside << half for inside in _circles(count - 1)), ((1 << half) - 1) << half)
