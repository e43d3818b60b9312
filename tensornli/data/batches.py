"""From examples to the fixed-shape batches that a model reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tensornli.data.examples import Dataset
from tensornli.data.vocabulary import Vocabulary
from tensornli.forest import Forest, PaddedForest, bucket, build_forest, choose_width, pad_forest

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

    from tensornli.data.text import PaddedText
    from tensornli.trees import Tree

_EVALUATION_PAIRS = 1024
_BATCHES_OF_ONE_SHAPE = 64
_SAMPLED_BATCHES, _HEADROOM = 16, 1.2


class Batch(NamedTuple):
    """Examples for one step, or for several along leading axes.

    The forest's roots are the premises, then any hypotheses, then any labelled nodes.

    Attributes:
        nodes: The label of each of those nodes, or -1.
        rarity: For each word of the forest, its chance of being hidden in training.
        owners: For each word, a number for its sentence; -1 for padding.
    """

    forest: PaddedForest | PaddedText
    labels: Int[np.ndarray, "*steps pairs"]
    mask: Bool[np.ndarray, "*steps pairs"]
    nodes: Int[np.ndarray, "*steps nodes"] | None = None
    rarity: Float[np.ndarray, "*steps leaves"] | None = None
    owners: Int[np.ndarray, "*steps leaves"] | None = None


class Room(NamedTuple):
    """The width of a batch's rows, and the least room that it has for the rest."""

    width: int
    leaves: int = 1
    rows: int = 1
    nodes: int = 1


class Ragged(NamedTuple):
    """A run of places in some array for each example: from `starts[n]` to before `stops[n]`."""

    starts: Int[np.ndarray, "examples"]
    stops: Int[np.ndarray, "examples"]

    def places(self, chosen: Int[np.ndarray, "steps size"], least: int) -> Int[np.ndarray, "steps room"]:
        """The places of each row of examples, one after another. In both, -1 is padding."""
        counts = np.where(chosen >= 0, self.stops[chosen] - self.starts[chosen], 0)
        totals, counts = counts.sum(axis=1), counts.ravel()
        found = np.full((len(chosen), max(least, bucket(int(totals.max())))), -1)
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

    def room(self, batch_size: int) -> Room:
        """Shapes that suit batches of this size. They depend on no seed, so neither does rounding."""
        sample = self._sample(batch_size)
        width = choose_width(self.forest, self._trees(sample))
        if self.rarity is None and self.node_labels is None and len(self.forest.words) < 1000:
            return Room(width)
        # In natural language the largest batch differs from epoch to epoch, and each shape is compiled.
        first, trees = self.cut(sample, width), self._trees(sample)
        places = pad_forest(replace(self.forest, words=np.arange(len(self.forest.words))), trees, width)
        words = max(len(np.unique(each)) for each in places.words)
        most = (words, places.used.max(), 1 if first.nodes is None else (first.nodes >= 0).sum(axis=1).max())
        return Room(width, *(bucket(int(_HEADROOM * each)) for each in most))

    def cut(
        self, pairs: Int[np.ndarray, "steps size"], width: int, leaves: int = 1, rows: int = 1, nodes: int = 1
    ) -> Batch:
        """One batch for each row of example numbers, in which -1 is padding."""
        trees, inside, node_labels = self._trees(pairs), None, None
        if self.node_labels:
            labels, runs = self.node_labels
            places = runs.places(pairs, nodes)
            inside = np.where(places >= 0, self.forest.visited[places], self.forest.roots[trees[:, :1]])
            node_labels = np.where(places >= 0, labels[places], -1).astype(np.int32)
        owners = None
        if self.owners:
            by_place = replace(self.forest, words=np.arange(len(self.forest.words), dtype=np.int32))
            forest = pad_forest(by_place, trees, width, leaves, rows, inside)
            owners = self._owners(forest.words)
            forest = forest._replace(words=self.forest.words[forest.words])
        else:
            forest = pad_forest(self.forest, trees, width, leaves, rows, inside)
        rarity = None if self.rarity is None else self.rarity[forest.words]
        return Batch(forest, self.labels[pairs], pairs >= 0, node_labels, rarity, owners)

    def in_order(self) -> Iterator[Batch]:
        """Every example once, a batch at a time, for evaluation."""
        size = min(bucket(len(self)), _EVALUATION_PAIRS)
        width = choose_width(self.forest, self._trees(self._sample(size)))
        plan = arrange(np.arange(len(self)), size)
        for first in range(0, len(plan), _BATCHES_OF_ONE_SHAPE):
            forest, *others = self.cut(plan[first : first + _BATCHES_OF_ONE_SHAPE], width)
            for step in range(len(forest.words)):
                yield Batch(PaddedForest(*_at(step, forest)), *_at(step, others))

    def _sample(self, size: int) -> Int[np.ndarray, "steps size"]:
        """A few batches, the same for every seed."""
        return arrange(np.random.default_rng(0).permutation(len(self))[: _SAMPLED_BATCHES * size], size)

    def _trees(self, pairs: Int[np.ndarray, "steps size"]) -> Int[np.ndarray, "steps trees"]:
        return tree_numbers(pairs, len(self), len(self.forest.roots))

    def _owners(self, leaves: Int[np.ndarray, "steps leaves"]) -> Int[np.ndarray, "steps leaves"]:
        """Unshared leaves are numbered tree by tree, and padding repeats a batch's first."""
        firsts = self.forest.roots
        while (inner := self.forest.left[firsts] >= 0).any():
            firsts = np.where(inner, self.forest.left[firsts], firsts)
        owners = np.cumsum(np.isin(leaves, firsts), axis=1, dtype=np.int32) - 1
        return np.where(np.diff(np.maximum.accumulate(leaves, axis=1), prepend=-1) > 0, owners, -1)


def _at(step: int, arrays: Iterable[Any]) -> list[Any]:
    return [None if each is None else each[step] for each in arrays]


def tree_numbers(
    pairs: Int[np.ndarray, "steps size"], examples: int, trees: int
) -> Int[np.ndarray, "steps trees"]:
    """Those of each row's premises, then of its hypotheses. Padding repeats the row's first example."""
    real = np.where(pairs >= 0, pairs, np.maximum(pairs[:, :1], 0))
    return np.concatenate([real + first for first in range(0, trees, examples)], axis=1)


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


def arrange(pairs: Int[np.ndarray, "n"], size: int, steps: int = 0) -> Int[np.ndarray, "steps size"]:
    """Example numbers in at least `steps` rows of `size`, padded with -1."""
    steps = max(steps, -(-len(pairs) // size))
    return np.pad(pairs, (0, steps * size - len(pairs)), constant_values=-1).reshape(steps, size)
