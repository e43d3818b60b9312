"""Examples in a table, whatever it is stored in. `tensornli.data.tables` reads the table itself."""

from __future__ import annotations

import re
from functools import reduce

from tensornli.base.errors import excerpt
from tensornli.data.formats.example_columns import has_known_headings, with_example_columns
from tensornli.data.formats.file_format import FileFormat, FileRows, Row, TextFile
from tensornli.data.formats.options import Reading
from tensornli.data.formats.sentences import is_tree
from tensornli.data.tables.columns import LayoutError, heading_key
from tensornli.data.tables.delimited import Expected, read_delimited
from tensornli.data.tables.json_records import looks_like_json, read_json_table
from tensornli.data.tables.table import MISSING_VALUES, Table

_SPLIT_HEADINGS = ("semevalset", "split")
_SEEMS_TO_HAVE_COLUMNS = re.compile(r"[^\s,;|]*[,;|]\S")


def rows_of_table(table: Table, reading: Reading, arity: int | None) -> FileRows:
    """Makes a row of each row of a table.

    Args:
        table: The table.
        reading: The user's options.
        arity: For a table to predict, the number of sentences that the model takes. Otherwise `None`.
    """
    if not table.lines:
        return FileRows(table.name, table.container, [])
    if table.width == 1 and arity != 1 and not table.has_header:
        raise LayoutError(
            f"{table.place}: is in no known layout: it has no columns, and looks like no other --format. "
            f"It begins {excerpt(table.sample(0)[0])}; a line such as label⇥premise⇥hypothesis would do"
        )
    table, columns = with_example_columns(table, reading, arity)
    keys = list(map(heading_key, table.headings))
    split = next((keys.index(key) for key in _SPLIT_HEADINGS if key in keys), None)
    labels, splits = (
        [""] * len(table.lines) if n is None else table.texts(n) for n in (columns.label, split)
    )
    *premises, last = columns.texts
    first = [_premises(table, premises, reading)] if premises else []
    texts = list(zip(*first, table.texts(last, in_every_row=True), strict=True))
    if line := next((line for line, row in zip(table.lines, texts, strict=True) if "NA" in row), None):
        table.notes.append(f"took NA in line {line} for a sentence; if it stands for none, leave it empty")
    if table.width == 1 and all(map(_SEEMS_TO_HAVE_COLUMNS.match, table.sample(0))):
        table.notes.append("took each line for one sentence; if it has columns, name the --delimiter")
    return FileRows(
        table.name,
        columns.describe(table),
        list(map(Row, table.lines, labels, texts, splits)),
        table.notes,
        named_columns=table.has_header,
        nli_columns=[keys[n] for n in columns.texts] == ["premise", "hypothesis"],
        class_names=() if columns.label is None else table.class_names.get(table.headings[columns.label], ()),
    )


def _premises(table: Table, columns: list[int], reading: Reading) -> list[str]:
    """Gives each row's premises as one text. They may be in several columns, or in a list in one cell."""
    parts = [
        table.lists_of_texts(n, in_every_row=n == columns[0], or_written=not reading.rules.guesses)
        for n in columns
    ]
    rows = ([text for cell in cells for text in cell] for cells in zip(*parts, strict=True))
    return [_joined([x for x in row if len(row) == 1 or x.lower() not in MISSING_VALUES]) for row in rows]


def _joined(premises: list[str]) -> str:
    if len(premises) < 2:
        return "".join(premises)
    if all(map(is_tree, premises)):
        return reduce(lambda left, right: f"( {left} ( and {right} ) )", premises)
    return " ".join(text if text.endswith((".", "!", "?")) else f"{text}." for text in premises)


def _read_delimited(file: TextFile) -> FileRows:
    expected = Expected(has_known_headings, least_width=1 if file.arity == 1 else 2)
    return rows_of_table(
        read_delimited(file.lines, file.path, file.reading, expected), file.reading, file.arity
    )


def _read_json(file: TextFile) -> FileRows:
    return rows_of_table(read_json_table(file.lines, file.path, has_known_headings), file.reading, file.arity)


TABLE = FileFormat(_read_delimited)
JSON = FileFormat(_read_json, recognises=looks_like_json)
