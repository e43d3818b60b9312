"""The formulas that phrases mean: sets, generalised quantifiers, and Boolean structure over either."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import NamedTuple

from tensornli.errors import InputError

LARGEST_NUMBER = 1000

# (a, b, c) stands for a·yes + b·no ≥ c, where `yes` counts the members of the restrictor that are
# in the scope, and `no` counts the others. So `two` is (1, 0, 2), and `most` is (1, -1, 1).
Bound = tuple[int, int, int]


class Determiner(NamedTuple):
    """A generalised quantifier that holds when all of its bounds do."""

    bounds: tuple[Bound, ...]
    vague: str = ""  # A key of `VAGUE`, if it says more than its bounds.

    def holds(self, yes: int, no: int) -> bool:
        return all(a * yes + b * no >= c for a, b, c in self.bounds)

    def exact(self, readings: Mapping[str, str]) -> Determiner:
        """Its meaning in a world that gives each vague determiner one of its readings."""
        return comparison(*readings[self.vague].rsplit(" ", 1)) if self.vague else self

    @property
    def is_strong(self) -> bool:
        """Whether it is universal or proportional, as `all` and `most` are, or the negation of such."""
        counts_exceptions_alone = all(a == 0 for a, _, _ in self.bounds)
        return counts_exceptions_alone or any(a * b < 0 for a, b, _ in self.bounds)


@cache
def comparison(kind: str, amount: str, exceptions: bool = False) -> Determiner:
    """The determiner "at least 3", say. With `exceptions`, it counts the things outside the scope.

    "At least n" is yes ≥ n, and "at least p/q" is (q − p)·yes − p·no ≥ 0. The others follow from those.
    """
    if re.fullmatch(r"[0-9]{1,4}", amount) and int(amount) <= LARGEST_NUMBER:
        a, b, c = 1, 0, int(amount)
    elif re.fullmatch(r"[1-9][0-9]?/[1-9][0-9]{0,2}", amount) and Fraction(amount) < 1:
        share = Fraction(amount)
        a, b, c = share.denominator - share.numerator, -share.numerator, 0
    else:
        raise InputError(f"{amount!r} is not a whole number up to {LARGEST_NUMBER} or a fraction such as 2/3")
    if exceptions:
        a, b = b, a
    bounds = {
        "at least": ((a, b, c),),
        "more than": ((a, b, c + 1),),
        "at most": ((-a, -b, -c),),
        "less than": ((-a, -b, 1 - c),),
        "fewer than": ((-a, -b, 1 - c),),
        "exactly": ((a, b, c), (-a, -b, -c)),
    }
    return Determiner(bounds[kind])


SOME, NO = comparison("at least", "1"), comparison("at most", "0")
NOT_ALL, ALL = comparison("at least", "1", exceptions=True), comparison("at most", "0", exceptions=True)
ONE, AT_MOST_ONE = comparison("exactly", "1"), comparison("at most", "1")
SOME_BUT_NOT_ALL = Determiner(SOME.bounds + NOT_ALL.bounds)


class Witness(NamedTuple):
    """A bound that needs no counting: the restrictor has a member on one side of the scope, or has none."""

    in_scope: bool
    exists: bool


WITNESSES = {
    SOME.bounds[0]: Witness(in_scope=True, exists=True),
    NO.bounds[0]: Witness(in_scope=True, exists=False),
    NOT_ALL.bounds[0]: Witness(in_scope=False, exists=True),
    ALL.bounds[0]: Witness(in_scope=False, exists=False),
}


class Vague(NamedTuple):
    """What is known of a determiner without an exact meaning, such as `many`.

    A proof may use only that it is conservative, and its monotonicity. A countermodel must give it one of
    the `readings` that a speaker might intend. What neither settles stays undecided.
    """

    is_upward: bool  # It stays true in a larger scope or, if not, in a smaller one.
    is_persistent: bool  # It stays true when its restrictor changes in that same direction.
    readings: tuple[str, ...]


_MANY = Vague(is_upward=True, is_persistent=False, readings=("at least 3", "more than 1/2"))
_SEVERAL = Vague(is_upward=True, is_persistent=True, readings=("at least 3", "at least 2"))
VAGUE = {
    "many": _MANY,
    "a lot of": _MANY,
    "several": _SEVERAL,
    "a few": _SEVERAL,
    "few": Vague(is_upward=False, is_persistent=False, readings=("at most 2", "less than 1/2")),
    "few in number": Vague(is_upward=False, is_persistent=True, readings=("at most 2",)),
}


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


class Such(NamedTuple):
    """The set of the things that make a sentence true, when a variable stands for them: λx. body."""

    variable: int
    body: Formula


class Of(NamedTuple):
    """A set or a verb with a variable as its last argument. It is what a bound pronoun makes of its scope."""

    scope: Formula
    variable: int


Atom = Word | Quantified | Converse | Such | Of  # What Boolean structure is built on.
Formula = Atom | Not | Connective

ANY_WORD = Word("any word")  # No word of a lexicon has a space.
THING = Connective("or", ANY_WORD, Not(ANY_WORD))  # True of everything, whatever that word is true of.
UNNAMED = "\0"  # Begins the name of a word that stands for nothing that was written.


def conjunction(*formulas: Formula) -> Formula:
    return reduce(lambda left, right: Connective("and", left, right), formulas)


def implication(condition: Formula, result: Formula) -> Formula:
    return Connective("or", Not(condition), result)


def for_all(variables: Sequence[int], sentence: Formula) -> Formula:
    """States a sentence of whatever things some variables stand for."""
    return reduce(lambda body, each: Quantified(ALL, THING, Such(each, body)), reversed(variables), sentence)


@lru_cache(maxsize=1 << 10)
def strict_order(relation: Word) -> Formula:
    """States that a relation compares degrees on one scale: it is asymmetric, and its negation transitive."""
    xy, yx, yz, xz = (Of(Of(relation, second), first) for first, second in ((0, 1), (1, 0), (1, 2), (0, 2)))
    is_asymmetric = for_all((0, 1), implication(xy, Not(yx)))
    return conjunction(is_asymmetric, for_all((0, 1, 2), implication(xz, Connective("or", xy, yz))))


def negated_if(is_negated: bool, formula: Formula) -> Formula:
    return Not(formula) if is_negated else formula


def in_case(first: Formula, second: Formula, case: tuple[bool, bool]) -> Formula:
    """States that `first` and `second` have the two truth values of `case`."""
    return Connective("and", negated_if(not case[0], first), negated_if(not case[1], second))


def has_a_member(restrictor: Formula) -> Quantified:
    return Quantified(SOME, restrictor, restrictor)


def truth(formula: Formula, value: Callable[[Atom], int], everything: int = 1) -> int:
    """Evaluates Boolean structure from the `value` of each atom, once for each bit of `everything`."""
    if isinstance(formula, Not):
        return everything ^ truth(formula.body, value, everything)
    if isinstance(formula, Connective):
        left, right = truth(formula.left, value, everything), truth(formula.right, value, everything)
        return left & right if formula.operator == "and" else left | right
    return value(formula)


def atoms(*formulas: Formula) -> Iterator[Atom]:
    """Yields the atoms of the formulas from left to right, with repeats."""
    for formula in formulas:
        if isinstance(formula, Not):
            yield from atoms(formula.body)
        elif isinstance(formula, Connective):
            yield from atoms(formula.left, formula.right)
        else:
            yield formula


def quantified(*formulas: Formula) -> tuple[Quantified, ...]:
    """Lists the distinct quantified atoms, not counting those inside others."""
    return tuple(dict.fromkeys(atom for atom in atoms(*formulas) if isinstance(atom, Quantified)))


def bare_words(*formulas: Formula) -> tuple[Word, ...]:
    """Lists, sorted, the distinct words that are not inside a quantified atom."""
    return tuple(sorted({atom for atom in atoms(*formulas) if isinstance(atom, Word)}))


def parts(*formulas: Formula, places: int = 0) -> Iterator[tuple[Word | Quantified, int]]:
    """Yields the words and the quantified atoms at every depth, each with how many things it is said of.

    For the formulas themselves that is `places`: 0 for sentences, 1 for sets and 2 for transitive verbs.
    """
    for atom in atoms(*formulas):
        if isinstance(atom, Converse | Such):
            yield from parts(atom.body, places=places - isinstance(atom, Such))
        elif isinstance(atom, Of):
            yield from parts(atom.scope, places=places + 1)
        else:
            yield atom, places
        if isinstance(atom, Quantified):
            yield from parts(atom.restrictor, places=1)
            yield from parts(atom.scope, places=places + 1)


@lru_cache(maxsize=1 << 16)
def free_variables(formula: Formula) -> frozenset[int]:
    if isinstance(formula, Such):
        return free_variables(formula.body) - {formula.variable}
    if isinstance(formula, Of):
        return free_variables(formula.scope) | {formula.variable}
    inner = [formula.body] if isinstance(formula, Not | Converse) else formula[1:]
    return frozenset().union(*map(free_variables, inner))


def renamed(formula: Formula, new_name: Callable[[str], str]) -> Formula:
    """The same formula with other words, which are asked for from left to right."""
    if isinstance(formula, Word):
        return Word(new_name(formula.name))
    if isinstance(formula, Not | Converse):
        return type(formula)(renamed(formula.body, new_name))
    if isinstance(formula, Such):
        return Such(formula.variable, renamed(formula.body, new_name))
    if isinstance(formula, Of):
        return Of(renamed(formula.scope, new_name), formula.variable)
    if formula == THING:
        return THING
    first, second = renamed(formula[1], new_name), renamed(formula[2], new_name)
    if isinstance(formula, Quantified):
        return Quantified(formula.determiner, first, second)
    return Connective(formula.operator, first, second)


def every_quantified(*formulas: Formula) -> list[Quantified]:
    return [atom for atom, _ in parts(*formulas) if isinstance(atom, Quantified)]


def word_names(*formulas: Formula) -> list[str]:
    return [atom.name for atom, _ in parts(*formulas) if isinstance(atom, Word)]


def restrictors(*formulas: Formula) -> tuple[Formula, ...]:
    """Lists the distinct restrictors at every depth."""
    return tuple(dict.fromkeys(atom.restrictor for atom in every_quantified(*formulas)))


def is_flat(*sentences: Formula) -> bool:
    """Whether sentences have at most a subject and an object, with plain nouns and exact determiners."""
    subjects = quantified(*sentences)
    objects = quantified(*(each.scope for each in subjects))
    plain = [*(each.restrictor for each in (*subjects, *objects)), *(each.scope for each in objects)]
    is_vague = any(each.determiner.vague for each in (*subjects, *objects))
    has_pronouns = any(isinstance(atom, Such) for atom in atoms(*(each.scope for each in subjects)))
    return not (is_vague or has_pronouns) and all(isinstance(atom, Word) for atom in atoms(*plain))


def bracketed(formula: Formula) -> str:
    """Writes a formula without determiners as its tree, such as `( pets ( and ( not turtles ) ) )`."""
    if isinstance(formula, Not):
        return f"( not {bracketed(formula.body)} )"
    if isinstance(formula, Connective):
        return f"( {bracketed(formula.left)} ( {formula.operator} {bracketed(formula.right)} ) )"
    assert isinstance(formula, Word)
    return formula.name
