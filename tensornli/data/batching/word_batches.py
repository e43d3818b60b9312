"""Sentences as padded rows of word numbers, for the encoders that use no tree."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tensornli.data.batching.batch import Batches, arrange, tree_numbers
from tensornli.trees.forest import bucket

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

LONGEST_SENTENCE = 48  # In a document, a longer one is cut into pieces.

_GROUPS, _WORTH_GROUPING = 3, 12
_EVALUATION_WORDS = 1 << 15
# A text is read apart from its batch if it has more words than this, and so many times the median's.
_LONG_WORDS, _LONG_RATIO = 128, 8
_ENDS, _CLOSERS = {".", "!", "?"}, {'"', "''", "'", "-RRB-"}


class PaddedText(NamedTuple):
    """A batch's distinct sentences, shortest first, in a few groups so that little is padding.

    Attributes:
        words: Those of every group, flattened and joined.
        masks: For each group, its shape, and where its words are.
        roots: The place of each premise, then of each hypothesis, among the groups' sentences.
        owners: For each word, a number for its sentence; -1 for padding.
        long: If the data has unusually long texts, the last group is theirs. This says which of its
            places are taken, so that a batch without one does not pay for it.
    """

    words: Int[np.ndarray, "leaves"]
    masks: tuple[Bool[np.ndarray, "sentences *length"], ...]
    roots: Int[np.ndarray, "trees"]
    owners: Int[np.ndarray, "leaves"]
    long: Bool[np.ndarray, "sentences"] | None


class TextGroup(NamedTuple):
    """Which texts each batch has in one group, with -1 for padding, and the positions of a text's words."""

    texts: Int[np.ndarray, "batches sentences"]
    positions: Int[np.ndarray, "*length"]


class PackedTexts(NamedTuple):
    """The texts of many batches. Each text is stored once, and a batch names those that it has."""

    words: Int[np.ndarray, "words"]
    starts: Int[np.ndarray, "texts+1"]
    groups: tuple[TextGroup, ...]
    long: TextGroup | None
    roots: Int[np.ndarray, "batches trees"]

    def at(self, number: Int[Any, ""]) -> PaddedText:
        """One batch's words. This runs on NumPy's arrays and on JAX's alike."""
        xp = self.words.__array_namespace__()
        words, masks, owners, earlier = [], [], [], 0
        for texts, positions in (*self.groups, self.long) if self.long else self.groups:
            chosen = texts[number].reshape(-1, *[1] * positions.ndim)
            start, stop = self.starts[chosen.clip(0)], self.starts[chosen.clip(0) + 1]
            grid = self.words[xp.minimum(start + positions, stop - 1)]
            mask = (start + positions < stop) & (grid >= 0)
            numbers = earlier + xp.arange(len(chosen)).reshape(chosen.shape)
            words.append(xp.where(mask, grid, 0).ravel())
            masks.append(mask)
            owners.append(xp.where(mask & (chosen >= 0), numbers, -1).ravel())
            earlier += len(chosen)
        long = self.long.texts[number] >= 0 if self.long else None
        return PaddedText(xp.concat(words), tuple(masks), self.roots[number], xp.concat(owners), long)


@dataclass(frozen=True)
class EncodedText:
    """A data set as numbers. Its distinct texts are numbered by length.

    Attributes:
        words: All of the texts' words. A document's are laid out in rows of `row`, with -1 between.
        starts: Where each text begins, and where the last ends.
        texts: The text of each premise, then of each hypothesis.
        row: The room for one sentence of a document, or 0.
        rarity: For each word number, its chance of being hidden in training.
    """

    words: Int[np.ndarray, "words"]
    starts: Int[np.ndarray, "texts+1"]
    texts: Int[np.ndarray, "trees"]
    labels: Int[np.ndarray, "examples"]
    row: int
    rarity: Float[np.ndarray, "vocabulary"] | None

    @classmethod
    def of(
        cls,
        texts: Sequence[tuple[int, ...]],
        labels: Int[np.ndarray, "examples"],
        row: int,
        rarity: Float[np.ndarray, "vocabulary"] | None,
    ) -> EncodedText:
        distinct = sorted(dict.fromkeys(texts), key=len)
        numbers = {text: number for number, text in enumerate(distinct)}
        words = np.fromiter((word for text in distinct for word in text), np.int32)
        starts = np.cumsum([0, *map(len, distinct)], dtype=np.int32)
        return cls(words, starts, np.array([numbers[text] for text in texts], np.int32), labels, row, rarity)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def sentences(self) -> Int[np.ndarray, "sides examples"]:
        """A number for each premise, and for each hypothesis. Equal numbers mean equal vectors."""
        return self.texts.reshape(-1, len(self))

    @property
    def words_in_an_epoch(self) -> int:
        """The length of all the examples together."""
        return int(self._lengths[self.texts].sum())

    def in_order(self) -> Batches:
        """Every example once, for evaluation. Shapes are rounded up, so that few are compiled."""
        longest, unit = int(self._lengths[self._first_long - 1]), self.row or 1
        size = min(bucket(len(self)), bucket(max(_EVALUATION_WORDS // longest, 1)), 1024)
        return self.cut(arrange(np.arange(len(self)), size), length=unit * bucket(longest // unit))

    def cut(self, plan: Int[np.ndarray, "batches size"], length: int = 0) -> Batches:
        """One batch for each row of example numbers, in which -1 is padding.

        By default a batch's texts go into a few groups, each as long as its longest text in any
        batch. With `length`, they form one group with room for so many words each.
        """
        texts = self.texts[tree_numbers(plan, self.sentences)]
        order = np.argsort(texts, axis=1, kind="stable")
        ranked = np.take_along_axis(texts, order, axis=1)
        first = np.diff(ranked, prepend=-1) != 0
        usual, long = (
            np.sum(first & own, axis=1) for own in (ranked < self._first_long, ranked >= self._first_long)
        )

        varied = self._lengths[self._first_long - 1] > _WORTH_GROUPING and plan.shape[1] >= 16
        count = _GROUPS if varied and not self.row and not length else 1
        room = count * math.ceil(max(usual.max(), 1) / count)
        # Padding comes first, in the shortest group. The long texts then begin where the room ends.
        places = np.cumsum(first, axis=1) - 1 + (room - usual)[:, None]
        chosen, roots = np.full((len(plan), room + long.max()), -1, np.int32), np.zeros_like(texts)
        np.put_along_axis(chosen, places, ranked, axis=1)
        np.put_along_axis(roots, order, places, axis=1)

        groups = tuple(self._group(each, length) for each in np.split(chosen[:, :room], count, axis=1))
        apart = self._group(chosen[:, room:], 0) if long.any() else None
        packed = PackedTexts(self.words, self.starts, groups, apart, roots)
        return Batches.of(packed, plan, self.labels, self.rarity)

    def _group(self, texts: Int[np.ndarray, "batches sentences"], length: int) -> TextGroup:
        positions = np.arange(length or self._lengths[max(texts.max(), 0)], dtype=np.int32)
        return TextGroup(texts, positions.reshape(-1, self.row) if self.row else positions)

    @property
    def _lengths(self) -> Int[np.ndarray, "texts"]:
        return np.diff(self.starts)

    @property
    def _first_long(self) -> int:
        """The number of the first text that is read apart. Documents have a limit of their own."""
        limit = math.inf if self.row else max(_LONG_WORDS, _LONG_RATIO * np.median(self._lengths))
        return int(np.searchsorted(self._lengths, limit, side="right"))


def split_sentences(words: Sequence[str]) -> list[Sequence[str]]:
    """A document's sentences, which end at `.`, `!` or `?` and any closing quote.

    >>> split_sentences(["Go", "!", '"', "We", "went"])
    [['Go', '!', '"'], ['We', 'went']]
    """
    found, start, ended = [], 0, False
    for at, word in enumerate(words):
        if (ended and word not in _CLOSERS | _ENDS) or at - start == LONGEST_SENTENCE:
            found.append(words[start:at])
            start, ended = at, False
        ended = ended or word in _ENDS
    return [*found, words[start:]]
