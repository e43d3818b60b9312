"""The cost of one prediction (Repplinger 2017, 4.2.2), and the penalties on weights (4.6.4)."""

from __future__ import annotations

from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

from tensornli.models.composition import Params


def cross_entropy(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """−log softmax(z)ₜ."""
    return optax.softmax_cross_entropy_with_integer_labels(logits, label)


def hinge(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """Σₖ max(0, 1 − zₖtₖ): the binary hinge for each class, with tₖ = 1 at the label, else −1."""
    return optax.hinge_loss(logits, 2 * jax.nn.one_hot(label, len(logits)) - 1).sum()


def squared_error(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """½‖softmax(z) − t‖², with a one-hot t."""
    return optax.l2_loss(jax.nn.softmax(logits), jax.nn.one_hot(label, len(logits))).sum()


LOSSES: dict[str, Callable[[Array, Array], Array]] = {
    "cross_entropy": cross_entropy,
    "hinge": hinge,
    "squared_error": squared_error,
}


def is_bias(path: jax.tree_util.KeyPath) -> bool:
    """Whether the parameter at this path is named `b` or `bias`."""
    return jax.tree_util.keystr(path[-1:], simple=True) in ("b", "bias")


def penalty(params: Params, l2: float, l1: float) -> Float[Array, ""]:
    """l2/2 Σθ² + l1 Σ|θ| over weights and word vectors, never over biases."""
    total = jnp.zeros(())
    for path, weights in jax.tree.leaves_with_path(params):
        if l2 and not is_bias(path):
            total += l2 / 2 * jnp.sum(weights**2)
        if l1 and not is_bias(path):
            total += l1 * jnp.sum(weights * jnp.sign(weights))  # Unlike abs, this leaves a zero alone.
    return total
