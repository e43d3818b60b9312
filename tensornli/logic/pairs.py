"""A pair as the oracle reads it: as trees of the lexicon's words, or as English.

Giving English text the tree that it has in generated data.
"""

from __future__ import annotations

import contextlib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from typing import Literal

from tensornli.errors import InputError
from tensornli.io.tokeniser import normalise_text, tokens
from tensornli.logic.conventions import CHOICES, OF_ENGLISH, OF_TREES
from tensornli.logic.english import readings as inference
from tensornli.logic.english.discourse import tell
from tensornli.logic.english.morphology import words_by_name
from tensornli.logic.english.readings import Sentence, read, read_sentence
from tensornli.logic.english.tagging import split_sentences
from tensornli.logic.formulas import Formula, Quantified, in_case, parts
from tensornli.logic.lexicon import ADJECTIVE, SENTENCE, THAT, Lexicon
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.natural_logic import Proof, prove
from tensornli.logic.nested import facts_among, fewest, find_world, has_a_member, has_an_instance
from tensornli.logic.oracle import Oracle
from tensornli.logic.problem import Verdict
from tensornli.logic.relations import CASES, EXCLUDES, Case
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
    def rests_on(self, verdict: Verdict) -> list[str]:
        """States the assumptions that its verdict needs, beyond the premises."""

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

    def rests_on(self, verdict: Verdict) -> list[str]:
        if verdict.relation is None:
            return []
        stated, (category, premise) = self._assumptions(), self.oracle.meaning(self.trees[0])
        cases = (
            in_case(premise, self.oracle.meaning(self.trees[1])[1], x) for x in EXCLUDES[verdict.relation]
        )
        instances = [has_an_instance(each, category) for each in cases]

        def suffice(kept: list[str]) -> bool:
            return not any(find_world((each,), [stated[text] for text in kept]) for each in instances)

        with time_limit():
            return list(map(_as_sentence, [*fewest(list(stated), suffice), *self._conventions(verdict)]))

    def _assumptions(self) -> dict[str, Formula]:
        """States that the restrictors have members, and what the lexicon says of the words."""
        stated, subtrees = {}, list(self.trees)
        for tree in subtrees:
            subtrees += tree.children
        formulas = (self.oracle.meaning(tree)[1] for tree in self.trees)
        presupposes = self.oracle.tree_conventions.presupposes
        nouns = {
            x.restrictor for x, _ in parts(*formulas) if type(x) is Quantified and presupposes(x.determiner)
        }
        for tree in subtrees if nouns else ():
            with contextlib.suppress(InputError):  # Such as a determiner, which is no phrase on its own.
                if (noun := self.oracle.meaning(tree)[1]) in nouns:
                    stated[f"there are {' '.join(tree.words)}"] = has_a_member(noun)
        return stated | facts_among({word: word for word in self.words}, self.oracle.lexicon)

    def _conventions(self, verdict: Verdict) -> Iterator[str]:
        """Yields each of the user's conventions under whose default the relation is another."""
        chosen = self.oracle.conventions
        for name in ("verb_negation", "some"):
            if (value := getattr(chosen, name)) not in (None, getattr(OF_TREES, name)):
                usual = Oracle(self.oracle.lexicon, conventions=replace(chosen, **{name: None}))
                if usual.relation(*self.trees) != verdict.relation:
                    yield CHOICES[name][value]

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
        self.lexicon, self.outside = oracle.english_lexicon, ""
        ended = [words if words[-1:] == ["."] else [*words, "."] for words in map(_tokens_of, premises)]
        asked = _tokens_of(hypothesis)
        sides = [word for words in ended for word in words], asked[:-1] if asked[-1:] == ["?"] else asked
        try:
            with time_limit():
                self.meanings = read(*sides, self.lexicon, oracle.conventions.with_defaults(OF_ENGLISH))
        except (InputError, TooHard) as error:
            self.meanings, self.outside = [], str(error)
        bracketed = [
            [" ".join(str(each.tree) for each in side) for side in (reading.premises, reading.hypothesis)]
            for reading in self.meanings
        ]
        self.premise, self.hypothesis = bracketed[0] if bracketed else map(" ".join, sides)
        self.readings = bracketed if len(bracketed) > 1 else []
        self.premise_words = self.words_of(x for reading in self.meanings for x in reading.premises)
        self.hypothesis_words = self.words_of(x for reading in self.meanings for x in reading.hypothesis)
        sentences = (x for reading in self.meanings for x in (*reading.premises, *reading.hypothesis))
        entries = (entry for each in sentences for entry in each.meaning.entries.values())
        known = words_by_name(self.lexicon)
        self.unknown_words = list(dict.fromkeys(entry.word for entry in entries if entry.name not in known))

    def decide(self, wanted: Collection[Case] = CASES) -> Verdict:
        if self.outside:
            return Verdict({}, frozenset(CASES), self.outside)
        with time_limit():
            return inference.decide(self.meanings, wanted)

    def rests_on(self, verdict: Verdict) -> list[str]:
        with time_limit():
            return list(map(_as_sentence, inference.rests_on(self.meanings, verdict)))

    def describe(self, world: World) -> list[str]:
        return tell(world, self.meanings[0].entries)

    def words_of(self, sentences: Iterable[Sentence]) -> dict[str, str]:
        """Gives the category of each content word of some sentences, in the spelling of a lexicon."""
        known = words_by_name(self.lexicon)
        entries = (entry for each in sentences for entry in each.meaning.entries.values())
        return {known.get(entry.name, entry.word): entry.category for entry in entries}


def read_pair(premises: Sequence[Tree | str], hypothesis: Tree | str, oracle: Oracle) -> Pair:
    """Reads a pair as it was typed: as English if it is spelt so, or if it is no pair of trees.

    Raises:
        InputError: If a side is empty, or is a tree that the oracle cannot read.
    """
    phrases = [*premises, hypothesis]
    if not premises:
        raise InputError("give at least one premise")
    texts = [each for each in phrases if isinstance(each, str) and each.strip() and not _is_a_tree(each)]
    if not oracle.english and not any(is_spelt_as_english(_tokens_of(each), oracle) for each in texts):
        try:
            return TreePair(premises, hypothesis, oracle)
        except InputError:
            if len(texts) < len(phrases) or all(len(text.split()) == 1 for text in texts):
                raise
    return EnglishPair(premises, hypothesis, oracle)


def is_spelt_as_english(words: Sequence[str], oracle: Oracle) -> bool:
    """Says whether a sentence has a full stop, or opens with a capital that is not the lexicon's own."""
    first = words[0] if words else ""
    has_capital = first[:1].isupper() and first not in oracle.lexicon.words
    return has_capital or any(word in (".", "?", "!") for word in words)


def _is_a_tree(text: str) -> bool:
    """Tells a tree, even a broken one, from a sentence that is numbered as in "(1) Ann sings"."""
    return "(" in text and not re.match(r"\s*\(\w{1,3}\)\s+[A-Z]", text) and text.rstrip()[-1] not in ".?!"


def _tokens_of(phrase: Tree | str) -> list[str]:
    if isinstance(phrase, str) and phrase.lstrip().startswith("(") and _is_a_tree(phrase):
        phrase = parse_tree(phrase)
    return list(phrase.words) if isinstance(phrase, Tree) else tokens(normalise_text(phrase))


def _as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def bracket_english(text: str, lexicon: Lexicon) -> Tree:
    """Parses English into a binary tree, under its first reading. Full stops only join sentences.

    Examples:
        >>> from tensornli.logic.lexicon import task_lexicon
        >>> print(bracket_english("Ann sings. no dog barks.", task_lexicon()))
        ( ( Ann sings ) ( . ( ( No dog ) barks ) ) )
    """
    sentences = split_sentences(tokens(normalise_text(text.strip().removesuffix("."))))
    if not sentences:
        raise InputError("it is empty")
    trees = (_bracket_sentence(words, lexicon) for words in sentences)
    return reduce(lambda before, tree: Tree.pair(before, Tree.pair(".", tree)), trees)


@lru_cache(maxsize=1 << 16)
def _bracket_sentence(words: tuple[str, ...], lexicon: Lexicon) -> Tree:
    return read_sentence([words[0][0].upper() + words[0][1:], *words[1:]], lexicon, OF_ENGLISH)[0].tree
