"""From the rows of one file to its examples. No row is left out without being counted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from tensornli.base.errors import InputError, excerpt
from tensornli.base.tokeniser import lacks_spaces, normalise_text
from tensornli.data.examples import GIVEN, NO_LABEL, Example
from tensornli.data.formats.file_format import FileRows, Row
from tensornli.data.formats.labels import check_classes, interpret_labels
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rules import ReadingRules
from tensornli.data.formats.sentences import (
    DEFAULT_RULE,
    build_trees,
    hold_trees,
    is_tree,
    tokenise,
)
from tensornli.logic.relations import RELATIONS
from tensornli.trees.brackets import looks_tagged
from tensornli.trees.tree import NOTHING, Tree, parse_tree

T = TypeVar("T")

_UNLABELLED = f"no gold label (such as {NO_LABEL!r}, -1, NA or nothing)"
_SPLIT_NAMES = {"trial": "valid", "dev": "valid", "validation": "valid", "val": "valid", "training": "train"}
_ROWS_SAMPLED = 1000  # To tell trees from plain sentences.


class FileExamples(NamedTuple):
    """The examples of one file.

    Attributes:
        examples: The examples, in order.
        skipped: The number of rows left out for each reason.
        trees: `GIVEN`, or the rule that made trees of plain sentences.
    """

    examples: list[Example]
    skipped: Counter[str]
    trees: str


def make_examples(
    file: FileRows, reading: Reading, needs_labels: bool, part: str = "", rule: str = ""
) -> FileExamples:
    """Gives a file's rows their labels and trees, and adds any assumption to the file's notes.

    Args:
        file: The rows.
        reading: The user's options.
        needs_labels: Whether to check the labels and to skip rows without one. If not, every row of the
            split gives an example.
        part: The split to take from a file that marks several, unless `reading` names one.
        rule: The trees for plain sentences, unless `reading` names them.

    Returns:
        The examples, and what was left out.
    """
    skipped: Counter[str] = Counter()
    rows = _rows_of_split(file, reading.split, part)
    skipped[f"not in the {reading.split.lower() or part} split"] = len(file.rows) - len(rows)
    if needs_labels and file.named_columns:
        complete = [row for row in rows if all(row.texts)]
        skipped["an empty sentence"] = len(rows) - len(complete)
        rows = complete
    if file.labelled_nodes:
        examples, trees = _examples_with_node_labels(file, rows, reading, needs_labels), GIVEN
    else:
        examples, trees = _examples_with_row_labels(file, rows, reading, needs_labels, rule)
    if needs_labels:
        examples = [example for example in examples if example.label != NO_LABEL]
        skipped[_UNLABELLED] = len(rows) - len(examples)
    return FileExamples(examples, Counter({why: count for why, count in skipped.items() if count}), trees)


def _rows_of_split(file: FileRows, asked: str, part: str) -> list[Row]:
    """Picks the rows of the split that the user `asked` for or, in a file of several splits, of `part`."""
    splits = sorted({row.split.lower() for row in file.rows} - {""})
    shown = ", ".join(splits[:6])
    if not asked and len(splits) <= 1:
        return file.rows
    if not asked and not part:
        file.notes.append(f"holds the splits {shown}; --split picks one")
        return file.rows
    wanted = _standard_split(asked or part)
    if wanted not in map(_standard_split, splits):
        known = f"only {shown}" if splits else "since it has no SemEval_set or split column"
        raise InputError(f"{file.path}: has no split {excerpt(asked or part)}, {known}")
    return [row for row in file.rows if _standard_split(row.split) == wanted]


def _standard_split(name: str) -> str:
    return _SPLIT_NAMES.get(name.lower(), name.lower())


def _examples_with_row_labels(
    file: FileRows, rows: Sequence[Row], reading: Reading, needs_labels: bool, rule: str
) -> tuple[list[Example], str]:
    """Makes the examples, and says by which rule they got their trees."""
    first_lines = {row.label: row.line for row in reversed(rows)}
    labels = interpret_labels(file, first_lines, reading, strict=needs_labels)
    if needs_labels:
        check_classes(file, labels)
    brackets = "text" if file.plain_text else reading.brackets
    sample = [normalise_text(text) for row in rows[:: len(rows) // _ROWS_SAMPLED + 1] for text in row.texts]
    rule = reading.trees or rule
    # A file without labels is taken to be like the data of the run that is to read it.
    formal = not set(labels.values()).isdisjoint(RELATIONS) or (
        set(labels.values()) == {NO_LABEL} and not rule
    )
    if brackets != "text" and (brackets or hold_trees(sample, formal or not reading.rules.doubts_layout)):
        rule = GIVEN
        trees = _convert_texts(file.path, rows, lambda text: _parse_among_trees(text, reading))
    else:
        rule = rule or DEFAULT_RULE
        if sum(map(lacks_spaces, sample)) > len(sample) / 2:
            file.notes.append("has no spaces between words, so each sentence is one word; segment it first")
        cut = tokenise if brackets else _tokenise_unless_tree
        words = _convert_texts(file.path, rows, lambda text: cut(text, reading.rules))
        try:
            trees = dict(zip(words, build_trees(list(words.values()), rule), strict=True))
        except InputError as error:
            raise InputError(f"{file.path}: {error}") from None
    examples = [
        Example(labels[label], trees[texts[0]], trees[texts[1]] if texts[1:] else NOTHING, line, file.path)
        for line, label, texts, _ in rows
    ]
    return examples, rule


def _examples_with_node_labels(
    file: FileRows, rows: Sequence[Row], reading: Reading, needs_labels: bool
) -> list[Example]:
    """Parses the labels as the trees' tags, and then takes them out, so that no model can read them."""
    trees = _convert_texts(file.path, rows, lambda text: parse_tree(text, tagged=True))
    tag_lines = {tag: row.line for row in reversed(rows) for tag in trees[row.texts[0]].tags}
    # The parser tags a node that it adds to binarise a tree with `@`, and one without a tag with `X`.
    first_lines = {tag: line for tag, line in tag_lines.items() if not tag.startswith("@")}
    for tag, line in first_lines.items():
        # Labels other than numbers could be a Penn tree's categories, so they need `--format`.
        if tag == "X" or not (tag.isdigit() or tag == NO_LABEL or reading.format):
            raise InputError(
                f"{file.path}:{line}: each word and phrase needs a label, as in (3 (2 a) (4 gem))"
            )
    labels, examples = interpret_labels(file, first_lines, reading, strict=needs_labels), []
    for row in rows:
        tree = trees[row.texts[0]]
        nodes = tuple(labels.get(tag, NO_LABEL) for tag in tree.tags)
        examples.append(Example(nodes[-1], Tree(tree.postfix), NOTHING, row.line, file.path, nodes))
    return examples


def _convert_texts(path: str, rows: Sequence[Row], convert: Callable[[str], T]) -> dict[str, T]:
    """Converts each distinct text once, and adds its place to any error."""
    converted: dict[str, T] = {}
    for row in rows:
        for side, text in enumerate(row.texts):
            if text not in converted:
                try:
                    converted[text] = convert(normalise_text(text))
                except InputError as error:
                    name = ("premise", "hypothesis")[side] if len(row.texts) == 2 else "sentence"
                    raise InputError(f"{path}:{row.line}: {name}: {error}") from None
    return converted


def _parse_among_trees(text: str, reading: Reading) -> Tree:
    if "(" not in text and ")" not in text and " " in text:
        raise InputError(
            "has no brackets, though other rows are trees; if theirs are text, pass --brackets=text"
        )
    tree = parse_tree(text, reading.tagged)
    return tree.without_function_tags() if reading.rules.drops_function_tags else tree


def _tokenise_unless_tree(text: str, rules: ReadingRules) -> list[str]:
    has_several_brackets = text.count("(") > 1 and text.endswith(")")
    if has_several_brackets and is_tree(text) and (text.startswith(("( ", "((")) or looks_tagged(text)):
        raise InputError("is a tree among plain sentences; if its brackets are text, pass --brackets=text")
    return tokenise(text, rules)
