"""The two kinds of sentence encoder that the thesis's `TreeReader` does not cover.

`StateReader` runs a composition function whose nodes hold a pytree, such as a TreeLSTM's output and cell. The
evaluator knows only one vector a node, so each state is packed into one. `SequenceReader` runs an `Encoder`,
which reads the words in order, with no tree.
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
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, PyTree, Shaped

from tensornli.core.composition import Layer, Params, Terms
from tensornli.core.evaluator import Leaves, TreeReader, evaluate_forest, largest_under_vmap, take
from tensornli.settings.config import Config
from tensornli.trees.forest import PaddedForest, WholeForest
from tensornli.trees.word_batches import PaddedText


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

    def activate(self, terms: Terms, axis: int = 0) -> Float[Array, "k *n"]:
        return terms[0]


@dataclass(frozen=True)
class StateReader(TreeReader):
    """The sentence encoder for a `Composition` that has a `leaf`."""

    @property
    def word_extra(self) -> int:
        return self.function.word_extra(self.config.word_dim) if self.function.word_extra else 0

    def size(self) -> int:
        def vector_of_a_word() -> Array:
            word = jnp.zeros(self.config.word_dim + self.word_extra)
            return vector_and_loss(self.function, self._leaf_state(self.init(jax.random.key(0)), word))[0]

        return jax.eval_shape(vector_of_a_word).shape[0]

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


@dataclass(frozen=True)
class Encoder:
    """A function from a sentence's word vectors to one vector, written for one sentence.

    Only `init` and `apply` are needed. `register_model` makes a model of it.

    Attributes:
        init: `init(key, d)` draws parameters for word vectors of size `d`.
        apply: `apply(params, words, mask)` returns the sentence's vector, of any size. `words` is
            `[t, d]`, and `mask` is true for the words and false for the padding after them.
        settings: Fields of `Config` that `init` also takes, by keyword.
        documents: `words` is `[sentences, t, d]` instead, and `mask` likewise.
        readout: If `apply` returns more than the vector, this picks the vector out.
        loss: Returns an unsupervised loss from that result, such as a reconstruction error.
        joins: For an encoder that builds a tree, returns from that result the position of each join.
        patched: For an encoder with a state after each word: `patched(params, words, mask, replaced, new)`
            returns the vector of each such state, where those marked in `replaced` are taken from `new`. The
            last is the sentence's. Without it, a patch acts on a word's own vector.

    Examples:
        >>> def mean_of_words(params, words, mask):
        ...     return mask @ words / mask.sum()
        >>> bag_of_words = Encoder(lambda key, d: {}, mean_of_words)
    """

    init: Callable[..., Params]
    apply: Callable[[Params, Array, Array], Any]
    settings: tuple[str, ...] = ()
    documents: bool = False
    readout: Callable[[Any], Array] | None = None
    loss: Callable[[Any], Array] | None = None
    joins: Callable[[Any], Array] | None = None
    patched: Callable[[Params, Array, Array, Array, Array], Array] | None = None


@dataclass(frozen=True)
class SequenceReader:
    """The sentence encoder for an `Encoder`."""

    function: Encoder
    config: Config

    def init(self, key: PRNGKeyArray) -> Params:
        settings = {name: getattr(self.config, name) for name in self.function.settings}
        return self.function.init(key, self.config.word_dim, **settings)

    def size(self) -> int:
        shape = (1, 1) if self.function.documents else (1,)

        def vector_of_a_word() -> Array:
            words, mask = jnp.zeros((*shape, self.config.word_dim)), jnp.ones(shape, bool)
            return self._read_one(self.init(jax.random.key(0)), words, mask)[0]

        return jax.eval_shape(vector_of_a_word).shape[0]

    def read(
        self, params: Params, leaves: Float[Array, "leaves d"], text: PaddedText, plain_autodiff: bool = True
    ) -> tuple[Float[Array, "roots size"], Float[Array, "roots"]]:
        """The vector and the unsupervised loss of each root. This always uses plain autodiff."""
        return self.map_texts(partial(self._read_one, params), leaves, text)

    def map_texts(
        self, function: Callable[[Array, Array], Any], leaves: Float[Array, "leaves d"], text: PaddedText
    ) -> Any:
        """`function(words, mask)` for each root, stacked. Each distinct text is read only once."""
        groups = list(zip(by_group(leaves, text), map(jnp.asarray, text.masks), strict=True))
        of_long_texts = []
        if text.long is not None:
            of_long_texts.append(_one_at_a_time(function, *groups.pop(), jnp.asarray(text.long)))
        found = [jax.vmap(function)(words, mask) for words, mask in groups] + of_long_texts
        return jax.tree.map(lambda *each: take(jnp.concatenate(each), jnp.asarray(text.roots)), *found)

    def _read_one(
        self, params: Params, words: Float[Array, "*text d"], mask: Bool[Array, "*text"]
    ) -> tuple[Float[Array, "size"], Float[Array, ""]]:
        return vector_and_loss(self.function, self.function.apply(params, words, mask))


def by_group(values: Shaped[Array, "leaves ..."], text: PaddedText) -> list[Array]:
    """Splits a value for each word into the shapes of the batch's groups of texts."""
    parts = jnp.split(values, np.cumsum([mask.size for mask in text.masks])[:-1])
    return [
        part.reshape(*mask.shape, *values.shape[1:]) for part, mask in zip(parts, text.masks, strict=True)
    ]


def _one_at_a_time(
    function: Callable[[Array, Array], Any],
    words: Float[Array, "texts *text d"],
    masks: Bool[Array, "texts *text"],
    taken: Bool[Array, "texts"],
) -> Any:
    """Reads long texts one after another to save memory. A row that is not `taken` gets zeros."""
    blank = jax.tree.map(jnp.zeros_like, jax.eval_shape(function, words[0], masks[0]))

    def read(place: tuple[Array, Array, Array]) -> Any:
        own_words, mask, needed = place
        return jax.lax.cond(needed, jax.checkpoint(function), lambda *_: blank, own_words, mask)

    return jax.lax.map(read, (words, masks, jnp.arange(len(taken)) < largest_under_vmap(taken.sum())))
