"""JSON Lines, or one JSON list: an object for each example."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.columns import Columns, named_columns, rival_labels
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rows import FileRows, Row


def read_json_rows(path: str, lines: Sequence[str], reading: Reading, arity: int | None) -> FileRows:
    """The keys of the first object that has a label are looked up as a table's headings are."""
    rows: list[Row] = []
    keys: list[str] = []
    columns: Columns | None = None
    for number, record in _objects(path, lines):
        if not isinstance(record, dict):
            raise InputError(f"{path}:{number}: expected a JSON object, found {excerpt(json.dumps(record))}")
        if columns is None or (columns.label is None and list(record) != keys):
            keys = list(record)
            columns = named_columns(keys, reading, f"{path}:{number}", labelled=False)
        if missing := [keys[n] for n in columns.texts if keys[n] not in record]:
            raise InputError(f"{path}:{number}: has no {excerpt(missing[0])}, which the first row has")
        label, split, *texts = (
            "" if n is None else _text(record.get(keys[n]), f"{path}:{number}: {keys[n]}")
            for n in (columns.label, columns.split, *columns.texts)
        )
        rows.append(Row(number, label, tuple(texts), split))
    if columns is None:
        return FileRows(path, "JSON", [])
    named_columns(keys, reading, f"{path}:{rows[0].line}", labelled=arity is None)
    used = ", ".join(keys[n] for n in (columns.label, *columns.texts) if n is not None)
    return FileRows(
        path, f"JSON: {used}", rows, True, columns.inference, rival_labels(keys, columns, reading)
    )


def _objects(path: str, lines: Sequence[str]) -> Iterator[tuple[int, Any]]:
    """Each value with its line, whether they stand one to a line, over several, or in a list."""
    text, decoder = "\n".join(lines).strip(" \t"), json.JSONDecoder(object_pairs_hook=_unique)
    in_a_list = text.lstrip().startswith("[")
    at = text.index("[") + 1 if in_a_list else 0
    line, counted = 1, 0
    while True:
        while at < len(text) and (text[at].isspace() or (in_a_list and text[at] == ",")):
            at += 1
        line, counted = line + text.count("\n", counted, at), at
        if (in_a_list and text[at : at + 1] == "]" and not text[at + 1 :].strip()) or (
            at == len(text) and not in_a_list
        ):
            return
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause = (
                "it is nested too deeply"
                if isinstance(error, RecursionError)
                else getattr(error, "msg", error)
            )
            raise InputError(f"{path}:{line}: not valid JSON: {cause}") from None
        yield line, value


def _unique(items: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(items)) < len(items):
        raise ValueError("a key stands twice in one object")
    return record


def _text(value: Any, place: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{place}: holds {excerpt(json.dumps(value))}, where a text or a number is needed")
    text = "" if value is None or value != value else str(value).strip()
    if not text.isascii() and any("\ud800" <= each <= "\udfff" for each in text):
        raise InputError(f"{place}: holds half of a character's \\u escape")
    return text
