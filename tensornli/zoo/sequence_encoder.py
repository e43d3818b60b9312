"""Encoders that read a sentence's words in order, with no tree."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray, Shaped

from tensornli.core.composition import Params
from tensornli.core.evaluator import largest_under_vmap, take
from tensornli.settings.config import Config
from tensornli.trees.word_batches import PaddedText
from tensornli.zoo.states import vector_and_loss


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
        words, mask = jnp.zeros((*shape, self.config.word_dim)), jnp.ones(shape, bool)
        vector, _ = jax.eval_shape(lambda key: self._read_one(self.init(key), words, mask), jax.random.key(0))
        return vector.shape[0]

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
