"""Composition functions: from the vectors x and y of two children to the vector of their parent.

Equation numbers are those of Repplinger (2017). The children have size d. The parent has size k, which is d
inside a tree and `compare_dim` in the comparison layer.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, TypeAlias

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray, PyTree

from tensornli.errors import InputError
from tensornli.settings.config import Config
from tensornli.trees.tree import Tree

Params: TypeAlias = PyTree[ArrayLike]  # Nested dicts of arrays.


def equation_4_4(
    params: Params, x: Float[Array, "d"], y: Float[Array, "d"], f: Callable[[Array], Array] = jnp.tanh
) -> Float[Array, "k"]:
    """z = f(xᵀVy + W[x; y] + b): one node of the tRNTN. Without xᵀVy it is eq. 4.3, the tRNN.

    This is the definition, with which the tests compare the faster forms below. Training calls those:
    `tensor` and `grouped_tensor` return the two terms for many nodes at once, and `Layer` applies f. Under
    the default recipe, it applies f to each term separately.
    """
    tensor_term = jnp.einsum("kij,i,j->k", params["v"], x, y)
    return f(tensor_term + params["w"] @ jnp.concatenate([x, y]) + params["b"])


@dataclass(frozen=True)
class Composition:
    """A composition function for one node, with its initialiser. Only `init` and `apply` are needed.

    JAX batches and differentiates it, and the activation f is applied afterwards. The penalties spare only
    parameters named `b`, `bias` or `scale`. This adds a model, which also compares the two sentences by it:

        >>> import jax, tensornli
        >>> def init(key, d, k):
        ...     return {"w": 0.1 * jax.random.normal(key, (k, d)), "b": jax.numpy.zeros(k)}
        >>> def apply(params, x, y):
        ...     return params["w"] @ (x - y) + params["b"]
        >>> difference = tensornli.Composition(init, apply)
        >>> tensornli.register_model("difference", difference)  # doctest: +SKIP
        >>> tensornli.train("train.tsv", model="difference", max_epochs=5, out="runs/mine")  # doctest: +SKIP

    Attributes:
        init: `init(key, d, k)` draws the parameters for children of size `d` and a parent of size `k`.
        apply: `apply(params, x, y)` returns the parent before the activation: one vector, or a tuple of
            terms, which `split_activation` activates separately.
        activated: Whether the activation follows.
        trailing_axes: Whether `apply` also maps `[d, nodes]` to `[k, nodes]`, which is faster on a CPU.
        settings: Settings of `train` that `init` also takes by keyword, such as `rank`. For a hyperparameter
            of your own, use `functools.partial`.
        leaf: For a node that holds more than a vector, as in a TreeLSTM: `leaf(params, vector)` returns a
            word's state, which is any pytree. `apply` then maps states to a state, with its own activations.
        readout: Returns a phrase's vector from such a state.
        loss: Returns an unsupervised loss from a root's state, such as a reconstruction error.
        word_extra: The number of further parameters of each word, given `d`. `leaf` gets them third.
        tagged: Whether `apply` also takes a number for the children's syntactic categories, and `init` the
            count of those numbers, `tags`.
        rules: `rules(tree)` returns a number for each node in postfix order, which `apply` then also takes.
        grouped: A faster `apply` for groups of nodes with a child in common. The shared child is
            `[groups, 1, d]`, the other is `[groups, members, d]`, and the result `[groups, members, k]`.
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
        """Calls `init`, with the values in `config` of the `settings` that it asks for."""
        return self.init(key, d, k, **{name: getattr(config, name) for name in self.settings}, **more)


# The built-in functions take one node, or many on trailing axes `*n`. Those with a product term return it
# and the matrix term separately, as `Terms`.

Child = Float[Array, "d *n"]
Terms = tuple[Float[Array, "k *n"], ...]


def glorot(key: PRNGKeyArray, outputs: int, *inputs: int) -> Float[Array, "outputs *inputs"]:
    """Uniform weights in ±√(6 / (fan-in + fan-out)) (Glorot and Bengio 2010)."""
    axes = tuple(range(1, len(inputs) + 1))
    return jax.nn.initializers.glorot_uniform(in_axis=axes, out_axis=0)(key, (outputs, *inputs))


def init_matrix(key: PRNGKeyArray, d: int, k: int) -> Params:
    return {"w": glorot(key, k, 2 * d), "b": jnp.zeros(k)}


def matrix(params: Params, x: Child, y: Child) -> Float[Array, "k *n"]:
    """W[x; y] + b: the tRNN (eq. 4.3).

    >>> params = {"w": jnp.array([[1.0, 10.0]]), "b": jnp.array([100.0])}
    >>> matrix(params, jnp.array([2.0]), jnp.array([3.0])).tolist()
    [132.0]
    """
    chex.assert_equal_shape([x, y])
    bias = jnp.expand_dims(params["b"], range(1, x.ndim))
    return jnp.einsum("ki,i...->k...", params["w"], jnp.concatenate([x, y])) + bias


def init_tensor(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, d, d)}


def tensor(params: Params, x: Child, y: Child) -> Terms:
    """xᵀVy and W[x; y] + b: the tRNTN (eq. 4.4)."""
    return bilinear(params["v"], x, y), matrix(params, x, y)


def bilinear(v: Float[ArrayLike, "k d d"], x: Child, y: Child) -> Float[Array, "k *n"]:
    """xᵀVy in the matricised form Vₘ(x ⊗ y) of eq. 4.5, which is one matrix product for all the nodes."""
    outer = jax.lax.collapse(x[:, None] * y, 0, 2)
    return jnp.einsum("kp,p...->k...", jax.lax.collapse(jnp.asarray(v), 1), outer)


def grouped_tensor(
    params: Params, x: Float[Array, "groups #m d"], y: Float[Array, "groups #m d"]
) -> tuple[Float[Array, "groups m k"], Float[Array, "groups m k"]]:
    """`tensor` for groups of nodes with a child in common. If that is y, the matrix Vy is computed once.

    A group has m nodes. The shape `#m` is 1 for the shared child, and m for the other.
    """
    v, (w_x, w_y) = params["v"], jnp.split(params["w"], 2, axis=1)
    if y.shape[1] == 1:
        matrices = (y[:, 0] @ jax.lax.collapse(v, 0, 2).T).reshape(len(y), *v.shape[:2])
        products = jnp.einsum("gmi,gki->gmk", x, matrices)
    else:  # With a copy of x for each slice of V, neither V nor its gradient needs transposing.
        products = jnp.einsum("gmj,kgj->gmk", y, jnp.broadcast_to(x[:, 0], (len(v), *x[:, 0].shape)) @ v)
    return products, x @ w_x.T + y @ w_y.T + params["b"]


def init_pointwise(key: PRNGKeyArray, d: int, k: int) -> Params:
    first, second = jax.random.split(key)
    return init_matrix(first, d, k) | {"v": glorot(second, k, d)}


def pointwise(params: Params, x: Child, y: Child) -> Terms:
    """V(x ⊙ y) and W[x; y] + b: the pointwise multiplicative layer, `pml` (section 6.5.2)."""
    return jnp.einsum("ki,i...->k...", params["v"], x * y), matrix(params, x, y)


def init_factored(key: PRNGKeyArray, d: int, k: int, rank: int) -> Params:
    keys = jax.random.split(key, 4)
    factors = {"p": glorot(keys[1], rank, d), "q": glorot(keys[2], rank, d), "u": glorot(keys[3], k, rank)}
    return init_matrix(keys[0], d, k) | factors


def factored(params: Params, x: Child, y: Child) -> Terms:
    """U(Px ⊙ Qy) and W[x; y] + b: a tensor of limited rank (eq. 3.5, after Sutskever et al. 2011)."""
    products = jnp.tensordot(params["p"], x, 1) * jnp.tensordot(params["q"], y, 1)
    return jnp.tensordot(params["u"], products, 1), matrix(params, x, y)


def init_add(key: PRNGKeyArray, d: int, k: int) -> Params:
    if d != k:
        raise InputError(f"sum cannot map vectors of size {d} to size {k}; choose another comparison")
    return {}


def add(params: Params, x: Child, y: Child) -> Child:
    """x + y: the baseline, which ignores word order and structure."""
    return x + y


MATRIX = Composition(init_matrix, matrix, trailing_axes=True)
TENSOR = Composition(init_tensor, tensor, trailing_axes=True, grouped=grouped_tensor)
PML = Composition(init_pointwise, pointwise, trailing_axes=True)
FACTORED = Composition(init_factored, factored, trailing_axes=True, settings=("rank",))
SUM = Composition(init_add, add, activated=False, trailing_axes=True)

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "leaky_relu": lambda x: jax.nn.leaky_relu(x, 0.01),
}


def layer_norm(z: Float[Array, "*shape"], axis: int) -> Float[Array, "*shape"]:
    """(z − mean) / deviation (Ba et al. 2016), with no learnt gain or bias.

    A product of children grows or fades with every level of a tree. After this, every level has one scale.
    """
    centred = z - z.mean(axis, keepdims=True)
    return centred * jax.lax.rsqrt(jnp.square(centred).mean(axis, keepdims=True) + 1e-5)


@dataclass(frozen=True)
class Layer:
    """A composition function with its activation f.

    For the terms s and t, it computes f(s + t) as in the thesis or, if `split`, f(s) + f(t) as in
    Bowman et al. (2015). With a `norm`, f(z) becomes f(norm × layer_norm(z)).
    """

    function: Composition
    activation: str
    split: bool
    norm: float = field(default=0.0, kw_only=True)

    def terms(self, params: Params, x: Child, y: Child, *tag: Int[Array, "*n"]) -> Terms:
        """The inputs of f."""
        return self._split_or_joint(self.function.apply(params, x, y, *tag))

    def activate(self, terms: Terms, axis: int = 0) -> Float[Array, "..."]:
        """The parent's vector, from its `terms`, which have its k values on this `axis`."""
        if self.norm:
            terms = tuple(self.norm * layer_norm(each, axis) for each in terms)
        return reduce(jnp.add, map(ACTIVATIONS[self.activation], terms) if self.function.activated else terms)

    def columns(
        self, params: Params, x: Float[Array, "d n"], y: Float[Array, "d n"], *tags: Int[Array, "n"]
    ) -> Terms:
        """`terms` for a node in each column. A CPU then vectorises over the nodes, however small d is."""
        if self.function.trailing_axes:
            return self.terms(params, x, y, *tags)
        return jax.vmap(partial(self.terms, params), in_axes=-1, out_axes=-1)(x, y, *tags)

    def join_groups(
        self, params: Params, x: Float[Array, "groups #m d"], y: Float[Array, "groups #m d"]
    ) -> Float[Array, "nodes k"]:
        """The parents' vectors, for groups of `m` nodes in which one child may be the same throughout."""
        if self.function.grouped and x.shape != y.shape:
            terms = self._split_or_joint(self.function.grouped(params, x, y))
            return self.activate(tuple(jax.lax.collapse(each, 0, 2) for each in terms), axis=-1)
        x, y = (jax.lax.collapse(each, 0, 2) for each in jnp.broadcast_arrays(x, y))
        return self.activate(self.columns(params, x.T, y.T)).T

    def _split_or_joint(self, result: Array | Terms) -> Terms:
        terms = tuple(jax.tree.leaves(result))
        return terms if self.split else (reduce(jnp.add, terms),)
