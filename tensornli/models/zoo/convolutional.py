"""Convolutional networks with k-max pooling, for sentences and for documents."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from tensornli.models.composition import Params, glorot
from tensornli.models.sequence_encoder import Encoder

_WIDTHS, _TOP = (7, 5), 4
_DOCUMENT_WIDTHS, _DOCUMENT_TOP = (5, 3), 2
_SHORT = 32


def windows(rows: Float[Array, "t *rest"], width: int) -> Float[Array, "wide width *rest"]:
    """Every window that overlaps the sequence, as a wide convolution has them."""
    padded = jnp.pad(rows, [(width - 1, width - 1)] + [(0, 0)] * (rows.ndim - 1))
    return jnp.stack([padded[shift : shift + len(rows) + width - 1] for shift in range(width)], axis=1)


def k_max(
    rows: Float[Array, "t *rest"], length: Int[Array, ""], k: Array | int, most: int
) -> Float[Array, "most *rest"]:
    """In each column, the `k` largest of the first `length` values, in their order; then zeros up to `most`.

    >>> k_max(jnp.array([3.0, 1.0, 5.0, 2.0, 9.0]), 4, 3, 4).tolist()
    [3.0, 5.0, 2.0, 0.0]
    """
    columns, places = rows.reshape(len(rows), -1), np.arange(len(rows))[:, None]
    values = jnp.where(places < length, jax.lax.stop_gradient(columns), -jnp.inf)
    if len(rows) <= _SHORT:  # Counting what beats each value runs on the vector units.
        beats = jnp.where((places < places.T)[..., None], values[:, None] >= values, values[:, None] > values)
        kept = (jnp.sum(beats.astype(rows.dtype), axis=0) < k).astype(rows.dtype)
        rank = kept * (jnp.tri(len(rows), dtype=rows.dtype) @ kept)
        found = jnp.sum(jnp.where(rank == np.arange(1, most + 1)[:, None, None], columns, 0), axis=1)
    else:  # In float32, XLA has a fast `top_k` for the CPU. Sorting each column is many times slower.
        best = jnp.where(np.arange(most) < k, jax.lax.top_k(values.T.astype(jnp.float32), most)[1], len(rows))
        in_order = -jax.lax.top_k(-best.astype(jnp.float32), most)[0].astype(jnp.int32)
        found = jnp.take_along_axis(columns.T, in_order, 1, mode="fill", fill_value=0).T
    return found.reshape(most, *rows.shape[1:])


def convolve_and_fold(
    rows: Float[Array, "t d maps"], filters: Float[Array, "half out width 2 maps"]
) -> Float[Array, "wide half out"]:
    """A wide convolution of each row by its own filters, then the sum of each two neighbouring rows."""
    half, outputs, width = filters.shape[:3]
    even = jnp.pad(rows, ((0, 0), (0, rows.shape[1] % 2), (0, 0))).reshape(len(rows), -1)
    # One product with a mostly empty matrix is several times faster than a small one for each row.
    blocks = jnp.einsum("dowpi,de->wdpieo", filters, jnp.eye(half)).reshape(-1, half * outputs)
    return (jax.lax.collapse(windows(even, width), 1) @ blocks).reshape(-1, half, outputs)


def init_dcnn(key: PRNGKeyArray, d: int, maps: int) -> Params:
    params, sizes = {}, (1, maps, 2 * maps)
    for layer, own in enumerate(jax.random.split(key)):
        width, inputs, maps = _WIDTHS[layer], sizes[layer], sizes[layer + 1]
        d = -(-d // 2)
        filters = jax.random.normal(own, (d, maps, width, 2, inputs)) / jnp.sqrt(2 * width * inputs)
        params[f"layer{layer + 1}"] = {"w": filters, "b": jnp.zeros((d, maps))}
    return params


def dcnn(params: Params, words: Float[Array, "t d"], mask: Bool[Array, "t"]) -> Float[Array, "size"]:
    """Twice: a wide convolution of each row, folding, k-max pooling and tanh (Kalchbrenner et al. 2014).

    The first k is dynamic: half the sentence's length, and at least the last k.
    """
    rows, length = (words * mask[:, None])[..., None], mask.sum()
    sizes = (
        (jnp.maximum((length + 1) // 2, _TOP), max((len(words) + 1) // 2, _TOP)),
        (jnp.asarray(_TOP), _TOP),
    )
    for layer, width, (k, most) in zip((params["layer1"], params["layer2"]), _WIDTHS, sizes, strict=True):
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
        return jnp.tanh(
            k_max(found, real.sum() + width - 1, _DOCUMENT_TOP, _DOCUMENT_TOP) + layer["b"]
        ).ravel()

    sentences = jax.vmap(level, (None, 0, 0))(params["sentence"], words, mask)
    return level(params["document"], sentences, mask.any(axis=1))


DCNN = Encoder(init_dcnn, dcnn, settings=("maps",))
DOCUMENT_CNN = Encoder(init_document, document_cnn, documents=True)
