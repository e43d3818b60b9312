"""Which of a file's named columns hold the label and the sentences."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.options import Reading

# Each list is in order of preference. Case, spaces and punctuation do not count.
_LABELS = (
    *("goldlabel", "entailmentjudgment", "entailmentjudgement", "entailmentlabel", "label", "labels"),
    *("relation", "quality", "isduplicate", "class", "sentiment", "coarselabel", "category", "target"),
)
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
ADVICE = "name them with --label_column=NAME and --text_columns=NAME[,NAME]"


class Columns(NamedTuple):
    """Positions among a file's columns."""

    label: int | None
    texts: tuple[int, ...]
    split: int | None = None
    inference: bool = False


def plain(heading: str) -> str:
    """
    >>> plain("#1 String"), plain(" Gold_Label")
    ('1string', 'goldlabel')
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


def is_header(cells: Sequence[str], reading: Reading) -> bool:
    """Whether these cells name columns: two known names, or a known one alone."""
    names = {plain(cell) for cell in cells if len(cell) < 80 and "(" not in cell} - {""}
    asked = {plain(name) for name in _asked(reading) if not name.isdigit()}
    known = {*_LABELS, *_SINGLES, *(name for pair in _PAIRS for name in pair), *asked}
    found = len(names & known)
    return found >= 2 or (
        found == 1 and (bool(names & asked) or not any(" " in cell.strip() for cell in cells))
    )


def named_columns(headings: Sequence[str], reading: Reading, place: str, labelled: bool) -> Columns:
    """The columns that the user asked for, or else the best known ones."""
    names, shown = list(map(plain, headings)), ", ".join(excerpt(each, 30) for each in headings[:20])

    def find(name: str) -> int:
        if name.isascii() and name.isdigit() and name not in names and 1 <= int(name[:9]) <= len(names):
            return int(name) - 1
        if names.count(plain(name)) != 1:
            fault = "more than one column" if plain(name) in names else "no column"
            raise InputError(f"{place}: has {fault} {excerpt(name)}; the columns are {shown}")
        return names.index(plain(name))

    label = reading.label_column or next((name for name in _LABELS if name in names), None)
    texts = _text_names(reading) or _known_texts(names)
    if not texts or (labelled and not label):
        missing = "sentences" if not texts else "label"
        raise InputError(f"{place}: cannot tell which of {shown} holds the {missing}; {ADVICE}")
    split = next((names.index(name) for name in _SPLITS if name in names), None)
    chosen = Columns(find(label) if label else None, tuple(map(find, texts)), split)
    if len({chosen.label, *chosen.texts}) <= len(chosen.texts):
        raise InputError(f"{place}: one column cannot serve twice")
    return chosen._replace(inference=[names[each] for each in chosen.texts] == ["premise", "hypothesis"])


def rival_labels(headings: Sequence[str], columns: Columns, reading: Reading) -> list[str]:
    """A note, if another column might as well have been the label."""
    if columns.label is None or reading.label_column or plain(headings[columns.label]) in _LABELS[:5]:
        return []
    others = [each for n, each in enumerate(headings) if plain(each) in _LABELS and n != columns.label]
    chosen = excerpt(headings[columns.label])
    return [f"took {chosen} for the label, not {excerpt(other)}; see --label_column" for other in others[:1]]


def numbered_columns(count: int, reading: Reading, place: str) -> Columns | None:
    """For a file without a header: the columns that the user asked for, if any."""
    if not _asked(reading):
        return None
    if not reading.text_columns:
        raise InputError(f"{place}: has no header that names its columns, so --text_columns is needed too")
    for name in _asked(reading):
        if not name.isdigit():
            raise InputError(f"{place}: has no header with a column {excerpt(name)}")
    return named_columns([f"column {n + 1}" for n in range(count)], reading, place, labelled=False)


def _known_texts(names: Sequence[str]) -> Sequence[str]:
    for pair in _PAIRS:
        if set(pair) <= set(names):
            return pair
    if any(name in pair and name not in (*_SINGLES, "answer") for pair in _PAIRS for name in names):
        return ()  # Half of a pair: the other half has a name that is not known.
    return [name for name in _SINGLES if name in names][:1]


def _text_names(reading: Reading) -> list[str]:
    names = [name.strip() for name in reading.text_columns.split(",") if name.strip()]
    if len(names) > 2:
        raise InputError(f"--text_columns takes one column or two, not {len(names)}")
    return names


def _asked(reading: Reading) -> list[str]:
    return [*_text_names(reading), *filter(None, [reading.label_column])]
