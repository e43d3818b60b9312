"""The network of the thesis's Figure 5.1: one encoder for both sentences, a comparison, a softmax.

For single sentences there is no comparison, and the softmax reads any node (Socher et al. 2013).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from tensornli.base.errors import InputError
from tensornli.data.batching.batch import Batch, Batches
from tensornli.data.batching.groups import Groups
from tensornli.data.batching.input_form import DocumentInput, InputForm, TreeInput, WordInput
from tensornli.models import multilabel, senses
from tensornli.models.composition import Composition, Layer, Params, glorot, uniform
from tensornli.models.embedding import VECTORS, Embedding, hide_rare
from tensornli.models.lookup import can_compare, function_named
from tensornli.models.losses import LOSSES, is_bias, l1_penalty, l2_penalty
from tensornli.models.sequence_encoder import Encoder, SequenceReader
from tensornli.models.tree_encoder import TreeReader
from tensornli.models.tree_evaluator import take
from tensornli.settings.config import Config, Scalars


class SentenceVectors(NamedTuple):
    """The vector of each sentence and then of each labelled node, and the costs that need no label."""

    vectors: Float[Array, "roots size"]
    own_cost: Float[Array, ""]
    clustering: Float[Array, ""]


@dataclass(frozen=True)
class Classifier:
    """The shape of a network. It holds no weights, and its methods are pure functions of them.

    Without `plain_autodiff`, trees are differentiated by a reverse pass of our own. That is faster,
    but forward mode does not go through it.
    """

    config: Config
    embedding: Embedding
    reader: TreeReader | SequenceReader
    compare: Layer
    input_form: InputForm
    classes: int
    arity: int
    plain_autodiff: bool = False

    @classmethod
    def build(
        cls,
        config: Config,
        words: int,
        classes: int,
        arity: int = 2,
        pretrained: tuple[int, int] = (0, 0),
        joins: tuple[str, ...] = (),
    ) -> Classifier:
        """The network for `words` word numbers and a softmax over `classes`.

        It reads `arity` sentences. `pretrained` is the shape of the table for the last of the words,
        and `joins` are the pairs of categories that have weights of their own.
        """
        function, comparison = function_named(config.composition), function_named(config.comparison)
        if not isinstance(comparison, Composition) or not can_compare(comparison):
            raise InputError(f"{config.comparison} cannot compare: it does not map two vectors to one")
        if config.pretrain_epochs and not function.loss and config.senses == 1:
            raise InputError(f"{config.model} has no cost of its own to pretrain on; use rae, or --senses")
        reader: TreeReader | SequenceReader
        input_form: InputForm
        if isinstance(function, Encoder):
            reader, input_form = (
                SequenceReader(function, config),
                DocumentInput(config) if function.documents else WordInput(config),
            )
        else:
            reader = TreeReader(function, config, len(joins) + 1)
            input_form = TreeInput(config, joins if function.tagged else None, function.rules)
        compare = Layer(comparison, config.compare_activation, config.split_activation)
        embedding = Embedding(config, words, pretrained, reader.word_extra)
        return cls(config, embedding, reader, compare, input_form, classes, arity)

    @property
    def grouped(self) -> bool:
        """Whether the encoder is faster on groups of nodes with a child in common."""
        return isinstance(self.reader, TreeReader) and self.reader.function.grouped is not None

    @partial(jax.jit, static_argnums=0)
    def init(self, key: PRNGKeyArray) -> Params:
        """Fresh parameters. Biases start at zero."""
        config, keys, size = self.config, jax.random.split(key, 5), self.reader.size()
        k = config.compare_dim if self.arity == 2 else size
        outputs = len(multilabel.OUTPUTS) if config.head == "multilabel" else self.classes
        layers = {
            "compose": self.reader.init(keys[0]),
            "softmax": {"w": glorot(keys[2], outputs, k), "b": jnp.zeros(outputs)},
        }
        if self.arity == 2:
            layers["compare"] = self.compare.function.draw(keys[1], size, k, config)
        if config.init_scale:
            leaves, structure = jax.tree.flatten_with_path(layers)
            layers = jax.tree.unflatten(
                structure,
                [
                    leaf if is_bias(path) else uniform(own, leaf.shape, config.init_scale)
                    for own, (path, leaf) in zip(jax.random.split(keys[3], len(leaves)), leaves, strict=True)
                ],
            )
        own = layers["compose"]
        if config.identity_scale and isinstance(own, dict) and jnp.shape(own.get("w", 0)) == (size, 2 * size):
            own["w"] += config.identity_scale * jnp.tile(jnp.eye(size), 2)
        if config.senses > 1:
            layers["senses"] = senses.init_senses(
                jax.random.fold_in(key, 5), config, self.embedding.words, size
            )
        return layers | self.embedding.init(keys[4])

    def first_weights(self, key: PRNGKeyArray, vectors: Float[Array, "words size"] | None) -> Params:
        """The weights that the seed with this key starts from, with any pretrained vectors in place."""
        params = self.init(jax.random.fold_in(key, 0))
        return params if vectors is None else params | {VECTORS: vectors}

    def trained(self, params: Params) -> Params:
        """All but frozen word vectors."""
        return {name: each for name, each in params.items() if name != VECTORS or self.config.tune_vectors}

    def shapes(self) -> Params:
        """The shape and type of every parameter."""
        return jax.eval_shape(self.init, jax.random.key(0))

    def parameter_count(self) -> int:
        """The number of values that training changes."""
        return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(self.trained(self.shapes())))

    def leaves(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> tuple[Float[Array, "leaves d"], Float[Array, ""]]:
        """What the encoder gets for each word, and the senses' clustering cost. A key turns hiding on."""
        words = hide_rare(jnp.asarray(batch.forest.words), batch.rarity, key)
        vectors, clustering = self.embedding.apply(params, words), jnp.zeros(())
        if self.config.senses > 1:
            vectors, clustering = senses.choose_senses(
                params["senses"], words, vectors, jnp.asarray(batch.forest.owners)
            )
        return self.embedding.with_extras(params, words, vectors), clustering

    def encode(self, params: Params, batch: Batch, key: PRNGKeyArray | None = None) -> SentenceVectors:
        leaves, clustering = self.leaves(params, batch, key)
        vectors, costs = self.reader.read(params["compose"], leaves, batch.forest, self.plain_autodiff)
        return SentenceVectors(vectors, self._over_sentences(costs, batch), clustering)

    def head(
        self,
        params: Params,
        vectors: Float[Array, "roots size"],
        key: PRNGKeyArray | None = None,
        groups: Groups | None = None,
    ) -> Float[Array, "examples classes"]:
        """Dropout acts on each example's own copy of its vectors, so sharing does not change it."""
        rate = self.config.dropout
        before, after = jax.random.split(key) if rate and key is not None else (None, None)
        features = _dropout(vectors, rate, before)
        if self.arity == 2:
            if groups is None or before is not None:  # After dropout, no two pairs share a vector.
                premises, hypotheses = jnp.split(features[:, None], 2)
            else:
                premises, hypotheses = take(features, groups.left), take(features, groups.right)
            features = _dropout(
                self.compare.join_groups(params["compare"], premises, hypotheses), rate, after
            )
        outputs = features @ params["softmax"]["w"].T + params["softmax"]["b"]
        return multilabel.relation_logits(outputs) if self.config.head == "multilabel" else outputs

    def logits(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> Float[Array, "examples classes"]:
        """The softmax's input for each example, and then for each labelled node. A key turns dropout on."""
        return self.head(params, self.encode(params, batch, key).vectors, key, batch.groups)

    def logits_in_order(self, params: Params, batches: Batches) -> Float[Array, "padded classes"]:
        """The logits of each example of each batch, with those of the padding at the end."""
        size = batches.labels.shape[1]
        found = map_batches(lambda _, batch: self.logits(params, batch)[:size], batches)
        return jax.lax.collapse(found, 0, 2)

    def costs(
        self, logits: Float[Array, "n classes"], labels: Int[Array, "n"], mask: Bool[Array, "n"]
    ) -> Float[Array, "n"]:
        """The cost of each prediction; zero for padding."""
        cost = multilabel.cost if self.config.head == "multilabel" else LOSSES[self.config.loss]
        return jnp.where(mask, jax.vmap(cost)(logits, labels), 0)

    def cost(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        """What training lowers, for each example, and the summed cost of the examples' own labels."""
        vectors, own_cost, clustering = self.encode(params, batch, key)
        labels, mask = jnp.asarray(batch.labels), jnp.asarray(batch.mask)
        if batch.nodes is not None:
            labels, mask = jnp.concatenate([labels, batch.nodes]), jnp.concatenate([mask, batch.nodes >= 0])
        costs = self.costs(self.head(params, vectors, key, batch.groups), labels, mask)
        mean = costs.sum() / batch.mask.sum()
        if self.reader.function.loss or self.config.senses > 1:
            mean += self.config.own_cost * (own_cost + clustering)
        return mean, costs[: len(batch.labels)].sum()

    def pretraining_cost(
        self, params: Params, batch: Batch, key: PRNGKeyArray
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        """Like `cost`, without labels: the encoder's own and, with senses, that of scrambled sentences."""
        vectors, mean, clustering = self.encode(params, batch, key)
        if self.config.senses > 1:
            mixed = self.leaves(params, batch, key)[0][senses.scramble(jnp.asarray(batch.forest.owners), key)]
            scrambled, _ = self.reader.read(params["compose"], mixed, batch.forest, self.plain_autodiff)
            mean += self._over_sentences(senses.implausibility(params["senses"], vectors, scrambled), batch)
        return mean + self.config.own_cost * clustering, mean * batch.mask.sum()

    def penalty(
        self, params: Params, training_pairs: Int[ArrayLike, ""], scalars: Scalars
    ) -> Float[Array, ""]:
        """What training adds to the mean cost. Pretrained vectors are not drawn towards zero."""
        params = {name: each for name, each in params.items() if name != VECTORS}
        if "senses" in params:  # Nor are the centres, which only point.
            params["senses"] = params["senses"]["offsets"]
        total = l2_penalty(params) * (scalars.l2 / training_pairs if self.config.scale_l2 else scalars.l2)
        return total + scalars.l1 * l1_penalty(params) if self.config.l1 else total

    def _over_sentences(self, values: Float[Array, "roots"], batch: Batch) -> Float[Array, ""]:
        real = jnp.tile(batch.mask, self.arity)[: len(values)]  # A pair model also encodes lone sentences.
        return jnp.sum(real * values[: len(real)]) / real.sum()


def map_batches(function: Callable[[Array, Batch], Any], batches: Batches) -> Any:
    """`function(number, batch)` for one batch after another, with the results stacked."""
    batches = jax.tree.map(jnp.asarray, batches)
    return jax.lax.map(lambda number: function(number, batches.at(number)), jnp.arange(len(batches.labels)))


def _dropout(vectors: Float[Array, "n d"], rate: float, key: PRNGKeyArray | None) -> Float[Array, "n d"]:
    if key is None:
        return vectors
    return jnp.where(jax.random.bernoulli(key, 1 - rate, vectors.shape), vectors / (1 - rate), 0)
