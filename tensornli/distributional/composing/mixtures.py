"""Vector mixtures (Mitchell and Lapata 2008, 2010; thesis 3.2)."""

from __future__ import annotations

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

Vector = Float[Array, "d"]


def additive(x: Vector, y: Vector) -> Vector:
    """x + y."""
    return x + y


def weighted(x: Vector, y: Vector, alpha: ArrayLike, beta: ArrayLike) -> Vector:
    """αx + βy."""
    return alpha * x + beta * y


def multiplicative(x: Vector, y: Vector) -> Vector:
    """x ⊙ y."""
    return x * y


def combined(x: Vector, y: Vector, alpha: ArrayLike, beta: ArrayLike, gamma: ArrayLike) -> Vector:
    """αx + βy + γ x ⊙ y."""
    return weighted(x, y, alpha, beta) + gamma * x * y


def tensor_product(x: Vector, y: Float[Array, "*axes"]) -> Float[Array, "d *axes"]:
    """x ⊗ y."""
    return jnp.tensordot(x, y, 0)


def circular_convolution(x: Vector, y: Vector) -> Vector:
    """zᵢ = Σⱼ xⱼ yᵢ₋ⱼ, with indices modulo the size: the tensor product, summed along its diagonals."""
    return jnp.fft.irfft(jnp.fft.rfft(x) * jnp.fft.rfft(y), len(x))


def dilation(x: Vector, y: Vector, stretch: ArrayLike) -> Vector:
    """(x·x) y + (λ − 1)(x·y) x: the part of y that lies along x is stretched by λ."""
    return (x @ x) * y + (stretch - 1) * (x @ y) * x


def rescale(x: Vector) -> Vector:
    """The same direction, with a mean square of 1. Near zero it stays smooth."""
    return x / jnp.sqrt(jnp.mean(x * x) + 1e-6)
