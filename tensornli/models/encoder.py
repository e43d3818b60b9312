"""The one evaluator that runs a composition function over a padded forest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from tensornli.forest import PaddedForest
from tensornli.models.composition import Layer, Params

Nodes = Float[Array, "slots d"]
_Terms = tuple[Float[Array, "*rows d width"], ...]
_Saved = tuple[Params, Nodes, _Terms, PaddedForest]


def node_vectors(
    layer: Layer, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest
) -> Nodes:
    """The vector in every slot of `forest`, given those of its words. Read only those under its mask."""
    return _evaluate(layer, params, leaves, jax.tree.map(jnp.asarray, forest))


def take(vectors: Nodes, slots: Int[Array, "*picked"]) -> Float[Array, "*picked d"]:
    """`vectors[slots]`, for indices that were checked on the host."""
    return vectors.at[slots].get(mode="promise_in_bounds", wrap_negative_indices=False)


def flattened(tree: Params) -> Params:
    """Every array as a vector. On a CPU, arithmetic over a short last axis is several times slower."""
    return jax.tree.map(lambda array: array.ravel() if array.ndim > 1 else array, tree)


def shaped_like(like: Params, tree: Params) -> Params:
    """Undoes `flattened`."""
    return jax.tree.map(lambda model, flat: flat.reshape(model.shape), like, tree)


def _forward(
    layer: Layer, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest
) -> tuple[Nodes, _Saved]:
    rows, width = forest.left.shape

    def step(row: Array, carried: tuple[Nodes, _Terms]) -> tuple[Nodes, _Terms]:
        nodes, saved = carried
        terms = _columns(layer, forest, row)(params, *_children(nodes, forest, row))
        nodes = lax.dynamic_update_slice_in_dim(nodes, layer.activate(terms).T, len(leaves) + row * width, 0)
        return nodes, tuple(_put(*pair, row) for pair in zip(saved, terms, strict=True))

    nodes = jnp.pad(leaves, ((0, rows * width), (0, 0)))
    terms = jax.eval_shape(_columns(layer, forest, 0), params, *_children(nodes, forest, 0))
    blank = tuple(jnp.zeros((rows, *each.shape), each.dtype) for each in terms)
    nodes, terms = lax.fori_loop(0, forest.used, step, (nodes, blank))
    return nodes, (params, nodes, terms, forest)


def _columns(layer: Layer, forest: PaddedForest, row: Array | int) -> Callable[..., _Terms]:
    tags = () if forest.tags is None else (_get(forest.tags, row),)
    return lambda params, left, right: layer.columns(params, left, right, *tags)


def _children(nodes: Nodes, forest: PaddedForest, row: Array | int) -> list[Float[Array, "d width"]]:
    return [take(nodes, _get(each, row)).T for each in (forest.left, forest.right)]


def _backward(layer: Layer, saved: _Saved, grad_nodes: Nodes) -> tuple[Params, Nodes, None]:
    """Visits the rows in reverse; JAX differentiates each.

    Differentiating the loop itself would need a fixed number of rows, padding included, and would
    add a whole buffer of gradients at each, which is quadratic in the depth of a tree. With the
    terms saved, the compiler drops the forward products that `jax.vjp` traces here.
    """
    params, nodes, terms, forest = saved
    leaves, width = len(forest.words), forest.left.shape[1]
    slots = jnp.concatenate([forest.left, forest.right], axis=1)

    def step(done: Array, grads: tuple[Params, Nodes]) -> tuple[Params, Nodes]:
        grad_params, grad_nodes = grads
        row = forest.used - 1 - done
        _, through_activation = jax.vjp(layer.activate, tuple(_get(each, row) for each in terms))
        _, through_terms = jax.vjp(_columns(layer, forest, row), params, *_children(nodes, forest, row))
        error = lax.dynamic_slice_in_dim(grad_nodes, leaves + row * width, width)
        own, to_left, to_right = through_terms(*through_activation(error.T))
        grad_nodes = grad_nodes.at[_get(slots, row)].add(
            jnp.concatenate([to_left.T, to_right.T]), mode="promise_in_bounds", wrap_negative_indices=False
        )
        return jax.tree.map(jnp.add, grad_params, flattened(own)), grad_nodes

    start = (jax.tree.map(jnp.zeros_like, flattened(params)), grad_nodes)
    grad_params, grad_nodes = lax.fori_loop(0, forest.used, step, start)
    return shaped_like(params, grad_params), grad_nodes[:leaves], None


_get = partial(lax.dynamic_index_in_dim, keepdims=False, allow_negative_indices=False)
_put = partial(lax.dynamic_update_index_in_dim, axis=0, allow_negative_indices=False)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _evaluate(layer: Layer, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest) -> Nodes:
    return _forward(layer, params, leaves, forest)[0]


_evaluate.defvjp(_forward, _backward)
