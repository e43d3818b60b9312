"""Sentences as padded rows of word numbers, for the encoders that use no tree."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from tensornli.trees.batch import Batches, BatchNumber, Plan, Rarity, arrange, bucket, sentences_of

# A training batch is sorted by length into groups, unless its texts are too short or too few to gain.
_LENGTH_GROUPS, _MAX_UNGROUPED_WORDS, _MIN_GROUPED_EXAMPLES = 3, 12, 16
_EVALUATION_WORDS, _EVALUATION_EXAMPLES = 2**15, 1024  # The most in a batch.
# A text is unusually long if it has more words than this, and more than so many times the median's.
_LONG_WORDS, _LONG_RATIO = 128, 8

_MAX_SENTENCE_WORDS = 48  # In a document, a longer sentence is split.
_SENTENCE_ENDS = {".", "!", "?"}
_TRAILING_MARKS = {'"', "''", "'", "-RRB-", *_SENTENCE_ENDS}


class PaddedText(NamedTuple):
    """A batch's distinct texts, shortest first, in a few groups by length so that little is padding.

    If the data has unusually long texts, the last group is theirs, and a batch without one can skip it.
    """

    words: Int[np.ndarray, "leaves"]  # Those of every group, flattened and joined.
    masks: tuple[Bool[np.ndarray, "_texts ..."], ...]  # In the shape of each group: false for padding.
    roots: Int[np.ndarray, "trees"]  # The index of each premise, then of each hypothesis, among the texts.
    owners: Int[np.ndarray, "leaves"]  # The index of each word's text, or -1 for padding.
    long: Bool[np.ndarray, "long_texts"] | None  # Which rows of the group of long texts are in use.


class TextGroup(NamedTuple):
    """One group of texts of about the same length, in each of many batches."""

    texts: Int[np.ndarray, "batches texts"]  # Their numbers, with -1 for padding.
    positions: Int[np.ndarray, "*length"]  # 0, 1, 2 and so on, in the shape to which each text is padded.


class PackedTexts(NamedTuple):
    """The `PaddedText`s of many batches. Each text is stored once, as in `EncodedText`."""

    words: Int[np.ndarray, "words"]
    starts: Int[np.ndarray, "boundaries"]
    groups: tuple[TextGroup, ...]
    long: TextGroup | None
    roots: Int[np.ndarray, "batches trees"]

    def at(self, number: BatchNumber) -> PaddedText:
        """Lays out one batch's words. This runs on NumPy's arrays and on JAX's alike."""
        xp = self.words.__array_namespace__()
        groups = (*self.groups, self.long) if self.long else self.groups
        words, masks, owners = [], [], []
        texts_before = 0
        for texts, positions in groups:
            chosen = texts[number].reshape(-1, *[1] * positions.ndim)
            start, stop = self.starts[chosen.clip(0)], self.starts[chosen.clip(0) + 1]
            grid = self.words[xp.minimum(start + positions, stop - 1)]
            mask = (start + positions < stop) & (grid >= 0)
            numbers = texts_before + xp.arange(len(chosen)).reshape(chosen.shape)
            words.append(xp.where(mask, grid, 0).ravel())
            masks.append(mask)
            owners.append(xp.where(mask & (chosen >= 0), numbers, -1).ravel())
            texts_before += len(chosen)
        long = self.long.texts[number] >= 0 if self.long else None
        return PaddedText(xp.concat(words), tuple(masks), self.roots[number], xp.concat(owners), long)


@dataclass(frozen=True)
class EncodedText:
    """A data set as numbered texts, shortest first."""

    words: Int[np.ndarray, "words"]  # Of every distinct text. A document's sentences are padded with -1.
    starts: Int[np.ndarray, "boundaries"]  # Where each text begins, and where the last ends.
    texts: Int[np.ndarray, "trees"]  # The number of the text of each premise, then of each hypothesis.
    labels: Int[np.ndarray, "examples"]
    row: int  # The padded length of one sentence of a document, or 0 if the texts are not documents.
    rarity: Rarity | None

    @classmethod
    def of(
        cls,
        texts: Sequence[tuple[int, ...]],
        labels: Int[np.ndarray, "examples"],
        row: int,
        rarity: Rarity | None,
        share: bool = True,
    ) -> EncodedText:
        """Takes the word numbers of each premise, then of each hypothesis. `share` merges equal texts."""
        keys: Sequence[Hashable] = texts if share else range(len(texts))
        distinct = dict(sorted(dict(zip(keys, texts, strict=True)).items(), key=lambda item: len(item[1])))
        numbers = {key: number for number, key in enumerate(distinct)}
        words = np.fromiter((word for text in distinct.values() for word in text), np.int32)
        starts = np.cumsum([0, *map(len, distinct.values())], dtype=np.int32)
        return cls(words, starts, np.array([numbers[key] for key in keys], np.int32), labels, row, rarity)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def sentences(self) -> Int[np.ndarray, "sides examples"]:
        return self.texts.reshape(-1, len(self))

    @property
    def words_in_an_epoch(self) -> int:
        return int(self._lengths[self.texts].sum())

    def in_order(self) -> Batches:
        """Builds batches that hold every example once and in order, for evaluation."""
        longest, unit = self._longest_usual, self.row or 1
        # Shapes are rounded up, so that few programs are compiled.
        size = min(bucket(len(self)), bucket(max(_EVALUATION_WORDS // longest, 1)), _EVALUATION_EXAMPLES)
        return self.batches(arrange(np.arange(len(self)), size), length=unit * bucket(longest // unit))

    def batches(self, plan: Plan, length: int = 0) -> Batches:
        """Builds batches with the distinct texts of their own examples.

        With `length`, they are padded to that, in one group. Otherwise each of a few groups is as long as its
        longest text in any batch.
        """
        texts = sentences_of(plan, self.sentences)
        order = np.argsort(texts, axis=1, kind="stable")
        by_length = np.take_along_axis(texts, order, axis=1)
        is_new = np.diff(by_length, prepend=-1) != 0
        is_long = by_length >= self._first_long
        usual_counts, long_counts = np.sum(is_new & ~is_long, axis=1), np.sum(is_new & is_long, axis=1)

        gains = self._longest_usual > _MAX_UNGROUPED_WORDS and plan.shape[1] >= _MIN_GROUPED_EXAMPLES
        group_count = _LENGTH_GROUPS if gains and not length and not self.row else 1
        usual_places = group_count * math.ceil(max(usual_counts.max(), 1) / group_count)
        # Padding comes first, in the shortest group. So the long texts begin right after the usual places.
        places = np.cumsum(is_new, axis=1) - 1 + (usual_places - usual_counts)[:, None]
        chosen = np.full((len(plan), usual_places + long_counts.max()), -1, np.int32)
        np.put_along_axis(chosen, places, by_length, axis=1)
        roots = np.zeros_like(texts)
        np.put_along_axis(roots, order, places, axis=1)

        usual, long = chosen[:, :usual_places], chosen[:, usual_places:]
        groups = tuple(self._group(each, length) for each in np.split(usual, group_count, axis=1))
        long_group = self._group(long, 0) if long_counts.any() else None
        packed = PackedTexts(self.words, self.starts, groups, long_group, roots)
        return Batches.of(packed, plan, self.labels, self.rarity)

    def _group(self, texts: Int[np.ndarray, "batches texts"], length: int) -> TextGroup:
        positions = np.arange(length or self._lengths[max(texts.max(), 0)], dtype=np.int32)
        return TextGroup(texts, positions.reshape(-1, self.row) if self.row else positions)

    @property
    def _lengths(self) -> Int[np.ndarray, "texts"]:
        return np.diff(self.starts)

    @property
    def _first_long(self) -> int:
        """The number of the first unusually long text. Documents have a limit of their own."""
        limit = math.inf if self.row else max(_LONG_WORDS, _LONG_RATIO * np.median(self._lengths))
        return int(np.searchsorted(self._lengths, limit, side="right"))

    @property
    def _longest_usual(self) -> int:
        """The length of the longest text that is not unusually long."""
        return int(self._lengths[self._first_long - 1])


def split_sentences(words: Sequence[str]) -> list[Sequence[str]]:
    """Splits a document into sentences, which end at `.`, `!` or `?` and any closing quote.

    >>> split_sentences(["Go", "!", '"', "We", "went"])
    [['Go', '!', '"'], ['We', 'went']]
    """
    sentences, start, ended = [], 0, False
    for at, word in enumerate(words):
        if (ended and word not in _TRAILING_MARKS) or at - start == _MAX_SENTENCE_WORDS:
            sentences.append(words[start:at])
            start, ended = at, False
        ended = ended or word in _SENTENCE_ENDS
    return [*sentences, words[start:]]
