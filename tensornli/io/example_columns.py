"""Which columns of a table without a header hold the label and the sentences.

The label comes first, as in Bowman's `label⇥tree⇥tree`, or else last, with or without an id first. Any
table could be read so, and most would be misread, so one that fits neither order well is refused.

Which columns of a table hold the label and the sentences, by their headings.

Examples in a table, whatever it is stored in. `tensornli.data.tables` reads the table itself.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce

from tensornli.errors import InputError, excerpt
from tensornli.io.delimited import Expected, read_delimited
from tensornli.io.formats import FileFormat, FileRows, Reading, Row, TextFile
from tensornli.io.labels import inference_label
from tensornli.io.records import looks_like_json, read_json_table
from tensornli.io.sentences import is_bracketed, is_tree
from tensornli.io.table import (
    MISSING_VALUES,
    Columns,
    LayoutError,
    Table,
    cannot_tell,
    find_columns,
    heading_key,
    is_number,
    look_like_ids,
    mostly_numbers,
    position,
)
from tensornli.trees.examples import RELATIONS

Sample = Sequence[str]  # The first cells of a column.

_POSSIBLE_HEADING = re.compile(r"[^\W\d][\w.-]{,40}( \w{1,12})?")


def has_unknown_header(table: Table) -> bool:
    """Says whether the first row is names, while the rows below have sentences or scores."""
    samples = [table.sample(n) for n in range(table.width)]
    headings = [sample[0] for sample in samples]
    if table.width < 2 or len(table.lines) < 2 or not all(map(_POSSIBLE_HEADING.fullmatch, headings[1:])):
        return False
    if headings[0] and not _POSSIBLE_HEADING.fullmatch(headings[0]):
        return False
    if any(first.lower() in map(str.lower, others) for first, *others in (samples[0], samples[-1])):
        return False  # It has a label that recurs.
    heads_numbers = any(all(map(is_number, x[1:])) for x in samples[1:])
    return heads_numbers or any(_most([cell.count(" ") > 1 for cell in sample[1:]]) for sample in samples)


def columns_by_position(table: Table, arity: int | None) -> Columns:
    """Finds the columns of a table that has neither a header nor options that number them."""
    if table.width == arity:  # A table to predict may have sentences alone.
        return Columns(None, tuple(range(table.width)))
    samples = [table.sample(n) for n in range(table.width)]
    texts: tuple[int, ...]
    if _label_comes_first(samples):
        label, texts = 0, (1,) if table.width == 2 else (1, 2)
        if table.width == 3 and not _are_known_labels(samples[0]) and _has_few_words(samples[2]):
            table.notes.append("took column 1 for the label, and not column 3; see --label_column")
    else:
        has_numbers = mostly_numbers(samples[0]) and _are_known_labels(samples[-1])  # Ids may repeat.
        has_ids = table.width > 2 and (has_numbers or look_like_ids(samples[0]))
        label, texts = table.width - 1, tuple(range(int(has_ids), table.width - 1))
        has_another_label = any(_is_more_like_labels(samples[n], samples[label]) for n in texts)
        if len(texts) > 2 or has_another_label or not _could_be_last_labels(samples[label]):
            raise cannot_tell(table, "the label")
        table.notes.append(f"took column {label + 1}, the last, for the label; see --label_column")
    for line, cell in zip(table.lines, table.texts(label), strict=True):
        if not _could_be_label(cell):
            column, found = "last" if label else "first", excerpt(cell) if cell else "nothing"
            raise InputError(
                f"{table.name}:{line}: the {column} column must be the label, but it holds {found}"
            )
    return Columns(label, texts)


def _label_comes_first(samples: Sequence[Sample]) -> bool:
    first, *others = samples
    if not _could_be_labels(first):
        return False
    if _most([is_bracketed(cell) for cell in others[0] if " " in cell or "(" in cell]):
        return not (len(others) > 1 and _outdoes(others[-1], first))
    has_sentences = any(map(_has_several_words, samples))
    if has_sentences and len(samples) > 3:
        return False
    if set(first) <= set(RELATIONS):
        return True
    if _outdoes(others[-1], first):
        return False
    return not (has_sentences and any(_is_more_like_labels(each, first) for each in others))


def _outdoes(last: Sample, first: Sample) -> bool:
    """Says whether the last column is clearly the label or a score, even if the first is short too."""
    if _are_known_labels(first) or not _could_be_last_labels(last):
        return False
    is_varied = len(set(first)) > min(len(first) / 2, 4 * len(set(last)))
    if _are_known_labels(last):
        return is_varied or mostly_numbers(first)
    has_scores = mostly_numbers(last) and not all(map(str.isdigit, last))
    return is_varied and len(set(first)) > 3 and (has_scores or 2 <= len(set(last)) <= len(set(first)) / 2)


def _is_more_like_labels(sample: Sample, rival: Sample) -> bool:
    single_words = not any(" " in cell for cell in sample)
    return single_words and (_has_several_words(rival) or len(set(sample)) < len(set(rival)))


def _has_few_words(sample: Sample) -> bool:
    return not _has_several_words(sample) and 2 <= len(set(sample)) <= len(sample) / 2


def _are_known_labels(sample: Sample) -> bool:
    return _most([cell in RELATIONS or inference_label(cell.lower()) is not None for cell in sample])


def _could_be_last_labels(sample: Sample) -> bool:
    """A table without labels ends in a sentence, however short, so last labels must be single words."""
    return _could_be_labels(sample) and (_are_known_labels(sample) or not _has_several_words(sample))


def _could_be_labels(sample: Sample) -> bool:
    return sum(map(_could_be_label, sample)) >= len(sample) / 2


def _could_be_label(cell: str) -> bool:
    return bool(cell) and "(" not in cell and cell.count(" ") <= 2


def _has_several_words(sample: Sample) -> bool:
    return _most([" " in cell for cell in sample])


def _most(answers: Sequence[bool]) -> bool:
    return sum(answers) > len(answers) / 2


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
    if not table.has_header and has_unknown_header(table):
        table = table.with_first_row_as_header()
    if not (table.has_header or reading.text_columns or reading.label_column):
        return table, columns_by_position(table, arity)
    columns = find_columns(table, reading, _LABELS, _text_groups(table, reading))
    if not reading.text_columns:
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
        return full_rows[group] >= (max(full_rows.values()) if group[0].endswith("parse") else 1)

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


_SPLIT_HEADINGS = ("semevalset", "split")
_SEEMS_TO_HAVE_COLUMNS = re.compile(r"[^\s,;|]*[,;|]\S")


def rows_of_table(table: Table, reading: Reading, arity: int | None) -> FileRows:
    """Makes a row of each row of a table.

    Args:
        table: The table.
        reading: The user's options.
        arity: For a table to predict, the number of sentences that the model takes. Otherwise `None`.
    """
    if not table.lines:
        return FileRows(table.name, table.container, [])
    if table.width == 1 and arity != 1 and not table.has_header:
        raise LayoutError(
            f"{table.place}: is in no known layout: it has no columns, and looks like no other --format. "
            f"It begins {excerpt(table.sample(0)[0])}; a line such as label⇥premise⇥hypothesis would do"
        )
    table, columns = with_example_columns(table, reading, arity)
    keys = list(map(heading_key, table.headings))
    split = next((keys.index(key) for key in _SPLIT_HEADINGS if key in keys), None)
    labels, splits = (
        [""] * len(table.lines) if n is None else table.texts(n) for n in (columns.label, split)
    )
    *premises, last = columns.texts
    first = [_premises(table, premises)] if premises else []
    texts = list(zip(*first, table.texts(last, in_every_row=True), strict=True))
    if line := next((line for line, row in zip(table.lines, texts, strict=True) if "NA" in row), None):
        table.notes.append(f"took NA in line {line} for a sentence; if it stands for none, leave it empty")
    if table.width == 1 and all(map(_SEEMS_TO_HAVE_COLUMNS.match, table.sample(0))):
        table.notes.append("took each line for one sentence; if it has columns, name the --delimiter")
    return FileRows(
        table.name,
        columns.describe(table),
        list(map(Row, table.lines, labels, texts, splits)),
        table.notes,
        named_columns=table.has_header,
        nli_columns=[keys[n] for n in columns.texts] == ["premise", "hypothesis"],
        class_names=() if columns.label is None else table.class_names.get(table.headings[columns.label], ()),
    )


def _premises(table: Table, columns: list[int]) -> list[str]:
    """Gives each row's premises as one text. They may be in several columns, or in a list in one cell."""
    parts = [table.lists_of_texts(n, in_every_row=n == columns[0]) for n in columns]
    rows = ([text for cell in cells for text in cell] for cells in zip(*parts, strict=True))
    return [_joined([x for x in row if len(row) == 1 or x.lower() not in MISSING_VALUES]) for row in rows]


def _joined(premises: list[str]) -> str:
    if len(premises) < 2:
        return "".join(premises)
    if all(map(is_tree, premises)):
        return reduce(lambda left, right: f"( {left} ( and {right} ) )", premises)
    return " ".join(text if text.endswith((".", "!", "?")) else f"{text}." for text in premises)


def _read_delimited(file: TextFile) -> FileRows:
    expected = Expected(has_known_headings, least_width=1 if file.arity == 1 else 2)
    return rows_of_table(
        read_delimited(file.lines, file.path, file.reading, expected), file.reading, file.arity
    )


def _read_json(file: TextFile) -> FileRows:
    return rows_of_table(read_json_table(file.lines, file.path, has_known_headings), file.reading, file.arity)


TABLE = FileFormat(_read_delimited)
JSON = FileFormat(_read_json, recognises=looks_like_json)
