"""Tables: CSV and TSV with named columns, and Bowman's `label⇥tree⇥tree` without."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.cells import cells_of_line, cut, filled
from tensornli.data.formats.columns import (
    Columns,
    is_header,
    named_columns,
    numbered_columns,
    plain,
    rival_labels,
)
from tensornli.data.formats.headerless import check_plain_layout
from tensornli.data.formats.options import DELIMITERS, Reading
from tensornli.data.formats.rows import FileRows, Row

_LOOKED_AT = 30
_NAMES = {mark: name for name, mark in DELIMITERS.items()}
_ANNOTATOR = re.compile(r"label\d+")


def read_table(path: str, lines: Sequence[str], reading: Reading, arity: int | None) -> FileRows:
    """`arity` is given where labels are optional, and says how many sentences a row should have."""
    marks = [DELIMITERS[reading.delimiter]] if reading.delimiter else list(DELIMITERS.values())
    top = list(islice(((n, line) for n, line in enumerate(lines) if line.strip(" \t,;")), _LOOKED_AT))
    for position, (first, line) in enumerate(top):
        mark = max(marks, key=line.count)
        width = filled(cells := cells_of_line(line, mark))
        below = [each for _, each in top[position + 1 :]]
        # One word over wider rows is a title, even if the word is `Sentences` or `Labels`.
        alone = width == 1 and (arity != 1 or any("\t" in each for each in below))
        comment = line.startswith("%") and not all(is_header([each], reading) for each in cells[:2])
        if is_header(cells, reading) and not (alone or comment) and not _is_data(cells, below, mark, reading):
            above = [each for _, each in top[:position] if not each.startswith(("%", "# "))]
            if not any(filled(cells_of_line(each, mark)) >= max(width, 2) for each in above):
                notes = [f"passed over {len(above)} line{'s' * (len(above) > 1)} above the header"] * bool(
                    above
                )
                return _named(path, lines, first, mark if width > 1 else "\t", reading, arity, notes)
    return _unnamed(path, lines, _delimiter([line for _, line in top], marks, arity), reading, arity)


def _is_data(cells: list[str], below: list[str], mark: str, reading: Reading) -> bool:
    """A row such as `<⇥text⇥label` has a heading's words, but its label is no heading."""
    return (not plain(cells[0]) and bool(cells[0])) or (
        not is_header(cells[:1], reading)
        and cells[0] in {cells_of_line(each, mark)[0] for each in below} - {""}
        and cells not in [cells_of_line(each, mark) for each in below]
    )


def _named(
    path: str,
    lines: Sequence[str],
    first: int,
    mark: str,
    reading: Reading,
    arity: int | None,
    notes: list[str],
) -> FileRows:
    (top, header), *body = cut(lines, mark, path, first)
    header = header[: filled(header)]
    columns = named_columns(header, reading, f"{path}:{top}", labelled=arity is None)
    names = list(map(plain, header))
    # SNLI's and GLUE's rows leave out annotators. In GLUE's, the gold label then moves to the left.
    gold_last = columns.label == len(names) - 1
    least = len(names) - gold_last
    while least and _ANNOTATOR.fullmatch(names[least - 1]):
        least -= 1
    ragged, least = least < len(names) - gold_last, least + gold_last
    # R writes row names, and no heading for them.
    counted = all(len(x) == len(names) + 1 and x[0] == str(n) for n, (_, x) in enumerate(body, 1))
    shift = counted and any(cells[-1] for _, cells in body)
    rows, repeats = [], 0
    for number, cells in body:
        cells = cells[shift:]
        count = filled(cells)
        if (
            count == len(names)
            and len(cells[0]) <= len(header[0]) + 1
            and list(map(plain, cells[:count])) == names
        ):
            repeats += 1
            continue
        if count > len(names) or len(cells) < least:
            raise InputError(
                f"{path}:{number}: expected {len(names)} {_NAMES[mark]}-separated columns, as the header "
                f"in line {top} has, and found {count}"
                + "; quote a field that holds the separator"
                * (count > len(names))
            )
        if ragged and gold_last:
            if len(cells) > count >= least:
                raise InputError(
                    f"{path}:{number}: {header[-1]} is empty, yet an annotator's column is not; "
                    "if the row was padded, remove its empty cells, or else write - for no label"
                )
            cells = [*cells[:-1], *[""] * (len(names) - len(cells)), cells[-1]]
        rows.append(_row(number, cells, columns))
    notes += [f"passed over {repeats} repeat{'s' * (repeats > 1)} of the header"] * bool(repeats)
    notes += rival_labels(header, columns, reading)
    used = ", ".join(header[n] for n in (columns.label, *columns.texts) if n is not None)
    return FileRows(path, f"{_NAMES[mark]}-separated: {used}", rows, True, columns.inference, notes)


def _delimiter(top: Sequence[str], marks: Sequence[str], arity: int | None) -> str:
    """A tab if there is one; else the mark that follows the first word of most lines, as it would a label."""
    if len(marks) == 1 or arity == 1 or any("\t" in line for line in top):
        return marks[0]
    after = Counter(
        found[1] for line in top if (found := re.match(r'\s*(?:"[^"]*"|\S[^\s,;|]*)\s*([,;|])', line))
    )
    return after.most_common(1)[0][0] if 2 * after.total() > len(top) else marks[0]


def _unnamed(path: str, lines: Sequence[str], mark: str, reading: Reading, arity: int | None) -> FileRows:
    kept = ["" if line.startswith("%") else line for line in lines]
    body = [(n, cells) for n, cells in cut(kept, mark, path) if not _repeats_a_header(cells, reading)]
    if not body:
        return FileRows(path, "", [])
    usual = Counter(count for _, cells in body if (count := filled(cells)) > 1).most_common(1)
    if not usual and arity != 1:
        raise InputError(
            f"{path}:{body[0][0]}: is in no known layout: it has no columns, and is not JSON, SST or TREC. "
            f"It begins {excerpt(body[0][1][0])}; a line such as label⇥premise⇥hypothesis would do"
        )
    width = usual[0][0] if usual else 1
    if width == 2 and any(filled(cells) == 3 for _, cells in body) and arity is None:
        width = 3
    columns = numbered_columns(width, reading, f"{path}:{body[0][0]}")
    if columns is None:
        columns = Columns(None, tuple(range(width))) if width == arity else Columns(0, (1, 2)[: width - 1])
        check_plain_layout(path, [each for each in body if filled(each[1]) == width], width, columns)
    for number, cells in body:
        if len(cells) < width or filled(cells) > width or filled(cells) == 1 < width:
            order = "label, sentence" if width == 2 else "label, premise, hypothesis" + ", ..." * (width > 3)
            hint = "; without a header, a title or a comment must begin with %" * (
                bool(usual) and filled(cells) == 1
            )
            raise InputError(
                f"{path}:{number}: expected {width} {_NAMES[mark]}-separated columns"
                f"{f' ({order})' * (columns.label == 0)}, found {filled(cells)}{hint}"
            )
    return FileRows(
        path, f"{_NAMES[mark]}-separated, without a header", [_row(*each, columns) for each in body]
    )


def _repeats_a_header(cells: list[str], reading: Reading) -> bool:
    """Files that were joined have one in the middle."""
    return (
        len(cells[0]) > 4
        and len(cells) > 1
        and is_header(cells[:1], reading)
        and is_header(cells[1:2], reading)
    )


def _row(number: int, cells: Sequence[str], columns: Columns) -> Row:
    label, split = ("" if n is None else cells[n] for n in (columns.label, columns.split))
    return Row(number, label, tuple(cells[n] for n in columns.texts), split)
