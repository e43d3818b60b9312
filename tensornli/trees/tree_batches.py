"""From examples to numbered trees, and from those to the batches that a tree model reads."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tensornli.trees.batch import Batches, Plan, Rarity, arrange, bucket, sentences_of
from tensornli.trees.examples import Dataset, Vocabulary
from tensornli.trees.forest import Forest, build_forest, pack_forests
from tensornli.trees.tree import Tree

_EVALUATION_EXAMPLES = 1024  # The most in a batch.
# Up to so many examples, as for `predict`, get rows of one width, and at least so many leaves and rows.
_FEW, _FEW_WIDE, _LEAST_SIZE = 4, 4, 64


class NodeLabels(NamedTuple):
    """The labels of the phrases under each example's root, as SST has them."""

    labels: Int[np.ndarray, "occurrences"]  # The class number of each node in `forest.visited`, or -1.
    starts: Int[np.ndarray, "examples"]  # Where each example's nodes begin among those.
    stops: Int[np.ndarray, "examples"]  # The root is left out, since it has the example's own label.

    def indices(self, plan: Plan) -> Int[np.ndarray, "batches nodes"]:
        """The indices in `labels` of each batch's nodes, one example after another, padded with -1."""
        counts = np.where(plan >= 0, self.stops[plan] - self.starts[plan], 0)
        per_batch, per_example = counts.sum(axis=1), counts.ravel()
        nodes_before = np.cumsum(per_example) - per_example
        offsets = np.repeat(self.starts[plan].ravel() - nodes_before, per_example)
        indices = np.full((len(plan), bucket(int(per_batch.max()))), -1)
        indices[np.arange(indices.shape[1]) < per_batch[:, None]] = offsets + np.arange(per_example.sum())
        return indices


@dataclass(frozen=True)
class EncodedPairs:
    """A data set as numbered trees. Example `n` is tree `n` and, in a pair, also tree `len(labels) + n`."""

    forest: Forest
    labels: Int[np.ndarray, "examples"]
    node_labels: NodeLabels | None = None
    rarity: Rarity | None = None
    owners: bool = False  # Whether batches say which sentence each word is in. Then no node may be shared.

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def sentences(self) -> Int[np.ndarray, "sides examples"]:
        return self.forest.roots.reshape(-1, len(self))

    @property
    def words_in_an_epoch(self) -> int:
        return int(self.forest.multiplicities()[: len(self.forest.words)].sum())

    def in_order(self) -> Batches:
        """Builds batches that hold every example once and in order, for evaluation."""
        count = math.ceil(len(self) / _EVALUATION_EXAMPLES)
        size = bucket(len(self)) if count == 1 else math.ceil(len(self) / count)
        return self.batches(arrange(np.arange(len(self)), size), width=_FEW_WIDE if size <= _FEW else 0)

    def batches(
        self, plan: Plan, width: int = 0, inside: Int[np.ndarray, "batches n"] | None = None
    ) -> Batches:
        """Builds batches with the nodes of their own examples. See `pack_forests` for the options."""
        forest, roots, node_labels = self.forest, sentences_of(plan, self.sentences), None
        if self.node_labels:
            indices = self.node_labels.indices(plan)
            inside = np.where(indices >= 0, forest.visited[indices], roots[:, :1])
            node_labels = np.where(indices >= 0, self.node_labels.labels[indices], -1).astype(np.int32)
        if self.owners:  # With each leaf's own number in place of its word, a batch shows which it took.
            forest = replace(forest, words=np.arange(len(forest.words), dtype=np.int32))
        packed = pack_forests(forest, roots, width, inside)
        # Shapes are rounded up, so that few programs are compiled.
        least = _LEAST_SIZE if plan.size <= _FEW else 1
        packed = packed.padded(*(bucket(max(size, least)) for size in packed.sizes))
        if self.owners:
            packed = packed._replace(words=self.forest.words[packed.words], owners=self._owners(packed.words))
        return Batches.of(packed, plan, self.labels, self.rarity)._replace(nodes=node_labels)

    def _owners(self, leaves: Int[np.ndarray, "batches leaves"]) -> Int[np.ndarray, "batches leaves"]:
        """The number within its batch of each leaf's sentence, and -1 for padding.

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
    """Numbers the words, nodes and labels of a data set. `share` and `tags` are as for `build_forest`."""
    trees = [example.sentences[side] for side in range(data.arity) for example in data]
    node_labels = node_labels and data.arity == 1 and any(example.nodes for example in data)
    return EncodedPairs(
        labels=label_numbers(data, labels),
        forest=build_forest(trees, vocabulary.index, share, visit=node_labels, tags=tags),
        node_labels=_number_node_labels(data, labels) if node_labels else None,
        rarity=rarities(data, vocabulary, word_dropout),
    )


def label_numbers(data: Dataset, labels: Sequence[str]) -> Int[np.ndarray, "examples"]:
    """The index of each example's label in `labels`. It raises if one is not there."""
    data.require_labels(tuple(labels))  # On the device, a bad index would be clamped in silence.
    numbers = {label: number for number, label in enumerate(labels)}
    return np.array([numbers[example.label] for example in data], np.int32)


def rarities(data: Dataset, vocabulary: Vocabulary, word_dropout: float) -> Rarity | None:
    """Each word number's chance of being hidden: α / (α + its count), where α is `word_dropout`."""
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
