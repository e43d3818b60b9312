"""Three ways to state sentences for z3, and asking it.

Terms are SMT-LIB text, which is far quicker than building them in Python. A symbol's spelling gives its
type: `p3_2` is a predicate of two things, `s3_1` a number for each thing, `c3` a thing, `n0` a number, and
`e3` and `w3_0_1` are truth values. `FirstOrder` and `Kinds` leave a gap such as `{0}` for each word's number.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import permutations
from typing import TYPE_CHECKING, Any, NamedTuple

from tensornli.logic import formulas, limits
from tensornli.logic.formulas import (
    THING,
    VAGUE,
    Bound,
    Connective,
    Converse,
    Determiner,
    Formula,
    Not,
    Of,
    Quantified,
    Word,
)
from tensornli.logic.worlds import Extension, Member, World

if TYPE_CHECKING:
    import z3

_Variables = tuple[str, ...]  # Those that a formula is said of.

# Limits in z3's steps, a few million of which take a second. Unlike seconds, they do not depend on the load.
FIRST_EFFORT, LAST_EFFORT = 200_000, 3_000_000
# What a word may be known to be: true of at most one thing, or a comparative.
SINGLE, ORDER = "single", "order"

_MOST_WITNESSES = 3  # "At least three" is still stated by three variables.
_QUESTIONS_PER_SOLVER = 500  # A solver grows with every question.
_SYMBOL = re.compile(r"\b[pscnew]\d[\d_]*")
_DEFINITION = re.compile(r"\(define-fun ([nw])([\d_]+) \(\) \w+\s+(\w+)\)")  # A constant, in a model.


def solve(
    claims: Iterable[str], effort: int, *, with_model: bool = False, afresh: bool = False, seed: int = 0
) -> tuple[str, str]:
    """Returns `sat`, `unsat` or `unknown`, and any model that was asked for.

    Making a solver takes longer than most questions do, so the quick ones share one. Which model z3 finds,
    and whether it finds a hard proof, depends on what it was asked before, unless it starts `afresh`.
    """
    text = "".join(f"(assert {claim})" for claim in claims)
    is_quick = effort <= FIRST_EFFORT
    afresh |= not is_quick

    def work(context: z3.Context) -> tuple[str, str]:
        session = _Session(context, seed) if afresh else _shared_session(context)
        return session.ask(text, effort, with_model)

    return limits.with_z3(work, is_quick, afresh)


class _Session:
    """A solver, with the symbols that have been declared to it."""

    def __init__(self, context: z3.Context, seed: int = 0) -> None:
        import z3  # The built-in tasks never wait for it to load.

        self.solver, self.declared, self.questions = z3.SimpleSolver(ctx=context), set[str](), 0
        self.solver.set(ctrl_c=False, random_seed=seed)
        self.solver.from_string("(declare-sort Thing)")
        self.effort = 0

    def ask(self, text: str, effort: int, with_model: bool) -> tuple[str, str]:
        limits.check_time()
        if effort != self.effort:
            self.effort = effort
            self.solver.set(rlimit=effort)
        new = sorted(set(_SYMBOL.findall(text)) - self.declared)
        self.declared.update(new)
        self.questions, answer = self.questions + 1, "unknown"
        self.solver.push()
        try:
            self.solver.from_string("".join(map(_declaration, new)) + text)
            answer = str(self.solver.check()) if effort <= FIRST_EFFORT else limits.check(self.solver)
            return answer, self.solver.model().sexpr() if with_model and answer == "sat" else ""
        finally:
            # A solver that was stopped is left in a state in which a later question can crash z3.
            if answer == "unknown" or self.questions == _QUESTIONS_PER_SOLVER:
                _shared_session.cache_clear()
            else:
                self.solver.pop()


@lru_cache(maxsize=1)
def _shared_session(context: z3.Context) -> _Session:
    return _Session(context)


def _declaration(symbol: str) -> str:
    places = int(symbol.rpartition("_")[2]) if symbol[0] in "ps" else 0
    sort = {"s": "Int", "n": "Int", "c": "Thing"}.get(symbol[0], "Bool")
    return f"(declare-fun {symbol} ({'Thing ' * places}) {sort})"


class _Script(ABC):
    """Writes formulas as terms. A subclass writes their words and their quantifiers."""

    def __init__(self) -> None:
        self.bound: dict[int, Any] = {}  # What each variable of a pronoun stands for.
        self.variables = 0

    @abstractmethod
    def _atom(self, atom: Word | Quantified, of: Any) -> str: ...

    def term(self, formula: Formula, of: tuple[object, ...]) -> str:
        """States a formula of some variables, or of some kinds of thing."""
        if isinstance(formula, Word | Quantified):
            return self._atom(formula, of)
        if isinstance(formula, Not):
            return f"(not {self.term(formula.body, of)})"
        if isinstance(formula, Connective):
            if formula == THING:
                return "true"
            return f"({formula.operator} {self.term(formula.left, of)} {self.term(formula.right, of)})"
        if isinstance(formula, Converse):
            return self.term(formula.body, of[::-1])
        if isinstance(formula, Of):
            return self.term(formula.scope, (*of, self.bound[formula.variable]))
        outer, self.bound = self.bound, {**self.bound, formula.variable: of[-1]}
        body, self.bound = self.term(formula.body, of[:-1]), outer
        return body

    def _new_variables(self, count: int) -> _Variables:
        limits.check_time()
        self.variables += count
        return tuple(f"x{self.variables - number}" for number in range(count))


def is_first_order(sentence: Formula) -> bool:
    """Whether `FirstOrder` can state a sentence."""
    return all(_is_first_order(x.determiner, _MOST_WITNESSES) for x in formulas.every_quantified(sentence))


def _is_first_order(determiner: Determiner, most_witnesses: int) -> bool:
    counts = (c if a + b > 0 else 1 - c for a, b, c in determiner.bounds)
    is_a_count = all(abs(a) + abs(b) == 1 for a, b, _ in determiner.bounds)
    return is_a_count and not determiner.vague and max(counts) <= most_witnesses


class FirstOrder(_Script):
    """Has a solution just if a sentence has a world. It counts only so far as variables can.

    A `SINGLE` word is a constant with a truth value for whether it exists, and an `ORDER` compares numbers.
    z3's worlds always have a thing, so `e0_` says whether any counts.
    """

    def __init__(self, roles: Sequence[str]) -> None:
        super().__init__()
        self.roles = roles

    def claim(self, sentence: Formula) -> str:
        if ORDER in self.roles and sentence == formulas.strict_order(Word("0")):
            return "true"
        return self.term(sentence, ())

    def _atom(self, atom: Word | Quantified, of: _Variables) -> str:
        if isinstance(atom, Word):
            number, role = _gap(atom), self.roles[int(atom.name)]
            if role == SINGLE and len(of) == 1:
                return f"(and e0_ e{number} (= {of[0]} c{number}))"
            if role == ORDER:
                return f"(> {_call('s', number, of[:1])} {_call('s', number, of[1:])})"
            return _call("p", number, of)
        if isinstance(atom.restrictor, Word) and self.roles[int(atom.restrictor.name)] == SINGLE:
            number, holds = _gap(atom.restrictor), atom.determiner.holds
            yes, no, absent = (str(holds(*counts)).lower() for counts in ((1, 0), (0, 1), (0, 0)))
            in_scope = self.term(atom.scope, (*of, f"c{number}"))
            return f"(ite (and e0_ e{number}) (ite {in_scope} {yes} {no}) {absent})"
        conditions = []
        for a, b, c in atom.determiner.bounds:
            things = self._new_variables(max(c if a + b > 0 else 1 - c, 0))
            found = [f"(distinct {' '.join(things)})"] if things[1:] else []
            for thing in things:
                found += [
                    self.term(atom.restrictor, (thing,)),
                    _with_value(self.term(atom.scope, (*of, thing)), a != 0),
                ]
            exist = f"(and e0_ (not {_for_all(things, f'(not {_all_of(found)})')}))" if things else "true"
            conditions.append(_with_value(exist, a + b > 0))
        return _all_of(conditions)


class _Set(NamedTuple):
    """The members of a restrictor that are in a scope, if one is given. It may depend on `places` things."""

    restrictor: Formula
    scope: Formula | None = None
    places: int = 0


class Sizes(_Script):
    """Has no solution only if some sentences are true together in no finite world that has a thing.

    Determiners such as `all` and `some` become first-order quantifiers. For the others, the size of each set
    that they count is an unknown number, which a phrase has in common wherever it occurs. z3 is told only
    what natural logic knows of such numbers: a subset is no larger than its superset, and a set has a member
    just if its size is not 0. Those hold in every finite world, so a proof does too.
    """

    def __init__(self, is_narrow: bool = False) -> None:
        super().__init__()
        self.is_narrow = is_narrow  # It compares only nouns with equally many clauses, which is quicker.
        self.symbols: dict[object, str] = {}
        self.sets: dict[_Set, None] = {}  # Those that the sentences count.
        self.vague: dict[tuple[Quantified, int], None] = {}  # Each vague phrase, with its number of places.

    def claims(self, sentences: Sequence[Formula]) -> list[str]:
        return [self.term(sentence, ()) for sentence in sentences] + self._laws()

    def _laws(self) -> list[str]:
        """States what is true of the sizes of the sets, and of the vague phrases, that have been met."""
        laws = [law for each in list(self.sets) for law in self._laws_of_size(each)]
        for small, large in permutations(list(self.sets), 2):
            if self._are_comparable(small, large):
                of = self._new_variables(max(small.places, large.places))
                no_larger = f"(<= {self._size(small, of)} {self._size(large, of)})"
                laws.append(_for_all(of, f"(=> {self._is_subset(small, large, of)} {no_larger})"))
        for (first, places), (second, other_places) in permutations(list(self.vague), 2):
            if places == other_places and first.determiner == second.determiner:
                laws.append(self._monotonicity(first, second, places))
        return laws

    def _atom(self, atom: Word | Quantified, of: _Variables) -> str:
        if isinstance(atom, Word):
            return self._applied(atom, "p", of)
        bound = tuple(self.bound[each] for each in sorted(formulas.free_variables(atom)))
        if bound and not _is_first_order(atom.determiner, 1):  # No law is stated of sets that vary so.
            return self._applied(atom, "p", (*of, *bound))
        yes, no = (_Set(atom.restrictor, scope, len(of)) for scope in (atom.scope, Not(atom.scope)))
        conditions = []
        for bound in atom.determiner.bounds:
            if witness := formulas.WITNESSES.get(bound):
                has_member = self._has_member(yes if witness.in_scope else no, of)
                conditions.append(_with_value(has_member, witness.exists))
            else:
                counts_yes, counts_no, _ = bound
                sizes = (self._size(yes, of) if counts_yes else "0", self._size(no, of) if counts_no else "0")
                conditions.append(_holds(bound, *sizes))
        if atom.determiner.vague:
            self.vague[atom, len(of)] = None
            conditions.append(self._applied(atom, "p", of))
            self._has_member(yes, of)  # The laws must know of every phrase inside it.
        return _all_of(conditions)

    def _are_comparable(self, one: _Set, other: _Set) -> bool:
        """Of a set, the rest of its restrictor and the whole, their sum tells all."""
        is_rest = (
            one.scope and other.scope and (one.scope == Not(other.scope) or other.scope == Not(one.scope))
        )
        if one.restrictor == other.restrictor and (is_rest or None in (one.scope, other.scope)):
            return False
        clauses = {len(formulas.every_quantified(each.restrictor)) for each in (one, other) if self.is_narrow}
        return len(clauses) < 2 and (one.places == other.places or 0 in (one.places, other.places))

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
        return _for_all(of, f"(=> {_all_of(given)} {self._atom(second, of)})")

    def _size(self, counted: _Set, of: _Variables) -> str:
        if counted not in self.sets:
            self.sets[counted] = None
            self._has_member(counted, of)  # The laws must know of every phrase inside it.
        return self._applied(counted, "s", of[: counted.places])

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

    def _applied(self, meaning: object, letter: str, of: _Variables) -> str:
        """Applies the function that stands for a word, a size or a vague phrase."""
        return _call(letter, self.symbols.setdefault((type(meaning), meaning), str(len(self.symbols))), of)


class Kinds(_Script):
    """Has a solution if a sentence has a world with a few kinds of thing. It is stated of each kind in turn.

    `nK` is the number of things of kind K. They are alike in every way, so "at least 1000" costs no more
    than "some". A failure shows nothing, since a world may need more kinds.
    """

    def __init__(self, kinds: int, readings: Mapping[str, str]) -> None:
        super().__init__()
        self.kinds, self.readings = range(kinds), readings
        self.symbols: dict[object, str] = {}
        self.definitions: list[str] = []  # Without them, each relative clause would multiply the length.

    def claim(self, sentence: Formula) -> str:
        body = self.term(sentence, ())
        return "".join(f"(let (({each})) " for each in self.definitions) + body + ")" * len(self.definitions)

    def sizes(self, most: int | None) -> list[str]:
        return [f"(<= 0 n{kind} {most or ''})" for kind in self.kinds]

    def world(self, model: str, names: Sequence[str]) -> World:
        """Reads a solution, given the word that each number stands for."""
        copies, members = [0] * len(self.kinds), {name: list[tuple[int, ...]]() for name in names}
        for letter, numbers, value in _DEFINITION.findall(model):
            if value not in ("false", "0"):
                first, *of = map(int, numbers.split("_"))
                if letter == "n" and first < len(copies):
                    copies[first] = int(value)
                elif letter == "w" and first < len(names):
                    members[names[first]].append(tuple(of))
        extensions: dict[str, Extension] = {}
        for name, true_of in members.items():
            things: list[Member] = [of[0] if len(of) == 1 else of for of in true_of]
            extensions[name] = True if () in true_of else frozenset(things)
        return World(len(copies), extensions, self.readings, tuple(copies))

    def _atom(self, atom: Word | Quantified, of: tuple[int, ...]) -> str:
        if isinstance(atom, Word):
            return "_".join([f"w{_gap(atom)}", *map(str, of)])
        key = (atom, of, *(self.bound[each] for each in sorted(formulas.free_variables(atom)) if self.bound))
        if key not in self.symbols:
            limits.check_time()
            definition = self._quantified(atom, of)
            self.symbols[key] = f"b{len(self.symbols)}"
            self.definitions.append(f"{self.symbols[key]} {definition}")
        return self.symbols[key]

    def _quantified(self, atom: Quantified, of: tuple[int, ...]) -> str:
        terms = [(self.term(atom.restrictor, (k,)), self.term(atom.scope, (*of, k))) for k in self.kinds]
        sides = {
            in_scope: [f"(and {restrictor} {_with_value(scope, in_scope)})" for restrictor, scope in terms]
            for in_scope in (True, False)
        }
        conditions = []
        for bound in atom.determiner.exact(self.readings).bounds:
            if witness := formulas.WITNESSES.get(bound):
                members = (f"(and (>= n{k} 1) {term})" for k, term in enumerate(sides[witness.in_scope]))
                conditions.append(_with_value(f"(or false {' '.join(members)})", witness.exists))
            else:
                conditions.append(_holds(bound, _count(sides[True]), _count(sides[False])))
        return _all_of(conditions)


def _gap(word: Word) -> str:
    return f"{{{word.name}}}"


def _call(letter: str, number: str, of: _Variables) -> str:
    symbol = f"{letter}{number}_{len(of)}"
    return f"({symbol} {' '.join(of)})" if of else symbol


def _count(terms: Sequence[str]) -> str:
    """Adds up the things of those kinds whose term is true."""
    return f"(+ 0 {' '.join(f'(ite {term} n{kind} 0)' for kind, term in enumerate(terms))})"


def _with_value(term: str, value: bool) -> str:
    return term if value else f"(not {term})"


def _all_of(terms: Iterable[str]) -> str:
    return f"(and true {' '.join(terms)})"


def _holds(bound: Bound, yes: str, no: str) -> str:
    """States that two counts obey a bound."""
    a, b, c = (str(number) if number >= 0 else f"(- {-number})" for number in bound)
    return f"(>= (+ (* {a} {yes}) (* {b} {no})) {c})"


def _for_all(variables: _Variables, term: str) -> str:
    bound = " ".join(f"({variable} Thing)" for variable in variables)
    return f"(forall ({bound}) {term})" if variables else term
