"""The cost of one prediction (Repplinger 2017, 4.2.2), and the penalties on weights (4.6.4).

They do without optax, which is slow to load and which `predict` does not otherwise need.
"""

from __future__ import annotations

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from tensornli.models.composition import Params


def cross_entropy(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """−log softmax(z)ₜ."""
    return jax.nn.logsumexp(logits) - jnp.sum(logits * jax.nn.one_hot(label, len(logits)))


def hinge(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """Σₖ max(0, 1 − zₖtₖ): the binary hinge for each class, with tₖ = 1 at the label, else −1."""
    return jax.nn.relu(1 - logits * (2 * jax.nn.one_hot(label, len(logits)) - 1)).sum()


def squared_error(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """½‖softmax(z) − t‖², with a one-hot t."""
    return jnp.sum((jax.nn.softmax(logits) - jax.nn.one_hot(label, len(logits))) ** 2) / 2


LOSSES: dict[str, Callable[[Array, Array], Array]] = {
    "cross_entropy": cross_entropy,
    "hinge": hinge,
    "squared_error": squared_error,
}


def is_bias(path: jax.tree_util.KeyPath) -> bool:
    """Tells whether the parameter at this path is named `b`, `bias` or `scale`. Penalties spare those."""
    return jax.tree_util.keystr(path[-1:], simple=True) in ("b", "bias", "scale")


def l2_penalty(params: Params) -> Float[Array, ""]:
    """½ Σθ² over weights and word vectors, never over biases."""
    return jnp.array([jnp.sum(each**2) for each in _weights(params)]).sum() / 2


def l1_penalty(params: Params) -> Float[Array, ""]:
    """Σ|θ| over the same. Unlike that of `abs`, its gradient leaves a zero alone."""
    return jnp.array([jnp.sum(each * jnp.sign(each)) for each in _weights(params)]).sum()


def _weights(params: Params) -> list[Array]:
    return [leaf for path, leaf in jax.tree.leaves_with_path(params) if not is_bias(path)]
