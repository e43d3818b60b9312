"""Encoders that read a sentence's words in order, with no tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, Shaped

from tensornli.core.composition import Params
from tensornli.core.evaluator import largest_under_vmap, take
from tensornli.runs.input_form import DocumentInput, InputForm, WordInput
from tensornli.settings.config import Config
from tensornli.trees.word_batches import PaddedText

State = tuple[Array, ...]  # Of a recurrent cell.


@dataclass(frozen=True)
class Encoder:
    """A function from a sentence's word vectors to one vector, written for one sentence.

    Only `init` and `apply` are needed. `register_model` makes a model of it.

    Attributes:
        init: `init(key, d)` draws parameters for word vectors of size `d`.
        apply: `apply(params, words, mask)` gives the sentence's vector, of any size. `words` is
            `[t, d]`, and `mask` is true for the words and false for the padding after them.
        settings: Fields of `Config` that `init` also takes, by keyword.
        documents: `words` is `[sentences, t, d]` instead, and `mask` likewise.
        readout: If `apply` gives more than the vector: the vector, from that.
        loss: A cost of its own, from the same. Pretraining lowers it, and training adds it.
        joins: For an encoder that builds a tree: from the same, where it joined neighbours, step by step.
        patched: For an encoder with a state after each word: `patched(params, words, mask, replaced, new)`
            gives the vector of each such state, where those marked in `replaced` are taken from `new`. The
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


def recurrent(
    init: Callable[..., Params],
    step: Callable[..., tuple[Array, ...]],
    parts: int = 1,
    settings: tuple[str, ...] = (),
) -> Encoder:
    """Makes an encoder of a recurrent cell.

    Args:
        init: `init(key, d)` draws the cell's parameters.
        step: `step(params, state, word)` gives the next state, which is a tuple of vectors of size `d`.
        parts: How many vectors the state has. They start at zero.
        settings: Fields of `Config` that `init` also takes, by keyword.

    Returns:
        The encoder that gives the last vector of the state after the last word.
    """

    def advance(params: Params, state: State, word: Float[Array, "d"], real: Bool[Array, ""]) -> State:
        return jax.tree.map(lambda new, old: jnp.where(real, new, old), step(params, state, word), state)

    def apply(params: Params, words: Float[Array, "t d"], mask: Bool[Array, "t"]) -> Float[Array, "d"]:
        start = (jnp.zeros_like(words[0]),) * parts
        state, _ = jax.lax.scan(
            lambda state, item: (advance(params, state, *item), None), start, (words, mask)
        )
        return state[-1]

    def patched(
        params: Params,
        words: Float[Array, "t d"],
        mask: Bool[Array, "t"],
        replaced: Bool[Array, "t"],
        new: Float[Array, "t d"],
    ) -> Float[Array, "t d"]:
        def visit(state: State, item: tuple[Array, ...]) -> tuple[State, Array]:
            word, real, is_replaced, replacement = item
            *memory, vector = advance(params, state, word, real)
            vector = jnp.where(is_replaced, replacement, vector)
            return (*memory, vector), vector

        return jax.lax.scan(visit, (jnp.zeros_like(words[0]),) * parts, (words, mask, replaced, new))[1]

    return Encoder(init, apply, settings, patched=patched)


@dataclass(frozen=True)
class SequenceReader:
    """Runs an `Encoder` over a batch. It has the interface of `TreeReader`."""

    function: Encoder
    config: Config
    word_extra = 0
    grouped = False

    @property
    def has_phrases(self) -> bool:
        """Whether a patch can name a phrase, which then stands for the state after its last word."""
        return self.function.patched is not None

    @property
    def input_form(self) -> InputForm:
        """How the encoder wants its data."""
        return DocumentInput(self.config) if self.function.documents else WordInput(self.config)

    def init(self, key: PRNGKeyArray) -> Params:
        """Draws the encoder's parameters."""
        settings = {name: getattr(self.config, name) for name in self.function.settings}
        return self.function.init(key, self.config.word_dim, **settings)

    def size(self) -> int:
        """Gives the size of a sentence's vector."""
        shape = (1, 1) if self.function.documents else (1,)
        words, mask = jnp.zeros((*shape, self.config.word_dim)), jnp.ones(shape, bool)
        vector, _ = jax.eval_shape(lambda key: self._read_one(self.init(key), words, mask), jax.random.key(0))
        return vector.shape[0]

    def read(
        self, params: Params, leaves: Float[Array, "leaves d"], text: PaddedText, plain_autodiff: bool = True
    ) -> tuple[Float[Array, "roots size"], Float[Array, "roots"]]:
        """Gives the vector and the own cost of each root. JAX always differentiates this itself."""
        return self.map_texts(partial(self._read_one, params), leaves, text)

    def read_patched(
        self,
        params: Params,
        leaves: Float[Array, "leaves d"],
        text: PaddedText,
        patches: Sequence[tuple[Int[Array, "n"], Float[Array, "n d"]]],
        watched: Int[Array, "n"],
    ) -> tuple[Float[Array, "roots size"], Float[Array, "n d"]]:
        """Does what `TreeReader.read_patched` does. A slot is a word's place among the leaves."""
        replaced, new = jnp.zeros(len(leaves), bool), leaves
        for slots, vectors in patches:
            replaced, new = replaced.at[slots].set(True), new.at[slots].set(vectors)
        if not self.function.patched:
            return self.read(params, new, text)[0], take(new, watched)
        read_group = jax.vmap(partial(self.function.patched, params))
        words, flags, values = (_by_group(each, text) for each in (leaves, replaced, new))
        states = list(map(read_group, words, text.masks, flags, values))
        after_last_words = jnp.concatenate([each[:, -1] for each in states])
        after_each_word = jnp.concatenate([jax.lax.collapse(each, 0, 2) for each in states])
        return take(after_last_words, text.roots), take(after_each_word, watched)

    def map_texts(
        self, function: Callable[[Array, Array], Any], leaves: Float[Array, "leaves d"], text: PaddedText
    ) -> Any:
        """Gives `function(words, mask)` for each root, stacked. Each distinct text is read only once."""
        groups = list(zip(_by_group(leaves, text), map(jnp.asarray, text.masks), strict=True))
        of_long_texts = []
        if text.long is not None:
            of_long_texts.append(_one_at_a_time(function, *groups.pop(), jnp.asarray(text.long)))
        found = [jax.vmap(function)(words, mask) for words, mask in groups] + of_long_texts
        return jax.tree.map(lambda *each: take(jnp.concatenate(each), jnp.asarray(text.roots)), *found)

    def _read_one(
        self, params: Params, words: Float[Array, "*text d"], mask: Bool[Array, "*text"]
    ) -> tuple[Float[Array, "size"], Float[Array, ""]]:
        function = self.function
        result = function.apply(params, words, mask)
        vector = function.readout(result) if function.readout else result
        return vector, function.loss(result) if function.loss else jnp.zeros((), vector.dtype)


def _by_group(values: Shaped[Array, "leaves ..."], text: PaddedText) -> list[Array]:
    """Lays out a value for each word in the shapes of the text's groups."""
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
    """Reads long texts in the memory of one, and gives zeros for the places that are not taken."""
    blank = jax.tree.map(jnp.zeros_like, jax.eval_shape(function, words[0], masks[0]))

    def read(place: tuple[Array, Array, Array]) -> Any:
        own_words, mask, needed = place
        return jax.lax.cond(needed, jax.checkpoint(function), lambda *_: blank, own_words, mask)

    return jax.lax.map(read, (words, masks, jnp.arange(len(taken)) < largest_under_vmap(taken.sum())))
