"""What a tree means, as a formula: sets, generalised quantifiers, and Boolean structure over either."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

# (a, b, c) stands for a·yes + b·no ≥ c, where `yes` counts the members of the restrictor that are
# in the scope, and `no` counts the others. So `two` is (1, 0, 2), and `most` is (1, -1, 1).
Bound = tuple[int, int, int]


class Determiner(NamedTuple):
    """A generalised quantifier that holds when all of its bounds do.

    One that names a key of `vague.VAGUE` says more than its bounds, and a world must say what.
    """

    bounds: tuple[Bound, ...]
    vague: str = ""

    def holds(self, yes: int, no: int) -> bool:
        """Says whether it holds when `yes` members of the restrictor are in the scope, and `no` are not."""
        return all(a * yes + b * no >= c for a, b, c in self.bounds)

    @property
    def is_strong(self) -> bool:
        """Whether it is universal or proportional, as `all` and `most` are, or the negation of such."""
        counts_exceptions_alone = all(a == 0 for a, _, _ in self.bounds)
        return counts_exceptions_alone or any(a * b < 0 for a, b, _ in self.bounds)


ALL, SOME, NO = Determiner(((0, -1, 0),)), Determiner(((1, 0, 1),)), Determiner(((-1, 0, 0),))
SOME_BUT_NOT_ALL = Determiner(((1, 0, 1), (0, 1, 1)))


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


@dataclass(frozen=True)  # As a named tuple it would equal `Not` of the same verb.
class Converse:
    """A transitive verb with its subject and object exchanged, as in a passive."""

    body: Formula


Formula = Word | Not | Connective | Quantified | Converse
# What Boolean structure is built on.
Atom = Word | Quantified | Converse

ANY_WORD = Word("any word")  # No word of a lexicon has a space.
THING = Connective("or", ANY_WORD, Not(ANY_WORD))  # True of everything, whatever that word is true of.
UNNAMED = "\0"  # Begins the name of a word that stands for nothing that was written.


def conjunction(*formulas: Formula) -> Formula:
    """Joins one formula or more with `and`."""
    return reduce(lambda left, right: Connective("and", left, right), formulas)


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
    return tuple(dict.fromkeys(atom.restrictor for atom, _ in parts(*formulas) if type(atom) is Quantified))


def parts(*formulas: Formula, places: int = 0) -> Iterator[tuple[Word | Quantified, int]]:
    """Yields the words and the quantified atoms at every depth, each with how many things it is said of.

    Args:
        *formulas: Formulas of one category.
        places: How many things they are said of: 0 for sentences, 1 for sets and 2 for transitive verbs.
    """
    for atom in atoms(*formulas):
        if isinstance(atom, Converse):
            yield from parts(atom.body, places=places)
            continue
        yield atom, places
        if isinstance(atom, Quantified):
            yield from parts(atom.restrictor, places=1)
            yield from parts(atom.scope, places=places + 1)


def is_flat(*sentences: Formula) -> bool:
    """Says whether sentences have at most a subject and an object, with plain nouns and exact determiners."""
    subjects = quantified(*sentences)
    objects = quantified(*(each.scope for each in subjects))
    plain = [*(each.restrictor for each in (*subjects, *objects)), *(each.scope for each in objects)]
    is_vague = any(each.determiner.vague for each in (*subjects, *objects))
    return not is_vague and all(isinstance(atom, Word) for atom in atoms(*plain))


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


def has_a_member(restrictor: Formula) -> Quantified:
    """States that a set is not empty."""
    return Quantified(SOME, restrictor, restrictor)
