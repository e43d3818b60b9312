"""The one evaluator that runs a composition function over a padded forest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from tensornli.forest import PaddedForest
from tensornli.models.composition import Params

Compose = Callable[[Params, Array, Array], Array]
Nodes = Float[Array, "slots d"]
_Saved = tuple[Params, Nodes, PaddedForest]


def node_vectors(
    compose: Compose, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest
) -> Nodes:
    """The vector in every slot of `forest`, given those of its words. Padded rows hold zeros."""
    return _evaluate(compose, params, leaves, jax.tree.map(jnp.asarray, forest))


def _row(
    compose: Compose, forest: PaddedForest, row: Array, params: Params, left: Nodes, right: Nodes
) -> Float[Array, "width d"]:
    parents = jax.vmap(compose, (None, 0, 0))(params, left, right)
    return jnp.where(forest.mask[row][:, None], parents, 0)


def _forward(
    compose: Compose, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest
) -> tuple[Nodes, _Saved]:
    rows, width = forest.left.shape

    def step(row: Array, nodes: Nodes) -> Nodes:
        parents = _row(compose, forest, row, params, nodes[forest.left[row]], nodes[forest.right[row]])
        return lax.dynamic_update_slice_in_dim(nodes, parents, len(leaves) + row * width, axis=0)

    nodes = lax.fori_loop(0, forest.used, step, jnp.pad(leaves, ((0, rows * width), (0, 0))))
    return nodes, (params, nodes, forest)


def _backward(compose: Compose, saved: _Saved, grad_nodes: Nodes) -> tuple[Params, Nodes, None]:
    """Visits the rows in reverse; JAX differentiates each.

    Differentiating the loop itself would need a fixed number of rows, padding included, and would
    add a whole buffer of gradients at each, which is quadratic in the depth of a tree.
    """
    params, nodes, forest = saved
    leaves, width = len(forest.words), forest.left.shape[1]

    def step(done: Array, grads: tuple[Params, Nodes]) -> tuple[Params, Nodes]:
        grad_params, grad_nodes = grads
        row = forest.used - 1 - done
        left, right = forest.left[row], forest.right[row]
        _, pull_back = jax.vjp(partial(_row, compose, forest, row), params, nodes[left], nodes[right])
        own, to_left, to_right = pull_back(lax.dynamic_slice_in_dim(grad_nodes, leaves + row * width, width))
        grad_nodes = grad_nodes.at[jnp.concatenate([left, right])].add(jnp.concatenate([to_left, to_right]))
        return jax.tree.map(jnp.add, grad_params, own), grad_nodes

    start = (jax.tree.map(jnp.zeros_like, params), grad_nodes)
    grad_params, grad_nodes = lax.fori_loop(0, forest.used, step, start)
    return grad_params, grad_nodes[:leaves], None


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _evaluate(
    compose: Compose, params: Params, leaves: Float[Array, "leaves d"], forest: PaddedForest
) -> Nodes:
    return _forward(compose, params, leaves, forest)[0]


_evaluate.defvjp(_forward, _backward)
