"""A table, whatever it was stored in."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tensornli.base.errors import InputError, excerpt

ABSENT = object()  # In place of a cell, where a JSON object lacks the key.
MISSING_VALUES = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null"}  # As people and programs write none.

_SURROGATE = re.compile("[\ud800-\udfff]")
_ROWS_SAMPLED = 1000
_QUOTED = "|".join(rf"""{mark}(?:[^{mark}\\\n\0]|\\['"nt\\]|\\u[0-9a-f]{{4}})*{mark}""" for mark in "'\"")
_WRITTEN_LIST = re.compile(rf"\s*\[\s*(?:(?:{_QUOTED})[,\s]*)+\]\s*")


@dataclass
class Table:
    """Columns of cells.

    Attributes:
        name: What messages call it, such as its file's name.
        container: How it was stored, in words, such as `tab-separated`.
        headings: One for each column. They are empty strings if the table has no header.
        lines: The line where each row begins or, in a container without lines, its number from 1.
        cells: Gives the cells of a column, by its position from 0. Only those that are used get converted.
        header_line: The line of the headings, if they have one.
        notes: What the reader assumed or passed over. Each becomes a warning.
        class_names: For a column of class numbers, by its heading, the names that are stored with it.
    """

    name: str
    container: str
    headings: Sequence[str]
    lines: Sequence[int]
    cells: Callable[[int], Sequence[object]]
    header_line: int = 0
    notes: list[str] = field(default_factory=list)
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if is_numbering(self.headings):
            self.headings = [""] * self.width

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.headings)

    @property
    def has_header(self) -> bool:
        """Whether the columns have names."""
        return any(self.headings)

    @property
    def place(self) -> str:
        """The file and the line where the table begins, for messages."""
        return f"{self.name}:{self.header_line or next(iter(self.lines), 1)}"

    def texts(self, column: int, *, in_every_row: bool = False) -> list[str]:
        """Gives a column's cells as text. A missing value is the empty string.

        Args:
            column: Its position, from 0.
            in_every_row: Whether it is an error if a JSON object lacks the column's key.
        """
        return [self._text(cell, line, column) for line, cell in self._numbered(column, in_every_row)]

    def lists_of_texts(self, column: int, *, in_every_row: bool, or_written: bool) -> list[list[str]]:
        """Does what `texts` does, for a column in which a cell may hold a list of texts.

        Args:
            column: Its position, from 0.
            in_every_row: Whether it is an error if a JSON object lacks the column's key.
            or_written: Whether a text such as `['a', 'b']`, as pandas writes a list into a CSV, is a list.
        """
        found = []
        for line, cell in self._numbered(column, in_every_row):
            if or_written and isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell):
                cell = [ast.literal_eval(each) for each in re.findall(_QUOTED, cell)]
            is_a_list = isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1
            found.append([self._text(each, line, column) for each in (cell if is_a_list else [cell])])
        return found

    def sample(self, column: int) -> list[str]:
        """Gives the first cells of a column, by which its role can be judged. It never raises."""
        return [_as_text(cell) or "" for cell in self.cells(column)[:_ROWS_SAMPLED]]

    def count_full_rows(self, columns: Sequence[int]) -> int:
        """Counts the rows that have a value in each of these columns."""
        return sum(
            all(_as_text(x) != "" for x in cells) for cells in zip(*map(self.cells, columns), strict=True)
        )

    def column_name(self, column: int) -> str:
        """Gives a column's heading, or else its number."""
        return self.headings[column] or f"column {column + 1}"

    def with_first_row_as_header(self) -> Table:
        """Gives the same table under a header that was not recognised by its names."""
        return replace(
            self,
            headings=[self.sample(column)[0] for column in range(self.width)],
            header_line=self.lines[0],
            lines=self.lines[1:],
            notes=[*self.notes, f"took line {self.lines[0]} for the header"],
            cells=lambda column: self.cells(column)[1:],
        )

    def _numbered(self, column: int, in_every_row: bool) -> Iterator[tuple[int, Any]]:
        for line, cell in zip(self.lines, self.cells(column), strict=True):
            if cell is ABSENT and in_every_row:
                raise InputError(
                    f"{self.name}:{line}: has no {excerpt(self.headings[column])}, as other rows have"
                )
            yield line, cell

    def _text(self, cell: object, line: int, column: int) -> str:
        text = _as_text(cell)
        if text is None or (not text.isascii() and _SURROGATE.search(text)):
            held = excerpt(str(cell)) if text is None else "half of a character's \\u escape"
            place = f"{self.name}:{line}: {self.column_name(column)}"
            raise InputError(f"{place}: holds {held}, where a text or a number is needed")
        return text


def is_numbering(cells: Sequence[str]) -> bool:
    """Says whether cells are `0, 1, 2`, which pandas writes over columns without names.

    Examples:
        >>> is_numbering(["0", "1"]), is_numbering(["", "0", "1"]), is_numbering(["1", "2"])
        (True, True, False)
    """
    numbers = list(cells[1:] if cells and not cells[0] else cells)
    return bool(numbers) and numbers == [str(n) for n in range(len(numbers))]


def _as_text(cell: object) -> str | None:
    """Gives `None` for a cell that holds a list, an object or bytes."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell is ABSENT or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return None if hasattr(cell, "__len__") else str(cell)
