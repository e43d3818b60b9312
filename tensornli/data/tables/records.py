"""Tables whose columns have fixed names, such as a probe or its predictions."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tensornli.base.errors import DataWarning, InputError, excerpt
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
    elif looks_like_json(first_lines(content := _without_fence(content))):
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


def with_paths(table: Table, names: Sequence[str]) -> Table:
    """Adds a column for each name that is a dotted path into nested cells, such as `choices.0.text`.

    Where a row lacks the path, as that of a failed request does, its cell is empty.
    """
    added: dict[str, list[object]] = {}
    for name in names:
        first, *steps = name.split(".")
        if steps and column_among(table, [heading_key(name)]) is None:
            added[name] = [_follow(cell, steps) for cell in table.cells(position(table, first))]
            if all(cell is None for cell in added[name]):
                raise InputError(
                    f"{table.place}: no row has anything at {excerpt(name, 200)}; write as in a.0.b"
                )
    columns = list(added.values())
    return replace(
        table,
        headings=[*table.headings, *added],
        cells=lambda n: table.cells(n) if n < table.width else columns[n - table.width],
    )


def _follow(cell: Any, steps: Sequence[str]) -> object:
    try:
        for step in steps:
            if isinstance(cell, str):
                return None
            cell = cell[step] if isinstance(cell, Mapping) else cell[int(step)]
    except (LookupError, TypeError, ValueError):
        return None
    return cell


def _without_fence(lines: list[str]) -> list[str]:
    """Blanks the Markdown fence that a chat model puts round a table."""
    first, *_, last = [n for n, line in enumerate(lines) if line.strip()] * 2
    is_fenced = first < last and lines[first].lstrip().startswith("```") and lines[last].strip() == "```"
    return ["" if n in (first, last) else line for n, line in enumerate(lines)] if is_fenced else lines
