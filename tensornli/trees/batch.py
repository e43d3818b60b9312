"""Batches: what a network reads in one step.

JAX compiles a program for each shape, so all the batches of a data set have one shape, and are built once, as
NumPy arrays. They are built from a *plan*, which has a row of example numbers for each batch. Five examples
in batches of three have this plan, in which -1 is padding:

    [[0, 1,  2],
     [3, 4, -1]]

The second `Batch` holds the examples 3, 4 and 4 again, and its `mask` is [True, True, False]. The roots of
its `forest` are its three premises and then its three hypotheses; `forest.py` shows how trees become arrays.
The types here are named tuples, so they are pytrees, and hold JAX's arrays once they are on a device.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

Plan = Int[np.ndarray, "batches size"]
Rarity = Float[np.ndarray, "vocabulary"]  # For each word number, its chance of being hidden by word dropout.
BatchNumber = int | Int[Any, ""]  # A Python number on the host, and a traced array under `jax.jit`.

LEFT, RIGHT = 0, 1


class Groups(NamedTuple):
    """The indices of pairs of operands, in rows that have one operand in common, which takes one column.

    In xᵀVy the matrix Vy depends on y alone. So a group with one y needs one contraction of the
    tensor, and then only a product with that matrix for each member. The same holds for x.
    """

    left: Int[np.ndarray, "groups #members"]
    right: Int[np.ndarray, "groups #members"]

    @classmethod
    def sharing(
        cls, side: int, left: Int[np.ndarray, "groups members"], right: Int[np.ndarray, "groups members"]
    ) -> Groups:
        """Makes the groups, given that the operand on this side is the same all along each row."""
        return cls(left[:, :1], right) if side == LEFT else cls(left, right[:, :1])


class Batch(NamedTuple):
    """The examples of one step.

    `forest` is a `PaddedForest`, a `WholeForest` or, for a model without trees, a `PaddedText`. Its roots are
    the premises, then any hypotheses, then any phrases with labels of their own, as in SST.
    """

    forest: Any
    labels: Int[np.ndarray, "examples"]  # Class numbers.
    mask: Bool[np.ndarray, "examples"]  # False for padding, which repeats a real example and its label.
    total: Int[np.ndarray, ""]  # The size of the whole data set.
    rarity: Rarity | None = None
    nodes: Int[np.ndarray, "nodes"] | None = None  # The class number of each labelled phrase, or -1.
    groups: Groups | None = None  # The roots of the pairs, if they come in groups with a sentence in common.


class Batches(NamedTuple):
    """Many batches of one shape, which a compiled program can index. The fields are those of `Batch`."""

    sentences: Any  # `PackedForests`, `WholeForest` or `PackedTexts`. Its `at` returns one batch's `forest`.
    labels: Int[np.ndarray, "batches examples"]
    mask: Bool[np.ndarray, "batches examples"]
    total: Int[np.ndarray, ""]
    rarity: Rarity | None = None
    nodes: Int[np.ndarray, "batches nodes"] | None = None
    groups: Groups | None = None

    @classmethod
    def of(
        cls, sentences: Any, plan: Plan, labels: Int[np.ndarray, "examples"], rarity: Rarity | None
    ) -> Batches:
        """Makes the batches of a plan, given their sentences and the whole data set's labels."""
        return cls(sentences, labels[fill_padding(plan)], plan >= 0, np.array(len(labels), np.int32), rarity)

    def at(self, number: BatchNumber) -> Batch:
        nodes = None if self.nodes is None else self.nodes[number]
        forest, labels, mask = self.sentences.at(number), self.labels[number], self.mask[number]
        return Batch(forest, labels, mask, self.total, self.rarity, nodes, self.groups)

    def each(self) -> Iterator[Batch]:
        return map(self.at, range(len(self.labels)))


class Pool(NamedTuple):
    """The training batches of several shuffles. All seeds share them, and each draws its own order."""

    batches: Batches
    shuffles: Int[np.ndarray, "shuffles steps"]  # The numbers of the batches that make up each shuffle.
    in_use: Int[np.ndarray, ""]  # Seeds take only the first so many shuffles.

    def shuffle_of(self, seed: Any, epoch: Any) -> Any:
        """The shuffle that a seed takes in an epoch, counted from 0. Seed n starts at shuffle n."""
        return ((seed % self.in_use.astype(np.uint32)).astype(np.int32) + epoch) % self.in_use

    @property
    def steps_per_epoch(self) -> int:
        return self.shuffles.shape[1]


def arrange(examples: Int[np.ndarray, "n"], size: int) -> Plan:
    """Makes the plan that takes these examples in order, `size` to a batch."""
    return np.pad(examples, (0, -len(examples) % size), constant_values=-1).reshape(-1, size)


def fill_padding(plan: Plan) -> Plan:
    """Replaces each -1 with the last real number before it in its row.

    >>> fill_padding(np.array([[7, -1, 2, -1, -1]])).tolist()
    [[7, 7, 2, 2, 2]]
    """
    last_real = np.maximum.accumulate(np.where(plan >= 0, np.arange(plan.shape[1]), 0), axis=1)
    return np.take_along_axis(plan, last_real, axis=1)


def sentences_of(plan: Plan, sentences: Int[np.ndarray, "sides examples"]) -> Int[np.ndarray, "batches n"]:
    """Looks up each batch's premises, and then its hypotheses.

    >>> sentences_of(np.array([[2, 0], [1, -1]]), np.array([[10, 11, 12], [20, 21, 22]])).tolist()
    [[12, 10, 22, 20], [11, 11, 21, 21]]
    """
    return np.concatenate(sentences[:, fill_padding(plan)], axis=1)


def group_by(keys: Int[np.ndarray, "n"], size: int) -> Int[np.ndarray, "groups size"]:
    """Arranges the indices of `keys` in rows whose keys are equal. A row that is not full ends in -1.

    >>> group_by(np.array([5, 3, 5, 5]), 2).tolist()
    [[1, -1], [0, 2], [3, -1]]
    """
    order = np.argsort(keys, kind="stable")
    rank_among_equals = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    column = rank_among_equals % size
    row = np.cumsum(column == 0) - 1
    table = np.full((row[-1] + 1, size), -1)
    table[row, column] = order
    return table


def count_groups(keys: Int[np.ndarray, "n"], size: int) -> int:
    """Counts the rows that `group_by` would return."""
    return int(np.ceil(np.unique(keys, return_counts=True)[1] / size).sum())


def bucket(size: int) -> int:
    """Rounds up to one of 1, 2, 3, 4, 6, 8, 12, 16, ...: few shapes to compile, at most a third wasted."""
    power = 1 << max(size - 1, 0).bit_length()
    three_quarters = 3 * power // 4
    return three_quarters if 0 < size <= three_quarters else power
