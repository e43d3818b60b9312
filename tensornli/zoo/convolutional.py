"""Convolutional networks with k-max pooling, for sentences and for documents."""

from __future__ import annotations

import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from tensornli.core.composition import Params, glorot
from tensornli.zoo.readers import Encoder

# The width of each layer's filters, and the k of the last pooling.
_WIDTHS, _TOP = (7, 5), 4
_DOCUMENT_WIDTHS, _DOCUMENT_TOP = (5, 3), 2
_MOST_ROWS_FOR_COUNTING = 32


def windows(rows: Float[Array, "t *rest"], width: int) -> Float[Array, "wide width *rest"]:
    """Stacks every window that overlaps the sequence, as a wide convolution has them."""
    padded = jnp.pad(rows, [(width - 1, width - 1)] + [(0, 0)] * (rows.ndim - 1))
    return jnp.stack([padded[shift : shift + len(rows) + width - 1] for shift in range(width)], axis=1)


def k_max(
    rows: Float[Array, "t *rest"], length: Int[ArrayLike, ""], k: Int[ArrayLike, ""], most: int
) -> Float[Array, "most *rest"]:
    """Keeps the `k` largest of each column's first `length` values, in order, and pads to `most` with zeros.

    Examples:
        >>> rows = jnp.array([3.0, 1.0, 5.0, 2.0, 9.0])
        >>> jax.jit(k_max, static_argnames="most")(rows, length=4, k=3, most=4).tolist()
        [3.0, 5.0, 2.0, 0.0]
    """
    columns, places = rows.reshape(len(rows), -1), np.arange(len(rows))[:, None]
    scores = jnp.where(places < length, jax.lax.stop_gradient(columns), -jnp.inf)
    pick = _pick_by_counting if len(rows) <= _MOST_ROWS_FOR_COUNTING else _pick_by_top_k
    return pick(columns, scores, k, most).reshape(most, *rows.shape[1:])


def _pick_by_counting(
    columns: Float[Array, "t n"], scores: Float[Array, "t n"], k: Int[ArrayLike, ""], most: int
) -> Float[Array, "most n"]:
    """Keeps the values that fewer than `k` others beat. This runs on the CPU's vector units."""
    places, dtype = np.arange(len(columns))[:, None], columns.dtype
    is_earlier = (places < places.T)[..., None]  # Of equal values, the earlier wins.
    beats = jnp.where(is_earlier, scores[:, None] >= scores, scores[:, None] > scores)
    kept = (jnp.sum(beats.astype(dtype), axis=0) < k).astype(dtype)
    number_among_kept = kept * (jnp.tri(len(columns), dtype=dtype) @ kept)
    return jnp.sum(jnp.where(number_among_kept == np.arange(1, most + 1)[:, None, None], columns, 0), axis=1)


def _pick_by_top_k(
    columns: Float[Array, "t n"], scores: Float[Array, "t n"], k: Int[ArrayLike, ""], most: int
) -> Float[Array, "most n"]:
    """In float32, XLA has a fast `top_k` for the CPU. Sorting each column is many times slower."""
    _, best = jax.lax.top_k(scores.T.astype(jnp.float32), most)
    best = jnp.where(np.arange(most) < k, best, len(columns))  # A place past the end reads as zero.
    in_order = -jax.lax.top_k(-best.astype(jnp.float32), most)[0].astype(jnp.int32)
    return jnp.take_along_axis(columns.T, in_order, 1, mode="fill", fill_value=0).T


def convolve_and_fold(
    rows: Float[Array, "t d maps"], filters: Float[Array, "half out width 2 maps"]
) -> Float[Array, "wide half out"]:
    """Convolves each dimension widely with its own filters, then adds each two neighbouring dimensions."""
    half, outputs, width = filters.shape[:3]
    even = jnp.pad(rows, ((0, 0), (0, rows.shape[1] % 2), (0, 0))).reshape(len(rows), -1)
    # One product with a mostly empty matrix is several times faster than a small one for each dimension.
    blocks = jnp.einsum("dowpi,de->wdpieo", filters, jnp.eye(half)).reshape(-1, half * outputs)
    return (jax.lax.collapse(windows(even, width), 1) @ blocks).reshape(-1, half, outputs)


def init_dcnn(key: PRNGKeyArray, d: int, maps: int) -> Params:
    params, sizes = {}, (1, maps, 2 * maps)
    for layer, own in enumerate(jax.random.split(key)):
        width, inputs, outputs = _WIDTHS[layer], sizes[layer], sizes[layer + 1]
        d = math.ceil(d / 2)  # Folding halves the dimensions.
        filters = jax.random.normal(own, (d, outputs, width, 2, inputs)) / jnp.sqrt(2 * width * inputs)
        params[f"layer{layer + 1}"] = {"w": filters, "b": jnp.zeros((d, outputs))}
    return params


def dcnn(params: Params, words: Float[Array, "t d"], mask: Bool[Array, "t"]) -> Float[Array, "size"]:
    """Twice: a wide convolution of each row, folding, k-max pooling and tanh (Kalchbrenner et al. 2014).

    The first k is dynamic: half the sentence's length, and at least the last k.
    """
    rows, length = (words * mask[:, None])[..., None], mask.sum()
    # Each layer's k for this sentence, and the largest that it can be, which fixes the shapes.
    ks = (jnp.maximum((length + 1) // 2, _TOP), jnp.asarray(_TOP))
    largest_ks = (max(math.ceil(len(words) / 2), _TOP), _TOP)
    layers = (params["layer1"], params["layer2"])
    for layer, width, k, most in zip(layers, _WIDTHS, ks, largest_ks, strict=True):
        folded = convolve_and_fold(rows, layer["w"])
        pooled = jnp.tanh(k_max(folded, length + width - 1, k, most) + layer["b"])
        rows, length = jnp.where(jnp.arange(most)[:, None, None] < k, pooled, 0), k
    return rows.ravel()


def init_document(key: PRNGKeyArray, d: int) -> Params:
    sizes = {"sentence": (_DOCUMENT_WIDTHS[0], d), "document": (_DOCUMENT_WIDTHS[1], _DOCUMENT_TOP * d)}
    return {
        level: {"w": glorot(own, d, *size), "b": jnp.zeros(d)}
        for own, (level, size) in zip(jax.random.split(key), sizes.items(), strict=True)
    }


def document_cnn(
    params: Params, words: Float[Array, "s t d"], mask: Bool[Array, "s t"]
) -> Float[Array, "size"]:
    """Convolution and pooling make each sentence's vector, and then the document's (Denil et al. 2014)."""

    def level(layer: Params, rows: Float[Array, "n d"], real: Bool[Array, "n"]) -> Float[Array, "size"]:
        width = layer["w"].shape[1]
        found = jnp.einsum("twi,owi->to", windows(rows * real[:, None], width), layer["w"])
        pooled = k_max(found, real.sum() + width - 1, _DOCUMENT_TOP, _DOCUMENT_TOP)
        return jnp.tanh(pooled + layer["b"]).ravel()

    sentences = jax.vmap(level, (None, 0, 0))(params["sentence"], words, mask)
    return level(params["document"], sentences, mask.any(axis=1))


DCNN = Encoder(init_dcnn, dcnn, settings=("maps",))
DOCUMENT_CNN = Encoder(init_document, document_cnn, documents=True)
