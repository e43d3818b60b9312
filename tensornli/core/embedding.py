"""From word numbers to vectors: the run's own table, and pretrained vectors under a learnt projection."""

from __future__ import annotations

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from tensornli.core.composition import Params, glorot, uniform
from tensornli.core.evaluator import take
from tensornli.settings.config import Config
from tensornli.trees.examples import UNKNOWN

VECTORS = "vectors"  # The name of the pretrained table among the parameters.
_EXTRA_SCALE = 0.1  # A word's extra values start uniform in ± this.
_WORD_DROPOUT = 2**31  # Folded into the key, it keeps these draws apart from ordinary dropout's.


@dataclass(frozen=True)
class Embedding:
    """The vectors of all the words.

    Attributes:
        config: Gives the vectors' size and first scale.
        words: How many word numbers there are.
        pretrained: The shape of the pretrained table, whose rows belong to the last of those numbers.
        extra: How many more values each word has, in a model that wants more of it than a vector.
    """

    config: Config
    words: int
    pretrained: tuple[int, int]
    extra: int

    def init(self, key: PRNGKeyArray) -> Params:
        """Draws the vectors, with the unknown word at zero. Zeros stand in for the pretrained table."""
        (rows, dimensions), d = self.pretrained, self.config.word_dim
        own = uniform(key, (self.words - rows, d), self.config.embedding_scale)
        params = {"embeddings": own.at[UNKNOWN].set(0)}
        if self.extra:
            params["extras"] = uniform(jax.random.fold_in(key, 2), (self.words, self.extra), _EXTRA_SCALE)
        if not rows:
            return params
        projection = {"w": glorot(jax.random.fold_in(key, 1), d, dimensions), "b": jnp.zeros(d)}
        return params | {VECTORS: jnp.zeros(self.pretrained), "projection": projection}

    def apply(self, params: Params, words: Int[Array, "words"]) -> Float[Array, "words d"]:
        """Looks up each word's own vector, or projects its pretrained one."""
        own = jnp.asarray(params["embeddings"])
        if VECTORS not in params:
            return take(own, words)
        given = take(jnp.asarray(params[VECTORS]), jnp.maximum(words - len(own), 0))
        projected = given @ params["projection"]["w"].T + params["projection"]["b"]
        return jnp.where((words < len(own))[:, None], take(own, jnp.minimum(words, len(own) - 1)), projected)

    def with_extras(
        self, params: Params, words: Int[Array, "words"], vectors: Float[Array, "words d"]
    ) -> Float[Array, "words d+{self.extra}"]:
        """Appends each word's extra values to its vector."""
        return jnp.hstack([vectors, take(jnp.asarray(params["extras"]), words)]) if self.extra else vectors


def hide_rare(
    words: Int[Array, "words"], chances: Float[ArrayLike, "vocabulary"] | None, key: PRNGKeyArray | None
) -> Int[Array, "words"]:
    """Replaces some words by the unknown word, which trains that vector (Kiperwasser and Goldberg 2016).

    A word's draw follows from its number. So within a step it is hidden everywhere or nowhere, as
    a word that is really unknown would be, whether or not subtrees are shared.
    """
    if chances is None or key is None:
        return words
    words_key = jax.random.fold_in(key, _WORD_DROPOUT)
    draws = jax.vmap(lambda word: jax.random.uniform(jax.random.fold_in(words_key, word)))(words)
    return jnp.where(draws < take(jnp.asarray(chances), words), UNKNOWN, words)
