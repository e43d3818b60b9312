"""What is known about each word: its vector, and the arguments that it takes in a parsed corpus."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tensornli.distributional.composing import regression
from tensornli.distributional.composing.functor import WordTensor
from tensornli.distributional.composing.observed_phrases import ObservedPhrases
from tensornli.distributional.composing.word_arguments import Arguments, Nouns
from tensornli.distributional.grammar.pregroup import Type
from tensornli.distributional.spaces.space import Space, unit

if TYPE_CHECKING:
    from jaxtyping import Float

MOST_ARGUMENTS = 1024  # Of a word's distinct arguments, the commonest so many are used.


class WordData:
    """A word space, with what a parsed corpus adds to it. Composers of any method can share one."""

    def __init__(self, space: Space, arguments: Arguments | None = None) -> None:
        self.space, self.arguments = space, arguments

    @cached_property
    def observer(self) -> ObservedPhrases:
        assert self.arguments
        return ObservedPhrases(self.arguments.corpus, self.space)

    def seen(self, word: str, type_: Type) -> list[tuple[Nouns, int]]:
        """A word's arguments that have vectors, with their counts, commonest first."""
        assert self.arguments
        found = self.arguments.counts.get((word, type_))
        every = found.most_common() if found else []
        return [each for each in every if all(x in self.space.rows for x in each[0])][:MOST_ARGUMENTS]

    def nouns(self, phrases: Sequence[Nouns]) -> list[Float[np.ndarray, "phrases d"]]:
        """The vectors in each argument's place."""
        return [self.space.table[[self.space.rows[x] for x in place]] for place in zip(*phrases, strict=True)]

    def observed(self, word: str, type_: Type, phrases: Sequence[Nouns]) -> Float[np.ndarray, "phrases d"]:
        assert self.arguments
        return self.observer.vectors([self.arguments.contexts[word, type_, nouns] for nouns in phrases])

    def regressed(self, word: str, type_: Type, phrases: Sequence[Nouns], ridge: float) -> WordTensor:
        observed, nouns = self.observed(word, type_, phrases), map(unit, self.nouns(phrases))
        return regression.regress(observed, ridge, *nouns, result_first=not type_[0].adjoint)
