"""Compares vectors in a word space: cosines, neighbours, analogies (thesis 2.2.1) and feature inclusion."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np
from jaxtyping import Float, Int, Real

from tensornli.errors import InputError, excerpt
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, as_vectors, spellings

Reason = Literal[
    "missing_word", "zero_vector", "no_arguments", "no_reduction", "different_spaces", "overflow"
]

_ANALOGIES_AT_ONCE = 256
_WORDS_AT_ONCE = 1024  # So that no second copy of a large table is made.


class UnscorableError(InputError):
    """The word or phrase `subject` has no vector to compare. Scoring counts its `reason`, and goes on."""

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

    def row_in_any_case(self, word: str) -> int:
        """Finds the first row that spells a word in any case, as gensim does for analogies."""
        first = self._first_rows.get(word.upper())
        return self.row(word if first is None else self.words[first])

    def nearest(
        self, vector: Float[np.ndarray, "d"], count: int, excluded_rows: Collection[int] = ()
    ) -> list[tuple[str, float]]:
        """Lists the nearest words with their cosines, highest first. Zero vectors are passed over."""
        is_candidate = np.asarray(self.table.any(axis=1))
        is_candidate[list(excluded_rows)] = False
        rows = np.flatnonzero(is_candidate)
        direction = unit(vector).astype(np.result_type(self.table, np.float32))
        blocks = np.split(self.table, range(_WORDS_AT_ONCE, len(self.table), _WORDS_AT_ONCE))
        cosines = np.clip(np.concatenate([unit(block) @ direction for block in blocks])[rows], -1, 1)
        return [(self.words[rows[n]], float(cosines[n])) for n in np.argsort(-cosines, kind="stable")[:count]]

    def answer_analogies(self, questions: Int[np.ndarray, "questions 3"]) -> Int[np.ndarray, "questions"]:
        """Finds, for the rows a, b and c, the other word that is nearest to b − a + c, all at unit length.

        Spellings that differ only in case are one word. It is given, and answered, as its `row_in_any_case`.
        """
        table, answers = unit(self.table), []
        first_rows = np.array([self._first_rows[word.upper()] for word in self.words])
        later_rows = defaultdict(list)
        for row in np.flatnonzero(first_rows != np.arange(len(first_rows))):
            later_rows[first_rows[row]].append(row)
        for batch in np.split(questions, range(_ANALOGIES_AT_ONCE, len(questions), _ANALOGIES_AT_ONCE)):
            a, b, c = table[batch.T]
            scores = (b - a + c) @ table.T
            for scores_of_question, given in zip(scores, batch.tolist(), strict=True):
                scores_of_question[[row for first in given for row in (first, *later_rows[first])]] = -np.inf
            answers.append(first_rows[scores.argmax(axis=1)])
        return np.concatenate(answers)

    @cached_property
    def _first_rows(self) -> dict[str, int]:
        """The first row of each word in capitals. In most files that is its commonest spelling."""
        return {word.upper(): row for row, word in reversed(list(enumerate(self.words)))}


def near_one(vectors: Real[np.ndarray, "*batch d"]) -> Float[np.ndarray, "*batch d"]:
    """Scales each vector so that its largest value is near 1, and its products stay within a float's range.

    The factor is a power of two, so nothing is rounded.

    Examples:
        >>> near_one(np.array([[48.0, -8.0], [0.0, 0.0]])).tolist()
        [[0.75, -0.125], [0.0, 0.0]]
    """
    floats = vectors.astype(np.result_type(vectors, np.float32), copy=False)
    _, exponents = np.frexp(np.abs(floats).max(axis=-1, keepdims=True, initial=0))
    return floats * np.ldexp(floats.dtype.type(1), -np.maximum(exponents, np.finfo(floats.dtype).minexp))


def unit(vectors: Real[np.ndarray, "*batch d"]) -> Float[np.ndarray, "*batch d"]:
    """Scales each vector to length 1. A zero vector stays zero."""
    scaled = near_one(vectors)
    lengths = np.sqrt(np.einsum("...d,...d->...", scaled, scaled, dtype=np.float64))[..., None]
    scaled /= np.where(lengths > 0, lengths, 1).astype(scaled.dtype)
    return scaled


def cosine(first: Real[np.ndarray, "..."], second: Real[np.ndarray, "..."]) -> float:
    """Computes ⟨u, v⟩ / (‖u‖ ‖v‖) for two vectors, or two tensors of one shape (thesis eq. 2.3).

    Neither may be all zeros.

    Examples:
        >>> mouse, elephant = np.array([8, 2, 4, 3]), np.array([9, 5, 1, 0])
        >>> round(cosine(mouse, elephant), 2)
        0.86
    """
    if np.shape(first) != np.shape(second):
        raise InputError(f"no cosine between the shapes {np.shape(first)} and {np.shape(second)}")
    x, y = (near_one(np.ravel(each).astype(np.float64)) for each in (first, second))
    if not (x.any() and y.any()):
        raise InputError("a zero vector has no cosine")
    return float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1))


def neighbours(
    vectors: WordVectors | PathLike, *words: str, count: int = 10, encoding: str | None = None
) -> list[tuple[str, float]]:
    """Lists the `count` nearest other words with their cosines, highest first.

    `words` is one word, or three for the analogy "a is to b as c is to what?". `encoding` is that of a file
    of `vectors`, if it is not UTF-8.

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


class Inclusion(TypedDict):
    """How far one vector's features, its positive dimensions, are among another's. Each is from 0 to 1.

    Attributes:
        included: Whether all of them are.
        weeds: The share of the first vector's weight that is on shared features (Weeds and Weir 2003).
        clarke: The share of its weight that the second vector's weights cover (Clarke 2009).
        balapinc: High if its strongest features also rank high in the second vector, and the two
            vectors are alike (Kotlerman et al. 2010).
    """

    included: bool
    weeds: float
    clarke: float
    balapinc: float


def inclusion(narrow: Real[np.ndarray, "..."], broad: Real[np.ndarray, "..."]) -> Inclusion:
    """Measures how far the first vector's features are among the second's.

    Args:
        narrow: The vector of the word or phrase that may entail the other, such as *dog*.
        broad: The vector of the other, such as *animal*. Both must have one shape, no negative
            value, and some value above zero.

    Examples:
        >>> found = inclusion(np.array([3, 1, 0]), np.array([2, 0, 5]))
        >>> found["included"], found["weeds"], found["clarke"]
        (False, 0.75, 0.5)
    """
    u, v = (np.ravel(each).astype(np.float64) for each in (narrow, broad))
    if np.shape(narrow) != np.shape(broad) or not all(x.min() >= 0 and x.any() for x in (u, v)):
        raise InputError("feature inclusion needs two non-negative vectors of one shape, and neither zero")
    shared = (u > 0) & (v > 0)
    lin_similarity = _share(np.append(u * shared, v * shared), np.append(u, v))
    return {
        "included": bool(shared[u > 0].all()),
        "weeds": _share(u * shared, u),
        "clarke": _share(np.minimum(u, v), u),
        "balapinc": float(np.sqrt(lin_similarity * _apinc(u, v))),
    }


def inclusion_if_defined(narrow: Real[np.ndarray, "..."], broad: Real[np.ndarray, "..."]) -> Inclusion | None:
    """Returns `inclusion`, or `None` where a negative value makes it meaningless."""
    return inclusion(narrow, broad) if min(narrow.min(), broad.min()) >= 0 else None


def _share(part: Float[np.ndarray, "d"], whole: Float[np.ndarray, "d"]) -> float:
    """Divides one sum by another. Both are first scaled alike, so that neither overflows."""
    part, whole = np.split(near_one(np.append(part, whole)), 2)
    return float(part.sum() / whole.sum())


def _apinc(u: Float[np.ndarray, "d"], v: Float[np.ndarray, "d"]) -> float:
    """Averages, over u's features from the strongest, the precision so far times the relevance in v."""
    features_of_v = np.count_nonzero(v)
    rank_in_v = np.zeros(len(v))  # It stays 0 for what is no feature of v.
    rank_in_v[_strongest_first(v)] = np.arange(1, features_of_v + 1)
    ranks = rank_in_v[_strongest_first(u)]
    precision = np.cumsum(ranks > 0) / np.arange(1, len(ranks) + 1)
    relevance = np.where(ranks > 0, 1 - ranks / (features_of_v + 1), 0)
    return np.mean(precision * relevance)


def _strongest_first(vector: Float[np.ndarray, "d"]) -> Int[np.ndarray, "features"]:
    (features,) = vector.nonzero()
    return features[np.argsort(-vector[features], kind="stable")]
