"""The usual recurrent networks, from flax's cells."""

from __future__ import annotations

from collections.abc import Callable

import jax.numpy as jnp
from flax import linen
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.core.composition import Params
from tensornli.zoo.sequence_encoder import Encoder, recurrent


def _of_flax(cell: Callable[[int], linen.RNNCellBase], parts: int = 1) -> Encoder:
    """Wraps a flax cell, whose state is one bare vector or, if `parts` is 2, a pair."""

    def init(key: PRNGKeyArray, d: int) -> Params:
        zero = jnp.zeros(d)
        return cell(d).init(key, (zero, zero) if parts == 2 else zero, zero)["params"]

    def step(params: Params, state: tuple[Array, ...], word: Float[Array, "d"]) -> tuple[Array, ...]:
        after, _ = cell(len(word)).apply({"params": params}, state if parts == 2 else state[0], word)
        return after if parts == 2 else (after,)

    return recurrent(init, step, parts)


RNN = _of_flax(linen.SimpleCell)  # tanh(Wx + Uh + b) (Elman 1990).
LSTM = _of_flax(linen.OptimizedLSTMCell, parts=2)  # Hochreiter and Schmidhuber (1997).
GRU = _of_flax(linen.GRUCell)  # Cho et al. (2014).
