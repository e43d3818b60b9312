"""Gives the phrases of a benchmark their pregroup reductions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike
from tensornli.data.spacy_model import spacy_model
from tensornli.distributional.grammar.chart import Reductions
from tensornli.distributional.grammar.pregroup import Entry, Reduction, parse_type
from tensornli.distributional.grammar.word_types import (
    NOUN,
    SENTENCE,
    WITHOUT_TYPES,
    function_words,
    read_types,
    reductions,
)
from tensornli.distributional.scoring.benchmarks import Phrase
from tensornli.distributional.spaces.space import UnscorableError

Reader = Callable[[Phrase], Reduction]


def phrase_reader(types: PathLike | None = None, typed: bool = False) -> Reader:
    """From a phrase to its reduction. One of a user's own gets types only if they are wanted."""
    lexicon = read_types(types) if types else None

    @cache
    def read(phrase: Phrase) -> Reduction:
        if phrase.types:
            wirings = {entry.type: entry.wiring for entry in function_words()["which"]}
            pairs = zip(phrase.words, map(parse_type, phrase.types), strict=True)
            return Reductions(
                [[Entry(x, own, "", wirings.get(own, ()))] for x, own in pairs], (SENTENCE, NOUN)
            )[0]
        if len(phrase.words) == 1 or not (typed or lexicon):
            content = [word for word in phrase.words if word.lower() not in function_words()]
            return Reduction(tuple(Entry(word, NOUN) for word in content or phrase.words), ())
        text = " ".join(phrase.words)
        if lexicon is None:
            spacy_model(WITHOUT_TYPES)  # Its absence is no fault of one phrase.
        try:
            return reductions(text, lexicon).require()[0]
        except InputError as error:
            raise UnscorableError("no_reduction", text, str(error)) from None

    return read
