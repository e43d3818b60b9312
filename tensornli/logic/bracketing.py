"""Giving English text the tree that it has in generated data."""

from __future__ import annotations

from functools import lru_cache, reduce

from tensornli.base.errors import InputError
from tensornli.base.tokeniser import normalise_text, tokens
from tensornli.logic.conventions import OF_ENGLISH
from tensornli.logic.english.readings import read_sentence
from tensornli.logic.english.tagging import split_sentences
from tensornli.logic.lexicon import Lexicon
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
