"""Computes a phrase's vector from those of its words, by one of the methods or by a user's function."""

import inspect
import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from jaxtyping import Float

from tensornli.distributional import word_types
from tensornli.distributional.arguments import Arguments, WordData
from tensornli.distributional.functor import MOST_VALUES, contract
from tensornli.distributional.methods import BASELINE, METHODS, WordTensor, kronecker, pointwise
from tensornli.distributional.options import ComposeConfig
from tensornli.distributional.pregroup import LexicalEntry, Reduction, format_type
from tensornli.distributional.space import Space, UnscorableError, cosine
from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, as_vectors

_CACHED_TENSORS = 16
_NEIGHBOURS = 8

WordVector = Float[np.ndarray, "d"]
PhraseVector = Float[np.ndarray, "*axes"]  # Some methods make a matrix or a larger tensor.
OwnMixture = Callable[..., Any]  # `f(left, right)` of two vectors, or `f(rows)` of all of a phrase's.


@dataclass(frozen=True)
class ComposedPhrase:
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
    vector: PhraseVector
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
) -> list[ComposedPhrase]:
    r"""Parses phrases with a pregroup grammar, and composes each one's vector from those of its words.

    Args:
        vectors: Word vectors, or their file.
        *phrases: The phrases, as text.
        compose: The method. By default `copy_subject` if there is a parsed corpus, or else `kronecker`.
        parsed: A corpus in CoNLL-U, for the methods that build verbs and adjectives from their arguments.
        types: A lexicon file. Without one, spaCy finds the types.
        reading: Which of a phrase's reductions to use, from 1.
        encoding: The encoding of the files, if it is not UTF-8.
        **settings: The method's own: `alpha`, `beta`, `gamma`, `stretch` or `ridge`. One that the method
            does not read gets a `DataWarning`, and changes nothing.

    Examples:
        >>> import pathlib, tempfile
        >>> vectors = WordVectors(("young", "cells"), np.array([[1.0, 2.0], [3.0, 4.0]]))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     types = pathlib.Path(folder, "words.types")
        ...     _ = types.write_text("young: n n^l\ncells: n\n")
        ...     (phrase,) = compose(vectors, "the young cells", compose="multiplicative", types=types)
        >>> phrase.vector.tolist()
        [3.0, 8.0]
    """
    method = compose or ("copy_subject" if parsed else "kronecker")
    config = ComposeConfig.checked(method, settings, has_corpus=bool(parsed))
    charts = [word_types.reductions(text, types, encoding=encoding).require() for text in phrases]
    if not all(1 <= reading <= chart.count for chart in charts):
        raise InputError(f"reading must be from 1 to {min(chart.count for chart in charts):,}, not {reading}")
    chosen = [chart[reading - 1] for chart in charts]
    if method == "kronecker" and any(map(_has_transitive_relative_clause, chosen)):
        message = "under kronecker, a relative clause's second noun changes only its length; pass --parsed"
        warnings.warn(message, DataWarning, stacklevel=2)

    space, arguments = Space(as_vectors(vectors, encoding=encoding)), None
    if parsed and METHODS[method].from_usage:
        lemmas = {entry.lemma or entry.word for phrase in chosen for entry in _content_words(phrase)}
        arguments = Arguments(parsed, lemmas, encoding)
    composer = Composer(WordData(space, arguments), config)
    results = []
    for reduction, chart in zip(chosen, charts, strict=True):
        vector = composer.vector(reduction)
        neighbours = space.nearest(vector, _NEIGHBOURS) if vector.ndim == 1 else []
        results.append(ComposedPhrase(reduction, chart.count, method, vector, neighbours))
    return results


def _has_transitive_relative_clause(phrase: Reduction) -> bool:
    types = {entry.type for entry in phrase.entries}
    return word_types.TRANSITIVE in types and not types.isdisjoint(word_types.relative_pronoun_wirings())


class Composer:
    """Composes phrases by the method `config.compose`, or mixes their words by the function `own`.

    A phrase that has no vector raises `UnscorableError`.
    """

    def __init__(self, word_data: WordData, config: ComposeConfig, own: OwnMixture | None = None) -> None:
        self.word_data, self.config, self.name = word_data, config, config.compose
        self._mix: Callable[[list[WordVector]], PhraseVector] | None = None
        if own is not None:
            self.name = getattr(own, "__name__", type(own).__name__)
            self._mix = partial(_mix_by_own_function, own, self.name, _takes_rows(own))
        elif mixture := METHODS[config.compose].mixture:
            self._mix = partial(_fold_from_right, partial(mixture, **config.method_settings))
        # Caching a bound method would make a cycle through `self`, which keeps large arrays alive.
        self._scaled_tensor = lru_cache(_CACHED_TENSORS)(partial(_scaled_tensor, word_data, config))

    def vector(self, phrase: Reduction) -> PhraseVector:
        content = _content_words(phrase)
        if self.config.compose == BASELINE or len(phrase.wires) == 1:
            verbs = [entry for entry in content if entry.type in word_types.VERBS]
            return self.word_data.vector(verbs[0] if verbs else content[-1])
        dimensions = self.word_data.space.table.shape[1]
        if self.config.compose == "tensor_product" and dimensions ** len(content) > MOST_VALUES:
            raise InputError(f"the tensor product would have more than {MOST_VALUES:,} values")
        with np.errstate(over="ignore", invalid="ignore"):  # An overflow is reported below.
            result = self._mix(self._word_vectors(phrase)) if self._mix else self._contract(phrase)
        text = phrase.text
        if not result.any():
            raise UnscorableError("zero_vector", text, f"{excerpt(text)} composes to a zero vector")
        if not np.isfinite(result).all():
            raise UnscorableError("overflow", text, f"{excerpt(text)} overflows under {self.name}")
        return result

    def pair(self, first: Reduction, second: Reduction) -> tuple[PhraseVector, PhraseVector]:
        """Computes the vectors of two phrases, which must lie in one space."""
        if self.config.compose == "tensor_product":  # Different orders are refused before a product is built.
            self._require_one_space(first, len(self._word_vectors(first)), len(self._word_vectors(second)))
        x, y = self.vector(first), self.vector(second)
        self._require_one_space(first, x.shape, y.shape)
        return x, y

    def cosine(self, first: Reduction, second: Reduction) -> float:
        if self.config.compose != "tensor_product":
            return cosine(*self.pair(first, second))
        # cos(a ⊗ b, c ⊗ d) = cos(a, c) cos(b, d), so no product is built.
        xs, ys = self._word_vectors(first), self._word_vectors(second)
        self._require_one_space(first, len(xs), len(ys))
        return math.prod(map(cosine, xs, ys))

    def _require_one_space(self, phrase: Reduction, size: object, other_size: object) -> None:
        if size != other_size:
            message = f"{self.name} puts the phrases in different spaces"
            raise UnscorableError("different_spaces", phrase.text, message)

    def _word_vectors(self, phrase: Reduction) -> list[WordVector]:
        return [self.word_data.vector(entry).astype(np.float64) for entry in _content_words(phrase)]

    def _contract(self, phrase: Reduction) -> PhraseVector:
        """Contracts scaled tensors in float32, and restores the result's true scale in float64."""
        scaled = [(None, 0) if entry.wiring else self._scaled_tensor(entry) for entry in phrase.entries]
        tensors, exponents = zip(*scaled, strict=True)
        return np.asarray(contract(phrase, tensors)) * np.ldexp(1.0, sum(exponents))


def _content_words(phrase: Reduction) -> list[LexicalEntry]:
    if content := [entry for entry in phrase.entries if not entry.wiring]:
        return content
    raise InputError(f"{excerpt(phrase.text)} has no word with content")


def _word_tensor(word_data: WordData, config: ComposeConfig, entry: LexicalEntry) -> WordTensor:
    """Builds a word's tensor from its usage if the method does that, and otherwise from its own vector."""
    type_, from_usage = entry.type, METHODS[config.compose].from_usage
    if type_ in (word_types.NOUN, word_types.SENTENCE):
        return WordTensor.whole(word_data.vector(entry))
    if from_usage and type_ in word_types.WITH_ARGUMENTS:
        lemma = (entry.lemma or entry.word).lower()
        if counts := word_data.argument_counts(lemma, type_):
            return from_usage(word_data.usage(lemma, type_, counts), **config.method_settings)
        message = f"the parsed corpus never has {excerpt(lemma)} as {format_type(type_)} with known nouns"
        raise UnscorableError("no_arguments", lemma, message)
    if type_ == word_types.TRANSITIVE:
        return kronecker(word_data.vector(entry))
    if type_ == word_types.BEFORE_VERB:  # It multiplies the sentence, and passes the subject on to the verb.
        return pointwise(word_data.vector(entry), ("A", "i", "i", "A"))
    if len(type_) == 2 or type_ in word_types.PREPOSITIONS:
        return pointwise(word_data.vector(entry), ("i",) * len(type_))
    raise InputError(f"{config.compose} has no tensor for {excerpt(entry.word)} as {format_type(type_)}")


def _scaled_tensor(word_data: WordData, config: ComposeConfig, entry: LexicalEntry) -> tuple[WordTensor, int]:
    """Returns a word's tensor divided by 2ⁿ, so that float32 can hold its products, and n."""
    tensor = _word_tensor(word_data, config, entry)
    factors, total = [], 0
    for letters, factor in tensor.factors:
        array = np.asarray(factor)
        _, exponent = math.frexp(np.abs(array).max())
        factors.append((letters, np.ldexp(array, -exponent)))
        total += exponent
    return WordTensor(tensor.legs, tuple(factors)), total


def _fold_from_right(mixture: Callable[..., Any], vectors: list[WordVector]) -> Any:
    """Joins the vectors as in s (v o)."""
    result = vectors[-1]
    for vector in reversed(vectors[:-1]):
        result = mixture(vector, result)
    return result


def _mix_by_own_function(
    own: OwnMixture, name: str, takes_rows: bool, vectors: list[WordVector]
) -> PhraseVector:
    result = own(np.array(vectors)) if takes_rows else _fold_from_right(own, vectors)
    array = np.asarray(result)
    is_real = array.dtype.kind in "biuf"
    if array.ndim == 0 or not is_real:
        found = "a single number" if is_real else type(result).__name__
        raise InputError(f"compose: {name} must give an array of real numbers, and gave {found}")
    return array.astype(np.float64)


def _takes_rows(function: OwnMixture) -> bool:
    """Tells `f(rows)` from `f(left, right)`. An argument with a default does not count."""
    if isinstance(function, np.ufunc):
        return function.nin != 2
    parameters = inspect.signature(function).parameters.values()
    needed = [each for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
    return len(needed) == 1 and needed[0].kind is not inspect.Parameter.VAR_POSITIONAL
