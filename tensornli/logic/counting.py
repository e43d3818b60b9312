"""Which truth values a few quantified sentences can have together, found by counting.

To a sentence, an individual is outside its restrictor, inside it and in the scope, or inside it
and not. So worlds differ only in how many individuals play each combination of these roles. The
search adds one individual at a time, and so finds a smallest world for each outcome.
"""

from functools import lru_cache, partial
from typing import NamedTuple

from tensornli.logic.formulas import Determiner, Formula, Quantified, quantified
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.problem import Found, diagram_of, partition
from tensornli.logic.regions import Diagram, TooHard
from tensornli.logic.worlds import World, build_world

OUTSIDE, YES, NO = range(3)
Roles = tuple[int, ...]  # One role for each sentence.
_Tally = tuple[int, ...]  # Whether the restrictor is inhabited, then the left side of each bound.

_MOST_STATES = 20_000
_MOST_SENTENCES = 3


class Outcomes(NamedTuple):
    """A world for each combination of truth values found, and whether there can be no others."""

    worlds: dict[tuple[bool, ...], tuple[Roles, ...]]
    complete: bool


def search(sentences: tuple[Quantified, ...], lexicon: Lexicon, nonempty: bool) -> Found | None:
    """The outcomes of a few sentences without objects; `None` for any others."""
    cells = _cells(lexicon, tuple(each[1:] for each in sentences))
    if cells is None:
        return None
    worlds, complete = outcomes(tuple(each.determiner for each in sentences), tuple(cells[1]), nonempty)
    return Found({values: partial(_build, *cells, roles) for values, roles in worlds.items()}, complete)


def kinds(sentences: tuple[Quantified, ...], lexicon: Lexicon) -> tuple[Roles, ...]:
    """The combinations of roles that a thing can play, or nothing where counting does not apply."""
    try:
        cells = _cells(lexicon, tuple(each[1:] for each in sentences))
    except TooHard:
        return ()
    return tuple(cells[1]) if cells else ()


@lru_cache(maxsize=1 << 14)
def _cells(
    lexicon: Lexicon, arguments: tuple[tuple[Formula, Formula], ...]
) -> tuple[Diagram, dict[Roles, int]] | None:
    """The regions that play each combination of roles."""
    if len(arguments) > _MOST_SENTENCES or quantified(*(scope for _, scope in arguments)):
        return None
    venn = diagram_of(lexicon, *(formula for pair in arguments for formula in pair))
    sets = [(venn.regions(restrictor), venn.regions(scope)) for restrictor, scope in arguments]
    return venn, partition(venn.allowed, ({OUTSIDE: ~a, YES: a & b, NO: a & ~b} for a, b in sets))


def _build(venn: Diagram, cells: dict[Roles, int], roles: tuple[Roles, ...]) -> World:
    return build_world((venn.describe(cells[each]) for each in sorted(roles)), {})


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
