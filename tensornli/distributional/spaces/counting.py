"""Co-occurrence counts in sparse matrices, their weighting, and their factorisation (thesis 2.2.2)."""

from __future__ import annotations

import warnings
from typing import TypeAlias

import numpy as np
from jaxtyping import Float
from scipy import sparse
from scipy.sparse import linalg

from tensornli.base.errors import InputError
from tensornli.distributional.spaces.corpus import BREAK, Corpus

Sparse: TypeAlias = sparse.csr_array

_DISTANCES_AT_ONCE = 5  # This bounds the memory that a wide window takes.


def cooccurrences(corpus: Corpus, words: int, contexts: int, window: int) -> Sparse:
    """Counts how often each word has each context near it.

    Args:
        corpus: The text.
        words: How many of the commonest words get a row.
        contexts: How many of the commonest words get a column.
        window: How far a context may be, to either side.

    Returns:
        The counts, of the shape `[words, contexts]`.
    """
    total = Sparse((words, contexts), dtype=np.int64)
    for chunk in corpus.chunks():
        passage = np.cumsum(chunk == BREAK)
        for nearest in range(1, window + 1, _DISTANCES_AT_ONCE):
            rows, columns = [], []
            for distance in range(nearest, min(nearest + _DISTANCES_AT_ONCE, window + 1)):
                together = (passage[distance:] == passage[:-distance]) & (chunk[:-distance] != BREAK)
                before, after = chunk[:-distance][together], chunk[distance:][together]
                for word, context in ((before, after), (after, before)):
                    kept = (word < words) & (context < contexts)
                    rows.append(word[kept])
                    columns.append(context[kept])
            cells = np.concatenate(rows).astype(np.int64) * contexts + np.concatenate(columns)
            cells, counts = np.unique(cells, return_counts=True)
            total += Sparse((counts, np.divmod(cells, contexts)), total.shape)
    return total


def weigh(counts: Sparse, weighting: str, smoothing: float = 1.0, reference: Sparse | None = None) -> Sparse:
    """Turns counts into weights. A pair that was never seen stays zero.

    Args:
        counts: A row for each word w, and a column for each context c.
        weighting: `counts` changes nothing, `ratio` is p(c | w) / p(c), `pmi` is its logarithm, and
            `ppmi` is the positive part of that.
        smoothing: In `ppmi`, p(c) goes by the counts to this power (Levy, Goldberg and Dagan 2015).
        reference: Other counts, to take p(c) from.

    Returns:
        The weights, in the shape of the counts.

    Examples:
        >>> weigh(Sparse([[3, 1], [1, 3]]), "ratio").toarray().tolist()
        [[1.5, 0.5], [0.5, 1.5]]
    """
    values = counts.data.astype(np.float64)
    if weighting != "counts":
        totals = (counts if reference is None else reference).sum(axis=0).astype(np.float64)
        if weighting == "ppmi":
            totals = np.where(totals > 0, totals**smoothing, 0)
        values /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))  # p(c | w)
        values *= totals.sum() / np.maximum(totals, 1)[counts.indices]  # 1 / p(c)
    if weighting == "pmi":
        values = np.log(values)
    elif weighting == "ppmi":
        values = np.log(np.maximum(values, 1))
    weighted = Sparse((values.astype(np.float32), counts.indices.copy(), counts.indptr.copy()), counts.shape)
    weighted.eliminate_zeros()
    return weighted


def factorise(
    matrix: Sparse, method: str, size: int, seed: int, epochs: int
) -> Float[np.ndarray, "words size"]:
    """Reduces each row of a matrix to a dense vector.

    Args:
        matrix: A row for each word, and a column for each context.
        method: `svd` gives U√Σ, and `nmf` gives W of WH. `lda` gives a word's mixture of topics, where
            its contexts are its document.
        size: The number of dimensions to keep.
        seed: The seed of the solver.
        epochs: The number of passes of `lda`.

    Returns:
        A vector for each word.
    """
    if size >= min(matrix.shape):
        raise InputError(
            f"{matrix.shape[0]:,} words and {matrix.shape[1]:,} contexts cannot be reduced to {size:,} "
            "dimensions; lower --dimensions"
        )
    if not matrix.nnz:
        raise InputError("every weight is zero, so there is nothing to reduce; give more text")
    if method == "svd":
        left, values, _ = linalg.svds(matrix, size, rng=seed, return_singular_vectors="u")
        largest = left[np.abs(left).argmax(axis=0), np.arange(size)]
        left *= np.sign(largest)  # A singular vector's sign is arbitrary, so this fixes it.
        return (left * np.sqrt(values))[:, np.argsort(-values)]

    from sklearn import decomposition  # It is slow to import, and the other methods do without it.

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
