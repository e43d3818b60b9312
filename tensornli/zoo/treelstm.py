"""The binary TreeLSTM (Tai, Socher and Manning 2015)."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.core.composition import Composition, Params, glorot, init_matrix, matrix

# A node's output h and its cell c.
State = tuple[Float[Array, "d *n"], Float[Array, "d *n"]]


def init(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, 5 * d) | {"leaf": {"w": glorot(second, 2 * d, d), "b": jnp.zeros(2 * d)}}


def leaf(params: Params, vector: Float[Array, "d"]) -> State:
    """Gives a word's output and cell, from its vector."""
    cell, output = jnp.split(params["leaf"]["w"] @ vector + params["leaf"]["b"], 2)
    return sigmoid(output) * jnp.tanh(cell), cell


def treelstm(params: Params, left: State, right: State) -> State:
    """c = i ⊙ u + fₗ ⊙ cₗ + fᵣ ⊙ cᵣ and h = o ⊙ tanh(c), with all five from W[hₗ; hᵣ] + b.

    The forget gates start open: their bias is b + 1.
    """
    i, keep_left, keep_right, o, u = jnp.split(matrix(params, left[0], right[0]), 5)
    cell = sigmoid(i) * jnp.tanh(u) + sigmoid(keep_left + 1) * left[1] + sigmoid(keep_right + 1) * right[1]
    return sigmoid(o) * jnp.tanh(cell), cell


TREELSTM = Composition(init, treelstm, trailing_axes=True, leaf=leaf, readout=lambda state: state[0])
