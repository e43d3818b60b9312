"""The table of the formats of files of examples.

What a user may tell the reader of examples, where the content alone does not decide.

What a format is: a reader from the lines of a file to rows of text, which are not yet labels or trees.

fastText's training files: a label and then a sentence, as in `__label__pos a fine film`.

The FraCaS suite in MacCartney's XML. The last word of a section's title is the `split` of its problems.

Files with one text a line and no column of labels. Any file could be one, so neither is detected.

TREC's questions: a coarse class, a fine class and a question, as in `NUM:dist How far is it ?`.

Files of trees, each on one line or over several: the Stanford Sentiment Treebank's, and Penn's.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from tensornli.errors import InputError, excerpt
from tensornli.io.sentences import is_bracketed
from tensornli.io.table import TableOptions, option

# Each name for `--format`, and where its `FileFormat` is defined. Detection tries them in this order.
FORMATS = {
    "table": "tensornli.io.example_columns:TABLE",
    "json": "tensornli.io.example_columns:JSON",
    "fracas": "tensornli.io.formats:FRACAS",
    "sst": "tensornli.io.formats:SST",
    "treebank": "tensornli.io.formats:TREEBANK",
    "fasttext": "tensornli.io.formats:FASTTEXT",
    "trec": "tensornli.io.formats:TREC",
    "trec_fine": "tensornli.io.formats:TREC_FINE",
    "text": "tensornli.io.formats:TEXT",
    "documents": "tensornli.io.formats:DOCUMENTS",
}

DEFAULT_FORMAT = "table"  # For a file that no format recognises.


TREE_RULES = ("balanced", "left", "right", "random", "spacy")


class Spelling(NamedTuple):
    """How a stored run spells what it reads. The default is that of every new run.

    Attributes:
        legacy: Whether it has the legacy tokeniser, keeps function tags (`NP-SBJ`), and keeps labels such as
            `e` and `entails` as they are written.
        numbered_data: The checksums of its own data, if that may have had the labels 0, 1 and 2 in place of
            entailment, neutral and contradiction.
    """

    legacy: bool = False
    numbered_data: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading(TableOptions):
    """The options for reading examples: those for any table, and these.

    Each field is also a flag, and a keyword of `read_pairs`. Where one is empty, the content decides.
    """

    format: str = option("The layout of the files.", *FORMATS)
    label_names: str = option(
        "Names for the labels 0, 1, 2..., or new names, as in e=entailment,n=neutral; - leaves a label out."
    )
    split: str = option("Keep only the rows that a SemEval_set or split column marks so.")
    brackets: str = option(
        "What brackets in a sentence are: a tree, a Penn tree, or text.", "plain", "penn", "text"
    )
    trees: str = option("The trees for sentences that have none; the default is balanced.", *TREE_RULES)
    spelling: Spelling = field(default_factory=Spelling)  # No flag: a run supplies its own.

    @property
    def tagged(self) -> bool | None:
        """For `parse_tree`: whether brackets open with a category, if the user has said."""
        return {"penn": True, "plain": False}.get(self.brackets)


@dataclass(frozen=True)
class TextFile:
    """A decoded file, and what is wanted of it.

    Attributes:
        path: The file's name.
        lines: All of its lines, without their endings.
        reading: The user's options.
        arity: For a file to predict, the number of sentences that the model takes. Otherwise `None`.
    """

    path: str
    lines: Sequence[str] = field(repr=False)
    reading: Reading
    arity: int | None = None

    @property
    def needs_labels(self) -> bool:
        """Whether the rows must have labels, as they must everywhere but in a file to predict."""
        return self.arity is None

    def numbered_lines(self) -> list[tuple[int, str]]:
        """Lists the lines that are not blank, stripped, each with its number from 1."""
        return [(number, line.strip()) for number, line in enumerate(self.lines, 1) if line.strip()]


class Row(NamedTuple):
    """One example as it is written.

    Attributes:
        line: The number of the line where it begins.
        label: Its label, or the empty string.
        texts: Its sentence, or its premise and its hypothesis.
        split: The part of the data that the file puts it in, such as `train`, or the empty string.
    """

    line: int
    label: str
    texts: tuple[str, ...]
    split: str = ""


@dataclass
class FileRows:
    """The rows of one file, and what its format knows about them.

    Attributes:
        path: The file's name.
        format: The layout in words, as `inspect` shows it.
        rows: The rows, in order.
        notes: What the reader assumed or passed over. Each becomes a warning.
        named_columns: Whether the columns have names. Such files are exports, which have gaps, so a
            row with an empty sentence is skipped instead of refused.
        nli_columns: Whether the columns are `premise` and `hypothesis`, as in Hugging Face's
            inference sets, where -1 is no label.
        class_names: The names of the labels 0, 1, 2 and so on, if the file holds them.
        plain_text: Whether brackets in the texts are known not to be trees.
        labelled_nodes: Whether each text is a tree with a label at every node, the root's being the row's.
    """

    path: str
    format: str
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    named_columns: bool = False
    nli_columns: bool = False
    class_names: Sequence[str] = ()
    plain_text: bool = False
    labelled_nodes: bool = False


@dataclass(frozen=True)
class FileFormat:
    """A format of files of examples.

    Attributes:
        read: Cuts a file into rows. At a line that it cannot read, it raises an `InputError` that
            begins with `path:line:`.
        recognises: Says whether a file is in this format, from its first lines that are not blank.
            Without it, the format is used only where `--format` names it.
        has_latin_1_bytes: Whether the format's published files have Latin-1 bytes. In a file that is
            recognised as any other format, a byte that is not UTF-8 is an error.
    """

    read: Callable[[TextFile], FileRows]
    recognises: Callable[[Sequence[str]], bool] | None = None
    has_latin_1_bytes: bool = False


def most_lines_match(pattern: str) -> Callable[[Sequence[str]], bool]:
    """Makes a test for `FileFormat.recognises`: more than half of the lines begin with the pattern.

    A majority is enough, so that a damaged line gets its own format's error message.

    Examples:
        >>> most_lines_match("[0-9]+:")(["1: one", "two", "3: three"])
        True
    """

    def recognises(lines: Sequence[str]) -> bool:
        matching = [line for line in lines if re.match(pattern, line)]
        return len(matching) > len(lines) / 2

    return recognises


# The scripts that make fastText's own data sets put a comma after the label.
_LINE = re.compile(r"__label__(?P<label>\S+)\s+(,\s+)?(?P<sentence>\S.*)")


def read_labelled_lines(file: TextFile) -> FileRows:
    """Makes a row of each line, which must have exactly one label."""
    rows = []
    for number, line in file.numbered_lines():
        parts = _LINE.fullmatch(line)
        if not parts or "__label__" in parts["sentence"]:
            raise InputError(
                f"{file.path}:{number}: expected one __label__ and then a sentence; found {excerpt(line)}"
            )
        rows.append(Row(number, parts["label"], (parts["sentence"],)))
    return FileRows(file.path, "fastText lines", rows)


# With a tab after the label, a file is a table.
FASTTEXT = FileFormat(read_labelled_lines, recognises=most_lines_match(r"\s*__label__[^\s,;|]+ "))


_LABELS = {"yes": "entailment", "no": "contradiction", "unknown": "neutral", "undef": "-"}


def read_problems(file: TextFile) -> FileRows:
    """Joins each problem's premises into one text. A problem without an agreed answer gets no label."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start", "end"])
    rows, section, begins_at = [], "", 0
    try:
        for number, line in enumerate(file.lines, 1):
            parser.feed(line + "\n")
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, ElementTree.Element)
                if element.tag == "problem" and event == "start":
                    begins_at = number
                elif element.tag == "problem":
                    rows.append(_row(element, file.path, begins_at, section))
                elif event == "end" and element.get("class") == "section":
                    section = _text(element).rpartition(" ")[2].lower()
        parser.close()
    except ElementTree.ParseError as error:
        raise InputError(f"{file.path}:{error.position[0]}: not valid XML: {error.msg}") from None
    return FileRows(file.path, "FraCaS problems", rows, named_columns=True, plain_text=True)


def _row(problem: ElementTree.Element, path: str, line: int, section: str) -> Row:
    answer = problem.get("fracas_answer")
    if answer not in _LABELS:
        raise InputError(f"{path}:{line}: fracas_answer must be one of {', '.join(_LABELS)}, not {answer!r}")
    premises, hypothesis = (" ".join(map(_text, problem.iter(tag))) for tag in ("p", "h"))
    return Row(line, _LABELS[answer], (premises, hypothesis), section)


def _text(element: ElementTree.Element) -> str:
    return " ".join("".join(element.itertext()).split())


FRACAS = FileFormat(
    read_problems,
    recognises=lambda lines: any(line.lstrip().startswith("<fracas-problems") for line in lines),
)


_SUFFIXES = re.compile(r"(\.txt)?(\.gz|\.bz2|\.xz|\.zst)?$")


def read_sentences(file: TextFile) -> FileRows:
    """Makes a row without a label of each line."""
    return FileRows(file.path, "text", [Row(number, "", (line,)) for number, line in file.numbered_lines()])


def read_documents(file: TextFile) -> FileRows:
    """Makes a row of each line, labelled with the file's name: `news` for `news.txt.gz`."""
    label = _SUFFIXES.sub("", Path(file.path).name)
    rows = [Row(number, label, (line,)) for number, line in file.numbered_lines()]
    return FileRows(file.path, "documents, labelled by file", rows, plain_text=True)


TEXT = FileFormat(read_sentences)
DOCUMENTS = FileFormat(read_documents)


_TREC_LINE = re.compile(r"(?P<both>(?P<coarse>[A-Za-z]{2,6}):[A-Za-z]+)\s+(?P<question>\S.*)")


def read_questions(file: TextFile, fine: bool = False) -> FileRows:
    """Labels each question with its coarse class, such as `NUM`, or if `fine` with both, as in `NUM:dist`."""
    rows = []
    for number, line in file.numbered_lines():
        if not (parts := _TREC_LINE.fullmatch(line)):
            raise InputError(
                f"{file.path}:{number}: expected a TREC line, as in NUM:dist How far...; "
                f"found {excerpt(line)}"
            )
        rows.append(Row(number, parts["both" if fine else "coarse"], (parts["question"],)))
    return FileRows(file.path, "TREC questions", rows)


TREC = FileFormat(
    read_questions,
    recognises=most_lines_match(r"\s*(?i:ABBR|DESC|ENTY|HUM|LOC|NUM):[A-Za-z]+\s"),
    has_latin_1_bytes=True,  # In line 66 of the training file.
)
TREC_FINE = FileFormat(partial(read_questions, fine=True))


_SST_PHRASE = r"\s*\(\s*[\d-]\s+\([^\t]*$"
_SST_WORD = r"\s*\(\d\s[^\t()]+\)\s*$"


def read_sentiment_trees(file: TextFile) -> FileRows:
    """Makes a row of each tree, such as `(3 (2 a) (4 gem))`. Its labels stay in its text for now."""
    return FileRows(file.path, "SST trees", _rows_of_trees(file.lines), labelled_nodes=True)


def read_treebank(file: TextFile) -> FileRows:
    """Makes a row without a label of each tree."""
    return FileRows(file.path, "trees", _rows_of_trees(file.lines))


def _rows_of_trees(lines: Iterable[str]) -> list[Row]:
    """Joins the lines of each tree.

    If the first tree is on one line, only an indented line can continue another. So where a bracket is
    missing, the error names that tree's line, and the trees after it are not swallowed.
    """
    trees: list[tuple[int, list[str]]] = []
    depth = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        may_continue = line[0].isspace() or len(trees) == 1 or (trees and len(trees[0][1]) > 1)
        if depth <= 0 or not may_continue:
            trees.append((number, []))
            depth = 0
        trees[-1][1].append(line.strip())
        depth += line.count("(") - line.count(")")
    return [Row(number, "", (" ".join(parts),)) for number, parts in trees]


def _looks_like_sst(top: Sequence[str]) -> bool:
    return most_lines_match(f"{_SST_PHRASE}|{_SST_WORD}")([row.texts[0] for row in _rows_of_trees(top)])


def _looks_like_treebank(top: Sequence[str]) -> bool:
    """Says whether the file is trees, some over several lines. With one a line, it is a table's column."""
    texts = [row.texts[0] for row in _rows_of_trees(top)]
    return len(texts) < len(top) and all(
        x.startswith("(") and ")\t" not in x and is_bracketed(x) for x in texts
    )


SST = FileFormat(read_sentiment_trees, recognises=_looks_like_sst)
TREEBANK = FileFormat(read_treebank, recognises=_looks_like_treebank)
