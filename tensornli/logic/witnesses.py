"""Exact reasoning for `all`, `some` and their negations, with quantified objects.

Each of these determiners says that a witness exists, or that none does. None can tell one thing
from two, so a world may hold as many copies of a thing as it likes. What matters is only which
Venn regions are inhabited: "none" rules regions out, and each "exists" must find one that is left.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress, product

from tensornli.logic.formulas import WITNESSES, Quantified
from tensornli.logic.venn import Diagram, Outcomes, Problem, TruthValues, build_world, first_region
from tensornli.logic.worlds import World

_MAX_OBJECTS, _MAX_SENTENCES = 3, 6

_Cell = tuple[bool, ...]  # Whether a thing is in the restrictor of each of the problem's objects.
# The verbs that one subject bears to the things of each cell: regions for their first copy, their second...
_Verbs = dict[_Cell, list[int]]


def applies(problem: Problem) -> bool:
    """Whether the problem is small enough, and has only determiners that a witness settles."""
    is_small = len(problem.objects) <= _MAX_OBJECTS and len(problem.sentences) <= _MAX_SENTENCES
    bounds = (each.determiner.bounds for each in (*problem.sentences, *problem.objects))
    return is_small and all(len(each) == 1 and each[0] in WITNESSES for each in bounds)


def search(problem: Problem, nonempty: bool) -> Outcomes:
    """Finds every outcome, by trying every choice of which cells of objects are inhabited."""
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
                worlds[values] = partial(_build, problem, [need & remaining for need in needs], verbs)
    return worlds


def _assignments(formulas: Sequence[Quantified]) -> Iterator[tuple[TruthValues, list[bool]]]:
    """Yields every choice of truth values, with whether each witness must then exist."""
    makes_true = [WITNESSES[each.determiner.bounds[0]].exists for each in formulas]
    for values in product((True, False), repeat=len(formulas)):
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


def _build(problem: Problem, needs: list[int], verbs_by_values: dict[TruthValues, _Verbs]) -> World:
    """Makes a thing for each need, with a copy for each object, so that each witness can be another copy."""
    things, objects = problem.things, problem.objects
    regions = sorted(set(map(first_region, needs)))
    members = list(product(regions, range(max(len(objects), 1))))
    circles = [things.describe(region) for region, _ in members]
    pairs = {}
    for subject, inside in enumerate(circles):
        verbs = verbs_by_values[tuple(inside[each] for each in objects)]
        for other, (region, copy) in enumerate(members):
            cell = tuple(bool(region & things.regions(each.restrictor)) for each in objects)
            borne = verbs[cell][copy] if cell in verbs else problem.pairs.allowed
            pairs[subject, other] = problem.pairs.describe(borne)
    return build_world(circles, pairs)
