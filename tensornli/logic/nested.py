"""Sentences of any depth: z3 looks in turn for a world, and for a proof that there is none.

With nested counting no method is both quick and complete, so this one is only sound: it may find neither.
Terms are written as SMT-LIB text, which is many times quicker than building them in Python.
"""

import contextlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import permutations, product
from typing import Any, NamedTuple, TypeVar

from tensornli.logic import formulas
from tensornli.logic.formulas import VAGUE, Bound, Connective, Converse, Formula, Not, Quantified, Word
from tensornli.logic.lexicon import no_lexicon
from tensornli.logic.limits import TooHard, check, check_time, with_z3
from tensornli.logic.worlds import Extension, Member, World, WorldBuilder, things_in

T = TypeVar("T")
_Variables = tuple[str, ...]  # Those that a formula is said of.

# Limits in z3's steps, a few million of which take a second. Unlike seconds, they do not depend on the load.
_FIRST_EFFORT, _LAST_EFFORT = 200_000, 3_000_000
_FEW_KINDS, _MORE_KINDS = 3, (5, 8)
_MAX_MEMBERS = 100_000  # Of one verb, in a world that is written out.
_DEFINITION = re.compile(r"\(define-fun (\w+) \(\) \w+\s+(\w+)\)")  # A constant and its value, in a model.


def find_world(sentences: tuple[Formula, ...], facts: Sequence[Formula] = ()) -> WorldBuilder | None:
    """Finds a finite world in which some sentences and facts are all true, or `None` if there is none.

    It raises `TooHard` if it can show neither. An audit tries many facts with the same sentences, and most
    change nothing, so the worlds and the proofs of earlier calls are tried first.
    """
    worlds, refuting_facts = _found_earlier(sentences)
    if any(each.issubset(facts) for each in refuting_facts):
        return None
    together = (*sentences, *facts)
    world = next((each for each in worlds if all(map(each.holds, facts))), None)
    if world is None:
        found = _search(together)
        if isinstance(found, str):
            raise TooHard(found)
        if found is None:
            refuting_facts.append(frozenset(facts))
            return None
        worlds.append(world := found)
    return partial(_written_out, world, together)


def fewest(assumptions: Sequence[T], suffice: Callable[[list[T]], bool]) -> list[T]:
    """Drops each assumption that a proof can do without. Those that there is no time to try are kept."""
    kept = list(assumptions)
    with contextlib.suppress(TooHard):
        if not kept or suffice([]):
            return []
        for each in reversed(assumptions):
            if len(kept) > 1 and suffice(others := [other for other in kept if other != each]):
                kept = others
    return kept


@lru_cache(maxsize=1 << 15)
def _found_earlier(sentences: tuple[Formula, ...]) -> tuple[list[World], list[frozenset[Formula]]]:
    """The worlds of these sentences, and the sets of facts that leave none. `find_world` adds to both."""
    return [], []


@lru_cache(maxsize=1 << 10)
def _search(sentences: tuple[Formula, ...]) -> World | str | None:
    """Returns a world, `None` if there is none, or the reason why neither could be shown."""
    # The prover does not consider the empty world, so it is not asked before the finder has ruled that out.
    if world := _find(sentences, _FEW_KINDS, _FIRST_EFFORT) or _find(sentences, 0, _FIRST_EFFORT):
        return world
    if _Prover().refutes(sentences, _FIRST_EFFORT):
        return None
    # Whether z3 finds a hard proof depends on the order of the sentences, so it tries two orders.
    for kinds, ordered in zip(_MORE_KINDS, (sentences, sentences[::-1]), strict=True):
        if world := _find(sentences, kinds, _LAST_EFFORT):
            return world
        if _Prover().refutes(ordered, _LAST_EFFORT):
            return None
    if formulas.is_flat(*sentences):
        with contextlib.suppress(TooHard):
            return _solve_exactly(formulas.conjunction(*sentences))
        check_time()  # A failure for lack of time must not be cached.
    return f"there is no proof, and no countermodel with up to {_MORE_KINDS[-1]} kinds of thing"


def _find(sentences: Sequence[Formula], kinds: int, effort: int) -> World | None:
    """Looks for a world with up to so many kinds of thing, under each reading of the vague determiners."""
    vague = sorted({each.determiner.vague for each in formulas.every_quantified(*sentences)} - {""})
    for readings in product(*(VAGUE[name].readings for name in vague)):
        if world := _Finder(kinds, dict(zip(vague, readings, strict=True))).find(sentences, effort):
            return _checked(world, *sentences)
    return None


def _solve_exactly(goal: Formula) -> World | None:
    from tensornli.logic import solver  # Loads z3.

    build = solver.solve(goal, no_lexicon(), nonempty=False)
    if build is None:
        return None
    world = _checked(build(), goal)
    return replace(world, copies=(1,) * world.size)


def _checked(world: World, *sentences: Formula) -> World:
    if not all(map(world.holds, sentences)):
        raise AssertionError(f"z3's world does not make its sentences true: {world}")
    return world


def _written_out(world: World, sentences: Sequence[Formula]) -> World:
    """Removes what a found world does not need for its sentences, and gives each copy a number of its own."""

    def is_true(simpler: World) -> bool:
        return all(map(simpler.holds, sentences))

    before = None
    while world != before:
        before = world
        for kind, count in enumerate(world.copies):
            for fewer in (0, 1, count // 2, count - 1):
                copies = (*world.copies[:kind], fewer, *world.copies[kind + 1 :])
                if 0 <= fewer < world.copies[kind] and is_true(simpler := replace(world, copies=copies)):
                    world = simpler
        for word, members in before.extensions.items():
            if isinstance(members, bool):
                continue
            for member in sorted(members, key=things_in):
                others = frozenset(members) - {member}
                if is_true(simpler := replace(world, extensions={**world.extensions, word: others})):
                    world, members = simpler, others

    size = sum(world.copies)
    if size ** max(places for _, places in formulas.parts(*sentences)) > _MAX_MEMBERS:
        raise TooHard(f"the world that was found has {size:,} things, too many to write out")
    world = world.keeping([kind for kind, count in enumerate(world.copies) for _ in range(count)])
    shown = (x for x in world.extensions if x != formulas.ANY_WORD.name and x[:1] != formulas.UNNAMED)
    return replace(world, extensions={word: world.extensions[word] for word in shown})


class _Script(ABC):
    """A question for z3, written as SMT-LIB text."""

    lines: list[str]  # Its declarations and definitions.

    @abstractmethod
    def _atom(self, atom: Word | Quantified, of: Any) -> str: ...

    def _term(self, formula: Formula, of: tuple[object, ...]) -> str:
        """States a formula of some variables, or of some kinds of thing."""
        if isinstance(formula, Not):
            return f"(not {self._term(formula.body, of)})"
        if isinstance(formula, Connective):
            return f"({formula.operator} {self._term(formula.left, of)} {self._term(formula.right, of)})"
        if isinstance(formula, Converse):
            return self._term(formula.body, of[::-1])
        check_time()
        return self._atom(formula, of)

    def _solve(self, claims: Sequence[str], effort: int) -> tuple[str, str]:
        """Returns z3's answer and, if that is `sat`, its model."""
        import z3  # The built-in tasks never wait for it to load.

        def work(context: z3.Context) -> tuple[str, str]:
            solver = z3.SimpleSolver(ctx=context)
            solver.set(rlimit=effort)
            solver.from_string("\n".join([*self.lines, *(f"(assert {claim})" for claim in claims)]))
            answer = check(solver)
            return answer, solver.model().sexpr() if answer == "sat" else ""

        return with_z3(work, is_quick=effort <= _FIRST_EFFORT)


class _Set(NamedTuple):
    """The members of a restrictor that are in a scope, if one is given. It may depend on `places` things."""

    restrictor: Formula
    scope: Formula | None = None
    places: int = 0


class _Prover(_Script):
    """Proves that sentences are true together in no finite world that has a thing.

    Determiners such as `all` and `some` become first-order quantifiers. For the others, the size of each set
    that they count is an unknown number, which a phrase has in common wherever it occurs. z3 is told only
    what natural logic knows of such numbers: a subset is no larger than its superset, and a set has a member
    just if its size is not 0. Those hold in every finite world, so a proof does too.
    """

    def __init__(self) -> None:
        self.lines = ["(declare-sort Thing)"]
        self.symbols: dict[object, str] = {}
        self.sets: dict[_Set, None] = {}  # Those that the sentences count.
        self.vague: dict[tuple[Quantified, int], None] = {}  # Each vague phrase, with its number of places.
        self.variables = 0

    def refutes(self, sentences: Sequence[Formula], effort: int) -> bool:
        claims = [self._term(sentence, ()) for sentence in sentences] + self._laws()
        return self._solve(claims, effort)[0] == "unsat"

    def _laws(self) -> list[str]:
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

    def _atom(self, atom: Word | Quantified, of: _Variables) -> str:
        if isinstance(atom, Word):
            return self._applied(atom, "Bool", of)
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
            conditions.append(self._applied(atom, "Bool", of))
            self._has_member(yes, of)  # The laws must know of every phrase inside it.
        return _all_of(conditions)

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
        return self._applied(counted, "Int", of[: counted.places])

    def _member(self, counted: _Set, of: _Variables, thing: str) -> str:
        in_restrictor = self._term(counted.restrictor, (thing,))
        if counted.scope is None:
            return in_restrictor
        return f"(and {in_restrictor} {self._term(counted.scope, (*of[: counted.places], thing))})"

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
            self.lines.append(f"(declare-fun {self.symbols[key]} ({'Thing ' * len(of)}) {sort})")
        return f"({self.symbols[key]} {' '.join(of)})" if of else self.symbols[key]

    def _new_variables(self, count: int) -> _Variables:
        self.variables += count
        return tuple(f"x{self.variables - number}" for number in range(count))


class _Finder(_Script):
    """Looks for a world with a few kinds of thing, by stating sentences of each kind in place of a variable.

    `nK` is the number of things of kind K. They are alike in every way, so "at least 1000" costs no more
    than "some". A failure shows nothing, since a world may need more kinds.
    """

    def __init__(self, kinds: int, readings: Mapping[str, str]) -> None:
        self.kinds, self.readings = range(kinds), readings
        self.lines = [f"(declare-const n{kind} Int) (assert (>= n{kind} 0))" for kind in self.kinds]
        self.symbols: dict[tuple[Word | Quantified, tuple[int, ...]], str] = {}

    def find(self, sentences: Sequence[Formula], effort: int) -> World | None:
        answer, model = self._solve([self._term(sentence, ()) for sentence in sentences], effort)
        if answer != "sat":
            return None
        values = dict(_DEFINITION.findall(model))
        members: dict[str, list[Member]] = {}
        for (atom, of), symbol in self.symbols.items():
            if isinstance(atom, Word):
                true_of = members.setdefault(atom.name, [])
                if values.get(symbol) == "true":
                    true_of.append(of[0] if len(of) == 1 else of)
        extensions: dict[str, Extension] = {
            word: bool(true_of) if (Word(word), ()) in self.symbols else frozenset(true_of)
            for word, true_of in members.items()
        }
        copies = tuple(int(values.get(f"n{kind}", 0)) for kind in self.kinds)
        return World(len(copies), extensions, self.readings, copies)

    def _atom(self, atom: Word | Quantified, of: tuple[int, ...]) -> str:
        if (symbol := self.symbols.get((atom, of))) is None:
            definition = None if isinstance(atom, Word) else self._quantified(atom, of)
            symbol = self.symbols[atom, of] = f"b{len(self.symbols)}"
            self.lines.append(f"(declare-const {symbol} Bool)")
            if definition:
                self.lines.append(f"(assert (= {symbol} {definition}))")
        return symbol

    def _quantified(self, atom: Quantified, of: tuple[int, ...]) -> str:
        terms = [(self._term(atom.restrictor, (k,)), self._term(atom.scope, (*of, k))) for k in self.kinds]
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
