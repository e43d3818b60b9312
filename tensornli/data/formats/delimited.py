"""Tables, such as CSV and TSV. This module looks for the header; `headed` or `headerless` reads the rows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from tensornli.base.wording import plural
from tensornli.data.formats.cells import split_loosely, width_of
from tensornli.data.formats.columns import has_known_headings, heading_key
from tensornli.data.formats.file_format import FileFormat, FileRows, TextFile
from tensornli.data.formats.headed import read_with_header
from tensornli.data.formats.headerless import read_without_header
from tensornli.data.formats.options import Reading

_LINES_SEARCHED = 30  # For a header, not counting blank ones.


def read_table(file: TextFile) -> FileRows:
    """Reads a table by its header if it has one, passing over any title above that."""
    not_blank = (index for index, line in enumerate(file.lines) if line.strip(" \t,;"))
    indices = list(islice(not_blank, _LINES_SEARCHED))
    top = [file.lines[index] for index in indices]
    for position, line in enumerate(top):
        delimiter = max(file.reading.delimiters, key=line.count)
        above = [each for each in top[:position] if not each.startswith(("%", "# "))]
        if _is_header(line, delimiter, above, top[position + 1 :], file):
            one_column = width_of(split_loosely(line, delimiter)) <= 1
            found = read_with_header(file, indices[position], "\t" if one_column else delimiter)
            if above:
                found.notes.insert(0, f"passed over {plural(len(above), 'line')} above the header")
            return found
    return read_without_header(file, top)


def _is_header(line: str, delimiter: str, above: Sequence[str], below: Sequence[str], file: TextFile) -> bool:
    """Says whether a line with known headings is the header, and not a title, a comment or an example."""
    cells = split_loosely(line, delimiter)
    if not has_known_headings(cells, file.reading):
        return False
    width = width_of(cells)
    # One word is a title, even if it is `Sentences`, unless it heads a column of sentences to predict.
    is_title = width == 1 and (file.arity != 1 or any("\t" in each for each in below))
    is_comment = line.startswith("%") and not all(has_known_headings([x], file.reading) for x in cells[:2])
    follows_rows = any(width_of(split_loosely(each, delimiter)) >= max(width, 2) for each in above)
    rows_below = [split_loosely(each, delimiter) for each in below]
    return not (is_title or is_comment or follows_rows or _is_example(cells, rows_below, file.reading))


def _is_example(cells: list[str], rows_below: Sequence[list[str]], reading: Reading) -> bool:
    """Says whether a row such as `<⇥text⇥label` begins with a label: a symbol, or a word that recurs."""
    first = cells[0]
    if not first:
        return False
    if not heading_key(first):
        return True
    recurs = any(row[0] == first for row in rows_below)
    is_repeated_header = cells in rows_below
    return recurs and not is_repeated_header and not has_known_headings([first], reading)


TABLE = FileFormat(read_table)
