"""The cost of one prediction (Repplinger 2017, 4.2.2), and the penalties on weights (4.6.4).

They do without optax, which is slow to load and which `predict` does not otherwise need.

The last layer's two forms: how many outputs it has, what logits they give, and what those cost.

From word numbers to vectors: the run's own table, and pretrained vectors under a learnt projection.

The network of the thesis's Figure 5.1: one encoder for both sentences, a comparison, a softmax.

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
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from tensornli.core.composition import Composition, Layer, Params, glorot, uniform
from tensornli.core.evaluator import TreeReader, take
from tensornli.errors import InputError
from tensornli.logic.relations import EXCLUDES
from tensornli.runs.input_form import InputForm
from tensornli.settings.config import Config, Scalars
from tensornli.trees.batch import Batch, Batches, Groups
from tensornli.trees.examples import RELATIONS, UNKNOWN
from tensornli.zoo.lookup import can_compare, function_named
from tensornli.zoo.senses import OneSense, SeveralSenses, senses_for
from tensornli.zoo.sequence_encoder import Encoder, SequenceReader


def cross_entropy(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """−log softmax(z)ₜ."""
    return jax.nn.logsumexp(logits) - jnp.sum(logits * jax.nn.one_hot(label, len(logits)))


def hinge(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """Σₖ max(0, 1 − zₖtₖ): the binary hinge for each class, with tₖ = 1 at the label, else −1."""
    return jax.nn.relu(1 - logits * (2 * jax.nn.one_hot(label, len(logits)) - 1)).sum()


def squared_error(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """½‖softmax(z) − t‖², with a one-hot t."""
    return jnp.sum((jax.nn.softmax(logits) - jax.nn.one_hot(label, len(logits))) ** 2) / 2


LOSSES: dict[str, Callable[[Array, Array], Array]] = {
    "cross_entropy": cross_entropy,
    "hinge": hinge,
    "squared_error": squared_error,
}


def is_bias(path: jax.tree_util.KeyPath) -> bool:
    """Tells whether the parameter at this path is named `b`, `bias` or `scale`. Penalties spare those."""
    return jax.tree_util.keystr(path[-1:], simple=True) in ("b", "bias", "scale")


def l2_penalty(params: Params) -> Float[Array, ""]:
    """½ Σθ² over weights and word vectors, never over biases."""
    return jnp.array([jnp.sum(each**2) for each in _weights(params)]).sum() / 2


def l1_penalty(params: Params) -> Float[Array, ""]:
    """Σ|θ| over the same. Unlike that of `abs`, its gradient leaves a zero alone."""
    return jnp.array([jnp.sum(each * jnp.sign(each)) for each in _weights(params)]).sum()


def _weights(params: Params) -> list[Array]:
    return [leaf for path, leaf in jax.tree.leaves_with_path(params) if not is_bias(path)]


# Each output of the multilabel head, and the relation in which it alone is true.
_OUTPUTS = {"forward": "<", "reverse": ">", "exclusive": "|", "exhaustive": "v"}
_CLASS_OF_OUTPUT = np.array([RELATIONS.index(relation) for relation in _OUTPUTS.values()])
# For each relation, which outputs are true.
_CODES = np.array(
    [[EXCLUDES[alone] <= EXCLUDES[relation] for alone in _OUTPUTS.values()] for relation in RELATIONS],
    np.float32,
)


@dataclass(frozen=True)
class SoftmaxHead:
    """One output for each class, under the loss that `loss` names."""

    outputs: int
    loss: str

    def logits(self, outputs: Float[Array, "*examples classes"]) -> Float[Array, "*examples classes"]:
        """Gives the outputs as they are."""
        return outputs

    def cost(self, logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
        """Gives the loss of one prediction."""
        return LOSSES[self.loss](logits, label)


@dataclass(frozen=True)
class MultilabelHead:
    """Four yes-or-no outputs for the seven relations (Repplinger 2017, section 6.3.3).

    Each output rules out one case. So `=` is both entailments at once, `^` is exclusive and exhaustive,
    and `#` is none of the four.
    """

    outputs = len(_OUTPUTS)

    def logits(self, outputs: Float[Array, "*examples 4"]) -> Float[Array, "*examples 7"]:
        """Gives the log-odds of each relation against `#`, if the outputs are independent.

        The largest is the likeliest of the seven combinations that name a relation.

        Examples:
            >>> MultilabelHead().logits(jnp.array([1.0, 2.0, -4.0, -8.0])).tolist()
            [3.0, 1.0, 2.0, -12.0, -4.0, -8.0, 0.0]
        """
        return outputs @ _CODES.T

    def cost(self, logits: Float[Array, "7"], label: Int[Array, ""]) -> Float[Array, ""]:
        """Gives the sum of the four outputs' binary cross-entropies."""
        outputs = logits[_CLASS_OF_OUTPUT]
        return jax.nn.softplus(outputs).sum() - jnp.sum(logits * jax.nn.one_hot(label, len(logits)))


def head_for(config: Config, classes: int) -> SoftmaxHead | MultilabelHead:
    """Gives the head that the config names."""
    return MultilabelHead() if config.head == "multilabel" else SoftmaxHead(classes, config.loss)


VECTORS = "vectors"  # The name of the pretrained table among the parameters.
_EXTRA_SCALE = 0.1  # A word's extra values start uniform in ± this.
_WORD_DROPOUT = 2**31  # Folded into the key, it keeps these draws apart from ordinary dropout's.


@dataclass(frozen=True)
class Embedding:
    """The vectors of all the words.

    Attributes:
        config: Gives the vectors' size and first scale.
        words: How many word numbers there are.
        pretrained: The shape of the pretrained table, whose rows belong to the last of those numbers.
        extra: How many more values each word has, in a model that wants more of it than a vector.
    """

    config: Config
    words: int
    pretrained: tuple[int, int]
    extra: int

    def init(self, key: PRNGKeyArray) -> Params:
        """Draws the vectors, with the unknown word at zero. Zeros stand in for the pretrained table."""
        (rows, dimensions), d = self.pretrained, self.config.word_dim
        own = uniform(key, (self.words - rows, d), self.config.embedding_scale)
        params = {"embeddings": own.at[UNKNOWN].set(0)}
        if self.extra:
            params["extras"] = uniform(jax.random.fold_in(key, 2), (self.words, self.extra), _EXTRA_SCALE)
        if not rows:
            return params
        projection = {"w": glorot(jax.random.fold_in(key, 1), d, dimensions), "b": jnp.zeros(d)}
        return params | {VECTORS: jnp.zeros(self.pretrained), "projection": projection}

    def apply(self, params: Params, words: Int[Array, "words"]) -> Float[Array, "words d"]:
        """Looks up each word's own vector, or projects its pretrained one."""
        own = jnp.asarray(params["embeddings"])
        if VECTORS not in params:
            return take(own, words)
        given = take(jnp.asarray(params[VECTORS]), jnp.maximum(words - len(own), 0))
        projected = given @ params["projection"]["w"].T + params["projection"]["b"]
        return jnp.where((words < len(own))[:, None], take(own, jnp.minimum(words, len(own) - 1)), projected)

    def with_extras(
        self, params: Params, words: Int[Array, "words"], vectors: Float[Array, "words d"]
    ) -> Float[Array, "words d+{self.extra}"]:
        """Appends each word's extra values to its vector."""
        return jnp.hstack([vectors, take(jnp.asarray(params["extras"]), words)]) if self.extra else vectors


def hide_rare(
    words: Int[Array, "words"], chances: Float[ArrayLike, "vocabulary"] | None, key: PRNGKeyArray | None
) -> Int[Array, "words"]:
    """Replaces some words by the unknown word, which trains that vector (Kiperwasser and Goldberg 2016).

    A word's draw follows from its number. So within a step it is hidden everywhere or nowhere, as
    a word that is really unknown would be, whether or not subtrees are shared.
    """
    if chances is None or key is None:
        return words
    words_key = jax.random.fold_in(key, _WORD_DROPOUT)
    draws = jax.vmap(lambda word: jax.random.uniform(jax.random.fold_in(words_key, word)))(words)
    return jnp.where(draws < take(jnp.asarray(chances), words), UNKNOWN, words)


class SentenceVectors(NamedTuple):
    """The vector of each sentence and then of each labelled node, and the costs that need no label."""

    vectors: Float[Array, "roots size"]
    own_cost: Float[Array, ""]
    clustering: Float[Array, ""]


@dataclass(frozen=True)
class Classifier:
    """The parts of a network. It holds no weights, and its methods are pure functions of them.

    Attributes:
        config: Every setting.
        embedding: Turns word numbers into vectors.
        senses: Lets each word's context choose its sense.
        reader: Turns a sentence's word vectors into one vector.
        compare: Joins the vectors of a pair.
        output: Turns the last layer's outputs into logits, and gives their cost.
        input_form: How the reader wants its data.
        classes: The number of labels.
        arity: 2 for pairs, and 1 for single sentences.
        plain_autodiff: Whether JAX differentiates the trees. If not, a reverse pass of our own does,
            which is faster, but which forward mode does not go through.
    """

    config: Config
    embedding: Embedding
    senses: SeveralSenses | OneSense
    reader: TreeReader | SequenceReader
    compare: Layer
    output: SoftmaxHead | MultilabelHead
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
        """Chooses the parts that a config names.

        Args:
            config: Every setting.
            words: How many word numbers there are, that of the unknown word included.
            classes: The number of labels.
            arity: 2 for pairs, and 1 for single sentences.
            pretrained: The shape of the table of pretrained vectors, which belong to the last of the words.
            joins: The pairs of categories that have weights of their own, in a model that has such.

        Returns:
            The network, without weights.
        """
        function, comparison = function_named(config.composition), function_named(config.comparison)
        if not isinstance(comparison, Composition) or not can_compare(comparison):
            raise InputError(f"{config.comparison} cannot compare: it does not map two vectors to one")
        reader = (
            SequenceReader(function, config)
            if isinstance(function, Encoder)
            else TreeReader(function, config, joins)
        )
        classifier = cls(
            config=config,
            embedding=Embedding(config, words, pretrained, reader.word_extra),
            senses=senses_for(config),
            reader=reader,
            compare=Layer(comparison, config.compare_activation, config.split_activation),
            output=head_for(config, classes),
            input_form=reader.input_form,
            classes=classes,
            arity=arity,
        )
        if config.pretrain_epochs and not classifier.has_own_cost:
            raise InputError(f"{config.model} has no cost of its own to pretrain on; use rae, or --senses")
        return classifier

    @property
    def grouped(self) -> bool:
        """Whether the reader is faster on groups of nodes with a child in common."""
        return self.reader.grouped

    @property
    def has_own_cost(self) -> bool:
        """Whether some part has a cost that needs no label."""
        return self.reader.function.loss is not None or self.senses.has_cost

    @partial(jax.jit, static_argnums=0)
    def init(self, key: PRNGKeyArray) -> Params:
        """Draws fresh parameters. Biases start at zero."""
        config, size = self.config, self.reader.size()
        compose_key, compare_key, softmax_key, uniform_key, words_key = jax.random.split(key, 5)
        features, outputs = config.compare_dim if self.arity == 2 else size, self.output.outputs
        layers = {
            "compose": self.reader.init(compose_key),
            "softmax": {"w": glorot(softmax_key, outputs, features), "b": jnp.zeros(outputs)},
        }
        if self.arity == 2:
            layers["compare"] = self.compare.function.draw(compare_key, size, features, config)
        if config.init_scale:
            layers = _redraw_uniformly(layers, uniform_key, config.init_scale)
        if config.identity_scale:
            layers["compose"] = _add_identities(layers["compose"], size, config.identity_scale)
        senses = self.senses.init(jax.random.fold_in(key, 5), self.embedding.words, size)
        return layers | senses | self.embedding.init(words_key)

    def first_weights(self, key: PRNGKeyArray, vectors: Float[ArrayLike, "words size"] | None) -> Params:
        """Gives the weights that the seed with this key starts from, with any pretrained vectors in place."""
        params = self.init(jax.random.fold_in(key, 0))
        return (
            params if vectors is None else params | {VECTORS: jnp.multiply(vectors, self.config.vector_scale)}
        )

    def trained(self, params: Params) -> Params:
        """Gives the parameters that training changes: all but frozen word vectors."""
        return {name: each for name, each in params.items() if name != VECTORS or self.config.tune_vectors}

    def shapes(self) -> Params:
        """Gives the shape and type of every parameter."""
        return jax.eval_shape(self.init, jax.random.key(0))

    def parameter_count(self) -> int:
        """Counts the values that training changes."""
        return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(self.trained(self.shapes())))

    def leaves(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> tuple[Float[Array, "leaves width"], Float[Array, ""]]:
        """Gives the reader's input for each word, and the senses' cost. A key turns word dropout on."""
        words = hide_rare(jnp.asarray(batch.forest.words), batch.rarity, key)
        vectors, clustering = self.senses.choose(params, words, self.embedding.apply(params, words), batch)
        return self.embedding.with_extras(params, words, vectors), clustering

    def encode(self, params: Params, batch: Batch, key: PRNGKeyArray | None = None) -> SentenceVectors:
        """Reads every sentence of the batch. A key turns word dropout on."""
        leaves, clustering = self.leaves(params, batch, key)
        vectors, costs = self.reader.read(params["compose"], leaves, batch.forest, self.plain_autodiff)
        return SentenceVectors(vectors, self._mean_over_sentences(costs, batch), clustering)

    def head(
        self,
        params: Params,
        vectors: Float[Array, "roots size"],
        key: PRNGKeyArray | None = None,
        groups: Groups | None = None,
    ) -> Float[Array, "examples classes"]:
        """Takes the vectors from `encode` through the comparison and the last layer, to the logits.

        A key turns dropout on. It acts on each example's own copy of its vectors, so sharing subtrees does
        not change it. `groups` says which pairs have a sentence in common, which saves work.
        """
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
        return self.output.logits(features @ params["softmax"]["w"].T + params["softmax"]["b"])

    def logits(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> Float[Array, "examples classes"]:
        """Gives the logits of each example, and then of each labelled node. A key turns dropout on."""
        return self.head(params, self.encode(params, batch, key).vectors, key, batch.groups)

    def logits_in_order(self, params: Params, batches: Batches) -> Float[Array, "padded classes"]:
        """Gives the logits of each example of each batch, with those of the padding at the end."""
        size = batches.labels.shape[1]
        found = map_batches(lambda _, batch: self.logits(params, batch)[:size], batches)
        return jax.lax.collapse(found, 0, 2)

    def costs(
        self, logits: Float[Array, "n classes"], labels: Int[Array, "n"], mask: Bool[Array, "n"]
    ) -> Float[Array, "n"]:
        """Gives the cost of each prediction, and zero for padding."""
        return jnp.where(mask, jax.vmap(self.output.cost)(logits, labels), 0)

    def cost(
        self, params: Params, batch: Batch, key: PRNGKeyArray | None = None
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        """Gives what training lowers, as a mean over the examples, and the summed cost of their own labels.

        The first includes the labels of nodes and the costs that need no label, but not the `penalty`.
        """
        vectors, own_cost, clustering = self.encode(params, batch, key)
        labels, mask = jnp.asarray(batch.labels), jnp.asarray(batch.mask)
        if batch.nodes is not None:
            labels, mask = jnp.concatenate([labels, batch.nodes]), jnp.concatenate([mask, batch.nodes >= 0])
        costs = self.costs(self.head(params, vectors, key, batch.groups), labels, mask)
        mean = costs.sum() / batch.mask.sum()
        if self.has_own_cost:
            mean += self.config.own_cost * (own_cost + clustering)
        return mean, costs[: len(batch.labels)].sum()

    def pretraining_cost(
        self, params: Params, batch: Batch, key: PRNGKeyArray
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        """Gives a mean and a sum as `cost` does, but of the reader's and the senses' costs, with no label."""

        def read_in_order(order: Int[Array, "leaves"]) -> Float[Array, "roots size"]:
            leaves = self.leaves(params, batch, key)[0][order]
            return self.reader.read(params["compose"], leaves, batch.forest, self.plain_autodiff)[0]

        vectors, own_cost, clustering = self.encode(params, batch, key)
        of_senses = self.senses.pretraining_costs(params, vectors, read_in_order, batch, key)
        mean = own_cost + self._mean_over_sentences(of_senses, batch)
        return mean + self.config.own_cost * clustering, mean * batch.mask.sum()

    def penalty(
        self, params: Params, training_pairs: Int[ArrayLike, ""], scalars: Scalars
    ) -> Float[Array, ""]:
        """Gives what training adds to the mean cost. Pretrained vectors are not drawn towards zero."""
        params = self.senses.penalised({name: each for name, each in params.items() if name != VECTORS})
        total = l2_penalty(params) * (scalars.l2 / training_pairs if self.config.scale_l2 else scalars.l2)
        return total + scalars.l1 * l1_penalty(params) if self.config.l1 else total

    def _mean_over_sentences(self, values: Float[Array, "roots"], batch: Batch) -> Float[Array, ""]:
        """Padding and labelled nodes do not count."""
        real = jnp.tile(batch.mask, self.arity)[: len(values)]  # A pair model also encodes lone sentences.
        return jnp.sum(real * values[: len(real)]) / real.sum()


def map_batches(function: Callable[[Array, Batch], Any], batches: Batches) -> Any:
    """Calls `function(number, batch)` on one batch after another, and stacks the pytrees that it gives."""
    batches = jax.tree.map(jnp.asarray, batches)
    return jax.lax.map(lambda number: function(number, batches.at(number)), jnp.arange(len(batches.labels)))


def _redraw_uniformly(layers: Params, key: PRNGKeyArray, scale: float) -> Params:
    """Draws every parameter but the biases again, in ±`scale`."""
    leaves, structure = jax.tree.flatten_with_path(layers)
    redrawn = [
        leaf if is_bias(path) else uniform(own, leaf.shape, scale)
        for own, (path, leaf) in zip(jax.random.split(key, len(leaves)), leaves, strict=True)
    ]
    return jax.tree.unflatten(structure, redrawn)


def _add_identities(layer: Params, size: int, scale: float) -> Params:
    """Adds `scale` × [I I] to the layer's `w`, if it has one that maps two children to their parent."""
    if isinstance(layer, dict) and jnp.shape(layer.get("w", 0)) == (size, 2 * size):
        return layer | {"w": layer["w"] + scale * jnp.tile(jnp.eye(size), 2)}
    return layer


def _dropout(vectors: Float[Array, "n d"], rate: float, key: PRNGKeyArray | None) -> Float[Array, "n d"]:
    if key is None:
        return vectors
    return jnp.where(jax.random.bernoulli(key, 1 - rate, vectors.shape), vectors / (1 - rate), 0)
