"""Sentences as padded rows of word numbers, for the encoders that use no tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tensornli.data.batches import Batch, arrange, tree_numbers
from tensornli.forest import bucket

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

LONGEST_SENTENCE = 48  # In a document, a longer one is cut into pieces.

_GROUPS, _WORTH_GROUPING = 3, 12
_EVALUATION_WORDS, _SAMPLED_BATCHES = 1 << 15, 256
_ENDS, _CLOSERS = {".", "!", "?"}, {'"', "''", "'", "-RRB-"}


class PaddedText(NamedTuple):
    """A batch's distinct sentences, shortest first, in a few groups so that little is padding.

    Attributes:
        words: Those of every group, flattened and joined.
        masks: For each group, its shape, and where its words are.
        roots: The place of each premise, then of each hypothesis, among the groups' sentences.
    """

    words: Int[np.ndarray, "*batches leaves"]
    masks: tuple[Bool[np.ndarray, "*batches sentences *length"], ...]
    roots: Int[np.ndarray, "*batches trees"]


class TextRoom(NamedTuple):
    """The least room that a batch has: how many distinct sentences a group takes, and each group's length."""

    sentences: int = 1
    lengths: tuple[int, ...] = (1,)


@dataclass(frozen=True)
class EncodedText:
    """A data set as numbers. Its distinct texts are numbered by length.

    Attributes:
        words: All of the texts' words. A document's are laid out in rows of `row`, with -1 between.
        starts: Where each text begins, and where the last ends.
        texts: The text of each premise, then of each hypothesis.
        row: The room for one sentence of a document, or 0.
        owners: Whether batches say which sentence each word is in.
    """

    words: Int[np.ndarray, "words"]
    starts: Int[np.ndarray, "texts+1"]
    texts: Int[np.ndarray, "trees"]
    labels: Int[np.ndarray, "examples"]
    row: int = 0
    rarity: Float[np.ndarray, "vocabulary"] | None = None
    owners: bool = False

    @classmethod
    def of(
        cls, texts: Sequence[tuple[int, ...]], labels: Int[np.ndarray, "examples"], **more: object
    ) -> EncodedText:
        distinct = sorted(dict.fromkeys(texts), key=len)
        numbers = {text: number for number, text in enumerate(distinct)}
        words = np.fromiter((word for text in distinct for word in text), np.int32)
        starts = np.cumsum([0, *map(len, distinct)])
        return cls(words, starts, np.array([numbers[text] for text in texts]), labels, **more)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.labels)

    def room(self, batch_size: int) -> TextRoom:
        """Shapes that nearly all batches of this size fit. They depend on no seed."""
        random = np.random.default_rng(0)
        sample = np.stack(
            [random.choice(len(self), batch_size, replace=False) for _ in range(_SAMPLED_BATCHES)]
        )
        _, _, counts = self._distinct(sample)
        longest = int(self.starts[-1] - self.starts[-2])
        groups = _GROUPS if longest > _WORTH_GROUPING and batch_size >= 16 and not self.row else 1
        most = min(
            int(1.03 * counts.max()) + 2, len(self.starts) - 1, batch_size * len(self.texts) // len(self)
        )
        each = -(-most // groups)
        lengths = np.diff(self.starts)[self._distinct(sample, each * groups)[0]].reshape(-1, groups, each)
        usual = (min(int(1.15 * x) + 1, longest) for x in lengths.max(axis=(0, 2))[:-1])
        return TextRoom(each, (*usual, longest))

    def cut(
        self, pairs: Int[np.ndarray, "steps size"], sentences: int = 1, lengths: tuple[int, ...] = (1,)
    ) -> Batch:
        """One batch for each row of example numbers, in which -1 is padding."""
        chosen, roots, counts = self._distinct(pairs, sentences * len(lengths), len(lengths))
        grids = []
        for group, least in zip(np.split(chosen, len(lengths), axis=1), lengths, strict=True):
            sizes, unit = np.diff(self.starts)[group], self.row or 1
            length = least if sizes.max() <= least else unit * bucket(int(sizes.max()) // unit)
            places = self.starts[group][..., None] + np.arange(length)
            grid = np.where(np.arange(length) < sizes[..., None], self.words.take(places, mode="clip"), -1)
            grids.append(grid.reshape(*group.shape, -1, self.row) if self.row else grid)
        flat = np.concatenate([grid.reshape(len(pairs), -1) for grid in grids], axis=1)
        words, owners = np.maximum(flat, 0).astype(np.int32), None
        if self.owners:
            rooms = [grid[0, 0].size for grid in grids for _ in range(grid.shape[1])]
            numbers = np.repeat(np.arange(len(rooms), dtype=np.int32), rooms)
            owners = np.where((flat >= 0) & (numbers >= len(rooms) - counts[:, None]), numbers, -1)
        text = PaddedText(words, tuple(grid >= 0 for grid in grids), roots)
        rarity = None if self.rarity is None else self.rarity[words]
        return Batch(text, self.labels[pairs], pairs >= 0, None, rarity, owners)

    def in_order(self) -> Iterator[Batch]:
        """Every example once, a batch at a time, for evaluation."""
        longest, unit = int(self.starts[-1] - self.starts[-2]), self.row or 1
        size = min(bucket(len(self)), bucket(max(_EVALUATION_WORDS // longest, 1)), 1024)
        most = min(size * len(self.texts) // len(self), bucket(len(self.starts) - 1))
        for pairs in arrange(np.arange(len(self)), size):
            text, *others = self.cut(pairs[None], most, (unit * bucket(longest // unit),))
            own = PaddedText(text.words[0], (text.masks[0][0],), text.roots[0])  # type: ignore[union-attr]
            yield Batch(own, *(None if each is None else each[0] for each in others))  # type: ignore[arg-type]

    def _distinct(
        self, pairs: Int[np.ndarray, "steps size"], least: int = 1, groups: int = 1
    ) -> tuple[Int[np.ndarray, "steps room"], Int[np.ndarray, "steps trees"], Int[np.ndarray, "steps"]]:
        """Each batch's distinct texts, after padding with the shortest; its sentences' places; the count."""
        texts = self.texts[tree_numbers(pairs, len(self), len(self.texts))]
        order = np.argsort(texts, axis=1, kind="stable")
        ranked = np.take_along_axis(texts, order, axis=1)
        ranks = np.cumsum(np.diff(ranked, prepend=-1) != 0, axis=1) - 1
        counts = ranks[:, -1] + 1
        room = least if counts.max() <= least else groups * bucket(-(-int(counts.max()) // groups))
        places = ranks + (room - counts)[:, None]
        chosen, roots = np.zeros((len(pairs), room), np.int64), np.zeros(texts.shape, np.int32)
        np.put_along_axis(chosen, places, ranked, axis=1)
        np.put_along_axis(roots, order, places, axis=1)
        return chosen, roots, counts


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
