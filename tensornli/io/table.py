"""What a user may say of any table, where its content alone does not decide.

A table, whatever it was stored in.

Finding columns: those that the user named or numbered, or else those with known headings.
"""

from __future__ import annotations

import ast
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from tensornli.errors import InputError, excerpt, unknown

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}


def option(text: str, *choices: str) -> Any:
    """Declares a field with its flag's help and, if only some values are allowed, its choices."""
    return field(default="", metadata={"help": text, "choices": choices})


@dataclass(frozen=True)
class TableOptions:
    """The options for reading a table. Each field is also a flag. Where one is empty, the content decides."""

    delimiter: str = option("What stands between a table's columns.", *DELIMITERS)
    encoding: str = option("The files' encoding, such as cp1252, if it is not UTF-8.")
    label_column: str = option("The column of the label or the score, by its name or its number from 1.")
    text_columns: str = option("The columns of the sentences or words, likewise, with commas between them.")

    def __post_init__(self) -> None:
        for each in self.flags():
            value, choices = _as_flag_value(getattr(self, each.name)), each.metadata["choices"]
            object.__setattr__(self, each.name, value)
            if value and choices and value not in choices:
                raise unknown(each.name, value, choices)

    @classmethod
    def flags(cls) -> list[Field[str]]:
        """The fields that a user can set."""
        return [each for each in fields(cls) if each.metadata]

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Calls the constructor, but answers a keyword that is no option with the nearest one."""
        known = [each.name for each in cls.flags()]
        for name in options:
            if name not in known:
                raise unknown("option", name, known)
        return cls(**options)

    @property
    def text_names(self) -> Sequence[str]:
        """The columns that `text_columns` lists."""
        return [name.strip() for name in self.text_columns.split(",") if name.strip()]

    def given(self) -> dict[str, str]:
        """Collects the options that are set."""
        return {each.name: value for each in self.flags() if (value := getattr(self, each.name))}


def _as_flag_value(value: object) -> str:
    """From Python, an option may also be `None`, a number, a list or a dict."""
    if isinstance(value, Mapping):
        return ",".join(f"{old}={new}" for old, new in value.items())
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "")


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

    def lists_of_texts(self, column: int, *, in_every_row: bool) -> list[list[str]]:
        """Does what `texts` does, for a column in which a cell may hold a list of texts.

        Args:
            column: Its position, from 0.
            in_every_row: Whether it is an error if a JSON object lacks the column's key.
        """
        found = []
        for line, cell in self._numbered(column, in_every_row):
            if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell):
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


_COLUMNS_SHOWN = 20
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?[0-9]{1,3})?")


class LayoutError(InputError):
    """A file is not laid out as the kind of data that was wanted, or it is not clear how."""


class Columns(NamedTuple):
    """The positions of the columns in use, from 0.

    Attributes:
        label: That of the label or the score, if there is one.
        texts: Those of the sentences or words.
    """

    label: int | None
    texts: tuple[int, ...]

    def describe(self, table: Table) -> str:
        """Says how the table is stored, and names the label's column and then the texts'."""
        if table.has_header:
            names = [table.column_name(n) for n in (self.label, *self.texts) if n is not None]
            return f"{table.container}: {', '.join(names)}"
        label = "" if self.label is None else f"label or score in column {self.label + 1}, "
        texts = ", ".join(str(n + 1) for n in self.texts)
        return f"{table.container}, without a header: {label}text in {texts}"


def heading_key(heading: str) -> str:
    """Spells a heading without case, spaces or punctuation, which do not count when it is looked up.

    Examples:
        >>> heading_key("#1 String"), heading_key(" Gold_Label")
        ('1string', 'goldlabel')
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


def has_asked_heading(cells: Iterable[str], options: TableOptions) -> bool:
    """Says whether one of the cells is a heading that the user named."""
    asked = {heading_key(name) for name in (*options.text_names, options.label_column) if not name.isdigit()}
    return not (asked - {""}).isdisjoint(map(heading_key, cells))


def find_columns(
    table: Table, options: TableOptions, labels: Sequence[str], text_groups: Sequence[Sequence[str]]
) -> Columns:
    """Finds the columns that the user asked for, or else the first known ones that the table has.

    Args:
        table: The table.
        options: The user's options.
        labels: The known headings of a label, as `heading_key` spells them, in order of preference.
        text_groups: Likewise, the known groups of headings of the texts.

    Returns:
        The columns' positions. A role that neither the user nor a heading decides is left empty.
    """
    keys = set(map(heading_key, table.headings))
    label_name = options.label_column or next((key for key in labels if key in keys), None)
    text_names = options.text_names or next((group for group in text_groups if set(group) <= keys), ())
    label = position(table, label_name) if label_name else None
    texts = tuple(position(table, name) for name in text_names)
    if label in texts or len(set(texts)) < len(texts):
        raise InputError(f"{table.place}: one column cannot serve twice")
    return Columns(label, texts)


def position(table: Table, name: str) -> int:
    """Finds a column by its heading, or else by its number from 1."""
    keys, key = list(map(heading_key, table.headings)), heading_key(name)
    if key not in keys and name in map(str, range(1, table.width + 1)):
        return int(name) - 1
    if keys.count(key) != 1:
        fault = "more than one column" if key in keys else "no column"
        raise InputError(f"{table.place}: has {fault} {excerpt(name)}; the columns are {_listed(table)}")
    return keys.index(key)


def cannot_tell(table: Table, what: str) -> LayoutError:
    """Makes the error for an ambiguous table, which lists its columns and names the flags."""
    return LayoutError(
        f"{table.place}: cannot tell which of {_listed(table)} holds {what}; "
        "name or number the columns with --label_column and --text_columns"
    )


def is_number(cell: str) -> bool:
    """Says whether a cell is a number, which may have a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def as_number(cell: str) -> float:
    """Reads a cell that `is_number` accepts."""
    return float(cell.replace(",", ".").replace("−", "-"))


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Says whether at least half of the cells that have a value are numbers."""
    filled = [cell for cell in cells if cell.lower() not in MISSING_VALUES]
    return sum(map(is_number, filled)) >= max(len(filled) / 2, 1)


def look_like_ids(cells: Sequence[str]) -> bool:
    """Says whether each cell is one word with a digit in it, and most are distinct."""
    has_digits = all(" " not in cell and any(map(str.isdigit, cell)) for cell in cells)
    return has_digits and len(set(cells)) > len(cells) / 2


def _listed(table: Table) -> str:
    """Lists the headings or, without a header, each column's number and first cell."""
    columns = range(min(table.width, _COLUMNS_SHOWN))
    if table.has_header:
        return ", ".join(excerpt(table.column_name(n), 40) for n in columns)
    return ", ".join(f"{n + 1} ({excerpt(table.sample(n)[0], 40)})" for n in columns)
