"""The formats of files of word vectors: GloVe's text, and word2vec's text and binary.

A line of text is a word and then its numbers. word2vec's formats begin with a line that gives the count
of words and of dimensions. In the binary one, each word is followed by a space and its float32 values.
"""

from __future__ import annotations

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np

from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike, encoding_of, lines_of, open_unpacked

if TYPE_CHECKING:  # `inspect` has no time to import jaxtyping.
    from jaxtyping import Float

    Vector = Float[np.ndarray, "dimensions"]
    Entry = tuple[str, Vector | None]

MOST_DIMENSIONS = 100_000

_LONGEST_WORD = 10_000  # In bytes, in a binary file.
_BLOCK = 1 << 22  # How many bytes of a binary file are read at once.
_HEADER = re.compile(r"\s*(?P<count>[0-9]{1,12})\s+(?P<dimensions>[0-9]{1,9})\s*")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?(nan|inf)", re.ASCII | re.IGNORECASE)
_SEPARATOR = re.compile(r"[ \t]+")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19]")


class VectorFile(NamedTuple):
    """An open file of vectors.

    Attributes:
        format: The format's name.
        dimensions: The length of each vector.
        entries: Each word with its vector, or with `None` if it is not wanted. They are read on demand.
    """

    format: str
    dimensions: int
    entries: Iterator[Entry]


def open_vectors(
    stream: io.BufferedReader, path: str, wanted: Collection[str] | None, encoding: str | None = None
) -> VectorFile:
    """Tells a file's format from its start, and begins to read it.

    Args:
        stream: What `open_unpacked` gives.
        path: The file's name, for messages.
        wanted: The words whose numbers are worth parsing, or `None` for all.
        encoding: The encoding of a text format. Words in the binary format are always UTF-8.

    Returns:
        The format, the dimensions and the entries.
    """
    first_line, _, rest = stream.peek(4096)[:4096].partition(b"\n")
    header = _HEADER.fullmatch(first_line.decode("latin-1"))
    if header and _is_binary(rest, int(header["dimensions"])):
        stream.readline()
        count, dimensions = int(header["count"]), _check_dimensions(int(header["dimensions"]), path)
        return VectorFile(
            "word2vec binary", dimensions, _read_binary(stream, path, count, dimensions, wanted)
        )

    numbered = enumerate(lines_of(stream, path, encoding), 1)
    lines = ((number, line.strip(" \t")) for number, line in numbered if line.strip())
    top = list(islice(lines, 20))
    if top and (header := _HEADER.fullmatch(top[0][1])):
        count, dimensions = int(header["count"]), _check_dimensions(int(header["dimensions"]), path)
        entries = _read_text(chain(top[1:], lines), path, count, dimensions, wanted)
        return VectorFile("word2vec text", dimensions, entries)
    dimensions = _check_dimensions(_usual_dimensions(top, path), path)
    return VectorFile("GloVe text", dimensions, _read_text(chain(top, lines), path, None, dimensions, wanted))


def holds_vectors(path: PathLike) -> bool:
    """Says whether a file begins as a file of vectors does, and not as one of examples."""
    with open_unpacked(path) as stream:
        start = stream.read(1 << 16)
    text = start.decode(encoding_of(start), "replace")
    whole_lines = text.splitlines()[:-1] or [text]  # The last may be cut short.
    top = [line for line in whole_lines if line.strip()][:5]
    if top and _HEADER.fullmatch(top[0]):
        return True
    if not top or not all(_numbers_at_end(line) >= 2 for line in top):
        return False
    # Examples may also end in numbers: a score and an id after the sentences, or the names of two sets.
    tabbed = [line.strip() for line in top if "\t" in line]
    only_numbers_follow = all(_numbers_at_end(line) >= line.count("\t") for line in tabbed)
    has_fractions = any("." in line.partition("\t")[2] for line in tabbed)
    return not tabbed or (only_numbers_follow and has_fractions)


def write_word2vec(
    stream: IO[bytes], words: Sequence[str], table: Float[np.ndarray, "words dimensions"], binary: bool
) -> None:
    """Writes words, which must have no spaces, and their vectors in one of word2vec's formats."""
    table = np.asarray(table, "<f4")
    stream.write(f"{len(table)} {table.shape[1]}\n".encode())
    for word, vector in zip(words, table, strict=True):
        stream.write(b"%s %s\n" % (word.encode(), vector.tobytes() if binary else _as_text(vector)))


def _as_text(vector: Vector) -> bytes:
    """Formats only the values that are not zero, since count vectors have few of them."""
    (nonzero,) = vector.nonzero()
    template = np.full(len(vector), "0", object)
    template[nonzero] = "%.7g"
    return (" ".join(template.tolist()) % tuple(vector[nonzero].tolist())).encode()


def _is_binary(after_header: bytes, dimensions: int) -> bool:
    """Says whether the first entry has no numbers written out, and bytes follow that text would not have."""
    line = after_header.lstrip().partition(b"\n")[0].decode("utf-8", "replace").strip()
    if len(line) > 2000:
        line = line.rpartition(" ")[0]  # Its last number may be cut short.
    if _numbers_at_end(line) >= min(dimensions, 20):
        return False
    whole_characters = after_header[:-4].decode("utf-8", "replace")
    return bool(_CONTROL_BYTE.search(after_header)) or "\ufffd" in whole_characters


def _usual_dimensions(top: Sequence[tuple[int, str]], path: str) -> int:
    """Finds how many numbers end most lines. The least wins a tie, since a word may end in a number."""
    counts = Counter(_numbers_at_end(line) for _, line in top)
    dimensions = max(sorted(counts), key=counts.__getitem__, default=1)
    if not dimensions:
        number, line = top[0]
        raise InputError(
            f"{path}:{number}: expected a word and its numbers, with spaces and decimal points; "
            f"found {excerpt(line)}"
        )
    return dimensions


def _check_dimensions(dimensions: int, path: str) -> int:
    if not 1 <= dimensions <= MOST_DIMENSIONS:
        raise InputError(
            f"{path}:1: vectors must have 1 to {MOST_DIMENSIONS:,} dimensions, not {dimensions:,}"
        )
    return dimensions


def _numbers_at_end(line: str) -> int:
    """Counts the numbers that end a line. The first field is the word, even if it is `nan` or `42`."""
    _, *fields = _SEPARATOR.split(line.strip(" \t\r"))
    return next((n for n, field in enumerate(reversed(fields)) if not _NUMBER.fullmatch(field)), len(fields))


def _read_text(
    lines: Iterable[tuple[int, str]],
    path: str,
    announced: int | None,
    dimensions: int,
    wanted: Collection[str] | None,
) -> Iterator[Entry]:
    def wrong_count(number: int, line: str) -> InputError:
        return InputError(f"{path}:{number}: expected {dimensions} numbers, found {_numbers_at_end(line)}")

    count = 0
    for number, line in lines:
        count += 1
        if "\t" in line or "  " in line:
            line = _SEPARATOR.sub(" ", line)
        spaces = line.count(" ")
        written = line.partition(" ")[0] if spaces == dimensions else line.rsplit(" ", dimensions)[0]
        # A word may hold spaces, as `route 66` does, but one that ends in `0.5` is a number too many.
        if spaces < dimensions or (spaces > dimensions and _ends_in_a_fraction(written)):
            raise wrong_count(number, line)
        word = _compose_accents(written)
        if wanted is not None and word not in wanted:
            yield word, None
            continue
        try:
            with np.errstate(over="ignore"):  # `_check_finite` reports an overflow.
                vector = np.array(line[len(written) + 1 :].split(" "), np.float32)
        except ValueError:
            raise wrong_count(number, line) from None
        yield word, _check_finite(vector, f"{path}:{number}", word)
    if announced is not None and count != announced:
        raise InputError(f"{path}:1: announces {announced:,} vectors, but holds {count:,}; is it cut short?")


def _ends_in_a_fraction(text: str) -> bool:
    last = text.rpartition(" ")[2]
    return "." in last and bool(_NUMBER.fullmatch(last))


def _read_binary(
    stream: io.BufferedReader, path: str, announced: int, dimensions: int, wanted: Collection[str] | None
) -> Iterator[Entry]:
    vector_bytes, buffer, position = 4 * dimensions, b"", 0
    for number in range(1, announced + 1):
        if len(buffer) - position <= _LONGEST_WORD + vector_bytes:
            buffer, position = buffer[position:] + stream.read(_BLOCK), 0
        space = buffer.find(b" ", position, position + _LONGEST_WORD)
        if space < 0 or space + 1 + vector_bytes > len(buffer):
            raise InputError(f"{path}: vector {number:,} of {announced:,} is cut short or damaged")
        # word2vec cuts long words at a byte, which may be within a character.
        word = _compose_accents(buffer[position:space].lstrip(b"\n").decode("utf-8", "replace"))
        position = space + 1 + vector_bytes
        if _CONTROL_BYTE.search(word.encode()):
            raise InputError(f"{path}: vector {number:,} is damaged; was the file copied as text?")
        if wanted is None or word in wanted:
            vector = np.frombuffer(buffer, "<f4", dimensions, space + 1).copy()
            yield word, _check_finite(vector, f"{path}: vector {number:,}", word)
        else:
            yield word, None
    if (buffer[position:] + stream.read(64)).strip():
        raise InputError(f"{path}:1: announces {announced:,} vectors, but holds more")


def _compose_accents(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFC", word)


def _check_finite(vector: Vector, place: str, word: str) -> Vector:
    if not np.isfinite(vector).all():
        raise InputError(f"{place}: the vector of {excerpt(word)} holds a value that is not a finite number")
    return vector
