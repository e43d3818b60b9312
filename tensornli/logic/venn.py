"""Venn diagrams, and two exact methods that find in them which truth values sentences can have together.

A set of regions is an integer with one bit for each region, so `&`, `|` and `~` are intersection,
union and complement, and 0 is the empty set.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import compress, permutations, product
from typing import NamedTuple, Self, TypeVar

from tensornli.logic import formulas
from tensornli.logic.formulas import WITNESSES, Atom, Determiner, Formula, Quantified, Word, quantified
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard
from tensornli.logic.worlds import Member, World, WorldBuilder

_Side = TypeVar("_Side")
_Sentences = tuple[Quantified, ...]
TruthValues = tuple[bool, ...]  # One for each of several formulas.
Outcomes = dict[TruthValues, WorldBuilder]  # The values that some sentences can have together.
Circles = dict[Atom, bool]  # Whether a thing, or a pair of things, lies in each circle.

_MAX_CIRCLES = 16
_MAX_COUNTED_SENTENCES, _MAX_STATES = 3, 20_000
_MAX_WITNESSED_SENTENCES, _MAX_OBJECTS = 6, 3


class Diagram:
    """The regions of some circles. Region `r` lies in circle `n` if bit `n` of `r` is set."""

    def __init__(self, lexicon: Lexicon, circles: tuple[Atom, ...]) -> None:
        if (count := len(circles)) > _MAX_CIRCLES:
            raise TooHard(f"this pair has {count} distinct words of one kind; the limit is {_MAX_CIRCLES}")
        self.everything = (1 << 2**count) - 1
        self.circles = dict(zip(circles, _regions_in_circles(count), strict=True))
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
        return formulas.truth(formula, self.circles.__getitem__, self.everything) & self.allowed

    def describe(self, regions: int) -> Circles:
        """Says whether the first of `regions` lies in each circle."""
        first = _first_region(regions)
        return {circle: bool(first & inside) for circle, inside in self.circles.items()}

    def cells(self, sets: Iterable[Formula]) -> dict[TruthValues, int]:
        """Groups the allowed regions by which of these sets they lie in."""
        return _partition(self.allowed, ({False: ~each, True: each} for each in map(self.regions, sets)))


cached_diagram = lru_cache(maxsize=1 << 13)(Diagram)


def diagram_of(lexicon: Lexicon, *sets: Formula) -> Diagram:
    """The diagram with a circle for each atom of some sets."""
    return cached_diagram(lexicon, tuple(dict.fromkeys(formulas.atoms(*sets))))


def _first_region(regions: int) -> int:
    return regions & -regions


def _partition(regions: int, splits: Iterable[Mapping[_Side, int]]) -> dict[tuple[_Side, ...], int]:
    """Divides regions by each split in turn, and returns the cells that are not empty, by their sides.

    >>> _partition(0b111, [{"in": 0b011, "out": 0b100}, {"in": 0b001, "out": 0b110}])
    {('in', 'in'): 1, ('in', 'out'): 2, ('out', 'out'): 4}
    """
    cells: dict[tuple[_Side, ...], int] = {(): regions}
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
    def of(cls, sentences: tuple[Quantified, ...], lexicon: Lexicon) -> Self:
        scopes = [each.scope for each in sentences]
        objects = quantified(*scopes)
        things = diagram_of(lexicon, *formulas.restrictors(*sentences), *scopes)
        return cls(sentences, objects, things, diagram_of(lexicon, *(each.scope for each in objects)))


def find_outcomes(sentences: _Sentences, lexicon: Lexicon, nonempty: bool) -> tuple[Outcomes, bool]:
    """Finds outcomes by counting or by witnesses, if either applies, and says whether there are no others."""
    if len(sentences) <= _MAX_COUNTED_SENTENCES and not quantified(*(each.scope for each in sentences)):
        return _by_counting(sentences, lexicon, nonempty)
    problem = Problem.of(sentences, lexicon)
    is_small = len(problem.objects) <= _MAX_OBJECTS and len(sentences) <= _MAX_WITNESSED_SENTENCES
    bounds = (each.determiner.bounds for each in (*sentences, *problem.objects))
    if is_small and all(len(each) == 1 and each[0] in WITNESSES for each in bounds):
        return _by_witnesses(problem, nonempty), True
    return {}, False


OUTSIDE, YES, NO = range(3)
Kind = tuple[int, ...]  # One role for each sentence.
Kinds = tuple[Kind, ...]
_Tally = tuple[int, ...]  # 1 if the restrictor is inhabited, then a·yes + b·no for each bound.


def _by_counting(sentences: _Sentences, lexicon: Lexicon, nonempty: bool) -> tuple[Outcomes, bool]:
    """The method for a few sentences without objects. It finds a smallest world for each outcome.

    To a sentence, a thing plays one of three roles: it is outside the restrictor, inside it and in the
    scope, or inside it and not. Its roles for all the sentences are its kind, and worlds differ only in
    how many things they have of each kind.
    """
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
    return diagram, _partition(diagram.allowed, roles)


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


_Cell = tuple[bool, ...]  # Whether a thing is in the restrictor of each of the problem's objects.
# The verbs that one subject bears to the things of each cell: regions for their first copy, their second...
_Verbs = dict[_Cell, list[int]]


def _by_witnesses(problem: Problem, nonempty: bool) -> Outcomes:
    """The method for `all`, `some` and their negations, with quantified objects.

    Each of these determiners says that a witness exists, or that none does. None can tell one thing from
    two, so a world may hold any number of copies of a thing. It is enough to try every choice of inhabited
    cells of objects: "none" rules regions out, and each "exists" must find one that is left.
    """
    things, objects = problem.things, problem.objects
    cells = things.cells(each.restrictor for each in objects)
    never_objects = cells.pop((False,) * len(objects), 0)
    by_verb_phrases = things.cells(objects)
    subjects = [things.regions(each.restrictor) for each in problem.sentences]
    required_subjects = subjects if nonempty else []
    witnesses = [
        inside & _side_of_witness(things, sentence)
        for inside, sentence in zip(subjects, problem.sentences, strict=True)
    ]
    worlds: Outcomes = {}
    for choice in product((False, True), repeat=len(cells)):
        inhabited = list(compress(cells, choice))
        if nonempty and not all(any(cell[n] for cell in inhabited) for n in range(len(objects))):
            continue
        object_regions = [cells[cell] for cell in inhabited]
        verbs = dict(_possible_subjects(problem, inhabited))
        # Cells are disjoint, so their sum is their union.
        usable = (never_objects + sum(object_regions)) & sum(by_verb_phrases[values] for values in verbs)
        for values, exists in _assignments(problem.sentences):
            remaining = usable
            for regions, present in zip(witnesses, exists, strict=True):
                if not present:
                    remaining &= ~regions
            needs = [*object_regions, *required_subjects, *compress(witnesses, exists)]
            if values not in worlds and all(need & remaining for need in needs):
                worlds[values] = partial(_world_of_witnesses, problem, [x & remaining for x in needs], verbs)
    return worlds


def _assignments(atoms: Sequence[Quantified]) -> Iterator[tuple[TruthValues, list[bool]]]:
    """Yields every choice of truth values, with whether each witness must then exist."""
    makes_true = [WITNESSES[each.determiner.bounds[0]].exists for each in atoms]
    for values in product((True, False), repeat=len(atoms)):
        yield values, [value == given for value, given in zip(values, makes_true, strict=True)]


def _side_of_witness(diagram: Diagram, formula: Quantified) -> int:
    scope = diagram.regions(formula.scope)
    return scope if WITNESSES[formula.determiner.bounds[0]].in_scope else ~scope


def _possible_subjects(problem: Problem, inhabited: list[_Cell]) -> Iterator[tuple[TruthValues, _Verbs]]:
    """Yields the truth values that the verb phrases can have of one subject, with verbs that give them."""
    witnesses = [_side_of_witness(problem.pairs, each) for each in problem.objects]
    for values, exists in _assignments(problem.objects):
        verbs: _Verbs = {}
        for cell in inhabited:
            permitted = problem.pairs.allowed
            for inside, regions, present in zip(cell, witnesses, exists, strict=True):
                if inside and not present:
                    permitted &= ~regions
            # Copy n is the witness of verb phrase n, if it can be.
            verbs[cell] = [(permitted & regions) or permitted for regions in witnesses]
        witnessed = (
            any(cell[n] and verbs[cell][n] & regions for cell in inhabited)
            for n, regions in enumerate(witnesses)
        )
        if all(map(all, verbs.values())) and list(witnessed) == exists:
            yield values, verbs


def _world_of_witnesses(problem: Problem, needs: list[int], verbs_of: dict[TruthValues, _Verbs]) -> World:
    """Makes a thing for each need, with a copy for each object, so that each witness can be another copy."""
    things, objects = problem.things, problem.objects
    regions = sorted(set(map(_first_region, needs)))
    members = list(product(regions, range(max(len(objects), 1))))
    circles = [things.describe(region) for region, _ in members]
    pairs = {}
    for subject, inside in enumerate(circles):
        verbs = verbs_of[tuple(inside[each] for each in objects)]
        for other, (region, copy) in enumerate(members):
            cell = tuple(bool(region & things.regions(each.restrictor)) for each in objects)
            borne = verbs[cell][copy] if cell in verbs else problem.pairs.allowed
            pairs[subject, other] = problem.pairs.describe(borne)
    return build_world(circles, pairs)
