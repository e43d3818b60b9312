"""Recurrent networks in which the word and the state multiply (Repplinger 2017, section 3.4)."""

from __future__ import annotations

from functools import partial

import jax
import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.models.composition import Params, glorot
from tensornli.models.sequence_encoder import recurrent

Vector = Float[Array, "d"]


def _init_linear(key: PRNGKeyArray, d: int, k: int, state: int) -> Params:
    first, second = jax.random.split(key)
    return {"w": glorot(first, k, d), "u": glorot(second, k, state), "b": jnp.zeros(k)}


def init_integration(key: PRNGKeyArray, d: int, gates: int = 1) -> Params:
    return _init_linear(key, d, gates * d, d) | {"scale": jnp.ones((3, gates * d))}


def integrate(params: Params, state: Vector, word: Vector) -> Float[Array, "k"]:
    """α ⊙ Uh ⊙ Wx + β₁ ⊙ Uh + β₂ ⊙ Wx + b (Wu et al. 2016; eq. 3.3)."""
    (alpha, first, second), past, new = params["scale"], params["u"] @ state, params["w"] @ word
    return alpha * past * new + first * past + second * new + params["b"]


def init_tensor(key: PRNGKeyArray, d: int) -> Params:
    first, second = jax.random.split(key)
    return {"w": glorot(first, d, d), "v": glorot(second, d, d, d), "b": jnp.zeros(d)}


def tensor_step(params: Params, state: tuple[Vector], word: Vector) -> tuple[Vector]:
    """tanh(V(x) h + Wx + b), where V(x) is the tensor's slice at the word (eq. 3.4)."""
    product = jax.lax.collapse(params["v"], 1) @ jnp.outer(word, state[0]).ravel()
    return (jnp.tanh(product + params["w"] @ word + params["b"]),)


def init_factored(key: PRNGKeyArray, d: int, rank: int, gates: int = 1) -> Params:
    keys = jax.random.split(key, 3)
    return _init_linear(keys[0], d, gates * d, rank) | {
        "p": glorot(keys[1], rank, d),
        "q": glorot(keys[2], rank, d),
    }


def factor(params: Params, state: Vector, word: Vector) -> Float[Array, "k"]:
    """U diag(Px) Qh + Wx + b (Sutskever, Martens and Hinton 2011; eq. 3.5)."""
    return params["u"] @ ((params["p"] @ word) * (params["q"] @ state)) + params["w"] @ word + params["b"]


def gated(cell: Vector, gates: Float[Array, "4d"]) -> tuple[Vector, Vector]:
    """The LSTM's next cell and output, from its four gates before their activations."""
    i, f, u, o = jnp.split(gates, 4)
    cell = sigmoid(f) * cell + sigmoid(i) * jnp.tanh(u)
    return cell, sigmoid(o) * jnp.tanh(cell)


MIRNN = recurrent(init_integration, lambda params, state, x: (jnp.tanh(integrate(params, state[0], x)),))
MILSTM = recurrent(
    partial(init_integration, gates=4),
    lambda params, state, x: gated(state[0], integrate(params, state[1], x)),
    2,
)
TENSOR_RNN = recurrent(init_tensor, tensor_step)
MRNN = recurrent(
    init_factored, lambda params, state, x: (jnp.tanh(factor(params, state[0], x)),), 1, ("rank",)
)
# Krause et al. (2016).
MLSTM = recurrent(
    partial(init_factored, gates=4),
    lambda params, state, x: gated(state[0], factor(params, state[1], x)),
    2,
    ("rank",),
)
