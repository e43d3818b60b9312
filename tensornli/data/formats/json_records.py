"""JSON with an object for each example: JSON Lines, objects over several lines, or one list."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.columns import Columns, find_columns, other_label_notes
from tensornli.data.formats.file_format import FileFormat, FileRows, Row, TextFile, most_lines_match

_OPENING = r'\s*\[?\s*\{\s*("|$)|\s*\[\s*$'
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_records(file: TextFile) -> FileRows:
    """Makes a row of each object. The keys of the first one with a label serve as a table's headings do."""
    rows: list[Row] = []
    keys: list[str] = []
    columns: Columns | None = None
    for number, record in _numbered_values(file):
        place = f"{file.path}:{number}"
        if not isinstance(record, dict):
            raise InputError(f"{place}: expected a JSON object, found {excerpt(json.dumps(record))}")
        if columns is None or (columns.label is None and list(record) != keys):
            keys = list(record)
            columns = find_columns(keys, file.reading, place, needs_label=False)
        if missing := [keys[n] for n in columns.texts if keys[n] not in record]:
            raise InputError(f"{place}: has no {excerpt(missing[0])}, which the first row has")
        label, split, *texts = (
            "" if n is None else _as_text(record.get(keys[n]), f"{place}: {keys[n]}")
            for n in (columns.label, columns.split, *columns.texts)
        )
        rows.append(Row(number, label, tuple(texts), split))
    if not rows:
        return FileRows(file.path, "JSON", [])
    # Only now is it known whether any object has a label.
    columns = find_columns(keys, file.reading, f"{file.path}:{rows[0].line}", file.needs_labels)
    return FileRows(
        file.path,
        f"JSON: {columns.describe(keys)}",
        rows,
        other_label_notes(keys, columns, file.reading),
        named_columns=True,
        nli_columns=columns.nli,
    )


def _numbered_values(file: TextFile) -> Iterator[tuple[int, Any]]:
    """Decodes one value at a time, where `json.loads` would not say in which line each begins."""
    text, decoder = "\n".join(file.lines), json.JSONDecoder(object_pairs_hook=_without_repeated_keys)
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
            raise InputError(f"{file.path}:{number}: not valid JSON: it is nested too deeply") from None
        except ValueError as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{file.path}:{number}: not valid JSON: {cause}") from None
        yield number, value
        previous_start = start


def _without_repeated_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(items)) < len(items):
        raise ValueError("a key stands twice in one object")
    return record


def _as_text(value: Any, place: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{place}: holds {excerpt(json.dumps(value))}, where a text or a number is needed")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    text = str(value).strip()
    if not text.isascii() and _SURROGATE.search(text):
        raise InputError(f"{place}: holds half of a character's \\u escape")
    return text


def _looks_like_json(lines: Sequence[str]) -> bool:
    return bool(re.match(_OPENING, lines[0])) or most_lines_match(_OPENING)(lines)


JSON = FileFormat(read_records, recognises=_looks_like_json)
