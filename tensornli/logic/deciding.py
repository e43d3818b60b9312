"""Choosing the method that decides two formulas, and turning what it finds into a verdict."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tensornli.logic import counting, solver, witnesses
from tensornli.logic.conventions import Conventions
from tensornli.logic.formulas import (
    SOME,
    Connective,
    Determiner,
    Formula,
    Not,
    Quantified,
    Word,
    atoms,
    in_case,
    is_flat,
    parts,
    quantified,
    restrictors,
    truth,
)
from tensornli.logic.lexicon import SENTENCE, TRANSITIVE, Lexicon
from tensornli.logic.limits import TooHard
from tensornli.logic.nested import search
from tensornli.logic.nested.assumptions import facts_among, has_a_member
from tensornli.logic.problem import Problem, SearchResult, TruthValues, WorldBuilder
from tensornli.logic.regions import Diagram, cached_diagram
from tensornli.logic.relations import BOTH, CASES, Case
from tensornli.logic.verdict import Verdict
from tensornli.logic.worlds import World, build_world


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
        return search.decide(first.formula, second.formula, tuple(assumed), facts, wanted)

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
