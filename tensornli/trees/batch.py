"""Groups of pairs that have one operand in common.

In xᵀVy the matrix Vy depends on y alone. So a group with one y needs one contraction of the
tensor, and then only a product with that matrix for each member. The same holds for x.

What a network reads: one `Batch`, many `Batches` of one shape, and the plans that they are cut from.

A plan has a row of example numbers for each batch, in which -1 is padding. Batches are named tuples of
arrays, so JAX takes them as pytrees. They are cut as NumPy arrays, and hold JAX's once on a device.

The forests of many batches, stored without their empty rows, so that one deep tree costs little.

Training batches, cut once for a whole study. Each seed draws from them on the device, by its own key.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from tensornli.settings.config import Config
from tensornli.trees.forest import PaddedForest

LEFT, RIGHT = 0, 1


class Groups(NamedTuple):
    """Where the two operands are, with a row for each group. The shared operand has only one column."""

    left: Int[np.ndarray, "groups #members"]
    right: Int[np.ndarray, "groups #members"]

    @classmethod
    def sharing(
        cls, side: int, left: Int[np.ndarray, "groups members"], right: Int[np.ndarray, "groups members"]
    ) -> Groups:
        """Makes the groups, given that the operand on this side is the same all along each row."""
        return cls(left[:, :1], right) if side == LEFT else cls(left, right[:, :1])


def count_groups(keys: Int[np.ndarray, "n"], size: int) -> int:
    """Counts the rows that `group_by` gives."""
    return int(np.ceil(np.unique(keys, return_counts=True)[1] / size).sum())


def group_by(keys: Int[np.ndarray, "n"], size: int) -> Int[np.ndarray, "groups size"]:
    """Arranges the places of `keys` in rows whose keys are equal. A row that is not full ends in -1.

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


_MOST_SHUFFLES = 32
_MOST_WORDS = 2**23  # Of all the shuffles together, unless one alone has more. It bounds time and memory.
_FEWEST_GROUPS = 16  # With fewer in a batch, its gradient would depend on too few sentences.
_MOST_PADDING = 0.2  # As a share of the examples.


class Pool(NamedTuple):
    """Several shuffles of a data set, cut into batches.

    Attributes:
        batches: Those of all the shuffles.
        shuffles: For each shuffle, the numbers of its batches, which hold every example once.
    """

    batches: Batches
    shuffles: Int[np.ndarray, "shuffles steps"]

    @property
    def steps_per_epoch(self) -> int:
        """The number of batches in one shuffle."""
        return self.shuffles.shape[1]


def cut_pool(data: NumberedExamples, config: Config, grouped: bool) -> Pool:
    """Shuffles the examples a number of times, in the same way for every seed, and cuts the batches.

    Args:
        data: The training examples.
        config: Gives the size of a batch and of a group, and the number of epochs.
        grouped: Whether the composition function is faster on groups of nodes with a child in common.

    Returns:
        A shuffle for each epoch, or fewer if there are many epochs or many words.
    """
    batch_size = config.pairs_per_step(len(data))
    shuffles = max(min(config.max_epochs, _MOST_SHUFFLES, _MOST_WORDS // data.words_in_an_epoch), 1)
    random = np.random.default_rng(0)
    orders = [random.permutation(len(data)) for _ in range(shuffles)]
    if grouping := _choose_grouping(data.sentences, batch_size, config.group_size):
        side, group_size = grouping
        plans = [
            _plan_groups(order, data.sentences[side], group_size, batch_size, random) for order in orders
        ]
        premises = np.arange(batch_size, dtype=np.int32).reshape(-1, group_size)
        groups = Groups.sharing(side, premises, batch_size + premises)
    else:
        plans, groups = [arrange(order, batch_size) for order in orders], None
    plan = np.concatenate(plans)
    batches = data.cut_for_training(plan, grouped)._replace(groups=groups)
    return Pool(batches, np.arange(len(plan), dtype=np.int32).reshape(shuffles, -1))


def _choose_grouping(
    sentences: Int[np.ndarray, "sides examples"], batch_size: int, largest: int
) -> tuple[int, int] | None:
    """Gives the shared side and the size of the largest groups that the data fills, if there are any."""
    sides, examples = sentences.shape
    if sides < 2:
        return None
    for group_size in range(min(largest, batch_size // _FEWEST_GROUPS), 1, -1):
        if batch_size % group_size != 0:
            continue
        for side in (RIGHT, LEFT):
            if count_groups(sentences[side], group_size) * group_size <= (1 + _MOST_PADDING) * examples:
                return side, group_size
    return None


def _plan_groups(
    order: Int[np.ndarray, "examples"],
    shared_sentences: Int[np.ndarray, "examples"],
    group_size: int,
    batch_size: int,
    random: np.random.Generator,
) -> Int[np.ndarray, "steps size"]:
    """Plans one shuffle as batches of groups. They are dealt out in turn, so no batch is nearly empty."""
    places = group_by(shared_sentences[order], group_size)
    groups = random.permutation(np.where(places >= 0, order[places], -1))
    steps = math.ceil(groups.size / batch_size)
    empty_groups = steps * batch_size // group_size - len(groups)
    padded = np.pad(groups, ((0, empty_groups), (0, 0)), constant_values=-1)
    return padded.reshape(-1, steps, group_size).swapaxes(0, 1).reshape(steps, batch_size)
