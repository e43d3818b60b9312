"""The network of the thesis's Figure 5.1, and its loss.

    words → vectors → one encoder for both sentences → comparison layer → softmax over the labels

A `Batch` holds some examples' trees as a `forest` (see evaluator.py), their `labels`, and a `mask` that is
false for padding. `Batches` are many of one shape.

A network for single sentences has no comparison, and its softmax reads any node (Socher et al. 2013).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from tensornli.core.composition import Layer, Params, glorot
from tensornli.core.evaluator import take
from tensornli.settings.config import Config, Scalars
from tensornli.trees.batch import Batch, Batches, Groups
from tensornli.trees.examples import UNKNOWN

Scalar = Float[Array, ""]
VECTORS = "vectors"  # The name of the pretrained word vectors among the parameters.


class Reader(Protocol):
    """A sentence encoder. The thesis's is `TreeReader`, in evaluator.py."""

    @property
    def function(self) -> Any:
        """Its `Composition` or `Encoder`."""

    def init(self, key: PRNGKeyArray) -> Params: ...

    def size(self) -> int:
        """The size of a sentence's vector."""

    def read(self, params: Params, leaves: Array, forest: Any, plain_autodiff: bool) -> tuple[Array, Array]:
        """Each sentence's vector and unsupervised loss, from the vectors of its words."""


class SentenceVectors(NamedTuple):
    """The vectors of a batch's premises, hypotheses and labelled nodes, and the mean unsupervised loss."""

    vectors: Float[Array, "roots size"]
    unsupervised_loss: Scalar


@dataclass(frozen=True)
class Classifier:
    """The layers of a network. It holds no weights, and its methods are pure functions of `params`.

    `arity` is 2 for pairs and 1 for single sentences. `plain_autodiff` is as for `evaluate_forest`.
    """

    config: Config
    embedding: Embedding
    reader: Reader
    compare: Layer
    classes: int
    arity: int
    plain_autodiff: bool = False

    # The forward pass. A `key` turns dropout on.

    def logits(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> Float[Array, "n classes"]:
        """The softmax's input for each example, and then for each labelled node."""
        return self.head(params, self.encode(params, batch, key).vectors, key, batch.groups)

    def leaves(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> Float[Array, "leaves w"]:
        """The encoder's input for each word."""
        words = word_dropout(batch, key)
        return self.embedding.with_extras(params, words, self.embedding.apply(params, words))

    def encode(self, params: Params, batch: Batch, key: PRNGKeyArray | None = None) -> SentenceVectors:
        leaves = self.leaves(params, batch, key)
        vectors, losses = self.reader.read(params["compose"], leaves, batch.forest, self.plain_autodiff)
        return SentenceVectors(vectors, self.mean_over_sentences(losses, batch))

    def head(
        self,
        params: Params,
        vectors: Float[Array, "roots size"],
        key: PRNGKeyArray | None = None,
        groups: Groups | None = None,
    ) -> Float[Array, "n classes"]:
        """From sentence vectors to logits. `groups` says which pairs share a sentence, which saves work."""
        rate = self.config.dropout
        input_key, output_key = jax.random.split(key) if rate and key is not None else (None, None)
        features = _dropout(vectors, rate, input_key)
        if self.arity == 2:
            if groups is None or input_key is not None:  # After dropout, no two pairs share a vector.
                premises, hypotheses = jnp.split(features[:, None], 2)
            else:
                premises, hypotheses = take(features, groups.left), take(features, groups.right)
            compared = self.compare.join_groups(params["compare"], premises, hypotheses)
            features = _dropout(compared, rate, output_key)
        outputs = features @ params["softmax"]["w"].T + params["softmax"]["b"]
        return outputs @ MULTILABEL_CODES.T if self.config.head == "multilabel" else outputs

    def logits_in_order(self, params: Params, batches: Batches) -> Float[Array, "padded classes"]:
        """The logits of a whole data set, followed by those of its padding."""
        size = batches.labels.shape[1]
        return jax.lax.collapse(
            map_batches(lambda _, batch: self.logits(params, batch)[:size], batches), 0, 2
        )

    # Training minimises `loss` + `penalty`.

    def loss(self, params: Params, batch: Batch, key: PRNGKeyArray | None = None) -> tuple[Scalar, Scalar]:
        """The mean training loss of an example and, for logging, the summed loss of whole examples' labels.

        The first also counts the labels of inner nodes, and any unsupervised loss, weighted by `own_cost`.
        """
        vectors, unsupervised_loss = self.encode(params, batch, key)
        labels, mask = jnp.asarray(batch.labels), jnp.asarray(batch.mask)
        if batch.nodes is not None:
            labels, mask = jnp.concatenate([labels, batch.nodes]), jnp.concatenate([mask, batch.nodes >= 0])
        losses = self.losses(self.head(params, vectors, key, batch.groups), labels, mask)
        mean = losses.sum() / batch.mask.sum()
        if self.has_unsupervised_loss:
            mean += self.config.own_cost * unsupervised_loss
        return mean, losses[: len(batch.labels)].sum()

    def losses(
        self, logits: Float[Array, "n classes"], labels: Int[Array, "n"], mask: Bool[Array, "n"]
    ) -> Float[Array, "n"]:
        """The loss of each prediction, by default its cross-entropy, and zero for padding."""
        loss = multilabel_loss if self.config.head == "multilabel" else LOSSES[self.config.loss]
        return jnp.where(mask, jax.vmap(loss)(logits, labels), 0)

    def penalty(self, params: Params, training_pairs: Int[ArrayLike, ""], scalars: Scalars) -> Scalar:
        """λ₂/2 Σθ² + λ₁ Σ|θ| (section 4.6.4), over all but the biases and the pretrained vectors."""
        params = {name: each for name, each in params.items() if name != VECTORS}
        total = l2_penalty(params) * (scalars.l2 / training_pairs if self.config.scale_l2 else scalars.l2)
        return total + scalars.l1 * l1_penalty(params) if self.config.l1 else total

    def pretraining_loss(self, params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Scalar, Scalar]:
        """A mean and a sum as from `loss`, but of the unsupervised loss alone."""
        mean = self.encode(params, batch, key).unsupervised_loss
        return mean, mean * batch.mask.sum()

    @property
    def has_unsupervised_loss(self) -> bool:
        return self.reader.function.loss is not None

    def mean_over_sentences(self, values: Float[Array, "roots"], batch: Batch) -> Scalar:
        """The mean without the padding and the labelled nodes."""
        real = jnp.tile(batch.mask, self.arity)[: len(values)]  # A pair model also encodes lone sentences.
        return jnp.sum(real * values[: len(real)]) / real.sum()

    # The parameters.

    @partial(jax.jit, static_argnums=0)
    def init(self, key: PRNGKeyArray) -> Params:
        """Draws `embeddings`, `compose`, `compare` and `softmax`. Biases start at zero."""
        config, size = self.config, self.reader.size()
        compose_key, compare_key, softmax_key, uniform_key, words_key = jax.random.split(key, 5)
        features = config.compare_dim if self.arity == 2 else size
        outputs = MULTILABEL_CODES.shape[1] if config.head == "multilabel" else self.classes
        layers = {
            "compose": self.reader.init(compose_key),
            "softmax": {"w": glorot(softmax_key, outputs, features), "b": jnp.zeros(outputs)},
        }
        if self.arity == 2:
            layers["compare"] = self.compare.function.draw(compare_key, size, features, config)
        own = layers["compose"]
        if config.init_scale:
            layers = _redraw_uniformly(layers, uniform_key, config.init_scale)
        if config.identity_scale:  # Without a W for the identities, small weights would silence the layer.
            layers["compose"] = _with_identities(layers["compose"], size, config.identity_scale) or own
        if config.tensor_scale != 1 and has_tensor(layers):
            layers = scale_tensor(layers, config.tensor_scale)
        return layers | self.embedding.init(words_key)

    def first_weights(self, key: PRNGKeyArray, vectors: Float[ArrayLike, "words size"] | None) -> Params:
        """The weights that the seed with this key starts from, with any pretrained vectors in place."""
        params = self.init(jax.random.fold_in(key, 0))
        if vectors is None:
            return params
        return params | {VECTORS: jnp.multiply(vectors, self.config.vector_scale)}

    def trainable(self, params: Params) -> Params:
        """All the parameters but frozen word vectors."""
        return {name: each for name, each in params.items() if name != VECTORS or self.config.tune_vectors}

    def shapes(self) -> Params:
        return jax.eval_shape(lambda: self.init(jax.random.key(0)))

    def parameter_count(self) -> int:
        return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(self.trainable(self.shapes())))


def cross_entropy(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Scalar:
    """−log softmax(z)ₜ, for the logits z and the label t (section 4.2.2, as are the next two)."""
    return jax.nn.logsumexp(logits) - jnp.sum(logits * jax.nn.one_hot(label, len(logits)))


def hinge(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Scalar:
    """Σₖ max(0, 1 − zₖtₖ), where tₖ is 1 at the label and −1 elsewhere."""
    return jax.nn.relu(1 - logits * (2 * jax.nn.one_hot(label, len(logits)) - 1)).sum()


def squared_error(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Scalar:
    """½‖softmax(z) − t‖², with a one-hot t."""
    return jnp.sum((jax.nn.softmax(logits) - jax.nn.one_hot(label, len(logits))) ** 2) / 2


LOSSES = {"cross_entropy": cross_entropy, "hinge": hinge, "squared_error": squared_error}

# The multilabel head (section 6.3.3) has four binary outputs: forward entailment, reverse entailment,
# exclusive and exhaustive. These rows code the relations = < > ^ | v #. A relation's logit is the sum of the
# outputs in its code, which is its log-odds against # if the outputs are independent.
MULTILABEL_CODES = np.array(
    [[1, 1, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]],
    np.float32,
)


def multilabel_loss(logits: Float[Array, "7"], label: Int[Array, ""]) -> Scalar:
    """The sum of the four outputs' binary cross-entropies."""
    outputs = logits[MULTILABEL_CODES.sum(axis=1) == 1]  # The logits of < > | v are the outputs themselves.
    return jax.nn.softplus(outputs).sum() - jnp.sum(logits * jax.nn.one_hot(label, len(logits)))


def l2_penalty(params: Params) -> Scalar:
    return jnp.array([jnp.sum(each**2) for each in _without_biases(params)]).sum() / 2


def l1_penalty(params: Params) -> Scalar:
    # With `sign` in place of `abs`, the gradient at zero is zero.
    return jnp.array([jnp.sum(each * jnp.sign(each)) for each in _without_biases(params)]).sum()


def _without_biases(params: Params) -> list[Array]:
    return [leaf for path, leaf in jax.tree.leaves_with_path(params) if not _is_bias(path)]


def _is_bias(path: jax.tree_util.KeyPath) -> bool:
    named = [key for key in path if key != jax.tree_util.GetAttrKey("value")]  # flax's nnx boxes each array.
    return jax.tree_util.keystr(tuple(named[-1:]), simple=True) in ("b", "bias", "scale")


@dataclass(frozen=True)
class Embedding:
    """The vectors of `words` word numbers.

    The last words may have pretrained vectors, in a table of the shape `pretrained`, which a learnt layer
    projects to `word_dim`. Each word has `extra` more parameters in a model such as the MV-RNN.
    """

    config: Config
    words: int
    pretrained: tuple[int, int] = (0, 0)
    extra: int = 0

    def init(self, key: PRNGKeyArray) -> Params:
        """Draws the vectors. The unknown word starts at zero, and zeros stand in for the pretrained table."""
        (rows, dimensions), d = self.pretrained, self.config.word_dim
        learnt = uniform(key, (self.words - rows, d), self.config.embedding_scale)
        params = {"embeddings": learnt.at[UNKNOWN].set(0)}
        if self.extra:
            params["extras"] = uniform(jax.random.fold_in(key, 2), (self.words, self.extra), 0.1)
        if not rows:
            return params
        projection = {"w": glorot(jax.random.fold_in(key, 1), d, dimensions), "b": jnp.zeros(d)}
        return params | {VECTORS: jnp.zeros(self.pretrained), "projection": projection}

    def apply(self, params: Params, words: Int[Array, "words"]) -> Float[Array, "words d"]:
        table = jnp.asarray(params["embeddings"])
        if VECTORS not in params:
            return take(table, words)
        pretrained = take(jnp.asarray(params[VECTORS]), jnp.maximum(words - len(table), 0))
        projected = pretrained @ params["projection"]["w"].T + params["projection"]["b"]
        learnt = take(table, jnp.minimum(words, len(table) - 1))
        return jnp.where((words < len(table))[:, None], learnt, projected)

    def with_extras(
        self, params: Params, words: Int[Array, "words"], vectors: Float[Array, "words d"]
    ) -> Float[Array, "words d+{self.extra}"]:
        return jnp.hstack([vectors, take(jnp.asarray(params["extras"]), words)]) if self.extra else vectors


def word_dropout(batch: Batch, key: PRNGKeyArray | None) -> Int[Array, "leaves"]:
    """The batch's words, with some rare ones replaced by the unknown word (Kiperwasser and Goldberg 2016).

    Within a step a word is replaced everywhere or nowhere, so sharing subtrees makes no difference.
    """
    words = jnp.asarray(batch.forest.words)
    if batch.rarity is None or key is None:
        return words
    key = jax.random.fold_in(key, 2**31)  # Keeps these draws apart from those of ordinary dropout.
    draws = jax.vmap(lambda word: jax.random.uniform(jax.random.fold_in(key, word)))(words)
    return jnp.where(draws < take(jnp.asarray(batch.rarity), words), UNKNOWN, words)


def _dropout(vectors: Float[Array, "n d"], rate: float, key: PRNGKeyArray | None) -> Float[Array, "n d"]:
    if key is None:
        return vectors
    return jnp.where(jax.random.bernoulli(key, 1 - rate, vectors.shape), vectors / (1 - rate), 0)


def uniform(key: PRNGKeyArray, shape: tuple[int, ...], scale: float) -> Float[Array, "*shape"]:
    return jax.random.uniform(key, shape, minval=-scale, maxval=scale)


def _redraw_uniformly(layers: Params, key: PRNGKeyArray, scale: float) -> Params:
    leaves, structure = jax.tree.flatten_with_path(layers)
    redrawn = [
        leaf if _is_bias(path) else uniform(leaf_key, leaf.shape, scale)
        for leaf_key, (path, leaf) in zip(jax.random.split(key, len(leaves)), leaves, strict=True)
    ]
    return jax.tree.unflatten(structure, redrawn)


def has_tensor(params: Params) -> bool:
    """Whether the composition has the thesis's two terms: a matrix `w`, and a `v` with three axes."""
    layer = params["compose"]
    return isinstance(layer, dict) and "w" in layer and getattr(layer.get("v"), "ndim", 0) == 3


def scale_tensor(params: Params, factor: float) -> Params:
    """Multiplies that tensor, or its update, by `factor`."""
    return params | {"compose": params["compose"] | {"v": factor * params["compose"]["v"]}}


def _with_identities(layer: Params, size: int, scale: float) -> Params | None:
    """Adds `scale` × [I I] to the layer's W, if it has one that maps two children to their parent."""
    if isinstance(layer, dict) and jnp.shape(layer.get("w", 0)) == (size, 2 * size):
        return layer | {"w": layer["w"] + scale * jnp.tile(jnp.eye(size), 2)}
    return None


def map_batches(function: Callable[[Array, Batch], Any], batches: Batches) -> Any:
    """Calls `function(number, batch)` on one batch after another, and stacks the results."""
    batches = jax.tree.map(jnp.asarray, batches)
    return jax.lax.map(lambda number: function(number, batches.at(number)), jnp.arange(len(batches.labels)))
