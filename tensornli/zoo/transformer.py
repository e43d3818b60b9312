"""A small transformer encoder (Vaswani et al. 2017), from flax's layers."""

from __future__ import annotations

import math

import jax.numpy as jnp
import numpy as np
from flax import linen
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from tensornli.core.composition import Params
from tensornli.zoo.readers import Encoder

_LAYERS, _HEADS = 2, 2


class Transformer(linen.Module):
    """Sinusoidal positions, blocks that normalise first, and the mean over the words."""

    @linen.compact
    def __call__(self, words: Float[Array, "t d"], mask: Bool[Array, "t"]) -> Float[Array, "d"]:
        length, d = words.shape
        angles = np.arange(length)[:, None] / 1000 ** (np.arange(d) // 2 * 2 / d)
        rows = np.sqrt(d) * words + np.where(np.arange(d) % 2, np.cos(angles), np.sin(angles))
        for _ in range(_LAYERS):
            attention = linen.MultiHeadDotProductAttention(
                _HEADS, qkv_features=_HEADS * math.ceil(d / _HEADS)
            )
            rows += attention(linen.LayerNorm()(rows), mask=mask[None, None, :])
            rows += linen.Dense(d)(linen.relu(linen.Dense(2 * d)(linen.LayerNorm()(rows))))
        return jnp.sum(linen.LayerNorm()(rows) * mask[:, None], axis=0) / mask.sum()


def init(key: PRNGKeyArray, d: int) -> Params:
    return Transformer().init(key, jnp.zeros((1, d)), jnp.ones(1, bool))["params"]


TRANSFORMER = Encoder(init, lambda params, words, mask: Transformer().apply({"params": params}, words, mask))
