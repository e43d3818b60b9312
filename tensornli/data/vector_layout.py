"""Works out, from its first lines, how a text file of word vectors is laid out.

GloVe and word2vec put spaces between a word and its numbers. A spreadsheet, pandas or R may use another
separator, decimal commas, quotes, a column of row numbers, a title and a header. A file of vectors can have
gigabytes, so it does not go through `data.tables`, which holds a whole table in memory.
"""

from __future__ import annotations

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tensornli.base.errors import excerpt

NumberedLine = tuple[int, str]

LINES_SEARCHED = 20
SPACES = re.compile(r"[ \t]+")

# word2vec's first line, also after a spreadsheet has saved it.
_ANNOUNCEMENT = re.compile(r'\s*"?(?P<count>[0-9]{1,12})"?[\s,;|]+"?(?P<dimensions>[0-9]{1,9})"?[\s,;|"]*')
# Of two that explain a file equally well, the earlier wins. A space stands for any run of spaces and tabs.
_SEPARATORS = ("\t", " ", ";", "|", ",")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?(nan|inf)", re.ASCII | re.IGNORECASE)
_QUOTED_START = re.compile(r'"(?:[^"]|"")++"[ \t]')
_WORD_HEADINGS = ("", "0", "word", "words", "token", "term", "lemma", "key", "index", "name", "unnamed: 0")
_LONGEST_CHANCE_COUNT = 9  # A short vector may happen to be 1 2 3, but a longer one is a header.


class Layout(NamedTuple):
    """How a line holds a word and its numbers.

    Attributes:
        separator: The character between cells.
        decimal_mark: A point or a comma.
        quotes_words: Whether every word is in quotes, as R writes it.
        word_column: 1 if the words follow a column that is empty or numbers the rows, and else 0.
        dimensions: How many numbers follow a word.
    """

    separator: str = " "
    decimal_mark: str = "."
    quotes_words: bool = False
    word_column: int = 0
    dimensions: int = 0

    @property
    def is_plain(self) -> bool:
        """Whether this is the layout of GloVe and word2vec themselves."""
        return self == Layout(dimensions=self.dimensions)

    def cells(self, line: str) -> list[str]:
        """Splits a line, and drops the empty cells at its end."""
        line = SPACES.sub(" ", line).strip(" ") if self.separator == " " else line.strip(" ")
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
        others = (n for n, cell in enumerate(reversed(after_word)) if not is_number(cell, self.decimal_mark))
        return next(others, len(after_word))

    def fits(self, cells: Sequence[str]) -> bool:
        """Says whether a row is a word and its numbers. Between spaces, a word may take several cells."""
        has_one_word = self.separator == " " or len(cells) == self.word_column + 1 + self.dimensions
        return has_one_word and self.numbers_at_end(cells) >= self.dimensions


class Announcement(NamedTuple):
    """word2vec's first line: its number, and the counts that it gives."""

    line: int
    words: int
    dimensions: int


class Preamble(NamedTuple):
    """What comes before the first vector.

    Attributes:
        length: How many of the lines it takes.
        announcement: word2vec's line, if there is one.
        notes: What was passed over or assumed, each after its line number.
    """

    length: int
    announcement: Announcement | None
    notes: list[NumberedLine]


def is_number(cell: str, decimal_mark: str = ".") -> bool:
    """Says whether a cell is a number that is written with this decimal mark, or with none."""
    if decimal_mark == ",":
        return "." not in cell and bool(_NUMBER.fullmatch(cell.replace(",", ".")))
    return bool(_NUMBER.fullmatch(cell))


def find_layout(top: Sequence[NumberedLine]) -> Layout:
    """Finds the layout under which a file's first lines hold the most numbers.

    Returns:
        The layout. It has no dimensions if no line is a word and its numbers.

    Examples:
        >>> find_layout([(1, "owl;0,5;-1")])
        Layout(separator=';', decimal_mark=',', quotes_words=False, word_column=0, dimensions=2)
        >>> find_layout([(1, "1,000 0.5 -1")]).is_plain
        True
    """
    lines = [line for _, line in top if not _ANNOUNCEMENT.fullmatch(line)]
    quotes_words = sum(bool(_QUOTED_START.match(line)) for line in lines) > len(lines) / 2
    best, most_numbers = Layout(), 0
    for separator in _SEPARATORS:
        for decimal_mark in ".," if any("," in line for line in lines) else ".":
            layout = Layout(separator, decimal_mark, quotes_words)
            rows = [layout.cells(line) for line in lines]
            layout = _with_columns(layout, rows)
            numbers = layout.dimensions * sum(map(layout.fits, rows))
            if numbers > most_numbers:
                best, most_numbers = layout, numbers
    return best


def _with_columns(layout: Layout, rows: Sequence[Sequence[str]]) -> Layout:
    """Finds how many numbers end most rows. The least wins a tie, since a word may end in a number."""
    counts = Counter(filter(None, map(layout.numbers_at_end, rows)))
    dimensions = max(sorted(counts), key=counts.__getitem__, default=0)
    numbered = [row for row in rows if len(row) == dimensions + 2 and (row[0].isdecimal() or not row[0])]
    return layout._replace(dimensions=dimensions, word_column=int(len(numbered) > counts[dimensions] / 2))


def find_preamble(top: Sequence[NumberedLine], layout: Layout) -> Preamble:
    """Finds word2vec's announcement, and any title and header, above the first vector."""
    announcement = None
    notes: list[NumberedLine] = []
    for length, (number, line) in enumerate(top):
        cells = layout.cells(line)
        announced = None if announcement else _ANNOUNCEMENT.fullmatch(line)
        # pandas' header for two dimensions, `0 1`, announces nothing.
        if announced and (int(announced["count"]) or not layout.dimensions):
            announcement = Announcement(number, int(announced["count"]), int(announced["dimensions"]))
        elif announcement or not (_is_text(cells, layout) or _is_numbered_header(cells, layout)):
            if not announcement and layout.separator != " " and _counts_dimensions(cells, layout):
                notes.append((number, f"took {excerpt(line)} for a vector; if it is a header, delete it"))
            return Preamble(length, announcement, notes)
        else:
            notes.append((number, f"passed over {excerpt(line)}, as a title or a header"))
    return Preamble(len(top), announcement, notes)


def _is_text(cells: Sequence[str], layout: Layout) -> bool:
    """Says whether a row has too few numbers to be a vector, even a damaged one."""
    numbers = sum(is_number(cell) or is_number(cell, ",") for cell in cells[layout.word_column + 1 :])
    return numbers < layout.dimensions / 2


def _is_numbered_header(cells: Sequence[str], layout: Layout) -> bool:
    """Says whether a row is a header such as pandas' `,0,1,2`, and not a vector that happens to count."""
    if not _counts_dimensions(cells, layout):
        return False
    if len(cells) == layout.dimensions or layout.dimensions > _LONGEST_CHANCE_COUNT:
        return True
    heading, first_number = cells[-layout.dimensions - 1].lower(), cells[-layout.dimensions]
    return heading in _WORD_HEADINGS and (layout.separator != " " or (first_number == "0" and heading != "0"))


def _counts_dimensions(cells: Sequence[str], layout: Layout) -> bool:
    counts = ([str(start + n) for n in range(layout.dimensions)] for start in (0, 1))
    return list(cells[-layout.dimensions :]) in counts
