"""Which columns of a table of examples hold the label and the sentences.

The user's options decide, or else known headings. Without a header the label comes first, as in Bowman's
`label⇥tree⇥tree`, or else last, with or without an id first. A table that fits neither well is refused.
"""

import re
from collections.abc import Sequence

from tensornli.errors import InputError, excerpt
from tensornli.io.labels import inference_label
from tensornli.io.sentences import is_bracketed
from tensornli.io.table import (
    Columns,
    InputTable,
    LayoutError,
    TableOptions,
    as_text,
    heading_key,
    is_number,
    look_like_ids,
    mostly_numbers,
)
from tensornli.trees.examples import RELATIONS

Sample = Sequence[str]  # The first cells of a column.

# The known headings, as `heading_key` spells them. Each list is in order of preference.
_CERTAIN_LABELS = ("goldlabel", "entailmentjudgment", "entailmentjudgement", "entailmentlabel", "label")
_LIKELY_LABELS = "labels relation quality isduplicate class sentiment coarselabel category target gold"
_LABELS = (*_CERTAIN_LABELS, *_LIKELY_LABELS.split())
_PAIRS: Sequence[Sequence[str]] = (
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
_IN_PAIRS = {key for pair in _PAIRS for key in pair} - {"context"}  # A single sentence may have one too.
_ONLY_IN_PAIRS = _IN_PAIRS - {*_SINGLES, "answer", "conclusion"}
_KNOWN = {*_LABELS, *_SINGLES, *_IN_PAIRS} - {"gold"}  # That is also an ordinary label.
_PREMISE = re.compile(r"(major|minor|first|second|third)?premise(s|[0-9]+|[a-e])?")
_OTHER_TEXT = re.compile(r"(sentence|text)[3-9]|conclusion|hypothesis2|context|background|(fact|rule)[s0-9]")
_POSSIBLE_HEADING = re.compile(r"[^\W\d][\w.-]{,40}( \w{1,12})?")
_LONGEST_HEADING = 79


def has_known_headings(cells: Sequence[str]) -> bool:
    """Whether cells hold two known headings, or a known one among single words."""
    keys = {heading_key(cell) for cell in cells if len(cell) <= _LONGEST_HEADING and "(" not in cell}
    known = sum(key in _KNOWN or bool(_PREMISE.fullmatch(key)) for key in keys)
    return known >= 2 or (known == 1 and not any(" " in cell.strip() for cell in cells))


def has_unknown_header(table: InputTable) -> bool:
    """Whether the first row of a table without a known header is names, above sentences or scores."""
    if table.has_header or table.width < 2 or len(table.lines) < 2:
        return False
    samples = [table.sample(n) for n in range(table.width)]
    first, *others = (sample[0] for sample in samples)
    if not all(map(_POSSIBLE_HEADING.fullmatch, [first, *others] if first else others)):
        return False
    if any(top.lower() in map(str.lower, below) for top, *below in (samples[0], samples[-1])):
        return False  # The row has a label that recurs.
    heads_numbers = any(all(map(is_number, sample[1:])) for sample in samples[1:])
    return heads_numbers or any(_most([cell.count(" ") > 1 for cell in sample[1:]]) for sample in samples)


def example_columns(table: InputTable, options: TableOptions, arity: int | None) -> Columns:
    """Finds the columns, and adds any doubt to the table's notes. With an `arity`, no label is needed."""
    if not (table.has_header or options.text_columns or options.label_column):
        return _by_position(table, arity)
    label, texts = table.find_columns(options, _LABELS, () if options.text_columns else _text_groups(table))
    if not options.text_columns:
        texts = _with_every_premise(table, texts)
        _refuse_other_texts(table, texts)
    if not texts and not table.has_header and table.width in (2, 3):
        texts = tuple(n for n in range(table.width) if n != label)
    if not texts:
        raise table.cannot_tell("the sentences")
    if label is None and arity is None:
        raise table.cannot_tell("the label")
    if label is not None and not options.label_column and table.keys[label] not in _CERTAIN_LABELS:
        rivals = [table.headings[n] for n, key in enumerate(table.keys) if key in _LABELS and n != label]
        if rivals:
            chosen, rival = excerpt(table.headings[label]), excerpt(rivals[0])
            table.notes.append(f"took {chosen} for the label, not {rival}; see --label_column")
    return Columns(label, texts)


def _text_groups(table: InputTable) -> Sequence[Sequence[str]]:
    """The known groups of headings of sentences that the table has, with the best first."""
    singles = [(key,) for key in _SINGLES] if _ONLY_IN_PAIRS.isdisjoint(table.keys) else []
    groups = list(filter(table.has, _PAIRS)) or list(filter(table.has, singles))
    if len(groups) < 2:
        return groups
    full_rows = {group: _count_full_rows(table, group) for group in groups}
    # A parse must be in every row that has a sentence. Any other column only has to be in use.
    most = max(full_rows.values())
    usable = [x for x in groups if full_rows[x] >= (most if x[0].endswith("parse") else 1)] or groups
    if usable[0] != groups[0]:
        passed = table.headings[table.position(groups[0][0])]
        table.notes.append(f"passed over {excerpt(passed)}, which has empty cells; see --text_columns")
    return usable


def _count_full_rows(table: InputTable, keys: Sequence[str]) -> int:
    rows = zip(*(table.cells(table.position(key)) for key in keys), strict=True)
    return sum("" not in map(as_text, row) for row in rows)


def _with_every_premise(table: InputTable, texts: tuple[int, ...]) -> tuple[int, ...]:
    """Takes all of such columns as `premise1` and `premise2`, in their order, before the hypothesis."""
    premises = [n for n, key in enumerate(table.keys) if _PREMISE.fullmatch(key)]
    last = next((key for key in ("hypothesis", "conclusion") if key in table.keys), None)
    if not premises or not last or (texts and texts[0] not in premises):
        return texts
    return (*premises, table.position(last))


def _refuse_other_texts(table: InputTable, texts: tuple[int, ...]) -> None:
    """Beside a pair, such a column as `sentence3` or `context` may be a premise, or the hypothesis."""
    for n, key in enumerate(table.keys if len(texts) > 1 else ()):
        if n not in texts and _OTHER_TEXT.fullmatch(key) and any(" " in cell for cell in table.sample(n)):
            raise LayoutError(
                f"{table.place}: cannot tell whether {excerpt(table.headings[n])} is part of the pair; "
                "name the columns to read with --text_columns, the hypothesis last"
            )


def _by_position(table: InputTable, arity: int | None) -> Columns:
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
            raise table.cannot_tell("the label")
        table.notes.append(f"took column {label + 1}, the last, for the label; see --label_column")
    for line, cell in zip(table.lines, table.texts(label), strict=True):
        if not _could_be_label(cell):
            end, found = "last" if label else "first", excerpt(cell) if cell else "nothing"
            raise InputError(f"{table.name}:{line}: the {end} column must be the label, but it holds {found}")
    return Columns(label, texts)


def _label_comes_first(samples: Sequence[Sample]) -> bool:
    first, *others = samples
    if not _could_be_labels(first):
        return False
    if _most([is_bracketed(cell) for cell in others[0] if " " in cell or "(" in cell]):
        return not (len(others) > 1 and _last_is_clearly_the_label(first, others[-1]))
    has_sentences = any(map(_has_several_words, samples))
    if has_sentences and len(samples) > 3:
        return False
    if set(first) <= set(RELATIONS):
        return True
    if _last_is_clearly_the_label(first, others[-1]):
        return False
    return not (has_sentences and any(_is_more_like_labels(each, first) for each in others))


def _last_is_clearly_the_label(first: Sample, last: Sample) -> bool:
    """Whether the last column has known labels, scores or few values, while the first has many values."""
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
