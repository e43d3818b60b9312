"""Venn diagrams.

A set of regions is an integer with one bit for each region, so `&`, `|` and `~` are intersection,
union and complement, and 0 is the empty set.

The oracle's question to its methods: which truth values can some quantified sentences have together?

What is known about a pair: which truth values its two sides can have together, and what follows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import permutations
from typing import Literal, NamedTuple, TypeVar

from tensornli.logic.formulas import Atom, Formula, Quantified, Word, atoms, quantified, restrictors, truth
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard
from tensornli.logic.relations import BOTH, CASES, EXCLUDES, ONLY_FIRST, Case, strongest
from tensornli.logic.worlds import World
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT

Side = TypeVar("Side")

_MOST_CIRCLES = 16


class Diagram:
    """The regions of some circles. Region `r` lies in circle `n` if bit `n` of `r` is set.

    Attributes:
        everything: All regions.
        circles: The regions inside each circle.
        allowed: The regions that the lexicon lets anything lie in.
        implications: What the lexicon says of these circles, as pairs of a cause and its effect.
    """

    def __init__(self, lexicon: Lexicon, circles: tuple[Atom, ...]) -> None:
        if len(circles) > _MOST_CIRCLES:
            raise TooHard(
                f"this pair has {len(circles)} distinct words of one kind; the limit is {_MOST_CIRCLES}"
            )
        region_count = 1 << len(circles)
        self.everything = (1 << region_count) - 1
        self.circles = dict(zip(circles, _regions_in_circles(len(circles)), strict=True))
        literals = {
            (circle.name, inside): regions if inside else self.everything ^ regions
            for circle, regions in self.circles.items()
            if isinstance(circle, Word)
            for inside in (True, False)
        }
        # The lexicon's implications are transitively closed, so other words forbid nothing more.
        self.implications = [pair for pair in permutations(literals, 2) if lexicon.implies(*pair)]
        self.allowed = self.everything
        for cause, effect in self.implications:
            self.allowed &= ~literals[cause] | literals[effect]

    def regions(self, formula: Formula) -> int:
        """Finds the allowed regions in which a Boolean formula over the circles holds."""
        return truth(formula, self.circles.__getitem__, self.everything) & self.allowed

    def describe(self, regions: int) -> dict[Atom, bool]:
        """Says whether the first of `regions` lies in each circle."""
        first = first_region(regions)
        return {circle: bool(first & inside) for circle, inside in self.circles.items()}

    def cells(self, formulas: Iterable[Formula]) -> dict[tuple[bool, ...], int]:
        """Groups the allowed regions by which of these formulas hold in them."""
        return partition(self.allowed, ({False: ~each, True: each} for each in map(self.regions, formulas)))


cached_diagram = lru_cache(maxsize=1 << 13)(Diagram)


def diagram_of(lexicon: Lexicon, *formulas: Formula) -> Diagram:
    """Gives the diagram with a circle for each atom of the formulas."""
    return cached_diagram(lexicon, tuple(dict.fromkeys(atoms(*formulas))))


def first_region(regions: int) -> int:
    """Keeps only the lowest bit."""
    return regions & -regions


def partition(regions: int, cuts: Iterable[Mapping[Side, int]]) -> dict[tuple[Side, ...], int]:
    """Splits regions by each cut in turn, and gives the cells that are not empty, by their sides.

    >>> partition(0b111, [{"in": 0b011, "out": 0b100}, {"in": 0b001, "out": 0b110}])
    {('in', 'in'): 1, ('in', 'out'): 2, ('out', 'out'): 4}
    """
    cells: dict[tuple[Side, ...], int] = {(): regions}
    for cut in cuts:
        cells = {
            (*sides, side): cell & part
            for sides, cell in cells.items()
            for side, part in cut.items()
            if cell & part
        }
    return cells


@cache
def _regions_in_circles(count: int) -> tuple[int, ...]:
    """Each further circle doubles the regions, and takes the upper half of them."""
    if not count:
        return ()
    half = 1 << (count - 1)
    earlier = (inside | inside << half for inside in _regions_in_circles(count - 1))
    return (*earlier, ((1 << half) - 1) << half)


# A truth value for each of several formulas.
TruthValues = tuple[bool, ...]
# Worlds are built only on demand, since a label needs none.
WorldBuilder = Callable[[], World]


class Problem(NamedTuple):
    """Quantified sentences, with the Venn diagrams that they need.

    Attributes:
        sentences: The sentences.
        objects: The verb phrases in them that have a quantified object, such as `fear all Romans`.
        things: The diagram of nouns and verbs. Each of `objects` is a circle in it, like any noun.
            Which of those circles a thing can be in depends only on what exists, since each thing
            bears a verb to the others quite independently.
        pairs: The diagram of the transitive verbs.
    """

    sentences: tuple[Quantified, ...]
    objects: tuple[Quantified, ...]
    things: Diagram
    pairs: Diagram

    @classmethod
    def of(cls, sentences: tuple[Quantified, ...], lexicon: Lexicon) -> Problem:
        """Finds the objects in these sentences, and draws the diagrams."""
        scopes = [each.scope for each in sentences]
        objects = quantified(*scopes)
        things = diagram_of(lexicon, *restrictors(*sentences), *scopes)
        return cls(sentences, objects, things, diagram_of(lexicon, *(each.scope for each in objects)))


class SearchResult(NamedTuple):
    """The answer of a method.

    Attributes:
        worlds: The truth values found to occur together, each with a way to build such a world.
        complete: Whether no others can occur.
    """

    worlds: Mapping[TruthValues, WorldBuilder]
    complete: bool


LABEL_CASES = (BOTH, ONLY_FIRST)  # A three-way label needs no others.
_AS_RELATION = {ENTAILMENT: "<", CONTRADICTION: "|", NEUTRAL: "#", NON_ENTAILMENT: "#"}
INCONSISTENT = "the premises are inconsistent: no world that meets the assumptions makes them true"

Grade = Literal["exact", "weaker", "false", "undecided"]
# Which of `premise` and `hypothesis` have the same truth value in every world.
ConstantSides = dict[str, Literal["contradiction", "tautology"]]


@dataclass(frozen=True)
class Verdict:
    """What the oracle established about each case, that is, each pair of truth values.

    Attributes:
        possible: The cases shown by a world, with a function that builds it. Between sets, the
            thing that shows the case is thing 0 (for transitive verbs, the pair 0, 0).
        open: The cases neither shown nor ruled out. If no world meets the assumptions, all are left
            open, since every relation would hold and none would mean anything.
        reason: Why they are open.
        hangs_on: The kinds of doubtful assumption that would close them, as `Conventions.grant` names them.
    """

    possible: Mapping[Case, WorldBuilder] = field(repr=False)
    open: frozenset[Case] = frozenset()
    reason: str = ""
    hangs_on: frozenset[str] = frozenset()

    @property
    def proved(self) -> str:
        """The strongest relation known to hold."""
        return strongest(self.open.union(self.possible))

    @property
    def relation(self) -> str | None:
        """The strongest relation that holds, or `None` if that depends on an open case."""
        best = strongest(frozenset(self.possible))
        return None if EXCLUDES[best] & self.open else best

    @property
    def is_inconsistent(self) -> bool:
        """Whether the premise is known never to be true."""
        return self.open.union(self.possible).isdisjoint((BOTH, ONLY_FIRST))

    @property
    def label(self) -> str | None:
        """The three-way label, or `None` if it depends on an open case or the premise is inconsistent."""
        if self.is_inconsistent or self.open & {BOTH, ONLY_FIRST}:
            return None
        if ONLY_FIRST not in self.possible:
            return ENTAILMENT
        return NEUTRAL if BOTH in self.possible else CONTRADICTION

    @property
    def constant_sides(self) -> ConstantSides:
        """The sides known to be a contradiction or a tautology, or as sets to hold nothing or everything."""
        cases = self.open.union(self.possible)
        values = {"premise": {first for first, _ in cases}, "hypothesis": {second for _, second in cases}}
        return {
            side: "tautology" if True in seen else "contradiction"
            for side, seen in values.items()
            if len(seen) == 1
        }

    def refutation(self, relation: str) -> Case | None:
        """Looks for a case that refutes a relation.

        Args:
            relation: One of the seven relations, or a three-way label.

        Returns:
            A case that the relation rules out and that occurs, or `None` if none is known.
        """
        excluded = EXCLUDES[_AS_RELATION.get(relation, relation)]
        return next((case for case in CASES if case in excluded and case in self.possible), None)

    def grade(self, label: str) -> Grade:
        """Judges a label that was given to the pair.

        Args:
            label: One of the seven relations, a three-way label, or `non-entailment`.

        Returns:
            `exact` if it holds and nothing stronger does, `weaker` if something stronger does,
                `false` if it has a countermodel, and otherwise `undecided`. Any label but a relation
                is judged against the three-way `label`, and `neutral` is weaker than the other two.
        """
        if label not in EXCLUDES:
            return self._grade_inference(label)
        if self.refutation(label):
            return "false"
        if self.open:
            return "undecided"
        stronger = (other for other, excluded in EXCLUDES.items() if excluded > EXCLUDES[label])
        return "exact" if all(map(self.refutation, stronger)) else "weaker"

    def _grade_inference(self, label: str) -> Grade:
        if self.label is None:
            return "undecided"
        if agrees(label, self.label):
            return "exact"
        return "weaker" if label == NEUTRAL else "false"


def agrees(stated: str, proved: str) -> bool:
    """Says whether a three-way or two-way label is true of a pair whose three-way label is proved."""
    return stated == proved or (stated == NON_ENTAILMENT and proved != ENTAILMENT)
