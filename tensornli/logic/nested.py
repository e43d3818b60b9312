"""Writing terms in SMT-LIB, z3's own language. Text is many times quicker than building them in Python.

What a pair assumes, stated as further sentences: the relations among its words, and who exists.

Proving that sentences cannot be true together. A failure to prove it shows nothing.

Determiners such as `all` and `some` become first-order quantifiers. For the others, the size of each set
that they count is an unknown number, which a phrase has in common wherever it occurs. z3 is told only
what natural logic knows of such numbers: a subset is no larger than its superset, and a set has a member
just if its size is not 0. Those hold in every finite world, so a proof does too.

Looking for a world with a few kinds of thing, and any number of things of each kind.

Things of one kind are alike in every way, so "at least 1000" costs no more than "some". A failure to find a
world shows nothing, since it may need more kinds.

Whether some sentences can be true together: the prover and the finder take turns, with rising effort.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import permutations, product
from typing import NamedTuple, TypeVar

from tensornli.logic import solver
from tensornli.logic.formulas import (
    ANY_WORD,
    UNNAMED,
    Atom,
    Bound,
    Connective,
    Converse,
    Formula,
    Not,
    Quantified,
    Word,
    atoms,
    conjunction,
    in_case,
    is_flat,
    parts,
    quantified,
)
from tensornli.logic.lexicon import no_lexicon
from tensornli.logic.limits import TooHard, check, check_time, with_z3
from tensornli.logic.relations import CASES, Case, Verdict
from tensornli.logic.venn import Problem, cached_diagram
from tensornli.logic.worlds import VAGUE, Extension, Member, World, WorldBuilder, things_in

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


T = TypeVar("T")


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


_MOST_MEMBERS = 100_000  # Of one verb, in a world that is written out.
_DEFINITION = re.compile(r"\(define-fun (\w+) \(\) \w+\s+(\w+)\)")  # A constant and its value, in a model.


def find(sentences: Sequence[Formula], kinds: int, effort: int) -> World | None:
    """Looks for a world that makes the sentences true, under any reading of their vague determiners.

    Args:
        sentences: The sentences.
        kinds: The most kinds of thing that the world may have.
        effort: The most steps that z3 may take for each reading.

    Returns:
        A world with `copies`, in which the sentences have been evaluated and found true; or `None`.
    """
    phrases = (atom for atom, _ in parts(*sentences) if isinstance(atom, Quantified))
    vague = sorted({phrase.determiner.vague for phrase in phrases} - {""})
    for readings in product(*(VAGUE[name].readings for name in vague)):
        world = _Grounding(kinds, dict(zip(vague, readings, strict=True))).solve(sentences, effort)
        if world is not None:
            if not all(map(world.holds, sentences)):
                raise AssertionError(f"z3's world does not make its sentences true: {world}")
            return world
    return None


def written_out(world: World, sentences: Sequence[Formula]) -> World:
    """Removes what a found world does not need for its sentences, and gives each copy a number of its own."""

    def simpler_if_true(simpler: World) -> World:
        return simpler if all(map(simpler.holds, sentences)) else world

    before = None
    while world != before:
        before = world
        for kind, count in enumerate(world.copies):
            for fewer in (0, 1, count // 2, count - 1):
                if 0 <= fewer < world.copies[kind]:
                    copies = (*world.copies[:kind], fewer, *world.copies[kind + 1 :])
                    world = simpler_if_true(replace(world, copies=copies))
        for word, members in before.extensions.items():
            for member in () if isinstance(members, bool) else sorted(members, key=things_in):
                world = simpler_if_true(_without(world, word, member))

    size = sum(world.copies)
    places = max(places for _, places in parts(*sentences))
    if size**places > _MOST_MEMBERS:
        raise TooHard(f"the world that was found has {size:,} things, too many to write out")
    return world.keeping([kind for kind, count in enumerate(world.copies) for _ in range(count)])


def _without(world: World, word: str, member: Member) -> World:
    members = world.extensions[word]
    assert not isinstance(members, bool)
    return replace(world, extensions={**world.extensions, word: frozenset(members) - {member}})


class _Grounding:
    """States sentences without variables. `nK` is the number of things of kind K."""

    def __init__(self, kinds: int, readings: Mapping[str, str]) -> None:
        self.kinds, self.readings = range(kinds), readings
        self.lines = [f"(declare-const n{kind} Int) (assert (>= n{kind} 0))" for kind in self.kinds]
        self.symbols: dict[tuple[Word | Quantified, tuple[int, ...]], str] = {}

    def solve(self, sentences: Sequence[Formula], effort: int) -> World | None:
        claims = [f"(assert {self._term(sentence, ())})" for sentence in sentences]
        answer, model = solve([*self.lines, *claims], effort)
        if answer != "sat":
            return None
        values = dict(_DEFINITION.findall(model))
        true_of: dict[str, list[tuple[int, ...]]] = {}
        for (atom, of), symbol in self.symbols.items():
            if isinstance(atom, Word):
                true_of.setdefault(atom.name, []).extend([of] if values.get(symbol) == "true" else [])
        propositions = {atom.name for atom, of in self.symbols if isinstance(atom, Word) and not of}
        extensions: dict[str, Extension] = {
            word: bool(members) if word in propositions else frozenset(x if x[1:] else x[0] for x in members)
            for word, members in true_of.items()
        }
        copies = tuple(int(values.get(f"n{kind}", 0)) for kind in self.kinds)
        return World(len(copies), extensions, self.readings, copies)

    def _term(self, formula: Formula, of: tuple[int, ...]) -> str:
        return boolean_structure(formula, lambda atom: self._atom(atom, of))

    def _atom(self, atom: Atom, of: tuple[int, ...]) -> str:
        if isinstance(atom, Converse):
            return self._term(atom.body, of[::-1])
        if (symbol := self.symbols.get((atom, of))) is None:
            definition = None if isinstance(atom, Word) else self._quantified(atom, of)
            symbol = self.symbols[atom, of] = f"b{len(self.symbols)}"
            self.lines.append(f"(declare-const {symbol} Bool)")
            if definition:
                self.lines.append(f"(assert (= {symbol} {definition}))")
        return symbol

    def _quantified(self, atom: Quantified, of: tuple[int, ...]) -> str:
        determiner = atom.determiner
        if determiner.vague:
            determiner = VAGUE[determiner.vague].readings[self.readings[determiner.vague]]
        terms = [(self._term(atom.restrictor, (k,)), self._term(atom.scope, (*of, k))) for k in self.kinds]
        sides = {
            in_scope: [f"(and {restrictor} {with_value(scope, in_scope)})" for restrictor, scope in terms]
            for in_scope in (True, False)
        }
        conditions = []
        for bound in determiner.bounds:
            if existence := EXISTENCES.get(bound):
                members = (f"(and (>= n{k} 1) {term})" for k, term in enumerate(sides[existence.in_scope]))
                conditions.append(with_value(f"(or false {' '.join(members)})", existence.exists))
            else:
                conditions.append(holds(bound, _count(sides[True]), _count(sides[False])))
        return all_of(conditions)


def _count(terms: Sequence[str]) -> str:
    """Adds up the things of those kinds whose term is true."""
    return f"(+ 0 {' '.join(f'(ite {term} n{kind} 0)' for kind, term in enumerate(terms))})"


_FEW_KINDS, _MORE_KINDS = 3, (5, 8)
NO_WORLD = "no world meets the assumptions; --empty_restrictors makes none"


@dataclass
class _Known:
    """What earlier searches for the same sentences found, each under some further facts."""

    worlds: list[World] = field(default_factory=list)
    refuting_facts: list[frozenset[Formula]] = field(default_factory=list)


def decide(
    premise: Formula,
    hypothesis: Formula,
    assumed: Sequence[Formula],
    facts: Sequence[Formula],
    wanted: Collection[Case] = CASES,
) -> Verdict:
    """Finds which truth values two sentences can have together.

    Args:
        premise: The first sentence.
        hypothesis: The second.
        assumed: What they presuppose.
        facts: The relations among their words.
        wanted: The cases to look for. The others are left open.
    """
    possible: dict[Case, WorldBuilder] = {}
    reason, left_open = "", set(CASES).difference(wanted)
    for case in wanted:
        try:
            sentences = (in_case(premise, hypothesis, case), *assumed)
            if build := find_world(sentences, facts):
                possible[case] = build
        except TooHard as error:
            reason = str(error)
            left_open.add(case)
    if not possible and not left_open:
        return Verdict({}, frozenset(CASES), NO_WORLD)
    return Verdict(possible, frozenset(left_open), reason)


def find_world(sentences: tuple[Formula, ...], facts: Sequence[Formula] = ()) -> WorldBuilder | None:
    """Looks for a finite world in which some sentences and some facts are all true.

    An audit tries many facts with the same sentences, and most change nothing. So the worlds and the
    proofs of earlier calls are tried first.

    Returns:
        A function that builds such a world, or `None` if there is none.

    Raises:
        TooHard: If there is neither a world nor a proof within the limits.
    """
    known, together = _known(sentences), (*sentences, *facts)
    if any(each.issubset(facts) for each in known.refuting_facts):
        return None
    world = next((each for each in known.worlds if all(map(each.holds, facts))), None)
    if world is None:
        found = _search(together)
        if isinstance(found, str):
            raise TooHard(found)
        if found is None:
            known.refuting_facts.append(frozenset(facts))
            return None
        known.worlds.append(world := found)
    return partial(_to_show, world, together)


def _to_show(world: World, sentences: Sequence[Formula]) -> World:
    small = written_out(world, sentences)
    shown = {x: each for x, each in small.extensions.items() if x != ANY_WORD.name and x[:1] != UNNAMED}
    return replace(small, extensions=shown)


@lru_cache(maxsize=1 << 15)
def _known(sentences: tuple[Formula, ...]) -> _Known:
    return _Known()


@lru_cache(maxsize=1 << 10)
def _search(sentences: tuple[Formula, ...]) -> World | str | None:
    """Gives a world, `None` if there is none, or the reason why neither could be shown."""
    # The prover does not consider the empty world, so it is not asked before the finder has ruled that out.
    if world := find(sentences, _FEW_KINDS, FIRST_EFFORT) or find(sentences, 0, FIRST_EFFORT):
        return world
    if refutes(sentences, FIRST_EFFORT):
        return None
    # Whether z3 finds a hard proof hangs on the order of the sentences, so it gets two.
    for kinds, ordered in zip(_MORE_KINDS, (sentences, sentences[::-1]), strict=True):
        if world := find(sentences, kinds, LAST_EFFORT):
            return world
        if refutes(ordered, LAST_EFFORT):
            return None
    if is_flat(*sentences):
        with contextlib.suppress(TooHard):
            return _solve_exactly(conjunction(*sentences))
        check_time()  # A failure for lack of time must not be remembered.
    return f"there is no proof, and no countermodel with up to {_MORE_KINDS[-1]} kinds of thing"


def _solve_exactly(goal: Formula) -> World | None:
    propositions = tuple(sorted({atom for atom in atoms(goal) if isinstance(atom, Word)}))
    problem = Problem.of(quantified(goal), no_lexicon())
    build = solver.solve(problem, cached_diagram(no_lexicon(), propositions), goal, nonempty=False)
    if build is None:
        return None
    world = build()
    if not world.holds(goal):
        raise AssertionError(f"z3's world does not make its sentences true: {world}")
    return replace(world, copies=(1,) * world.size)
