"""The oracle: which of the seven relations holds between two phrases, over all finite worlds.

A relation says which cases, or pairs of truth values, cannot occur. So the oracle looks for a world that
shows each of the four cases, by the quickest method that applies, and the relation follows.
"""

import contextlib
from collections.abc import Callable, Collection
from functools import cache, lru_cache, partial
from typing import NamedTuple

from tensornli.errors import InputError
from tensornli.logic import formulas, venn
from tensornli.logic.conventions import OF_ENGLISH, OF_TREES, Conventions, facts_among
from tensornli.logic.formulas import Connective, Formula, Not, Quantified, Word, in_case, restrictors, truth
from tensornli.logic.lexicon import SENTENCE, SETS, TRANSITIVE, Lexicon, no_lexicon, task_lexicon
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.nested import find_world
from tensornli.logic.relations import BOTH, CASES, Case, Verdict
from tensornli.logic.syntax import as_tree, interpret, with_wide_negation
from tensornli.logic.venn import Diagram, build_world, cached_diagram, diagram_of
from tensornli.logic.worlds import World, WorldBuilder
from tensornli.trees.tree import Tree


class _Side(NamedTuple):
    """One side of a pair, with what the choice of a method needs to know of it."""

    category: str
    formula: Formula
    quantified: tuple[Quantified, ...]  # Its distinct atoms that have a determiner,
    words: tuple[Word, ...]  # and those that are words.
    is_flat: bool
    # If it is a sentence with one atom and no object: the determiner, and two bits for the sentence's value
    # when that atom is true and when it is false.
    form: tuple[formulas.Determiner, int] | None


def _side(category: str, formula: Formula) -> _Side:
    quantified, words = formulas.quantified(formula), formulas.bare_words(formula)
    is_flat, form = formulas.is_flat(formula), None
    has_one_atom = category == SENTENCE and len(quantified) == 1 and not words
    if has_one_atom and is_flat and not formulas.quantified(quantified[0].scope):
        form = quantified[0].determiner, truth(formula, lambda _: 0b10, everything=0b11)
    return _Side(category, formula, quantified, words, is_flat, form)


class Oracle:
    """Decides which relation holds between two phrases, over all finite worlds that obey a lexicon.

    A phrase is a sentence, noun or verb, given as a tree, as bracketed text or as plain text.

    Args:
        lexicon: The words, and the relations among them. By default trees have those of the built-in
            tasks, and English has none.
        conventions: The choices that differ from the defaults, for trees and for English.
        english: Whether `relate` and `audit` read every pair as English, also one in the lexicon's words.

    Examples:
        >>> Oracle().relation("all pets walk", "no pets not walk")
        '='
        >>> Oracle().relation("all pets walk", "some pets walk")
        '<'
        >>> Oracle(conventions=Conventions(restrictors="none")).relation("all pets walk", "some pets walk")
        '#'
    """

    def __init__(
        self, lexicon: Lexicon | None = None, *, conventions: Conventions | None = None, english: bool = False
    ) -> None:
        self.lexicon, self.english = lexicon or task_lexicon(), english
        # The built-in relations are those of a toy world, in which nothing both walks and swims.
        self.english_lexicon = no_lexicon() if self.lexicon is task_lexicon() else self.lexicon
        self.conventions = conventions or Conventions()
        self.tree_conventions = self.conventions.with_defaults(OF_TREES)
        self.english_conventions = self.conventions.with_defaults(OF_ENGLISH)
        self.nonempty = self.tree_conventions.restrictors == "all"
        self._meanings = self.lexicon  # The lexicon, with the meaning that the conventions give `some`.
        if self.tree_conventions.some == "exclusive" and "some" in self.lexicon.determiners:
            self._meanings = self.lexicon.extended([])
            self._meanings.determiners["some"] = (formulas.SOME_BUT_NOT_ALL, False)
        self._read = lru_cache(maxsize=1 << 16)(self._read_uncached)
        self._simple_relations: dict[object, str | None] = {}

    def __reduce__(self) -> tuple[Callable[..., "Oracle"], tuple[object, ...]]:
        return shared_oracle, (self.lexicon, self.conventions, self.english)

    def relation(self, premise: Tree | str, hypothesis: Tree | str) -> str | None:
        """The strongest of `= < > ^ | v #` that holds, or `None` if that is undecided."""
        first, second = self._read(premise, "premise"), self._read(hypothesis, "hypothesis")
        if not (first.form and second.form) or self.tree_conventions.restrictors == "strong":
            return self.decide(premise, hypothesis).relation
        # Simple sentences of the same forms, over the same kinds of thing, have the same relation.
        (x,), (y,) = first.quantified, second.quantified
        try:
            _, kinds = venn.find_kinds(self.lexicon, ((x.restrictor, x.scope), (y.restrictor, y.scope)))
        except TooHard:
            return None
        key = (first.form, second.form, tuple(kinds))
        if key not in self._simple_relations:
            self._simple_relations[key] = self.decide(premise, hypothesis).relation
        return self._simple_relations[key]

    def decide(
        self, premise: Tree | str, hypothesis: Tree | str, wanted: Collection[Case] = CASES
    ) -> Verdict:
        """Finds which truth values two phrases of one category, or a noun and a verb, can have together.

        Where a search is slow, the cases that are not `wanted` are left open.

        Examples:
            >>> verdict = Oracle().decide("all pets walk", "not_all pets walk")
            >>> verdict.relation, verdict.grade("|"), verdict.grade("<")
            ('^', 'weaker', 'false')
        """
        first, second = self._read(premise, "premise"), self._read(hypothesis, "hypothesis")
        if first.category != second.category and not {first.category, second.category} <= SETS:
            raise InputError(f"the premise is a {first.category} and the hypothesis a {second.category}")
        return self._compare(first, second, wanted)

    def decide_formulas(self, category: str, premise: Formula, hypothesis: Formula) -> Verdict:
        """Does what `decide` does, for two formulas of a category in place of phrases."""
        return self._compare(_side(category, premise), _side(category, hypothesis), CASES)

    def meaning(self, phrase: Tree | str, side: str = "phrase") -> tuple[str, Formula]:
        """The category and the formula of a phrase. An error message calls it `side`."""
        return self._read(phrase, side)[:2]

    def tree(self, phrase: Tree | str) -> Tree:
        """The tree that the oracle reads a phrase as, in the lexicon's spelling.

        Examples:
            >>> print(Oracle().tree("Not all pets walk."))
            ( ( not_all pets ) walk )
        """
        return as_tree(phrase, self.lexicon)

    def impossible_assumption(self, *sides: Formula) -> str | None:
        """Explains that no world meets the assumptions, if a restrictor must have a member and cannot."""
        # A world may hold any things that the lexicon allows, so each restrictor can be tried alone.
        for noun in restrictors(*sides) if self.nonempty else ():
            with contextlib.suppress(TooHard):
                if not formulas.quantified(noun) and not diagram_of(self.lexicon, noun).regions(noun):
                    return (
                        f"no world meets the assumptions: the restrictor {formulas.bracketed(noun)} can have "
                        "no member; pass --empty_restrictors to allow that"
                    )
        return None

    def _read_uncached(self, phrase: Tree | str, side: str) -> _Side:
        try:
            category, formula = interpret(self.tree(phrase), self._meanings)
        except InputError as error:
            raise InputError(f"{side}: {error}") from None
        if self.tree_conventions.verb_negation == "wide" and category != TRANSITIVE:
            formula = with_wide_negation(formula, places=0 if category == SENTENCE else 1)
        return _side(category, formula)

    @time_limit()
    def _compare(self, first: _Side, second: _Side, wanted: Collection[Case]) -> Verdict:
        try:
            if not first.quantified and not second.quantified:
                verdict = self._compare_boolean(first, second)
            elif first.category == SENTENCE:
                verdict = self._compare_sentences(first, second, wanted)
            else:
                verdict = Verdict.search(partial(self._find_instance, first.formula, second.formula), CASES)
        except TooHard as error:
            verdict = Verdict.undecided(str(error))
        if not verdict.possible and (reason := self.impossible_assumption(first.formula, second.formula)):
            return Verdict.undecided(reason)
        return verdict

    def _diagram_of_words(self, first: _Side, second: _Side) -> Diagram:
        return cached_diagram(self.lexicon, tuple(sorted({*first.words, *second.words})))

    def _compare_boolean(self, first: _Side, second: _Side) -> Verdict:
        """Without determiners, a case occurs if the lexicon allows a region for it."""
        diagram = self._diagram_of_words(first, second)

        def build(regions: int) -> World:
            if first.category == SENTENCE:
                return _with_propositions(World(0, {}), diagram, regions)
            if first.category == TRANSITIVE:
                return build_world([{}], {(0, 0): diagram.describe(regions)})
            return build_world([diagram.describe(regions)], {})

        cases = _cases(diagram.regions(first.formula), diagram.regions(second.formula), diagram.allowed)
        return Verdict({case: partial(build, regions) for case, regions in cases})

    def _find_instance(self, first: Formula, second: Formula, case: Case) -> WorldBuilder | None:
        """Between verb phrases, a case occurs if "something is an instance of it" can be true."""
        noun, instance = restrictors(first, second)[0], in_case(first, second, case)
        sentence = _side(SENTENCE, Quantified(formulas.SOME, Connective("or", noun, Not(noun)), instance))
        verdict = self._compare_sentences(sentence, sentence, wanted=(BOTH,))
        if BOTH in verdict.open:
            raise TooHard(verdict.reason)

        def with_instance_first() -> World:
            world = verdict.possible[BOTH]()
            return world.keeping(sorted(range(world.size), key=lambda x: not world.holds(instance, x)))

        return with_instance_first if BOTH in verdict.possible else None

    def _compare_sentences(self, first: _Side, second: _Side, wanted: Collection[Case]) -> Verdict:
        if first.is_flat and second.is_flat and self.tree_conventions.restrictors != "strong":
            return self._compare_flat_sentences(first, second, wanted)
        sides = first.formula, second.formula
        assumed = self.tree_conventions.inhabited(*sides).values()
        facts = list(facts_among({name: name for name in formulas.word_names(*sides)}, self.lexicon).values())
        return Verdict.search(lambda case: find_world((in_case(*sides, case), *assumed), facts), wanted)

    def _compare_flat_sentences(self, first: _Side, second: _Side, wanted: Collection[Case]) -> Verdict:
        """Searches for the values of the quantified atoms, and asks z3 about wanted cases that stay open."""
        atoms = tuple(dict.fromkeys(first.quantified + second.quantified))
        propositions = self._diagram_of_words(first, second)
        everything = propositions.everything
        outcomes, is_complete = venn.find_outcomes(atoms, self.lexicon, self.nonempty)
        found: dict[Case, WorldBuilder] = {}
        for values, build in outcomes.items():
            # With the quantified atoms fixed, each side is true in some regions of the propositions.
            true_in = propositions.circles | {
                atom: everything if value else 0 for atom, value in zip(atoms, values, strict=True)
            }
            first_true = truth(first.formula, true_in.__getitem__, everything)
            second_true = truth(second.formula, true_in.__getitem__, everything)
            for case, regions in _cases(first_true, second_true, propositions.allowed):
                if case not in found:
                    found[case] = partial(self._small_world, build, atoms, propositions, regions)
        if is_complete:
            return Verdict(found)

        def solve(case: Case) -> WorldBuilder | None:
            from tensornli.logic import solver  # Loads z3.

            return solver.solve(in_case(first.formula, second.formula, case), self.lexicon, self.nonempty)

        return Verdict.search(lambda case: found.get(case) or solve(case), dict.fromkeys([*found, *wanted]))

    def _small_world(
        self, build: WorldBuilder, sentences: tuple[Quantified, ...], propositions: Diagram, regions: int
    ) -> World:
        """Builds a world that a search found, removes its needless things, and adds the propositions."""
        world = build()
        if formulas.quantified(*(each.scope for each in sentences)):  # Else counting found a smallest world.
            kept = [*sentences, *self.tree_conventions.inhabited(*sentences).values()]
            values = list(map(world.holds, kept))
            world = world.shrunk(lambda smaller: list(map(smaller.holds, kept)) == values)
        return _with_propositions(world, propositions, regions)


def _cases(first: int, second: int, allowed: int) -> list[tuple[Case, int]]:
    """Given the regions in which each side is true, lists the cases that occur, with their regions."""
    by_case = (first & second, first & ~second, ~first & second, ~first & ~second)
    return [(case, each & allowed) for case, each in zip(CASES, by_case, strict=True) if each & allowed]


def _with_propositions(world: World, propositions: Diagram, regions: int) -> World:
    inside = propositions.describe(regions)
    values = {circle.name: value for circle, value in inside.items() if isinstance(circle, Word)}
    return World(world.size, {**world.extensions, **values})


@lru_cache(maxsize=64)
def shared_oracle(lexicon: Lexicon | None, conventions: Conventions, english: bool) -> Oracle:
    """One oracle for equal arguments, with its caches."""
    return Oracle(lexicon, conventions=conventions, english=english)


@cache
def task_oracle() -> Oracle:
    """The oracle behind the `sound` labels: the built-in lexicon, and inhabited restrictors."""
    return Oracle()


def sound_label(premise: Tree, hypothesis: Tree) -> str:
    """Labels a pair in the words of the built-in lexicon, and raises if it cannot be decided."""
    relation = task_oracle().relation(premise, hypothesis)
    if relation is None:
        reason = task_oracle().decide(premise, hypothesis).reason
        raise InputError(f"cannot decide {premise} against {hypothesis}: {reason}")
    return relation
