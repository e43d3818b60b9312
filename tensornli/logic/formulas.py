"""What a tree means, as a formula: sets, generalised quantifiers, and Boolean structure over either."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

# (a, b, c) stands for a·yes + b·no ≥ c, where `yes` counts the members of the restrictor that are
# in the scope, and `no` counts the others. So `two` is (1, 0, 2), and `most` is (1, -1, 1).
Bound = tuple[int, int, int]


class Determiner(NamedTuple):
    """A generalised quantifier that holds when all of its bounds do."""

    bounds: tuple[Bound, ...]

    def holds(self, yes: int, no: int) -> bool:
        """Says whether it holds when `yes` members of the restrictor are in the scope, and `no` are not."""
        return all(a * yes + b * no >= c for a, b, c in self.bounds)


class Word(NamedTuple):
    """A noun or a verb, which names a set, or a proposition, which names a truth value."""

    name: str


class Not(NamedTuple):
    """The negation of a sentence, or the complement of a set."""

    body: Formula


class Connective(NamedTuple):
    """Two formulas joined by the operator `and` or `or`."""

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


Formula = Word | Not | Connective | Quantified
# What Boolean structure is built on.
Atom = Word | Quantified


def atoms(*formulas: Formula) -> Iterator[Atom]:
    """Yields the atoms of the formulas from left to right, with repeats."""
    for formula in formulas:
        if isinstance(formula, Not):
            yield from atoms(formula.body)
        elif isinstance(formula, Connective):
            yield from atoms(formula.left, formula.right)
        else:
            yield formula


def truth(formula: Formula, value: Callable[[Atom], int], everything: int = 1) -> int:
    """Evaluates a formula's Boolean structure in many cases at once, with one bit for each case.

    Args:
        formula: The formula to evaluate.
        value: Gives the cases in which an atom is true.
        everything: The bits of all cases. With the default there is one, so this is a plain truth value.

    Returns:
        The cases in which the formula is true.
    """
    if isinstance(formula, Not):
        return everything ^ truth(formula.body, value, everything)
    if isinstance(formula, Connective):
        left, right = truth(formula.left, value, everything), truth(formula.right, value, everything)
        return left & right if formula.operator == "and" else left | right
    return value(formula)


def quantified(*formulas: Formula) -> tuple[Quantified, ...]:
    """Lists the distinct quantified atoms, not counting those inside others."""
    return tuple(dict.fromkeys(atom for atom in atoms(*formulas) if isinstance(atom, Quantified)))


def restrictors(*formulas: Formula) -> tuple[Formula, ...]:
    """Lists the distinct restrictors, of subjects and of objects."""
    found = (each for atom in quantified(*formulas) for each in (atom.restrictor, *restrictors(atom.scope)))
    return tuple(dict.fromkeys(found))


def bracketed(formula: Formula) -> str:
    """Writes a formula without determiners, such as a restrictor, as its tree is written.

    >>> bracketed(Connective("and", Word("pets"), Not(Word("turtles"))))
    '( pets ( and ( not turtles ) ) )'
    """
    if isinstance(formula, Not):
        return f"( not {bracketed(formula.body)} )"
    if isinstance(formula, Connective):
        return f"( {bracketed(formula.left)} ( {formula.operator} {bracketed(formula.right)} ) )"
    assert isinstance(formula, Word)
    return formula.name


def in_case(first: Formula, second: Formula, case: tuple[bool, bool]) -> Formula:
    """Builds the formula that says that `first` and `second` have the two values of `case`."""
    return Connective("and", first if case[0] else Not(first), second if case[1] else Not(second))
