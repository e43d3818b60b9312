"""The evaluator that runs a composition function over a batch's forest.

Every node has a slot in one array of vectors: first the words, then the inner nodes. A `PaddedForest` has
those in rows of equal width, and a loop computes one row at a time. A `WholeForest` has a few levels of
known sizes, and needs no loop.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_batching import custom_vmap
from jaxtyping import Array, ArrayLike, Float, Int, Shaped

from tensornli.core.composition import Layer, Params, Terms
from tensornli.trees.forest import PaddedForest
from tensornli.trees.tree_batches import WholeForest

Nodes = Float[Array, "slots d"]
_TermsByRow = tuple[Float[Array, "rows d width"], ...]
# What the forward pass keeps for the reverse pass.
_Saved = tuple[Params, Nodes, _TermsByRow, PaddedForest]

_get_row = partial(lax.dynamic_index_in_dim, keepdims=False, allow_negative_indices=False)
_set_row = partial(lax.dynamic_update_index_in_dim, axis=0, allow_negative_indices=False)


def evaluate_forest(
    layer: Layer,
    params: Params,
    leaves: Float[Array, "leaves d"],
    forest: PaddedForest | WholeForest,
    plain_autodiff: bool = False,
) -> Nodes:
    """Computes the vector of every node, from the words upwards.

    Args:
        layer: The composition function, with its activation.
        params: Its parameters.
        leaves: The vectors of the forest's words.
        forest: The trees of one batch.
        plain_autodiff: Let JAX differentiate the loop over all the rows, so that every transformation
            works. Otherwise only the rows in use are visited, and only reverse mode is defined.

    Returns:
        The vector in each slot of the forest.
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
    """Gives `count` itself or, under a `vmap` over seeds, the largest count of all the seeds.

    A loop whose length differed between seeds would copy its buffers at every step, and a branch
    would always take both ways.
    """
    return count


@largest_under_vmap.def_vmap
def _largest(seeds: int, batched: list[bool], counts: Int[Array, "seeds"]) -> tuple[Int[Array, ""], bool]:
    return largest_under_vmap(counts.max()), False


def take(rows: Shaped[Array, "rows ..."], places: Int[ArrayLike, "..."]) -> Shaped[Array, "..."]:
    """Gives `rows[places]` with no check of the bounds, for indices that were checked on the host."""
    return rows.at[places].get(mode="promise_in_bounds", wrap_negative_indices=False)


def flattened(tree: Params) -> Params:
    """Makes a vector of every array. On a CPU, arithmetic over a short last axis is several times slower."""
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
) -> tuple[Nodes, _TermsByRow]:
    """Computes the nodes of the first `count` rows, and keeps their terms before the activation."""
    rows, width = forest.left.shape

    def step(row: Array, carried: tuple[Nodes, _TermsByRow]) -> tuple[Nodes, _TermsByRow]:
        nodes, saved = carried
        terms = _terms_of_row(layer, forest, row)(params, *_children(nodes, forest, row))
        nodes = lax.dynamic_update_slice_in_dim(nodes, layer.activate(terms).T, len(leaves) + row * width, 0)
        return nodes, tuple(_set_row(kept, term, row) for kept, term in zip(saved, terms, strict=True))

    nodes = jnp.pad(leaves, ((0, rows * width), (0, 0)))
    terms = jax.eval_shape(_terms_of_row(layer, forest, 0), params, *_children(nodes, forest, 0))
    blank = tuple(jnp.zeros((rows, *each.shape), each.dtype) for each in terms)
    return lax.fori_loop(0, count, step, (nodes, blank))


def _forward(
    layer: Layer, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest
) -> tuple[Nodes, _Saved]:
    nodes, terms = _visit_rows(layer, params, leaves, forest, forest.used)
    return nodes, (params, nodes, terms, forest)


def _terms_of_row(layer: Layer, forest: PaddedForest, row: Array | int) -> Callable[..., Terms]:
    """Gives the function from the parameters and this row's children to its terms."""
    tags = () if forest.tags is None else (_get_row(forest.tags, row),)
    return lambda params, left, right: layer.columns(params, left, right, *tags)


def _children(nodes: Nodes, forest: PaddedForest, row: Array | int) -> list[Float[Array, "d width"]]:
    return [take(nodes, _get_row(each, row)).T for each in (forest.left, forest.right)]


def _backward(
    layer: Layer, saved: _Saved, grad_nodes: Nodes
) -> tuple[Params, Float[Array, "leaves d"], None]:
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
        _, through_activation = jax.vjp(layer.activate, tuple(_get_row(each, row) for each in terms))
        _, through_terms = jax.vjp(_terms_of_row(layer, forest, row), params, *_children(nodes, forest, row))
        error = lax.dynamic_slice_in_dim(grad_nodes, leaves + row * width, width)
        own, to_left, to_right = through_terms(*through_activation(error.T))
        grad_nodes = grad_nodes.at[_get_row(slots, row)].add(
            jnp.concatenate([to_left.T, to_right.T]), mode="promise_in_bounds", wrap_negative_indices=False
        )
        return jax.tree.map(jnp.add, grad_params, flattened(own)), grad_nodes

    start = (jax.tree.map(jnp.zeros_like, flattened(params)), grad_nodes)
    grad_params, grad_nodes = lax.fori_loop(0, forest.used, step, start)
    return shaped_like(params, grad_params), grad_nodes[:leaves], None


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _evaluate(layer: Layer, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest) -> Nodes:
    return _forward(layer, params, leaves, forest)[0]


_evaluate.defvjp(_forward, _backward)
