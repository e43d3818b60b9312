"""From a file of any format to its rows."""

from __future__ import annotations

import pkgutil
from collections.abc import Sequence

from tensornli.base.files import PathLike, has_stray_bytes, wrong_encoding
from tensornli.data.formats.file_format import FileFormat, FileRows, TextFile
from tensornli.data.formats.format_table import DEFAULT_FORMAT, FORMATS
from tensornli.data.formats.options import Reading
from tensornli.data.formats.table_formats import rows_of_table
from tensornli.data.tables.frames import Frame
from tensornli.data.tables.opening import first_lines, open_source
from tensornli.data.tables.table import Table

_STRAY_BYTES_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


def read_rows(source: PathLike | Frame, reading: Reading, arity: int | None) -> FileRows:
    """Reads a file in the format that `reading` names, or else in the one that its content shows.

    Args:
        source: The file, or a data frame.
        reading: The user's options.
        arity: For a file to predict, the number of sentences that the model takes. Otherwise `None`.

    Returns:
        The file's rows, as text.
    """
    content = open_source(source, reading.encoding, keep_stray_bytes=True)
    if isinstance(content, Table):
        return rows_of_table(content, reading, arity)
    path, lines, notes = str(source), content, []
    detected = _detect_format(lines)
    if stray := next((number for number, line in enumerate(lines, 1) if has_stray_bytes(line)), None):
        if reading.encoding or not detected.has_latin_1_bytes:
            raise wrong_encoding(f"{path}:{stray}", reading.encoding)
        notes = _mixed_encoding_notes(lines, stray)
        lines = [line.translate(_STRAY_BYTES_AS_LATIN_1) for line in lines]
    chosen = _load_format(reading.format) if reading.format else detected
    found = chosen.read(TextFile(path, lines, reading, arity))
    found.notes += notes
    return found


def _load_format(name: str) -> FileFormat:
    return pkgutil.resolve_name(FORMATS[name])


def _detect_format(lines: Sequence[str]) -> FileFormat:
    top = first_lines(lines)
    for candidate in map(_load_format, FORMATS):
        if top and candidate.recognises and candidate.recognises(top):
            return candidate
    return _load_format(DEFAULT_FORMAT)


def _mixed_encoding_notes(lines: Sequence[str], stray: int) -> list[str]:
    """Warns of UTF-8 beside Latin-1, since two Latin-1 characters can be valid UTF-8 by chance."""
    for number, line in enumerate(lines, 1):
        if not line.isascii() and not all(each.isascii() or has_stray_bytes(each) for each in line):
            return [
                f"read line {stray} as Latin-1 and line {number} as UTF-8; "
                "if the whole file is Latin-1, pass --encoding=latin-1"
            ]
    return []
