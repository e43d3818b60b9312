"""The recursion of a tree network: a composition function applied at every node, from the words upwards.

To run without recursion, a batch's trees come as arrays. Every node has a slot in one array of vectors: first
the words, then the inner nodes. A `PaddedForest` lists the inner nodes in rows of equal width, each after the
rows of its children, whose slots are in `left` and `right`. For ((all pets) walk):

    words   slot 0: all   slot 1: pets   slot 2: walk
    row 0   slot 3 = f(left 0, right 1)
    row 1   slot 4 = f(left 3, right 2)

So one row is one batched call of the composition function. Data with few distinct nodes comes as a
`WholeForest` instead, which has all of them in a few levels of known sizes.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_batching import custom_vmap
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray, Shaped

from tensornli.core.composition import Composition, Layer, Params, Terms
from tensornli.settings.config import Config
from tensornli.trees.forest import PaddedForest, WholeForest

Leaves = Float[Array, "leaves d"]
Nodes = Float[Array, "slots d"]
_TermsByRow = tuple[Float[Array, "rows d width"], ...]
_Residuals = tuple[Params, Nodes, _TermsByRow, PaddedForest]

_get_row = partial(lax.dynamic_index_in_dim, keepdims=False, allow_negative_indices=False)
_set_row = partial(lax.dynamic_update_index_in_dim, axis=0, allow_negative_indices=False)


@dataclass(frozen=True)
class TreeReader:
    """The sentence encoder of a tree network. `tags` is for the `init` of a `tagged` function."""

    function: Composition
    config: Config
    tags: int = 0

    @property
    def layer(self) -> Layer:
        config = self.config
        norm = config.layer_norm if self.function.activated else 0.0
        return Layer(self.function, config.activation, config.split_activation, norm=norm)

    def init(self, key: PRNGKeyArray) -> Params:
        d, tags = self.config.word_dim, {"tags": self.tags} if self.function.tagged else {}
        return self.function.draw(key, d, d, self.config, **tags)

    def size(self) -> int:
        return self.config.word_dim

    def read(
        self, params: Params, leaves: Leaves, forest: PaddedForest | WholeForest, plain_autodiff: bool = False
    ) -> tuple[Float[Array, "roots size"], Float[Array, "roots"]]:
        """The vector of each root, and its unsupervised loss, which here is zero."""
        nodes = evaluate_forest(self.layer, params, leaves, forest, plain_autodiff)
        return take(nodes, jnp.asarray(forest.roots)), jnp.zeros(len(forest.roots))


def evaluate_forest(
    layer: Layer,
    params: Params,
    leaves: Leaves,
    forest: PaddedForest | WholeForest,
    plain_autodiff: bool = False,
) -> Nodes:
    """The vector in every slot of the forest, given those of its words.

    With `plain_autodiff`, JAX differentiates the loop over all the rows, so every transformation works.
    Without it, a CPU skips the padding rows and less is stored, but only reverse mode is defined.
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
    return _visit_used_rows(layer, params, leaves, forest._replace(used=largest_under_vmap(forest.used)))


def _visit_rows(
    layer: Layer, params: Params, leaves: Leaves, forest: PaddedForest, count: Int[ArrayLike, ""]
) -> tuple[Nodes, _TermsByRow]:
    """Computes the first `count` rows. It also returns their terms, for the backward pass."""
    rows, width = forest.left.shape

    def step(row: Array, carried: tuple[Nodes, _TermsByRow]) -> tuple[Nodes, _TermsByRow]:
        nodes, saved = carried
        terms = _row_function(layer, forest, row)(params, *_children(nodes, forest, row))
        nodes = lax.dynamic_update_slice_in_dim(nodes, layer.activate(terms).T, len(leaves) + row * width, 0)
        return nodes, tuple(_set_row(kept, term, row) for kept, term in zip(saved, terms, strict=True))

    nodes = jnp.pad(leaves, ((0, rows * width), (0, 0)))
    terms = jax.eval_shape(_row_function(layer, forest, 0), params, *_children(nodes, forest, 0))
    blank = tuple(jnp.zeros((rows, *each.shape), each.dtype) for each in terms)
    return lax.fori_loop(0, count, step, (nodes, blank))


def _row_function(layer: Layer, forest: PaddedForest, row: Array | int) -> Callable[..., Terms]:
    """`layer.columns`, with this row's tags filled in."""
    tags = () if forest.tags is None else (_get_row(forest.tags, row),)
    return lambda params, left, right: layer.columns(params, left, right, *tags)


def _children(nodes: Nodes, forest: PaddedForest, row: Array | int) -> list[Float[Array, "d width"]]:
    return [take(nodes, _get_row(each, row)).T for each in (forest.left, forest.right)]


# The rest of this file is for speed.


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _visit_used_rows(layer: Layer, params: Params, leaves: Leaves, forest: PaddedForest) -> Nodes:
    return _forward(layer, params, leaves, forest)[0]


def _forward(layer: Layer, params: Params, leaves: Leaves, forest: PaddedForest) -> tuple[Nodes, _Residuals]:
    nodes, terms = _over_needed_rows(forest, partial(_visit_rows, layer, params, leaves, forest))
    return nodes, (params, nodes, terms, forest)


def _backward(layer: Layer, residuals: _Residuals, grad_nodes: Nodes) -> tuple[Params, Leaves, None]:
    """Visits the rows in reverse, and has JAX differentiate each, so a new function needs no derivative.

    Differentiating the loop itself would need a fixed number of rows, padding included, and would store each
    row's outer products. With the terms saved, the compiler drops the forward products that `jax.vjp` traces.
    """
    params, nodes, terms, forest = residuals
    leaves, width = len(forest.words), forest.left.shape[1]
    slots = jnp.concatenate([forest.left, forest.right], axis=1)

    def step(count: Int[ArrayLike, ""], done: Array, grads: tuple[Params, Nodes]) -> tuple[Params, Nodes]:
        grad_params, grad_nodes = grads
        row = jnp.subtract(count, 1 + done)
        _, through_activation = jax.vjp(layer.activate, tuple(_get_row(each, row) for each in terms))
        _, through_terms = jax.vjp(_row_function(layer, forest, row), params, *_children(nodes, forest, row))
        error = lax.dynamic_slice_in_dim(grad_nodes, leaves + row * width, width)
        to_params, to_left, to_right = through_terms(*through_activation(error.T))
        grad_nodes = grad_nodes.at[_get_row(slots, row)].add(
            jnp.concatenate([to_left.T, to_right.T]), mode="promise_in_bounds", wrap_negative_indices=False
        )
        return jax.tree.map(jnp.add, grad_params, flattened(to_params)), grad_nodes

    start = (jax.tree.map(jnp.zeros_like, flattened(params)), grad_nodes)
    grad_params, grad_nodes = _over_needed_rows(
        forest, lambda n: lax.fori_loop(0, n, partial(step, n), start)
    )
    return shaped_like(params, grad_params), grad_nodes[:leaves], None


_visit_used_rows.defvjp(_forward, _backward)


def _over_needed_rows(forest: PaddedForest, loop: Callable[[Int[ArrayLike, ""]], Any]) -> Any:
    """`loop(count)` over the rows in use or, on an accelerator, over all of them.

    There, a loop whose length is known only at run time would wait for the host at every turn.
    """
    return lax.platform_dependent(cpu=lambda: loop(forest.used), default=lambda: loop(len(forest.left)))


@custom_vmap
def largest_under_vmap(count: Int[Array, ""]) -> Int[Array, ""]:
    """`count` itself or, under a `vmap` over seeds, the maximum over the seeds.

    A loop whose length differed between seeds would copy its buffers at every step.
    """
    return count


@largest_under_vmap.def_vmap
def _largest(seeds: int, batched: list[bool], counts: Int[Array, "seeds"]) -> tuple[Int[Array, ""], bool]:
    return largest_under_vmap(counts.max()), False


def take(rows: Shaped[Array, "rows ..."], indices: Int[ArrayLike, "..."]) -> Shaped[Array, "..."]:
    """`rows[indices]` without a bounds check, for indices that were checked on the host."""
    return rows.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


def flattened(tree: Params) -> Params:
    """Ravels every array. On a CPU, arithmetic over a short last axis is several times slower."""
    return jax.tree.map(lambda array: array.ravel() if array.ndim > 1 else array, tree)


def shaped_like(like: Params, tree: Params) -> Params:
    """Undoes `flattened`."""
    return jax.tree.map(lambda model, flat: flat.reshape(model.shape), like, tree)
