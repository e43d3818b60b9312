"""MacCartney's seven relations (Repplinger 2017, Tables 2.2 and 6.3), and the verdict on which of them holds.

A case is a pair of truth values, or of memberships in two sets. A relation says which cases cannot occur.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import compress, product
from typing import TYPE_CHECKING, Literal

from tensornli.logic.limits import TooHard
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

Case = tuple[bool, bool]
BOTH, ONLY_FIRST, ONLY_SECOND, NEITHER = CASES = ((True, True), (True, False), (False, True), (False, False))
LABEL_CASES = (BOTH, ONLY_FIRST)  # A three-way label needs no others.

# Stronger relations come first.
EXCLUDES: dict[str, frozenset[Case]] = {
    "=": frozenset({ONLY_FIRST, ONLY_SECOND}),
    "^": frozenset({BOTH, NEITHER}),
    "<": frozenset({ONLY_FIRST}),
    ">": frozenset({ONLY_SECOND}),
    "|": frozenset({BOTH}),
    "v": frozenset({NEITHER}),
    "#": frozenset(),
}
_AS_RELATION = {ENTAILMENT: "<", CONTRADICTION: "|", NEUTRAL: "#", NON_ENTAILMENT: "#"}

INCONSISTENT = "the premises are inconsistent: no world that meets the assumptions makes them true"
NO_WORLD = "no world meets the assumptions; --empty_restrictors makes none"

Grade = Literal["exact", "weaker", "false", "undecided"]
# Which of `premise` and `hypothesis` have the same truth value in every world.
ConstantSides = dict[str, Literal["contradiction", "tautology"]]


def strongest(possible: Iterable[Case]) -> str:
    """Finds the strongest relation that holds when just these cases can occur.

    Two are equally strong only if a side is a tautology or a contradiction; entailment then wins.

    >>> strongest({BOTH, ONLY_SECOND, NEITHER})
    '<'
    """
    cases = frozenset(possible)
    return next(relation for relation, excluded in EXCLUDES.items() if not excluded & cases)


def converse(relation: str) -> str:
    return {"<": ">", ">": "<"}.get(relation, relation)


def stronger_than(relation: str) -> list[str]:
    return [other for other in RELATIONS if EXCLUDES[other] > EXCLUDES[relation]]


def agrees(stated: str, proved: str) -> bool:
    """Whether a three-way or two-way label is true of a pair whose three-way label is proved."""
    return stated == proved or (stated == NON_ENTAILMENT and proved != ENTAILMENT)


@cache
def join(first: str, second: str) -> str:
    """Finds the strongest relation sure to hold between x and z, given x `first` y and y `second` z.

    >>> join("|", "^"), join("<", ">")
    ('<', '#')
    """
    return strongest(
        (x, z)
        for x, y, z in product((True, False), repeat=3)
        if (x, y) not in EXCLUDES[first] and (y, z) not in EXCLUDES[second]
    )


@cache
def join_exactly() -> dict[tuple[str, str], frozenset[str]]:
    """Derives MacCartney's join table: every relation that x and z can have, given those of x, y and y, z.

    Here a relation is the strongest one that holds, between sets that are neither empty nor everything.
    The table comes from trying every choice of inhabited regions in the Venn diagram of x, y and z.
    """
    table: dict[tuple[str, str], frozenset[str]] = {}
    regions = list(product((True, False), repeat=3))
    for inhabited in product((True, False), repeat=len(regions)):
        sets = list(zip(*compress(regions, inhabited), strict=True))
        if sets and all(any(members) and not all(members) for members in sets):
            x, y, z = sets
            given = strongest(zip(x, y, strict=True)), strongest(zip(y, z, strict=True))
            table[given] = table.get(given, frozenset()) | {strongest(zip(x, z, strict=True))}
    return table


@dataclass(frozen=True)
class Verdict:
    """What the oracle established about each case.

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

    @classmethod
    def undecided(cls, reason: str) -> Verdict:
        return cls({}, frozenset(CASES), reason)

    @classmethod
    def search(cls, find_world: Callable[[Case], WorldBuilder | None], wanted: Iterable[Case]) -> Verdict:
        """Looks for a world for each wanted case. The others stay open, as do any that are `TooHard`."""
        possible, left_open, reason = {}, set(CASES), ""
        for case in wanted:
            try:
                if build := find_world(case):
                    possible[case] = build
                left_open.discard(case)
            except TooHard as error:
                reason = reason or str(error)
        if not possible and not left_open:
            return cls.undecided(NO_WORLD)
        return cls(possible, frozenset(left_open), reason)

    @property
    def proved(self) -> str:
        """The strongest relation known to hold."""
        return strongest(self.open.union(self.possible))

    @property
    def relation(self) -> str | None:
        """The strongest relation that holds, or `None` if that depends on an open case."""
        best = strongest(self.possible)
        return None if EXCLUDES[best] & self.open else best

    @property
    def is_inconsistent(self) -> bool:
        """Whether the premise is known never to be true."""
        return self.open.union(self.possible).isdisjoint(LABEL_CASES)

    @property
    def label(self) -> str | None:
        """The three-way label, or `None` if it depends on an open case or the premise is inconsistent."""
        if self.is_inconsistent or self.open.intersection(LABEL_CASES):
            return None
        if ONLY_FIRST not in self.possible:
            return ENTAILMENT
        return NEUTRAL if BOTH in self.possible else CONTRADICTION

    @property
    def is_proved(self) -> bool:
        """Whether it is an entailment or a contradiction, or the premise is inconsistent."""
        return self.is_inconsistent or self.label not in (None, NEUTRAL)

    @property
    def ruled_out(self) -> list[Case]:
        """The cases in which the premise is true that are known not to occur."""
        return [case for case in LABEL_CASES if case not in self.possible and case not in self.open]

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

    def refutation(self, label: str) -> Case | None:
        """Finds a case that occurs although a relation, or a three-way label, rules it out."""
        excluded = EXCLUDES[_AS_RELATION.get(label, label)]
        return next((case for case in CASES if case in excluded and case in self.possible), None)

    def grade(self, label: str) -> Grade:
        """Judges a relation, a three-way label or `non-entailment` that was given to the pair.

        It is `exact` if it holds and nothing stronger does, `weaker` if something stronger does, and `false`
        if it has a countermodel. `neutral` is weaker than the other two three-way labels.
        """
        if label in EXCLUDES:
            if self.refutation(label):
                return "false"
            if self.open:
                return "undecided"
            return "exact" if all(map(self.refutation, stronger_than(label))) else "weaker"
        if self.label is None:
            return "undecided"
        if agrees(label, self.label):
            return "exact"
        return "weaker" if label == NEUTRAL else "false"
