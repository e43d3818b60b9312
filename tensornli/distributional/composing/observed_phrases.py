"""The vectors of phrases that a corpus holds, as if each phrase were one word."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import linalg

from tensornli.base.errors import InputError
from tensornli.distributional.composing.word_arguments import WINDOW
from tensornli.distributional.spaces.corpus import Corpus
from tensornli.distributional.spaces.counting import Sparse, cooccurrences, weigh
from tensornli.distributional.spaces.space import Space, unit

if TYPE_CHECKING:
    from jaxtyping import Float

    Rows = Float[np.ndarray, "seen d"]

_CONTEXTS, _WORDS, _SMOOTHING, _RIDGE = 2000, 10_000, 0.75, 3.0


class ObservedPhrases:
    """Gives a phrase the vector that it would have as one word.

    Its contexts are counted and weighted by PPMI. The linear map that best takes the corpus's words
    from such counts to their vectors then carries it into the space, however that was made.
    """

    def __init__(self, corpus: Corpus, space: Space) -> None:
        words = corpus.words[:_WORDS]
        self._columns = {word: column for column, word in enumerate(words[:_CONTEXTS])}
        counts = cooccurrences(corpus, len(words), len(self._columns), WINDOW)
        self._totals = Sparse(counts.sum(axis=0)[None])
        if not (shared := [row for row, word in enumerate(words) if word in space.rows]):
            raise InputError(f"{space.name} and {corpus.name} have no word in common")
        x = unit(self._weighted(counts[shared]).toarray())
        y = unit(space.table[[space.rows[words[row]] for row in shared]]).astype(np.float32)
        self._map = linalg.solve(
            x.T @ x + _RIDGE * np.eye(x.shape[1], dtype=x.dtype), x.T @ y, assume_a="pos"
        )

    def vectors(self, contexts: Sequence[Sequence[str]]) -> Rows:
        """A unit vector for each list of context words, or zero if none of them tells anything."""
        found = [
            (row, self._columns[x]) for row, own in enumerate(contexts) for x in own if x in self._columns
        ]
        places = tuple(np.array(found, int).reshape(-1, 2).T)
        counts = Sparse((np.ones(len(found)), places), (len(contexts), len(self._columns)))
        return unit(self._weighted(counts) @ self._map)

    def _weighted(self, counts: Sparse) -> Sparse:
        return weigh(counts, "ppmi", _SMOOTHING, self._totals)
