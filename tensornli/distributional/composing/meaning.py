"""Takes a phrase from its text to its diagram and its vector."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors, as_vectors
from tensornli.distributional.composing.composer import Composer, require_parsed_corpus
from tensornli.distributional.composing.word_arguments import Arguments
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.grammar.pregroup import Reduction
from tensornli.distributional.grammar.type_lexicon import relative_pronoun_wirings
from tensornli.distributional.grammar.word_classes import TRANSITIVE
from tensornli.distributional.grammar.word_types import reductions
from tensornli.distributional.options import FROM_ARGUMENTS, ComposeConfig
from tensornli.distributional.spaces.space import Space
from tensornli.settings.fields import require_known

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


@explains_wrong_arguments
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
