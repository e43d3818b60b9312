"""Natural logic (Repplinger 2017, section 2.1.2): inference by editing the premise into the hypothesis.

Each edit generates a relation, the words above it project that relation up to the whole sentence,
and the relations of successive edits are joined. It is sound, and knowingly incomplete.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from tensornli.logic.formulas import Formula, Join, Not, Quantified, Word, restrictors
from tensornli.logic.lexicon import NOUN, SENTENCE, Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.logic.relations import EXCLUDES, RELATIONS, join
from tensornli.logic.syntax import DETERMINER, NOUN_PHRASE, Meaning, analyse
from tensornli.trees.tree import Tree

_MOST_EFFORT = 20_000  # Phrases visited. The sentences of the built-in tasks need far fewer.
_X, _Y, _OTHER = Word("x"), Word("y"), Word("other")


class Step(NamedTuple):
    """One edit: its own relation, that relation projected to the top, and the join so far."""

    edit: str
    result: Tree
    generated: str
    projected: str
    joined: str


@dataclass(frozen=True)
class Proof:
    """The edits from `premise` to the hypothesis."""

    premise: Tree
    steps: tuple[Step, ...]

    @property
    def relation(self) -> str:
        return self.steps[-1].joined if self.steps else "="


def prove(premise: Tree | str, hypothesis: Tree | str, oracle: Oracle | None = None) -> Proof | None:
    """The strongest proof among the orders of edits that lead to the hypothesis, if any says more than `#`.

    The oracle gives the lexicon and the assumption on restrictors. It is not asked about the pair.

    >>> [(step.edit, step.joined) for step in prove("all mammals walk", "all warthogs not walk").steps]
    [('substitute warthogs for mammals', '<'), ('insert not', '|')]
    >>> prove("all pets walk", "no pets not walk") is None
    True
    """
    oracle = oracle or Oracle()
    start, goal = oracle.tree(premise), oracle.tree(hypothesis)
    editor = _Editor(oracle, start, goal)
    proofs = {(start, "="): Proof(start, ())}
    waiting = deque(proofs)
    longest = len(start.postfix) + len(goal.postfix)
    while waiting and editor.effort < _MOST_EFFORT:
        tree, so_far = state = waiting.popleft()
        for edit in editor.edits(tree, goal):
            joined = join(so_far, edit.projected)
            if joined != "#" and len(edit.result.postfix) <= longest and (edit.result, joined) not in proofs:
                proofs[edit.result, joined] = Proof(
                    start, (*proofs[state].steps, edit._replace(joined=joined))
                )
                waiting.append((edit.result, joined))
    return next((proofs[goal, relation] for relation in EXCLUDES if (goal, relation) in proofs), None)


def signature(
    context: Callable[[Formula], Formula], category: str = SENTENCE, nonempty: bool = False
) -> dict[str, str]:
    """A context's projectivity: for each relation between x and y, that between context(x) and context(y).

    >>> "".join(signature(Not, NOUN).values())
    '=><^v|#'
    """
    return {
        relation: _project(context(_X), context(_Y), category, relation, nonempty) for relation in RELATIONS
    }


@lru_cache(maxsize=1 << 12)
def _project(before: Formula, after: Formula, category: str, relation: str, nonempty: bool) -> str:
    return Oracle(_related(relation), nonempty).decide_formulas(category, before, after).proved


@cache
def _related(relation: str) -> Lexicon:
    return Lexicon(["nouns: x y other", f"x {relation} y"])


class _Editor:
    """Finds the single edits that bring one phrase nearer to another."""

    def __init__(self, oracle: Oracle, *ends: Tree) -> None:
        self.oracle = oracle
        self.effort = 0
        self.meaning: Callable[[Tree], Meaning] = cache(lambda tree: analyse(tree, oracle.lexicon))
        formulas = [value for tree in ends if not callable(value := self.meaning(tree).value)]
        # Only the restrictors of the pair are assumed inhabited, not those passed on the way.
        self.inhabited = set(restrictors(*formulas)) if oracle.nonempty else set()

    def edits(self, tree: Tree, goal: Tree, inhabited: bool = False) -> Iterator[Step]:
        """`inhabited` tells a determiner that its restrictor is."""
        self.effort += 1
        if tree == goal or self.effort > _MOST_EFFORT:
            return
        own, wanted = _Shape.of(tree), _Shape.of(goal)
        if own.kind == "not":
            yield _edit(f"delete {own.left}", own.right, "^")
            inside = wanted.right if wanted.kind == "not" else goal
            for step in self.edits(own.right, inside, inhabited):
                yield _under(step, Tree.pair("not", step.result), Not, NOUN)
            if wanted.kind in ("and", "or"):
                yield from self._coordination(tree, own, goal, wanted, inhabited)
            if wanted.kind == "not" and own.right == wanted.right:
                yield _edit(f"substitute {wanted.left} for {own.left}", goal, "=")
        elif wanted.kind == "not":
            yield _edit("insert not", Tree.pair("not", tree), "^")
            yield from self.edits(tree, wanted.right, inhabited)
        elif own.kind in ("and", "or") or wanted.kind in ("and", "or"):
            yield from self._coordination(tree, own, goal, wanted, inhabited)
        elif own.kind == wanted.kind == "word":
            yield _edit(f"substitute {goal} for {tree}", goal, self._lexical(tree, goal, inhabited))
        elif own.kind == wanted.kind:
            yield from self._application(own, wanted)

    def _coordination(
        self, tree: Tree, own: _Shape, goal: Tree, wanted: _Shape, inhabited: bool
    ) -> Iterator[Step]:
        if own.kind in ("and", "or"):
            for kept, dropped in ((own.left, own.right), (own.right, own.left)):
                yield _edit(f"delete {own.kind} {dropped}", kept, "<" if own.kind == "and" else ">")
        if wanted.kind not in ("and", "or"):
            return
        for present, added in ((wanted.left, wanted.right), (wanted.right, wanted.left)):
            if tree == present:
                yield _edit(f"insert {wanted.kind} {added}", goal, ">" if wanted.kind == "and" else "<")
            elif own.kind not in ("and", "or"):
                yield from self.edits(tree, present, inhabited)
        if own.kind not in ("and", "or"):
            return
        if own.kind != wanted.kind:
            swapped = _joined(own.left, wanted.kind, own.right)
            yield _edit(
                f"substitute {wanted.kind} for {own.kind}", swapped, "<" if own.kind == "and" else ">"
            )

        def context(part: Formula) -> Formula:
            return Join(own.kind, part, _OTHER)

        for step in self.edits(own.left, wanted.left, inhabited):
            yield _under(step, _joined(step.result, own.kind, own.right), context, NOUN)
        for step in self.edits(own.right, wanted.right, inhabited):
            yield _under(step, _joined(own.left, own.kind, step.result), context, NOUN)

    def _application(self, own: _Shape, wanted: _Shape) -> Iterator[Step]:
        """An edit in the function keeps its relation; one in the argument goes through its signature."""
        if self.meaning(own.left).category != self.meaning(wanted.left).category:
            return
        object_last = self.meaning(own.right).category == NOUN_PHRASE

        def ordered(first: Tree, second: Tree) -> tuple[Tree, Tree]:
            return (second, first) if object_last else (first, second)

        function, argument = ordered(own.left, own.right)
        wanted_function, wanted_argument = ordered(wanted.left, wanted.right)
        category, apply, _ = self.meaning(function)
        inhabited = category == DETERMINER and self.meaning(argument).value in self.inhabited
        for step in self.edits(function, wanted_function, inhabited):
            yield step._replace(result=Tree.pair(*ordered(step.result, argument)))

        def context(part: Formula) -> Formula:
            return apply(part)(_OTHER) if category == DETERMINER else _about_other(apply(part))

        nouns = () if category == DETERMINER else restrictors(apply(_X))
        if len(nouns) <= 1:  # Joined noun phrases about different nouns have no signature here.
            nonempty = bool(self.inhabited.intersection(nouns))
            for step in self.edits(argument, wanted_argument):
                yield _under(step, Tree.pair(*ordered(function, step.result)), context, SENTENCE, nonempty)

    def _lexical(self, word: Tree, other: Tree, inhabited: bool) -> str:
        first, second = self.meaning(word), self.meaning(other)
        if first.category == DETERMINER:
            return _project(first.value(_OTHER)(_X), second.value(_OTHER)(_X), SENTENCE, "#", inhabited)
        return self.oracle.decide(word, other).proved


class _Shape(NamedTuple):
    """A phrase as a word, a negation, a coordination, or the application of one part to the other."""

    kind: str
    left: Tree
    right: Tree

    @classmethod
    def of(cls, tree: Tree) -> _Shape:
        if not tree.children:
            return cls("word", tree, tree)
        left, right = tree.children
        if left.postfix in (("not",), ("lt",)):
            return cls("not", left, right)
        if right.children and (operator := str(right.children[0])) in ("and", "or"):
            return cls(operator, left, right.children[1])
        return cls("application", left, right)


def _edit(description: str, result: Tree, relation: str) -> Step:
    return Step(description, result, relation, relation, "")


def _under(
    step: Step, result: Tree, context: Callable[[Formula], Formula], category: str, nonempty: bool = False
) -> Step:
    return step._replace(
        result=result, projected=_project(context(_X), context(_Y), category, step.projected, nonempty)
    )


def _joined(left: Tree, operator: str, right: Tree) -> Tree:
    return Tree.pair(left, Tree.pair(operator, right))


def _about_other(formula: Formula) -> Formula:
    """A sentence with its restrictor forgotten, since a signature may not depend on the noun."""
    if isinstance(formula, Not):
        return Not(_about_other(formula.body))
    if isinstance(formula, Join):
        return Join(formula.operator, _about_other(formula.left), _about_other(formula.right))
    return formula._replace(restrictor=_OTHER) if isinstance(formula, Quantified) else formula
