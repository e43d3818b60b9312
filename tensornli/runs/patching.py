"""A network's pass over a data set in which chosen nodes get other vectors.

There are two compiled steps: reading the vectors at the sites, and going on from vectors that replace them. A
user's function runs between the two, so it may be anything that JAX can transform.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, no_type_check

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jaxtyping import Array, ArrayLike, Float, Int

from tensornli.core.composition import Params
from tensornli.core.evaluator import Leaves, TreeReader, evaluate_forest, take
from tensornli.core.network import Classifier, map_batches
from tensornli.errors import InputError
from tensornli.runs.encoding import InputForm
from tensornli.runs.sites import Place, Places, SitedBatches, sited_batches
from tensornli.trees.batch import bucket
from tensornli.trees.examples import Dataset
from tensornli.trees.forest import PaddedForest
from tensornli.trees.word_batches import PaddedText
from tensornli.zoo.sequence_encoder import Encoder, SequenceReader, by_group
from tensornli.zoo.states import StateLayer, StateReader

Vectors = Float[Array, "examples d"]
Patch = Callable[[Float[Array, "d"]], Float[ArrayLike, "d"]] | Float[ArrayLike, "examples d"]
"""A function of one node's vector, or the new vector of each example."""
_SlotsAndVectors = Sequence[tuple[Int[Array, "n"], Float[Array, "n _"]]]


@no_type_check  # JAX rebuilds a pytree around placeholders, so its shapes cannot be checked at run time.
class SitedData(struct.PyTreeNode):
    """A data set with chosen nodes, as a pytree of arrays, from `Network.encode(data, sites=...)`.

    Attributes:
        labels: The class number of each example, in order.
        arrays: The examples with their sites.
        at_roots: For each patch, whether all its sites are whole sentences. Those patches come last.
    """

    labels: Int[Array, "examples"]
    arrays: SitedBatches
    at_roots: tuple[bool, ...] = struct.field(pytree_node=False)


def encode_sites(form: InputForm, data: Dataset, places: Places, batch_size: int = 256) -> SitedData:
    """Encodes examples for one patch or several. A patch under another must come before it."""
    at_roots = tuple(all(map(Place.is_root, each, data)) for each in places)
    if isinstance(form.function, Encoder) and not form.function.patched:
        for each in (each for each, is_root in zip(places, at_roots, strict=True) if not is_root):
            if not all(map(Place.is_word, each, data)):
                raise InputError(
                    f"{form.config.model} has a vector for each word and for the sentence, and "
                    "none for a phrase; patch words only, or whole sentences only"
                )
    arrays = sited_batches(form, data, places, min(bucket(len(data)), batch_size))
    class_numbers = jnp.asarray(arrays.batches.labels.ravel()[: len(data)])
    return SitedData(class_numbers, jax.device_put(arrays), at_roots)


def apply_patches(
    classifier: Classifier, params: Params, sited: SitedData, patches: Sequence[Patch]
) -> Float[Array, "examples classes"]:
    """The logits under these patches, which go to the data's first sites."""
    replacements: tuple[Vectors, ...] = ()
    for patch in patches:
        vectors = site_vectors(classifier, params, sited, replacements)
        replacements += (_new_vectors(patch, vectors),)
    return _logits(classifier, params, sited, replacements)


def _new_vectors(patch: Any, vectors: Vectors) -> Vectors:
    def checked(new: Any, like: Array) -> Array:
        found = np.shape(new) if hasattr(new, "shape") or isinstance(new, list) else type(new).__name__
        if found != like.shape:
            raise InputError(f"patch must give, or be, an array of the shape {like.shape}, not {found}")
        return jnp.asarray(new, like.dtype)

    if not callable(patch):
        return checked(patch, vectors)
    if len(vectors) == 1:  # Without vmap, the function may use NumPy.
        return checked(patch(vectors[0]), vectors[0])[None]
    return jax.vmap(lambda vector: checked(patch(vector), vector))(vectors)


@partial(jax.jit, static_argnums=0)
def site_vectors(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...] = ()
) -> Vectors:
    """The vectors at the first site that has no replacement yet."""
    return _per_example(lambda number: _read(classifier, params, sited, replacements, number)[1], sited)


def batch_logits(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...], number: Array
) -> Float[Array, "size classes"]:
    """The logits of one batch, given the replacements for the whole data set."""
    return classifier.head(params, _read(classifier, params, sited, replacements, number)[0])


@partial(jax.jit, static_argnums=0)
def _logits(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...]
) -> Float[Array, "examples classes"]:
    return _per_example(partial(batch_logits, classifier, params, sited, replacements), sited)


def _per_example(of_batch: Callable[[Array], Array], sited: SitedData) -> Float[Array, "examples n"]:
    by_batch = map_batches(lambda number, _: of_batch(number), sited.arrays.batches)
    return jax.lax.collapse(by_batch, 0, 2)[: len(sited.labels)]


def _read(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...], number: Array
) -> tuple[Float[Array, "roots width"], Float[Array, "size d"]]:
    """A batch's sentence vectors, and those at the first site without a replacement, or at the last."""
    arrays = sited.arrays
    batch, sentences, slots = arrays.batches.at(number), arrays.sentences[number], arrays.slots[number]
    values = [each[arrays.examples[number]] for each in replacements]
    watched = min(len(values), len(sited.at_roots) - 1)
    inner = [(slots[patch], new) for patch, new in enumerate(values) if not sited.at_roots[patch]]
    read: Callable[..., Any] = _read_trees if isinstance(classifier.reader, TreeReader) else _read_words
    leaves = classifier.leaves(params, batch)
    vectors, seen = read(classifier.reader, params["compose"], leaves, batch.forest, inner, slots[watched])
    for patch, new in list(enumerate(values))[len(inner) :]:
        vectors = vectors.at[sentences[patch]].set(new)
    return vectors, vectors[sentences[watched]] if sited.at_roots[watched] else seen


def _read_trees(
    reader: TreeReader,
    params: Params,
    leaves: Leaves,
    forest: PaddedForest,
    patches: _SlotsAndVectors,
    watched: Int[Array, "n"],
) -> tuple[Float[Array, "roots size"], Float[Array, "n _"]]:
    """The vectors of the roots and of the `watched` slots, under patches that come lower nodes first.

    A patched node becomes a new leaf, which its parent reads in its place. Of a pytree state, the rest stays.
    """
    layer, columns = reader.layer, slice(None)
    if isinstance(reader, StateReader):
        layer, leaves = reader.pack_leaves(params, leaves)
        columns = layer.vector_columns()
    nodes = evaluate_forest(layer, params, leaves, forest, plain_autodiff=True)
    moved = jnp.arange(len(nodes))  # Where each slot of the first forest is read from now.
    for slots, vectors in patches:
        states = take(nodes, moved[slots]).at[:, columns].set(vectors) if reader.function.leaf else vectors
        leaves = jnp.concatenate([states, leaves])
        moved = (moved + len(slots)).at[slots].set(jnp.arange(len(slots)))
        children: dict[str, Any] = {"left": moved[forest.left], "right": moved[forest.right]}
        nodes = evaluate_forest(layer, params, leaves, forest._replace(**children), plain_autodiff=True)
    roots = take(nodes, moved[forest.roots])
    if isinstance(reader, StateReader) and isinstance(layer, StateLayer):
        roots, _ = reader.read_out(layer, roots)
    return roots, take(nodes, moved[watched])[:, columns]


def _read_words(
    reader: SequenceReader,
    params: Params,
    leaves: Leaves,
    text: PaddedText,
    patches: _SlotsAndVectors,
    watched: Int[Array, "n"],
) -> tuple[Float[Array, "roots size"], Float[Array, "n _"]]:
    """`_read_trees` for a model without trees. A slot is a word's position among the leaves."""
    replaced, new = jnp.zeros(len(leaves), bool), leaves
    for slots, vectors in patches:
        replaced, new = replaced.at[slots].set(True), new.at[slots].set(vectors)
    if not reader.function.patched:
        return reader.read(params, new, text)[0], take(new, watched)
    read_group = jax.vmap(partial(reader.function.patched, params))
    words, flags, values = (by_group(each, text) for each in (leaves, replaced, new))
    states = list(map(read_group, words, text.masks, flags, values))
    after_last_words = jnp.concatenate([each[:, -1] for each in states])
    after_each_word = jnp.concatenate([jax.lax.collapse(each, 0, 2) for each in states])
    return take(after_last_words, text.roots), take(after_each_word, watched)
