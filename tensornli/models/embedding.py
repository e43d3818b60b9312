"""From word numbers to vectors: the run's own table, and pretrained vectors under a learnt projection."""

from __future__ import annotations

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from tensornli.data.vocabulary import UNKNOWN
from tensornli.models.composition import Params, glorot, uniform
from tensornli.models.tree_evaluator import take
from tensornli.settings.config import Config

VECTORS = "vectors"
_EXTRA_SCALE = 0.1
_HIDING = 2**31  # Keeps these draws apart from dropout's.


@dataclass(frozen=True)
class Embedding:
    """Of `words` numbers, the last ones are the rows of a table of the shape `pretrained`.

    Each word also has `extra` values, for a model that wants more of it than a vector.
    """

    config: Config
    words: int
    pretrained: tuple[int, int]
    extra: int

    def init(self, key: PRNGKeyArray) -> Params:
        """The unknown word starts at zero. The pretrained table is only a place for the real one."""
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
        own = jnp.asarray(params["embeddings"])
        if VECTORS not in params:
            return take(own, words)
        given = take(jnp.asarray(params[VECTORS]), jnp.maximum(words - len(own), 0))
        projected = given @ params["projection"]["w"].T + params["projection"]["b"]
        return jnp.where((words < len(own))[:, None], take(own, jnp.minimum(words, len(own) - 1)), projected)

    def with_extras(
        self, params: Params, words: Int[Array, "words"], vectors: Float[Array, "words d"]
    ) -> Array:
        return jnp.hstack([vectors, take(jnp.asarray(params["extras"]), words)]) if self.extra else vectors


def hide_rare(
    words: Int[Array, "words"], chances: Float[ArrayLike, "vocabulary"] | None, key: PRNGKeyArray | None
) -> Int[Array, "words"]:
    """Takes some words for unknown, which trains that vector (Kiperwasser and Goldberg 2016).

    A word's draw follows from its number. So within a step it is hidden everywhere or nowhere, as
    a word that is really unknown would be, whether or not subtrees are shared.
    """
    if chances is None or key is None:
        return words
    hiding = jax.random.fold_in(key, _HIDING)
    draws = jax.vmap(lambda word: jax.random.uniform(jax.random.fold_in(hiding, word)))(words)
    return jnp.where(draws < take(jnp.asarray(chances), words), UNKNOWN, words)
