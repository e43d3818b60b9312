"""Finding which of a file's columns hold the label and the sentences."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.file_format import Row
from tensornli.data.formats.options import Reading

NAMING_ADVICE = "name them with --label_column=NAME and --text_columns=NAME[,NAME]"

# The known headings, as `heading_key` spells them. Each list is in order of preference.
_CERTAIN_LABELS = ("goldlabel", "entailmentjudgment", "entailmentjudgement", "entailmentlabel", "label")
_LIKELY_LABELS = (
    "labels",
    "relation",
    "quality",
    "isduplicate",
    "class",
    "sentiment",
    "coarselabel",
    "category",
    "target",
)
_LABELS = _CERTAIN_LABELS + _LIKELY_LABELS
_PAIRS = (
    ("sentence1binaryparse", "sentence2binaryparse"),
    ("sentence1parse", "sentence2parse"),
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("1string", "2string"),
    ("question1", "question2"),
    ("text1", "text2"),
    ("texta", "textb"),
    ("text", "textpair"),
    ("question", "sentence"),
    ("passage", "question"),
    ("question", "answer"),
)
_SINGLES = ("sentence", "text", "tree", "question", "review", "phrase", "document")
_SPLITS = ("semevalset", "split")

_IN_PAIRS = {key for pair in _PAIRS for key in pair}
_ONLY_IN_PAIRS = _IN_PAIRS - {*_SINGLES, "answer"}
_KNOWN = {*_LABELS, *_SINGLES, *_IN_PAIRS}
_LONGEST_HEADING = 79


class Columns(NamedTuple):
    """The positions of a file's columns, from 0.

    Attributes:
        label: That of the label, if there is one.
        texts: That of the sentence, or those of the premise and the hypothesis.
        split: That of the column which says `train`, `test` and so on, if there is one.
        nli: Whether the texts are headed `premise` and `hypothesis`.
    """

    label: int | None
    texts: tuple[int, ...]
    split: int | None = None
    nli: bool = False

    def row(self, line: int, cells: Sequence[str]) -> Row:
        """Picks these columns from the cells of a line."""
        label = "" if self.label is None else cells[self.label]
        split = "" if self.split is None else cells[self.split]
        return Row(line, label, tuple([cells[n] for n in self.texts]), split)

    def describe(self, headings: Sequence[str]) -> str:
        """Lists the headings of the label and the texts."""
        return ", ".join(headings[n] for n in (self.label, *self.texts) if n is not None)


def heading_key(heading: str) -> str:
    """Spells a heading without case, spaces or punctuation, which do not count when it is looked up.

    Examples:
        >>> heading_key("#1 String"), heading_key(" Gold_Label")
        ('1string', 'goldlabel')
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


def has_known_headings(cells: Sequence[str], reading: Reading) -> bool:
    """Says whether cells could be a header.

    That takes a heading that the user named, two known ones, or a known one among single words.
    """
    keys = {heading_key(cell) for cell in cells if len(cell) <= _LONGEST_HEADING and "(" not in cell} - {""}
    if any(heading_key(name) in keys for name in _asked_columns(reading) if not name.isdigit()):
        return True
    known = len(keys & _KNOWN)
    return known >= 2 or (known == 1 and not any(" " in cell.strip() for cell in cells))


def find_columns(headings: Sequence[str], reading: Reading, place: str, needs_label: bool) -> Columns:
    """Finds the columns that the user asked for, or else the known ones that are most preferred.

    Args:
        headings: A table's header, or the keys of a JSON object.
        reading: The user's options.
        place: The file and line of the headings, for messages.
        needs_label: Whether it is an error if no column holds a label.

    Returns:
        The columns' positions.
    """
    keys = list(map(heading_key, headings))
    shown = ", ".join(excerpt(each, 30) for each in headings[:20])

    def position(name: str) -> int:
        is_number = name.isascii() and name.isdigit() and len(name) < 10 and name not in keys
        if is_number and 1 <= int(name) <= len(keys):
            return int(name) - 1
        key = heading_key(name)
        if keys.count(key) != 1:
            fault = "more than one column" if key in keys else "no column"
            raise InputError(f"{place}: has {fault} {excerpt(name)}; the columns are {shown}")
        return keys.index(key)

    label_name = reading.label_column or next((key for key in _LABELS if key in keys), None)
    text_names = _asked_text_columns(reading) or _known_text_columns(keys)
    if not text_names or (needs_label and not label_name):
        missing = "label" if text_names else "sentences"
        raise InputError(f"{place}: cannot tell which of {shown} holds the {missing}; {NAMING_ADVICE}")
    label, texts = position(label_name) if label_name else None, tuple(map(position, text_names))
    if label in texts or len(set(texts)) < len(texts):
        raise InputError(f"{place}: one column cannot serve twice")
    split = next((keys.index(key) for key in _SPLITS if key in keys), None)
    return Columns(label, texts, split, nli=[keys[n] for n in texts] == ["premise", "hypothesis"])


def numbered_columns(count: int, reading: Reading, place: str) -> Columns | None:
    """Finds the columns that the user gave by number in a table without a header, if the user gave any."""
    asked = _asked_columns(reading)
    if not asked:
        return None
    if not reading.text_columns:
        raise InputError(f"{place}: has no header that names its columns, so --text_columns is needed too")
    for name in asked:
        if not name.isdigit():
            raise InputError(f"{place}: has no header with a column {excerpt(name)}")
    return find_columns([f"column {n + 1}" for n in range(count)], reading, place, needs_label=False)


def other_label_notes(headings: Sequence[str], columns: Columns, reading: Reading) -> list[str]:
    """Gives one note if another column might as well have been the label, and otherwise none."""
    if columns.label is None or reading.label_column:
        return []
    chosen = headings[columns.label]
    others = [each for n, each in enumerate(headings) if heading_key(each) in _LABELS and n != columns.label]
    if not others or heading_key(chosen) in _CERTAIN_LABELS:
        return []
    return [f"took {excerpt(chosen)} for the label, not {excerpt(others[0])}; see --label_column"]


def _known_text_columns(keys: Sequence[str]) -> Sequence[str]:
    for pair in _PAIRS:
        if set(pair) <= set(keys):
            return pair
    if _ONLY_IN_PAIRS.intersection(keys):
        return ()  # Half of a pair, whose other half has an unknown heading.
    return [key for key in _SINGLES if key in keys][:1]


def _asked_text_columns(reading: Reading) -> list[str]:
    names = [name.strip() for name in reading.text_columns.split(",") if name.strip()]
    if len(names) > 2:
        raise InputError(f"--text_columns takes one column or two, not {len(names)}")
    return names


def _asked_columns(reading: Reading) -> list[str]:
    texts = _asked_text_columns(reading)
    return [*texts, reading.label_column] if reading.label_column else texts
