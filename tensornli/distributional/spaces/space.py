"""Looks words up in a space: cosines, nearest neighbours and analogies (thesis 2.2.1 and eq. 2.3)."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

import numpy as np
from jaxtyping import Float, Int, Real

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors, as_vectors, spellings

Reason = Literal[
    "missing_word", "zero_vector", "no_arguments", "no_reduction", "different_spaces", "overflow"
]

_ANALOGIES_AT_ONCE = 256


class UnscorableError(InputError):
    """A word or a phrase has no vector that can be compared. Scoring leaves its item out, and goes on.

    Attributes:
        reason: The cause, under which a result's `left_out` counts it.
        subject: The word or the phrase.
    """

    def __init__(self, reason: Reason, subject: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.subject = reason, subject


class Space:
    """Word vectors with an index, so that a word can be looked up under any of its spellings."""

    def __init__(self, vectors: WordVectors) -> None:
        self.name, self.words, self.table = vectors.name, vectors.words, vectors.table
        self.rows = {word: row for row, word in enumerate(self.words)}

    def row(self, *forms: str) -> int:
        """Finds the row of the first of a word's forms that has one. Its vector must not be zero."""
        word = forms[0]
        candidates = (spelling for form in forms for spelling in spellings(form))
        row = next((self.rows[each] for each in candidates if each in self.rows), None)
        if row is None:
            raise UnscorableError("missing_word", word, f"{self.name} has no word {excerpt(word)}")
        if not self.table[row].any():
            raise UnscorableError("zero_vector", word, f"{self.name}: {excerpt(word)} is all zeros")
        return row

    def vector(self, *forms: str) -> Float[np.ndarray, "d"]:
        """Gives the vector in the `row` of a word's forms."""
        return self.table[self.row(*forms)]

    def nearest(
        self, vector: Float[np.ndarray, "d"], count: int, excluded_rows: Collection[int] = ()
    ) -> list[tuple[str, float]]:
        """Lists the nearest words with their cosines, highest first. Zero vectors are passed over."""
        lengths = np.sqrt(np.einsum("wd,wd->w", self.table, self.table))
        (rows,) = np.nonzero((lengths > 0) & ~np.isin(np.arange(len(lengths)), list(excluded_rows)))
        cosines = (self.table @ unit(vector).astype(self.table.dtype))[rows] / lengths[rows]
        return [(self.words[rows[n]], float(cosines[n])) for n in np.argsort(-cosines, kind="stable")[:count]]

    def answer_analogies(self, questions: Int[np.ndarray, "questions 3"]) -> Int[np.ndarray, "questions"]:
        """Finds, for the rows a, b and c, the other row that is nearest to b − a + c, all at unit length."""
        table, answers = unit(self.table), []
        for batch in np.split(questions, range(_ANALOGIES_AT_ONCE, len(questions), _ANALOGIES_AT_ONCE)):
            a, b, c = table[batch.T]
            scores = (b - a + c) @ table.T
            np.put_along_axis(scores, batch, -np.inf, axis=1)
            answers.append(scores.argmax(axis=1))
        return np.concatenate(answers)


def unit(vectors: Real[np.ndarray, "*batch d"]) -> Float[np.ndarray, "*batch d"]:
    """Scales each vector to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1).astype(np.result_type(vectors, np.float32))


@explains_wrong_arguments
def cosine(first: Real[np.ndarray, "..."], second: Real[np.ndarray, "..."]) -> float:
    """Computes the cosine of the angle between two vectors, or two tensors.

    Args:
        first: An array that is not all zeros.
        second: Another, of the same shape.

    Returns:
        The cosine, from −1 to 1.

    Examples:
        >>> mouse, elephant = np.array([8, 2, 4, 3]), np.array([9, 5, 1, 0])
        >>> round(cosine(mouse, elephant), 2)
        0.86
    """
    if np.shape(first) != np.shape(second):
        raise InputError(f"no cosine between the shapes {np.shape(first)} and {np.shape(second)}")
    x, y = (np.ravel(each).astype(np.float64) for each in (first, second))
    if not (x.any() and y.any()):
        raise InputError("a zero vector has no cosine")
    return float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1))


@explains_wrong_arguments
def neighbours(
    vectors: WordVectors | PathLike, *words: str, count: int = 10, encoding: str | None = None
) -> list[tuple[str, float]]:
    """Lists the nearest words to a word, or the best answers to an analogy.

    Args:
        vectors: Word vectors, or their file.
        *words: One word, or three for "a is to b as c is to what?".
        count: How many words to list.
        encoding: The encoding of the file, if it is not valid UTF-8.

    Returns:
        Words with their cosines, highest first. The given words are not among them.

    Examples:
        >>> table = np.array([[8, 2, 4, 3], [9, 5, 1, 0], [1, 4, 3, 0]], np.float32)
        >>> vectors = WordVectors(("mouse", "elephant", "car"), table)
        >>> [(word, round(value, 2)) for word, value in neighbours(vectors, "mouse")]
        [('elephant', 0.86), ('car', 0.57)]
    """
    if len(words) not in (1, 3):
        raise InputError(f"give one word, or three for an analogy such as man king woman; got {len(words)}")
    if count < 1:
        raise InputError(f"count must be 1 or more, not {count}")
    space = Space(as_vectors(vectors, encoding=encoding))
    rows = [space.row(word) for word in words]
    signs = np.array([1] if len(words) == 1 else [-1, 1, 1])
    return space.nearest(signs @ unit(space.table[rows]), count, rows)
