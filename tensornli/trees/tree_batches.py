"""A small forest that every batch evaluates whole, level by level, in groups with a child in common.

From examples to numbered trees, and from those to the batches that a tree model reads.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from tensornli.trees.batch import (
    LEFT,
    RIGHT,
    Batches,
    BatchNumber,
    Groups,
    arrange,
    count_groups,
    fill_padding,
    group_by,
    pack_forests,
    tree_numbers,
)
from tensornli.trees.examples import Dataset, Vocabulary
from tensornli.trees.forest import (
    Forest,
    PaddedForest,
    bucket,
    build_forest,
    choose_width,
    inner_nodes_under,
    pad_forest,
)
from tensornli.trees.tree import Tree

_MOST_LEVELS = 5  # Each level is compiled apart.
_LARGEST_GROUP = 64
# Costs were measured on a CPU, in units of one node on its own.
_MEMBER_COST = 0.2  # A group costs 1, and this for each of its places.
_ROW_COST = 1.25  # A node in a batch's own rows, which are padded and visited in a loop.


class WholeForest(NamedTuple):
    """Every node of a data set, in numbered slots. Only `roots` differs from batch to batch.

    Attributes:
        words: The word numbers, which take the first slots.
        levels: For each height, the slots of the children of its nodes, which take the next slots.
            Padding repeats a real node.
        roots: The slots of each batch's premises, and then of its hypotheses.
    """

    words: Int[np.ndarray, "leaves"]
    levels: tuple[Groups, ...]
    roots: Int[np.ndarray, "*batches trees"]

    def at(self, number: BatchNumber) -> WholeForest:
        """Gives the forest with one batch's roots."""
        return self._replace(roots=self.roots[number])


class _Grouping(NamedTuple):
    cost: float
    side: int
    size: int


def whole_forest_if_cheaper(
    forest: Forest,
    trees: Int[np.ndarray, "batches trees"],
    sample: Int[np.ndarray, "few trees"],
    grouped: bool,
) -> WholeForest | None:
    """Lays the whole forest out for these batches, unless their own nodes alone cost less to evaluate.

    Args:
        forest: The data set's trees.
        trees: The numbers of each batch's trees.
        sample: Some of those batches, from which the cost of their own nodes is estimated.
        grouped: Whether the composition function is faster on groups of nodes with a child in common.
    """
    own_cost = _ROW_COST * inner_nodes_under(forest, sample)
    if forest.height[-1] > _MOST_LEVELS or _MEMBER_COST * np.sum(forest.height > 0) > own_cost:
        return None
    by_level = [np.flatnonzero(forest.height == height) for height in range(1, forest.height[-1] + 1)]
    groupings = [_cheapest_grouping(forest, nodes, _LARGEST_GROUP if grouped else 1) for nodes in by_level]
    if sum(each.cost for each in groupings) > own_cost:
        return None

    slots = np.arange(len(forest.height), dtype=np.int32)  # A word's slot is its own number.
    next_slot = len(forest.words)
    levels = []
    for nodes, (_, side, size) in zip(by_level, groupings, strict=True):
        shared_children = forest.left if side == LEFT else forest.right
        table = group_by(shared_children[nodes], size)
        members = nodes[fill_padding(table)]
        levels.append(Groups.sharing(side, slots[forest.left[members]], slots[forest.right[members]]))
        slots[members[table >= 0]] = next_slot + np.flatnonzero(table >= 0)
        next_slot += table.size
    return WholeForest(forest.words, tuple(levels), slots[forest.roots[trees]])


def _cheapest_grouping(forest: Forest, nodes: Int[np.ndarray, "nodes"], largest: int) -> _Grouping:
    alone = _Grouping(len(nodes), RIGHT, 1)
    grouped = [
        _Grouping(count_groups(children[nodes], size) * (1 + _MEMBER_COST * size), side, size)
        for side, children in ((RIGHT, forest.right), (LEFT, forest.left))
        for size in range(2, largest + 1)
    ]
    return min([alone, *grouped], key=lambda each: each.cost)


_EVALUATION_PAIRS = 1024
_SAMPLED_BATCHES = 16
_PAIRS_CUT_AT_ONCE = 8192  # This bounds the host's memory while it schedules the rows.


class NodeLabels(NamedTuple):
    """The labels of the nodes under each example's root, as SST has them.

    Attributes:
        labels: The class number of each node in `forest.visited`, or -1.
        starts: Where each example's nodes begin among those.
        stops: Where they end. The root is left out, since it has the example's own label.
    """

    labels: Int[np.ndarray, "occurrences"]
    starts: Int[np.ndarray, "examples"]
    stops: Int[np.ndarray, "examples"]

    def places(self, plan: Int[np.ndarray, "batches size"]) -> Int[np.ndarray, "batches nodes"]:
        """Gives the places of each batch's nodes, one example after another, padded with -1."""
        counts = np.where(plan >= 0, self.stops[plan] - self.starts[plan], 0)
        per_batch, per_example = counts.sum(axis=1), counts.ravel()
        nodes_before = np.cumsum(per_example) - per_example
        offsets = np.repeat(self.starts[plan].ravel() - nodes_before, per_example)
        places = np.full((len(plan), bucket(int(per_batch.max()))), -1)
        places[np.arange(places.shape[1]) < per_batch[:, None]] = offsets + np.arange(per_example.sum())
        return places


@dataclass(frozen=True)
class EncodedPairs:
    """A data set as numbered trees. It has the methods of `NumberedExamples`.

    Attributes:
        forest: Example `n` is tree `n` and, in a pair, also tree `len(labels) + n`.
        labels: The class number of each example.
        node_labels: Those of the other nodes, if training is to learn from them.
        rarity: For each word number, its chance of being hidden by word dropout.
        owners: Whether batches say which sentence each word is in. The forest must then share nothing.
    """

    forest: Forest
    labels: Int[np.ndarray, "examples"]
    node_labels: NodeLabels | None = None
    rarity: Float[np.ndarray, "vocabulary"] | None = None
    owners: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def sentences(self) -> Int[np.ndarray, "sides examples"]:
        return self.forest.roots.reshape(-1, len(self))

    @property
    def words_in_an_epoch(self) -> int:
        return int(self.forest.multiplicities()[: len(self.forest.words)].sum())

    def in_order(self) -> Batches:
        count = math.ceil(len(self) / _EVALUATION_PAIRS)
        size = bucket(len(self)) if count == 1 else math.ceil(len(self) / count)
        return self.cut(arrange(np.arange(len(self)), size))

    def cut(
        self,
        plan: Int[np.ndarray, "batches size"],
        width: int = 0,
        inside: Int[np.ndarray, "batches n"] | None = None,
    ) -> Batches:
        """Cuts batches that each hold the nodes under their own examples.

        Args:
            plan: A row of example numbers for each batch, in which -1 is padding.
            width: The number of nodes in a row. By default, that which makes such batches cheapest.
            inside: Further nodes of each batch, whose slots are to follow its roots. Labelled nodes are such.
        """
        trees = tree_numbers(plan, self.sentences)
        width = width or choose_width(self.forest, _sample(trees))
        labelled_nodes, node_labels = inside, None
        if self.node_labels:
            places = self.node_labels.places(plan)
            first_root = self.forest.roots[trees[:, :1]]
            labelled_nodes = np.where(places >= 0, self.forest.visited[places], first_root)
            node_labels = np.where(places >= 0, self.node_labels.labels[places], -1).astype(np.int32)
        chunks = min(math.ceil(plan.size / _PAIRS_CUT_AT_ONCE), len(plan))
        forests = pack_forests(
            self._pad(trees[chunk], width, None if labelled_nodes is None else labelled_nodes[chunk])
            for chunk in np.array_split(np.arange(len(plan)), chunks)
        )
        return Batches.of(forests, plan, self.labels, self.rarity)._replace(nodes=node_labels)

    def cut_for_training(self, plan: Int[np.ndarray, "batches size"], grouped: bool) -> Batches:
        """Cuts as `cut` does, unless it is cheaper for every batch to evaluate the whole forest."""
        if self.node_labels or self.owners or self.forest.tags is not None:
            return self.cut(plan)
        trees = tree_numbers(plan, self.sentences)
        whole = whole_forest_if_cheaper(self.forest, trees, _sample(trees), grouped)
        return Batches.of(whole, plan, self.labels, self.rarity) if whole else self.cut(plan)

    def _pad(
        self,
        trees: Int[np.ndarray, "batches trees"],
        width: int,
        labelled_nodes: Int[np.ndarray, "batches nodes"] | None,
    ) -> PaddedForest:
        if not self.owners:
            return pad_forest(self.forest, trees, width, inside=labelled_nodes)
        # With each leaf's own number in place of its word, the batches show which leaves they took.
        numbered = replace(self.forest, words=np.arange(len(self.forest.words), dtype=np.int32))
        padded = pad_forest(numbered, trees, width, inside=labelled_nodes)
        leaves = padded.words
        return padded._replace(words=self.forest.words[leaves], owners=self._sentence_numbers(leaves))

    def _sentence_numbers(
        self, leaves: Int[np.ndarray, "batches leaves"]
    ) -> Int[np.ndarray, "batches leaves"]:
        """Gives the number within its batch of each leaf's sentence, and -1 for padding.

        Unshared leaves are numbered tree by tree, so a batch's leaves rise until its padding begins.
        """
        first_leaves = self.forest.roots
        while (inner := self.forest.left[first_leaves] >= 0).any():
            first_leaves = np.where(inner, self.forest.left[first_leaves], first_leaves)
        numbers = np.cumsum(np.isin(leaves, first_leaves), axis=1, dtype=np.int32) - 1
        real = np.diff(np.maximum.accumulate(leaves, axis=1), prepend=-1) > 0
        return np.where(real, numbers, -1)


def encode(
    data: Dataset,
    vocabulary: Vocabulary,
    labels: Sequence[str],
    share: bool = True,
    node_labels: bool = False,
    word_dropout: float = 0.0,
    tags: Callable[[Tree], Sequence[int]] | None = None,
) -> EncodedPairs:
    """Numbers the words, nodes and labels of a data set.

    Args:
        data: The examples.
        vocabulary: Gives each word its number.
        labels: The classes, in the order of their numbers.
        share: Whether equal subtrees become one node.
        node_labels: Whether to keep the label of every node, if the data has them.
        word_dropout: The α of `rarities`.
        tags: Gives a small number for each node of a tree, for a model that tells nodes apart.

    Returns:
        The examples, ready to be cut into batches.
    """
    numbers = label_numbers(data, labels)
    trees = [example.sentences[side] for side in range(data.arity) for example in data]
    node_labels = node_labels and data.arity == 1 and any(example.nodes for example in data)
    return EncodedPairs(
        forest=build_forest(trees, vocabulary.index, share, node_labels, tags),
        labels=numbers,
        node_labels=_number_node_labels(data, labels) if node_labels else None,
        rarity=rarities(data, vocabulary, word_dropout),
    )


def label_numbers(data: Dataset, labels: Sequence[str]) -> Int[np.ndarray, "examples"]:
    """Gives the place of each example's label among `labels`, and raises if one is not there."""
    data.require_labels(tuple(labels))  # On the device, a bad index would be clamped in silence.
    numbers = {label: number for number, label in enumerate(labels)}
    return np.array([numbers[example.label] for example in data], np.int32)


def rarities(
    data: Dataset, vocabulary: Vocabulary, word_dropout: float
) -> Float[np.ndarray, "vocabulary"] | None:
    """Gives each word number's chance of being hidden: α / (α + its count), where α is `word_dropout`."""
    if not word_dropout:
        return None
    by_word = data.word_counts()
    counts = np.zeros(vocabulary.rows, np.float32)
    np.add.at(counts, list(map(vocabulary.index, by_word)), list(by_word.values()))
    return word_dropout / (word_dropout + counts)


def _number_node_labels(data: Dataset, labels: Sequence[str]) -> NodeLabels:
    numbers = {label: number for number, label in enumerate(labels)}
    sizes = [len(example.premise.postfix) for example in data]
    every: list[int] = []
    for example, size in zip(data, sizes, strict=True):
        every += [numbers.get(label, -1) for label in example.nodes] if example.nodes else [-1] * size
    ends = np.cumsum([0, *sizes])
    return NodeLabels(np.array(every, np.int32), starts=ends[:-1], stops=ends[1:] - 1)


def _sample(trees: Int[np.ndarray, "batches trees"]) -> Int[np.ndarray, "few trees"]:
    """Picks a few batches, evenly spread, from which to estimate the cost of all."""
    return trees[:: math.ceil(len(trees) / _SAMPLED_BATCHES)]
