"""Cosines, nearest neighbours and analogies (thesis 2.2.1 and eq. 2.3)."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors, as_vectors, spellings

if TYPE_CHECKING:
    from jaxtyping import Float, Int

    Vectors = Float[np.ndarray, "*many d"]

_QUESTIONS = 256  # At a time.


class UnscorableError(InputError):
    """A phrase has no vector. `reason` is a key of a result's `left_out`, and `subject` what lacks one."""

    def __init__(self, reason: str, subject: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.subject = reason, subject


class Space:
    """Vectors that can be looked up, under any of a word's spellings."""

    def __init__(self, vectors: WordVectors) -> None:
        self.name, self.words, self.table = vectors.name, vectors.words, vectors.table
        self.rows = {word: row for row, word in enumerate(self.words)}

    def row(self, *forms: str) -> int:
        """That of the first form with a vector, which must not be zero."""
        row = next((self.rows[x] for form in forms for x in spellings(form) if x in self.rows), None)
        if row is None:
            raise UnscorableError("missing_word", forms[0], f"{self.name} has no word {excerpt(forms[0])}")
        if not self.table[row].any():
            raise UnscorableError("zero_vector", forms[0], f"{self.name}: {excerpt(forms[0])} is all zeros")
        return row

    def vector(self, *forms: str) -> Float[np.ndarray, "d"]:
        return self.table[self.row(*forms)]

    def nearest(self, vector: Vectors, count: int, besides: Collection[int] = ()) -> list[tuple[str, float]]:
        """Words with their cosines, highest first. Zero vectors have none."""
        lengths = np.sqrt(np.einsum("wd,wd->w", self.table, self.table))
        (rows,) = np.nonzero((lengths > 0) & ~np.isin(np.arange(len(lengths)), list(besides)))
        cosines = (self.table @ unit(vector).astype(self.table.dtype))[rows] / lengths[rows]
        return [(self.words[rows[n]], float(cosines[n])) for n in np.argsort(-cosines, kind="stable")[:count]]

    def complete(self, questions: Int[np.ndarray, "questions 3"]) -> Int[np.ndarray, "questions"]:
        """For each a, b and c, the other word that is nearest to b − a + c, all at unit length."""
        table, answers = unit(self.table), []
        for part in np.split(questions, range(_QUESTIONS, len(questions), _QUESTIONS)):
            a, b, c = table[part.T]
            cosines = (b - a + c) @ table.T
            np.put_along_axis(cosines, part, -np.inf, axis=1)
            answers.append(cosines.argmax(axis=1))
        return np.concatenate(answers)


def unit(vectors: Vectors) -> Vectors:
    """Each at length 1. Zero stays zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1).astype(np.result_type(vectors, np.float32))


@explains_wrong_arguments
def cosine(first: Float[np.ndarray, "*shape"], second: Float[np.ndarray, "*shape"]) -> float:
    """Of two arrays of one shape, neither of them zero.

    >>> round(cosine(np.array([8, 2, 4, 3]), np.array([9, 5, 1, 0])), 2)
    0.86
    """
    if np.shape(first) != np.shape(second):
        raise InputError(f"no cosine between the shapes {np.shape(first)} and {np.shape(second)}")
    x, y = (np.ravel(each).astype(np.float64) for each in (first, second))
    if not (x.any() and y.any()):
        raise InputError("a zero vector has no cosine")
    return float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1))


@explains_wrong_arguments
def neighbours(vectors: WordVectors | PathLike, *words: str, count: int = 10) -> list[tuple[str, float]]:
    """The nearest words to one word or, for three, the answers to "a is to b as c is to what?"."""
    if len(words) not in (1, 3):
        raise InputError(f"give one word, or three for an analogy such as man king woman; got {len(words)}")
    if count < 1:
        raise InputError(f"count must be 1 or more, not {count}")
    space = Space(as_vectors(vectors))
    rows = [space.row(word) for word in words]
    return space.nearest(np.array([-1, 1, 1][-len(rows) :]) @ unit(space.table[rows]), count, rows)
