"""Reading a table without a header, such as Bowman's `label⇥tree⇥tree`.

Unless the user numbers the columns, the label is the first and the sentences follow. Any table can be
read so, and most would be misread, so the checks here refuse those that seem to be laid out otherwise.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.cells import NumberedCells, split_rows, width_of
from tensornli.data.formats.columns import NAMING_ADVICE, Columns, has_known_headings, numbered_columns
from tensornli.data.formats.file_format import FileRows, TextFile
from tensornli.data.formats.options import DELIMITER_NAMES, Reading
from tensornli.data.formats.sentences import hold_trees
from tensornli.logic.relations import RELATIONS

_NUMBERING_ADVICE = "give the columns a header, or number them with --label_column=N and --text_columns=N[,N]"
_DELIMITER_AFTER_LABEL = re.compile(r'\s*(?:"[^"]*"|\S[^\s,;|]*)\s*([,;|])')
_POSSIBLE_HEADING = re.compile(r"[^\W\d][\w.-]{,20}( \w{1,12})?")
_ROWS_SAMPLED = 1000


def read_without_header(file: TextFile, top: Sequence[str]) -> FileRows:
    """Reads a table by the positions of its columns. A line that begins with `%` is a comment.

    Args:
        file: The file.
        top: Its first lines that are not blank, which show the delimiter.

    Returns:
        The rows.
    """
    delimiter = _find_delimiter(top, file)
    lines = ["" if line.startswith("%") else line for line in file.lines]
    body = [row for row in split_rows(lines, delimiter, file.path) if not _is_header(row[1], file.reading)]
    if not body:
        return FileRows(file.path, "", [])
    widths = [width_of(cells) for _, cells in body]
    width, (first_line, first_cells) = _usual_width(widths, file.needs_labels), body[0]
    if width == 1 and file.arity != 1:
        raise InputError(
            f"{file.path}:{first_line}: is in no known layout: it has no columns, and looks like no other "
            f"--format. It begins {excerpt(first_cells[0])}; a line such as label⇥premise⇥hypothesis would do"
        )

    columns = numbered_columns(width, file.reading, f"{file.path}:{first_line}")
    if columns is None:
        columns = _default_columns(width, file.arity)
        full_rows = [row for row, count in zip(body, widths, strict=True) if count == width]
        _check_default_columns(file.path, full_rows, width, columns)
    layout = f"{DELIMITER_NAMES[delimiter]}-separated"
    for (number, cells), count in zip(body, widths, strict=True):
        if len(cells) < width or count > width or (count == 1 and width > 1):
            order = _column_order(width) if columns.label == 0 else ""
            hint = "; without a header, a title or a comment must begin with %"
            raise InputError(
                f"{file.path}:{number}: expected {width} {layout} columns{order}, found {count}"
                + (hint if count == 1 else "")
            )
    return FileRows(file.path, f"{layout}, without a header", [columns.row(*row) for row in body])


def _find_delimiter(top: Sequence[str], file: TextFile) -> str:
    """Picks a tab if there is one, or else the character that follows the first word of most lines."""
    default, *others = file.reading.delimiters
    if not others or file.arity == 1 or any("\t" in line for line in top):
        return default
    counts = Counter(found[1] for line in top if (found := _DELIMITER_AFTER_LABEL.match(line)))
    return counts.most_common(1)[0][0] if counts.total() > len(top) / 2 else default


def _is_header(cells: list[str], reading: Reading) -> bool:
    """Says whether a row is a header in the middle of the file, as where files were joined."""
    return (
        len(cells[0]) > 4
        and len(cells) > 1
        and has_known_headings(cells[:1], reading)
        and has_known_headings(cells[1:2], reading)
    )


def _usual_width(widths: Sequence[int], needs_labels: bool) -> int:
    """Finds the commonest width of the rows that have more than one cell, or 1 if none has."""
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 1
    ((usual, _),) = counts.most_common(1)
    # One labelled pair shows that the rows with two cells lack a hypothesis.
    return 3 if usual == 2 and 3 in counts and needs_labels else usual


def _default_columns(width: int, arity: int | None) -> Columns:
    if width == arity:  # A file to predict may have sentences alone.
        return Columns(label=None, texts=tuple(range(width)))
    return Columns(label=0, texts=(1,) if width == 2 else (1, 2))


def _column_order(width: int) -> str:
    if width == 2:
        return " (label, sentence)"
    return " (label, premise, hypothesis, ...)" if width > 3 else " (label, premise, hypothesis)"


def _check_default_columns(path: str, rows: Sequence[NumberedCells], width: int, columns: Columns) -> None:
    """Raises if these rows, which all have `width` cells, seem not to be a label and then sentences."""
    place, sample = f"{path}:{rows[0][0]}", [cells[:width] for _, cells in rows[:_ROWS_SAMPLED]]
    if width > 1 and _has_unknown_header(sample, columns):
        raise InputError(f"{place}: looks like a header, but its names are not known; {NAMING_ADVICE}")
    if columns.label is None:
        return
    for number, cells in rows:
        label = cells[0]
        if not label or "(" in label or label.count(" ") > 2:
            found = excerpt(label) if label else "nothing"
            raise InputError(
                f"{path}:{number}: the first column must be the label, but it holds {found}; "
                f"{_NUMBERING_ADVICE}"
            )
    _check_label_comes_first(place, list(zip(*sample, strict=True)), columns)


def _check_label_comes_first(place: str, by_column: Sequence[Sequence[str]], columns: Columns) -> None:
    """Raises if a table of plain sentences has further columns, or one that is more like a label."""
    labels, texts = by_column[0], (text for n in columns.texts for text in by_column[n])
    has_trees = any("(" in text for text in by_column[1]) and hold_trees(texts)
    if has_trees or not any(map(_mostly_several_words, by_column)):
        return
    if len(by_column) > 3:
        raise InputError(f"{place}: has {len(by_column)} columns and no header; {_NUMBERING_ADVICE}")
    if set(labels) <= set(RELATIONS):
        return
    for n in columns.texts:
        single_words = not any(" " in cell for cell in by_column[n])
        if single_words and (_mostly_several_words(labels) or len(set(by_column[n])) < len(set(labels))):
            raise InputError(
                f"{place}: column {n + 1} looks like the label, which must come first; {_NUMBERING_ADVICE}"
            )


def _mostly_several_words(cells: Sequence[str]) -> bool:
    return len([cell for cell in cells if " " in cell]) > len(cells) / 2


def _has_unknown_header(rows: Sequence[Sequence[str]], columns: Columns) -> bool:
    """Says whether the first row is names, or pandas' `0, 1, 2`, while most others have sentences."""
    first, *others = rows
    with_sentences = [cells for cells in others if any(cells[n].count(" ") > 1 for n in columns.texts)]
    if len(with_sentences) <= len(others) / 2:
        return False
    if list(first) == [str(n) for n in range(len(first))]:
        return True
    labels = {cells[0].lower() for cells in others}
    return all(map(_POSSIBLE_HEADING.fullmatch, first)) and first[0].lower() not in labels
