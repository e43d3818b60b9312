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
from typing import TYPE_CHECKING

import numpy as np

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, as_paths, lines_of, open_unpacked
from tensornli.distributional.spaces.conllu import Sentence, read_sentences, sniff

if TYPE_CHECKING:
    from jaxtyping import Int

BREAK = -1
CHUNK = 1 << 19

_LONGEST_WORD = 100


class _Spaces(dict[int, int]):
    """For `str.translate`: all but letters, digits and their marks become spaces."""

    def __missing__(self, code: int) -> int:
        self[code] = code if unicodedata.category(chr(code))[0] in "LMN" else ord(" ")
        return self[code]


_SPACES = _Spaces()


def words_of(line: str) -> list[str]:
    """The runs of letters and digits, in lower case.

    >>> words_of("The cell's T-shaped café.")
    ['the', 'cell', 's', 't', 'shaped', 'café']
    """
    return unicodedata.normalize("NFC", line.lower()).translate(_SPACES).split()


@lru_cache(1 << 18)
def as_word(lemma: str) -> str:
    """A parsed token as one word; nothing for punctuation."""
    word = unicodedata.normalize("NFC", "_".join(lemma.split()))
    return word if word.isprintable() and words_of(word) else ""


class Corpus:
    """Passages of words. No window reaches from one passage into the next.

    Attributes:
        words: Commonest first. A word's number is its place here.
        counts: How often each occurs.
        digest: SHA-256 of the words in order.
    """

    def __init__(self, passages: Iterable[Iterable[str]], name: str = "the corpus") -> None:
        self.name = name
        numbers: dict[str, int] = defaultdict(itertools.count().__next__)
        counts, digest = np.zeros(0, np.int64), hashlib.sha256()
        self._sizes: list[int] = []
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed with the corpus)
        weakref.finalize(self, self._file.close)
        for chunk in _numbered(passages, numbers):
            try:
                chunk.tofile(self._file)
            except OSError:
                raise InputError(f"{tempfile.gettempdir()}: no room for {name}; set TMPDIR") from None
            self._sizes.append(len(chunk))
            digest.update(chunk.tobytes())
            counts = np.pad(counts, (0, len(numbers) - len(counts)))
            counts += np.bincount(chunk[chunk != BREAK], minlength=len(numbers))
        if not numbers:
            raise InputError(f"{name}: holds no words")
        found = list(numbers)
        too_long = np.array([len(word) > _LONGEST_WORD for word in found])
        order = np.lexsort((-counts, too_long))
        self._ranks = np.append(np.argsort(order), BREAK).astype(np.int32)
        order = order[: len(found) - too_long.sum()]
        self.words, self.counts = tuple(found[each] for each in order), counts[order]
        self.tokens = int(counts.sum())
        self.digest = hashlib.sha256(digest.digest() + "\n".join(found).encode()).hexdigest()

    def size(self, min_count: int, most: int) -> int:
        """How many words occur often enough to get a vector."""
        size = min(int((self.counts >= min_count).sum()), most)
        if size < 2:
            raise InputError(f"{self.name}: fewer than two words occur {min_count} times; lower --min_count")
        return size

    def chunks(self, random: np.random.Generator | None = None) -> Iterator[Int[np.ndarray, "tokens"]]:
        """Whole passages, each followed by `BREAK`. With `random`, the chunks come in a random order."""
        starts = np.cumsum([0, *self._sizes])
        for number in random.permutation(len(self._sizes)) if random else range(len(self._sizes)):
            self._file.seek(4 * int(starts[number]))
            yield self._ranks[np.fromfile(self._file, np.int32, self._sizes[number])]


def read_corpus(
    paths: PathLike | Iterable[PathLike],
    encoding: str | None = None,
    visit: Callable[[Sentence], None] | None = None,
) -> Corpus:
    """Reads plain text, where a passage is a line, or CoNLL-U, where it is a sentence's lemmas.

    Either may be gzipped. `visit` is shown each parsed sentence.
    """
    names = as_paths(paths)
    if not names:
        raise InputError("a corpus needs at least one file")

    def passages() -> Iterator[Iterable[str]]:
        for path in names:
            with open_unpacked(path) as stream:
                parsed, lines = sniff(lines_of(stream, path, encoding, split_long=True))
                if not parsed:
                    yield from map(words_of, lines)
                for sentence in read_sentences(lines, path) if parsed else ():
                    sentence.lemmas[:] = map(as_word, sentence.lemmas)
                    if visit:
                        visit(sentence)
                    yield filter(None, sentence.lemmas)

    return Corpus(passages(), ",".join(map(str, names)))


def _numbered(passages: Iterable[Iterable[str]], numbers: dict[str, int]) -> Iterator[np.ndarray]:
    chunk = array("i")
    for passage in passages:
        chunk.extend(map(numbers.__getitem__, passage))
        chunk.append(BREAK)
        if len(chunk) >= CHUNK:
            yield np.frombuffer(chunk, np.int32)
            chunk = array("i")
    if chunk:
        yield np.frombuffer(chunk, np.int32)
