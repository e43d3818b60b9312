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
from tensornli.data.inference_labels import THREE_WAY, inference_label
from tensornli.data.tables.columns import LayoutError
from tensornli.data.tables.table import MISSING_VALUES
from tensornli.logic.relations import RELATIONS

MOST_LABELS = 1000
GUESSED_ORDER = "assumed that 0 is entailment, 1 is neutral, 2 is contradiction, and -1 no label"

_ROWS_TO_SHOW_ALL_CLASSES = 30
_RENAMING = re.compile(r"(?P<old>.+?)=(?P<new>.+)")
_NUMBER = re.compile(r"[+-]?([0-9]{1,15}[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_DAMAGED = re.compile(r'["\x00-\x1f]|^#[a-z/0]{3,}[!?]$|^-?inf$')  # Such as a spreadsheet's #div/0!


def interpret_labels(
    file: FileRows, first_lines: Mapping[str, int], reading: Reading, strict: bool
) -> dict[str, str]:
    """Works out what each spelling of a label means, and adds any assumption to the file's notes.

    Args:
        file: The file that has the labels.
        first_lines: For each spelling, the line where it first occurs.
        reading: The user's options, which may name numbered labels, or rename any.
        strict: Whether to refuse what cannot be a class. The labels of a file to predict are only passed on.

    Returns:
        The label for each spelling. It is `NO_LABEL` for those that mean none.
    """
    labels = {spelling: normalise_label(spelling) for spelling in first_lines}
    names, renamings = parse_label_names(reading.label_names)
    found = set(labels.values()) - {NO_LABEL}
    names = names or list(map(normalise_label, file.class_names))
    are_unnamed = not names and found.isdisjoint(renamings)
    if are_unnamed and reading.rules.guesses and _are_numbered_nli_labels(found, file):
        names = list(THREE_WAY)
        file.notes.append(f"{GUESSED_ORDER}; --label_names gives another order")
    by_number = {str(number): name for number, name in enumerate(names)}
    if names or found == {"-1"} or file.nli_columns:
        by_number["-1"] = NO_LABEL
    elif "-1" in found and "-1" not in renamings:
        file.notes.append("took -1 as a class; if it means no label, give the others their --label_names")

    named = {spelling: by_number.get(label, label) for spelling, label in labels.items()}
    is_pairs = any(len(row.texts) == 2 for row in file.rows[:1])
    usual = _usual_spellings({*named.values(), *names}) if is_pairs and reading.rules.respells_labels else {}
    if renamings and renamings.keys().isdisjoint({*found, *named.values(), *usual.values()}):
        file.notes.append(f"has none of the labels that --label_names renames: {', '.join(renamings)}")
    meanings = {}
    for spelling, label in named.items():
        forms = (labels[spelling], label, usual.get(label, label))
        new_names = [renamings[form] for form in forms if form in renamings]
        if strict and not new_names:
            _check_label(spelling, label, names, f"{file.path}:{first_lines[spelling]}")
        meanings[spelling] = new_names[0] if new_names else forms[-1]
    return meanings


def parse_label_names(text: str) -> tuple[list[str], dict[str, str]]:
    """Reads `--label_names` as the names of the numbers from 0, or else as pairs of an old and a new name.

    Examples:
        >>> parse_label_names("<,=,>"), parse_label_names("E=yes,==same")
        ((['<', '=', '>'], {}), ([], {'e': 'yes', '=': 'same'}))
    """
    entries = text.split(",") if text else []
    pairs = [found for entry in entries if (found := _RENAMING.fullmatch(entry.strip()))]
    if len(pairs) < len(entries):
        return list(map(normalise_label, entries)), {}
    return [], {normalise_label(pair["old"]): normalise_label(pair["new"]) for pair in pairs}


def _usual_spellings(labels: set[str]) -> dict[str, str]:
    """Maps spellings of the three inference labels to their names. `c` among `a` and `b` is not one."""
    meanings = {label: inference_label(label) for label in labels - {NO_LABEL}}
    letters_count = all(meanings.values())
    return {x: name for x, name in meanings.items() if name in THREE_WAY and (letters_count or len(x) > 1)}


def check_classes(file: FileRows, labels: Mapping[str, str]) -> None:
    """Raises if the labels look like row numbers or sentences, and notes those that look like typos.

    Args:
        file: The file that has the labels.
        labels: What `interpret_labels` gave.
    """
    counts = Counter(labels[row.label] for row in file.rows if row.label in labels)
    classes, rows = len(counts), counts.total()
    is_inference = len(counts.keys() & set(THREE_WAY)) > 1
    if is_inference or rows > 50 * classes:  # Only then is it odd for a label to occur once.
        odd = {label for label, count in counts.items() if count == 1} - {*THREE_WAY, *RELATIONS, NO_LABEL}
        for row in [row for row in file.rows if labels.get(row.label) in odd][:3]:
            file.notes.append(f"the label {excerpt(row.label)} stands only in line {row.line}")
    if classes > MOST_LABELS or (rows >= 20 and classes > 0.9 * rows):
        raise LayoutError(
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
        raise LayoutError(f"{place}: the label {excerpt(spelling)} is a score; see --label_column")


def normalise_label(spelling: str) -> str:
    """Undoes the ways in which typists and spreadsheets vary a label.

    Examples:
        >>> [normalise_label(each) for each in ("Not  Entailment.", "2.0", "−1", "N/A", "'=")]
        ['not entailment', '2', '-1', '-', '=']
    """
    visible = "".join(each for each in spelling if unicodedata.category(each) != "Cf")
    label = " ".join(unicodedata.normalize("NFKC", visible).lower().replace("−", "-").split())
    if len(label) > 1:
        label = label.removeprefix("'").removesuffix(".")
    if _NUMBER.fullmatch(label) and (number := float(label.replace(",", "."))).is_integer():
        return str(int(number))
    return NO_LABEL if label in MISSING_VALUES else label
