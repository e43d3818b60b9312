"""Co-occurrence counts in sparse matrices, their weighting, and their reduction (thesis 2.2.2)."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from tensornli.base.errors import InputError
from tensornli.distributional.spaces.corpus import BREAK, Corpus

if TYPE_CHECKING:
    from jaxtyping import Float

Sparse: TypeAlias = sparse.csr_array


def cooccurrences(corpus: Corpus, words: int, contexts: int, window: int) -> Sparse:
    """How often each of the commonest `words` has each of the commonest `contexts` within `window`."""
    total = Sparse((words, contexts), dtype=np.int64)
    for chunk in corpus.chunks():
        passage = np.cumsum(chunk == BREAK)
        for nearest in range(1, window + 1, 5):  # A few distances at a time, to bound the memory.
            rows, columns = [], []
            for distance in range(nearest, min(nearest + 5, window + 1)):
                together = (passage[distance:] == passage[:-distance]) & (chunk[:-distance] != BREAK)
                before, after = chunk[:-distance][together], chunk[distance:][together]
                for word, context in ((before, after), (after, before)):
                    kept = (word < words) & (context < contexts)
                    rows.append(word[kept])
                    columns.append(context[kept])
            keys = np.concatenate(rows).astype(np.int64) * contexts + np.concatenate(columns)
            keys, counts = np.unique(keys, return_counts=True)
            total += Sparse((counts, np.divmod(keys, contexts)), total.shape)
    return total


def weigh(counts: Sparse, weighting: str, smoothing: float = 1.0, like: Sparse | None = None) -> Sparse:
    """`ratio` is p(c | w) / p(c), `pmi` its logarithm, and `ppmi` the positive part of that.

    A pair that was never seen stays zero. In `ppmi`, p(c) goes by the counts to the power `smoothing`
    (Levy, Goldberg and Dagan 2015). It is taken from `like`, if given.

    >>> weigh(Sparse([[3, 1], [1, 3]]), "ratio").toarray().tolist()
    [[1.5, 0.5], [0.5, 1.5]]
    """
    values = counts.data.astype(np.float64)
    if weighting != "counts":
        totals = (counts if like is None else like).sum(axis=0).astype(np.float64)
        totals = np.where(totals > 0, totals ** (smoothing if weighting == "ppmi" else 1), 0)
        values /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        values *= totals.sum() / np.maximum(totals, 1)[counts.indices]
    if weighting in ("pmi", "ppmi"):
        values = np.log(np.maximum(values, 1) if weighting == "ppmi" else values)
    weighted = Sparse((values.astype(np.float32), counts.indices.copy(), counts.indptr.copy()), counts.shape)
    weighted.eliminate_zeros()
    return weighted


def reduce(matrix: Sparse, method: str, size: int, seed: int, epochs: int) -> Float[np.ndarray, "words size"]:
    """`svd` gives U√Σ. `nmf` gives W of WH. `lda` gives a word's topics, its contexts being its document."""
    if size >= min(matrix.shape):
        raise InputError(
            f"{matrix.shape[0]:,} words and {matrix.shape[1]:,} contexts cannot be reduced to {size:,} "
            "dimensions; lower --dimensions"
        )
    if not matrix.nnz:
        raise InputError("every weight is zero, so there is nothing to reduce; give more text")
    if method == "svd":
        left, values, _ = linalg.svds(matrix, size, rng=seed, return_singular_vectors="u")
        left *= np.sign(left[np.abs(left).argmax(axis=0), np.arange(size)])
        return (left * np.sqrt(values))[:, np.argsort(-values)]
    decomposition = _decomposition(method)
    if method == "nmf":
        model = decomposition.NMF(size, init="nndsvda", tol=1e-3, max_iter=60, random_state=seed)
    else:
        model = decomposition.LatentDirichletAllocation(
            size,
            learning_method="online",
            batch_size=1024,
            max_iter=epochs,
            max_doc_update_iter=20,
            random_state=seed,
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Maximum number of iterations")
        return model.fit_transform(matrix)


def require_library(method: str) -> None:
    """So that a missing extra is met before the corpus is read."""
    if method in ("nmf", "lda"):
        _decomposition(method)


def _decomposition(method: str) -> Any:
    try:
        from sklearn import decomposition
    except ImportError:
        raise InputError(f'{method} needs scikit-learn: in a clone, pip install ".[sklearn]"') from None
    return decomposition
