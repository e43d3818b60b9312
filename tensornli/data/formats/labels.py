"""From a label as it is written to the label that it means."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

from tensornli.base.errors import InputError, excerpt
from tensornli.data.examples import NO_LABEL
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rows import FileRows
from tensornli.logic.relations import RELATIONS

MOST_LABELS = 1000

_ENOUGH_ROWS = 30
_INFERENCE = ("entailment", "neutral", "contradiction")
_MISSING = {"", NO_LABEL, "–", "—", "na", "n/a", "#n/a", "nan", "null"}
_NUMBER = re.compile(r"[+-]?([0-9]{1,15}[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_DAMAGED = re.compile(r'["\x00-\x1f]|^#[a-z/0]{3,}[!?]$|^-?inf$')  # Such as a spreadsheet's #div/0!


def label_map(sheet: FileRows, lines: Mapping[str, int], reading: Reading, strict: bool) -> dict[str, str]:
    """The meaning of each spelling in `lines`, which says where it first stands. It may add to the notes.

    Unless `strict`, nothing is refused: the labels of a file to predict are only passed on.
    """
    meant = {spelling: _tidy(spelling) for spelling in lines}
    found = set(meant.values()) - {NO_LABEL}
    names = [_tidy(name) for name in reading.label_names.split(",")] if reading.label_names else []
    two_classes = "2" not in found and len(sheet.rows) >= _ENOUGH_ROWS  # As in RTE.
    if not names and sheet.inference and found and found <= {"-1", "0", "1", "2"} and not two_classes:
        names = list(_INFERENCE)
        order = ", ".join(f"{number} is {name}" for number, name in enumerate(names))
        sheet.notes.append(f"assumed that {order}, and -1 no label; --label_names gives another order")
    numbers = {"-1": NO_LABEL} | {str(number): name for number, name in enumerate(names)}
    if names or found == {"-1"} or sheet.inference:
        meant = {spelling: numbers.get(label, label) for spelling, label in meant.items()}
    elif "-1" in found:
        sheet.notes.append("took -1 as a class; if it means no label, give the others their --label_names")
    for spelling, label in meant.items() if strict else ():
        place = f"{sheet.path}:{lines[spelling]}"
        if names and label not in (*names, NO_LABEL):
            raise InputError(f"{place}: the label {excerpt(spelling)} has no name among {', '.join(names)}")
        if _DAMAGED.search(label):
            raise InputError(f"{place}: {excerpt(spelling)} cannot be a label; is the row damaged?")
        if _NUMBER.fullmatch(label) and not label.lstrip("-").isdigit():
            raise InputError(f"{place}: the label {excerpt(spelling)} is a score; see --label_column")
    return meant


def check_classes(sheet: FileRows, labels: Mapping[str, str]) -> None:
    """Raises if the labels look like row numbers or sentences, and notes one that looks like a slip."""
    path, counts = sheet.path, Counter(labels[row.label] for row in sheet.rows if row.label in labels)
    if len(counts.keys() & set(_INFERENCE)) > 1 or counts.total() > 50 * len(counts):
        strays = {x for x, count in counts.items() if count == 1} - {*_INFERENCE, *RELATIONS, NO_LABEL}
        for row in [row for row in sheet.rows if labels.get(row.label) in strays][:3]:
            sheet.notes.append(f"the label {excerpt(row.label)} stands only in line {row.line}")
    if len(counts) > MOST_LABELS or (counts.total() >= 20 and len(counts) > 0.9 * counts.total()):
        raise InputError(
            f"{path}: has {len(counts):,} different labels in {counts.total():,} rows, such as "
            f"{excerpt(next(iter(counts)))}, which are no classes; name another --label_column"
        )


def _tidy(spelling: str) -> str:
    """
    >>> [_tidy(each) for each in ("Not  Entailment.", "2.0", "−1", "N/A", "'=")]
    ['not entailment', '2', '-1', '-', '=']
    """
    visible = "".join(each for each in spelling if unicodedata.category(each) != "Cf")
    label = " ".join(unicodedata.normalize("NFKC", visible).lower().replace("−", "-").split())
    label = label.removeprefix("'").removesuffix(".") if len(label) > 1 else label
    if _NUMBER.fullmatch(label) and (number := float(label.replace(",", "."))).is_integer():
        return str(int(number))
    return NO_LABEL if label in _MISSING else label
