"""From examples to numbered trees, and from those to the batches that a tree model reads."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tensornli.data.batching.batch import Batches, arrange, tree_numbers
from tensornli.data.batching.packed_forests import pack_forests
from tensornli.data.batching.whole_forest import whole_forest_if_cheaper
from tensornli.data.examples import Dataset
from tensornli.data.vocabulary import Vocabulary
from tensornli.trees.forest import Forest, PaddedForest, bucket, build_forest, choose_width, pad_forest

if TYPE_CHECKING:
    from jaxtyping import Float, Int

    from tensornli.trees.tree import Tree

_EVALUATION_PAIRS = 1024
_SAMPLED_BATCHES = 16
_PAIRS_CUT_AT_ONCE = 8192  # This bounds the host's memory while it schedules the rows.


class Ragged(NamedTuple):
    """A run of places in some array for each example: from `starts[n]` to before `stops[n]`."""

    starts: Int[np.ndarray, "examples"]
    stops: Int[np.ndarray, "examples"]

    def places(self, chosen: Int[np.ndarray, "steps size"]) -> Int[np.ndarray, "steps room"]:
        """The places of each row of examples, one after another. In both, -1 is padding."""
        counts = np.where(chosen >= 0, self.stops[chosen] - self.starts[chosen], 0)
        totals, counts = counts.sum(axis=1), counts.ravel()
        found = np.full((len(chosen), bucket(int(totals.max()))), -1)
        offsets = np.repeat(self.starts[chosen].ravel() - (np.cumsum(counts) - counts), counts)
        found[np.arange(found.shape[1]) < totals[:, None]] = offsets + np.arange(counts.sum())
        return found


@dataclass(frozen=True)
class EncodedPairs:
    """A data set as numbers. Example `n` is tree `n` of the forest and, in a pair, tree `len(labels) + n`.

    Attributes:
        node_labels: The label of each node in `forest.visited`, or -1, with each example's run of them.
        rarity: For each word number, its chance of being hidden in training.
        owners: Whether batches say which sentence each word is in. Nothing may then be shared.
    """

    forest: Forest
    labels: Int[np.ndarray, "pairs"]
    node_labels: tuple[Int[np.ndarray, "occurrences"], Ragged] | None = None
    rarity: Float[np.ndarray, "words"] | None = None
    owners: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def sentences(self) -> Int[np.ndarray, "sides pairs"]:
        """A number for each premise, and for each hypothesis. Equal numbers mean equal vectors."""
        return self.forest.roots.reshape(-1, len(self))

    @property
    def words_in_an_epoch(self) -> int:
        """The length of all the examples together."""
        return int(self.forest.multiplicities()[: len(self.forest.words)].sum())

    def in_order(self) -> Batches:
        """Every example once, for evaluation."""
        count = math.ceil(len(self) / _EVALUATION_PAIRS)
        size = bucket(len(self)) if count == 1 else math.ceil(len(self) / count)
        return self.cut(arrange(np.arange(len(self)), size))

    def cut(self, plan: Int[np.ndarray, "batches size"], width: int = 0) -> Batches:
        """One batch for each row of example numbers, in which -1 is padding.

        Each batch has the nodes under its own examples, in rows of `width`. By default that is the
        width that makes such batches cheapest.
        """
        trees, inside, node_labels = tree_numbers(plan, self.sentences), None, None
        width = width or choose_width(self.forest, _sample(trees))
        if self.node_labels:
            labels, runs = self.node_labels
            places = runs.places(plan)
            inside = np.where(places >= 0, self.forest.visited[places], self.forest.roots[trees[:, :1]])
            node_labels = np.where(places >= 0, labels[places], -1).astype(np.int32)
        parts = np.array_split(
            np.arange(len(plan)), min(math.ceil(plan.size / _PAIRS_CUT_AT_ONCE), len(plan))
        )
        forests = pack_forests(
            self._pad(trees[part], width, None if inside is None else inside[part]) for part in parts
        )
        return Batches.of(forests, plan, self.labels, self.rarity)._replace(nodes=node_labels)

    def cut_or_keep_whole(self, plan: Int[np.ndarray, "batches size"], grouped: bool) -> Batches:
        """Like `cut`, but every batch evaluates the whole forest if that is cheaper.

        `grouped` says that the composition function is faster on nodes with a child in common.
        """
        if self.node_labels or self.owners or self.forest.tags is not None:
            return self.cut(plan)
        trees = tree_numbers(plan, self.sentences)
        whole = whole_forest_if_cheaper(self.forest, trees, _sample(trees), grouped)
        return Batches.of(whole, plan, self.labels, self.rarity) if whole else self.cut(plan)

    def _pad(
        self, trees: Int[np.ndarray, "batches trees"], width: int, inside: Int[np.ndarray, "batches n"] | None
    ) -> PaddedForest:
        if not self.owners:
            return pad_forest(self.forest, trees, width, inside=inside)
        by_place = replace(self.forest, words=np.arange(len(self.forest.words), dtype=np.int32))
        forest = pad_forest(by_place, trees, width, inside=inside)
        return forest._replace(words=self.forest.words[forest.words], owners=self._owners(forest.words))

    def _owners(self, leaves: Int[np.ndarray, "steps leaves"]) -> Int[np.ndarray, "steps leaves"]:
        """Unshared leaves are numbered tree by tree, and padding repeats a batch's first."""
        firsts = self.forest.roots
        while (inner := self.forest.left[firsts] >= 0).any():
            firsts = np.where(inner, self.forest.left[firsts], firsts)
        owners = np.cumsum(np.isin(leaves, firsts), axis=1, dtype=np.int32) - 1
        return np.where(np.diff(np.maximum.accumulate(leaves, axis=1), prepend=-1) > 0, owners, -1)


def _sample(trees: Int[np.ndarray, "batches trees"]) -> Int[np.ndarray, "few trees"]:
    """A few batches, evenly spread, from which to estimate the cost of all."""
    return trees[:: math.ceil(len(trees) / _SAMPLED_BATCHES)]


def encode(
    data: Dataset,
    vocabulary: Vocabulary,
    labels: Sequence[str],
    share: bool = True,
    node_labels: bool = False,
    word_dropout: float = 0.0,
    tags: Callable[[Tree], Sequence[int]] | None = None,
) -> EncodedPairs:
    """Numbers the words, nodes and labels of `data`. `node_labels` and `word_dropout` are for training."""
    gold = label_numbers(data, labels)
    trees = [example.sentences[side] for side in range(data.arity) for example in data]
    node_labels = node_labels and data.arity == 1 and any(example.nodes for example in data)
    forest, inner = build_forest(trees, vocabulary.index, share, node_labels, tags), None
    if node_labels:
        numbers = {label: number for number, label in enumerate(labels)}
        every = [numbers.get(x, -1) for e in data for x in e.nodes or [""] * len(e.premise.postfix)]
        ends = np.cumsum([0, *(len(tree.postfix) for tree in trees)])
        inner = np.array(every, np.int32), Ragged(ends[:-1], ends[1:] - 1)  # A root has the example's label.
    return EncodedPairs(forest, gold, inner, rarities(data, vocabulary, word_dropout))


def label_numbers(data: Dataset, labels: Sequence[str]) -> Int[np.ndarray, "examples"]:
    data.require_labels(tuple(labels))  # On the device, a bad index would be clamped without a word.
    numbers = {label: number for number, label in enumerate(labels)}
    return np.array([numbers[example.label] for example in data], np.int32)


def rarities(data: Dataset, vocabulary: Vocabulary, word_dropout: float) -> Float[np.ndarray, "words"] | None:
    """For each word number, its chance of being hidden in training."""
    if not word_dropout:
        return None
    seen, counts = data.word_counts(), np.zeros(vocabulary.rows, np.float32)
    np.add.at(counts, list(map(vocabulary.index, seen)), list(seen.values()))
    return word_dropout / (word_dropout + counts)
