"""Which truth values a few quantified sentences can have together, found by counting.

To a sentence, a thing plays one of three roles: it is outside the restrictor, inside it and in the
scope, or inside it and not. Its roles for all the sentences are its kind, and worlds differ only in
how many things they have of each kind. The search adds one thing at a time, and so finds a smallest
world for each outcome.
"""

from functools import lru_cache, partial

from tensornli.logic.formulas import Determiner, Formula, Quantified, quantified
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.venn import Diagram, Outcomes, TruthValues, build_world, diagram_of, partition
from tensornli.logic.worlds import World

OUTSIDE, YES, NO = range(3)
Kind = tuple[int, ...]  # One role for each sentence.
Kinds = tuple[Kind, ...]
_Tally = tuple[int, ...]  # 1 if the restrictor is inhabited, then a·yes + b·no for each bound.

_MAX_STATES = 20_000
_MAX_SENTENCES = 3


def applies(sentences: tuple[Quantified, ...]) -> bool:
    """Whether the sentences are few enough, and have no objects."""
    return len(sentences) <= _MAX_SENTENCES and not quantified(*(each.scope for each in sentences))


def search(sentences: tuple[Quantified, ...], lexicon: Lexicon, nonempty: bool) -> tuple[Outcomes, bool]:
    """Finds outcomes of the sentences, and says whether there are no others."""
    diagram, regions = find_kinds(lexicon, tuple((each.restrictor, each.scope) for each in sentences))
    determiners = tuple(each.determiner for each in sentences)
    worlds, is_complete = smallest_worlds(determiners, tuple(regions), nonempty)

    def build(things: Kinds) -> World:
        return build_world([diagram.describe(regions[kind]) for kind in sorted(things)], {})

    return {values: partial(build, things) for values, things in worlds.items()}, is_complete


@lru_cache(maxsize=1 << 14)
def find_kinds(
    lexicon: Lexicon, arguments: tuple[tuple[Formula, Formula], ...]
) -> tuple[Diagram, dict[Kind, int]]:
    """Finds the regions of each kind that the lexicon allows, from each sentence's restrictor and scope."""
    diagram = diagram_of(lexicon, *(formula for pair in arguments for formula in pair))
    sets = [(diagram.regions(restrictor), diagram.regions(scope)) for restrictor, scope in arguments]
    roles = ({OUTSIDE: ~inside, YES: inside & scope, NO: inside & ~scope} for inside, scope in sets)
    return diagram, partition(diagram.allowed, roles)


@lru_cache(maxsize=1 << 15)
def smallest_worlds(
    determiners: tuple[Determiner, ...], kinds: Kinds, nonempty: bool
) -> tuple[dict[TruthValues, Kinds], bool]:
    """Searches, breadth first, the worlds made of any number of things of each of `kinds`.

    Counts past a determiner's threshold are all alike, so without proportions the search ends by
    itself. With them, it is complete only where `_sufficient_size` knows a bound on the size.
    """
    largest = _sufficient_size(determiners)
    empty = tuple((0,) * (1 + len(each.bounds)) for each in determiners)
    seen = {empty}
    frontier: list[tuple[tuple[_Tally, ...], Kinds]] = [(empty, ())]
    worlds: dict[TruthValues, Kinds] = {}
    while frontier and len(seen) < _MAX_STATES:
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
    return worlds, not frontier


def _holds(determiner: Determiner, tally: _Tally) -> bool:
    return all(total >= c for total, (_, _, c) in zip(tally[1:], determiner.bounds, strict=True))


@lru_cache(maxsize=1 << 15)
def _add_thing(determiner: Determiner, tally: _Tally, role: int) -> _Tally:
    """Counts one more thing. A total that can only rise, or only fall, stops once its bound is settled."""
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
    """A size within which every outcome of two sentences shows, if their proportions are halves.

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
