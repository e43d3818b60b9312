"""Giving a typed sentence the tree that it would have in data generated from a lexicon."""

from __future__ import annotations

from collections import deque
from functools import lru_cache, reduce

from tensornli.base.errors import InputError, excerpt
from tensornli.base.tokeniser import normalise_text, tokens
from tensornli.logic.conventions import OF_ENGLISH
from tensornli.logic.english.readings import read_sentence
from tensornli.logic.english.tagging import MOST_WORDS, split_sentences
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB, Lexicon
from tensornli.logic.syntax import DETERMINER, THAT
from tensornli.trees.tree import Tree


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


def bracket_by_lexicon(text: str, lexicon: Lexicon) -> Tree:
    """Brackets a sentence in the lexicon's own words by their categories.

    Examples:
        >>> from tensornli.logic.lexicon import own_lexicon
        >>> lines = ["nouns: dogs cats", "adjectives: old", "verbs: run", "transitive: see"]
        >>> lexicon = own_lexicon(lines, "mine")
        >>> print(bracket_by_lexicon("Not all old dogs that no cats see not run.", lexicon))
        ( ( not_all ( ( old dogs ) ( that ( ( no cats ) see ) ) ) ) ( not run ) )
    """
    reader = _Reader(text, lexicon)
    tree = Tree.pair(reader.noun_phrase(), reader.verb_phrase())
    if reader.words:
        raise InputError(f"cannot bracket {excerpt(text)}: it should end before {excerpt(reader.words[0])}")
    return tree


class _Reader:
    """Takes phrases from the start of a sentence, one after another."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text = text
        self.categories = {"not": "not", THAT: THAT} | dict.fromkeys(lexicon.determiners, DETERMINER)
        self.categories |= lexicon.categories
        by_lower_case = {word.lower(): word for word in self.categories}
        self.words: deque[str] = deque()
        for word in text.strip().removesuffix(".").split():
            if self.words and f"{self.words[-1]}_{word.lower()}" in lexicon.determiners:
                word = f"{self.words.pop()}_{word}"  # As in "not all".
            self.words.append(word if word in self.categories else by_lower_case.get(word.lower(), word))
        if len(self.words) > MOST_WORDS:
            raise InputError(f"cannot bracket more than {MOST_WORDS} words; give the sentence in brackets")

    def noun_phrase(self) -> Tree:
        determiner, nominal = self._take(DETERMINER), self._noun()
        if self._next_is(THAT):
            that = self._take(THAT)
            clause = (
                Tree.pair(self.noun_phrase(), self._verb())
                if self._next_is(DETERMINER)
                else self.verb_phrase()
            )
            nominal = Tree.pair(nominal, Tree.pair(that, clause))
        return Tree.pair(determiner, nominal)

    def verb_phrase(self) -> Tree:
        if self._next_is("not"):
            return Tree.pair(self._take("not"), self.verb_phrase())
        if self._next_is(TRANSITIVE):
            return Tree.pair(self._take(TRANSITIVE), self.noun_phrase())
        return self._take(VERB)

    def _noun(self) -> Tree:
        for modifier in ("not", ADJECTIVE):
            if self._next_is(modifier):
                return Tree.pair(self._take(modifier), self._noun())
        return self._take(NOUN)

    def _verb(self) -> Tree:
        return Tree.pair(self._take("not"), self._verb()) if self._next_is("not") else self._take(TRANSITIVE)

    def _next_is(self, category: str) -> bool:
        return bool(self.words) and self.categories.get(self.words[0]) == category

    def _take(self, category: str) -> Tree:
        if not self._next_is(category):
            found = excerpt(self.words[0]) if self.words else "the end"
            raise InputError(
                f"cannot bracket {excerpt(self.text)}: expected a {category} of the lexicon at {found}"
            )
        return Tree.leaf(self.words.popleft())
