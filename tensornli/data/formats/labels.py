"""From a label as it is written to the label that it means, and checks that labels are classes."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping

from tensornli.base.errors import InputError, excerpt
from tensornli.data.examples import NO_LABEL
from tensornli.data.formats.file_format import FileRows
from tensornli.data.formats.options import Reading
from tensornli.logic.relations import RELATIONS

MOST_LABELS = 1000

_NLI_LABELS = ("entailment", "neutral", "contradiction")  # In the order of Hugging Face's numbers.
_ROWS_TO_SHOW_ALL_CLASSES = 30
_MISSING = {"", NO_LABEL, "–", "—", "na", "n/a", "#n/a", "nan", "null"}
_NUMBER = re.compile(r"[+-]?([0-9]{1,15}[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_DAMAGED = re.compile(r'["\x00-\x1f]|^#[a-z/0]{3,}[!?]$|^-?inf$')  # Such as a spreadsheet's #div/0!


def interpret_labels(
    file: FileRows, first_lines: Mapping[str, int], reading: Reading, strict: bool
) -> dict[str, str]:
    """Works out what each spelling of a label means, and adds any assumption to the file's notes.

    Args:
        file: The file that has the labels.
        first_lines: For each spelling, the line where it first occurs.
        reading: The user's options, which may name numbered labels.
        strict: Whether to refuse what cannot be a class. The labels of a file to predict are only passed on.

    Returns:
        The label for each spelling. It is `NO_LABEL` for those that mean none.
    """
    labels = {spelling: _normalise(spelling) for spelling in first_lines}
    found = set(labels.values()) - {NO_LABEL}
    names = [_normalise(name) for name in reading.label_names.split(",")] if reading.label_names else []
    if not names and _are_numbered_nli_labels(found, file):
        names = list(_NLI_LABELS)
        order = ", ".join(f"{number} is {name}" for number, name in enumerate(names))
        file.notes.append(f"assumed that {order}, and -1 no label; --label_names gives another order")
    if names or found == {"-1"} or file.nli_columns:
        by_number = {"-1": NO_LABEL} | {str(number): name for number, name in enumerate(names)}
        labels = {spelling: by_number.get(label, label) for spelling, label in labels.items()}
    elif "-1" in found:
        file.notes.append("took -1 as a class; if it means no label, give the others their --label_names")
    if strict:
        for spelling, label in labels.items():
            _check_label(spelling, label, names, f"{file.path}:{first_lines[spelling]}")
    return labels


def check_classes(file: FileRows, labels: Mapping[str, str]) -> None:
    """Raises if the labels look like row numbers or sentences, and notes those that look like typos.

    Args:
        file: The file that has the labels.
        labels: What `interpret_labels` gave.
    """
    counts = Counter(labels[row.label] for row in file.rows if row.label in labels)
    classes, rows = len(counts), counts.total()
    is_inference = len(counts.keys() & set(_NLI_LABELS)) > 1
    if is_inference or rows > 50 * classes:  # Only then is it odd for a label to occur once.
        odd = {label for label, count in counts.items() if count == 1} - {*_NLI_LABELS, *RELATIONS, NO_LABEL}
        for row in [row for row in file.rows if labels.get(row.label) in odd][:3]:
            file.notes.append(f"the label {excerpt(row.label)} stands only in line {row.line}")
    if classes > MOST_LABELS or (rows >= 20 and classes > 0.9 * rows):
        raise InputError(
            f"{file.path}: has {classes:,} different labels in {rows:,} rows, such as "
            f"{excerpt(next(iter(counts)))}, which are no classes; name another --label_column"
        )


def _are_numbered_nli_labels(found: set[str], file: FileRows) -> bool:
    has_two_classes = "2" not in found and len(file.rows) >= _ROWS_TO_SHOW_ALL_CLASSES  # As RTE has.
    return file.nli_columns and bool(found) and found <= {"-1", "0", "1", "2"} and not has_two_classes


def _check_label(spelling: str, label: str, names: Collection[str], place: str) -> None:
    if names and label not in (*names, NO_LABEL):
        raise InputError(f"{place}: the label {excerpt(spelling)} has no name among {', '.join(names)}")
    if _DAMAGED.search(label):
        raise InputError(f"{place}: {excerpt(spelling)} cannot be a label; is the row damaged?")
    if _NUMBER.fullmatch(label) and not label.lstrip("-").isdigit():
        raise InputError(f"{place}: the label {excerpt(spelling)} is a score; see --label_column")


def _normalise(spelling: str) -> str:
    """Undoes the ways in which typists and spreadsheets vary a label.

    Examples:
        >>> [_normalise(each) for each in ("Not  Entailment.", "2.0", "−1", "N/A", "'=")]
        ['not entailment', '2', '-1', '-', '=']
    """
    visible = "".join(each for each in spelling if unicodedata.category(each) != "Cf")
    label = " ".join(unicodedata.normalize("NFKC", visible).lower().replace("−", "-").split())
    if len(label) > 1:
        label = label.removeprefix("'").removesuffix(".")
    if _NUMBER.fullmatch(label) and (number := float(label.replace(",", "."))).is_integer():
        return str(int(number))
    return NO_LABEL if label in _MISSING else label
