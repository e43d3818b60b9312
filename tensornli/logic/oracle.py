"""Choosing the method that decides two formulas, and turning what it finds into a verdict.

The oracle: which of the seven relations holds between two sentences, over all finite worlds.

A relation says which cases, or pairs of truth values, cannot occur. So the oracle looks for a world
that shows each of the four cases, and the relation follows from which it finds.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import NamedTuple

from tensornli.errors import InputError
from tensornli.logic import counting, nested, solver, witnesses
from tensornli.logic.conventions import OF_TREES, Conventions, facts_among, with_wide_negation
from tensornli.logic.formulas import (
    SOME,
    SOME_BUT_NOT_ALL,
    Connective,
    Determiner,
    Formula,
    Not,
    Quantified,
    Word,
    atoms,
    bracketed,
    has_a_member,
    in_case,
    is_flat,
    parts,
    quantified,
    restrictors,
    truth,
)
from tensornli.logic.lexicon import SENTENCE, SETS, TRANSITIVE, Lexicon, no_lexicon, task_lexicon
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.relations import BOTH, CASES, Case, Verdict
from tensornli.logic.syntax import as_tree, interpret
from tensornli.logic.venn import Diagram, Problem, SearchResult, TruthValues, cached_diagram, diagram_of
from tensornli.logic.worlds import World, WorldBuilder, build_world
from tensornli.trees.tree import Tree


class Phrase(NamedTuple):
    """A formula, with the atoms of its Boolean structure.

    Attributes:
        category: Sentence, noun, verb or transitive verb.
        formula: Its meaning.
        quantified: Its distinct atoms that have a determiner.
        words: Its distinct atoms that are words.
        form: For a sentence whose only atom is quantified: that atom's determiner, and two bits for
            the sentence's value when the atom is true and when it is false.
        is_flat: Whether the exact methods apply to it, if it is a sentence.
    """

    category: str
    formula: Formula
    quantified: tuple[Quantified, ...]
    words: tuple[Word, ...]
    form: tuple[Determiner, int] | None
    is_flat: bool

    @classmethod
    def of(cls, category: str, formula: Formula) -> Phrase:
        """Finds the parts of a formula."""
        words = tuple(dict.fromkeys(atom for atom in atoms(formula) if isinstance(atom, Word)))
        phrases, flat = quantified(formula), is_flat(formula)
        simple = category == SENTENCE and len(phrases) == 1 and flat and not words
        form = (phrases[0].determiner, truth(formula, lambda _: 0b10, everything=0b11)) if simple else None
        return cls(category, formula, phrases, words, form, flat)


@dataclass(frozen=True)
class Decider:
    """Compares formulas over the worlds that obey a lexicon, under conventions that are all chosen."""

    lexicon: Lexicon
    conventions: Conventions

    @property
    def nonempty(self) -> bool:
        """Whether every restrictor has a member."""
        return self.conventions.restrictors == "all"

    def compare(self, first: Phrase, second: Phrase, wanted: Collection[Case]) -> Verdict:
        """Finds which of the wanted cases can occur, for two phrases of one category."""
        try:
            if not first.quantified and not second.quantified:
                return self._compare_boolean(first, second)
            if first.category == SENTENCE:
                return self._compare_sentences(first, second, wanted)
            return self._compare_verb_phrases(first, second)
        except TooHard as error:
            return Verdict({}, frozenset(CASES), str(error))

    def _diagram_of_words(self, first: Phrase, second: Phrase) -> Diagram:
        return cached_diagram(self.lexicon, tuple(sorted({*first.words, *second.words})))

    def _compare_boolean(self, first: Phrase, second: Phrase) -> Verdict:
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

    def _compare_sentences(self, first: Phrase, second: Phrase, wanted: Collection[Case]) -> Verdict:
        if first.is_flat and second.is_flat and self.conventions.restrictors != "strong":
            return self._compare_flat_sentences(first, second, wanted)
        every = [atom for atom, _ in parts(first.formula, second.formula)]
        words = {atom.name: atom.name for atom in every if isinstance(atom, Word)}
        assumed = {
            has_a_member(atom.restrictor): None
            for atom in every
            if isinstance(atom, Quantified) and self.conventions.presupposes(atom.determiner)
        }
        facts = list(facts_among(words, self.lexicon).values())
        return nested.decide(first.formula, second.formula, tuple(assumed), facts, wanted)

    def _compare_flat_sentences(self, first: Phrase, second: Phrase, wanted: Collection[Case]) -> Verdict:
        """Searches for the values of the quantified atoms, and asks z3 about wanted cases that stay open."""
        phrases = tuple(dict.fromkeys(first.quantified + second.quantified))
        propositions = self._diagram_of_words(first, second)
        everything, found = propositions.everything, self._search(phrases)
        possible: dict[Case, WorldBuilder] = {}
        for values, build in found.worlds.items():
            # With the quantified atoms fixed, each side is true in some regions of the propositions.
            true_in = propositions.circles | {
                part: everything if value else 0 for part, value in zip(phrases, values, strict=True)
            }
            first_true = truth(first.formula, true_in.__getitem__, everything)
            second_true = truth(second.formula, true_in.__getitem__, everything)
            for case, regions in _cases(first_true, second_true, propositions.allowed):
                if case not in possible:
                    possible[case] = partial(self._small_world, build, phrases, values, propositions, regions)
        if found.complete:
            return Verdict(possible)

        reasons = {case: "" for case in CASES if case not in wanted and case not in possible}
        for case in wanted:
            if case in possible:
                continue
            goal = in_case(first.formula, second.formula, case)
            try:
                if solution := solver.solve(
                    Problem.of(phrases, self.lexicon), propositions, goal, self.nonempty
                ):
                    possible[case] = solution
            except TooHard as error:
                reasons[case] = str(error)
        return _partial_verdict(possible, reasons)

    def _compare_verb_phrases(self, first: Phrase, second: Phrase) -> Verdict:
        """A case occurs if the sentence "something is an instance of it" can be true."""
        noun = restrictors(first.formula, second.formula)[0]
        anything = Connective("or", noun, Not(noun))
        possible: dict[Case, WorldBuilder] = {}
        reasons = {}
        for case in CASES:
            instance = in_case(first.formula, second.formula, case)
            sentence = Phrase.of(SENTENCE, Quantified(SOME, anything, instance))
            verdict = self._compare_sentences(sentence, sentence, wanted=(BOTH,))
            if BOTH in verdict.possible:
                possible[case] = partial(_with_instance_first, verdict.possible[BOTH], instance)
            elif BOTH in verdict.open:
                reasons[case] = verdict.reason
        return _partial_verdict(possible, reasons)

    def _search(self, sentences: tuple[Quantified, ...]) -> SearchResult:
        """Uses whichever method needs no solver and is exact for these sentences, if any is."""
        if found := counting.search(sentences, self.lexicon, self.nonempty):
            return found
        problem = Problem.of(sentences, self.lexicon)
        if witnesses.applies(problem):
            return witnesses.search(problem, self.nonempty)
        return SearchResult({}, complete=False)

    def _small_world(
        self,
        build: WorldBuilder,
        sentences: tuple[Quantified, ...],
        values: TruthValues,
        propositions: Diagram,
        regions: int,
    ) -> World:
        """Builds a world that a search found, removes its needless things, and adds the propositions."""

        def acceptable(world: World) -> bool:
            nouns = restrictors(*sentences) if self.nonempty else ()
            inhabited = (any(world.holds(noun, thing) for thing in range(world.size)) for noun in nouns)
            return tuple(map(world.holds, sentences)) == values and all(inhabited)

        world = build()
        # Without objects the world comes from counting, which gives a smallest one.
        if quantified(*(each.scope for each in sentences)):
            world = world.shrunk(acceptable)
        return _with_propositions(world, propositions, regions)


def _cases(first: int, second: int, allowed: int) -> list[tuple[Case, int]]:
    """Given the regions in which each side is true, lists the cases that occur, with their regions."""
    by_case = (first & second, first & ~second, ~first & second, ~first & ~second)
    return [(case, each & allowed) for case, each in zip(CASES, by_case, strict=True) if each & allowed]


def _partial_verdict(possible: Mapping[Case, WorldBuilder], reasons: Mapping[Case, str]) -> Verdict:
    """Leaves open the cases that have a reason, even an empty one, and gives the first reason."""
    return Verdict(possible, frozenset(reasons), next(filter(None, reasons.values()), ""))


def _with_propositions(world: World, propositions: Diagram, regions: int) -> World:
    inside = propositions.describe(regions)
    values = {circle.name: value for circle, value in inside.items() if isinstance(circle, Word)}
    return World(world.size, {**world.extensions, **values})


def _with_instance_first(build: WorldBuilder, instance: Formula) -> World:
    world = build()
    return world.keeping(sorted(range(world.size), key=lambda thing: not world.holds(instance, thing)))


class Oracle:
    """Decides which relation holds between two sentences, over all finite worlds that obey a lexicon.

    Args:
        lexicon: The words, and the relations among them. By default trees have those of the built-in
            tasks, and English has none.
        nonempty: Whether to assume that restrictors have members. `False` is `restrictors="none"`.
        conventions: The choices that differ from the defaults, for trees and for English.
        english: Whether `relate` and `audit` read every pair as English, also one in the lexicon's words.

    Examples:
        >>> Oracle().relation("all pets walk", "no pets not walk")
        '='
        >>> Oracle().relation("all pets walk", "some pets walk")
        '<'
        >>> Oracle(nonempty=False).relation("all pets walk", "some pets walk")
        '#'
    """

    def __init__(
        self,
        lexicon: Lexicon | None = None,
        nonempty: bool = True,
        *,
        conventions: Conventions | None = None,
        english: bool = False,
    ) -> None:
        self.lexicon, self.english = lexicon or task_lexicon(), english
        # The built-in relations are those of a toy world, in which nothing both walks and swims.
        self.english_lexicon = no_lexicon() if self.lexicon is task_lexicon() else self.lexicon
        self.conventions = conventions or Conventions()
        if not nonempty:
            if self.conventions.restrictors not in (None, "none"):
                raise InputError(f"empty restrictors rule out restrictors={self.conventions.restrictors}")
            self.conventions = self.conventions.with_defaults(Conventions(restrictors="none"))
        self.tree_conventions = self.conventions.with_defaults(OF_TREES)
        self.nonempty = self.tree_conventions.restrictors == "all"
        self._meanings = self.lexicon
        if self.tree_conventions.some == "exclusive" and "some" in self.lexicon.determiners:
            self._meanings = self.lexicon.extended([])
            self._meanings.determiners["some"] = (SOME_BUT_NOT_ALL, False)
        self._read = lru_cache(maxsize=1 << 16)(self._read_uncached)
        self._simple_relations: dict[object, str | None] = {}

    def relation(self, premise: Tree | str, hypothesis: Tree | str) -> str | None:
        """Finds the strongest relation that holds between two phrases.

        Args:
            premise: A sentence, noun or verb: a tree, bracketed text, or plain text.
            hypothesis: A phrase of the same category.

        Returns:
            One of `= < > ^ | v #`, or `None` if it could not be decided or no world meets the assumptions.
        """
        first, second = self._read(premise, "premise"), self._read(hypothesis, "hypothesis")
        simple = first.form and second.form and self.tree_conventions.restrictors != "strong"
        kinds = counting.possible_kinds(first.quantified + second.quantified, self.lexicon) if simple else ()
        if not kinds:
            return self.decide(premise, hypothesis).relation
        # Simple sentences of the same forms, over the same kinds of thing, have the same relation.
        key = (first.form, second.form, kinds)
        if key not in self._simple_relations:
            self._simple_relations[key] = self.decide(premise, hypothesis).relation
        return self._simple_relations[key]

    def decide(
        self, premise: Tree | str, hypothesis: Tree | str, wanted: Collection[Case] = CASES
    ) -> Verdict:
        """Finds which truth values two phrases can have together.

        Args:
            premise: A sentence, noun or verb: a tree, bracketed text, or plain text.
            hypothesis: A phrase of the same category. A noun can also be compared with a verb.
            wanted: The cases that matter. Where a search is slow, the others are left open.

        Returns:
            A verdict, which gives the relation, grades labels and builds countermodels.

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
        """Does what `decide` does, for formulas in place of phrases.

        Args:
            category: The category of both: `sentence`, `noun`, `verb` or `transitive verb`.
            premise: The first formula.
            hypothesis: The second formula.

        Returns:
            The verdict on the pair.
        """
        return self._compare(Phrase.of(category, premise), Phrase.of(category, hypothesis))

    def meaning(self, phrase: Tree | str, side: str = "phrase") -> tuple[str, Formula]:
        """Gives the category and the formula of a phrase, under this oracle's conventions.

        Args:
            phrase: A tree, bracketed text, or plain text.
            side: What an error message calls it.

        Returns:
            Its category and its formula.
        """
        return self._read(phrase, side)[:2]

    def tree(self, phrase: Tree | str) -> Tree:
        """Shows how the oracle reads a phrase.

        Args:
            phrase: A tree, bracketed text, or plain text.

        Returns:
            The phrase as a tree, in the lexicon's spelling.

        Examples:
            >>> print(Oracle().tree("Not all pets walk."))
            ( ( not_all pets ) walk )
        """
        return as_tree(phrase, self.lexicon)

    def impossible_assumption(self, *formulas: Formula) -> str | None:
        """Says why no world meets the assumptions about some formulas, if none does.

        A world may hold any things that the lexicon allows, so each restrictor can be tried alone.

        Args:
            *formulas: The meanings of the two sides of a pair.

        Returns:
            The reason, or `None` if no restrictor is known to be both assumed inhabited and always empty.
        """
        for noun in restrictors(*formulas) if self.nonempty else ():
            with contextlib.suppress(TooHard):
                if not quantified(noun) and not diagram_of(self.lexicon, noun).regions(noun):
                    return (
                        f"no world meets the assumptions: the restrictor {bracketed(noun)} can have "
                        "no member; pass --empty_restrictors to allow that"
                    )
        return None

    def _read_uncached(self, phrase: Tree | str, side: str) -> Phrase:
        try:
            category, formula = interpret(self.tree(phrase), self._meanings)
        except InputError as error:
            raise InputError(f"{side}: {error}") from None
        if self.tree_conventions.verb_negation == "wide" and category != TRANSITIVE:
            formula = with_wide_negation(formula, places=0 if category == SENTENCE else 1)
        return Phrase.of(category, formula)

    def _compare(self, first: Phrase, second: Phrase, wanted: Collection[Case] = CASES) -> Verdict:
        with time_limit():
            verdict = Decider(self.lexicon, self.tree_conventions).compare(first, second, wanted)
        if not verdict.possible and (reason := self.impossible_assumption(first.formula, second.formula)):
            return Verdict({}, frozenset(CASES), reason)
        return verdict


@cache
def task_oracle() -> Oracle:
    """Gives the oracle behind the `sound` labels: the built-in lexicon, and inhabited restrictors."""
    return Oracle()


def sound_label(premise: Tree, hypothesis: Tree) -> str:
    """Labels a pair in the words of the built-in lexicon, and raises if it cannot be decided."""
    relation = task_oracle().relation(premise, hypothesis)
    if relation is None:
        reason = task_oracle().decide(premise, hypothesis).reason
        raise InputError(f"cannot decide {premise} against {hypothesis}: {reason}")
    return relation
