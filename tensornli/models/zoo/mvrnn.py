"""The matrix-vector network (Socher, Huval, Manning and Ng 2012)."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.models.composition import Composition, Params, init_matrix, matrix

State = tuple[Float[Array, "d *n"], Float[Array, "d d *n"]]

_RANK = 3


def init(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    mean = jnp.tile(jnp.eye(d), 2) / 2
    return init_matrix(first, d, d) | {"m": mean + 0.01 * jax.random.normal(second, mean.shape)}


def leaf(params: Params, vector: Float[Array, "d"], own: Float[Array, "extra"]) -> State:
    """A word's matrix is the identity plus a product of low rank."""
    u, v = own.reshape(2, _RANK, len(vector))
    return vector, jnp.eye(len(vector)) + jnp.sum(u[:, :, None] * v[:, None], axis=0)


def mvrnn(params: Params, left: State, right: State) -> State:
    """tanh(W[Ba; Ab] + b) and M[A; B], for children (a, A) and (b, B): each modifies the other."""
    (a, of_a), (b, of_b) = left, right
    vector = jnp.tanh(matrix(params, jnp.sum(of_b * a, axis=1), jnp.sum(of_a * b, axis=1)))
    return vector, jnp.tensordot(params["m"], jnp.concatenate([of_a, of_b]), 1)


MVRNN = Composition(
    init,
    mvrnn,
    trailing_axes=True,
    leaf=leaf,
    readout=lambda state: state[0],
    word_extra=lambda d: 2 * _RANK * d,
)
