"""The forests of many batches, stored without their empty rows, so that one deep tree costs little."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from tensornli.data.batching.batch import BatchNumber
from tensornli.trees.forest import PaddedForest


class PackedForests(NamedTuple):
    """The fields of `PaddedForest`, with the rows of all batches one after another.

    Attributes:
        first_row: Where each batch's rows begin. Each has at least one.
        row_numbers: 0, 1, 2 and so on, up to the most rows that any batch has.
    """

    words: Int[np.ndarray, "batches leaves"]
    left: Int[np.ndarray, "stored width"]
    right: Int[np.ndarray, "stored width"]
    mask: Bool[np.ndarray, "stored width"]
    roots: Int[np.ndarray, "batches trees"]
    used: Int[np.ndarray, "batches"]
    tags: Int[np.ndarray, "stored width"] | None
    owners: Int[np.ndarray, "batches leaves"] | None
    first_row: Int[np.ndarray, "batches"]
    row_numbers: Int[np.ndarray, "rows"]

    def at(self, number: BatchNumber) -> PaddedForest:
        """Gives one batch's forest, whose spare rows repeat its last. The arrays may be NumPy's or JAX's."""
        used = self.used[number]
        rows = self.first_row[number] + self.row_numbers.clip(max=used - 1).clip(0)
        return PaddedForest(
            words=self.words[number],
            left=self.left[rows],
            right=self.right[rows],
            mask=self.mask[rows] & (self.row_numbers < used)[:, None],
            roots=self.roots[number],
            used=used,
            tags=None if self.tags is None else self.tags[rows],
            owners=None if self.owners is None else self.owners[number],
        )


def pack_forests(parts: Iterable[PaddedForest]) -> PackedForests:
    """Joins padded forests of many batches each. They have one width, but may differ in leaves and rows."""
    trimmed = list(map(_without_spare_rows, parts))
    leaves = max(part.words.shape[1] for part in trimmed)
    widened = [_pad_leaves(part, leaves) for part in trimmed]
    joined: dict[str, Any] = {
        name: None if arrays[0] is None else np.concatenate(arrays)
        for name, arrays in zip(PaddedForest._fields, zip(*widened, strict=True), strict=True)
    }
    stored = np.maximum(joined["used"], 1)
    first_row = np.cumsum(stored, dtype=np.int32) - stored
    return PackedForests(**joined, first_row=first_row, row_numbers=np.arange(stored.max(), dtype=np.int32))


def _without_spare_rows(part: PaddedForest) -> PaddedForest:
    kept = np.arange(part.left.shape[1]) < np.maximum(part.used, 1)[:, None]
    tags = None if part.tags is None else part.tags[kept]
    return part._replace(left=part.left[kept], right=part.right[kept], mask=part.mask[kept], tags=tags)


def _pad_leaves(part: PaddedForest, leaves: int) -> PaddedForest:
    """Pads each batch to so many leaves. The slots of the inner nodes follow those, so they move up."""
    before = part.words.shape[1]
    added = leaves - before
    left, right, roots = (
        np.where(slots < before, slots, slots + added) for slots in (part.left, part.right, part.roots)
    )
    padding = ((0, 0), (0, added))
    owners = None if part.owners is None else np.pad(part.owners, padding, constant_values=-1)
    words = np.pad(part.words, padding, mode="edge")
    return part._replace(words=words, left=left, right=right, roots=roots, owners=owners)
