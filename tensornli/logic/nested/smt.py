"""Writing terms in SMT-LIB, z3's own language. Text is many times quicker than building them in Python."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tensornli.logic.formulas import Atom, Bound, Connective, Formula, Not
from tensornli.logic.limits import check, check_time, with_z3

# In z3's steps, of which it takes a few million a second.
FIRST_EFFORT, LAST_EFFORT = 200_000, 3_000_000


class Existence(NamedTuple):
    """A bound that needs no counting: a member of the restrictor on one side of the scope exists, or none."""

    in_scope: bool
    exists: bool


EXISTENCES: dict[Bound, Existence] = {
    (1, 0, 1): Existence(in_scope=True, exists=True),
    (-1, 0, 0): Existence(in_scope=True, exists=False),
    (0, 1, 1): Existence(in_scope=False, exists=True),
    (0, -1, 0): Existence(in_scope=False, exists=False),
}


def boolean_structure(formula: Formula, atom_term: Callable[[Atom], str]) -> str:
    """Writes a formula's connectives around the terms for its atoms."""
    if isinstance(formula, Not):
        return f"(not {boolean_structure(formula.body, atom_term)})"
    if isinstance(formula, Connective):
        left, right = (boolean_structure(side, atom_term) for side in (formula.left, formula.right))
        return f"({formula.operator} {left} {right})"
    check_time()
    return atom_term(formula)


def with_value(term: str, value: bool) -> str:
    """States that a term is true, or that it is false."""
    return term if value else f"(not {term})"


def all_of(terms: Iterable[str]) -> str:
    """Joins any number of terms with `and`."""
    return f"(and true {' '.join(terms)})"


def holds(bound: Bound, yes: str, no: str) -> str:
    """States that two counts obey a bound."""
    a, b, c = (str(number) if number >= 0 else f"(- {-number})" for number in bound)
    return f"(>= (+ (* {a} {yes}) (* {b} {no})) {c})"


def solve(lines: Iterable[str], effort: int) -> tuple[str, str]:
    """Gives z3's answer to a problem and, if that is `sat`, its model.

    The `effort` is a number of steps and not a time, so a busy machine answers alike.
    """
    import z3  # The built-in tasks never wait for it to load.

    def work(context: z3.Context) -> tuple[str, str]:
        solver = z3.SimpleSolver(ctx=context)
        solver.set(rlimit=effort)
        solver.from_string("\n".join(lines))
        answer = check(solver)
        return answer, solver.model().sexpr() if answer == "sat" else ""

    return with_z3(work, is_quick=effort <= FIRST_EFFORT)
