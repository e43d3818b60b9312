"""Cutting lines into cells. Quotes are syntax in a CSV and text in a TSV."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence

from tensornli.base.errors import InputError
from tensornli.base.files import LONGEST_LINE

Cells = tuple[int, list[str]]

_QUOTED = re.compile(r'(?<![^\t\n]) *("[^"]*+(?:""[^"]*+)*+") *(?![^\t\n])')  # A whole field.


def cells_of_line(line: str, delimiter: str) -> list[str]:
    """A forgiving cut of one line, to recognise a header by."""
    return [cell.strip().strip('"') for cell in line.split(delimiter)]


def cut(lines: Sequence[str], delimiter: str, path: str, first: int = 0) -> Iterator[Cells]:
    """The line number and the cells of each row that is not blank, from the line of index `first` on."""
    if delimiter == "\t" and not _quoted_by_a_program(lines[first:]):
        rows: Iterator[Cells] = ((n, line.split("\t")) for n, line in enumerate(lines[first:], first + 1))
    else:
        rows = _read_csv(lines, delimiter, path, first)
    for number, cells in rows:
        if any(cells := [cell.strip() for cell in cells]):
            yield number, cells


def filled(cells: Sequence[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def _quoted_by_a_program(lines: Sequence[str]) -> bool:
    """Whether a spreadsheet or R saved this TSV: no quote is out of place, and some cannot be speech."""
    text = "\n".join(lines)
    if '"' not in text or '"' in _QUOTED.sub("", text):
        return False
    quoted = _QUOTED.findall(text)
    whole_row = any(
        line.count('"') > 3 and not _QUOTED.sub("", line).strip("\t -.0123456789") for line in lines
    )
    # Excel quotes just the fields with a comma, and any program those with a line break.
    needed = all(("," in cell or "\n" in cell) and "\t" not in cell for cell in quoted)
    if needed and ("," not in _QUOTED.sub("", text) or all("\n" in cell for cell in quoted)):
        return True
    return whole_row or any('""' in cell[1:-1] or cell.startswith('"(') for cell in quoted)


def _read_csv(lines: Sequence[str], delimiter: str, path: str, first: int) -> Iterator[Cells]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    reader = csv.reader(
        (line.rstrip(" ") + "\n" for line in lines[first:]),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=True,
    )
    number = first + 1
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{number}: a quote is not closed, or is followed by more text ({error}); "
            'inside a quoted field, write each quote as ""'
        ) from None
