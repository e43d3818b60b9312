"""Builds word vectors from co-occurrence counts, weighted or factorised (thesis 2.2.2), or by word2vec."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from jaxtyping import Float
from scipy.sparse import csr_array, linalg

from tensornli.distributional.corpus import BREAK, Corpus, read_corpus
from tensornli.distributional.options import WEIGHTINGS, WORD2VEC, SpaceConfig
from tensornli.errors import DataWarning, InputError
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors
from tensornli.settings.config import require_known

_DISTANCES_AT_ONCE = 5  # This bounds the memory that a wide window takes.


def cooccurrences(corpus: Corpus, words: int, contexts: int, window: int) -> csr_array:
    """Counts how often each of the commonest `words` has each of the commonest `contexts` within `window`."""
    total = csr_array((words, contexts), dtype=np.int64)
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
            total += csr_array((counts, np.divmod(cells, contexts)), total.shape)
    return total


def weigh(
    counts: csr_array, weighting: str, smoothing: float = 1.0, reference: csr_array | None = None
) -> csr_array:
    """Turns counts into weights. A pair that was never seen stays zero.

    For the word w of a row and the context c of a column, `ratio` is p(c | w) / p(c), `pmi` is its logarithm,
    and `ppmi` is the positive part of that. p(c) comes from the `reference` counts if there are any, and
    `ppmi` raises those to the power `smoothing` (Levy, Goldberg and Dagan 2015).

    Examples:
        >>> weigh(csr_array([[3, 1], [1, 3]]), "ratio").toarray().tolist()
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
    weighted = csr_array((values.astype(np.float32), counts.indices, counts.indptr), counts.shape, copy=True)
    weighted.eliminate_zeros()
    return weighted


def factorise(matrix: csr_array, config: SpaceConfig) -> Float[np.ndarray, "words size"]:
    """Reduces each word's row to a dense vector.

    `svd` returns U√Σ, and `nmf` the W of WH. `lda` returns a word's mixture of topics, where its contexts
    are its document.
    """
    size, seed = config.size, config.seed
    if size >= min(matrix.shape):
        raise InputError(
            f"{matrix.shape[0]:,} words and {matrix.shape[1]:,} contexts cannot be reduced to {size:,} "
            "dimensions; lower --dimensions"
        )
    if not matrix.nnz:
        raise InputError("every weight is zero, so there is nothing to reduce; give more text")
    if config.method == "svd":
        left, values, _ = linalg.svds(matrix, size, rng=seed, return_singular_vectors="u")
        largest = left[np.abs(left).argmax(axis=0), np.arange(size)]
        left *= np.sign(largest)  # A singular vector's sign is arbitrary, so this fixes it.
        return (left * np.sqrt(values))[:, np.argsort(-values)]

    from sklearn import decomposition  # It is slow to import, and the other methods do without it.

    if config.method == "nmf":
        model = decomposition.NMF(size, init="nndsvda", tol=1e-3, max_iter=60, random_state=seed)
    else:
        model = decomposition.LatentDirichletAllocation(
            size,
            learning_method="online",
            batch_size=1024,
            max_iter=config.epochs,
            max_doc_update_iter=20,
            random_state=seed,
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Maximum number of iterations")
        return model.fit_transform(matrix)


def build_vectors(
    corpus: Corpus | PathLike | Iterable[PathLike],
    method: str = "ppmi",
    *,
    encoding: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> WordVectors:
    r"""Makes vectors for the words of plain text, or for the lemmas of CoNLL-U.

    Args:
        corpus: One or more files, plain or compressed. In text, no window crosses a line break.
        method: One of `counts`, `ratio`, `pmi`, `ppmi`, `svd`, `nmf`, `lda`, `skipgram` and `cbow`.
        encoding: The files' encoding, if it is not UTF-8.
        progress: Whether to show a progress bar while word2vec trains.
        **settings: The flags of `tensornli vectors`, such as `window` and `dimensions`. One that the
            method does not read gets a `DataWarning`, and changes nothing.

    Returns:
        The vectors, commonest word first. Under `counts`, `ratio`, `pmi` and `ppmi`, dimension n
            stands for word n as a context.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     text = pathlib.Path(folder, "text.txt")
        ...     _ = text.write_text("dogs bark\ndogs bark\ndogs sleep\n")
        ...     vectors = build_vectors(text, "counts", min_count=1)
        >>> vectors.words
        ('dogs', 'bark', 'sleep')
        >>> vectors.table[0].tolist()
        [0.0, 2.0, 1.0]
    """
    require_known(SpaceConfig, settings)
    config = SpaceConfig(method, **settings)
    config.warn_of_unread(settings)
    corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus, encoding)
    return vectors_of(corpus, config, progress)


def vectors_of(
    corpus: Corpus, config: SpaceConfig, progress: bool, count: Callable[..., csr_array] = cooccurrences
) -> WordVectors:
    """Builds the vectors. `count` may be a cached `cooccurrences`, so that several spaces share counts."""
    method, words = config.method, corpus.vocabulary_size(config.min_count, config.max_words)
    if method in WORD2VEC:
        from tensornli.distributional.word2vec import train_word2vec  # It loads JAX.

        table = train_word2vec(corpus, words, config, progress)
    else:
        contexts = config.size if method in WEIGHTINGS else config.contexts
        counts = count(corpus, words, min(contexts, words), config.window)
        if not counts.nnz:
            raise InputError(
                f"{corpus.name}: no two words share a line; give a sentence or a document a line"
            )
        if method in WEIGHTINGS:
            table = weigh(counts, method, config.smoothing).toarray()
        else:
            weighting = "counts" if method == "lda" else config.weighting
            table = factorise(weigh(counts, weighting, config.smoothing), config)
    if zeros := np.count_nonzero(~table.any(axis=1)):
        warnings.warn(f"{zeros:,} of {words:,} words have a zero vector", DataWarning, stacklevel=3)
    return WordVectors(corpus.words[:words], np.asarray(table, np.float32), method, total=words)
