"""Other recursive networks: more forms of the tensor term, untied matrices, the MV-RNN and the TreeLSTM."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Float, Int, PRNGKeyArray

from tensornli.core.composition import (
    Child,
    Composition,
    Params,
    Terms,
    bilinear,
    glorot,
    init_matrix,
    matrix,
)


def init_rntn(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, 2 * d, 2 * d)}


def rntn(params: Params, x: Child, y: Child) -> Terms:
    """[x; y]ᵀV[x; y] and W[x; y] + b (Socher et al. 2013). Unlike the tRNTN, it also multiplies x by x."""
    both = jnp.concatenate([x, y])
    return bilinear(params["v"], both, both), matrix(params, x, y)


def init_tucker(key: PRNGKeyArray, d: int, k: int, rank: int) -> Params:
    keys, r = jax.random.split(key, 5), min(rank, d)
    factors = {"p": glorot(keys[1], r, d), "q": glorot(keys[2], r, d), "u": glorot(keys[3], k, r)}
    return init_matrix(keys[0], d, k) | factors | {"core": glorot(keys[4], r, r, r)}


def tucker(params: Params, x: Child, y: Child) -> Terms:
    """U((Px)ᵀ G (Qy)) and W[x; y] + b: Tucker's decomposition, with a small core G."""
    core = bilinear(params["core"], jnp.tensordot(params["p"], x, 1), jnp.tensordot(params["q"], y, 1))
    return jnp.tensordot(params["u"], core, 1), matrix(params, x, y)


def init_distance(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, 2 * d)}


def distance(params: Params, x: Child, y: Child) -> Terms:
    """V[x ⊙ y; |x − y|] and W[x; y] + b: a comparison that sees how alike its sides are (Tai et al. 2015)."""
    return jnp.tensordot(params["v"], jnp.concatenate([x * y, jnp.abs(x - y)]), 1), matrix(params, x, y)


def init_untied(key: PRNGKeyArray, d: int, k: int, tags: int) -> Params:
    return init_matrix(key, d, k) | {"own": jnp.zeros((tags, k, 2 * d))}


def untied(params: Params, x: Child, y: Child, tag: Int[Array, ""]) -> Float[Array, "k"]:
    """W⁽ᴮ,ᶜ⁾[x; y] + b, for children of the syntactic categories B and C (Socher, Bauer et al. 2013).

    Each matrix is stored as its difference from a common one, so the penalty draws rare pairs towards the
    tRNN and not towards zero.
    """
    return matrix(params, x, y) + params["own"][tag] @ jnp.concatenate([x, y])


RNTN = Composition(init_rntn, rntn, trailing_axes=True)
TUCKER = Composition(init_tucker, tucker, trailing_axes=True, settings=("rank",))
DISTANCE = Composition(init_distance, distance, trailing_axes=True)
UNTIED = Composition(init_untied, untied, tagged=True)

VectorAndMatrix = tuple[Child, Float[Array, "d d *n"]]
_WORD_RANK = 3


def init_mvrnn(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    mean = jnp.tile(jnp.eye(d), 2) / 2
    return init_matrix(first, d, d) | {"m": mean + 0.01 * jax.random.normal(second, mean.shape)}


def mvrnn_leaf(params: Params, vector: Float[Array, "d"], extra: Float[Array, "extra"]) -> VectorAndMatrix:
    """A word's matrix is the identity plus a product of low rank."""
    u, v = extra.reshape(2, _WORD_RANK, len(vector))
    return vector, jnp.eye(len(vector)) + jnp.sum(u[:, :, None] * v[:, None], axis=0)


def mvrnn(params: Params, left: VectorAndMatrix, right: VectorAndMatrix) -> VectorAndMatrix:
    """tanh(W[Ba; Ab] + b) and M[A; B], for the children (a, A) and (b, B) (Socher et al. 2012)."""
    (a, matrix_a), (b, matrix_b) = left, right
    vector = jnp.tanh(matrix(params, jnp.sum(matrix_b * a, axis=1), jnp.sum(matrix_a * b, axis=1)))
    return vector, jnp.tensordot(params["m"], jnp.concatenate([matrix_a, matrix_b]), 1)


MVRNN = Composition(
    init_mvrnn,
    mvrnn,
    trailing_axes=True,
    leaf=mvrnn_leaf,
    readout=lambda state: state[0],
    word_extra=lambda d: 2 * _WORD_RANK * d,
)

OutputAndCell = tuple[Child, Child]


def init_treelstm(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, 5 * d) | {"leaf": {"w": glorot(second, 2 * d, d), "b": jnp.zeros(2 * d)}}


def treelstm_leaf(params: Params, vector: Float[Array, "d"]) -> OutputAndCell:
    cell, output = jnp.split(params["leaf"]["w"] @ vector + params["leaf"]["b"], 2)
    return sigmoid(output) * jnp.tanh(cell), cell


def treelstm(params: Params, left: OutputAndCell, right: OutputAndCell) -> OutputAndCell:
    """c = i ⊙ u + fₗ ⊙ cₗ + fᵣ ⊙ cᵣ and h = o ⊙ tanh(c), with all five from W[hₗ; hᵣ] + b (Tai et al. 2015).

    The forget gates start open: their bias is b + 1.
    """
    i, keep_left, keep_right, o, u = jnp.split(matrix(params, left[0], right[0]), 5)
    cell = sigmoid(i) * jnp.tanh(u) + sigmoid(keep_left + 1) * left[1] + sigmoid(keep_right + 1) * right[1]
    return sigmoid(o) * jnp.tanh(cell), cell


TREELSTM = Composition(
    init_treelstm, treelstm, trailing_axes=True, leaf=treelstm_leaf, readout=lambda state: state[0]
)
