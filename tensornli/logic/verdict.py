"""What is known about a pair: which truth values its two sides can have together, and what follows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tensornli.logic.problem import WorldBuilder
from tensornli.logic.relations import BOTH, CASES, EXCLUDES, ONLY_FIRST, Case, strongest

ENTAILMENT, NEUTRAL, CONTRADICTION = "entailment", "neutral", "contradiction"
NON_ENTAILMENT = "non-entailment"  # Neutral or contradiction, in a set with two labels.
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
