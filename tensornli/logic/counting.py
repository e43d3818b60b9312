"""Which truth values a few quantified sentences can have together, found by counting.

To a sentence, a thing plays one of three roles: it is outside the restrictor, inside it and in the
scope, or inside it and not. Its roles for all the sentences are its kind, and worlds differ only in
how many things they have of each kind. The search adds one thing at a time, and so finds a smallest
world for each outcome.
"""

from functools import lru_cache, partial
from typing import NamedTuple

from tensornli.logic.formulas import Determiner, Formula, Quantified, quantified
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard
from tensornli.logic.venn import Diagram, SearchResult, TruthValues, diagram_of, partition
from tensornli.logic.worlds import World, build_world

OUTSIDE, YES, NO = range(3)
Kind = tuple[int, ...]  # One role for each sentence.
_Tally = tuple[int, ...]  # 1 if the restrictor is inhabited, then a·yes + b·no for each bound.

_MOST_STATES = 20_000
_MOST_SENTENCES = 3


class Outcomes(NamedTuple):
    """The things of a world for each combination of truth values found, and whether there are no others."""

    worlds: dict[TruthValues, tuple[Kind, ...]]
    complete: bool


class _Kinds(NamedTuple):
    """A diagram, and the regions in it of each kind that the lexicon allows."""

    diagram: Diagram
    regions: dict[Kind, int]


def search(sentences: tuple[Quantified, ...], lexicon: Lexicon, nonempty: bool) -> SearchResult | None:
    """Finds the outcomes of a few sentences without objects. For any others it returns `None`."""
    kinds = _find_kinds(lexicon, tuple((each.restrictor, each.scope) for each in sentences))
    if kinds is None:
        return None
    worlds, complete = outcomes(tuple(each.determiner for each in sentences), tuple(kinds.regions), nonempty)
    builders = {values: partial(_build, kinds, things) for values, things in worlds.items()}
    return SearchResult(builders, complete)


def possible_kinds(sentences: tuple[Quantified, ...], lexicon: Lexicon) -> tuple[Kind, ...]:
    """Lists the kinds that a thing can be of, or none where counting does not apply."""
    try:
        kinds = _find_kinds(lexicon, tuple((each.restrictor, each.scope) for each in sentences))
    except TooHard:
        return ()
    return tuple(kinds.regions) if kinds else ()


@lru_cache(maxsize=1 << 14)
def _find_kinds(lexicon: Lexicon, arguments: tuple[tuple[Formula, Formula], ...]) -> _Kinds | None:
    """It takes only each sentence's restrictor and scope, so that all determiners share the cached answer."""
    if len(arguments) > _MOST_SENTENCES or quantified(*(scope for _, scope in arguments)):
        return None
    diagram = diagram_of(lexicon, *(formula for pair in arguments for formula in pair))
    sets = [(diagram.regions(restrictor), diagram.regions(scope)) for restrictor, scope in arguments]
    roles = ({OUTSIDE: ~inside, YES: inside & scope, NO: inside & ~scope} for inside, scope in sets)
    return _Kinds(diagram, partition(diagram.allowed, roles))


def _build(kinds: _Kinds, things: tuple[Kind, ...]) -> World:
    return build_world((kinds.diagram.describe(kinds.regions[kind]) for kind in sorted(things)), {})


@lru_cache(maxsize=1 << 15)
def outcomes(determiners: tuple[Determiner, ...], kinds: tuple[Kind, ...], nonempty: bool) -> Outcomes:
    """Searches, breadth first, the worlds made of any number of things of each of `kinds`.

    Counts past a determiner's threshold are all alike, so without proportions the search ends by
    itself. With them, it is complete only where `_sufficient_size` knows a bound on the size.
    """
    largest = _sufficient_size(determiners)
    empty = tuple((0,) * (1 + len(each.bounds)) for each in determiners)
    seen = {empty}
    frontier: list[tuple[tuple[_Tally, ...], tuple[Kind, ...]]] = [(empty, ())]
    worlds: dict[TruthValues, tuple[Kind, ...]] = {}
    while frontier and len(seen) < _MOST_STATES:
        larger = []
        for tallies, things in frontier:
            if not nonempty or all(tally[0] for tally in tallies):
                worlds.setdefault(tuple(map(_holds, determiners, tallies)), things)
            if len(things) == largest:
                continue
            for kind in kinds:
                after = tuple(map(_add_thing, determiners, tallies, kind))
                if after not in seen:
                    seen.add(after)
                    larger.append((after, (*things, kind)))
        all_found = len(worlds) == 2 ** len(determiners)
        frontier = [] if all_found else larger
    return Outcomes(worlds, complete=not frontier)


def _holds(determiner: Determiner, tally: _Tally) -> bool:
    return all(total >= c for total, (_, _, c) in zip(tally[1:], determiner.bounds, strict=True))


@lru_cache(maxsize=1 << 15)
def _add_thing(determiner: Determiner, tally: _Tally, role: int) -> _Tally:
    """A total that can only rise, or only fall, stops where its bound is settled for good."""
    if role == OUTSIDE:
        return tally
    totals = []
    for total, (a, b, c) in zip(tally[1:], determiner.bounds, strict=True):
        total += a if role == YES else b
        if a >= 0 and b >= 0:
            total = min(total, max(c, 0))
        elif a <= 0 and b <= 0:
            total = max(total, min(c - 1, 0))
        totals.append(total)
    return (1, *totals)


def _sufficient_size(determiners: tuple[Determiner, ...]) -> int | None:
    """Gives a size within which every outcome of two sentences shows, if their proportions are halves.

    Take any world, a majority, and a count with threshold n. Keep n + 1 things for the count
    and one for each restrictor: every world between that one and the whole gives the count the
    same value. Putting back at most n + 4 from the majority's winning side restores it. For two
    majorities there are finitely many sets of kinds, and the tests try them all.
    """
    bounds = [bound for each in determiners for bound in each.bounds]
    proportions = [(a, b) for a, b, _ in bounds if a * b < 0]
    only_halves = all(abs(a * b) == 1 for a, b in proportions)
    no_exact_proportion = all(
        len(each.bounds) == 1 or all(a * b == 0 for a, b, _ in each.bounds) for each in determiners
    )
    if proportions and only_halves and no_exact_proportion and len(determiners) <= 2:
        return 2 * max(1, *(abs(c) for _, _, c in bounds)) + 7
    return None
