"""Senses for each word, chosen by its context, in front of any encoder (Cheng and Kartsaklis 2015)."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from tensornli.models.composition import Params, glorot, uniform
from tensornli.models.tree_evaluator import take
from tensornli.settings.config import Config

Leaves = Float[Array, "leaves d"]


def init_senses(key: PRNGKeyArray, config: Config, words: int, size: int) -> Params:
    """For each sense, the centre of its contexts and its offset from the word's main vector; and a scorer."""
    keys, shape = jax.random.split(key, 3), (words, config.senses, config.word_dim)
    centres, offsets = (uniform(own, shape, config.embedding_scale / 10) for own in keys[:2])
    return {"centres": centres, "offsets": offsets, "plausibility": glorot(keys[2], 1, size)[0]}


def choose_senses(
    params: Params, words: Int[Array, "leaves"], main: Leaves, owners: Int[Array, "leaves"]
) -> tuple[Leaves, Float[Array, ""]]:
    """The vector of the sense whose centre is nearest, by cosine, to the mean of the sentence's other words.

    `owners` numbers each word's sentence, with -1 for padding. The cost that is also given draws
    the chosen centres towards their contexts, as k-means would.
    """
    real = (owners >= 0).astype(main.dtype)
    sums, counts = (jax.ops.segment_sum(x, owners, len(words))[owners] for x in (main, real))
    contexts = (sums - main) / jnp.maximum(counts - 1, 1)[:, None]
    centres = take(jnp.asarray(params["centres"]), words)
    nearness = jnp.sum(centres * contexts[:, None], axis=2) * jax.lax.rsqrt(
        jnp.sum(centres**2, axis=2) + 1e-12
    )
    chosen = jax.nn.one_hot(nearness.argmax(axis=1), nearness.shape[1])[..., None]
    apart = jnp.sum((jnp.sum(chosen * centres, axis=1) - contexts) ** 2, axis=1)
    return main + jnp.sum(
        chosen * take(jnp.asarray(params["offsets"]), words), axis=1
    ), apart @ real / real.sum()


def scramble(owners: Int[Array, "leaves"], key: PRNGKeyArray) -> Int[Array, "leaves"]:
    """A permutation that shuffles the words within each sentence."""
    noise = jax.random.uniform(key, owners.shape)
    return jnp.zeros_like(owners).at[jnp.argsort(owners, stable=True)].set(jnp.lexsort((noise, owners)))


def implausibility(
    params: Params, real: Float[Array, "n size"], scrambled: Float[Array, "n size"]
) -> Float[Array, "n"]:
    """max(0, 1 − f(s) + f(s′)): a sentence should score above its scrambled form."""
    return jax.nn.relu(1 - (real - scrambled) @ params["plausibility"])
