"""Computes a phrase's vector by any method, in one word space."""

from __future__ import annotations

import inspect
import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from tensornli.distributional import methods
from tensornli.distributional.arguments import Arguments, WordData
from tensornli.distributional.functor import MOST_VALUES, contract
from tensornli.distributional.methods import WordTensor
from tensornli.distributional.options import BASELINE, FROM_ARGUMENTS, MIXTURES, ComposeConfig
from tensornli.distributional.pregroup import Entry, Reduction, format_type
from tensornli.distributional.space import Space, UnscorableError, cosine
from tensornli.distributional.word_types import (
    BEFORE_VERB,
    MODIFIER,
    NOUN,
    PREPOSITIONS,
    SENTENCE,
    TRANSITIVE,
    VERBS,
    reductions,
    relative_pronoun_wirings,
)
from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, as_vectors
from tensornli.settings.config import require_known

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
        mixture = getattr(methods, self.method)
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
            return methods.kronecker(self._word_vector(entry))
        if type_ == BEFORE_VERB:  # It multiplies the sentence, and passes the subject on to the verb.
            return methods.diagonal(self._word_vector(entry), ("A", "i", "i", "A"))
        if len(type_) == 2 or type_ in PREPOSITIONS:
            return methods.diagonal(self._word_vector(entry), ("i",) * len(type_))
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
        return methods.from_arguments(self.method, weights, *self.word_data.noun_vectors(phrases))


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


OwnMixture = Callable[..., Any]


class OwnComposer(Composer):
    """Treats phrases as the mixtures do, with `function` in the place of the sum."""

    def __init__(self, word_data: WordData, function: OwnMixture) -> None:
        super().__init__(word_data, ComposeConfig("additive"))
        self._function, self._takes_rows = function, not _takes_two_arguments(function)

    @property
    def name(self) -> str:
        """The function's own name."""
        return getattr(self._function, "__name__", type(self._function).__name__)

    def _mix(self, vectors: Sequence[Float[np.ndarray, "d"]]) -> Float[np.ndarray, "*axes"]:
        if self._takes_rows:
            result = self._function(np.array(vectors))
        else:
            result = reduce(lambda right, left: self._function(left, right), reversed(vectors))
        array = np.asarray(result)
        if array.ndim == 0 or array.dtype.kind not in "biuf":
            found = "a single number" if array.dtype.kind in "biuf" else type(result).__name__
            raise InputError(f"compose: {self.name} must give an array of real numbers, and gave {found}")
        return array.astype(np.float64)


def _takes_two_arguments(function: OwnMixture) -> bool:
    """Tells `f(left, right)` from `f(rows)`. An argument with a default does not count."""
    if isinstance(function, np.ufunc):
        return function.nin == 2
    parameters = inspect.signature(function).parameters.values()
    needed = [each for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
    return len(needed) != 1 or needed[0].kind is inspect.Parameter.VAR_POSITIONAL


_NEIGHBOURS = 8


@dataclass(frozen=True)
class Meaning:
    """A phrase under one of its readings. A notebook draws it as its diagram.

    Attributes:
        reduction: The reading that was used.
        readings: How many readings the phrase has.
        compose: The method.
        vector: The result, which is a matrix for a transitive sentence under `kronecker` or `relational`.
        neighbours: The nearest words with their cosines. A matrix has none.
    """

    reduction: Reduction
    readings: int
    compose: str
    vector: Float[np.ndarray, "*axes"]
    neighbours: list[tuple[str, float]]

    def _repr_svg_(self) -> str:
        return self.reduction._repr_svg_()


def compose(
    vectors: WordVectors | PathLike,
    *phrases: str,
    compose: str | None = None,
    parsed: PathLike | Iterable[PathLike] | None = None,
    types: PathLike | None = None,
    reading: int = 1,
    encoding: str | None = None,
    **settings: Any,
) -> list[Meaning]:
    r"""Parses phrases with a pregroup grammar, and composes their vectors from those of their words.

    Args:
        vectors: Word vectors, or their file.
        *phrases: The phrases, as text.
        compose: The method. By default `copy_subject` if there is a parsed corpus, or else `kronecker`.
        parsed: A corpus in CoNLL-U, for the methods that build verbs and adjectives from their arguments.
        types: A lexicon file. Without one, spaCy finds the types.
        reading: Which of a phrase's reductions to use, from 1.
        encoding: The encoding of `parsed`, and of `vectors` and `types` if they are not valid UTF-8.
        **settings: The method's own: `alpha`, `beta`, `gamma`, `stretch` or `ridge`. One that the method
            does not read gets a `DataWarning`, and changes nothing.

    Returns:
        A `Meaning` for each phrase, with its `reduction`, its `vector` and its nearest `neighbours`.

    Examples:
        >>> import pathlib, tempfile
        >>> vectors = WordVectors(("young", "cells"), np.array([[1.0, 2.0], [3.0, 4.0]]))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     types = pathlib.Path(folder, "words.types")
        ...     _ = types.write_text("young: n n^l\ncells: n\n")
        ...     (meaning,) = compose(vectors, "the young cells", compose="multiplicative", types=types)
        >>> meaning.vector.tolist()
        [3.0, 8.0]
    """
    require_known(ComposeConfig, settings)
    config = ComposeConfig(compose or ("copy_subject" if parsed else "kronecker"), **settings)
    require_parsed_corpus(config, parsed)
    config.warn_of_unread(settings)
    charts = [reductions(text, types, encoding=encoding).require() for text in phrases]
    if not all(1 <= reading <= chart.count for chart in charts):
        raise InputError(f"reading must be from 1 to {min(chart.count for chart in charts):,}, not {reading}")
    chosen = [chart[reading - 1] for chart in charts]
    if config.compose == "kronecker" and any(map(_has_transitive_relative_clause, chosen)):
        message = "under kronecker, a relative clause's second noun changes only its length; pass --parsed"
        warnings.warn(message, DataWarning, stacklevel=3)

    space, arguments = Space(as_vectors(vectors, encoding=encoding)), None
    if parsed and config.compose in FROM_ARGUMENTS:
        content = [entry for reduction in chosen for entry in reduction.entries if not entry.wiring]
        arguments = Arguments(parsed, {entry.lemma or entry.word for entry in content}, encoding)
    composer = Composer(WordData(space, arguments), config)
    meanings = []
    for reduction, chart in zip(chosen, charts, strict=True):
        vector = composer.vector(reduction)
        neighbours = space.nearest(vector, _NEIGHBOURS) if vector.ndim == 1 else []
        meanings.append(Meaning(reduction, chart.count, config.compose, vector, neighbours))
    return meanings


def _has_transitive_relative_clause(reduction: Reduction) -> bool:
    types = {entry.type for entry in reduction.entries}
    return TRANSITIVE in types and not types.isdisjoint(relative_pronoun_wirings())
