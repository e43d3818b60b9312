"""The formats of files of examples. Each splits a file into rows of text, which are not yet labels or trees.

A new format is one function here, and one line in `FORMATS`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from tensornli.errors import InputError, excerpt
from tensornli.io import records
from tensornli.io.example_columns import example_columns, has_known_headings, has_unknown_header
from tensornli.io.records import Frame
from tensornli.io.sentences import TREE_RULES, is_bracketed, is_tree
from tensornli.io.table import MISSING_VALUES, InputTable, LayoutError, TableOptions, option
from tensornli.io.text import PathLike

_SEEMS_TO_HAVE_COLUMNS = re.compile(r"[^\s,;|]*[,;|]\S")
_FRACAS_LABELS = {"yes": "entailment", "no": "contradiction", "unknown": "neutral", "undef": "-"}
_QUESTION_COLUMNS = ("context", "question", "options", "answer")
_TRUE_OR_FALSE = re.compile(r"[^?]*\btrue(,| or)\s+false\b[^?]*\?\s*", re.IGNORECASE)
_OPTION = re.compile(r"\b([a-z])\) *(\w+)")
_TRUTH_VALUES = {"true": "entailment", "false": "contradiction", "unknown": "neutral", "uncertain": "neutral"}
_SST_TREE = r"\s*\(\s*[\d-]\s+\([^\t]*$|\s*\(\d\s[^\t()]+\)\s*$"  # A phrase, or a single word.
# The scripts that make fastText's own data sets put a comma after the label.
_FASTTEXT_LINE = re.compile(r"__label__(?P<label>\S+)\s+(,\s+)?(?P<sentence>\S.*)")
_TREC_LINE = re.compile(r"(?P<fine>(?P<coarse>[A-Za-z]{2,6}):[A-Za-z]+)\s+(?P<question>\S.*)")
_TREC_START = r"\s*(?i:ABBR|DESC|ENTY|HUM|LOC|NUM):[A-Za-z]+\s"
_UTF_8_AS_LATIN_1 = re.compile("[\xc2-\xf4][\x80-\xbf]")


class TextFile(NamedTuple):
    """A decoded file, and what is wanted of it."""

    path: str
    lines: Sequence[str]
    options: TableOptions
    arity: int | None  # For a file to predict, which needs no labels: how many sentences the model takes.

    def numbered_lines(self) -> list[tuple[int, str]]:
        """The lines that are not blank, stripped, each with its number from 1."""
        return [(number, line.strip()) for number, line in enumerate(self.lines, 1) if line.strip()]


class Row(NamedTuple):
    """One example as it is written."""

    line: int
    label: str  # Empty if it has none.
    texts: tuple[str, ...]  # A sentence, or a premise and a hypothesis.
    split: str = ""  # Such as `train`, if the file says.


@dataclass
class FileRows:
    """The rows of one file, and what its format knows about them."""

    path: str
    format: str  # The layout in words, as `inspect` shows it.
    rows: list[Row]
    notes: list[str] = field(default_factory=list)  # What the reader assumed or passed over.
    named_columns: bool = False  # Such files are exports with gaps, so a row without a sentence is skipped.
    nli_columns: bool = False  # `premise` and `hypothesis`, as in Hugging Face's sets, where -1 is no label.
    class_names: Sequence[str] = ()  # Of the labels 0, 1, 2..., if the file holds them.
    plain_text: bool = False  # Brackets in the texts are known not to be trees.
    labelled_nodes: bool = False  # Each text is a tree with a label at every node.


class FileFormat(NamedTuple):
    read: Callable[[TextFile], FileRows]  # Its errors begin with `path:line:`.
    recognises: Callable[[Sequence[str]], bool] | None = None  # From the first lines. Else only `--format`.
    encoding: str = "utf-8"  # Unless a byte-order mark or `--encoding` says otherwise.


def most_lines_match(pattern: str) -> Callable[[Sequence[str]], bool]:
    """Recognises a format by a majority of the lines, so that a damaged line gets that format's message."""
    return lambda lines: sum(bool(re.match(pattern, line)) for line in lines) > len(lines) / 2


def _read_delimited(file: TextFile) -> FileRows:
    expected = records.Expected(has_known_headings, least_width=1 if file.arity == 1 else 2)
    table = records.read_delimited(file.lines, file.path, file.options, expected)
    return _rows_of_table(table, file.options, file.arity)


def _read_json(file: TextFile) -> FileRows:
    table = records.read_json_table(file.lines, file.path, has_known_headings)
    return _rows_of_table(table, file.options, file.arity)


def _rows_of_table(table: InputTable, options: TableOptions, arity: int | None) -> FileRows:
    if not table.lines:
        return FileRows(table.name, table.container, [])
    if table.width == 1 and arity != 1 and not table.has_header:
        raise LayoutError(
            f"{table.place}: is in no known layout: it has no columns, and looks like no other --format. "
            f"It begins {excerpt(table.sample(0)[0])}; a line such as label⇥premise⇥hypothesis would do"
        )
    if has_unknown_header(table):
        table = table.with_first_row_as_header()
    if not (options.text_columns or options.label_column) and _asks_true_or_false(table):
        return _rows_of_questions(table)
    columns, keys = example_columns(table, options, arity), table.keys
    split = next((keys.index(key) for key in ("semevalset", "split") if key in keys), None)
    empty = [""] * len(table.lines)
    labels, splits = (empty if n is None else table.texts(n) for n in (columns.label, split))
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


def _asks_true_or_false(table: InputTable) -> bool:
    return table.has(_QUESTION_COLUMNS) and any(
        map(_TRUE_OR_FALSE.match, table.sample(table.position("question")))
    )


def _rows_of_questions(table: InputTable) -> FileRows:
    """ProofWriter and PrOntoQA, as Logic-LM has them. The question ends with the hypothesis."""
    context, question, options, answer = map(table.position, _QUESTION_COLUMNS)
    questions = table.texts(question, in_every_row=True)
    choices = table.lists_of_texts(options, in_every_row=True)
    columns, rows = (_premises(table, [context]), questions, choices, table.texts(answer)), []
    for line, premises, asked, listed, letter in zip(table.lines, *columns, strict=True):
        place, opening = f"{table.name}:{line}", _TRUE_OR_FALSE.match(asked)
        if not opening:
            raise InputError(f"{place}: the question {excerpt(asked)} does not ask 'true or false?'")
        chosen = dict(_OPTION.findall(" ".join(listed).lower())).get(letter.lower(), "")
        if letter and chosen not in _TRUTH_VALUES:
            raise InputError(f"{place}: the answer {excerpt(letter)} names no option True, False or Unknown")
        rows.append(Row(line, letter and _TRUTH_VALUES[chosen], (premises, asked[opening.end() :])))
    kind = f"{table.container}, true-or-false questions"
    return FileRows(table.name, kind, rows, table.notes, named_columns=True, plain_text=True)


def _premises(table: InputTable, columns: list[int]) -> list[str]:
    """Each row's premises as one text. They may be in several columns, or in a list in one cell."""
    by_column = [table.lists_of_texts(n, in_every_row=n == columns[0]) for n in columns]
    return [_conjoin([text for cell in row for text in cell]) for row in zip(*by_column, strict=True)]


def _conjoin(premises: list[str]) -> str:
    if len(premises) > 1:
        premises = [text for text in premises if text.lower() not in MISSING_VALUES]
    if len(premises) < 2:
        return "".join(premises)
    if all(map(is_tree, premises)):
        return reduce(lambda left, right: f"( {left} ( and {right} ) )", premises)
    return " ".join(text if text.endswith((".", "!", "?")) else f"{text}." for text in premises)


def _read_fracas(file: TextFile) -> FileRows:
    """The FraCaS suite in MacCartney's XML. A problem's split is the last word of its section's title."""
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
                    rows.append(_fracas_row(element, file.path, begins_at, section))
                elif event == "end" and element.get("class") == "section":
                    section = _xml_text(element).rpartition(" ")[2].lower()
        parser.close()
    except ElementTree.ParseError as error:
        raise InputError(f"{file.path}:{error.position[0]}: not valid XML: {error.msg}") from None
    return FileRows(file.path, "FraCaS problems", rows, named_columns=True, plain_text=True)


def _fracas_row(problem: ElementTree.Element, path: str, line: int, section: str) -> Row:
    answer = problem.get("fracas_answer")
    if answer not in _FRACAS_LABELS:
        known = ", ".join(_FRACAS_LABELS)
        raise InputError(f"{path}:{line}: fracas_answer must be one of {known}, not {answer!r}")
    premises, hypothesis = (" ".join(map(_xml_text, problem.iter(tag))) for tag in ("p", "h"))
    return Row(line, _FRACAS_LABELS[answer], (premises, hypothesis), section)


def _xml_text(element: ElementTree.Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _is_fracas(top: Sequence[str]) -> bool:
    return any(line.lstrip().startswith("<fracas-problems") for line in top)


def _read_sst(file: TextFile) -> FileRows:
    """The Stanford Sentiment Treebank: `(3 (2 a) (4 gem))`. The labels stay in the text for now."""
    return FileRows(file.path, "SST trees", _rows_of_trees(file.lines), labelled_nodes=True)


def _is_sst(top: Sequence[str]) -> bool:
    return most_lines_match(_SST_TREE)([row.texts[0] for row in _rows_of_trees(top)])


def _read_treebank(file: TextFile) -> FileRows:
    return FileRows(file.path, "trees", _rows_of_trees(file.lines))


def _is_treebank(top: Sequence[str]) -> bool:
    """Whether the file is trees, some over several lines. With one a line, it is a table of one column."""
    texts = [row.texts[0] for row in _rows_of_trees(top)]
    are_trees = all(text.startswith("(") and ")\t" not in text and is_bracketed(text) for text in texts)
    return are_trees and len(texts) < len(top)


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


def _read_fasttext(file: TextFile) -> FileRows:
    """fastText's training files: `__label__pos a fine film`."""
    rows = []
    for number, line in file.numbered_lines():
        parts = _FASTTEXT_LINE.fullmatch(line)
        if not parts or "__label__" in parts["sentence"]:
            raise InputError(
                f"{file.path}:{number}: expected one __label__ and then a sentence; found {excerpt(line)}"
            )
        rows.append(Row(number, parts["label"], (parts["sentence"],)))
    return FileRows(file.path, "fastText lines", rows)


def _read_trec(file: TextFile, classes: str = "coarse") -> FileRows:
    """TREC's questions, `NUM:dist How far is it ?`, by their coarse class (`NUM`) or their fine one."""
    rows = []
    for number, line in file.numbered_lines():
        place = f"{file.path}:{number}"
        if not file.options.encoding and _UTF_8_AS_LATIN_1.search(file.lines[number - 1]):
            raise InputError(f"{place}: looks like UTF-8, but TREC's format is Latin-1; name its --encoding")
        if not (parts := _TREC_LINE.fullmatch(line)):
            expected = "a TREC line, as in NUM:dist How far..."
            raise InputError(f"{place}: expected {expected}; found {excerpt(line)}")
        rows.append(Row(number, parts[classes], (parts["question"],)))
    return FileRows(file.path, "TREC questions", rows)


def _read_text(file: TextFile) -> FileRows:
    return FileRows(file.path, "text", [Row(number, "", (line,)) for number, line in file.numbered_lines()])


def _read_documents(file: TextFile) -> FileRows:
    """A document a line, labelled with the file's name: `news` for `news.txt.gz`."""
    label = re.sub(r"(\.txt)?(\.gz|\.bz2|\.xz|\.zst)?$", "", Path(file.path).name)
    rows = [Row(number, label, (line,)) for number, line in file.numbered_lines()]
    return FileRows(file.path, "documents, labelled by file", rows, plain_text=True)


# By their names for `--format`. Detection tries them in this order. Any other file is a table.
FORMATS = {
    "table": FileFormat(_read_delimited),
    "json": FileFormat(_read_json, records.looks_like_json),
    "fracas": FileFormat(_read_fracas, _is_fracas),
    "sst": FileFormat(_read_sst, _is_sst),
    "treebank": FileFormat(_read_treebank, _is_treebank),
    "fasttext": FileFormat(_read_fasttext, most_lines_match(r"\s*__label__[^\s,;|]+ ")),
    "trec": FileFormat(_read_trec, most_lines_match(_TREC_START), encoding="latin-1"),
    "trec_fine": FileFormat(partial(_read_trec, classes="fine"), encoding="latin-1"),
    "text": FileFormat(_read_text),
    "documents": FileFormat(_read_documents),
}


class Spelling(NamedTuple):
    """What a stored run keeps of the way its data was read. The default is that of every new run."""

    # It has the legacy tokeniser, and keeps function tags (`NP-SBJ`) and labels such as `e` as written.
    legacy: bool = False
    # The checksums of its own data, if that may have had 0, 1, 2 for entailment, neutral and contradiction.
    numbered_data: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading(TableOptions):
    """The options for reading examples. Each is a flag, and a keyword of `read_pairs`."""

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


def read_rows(source: PathLike | Frame, reading: Reading, arity: int | None) -> FileRows:
    """Reads a file in the format that `reading` names, or else in the one that its first lines show."""

    def format_of(lines: Sequence[str]) -> FileFormat:
        top = records.first_lines(lines)
        detected = (each for each in FORMATS.values() if top and each.recognises and each.recognises(top))
        return FORMATS[reading.format] if reading.format else next(detected, FORMATS["table"])

    content = records.open_source(source, reading.encoding or (lambda start: format_of(start).encoding))
    if isinstance(content, InputTable):
        return _rows_of_table(content, reading, arity)
    return format_of(content).read(TextFile(str(source), content, reading, arity))
