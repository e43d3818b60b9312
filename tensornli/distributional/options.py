"""The settings of a word space and of a composition. This loads no JAX."""

from __future__ import annotations

from dataclasses import dataclass

from tensornli.base.errors import InputError
from tensornli.settings.fields import NOT_NEGATIVE, POSITIVE, check_settings, setting, within

WEIGHTINGS = ("counts", "ratio", "pmi", "ppmi")
FACTORISATIONS = ("svd", "nmf", "lda")
WORD2VEC = ("skipgram", "cbow")

BASELINE = "verb_alone"
MIXTURES = (
    "additive",
    "weighted",
    "multiplicative",
    "combined",
    "tensor_product",
    "circular_convolution",
    "dilation",
)
FROM_ARGUMENTS = ("relational", "copy_subject", "copy_object", "projective", "regression")
CATEGORICAL = ("kronecker", *FROM_ARGUMENTS)
METHODS = (BASELINE, *MIXTURES, *CATEGORICAL)


@dataclass(frozen=True)
class SpaceConfig:
    """How word vectors are made. Each field is also a flag of `vectors`."""

    method: str = setting("ppmi", "How to make them.", choices=(*WEIGHTINGS, *FACTORISATIONS, *WORD2VEC))
    dimensions: int = setting(
        0, "A vector's size; 0 is one for each context, or 100 for dense methods.", within(0, 20_000)
    )
    window: int = setting(5, "Context reaches this many words to each side.", within(1, 100))
    min_count: int = setting(5, "Rarer words get no vector.", POSITIVE)
    max_words: int = setting(100_000, "Only the commonest so many words get one.", POSITIVE)
    contexts: int = setting(
        2000, "Counting takes the commonest so many words as contexts.", within(1, 20_000)
    )
    weighting: str = setting("ppmi", "What svd and nmf reduce. lda takes counts.", choices=WEIGHTINGS)
    smoothing: float = setting(0.75, "The power of a context's count, in ppmi and for noise.", within(0, 1))
    epochs: int = setting(5, "Passes of skipgram, cbow and lda.", POSITIVE)
    negatives: int = setting(5, "Noise words for each true one.", within(1, 100))
    subsample: float = setting(1e-3, "Thin out words that are commoner than this; 0 is off.", NOT_NEGATIVE)
    learning_rate: float = setting(0.025, "The first step size, which then falls to zero.", POSITIVE)
    seed: int = setting(0, "The seed of the random choices.", within(0, 2**32 - 1))

    def __post_init__(self) -> None:
        check_settings(self)
        if self.method == "nmf" and self.weighting == "pmi":
            raise InputError("nmf takes no negative values, and pmi has them; use --weighting=ppmi")

    @property
    def size(self) -> int:
        return self.dimensions or (self.contexts if self.method in WEIGHTINGS else 100)


@dataclass(frozen=True)
class ComposeConfig:
    """How words are composed. Each field is also a flag of `similarity` and `compose`."""

    compose: str = setting("additive", "The way to compose.", choices=METHODS)
    alpha: float = setting(0.4, "The left word's weight in weighted and combined.", within(-100, 100))
    beta: float = setting(0.6, "The right word's weight.", within(-100, 100))
    gamma: float = setting(0.1, "The product's weight in combined.", within(-100, 100))
    stretch: float = setting(2.0, "λ of dilation.", within(-100, 100))
    ridge: float = setting(1.0, "The penalty of regression.", within(1e-6, 1_000_000))

    def __post_init__(self) -> None:
        check_settings(self)
