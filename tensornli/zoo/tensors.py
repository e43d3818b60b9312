"""Two more forms of the tensor term."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.core.composition import Composition, Params, Terms, bilinear, glorot, init_matrix, matrix


def init_rntn(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, 2 * d, 2 * d)}


def rntn(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> Terms:
    """[x; y]ᵀV[x; y] and W[x; y] + b (Socher et al. 2013). Unlike the tRNTN, it also multiplies x by x."""
    both = jnp.concatenate([left, right])
    return bilinear(params["v"], both, both), matrix(params, left, right)


def init_tucker(key: PRNGKeyArray, d: int, k: int, rank: int) -> Params:
    keys, r = jax.random.split(key, 5), min(rank, d)
    factors = {"p": glorot(keys[1], r, d), "q": glorot(keys[2], r, d), "u": glorot(keys[3], k, r)}
    return init_matrix(keys[0], d, k) | factors | {"core": glorot(keys[4], r, r, r)}


def tucker(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> Terms:
    """U((Px)ᵀ G (Qy)) and W[x; y] + b: Tucker's decomposition, with a small core G."""
    core = bilinear(params["core"], jnp.tensordot(params["p"], left, 1), jnp.tensordot(params["q"], right, 1))
    return jnp.tensordot(params["u"], core, 1), matrix(params, left, right)


RNTN = Composition(init_rntn, rntn, trailing_axes=True)
TUCKER = Composition(init_tucker, tucker, trailing_axes=True, settings=("rank",))
