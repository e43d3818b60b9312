"""The recursive autoencoder (Socher, Pennington, Huang, Ng and Manning 2011)."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from tensornli.models.composition import Composition, Params, init_matrix, matrix
from tensornli.models.sequence_encoder import Encoder


class State(NamedTuple):
    """A phrase's vector, the summed reconstruction error of its nodes, and their number."""

    vector: Float[Array, "d *n"]
    error: Float[Array, "*n"]
    nodes: Float[Array, "*n"]


def init(key: PRNGKeyArray, d: int, k: int = 0) -> Params:
    first, second = jax.random.split(key)
    decoder = init_matrix(second, d, d)["w"].T
    return init_matrix(first, d, d) | {"decoder": {"w": decoder, "b": jnp.zeros(2 * d)}}


def join(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> tuple[Array, Array]:
    """p = tanh(W[x; y] + b) at unit length, and ½‖[x; y] − (Dp + c)‖².

    Words have unit length too, which keeps the error from being met by shrinking.
    """
    parent = _unit(jnp.tanh(matrix(params, left, right)))
    decoded = jnp.tensordot(params["decoder"]["w"], parent, 1)
    decoded += jnp.expand_dims(params["decoder"]["b"], range(1, left.ndim))
    return parent, jnp.sum((decoded - jnp.concatenate([left, right])) ** 2, axis=0) / 2


def rae(params: Params, left: State, right: State) -> State:
    parent, error = join(params, left.vector, right.vector)
    return State(parent, error + left.error + right.error, 1 + left.nodes + right.nodes)


def greedy(
    params: Params, words: Float[Array, "t d"], mask: Bool[Array, "t"]
) -> tuple[State, Int[Array, "t-1"]]:
    """Joins the two neighbours that reconstruct best, until one is left. Also gives each join's place."""
    places, length = jnp.arange(len(words)), mask.sum()

    def step(row: Float[Array, "d t"], done: Array) -> tuple[Array, tuple[Array, Array]]:
        fixed = jax.lax.stop_gradient((params, row[:, :-1], row[:, 1:]))
        at = jnp.where(places[:-1] < length - done - 1, join(*fixed)[1], jnp.inf).argmin()
        parent, error = join(params, row @ (places == at), row @ (places == at + 1))
        joined = jnp.where(
            places < at, row, jnp.where(places == at, parent[:, None], jnp.roll(row, -1, axis=1))
        )
        busy = done < length - 1
        return jnp.where(busy, joined, row), (busy * error, at)

    row, errors, joins = _unit(words.T), jnp.zeros(0), places[:0]
    if len(words) > 1:
        row, (errors, joins) = jax.lax.scan(step, row, places[:-1])
    return State(row[:, 0], errors.sum(), length - 1.0), joins


def _unit(vector: Float[Array, "d *n"]) -> Float[Array, "d *n"]:
    return vector * jax.lax.rsqrt(jnp.sum(vector**2, axis=0) + 1e-4)


def _mean_error(state: State) -> Float[Array, ""]:
    return state.error / jnp.maximum(state.nodes, 1)


RAE = Composition(
    init,
    rae,
    trailing_axes=True,
    leaf=lambda params, vector: State(_unit(vector), jnp.zeros(()), jnp.zeros(())),
    readout=lambda state: state.vector,
    loss=_mean_error,
)
RAE_GREEDY = Encoder(
    init,
    greedy,
    readout=lambda result: result[0].vector,
    loss=lambda result: _mean_error(result[0]),
    joins=lambda result: result[1],
)
