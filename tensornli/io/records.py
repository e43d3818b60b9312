"""Reads a table in any container: CSV, TSV, JSON, Parquet, or a frame of pandas, Arrow or Hugging Face.

pandas and `datasets` are never imported. pyarrow is slow to load, so only a Parquet file imports it.
"""

import csv
import json
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, takewhile
from typing import Any, NamedTuple, Protocol, runtime_checkable

from tensornli.errors import DataWarning, InputError, excerpt, plural
from tensornli.io.table import (
    ABSENT,
    DELIMITERS,
    InputTable,
    LayoutError,
    TableOptions,
    heading_key,
    is_numbering,
)
from tensornli.io.text import LONGEST_LINE, PARQUET_START, PathLike, lines_of, open_unpacked, preview

FRAME_NAME = "the data frame"
NumberedCells = tuple[int, list[str]]  # The number of a row's first line, and its cells.

_LINES_FOR_DETECTION = 20
_JSON_OPENING = re.compile(r'\s*\[?\s*\{\s*("|$)|\s*\[\s*$')
_LINES_SEARCHED = 30  # For a header, not counting blank ones.
_DELIMITER_NAMES = {character: name for name, character in DELIMITERS.items()}
_DELIMITER_AFTER_FIRST_WORD = re.compile(r'\s*(?:"[^"]*"|\S[^\s,;|]*)\s*([,;|])')
_QUOTED_TSV_FIELD = re.compile(r'(?<![^\t\n]) *("[^"]*+(?:""[^"]*+)*+") *(?![^\t\n])')
_ANNOTATOR = re.compile(r"label\d+")


@runtime_checkable
class PandasFrame(Protocol):
    """A `pandas.DataFrame`."""

    columns: Any
    iloc: Any


@runtime_checkable
class ArrowFrame(Protocol):
    """A `datasets.Dataset` or a `pyarrow.Table`."""

    column_names: Any
    num_rows: Any


Frame = PandasFrame | ArrowFrame


def open_source(
    source: PathLike | Frame, encoding: str | Callable[[list[str]], str]
) -> InputTable | list[str]:
    """Returns the table of a frame or a Parquet file, or else a file's lines. A file may be a pipe.

    `encoding` is a name, or a function that finds the name from a preview of the first lines.
    """
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source)
    with open_unpacked(source, takes_parquet=True) as stream:
        start = stream.peek()
        if start.startswith(PARQUET_START):
            return _from_parquet(stream.read(), str(source))
        if callable(encoding):
            encoding = encoding(preview(start).splitlines())
        return list(lines_of(stream, source, encoding))


def first_lines(lines: Sequence[str]) -> list[str]:
    """The first lines that are not blank, by which a format is recognised."""
    return list(islice(filter(str.strip, lines), _LINES_FOR_DETECTION))


def read_records(source: PathLike | Frame, options: TableOptions, headings: Collection[str]) -> InputTable:
    """Reads a table whose columns have fixed names. A line that has one of `headings` is its header."""

    def is_header(cells: Sequence[str]) -> bool:
        return any(heading_key(cell) in headings for cell in cells)

    content = open_source(source, options.encoding)
    if isinstance(content, InputTable):
        table = content
    elif not first_lines(content):
        raise InputError(f"{source}: is empty")
    elif looks_like_json(first_lines(content := _without_fence(content))):
        table = read_json_table(content, str(source), is_header)
    else:
        table = read_delimited(content, str(source), options, Expected(is_header, least_width=2))
    if not table.lines:
        raise InputError(f"{table.name}: has no rows")
    for note in table.notes:
        warnings.warn(f"{table.name}: {note}", DataWarning, stacklevel=2)
    return table


def _without_fence(lines: list[str]) -> list[str]:
    """Blanks the Markdown fence that a chat model puts round a table."""
    filled = [n for n, line in enumerate(lines) if line.strip()]
    first, last = filled[0], filled[-1]
    is_fenced = first < last and lines[first].lstrip().startswith("```") and lines[last].strip() == "```"
    return ["" if n in (first, last) else line for n, line in enumerate(lines)] if is_fenced else lines


def with_paths(table: InputTable, names: Sequence[str]) -> InputTable:
    """Adds a column for each name that is a dotted path into nested cells, such as `choices.0.text`."""
    added: dict[str, list[object]] = {}
    for name in names:
        first, *steps = name.split(".")
        if steps and heading_key(name) not in table.keys:
            added[name] = [_follow(cell, steps) for cell in table.cells(table.position(first))]
            if all(cell is None for cell in added[name]):
                path = excerpt(name, 200)
                raise InputError(f"{table.place}: no row has anything at {path}; write as in a.0.b")
    columns = list(added.values())
    return replace(
        table,
        headings=[*table.headings, *added],
        cells=lambda n: table.cells(n) if n < table.width else columns[n - table.width],
    )


def _follow(cell: Any, steps: Sequence[str]) -> object:
    """The value at a path, or `None` where a row lacks it, as that of a failed request does."""
    try:
        for step in steps:
            if isinstance(cell, str):
                return None
            cell = cell[step] if isinstance(cell, Mapping) else cell[int(step)]
    except (LookupError, TypeError, ValueError):
        return None
    return cell


def _from_frame(frame: Any) -> InputTable:
    if isinstance(frame, PandasFrame):
        return _from_pandas(frame)
    if isinstance(frame, dict):
        raise InputError(f"the data set has the splits {', '.join(map(str, frame))}; give one of them")
    if hasattr(frame, "with_format"):  # This applies any shuffle or filter, which `frame.data` would not.
        arrow = frame.with_format("arrow")[:].replace_schema_metadata(frame.features.arrow_schema.metadata)
        return _from_arrow(arrow, FRAME_NAME, "Hugging Face data set")
    return _from_arrow(frame, FRAME_NAME, "Arrow table")


def _from_pandas(frame: Any) -> InputTable:
    if any(frame.index.names):  # Such as labels that were made the index.
        frame = frame.reset_index(allow_duplicates=True)

    @cache
    def cells(column: int) -> list[object]:
        values = frame.iloc[:, column]
        return values.astype(object).where(values.notna(), None).tolist()

    headings = list(map(str, frame.columns))
    return InputTable(FRAME_NAME, "pandas frame", headings, range(1, len(frame) + 1), cells)


def _from_parquet(content: bytes, path: str) -> InputTable:
    import pyarrow
    from pyarrow import parquet

    try:
        arrow = parquet.ParquetFile(pyarrow.BufferReader(content)).read()
        arrow.validate(full=True)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: damaged Parquet file: {' '.join(str(error).split())}") from None
    return _from_arrow(arrow, path, "Parquet")


def _from_arrow(arrow: Any, name: str, container: str) -> InputTable:
    """Hugging Face keeps the names of numbered labels in the schema's metadata."""
    try:
        metadata = json.loads((arrow.schema.metadata or {}).get(b"huggingface", "{}"))
        class_names = {
            heading: list(map(str, feature["names"]))
            for heading, feature in metadata.get("info", {}).get("features", {}).items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (ValueError, AttributeError, KeyError, TypeError):
        raise InputError(f"{name}: its Hugging Face metadata, which names the labels, is damaged") from None
    cells, rows = cache(lambda column: arrow.column(column).to_pylist()), range(1, arrow.num_rows + 1)
    return InputTable(name, container, arrow.column_names, rows, cells, class_names=class_names)


# JSON.


def looks_like_json(top: Sequence[str]) -> bool:
    """Whether the first of a file's lines, or most of them, open an object or a list of objects."""
    opens = [bool(_JSON_OPENING.match(line)) for line in top]
    return any(opens[:1]) or sum(opens) > len(opens) / 2


def read_json_table(
    lines: Sequence[str], path: str, is_header: Callable[[Sequence[str]], bool] = lambda _: False
) -> InputTable:
    """Makes a table of JSON objects, on lines or in a list, or of one object that holds rows or columns."""
    numbered = list(_json_objects(lines, path))
    if len(numbered) == 1 and (inside := _rows_inside(numbered[0][1], path, is_header)):
        numbered = list(enumerate(inside, 1))
    numbers, rows = [number for number, _ in numbered], [row for _, row in numbered]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    return InputTable(path, "JSON", keys, numbers, lambda n: [row.get(keys[n], ABSENT) for row in rows])


def _rows_inside(
    whole: dict[str, Any], path: str, is_header: Callable[[Sequence[str]], bool]
) -> list[dict[str, Any]]:
    """The rows that a file's only object holds. There are none if it is an ordinary row itself."""
    lists = [x for x in whole.values() if isinstance(x, list) and x and all(isinstance(y, dict) for y in x)]
    if len(lists) == 1 and not is_header(list(whole)):  # Such as {"name": ..., "samples": [...]}.
        return lists[0]
    if all(isinstance(column, dict) for column in whole.values()):  # pandas' default.
        index = dict.fromkeys(key for column in whole.values() for key in column)
        return [{heading: column.get(key) for heading, column in whole.items()} for key in index]
    if not all(isinstance(column, list) for column in whole.values()):
        return []
    if len({len(column) for column in whole.values()}) > 1:
        raise InputError(f"{path}: its lists {', '.join(map(excerpt, whole))} are not columns of one length")
    return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]


def _json_objects(lines: Sequence[str], path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Parses one object at a time, since `json.loads` would not say in which line each begins."""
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
        if not isinstance(value, dict):
            raise InputError(f"{path}:{number}: expected a JSON object, found {excerpt(json.dumps(value))}")
        yield number, value
        previous_start = start


def _without_repeated_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {sys.intern(key): value for key, value in items}  # Interned, so that all rows share their keys.
    if len(record) < len(items):
        raise ValueError("a key stands twice in one object")
    return record


# Delimited text, such as CSV and TSV: finding the delimiter and the header, and checking the rows.


class Expected(NamedTuple):
    """What a caller knows of its tables."""

    is_header: Callable[[Sequence[str]], bool]  # Whether some cells are headings that it knows.
    least_width: int
    # Whether the cells are single words and numbers. Then spaces may separate the columns too, and the
    # rows may differ in width where that cannot shift a column.
    of_words: bool = False


def read_delimited(lines: Sequence[str], path: str, options: TableOptions, expected: Expected) -> InputTable:
    """Makes a table of some lines, without its title. If it has no header, `%` starts a comment."""
    delimiters = [DELIMITERS[options.delimiter]] if options.delimiter else list(DELIMITERS.values())
    if not (options.delimiter or expected.of_words):
        delimiters.remove(" ")
    indices = list(islice((n for n, line in enumerate(lines) if line.strip(" \t,;\xa0")), _LINES_SEARCHED))
    top = [lines[index] for index in indices]
    asked = {heading_key(name) for name in (*options.text_names, options.label_column) if not name.isdigit()}

    def is_header(cells: Sequence[str]) -> bool:
        return not (asked - {""}).isdisjoint(map(heading_key, cells)) or expected.is_header(cells)

    for at, line in enumerate(top):
        in_line = [each for each in delimiters if each in line and each != " "]
        delimiter = max(in_line, key=line.count) if in_line else delimiters[-1]
        above = [each for each in top[:at] if not each.startswith(("%", "# "))]
        if _heads_table(line, delimiter, above, top[at + 1 :], expected._replace(is_header=is_header)):
            if _width(_split_loosely(line, delimiter)) == 1:
                delimiter = "\t"  # The commas in a single column of sentences are text.
            header, *rows = _split_rows(lines, delimiter, path, indices[at])
            table = _with_header(path, header, rows, delimiter, expected)
            if above:
                table.notes.insert(0, f"passed over {plural(len(above), 'line')} above the header")
            return table

    delimiter = _find_delimiter([line for line in top if not line.startswith("%")], delimiters, expected)
    rows = list(_split_rows(["" if line.startswith("%") else line for line in lines], delimiter, path))
    return _without_header(path, rows, delimiter, expected)


def _heads_table(
    line: str, delimiter: str, above: Sequence[str], below: Sequence[str], expected: Expected
) -> bool:
    """Whether a line has known headings, and is not a title, a comment or a row that happens to have them."""
    cells, is_header = _split_loosely(line, delimiter), expected.is_header
    if not is_header(cells):
        return False
    width, first = _width(cells), cells[0]
    is_title = width == 1 and (expected.least_width > 1 or any("\t" in each for each in below))
    is_comment = line.startswith("%") and not all(is_header([cell]) for cell in cells[:2])
    widths_above = [_width(_split_loosely(each, delimiter)) for each in above]
    follows_rows = delimiter != " " and max(widths_above, default=0) >= max(width, 2)
    # A row such as `<⇥text⇥label` begins with a label, which is a symbol or a word that recurs.
    rows_below = [_split_loosely(each, delimiter) for each in below]
    recurs = any(row[0] == first for row in rows_below) and cells not in rows_below and not is_header([first])
    begins_with_label = bool(first) and (recurs or not heading_key(first))
    return not (is_title or is_comment or follows_rows or begins_with_label)


def _find_delimiter(top: Sequence[str], delimiters: Sequence[str], expected: Expected) -> str:
    """Picks the delimiter of a table without a header."""
    if len(delimiters) == 1 or expected.least_width == 1:
        return delimiters[0]
    if any("\t" in line for line in top) and not expected.of_words:
        return "\t"
    # Sentences have commas of their own, so the character after each line's first word comes first.
    after_word = Counter(found[1] for line in top if (found := _DELIMITER_AFTER_FIRST_WORD.match(line)))
    likely = [after_word.most_common(1)[0][0]] if after_word.total() > len(top) / 2 else []
    for delimiter in (*likely, *delimiters):
        wide_enough = [line for line in top if line.count(delimiter) + 1 >= expected.least_width]
        if len(wide_enough) >= len(top) / 2:
            return delimiter
    return " " if expected.of_words else "\t"


def _split_loosely(line: str, delimiter: str) -> list[str]:
    """Splits one line at every delimiter and strips quotes, so that any line can be tried as a header."""
    return [cell.strip().strip('"') for cell in line.split(None if delimiter == " " else delimiter)] or [""]


def _split_rows(lines: Sequence[str], delimiter: str, path: str, start: int = 0) -> Iterator[NumberedCells]:
    """Splits the lines from `start` on into stripped cells, and leaves out blank rows."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = lines[start:]
    if delimiter == "\t" and not _is_quoted_tsv(lines):
        reader = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    elif delimiter == " ":
        is_quoted = any(line.startswith('"') and '" "' in line for line in lines[:1])  # As R writes a header.
        spaced = (" ".join(line.split()) for line in lines)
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


def _is_quoted_tsv(lines: Sequence[str]) -> bool:
    """Whether a spreadsheet or R put the quotes in this TSV. In most TSVs, quotes are part of the text.

    Every quote must belong to a wholly quoted field, and some field must be more than reported speech.
    """
    text = "\n".join(lines)
    if '"' not in text or '"' in (unquoted := _QUOTED_TSV_FIELD.sub("", text)):
        return False
    fields = _QUOTED_TSV_FIELD.findall(text)
    # Excel quotes exactly the fields with a comma, and any program quotes those with a line break.
    all_needed_quotes = all(("," in field or "\n" in field) and "\t" not in field for field in fields)
    if all_needed_quotes and ("," not in unquoted or all("\n" in field for field in fields)):
        return True
    if any('""' in field[1:-1] or field.startswith('"(') for field in fields):  # An escaped quote, or a tree.
        return True
    # R quotes every field of a row but its numbers.
    quoted_twice = (line for line in lines if line.count('"') >= 4)
    return any(not _QUOTED_TSV_FIELD.sub("", line).strip("\t -.0123456789") for line in quoted_twice)


def _width(cells: Sequence[str]) -> int:
    """Counts a row's cells, but not the empty ones at its end."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def _with_header(
    path: str, header: NumberedCells, rows: list[NumberedCells], delimiter: str, expected: Expected
) -> InputTable:
    header_line, headings = header[0], header[1][: _width(header[1])]
    if _has_row_names(rows, len(headings)):
        rows = [(number, cells[1:]) for number, cells in rows]
    kept = [row for row in rows if not _repeats_header(row[1], headings)]
    _pad_missing_annotators(path, headings, kept)
    table = _checked_table(path, (header_line, headings), kept, delimiter, expected)
    if repeats := len(rows) - len(kept):
        table.notes.append(f"passed over {plural(repeats, 'repeat')} of the header")
    return table


def _has_row_names(rows: Sequence[NumberedCells], width: int) -> bool:
    """Whether the rows are numbered in a first column that has no heading, as R writes them."""
    numbered = all(len(cells) == width + 1 and cells[0] == str(n) for n, (_, cells) in enumerate(rows, 1))
    return numbered and any(cells[-1] for _, cells in rows)


def _repeats_header(cells: Sequence[str], headings: Sequence[str]) -> bool:
    """Whether a row is the header again, as in files that were joined."""
    if len(cells[0]) > len(headings[0]) + 1 or _width(cells) != len(headings):  # This rules out most rows.
        return False
    return all(heading_key(cell) == heading_key(name) for cell, name in zip(cells, headings, strict=False))


def _pad_missing_annotators(path: str, headings: Sequence[str], rows: Sequence[NumberedCells]) -> None:
    """Fills in rows that lack some annotators' columns (`label1`, `label2`, ...) at their end, as in SNLI.

    GLUE puts the gold label after those columns, so in its short rows that label has moved left.
    """
    keys, width = list(map(heading_key, headings)), len(headings)
    label_is_last = keys[-1].endswith("label")
    annotators = len(list(takewhile(_ANNOTATOR.fullmatch, reversed(keys[:-1] if label_is_last else keys))))
    for number, cells in rows if annotators else ():
        if label_is_last and len(cells) > _width(cells) >= width - annotators and _width(cells) < width:
            raise InputError(
                f"{path}:{number}: {headings[-1]} is empty, yet an annotator's column is not; "
                "if the row was padded, remove its empty cells, or else write - for no label"
            )
        if len(cells) >= width - annotators:
            gap = len(cells) - 1 if label_is_last else len(cells)
            cells[gap:gap] = [""] * (width - len(cells))


def _without_header(path: str, rows: list[NumberedCells], delimiter: str, expected: Expected) -> InputTable:
    def is_header_of_joined_file(cells: Sequence[str]) -> bool:
        return len(cells) > 1 and len(cells[0]) > 4 and all(expected.is_header([x]) for x in cells[:2])

    rows = [row for row in rows if not is_header_of_joined_file(row[1])]
    widths = [_width(cells) for _, cells in rows]
    width, start = _usual_width(widths, delimiter, expected), 0
    # A title is one cell, unless spaces separate the cells.
    while start < len(rows) and widths[start] != width and (widths[start] == 1 or delimiter == " "):
        start += 1
    notes = [f"took line {number} for a title: {excerpt(' '.join(x))}" for number, x in rows[:start]]
    if len(rows) > start + 1 and is_numbering(rows[start][1]) and any(map(str.isalpha, "".join(rows[-1][1]))):
        start += 1
    table = _checked_table(path, (0, [""] * width), rows[start:], delimiter, expected)
    table.notes += notes if len(notes) <= 3 else [f"took the first {len(notes):,} lines for a title"]
    return table


def _usual_width(widths: Sequence[int], delimiter: str, expected: Expected) -> int:
    """The commonest width of the rows that have more than one cell, or 1 if none has."""
    counts = Counter(width for width in widths if width > 1)
    counts = Counter({n: count for n, count in counts.items() if n >= expected.least_width}) or counts
    if not counts:
        return 1
    if expected.of_words and delimiter != " ":
        return next(iter(counts))  # Later rows may leave cells out, such as those of absent raters.
    ((usual, _),) = counts.most_common(1)
    return 3 if usual == 2 and 3 in counts else usual  # One labelled pair shows that the others lack a text.


def _checked_table(
    path: str, header: NumberedCells, rows: Sequence[NumberedCells], delimiter: str, expected: Expected
) -> InputTable:
    """Makes the table, or raises at the first row of another width."""
    header_line, headings = header
    width, kind = len(headings), f"{_DELIMITER_NAMES[delimiter]}-separated"
    may_be_short = expected.of_words and delimiter != " "
    # Single ratings may follow in any number. After a comma, a surplus cell may be half of a number.
    may_be_long = expected.of_words and delimiter != "," and (delimiter != " " or header_line > 0)
    for number, cells in rows:
        if len(cells) < width and may_be_short and len(cells) > 1:
            cells.extend([""] * (width - len(cells)))
        if len(cells) < width or (len(cells) > width and _width(cells) > width and not may_be_long):
            model = f"the header in line {header_line} has" if header_line else "other rows have"
            fix = "put tabs around phrases" if delimiter == " " else "quote a field that holds the separator"
            found = f"{_width(cells)}; {fix}" if len(cells) > width else _width(cells)
            raise LayoutError(
                f"{path}:{number}: expected {width} {kind} columns, as {model}, and found {found}"
            )
    lines = [number for number, _ in rows]
    return InputTable(path, kind, headings, lines, lambda n: [cells[n] for _, cells in rows], header_line)
