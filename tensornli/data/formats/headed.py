"""Reading the rows of a table that has a header."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensornli.base.errors import InputError
from tensornli.base.wording import plural
from tensornli.data.formats.cells import NumberedCells, split_rows, width_of
from tensornli.data.formats.columns import find_columns, heading_key, other_label_notes
from tensornli.data.formats.file_format import FileRows, TextFile
from tensornli.data.formats.options import DELIMITER_NAMES

_ANNOTATOR = re.compile(r"label\d+")


def read_with_header(file: TextFile, start: int, delimiter: str) -> FileRows:
    """Reads a table whose columns are found by their headings.

    Every row must be as wide as the header, except that it may lack the annotators' columns at its end
    (`label1`, `label2`, ...), as in SNLI. GLUE puts the gold label after those, so there it moves left.

    Args:
        file: The file.
        start: How many lines come before the header.
        delimiter: The character between cells.

    Returns:
        The rows, without any repeats of the header.
    """
    (header_line, header), *body = split_rows(file.lines, delimiter, file.path, start)
    header = header[: width_of(header)]
    columns = find_columns(header, file.reading, f"{file.path}:{header_line}", file.needs_labels)
    width, layout = len(header), f"{DELIMITER_NAMES[delimiter]}-separated"
    label_is_last = columns.label == width - 1
    annotators = _annotators_at_end(header[:-1] if label_is_last else header)
    if _has_row_names(body, width):
        body = [(number, cells[1:]) for number, cells in body]

    rows, repeats = [], 0
    for number, cells in body:
        count = width_of(cells)
        if count == width and _repeats_header(cells, header):
            repeats += 1
            continue
        if count > width or len(cells) < width - annotators:
            hint = "; quote a field that holds the separator" if count > width else ""
            raise InputError(
                f"{file.path}:{number}: expected {width} {layout} columns, as the header "
                f"in line {header_line} has, and found {count}{hint}"
            )
        if annotators:
            if label_is_last and len(cells) > count >= width - annotators:
                raise InputError(
                    f"{file.path}:{number}: {header[-1]} is empty, yet an annotator's column is not; "
                    "if the row was padded, remove its empty cells, or else write - for no label"
                )
            padding = [""] * (width - len(cells))
            cells = [*cells[:-1], *padding, cells[-1]] if label_is_last else [*cells, *padding]
        rows.append(columns.row(number, cells))

    notes = [f"passed over {plural(repeats, 'repeat')} of the header"] if repeats else []
    notes += other_label_notes(header, columns, file.reading)
    description = f"{layout}: {columns.describe(header)}"
    return FileRows(file.path, description, rows, notes, named_columns=True, nli_columns=columns.nli)


def _annotators_at_end(headings: Sequence[str]) -> int:
    count = 0
    while count < len(headings) and _ANNOTATOR.fullmatch(heading_key(headings[-1 - count])):
        count += 1
    return count


def _has_row_names(body: Sequence[NumberedCells], width: int) -> bool:
    """Says whether the rows are numbered in a first column that has no heading, as R writes them."""
    numbered = all(len(cells) == width + 1 and cells[0] == str(n) for n, (_, cells) in enumerate(body, 1))
    return numbered and any(cells[-1] for _, cells in body)


def _repeats_header(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Says whether a row is the header again, as in files that were joined."""
    if len(cells[0]) > len(header[0]) + 1:  # A quick way to rule out most rows.
        return False
    return all(heading_key(cell) == heading_key(name) for cell, name in zip(cells, header, strict=False))
