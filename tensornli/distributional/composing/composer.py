"""Computes a phrase's vector by any method, in one word space."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike
from tensornli.distributional.composing import mixtures, relational
from tensornli.distributional.composing.functor import MOST_VALUES, WordTensor, contract
from tensornli.distributional.composing.word_arguments import Arguments
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.grammar.pregroup import Entry, Reduction, format_type
from tensornli.distributional.grammar.word_classes import (
    BEFORE_VERB,
    MODIFIER,
    NOUN,
    PREPOSITIONS,
    SENTENCE,
    TRANSITIVE,
    VERBS,
)
from tensornli.distributional.options import BASELINE, FROM_ARGUMENTS, MIXTURES, ComposeConfig
from tensornli.distributional.spaces.space import UnscorableError, cosine

_CACHED_TENSORS = 16


class _ScaledTensor(NamedTuple):
    """A word's tensor, divided by 2 to the power of `exponent` so that float32 can hold its products."""

    tensor: WordTensor
    exponent: int

    @classmethod
    def of(cls, tensor: WordTensor) -> _ScaledTensor:
        factors, total = [], 0
        for letters, factor in tensor.factors:
            array = np.asarray(factor)
            _, exponent = math.frexp(np.abs(array).max())
            factors.append((letters, np.ldexp(array, -exponent)))
            total += exponent
        return cls(tensor._replace(factors=tuple(factors)), total)


class Composer:
    """Composes phrases by the method `config.compose`.

    A phrase that has no vector raises `UnscorableError`.
    """

    def __init__(self, word_data: WordData, config: ComposeConfig) -> None:
        require_parsed_corpus(config, word_data.arguments)
        self.word_data, self.config, self.method = word_data, config, config.compose
        self._cache: dict[Entry, _ScaledTensor] = {}  # The most recently used come last.

    @property
    def name(self) -> str:
        """What a result calls the method."""
        return self.method

    def vector(self, phrase: Reduction) -> Float[np.ndarray, "*axes"]:
        """Computes a phrase's vector, which some methods make a matrix or a larger tensor."""
        content = _content_words(phrase)
        if self.method == BASELINE or len(phrase.wires) == 1:
            verbs = [entry for entry in content if entry.type in VERBS]
            return self._word_vector(verbs[0] if verbs else content[-1])
        with np.errstate(over="ignore", invalid="ignore"):  # An overflow is reported below.
            if self.method in MIXTURES:
                result = self._mix([self._word_vector(entry).astype(np.float64) for entry in content])
            else:
                result = self._contract(phrase)
        text = phrase.text
        if not result.any():
            raise UnscorableError("zero_vector", text, f"{excerpt(text)} composes to a zero vector")
        if not np.isfinite(result).all():
            raise UnscorableError("overflow", text, f"{excerpt(text)} overflows under {self.name}")
        return result

    def pair(
        self, first: Reduction, second: Reduction
    ) -> tuple[Float[np.ndarray, "*axes"], Float[np.ndarray, "*axes"]]:
        """Computes the vectors of two phrases, which must lie in one space."""
        if self.method == "tensor_product":
            self._factors(first, second)  # This refuses products of different orders before they are built.
        x, y = self.vector(first), self.vector(second)
        if x.shape != y.shape:
            raise self._different_spaces(first)
        return x, y

    def cosine(self, first: Reduction, second: Reduction) -> float:
        """Computes the cosine between two phrases."""
        if self.method == "tensor_product":  # It is the product of the factors' cosines, so none is built.
            return math.prod(map(cosine, *self._factors(first, second)))
        return cosine(*self.pair(first, second))

    def _factors(
        self, first: Reduction, second: Reduction
    ) -> tuple[list[Float[np.ndarray, "d"]], list[Float[np.ndarray, "d"]]]:
        xs = [self._word_vector(entry) for entry in _content_words(first)]
        ys = [self._word_vector(entry) for entry in _content_words(second)]
        if len(xs) != len(ys):
            raise self._different_spaces(first)
        return xs, ys

    def _different_spaces(self, phrase: Reduction) -> UnscorableError:
        message = f"{self.name} puts the phrases in different spaces"
        return UnscorableError("different_spaces", phrase.text, message)

    def _word_vector(self, entry: Entry) -> Float[np.ndarray, "d"]:
        return self.word_data.space.vector(entry.word, entry.lemma or entry.word)

    def _mix(self, vectors: Sequence[Float[np.ndarray, "d"]]) -> Float[np.ndarray, "*axes"]:
        """Joins the vectors from the right, as in s (v o)."""
        if self.method == "tensor_product" and len(vectors[0]) ** len(vectors) > MOST_VALUES:
            raise InputError(f"the tensor product would have more than {MOST_VALUES:,} values")
        mixture = getattr(mixtures, self.method)
        settings = {name: getattr(self.config, name) for name in MIXTURES[self.method]}
        result = vectors[-1]
        for vector in reversed(vectors[:-1]):
            result = mixture(vector, result, **settings)
        return result

    def _contract(self, phrase: Reduction) -> Float[np.ndarray, "*axes"]:
        """Contracts scaled tensors in float32, and gives the result its true size in float64."""
        scaled = [None if entry.wiring else self._tensor(entry) for entry in phrase.entries]
        result = contract(phrase, [each.tensor if each else None for each in scaled])
        return np.asarray(result) * np.ldexp(1.0, sum(each.exponent for each in scaled if each))

    def _tensor(self, entry: Entry) -> _ScaledTensor:
        # `lru_cache` would make a cycle through `self`, which keeps hundreds of megabytes after use.
        tensor = self._cache.pop(entry, None) or _ScaledTensor.of(self._build_tensor(entry))
        self._cache[entry] = tensor
        if len(self._cache) > _CACHED_TENSORS:
            del self._cache[next(iter(self._cache))]
        return tensor

    def _build_tensor(self, entry: Entry) -> WordTensor:
        type_ = entry.type
        if type_ in (NOUN, SENTENCE):
            return WordTensor.whole(self._word_vector(entry))
        if self.method in FROM_ARGUMENTS and type_ in (MODIFIER, *VERBS):
            return self._tensor_from_arguments(entry)
        if type_ == TRANSITIVE:
            return relational.kronecker(self._word_vector(entry))
        if type_ == BEFORE_VERB:  # It multiplies the sentence, and passes the subject on to the verb.
            return relational.diagonal(self._word_vector(entry), ("A", "i", "i", "A"))
        if len(type_) == 2 or type_ in PREPOSITIONS:
            return relational.diagonal(self._word_vector(entry), ("i",) * len(type_))
        raise InputError(f"{self.method} has no tensor for {excerpt(entry.word)} as {format_type(type_)}")

    def _tensor_from_arguments(self, entry: Entry) -> WordTensor:
        lemma = (entry.lemma or entry.word).lower()
        counts = self.word_data.argument_counts(lemma, entry.type)
        if not counts:
            use = f"{excerpt(lemma)} as {format_type(entry.type)}"
            message = f"the parsed corpus never has {use} with known nouns"
            raise UnscorableError("no_arguments", lemma, message)
        phrases = list(counts)
        if self.method == "regression":
            return self.word_data.fit_tensor(lemma, entry.type, phrases, self.config.ridge)
        weights = np.array(list(counts.values()), np.float32)
        return relational.from_arguments(self.method, weights, *self.word_data.noun_vectors(phrases))


def require_parsed_corpus(
    config: ComposeConfig, parsed: Arguments | PathLike | Iterable[PathLike] | None
) -> None:
    """Raises an `InputError` if the method needs a parsed corpus and there is none."""
    if config.compose in FROM_ARGUMENTS and not parsed:
        raise InputError(
            f"{config.compose} builds words from their arguments, so it needs --parsed=FILE; "
            "`tensornli parse` makes one. kronecker and the mixtures need none"
        )


def _content_words(phrase: Reduction) -> list[Entry]:
    if content := [entry for entry in phrase.entries if not entry.wiring]:
        return content
    raise InputError(f"{excerpt(phrase.text)} has no word with content")
