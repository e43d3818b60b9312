"""The network of the thesis's Figure 5.1: one tree encoder for both sentences, a comparison, a softmax.

For single sentences there is no comparison, and the softmax reads any node (Socher et al. 2013).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.config import Config, Scalars
from tensornli.data.batches import Batch
from tensornli.errors import unknown
from tensornli.models import multilabel
from tensornli.models.composition import COMPOSITIONS, Layer, Params, glorot, uniform
from tensornli.models.embedding import VECTORS, Embedding, hide_rare
from tensornli.models.encoder import node_vectors, take
from tensornli.models.losses import LOSSES, is_bias, l1_penalty, l2_penalty


@dataclass(frozen=True)
class Classifier:
    """The shape of a network. It holds no weights, and its methods are pure functions of them."""

    config: Config
    embedding: Embedding
    classes: int
    arity: int
    compose: Layer
    compare: Layer

    @classmethod
    def build(
        cls, config: Config, words: int, classes: int, arity: int = 2, pretrained: tuple[int, int] = (0, 0)
    ) -> Classifier:
        """The network for `words` word numbers and a softmax over `classes`.

        It reads `arity` sentences. `pretrained` is the shape of the table for the last of the words.
        """
        for name in (config.composition, config.comparison):
            if name not in COMPOSITIONS:
                raise unknown("composition function", name, COMPOSITIONS)
        compose = Layer(COMPOSITIONS[config.composition], config.activation, config.split_activation)
        compare = Layer(COMPOSITIONS[config.comparison], config.compare_activation, config.split_activation)
        return cls(config, Embedding(config, words, pretrained), classes, arity, compose, compare)

    @partial(jax.jit, static_argnums=0)
    def init(self, key: PRNGKeyArray) -> Params:
        """Fresh parameters. Biases start at zero."""
        config, keys = self.config, jax.random.split(key, 5)
        d = config.word_dim
        k = config.compare_dim if self.arity == 2 else d
        outputs = len(multilabel.OUTPUTS) if config.head == "multilabel" else self.classes
        layers = {
            "compose": self.compose.function.draw(keys[0], d, d, config),
            "softmax": {"w": glorot(keys[2], outputs, k), "b": jnp.zeros(outputs)},
        }
        if self.arity == 2:
            layers["compare"] = self.compare.function.draw(keys[1], d, k, config)
        if config.init_scale:
            leaves, structure = jax.tree.flatten_with_path(layers)
            layers = jax.tree.unflatten(
                structure,
                [
                    leaf if is_bias(path) else uniform(own, leaf.shape, config.init_scale)
                    for own, (path, leaf) in zip(jax.random.split(keys[3], len(leaves)), leaves, strict=True)
                ],
            )
        if (
            config.identity_scale
            and isinstance(own := layers["compose"], dict)
            and jnp.shape(own.get("w", 0)) == (d, 2 * d)
        ):
            own["w"] += config.identity_scale * jnp.tile(jnp.eye(d), 2)
        return layers | self.embedding.init(keys[4])

    def trained(self, params: Params) -> Params:
        """All but frozen word vectors."""
        return {name: each for name, each in params.items() if name != VECTORS or self.config.tune_vectors}

    def shapes(self) -> Params:
        """The shape and type of every parameter."""
        return jax.eval_shape(self.init, jax.random.key(0))

    def parameter_count(self) -> int:
        """The number of values that training changes."""
        return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(self.trained(self.shapes())))

    def encode(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> Float[Array, "roots d"]:
        """The vector of each sentence, and then of each labelled node. A key turns word dropout on."""
        forest = batch.forest
        leaves = self.embedding.apply(params, hide_rare(jnp.asarray(forest.words), batch.rarity, key))
        return take(node_vectors(self.compose, params["compose"], leaves, forest), jnp.asarray(forest.roots))

    def logits(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> Float[Array, "examples classes"]:
        """The softmax's input for each example, and then for each labelled node. A key turns dropout on.

        Dropout acts on each example's own copy of its vectors, so sharing does not change it.
        """
        rate = self.config.dropout
        before, after = jax.random.split(key) if rate and key is not None else (None, None)
        features = _dropout(self.encode(params, batch, key), rate, before)
        if self.arity == 2:
            premises, hypotheses = jnp.split(features, 2)
            terms = self.compare.columns(params["compare"], premises.T, hypotheses.T)
            features = _dropout(self.compare.activate(terms).T, rate, after)
        outputs = features @ params["softmax"]["w"].T + params["softmax"]["b"]
        return multilabel.relation_logits(outputs) if self.config.head == "multilabel" else outputs

    def costs(self, logits: Float[Array, "pairs classes"], batch: Batch) -> Float[Array, "pairs"]:
        """The cost of each prediction; zero for padding."""
        cost = multilabel.cost if self.config.head == "multilabel" else LOSSES[self.config.loss]
        labels, mask = jnp.asarray(batch.labels), jnp.asarray(batch.mask)
        if batch.nodes is not None:
            labels, mask = jnp.concatenate([labels, batch.nodes]), jnp.concatenate([mask, batch.nodes >= 0])
        return jnp.where(mask, jax.vmap(cost)(logits, labels), 0)

    def cost(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        """The batch's cost for each example, nodes included, and the summed cost of the examples alone."""
        costs = self.costs(self.logits(params, batch, key), batch)
        return costs.sum() / batch.mask.sum(), costs[: len(batch.labels)].sum()

    def penalty(self, params: Params, training_pairs: int, scalars: Scalars) -> Float[Array, ""]:
        """What training adds to the mean cost. Pretrained vectors are not drawn towards zero."""
        params = {name: each for name, each in params.items() if name != VECTORS}
        total = l2_penalty(params) * (scalars.l2 / training_pairs if self.config.scale_l2 else scalars.l2)
        return total + scalars.l1 * l1_penalty(params) if self.config.l1 else total


def _dropout(vectors: Float[Array, "n d"], rate: float, key: PRNGKeyArray | None) -> Float[Array, "n d"]:
    if key is None:
        return vectors
    return jnp.where(jax.random.bernoulli(key, 1 - rate, vectors.shape), vectors / (1 - rate), 0)
