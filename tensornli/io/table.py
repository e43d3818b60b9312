"""A table of input, whatever it was stored in, and finding its columns by name or by number."""

from __future__ import annotations

import ast
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from tensornli.errors import InputError, excerpt, unknown

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
ABSENT = object()  # In place of a cell, where a JSON object lacks the key.
MISSING_VALUES = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null"}

_ROWS_SAMPLED = 1000
_COLUMNS_SHOWN = 20
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?[0-9]{1,3})?")
_SURROGATE = re.compile("[\ud800-\udfff]")
# A list of strings as pandas writes it into a CSV: `['a', 'b']`.
_QUOTED = "|".join(rf"""{mark}(?:[^{mark}\\\n\0]|\\['"nt\\]|\\u[0-9a-f]{{4}})*{mark}""" for mark in "'\"")
_WRITTEN_LIST = re.compile(rf"\s*\[\s*(?:(?:{_QUOTED})[,\s]*)+\]\s*")


class LayoutError(InputError):
    """A file is not laid out as the kind of data that was wanted, or it is not clear how."""


def option(text: str, *choices: str) -> Any:
    """Declares a field with its flag's help and, if only some values are allowed, its choices."""
    return field(default="", metadata={"help": text, "choices": choices})


@dataclass(frozen=True)
class TableOptions:
    """The options for reading a table. Each is also a flag. Where one is empty, the content decides."""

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
        return [name.strip() for name in self.text_columns.split(",") if name.strip()]

    def given(self) -> dict[str, str]:
        """The options that are set."""
        return {each.name: value for each in self.flags() if (value := getattr(self, each.name))}


def _as_flag_value(value: object) -> str:
    """From Python, an option may also be `None`, a number, a list or a dict."""
    if isinstance(value, Mapping):
        return ",".join(f"{old}={new}" for old, new in value.items())
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "")


@dataclass
class InputTable:
    """Columns of cells, numbered from 0. Only the columns that are used get converted to text."""

    name: str  # For messages, such as its file's name.
    container: str  # How it was stored, in words, such as `tab-separated`.
    headings: Sequence[str]  # Empty strings if it has no header.
    lines: Sequence[int]  # Where each row begins or, in a container without lines, its number from 1.
    cells: Callable[[int], Sequence[object]]  # The cells of a column.
    header_line: int = 0
    notes: list[str] = field(default_factory=list)  # What the reader assumed or passed over.
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Of class numbers, by heading.

    def __post_init__(self) -> None:
        if is_numbering(self.headings):
            self.headings = [""] * self.width

    @property
    def width(self) -> int:
        return len(self.headings)

    @property
    def has_header(self) -> bool:
        return any(self.headings)

    @cached_property
    def keys(self) -> list[str]:
        """The `heading_key` of each column."""
        return list(map(heading_key, self.headings))

    @property
    def place(self) -> str:
        """The file and the line where the table begins, for messages."""
        return f"{self.name}:{self.header_line or next(iter(self.lines), 1)}"

    def column_name(self, column: int) -> str:
        return self.headings[column] or f"column {column + 1}"

    def sample(self, column: int) -> list[str]:
        """The first cells of a column, by which its role can be judged. It never raises."""
        return [as_text(cell) or "" for cell in self.cells(column)[:_ROWS_SAMPLED]]

    def texts(self, column: int, *, in_every_row: bool = False) -> list[str]:
        """A column as text. A missing value is empty; with `in_every_row`, a missing JSON key is an error."""
        return [self._text(cell, line, column) for line, cell in self._numbered(column, in_every_row)]

    def lists_of_texts(self, column: int, *, in_every_row: bool) -> Iterator[list[str]]:
        """Like `texts`, for a column in which a cell may hold a list."""
        for line, cell in self._numbered(column, in_every_row):
            if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell):
                cell = [ast.literal_eval(each) for each in re.findall(_QUOTED, cell)]
            is_a_list = isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1
            yield [self._text(each, line, column) for each in (cell if is_a_list else [cell])]

    def find_columns(
        self, options: TableOptions, labels: Sequence[str], text_groups: Sequence[Sequence[str]]
    ) -> Columns:
        """The columns that the user named, or else the first of `labels` and of `text_groups` found here."""
        label = self.position(options.label_column) if options.label_column else self.column_among(labels)
        names = options.text_names or next((group for group in text_groups if self.has(group)), ())
        texts = tuple(map(self.position, names))
        if label in texts or len(set(texts)) < len(texts):
            raise InputError(f"{self.place}: one column cannot serve twice")
        return Columns(label, texts)

    def has(self, keys: Iterable[str]) -> bool:
        """Whether there is a column with each of some `heading_key`s."""
        return set(keys) <= set(self.keys)

    def column_among(self, keys: Sequence[str]) -> int | None:
        """Finds the column with the first of some `heading_key`s that the table has."""
        return next((self.position(key) for key in keys if key in self.keys), None)

    def position(self, name: str) -> int:
        """Finds a column by its heading, or else by its number from 1."""
        keys, key = self.keys, heading_key(name)
        if key not in keys and name in map(str, range(1, self.width + 1)):
            return int(name) - 1
        if keys.count(key) != 1:
            fault = "more than one column" if key in keys else "no column"
            raise InputError(f"{self.place}: has {fault} {excerpt(name)}; the columns are {self._listed()}")
        return keys.index(key)

    def cannot_tell(self, what: str) -> LayoutError:
        return LayoutError(
            f"{self.place}: cannot tell which of {self._listed()} holds {what}; "
            "name or number the columns with --label_column and --text_columns"
        )

    def with_first_row_as_header(self) -> InputTable:
        return replace(
            self,
            headings=[self.sample(column)[0] for column in range(self.width)],
            header_line=self.lines[0],
            lines=self.lines[1:],
            notes=[*self.notes, f"took line {self.lines[0]} for the header"],
            cells=lambda column: self.cells(column)[1:],
        )

    def _listed(self) -> str:
        """Lists the headings or, without a header, each column's number and first cell."""
        columns = range(min(self.width, _COLUMNS_SHOWN))
        if self.has_header:
            return ", ".join(excerpt(self.column_name(n), 40) for n in columns)
        return ", ".join(f"{n + 1} ({excerpt(self.sample(n)[0], 40)})" for n in columns)

    def _numbered(self, column: int, in_every_row: bool) -> Iterator[tuple[int, Any]]:
        for line, cell in zip(self.lines, self.cells(column), strict=True):
            if cell is ABSENT and in_every_row:
                key = excerpt(self.headings[column])
                raise InputError(f"{self.name}:{line}: has no {key}, as other rows have")
            yield line, cell

    def _text(self, cell: object, line: int, column: int) -> str:
        text = as_text(cell)
        if text is None or (not text.isascii() and _SURROGATE.search(text)):
            held = excerpt(str(cell)) if text is None else "half of a character's \\u escape"
            place = f"{self.name}:{line}: {self.column_name(column)}"
            raise InputError(f"{place}: holds {held}, where a text or a number is needed")
        return text


class Columns(NamedTuple):
    """The positions of the columns in use."""

    label: int | None  # Or the score.
    texts: tuple[int, ...]  # The sentences or words.

    def describe(self, table: InputTable) -> str:
        """Says how the table is stored, and names the label's column and then the texts'."""
        if table.has_header:
            names = [table.column_name(n) for n in (self.label, *self.texts) if n is not None]
            return f"{table.container}: {', '.join(names)}"
        label = "" if self.label is None else f"label or score in column {self.label + 1}, "
        texts = ", ".join(str(n + 1) for n in self.texts)
        return f"{table.container}, without a header: {label}text in {texts}"


def heading_key(heading: str) -> str:
    """A heading without its case, spaces and punctuation: `#1 String` is looked up as `1string`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


def as_text(cell: object) -> str | None:
    """A cell as text, or `None` if it holds a list, an object or bytes."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell is ABSENT or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return None if hasattr(cell, "__len__") else str(cell)


def is_number(cell: str) -> bool:
    """Whether a cell is a number, which may have a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def as_number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether at least half of the cells that have a value are numbers."""
    filled = [cell for cell in cells if cell.lower() not in MISSING_VALUES]
    return sum(map(is_number, filled)) >= max(len(filled) / 2, 1)


def look_like_ids(cells: Sequence[str]) -> bool:
    """Whether each cell is one word with a digit in it, and most are distinct."""
    has_digits = all(" " not in cell and any(map(str.isdigit, cell)) for cell in cells)
    return has_digits and len(set(cells)) > len(cells) / 2


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether cells are `0, 1, 2`, perhaps after an empty one, as pandas heads columns without names."""
    numbers = list(cells[1:] if cells and not cells[0] else cells)
    return bool(numbers) and numbers == [str(n) for n in range(len(numbers))]
