"""The observed vectors of phrases: those that they would have if the corpus wrote each as one word."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from scipy import linalg

from tensornli.base.errors import InputError
from tensornli.distributional.composing.word_arguments import WINDOW
from tensornli.distributional.spaces.corpus import Corpus
from tensornli.distributional.spaces.counting import Sparse, cooccurrences, weigh
from tensornli.distributional.spaces.space import Space, unit

_CONTEXTS = 2000
_WORDS_TO_FIT = 10_000
_SMOOTHING = 0.75
_RIDGE = 3.0


class ObservedPhrases:
    """Carries the contexts of a phrase into a word space, however that space was made.

    The contexts are counted and weighted by PPMI. They then go through the linear map that best takes
    the corpus's commonest words from such counts to their vectors.
    """

    def __init__(self, corpus: Corpus, space: Space) -> None:
        words = corpus.words[:_WORDS_TO_FIT]
        self._columns = {word: column for column, word in enumerate(words[:_CONTEXTS])}
        counts = cooccurrences(corpus, len(words), len(self._columns), WINDOW)
        self._context_totals = Sparse(counts.sum(axis=0)[None])
        shared = [row for row, word in enumerate(words) if word in space.rows]
        if not shared:
            raise InputError(f"{space.name} and {corpus.name} have no word in common")
        x = unit(self._ppmi(counts[shared]).toarray())
        y = unit(space.table[[space.rows[words[row]] for row in shared]]).astype(np.float32)
        gram = x.T @ x + _RIDGE * np.eye(x.shape[1], dtype=x.dtype)
        self._into_space = linalg.solve(gram, x.T @ y, assume_a="pos")

    def vectors(self, contexts: Sequence[Sequence[str]]) -> Float[np.ndarray, "phrases d"]:
        """Gives a unit vector for each phrase's context words, or zero if none of them tells anything."""
        cells = [
            (row, self._columns[word])
            for row, words in enumerate(contexts)
            for word in words
            if word in self._columns
        ]
        rows, columns = np.array(cells, int).reshape(-1, 2).T
        counts = Sparse((np.ones(len(cells)), (rows, columns)), (len(contexts), len(self._columns)))
        return unit(self._ppmi(counts) @ self._into_space)

    def _ppmi(self, counts: Sparse) -> Sparse:
        return weigh(counts, "ppmi", _SMOOTHING, self._context_totals)
