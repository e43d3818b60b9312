"""What a network reads: one `Batch`, many `Batches` of one shape, and the plans that they are cut from.

A plan has a row of example numbers for each batch, in which -1 is padding. All of these are named
tuples of arrays, so JAX takes them as pytrees.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

    from tensornli.data.batching.groups import Groups


class Batch(NamedTuple):
    """The examples of one step.

    Attributes:
        forest: Their sentences, as a `PaddedForest`, a `WholeForest` or a `PaddedText`. Its roots
            are the premises, then any hypotheses, then any labelled nodes.
        labels: The class number of each example. Padding repeats a real example, with its label.
        mask: False for padding.
        total: The size of the data set that the batch is from.
        rarity: For each word number, its chance of being hidden in training.
        nodes: The label of each of the labelled nodes, or -1.
        groups: The roots of the pairs, if each run of them has a sentence in common.
    """

    forest: Any
    labels: Int[np.ndarray, "examples"]
    mask: Bool[np.ndarray, "examples"]
    total: Int[np.ndarray, ""]
    rarity: Float[np.ndarray, "vocabulary"] | None = None
    nodes: Int[np.ndarray, "nodes"] | None = None
    groups: Groups | None = None


class StoredSentences(Protocol):
    """The sentences of many batches."""

    def at(self, number: Int[Any, ""]) -> Any:
        """The `forest` of one batch."""


class Batches(NamedTuple):
    """Batches of one shape, which the device can pick from. The fields are those of `Batch`."""

    sentences: StoredSentences
    labels: Int[np.ndarray, "batches examples"]
    mask: Bool[np.ndarray, "batches examples"]
    total: Int[np.ndarray, ""]
    rarity: Float[np.ndarray, "vocabulary"] | None = None
    nodes: Int[np.ndarray, "batches nodes"] | None = None
    groups: Groups | None = None

    @classmethod
    def of(
        cls,
        sentences: StoredSentences,
        plan: Int[np.ndarray, "batches size"],
        labels: Int[np.ndarray, "examples"],
        rarity: Float[np.ndarray, "vocabulary"] | None,
    ) -> Batches:
        """The batches of a plan, given their sentences and the whole data set's labels."""
        return cls(sentences, labels[fill_padding(plan)], plan >= 0, np.array(len(labels), np.int32), rarity)

    def at(self, number: Int[Any, ""]) -> Batch:
        """One of the batches. Under `jax.jit` the number may be traced."""
        nodes = None if self.nodes is None else self.nodes[number]
        forest, labels, mask = self.sentences.at(number), self.labels[number], self.mask[number]
        return Batch(forest, labels, mask, self.total, self.rarity, nodes, self.groups)

    def each(self) -> Iterator[Batch]:
        """Every batch in turn."""
        return map(self.at, range(len(self.labels)))


def arrange(examples: Int[np.ndarray, "n"], size: int) -> Int[np.ndarray, "batches size"]:
    """The plan that takes these examples in order.

    >>> arrange(np.arange(5), 3).tolist()
    [[0, 1, 2], [3, 4, -1]]
    """
    batches = math.ceil(len(examples) / size)
    return np.pad(examples, (0, batches * size - len(examples)), constant_values=-1).reshape(batches, size)


def fill_padding(plan: Int[np.ndarray, "rows size"]) -> Int[np.ndarray, "rows size"]:
    """Each -1 becomes the last real number before it in its row.

    >>> fill_padding(np.array([[7, -1, 2, -1, -1]])).tolist()
    [[7, 7, 2, 2, 2]]
    """
    last_real = np.maximum.accumulate(np.where(plan >= 0, np.arange(plan.shape[1]), 0), axis=1)
    return np.take_along_axis(plan, last_real, axis=1)


def tree_numbers(
    plan: Int[np.ndarray, "batches size"], sentences: Int[np.ndarray, "sides examples"]
) -> Int[np.ndarray, "batches trees"]:
    """The places in `sentences`, flattened, of each batch's premises and then of its hypotheses."""
    filled, (sides, examples) = fill_padding(plan), sentences.shape
    return np.concatenate([filled + side * examples for side in range(sides)], axis=1)
