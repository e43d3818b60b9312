"""The recursive autoencoder (Socher, Pennington, Huang, Ng and Manning 2011)."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from tensornli.core.composition import Composition, Params, init_matrix, matrix
from tensornli.zoo.readers import Encoder


class Reconstruction(NamedTuple):
    """A phrase's vector, the summed reconstruction error of its nodes, and their number."""

    vector: Float[Array, "d *n"]
    error: Float[Array, "*n"]
    nodes: Float[Array, "*n"]


def init(key: PRNGKeyArray, d: int, k: int = 0) -> Params:
    """Draws the encoder and the decoder. The parent has the children's size, whatever `k` is."""
    first, second = jax.random.split(key)
    decoder = init_matrix(second, d, d)["w"].T
    return init_matrix(first, d, d) | {"decoder": {"w": decoder, "b": jnp.zeros(2 * d)}}


def join(
    params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]
) -> tuple[Float[Array, "d *n"], Float[Array, "*n"]]:
    """p = tanh(W[x; y] + b) at unit length, and ½‖[x; y] − (Dp + c)‖².

    Words have unit length too, which keeps the error from being met by shrinking.
    """
    parent = _unit(jnp.tanh(matrix(params, left, right)))
    decoded = jnp.tensordot(params["decoder"]["w"], parent, 1)
    decoded += jnp.expand_dims(params["decoder"]["b"], range(1, left.ndim))
    return parent, jnp.sum((decoded - jnp.concatenate([left, right])) ** 2, axis=0) / 2


def rae(params: Params, left: Reconstruction, right: Reconstruction) -> Reconstruction:
    """Joins two phrases as the given tree says, and adds this node's error to theirs."""
    parent, error = join(params, left.vector, right.vector)
    return Reconstruction(parent, error + left.error + right.error, 1 + left.nodes + right.nodes)


def greedy(
    params: Params, words: Float[Array, "t d"], mask: Bool[Array, "t"]
) -> tuple[Reconstruction, Int[Array, "t-1"]]:
    """Joins the neighbours that reconstruct best, until one is left. Also returns each join's position."""
    places, length = jnp.arange(len(words)), mask.sum()

    def step(phrases: Float[Array, "d t"], done: Array) -> tuple[Array, tuple[Array, Array]]:
        _, errors = join(*jax.lax.stop_gradient((params, phrases[:, :-1], phrases[:, 1:])))
        at = jnp.where(places[:-1] < length - done - 1, errors, jnp.inf).argmin()
        # Only the chosen pair is joined with gradients. A product with a one-hot vector picks each child.
        parent, error = join(params, phrases @ (places == at), phrases @ (places == at + 1))
        from_the_parent_on = jnp.where(places == at, parent[:, None], jnp.roll(phrases, -1, axis=1))
        joined = jnp.where(places < at, phrases, from_the_parent_on)
        unfinished = done < length - 1
        return jnp.where(unfinished, joined, phrases), (unfinished * error, at)

    phrases, errors, joins = _unit(words.T), jnp.zeros(0), places[:0]
    if len(words) > 1:
        phrases, (errors, joins) = jax.lax.scan(step, phrases, places[:-1])
    return Reconstruction(phrases[:, 0], errors.sum(), length - 1.0), joins


def _unit(vector: Float[Array, "d *n"]) -> Float[Array, "d *n"]:
    return vector * jax.lax.rsqrt(jnp.sum(vector**2, axis=0) + 1e-4)


def _mean_error(state: Reconstruction) -> Float[Array, ""]:
    return state.error / jnp.maximum(state.nodes, 1)


RAE = Composition(
    init,
    rae,
    trailing_axes=True,
    leaf=lambda params, vector: Reconstruction(_unit(vector), jnp.zeros(()), jnp.zeros(())),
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
