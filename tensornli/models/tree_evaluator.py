"""The evaluator that runs a composition function over a batch's forest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_batching import custom_vmap
from jaxtyping import Array, ArrayLike, Float, Int

from tensornli.data.batching.whole_forest import WholeForest
from tensornli.models.composition import Layer, Params
from tensornli.trees.forest import PaddedForest

Nodes = Float[Array, "slots d"]
_Terms = tuple[Float[Array, "*rows d width"], ...]
_Saved = tuple[Params, Nodes, _Terms, PaddedForest]


def evaluate_forest(
    layer: Layer,
    params: Params,
    leaves: Float[Array, "leaves d"],
    forest: PaddedForest | WholeForest,
    plain_autodiff: bool = False,
) -> Nodes:
    """The vector in every slot of `forest`, given those of its words.

    With `plain_autodiff`, JAX differentiates the loop over all the rows, so every transformation
    works. Without it, only the rows in use are visited, and only reverse mode is defined.
    """
    forest = jax.tree.map(jnp.asarray, forest)
    if isinstance(forest, WholeForest):
        nodes = leaves
        for level in forest.levels:
            parents = layer.join_groups(params, take(nodes, level.left), take(nodes, level.right))
            nodes = jnp.concatenate([nodes, parents])
        return nodes
    if plain_autodiff:
        return _visit_rows(layer, params, leaves, forest, len(forest.left))[0]
    return _evaluate(layer, params, leaves, forest._replace(used=largest_under_vmap(forest.used)))


@custom_vmap
def largest_under_vmap(count: Int[Array, ""]) -> Int[Array, ""]:
    """`count` itself or, under `vmap`, the largest count of all the lanes.

    A loop whose length differed between lanes would copy its buffers at every step, and a branch
    would always take both ways.
    """
    return count


@largest_under_vmap.def_vmap
def _largest(lanes: int, batched: list[bool], counts: Int[Array, "lanes"]) -> tuple[Int[Array, ""], bool]:
    return largest_under_vmap(counts.max()), False


def take(vectors: Nodes, slots: Int[ArrayLike, "*picked"]) -> Float[Array, "*picked d"]:
    """`vectors[slots]`, for indices that were checked on the host."""
    return vectors.at[slots].get(mode="promise_in_bounds", wrap_negative_indices=False)


def flattened(tree: Params) -> Params:
    """Every array as a vector. On a CPU, arithmetic over a short last axis is several times slower."""
    return jax.tree.map(lambda array: array.ravel() if array.ndim > 1 else array, tree)


def shaped_like(like: Params, tree: Params) -> Params:
    """Undoes `flattened`."""
    return jax.tree.map(lambda model, flat: flat.reshape(model.shape), like, tree)


def _visit_rows(
    layer: Layer,
    params: Params,
    leaves: Float[Array, "leaves d"],
    forest: PaddedForest,
    count: Int[ArrayLike, ""],
) -> tuple[Nodes, _Terms]:
    """The nodes of the first `count` rows, and their terms before the activation."""
    rows, width = forest.left.shape

    def step(row: Array, carried: tuple[Nodes, _Terms]) -> tuple[Nodes, _Terms]:
        nodes, saved = carried
        terms = _columns(layer, forest, row)(params, *_children(nodes, forest, row))
        nodes = lax.dynamic_update_slice_in_dim(nodes, layer.activate(terms).T, len(leaves) + row * width, 0)
        return nodes, tuple(_put(*pair, row) for pair in zip(saved, terms, strict=True))

    nodes = jnp.pad(leaves, ((0, rows * width), (0, 0)))
    terms = jax.eval_shape(_columns(layer, forest, 0), params, *_children(nodes, forest, 0))
    blank = tuple(jnp.zeros((rows, *each.shape), each.dtype) for each in terms)
    return lax.fori_loop(0, count, step, (nodes, blank))


def _forward(
    layer: Layer, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest
) -> tuple[Nodes, _Saved]:
    nodes, terms = _visit_rows(layer, params, leaves, forest, forest.used)
    return nodes, (params, nodes, terms, forest)


def _columns(layer: Layer, forest: PaddedForest, row: Array | int) -> Callable[..., _Terms]:
    tags = () if forest.tags is None else (_get(forest.tags, row),)
    return lambda params, left, right: layer.columns(params, left, right, *tags)


def _children(nodes: Nodes, forest: PaddedForest, row: Array | int) -> list[Float[Array, "d width"]]:
    return [take(nodes, _get(each, row)).T for each in (forest.left, forest.right)]


def _backward(layer: Layer, saved: _Saved, grad_nodes: Nodes) -> tuple[Params, Nodes, None]:
    """Visits the rows in reverse; JAX differentiates each.

    Differentiating the loop itself needs a fixed number of rows, padding included, and stores each
    row's outer products. With the terms saved, the compiler drops the forward products that
    `jax.vjp` traces here.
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
