"""Which columns of a table without a header hold the label and the sentences.

The label comes first, as in Bowman's `label⇥tree⇥tree`, or else last, with or without an id first. Any
table could be read so, and most would be misread, so one that fits neither order well is refused.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rules import ReadingRules
from tensornli.data.formats.sentences import is_bracketed
from tensornli.data.inference_labels import inference_label
from tensornli.data.tables.columns import Columns, cannot_tell, is_number, look_like_ids, mostly_numbers
from tensornli.data.tables.table import Table
from tensornli.logic.relations import RELATIONS

Sample = Sequence[str]  # The first cells of a column.

_POSSIBLE_HEADING = re.compile(r"[^\W\d][\w.-]{,40}( \w{1,12})?")


def has_unknown_header(table: Table, reading: Reading) -> bool:
    """Says whether the first row is names, while the rows below have sentences or scores."""
    samples = [table.sample(n) for n in range(table.width)]
    headings = [sample[0] for sample in samples]
    if table.width < 2 or len(table.lines) < 2 or not all(map(_POSSIBLE_HEADING.fullmatch, headings[1:])):
        return False
    if headings[0] and not _POSSIBLE_HEADING.fullmatch(headings[0]):
        return False
    if any(first.lower() in map(str.lower, others) for first, *others in (samples[0], samples[-1])):
        return False  # It has a label that recurs.
    if reading.text_columns and not reading.rules.doubts_layout:
        return False
    heads_numbers = reading.rules.doubts_layout and any(all(map(is_number, x[1:])) for x in samples[1:])
    return heads_numbers or any(_most([cell.count(" ") > 1 for cell in sample[1:]]) for sample in samples)


def columns_by_position(table: Table, rules: ReadingRules, arity: int | None) -> Columns:
    """Finds the columns of a table that has neither a header nor options that number them."""
    if table.width == arity:  # A table to predict may have sentences alone.
        return Columns(None, tuple(range(table.width)))
    samples = [table.sample(n) for n in range(table.width)]
    texts: tuple[int, ...]
    if _label_comes_first(samples, rules):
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


def _label_comes_first(samples: Sequence[Sample], rules: ReadingRules) -> bool:
    first, *others = samples
    if not _could_be_labels(first):
        return False
    if _most([is_bracketed(cell) for cell in others[0] if " " in cell or "(" in cell]):
        return not (rules.doubts_layout and len(others) > 1 and _outdoes(others[-1], first))
    has_sentences = any(map(_has_several_words, samples))
    if has_sentences and len(samples) > 3:
        return False
    if set(first) <= set(RELATIONS):
        return True
    if rules.doubts_layout and _outdoes(others[-1], first):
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
