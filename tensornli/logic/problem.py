"""The Venn diagrams that some quantified sentences need, and what a search in them gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from tensornli.logic.formulas import Formula, Quantified, atoms, quantified, restrictors
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.regions import Diagram, diagram
from tensornli.logic.worlds import World

K = TypeVar("K")


class Found(NamedTuple):
    """The truth values that the sentences can have together, each with a way to build a world."""

    worlds: Mapping[tuple[bool, ...], Callable[[], World]]
    complete: bool


class Scene(NamedTuple):
    """Sentences, with the quantified objects inside them.

    A verb phrase with an object is a circle among `things`, like any noun. Which of those circles
    a thing can be in depends on the objects that exist, and on nothing else, since each thing
    bears a verb to the others quite independently. `pairs` is the diagram of the transitive verbs.
    """

    sentences: tuple[Quantified, ...]
    objects: tuple[Quantified, ...]
    things: Diagram
    pairs: Diagram

    @classmethod
    def of(cls, sentences: tuple[Quantified, ...], lexicon: Lexicon) -> Scene:
        scopes = [each.scope for each in sentences]
        objects = quantified(*scopes)
        things = diagram_of(lexicon, *restrictors(*sentences), *scopes)
        return cls(sentences, objects, things, diagram_of(lexicon, *(each.scope for each in objects)))


def diagram_of(lexicon: Lexicon, *formulas: Formula) -> Diagram:
    """The diagram with a circle for each atom of the formulas."""
    return diagram(lexicon, tuple(dict.fromkeys(atoms(*formulas))))


def partition(regions: int, cuts: Iterable[Mapping[K, int]]) -> dict[tuple[K, ...], int]:
    """Splits regions by each cut in turn, and keeps the cells that are not empty."""
    cells: dict[tuple[K, ...], int] = {(): regions}
    for cut in cuts:
        cells = {
            (*key, side): cell & part
            for key, cell in cells.items()
            for side, part in cut.items()
            if cell & part
        }
    return cells


def in_or_out(regions: int) -> dict[bool, int]:
    """The cut between these regions and all others."""
    return {False: ~regions, True: regions}
