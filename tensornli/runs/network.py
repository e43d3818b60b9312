"""The public `Network`: the layers of core/ with a vocabulary and labels, as pure functions."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar, no_type_check, overload

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from tensornli.core.composition import Params
from tensornli.core.network import VECTORS, Classifier, map_batches
from tensornli.errors import DataWarning, InputError
from tensornli.io.example_files import Source, as_dataset
from tensornli.io.formats import Reading, Spelling
from tensornli.io.labels import respelt_as
from tensornli.runs.checkpoint import by_name
from tensornli.runs.encoding import InputForm
from tensornli.runs.folder import RunFiles
from tensornli.runs.patching import (
    Patch,
    Site,
    SitedData,
    apply_patches,
    encode_sites,
    locate_in_each,
    site_vectors,
)
from tensornli.settings.config import Config, Scalars
from tensornli.tasks.languages import is_compquant, to_compquant
from tensornli.trees.batch import Batch, Batches, Pool
from tensornli.trees.examples import GIVEN, Dataset, Vocabulary

if TYPE_CHECKING:
    from tensornli.core.fit import Fitted, Trainer

Encoding = TypeVar("Encoding")
_HISTORY_ROWS = 256  # `fit` is compiled for a multiple of so many epochs.


@no_type_check  # JAX rebuilds a pytree around placeholders, so its shapes cannot be checked at run time.
class EncodedData(struct.PyTreeNode):
    """A data set as a pytree of arrays, from `Network.encode`.

    Attributes:
        labels: The class number of each example, in order.
        in_order: Every example once, for scoring.
        pool: Shuffled batches, for training.
    """

    labels: Int[Array, "examples"]
    in_order: Batches
    pool: Pool


@dataclass(frozen=True, repr=False)
class Network:
    """A model's settings, vocabulary and labels, with no weights. It is hashable, so it can be static.

    `tensornli.build_network` makes one, and `run.network` is one. All but `encode` run on the
    device, and `jit` and `vmap` take them. Every kind of derivative goes through `apply` and `loss`.

    Attributes:
        config: Every setting.
        classifier: The layers. They are not part of the public interface.
        words: The vocabulary. Word `n` of it, counting from 1, has row `n` of the embeddings.
        labels: The classes, in the order of the logits.
        trees: `given`, or the rule that makes trees of plain sentences.
        joins: For a model with weights by syntactic category, the pairs of categories that have their own.
        vector_rows: If it was built with `WordVectors`: the row in their table of each pretrained word.
        spelling: Its tokeniser and its spelling of labels.
        optimizer: The optax transformation that it was built with, if any.
        origin: Describes its training data, for `to_run`. It is not part of the public interface.

    Examples:
        >>> from tensornli import Dataset, Example, build_network, parse_tree
        >>> dogs, animals = parse_tree("( all dogs )"), parse_tree("( all animals )")
        >>> data = Dataset((Example(">", dogs, animals), Example("<", animals, dogs)))
        >>> network = build_network("trnn", data, word_dim=4, compare_dim=5)
        >>> encoded = network.encode(data)
        >>> [network.labels[number] for number in encoded.labels.tolist()]
        ['>', '<']
        >>> shapes = jax.eval_shape(network.init, jax.random.key(0))
        >>> shapes["compose"]["w"].shape, jax.eval_shape(network.apply, shapes, encoded).shape
        ((4, 8), (2, 7))
    """

    config: Config
    classifier: Classifier
    words: tuple[str, ...] = field(hash=False)
    labels: tuple[str, ...]
    trees: str = GIVEN
    joins: tuple[str, ...] | None = None
    vector_rows: tuple[int, ...] = field(default=(), hash=False)
    spelling: Spelling = field(default_factory=Spelling)
    optimizer: Any = None
    origin: Callable[[], RunFiles] | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"<Network of {self.config.model}, {len(self.words):,} words, {len(self.labels)} labels>"

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words with their numbers."""
        return Vocabulary(self.words, self.config.lowercase)

    @cached_property
    def input_form(self) -> InputForm:
        """Turns its examples into numbers."""
        return InputForm(
            self.config, self.classifier.reader.function, self.vocabulary, self.labels, self.joins
        )

    @overload
    def encode(self, data: Source, sites: None = None) -> EncodedData: ...
    @overload
    def encode(self, data: Source, sites: Site | Sequence[Site]) -> SitedData: ...
    def encode(self, data: Source, sites: Site | Sequence[Site] | None = None) -> EncodedData | SitedData:
        """Turns examples into arrays on the device. This is the only step that runs on the host.

        Args:
            data: A data set, a data frame, a file or a list of files. Its labels must be among the network's.
            sites: The node to patch: a list with one for each example, or one for all. Each is a bracketed
                phrase, or a side with a path, such as `("premise", (0, 1))`, or with a word's position.

        Returns:
            What `apply`, `loss`, `sample` and `fit` take or, with sites, what `apply` and `site_vectors`
            take. Its `labels` are the examples' class numbers.
        """
        examples = self.read(data)
        self.warn_of_unknown_words(examples)
        if sites is not None:
            places = [locate_in_each(examples, sites, is_compquant(self.words))]
            return encode_sites(self.input_form, examples, places)
        numbered = self.input_form.encode(examples, training=True)
        shuffles = self.input_form.shuffles(examples)
        shuffles.build()
        return EncodedData(*jax.device_put((numbered.labels, numbered.in_order(), shuffles.pool)))

    def init(self, key: PRNGKeyArray, vectors: Float[ArrayLike, "words size"] | None = None) -> Params:
        """Draws the first weights. `jax.random.key(n)` gives those of seed `n`.

        Args:
            vectors: The table of the pretrained vectors, if the network was built with some.

        Returns:
            A nested dict of arrays, under the names that run folders use.
        """
        return self.classifier.first_weights(_checked_key(key), self._pretrained(vectors))

    def apply(
        self, params: Params, encoded: EncodedData | SitedData | Batch, patch: Patch | None = None
    ) -> Float[Array, "examples classes"]:
        """Returns the logits of each example, without dropout.

        Args:
            encoded: A data set from `encode`, or a batch from `sample`.
            patch: For data with sites: a function from one site's vector to the vector that takes its place,
                or an array with the new vector of each example.

        Returns:
            A row for each example, in order, with a column for each of `labels`.
        """
        params = self.check_params(params)
        if patch is None and not isinstance(encoded, SitedData):
            return _apply(self._differentiable, params, _checked(encoded, EncodedData, Batch))
        return apply_patches(self._differentiable, params, _sited(encoded), [] if patch is None else [patch])

    def site_vectors(self, params: Params, encoded: SitedData) -> Float[Array, "examples d"]:
        """Returns the vector that a patch would replace, for each example.

        Args:
            encoded: A data set from `encode(data, sites=...)`.

        Returns:
            A row for each example. As the `patch` of another data set, it makes an interchange intervention.
        """
        return site_vectors(self._differentiable, self.check_params(params), _sited(encoded))

    def sample(self, key: PRNGKeyArray, encoded: EncodedData) -> Batch:
        """Draws one of the batches that `fit` trains on.

        Args:
            encoded: A data set from `encode`.

        Returns:
            A batch for `apply` and `loss`, with its `labels`. Where its `mask` is false, an example
            is repeated to fill the batch up; `loss` leaves those out.
        """
        return _sample(_checked_key(key), _checked(encoded, EncodedData).pool.batches)

    def loss(
        self, params: Params, encoded: EncodedData | Batch, key: PRNGKeyArray | None = None
    ) -> Float[Array, ""]:
        """The training loss: the mean loss of an example, plus the penalties.

        Pretrained vectors get no gradient from it, unless `tune_vectors` is set.

        Args:
            encoded: A data set from `encode`, or a batch from `sample`.
            key: Turns dropout and word dropout on.
        """
        key = None if key is None else _checked_key(key)
        params, encoded = self.check_params(params), _checked(encoded, EncodedData, Batch)
        return _loss(self._differentiable, params, encoded, key, self.config.scalars())

    def fit(
        self,
        key: PRNGKeyArray,
        train: EncodedData,
        valid: EncodedData,
        vectors: Float[ArrayLike, "words size"] | None = None,
        *,
        params: Params | None = None,
    ) -> Fitted:
        """Trains one seed to its end, as one program on the device. `vmap` it over keys for a study.

        Args:
            key: `jax.random.key(n)` is seed `n` of `tensornli train`.
            train: The examples to learn from.
            valid: Those that stop the seed and pick its best epoch.
            vectors: As for `init`.
            params: The weights to start from, in place of those that `init` draws. They hold any vectors.

        Returns:
            The `params` of the best epoch, the `history` by epoch, and `best_epoch`, `epochs` and `diverged`.
        """
        pool, scored = _checked(train, EncodedData).pool, _checked(valid, EncodedData).in_order
        if params is not None and vectors is not None:
            raise InputError("params hold their own word vectors; give either params or vectors")
        first = self.init(key, vectors) if params is None else self.own_arrays(params)
        epochs, scalars = self.config.max_epochs, jax.tree.map(np.float32, self.config.scalars())
        rows = _HISTORY_ROWS * math.ceil(epochs / _HISTORY_ROWS)
        fitted = _fit(
            self.trainer(pool.steps_per_epoch), rows, first, _checked_key(key), scalars, pool, scored
        )
        return fitted._replace(history=jax.tree.map(lambda each: each[:epochs], fitted.history))

    def trainer(self, steps_per_epoch: int) -> Trainer:
        """What trains this network. It is not part of the public interface."""
        from tensornli.core.fit import Trainer  # These load optax, which `predict` does not need.
        from tensornli.core.optimizers import registered_optimizer

        steps = self.config.max_epochs * steps_per_epoch
        own = self.optimizer or registered_optimizer(self.config.optimizer, steps)
        return Trainer(self.classifier, steps_per_epoch, own)

    def read(self, source: Source, reading: Reading | None = None, labelled: bool = True) -> Dataset:
        """Reads data as the training data was read: with the same tokeniser, trees and spelling."""
        arity = self.classifier.arity
        rule = "" if self.trees == GIVEN else self.trees
        data = as_dataset(source, self.own_reading(reading), rule=rule, arity=None if labelled else arity)
        data.require_arity(arity, "the run")
        self.warn_of_other_trees(data)
        return self.respell(respelt_as(data, self.labels))

    def own_reading(self, reading: Reading | None = None) -> Reading:
        """The options for reading a file, with this network's spelling."""
        return replace(reading or Reading(), spelling=self.spelling)

    def respell(self, data: Dataset) -> Dataset:
        """Rewrites examples as CompQuant, if that is the language of the vocabulary."""
        return to_compquant(data) if is_compquant(self.words) else data

    def warn_of_unknown_words(self, data: Dataset) -> None:
        """Warns of words outside the vocabulary, unless word dropout has prepared the network for them."""
        if not self.config.word_dropout:
            self.vocabulary.warn_of_missing(data.words, data.name)

    def warn_of_other_trees(self, data: Dataset) -> None:
        """Warns if trees matter to this network, and those of `data` come from another rule than its own."""
        is_other_rule = self.input_form.sees_brackets and data.trees not in (GIVEN, self.trees)
        if is_other_rule and any(len(tree.words) > 2 for tree in data.sentences):  # Two have only one tree.
            own = "the trees of its files" if self.trees == GIVEN else f"{self.trees} trees"
            message = (
                f"{data.name}: has no parse, so it gets {data.trees} trees; the run was trained on {own}"
            )
            warnings.warn(message, DataWarning, stacklevel=5)

    def batches(self, data: Dataset) -> Batches:
        """Batches of NumPy arrays that hold every example once, in order."""
        return self.input_form.encode(data).in_order()

    def check_params(self, params: Params) -> Params:
        """Returns `params` if they have this network's names and shapes, and otherwise raises."""
        if not isinstance(params, dict):
            raise InputError(f"params must be a dict of arrays, as `init` gives, not {type(params).__name__}")
        found = _shapes_by_name(params)
        for name, shape in _shapes_by_name(self.classifier.shapes()).items():
            if found.get(name) != shape:
                raise InputError(
                    f"params: {name} must have the shape {shape}, but it is {found.get(name, 'missing')}"
                )
        return params

    def own_arrays(self, params: Params) -> Params:
        """The user's `params`, which must be exactly this network's, in its own structure and types."""
        shapes, given = self.classifier.shapes(), by_name(self.check_params(params))
        if spare := sorted(given.keys() - by_name(shapes).keys()):
            raise InputError(
                f"params: has {', '.join(spare)}, which this {self.config.model} has no place for"
            )
        arrays = [jnp.asarray(given[name], like.dtype) for name, like in by_name(shapes).items()]
        return jax.tree.unflatten(jax.tree.structure(shapes), arrays)

    @property
    def _differentiable(self) -> Classifier:
        """The layers without the evaluator's own backward pass, which forward mode cannot go through."""
        return replace(self.classifier, plain_autodiff=True)

    def _pretrained(self, vectors: ArrayLike | None) -> Array | None:
        """Picks the rows of the user's table that the parameters hold."""
        rows, size = self.classifier.embedding.pretrained
        if not rows:
            if vectors is not None:
                raise InputError("this network has no pretrained vectors; give `vectors=` to build_network")
            return None
        shape = (max(self.vector_rows, default=rows - 1) + 1, size)
        if getattr(vectors, "shape", None) != shape:
            raise InputError(
                f"vectors must be the array of this network's pretrained vectors, of shape {shape}"
            )
        table = jnp.asarray(vectors, float)
        return table[np.array(self.vector_rows)] if self.vector_rows else table


@partial(jax.jit, static_argnums=0)
def _apply(classifier: Classifier, params: Params, encoded: EncodedData | Batch) -> Array:
    if isinstance(encoded, Batch):
        return classifier.logits(params, encoded)[: len(encoded.labels)]
    return classifier.logits_in_order(params, encoded.in_order)[: len(encoded.labels)]


@jax.jit
def _sample(key: PRNGKeyArray, batches: Batches) -> Batch:
    # A batch's chance follows its number of real examples, so that every example weighs the same.
    chances = batches.mask.sum(axis=1) / batches.mask.sum()
    return batches.at(jax.random.choice(key, len(chances), p=chances))


@partial(jax.jit, static_argnums=0)
def _loss(
    classifier: Classifier,
    params: Params,
    encoded: EncodedData | Batch,
    key: PRNGKeyArray | None,
    scalars: Scalars,
) -> Array:
    if VECTORS in params and not classifier.config.tune_vectors:
        params = params | {VECTORS: jax.lax.stop_gradient(params[VECTORS])}
    if isinstance(encoded, Batch):
        return classifier.loss(params, encoded, key)[0] + classifier.penalty(params, encoded.total, scalars)

    def summed_loss(number: Array, batch: Batch) -> Array:
        batch_key = None if key is None else jax.random.fold_in(key, number)
        return classifier.loss(params, batch, batch_key)[0] * batch.mask.sum()

    total = encoded.in_order.total
    return map_batches(summed_loss, encoded.in_order).sum() / total + classifier.penalty(
        params, total, scalars
    )


@partial(jax.jit, static_argnums=(0, 1))
def _fit(
    trainer: Trainer,
    rows: int,
    params: Params,
    key: PRNGKeyArray,
    scalars: Scalars,
    pool: Pool,
    valid: Batches,
) -> Fitted:
    # As data, the scalars round as they do in a study. Under the user's `jit` they would be folded.
    return trainer.fit(params, key, jax.lax.optimization_barrier(scalars), pool, valid, rows)


def _shapes_by_name(params: Params) -> dict[str, tuple[int, ...]]:
    return {name: np.shape(leaf) for name, leaf in by_name(params).items()}


def _checked(encoded: Encoding, *kinds: type) -> Encoding:
    if not isinstance(encoded, kinds):
        raise InputError(f"expected what `network.encode(data)` gives, not {type(encoded).__name__}")
    return encoded


def _sited(encoded: object) -> SitedData:
    if not isinstance(encoded, SitedData):
        raise InputError("a patch needs its nodes; give `network.encode(data, sites=...)`")
    return encoded


def _checked_key(key: PRNGKeyArray) -> PRNGKeyArray:
    """Accepts what `jax.random.key` gives, and the two words of the older `jax.random.PRNGKey`."""
    dtype, shape = getattr(key, "dtype", None), getattr(key, "shape", None)
    typed = isinstance(key, jax.Array) and jnp.issubdtype(key.dtype, jax.dtypes.prng_key) and shape == ()
    if not typed and (dtype, shape) != (np.uint32, (2,)):
        raise InputError(
            "key must be one JAX random key, such as jax.random.key(0); for several, use jax.vmap"
        )
    return key
