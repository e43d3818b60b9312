"""MacCartney's seven relations (Repplinger 2017, Tables 2.2 and 6.3).

The calculus behind the published quantifier labels (Bowman, Potts and Manning 2015).

It is unsound: about two labels in five have a countermodel. It is here, faults and all, so that
results can be compared with the literature. `?` is undetermined, and drops the pair.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import compress, product
from typing import TYPE_CHECKING, Literal

from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT, RELATIONS

if TYPE_CHECKING:
    from tensornli.logic.worlds import WorldBuilder

SHORTHAND = dict(zip(RELATIONS, ("EQ", "FOR", "REV", "NEG", "ALT", "COV", "INDY"), strict=True))
NAMES = {
    "=": "equivalence",
    "<": "forward entailment",
    ">": "reverse entailment",
    "^": "negation",
    "|": "alternation",
    "v": "cover",
    "#": "independence",
}

# A case is a truth value for each of two sentences, or membership in each of two sets.
Case = tuple[bool, bool]
BOTH, ONLY_FIRST, ONLY_SECOND, NEITHER = CASES = ((True, True), (True, False), (False, True), (False, False))

# A relation says which cases cannot occur. Stronger relations come first.
EXCLUDES: dict[str, frozenset[Case]] = {
    "=": frozenset({ONLY_FIRST, ONLY_SECOND}),
    "^": frozenset({BOTH, NEITHER}),
    "<": frozenset({ONLY_FIRST}),
    ">": frozenset({ONLY_SECOND}),
    "|": frozenset({BOTH}),
    "v": frozenset({NEITHER}),
    "#": frozenset(),
}


def strongest(possible: frozenset[Case]) -> str:
    """Finds the strongest relation that holds when just these cases can occur.

    Two are equally strong only if a side is a tautology or a contradiction; entailment then wins.

    >>> strongest(frozenset({BOTH, ONLY_SECOND, NEITHER}))
    '<'
    """
    return next(relation for relation, excluded in EXCLUDES.items() if not excluded & possible)


def converse(relation: str) -> str:
    """Gives the relation that holds when the two sides are swapped."""
    return {"<": ">", ">": "<"}.get(relation, relation)


def stronger_than(relation: str) -> list[str]:
    """Lists the relations that say all that this one does, and more."""
    return [other for other in RELATIONS if EXCLUDES[other] > EXCLUDES[relation]]


@cache
def join(first: str, second: str) -> str:
    """Finds the strongest relation sure to hold between x and z, given x `first` y and y `second` z.

    >>> join("|", "^"), join("<", ">")
    ('<', '#')
    """
    return strongest(
        frozenset(
            (x, z)
            for x, y, z in product((True, False), repeat=3)
            if (x, y) not in EXCLUDES[first] and (y, z) not in EXCLUDES[second]
        )
    )


@cache
def join_exactly() -> dict[tuple[str, str], frozenset[str]]:
    """Derives MacCartney's join table: every relation that x and z can have, given those of x, y and y, z.

    Here a relation is the strongest one that holds, between sets that are neither empty nor everything.
    The table comes from trying every choice of inhabited regions in the Venn diagram of x, y and z.
    """

    def between(first: tuple[bool, ...], second: tuple[bool, ...]) -> str:
        return strongest(frozenset(zip(first, second, strict=True)))

    table: dict[tuple[str, str], frozenset[str]] = {}
    regions = list(product((True, False), repeat=3))
    for inhabited in product((True, False), repeat=len(regions)):
        sets = list(zip(*compress(regions, inhabited), strict=True))
        if sets and all(any(members) and not all(members) for members in sets):
            x, y, z = sets
            given = (between(x, y), between(y, z))
            table[given] = table.get(given, frozenset()) | {between(x, z)}
    return table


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
