"""Opening a table in any container: text, JSON, Parquet, or a frame of pandas, Arrow or Hugging Face.

pandas and `datasets` are never imported. pyarrow is slow to load, so only a Parquet file imports it.
"""

from __future__ import annotations

import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, Protocol, runtime_checkable

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io.delimited import Expected, read_delimited
from tensornli.io.table import ABSENT, InputTable, TableOptions, column_among, heading_key, position
from tensornli.io.text import PARQUET_START, PathLike, lines_of, open_unpacked, preview

FRAME_NAME = "the data frame"

_LINES_FOR_DETECTION = 20
_JSON_OPENING = re.compile(r'\s*\[?\s*\{\s*("|$)|\s*\[\s*$')


@runtime_checkable
class PandasFrame(Protocol):
    """A `pandas.DataFrame`."""

    columns: Any
    iloc: Any


@runtime_checkable
class ArrowFrame(Protocol):
    """A `datasets.Dataset` or a `pyarrow.Table`."""

    column_names: Any
    num_rows: Any


Frame = PandasFrame | ArrowFrame


def open_source(
    source: PathLike | Frame, encoding: str | Callable[[list[str]], str]
) -> InputTable | list[str]:
    """Returns the table of a frame or a Parquet file, or else a file's lines. A file may be a pipe.

    `encoding` is a name, or a function that finds the name from a preview of the first lines.
    """
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source)
    with open_unpacked(source, takes_parquet=True) as stream:
        start = stream.peek()
        if start.startswith(PARQUET_START):
            return _from_parquet(stream.read(), str(source))
        if callable(encoding):
            encoding = encoding(preview(start).splitlines())
        return list(lines_of(stream, source, encoding))


def first_lines(lines: Sequence[str]) -> list[str]:
    """The first lines that are not blank, by which a format is recognised."""
    return list(islice(filter(str.strip, lines), _LINES_FOR_DETECTION))


def read_records(source: PathLike | Frame, options: TableOptions, headings: Collection[str]) -> InputTable:
    """Reads a table whose columns have fixed names. A line that has one of `headings` is its header."""

    def is_header(cells: Sequence[str]) -> bool:
        return any(heading_key(cell) in headings for cell in cells)

    content = open_source(source, options.encoding)
    if isinstance(content, InputTable):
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


def _without_fence(lines: list[str]) -> list[str]:
    """Blanks the Markdown fence that a chat model puts round a table."""
    filled = [n for n, line in enumerate(lines) if line.strip()]
    first, last = filled[0], filled[-1]
    is_fenced = first < last and lines[first].lstrip().startswith("```") and lines[last].strip() == "```"
    return ["" if n in (first, last) else line for n, line in enumerate(lines)] if is_fenced else lines


def with_paths(table: InputTable, names: Sequence[str]) -> InputTable:
    """Adds a column for each name that is a dotted path into nested cells, such as `choices.0.text`."""
    added: dict[str, list[object]] = {}
    for name in names:
        first, *steps = name.split(".")
        if steps and column_among(table, [heading_key(name)]) is None:
            added[name] = [_follow(cell, steps) for cell in table.cells(position(table, first))]
            if all(cell is None for cell in added[name]):
                path = excerpt(name, 200)
                raise InputError(f"{table.place}: no row has anything at {path}; write as in a.0.b")
    columns = list(added.values())
    return replace(
        table,
        headings=[*table.headings, *added],
        cells=lambda n: table.cells(n) if n < table.width else columns[n - table.width],
    )


def _follow(cell: Any, steps: Sequence[str]) -> object:
    """The value at a path, or `None` where a row lacks it, as that of a failed request does."""
    try:
        for step in steps:
            if isinstance(cell, str):
                return None
            cell = cell[step] if isinstance(cell, Mapping) else cell[int(step)]
    except (LookupError, TypeError, ValueError):
        return None
    return cell


def _from_frame(frame: Any) -> InputTable:
    if isinstance(frame, PandasFrame):
        return _from_pandas(frame)
    if isinstance(frame, dict):
        raise InputError(f"the data set has the splits {', '.join(map(str, frame))}; give one of them")
    if hasattr(frame, "with_format"):  # This applies any shuffle or filter, which `frame.data` would not.
        arrow = frame.with_format("arrow")[:].replace_schema_metadata(frame.features.arrow_schema.metadata)
        return _from_arrow(arrow, FRAME_NAME, "Hugging Face data set")
    return _from_arrow(frame, FRAME_NAME, "Arrow table")


def _from_pandas(frame: Any) -> InputTable:
    if any(frame.index.names):  # Such as labels that were made the index.
        frame = frame.reset_index(allow_duplicates=True)

    @cache
    def cells(column: int) -> list[object]:
        values = frame.iloc[:, column]
        return values.astype(object).where(values.notna(), None).tolist()

    headings = list(map(str, frame.columns))
    return InputTable(FRAME_NAME, "pandas frame", headings, range(1, len(frame) + 1), cells)


def _from_parquet(content: bytes, path: str) -> InputTable:
    import pyarrow
    from pyarrow import parquet

    try:
        arrow = parquet.ParquetFile(pyarrow.BufferReader(content)).read()
        arrow.validate(full=True)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: damaged Parquet file: {' '.join(str(error).split())}") from None
    return _from_arrow(arrow, path, "Parquet")


def _from_arrow(arrow: Any, name: str, container: str) -> InputTable:
    """Hugging Face keeps the names of numbered labels in the schema's metadata."""
    try:
        metadata = json.loads((arrow.schema.metadata or {}).get(b"huggingface", "{}"))
        class_names = {
            heading: list(map(str, feature["names"]))
            for heading, feature in metadata.get("info", {}).get("features", {}).items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (ValueError, AttributeError, KeyError, TypeError):
        raise InputError(f"{name}: its Hugging Face metadata, which names the labels, is damaged") from None
    cells, rows = cache(lambda column: arrow.column(column).to_pylist()), range(1, arrow.num_rows + 1)
    return InputTable(name, container, arrow.column_names, rows, cells, class_names=class_names)


def looks_like_json(top: Sequence[str]) -> bool:
    """Whether the first of a file's lines, or most of them, open an object or a list of objects."""
    opens = [bool(_JSON_OPENING.match(line)) for line in top]
    return any(opens[:1]) or sum(opens) > len(opens) / 2


def read_json_table(
    lines: Sequence[str], path: str, is_header: Callable[[Sequence[str]], bool] = lambda _: False
) -> InputTable:
    """Makes a table of JSON objects, on lines or in a list, or of one object that holds rows or columns."""
    numbered = list(_json_objects(lines, path))
    if len(numbered) == 1 and (inside := _rows_inside(numbered[0][1], path, is_header)):
        numbered = list(enumerate(inside, 1))
    numbers, rows = [number for number, _ in numbered], [row for _, row in numbered]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    return InputTable(path, "JSON", keys, numbers, lambda n: [row.get(keys[n], ABSENT) for row in rows])


def _rows_inside(
    whole: dict[str, Any], path: str, is_header: Callable[[Sequence[str]], bool]
) -> list[dict[str, Any]]:
    """The rows that a file's only object holds. There are none if it is an ordinary row itself."""
    lists = [x for x in whole.values() if isinstance(x, list) and x and all(isinstance(y, dict) for y in x)]
    if len(lists) == 1 and not is_header(list(whole)):  # Such as {"name": ..., "samples": [...]}.
        return lists[0]
    if all(isinstance(column, dict) for column in whole.values()):  # pandas' default.
        index = dict.fromkeys(key for column in whole.values() for key in column)
        return [{heading: column.get(key) for heading, column in whole.items()} for key in index]
    if not all(isinstance(column, list) for column in whole.values()):
        return []
    if len({len(column) for column in whole.values()}) > 1:
        raise InputError(f"{path}: its lists {', '.join(map(excerpt, whole))} are not columns of one length")
    return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]


def _json_objects(lines: Sequence[str], path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Parses one object at a time, since `json.loads` would not say in which line each begins."""
    text, decoder = "\n".join(lines), json.JSONDecoder(object_pairs_hook=_without_repeated_keys)
    if opening := re.match(r"\s*\[", text):
        position, gap, end = opening.end(), re.compile(r"[\s,]+"), re.compile(r"[\s,]*\]\s*\Z")
    else:
        position, gap, end = 0, re.compile(r"\s+"), re.compile(r"\s*\Z")
    number, previous_start = 1, 0
    while not end.match(text, position):
        start = between.end() if (between := gap.match(text, position)) else position
        number += text.count("\n", previous_start, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except RecursionError:
            raise InputError(f"{path}:{number}: not valid JSON: it is nested too deeply") from None
        except ValueError as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{path}:{number}: not valid JSON: {cause}") from None
        if not isinstance(value, dict):
            raise InputError(f"{path}:{number}: expected a JSON object, found {excerpt(json.dumps(value))}")
        yield number, value
        previous_start = start


def _without_repeated_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {sys.intern(key): value for key, value in items}  # Interned, so that all rows share their keys.
    if len(record) < len(items):
        raise ValueError("a key stands twice in one object")
    return record
