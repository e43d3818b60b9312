"""Telling a file's layout from its content, and the layouts that have one example a line."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import NotTextError, read_lines
from tensornli.data.formats.delimited import read_table
from tensornli.data.formats.json_records import read_json_rows
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rows import FileRows, Row

SST = "SST trees"

_QUESTION = re.compile(r"\s*([A-Za-z]{2,6}):([A-Za-z]+)\s+(\S.*)")
_SIGNS = {
    "json": re.compile(r'\s*\[?\s*\{\s*("|$)|\s*\[\s*$'),
    "sst": re.compile(r"\s*\(\s*[\d-]\s+\([^\t]*$|\s*\(\d\s[^\t()]+\)\s*$"),
    "trec": re.compile(r"\s*(?i:ABBR|DESC|ENTY|HUM|LOC|NUM):[A-Za-z]+\s"),
}


def read_rows(path: str, reading: Reading, arity: int | None) -> FileRows:
    """The rows of a file of any layout."""
    lines = _lines(path, reading)
    layout = reading.format or _layout(lines)
    if layout == "json":
        return read_json_rows(path, lines, reading, arity)
    if layout == "table":
        return read_table(path, lines, reading, arity)
    numbered = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    if layout == "documents":
        source = Path(path).name.removesuffix(".gz").removesuffix(".txt")
        return FileRows(
            path, "documents, labelled by file", [Row(n, source, (line,)) for n, line in numbered], plain=True
        )
    if layout in ("sst", "text"):
        return FileRows(
            path, SST if layout == "sst" else "text", [Row(n, "", (line,)) for n, line in numbered]
        )
    rows = []
    for number, line in numbered:
        if not (found := _QUESTION.fullmatch(line)):
            raise InputError(
                f"{path}:{number}: expected a TREC line, as in NUM:dist How far...; found {excerpt(line)}"
            )
        rows.append(Row(number, f"{found[1]}:{found[2]}" if layout == "trec_fine" else found[1], (found[3],)))
    return FileRows(path, "TREC questions", rows)


def _lines(path: str, reading: Reading) -> list[str]:
    try:
        return read_lines(path, reading.encoding)
    except NotTextError:
        with contextlib.suppress(InputError):  # TREC's training file is published in Latin-1.
            if not reading.encoding and _layout(lines := read_lines(path, "latin-1")) == "trec":
                return lines
        raise


def _layout(lines: Sequence[str]) -> str:
    top = list(islice(filter(str.strip, lines), 20))
    if top and _SIGNS["json"].match(top[0]):
        return "json"
    return next(
        (name for name, sign in _SIGNS.items() if 2 * sum(map(bool, map(sign.match, top))) > len(top)),
        "table",
    )
