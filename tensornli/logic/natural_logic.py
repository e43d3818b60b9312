"""Natural logic (Repplinger 2017, section 2.1.2): inference by editing the premise into the hypothesis.

Each edit generates a relation, the words above it project that relation up to the whole sentence,
and the relations of successive edits are joined. It is sound, and knowingly incomplete.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple, Self, TypedDict

from tensornli.logic.conventions import Conventions
from tensornli.logic.formulas import Connective, Formula, Not, Quantified, Word, restrictors
from tensornli.logic.lexicon import NOUN, SENTENCE, Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.logic.relations import EXCLUDES, converse, join
from tensornli.logic.syntax import DETERMINER, NOUN_PHRASE, Constituent, analyse, coordinate
from tensornli.trees.tree import Tree

_Context = Callable[[Formula], Formula]  # A formula with a hole, as a function of what fills it.

_MAX_VISITS = 20_000  # To phrases, in one search. The sentences of the built-in tasks need far fewer.
# A context is tried on x and y, whose relation is given. `other` stands for any further word in it.
_X, _Y, _OTHER = Word("x"), Word("y"), Word("other")
# The relation of `p and q`, or of `p or q`, to p alone.
_TO_ONE_PART = {"and": "<", "or": ">"}


class ProofEdit(TypedDict):
    """One edit of a natural-logic proof.

    Attributes:
        edit: The edit in words, such as `insert not`.
        result: The bracketed sentence after the edit.
        generated: The relation between the edited phrase and its replacement.
        projected: The relation between the whole sentences before and after the edit.
        joined: The relation between the premise and `result`.
    """

    edit: str
    result: str
    generated: str
    projected: str
    joined: str


class Proof(TypedDict):
    """A natural-logic proof: the relation that it proves, and its edits in order."""

    relation: str
    steps: list[ProofEdit]


class _Edit(NamedTuple):
    """An edit, on its way up from the edited phrase. `result` is the phrase that it has reached."""

    description: str
    result: Tree
    generated: str
    projected: str


def prove(premise: Tree | str, hypothesis: Tree | str, oracle: Oracle | None = None) -> Proof | None:
    """Searches the orders of the edits, breadth first, for a proof of the strongest relation other than `#`.

    The oracle supplies the lexicon and the assumption on restrictors. It is not asked about the pair.

    >>> [(x["edit"], x["joined"]) for x in prove("all mammals walk", "all warthogs not walk")["steps"]]
    [('substitute warthogs for mammals', '<'), ('insert not', '|')]
    >>> prove("all pets walk", "no pets not walk") is None
    True
    """
    oracle = oracle or Oracle()
    start, goal = oracle.tree(premise), oracle.tree(hypothesis)
    editor = _Editor(oracle, start, goal)
    if oracle.impossible_assumption(*editor.formulas):
        return None
    longest = len(start.postfix) + len(goal.postfix)
    # The edits that lead to each sentence, with each relation of the premise to it.
    paths: dict[tuple[Tree, str], list[ProofEdit]] = {(start, "="): []}
    waiting = deque(paths)
    while waiting and editor.visits < _MAX_VISITS:
        tree, relation = waiting.popleft()
        for edit, result, generated, projected in editor.edits(tree, goal):
            joined = join(relation, projected)
            if joined != "#" and len(result.postfix) <= longest and (result, joined) not in paths:
                step = ProofEdit(
                    edit=edit, result=str(result), generated=generated, projected=projected, joined=joined
                )
                paths[result, joined] = [*paths[tree, relation], step]
                waiting.append((result, joined))
    proved = next((relation for relation in EXCLUDES if (goal, relation) in paths), None)
    return Proof(relation=proved, steps=paths[goal, proved]) if proved else None


@lru_cache(maxsize=1 << 12)
def project(before: Formula, after: Formula, category: str, relation: str, nonempty: bool = False) -> str:
    """Derives from the semantics how two formulas are related, given that x bears `relation` to y.

    Over the seven relations, that is the projectivity signature of a context:

    >>> "".join(project(Not(_X), Not(_Y), NOUN, relation) for relation in "=<>^|v#")
    '=><^v|#'
    """
    conventions = Conventions(restrictors="all" if nonempty else "none")
    oracle = Oracle(_lexicon_where(relation), conventions=conventions)
    return oracle.decide_formulas(category, before, after).proved


@cache
def _lexicon_where(relation: str) -> Lexicon:
    return Lexicon(["nouns: x y other", f"x {relation} y"])


class _Construction(NamedTuple):
    """How a phrase is built at its top."""

    kind: str  # `word`, `not`, `and`, `or`, or `application` of one part to the other.
    left: Tree  # In a negation, the word `not` or `lt`.
    right: Tree

    @classmethod
    def of(cls, tree: Tree) -> Self:
        if not tree.children:
            return cls("word", tree, tree)
        left, right = tree.children
        if left.postfix in (("not",), ("lt",)):
            return cls("not", left, right)
        if right.children and (operator := str(right.children[0])) in ("and", "or"):
            return cls(operator, left, right.children[1])
        return cls("application", left, right)

    @property
    def is_coordination(self) -> bool:
        return self.kind in ("and", "or")


class _Editor:
    """Finds the single edits that bring one phrase nearer to another."""

    def __init__(self, oracle: Oracle, premise: Tree, hypothesis: Tree) -> None:
        self.oracle = oracle
        self.visits = 0
        self.meaning: Callable[[Tree], Constituent] = cache(lambda tree: analyse(tree, oracle.lexicon))
        values = (self.meaning(tree).value for tree in (premise, hypothesis))
        self.formulas = [value for value in values if not callable(value)]
        # Only the restrictors of the pair are assumed inhabited, not those passed on the way.
        self.inhabited = set(restrictors(*self.formulas)) if oracle.nonempty else set()

    def edits(self, tree: Tree, goal: Tree, inhabited: bool = False) -> Iterator[_Edit]:
        """Yields the edits of `tree`. For a determiner, `inhabited` says that its restrictor has members."""
        self.visits += 1
        if tree == goal or self.visits > _MAX_VISITS:
            return
        own, wanted = _Construction.of(tree), _Construction.of(goal)
        if own.kind == "not":
            yield _edit(f"delete {own.left}", own.right, "^")
            inner_goal = wanted.right if wanted.kind == "not" else goal
            for edit in self.edits(own.right, inner_goal, inhabited):
                yield _projected(edit, Tree.pair("not", edit.result), Not, NOUN)
            if wanted.is_coordination:
                yield from self._edit_coordination(tree, own, goal, wanted, inhabited)
            if wanted.kind == "not" and own.right == wanted.right:
                yield _edit(f"substitute {wanted.left} for {own.left}", goal, "=")
        elif wanted.kind == "not":
            yield _edit("insert not", Tree.pair("not", tree), "^")
            yield from self.edits(tree, wanted.right, inhabited)
        elif own.is_coordination or wanted.is_coordination:
            yield from self._edit_coordination(tree, own, goal, wanted, inhabited)
        elif own.kind == wanted.kind == "word":
            yield _edit(f"substitute {goal} for {tree}", goal, self._relate_words(tree, goal, inhabited))
        elif own.kind == wanted.kind:
            yield from self._edit_application(own, wanted)

    def _edit_coordination(
        self, tree: Tree, own: _Construction, goal: Tree, wanted: _Construction, inhabited: bool
    ) -> Iterator[_Edit]:
        """Deletes or inserts a part, swaps `and` and `or`, or edits inside a part."""
        if own.is_coordination:
            for kept, dropped in ((own.left, own.right), (own.right, own.left)):
                yield _edit(f"delete {own.kind} {dropped}", kept, _TO_ONE_PART[own.kind])
        if wanted.is_coordination:
            for present, added in ((wanted.left, wanted.right), (wanted.right, wanted.left)):
                if tree == present:
                    yield _edit(f"insert {wanted.kind} {added}", goal, converse(_TO_ONE_PART[wanted.kind]))
                elif not own.is_coordination:
                    yield from self.edits(tree, present, inhabited)
        if not (own.is_coordination and wanted.is_coordination):
            return
        if own.kind != wanted.kind:
            swapped = coordinate(own.left, wanted.kind, own.right)
            relation = "<" if own.kind == "and" else ">"
            yield _edit(f"substitute {wanted.kind} for {own.kind}", swapped, relation)

        def context(part: Formula) -> Formula:
            return Connective(own.kind, part, _OTHER)

        for edit in self.edits(own.left, wanted.left, inhabited):
            yield _projected(edit, coordinate(edit.result, own.kind, own.right), context, NOUN)
        for edit in self.edits(own.right, wanted.right, inhabited):
            yield _projected(edit, coordinate(own.left, own.kind, edit.result), context, NOUN)

    def _edit_application(self, own: _Construction, wanted: _Construction) -> Iterator[_Edit]:
        """An edit in the function keeps its relation; one in the argument goes through its signature."""
        if self.meaning(own.left).category != self.meaning(wanted.left).category:
            return
        function_is_last = self.meaning(own.right).category == NOUN_PHRASE  # An object takes its verb.

        def reorder(first: Tree, second: Tree) -> tuple[Tree, Tree]:
            """Turns the order of the words into function and argument, or back."""
            return (second, first) if function_is_last else (first, second)

        function, argument = reorder(own.left, own.right)
        wanted_function, wanted_argument = reorder(wanted.left, wanted.right)
        category, apply, _ = self.meaning(function)
        inhabited = category == DETERMINER and self.meaning(argument).value in self.inhabited
        for edit in self.edits(function, wanted_function, inhabited):
            yield edit._replace(result=Tree.pair(*reorder(edit.result, argument)))

        def context(part: Formula) -> Formula:
            return apply(part)(_OTHER) if category == DETERMINER else _forget_restrictor(apply(part))

        nouns = () if category == DETERMINER else restrictors(apply(_X))
        if len(nouns) <= 1:  # Joined noun phrases about different nouns have no signature here.
            nonempty = bool(self.inhabited.intersection(nouns))
            for edit in self.edits(argument, wanted_argument):
                result = Tree.pair(*reorder(function, edit.result))
                yield _projected(edit, result, context, SENTENCE, nonempty)

    def _relate_words(self, word: Tree, other: Tree, inhabited: bool) -> str:
        """Determiners are compared by the sentences that they make of the same two arguments."""
        first, second = self.meaning(word), self.meaning(other)
        if first.category == DETERMINER:
            return project(first.value(_OTHER)(_X), second.value(_OTHER)(_X), SENTENCE, "#", inhabited)
        return self.oracle.decide(word, other).proved


def _edit(description: str, result: Tree, relation: str) -> _Edit:
    return _Edit(description, result, generated=relation, projected=relation)


def _projected(edit: _Edit, result: Tree, context: _Context, category: str, nonempty: bool = False) -> _Edit:
    """Carries an edit one level up: through `context`, to the larger phrase `result`."""
    relation = project(context(_X), context(_Y), category, edit.projected, nonempty)
    return edit._replace(result=result, projected=relation)


def _forget_restrictor(formula: Formula) -> Formula:
    """Puts `other` in place of a sentence's restrictor, since a signature may not depend on the noun."""
    if isinstance(formula, Not):
        return Not(_forget_restrictor(formula.body))
    if isinstance(formula, Connective):
        return Connective(formula.operator, *map(_forget_restrictor, (formula.left, formula.right)))
    return formula._replace(restrictor=_OTHER) if isinstance(formula, Quantified) else formula
