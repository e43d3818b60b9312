"""The settings of a word space and of a way to compose. The command line reads them, so this loads no JAX."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tensornli.distributional.methods import METHODS
from tensornli.errors import InputError
from tensornli.settings.config import (
    NOT_NEGATIVE,
    POSITIVE,
    check_settings,
    require_known,
    setting,
    warn_of_unread,
    within,
)

WEIGHTINGS = ("counts", "ratio", "pmi", "ppmi")
FACTORISATIONS = ("svd", "nmf", "lda")
WORD2VEC = ("skipgram", "cbow")

# Each way to make vectors, with the fields of `SpaceConfig` that it reads.
_COMMON = ("dimensions", "window", "min_count", "max_words")
_TRAINING = ("smoothing", "epochs", "negatives", "subsample", "learning_rate", "seed")
VECTOR_SETTINGS: dict[str, tuple[str, ...]] = {
    "counts": (*_COMMON, "contexts"),
    "ratio": (*_COMMON, "contexts"),
    "pmi": (*_COMMON, "contexts"),
    "ppmi": (*_COMMON, "contexts", "smoothing"),
    "svd": (*_COMMON, "contexts", "weighting", "smoothing", "seed"),
    "nmf": (*_COMMON, "contexts", "weighting", "smoothing", "seed"),
    "lda": (*_COMMON, "contexts", "epochs", "seed"),
    "skipgram": (*_COMMON, *_TRAINING),
    "cbow": (*_COMMON, *_TRAINING),
}

_DENSE_DIMENSIONS = 100


@dataclass(frozen=True)
class SpaceConfig:
    """How word vectors are made. Each field is also a flag of `vectors`."""

    method: str = setting("ppmi", "How to make the vectors.", choices=tuple(VECTOR_SETTINGS))
    dimensions: int = setting(
        0, "A vector's size; 0 is one for each context, or 100 for dense methods.", within(0, 20_000)
    )
    window: int = setting(5, "Context reaches this many words to each side.", within(1, 100))
    min_count: int = setting(5, "Rarer words get no vector.", POSITIVE)
    max_words: int = setting(100_000, "At most this many words get a vector, commonest first.", POSITIVE)
    contexts: int = setting(2000, "How many of the commonest words count as contexts.", within(1, 20_000))
    weighting: str = setting("ppmi", "The matrix to factorise.", choices=WEIGHTINGS)
    smoothing: float = setting(
        0.75, "The power of a context's count, in PPMI and in drawing noise words.", within(0, 1)
    )
    epochs: int = setting(5, "Passes over the data.", POSITIVE)
    negatives: int = setting(5, "Noise words for each true one.", within(1, 100))
    subsample: float = setting(1e-3, "Subsample words that are commoner than this; 0 is off.", NOT_NEGATIVE)
    learning_rate: float = setting(0.025, "The initial learning rate, which falls to zero.", POSITIVE)
    seed: int = setting(0, "The seed of the random choices.", within(0, 2**32 - 1))

    def __post_init__(self) -> None:
        check_settings(self)
        if self.method == "nmf" and self.weighting == "pmi":
            raise InputError("nmf takes no negative values, and pmi has them; use --weighting=ppmi")

    @property
    def size(self) -> int:
        """The number of dimensions, with the method's default in place of 0."""
        return self.dimensions or (self.contexts if self.method in WEIGHTINGS else _DENSE_DIMENSIONS)

    def warn_of_unread(self, given: Iterable[str]) -> None:
        """Warns of each of the `given` settings that changes nothing."""
        read = ("method", *VECTOR_SETTINGS[self.method])
        for name in given:
            if name not in read:
                warn_of_unread(name, self.method)
            elif name == "smoothing" and "weighting" in read and self.weighting != "ppmi":
                warn_of_unread(name, f"{self.method} with weighting={self.weighting}")
            elif name == "contexts" and self.method in WEIGHTINGS and self.dimensions:
                warn_of_unread(name, f"{self.method} with dimensions={self.dimensions}")


@dataclass(frozen=True)
class ComposeConfig:
    """How words are composed. Each field is also a flag of `similarity` and `compose`."""

    compose: str = setting("additive", "The way to compose.", choices=tuple(METHODS))
    alpha: float = setting(0.4, "The left word's weight.", within(-100, 100))
    beta: float = setting(0.6, "The right word's weight.", within(-100, 100))
    gamma: float = setting(0.1, "The weight of the words' product.", within(-100, 100))
    stretch: float = setting(2.0, "λ, which stretches the right word along the left.", within(-100, 100))
    ridge: float = setting(1.0, "The penalty on the size of a word's tensor.", within(1e-6, 1_000_000))

    def __post_init__(self) -> None:
        check_settings(self)

    @classmethod
    def checked(cls, compose: str, settings: Mapping[str, Any], has_corpus: bool) -> ComposeConfig:
        """Builds the settings from a user's arguments, and warns of each that changes nothing."""
        require_known(cls, settings)
        config = cls(compose, **settings)
        if METHODS[compose].from_usage and not has_corpus:
            raise InputError(
                f"{compose} builds words from their arguments, so it needs --parsed=FILE; "
                "`tensornli parse` makes one. kronecker and the mixtures need none"
            )
        for name in settings:
            if name not in METHODS[compose].settings:
                warn_of_unread(name, compose)
        return config

    @property
    def method_settings(self) -> dict[str, float]:
        """The keyword arguments of the method's function."""
        return {name: getattr(self, name) for name in METHODS[self.compose].settings}
