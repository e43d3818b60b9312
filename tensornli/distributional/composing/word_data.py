"""What is known about each word: its vector, and the arguments that it takes in a parsed corpus."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from jaxtyping import Float

from tensornli.distributional.composing.functor import WordTensor
from tensornli.distributional.composing.observed_phrases import ObservedPhrases
from tensornli.distributional.composing.regression import regress
from tensornli.distributional.composing.word_arguments import Arguments, Nouns
from tensornli.distributional.grammar.pregroup import Type
from tensornli.distributional.spaces.space import Space, unit

MOST_ARGUMENTS = 1024  # Only this many of a word's distinct arguments are used, commonest first.


class WordData:
    """A word space, with what a parsed corpus adds to it. Composers of any method can share one.

    Attributes:
        space: The words' vectors.
        arguments: The nouns that they take, if there is a parsed corpus.
    """

    def __init__(self, space: Space, arguments: Arguments | None = None) -> None:
        self.space, self.arguments = space, arguments

    def argument_counts(self, word: str, type_: Type) -> dict[Nouns, int]:
        """Counts those of a word's arguments that have vectors, commonest first."""
        assert self.arguments
        counts = self.arguments.counts.get((word, type_), Counter()).most_common()
        known = [(nouns, count) for nouns, count in counts if all(noun in self.space.rows for noun in nouns)]
        return dict(known[:MOST_ARGUMENTS])

    def noun_vectors(self, phrases: Sequence[Nouns]) -> list[Float[np.ndarray, "phrases d"]]:
        """Gives the vectors of the phrases' nouns, or those of their subjects and those of their objects."""
        table, rows = self.space.table, self.space.rows
        return [table[[rows[noun] for noun in nouns]] for nouns in zip(*phrases, strict=True)]

    def observed_vectors(
        self, word: str, type_: Type, phrases: Sequence[Nouns]
    ) -> Float[np.ndarray, "phrases d"]:
        """Gives the vectors that a word's phrases with these nouns have in the corpus."""
        assert self.arguments
        return self._observed.vectors([self.arguments.contexts[word, type_, nouns] for nouns in phrases])

    def fit_tensor(self, word: str, type_: Type, phrases: Sequence[Nouns], ridge: float) -> WordTensor:
        """Fits a word's tensor by regression on its phrases with these nouns."""
        observed = self.observed_vectors(word, type_, phrases)
        nouns = map(unit, self.noun_vectors(phrases))
        return regress(observed, ridge, *nouns, result_first=type_[0].adjoint == 0)

    @cached_property
    def _observed(self) -> ObservedPhrases:
        assert self.arguments
        return ObservedPhrases(self.arguments.corpus, self.space)
