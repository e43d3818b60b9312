"""Word vectors: reading and writing them, and looking words up in them."""

from __future__ import annotations

import hashlib
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from tensornli.errors import DataWarning, InputError, excerpt, plural
from tensornli.io.text import PathLike, open_unpacked
from tensornli.io.vector_formats import open_vectors, write_word2vec
from tensornli.io.writing import replacing, require_new, require_replaceable

if TYPE_CHECKING:  # jaxtyping is slow to load.
    from jaxtyping import Float

_MOST_NOTES = 5
# Our words for brackets and quotes, and how GloVe spells them.
_RESPELT = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", '"': "``"}


class Coverage(TypedDict):
    """How much of a text has vectors."""

    types: float  # The share of the distinct words that have one.
    tokens: float  # The share of the running words.
    missing: list[str]  # The ten commonest words that have none.


@dataclass(frozen=True)
class WordVectors:
    """Words and their vectors.

    Attributes:
        table: Row n is the vector of word n.
        name: What messages call them, such as their file's name.
        format: The format of that file.
        total: How many words the file has, of which `words` may be a part.
        repeated: How many of the file's entries were left out because their word had come before.

    Examples:
        >>> vectors = WordVectors(("owl", "bat"), np.eye(2))
        >>> vectors["bat"].tolist(), "elk" in vectors, len(vectors)
        ([0.0, 1.0], False, 2)
        >>> vectors.match(["Owl", "elk"]).words
        ('Owl',)
        >>> vectors.coverage({"owl": 3, "elk": 1})
        {'types': 0.5, 'tokens': 0.75, 'missing': ['elk']}
    """

    words: tuple[str, ...]
    table: Float[np.ndarray, "words dimensions"]
    name: str = "vectors"
    format: str = ""
    total: int = 0
    repeated: int = 0

    def __getitem__(self, words: str | Iterable[str]) -> Float[np.ndarray, "*words dimensions"]:
        """A copy of a word's vector, or a row for each of several words. An unknown word is a `KeyError`."""
        if isinstance(words, str):
            return self.table[self._row(words)].copy()
        if not isinstance(words, Iterable):
            raise InputError(f"{self.name}: is indexed by a word, not by {type(words).__name__}; see `table`")
        return self.table[[self._row(word) for word in words]]

    def __contains__(self, word: object) -> bool:
        return word in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def _row(self, word: str) -> int:
        if word not in self._rows:
            raise KeyError(f"{self.name} has no vector for {word!r}")
        return self._rows[word]

    def match(self, words: Collection[str]) -> WordVectors:
        """The vectors of those of a text's words that have one, under the text's own spellings.

        A word is looked up as written, then unescaped (`-LRB-` as `(`), in lower case, and capitalised.
        """
        rows = self.rows_of(words)
        return WordVectors(tuple(rows), self.table[list(rows.values())], self.name, self.format, self.total)

    def rows_of(self, words: Collection[str]) -> dict[str, int]:
        """The row of `table` for each word that `match` would find, without copying the vectors."""
        rows = self._rows
        found = {word: next((rows[x] for x in spellings(word) if x in rows), None) for word in words}
        return {word: row for word, row in found.items() if row is not None}

    def coverage(self, counts: Mapping[str, int]) -> Coverage:
        """How much of a text has vectors, from `Dataset.word_counts`. Only exact spellings count."""
        missing = Counter({word: count for word, count in counts.items() if word not in self})
        return {
            "types": 1 - len(missing) / len(counts),
            "tokens": 1 - missing.total() / sum(counts.values()),
            "missing": [word for word, _ in missing.most_common(10)],
        }

    def digest(self) -> str:
        """The SHA-256 of the words and their vectors, whatever the format of their file."""
        return hashlib.sha256("\n".join(self.words).encode() + self.table.astype("<f4").tobytes()).hexdigest()


def spellings(word: str) -> list[str]:
    """The spellings under which a word is looked up, in order of preference."""
    unescaped = _RESPELT.get(word.upper(), word.replace("\\/", "/").replace("\\*", "*"))
    return list(dict.fromkeys([word, unescaped, word.lower(), unescaped.lower(), unescaped.capitalize()]))


def read_vectors(
    path: PathLike, words: Collection[str] | None = None, *, encoding: str | None = None
) -> WordVectors:
    """Reads a file in GloVe's text format, or in word2vec's text or binary format, compressed or not.

    Text may also be a table, as a spreadsheet, pandas or R saves it. A title or a header is passed over,
    with a `DataWarning`. If a word has two entries, the first counts.

    Args:
        path: The file. Its content shows its format.
        words: If given, only the vectors that `WordVectors.match` could want for these words are kept,
            so that a file of gigabytes takes little memory.
        encoding: That of a text file without a byte-order mark, if it is not UTF-8.

    Returns:
        The vectors, in float32 and in the file's order.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "glove.txt")
        ...     _ = path.write_text("owl 0.5 -1\\nbat 2 0\\n")
        ...     vectors = read_vectors(path, ["Owl"])
        >>> vectors.words, vectors.table.tolist(), vectors.total
        (('owl',), [[0.5, -1.0]], 2)
    """
    wanted = None if words is None else {each for word in words for each in spellings(word)}
    kept: dict[str, Float[np.ndarray, "dimensions"]] = {}
    total = repeated = 0
    with open_unpacked(path) as stream:
        file = open_vectors(stream, str(path), wanted, encoding)
        for word, vector in file.entries:
            if word in kept:
                repeated += 1
                continue
            total += 1
            if vector is not None:
                kept[word] = vector
    if not total:
        cause = "".join(f"; line {number}: {note}" for number, note in file.notes[-1:])
        raise InputError(f"{path}: holds no vectors{cause}")
    for number, note in file.notes[:_MOST_NOTES]:
        warnings.warn(f"{path}:{number}: {note}", DataWarning, stacklevel=2)
    if file.notes[_MOST_NOTES:]:
        more = plural(len(file.notes) - _MOST_NOTES, "more line")
        warnings.warn(f"{path}: passed over {more}", DataWarning, stacklevel=2)
    table = np.array(list(kept.values()), np.float32).reshape(len(kept), file.dimensions)
    return WordVectors(tuple(kept), table, str(path), file.format, total, repeated)


def as_vectors(
    vectors: WordVectors | PathLike, words: Collection[str] | None = None, *, encoding: str | None = None
) -> WordVectors:
    """Takes vectors as they are, or reads them from a file as `read_vectors` does."""
    return vectors if isinstance(vectors, WordVectors) else read_vectors(vectors, words, encoding=encoding)


def write_vectors(vectors: WordVectors, path: PathLike, *, overwrite: bool = False) -> None:
    """Writes vectors in word2vec's format, which gensim also reads.

    Args:
        vectors: The vectors. No word may hold a space.
        path: The file. It is binary if its name ends in `.bin`, and else text. A further `.gz` compresses it.
        overwrite: Whether to replace a file that is there. A run's own files are never replaced.
    """
    from xopen import xopen

    if unwritable := [word for word in vectors.words if word.split() != [word]]:
        raise InputError(f"word2vec's format has no room for the word {excerpt(unwritable[0])}")
    binary = str(path).removesuffix(".gz").endswith(".bin")
    require_replaceable(path)
    require_new(path, overwrite)
    with replacing(path) as file:
        if str(path).endswith(".gz"):
            with xopen(file, "wb", compresslevel=2, threads=0, format="gz") as stream:
                write_word2vec(stream, vectors.words, vectors.table, binary)
        else:
            write_word2vec(file, vectors.words, vectors.table, binary)
