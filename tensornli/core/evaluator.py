"""The evaluator that runs a composition function over a batch's forest.

Every node has a slot in one array of vectors: first the words, then the inner nodes. A `PaddedForest` has
those in rows of equal width, and a loop computes one row at a time. A `WholeForest` has a few levels of
known sizes, and needs no loop.

A composition function over batches of trees, whether its state is one vector or a pytree.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_batching import custom_vmap
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray, Shaped

from tensornli.core.composition import Composition, Layer, Params, Terms
from tensornli.runs.input_form import InputForm, TreeInput
from tensornli.settings.config import Config
from tensornli.trees.forest import PaddedForest, WholeForest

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


@dataclass(frozen=True)
class StateLayer(Layer):
    """A layer whose nodes have a pytree as their state. It packs each into one vector for the evaluator.

    The function brings its own activations, so `activation` and `split` are not used.

    Attributes:
        structure: The pytree structure of a state.
        shapes: The shape of each of its arrays, for one node.
    """

    structure: Any
    shapes: tuple[tuple[int, ...], ...]

    def pack(self, state: Any) -> Float[Array, "size n"]:
        """Flattens a state whose arrays have the nodes on their last axis."""
        return jnp.concatenate([each.reshape(-1, each.shape[-1]) for each in jax.tree.leaves(state)])

    def unpack(self, flat: Float[Array, "size n"]) -> Any:
        """Undoes `pack`."""
        parts = jnp.split(flat, np.cumsum(list(map(math.prod, self.shapes)))[:-1])
        arrays = [part.reshape(*shape, -1) for part, shape in zip(parts, self.shapes, strict=True)]
        return jax.tree.unflatten(self.structure, arrays)

    def vector_columns(self) -> slice:
        """Finds a node's vector in its packed state. If the readout computes it, it is the whole state."""
        arrays = [jnp.zeros(shape) for shape in self.shapes]
        state = jax.tree.unflatten(self.structure, arrays)
        vector = self.function.readout(state) if self.function.readout else state
        ends = np.cumsum([each.size for each in arrays]).tolist()
        places = (
            slice(end - each.size, end) for each, end in zip(arrays, ends, strict=True) if each is vector
        )
        return next(places, slice(None))

    def columns(
        self, params: Params, left: Float[Array, "d n"], right: Float[Array, "d n"], *tags: Int[Array, "n"]
    ) -> Terms:
        apply: Callable[..., Any] = partial(self.function.apply, params)
        if not self.function.trailing_axes:
            apply = jax.vmap(apply, in_axes=-1, out_axes=-1)
        return (self.pack(apply(self.unpack(left), self.unpack(right), *tags)),)

    def activate(self, terms: Terms) -> Float[Array, "k *n"]:
        return terms[0]


@dataclass(frozen=True)
class TreeReader:
    """Runs a `Composition` over a batch of trees.

    `joins` are the pairs of categories that have weights of their own, if the function is `tagged`.
    """

    function: Composition
    config: Config
    joins: tuple[str, ...]
    has_phrases = True

    @property
    def layer(self) -> Layer:
        """The function with its activation, if its state is one vector."""
        return Layer(self.function, self.config.activation, self.config.split_activation)

    @property
    def word_extra(self) -> int:
        """How many values of its own each word has, besides its vector."""
        return self.function.word_extra(self.config.word_dim) if self.function.word_extra else 0

    @property
    def grouped(self) -> bool:
        """Whether the function is faster on groups of nodes with a child in common."""
        return self.function.grouped is not None

    @property
    def input_form(self) -> InputForm:
        """How the function wants its data."""
        return TreeInput(self.config, self.joins if self.function.tagged else None, self.function.rules)

    def init(self, key: PRNGKeyArray) -> Params:
        """Draws the function's parameters."""
        d = self.config.word_dim
        if self.function.tagged:  # One more tag stands for all the other pairs of categories.
            return self.function.draw(key, d, d, self.config, tags=len(self.joins) + 1)
        return self.function.draw(key, d, d, self.config)

    def size(self) -> int:
        """Gives the size of a phrase's vector."""
        if not self.function.leaf:
            return self.config.word_dim
        word = jnp.zeros(self.config.word_dim + self.word_extra)
        vector, _ = jax.eval_shape(
            lambda key: self._vector_and_cost(self._leaf_state(self.init(key), word)), jax.random.key(0)
        )
        return vector.shape[0]

    def read(
        self,
        params: Params,
        leaves: Float[Array, "leaves width"],
        forest: PaddedForest | WholeForest,
        plain_autodiff: bool = False,
    ) -> tuple[Float[Array, "roots size"], Float[Array, "roots"]]:
        """Gives the vector and the own cost of each root. `plain_autodiff` is as for `evaluate_forest`."""
        roots = jnp.asarray(forest.roots)
        if not self.function.leaf:
            nodes = evaluate_forest(self.layer, params, leaves, forest, plain_autodiff)
            return take(nodes, roots), jnp.zeros(len(roots))
        layer, states = self._packed_leaves(params, leaves)
        nodes = evaluate_forest(layer, params, states, forest, plain_autodiff)
        return jax.vmap(self._vector_and_cost, in_axes=-1)(layer.unpack(take(nodes, roots).T))

    def read_patched(
        self,
        params: Params,
        leaves: Float[Array, "leaves width"],
        forest: PaddedForest,
        patches: Sequence[tuple[Int[Array, "n"], Float[Array, "n _"]]],
        watched: Int[Array, "n"],
    ) -> tuple[Float[Array, "roots size"], Float[Array, "n d"]]:
        """Gives the vector of each root and of each watched slot, when some slots have new vectors.

        A patched node becomes a new leaf, which its parent reads in its place. Of a pytree state, the
        rest stays.

        Args:
            params: The function's parameters.
            leaves: The input for each word.
            forest: Trees that share no node.
            patches: Slots with their new vectors, the lower nodes first.
            watched: The slots to report.
        """
        layer: Layer = self.layer
        if self.function.leaf:
            layer, leaves = self._packed_leaves(params, leaves)
        columns = layer.vector_columns() if isinstance(layer, StateLayer) else slice(None)
        nodes = evaluate_forest(layer, params, leaves, forest, plain_autodiff=True)
        moved = jnp.arange(len(nodes))  # Where each slot of the first forest is read from now.
        for slots, vectors in patches:
            states = take(nodes, moved[slots]).at[:, columns].set(vectors) if self.function.leaf else vectors
            leaves = jnp.concatenate([states, leaves])
            moved = (moved + len(slots)).at[slots].set(jnp.arange(len(slots)))
            children: dict[str, Any] = {"left": moved[forest.left], "right": moved[forest.right]}
            rewired = forest._replace(**children)
            nodes = evaluate_forest(layer, params, leaves, rewired, plain_autodiff=True)
        roots = take(nodes, moved[forest.roots])
        if isinstance(layer, StateLayer):
            roots, _ = jax.vmap(self._vector_and_cost, in_axes=-1)(layer.unpack(roots.T))
        return roots, take(nodes, moved[watched])[:, columns]

    def _packed_leaves(
        self, params: Params, leaves: Float[Array, "leaves width"]
    ) -> tuple[StateLayer, Float[Array, "leaves size"]]:
        states = jax.vmap(partial(self._leaf_state, params), out_axes=-1)(leaves)
        arrays, structure = jax.tree.flatten(states)
        shapes = tuple(each.shape[:-1] for each in arrays)
        layer = StateLayer(self.function, activation="", split=False, structure=structure, shapes=shapes)
        return layer, layer.pack(states).T

    def _leaf_state(self, params: Params, word: Float[Array, "width"]) -> Any:
        assert self.function.leaf
        if not self.word_extra:
            return self.function.leaf(params, word)
        vector, extra = jnp.split(word, [self.config.word_dim])
        return self.function.leaf(params, vector, extra)

    def _vector_and_cost(self, state: Any) -> tuple[Float[Array, "size"], Float[Array, ""]]:
        vector = self.function.readout(state) if self.function.readout else state
        return vector, self.function.loss(state) if self.function.loss else jnp.zeros((), vector.dtype)
