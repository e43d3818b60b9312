"""Running a composition function whose nodes hold a pytree, such as a TreeLSTM's output and cell.

The evaluator knows only one vector a node, so each state is packed into one.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PyTree

from tensornli.core.composition import Layer, Params, Terms
from tensornli.core.evaluator import Leaves, TreeReader, evaluate_forest, take
from tensornli.trees.forest import PaddedForest, WholeForest


@dataclass(frozen=True)
class StateLayer(Layer):
    """A layer over packed states, each with this pytree `structure` and arrays of these `shapes`.

    The function brings its own activations, so `activation` and `split` are not used.
    """

    structure: Any
    shapes: tuple[tuple[int, ...], ...]

    def pack(self, state: PyTree) -> Float[Array, "size n"]:
        """Flattens a state whose arrays have the nodes on their last axis."""
        return jnp.concatenate([each.reshape(-1, each.shape[-1]) for each in jax.tree.leaves(state)])

    def unpack(self, flat: Float[Array, "size n"]) -> PyTree:
        parts = jnp.split(flat, np.cumsum(list(map(math.prod, self.shapes)))[:-1])
        arrays = [part.reshape(*shape, -1) for part, shape in zip(parts, self.shapes, strict=True)]
        return jax.tree.unflatten(self.structure, arrays)

    def vector_columns(self) -> slice:
        """Where a node's vector lies in its packed state, or the whole state if the readout computes it."""
        arrays = [jnp.zeros(shape) for shape in self.shapes]
        state = jax.tree.unflatten(self.structure, arrays)
        vector = self.function.readout(state) if self.function.readout else state
        start = 0
        for each in arrays:
            if each is vector:
                return slice(start, start + each.size)
            start += each.size
        return slice(None)

    def columns(
        self, params: Params, x: Float[Array, "d n"], y: Float[Array, "d n"], *tags: Int[Array, "n"]
    ) -> Terms:
        apply: Callable[..., Any] = partial(self.function.apply, params)
        if not self.function.trailing_axes:
            apply = jax.vmap(apply, in_axes=-1, out_axes=-1)
        return (self.pack(apply(self.unpack(x), self.unpack(y), *tags)),)

    def activate(self, terms: Terms) -> Float[Array, "k *n"]:
        return terms[0]


@dataclass(frozen=True)
class StateReader(TreeReader):
    """The sentence encoder for a `Composition` that has a `leaf`."""

    @property
    def word_extra(self) -> int:
        return self.function.word_extra(self.config.word_dim) if self.function.word_extra else 0

    def size(self) -> int:
        def vector_of_a_word(key: Array) -> Array:
            word = jnp.zeros(self.config.word_dim + self.word_extra)
            return vector_and_loss(self.function, self._leaf_state(self.init(key), word))[0]

        return jax.eval_shape(vector_of_a_word, jax.random.key(0)).shape[0]

    def read(
        self, params: Params, leaves: Leaves, forest: PaddedForest | WholeForest, plain_autodiff: bool = False
    ) -> tuple[Float[Array, "roots size"], Float[Array, "roots"]]:
        layer, states = self.pack_leaves(params, leaves)
        nodes = evaluate_forest(layer, params, states, forest, plain_autodiff)
        return self.read_out(layer, take(nodes, jnp.asarray(forest.roots)))

    def pack_leaves(self, params: Params, leaves: Leaves) -> tuple[StateLayer, Float[Array, "leaves size"]]:
        """The layer for this function's states, and the packed state of each word."""
        states = jax.vmap(partial(self._leaf_state, params), out_axes=-1)(leaves)
        arrays, structure = jax.tree.flatten(states)
        shapes = tuple(each.shape[:-1] for each in arrays)
        layer = StateLayer(self.function, activation="", split=False, structure=structure, shapes=shapes)
        return layer, layer.pack(states).T

    def read_out(
        self, layer: StateLayer, roots: Float[Array, "roots packed"]
    ) -> tuple[Float[Array, "roots size"], Float[Array, "roots"]]:
        return jax.vmap(partial(vector_and_loss, self.function), in_axes=-1)(layer.unpack(roots.T))

    def _leaf_state(self, params: Params, word: Float[Array, "width"]) -> PyTree:
        assert self.function.leaf
        parts = jnp.split(word, [self.config.word_dim]) if self.word_extra else [word]
        return self.function.leaf(params, *parts)


def vector_and_loss(function: Any, state: PyTree) -> tuple[Float[Array, "size"], Float[Array, ""]]:
    """Applies the optional `readout` and `loss` of a `Composition` or an `Encoder` to a sentence's state."""
    vector = function.readout(state) if function.readout else state
    return vector, function.loss(state) if function.loss else jnp.zeros((), vector.dtype)
