"""Exact reasoning for `all`, `some` and their negations, with quantified objects.

Each of these determiners says that a witness exists, or that none does. None can tell one thing
from two, so a world may hold as many copies of a thing as it likes. What matters is only which
Venn regions are inhabited: "none" rules regions out, and each "exists" must find one that is left.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress, product

from tensornli.logic.formulas import Determiner, Quantified
from tensornli.logic.problem import Found, Scene, in_or_out, partition
from tensornli.logic.regions import Diagram
from tensornli.logic.worlds import World, build_world

# Whether the witness is in the scope, and whether it makes the sentence true.
_WITNESS = {
    Determiner(((1, 0, 1),)): (True, True),
    Determiner(((-1, 0, 0),)): (True, False),
    Determiner(((0, 1, 1),)): (False, True),
    Determiner(((0, -1, 0),)): (False, False),
}
_MOST_OBJECTS, _MOST_SENTENCES = 3, 6

Cell = tuple[bool, ...]  # Whether a thing is in each object's restrictor.
# How one subject treats the things of each cell: the verb regions for their first, second... copy.
Row = dict[Cell, list[int]]


def applies(scene: Scene) -> bool:
    small = len(scene.objects) <= _MOST_OBJECTS and len(scene.sentences) <= _MOST_SENTENCES
    return small and all(each.determiner in _WITNESS for each in (*scene.sentences, *scene.objects))


def search(scene: Scene, nonempty: bool) -> Found:
    """Tries every choice of which cells of objects are inhabited."""
    things, objects = scene.things, scene.objects
    cells = partition(things.allowed, (in_or_out(things.regions(each.restrictor)) for each in objects))
    bystanders = cells.pop((False,) * len(objects), 0)
    by_values = partition(things.allowed, (in_or_out(things.circles[each]) for each in objects))
    subjects = [things.regions(each.restrictor) for each in scene.sentences]
    sought = [
        inside & _scope_of_witness(things, each)
        for inside, each in zip(subjects, scene.sentences, strict=True)
    ]
    worlds = {}
    for choice in product((False, True), repeat=len(cells)):
        inhabited = list(compress(cells, choice))
        if nonempty and not all(any(cell[n] for cell in inhabited) for n in range(len(objects))):
            continue
        rows = dict(_rows(scene, inhabited))
        usable = (bystanders + sum(cells[cell] for cell in inhabited)) & sum(
            by_values[values] for values in rows
        )
        for values, exists in _assignments(scene.sentences):
            left = usable
            for regions, present in zip(sought, exists, strict=True):
                left &= -1 if present else ~regions
            needs = [*(cells[cell] for cell in inhabited), *subjects * nonempty, *compress(sought, exists)]
            if values not in worlds and all(need & left for need in needs):
                worlds[values] = partial(_build, scene, [need & left for need in needs], rows)
    return Found(worlds, complete=True)


def _assignments(parts: Sequence[Quantified]) -> Iterator[tuple[tuple[bool, ...], list[bool]]]:
    """Every choice of truth values, with whether each witness must then exist."""
    proves = [_WITNESS[each.determiner][1] for each in parts]
    for values in product((True, False), repeat=len(parts)):
        yield values, [value == proof for value, proof in zip(values, proves, strict=True)]


def _scope_of_witness(venn: Diagram, part: Quantified) -> int:
    scope = venn.regions(part.scope)
    return scope if _WITNESS[part.determiner][0] else ~scope


def _rows(scene: Scene, inhabited: list[Cell]) -> Iterator[tuple[tuple[bool, ...], Row]]:
    """The truth values that the verb phrases can have of one subject, with a way to give it them."""
    sought = [_scope_of_witness(scene.pairs, each) for each in scene.objects]
    for values, exists in _assignments(scene.objects):
        row: Row = {}
        for cell in inhabited:
            free = scene.pairs.allowed
            for inside, regions, present in zip(cell, sought, exists, strict=True):
                free &= ~regions if inside and not present else -1
            row[cell] = [free & regions or free for regions in sought]
        witnessed = (
            any(cell[n] and row[cell][n] & sought[n] for cell in inhabited) for n in range(len(sought))
        )
        if all(map(all, row.values())) and list(witnessed) == exists:
            yield values, row


def _build(scene: Scene, needs: list[int], rows: dict[tuple[bool, ...], Row]) -> World:
    """A thing for each need, copied once for each object, so that every witness can be a different copy."""
    firsts = sorted({need & -need for need in needs})
    members = [(region, copy) for region in firsts for copy in range(max(len(scene.objects), 1))]
    circles = [scene.things.describe(region) for region, _ in members]
    pairs = {}
    for (subject, inside), (other, (region, copy)) in product(enumerate(circles), enumerate(members)):
        row = rows[tuple(inside[each] for each in scene.objects)]
        cell = tuple(bool(region & scene.things.regions(each.restrictor)) for each in scene.objects)
        pairs[subject, other] = scene.pairs.describe(row[cell][copy] if cell in row else scene.pairs.allowed)
    return build_world(circles, pairs)
