"""Tables in JSON: an object for each row, on lines or in one list, or one object that holds the columns."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tensornli.base.errors import InputError, excerpt
from tensornli.data.tables.table import ABSENT, Table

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
