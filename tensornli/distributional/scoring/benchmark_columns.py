"""Which kind of benchmark a table is, and which of its columns hold the words and the score."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.data.tables.columns import (
    Columns,
    cannot_tell,
    find_columns,
    heading_key,
    look_like_ids,
    mostly_numbers,
    position,
)
from tensornli.data.tables.options import TableOptions
from tensornli.data.tables.table import MISSING_VALUES, Table

Kind = Literal["ratings", "entailment", "relpron", "analogies"]

TRUTH_VALUES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

# The known headings, as `heading_key` spells them. Each list is in order of preference.
_SCORES = ("simlex999", "score", "similarity", "sim", "rating", "humanmean", "relatednessscore", "label")
_ANALOGIES = (
    ("word1", "word2", "word3", "target"),
    ("word1", "word2", "word3", "word4"),
    ("w1", "w2", "w3", "w4"),
)
_PAIRS = (
    *((f"{stem}1", f"{stem}2") for stem in ("word", "w", "term", "phrase", "sentence", "text")),
    *((f"{stem}a", f"{stem}b") for stem in ("word", "sentence", "text")),
)
# Of each standard set: the rating's heading, and then those of the first phrase's words and the second's.
_PHRASE_SETS = {
    "gs2011": ("input", "subject", "verb", "object", "subject", "landmark", "object"),
    "ml2008": ("input", "noun", "verb", "noun", "landmark"),
    "ks2014": ("score", "subject1", "verb1", "object1", "subject2", "verb2", "object2"),
    "ml2010": ("rating", "s1lemma1", "s1lemma2", "s2lemma1", "s2lemma2"),
}
_NAME = re.compile(r"(?!inf$|.*\d[.,]\d)[^\W\d].*")  # Not a damaged score, such as `about 2.5` or `#DIV/0!`.
_MEAN = re.compile("mean|avg|average")
_NEVER_A_SCORE = re.compile(
    r".*id|idx|fold|year|index.*|unnamed.*|n|no|count|freq.*|sd.*|.*std.*|.*dev(iation)?|var.*"
)


class Layout(NamedTuple):
    """A benchmark's kind and columns, and its name if it is one of the four phrase sets."""

    kind: Kind
    columns: Columns
    phrase_set: str = ""


def has_known_headings(cells: Sequence[str]) -> bool:
    """Says whether cells hold the headings of all the words. One known word may be just a word to rate."""
    keys = set(map(heading_key, cells))
    return any(keys.issuperset(group) for group in (*_PAIRS, *(words for _, *words in _PHRASE_SETS.values())))


def find_layout(table: Table, options: TableOptions) -> tuple[Table, Layout]:
    """Finds the kind and the columns, and adds any doubt to the table's notes.

    Returns:
        The table, whose first row may have turned out to be its header, and its layout.
    """
    if len(options.text_names) not in (0, 2, 4):
        raise InputError("--text_columns takes two columns or, for analogies, four")
    if not table.has_header and _has_unknown_header(table):
        table = table.with_first_row_as_header()
    if not options.text_columns and (standard := _standard_layout(table, options)):
        return table, standard
    label, texts = find_columns(table, options, _SCORES, (*_ANALOGIES, *_PAIRS))
    scores = [n for n in range(table.width) if n not in texts and _holds_scores(table.sample(n))]
    texts = texts or _columns_of_words(table, scores if label is None else [label, *scores])
    if len(texts) == 4:
        return table, Layout("analogies", Columns(None, texts))
    if label is None or (label not in scores and not options.label_column):
        label = _column_of_scores(table, [n for n in scores if n not in texts])
    kind: Kind = "entailment" if _holds_truth_values(table.sample(label)) else "ratings"
    return table, Layout(kind, Columns(label, texts))


def _standard_layout(table: Table, options: TableOptions) -> Layout | None:
    """Recognises RELPRON and the four phrase sets."""
    if table.width == 6 and table.sample(0)[0] in ("SBJ", "OBJ"):
        return Layout("relpron", Columns(None, tuple(range(6))))
    keys = set(map(heading_key, table.headings))
    for name, (rating, *words) in _PHRASE_SETS.items():
        if keys.issuperset(words) and (rating in keys or options.label_column):
            texts = tuple(position(table, word) for word in words)
            return Layout("ratings", Columns(position(table, options.label_column or rating), texts), name)
    return None


def _has_unknown_header(table: Table) -> bool:
    """Says whether the first row has a name above every column of scores."""
    samples = [table.sample(n) for n in range(table.width)]
    above_scores = [first for first, *others in samples if _holds_scores(others)]
    filled = [cell for cell in above_scores if cell.lower() not in MISSING_VALUES]
    return bool(filled) and all(_NAME.fullmatch(cell) and not _holds_scores([cell]) for cell in filled)


def _columns_of_words(table: Table, scores: Sequence[int]) -> tuple[int, ...]:
    """Finds the words where no headings show them: two before the score, or an analogy's four."""
    words = [n for n in range(table.width) if n not in scores and any(table.sample(n))]
    if len(words) > 2 and look_like_ids(table.sample(words[0])):
        del words[0]
    first_score = min((n for n in scores if words and n > words[0]), default=None)
    are_single_words = not any(" " in cell for n in words for cell in table.sample(n)[:1])
    if len(words) == 2 or (len(words) == 4 and first_score is None and are_single_words):
        return tuple(words)
    if table.width == 3 and not words:  # The words are numerals.
        return (0, 1)
    before = [n for n in words if first_score is not None and n < first_score]
    variety = [len(set(table.sample(n))) for n in before]
    # Any other column, such as a part of speech, must have no more different values than either word's.
    if len(before) < 2 or max(variety[2:], default=0) > min(variety[:2]):
        raise cannot_tell(table, "the words")
    return tuple(before[:2])


def _column_of_scores(table: Table, scores: Sequence[int]) -> int:
    """Picks the score among the columns of numbers, in a table that has no known heading for it."""
    keys = list(map(heading_key, table.headings))
    candidates = [n for n in scores if not _NEVER_A_SCORE.fullmatch(keys[n])]
    if len(candidates) > 1 and candidates[0] == 0 and not keys[0] and all(map(str.isdigit, table.sample(0))):
        del candidates[0]  # It numbers the rows.
    means = [n for n in candidates if _MEAN.search(keys[n])]
    if not table.has_header and 2 in candidates:
        chosen, is_evident = 2, len(candidates) == 1
    elif means or len(candidates) == 1:
        chosen, is_evident = (means or candidates)[0], len(means) == 1
    else:
        raise cannot_tell(table, "the score")
    if not is_evident:
        table.notes.append(f"took {excerpt(table.column_name(chosen))} for the score; see --label_column")
    return chosen


def _holds_scores(cells: Sequence[str]) -> bool:
    return mostly_numbers(cells) or _holds_truth_values(cells)


def _holds_truth_values(cells: Sequence[str]) -> bool:
    return sum(cell.lower() in TRUTH_VALUES for cell in cells) > len(cells) / 2
