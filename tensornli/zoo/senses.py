"""Senses for each word, chosen by its context, in front of any encoder (Cheng and Kartsaklis 2015).

`SeveralSenses` is the method. `OneSense` has the same interface and does nothing, so that the classifier
need not ask which it has.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from tensornli.core.composition import Params, glorot, uniform
from tensornli.core.evaluator import take
from tensornli.settings.config import Config
from tensornli.trees.batch import Batch

# Gives the roots' vectors when the batch's words are put in the given order.
ReadInOrder = Callable[[Int[Array, "leaves"]], Float[Array, "roots size"]]


@dataclass(frozen=True)
class SeveralSenses:
    """Gives each word `config.senses` senses. The methods take the whole network's parameters."""

    config: Config
    has_cost = True

    def init(self, key: PRNGKeyArray, words: int, size: int) -> Params:
        """Draws each sense's centre of contexts and offset from the main vector, and a sentence scorer."""
        keys, shape = jax.random.split(key, 3), (words, self.config.senses, self.config.word_dim)
        centres, offsets = (uniform(own, shape, self.config.embedding_scale / 10) for own in keys[:2])
        plausibility = glorot(keys[2], 1, size)[0]
        return {"senses": {"centres": centres, "offsets": offsets, "plausibility": plausibility}}

    def choose(
        self, params: Params, words: Int[Array, "leaves"], main: Float[Array, "leaves d"], batch: Batch
    ) -> tuple[Float[Array, "leaves d"], Float[Array, ""]]:
        """Gives the vector of each word's sense, and the cost of clustering."""
        return choose_senses(params["senses"], words, main, jnp.asarray(batch.forest.owners))

    def pretraining_costs(
        self,
        params: Params,
        vectors: Float[Array, "roots size"],
        read_in_order: ReadInOrder,
        batch: Batch,
        key: PRNGKeyArray,
    ) -> Float[Array, "roots"]:
        """Gives max(0, 1 − f(s) + f(s′)): a sentence s should score above its scrambled form s′."""
        scrambled = read_in_order(scramble(jnp.asarray(batch.forest.owners), key))
        return jax.nn.relu(1 - (vectors - scrambled) @ params["senses"]["plausibility"])

    def penalised(self, params: Params) -> Params:
        """Leaves out the centres, of which only the direction counts, and the scorer."""
        return params | {"senses": params["senses"]["offsets"]}


@dataclass(frozen=True)
class OneSense:
    """Leaves each word its one vector. It has no parameters, and no cost."""

    has_cost = False

    def init(self, key: PRNGKeyArray, words: int, size: int) -> Params:
        return {}

    def choose(
        self, params: Params, words: Int[Array, "leaves"], main: Float[Array, "leaves d"], batch: Batch
    ) -> tuple[Float[Array, "leaves d"], Float[Array, ""]]:
        return main, jnp.zeros(())

    def pretraining_costs(
        self,
        params: Params,
        vectors: Float[Array, "roots size"],
        read_in_order: ReadInOrder,
        batch: Batch,
        key: PRNGKeyArray,
    ) -> Float[Array, "roots"]:
        return jnp.zeros(len(vectors), vectors.dtype)

    def penalised(self, params: Params) -> Params:
        return params


def senses_for(config: Config) -> SeveralSenses | OneSense:
    """Gives the senses that the config asks for."""
    return SeveralSenses(config) if config.senses > 1 else OneSense()


def choose_senses(
    params: Params, words: Int[Array, "leaves"], main: Float[Array, "leaves d"], owners: Int[Array, "leaves"]
) -> tuple[Float[Array, "leaves d"], Float[Array, ""]]:
    """Picks for each word the sense whose centre is nearest, by cosine, to the mean of its sentence's others.

    Args:
        params: The `centres` and `offsets` of every word's senses.
        words: The word numbers.
        main: Each word's main vector.
        owners: The number of each word's sentence, with -1 for padding.

    Returns:
        Each word's main vector plus its sense's offset, and a cost that draws the chosen centres towards
        their contexts, as k-means would.
    """
    real = (owners >= 0).astype(main.dtype)
    sums, counts = (jax.ops.segment_sum(x, owners, len(words))[owners] for x in (main, real))
    contexts = (sums - main) / jnp.maximum(counts - 1, 1)[:, None]
    centres = take(jnp.asarray(params["centres"]), words)
    products = jnp.sum(centres * contexts[:, None], axis=2)
    nearness = products * jax.lax.rsqrt(jnp.sum(centres**2, axis=2) + 1e-12)
    chosen = jax.nn.one_hot(nearness.argmax(axis=1), nearness.shape[1])[..., None]
    distances = jnp.sum((jnp.sum(chosen * centres, axis=1) - contexts) ** 2, axis=1)
    offsets = jnp.sum(chosen * take(jnp.asarray(params["offsets"]), words), axis=1)
    return main + offsets, distances @ real / real.sum()


def scramble(owners: Int[Array, "leaves"], key: PRNGKeyArray) -> Int[Array, "leaves"]:
    """Draws a permutation that shuffles the words within each sentence."""
    noise = jax.random.uniform(key, owners.shape)
    return jnp.zeros_like(owners).at[jnp.argsort(owners, stable=True)].set(jnp.lexsort((noise, owners)))
