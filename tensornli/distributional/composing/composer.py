"""A phrase's vector by any method, in one word space."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from tensornli.base.errors import InputError, excerpt
from tensornli.distributional.composing import mixtures, regression, relational
from tensornli.distributional.composing.functor import MOST_VALUES, WordTensor, contract
from tensornli.distributional.composing.word_arguments import Arguments, Nouns
from tensornli.distributional.grammar.pregroup import Entry, Reduction, Type, written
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
from tensornli.distributional.spaces.nearness import Space, UnscorableError, cosine, unit

if TYPE_CHECKING:
    from jaxtyping import Float

MOST_ARGUMENTS = 1024  # Of a word's distinct arguments, the commonest so many are used.

_MOST_RECENT = 16
_SETTINGS = {"weighted": ("alpha", "beta"), "combined": ("alpha", "beta", "gamma"), "dilation": ("stretch",)}
_WITH_ARGUMENTS = (MODIFIER, INTRANSITIVE, WITH_OBJECT, TRANSITIVE)


class Lexis:
    """A word space, with what a parsed corpus adds to it. Composers of any method can share one."""

    def __init__(self, space: Space, arguments: Arguments | None = None) -> None:
        self.space, self.arguments = space, arguments

    @cached_property
    def observer(self) -> regression.Observer:
        assert self.arguments
        return regression.Observer(self.arguments.corpus, self.space)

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


class Composer:
    """Composes by `config.compose`. A phrase without a vector raises `UnscorableError`."""

    def __init__(self, lexis: Lexis, config: ComposeConfig) -> None:
        require_arguments(config, lexis.arguments)
        self.lexis, self.config, self.method = lexis, config, config.compose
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
        return self.lexis.space.vector(entry.word, entry.lemma or entry.word)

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
            if not (seen := self.lexis.seen(lemma, type_)):
                message = f"the parsed corpus never has {excerpt(lemma)} as {written(type_)} with known nouns"
                raise UnscorableError("no_arguments", lemma, message)
            phrases, counts = zip(*seen, strict=True)
            if self.method == "regression":
                return self.lexis.regressed(lemma, type_, phrases, self.config.ridge)
            return relational.from_arguments(
                self.method, np.array(counts, np.float32), *self.lexis.nouns(phrases)
            )
        if type_ == TRANSITIVE:
            return relational.kronecker(self._own(entry))
        if type_ == BEFORE_VERB:
            return relational.diagonal(self._own(entry))._replace(legs=("A", "i", "i", "A"))
        if len(type_) == 2 or type_ in PREPOSITION:
            return relational.diagonal(self._own(entry))._replace(legs=("i",) * len(type_))
        raise InputError(f"{self.method} has no tensor for {excerpt(entry.word)} as {written(type_)}")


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
