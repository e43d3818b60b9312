"""Tables with typed columns: Parquet files, pandas frames, Arrow tables and Hugging Face data sets.

pandas and `datasets` are never imported. pyarrow is slow to load, so only a Parquet file imports it.

Tables in JSON: an object for each row, on lines or in one list, or one object that holds the columns.

Opening a file or a data frame.

Tables whose columns have fixed names, such as a probe or its predictions.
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
from tensornli.io.table import ABSENT, Table, TableOptions, heading_key, position
from tensornli.io.text import PARQUET_START, PathLike, lines_of, open_unpacked

FRAME_NAME = "the data frame"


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


def read_frame(frame: Any) -> Table:
    """Makes a table of a `Frame`. Its rows are numbered from 1."""
    if isinstance(frame, PandasFrame):
        return _from_pandas(frame)
    if isinstance(frame, dict):
        raise InputError(f"the data set has the splits {', '.join(map(str, frame))}; give one of them")
    if hasattr(frame, "with_format"):  # This applies any shuffle or filter, which `frame.data` would not.
        arrow = frame.with_format("arrow")[:].replace_schema_metadata(frame.features.arrow_schema.metadata)
        return _from_arrow(arrow, FRAME_NAME, "Hugging Face data set")
    return _from_arrow(frame, FRAME_NAME, "Arrow table")


def read_parquet(content: bytes, path: str) -> Table:
    """Makes a table of the bytes of a Parquet file. Its rows are numbered from 1."""
    import pyarrow
    from pyarrow import parquet

    try:
        arrow = parquet.ParquetFile(pyarrow.BufferReader(content)).read()
        arrow.validate(full=True)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: damaged Parquet file: {' '.join(str(error).split())}") from None
    return _from_arrow(arrow, path, "Parquet")


def _from_pandas(frame: Any) -> Table:
    if any(frame.index.names):  # Such as labels that were made the index.
        frame = frame.reset_index(allow_duplicates=True)

    @cache
    def cells(column: int) -> list[object]:
        values = frame.iloc[:, column]
        return values.astype(object).where(values.notna(), None).tolist()

    return Table(FRAME_NAME, "pandas frame", list(map(str, frame.columns)), range(1, len(frame) + 1), cells)


def _from_arrow(arrow: Any, name: str, container: str) -> Table:
    cells = cache(lambda column: arrow.column(column).to_pylist())
    rows = range(1, arrow.num_rows + 1)
    return Table(name, container, arrow.column_names, rows, cells, class_names=_class_names(arrow, name))


def _class_names(arrow: Any, name: str) -> dict[str, list[str]]:
    """Reads the names of numbered labels from where Hugging Face keeps them, in the schema's metadata."""
    try:
        metadata = json.loads((arrow.schema.metadata or {}).get(b"huggingface", "{}"))
        features = metadata.get("info", {}).get("features", {})
        classes = {key: each for key, each in features.items() if isinstance(each, dict)}
        return {
            heading: list(map(str, feature["names"]))
            for heading, feature in classes.items()
            if feature.get("_type") == "ClassLabel"
        }
    except (ValueError, AttributeError, KeyError, TypeError):
        raise InputError(f"{name}: its Hugging Face metadata, which names the labels, is damaged") from None


_OPENING = re.compile(r'\s*\[?\s*\{\s*("|$)|\s*\[\s*$')


def looks_like_json(top: Sequence[str]) -> bool:
    """Says whether the first of a file's lines, or most of them, open an object or a list of objects."""
    opens = [bool(_OPENING.match(line)) for line in top]
    return any(opens[:1]) or sum(opens) > len(opens) / 2


def read_json_table(
    lines: Sequence[str], path: str, is_header: Callable[[Sequence[str]], bool] = lambda _: False
) -> Table:
    """Makes a table whose headings are the objects' keys. An object whose keys pass `is_header` is a row."""
    numbered = list(_numbered_values(lines, path))
    for number, value in numbered:
        if not isinstance(value, dict):
            raise InputError(f"{path}:{number}: expected a JSON object, found {excerpt(json.dumps(value))}")
    records, numbers = [value for _, value in numbered], [number for number, _ in numbered]
    if len(records) == 1 and (
        rows := _only_list(records[0], is_header) or _rows_of_one_object(records[0], path)
    ):
        records, numbers = rows, list(range(1, len(rows) + 1))
    keys = list(dict.fromkeys(key for record in records for key in record))
    return Table(path, "JSON", keys, numbers, lambda column: [x.get(keys[column], ABSENT) for x in records])


def _only_list(whole: dict[str, Any], is_header: Callable[[Sequence[str]], bool]) -> list[dict[str, Any]]:
    """Finds the rows of an object such as `{"name": ..., "samples": [...]}`."""
    lists = [x for x in whole.values() if isinstance(x, list) and x and all(isinstance(y, dict) for y in x)]
    return lists[0] if len(lists) == 1 and not is_header(list(whole)) else []


def _rows_of_one_object(whole: dict[str, Any], path: str) -> list[dict[str, Any]]:
    """Lists the rows of pandas' default JSON, or of an object of lists. An ordinary row gives none."""
    if all(isinstance(column, dict) for column in whole.values()):
        index = dict.fromkeys(key for column in whole.values() for key in column)
        return [{heading: column.get(key) for heading, column in whole.items()} for key in index]
    if not all(isinstance(column, list) for column in whole.values()):
        return []
    if len({len(column) for column in whole.values()}) > 1:
        raise InputError(f"{path}: its lists {', '.join(map(excerpt, whole))} are not columns of one length")
    return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]


def _numbered_values(lines: Sequence[str], path: str) -> Iterator[tuple[int, Any]]:
    """Decodes one value at a time, where `json.loads` would not say in which line each begins."""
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
        yield number, value
        previous_start = start


def _without_repeated_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {
        sys.intern(key): value for key, value in items
    }  # Every row would hold its own copy of the keys.
    if len(record) < len(items):
        raise ValueError("a key stands twice in one object")
    return record


_LINES_FOR_DETECTION = 20


def open_source(source: PathLike | Frame, encoding: str, keep_stray_bytes: bool = False) -> Table | list[str]:
    """Opens a source once, so that it may be a pipe.

    Args:
        source: A file, plain or compressed, or a data frame.
        encoding: That of a text file, or the empty string for UTF-8.
        keep_stray_bytes: As for `read_lines`.

    Returns:
        The table of a Parquet file or a data frame, or else the lines of the text.
    """
    if not isinstance(source, str | os.PathLike):
        return read_frame(source)
    with open_unpacked(source, takes_parquet=True) as stream:
        if stream.peek(len(PARQUET_START)).startswith(PARQUET_START):
            return read_parquet(stream.read(), str(source))
        return list(lines_of(stream, source, encoding, keep_stray_bytes=keep_stray_bytes))


def first_lines(lines: Sequence[str]) -> list[str]:
    """Picks the first lines that are not blank, by which a format is recognised."""
    return list(islice(filter(str.strip, lines), _LINES_FOR_DETECTION))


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
