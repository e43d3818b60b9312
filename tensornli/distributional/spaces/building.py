"""From a corpus to word vectors, by any method."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors
from tensornli.distributional.options import WEIGHTINGS, WORD2VEC, SpaceConfig
from tensornli.distributional.spaces import counting
from tensornli.distributional.spaces.corpus import Corpus, read_corpus
from tensornli.settings.fields import require_known


@explains_wrong_arguments
def build_vectors(
    corpus: Corpus | PathLike | Iterable[PathLike],
    method: str = "ppmi",
    *,
    encoding: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> WordVectors:
    """Vectors for the words of plain text, or for the lemmas of CoNLL-U, commonest first.

    Under `counts`, `ratio`, `pmi` and `ppmi`, dimension n stands for word n as a context.
    `settings` are the flags of `tensornli vectors`.
    """
    require_known(SpaceConfig, settings)
    config = SpaceConfig(method, **settings)
    counting.require_library(method)
    corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus, encoding)
    return vectors_of(corpus, config, progress)


def vectors_of(
    corpus: Corpus,
    config: SpaceConfig,
    progress: bool,
    count: Callable[..., counting.Sparse] = counting.cooccurrences,
) -> WordVectors:
    """`count` may remember its result, for several spaces from the same counts."""
    method, words = config.method, corpus.size(config.min_count, config.max_words)
    if method in WORD2VEC:
        from tensornli.distributional.spaces.word2vec import train_word2vec  # Counting needs no JAX.

        table = train_word2vec(corpus, words, config, progress)
    else:
        contexts = min(config.size if method in WEIGHTINGS else config.contexts, words)
        counts = count(corpus, words, contexts, config.window)
        if not counts.nnz:
            raise InputError(
                f"{corpus.name}: no two words share a line; give a sentence or a document a line"
            )
        if method in WEIGHTINGS:
            table = counting.weigh(counts, method, config.smoothing).toarray()
        else:
            matrix = counting.weigh(
                counts, "counts" if method == "lda" else config.weighting, config.smoothing
            )
            table = counting.reduce(matrix, method, config.size, config.seed, config.epochs)
    if zeros := int((~table.any(axis=1)).sum()):
        warnings.warn(f"{zeros:,} of {words:,} words have a zero vector", DataWarning, stacklevel=3)
    return WordVectors(corpus.words[:words], np.asarray(table, np.float32), method, total=words)
