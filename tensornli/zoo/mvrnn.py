"""The matrix-vector network (Socher, Huval, Manning and Ng 2012)."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.core.composition import Composition, Params, init_matrix, matrix

# A phrase's vector and its matrix.
State = tuple[Float[Array, "d *n"], Float[Array, "d d *n"]]

_RANK = 3  # Of a word's matrix, less the identity.


def init(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    mean = jnp.tile(jnp.eye(d), 2) / 2
    return init_matrix(first, d, d) | {"m": mean + 0.01 * jax.random.normal(second, mean.shape)}


def leaf(params: Params, vector: Float[Array, "d"], extra: Float[Array, "extra"]) -> State:
    """A word's matrix is the identity plus a product of low rank."""
    u, v = extra.reshape(2, _RANK, len(vector))
    return vector, jnp.eye(len(vector)) + jnp.sum(u[:, :, None] * v[:, None], axis=0)


def mvrnn(params: Params, left: State, right: State) -> State:
    """tanh(W[Ba; Ab] + b) and M[A; B], for children (a, A) and (b, B): each modifies the other."""
    (a, matrix_a), (b, matrix_b) = left, right
    vector = jnp.tanh(matrix(params, jnp.sum(matrix_b * a, axis=1), jnp.sum(matrix_a * b, axis=1)))
    return vector, jnp.tensordot(params["m"], jnp.concatenate([matrix_a, matrix_b]), 1)


MVRNN = Composition(
    init,
    mvrnn,
    trailing_axes=True,
    leaf=leaf,
    readout=lambda state: state[0],
    word_extra=lambda d: 2 * _RANK * d,
)
