"""Refusing a table without a header that only looks like `label, premise, hypothesis`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.cells import Cells
from tensornli.data.formats.columns import ADVICE, Columns
from tensornli.data.formats.sentences import hold_trees
from tensornli.logic.relations import RELATIONS

_NUMBERS = "give the columns a header, or number them with --label_column=N and --text_columns=N[,N]"
_NAME = re.compile(r"[^\W\d][\w.-]{,20}( \w{1,12})?")
_SAMPLE = 1000


def check_plain_layout(path: str, rows: Sequence[Cells], width: int, columns: Columns) -> None:
    """`rows` are those that have `width` cells."""
    if not rows:
        return
    place, sample = f"{path}:{rows[0][0]}", [cells[:width] for _, cells in rows[:_SAMPLE]]
    if width > 1 and _has_an_unknown_header(sample, columns):
        raise InputError(f"{place}: looks like a header, but its names are not known; {ADVICE}")
    if columns.label is None:
        return
    for number, (label, *_) in rows:
        if not label or "(" in label or label.count(" ") > 2:
            found = excerpt(label) if label else "nothing"
            raise InputError(
                f"{path}:{number}: the first column must be the label, but it holds {found}; {_NUMBERS}"
            )
    cells = list(zip(*sample, strict=True))
    wordy = [2 * sum(" " in each for each in column) > len(column) for column in cells]
    trees = any("(" in each for each in cells[1]) and hold_trees(
        each for n in columns.texts for each in cells[n]
    )
    if width > 3 and any(wordy) and not trees:
        raise InputError(f"{place}: has {width} columns and no header; {_NUMBERS}")
    for n in columns.texts if any(wordy) and not trees and not set(cells[0]) <= set(RELATIONS) else ():
        if not any(" " in each for each in cells[n]) and (
            wordy[0] or len(set(cells[n])) < len(set(cells[0]))
        ):
            raise InputError(
                f"{place}: column {n + 1} looks like the label, which must come first; {_NUMBERS}"
            )


def _has_an_unknown_header(rows: Sequence[Sequence[str]], columns: Columns) -> bool:
    """Names, or pandas' 0, 1, 2, over sentences."""
    first, *others = rows
    if 2 * sum(any(cells[n].count(" ") > 1 for n in columns.texts) for cells in others) <= len(others):
        return False
    if list(first) == list(map(str, range(len(first)))):
        return True
    return all(map(_NAME.fullmatch, first)) and first[0].lower() not in {cells[0].lower() for cells in others}
