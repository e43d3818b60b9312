"""Which truth values a few quantified sentences can have together, found by counting.

To a sentence, an individual is outside its restrictor, inside it and in the scope, or inside it
and not. So worlds differ only in how many individuals play each combination of these roles. The
search adds one individual at a time, and so finds a smallest world for each outcome.
"""

from functools import lru_cache
from typing import NamedTuple

from tensornli.logic.formulas import Determiner

OUTSIDE, YES, NO = range(3)
Roles = tuple[int, ...]  # One role for each sentence.
_Tally = tuple[int, ...]  # Whether the restrictor is inhabited, then the left side of each bound.

_MOST_STATES = 20_000


class Outcomes(NamedTuple):
    """A world for each combination of truth values found, and whether there can be no others."""

    worlds: dict[tuple[bool, ...], tuple[Roles, ...]]
    complete: bool


@lru_cache(maxsize=1 << 15)
def outcomes(determiners: tuple[Determiner, ...], kinds: tuple[Roles, ...], nonempty: bool) -> Outcomes:
    """Searches the worlds made of any number of individuals of each of `kinds`.

    Counts past a determiner's threshold are all alike, so without proportions the search ends by
    itself. With them, it is complete only where `_enough` knows a bound on the size.
    """
    enough = _enough(determiners)
    start = tuple((0,) * (1 + len(each.bounds)) for each in determiners)
    seen = {start}
    frontier: list[tuple[tuple[_Tally, ...], tuple[Roles, ...]]] = [(start, ())]
    worlds: dict[tuple[bool, ...], tuple[Roles, ...]] = {}
    while frontier and len(seen) < _MOST_STATES:
        larger = []
        for state, world in frontier:
            if not nonempty or all(tally[0] for tally in state):
                worlds.setdefault(tuple(map(_holds, determiners, state)), world)
            if len(world) == enough:
                continue
            for kind in kinds:
                after = tuple(map(_add, determiners, state, kind))
                if after not in seen:
                    seen.add(after)
                    larger.append((after, (*world, kind)))
        frontier = [] if len(worlds) == 2 ** len(determiners) else larger
    return Outcomes(worlds, complete=not frontier)


def _holds(determiner: Determiner, tally: _Tally) -> bool:
    return all(side >= c for side, (_, _, c) in zip(tally[1:], determiner.bounds, strict=True))


@lru_cache(maxsize=1 << 15)
def _add(determiner: Determiner, tally: _Tally, role: int) -> _Tally:
    if role == OUTSIDE:
        return tally
    sides = []
    for side, (a, b, c) in zip(tally[1:], determiner.bounds, strict=True):
        side += a if role == YES else b
        if a >= 0 and b >= 0:
            side = min(side, max(c, 0))
        elif a <= 0 and b <= 0:
            side = max(side, min(c - 1, 0))
        sides.append(side)
    return (1, *sides)


def _enough(determiners: tuple[Determiner, ...]) -> int | None:
    """A size within which every outcome of two sentences shows, if their proportions are halves.

    Take any world, a majority, and a count with threshold n. Keep n + 1 individuals for the count
    and one for each restrictor: every world between that one and the whole gives the count the
    same value. Putting back at most n + 4 from the majority's winning side restores it. For two
    majorities there are finitely many sets of kinds, and the tests try them all.
    """
    bounds = [bound for each in determiners for bound in each.bounds]
    proportions = [(a, b, c) for a, b, c in bounds if a * b < 0]
    simple = all(len(each.bounds) == 1 or all(a * b == 0 for a, b, _ in each.bounds) for each in determiners)
    if proportions and simple and len(determiners) <= 2 and all(abs(a * b) == 1 for a, b, _ in proportions):
        return 2 * max(1, *(abs(c) for _, _, c in bounds)) + 7
    return None
