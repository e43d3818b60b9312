"""Tables whose columns have fixed names, such as a probe or its predictions."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence

from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.tables.columns import heading_key, position
from tensornli.data.tables.delimited import Expected, read_delimited
from tensornli.data.tables.frames import Frame
from tensornli.data.tables.json_records import looks_like_json, read_json_table
from tensornli.data.tables.opening import first_lines, open_source
from tensornli.data.tables.options import TableOptions
from tensornli.data.tables.table import Table


def read_records(source: PathLike | Frame, options: TableOptions, headings: Collection[str]) -> Table:
    """Reads a table of any container. A line that has one of `headings` is its header."""

    def is_header(cells: Sequence[str]) -> bool:
        return any(heading_key(cell) in headings for cell in cells)

    content = open_source(source, options.encoding)
    if isinstance(content, Table):
        table = content
    elif not first_lines(content):
        raise InputError(f"{source}: is empty")
    elif looks_like_json(first_lines(content)):
        table = read_json_table(content, str(source), is_header)
    else:
        table = read_delimited(content, str(source), options, Expected(is_header, least_width=2))
    if not table.lines:
        raise InputError(f"{table.name}: has no rows")
    for note in table.notes:
        warnings.warn(f"{table.name}: {note}", DataWarning, stacklevel=2)
    return table


def column_among(table: Table, headings: Sequence[str]) -> int | None:
    """Finds the column with the first of some headings that the table has."""
    keys = set(map(heading_key, table.headings))
    return next((position(table, name) for name in headings if name in keys), None)
