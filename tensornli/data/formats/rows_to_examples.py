"""From the rows of one file to its examples. No row is left out without being counted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from tensornli.base.errors import InputError, excerpt
from tensornli.data.examples import GIVEN, NO_LABEL, Example
from tensornli.data.formats.file_to_rows import SST
from tensornli.data.formats.labels import check_classes, label_map
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rows import FileRows, Row
from tensornli.data.formats.sentences import DEFAULT_RULE, grow, hold_trees, is_bracketed, tidy, tokenise
from tensornli.trees.tree import NOTHING, Tree, parse_tree

T = TypeVar("T")

_UNLABELLED = f"no gold label (such as {NO_LABEL!r}, -1, NA or nothing)"
_SPLITS = {"trial": "valid", "dev": "valid", "validation": "valid", "val": "valid", "training": "train"}
_VOTERS = 1000


@dataclass
class FileExamples:
    """A file's examples, what was left out and why, and the rule that made its trees."""

    examples: list[Example] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    trees: str = GIVEN


def make_examples(
    sheet: FileRows, reading: Reading, labelled: bool, part: str = "", rule: str = ""
) -> FileExamples:
    """Unless `labelled`, every row gives an example.

    Where `reading` does not say, `part` picks among a file's splits, and `rule` makes the trees.
    """
    found = FileExamples()
    rows = _in_split(sheet, reading.split, part, found.skipped)
    if sheet.format == SST:
        found.examples = _sentiment_trees(sheet, rows, reading, labelled)
    else:
        if labelled and sheet.named:
            whole = [row for row in rows if all(row.texts)]
            found.skipped["an empty sentence"], rows = len(rows) - len(whole), whole
        labels = label_map(sheet, {row.label: row.line for row in reversed(rows)}, reading, labelled)
        if labelled:
            check_classes(sheet, labels)
        reading = replace(reading, brackets="text") if sheet.plain else reading
        trees, found.trees = _trees(sheet.path, rows, reading, reading.trees or rule or DEFAULT_RULE)
        found.examples = [
            Example(
                labels[label], trees[texts[0]], trees[texts[1]] if texts[1:] else NOTHING, line, sheet.path
            )
            for line, label, texts, _ in rows
        ]
    if labelled:
        kept = [example for example in found.examples if example.label != NO_LABEL]
        found.skipped[_UNLABELLED], found.examples = len(found.examples) - len(kept), kept
    found.skipped = +found.skipped
    return found


def _in_split(sheet: FileRows, asked: str, part: str, skipped: Counter[str]) -> list[Row]:
    def usual(name: str) -> str:
        return _SPLITS.get(name.lower(), name.lower())

    marks = sorted({row.split.lower() for row in sheet.rows} - {""})
    wanted = usual(asked or (part if len(marks) > 1 else ""))
    if not wanted:
        sheet.notes += [f"holds the splits {', '.join(marks[:6])}; --split picks one"] * (len(marks) > 1)
        return sheet.rows
    if wanted not in map(usual, marks):
        known = f"only {', '.join(marks[:6])}" if marks else "since it has no SemEval_set or split column"
        raise InputError(f"{sheet.path}: has no split {excerpt(asked or part)}, {known}")
    rows = [row for row in sheet.rows if usual(row.split) == wanted]
    skipped[f"not in the {asked.lower() or part} split"] = len(sheet.rows) - len(rows)
    return rows


def _each_text(path: str, rows: Sequence[Row], read: Callable[[str], T]) -> dict[str, T]:
    """`read` on every distinct text, with the place of a fault."""
    found: dict[str, T] = {}
    for row in rows:
        for side, text in enumerate(row.texts):
            if text not in found:
                try:
                    found[text] = read(tidy(text))
                except InputError as error:
                    name = ("premise", "hypothesis")[side] if len(row.texts) == 2 else "sentence"
                    raise InputError(f"{path}:{row.line}: {name}: {error}") from None
    return found


def _trees(path: str, rows: Sequence[Row], reading: Reading, rule: str) -> tuple[dict[str, Tree], str]:
    voters = (tidy(text) for row in rows[:: len(rows) // _VOTERS + 1] for text in row.texts)
    if reading.brackets != "text" and (reading.brackets or hold_trees(voters)):
        return _each_text(path, rows, lambda text: _parse(text, reading.tagged)), GIVEN

    def words_of(text: str) -> list[str]:
        if not reading.brackets and text.count("(") > 1 and text.endswith(")") and is_bracketed(text):
            raise InputError(
                "is a tree among plain sentences; if its brackets are text, pass --brackets=text"
            )
        return tokenise(text)

    words = _each_text(path, rows, words_of)
    try:
        return dict(zip(words, grow(list(words.values()), rule), strict=True)), rule
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(text: str, tagged: bool | None) -> Tree:
    if "(" not in text and ")" not in text and " " in text:
        raise InputError(
            "has no brackets, though other rows are trees; if theirs are text, pass --brackets=text"
        )
    return parse_tree(text, tagged)


def _sentiment_trees(sheet: FileRows, rows: Sequence[Row], reading: Reading, labelled: bool) -> list[Example]:
    """The tags are the answers, so they leave the tree. A node made by binarising has no label."""
    trees = _each_text(sheet.path, rows, lambda text: parse_tree(text, tagged=True))
    lines = {tag: row.line for row in reversed(rows) for tag in trees[row.texts[0]].tags}
    given = {tag: line for tag, line in lines.items() if not tag.startswith("@")}
    for tag, line in given.items():
        if tag == "X" or not (tag.isdigit() or tag == NO_LABEL or reading.format):
            raise InputError(
                f"{sheet.path}:{line}: each word and phrase needs a label, as in (3 (2 a) (4 gem))"
            )
    labels, examples = label_map(sheet, given, reading, labelled), []
    for row in rows:
        tree = trees[row.texts[0]]
        nodes = tuple(labels.get(tag, NO_LABEL) for tag in tree.tags)
        examples.append(Example(nodes[-1], Tree(tree.postfix), NOTHING, row.line, sheet.path, nodes))
    return examples
