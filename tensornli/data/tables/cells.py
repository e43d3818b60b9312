"""Splitting the lines of a table into cells, with `csv`. Quotes are syntax in a CSV and text in a TSV."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence

from tensornli.base.errors import InputError
from tensornli.base.files import LONGEST_LINE

NumberedCells = tuple[int, list[str]]  # The number of a row's first line, and its cells.

_QUOTED_TSV_FIELD = re.compile(r'(?<![^\t\n]) *("[^"]*+(?:""[^"]*+)*+") *(?![^\t\n])')


def split_rows(lines: Sequence[str], delimiter: str, path: str, start: int = 0) -> Iterator[NumberedCells]:
    """Splits a table into stripped cells, and leaves out blank rows.

    Args:
        lines: All the lines of the file.
        delimiter: The character between cells.
        path: The file's name, for messages.
        start: How many lines come before the table.

    Yields:
        Each row's line number and cells.
    """
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = lines[start:]
    if delimiter == "\t" and not _is_quoted_tsv(lines):
        reader = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    elif delimiter == " ":
        is_quoted = any(line.startswith('"') and '" "' in line for line in lines[:1])  # As R writes a header.
        spaced = map(_with_single_spaces, lines)
        reader = csv.reader(spaced, delimiter=" ", quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE)
    else:
        ended = (line.rstrip(" ") + "\n" for line in lines)  # A quoted field may hold a line break.
        reader = csv.reader(ended, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = start + 1
    try:
        for cells in reader:
            if any(stripped := list(map(str.strip, cells))):
                yield number, stripped
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{number}: a quote is not closed, or is followed by more text ({error}); "
            'inside a quoted field, write each quote as ""'
        ) from None


def split_loosely(line: str, delimiter: str) -> list[str]:
    """Splits one line at every delimiter and strips quotes, so that any line can be tried as a header."""
    return [cell.strip().strip('"') for cell in line.split(None if delimiter == " " else delimiter)] or [""]


def width_of(cells: Sequence[str]) -> int:
    """Counts a row's cells, but not the empty ones at its end."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def _with_single_spaces(line: str) -> str:
    return " ".join(line.split())


def _is_quoted_tsv(lines: Sequence[str]) -> bool:
    """Says whether a spreadsheet or R put the quotes in this TSV, so that they are not part of its text.

    Every quote must belong to a wholly quoted field, and some field must be more than reported speech.
    """
    text = "\n".join(lines)
    if '"' not in text:
        return False
    unquoted = _QUOTED_TSV_FIELD.sub("", text)
    if '"' in unquoted:
        return False
    fields = _QUOTED_TSV_FIELD.findall(text)
    # Excel quotes exactly the fields with a comma, and any program quotes those with a line break.
    all_needed_quotes = all(("," in field or "\n" in field) and "\t" not in field for field in fields)
    if all_needed_quotes and ("," not in unquoted or all("\n" in field for field in fields)):
        return True
    if any('""' in field[1:-1] or field.startswith('"(') for field in fields):  # An escaped quote, or a tree.
        return True
    return any(map(_quotes_all_but_numbers, lines))


def _quotes_all_but_numbers(line: str) -> bool:
    """Says whether a row has two or more quoted fields and otherwise only numbers, as R writes it."""
    return line.count('"') >= 4 and not _QUOTED_TSV_FIELD.sub("", line).strip("\t -.0123456789")
