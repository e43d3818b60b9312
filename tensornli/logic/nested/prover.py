"""Proving that sentences cannot be true together. A failure to prove it shows nothing.

Determiners such as `all` and `some` become first-order quantifiers. For the others, the size of each set
that they count is an unknown number, which a phrase has in common wherever it occurs. z3 is told only
what natural logic knows of such numbers: a subset is no larger than its superset, and a set has a member
just if its size is not 0. Those hold in every finite world, so a proof does too.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from tensornli.logic.formulas import Atom, Converse, Formula, Not, Quantified, Word
from tensornli.logic.nested.smt import EXISTENCES, all_of, boolean_structure, holds, solve, with_value
from tensornli.logic.vague import VAGUE

# The names of the variables that a formula is said of.
_Variables = tuple[str, ...]


class _Set(NamedTuple):
    """The members of a restrictor that are in a scope, if one is given. It may depend on `places` things."""

    restrictor: Formula
    scope: Formula | None = None
    places: int = 0


def refutes(sentences: Sequence[Formula], effort: int) -> bool:
    """Says whether z3 shows, within so many steps, that the sentences are true together in no finite world.

    The world without any thing is not considered, since first-order logic has none.
    """
    theory = _Theory()
    claims = [theory.term(sentence, ()) for sentence in sentences]
    claims += theory.laws()
    lines = ["(declare-sort Thing)", *theory.declarations, *(f"(assert {claim})" for claim in claims)]
    return solve(lines, effort)[0] == "unsat"


class _Theory:
    """Translates formulas, and remembers the sets and the vague phrases that it met on the way."""

    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.symbols: dict[object, str] = {}
        self.sets: dict[_Set, None] = {}
        self.vague: dict[tuple[Quantified, int], None] = {}
        self.variables = 0

    def term(self, formula: Formula, of: _Variables) -> str:
        return boolean_structure(formula, lambda atom: self._atom(atom, of))

    def laws(self) -> list[str]:
        """States what is true of the sizes of the sets, and of the vague phrases, that have been met."""
        laws = [law for each in list(self.sets) for law in self._laws_of_size(each)]
        for small, large in permutations(list(self.sets), 2):
            if small.places == large.places or 0 in (small.places, large.places):
                of = self._new_variables(max(small.places, large.places))
                no_larger = f"(<= {self._size(small, of)} {self._size(large, of)})"
                laws.append(_for_all(of, f"(=> {self._is_subset(small, large, of)} {no_larger})"))
        for (first, places), (second, other_places) in permutations(list(self.vague), 2):
            if places == other_places and first.determiner == second.determiner:
                laws.append(self._monotonicity(first, second, places))
        return laws

    def _atom(self, atom: Atom, of: _Variables) -> str:
        if isinstance(atom, Word):
            return self._applied(atom, "Bool", of)
        if isinstance(atom, Converse):
            return self.term(atom.body, of[::-1])
        yes, no = (_Set(atom.restrictor, scope, len(of)) for scope in (atom.scope, Not(atom.scope)))
        conditions = []
        for bound in atom.determiner.bounds:
            if existence := EXISTENCES.get(bound):
                has_member = self._has_member(yes if existence.in_scope else no, of)
                conditions.append(with_value(has_member, existence.exists))
            else:
                counts_yes, counts_no, _ = bound
                sizes = (self._size(yes, of) if counts_yes else "0", self._size(no, of) if counts_no else "0")
                conditions.append(holds(bound, *sizes))
        if atom.determiner.vague:
            self.vague[atom, len(of)] = None
            conditions.append(self._applied(atom, "Bool", of))
            self._has_member(yes, of)  # The laws must know of every phrase inside it.
        return all_of(conditions)

    def _laws_of_size(self, counted: _Set) -> list[str]:
        of = self._new_variables(counted.places)
        size = self._size(counted, of)
        laws = [f"(>= {size} 0)", f"(= (>= {size} 1) {self._has_member(counted, of)})"]
        if counted.scope is not None and (rest := counted._replace(scope=Not(counted.scope))) in self.sets:
            laws.append(f"(= (+ {size} {self._size(rest, of)}) {self._size(_Set(counted.restrictor), of)})")
        if not counted.places:
            (one,), (other,) = self._new_variables(1), self._new_variables(1)
            both = f"(and {self._member(counted, of, one)} {self._member(counted, of, other)})"
            laws.append(f"(=> (<= {size} 1) {_for_all((one, other), f'(=> {both} (= {one} {other}))')})")
        return [_for_all(of, law) for law in laws]

    def _monotonicity(self, first: Quantified, second: Quantified, places: int) -> str:
        """If the sets of the two phrases are suitably related, the first implies the second."""
        of, vague = self._new_variables(places), VAGUE[first.determiner.vague]
        nouns = _Set(first.restrictor), _Set(second.restrictor)
        scopes = _Set(first.restrictor, first.scope, places), _Set(second.restrictor, second.scope, places)
        subsets = [nouns, scopes] if vague.is_upward else [nouns[::-1], scopes[::-1]]
        if not vague.is_persistent:
            subsets.append(subsets[0][::-1])
        given = [*(self._is_subset(small, large, of) for small, large in subsets), self._atom(first, of)]
        return _for_all(of, f"(=> {all_of(given)} {self._atom(second, of)})")

    def _size(self, counted: _Set, of: _Variables) -> str:
        if counted not in self.sets:
            self.sets[counted] = None
            self._has_member(counted, of)  # The laws must know of every phrase inside it.
        return self._applied(counted, "Int", of[: counted.places])

    def _member(self, counted: _Set, of: _Variables, thing: str) -> str:
        in_restrictor = self.term(counted.restrictor, (thing,))
        if counted.scope is None:
            return in_restrictor
        return f"(and {in_restrictor} {self.term(counted.scope, (*of[: counted.places], thing))})"

    def _has_member(self, counted: _Set, of: _Variables) -> str:
        (thing,) = self._new_variables(1)
        return f"(exists (({thing} Thing)) {self._member(counted, of, thing)})"

    def _is_subset(self, small: _Set, large: _Set, of: _Variables) -> str:
        (thing,) = self._new_variables(1)
        return _for_all((thing,), f"(=> {self._member(small, of, thing)} {self._member(large, of, thing)})")

    def _applied(self, meaning: object, sort: str, of: _Variables) -> str:
        """Applies the function that stands for a word, a size or a vague phrase, and declares it if new."""
        key = (type(meaning), meaning, len(of))
        if key not in self.symbols:
            self.symbols[key] = f"f{len(self.symbols)}"
            self.declarations.append(f"(declare-fun {self.symbols[key]} ({'Thing ' * len(of)}) {sort})")
        return f"({self.symbols[key]} {' '.join(of)})" if of else self.symbols[key]

    def _new_variables(self, count: int) -> _Variables:
        self.variables += count
        return tuple(f"x{self.variables - number}" for number in range(count))


def _for_all(variables: _Variables, term: str) -> str:
    if not variables:
        return term
    bound = " ".join(f"({variable} Thing)" for variable in variables)
    return f"(forall ({bound}) {term})"
