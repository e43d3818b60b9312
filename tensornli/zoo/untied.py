"""The syntactically untied network (Socher, Bauer, Manning and Ng 2013)."""

from __future__ import annotations

import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from tensornli.core.composition import Composition, Params, init_matrix, matrix


def init(key: PRNGKeyArray, d: int, k: int, tags: int) -> Params:
    return init_matrix(key, d, k) | {"own": jnp.zeros((tags, k, 2 * d))}


def untied(
    params: Params, left: Float[Array, "d"], right: Float[Array, "d"], tag: Int[Array, ""]
) -> Float[Array, "k"]:
    """W⁽ᴮ,ᶜ⁾[x; y] + b, for children of the categories B and C.

    Each matrix is kept as its difference from a common one, so the penalty draws rare pairs
    towards the tRNN and not towards zero.
    """
    return matrix(params, left, right) + params["own"][tag] @ jnp.concatenate([left, right])


UNTIED = Composition(init, untied, tagged=True)
