"""Makes word vectors from a corpus, by any method."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from jaxtyping import Float

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors
from tensornli.distributional.options import WEIGHTINGS, WORD2VEC, SpaceConfig
from tensornli.distributional.spaces.corpus import Corpus, read_corpus
from tensornli.distributional.spaces.counting import Sparse, cooccurrences, factorise, weigh
from tensornli.settings.fields import require_known

CountFunction = Callable[[Corpus, int, int, int], Sparse]


@explains_wrong_arguments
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
    corpus: Corpus, config: SpaceConfig, progress: bool, count: CountFunction = cooccurrences
) -> WordVectors:
    """Makes the vectors that `config` describes.

    Args:
        corpus: The text.
        config: The method and its settings.
        progress: Whether to show a progress bar while word2vec trains.
        count: `cooccurrences`, or a cached form of it, so that several spaces can share their counts.

    Returns:
        The vectors, commonest word first.
    """
    words = corpus.vocabulary_size(config.min_count, config.max_words)
    if config.method in WORD2VEC:
        from tensornli.distributional.spaces.word2vec import train_word2vec  # Counting needs no JAX.

        table = train_word2vec(corpus, words, config, progress)
    else:
        table = _table_from_counts(corpus, words, config, count)
    if zeros := np.count_nonzero(~table.any(axis=1)):
        warnings.warn(f"{zeros:,} of {words:,} words have a zero vector", DataWarning, stacklevel=3)
    return WordVectors(corpus.words[:words], np.asarray(table, np.float32), config.method, total=words)


def _table_from_counts(
    corpus: Corpus, words: int, config: SpaceConfig, count: CountFunction
) -> Float[np.ndarray, "words d"]:
    method = config.method
    contexts = config.size if method in WEIGHTINGS else config.contexts
    counts = count(corpus, words, min(contexts, words), config.window)
    if not counts.nnz:
        raise InputError(f"{corpus.name}: no two words share a line; give a sentence or a document a line")
    if method in WEIGHTINGS:
        return weigh(counts, method, config.smoothing).toarray()
    matrix = weigh(counts, "counts" if method == "lda" else config.weighting, config.smoothing)
    return factorise(matrix, method, config.size, config.seed, config.epochs)
