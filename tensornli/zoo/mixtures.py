"""Mitchell and Lapata's mixtures as composition functions. Their few weights are learnt."""

from __future__ import annotations

from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.core.composition import Composition, Params
from tensornli.distributional import compose
from tensornli.errors import InputError


def _mixture(function: Callable[..., Array], rescaled: bool = False, **start: float) -> Composition:
    """Wraps a mixture whose weights have the first values `start`.

    Repeated products vanish or overflow, so those are `rescaled` at each node, which keeps their direction.
    """

    def init(key: PRNGKeyArray, d: int, k: int) -> Params:
        if d != k:
            raise InputError(
                f"a mixture cannot map vectors of size {d} to size {k}; choose another comparison"
            )
        return {name: jnp.full(1, value) for name, value in start.items()}

    def apply(params: Params, left: Float[Array, "d"], right: Float[Array, "d"]) -> Float[Array, "d"]:
        found = function(left, right, **params)
        if rescaled:  # The unknown word is zero, which would wipe the product out. It is skipped instead.
            return jnp.where(left.any() & right.any(), compose.rescale(found), left + right)
        return found

    return Composition(init, apply, activated=False)


WEIGHTED = _mixture(compose.weighted, alpha=0.6, beta=0.8)
MULTIPLICATIVE = _mixture(compose.multiplicative, rescaled=True)
COMBINED = _mixture(compose.combined, rescaled=True, alpha=0.6, beta=0.8, gamma=0.5)
CIRCULAR_CONVOLUTION = _mixture(compose.circular_convolution, rescaled=True)
DILATION = _mixture(compose.dilation, rescaled=True, stretch=2.0)
