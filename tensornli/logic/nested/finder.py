"""Looking for a world with a few kinds of thing, and any number of things of each kind.

Things of one kind are alike in every way, so "at least 1000" costs no more than "some". A failure to find a
world shows nothing, since it may need more kinds.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from tensornli.logic.formulas import Atom, Converse, Formula, Quantified, Word, parts
from tensornli.logic.limits import TooHard
from tensornli.logic.nested.smt import EXISTENCES, all_of, boolean_structure, holds, solve, with_value
from tensornli.logic.vague import VAGUE
from tensornli.logic.worlds import Extension, Member, World, things_in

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
