"""Recurrent networks: flax's cells, and those in which the word and the state multiply (thesis 3.4)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from flax import linen
from jax.nn import sigmoid
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from tensornli.core.composition import Params, glorot
from tensornli.zoo.readers import Encoder

Vector = Float[Array, "d"]
CellState = tuple[Array, ...]


def _recurrent(
    init: Callable[..., Params],
    step: Callable[..., CellState],
    parts: int = 1,
    settings: tuple[str, ...] = (),
) -> Encoder:
    """Makes an encoder of a cell, whose `step(params, state, word)` returns the next state.

    A state is `parts` vectors, which start at zero. The last of them, after the last word, is the sentence's.
    """

    def advance(params: Params, state: CellState, word: Vector, real: Bool[Array, ""]) -> CellState:
        return jax.tree.map(lambda new, old: jnp.where(real, new, old), step(params, state, word), state)

    def apply(params: Params, words: Float[Array, "t d"], mask: Bool[Array, "t"]) -> Vector:
        start = (jnp.zeros_like(words[0]),) * parts
        state, _ = jax.lax.scan(
            lambda state, item: (advance(params, state, *item), None), start, (words, mask)
        )
        return state[-1]

    def patched(
        params: Params,
        words: Float[Array, "t d"],
        mask: Bool[Array, "t"],
        replaced: Bool[Array, "t"],
        new: Float[Array, "t d"],
    ) -> Float[Array, "t d"]:
        def visit(state: CellState, item: tuple[Array, ...]) -> tuple[CellState, Array]:
            word, real, is_replaced, replacement = item
            *memory, vector = advance(params, state, word, real)
            vector = jnp.where(is_replaced, replacement, vector)
            return (*memory, vector), vector

        return jax.lax.scan(visit, (jnp.zeros_like(words[0]),) * parts, (words, mask, replaced, new))[1]

    return Encoder(init, apply, settings, patched=patched)


def _of_flax(cell: Callable[[int], linen.RNNCellBase], parts: int = 1) -> Encoder:
    """Wraps a flax cell, whose state is one bare vector or, if `parts` is 2, a pair."""

    def init(key: PRNGKeyArray, d: int) -> Params:
        zero = jnp.zeros(d)
        return cell(d).init(key, (zero, zero) if parts == 2 else zero, zero)["params"]

    def step(params: Params, state: CellState, word: Vector) -> CellState:
        after, _ = cell(len(word)).apply({"params": params}, state if parts == 2 else state[0], word)
        return after if parts == 2 else (after,)

    return _recurrent(init, step, parts)


RNN = _of_flax(linen.SimpleCell)  # tanh(Wx + Uh + b) (Elman 1990).
LSTM = _of_flax(linen.OptimizedLSTMCell, parts=2)  # Hochreiter and Schmidhuber (1997).
GRU = _of_flax(linen.GRUCell)  # Cho et al. (2014).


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


def tensor(params: Params, state: Vector, word: Vector) -> Vector:
    """V(x) h + Wx + b, where V(x) is the tensor's slice at the word (eq. 3.4)."""
    product = jax.lax.collapse(params["v"], 1) @ jnp.outer(word, state).ravel()
    return product + params["w"] @ word + params["b"]


def init_factored(key: PRNGKeyArray, d: int, rank: int, gates: int = 1) -> Params:
    keys = jax.random.split(key, 3)
    factors = {"p": glorot(keys[1], rank, d), "q": glorot(keys[2], rank, d)}
    return _init_linear(keys[0], d, gates * d, rank) | factors


def factor(params: Params, state: Vector, word: Vector) -> Float[Array, "k"]:
    """U diag(Px) Qh + Wx + b (Sutskever, Martens and Hinton 2011; eq. 3.5)."""
    return params["u"] @ ((params["p"] @ word) * (params["q"] @ state)) + params["w"] @ word + params["b"]


def _elman(
    init: Callable[..., Params], combine: Callable[..., Array], settings: tuple[str, ...] = ()
) -> Encoder:
    """Makes the network whose next state is tanh(`combine(params, state, word)`)."""

    def step(params: Params, state: tuple[Vector], word: Vector) -> tuple[Vector]:
        return (jnp.tanh(combine(params, state[0], word)),)

    return _recurrent(init, step, settings=settings)


def _lstm(
    init: Callable[..., Params], combine: Callable[..., Array], settings: tuple[str, ...] = ()
) -> Encoder:
    """Makes the LSTM whose four gates, before their activations, are `combine(params, output, word)`."""

    def step(params: Params, state: tuple[Vector, Vector], word: Vector) -> tuple[Vector, Vector]:
        cell, output = state
        i, f, u, o = jnp.split(combine(params, output, word), 4)
        cell = sigmoid(f) * cell + sigmoid(i) * jnp.tanh(u)
        return cell, sigmoid(o) * jnp.tanh(cell)

    return _recurrent(partial(init, gates=4), step, parts=2, settings=settings)


MIRNN = _elman(init_integration, integrate)
MILSTM = _lstm(init_integration, integrate)
TENSOR_RNN = _elman(init_tensor, tensor)
MRNN = _elman(init_factored, factor, settings=("rank",))
MLSTM = _lstm(init_factored, factor, settings=("rank",))  # Krause et al. (2016).
