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
from tensornli.core.network import Classifier, map_batches
from tensornli.errors import InputError
from tensornli.runs.input_form import TreeInput, WordInput
from tensornli.runs.sites import Place, Places, SitedBatches, cut_with_sites
from tensornli.trees.batch import bucket
from tensornli.trees.examples import Dataset, Vocabulary

Vectors = Float[Array, "examples d"]
Patch = Callable[[Float[Array, "d"]], Float[ArrayLike, "d"]] | Float[ArrayLike, "examples d"]
"""A function of one node's vector, or the new vector of each example."""


@no_type_check  # JAX rebuilds a pytree around placeholders, so its shapes cannot be checked at run time.
class SitedData(struct.PyTreeNode):
    """A data set with chosen nodes, as a pytree of arrays, from `Network.encode(data, sites=...)`.

    Attributes:
        labels: The class number of each example, in order.
        cut: The examples with their sites.
        at_roots: For each patch, whether all its sites are whole sentences. Those patches come last.
    """

    labels: Int[Array, "examples"]
    cut: SitedBatches
    at_roots: tuple[bool, ...] = struct.field(pytree_node=False)


def encode_sites(
    classifier: Classifier,
    vocabulary: Vocabulary,
    labels: Sequence[str],
    data: Dataset,
    places: Places,
    batch_size: int = 256,
) -> SitedData:
    """Encodes examples for one patch or several. A patch under another must come before it."""
    at_roots = tuple(all(map(Place.is_root, each, data)) for each in places)
    if not classifier.reader.has_phrases:
        for each in (each for each, is_root in zip(places, at_roots, strict=True) if not is_root):
            if not all(map(Place.is_word, each, data)):
                raise InputError(
                    f"{classifier.config.model} has a vector for each word and for the sentence, and "
                    "none for a phrase; patch words only, or whole sentences only"
                )
    form, size = classifier.input_form, min(bucket(len(data)), batch_size)
    assert isinstance(form, TreeInput | WordInput)
    cut = cut_with_sites(form, data, vocabulary, labels, places, size)
    class_numbers = jnp.asarray(cut.batches.labels.ravel()[: len(data)])
    return SitedData(class_numbers, jax.device_put(cut), at_roots)


def apply_patches(
    classifier: Classifier, params: Params, sited: SitedData, patches: Sequence[Patch]
) -> Float[Array, "examples classes"]:
    """Gives the logits under the first so many of the data's patches."""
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
    """Gives the vectors at the first site that has no replacement yet."""
    return _per_example(lambda number: _read(classifier, params, sited, replacements, number)[1], sited)


def batch_logits(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...], number: Array
) -> Float[Array, "size classes"]:
    """Gives the logits of one batch, given the replacements for the whole data set."""
    return classifier.head(params, _read(classifier, params, sited, replacements, number)[0])


@partial(jax.jit, static_argnums=0)
def _logits(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...]
) -> Float[Array, "examples classes"]:
    return _per_example(partial(batch_logits, classifier, params, sited, replacements), sited)


def _per_example(of_batch: Callable[[Array], Array], sited: SitedData) -> Float[Array, "examples n"]:
    by_batch = map_batches(lambda number, _: of_batch(number), sited.cut.batches)
    return jax.lax.collapse(by_batch, 0, 2)[: len(sited.labels)]


def _read(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...], number: Array
) -> tuple[Float[Array, "roots width"], Float[Array, "size d"]]:
    """Gives a batch's sentence vectors, and those at the first site without a replacement, or at the last."""
    cut = sited.cut
    batch, sentences, slots = cut.batches.at(number), cut.sentences[number], cut.slots[number]
    values = [each[cut.examples[number]] for each in replacements]
    watched = min(len(values), len(sited.at_roots) - 1)
    inner = [(slots[patch], new) for patch, new in enumerate(values) if not sited.at_roots[patch]]
    leaves, _ = classifier.leaves(params, batch)
    vectors, seen = classifier.reader.read_patched(
        params["compose"], leaves, batch.forest, inner, slots[watched]
    )
    for patch, new in list(enumerate(values))[len(inner) :]:
        vectors = vectors.at[sentences[patch]].set(new)
    return vectors, vectors[sentences[watched]] if sited.at_roots[watched] else seen
