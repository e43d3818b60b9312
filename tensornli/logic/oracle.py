"""The oracle: which of the seven relations holds between two sentences, over all finite worlds.

A relation says which cases, or pairs of truth values, cannot occur. So the oracle looks for a world
that shows each of the four cases, and the relation follows from which it finds.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from functools import cache, lru_cache

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.logic import counting
from tensornli.logic.conventions import OF_TREES, Conventions, with_wide_negation
from tensornli.logic.deciding import Decider, Phrase
from tensornli.logic.formulas import (
    SOME_BUT_NOT_ALL,
    Formula,
    bracketed,
    quantified,
    restrictors,
)
from tensornli.logic.lexicon import SENTENCE, SETS, TRANSITIVE, Lexicon, no_lexicon, task_lexicon
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.regions import diagram_of
from tensornli.logic.relations import CASES, Case
from tensornli.logic.syntax import as_tree, interpret
from tensornli.logic.verdict import Verdict
from tensornli.trees.tree import Tree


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

    @explains_wrong_arguments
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
