"""Finding columns: those that the user named or numbered, or else those with known headings."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.data.tables.options import TableOptions
from tensornli.data.tables.table import MISSING_VALUES, Table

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
