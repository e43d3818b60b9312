"""Files of word vectors: GloVe's text, and word2vec's text and binary."""

from __future__ import annotations

import contextlib
import gzip
import hashlib
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike, lines_of, open_unpacked, replacing

if TYPE_CHECKING:
    from jaxtyping import Float

    Vector = Float[np.ndarray, "dimensions"]
    Entries = Iterator[tuple[str, Vector | None]]

MOST_DIMENSIONS, _LONGEST_WORD = 100_000, 10_000

_HEADER = re.compile(r"\s*([0-9]{1,12})\s+([0-9]{1,9})\s*")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?(nan|inf)", re.ASCII | re.IGNORECASE)
_SEPARATOR = re.compile(r"[ \t]+")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_UNESCAPED = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", '"': "``"}


class Coverage(TypedDict):
    """How much of a text has vectors.

    Attributes:
        types: The share of the distinct words that have one.
        tokens: The share of the running words that have one.
        missing: The ten commonest words that have none.
    """

    types: float
    tokens: float
    missing: list[str]


@dataclass(frozen=True)
class WordVectors:
    """`table[n]` is the vector of `words[n]`. The file had `total` words, `repeated` of them twice."""

    words: tuple[str, ...]
    table: Float[np.ndarray, "words dimensions"]
    name: str = "vectors"
    format: str = ""
    total: int = 0
    repeated: int = 0

    def match(self, words: Collection[str]) -> WordVectors:
        """The vectors of those of `words` that have one, under any of their `spellings`."""
        chosen = self.rows_of(words)
        return WordVectors(
            tuple(chosen), self.table[list(chosen.values())], self.name, self.format, self.total
        )

    def rows_of(self, words: Collection[str]) -> dict[str, int]:
        """The row of each of `words` that has a vector, under any of its `spellings`."""
        rows = {word: row for row, word in enumerate(self.words)}
        found = {word: next((rows[x] for x in spellings(word) if x in rows), None) for word in words}
        return {word: row for word, row in found.items() if row is not None}

    def coverage(self, counts: Mapping[str, int]) -> Coverage:
        """The shares of distinct and of running words that have a vector, and the commonest without."""
        have = set(self.words)
        missing = Counter({word: count for word, count in counts.items() if word not in have})
        return {
            "types": 1 - len(missing) / len(counts),
            "tokens": 1 - missing.total() / sum(counts.values()),
            "missing": [word for word, _ in missing.most_common(10)],
        }

    def digest(self) -> str:
        """SHA-256 of the words and their vectors. It does not depend on the file's format."""
        return hashlib.sha256("\n".join(self.words).encode() + self.table.astype("<f4").tobytes()).hexdigest()


def spellings(word: str) -> list[str]:
    """What a word is looked up as, in order.

    >>> spellings("-LRB-"), spellings("Paris")
    (['-LRB-', '(', '-lrb-'], ['Paris', 'paris'])
    """
    bare = _UNESCAPED.get(word.upper(), word.replace("\\/", "/").replace("\\*", "*"))
    return list(dict.fromkeys([word, bare, word.lower(), bare.lower(), bare.capitalize()]))


@explains_wrong_arguments
def read_vectors(path: PathLike, words: Collection[str] | None = None) -> WordVectors:
    """Reads a plain or gzipped file of any of the three formats.

    Given `words`, it keeps only the vectors that `WordVectors.match` could want for them, so a file
    of gigabytes takes little memory. Of a word's two entries, the first counts.
    """
    wanted = None if words is None else {each for word in words for each in spellings(word)}
    kept: dict[str, Vector] = {}
    total = repeated = 0
    with open_unpacked(path) as stream:
        layout, dimensions, entries = _entries(stream, str(path), wanted)
        for word, vector in entries:
            total, repeated = total + 1, repeated + (word in kept)
            if vector is not None:
                kept.setdefault(word, vector)
    if not total:
        raise InputError(f"{path}: holds no vectors")
    table = np.array(list(kept.values()), np.float32).reshape(len(kept), dimensions)
    return WordVectors(tuple(kept), table, str(path), layout, total - repeated, repeated)


def as_vectors(vectors: WordVectors | PathLike, words: Collection[str] | None = None) -> WordVectors:
    return vectors if isinstance(vectors, WordVectors) else read_vectors(vectors, words)


@explains_wrong_arguments
def write_vectors(vectors: WordVectors, path: PathLike) -> None:
    """Writes word2vec's format: binary if the name ends in `.bin`, else text. `.gz` compresses either."""
    if strange := [word for word in vectors.words if word.split() != [word]]:
        raise InputError(f"word2vec's format has no room for the word {excerpt(strange[0])}")
    name, table = str(path), np.asarray(vectors.table, "<f4")
    binary = name.removesuffix(".gz").endswith(".bin")
    with replacing(path) as file:
        packing = (
            gzip.GzipFile("", "wb", 2, file, 0) if name.endswith(".gz") else contextlib.nullcontext(file)
        )
        with packing as stream:
            stream.write(f"{len(table)} {table.shape[1]}\n".encode())
            for word, row in zip(vectors.words, table, strict=True):
                stream.write(b"%s %s\n" % (word.encode(), row.tobytes() if binary else _written(row)))


def _written(row: Vector) -> bytes:
    """Count vectors are mostly zeros, which need no formatting."""
    cells, (filled,) = np.full(len(row), "0", object), row.nonzero()
    cells[filled] = "%.7g"
    return (" ".join(cells.tolist()) % tuple(row[filled].tolist())).encode()


def holds_vectors(path: PathLike) -> bool:
    """Whether a file begins as one of vectors does."""
    with open_unpacked(path) as stream:
        start = stream.read(1 << 16)
    text = start.decode("utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    top = [line for line in text.splitlines()[:-1] or [text] if line.strip()][:5]
    if top and _HEADER.fullmatch(top[0]):
        return True
    if not top or not all(_numbers_at_end(line) >= 2 for line in top):
        return False
    # Examples may also end in numbers: a score and an id after the sentences, or the names of two sets.
    tabbed = [line.strip() for line in top if "\t" in line]
    whole = all(_numbers_at_end(line) >= line.count("\t") for line in tabbed)
    return not tabbed or (whole and "." in "".join(line.partition("\t")[2] for line in tabbed))


def _entries(
    stream: io.BufferedReader, path: str, wanted: Collection[str] | None
) -> tuple[str, int, Entries]:
    first, _, rest = stream.peek(4096)[:4096].partition(b"\n")
    header = _HEADER.fullmatch(first.decode("latin-1"))
    if header and _is_binary(rest, int(header[2])):
        stream.readline()
        count, dimensions = map(int, header.groups())
        return "word2vec binary", dimensions, _binary(stream, path, count, _checked(dimensions, path), wanted)
    lines = ((n, line.strip(" \t")) for n, line in enumerate(lines_of(stream, path), 1) if line.strip())
    top = list(islice(lines, 20))
    if top and (header := _HEADER.fullmatch(top[0][1])):
        count, dimensions = map(int, header.groups())
        return (
            "word2vec text",
            dimensions,
            _text(chain(top[1:], lines), path, count, _checked(dimensions, path), wanted),
        )
    sizes = Counter(_numbers_at_end(line) for _, line in top)
    dimensions = max(sizes, key=lambda size: (sizes[size], -size), default=1)
    if not dimensions:
        raise InputError(
            f"{path}:{top[0][0]}: expected a word and its numbers, with spaces and decimal points; "
            f"found {excerpt(top[0][1])}"
        )
    return "GloVe text", dimensions, _text(chain(top, lines), path, None, _checked(dimensions, path), wanted)


def _is_binary(start: bytes, dimensions: int) -> bool:
    line = start.lstrip().partition(b"\n")[0].decode("utf-8", "replace").strip()
    if _numbers_at_end(line.rpartition(" ")[0] if len(line) > 2000 else line) >= min(dimensions, 20):
        return False
    return bool(_CONTROL.search(start)) or "\ufffd" in start[:-4].decode("utf-8", "replace")


def _checked(dimensions: int, path: str) -> int:
    if not 1 <= dimensions <= MOST_DIMENSIONS:
        raise InputError(
            f"{path}:1: vectors must have 1 to {MOST_DIMENSIONS:,} dimensions, not {dimensions:,}"
        )
    return dimensions


def _numbers_at_end(line: str) -> int:
    """Not counting the first field, which is the word even if it is spelt `nan` or `42`."""
    fields = _SEPARATOR.split(line.strip(" \t\r"))[:0:-1]
    return next((n for n, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))


def _text(
    lines: Iterator[tuple[int, str]],
    path: str,
    count: int | None,
    dimensions: int,
    wanted: Collection[str] | None,
) -> Entries:
    found = 0
    for found, (number, line) in enumerate(lines, 1):  # noqa: B007
        if "\t" in line or "  " in line:
            line = _SEPARATOR.sub(" ", line)
        spaces = line.count(" ")
        word = line.partition(" ")[0] if spaces == dimensions else line.rsplit(" ", dimensions)[0]
        if spaces < dimensions or (
            spaces > dimensions and "." in (last := word.rpartition(" ")[2]) and _NUMBER.fullmatch(last)
        ):
            raise InputError(f"{path}:{number}: expected {dimensions} numbers, found {_numbers_at_end(line)}")
        name = _normal(word)
        if wanted is not None and name not in wanted:
            yield name, None
            continue
        try:
            with np.errstate(over="ignore"):
                vector = np.array(line[len(word) + 1 :].split(" "), np.float32)
        except ValueError:
            raise InputError(
                f"{path}:{number}: expected {dimensions} numbers, found {_numbers_at_end(line)}"
            ) from None
        yield name, _finite(vector, f"{path}:{number}", name)
    if count is not None and found != count:
        raise InputError(f"{path}:1: announces {count:,} vectors, but holds {found:,}; is it cut short?")


def _binary(
    stream: io.BufferedReader, path: str, count: int, dimensions: int, wanted: Collection[str] | None
) -> Entries:
    size, buffer, at = 4 * dimensions, b"", 0
    for number in range(1, count + 1):
        if len(buffer) - at <= _LONGEST_WORD + size:
            buffer, at = buffer[at:] + stream.read(1 << 22), 0
        space = buffer.find(b" ", at, at + _LONGEST_WORD)
        if space < 0 or space + 1 + size > len(buffer):
            raise InputError(f"{path}: vector {number:,} of {count:,} is cut short or damaged")
        # word2vec cuts long words at a byte, which may be within a character.
        word = _normal(buffer[at:space].lstrip(b"\n").decode("utf-8", "replace"))
        at = space + 1 + size
        if _CONTROL.search(word.encode()):
            raise InputError(f"{path}: vector {number:,} is damaged; was the file copied as text?")
        if wanted is None or word in wanted:
            vector = np.frombuffer(buffer, "<f4", dimensions, space + 1).copy()
            yield word, _finite(vector, f"{path}: vector {number:,}", word)
        else:
            yield word, None
    if (buffer[at:] + stream.read(64)).strip():
        raise InputError(f"{path}:1: announces {count:,} vectors, but holds more")


def _normal(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFC", word)


def _finite(vector: Vector, place: str, word: str) -> Vector:
    if not np.isfinite(vector).all():
        raise InputError(f"{place}: the vector of {excerpt(word)} holds a value that is not a finite number")
    return vector
