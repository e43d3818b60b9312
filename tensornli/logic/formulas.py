"""What a tree means, as a formula: sets, generalised quantifiers, and Boolean structure over either."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

# (a, b, c) stands for a·yes + b·no ≥ c, where `yes` counts the members of the restrictor that are
# in the scope, and `no` counts the others.
Bound = tuple[int, int, int]


class Determiner(NamedTuple):
    """A generalised quantifier that holds when all of its bounds do."""

    bounds: tuple[Bound, ...]

    def holds(self, yes: int, no: int) -> bool:
        return all(a * yes + b * no >= c for a, b, c in self.bounds)


class Word(NamedTuple):
    """A noun or a verb, which names a set, or a proposition, which names a truth value."""

    name: str


class Not(NamedTuple):
    body: Formula


class Join(NamedTuple):
    """`and` or `or`."""

    operator: str
    left: Formula
    right: Formula


class Quantified(NamedTuple):
    """A determiner with its two arguments.

    If the scope is a set, this is a sentence. If it is a transitive verb, this is a verb phrase:
    the set of those whose objects, taken as the scope, make the determiner true.
    """

    determiner: Determiner
    restrictor: Formula
    scope: Formula


Formula = Word | Not | Join | Quantified
# What Boolean structure is built on.
Atom = Word | Quantified


def atoms(*formulas: Formula) -> Iterator[Word | Quantified]:
    """The parts that Boolean structure is built on, left to right, with repeats."""
    for formula in formulas:
        if isinstance(formula, Not):
            yield from atoms(formula.body)
        elif isinstance(formula, Join):
            yield from atoms(formula.left, formula.right)
        else:
            yield formula


def truth(formula: Formula, value: Callable[[Word | Quantified], int], everything: int = 1) -> int:
    """Evaluates the Boolean structure on bit sets: many cases at once, or one truth value."""
    if isinstance(formula, Not):
        return everything ^ truth(formula.body, value, everything)
    if isinstance(formula, Join):
        left, right = truth(formula.left, value, everything), truth(formula.right, value, everything)
        return left & right if formula.operator == "and" else left | right
    return value(formula)


def quantified(*formulas: Formula) -> tuple[Quantified, ...]:
    """The distinct quantified atoms, not counting those inside others."""
    return tuple(dict.fromkeys(atom for atom in atoms(*formulas) if isinstance(atom, Quantified)))


def restrictors(*formulas: Formula) -> tuple[Formula, ...]:
    """The distinct restrictors, of subjects and of objects."""
    found = (each for part in quantified(*formulas) for each in (part.restrictor, *restrictors(part.scope)))
    return tuple(dict.fromkeys(found))


def signed(formula: Formula, value: bool) -> Formula:
    """The formula that says that this one has `value`."""
    return formula if value else Not(formula)
