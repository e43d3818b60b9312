"""Composition functions: two vectors in, one out, written for a single node.

Batching over nodes and seeds is vmap's job. A parameter named `b` is a bias.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from tensornli.config import MODELS, Model
from tensornli.errors import InputError

Params: TypeAlias = PyTree[Array]
Terms = tuple[Float[Array, "k"], ...]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "leaky_relu": lambda x: jax.nn.leaky_relu(x, 0.01),
}


@dataclass(frozen=True)
class Composition:
    """A way to join two vectors.

    Attributes:
        init: `init(key, d, k)` draws parameters for inputs of size `d` and an output of size `k`.
        apply: `apply(params, left, right)` gives the parent before the activation. It may give a
            tuple of terms instead of their sum; the split activation treats each apart.
        activated: Whether the activation follows.
    """

    init: Callable[[PRNGKeyArray, int, int], Params]
    apply: Callable[[Params, Array, Array], Array | Terms]
    activated: bool = True


@dataclass(frozen=True)
class Layer:
    """A composition function with its activation: f(s + t) if joint, f(s) + f(t) if split."""

    function: Composition
    activation: str
    split: bool

    def __call__(
        self, params: Params, left: Float[Array, "d"], right: Float[Array, "d"]
    ) -> Float[Array, "k"]:
        terms = jax.tree.leaves(self.function.apply(params, left, right))
        if not self.function.activated:
            return reduce(jnp.add, terms)
        activate = ACTIVATIONS[self.activation]
        return reduce(jnp.add, map(activate, terms)) if self.split else activate(reduce(jnp.add, terms))


def glorot(key: PRNGKeyArray, outputs: int, *inputs: int) -> Float[Array, "outputs *inputs"]:
    """Uniform weights in ±√(6 / (fan-in + fan-out)) (Glorot and Bengio 2010)."""
    axes = tuple(range(1, len(inputs) + 1))
    return jax.nn.initializers.glorot_uniform(in_axis=axes, out_axis=0)(key, (outputs, *inputs))


def init_matrix(key: PRNGKeyArray, d: int, k: int) -> Params:
    return {"w": glorot(key, k, 2 * d), "b": jnp.zeros(k)}


def matrix(params: Params, left: Float[Array, "d"], right: Float[Array, "d"]) -> Float[Array, "k"]:
    """W[x; y] + b (Repplinger 2017, eq. 4.3).

    >>> params = {"w": jnp.array([[1.0, 10.0]]), "b": jnp.array([100.0])}
    >>> matrix(params, jnp.array([2.0]), jnp.array([3.0])).tolist()
    [132.0]
    """
    chex.assert_equal_shape([left, right])
    return jnp.einsum("i,ki->k", jnp.concatenate([left, right]), params["w"]) + params["b"]


def init_tensor(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, d, d)}


def tensor(params: Params, left: Float[Array, "d"], right: Float[Array, "d"]) -> Terms:
    """xᵀVy and W[x; y] + b (Repplinger 2017, eq. 4.4).

    The outer product is formed first, as in eq. 4.5: under vmap, the rest is one matrix product.
    """
    bilinear = jnp.einsum("i,j,kij->k", left, right, params["v"], optimize=[(0, 1), (0, 1)])
    return bilinear, matrix(params, left, right)


def init_pointwise(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, d)}


def pointwise(params: Params, left: Float[Array, "d"], right: Float[Array, "d"]) -> Terms:
    """V(x ⊙ y) and W[x; y] + b (Repplinger 2017, section 6.5.2)."""
    return jnp.einsum("i,ki->k", left * right, params["v"]), matrix(params, left, right)


def init_add(key: PRNGKeyArray, d: int, k: int) -> Params:
    if d != k:
        raise InputError(f"sum cannot map vectors of size {d} to size {k}; choose another comparison")
    return {}


def add(params: Params, left: Float[Array, "d"], right: Float[Array, "d"]) -> Float[Array, "d"]:
    """x + y, which forgets order and structure."""
    return left + right


COMPOSITIONS = {
    "matrix": Composition(init_matrix, matrix),
    "tensor": Composition(init_tensor, tensor),
    "pml": Composition(init_pointwise, pointwise),
    "sum": Composition(init_add, add, activated=False),
}
_BUILT_IN = frozenset({*COMPOSITIONS, *MODELS})


def register_model(name: str, function: Composition) -> None:
    """Makes `name` a model, a composition and a comparison in this process.

    Registering a name again replaces it, as when a notebook cell is edited. A run that used it
    opens wherever the name has been registered.
    """
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is built in; choose another name")
    COMPOSITIONS[name] = function
    MODELS[name] = Model(name, name)
