"""From text to a diagram and a vector."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors, as_vectors
from tensornli.distributional.composing.composer import Composer, require_arguments
from tensornli.distributional.composing.word_arguments import Arguments
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.grammar.pregroup import Reduction
from tensornli.distributional.grammar.word_types import TRANSITIVE, function_words, reductions
from tensornli.distributional.options import FROM_ARGUMENTS, ComposeConfig
from tensornli.distributional.spaces.space import Space
from tensornli.settings.fields import require_known

if TYPE_CHECKING:
    from jaxtyping import Float

_NEIGHBOURS = 8


@dataclass(frozen=True)
class Meaning:
    """A phrase under one of its `readings`. A matrix, as a relational sentence is, has no `neighbours`."""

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
    """The meaning of each phrase.

    Args:
        compose: The method. By default `copy_subject` if there is a parsed corpus, or else `kronecker`.
        parsed: A corpus in CoNLL-U, which gives verbs and adjectives their arguments.
        types: A lexicon file. Without one, spaCy finds the types.
        reading: Which of a phrase's reductions to use, from 1.
    """
    require_known(ComposeConfig, settings)
    config = ComposeConfig(compose or ("copy_subject" if parsed else "kronecker"), **settings)
    require_arguments(config, parsed)
    charts = [reductions(text, types).require() for text in phrases]
    if not all(1 <= reading <= chart.count for chart in charts):
        raise InputError(f"reading must be from 1 to {min(chart.count for chart in charts):,}, not {reading}")
    chosen = [chart[reading - 1] for chart in charts]
    relative = {entry.type for entry in function_words()["which"]}
    for each in chosen if config.compose == "kronecker" else ():
        if TRANSITIVE in (own := {entry.type for entry in each.entries}) and own & relative:
            message = (
                "under kronecker, a relative clause's second noun changes only its length; pass --parsed"
            )
            warnings.warn(message, DataWarning, stacklevel=3)
    space = Space(as_vectors(vectors))
    words = {entry.lemma or entry.word for each in chosen for entry in each.entries if not entry.wiring}
    arguments = Arguments(parsed, words, encoding) if parsed and config.compose in FROM_ARGUMENTS else None
    found = map(Composer(WordData(space, arguments), config).vector, chosen)
    return [
        Meaning(each, chart.count, config.compose, x, space.nearest(x, _NEIGHBOURS) if x.ndim == 1 else [])
        for each, chart, x in zip(chosen, charts, found, strict=True)
    ]
