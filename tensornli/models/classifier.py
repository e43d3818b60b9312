"""The network of the thesis's Figure 5.1: one tree encoder for both sentences, a comparison, a softmax."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.config import Config, Scalars
from tensornli.data.batches import Batch
from tensornli.data.vocabulary import UNKNOWN
from tensornli.errors import unknown
from tensornli.forest import PaddedForest
from tensornli.models import multilabel
from tensornli.models.composition import COMPOSITIONS, Layer, Params, glorot
from tensornli.models.encoder import node_vectors, take
from tensornli.models.losses import LOSSES, is_bias, l1_penalty, l2_penalty


@dataclass(frozen=True)
class Classifier:
    """The shape of a network. It holds no weights, and its methods are pure functions of them."""

    config: Config
    words: int
    classes: int
    compose: Layer
    compare: Layer

    @classmethod
    def build(cls, config: Config, words: int, classes: int) -> Classifier:
        """The network for an embedding table of `words` rows and a softmax over `classes`."""
        for name in (config.composition, config.comparison):
            if name not in COMPOSITIONS:
                raise unknown("composition function", name, COMPOSITIONS)
        compose = Layer(COMPOSITIONS[config.composition], config.activation, config.split_activation)
        compare = Layer(COMPOSITIONS[config.comparison], config.compare_activation, config.split_activation)
        return cls(config, words, classes, compose, compare)

    @partial(jax.jit, static_argnums=0)
    def init(self, key: PRNGKeyArray) -> Params:
        """Fresh parameters. Biases and the unknown word's vector start at zero."""
        config, keys = self.config, jax.random.split(key, 5)
        d, k = config.word_dim, config.compare_dim
        outputs = len(multilabel.OUTPUTS) if config.head == "multilabel" else self.classes
        layers = {
            "compose": self.compose.function.draw(keys[0], d, d, config),
            "compare": self.compare.function.draw(keys[1], d, k, config),
            "softmax": {"w": glorot(keys[2], outputs, k), "b": jnp.zeros(outputs)},
        }
        if config.init_scale:
            leaves, structure = jax.tree.flatten_with_path(layers)
            layers = jax.tree.unflatten(
                structure,
                [
                    leaf if is_bias(path) else _uniform(own, leaf.shape, config.init_scale)
                    for own, (path, leaf) in zip(jax.random.split(keys[3], len(leaves)), leaves, strict=True)
                ],
            )
        embeddings = _uniform(keys[4], (self.words, d), config.embedding_scale)
        return layers | {"embeddings": embeddings.at[UNKNOWN].set(0)}

    def shapes(self) -> Params:
        """The shape and type of every parameter."""
        return jax.eval_shape(self.init, jax.random.key(0))

    def parameter_count(self) -> int:
        """The number of weights, biases and word vector entries."""
        return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(self.shapes()))

    def encode(self, params: Params, forest: PaddedForest) -> Float[Array, "trees d"]:
        """The vector at each root."""
        leaves = take(jnp.asarray(params["embeddings"]), jnp.asarray(forest.words))
        return take(node_vectors(self.compose, params["compose"], leaves, forest), jnp.asarray(forest.roots))

    def logits(
        self, params: Params, forest: PaddedForest, key: PRNGKeyArray | None = None
    ) -> Float[Array, "pairs classes"]:
        """The softmax's input for each pair. A key turns dropout on.

        Dropout acts on each pair's own copy of its sentence vectors, so sharing does not change it.
        """
        rate = self.config.dropout
        before, after = jax.random.split(key) if rate and key is not None else (None, None)
        premises, hypotheses = jnp.split(_dropout(self.encode(params, forest), rate, before), 2)
        features = self.compare.activate(self.compare.columns(params["compare"], premises.T, hypotheses.T)).T
        outputs = _dropout(features, rate, after) @ params["softmax"]["w"].T + params["softmax"]["b"]
        return multilabel.relation_logits(outputs) if self.config.head == "multilabel" else outputs

    def costs(self, logits: Float[Array, "pairs classes"], batch: Batch) -> Float[Array, "pairs"]:
        """The cost of each prediction; zero for padding."""
        cost = multilabel.cost if self.config.head == "multilabel" else LOSSES[self.config.loss]
        return jnp.where(batch.mask, jax.vmap(cost)(logits, jnp.asarray(batch.labels)), 0)

    def cost(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        """The batch's mean cost, and its summed cost."""
        total = self.costs(self.logits(params, batch.forest, key), batch).sum()
        return total / batch.mask.sum(), total

    def penalty(self, params: Params, training_pairs: int, scalars: Scalars) -> Float[Array, ""]:
        """What training adds to the mean cost."""
        total = l2_penalty(params) * (scalars.l2 / training_pairs if self.config.scale_l2 else scalars.l2)
        return total + scalars.l1 * l1_penalty(params) if self.config.l1 else total


def _uniform(key: PRNGKeyArray, shape: tuple[int, ...], scale: float) -> Array:
    return jax.random.uniform(key, shape, minval=-scale, maxval=scale)


def _dropout(vectors: Float[Array, "n d"], rate: float, key: PRNGKeyArray | None) -> Float[Array, "n d"]:
    if key is None:
        return vectors
    return jnp.where(jax.random.bernoulli(key, 1 - rate, vectors.shape), vectors / (1 - rate), 0)
