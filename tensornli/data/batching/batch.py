"""What a network reads: one `Batch`, many `Batches` of one shape, and the plans that they are cut from.

A plan has a row of example numbers for each batch, in which -1 is padding. Batches are named tuples of
arrays, so JAX takes them as pytrees. They are cut as NumPy arrays, and hold JAX's once on a device.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from tensornli.data.batching.groups import Groups

# Which batch to take: a Python number on the host, and a traced array under `jax.jit`.
BatchNumber = int | Int[Any, ""]

Key = TypeVar("Key")
Value = TypeVar("Value")


class Batch(NamedTuple):
    """The examples of one step.

    Attributes:
        forest: Their sentences, as the pytree that the model's input form makes: a `PaddedForest`, a
            `WholeForest` or a `PaddedText`. Its roots are the premises, then any hypotheses, then any
            labelled nodes.
        labels: The class number of each example. Padding repeats a real example, with its label.
        mask: False for padding.
        total: The size of the data set that the batch is from.
        rarity: For each word number, its chance of being hidden by word dropout.
        nodes: The label of each of the labelled nodes, or -1.
        groups: The roots of the pairs, if the batch is made of groups with a sentence in common.
    """

    forest: Any
    labels: Int[np.ndarray, "examples"]
    mask: Bool[np.ndarray, "examples"]
    total: Int[np.ndarray, ""]
    rarity: Float[np.ndarray, "vocabulary"] | None = None
    nodes: Int[np.ndarray, "nodes"] | None = None
    groups: Groups | None = None

    def per_example(
        self, function: Callable[[Batch], Shaped[Any, "rows ..."]]
    ) -> Shaped[Any, "examples ..."]:
        """Gives the rows of `function(batch)` that belong to examples, without those of labelled nodes."""
        return function(self)[: len(self.labels)]

    def mean(self, batch_mean: Callable[[Batch, Key], Value], key: Key) -> Value:
        """Gives a mean over the examples, from a function that gives it for one batch and a random key."""
        return batch_mean(self, key)


class StoredSentences(Protocol):
    """The sentences of many batches."""

    def at(self, number: BatchNumber) -> Any:
        """Gives the `forest` of one batch."""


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
        """Makes the batches of a plan, given their sentences and the whole data set's labels."""
        return cls(sentences, labels[fill_padding(plan)], plan >= 0, np.array(len(labels), np.int32), rarity)

    def at(self, number: BatchNumber) -> Batch:
        """Gives one of the batches."""
        nodes = None if self.nodes is None else self.nodes[number]
        forest, labels, mask = self.sentences.at(number), self.labels[number], self.mask[number]
        return Batch(forest, labels, mask, self.total, self.rarity, nodes, self.groups)

    def each(self) -> Iterator[Batch]:
        """Gives every batch in turn."""
        return map(self.at, range(len(self.labels)))


class NumberedExamples(Protocol):
    """A data set as numbers, which can cut itself into batches."""

    def __len__(self) -> int: ...

    @property
    def labels(self) -> Int[np.ndarray, "examples"]:
        """The class number of each example."""

    @property
    def sentences(self) -> Int[np.ndarray, "sides examples"]:
        """A number for each premise, and for each hypothesis. Equal numbers mean equal vectors."""

    @property
    def words_in_an_epoch(self) -> int:
        """The length of all the examples together."""

    def in_order(self) -> Batches:
        """Cuts batches that hold every example once and in order, for evaluation."""

    def cut_for_training(self, plan: Int[np.ndarray, "batches size"], grouped: bool) -> Batches:
        """Cuts the batches of a plan, in the form that trains fastest.

        Args:
            plan: A row of example numbers for each batch, in which -1 is padding.
            grouped: Whether the composition function is faster on groups of nodes with a child in common.
        """


def arrange(examples: Int[np.ndarray, "n"], size: int) -> Int[np.ndarray, "batches size"]:
    """Makes the plan that takes these examples in order, `size` to a batch.

    >>> arrange(np.arange(5), 3).tolist()
    [[0, 1, 2], [3, 4, -1]]
    """
    batches = math.ceil(len(examples) / size)
    return np.pad(examples, (0, batches * size - len(examples)), constant_values=-1).reshape(batches, size)


def fill_padding(plan: Int[np.ndarray, "rows size"]) -> Int[np.ndarray, "rows size"]:
    """Replaces each -1 with the last real number before it in its row.

    >>> fill_padding(np.array([[7, -1, 2, -1, -1]])).tolist()
    [[7, 7, 2, 2, 2]]
    """
    last_real = np.maximum.accumulate(np.where(plan >= 0, np.arange(plan.shape[1]), 0), axis=1)
    return np.take_along_axis(plan, last_real, axis=1)


def tree_numbers(
    plan: Int[np.ndarray, "batches size"], sentences: Int[np.ndarray, "sides examples"]
) -> Int[np.ndarray, "batches trees"]:
    """Gives the places in `sentences.ravel()` of each batch's premises, and then of its hypotheses.

    >>> tree_numbers(np.array([[2, 0], [1, -1]]), np.zeros((2, 3), int)).tolist()
    [[2, 0, 5, 3], [1, 1, 4, 4]]
    """
    sides, examples = sentences.shape
    filled = fill_padding(plan)
    return np.concatenate([filled + side * examples for side in range(sides)], axis=1)
