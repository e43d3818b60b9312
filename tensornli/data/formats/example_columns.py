"""Which columns of a table hold the label and the sentences, by their headings."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensornli.base.errors import excerpt
from tensornli.data.formats.headerless import columns_by_position, has_unknown_header
from tensornli.data.formats.options import Reading
from tensornli.data.tables.columns import (
    Columns,
    LayoutError,
    cannot_tell,
    find_columns,
    heading_key,
    position,
)
from tensornli.data.tables.table import Table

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
    "gold",
)
_LABELS = _CERTAIN_LABELS + _LIKELY_LABELS
_PAIRS = (
    ("sentence1binaryparse", "sentence2binaryparse"),
    ("sentence1parse", "sentence2parse"),
    ("premise", "hypothesis"),
    ("premises", "hypothesis"),
    ("premisesen", "hypothesisen"),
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
    ("context", "hypothesis"),
    ("premise", "conclusion"),
    ("premises", "conclusion"),
)
_SINGLES = ("sentence", "text", "tree", "question", "review", "phrase", "document")

_IN_PAIRS = {key for pair in _PAIRS for key in pair} - {
    "context"
}  # A single sentence may have a context too.
_ONLY_IN_PAIRS = _IN_PAIRS - {*_SINGLES, "answer", "conclusion"}
_KNOWN = {*_LABELS, *_SINGLES, *_IN_PAIRS} - {"gold"}  # That is also an ordinary label.
_LONGEST_HEADING = 79
_FURTHER_SENTENCE = re.compile(
    r"(sentence|text)[3-9]|conclusion|hypothesis2|context|background|(fact|rule)(s|[0-9])"
)
_PREMISE = re.compile(r"(major|minor|first|second|third)?premise(s|[0-9]+|[a-e])?")


def has_known_headings(cells: Sequence[str]) -> bool:
    """Says whether cells hold two known headings, or a known one among single words."""
    keys = {heading_key(cell) for cell in cells if len(cell) <= _LONGEST_HEADING and "(" not in cell}
    known = sum(key in _KNOWN or bool(_PREMISE.fullmatch(key)) for key in keys)
    return known >= 2 or (known == 1 and not any(" " in cell.strip() for cell in cells))


def with_example_columns(table: Table, reading: Reading, arity: int | None) -> tuple[Table, Columns]:
    """Finds the columns, and adds any doubt to the table's notes.

    Args:
        table: A table with some rows.
        reading: The user's options.
        arity: For a table to predict, the number of sentences that the model takes. Otherwise `None`.

    Returns:
        The table, whose first row may have turned out to be its header, and the columns.
    """
    if not table.has_header and has_unknown_header(table, reading):
        table = table.with_first_row_as_header()
    if not (table.has_header or reading.text_columns or reading.label_column):
        return table, columns_by_position(table, reading.rules, arity)
    columns = find_columns(table, reading, _LABELS, _text_groups(table, reading))
    if not reading.text_columns and not (columns.texts and reading.rules.guesses):
        columns = _with_every_premise(table, columns)
        _refuse_further_sentences(table, columns)
    if not columns.texts and not table.has_header and table.width in (2, 3):
        columns = columns._replace(texts=tuple(n for n in range(table.width) if n != columns.label))
    if not columns.texts:
        raise cannot_tell(table, "the sentences")
    if columns.label is None and arity is None:
        raise cannot_tell(table, "the label")
    if columns.label is not None and not reading.label_column:
        _note_another_label(table, columns.label)
    return table, columns


def _with_every_premise(table: Table, columns: Columns) -> Columns:
    """Takes all of such columns as `premise1` and `premise2`, in their order, before the hypothesis."""
    keys = list(map(heading_key, table.headings))
    premises = [n for n, key in enumerate(keys) if _PREMISE.fullmatch(key)]
    last = next((key for key in ("hypothesis", "conclusion") if key in keys), None)
    if not premises or not last or (columns.texts and columns.texts[0] not in premises):
        return columns
    return columns._replace(texts=(*premises, position(table, last)))


def _refuse_further_sentences(table: Table, columns: Columns) -> None:
    """Beside a pair, such a column as `sentence3` or `context` may be a premise, or the hypothesis."""
    for n, heading in enumerate(table.headings if len(columns.texts) > 1 else ()):
        is_a_rival = n not in columns.texts and _FURTHER_SENTENCE.fullmatch(heading_key(heading))
        if is_a_rival and any(" " in cell for cell in table.sample(n)):
            raise LayoutError(
                f"{table.place}: cannot tell whether {excerpt(heading)} is part of the pair; name the "
                "columns to read with --text_columns, the hypothesis last"
            )


def _text_groups(table: Table, reading: Reading) -> Sequence[tuple[str, ...]]:
    """Lists the known groups of headings that the table has, with the best first."""
    keys = set(map(heading_key, table.headings))
    singles = [] if _ONLY_IN_PAIRS & keys else [(key,) for key in _SINGLES if key in keys]
    groups: Sequence[tuple[str, ...]] = [pair for pair in _PAIRS if set(pair) <= keys] or singles
    if reading.text_columns or len(groups) < 2:
        return groups
    full_rows = {group: table.count_full_rows([position(table, key) for key in group]) for group in groups}

    def is_usable(group: tuple[str, ...]) -> bool:
        """A parse must be in every row that has a sentence. Any other column only has to be in use."""
        must_be_whole = reading.rules.doubts_layout and group[0].endswith("parse")
        return full_rows[group] >= (max(full_rows.values()) if must_be_whole else 1)

    usable = list(filter(is_usable, groups)) or groups
    if usable[0] != groups[0]:
        passed = table.headings[position(table, groups[0][0])]
        table.notes.append(f"passed over {excerpt(passed)}, which has empty cells; see --text_columns")
    return usable


def _note_another_label(table: Table, chosen: int) -> None:
    heading = table.headings[chosen]
    others = [each for n, each in enumerate(table.headings) if heading_key(each) in _LABELS and n != chosen]
    if others and heading_key(heading) not in _CERTAIN_LABELS:
        table.notes.append(
            f"took {excerpt(heading)} for the label, not {excerpt(others[0])}; see --label_column"
        )
