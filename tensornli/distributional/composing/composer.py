"""A phrase's vector by any method, in one word space."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from tensornli.base.errors import InputError, excerpt
from tensornli.distributional.composing import mixtures, relational
from tensornli.distributional.composing.functor import MOST_VALUES, WordTensor, contract
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.grammar.pregroup import Entry, Reduction, format_type
from tensornli.distributional.grammar.word_types import (
    BEFORE_VERB,
    INTRANSITIVE,
    MODIFIER,
    NOUN,
    PREPOSITION,
    SENTENCE,
    TRANSITIVE,
    WITH_OBJECT,
)
from tensornli.distributional.options import BASELINE, FROM_ARGUMENTS, MIXTURES, ComposeConfig
from tensornli.distributional.spaces.space import UnscorableError, cosine

if TYPE_CHECKING:
    from jaxtyping import Float

_MOST_RECENT = 16
_SETTINGS = {"weighted": ("alpha", "beta"), "combined": ("alpha", "beta", "gamma"), "dilation": ("stretch",)}
_WITH_ARGUMENTS = (MODIFIER, INTRANSITIVE, WITH_OBJECT, TRANSITIVE)


class Composer:
    """Composes by `config.compose`. A phrase without a vector raises `UnscorableError`."""

    def __init__(self, word_data: WordData, config: ComposeConfig) -> None:
        require_arguments(config, word_data.arguments)
        self.word_data, self.config, self.method = word_data, config, config.compose
        self._recent: dict[Entry, WordTensor] = {}

    def vector(self, phrase: Reduction) -> Float[np.ndarray, "*axes"]:
        """A mixture leaves out words without content, and joins the others from the right."""
        content = content_of(phrase)
        if self.method == BASELINE or len(phrase.wires) == 1:
            verbs = [entry for entry in content if entry.type in (INTRANSITIVE, TRANSITIVE, WITH_OBJECT)]
            return self._own(verbs[0] if verbs else content[-1])
        if self.method in MIXTURES:
            vectors = [self._own(entry) for entry in content]
            if self.method == "tensor_product" and len(vectors[0]) ** len(vectors) > MOST_VALUES:
                raise InputError(f"the tensor product would have more than {MOST_VALUES:,} values")
            found = np.asarray(reduce(lambda right, left: self._mix(left, right), vectors[::-1]))
        else:
            found = np.asarray(
                contract(phrase, [None if x.wiring else self._tensor(x) for x in phrase.entries])
            )
        text = phrase.text
        if not found.any():
            raise UnscorableError("zero_vector", text, f"{excerpt(text)} composes to a zero vector")
        if not np.isfinite(found).all():
            raise UnscorableError("overflow", text, f"{excerpt(text)} overflows under {self.method}")
        return found

    def pair(self, first: Reduction, second: Reduction) -> tuple[np.ndarray, np.ndarray]:
        """Two phrases' vectors, which must be in one space."""
        if self.method == "tensor_product":
            self._factors(first, second)  # Refuses products of different orders before they are built.
        x, y = self.vector(first), self.vector(second)
        if x.shape != y.shape:
            raise self._apart(first)
        return x, y

    def cosine(self, first: Reduction, second: Reduction) -> float:
        """That of two tensor products is the product of their factors' cosines, so they are not built."""
        if self.method != "tensor_product":
            return cosine(*self.pair(first, second))
        return math.prod(map(cosine, *self._factors(first, second)))

    def _factors(self, first: Reduction, second: Reduction) -> tuple[list[np.ndarray], list[np.ndarray]]:
        xs, ys = ([self._own(entry) for entry in content_of(phrase)] for phrase in (first, second))
        if len(xs) != len(ys):
            raise self._apart(first)
        return xs, ys

    def _apart(self, phrase: Reduction) -> UnscorableError:
        message = f"{self.method} puts the phrases in different spaces"
        return UnscorableError("different_spaces", phrase.text, message)

    @cached_property
    def _mix(self) -> Callable[..., Any]:
        settings = {name: getattr(self.config, name) for name in _SETTINGS.get(self.method, ())}
        return partial(getattr(mixtures, self.method), **settings)

    def _own(self, entry: Entry) -> Float[np.ndarray, "d"]:
        return self.word_data.space.vector(entry.word, entry.lemma or entry.word)

    def _tensor(self, entry: Entry) -> WordTensor:
        """Not `lru_cache`, whose cycle through `self` would keep hundreds of megabytes after use."""
        self._recent[entry] = self._recent.pop(entry) if entry in self._recent else self._built(entry)
        if len(self._recent) > _MOST_RECENT:
            del self._recent[next(iter(self._recent))]
        return self._recent[entry]

    def _built(self, entry: Entry) -> WordTensor:
        type_, lemma = entry.type, (entry.lemma or entry.word).lower()
        if type_ in (NOUN, SENTENCE):
            return WordTensor.whole(self._own(entry))
        if self.method in FROM_ARGUMENTS and type_ in _WITH_ARGUMENTS:
            if not (seen := self.word_data.seen(lemma, type_)):
                message = (
                    f"the parsed corpus never has {excerpt(lemma)} as {format_type(type_)} with known nouns"
                )
                raise UnscorableError("no_arguments", lemma, message)
            phrases, counts = zip(*seen, strict=True)
            if self.method == "regression":
                return self.word_data.regressed(lemma, type_, phrases, self.config.ridge)
            return relational.from_arguments(
                self.method, np.array(counts, np.float32), *self.word_data.nouns(phrases)
            )
        if type_ == TRANSITIVE:
            return relational.kronecker(self._own(entry))
        if type_ == BEFORE_VERB:
            return relational.diagonal(self._own(entry))._replace(legs=("A", "i", "i", "A"))
        if len(type_) == 2 or type_ in PREPOSITION:
            return relational.diagonal(self._own(entry))._replace(legs=("i",) * len(type_))
        raise InputError(f"{self.method} has no tensor for {excerpt(entry.word)} as {format_type(type_)}")


def content_of(phrase: Reduction) -> list[Entry]:
    if content := [entry for entry in phrase.entries if not entry.wiring]:
        return content
    raise InputError(f"{excerpt(phrase.text)} has no word with content")


def require_arguments(config: ComposeConfig, parsed: object) -> None:
    if config.compose in FROM_ARGUMENTS and not parsed:
        raise InputError(
            f"{config.compose} builds words from their arguments, so it needs --parsed=FILE; "
            "`tensornli parse` makes one. kronecker and the mixtures need none"
        )
