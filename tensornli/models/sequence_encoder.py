"""Encoders that read a sentence's words in order, with no tree."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from tensornli.data.batching.word_batches import PaddedText
from tensornli.models.composition import Params
from tensornli.models.tree_evaluator import largest_under_vmap, take
from tensornli.settings.config import Config


@dataclass(frozen=True)
class Encoder:
    """A way to read one sentence. Batching is vmap's job.

    Attributes:
        init: `init(key, d)` draws parameters for word vectors of size `d`.
        apply: `apply(params, words, mask)` gives the sentence's vector, of any size. `words` is
            `[t, d]`, and `mask` is true for the words and false for the padding after them.
        settings: Fields of `Config` that `init` also takes, by keyword.
        documents: `words` is `[sentences, t, d]` instead, and `mask` likewise.
        readout: If `apply` gives more than the vector: the vector, from that.
        loss: A cost of its own, from the same. Pretraining lowers it, and training adds it.
        joins: For an encoder that builds a tree: where it joined neighbours, step by step.
    """

    init: Callable[..., Params]
    apply: Callable[[Params, Array, Array], Any]
    settings: tuple[str, ...] = ()
    documents: bool = False
    readout: Callable[[Any], Array] | None = None
    loss: Callable[[Any], Array] | None = None
    joins: Callable[[Any], Array] | None = None


def recurrent(
    init: Callable[..., Params],
    step: Callable[..., tuple[Array, ...]],
    parts: int = 1,
    settings: tuple[str, ...] = (),
) -> Encoder:
    """From `step(params, state, word)`. The state is `parts` vectors, from zero; the last is the output."""

    def apply(params: Params, words: Float[Array, "t d"], mask: Bool[Array, "t"]) -> Float[Array, "d"]:
        def visit(state: tuple[Array, ...], item: tuple[Array, Array]) -> tuple[tuple[Array, ...], None]:
            word, real = item
            return jax.tree.map(
                lambda new, old: jnp.where(real, new, old), step(params, state, word), state
            ), None

        return jax.lax.scan(visit, (jnp.zeros_like(words[0]),) * parts, (words, mask))[0][-1]

    return Encoder(init, apply, settings)


@dataclass(frozen=True)
class SequenceReader:
    """An `Encoder` over batches."""

    function: Encoder
    config: Config
    word_extra = 0

    def init(self, key: PRNGKeyArray) -> Params:
        settings = {name: getattr(self.config, name) for name in self.function.settings}
        return self.function.init(key, self.config.word_dim, **settings)

    def size(self) -> int:
        """That of a sentence's vector."""
        shape = (1, 1) if self.function.documents else (1,)
        words, mask = jnp.zeros((*shape, self.config.word_dim)), jnp.ones(shape, bool)
        return jax.eval_shape(lambda key: self._one(self.init(key), words, mask)[0], jax.random.key(0)).shape[
            0
        ]

    def read(
        self, params: Params, leaves: Float[Array, "leaves d"], text: PaddedText, plain_autodiff: bool = True
    ) -> tuple[Float[Array, "roots size"], Float[Array, "roots"]]:
        """The vector and the own cost of each root. JAX always differentiates this itself."""
        vectors, costs = self.map_texts(lambda words, mask: self._one(params, words, mask), leaves, text)
        return vectors, costs

    def map_texts(
        self, function: Callable[[Array, Array], Any], leaves: Float[Array, "leaves d"], text: PaddedText
    ) -> Any:
        """`function(words, mask)` for each root. Each distinct text of the batch is read once."""
        parts = jnp.split(leaves, np.cumsum([mask.size for mask in text.masks])[:-1])
        groups = [
            (words.reshape(*mask.shape, -1), jnp.asarray(mask))
            for words, mask in zip(parts, text.masks, strict=True)
        ]
        long = [] if text.long is None else [_one_at_a_time(function, *groups.pop(), jnp.asarray(text.long))]
        found = [jax.vmap(function)(words, mask) for words, mask in groups] + long
        return jax.tree.map(lambda *each: take(jnp.concatenate(each), jnp.asarray(text.roots)), *found)

    def _one(
        self, params: Params, words: Array, mask: Array
    ) -> tuple[Float[Array, "size"], Float[Array, ""]]:
        function = self.function
        result = function.apply(params, words, mask)
        vector = function.readout(result) if function.readout else result
        return vector, function.loss(result) if function.loss else jnp.zeros((), vector.dtype)


def _one_at_a_time(
    function: Callable[[Array, Array], Any],
    words: Float[Array, "texts t d"],
    masks: Bool[Array, "texts t"],
    taken: Bool[Array, "texts"],
) -> Any:
    """Reads long texts in the memory of one, and gives zeros for the places that are not taken."""
    blank = jax.tree.map(jnp.zeros_like, jax.eval_shape(function, words[0], masks[0]))

    def read(place: tuple[Array, Array, Array]) -> Any:
        own_words, mask, needed = place
        return jax.lax.cond(needed, jax.checkpoint(function), lambda *_: blank, own_words, mask)

    return jax.lax.map(read, (words, masks, jnp.arange(len(taken)) < largest_under_vmap(taken.sum())))
