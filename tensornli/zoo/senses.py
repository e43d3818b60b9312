"""Several senses for each word, among which its context chooses (Cheng and Kartsaklis 2015)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from tensornli.core.composition import Params, glorot
from tensornli.core.evaluator import take
from tensornli.core.network import Classifier, Scalar, SentenceVectors, uniform, word_dropout
from tensornli.settings.config import Scalars
from tensornli.trees.batch import Batch


@dataclass(frozen=True)
class ClassifierWithSenses(Classifier):
    """A network in which each word has `config.senses` senses, in front of any encoder."""

    @property
    def has_unsupervised_loss(self) -> bool:
        return True

    @partial(jax.jit, static_argnums=0)
    def init(self, key: PRNGKeyArray) -> Params:
        """Adds each sense's centre of contexts and offset from the word's vector, and a sentence scorer."""
        config, keys = self.config, jax.random.split(jax.random.fold_in(key, 5), 3)
        shape = (self.embedding.words, config.senses, config.word_dim)
        centres, offsets = (uniform(each, shape, config.embedding_scale / 10) for each in keys[:2])
        plausibility = glorot(keys[2], 1, self.reader.size())[0]
        senses = {"centres": centres, "offsets": offsets, "plausibility": plausibility}
        return super().init(key) | {"senses": senses}

    def leaves(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> Float[Array, "leaves w"]:
        return self._senses(params, batch, key)[0]

    def encode(self, params: Params, batch: Batch, key: PRNGKeyArray | None = None) -> SentenceVectors:
        leaves, clustering_loss = self._senses(params, batch, key)
        vectors, losses = self.reader.read(params["compose"], leaves, batch.forest, self.plain_autodiff)
        return SentenceVectors(vectors, self.mean_over_sentences(losses, batch) + clustering_loss)

    def pretraining_loss(self, params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Scalar, Scalar]:
        """Adds max(0, 1 − f(s) + f(s′)): a sentence s should score above its scrambled form s′."""
        read = partial(self.reader.read, params["compose"])
        leaves, clustering_loss = self._senses(params, batch, key)
        vectors, losses = read(leaves, batch.forest, self.plain_autodiff)
        order = scramble(jnp.asarray(batch.forest.owners), key)
        scrambled, _ = read(self.leaves(params, batch, key)[order], batch.forest, self.plain_autodiff)
        hinges = jax.nn.relu(1 - (vectors - scrambled) @ params["senses"]["plausibility"])
        mean = self.mean_over_sentences(losses, batch) + self.mean_over_sentences(hinges, batch)
        return mean + self.config.own_cost * clustering_loss, mean * batch.mask.sum()

    def penalty(self, params: Params, training_pairs: Int[ArrayLike, ""], scalars: Scalars) -> Scalar:
        """Spares the scorer, and the centres, of which only the direction counts."""
        return super().penalty(params | {"senses": params["senses"]["offsets"]}, training_pairs, scalars)

    def _senses(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None
    ) -> tuple[Float[Array, "leaves w"], Scalar]:
        words, owners = word_dropout(batch, key), jnp.asarray(batch.forest.owners)
        vectors, loss = choose_senses(params["senses"], words, self.embedding.apply(params, words), owners)
        return self.embedding.with_extras(params, words, vectors), loss


def choose_senses(
    params: Params, words: Int[Array, "leaves"], main: Float[Array, "leaves d"], owners: Int[Array, "leaves"]
) -> tuple[Float[Array, "leaves d"], Scalar]:
    """Picks the sense whose centre is nearest, by cosine, to the mean of the sentence's other words.

    `owners` has the number of each word's sentence, or -1 for padding. It returns each word's `main` vector
    plus its sense's offset, and the k-means loss, which draws the chosen centres towards their contexts.
    """
    real = (owners >= 0).astype(main.dtype)
    sums, counts = (jax.ops.segment_sum(x, owners, len(words))[owners] for x in (main, real))
    contexts = (sums - main) / jnp.maximum(counts - 1, 1)[:, None]
    centres = take(jnp.asarray(params["centres"]), words)
    products = jnp.sum(centres * contexts[:, None], axis=2)
    nearness = products * jax.lax.rsqrt(jnp.sum(centres**2, axis=2) + 1e-12)
    chosen = jax.nn.one_hot(nearness.argmax(axis=1), nearness.shape[1])[..., None]
    distances = jnp.sum((jnp.sum(chosen * centres, axis=1) - contexts) ** 2, axis=1)
    offsets = jnp.sum(chosen * take(jnp.asarray(params["offsets"]), words), axis=1)
    return main + offsets, distances @ real / real.sum()


def scramble(owners: Int[Array, "leaves"], key: PRNGKeyArray) -> Int[Array, "leaves"]:
    """Draws a permutation that shuffles the words within each sentence."""
    noise = jax.random.uniform(key, owners.shape)
    return jnp.zeros_like(owners).at[jnp.argsort(owners, stable=True)].set(jnp.lexsort((noise, owners)))
