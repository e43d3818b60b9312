"""The oracle: which of the seven relations holds between two sentences, over all finite worlds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Literal, NamedTuple

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.logic import counting, solver, witnesses
from tensornli.logic.formulas import (
    Formula,
    Join,
    Not,
    Quantified,
    Word,
    atoms,
    quantified,
    restrictors,
    signed,
    truth,
)
from tensornli.logic.lexicon import NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon, task_lexicon
from tensornli.logic.problem import Found, Scene
from tensornli.logic.regions import Diagram, TooHard, diagram
from tensornli.logic.relations import BOTH, CASES, EXCLUDES, Case, strongest
from tensornli.logic.syntax import as_tree, interpret
from tensornli.logic.worlds import World, build_world
from tensornli.trees.tree import Tree

Grade = Literal["exact", "weaker", "false", "undecided"]


@dataclass(frozen=True)
class Verdict:
    """What the oracle established about each case, that is, each pair of truth values.

    Attributes:
        possible: The cases shown by a world, with a function that builds it. Between sets, the
            thing that shows the case is thing 0 (for transitive verbs, the pair 0, 0).
        open: The cases neither shown nor ruled out.
        reason: Why they are open.
    """

    possible: Mapping[Case, Callable[[], World]] = field(repr=False)
    open: frozenset[Case] = frozenset()
    reason: str = ""

    @property
    def proved(self) -> str:
        """The strongest relation known to hold."""
        return strongest(self.open.union(self.possible))

    @property
    def relation(self) -> str | None:
        """The strongest relation that holds, or `None` if that depends on an open case."""
        best = strongest(frozenset(self.possible))
        return None if EXCLUDES[best] & self.open else best

    def refutation(self, relation: str) -> Case | None:
        """A case that `relation` rules out, and that occurs."""
        return next((case for case in CASES if case in EXCLUDES[relation] and case in self.possible), None)

    def grade(self, label: str) -> Grade:
        """`exact` if nothing stronger holds, `weaker` if something does, `false`, or `undecided`."""
        if self.refutation(label):
            return "false"
        if self.open:
            return "undecided"
        stronger = (other for other, excluded in EXCLUDES.items() if excluded > EXCLUDES[label])
        return "exact" if all(map(self.refutation, stronger)) else "weaker"


class _Reading(NamedTuple):
    """A formula, with the atoms of its Boolean structure.

    A sentence with one atom has a `form`: its determiner, and its value if that is false or true.
    """

    category: str
    formula: Formula
    parts: tuple[Quantified, ...]
    words: tuple[Word, ...]
    form: tuple[object, ...]

    @classmethod
    def of(cls, category: str, formula: Formula) -> _Reading:
        words = tuple(dict.fromkeys(atom for atom in atoms(formula) if isinstance(atom, Word)))
        parts = quantified(formula)
        simple = category == SENTENCE and len(parts) == 1 and not words
        form = (parts[0].determiner, truth(formula, lambda _: 0b10, 0b11)) if simple else ()
        return cls(category, formula, parts, words, form)


class Oracle:
    """Decides relations under a lexicon. With `nonempty`, every restrictor in the pair is inhabited.

    >>> Oracle().relation("all pets walk", "no pets not walk")
    '='
    >>> Oracle().relation("all pets walk", "some pets walk")
    '<'
    >>> Oracle(nonempty=False).relation("all pets walk", "some pets walk")
    '#'
    """

    def __init__(self, lexicon: Lexicon | None = None, nonempty: bool = True) -> None:
        self.lexicon, self.nonempty = lexicon or task_lexicon(), nonempty
        self._read = lru_cache(maxsize=1 << 16)(self._reading)
        self._relations: dict[object, str | None] = {}

    @explains_wrong_arguments
    def relation(self, premise: Tree | str, hypothesis: Tree | str) -> str | None:
        """The strongest relation that holds, or `None` if it could not be decided."""
        first, second = self._read(premise, "premise"), self._read(hypothesis, "hypothesis")
        kinds = first.form and second.form and counting.kinds(first.parts + second.parts, self.lexicon)
        if not kinds:
            return self.decide(premise, hypothesis).relation
        # Simple sentences of the same forms, over alike Venn regions, have the same relation.
        key = (first.form, second.form, kinds)
        if key not in self._relations:
            self._relations[key] = self.decide(premise, hypothesis).relation
        return self._relations[key]

    def decide(self, premise: Tree | str, hypothesis: Tree | str) -> Verdict:
        """Compares two sentences, or two phrases that name sets."""
        first, second = self._read(premise, "premise"), self._read(hypothesis, "hypothesis")
        if first.category != second.category and {first.category, second.category} != {NOUN, VERB}:
            raise InputError(f"the premise is a {first.category} and the hypothesis a {second.category}")
        return self._compare(first, second)

    def tree(self, phrase: Tree | str) -> Tree:
        """How a bracketed or a plain phrase is read."""
        return as_tree(phrase, self.lexicon)

    def decide_formulas(self, category: str, premise: Formula, hypothesis: Formula) -> Verdict:
        """`decide`, for formulas of one category."""
        return self._compare(_Reading.of(category, premise), _Reading.of(category, hypothesis))

    def _reading(self, phrase: Tree | str, side: str) -> _Reading:
        try:
            return _Reading.of(*interpret(self.tree(phrase), self.lexicon))
        except InputError as error:
            raise InputError(f"{side}: {error}") from None

    def _compare(self, first: _Reading, second: _Reading) -> Verdict:
        try:
            if not first.parts and not second.parts:
                return self._boolean(first, second)
            if first.category == SENTENCE:
                return self._sentences(first, second)
            return self._verb_phrases(first, second)
        except TooHard as error:
            return Verdict({}, frozenset(CASES), str(error))

    def _boolean(self, first: _Reading, second: _Reading) -> Verdict:
        """Without determiners, a case occurs if a region is left for it."""
        venn = diagram(self.lexicon, tuple(sorted({*first.words, *second.words})))

        def build(regions: int) -> World:
            circles = venn.describe(regions)
            if first.category == SENTENCE:
                return _with_facts(World(0, {}), venn, regions)
            return (
                build_world([{}], {(0, 0): circles})
                if first.category == TRANSITIVE
                else build_world([circles], {})
            )

        cases = _cases(venn.regions(first.formula), venn.regions(second.formula), venn.allowed)
        return Verdict({case: partial(build, regions) for case, regions in cases})

    def _sentences(self, first: _Reading, second: _Reading, wanted: tuple[Case, ...] = CASES) -> Verdict:
        parts = tuple(dict.fromkeys(first.parts + second.parts))
        facts = diagram(self.lexicon, tuple(sorted({*first.words, *second.words})))
        found = self._search(parts)
        possible: dict[Case, Callable[[], World]] = {}
        for values, build in found.worlds.items():
            known = facts.circles | {
                part: facts.everything * v for part, v in zip(parts, values, strict=True)
            }
            x = truth(first.formula, known.__getitem__, facts.everything)
            y = truth(second.formula, known.__getitem__, facts.everything)
            for case, regions in _cases(x, y, facts.allowed):
                if case not in possible:
                    possible[case] = partial(self._finish, build, parts, values, facts, regions)
        if found.complete:
            return Verdict(possible)
        reasons = {}
        for case in (case for case in wanted if case not in possible):
            goal = Join("and", signed(first.formula, case[0]), signed(second.formula, case[1]))
            try:
                if solution := solver.solve(Scene.of(parts, self.lexicon), facts, goal, self.nonempty):
                    possible[case] = solution
            except TooHard as error:
                reasons[case] = str(error)
        return Verdict(possible, frozenset(reasons), next(iter(reasons.values()), ""))

    def _search(self, parts: tuple[Quantified, ...]) -> Found:
        """Reasons over Venn regions, by whichever method is exact for these sentences."""
        if found := counting.search(parts, self.lexicon, self.nonempty):
            return found
        scene = Scene.of(parts, self.lexicon)
        return (
            witnesses.search(scene, self.nonempty) if witnesses.applies(scene) else Found({}, complete=False)
        )

    def _finish(
        self,
        build: Callable[[], World],
        parts: tuple[Quantified, ...],
        values: tuple[bool, ...],
        facts: Diagram,
        regions: int,
    ) -> World:
        def acceptable(world: World) -> bool:
            inhabited = (any(world.holds(each, x) for x in range(world.size)) for each in restrictors(*parts))
            return tuple(map(world.holds, parts)) == values and (not self.nonempty or all(inhabited))

        world = build()
        has_objects = quantified(*(part.scope for part in parts))  # Counting gives a smallest world as it is.
        return _with_facts(world.shrunk(acceptable) if has_objects else world, facts, regions)

    def _verb_phrases(self, first: _Reading, second: _Reading) -> Verdict:
        """A case occurs if "something is an instance of it" can be true."""
        noun = restrictors(first.formula, second.formula)[0]
        anything, (some, _) = Join("or", noun, Not(noun)), task_lexicon().determiners["some"]
        possible, reasons = {}, {}
        for case in CASES:
            instance = Join("and", signed(first.formula, case[0]), signed(second.formula, case[1]))
            goal = _Reading.of(SENTENCE, Quantified(some, anything, instance))
            verdict = self._sentences(goal, goal, (BOTH,))
            if BOTH in verdict.possible:
                possible[case] = partial(_instance_first, verdict.possible[BOTH], instance)
            elif verdict.open:
                reasons[case] = verdict.reason
        return Verdict(possible, frozenset(reasons), next(iter(reasons.values()), ""))


def _cases(first: int, second: int, allowed: int) -> list[tuple[Case, int]]:
    parts = (first & second, first & ~second, ~first & second, ~first & ~second)
    return [
        (case, regions & allowed) for case, regions in zip(CASES, parts, strict=True) if regions & allowed
    ]


def _with_facts(world: World, facts: Diagram, regions: int) -> World:
    values = {
        circle.name: value for circle, value in facts.describe(regions).items() if isinstance(circle, Word)
    }
    return World(world.size, {**world.extensions, **values})


def _instance_first(build: Callable[[], World], instance: Formula) -> World:
    world = build()
    return world.keeping(sorted(range(world.size), key=lambda thing: not world.holds(instance, thing)))


@cache
def task_oracle() -> Oracle:
    """The oracle behind the `sound` labels: the built-in lexicon, and inhabited restrictors."""
    return Oracle()


def sound_label(premise: Tree, hypothesis: Tree) -> str:
    """The label of a pair from a built-in task, all of which are decided without a solver."""
    relation = task_oracle().relation(premise, hypothesis)
    if relation is None:
        reason = task_oracle().decide(premise, hypothesis).reason
        raise InputError(f"cannot decide {premise} against {hypothesis}: {reason}")
    return relation
