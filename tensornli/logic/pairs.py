"""A pair as the oracle reads it: as trees of the lexicon's words if it can, and otherwise as English."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import reduce
from typing import Literal

from tensornli.base.errors import InputError
from tensornli.base.tokeniser import normalise_text, tokens
from tensornli.logic.conventions import OF_ENGLISH, OF_TREES
from tensornli.logic.english import inference
from tensornli.logic.english.readings import Reading, read
from tensornli.logic.english.telling import tell
from tensornli.logic.english.vocabulary import words_by_name
from tensornli.logic.lexicon import ADJECTIVE, SENTENCE, THAT
from tensornli.logic.natural_logic import Proof, prove
from tensornli.logic.oracle import Oracle
from tensornli.logic.relations import CASES, Case
from tensornli.logic.verdict import Verdict
from tensornli.logic.worlds import World
from tensornli.trees.tree import Tree, parse_tree

Language = Literal["trees", "english"]


class Pair(ABC):
    """Some premises and a hypothesis.

    Attributes:
        premise: The premises, bracketed as they were read.
        hypothesis: The same for the hypothesis.
        premise_words: The category of each content word of the premises, in the spelling of a lexicon.
        hypothesis_words: The same for the hypothesis.
        readings: The two sides under each reading, if there are several.
        unknown_words: The content words that the lexicon lacks, in the category that they have here.
    """

    language: Language
    category: str
    premise: str
    hypothesis: str
    premise_words: dict[str, str]
    hypothesis_words: dict[str, str]
    readings: list[list[str]]
    unknown_words: list[str]

    @property
    def words(self) -> dict[str, str]:
        """The category of each content word."""
        return self.premise_words | self.hypothesis_words

    @abstractmethod
    def decide(self, wanted: Collection[Case] = CASES) -> Verdict:
        """Finds which of the wanted cases can occur."""

    @abstractmethod
    def describe(self, world: World) -> list[str]:
        """Describes one of the verdict's worlds for a person."""

    def proof(self) -> Proof | None:
        """Looks for a natural-logic proof by edits."""
        return None


class TreePair(Pair):
    """A pair in the lexicon's own words. Several premises are joined by `and`."""

    language = "trees"

    def __init__(self, premises: Sequence[Tree | str], hypothesis: Tree | str, oracle: Oracle) -> None:
        self.oracle, self.readings, self.unknown_words = oracle, [], []
        self.category, *_ = [oracle.meaning(premise, "premise")[0] for premise in premises]
        oracle.meaning(hypothesis, "hypothesis")
        joined = reduce(
            lambda left, right: Tree.pair(left, Tree.pair("and", right)), map(oracle.tree, premises)
        )
        self.trees = joined, oracle.tree(hypothesis)
        self.premise, self.hypothesis = map(str, self.trees)
        categories = oracle.lexicon.categories
        self.premise_words, self.hypothesis_words = (
            {word: categories[word] for word in tree.words if word in categories} for tree in self.trees
        )

    def decide(self, wanted: Collection[Case] = CASES) -> Verdict:
        return self.oracle.decide(*self.trees, wanted)

    def describe(self, world: World) -> list[str]:
        return world.in_words(self.oracle.lexicon)

    def proof(self) -> Proof | None:
        """The edits know neither modifiers nor other conventions."""
        has_clause = THAT not in self.words and any(THAT in tree.words for tree in self.trees)
        conventions = self.oracle.tree_conventions
        is_usual = (conventions.verb_negation, conventions.some) == (OF_TREES.verb_negation, OF_TREES.some)
        if has_clause or ADJECTIVE in self.words.values() or not is_usual:
            return None
        return prove(*self.trees, self.oracle)


class EnglishPair(Pair):
    """A pair in English. If it is outside the fragment, it has no reading and is undecided."""

    language, category = "english", SENTENCE

    def __init__(self, premises: Sequence[Tree | str], hypothesis: Tree | str, oracle: Oracle) -> None:
        self.lexicon, self.outside = oracle.lexicon, ""
        ended = [words if words[-1:] == ["."] else [*words, "."] for words in map(_tokens_of, premises)]
        sides = [word for words in ended for word in words], _tokens_of(hypothesis)
        try:
            self.meanings = read(*sides, self.lexicon, oracle.conventions.with_defaults(OF_ENGLISH))
        except InputError as error:
            self.meanings, self.outside = [], str(error)
        bracketed = [
            [" ".join(str(each.tree) for each in side) for side in reading] for reading in self.meanings
        ]
        self.premise, self.hypothesis = bracketed[0] if bracketed else map(" ".join, sides)
        self.readings = bracketed if len(bracketed) > 1 else []
        self.premise_words, self.hypothesis_words = (self._words_of(self.meanings, side) for side in (0, 1))
        entries = (entry for reading in self.meanings for entry in reading.entries.values())
        known = words_by_name(self.lexicon)
        self.unknown_words = list(dict.fromkeys(entry.word for entry in entries if entry.name not in known))

    def decide(self, wanted: Collection[Case] = CASES) -> Verdict:
        if self.outside:
            return Verdict({}, frozenset(CASES), self.outside)
        return inference.decide(self.meanings, self.lexicon, wanted)

    def describe(self, world: World) -> list[str]:
        return tell(world, self.meanings[0].entries)

    def _words_of(self, readings: Sequence[Reading], side: int) -> dict[str, str]:
        known = words_by_name(self.lexicon)
        entries = (x for reading in readings for each in reading[side] for x in each.meaning.entries.values())
        return {known.get(entry.name, entry.word): entry.category for entry in entries}


def read_pair(premises: Sequence[Tree | str], hypothesis: Tree | str, oracle: Oracle) -> Pair:
    """Reads a pair as it was typed.

    Raises:
        InputError: If a side is empty, or is a tree that the oracle cannot read.
    """
    phrases = [*premises, hypothesis]
    if not premises:
        raise InputError("give at least one premise")
    if not oracle.english:
        try:
            return TreePair(premises, hypothesis, oracle)
        except InputError:
            texts = [each for each in phrases if isinstance(each, str) and each.strip() and "(" not in each]
            if len(texts) < len(phrases) or all(len(text.split()) == 1 for text in texts):
                raise
    return EnglishPair(premises, hypothesis, oracle)


def _tokens_of(phrase: Tree | str) -> list[str]:
    if isinstance(phrase, str) and phrase.lstrip().startswith("("):
        phrase = parse_tree(phrase)
    return list(phrase.words) if isinstance(phrase, Tree) else tokens(normalise_text(phrase))
