"""From examples to the fixed-shape batches that a model reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tensornli.data.examples import Dataset
from tensornli.data.vocabulary import Vocabulary
from tensornli.forest import Forest, PaddedForest, bucket, build_forest, choose_width, pad_forest

if TYPE_CHECKING:
    from jaxtyping import Bool, Int

_EVALUATION_PAIRS = 1024
_BATCHES_OF_ONE_SHAPE = 64


class Batch(NamedTuple):
    """Pairs for one step, or for several along leading axes. The roots are premises, then hypotheses."""

    forest: PaddedForest
    labels: Int[np.ndarray, "*steps pairs"]
    mask: Bool[np.ndarray, "*steps pairs"]


@dataclass(frozen=True)
class EncodedPairs:
    """A data set as numbers. Pair `n` is trees `n` and `len(labels) + n` of the forest."""

    forest: Forest
    labels: Int[np.ndarray, "pairs"]

    def __len__(self) -> int:
        return len(self.labels)

    def width(self, batch_size: int) -> int:
        """The best row width for batches of this size. It depends on no seed, so neither does rounding."""
        sample = np.random.default_rng(0).permutation(len(self))[: 16 * batch_size]
        return choose_width(self.forest, self._trees(arrange(sample, batch_size)))

    def cut(self, pairs: Int[np.ndarray, "steps size"], width: int, leaves: int = 1, rows: int = 1) -> Batch:
        """One batch for each row of pair numbers, in which -1 is padding."""
        forest = pad_forest(self.forest, self._trees(pairs), width, leaves, rows)
        return Batch(forest, self.labels[pairs], pairs >= 0)

    def in_order(self) -> Iterator[Batch]:
        """Every pair once, a batch at a time, for evaluation."""
        size = min(bucket(len(self)), _EVALUATION_PAIRS)
        width = self.width(size)
        plan = arrange(np.arange(len(self)), size)
        for first in range(0, len(plan), _BATCHES_OF_ONE_SHAPE):
            forest, labels, mask = self.cut(plan[first : first + _BATCHES_OF_ONE_SHAPE], width)
            yield from map(Batch, map(PaddedForest, *forest), labels, mask)

    def _trees(self, pairs: Int[np.ndarray, "steps size"]) -> Int[np.ndarray, "steps trees"]:
        real = np.where(pairs >= 0, pairs, np.maximum(pairs[:, :1], 0))
        return np.concatenate([real, real + len(self)], axis=1)


def encode(data: Dataset, vocabulary: Vocabulary, labels: Sequence[str], share: bool = True) -> EncodedPairs:
    """Numbers the words, nodes and labels of `data`."""
    data.require_labels(tuple(labels))  # On the device, a bad index would be clamped without a word.
    trees = [example.premise for example in data] + [example.hypothesis for example in data]
    numbers = {label: number for number, label in enumerate(labels)}
    gold = np.array([numbers[example.label] for example in data], np.int32)
    return EncodedPairs(build_forest(trees, vocabulary.index, share), gold)


def arrange(pairs: Int[np.ndarray, "n"], size: int, steps: int = 0) -> Int[np.ndarray, "steps size"]:
    """Pair numbers in at least `steps` rows of `size`, padded with -1."""
    steps = max(steps, -(-len(pairs) // size))
    return np.pad(pairs, (0, steps * size - len(pairs)), constant_values=-1).reshape(steps, size)
