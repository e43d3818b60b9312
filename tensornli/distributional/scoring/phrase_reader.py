"""Gives the phrases of a benchmark their pregroup reductions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike
from tensornli.distributional.grammar.chart import Reductions
from tensornli.distributional.grammar.pregroup import Entry, Reduction, parse_type
from tensornli.distributional.grammar.spacy_types import load_parser
from tensornli.distributional.grammar.type_lexicon import (
    TypeLexicon,
    function_words,
    read_types,
    relative_pronoun_wirings,
)
from tensornli.distributional.grammar.word_classes import NOUN, SENTENCE
from tensornli.distributional.grammar.word_types import reductions
from tensornli.distributional.scoring.benchmarks import Phrase
from tensornli.distributional.spaces.space import UnscorableError

Reader = Callable[[Phrase], Reduction]


def phrase_reader(
    types: PathLike | None = None, needs_types: bool = False, encoding: str | None = None
) -> Reader:
    """Makes the function from a phrase to its first reduction. It remembers its answers.

    The standard sets give their phrases' types. Any other phrase is only a list of content words,
    unless there is a lexicon or the method needs types.

    Args:
        types: A lexicon file.
        needs_types: Whether to ask spaCy for the types if there is no lexicon.
        encoding: The lexicon's encoding, if it is not UTF-8.

    Returns:
        The function, which raises `UnscorableError` for a phrase that does not reduce.
    """
    lexicon = read_types(types, encoding) if types else None

    @cache
    def read(phrase: Phrase) -> Reduction:
        if phrase.types:
            return _with_given_types(phrase)
        if len(phrase.words) > 1 and (needs_types or lexicon):
            return _parsed(" ".join(phrase.words), lexicon)
        content = [word for word in phrase.words if word.lower() not in function_words()]
        return Reduction(tuple(Entry(word, NOUN) for word in content or phrase.words), ())

    return read


def _with_given_types(phrase: Phrase) -> Reduction:
    wirings = relative_pronoun_wirings()
    typed = zip(phrase.words, map(parse_type, phrase.types), strict=True)
    choices = [[Entry(word, type_, wiring=wirings.get(type_, ()))] for word, type_ in typed]
    return Reductions(choices, (SENTENCE, NOUN))[0]


def _parsed(text: str, lexicon: TypeLexicon | None) -> Reduction:
    if lexicon is None:
        load_parser()  # If spaCy is missing, that ends the command. It is no fault of this one phrase.
    try:
        return reductions(text, lexicon).require()[0]
    except InputError as error:
        raise UnscorableError("no_reduction", text, str(error)) from None
