"""Opening a file or a data frame."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import islice

from tensornli.base.files import PARQUET_START, PathLike, lines_of, open_unpacked
from tensornli.data.tables.frames import Frame, read_frame, read_parquet
from tensornli.data.tables.table import Table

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
