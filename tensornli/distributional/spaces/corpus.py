"""A corpus as word numbers. The vocabulary is kept in memory, and the text in a temporary file."""

from __future__ import annotations

import hashlib
import itertools
import tempfile
import unicodedata
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import numpy as np
from jaxtyping import Int

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, as_paths, lines_of, open_unpacked
from tensornli.base.tokeniser import normalise_text, tokens
from tensornli.distributional.spaces.conllu import Sentence, peek_for_conllu, read_sentences

BREAK = -1  # Follows each passage, in place of a word's number.
CHUNK = 1 << 19  # About this many tokens are in memory at a time.

_LONGEST_WORD = 100
_BYTES_PER_TOKEN = 4


def words_of(line: str) -> list[str]:
    """Cuts a line into words as examples are cut, puts them in lower case, and drops the punctuation.

    >>> words_of("The cell's T-shaped café.")
    ['the', 'cell', "'s", 't-shaped', 'café']
    """
    return list(itertools.chain.from_iterable(map(_words_between_spaces, line.split())))


@lru_cache(1 << 16)
def _words_between_spaces(text: str) -> list[str]:
    return [token for token in tokens(normalise_text(text.lower())) if any(map(str.isalnum, token))]


@lru_cache(1 << 18)
def _lemma_as_word(lemma: str) -> str:
    """Joins a lemma's parts with underscores. Punctuation becomes the empty string."""
    word = unicodedata.normalize("NFC", "_".join(lemma.split()))
    return word if word.isprintable() and words_of(word) else ""


class Corpus:
    """Passages of words. No window reaches from one passage into the next.

    Attributes:
        name: What error messages call the corpus.
        words: The distinct words, commonest first. A word's number is its position here.
        counts: How often each of `words` occurs.
        tokens: The number of running words.
        digest: The SHA-256 of the running words.
    """

    def __init__(self, passages: Iterable[Iterable[str]], name: str = "the corpus") -> None:
        self.name = name
        self._chunk_sizes: list[int] = []
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed with the corpus)
        weakref.finalize(self, self._file.close)

        # The file numbers words in the order of their first use, since the counts are not yet known.
        numbers: dict[str, int] = defaultdict(itertools.count().__next__)
        counts, digest = np.zeros(0, np.int64), hashlib.sha256()
        for chunk in _numbered_chunks(passages, numbers):
            self._store(chunk)
            digest.update(chunk.tobytes())
            counts = np.pad(counts, (0, len(numbers) - len(counts)))
            counts += np.bincount(chunk[chunk != BREAK], minlength=len(numbers))
        if not numbers:
            raise InputError(f"{name}: holds no words")

        # `chunks` renumbers them by frequency. Words that are too long come last, beyond `words`.
        words = list(numbers)
        too_long = np.array([len(word) > _LONGEST_WORD for word in words])
        order = np.lexsort((-counts, too_long))
        self._renumbering = np.append(np.argsort(order), BREAK).astype(np.int32)  # Item -1 keeps `BREAK`.
        kept = order[: np.count_nonzero(~too_long)]
        self.words = tuple(words[number] for number in kept)
        self.counts = counts[kept]
        self.tokens = int(counts.sum())
        self.digest = hashlib.sha256(digest.digest() + "\n".join(words).encode()).hexdigest()

    def vocabulary_size(self, min_count: int, max_words: int) -> int:
        """Counts the words that occur often enough to get a vector."""
        size = min(int(np.count_nonzero(self.counts >= min_count)), max_words)
        if size < 2:
            raise InputError(f"{self.name}: fewer than two words occur {min_count} times; lower --min_count")
        return size

    def chunks(self, random: np.random.Generator | None = None) -> Iterator[Int[np.ndarray, "_"]]:
        """Yields runs of whole passages, each followed by `BREAK`. `random` shuffles the runs."""
        sizes = self._chunk_sizes
        starts = np.cumsum([0, *sizes])
        for number in random.permutation(len(sizes)) if random else range(len(sizes)):
            self._file.seek(_BYTES_PER_TOKEN * int(starts[number]))
            yield self._renumbering[np.fromfile(self._file, np.int32, sizes[number])]

    def _store(self, chunk: Int[np.ndarray, "tokens"]) -> None:
        try:
            chunk.tofile(self._file)
        except OSError:
            raise InputError(f"{tempfile.gettempdir()}: no room for {self.name}; set TMPDIR") from None
        self._chunk_sizes.append(len(chunk))


def read_corpus(
    paths: PathLike | Iterable[PathLike],
    encoding: str | None = None,
    visit: Callable[[Sentence], None] | None = None,
) -> Corpus:
    """Reads plain text, where a passage is a line, or CoNLL-U, where it is a sentence's lemmas.

    Args:
        paths: One or more files, plain or compressed.
        encoding: Their encoding, if it is not UTF-8.
        visit: A function to call with each parsed sentence, so that the files are read only once.

    Returns:
        The files as one corpus.
    """
    files = as_paths(paths)
    if not files:
        raise InputError("a corpus needs at least one file")
    passages = itertools.chain.from_iterable(_read_passages(path, encoding, visit) for path in files)
    return Corpus(passages, ",".join(map(str, files)))


def _read_passages(
    path: PathLike, encoding: str | None, visit: Callable[[Sentence], None] | None
) -> Iterator[Iterable[str]]:
    with open_unpacked(path) as stream:
        is_conllu, lines = peek_for_conllu(lines_of(stream, path, encoding, split_long=True))
        if not is_conllu:
            yield from map(words_of, lines)
            return
        for sentence in read_sentences(lines, path):
            sentence.lemmas[:] = map(_lemma_as_word, sentence.lemmas)
            if visit:
                visit(sentence)
            yield filter(None, sentence.lemmas)


def _numbered_chunks(
    passages: Iterable[Iterable[str]], numbers: dict[str, int]
) -> Iterator[Int[np.ndarray, "_"]]:
    chunk = array("i")
    for passage in passages:
        chunk.extend(map(numbers.__getitem__, passage))
        chunk.append(BREAK)
        if len(chunk) >= CHUNK:
            yield np.frombuffer(chunk, np.int32)
            chunk = array("i")
    if chunk:
        yield np.frombuffer(chunk, np.int32)
