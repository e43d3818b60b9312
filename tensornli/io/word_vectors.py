"""Word vectors, and their files: GloVe's text, word2vec's text and binary, and tables such as a CSV.

A line of text is a word and then its numbers. word2vec's formats begin with the counts of words and of
dimensions; in the binary one, each word is followed by a space and its float32 values. A spreadsheet, pandas
or R may use another separator, decimal commas, quotes, row numbers, a title and a header. These files can
have gigabytes, so they are streamed, and not read as an `InputTable`.
"""

from __future__ import annotations

import contextlib
import csv
import hashlib
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np

from tensornli.errors import DataWarning, InputError, excerpt, plural
from tensornli.io.text import PARQUET_START, PathLike, lines_of, open_unpacked, preview
from tensornli.io.writing import replacing, require_new, require_replaceable

if TYPE_CHECKING:  # jaxtyping is slow to load.
    from jaxtyping import Float

NumberedLine = tuple[int, str]

_MOST_NOTES = 5
# Our words for brackets and quotes, and how GloVe spells them.
_RESPELT = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", '"': "``"}

_MOST_DIMENSIONS = 100_000
_LINES_SEARCHED = 20
_BYTES_SEARCHED = 1 << 16
_BLOCK = 1 << 22  # How many bytes of a binary file are read at once.
_LONGEST_WORD = 10_000  # In bytes, in a binary file.
_LONGEST_CHANCE_COUNT = 9  # A short vector may happen to be 1 2 3, but a longer one is a header.
# Of two that explain a file equally well, the earlier wins. A space stands for any run of spaces and tabs.
_SEPARATORS = ("\t", " ", ";", "|", ",")
_WORD_HEADINGS = ("", "0", "word", "words", "token", "term", "lemma", "key", "index", "name", "unnamed: 0")
# word2vec's first line, and the same after a spreadsheet has saved it.
_COUNTS = re.compile(r"\s*(?P<words>[0-9]{1,12})\s+(?P<dimensions>[0-9]{1,9})\s*")
_SAVED_COUNTS = re.compile(r'\s*"?(?P<words>[0-9]{1,12})"?[\s,;|]+"?(?P<dimensions>[0-9]{1,9})"?[\s,;|"]*')
_SPACES = re.compile(r"[ \t]+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?(nan|inf)", re.ASCII | re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_ENDS_IN_A_NUMBER = re.compile(r".*([\t;|][+-]?[0-9.]+| [+-]?[0-9]*\.[0-9]+)")
_QUOTED_START = re.compile(r'"(?:[^"]|"")++"[ \t]')
_EMPTY_ROW = re.compile(r'(?:[\s,;|]|"")*+')
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19]")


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
    reader = _VectorReader(str(path), wanted)
    with open_unpacked(path) as stream, np.errstate(over="ignore"):  # The reader reports an overflow.
        format_, dimensions = reader.read(stream, encoding)
    kept, notes, total = reader.kept, reader.notes, reader.entries - reader.repeated
    if not total:
        cause = "".join(f"; line {number}: {note}" for number, note in notes[-1:])
        raise InputError(f"{path}: holds no vectors{cause}")
    for number, note in notes[:_MOST_NOTES]:
        warnings.warn(f"{path}:{number}: {note}", DataWarning, stacklevel=2)
    if more := len(notes[_MOST_NOTES:]):
        warnings.warn(f"{path}: passed over {plural(more, 'more line')}", DataWarning, stacklevel=2)
    table = np.array(list(kept.values()), np.float32).reshape(len(kept), dimensions)
    return WordVectors(tuple(kept), table, str(path), format_, total, reader.repeated)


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
    table = np.asarray(vectors.table, "<f4")
    with replacing(path) as stream, contextlib.ExitStack() as closing:
        if str(path).endswith(".gz"):
            stream = closing.enter_context(xopen(stream, "wb", compresslevel=2, threads=0, format="gz"))
        stream.write(f"{len(table)} {table.shape[1]}\n".encode())
        for word, vector in zip(vectors.words, table, strict=True):
            stream.write(b"%s %s\n" % (word.encode(), vector.tobytes() if binary else _as_text(vector)))


def _as_text(vector: Float[np.ndarray, "dimensions"]) -> bytes:
    """Formats only the values that are not zero, since count vectors have few of them."""
    (nonzero,) = vector.nonzero()
    template = np.full(len(vector), "0", object)
    template[nonzero] = "%.7g"
    return (" ".join(template.tolist()) % tuple(vector[nonzero].tolist())).encode()


def holds_vectors(path: PathLike) -> bool:
    """Whether a file begins as a file of vectors does, and not as one of examples or of ratings."""
    with open_unpacked(path, takes_parquet=True) as stream:
        start = stream.read(_BYTES_SEARCHED)
    if start.startswith(PARQUET_START):
        return False
    lines = preview(start).splitlines()
    if len(start) == _BYTES_SEARCHED and len(lines) > 1:
        lines.pop()  # It may be incomplete.
    top = list(islice(_filled_lines(lines), _LINES_SEARCHED))
    if top and _COUNTS.fullmatch(top[0][1]):
        return True
    layout = _find_layout(top)
    if layout.dimensions < 2:
        return False
    length, announced, _ = _find_preamble(top, layout)
    body = [line for _, line in top[length:]]
    rows = [layout.cells(line) for line in body]
    if len(rows) < length / 2 or not all(map(layout.fits, rows[:5])):
        return False
    # Examples and rated pairs may also end in numbers, but those follow a sentence or two words.
    words = [" ".join(row[layout.word_column : -layout.dimensions]) for row in rows]
    if sum(" " not in word for word in words) <= len(words) / 4:
        return False
    # A few whole numbers in a table may be ids, or the names of two sets after their relation.
    is_table = layout.separator != " " or any("\t" in line for line in body)
    has_fractions = any(layout.decimal_mark in "".join(row[-layout.dimensions :]) for row in rows)
    return not is_table or has_fractions or layout.dimensions > 3 or bool(announced)


def _filled_lines(lines: Iterable[str]) -> Iterator[NumberedLine]:
    return ((number, line) for number, line in enumerate(lines, 1) if not _EMPTY_ROW.fullmatch(line))


class VectorLayout(NamedTuple):
    """How a line holds a word and its numbers. The defaults are those of GloVe and word2vec."""

    separator: str = " "
    decimal_mark: str = "."
    quotes_words: bool = False  # Every word is in quotes, as R writes it.
    word_column: int = 0  # 1 if the words follow a column that is empty or numbers the rows.
    dimensions: int = 0

    def cells(self, line: str) -> list[str]:
        """Splits a line, and drops the empty cells at its end."""
        line = _SPACES.sub(" ", line).strip(" ") if self.separator == " " else line.strip(" ")
        cells = line.split(self.separator)
        if '"' in line and self._has_quoted_cells(cells[0]):
            with contextlib.suppress(csv.Error):  # A quote that is never closed is a word.
                cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True, strict=True))
        if " " in line:
            cells = [cell.strip(" ") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def _has_quoted_cells(self, first_cell: str) -> bool:
        """Between spaces or tabs, `"so"` may be a word with its quotes, since no program need add them."""
        if self.quotes_words or self.separator not in " \t":
            return True
        needed_quotes = '"' in first_cell[1:-1] or "," in first_cell
        return self.separator == "\t" and (needed_quotes or not first_cell.startswith('"'))

    def numbers_at_end(self, cells: Sequence[str]) -> int:
        """Counts the numbers that end a row. Its word is none of them, even if that is `nan` or `42`."""
        after_word = cells[self.word_column + 1 :]
        others = (n for n, cell in enumerate(reversed(after_word)) if not _is_number(cell, self.decimal_mark))
        return next(others, len(after_word))

    def fits(self, cells: Sequence[str]) -> bool:
        """Whether a row is a word and its numbers. Between spaces, a word may take several cells."""
        has_one_word = self.separator == " " or len(cells) == self.word_column + 1 + self.dimensions
        return has_one_word and self.numbers_at_end(cells) >= self.dimensions


_GLOVE = VectorLayout()


def _is_number(cell: str, decimal_mark: str = ".") -> bool:
    if decimal_mark == ",":
        return "." not in cell and bool(_NUMBER.fullmatch(cell.replace(",", ".")))
    return bool(_NUMBER.fullmatch(cell))


def _find_layout(top: Sequence[NumberedLine]) -> VectorLayout:
    """The layout under which the first lines hold the most numbers. Without any, it has no dimensions."""
    lines = [line for _, line in top if not _SAVED_COUNTS.fullmatch(line)]
    quotes_words = sum(bool(_QUOTED_START.match(line)) for line in lines) > len(lines) / 2
    best, most_numbers = VectorLayout(), 0
    for separator in _SEPARATORS:
        for decimal_mark in ".," if any("," in line for line in lines) else ".":
            layout = VectorLayout(separator, decimal_mark, quotes_words)
            rows = [layout.cells(line) for line in lines]
            # How many numbers end most rows. The fewest win a tie, since a word may end in a number.
            counts = Counter(filter(None, map(layout.numbers_at_end, rows)))
            dimensions = max(sorted(counts), key=counts.__getitem__, default=0)
            numbered = sum(len(row) == dimensions + 2 and (row[0].isdecimal() or not row[0]) for row in rows)
            word_column = 1 if numbered > counts[dimensions] / 2 else 0
            layout = layout._replace(dimensions=dimensions, word_column=word_column)
            numbers = dimensions * sum(map(layout.fits, rows))
            if numbers > most_numbers:
                best, most_numbers = layout, numbers
    return best


class Announcement(NamedTuple):
    """word2vec's first line: its number, and the counts that it gives."""

    line: int
    words: int
    dimensions: int


def _find_preamble(
    top: Sequence[NumberedLine], layout: VectorLayout
) -> tuple[int, Announcement | None, list[NumberedLine]]:
    """Returns how many lines come before the first vector, word2vec's among them, and notes on the others."""
    announced = None
    notes: list[NumberedLine] = []
    for length, (number, line) in enumerate(top):
        cells = layout.cells(line)
        counts = None if announced else _SAVED_COUNTS.fullmatch(line)
        # pandas' header for two dimensions, `0 1`, announces nothing.
        if counts and (int(counts["words"]) or not layout.dimensions):
            announced = Announcement(number, int(counts["words"]), int(counts["dimensions"]))
        elif not announced and _is_title_or_header(cells, layout):
            notes.append((number, f"passed over {excerpt(line)}, as a title or a header"))
        else:
            if not announced and layout.separator != " " and _counts_dimensions(cells, layout):
                notes.append((number, f"took {excerpt(line)} for a vector; if it is a header, delete it"))
            return length, announced, notes
    return len(top), announced, notes


def _is_title_or_header(cells: Sequence[str], layout: VectorLayout) -> bool:
    """Whether a row has too few numbers to be even a damaged vector, or is a header such as `,0,1,2`."""
    numbers = sum(_is_number(cell) or _is_number(cell, ",") for cell in cells[layout.word_column + 1 :])
    if numbers < layout.dimensions / 2:
        return True
    if not _counts_dimensions(cells, layout):
        return False
    if len(cells) == layout.dimensions or layout.dimensions > _LONGEST_CHANCE_COUNT:
        return True
    heading, first_number = cells[-layout.dimensions - 1].lower(), cells[-layout.dimensions]
    return heading in _WORD_HEADINGS and (layout.separator != " " or (first_number == "0" and heading != "0"))


def _counts_dimensions(cells: Sequence[str], layout: VectorLayout) -> bool:
    """Whether a row ends in 0, 1, 2... or in 1, 2, 3..."""
    counting = [str(n) for n in range(layout.dimensions + 1)]
    return list(cells[-layout.dimensions :]) in (counting[:-1], counting[1:])


def _refuse_if_ambiguous(top: Sequence[NumberedLine], path: str, layout: VectorLayout) -> None:
    """Raises if a table's words may have swallowed their first numbers, or its commas may mark thousands."""
    rows = [(number, cells) for number, line in top if layout.fits(cells := layout.cells(line))]
    if sum(bool(_ENDS_IN_A_NUMBER.fullmatch(cells[layout.word_column])) for _, cells in rows) > len(rows) / 2:
        raise _not_a_vector(path, *top[0])
    with_commas = [(n, cell) for n, cells in rows for cell in cells[-layout.dimensions :] if "," in cell]
    if with_commas and all(_THOUSANDS.fullmatch(cell) for _, cell in with_commas):
        number, cell = with_commas[0]
        raise InputError(
            f"{path}:{number}: the comma in {cell} may mark decimals or thousands; "
            "save the numbers with decimal points, and without separators of thousands"
        )


def _not_a_vector(path: str, number: int, line: str) -> InputError:
    expected = "a word and its numbers, with one kind of separator"
    return InputError(f"{path}:{number}: expected {expected}; found {excerpt(line)}")


def _is_binary(after_counts: bytes, dimensions: int) -> bool:
    """Whether the first entry has no numbers written out, and bytes follow that text would not have."""
    line = after_counts.lstrip().partition(b"\n")[0].decode("utf-8", "replace").strip()
    if len(line) > 2000:
        line = line.rpartition(" ")[0]  # Its last number may be incomplete.
    if _GLOVE.numbers_at_end(_GLOVE.cells(line)) >= min(dimensions, 20):
        return False
    whole_characters = after_counts[:-4].decode("utf-8", "replace")
    return bool(_CONTROL_BYTE.search(after_counts)) or "\ufffd" in whole_characters


class _VectorReader:
    """Reads one file. If only some words are `wanted`, the numbers of the others are not parsed."""

    def __init__(self, path: str, wanted: Collection[str] | None) -> None:
        self.path, self.wanted = path, wanted
        self.kept: dict[str, Float[np.ndarray, "dimensions"]] = {}
        self.entries = self.repeated = 0
        self.notes: list[NumberedLine] = []  # What was passed over or assumed.

    def read(self, stream: io.BufferedReader, encoding: str | None) -> tuple[str, int]:
        """Reads the file in the format that its start shows. Returns that format, and the dimensions."""
        path = self.path
        first_line, _, rest = stream.peek(4096)[:4096].partition(b"\n")
        counts = _COUNTS.fullmatch(first_line.decode("ascii", "replace"))
        if counts and _is_binary(rest, dimensions := int(counts["dimensions"])):
            _check_dimensions(dimensions, path)
            stream.readline()
            self._read_binary(stream, int(counts["words"]), dimensions)
            return "word2vec binary", dimensions

        lines = _filled_lines(lines_of(stream, path, encoding))
        top = list(islice(lines, _LINES_SEARCHED))
        layout = _find_layout(top)
        length, announced, self.notes = _find_preamble(top, layout)
        if announced:
            layout = layout._replace(dimensions=announced.dimensions)
        elif not layout.dimensions:
            raise _not_a_vector(path, *top[0]) if top else InputError(f"{path}: holds no vectors")
        _check_dimensions(layout.dimensions, path)
        body = chain(top[length:], lines)
        if layout == VectorLayout(dimensions=layout.dimensions):
            self._read_plain(body, layout.dimensions)
        else:
            _refuse_if_ambiguous(top[length:], path, layout)
            self._read_table(body, layout, preamble={line for _, line in top[:length]})
        if not announced:
            return "GloVe text" if layout.separator in " \t" else "CSV", layout.dimensions
        if self.entries != announced.words:
            fault = f"announces {announced.words:,} vectors, but holds {self.entries:,}"
            raise InputError(f"{path}:{announced.line}: {fault}; is it cut short?")
        return "word2vec text", layout.dimensions

    def _read_plain(self, lines: Iterable[NumberedLine], dimensions: int) -> None:
        """Reads GloVe's own layout. These files are the largest, so only wanted words' lines are split."""

        def wrong_count(number: int, line: str) -> InputError:
            found = _GLOVE.numbers_at_end(_GLOVE.cells(line))
            return InputError(f"{self.path}:{number}: expected {dimensions} numbers, found {found}")

        for number, line in lines:
            line = line.strip(" \t")
            if "\t" in line or "  " in line:
                line = _SPACES.sub(" ", line)
            spaces = line.count(" ")
            written = line.partition(" ")[0] if spaces == dimensions else line.rsplit(" ", dimensions)[0]
            # A word may hold spaces, as `route 66` does, but one that ends in `0.5` is a number too many.
            if spaces < dimensions or (spaces > dimensions and _ends_in_a_fraction(written)):
                raise wrong_count(number, line)
            if (word := self._next_word(written)) is not None:
                try:
                    vector = np.array(line[len(written) + 1 :].split(" "), np.float32)
                except ValueError:
                    raise wrong_count(number, line) from None
                self._keep(word, vector, f"{self.path}:{number}")

    def _read_table(self, lines: Iterable[NumberedLine], layout: VectorLayout, preamble: set[str]) -> None:
        dimensions, mark = layout.dimensions, layout.decimal_mark
        for number, line in lines:
            if line in preamble:
                self.notes.append((number, f"passed over {excerpt(line)}, which repeats a title or a header"))
                continue
            cells, place = layout.cells(line)[layout.word_column :], f"{self.path}:{number}"
            written, numbers = " ".join(cells[:-dimensions]), cells[-dimensions:]
            may_hold_spaces = layout.separator == " " and not _ends_in_a_fraction(written, mark)
            if len(cells) <= dimensions or (len(cells) > dimensions + 1 and not may_hold_spaces):
                advice = "; quote a word that holds the separator" if len(cells) > dimensions else ""
                raise InputError(f"{place}: expected {dimensions} numbers, found {len(cells[1:])}{advice}")
            if not written:  # pandas writes nothing for the words `null` and `nan`.
                self.notes.append((number, "passed over a vector that has no word"))
            elif word := self._next_word(written):
                self._keep(word, _parse_cells(numbers, mark, place), place)

    def _read_binary(self, stream: io.BufferedReader, count: int, dimensions: int) -> None:
        path, vector_bytes, buffer, position = self.path, 4 * dimensions, b"", 0
        for number in range(1, count + 1):
            if len(buffer) - position <= _LONGEST_WORD + vector_bytes:
                buffer, position = buffer[position:] + stream.read(_BLOCK), 0
            space = buffer.find(b" ", position, position + _LONGEST_WORD)
            if space < 0 or space + 1 + vector_bytes > len(buffer):
                raise InputError(f"{path}: vector {number:,} of {count:,} is cut short or damaged")
            written, position = buffer[position:space].lstrip(b"\n"), space + 1 + vector_bytes
            if _CONTROL_BYTE.search(written):
                raise InputError(f"{path}: vector {number:,} is damaged; was the file copied as text?")
            # The words are always UTF-8, but word2vec truncates long ones, perhaps within a character.
            if (word := self._next_word(written.decode("utf-8", "replace"))) is not None:
                vector = np.frombuffer(buffer, "<f4", dimensions, space + 1).copy()
                self._keep(word, vector, f"{path}: vector {number:,}")
        if (buffer[position:] + stream.read(64)).strip():
            raise InputError(f"{path}:1: announces {count:,} vectors, but holds more")

    def _next_word(self, written: str) -> str | None:
        """Counts an entry, and returns its word with composed accents, or `None` if that is not wanted."""
        self.entries += 1
        word = written if written.isascii() else unicodedata.normalize("NFC", written)
        return word if self.wanted is None or word in self.wanted else None

    def _keep(self, word: str, vector: Float[np.ndarray, "dimensions"], place: str) -> None:
        if not np.isfinite(vector).all():
            fault = "holds a value that is not a finite number"
            raise InputError(f"{place}: the vector of {excerpt(word)} {fault}")
        self.repeated += word in self.kept
        self.kept.setdefault(word, vector)


def _check_dimensions(count: int, path: str) -> None:
    if not 1 <= count <= _MOST_DIMENSIONS:
        raise InputError(f"{path}:1: vectors must have 1 to {_MOST_DIMENSIONS:,} dimensions, not {count:,}")


def _parse_cells(cells: Sequence[str], decimal_mark: str, place: str) -> Float[np.ndarray, "dimensions"]:
    with contextlib.suppress(ValueError):
        if decimal_mark == ".":
            return np.array(cells, np.float32)
        if "." not in "".join(cells):
            return np.array([cell.replace(",", ".") for cell in cells], np.float32)
    wrong = excerpt(next(cell for cell in cells if not _is_number(cell, decimal_mark)))
    name = "point" if decimal_mark == "." else "comma"
    raise InputError(f"{place}: expected a number with a decimal {name}, as in other rows; found {wrong}")


def _ends_in_a_fraction(text: str, decimal_mark: str = ".") -> bool:
    last = text.rpartition(" ")[2]
    return decimal_mark in last and _is_number(last, decimal_mark)
