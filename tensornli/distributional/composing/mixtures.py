"""Vector mixtures (Mitchell and Lapata 2008, 2010; thesis 3.2).

They take NumPy's vectors with fixed weights from `compose`, and JAX's with learnt weights from `train`.
"""

from __future__ import annotations

from typing import TypeVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

A = TypeVar("A", Array, np.ndarray)


def additive(x: Float[A, "d"], y: Float[A, "d"]) -> Float[A, "d"]:
    """Computes x + y."""
    return x + y


def weighted(x: Float[A, "d"], y: Float[A, "d"], alpha: float | A, beta: float | A) -> Float[A, "d"]:
    """Computes αx + βy."""
    return alpha * x + beta * y


def multiplicative(x: Float[A, "d"], y: Float[A, "d"]) -> Float[A, "d"]:
    """Computes x ⊙ y."""
    return x * y


def combined(
    x: Float[A, "d"], y: Float[A, "d"], alpha: float | A, beta: float | A, gamma: float | A
) -> Float[A, "d"]:
    """Computes αx + βy + γ x ⊙ y."""
    return weighted(x, y, alpha, beta) + gamma * x * y


def tensor_product(x: Float[A, "..."], y: Float[A, "..."]) -> Float[A, "..."]:
    """Computes x ⊗ y, which has the axes of x and then those of y. Either may be a product itself."""
    return x.__array_namespace__().tensordot(x, y, axes=0)


def circular_convolution(x: Float[A, "d"], y: Float[A, "d"]) -> Float[A, "d"]:
    """Computes zᵢ = Σⱼ xⱼ yᵢ₋ⱼ, with indices modulo the size: x ⊗ y, summed along its diagonals."""
    fft = x.__array_namespace__().fft  # NumPy's keeps float64, which JAX's would round.
    return fft.irfft(fft.rfft(x) * fft.rfft(y), len(x))


def dilation(x: Float[A, "d"], y: Float[A, "d"], stretch: float | A) -> Float[A, "d"]:
    """Computes (x·x) y + (λ − 1)(x·y) x, which stretches by λ the part of y that lies along x."""
    return (x @ x) * y + (stretch - 1) * (x @ y) * x


def rescale(x: Float[Array, "d"]) -> Float[Array, "d"]:
    """Scales a vector to a mean square of 1, in a way that stays smooth near zero."""
    return x / jnp.sqrt(jnp.mean(x * x) + 1e-6)
