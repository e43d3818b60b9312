"""Composition functions: two vectors in, one out, written for a single node.

Batching is vmap's job. The built-in functions also take trailing axes of nodes, which lets the
evaluator keep a layout that vmap would undo. A parameter named `b` is a bias.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeAlias

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray, PyTree

from tensornli.errors import InputError
from tensornli.settings.config import Config
from tensornli.trees.tree import Tree

Params: TypeAlias = PyTree[ArrayLike]  # A stored run's weights are NumPy arrays.
# The parts of a parent's vector before the activation, such as the product term and the matrix term.
Terms = tuple[Float[Array, "k *n"], ...]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "leaky_relu": lambda x: jax.nn.leaky_relu(x, 0.01),
}


@dataclass(frozen=True)
class Composition:
    """A function that joins the vectors of two children into their parent's, written for one node.

    Only `init` and `apply` are needed. `register_model` makes a model of it.

    Attributes:
        init: `init(key, d, k)` draws parameters for inputs of size `d` and an output of size `k`.
        apply: `apply(params, left, right)` gives the parent before the activation. It may give a
            tuple of terms instead of their sum; the split activation treats each apart.
        activated: Whether the activation follows.
        trailing_axes: Whether `apply` also takes `[d, nodes]` and gives `[k, nodes]`: faster on a CPU.
        settings: Fields of `Config` that `init` also takes, by keyword.
        leaf: `leaf(params, vector)` gives a word's state, which may be any pytree. `apply` then takes
            and gives such states, with its own activations.
        readout: A phrase's vector, from such a state.
        loss: A cost of its own, from a root's state. Pretraining lowers it, and training adds it.
        word_extra: How many more values each word has, given `d`. They are `leaf`'s third argument.
        tagged: `apply` also takes a number for the children's categories, and `init` their count, `tags`.
        rules: `rules(tree)` gives a number for each node in postfix order, which `apply` then also takes.
        grouped: A faster `apply` for groups of nodes with a child in common. The shared child is
            `[groups, 1, d]`, the other is `[groups, members, d]`, and the result `[groups, members, k]`.

    Examples:
        >>> def init(key, d, k):
        ...     return {"w": 0.1 * jax.random.normal(key, (k, d)), "b": jnp.zeros(k)}
        >>> def apply(params, left, right):
        ...     return params["w"] @ (left - right) + params["b"]
        >>> difference = Composition(init, apply)
    """

    init: Callable[..., Params]
    apply: Callable[..., Any]
    activated: bool = True
    trailing_axes: bool = False
    settings: tuple[str, ...] = ()
    leaf: Callable[..., Any] | None = None
    readout: Callable[[Any], Array] | None = None
    loss: Callable[[Any], Array] | None = None
    word_extra: Callable[[int], int] | None = None
    tagged: bool = False
    rules: Callable[[Tree], Sequence[int]] | None = None
    grouped: Callable[..., Any] | None = None

    def draw(self, key: PRNGKeyArray, d: int, k: int, config: Config, **more: int) -> Params:
        """Calls `init` with the settings that it asks for.

        Args:
            key: A JAX random key.
            d: The size of a child.
            k: The size of the parent.
            config: Has the values of `settings`.
            **more: Further arguments of `init`, such as `tags`.

        Returns:
            Fresh parameters.
        """
        return self.init(key, d, k, **{name: getattr(config, name) for name in self.settings}, **more)


@dataclass(frozen=True)
class Layer:
    """A composition function with its activation: f(s + t) if joint, f(s) + f(t) if split."""

    function: Composition
    activation: str
    split: bool

    def terms(
        self, params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"], *tag: Int[Array, "*n"]
    ) -> Terms:
        """Gives what the activation acts on, which is a single term if it is joint."""
        return self._split_or_joint(self.function.apply(params, left, right, *tag))

    def columns(
        self, params: Params, left: Float[Array, "d n"], right: Float[Array, "d n"], *tags: Int[Array, "n"]
    ) -> Terms:
        """Gives `terms` for many nodes, one in each column.

        With the nodes on the last axis, the CPU's vector units run along them, whatever the size d.
        """
        if self.function.trailing_axes:
            return self.terms(params, left, right, *tags)
        return jax.vmap(partial(self.terms, params), in_axes=-1, out_axes=-1)(left, right, *tags)

    def activate(self, terms: Terms) -> Float[Array, "k *n"]:
        """Activates each term, and adds them up."""
        return reduce(jnp.add, map(ACTIVATIONS[self.activation], terms) if self.function.activated else terms)

    def join_groups(
        self, params: Params, left: Float[Array, "groups #m d"], right: Float[Array, "groups #m d"]
    ) -> Float[Array, "nodes k"]:
        """Gives the activated parents of groups that each have one child in common, group after group."""
        if self.function.grouped and left.shape != right.shape:
            terms = self._split_or_joint(self.function.grouped(params, left, right))
            return jax.lax.collapse(self.activate(terms), 0, 2)
        left, right = (jax.lax.collapse(each, 0, 2) for each in jnp.broadcast_arrays(left, right))
        return self.activate(self.columns(params, left.T, right.T)).T

    def _split_or_joint(self, result: Array | Terms) -> Terms:
        terms = tuple(jax.tree.leaves(result))
        return terms if self.split else (reduce(jnp.add, terms),)


def glorot(key: PRNGKeyArray, outputs: int, *inputs: int) -> Float[Array, "outputs *inputs"]:
    """Draws uniform weights in ±√(6 / (fan-in + fan-out)) (Glorot and Bengio 2010)."""
    axes = tuple(range(1, len(inputs) + 1))
    return jax.nn.initializers.glorot_uniform(in_axis=axes, out_axis=0)(key, (outputs, *inputs))


def uniform(key: PRNGKeyArray, shape: tuple[int, ...], scale: float) -> Float[Array, "*shape"]:
    """Draws uniform weights in ±`scale`."""
    return jax.random.uniform(key, shape, minval=-scale, maxval=scale)


def init_matrix(key: PRNGKeyArray, d: int, k: int) -> Params:
    return {"w": glorot(key, k, 2 * d), "b": jnp.zeros(k)}


def matrix(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> Float[Array, "k *n"]:
    """W[x; y] + b (Repplinger 2017, eq. 4.3).

    Examples:
        >>> params = {"w": jnp.array([[1.0, 10.0]]), "b": jnp.array([100.0])}
        >>> matrix(params, jnp.array([2.0]), jnp.array([3.0])).tolist()
        [132.0]
    """
    chex.assert_equal_shape([left, right])
    bias = jnp.expand_dims(params["b"], range(1, left.ndim))
    return jnp.einsum("ki,i...->k...", params["w"], jnp.concatenate([left, right])) + bias


def init_tensor(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, d, d)}


def tensor(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> Terms:
    """xᵀVy and W[x; y] + b (Repplinger 2017, eq. 4.4)."""
    return bilinear(params["v"], left, right), matrix(params, left, right)


def grouped_tensor(
    params: Params, left: Float[Array, "groups #m d"], right: Float[Array, "groups #m d"]
) -> tuple[Float[Array, "groups m k"], Float[Array, "groups m k"]]:
    """The terms of `tensor`, with V contracted only once with the child that a group has in common."""
    if right.shape[1] == 1:
        shared, others, v = right, left, params["v"]
    else:
        shared, others, v = left, right, params["v"].swapaxes(1, 2)
    slices = (shared[:, 0] @ jax.lax.collapse(v, 0, 2).T).reshape(len(shared), *v.shape[:2])
    for_left, for_right = jnp.split(params["w"], 2, axis=1)
    return jnp.einsum("gmi,gki->gmk", others, slices), left @ for_left.T + right @ for_right.T + params["b"]


def bilinear(
    v: Float[ArrayLike, "k d d"], left: Float[Array, "d *n"], right: Float[Array, "d *n"]
) -> Float[Array, "k *n"]:
    """xᵀVy in the matricised form, eq. 4.5: over many nodes, it is one matrix product."""
    outer = jax.lax.collapse(left[:, None] * right, 0, 2)
    return jnp.einsum("kp,p...->k...", jax.lax.collapse(jnp.asarray(v), 1), outer)


def init_pointwise(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, d)}


def pointwise(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> Terms:
    """V(x ⊙ y) and W[x; y] + b (Repplinger 2017, section 6.5.2)."""
    return jnp.einsum("ki,i...->k...", params["v"], left * right), matrix(params, left, right)


def init_factored(key: PRNGKeyArray, d: int, k: int, rank: int) -> Params:
    keys = jax.random.split(key, 4)
    factors = {"p": glorot(keys[1], rank, d), "q": glorot(keys[2], rank, d), "u": glorot(keys[3], k, rank)}
    return init_matrix(keys[0], d, k) | factors


def factored(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> Terms:
    """U diag(Px) Qy and W[x; y] + b (Repplinger 2017, eq. 3.5, after Sutskever et al. 2011).

    The first term is a tensor of limited rank, which is never built.
    """
    factors = jnp.tensordot(params["p"], left, 1) * jnp.tensordot(params["q"], right, 1)
    return jnp.tensordot(params["u"], factors, 1), matrix(params, left, right)


def init_distance(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, 2 * d)}


def distance(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> Terms:
    """V[x ⊙ y; |x − y|] and W[x; y] + b: a comparison that sees how alike its sides are (Tai et al. 2015)."""
    likeness = jnp.concatenate([left * right, jnp.abs(left - right)])
    return jnp.tensordot(params["v"], likeness, 1), matrix(params, left, right)


def init_add(key: PRNGKeyArray, d: int, k: int) -> Params:
    if d != k:
        raise InputError(f"sum cannot map vectors of size {d} to size {k}; choose another comparison")
    return {}


def add(params: Params, left: Float[Array, "d *n"], right: Float[Array, "d *n"]) -> Float[Array, "d *n"]:
    """x + y, which forgets order and structure."""
    return left + right


COMPOSITIONS = {
    "matrix": Composition(init_matrix, matrix, trailing_axes=True),
    "tensor": Composition(init_tensor, tensor, trailing_axes=True, grouped=grouped_tensor),
    "pml": Composition(init_pointwise, pointwise, trailing_axes=True),
    "factored": Composition(init_factored, factored, trailing_axes=True, settings=("rank",)),
    "distance": Composition(init_distance, distance, trailing_axes=True),
    "sum": Composition(init_add, add, activated=False, trailing_axes=True),
}
