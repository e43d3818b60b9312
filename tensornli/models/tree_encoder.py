"""A composition function over batches of trees, whether its state is one vector or a pytree."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from tensornli.data.batching.whole_forest import WholeForest
from tensornli.models.composition import Composition, Layer, Params, Terms
from tensornli.models.tree_evaluator import evaluate_forest, take
from tensornli.settings.config import Config
from tensornli.trees.forest import PaddedForest


@dataclass(frozen=True)
class StateLayer(Layer):
    """Lays a pytree state out as one vector, which is all that the evaluator knows."""

    structure: Any
    shapes: tuple[tuple[int, ...], ...]

    def pack(self, state: Any) -> Float[Array, "size n"]:
        """From a state whose arrays have the nodes on their last axis."""
        return jnp.concatenate([each.reshape(-1, each.shape[-1]) for each in jax.tree.leaves(state)])

    def unpack(self, flat: Float[Array, "size n"]) -> Any:
        parts = jnp.split(flat, np.cumsum(list(map(math.prod, self.shapes)))[:-1])
        arrays = [part.reshape(*shape, -1) for part, shape in zip(parts, self.shapes, strict=True)]
        return jax.tree.unflatten(self.structure, arrays)

    def columns(self, params: Params, left: Array, right: Array, *tags: Int[Array, "n"]) -> Terms:
        apply = self.function.apply
        if not self.function.trailing_axes:
            apply = jax.vmap(apply, (None, -1, -1, *[0] * len(tags)), -1)
        return (self.pack(apply(params, self.unpack(left), self.unpack(right), *tags)),)

    def activate(self, terms: Terms) -> Float[Array, "size n"]:
        return terms[0]


@dataclass(frozen=True)
class TreeReader:
    """`tags` is the number of kinds of node, for a function that tells them apart."""

    function: Composition
    config: Config
    tags: int

    @property
    def layer(self) -> Layer:
        """For a function whose state is one vector."""
        return Layer(self.function, self.config.activation, self.config.split_activation)

    @property
    def word_extra(self) -> int:
        """How many values of its own each word has, besides its vector."""
        return self.function.word_extra(self.config.word_dim) if self.function.word_extra else 0

    def init(self, key: PRNGKeyArray) -> Params:
        d = self.config.word_dim
        return self.function.draw(
            key, d, d, self.config, **({"tags": self.tags} if self.function.tagged else {})
        )

    def size(self) -> int:
        """That of a phrase's vector."""
        if not self.function.leaf:
            return self.config.word_dim
        word = jnp.zeros(self.config.word_dim + self.word_extra)
        like = jax.eval_shape(lambda key: self._read_out(self._leaf(self.init(key), word)), jax.random.key(0))
        return like[0].shape[0]

    def read(
        self,
        params: Params,
        leaves: Float[Array, "leaves d"],
        forest: PaddedForest | WholeForest,
        plain_autodiff: bool = False,
    ) -> tuple[Float[Array, "roots size"], Float[Array, "roots"]]:
        """The vector and the own cost of each root."""
        roots = jnp.asarray(forest.roots)
        if not self.function.leaf:
            nodes = evaluate_forest(self.layer, params, leaves, forest, plain_autodiff)
            return take(nodes, roots), jnp.zeros(len(roots))
        states = jax.vmap(self._leaf, (None, 0), -1)(params, leaves)
        arrays, structure = jax.tree.flatten(states)
        layer = StateLayer(self.function, "", False, structure, tuple(each.shape[:-1] for each in arrays))
        found = take(evaluate_forest(layer, params, layer.pack(states).T, forest, plain_autodiff), roots)
        return jax.vmap(self._read_out, -1)(layer.unpack(found.T))

    def _leaf(self, params: Params, word: Float[Array, "d"]) -> Any:
        assert self.function.leaf
        return self.function.leaf(
            params, *(jnp.split(word, [self.config.word_dim]) if self.word_extra else [word])
        )

    def _read_out(self, state: Any) -> tuple[Float[Array, "size"], Float[Array, ""]]:
        vector = self.function.readout(state) if self.function.readout else state
        return vector, self.function.loss(state) if self.function.loss else jnp.zeros((), vector.dtype)
