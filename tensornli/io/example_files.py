"""From a file of any format to its rows.

From the rows of one file to its examples. No row is left out without being counted.

Reading files of any known format as one data set, and writing `label⇥tree⇥tree`.
"""

from __future__ import annotations

import contextlib
import os
import pkgutil
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io.example_columns import rows_of_table
from tensornli.io.formats import DEFAULT_FORMAT, FORMATS, FileFormat, FileRows, Reading, Row, TextFile
from tensornli.io.labels import THREE_WAY, check_classes, interpret_labels, respelt_as
from tensornli.io.records import Frame, first_lines, open_source
from tensornli.io.sentences import DEFAULT_RULE, build_trees, hold_trees, is_tree, tokenise
from tensornli.io.table import Table
from tensornli.io.text import PathLike, has_stray_bytes, wrong_encoding
from tensornli.io.tokeniser import lacks_spaces, normalise_text
from tensornli.io.writing import write_outputs
from tensornli.trees.brackets import looks_tagged
from tensornli.trees.examples import GIVEN, NO_LABEL, RELATIONS, Dataset, Example
from tensornli.trees.tree import NOTHING, Tree, parse_tree

_STRAY_BYTES_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


def read_rows(source: PathLike | Frame, reading: Reading, arity: int | None) -> FileRows:
    """Reads a file in the format that `reading` names, or else in the one that its content shows.

    Args:
        source: The file, or a data frame.
        reading: The user's options.
        arity: For a file to predict, the number of sentences that the model takes. Otherwise `None`.

    Returns:
        The file's rows, as text.
    """
    content = open_source(source, reading.encoding, keep_stray_bytes=True)
    if isinstance(content, Table):
        return rows_of_table(content, reading, arity)
    path, lines, notes = str(source), content, []
    detected = _detect_format(lines)
    if stray := next((number for number, line in enumerate(lines, 1) if has_stray_bytes(line)), None):
        if reading.encoding or not detected.has_latin_1_bytes:
            raise wrong_encoding(f"{path}:{stray}", reading.encoding)
        notes = _mixed_encoding_notes(lines, stray)
        lines = [line.translate(_STRAY_BYTES_AS_LATIN_1) for line in lines]
    chosen = _load_format(reading.format) if reading.format else detected
    found = chosen.read(TextFile(path, lines, reading, arity))
    found.notes += notes
    return found


def _load_format(name: str) -> FileFormat:
    return pkgutil.resolve_name(FORMATS[name])


def _detect_format(lines: Sequence[str]) -> FileFormat:
    top = first_lines(lines)
    for candidate in map(_load_format, FORMATS):
        if top and candidate.recognises and candidate.recognises(top):
            return candidate
    return _load_format(DEFAULT_FORMAT)


def _mixed_encoding_notes(lines: Sequence[str], stray: int) -> list[str]:
    """Warns of UTF-8 beside Latin-1, since two Latin-1 characters can be valid UTF-8 by chance."""
    for number, line in enumerate(lines, 1):
        if not line.isascii() and not all(each.isascii() or has_stray_bytes(each) for each in line):
            return [
                f"read line {stray} as Latin-1 and line {number} as UTF-8; "
                "if the whole file is Latin-1, pass --encoding=latin-1"
            ]
    return []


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
    if brackets != "text" and (brackets or hold_trees(sample, formal)):
        rule = GIVEN
        trees = _convert_texts(file.path, rows, lambda text: _parse_among_trees(text, reading))
    else:
        rule = rule or DEFAULT_RULE
        if sum(map(lacks_spaces, sample)) > len(sample) / 2:
            file.notes.append("has no spaces between words, so each sentence is one word; segment it first")
        cut = tokenise if brackets else _tokenise_unless_tree
        words = _convert_texts(file.path, rows, lambda text: cut(text, reading.spelling.legacy))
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
    return tree if reading.spelling.legacy else tree.without_function_tags()


def _tokenise_unless_tree(text: str, legacy: bool) -> list[str]:
    has_several_brackets = text.count("(") > 1 and text.endswith(")")
    if has_several_brackets and is_tree(text) and (text.startswith(("( ", "((")) or looks_tagged(text)):
        raise InputError("is a tree among plain sentences; if its brackets are text, pass --brackets=text")
    return tokenise(text, legacy)


Source = Dataset | Frame | PathLike | Sequence[PathLike | Frame]


def read_pairs(path: PathLike | Frame, *more: PathLike | Frame, **options: Any) -> Dataset:
    """Reads one or more files of labelled pairs or sentences as one data set.

    Each file's content shows its format. Labels are put in lower case, and words keep their case. Plain
    sentences are cut into words and given trees. A `DataWarning` reports any row that is left out.

    Args:
        path: A file in one of the formats that docs/data.md lists, which may be compressed; or a pandas
            frame, or a Hugging Face `Dataset`.
        *more: Further files, whose examples follow.
        **options: What the content should not decide: `format`, `delimiter`, `encoding`, `label_column`,
            `text_columns`, `label_names`, `split`, `brackets` and `trees`. Each is as the flag of its name.

    Returns:
        The examples, in order.

    Raises:
        InputError: If a file is damaged or ambiguous. The message names the line.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "mine.csv")
        ...     _ = path.write_text("premise,hypothesis,label\\nAll owls fly,Some fly,Entailment\\n")
        ...     (example,) = read_pairs(path, trees="right")
        >>> print(example.label, example.premise, example.hypothesis)
        entailment ( All ( owls fly ) ) ( Some fly )
    """
    return as_dataset([path, *more], Reading.of(**options))


def as_dataset(
    source: Source,
    reading: Reading | None = None,
    *,
    part: str = "",
    rule: str = "",
    arity: int | None = None,
) -> Dataset:
    """Takes a data set, or reads it from a data frame, a file or several.

    Args:
        source: A data set, a data frame, a file or a list of files.
        reading: The user's options. Of these, only `spelling` applies to a data set.
        part: The split to take from a file that marks several, unless `reading` names one.
        rule: The trees for plain sentences, unless `reading` names them.
        arity: For files to predict, the number of sentences in a row. Labels are then optional, and no
            row is left out for lacking one.

    Returns:
        A data set that is not empty.
    """
    if isinstance(source, Dataset):
        if not len(source):
            raise InputError(f"{source.name}: holds no labelled pairs or sentences")
        return _in_spelling(source, reading.spelling.legacy if reading else bool(source.legacy_spelling))
    reading, sources = reading or Reading(), _sources(source)
    read = partial(_read_sources, sources, part=part, rule=rule, arity=arity)
    data = _numbered_data_of_run(read, sources, reading) or read(reading)
    data.require_arity(arity or data.arity, "the run")
    if arity is None and _mostly_relations(data):
        data.require_labels(RELATIONS)  # Another label among the relations is a typo, not an eighth class.
    for message in warnings_about(data):
        warnings.warn(message, DataWarning, stacklevel=4)  # At the line that called `read_pairs`.
    return data


def warnings_about(data: Dataset) -> list[str]:
    """Lists what the reader assumed about a data set, and what it left out."""
    rows = len(data) + sum(data.skipped.values())
    skips = [f"{data.name}: skipped {count:,} of {rows:,} rows: {why}" for why, count in data.skipped.items()]
    return [*data.notes, *skips]


def format_english_pairs(data: Dataset) -> bytes:
    """Writes pairs in SNLI's columns, with each sentence beside its parse."""
    rows = ["gold_label\tsentence1\tsentence2\tsentence1_binary_parse\tsentence2_binary_parse"]
    for example in data:
        sentences = (" ".join(tree.words) + "." for tree in example.sentences)
        rows.append("\t".join([example.label, *sentences, *map(str, example.sentences)]))
    return "".join(row + "\n" for row in rows).encode()


def format_pairs(data: Dataset) -> bytes:
    """Gives the bytes that `write_pairs` would write."""
    return "".join(row + "\n" for row in data.rows()).encode()


def write_pairs(data: Dataset | Frame, path: PathLike, *, overwrite: bool = False) -> None:
    """Writes a data set so that `read_pairs` reads it back.

    A line is `label⇥tree⇥tree` or `label⇥tree`. A sentence whose nodes have labels is written as in SST.

    Args:
        data: The examples.
        path: The file.
        overwrite: Whether to replace a file with other content. A run's own files are never replaced.

    Examples:
        >>> import tempfile
        >>> from tensornli import parse_tree
        >>> data = Dataset((Example("<", parse_tree("( owls fly )"), parse_tree("( owls move )")),))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_pairs(data, f"{folder}/pairs.tsv")
        ...     read_pairs(f"{folder}/pairs.tsv").rows()
        ['<\\t( owls fly )\\t( owls move )']
    """
    write_outputs(
        {Path(path): format_pairs(data if isinstance(data, Dataset) else read_pairs(data))}, overwrite
    )


def _sources(source: Source) -> list[PathLike | Frame]:
    sources: Sequence[Any] = (
        source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    )
    if not sources:
        raise InputError("the list of files is empty")
    for each in sources:
        if not isinstance(each, str | os.PathLike | Frame):
            kind = type(each).__name__
            wanted = (
                "a data set, a data frame, a file or a list of files"
                if each is source
                else "the name of a file"
            )
            raise InputError(f"expected {wanted}, not {kind}")
    return list(sources)


def _read_sources(
    sources: list[PathLike | Frame], reading: Reading, part: str, rule: str, arity: int | None
) -> Dataset:
    needs_labels = arity is None
    examples: list[Example] = []
    skipped: Counter[str] = Counter()
    labels: set[str] = set()
    names, notes, formats, trees = [], [], [], GIVEN
    for source in sources:
        file = read_rows(source, reading, arity)
        found = make_examples(file, reading, needs_labels, part, rule)
        if not found.examples:
            wanted = "labelled pairs or sentences" if needs_labels else "pairs or sentences"
            reasons = "".join(f"; skipped {count:,}: {why}" for why, count in found.skipped.items())
            raise InputError(f"{file.path}: holds no {wanted}{reasons}")
        own = Dataset(tuple(found.examples), file.path)
        if labels and not reading.spelling.legacy:
            own = respelt_as(own, labels)
        labels.update(own.labels)
        examples += own.examples
        skipped += found.skipped
        names.append(file.path)
        notes += [f"{file.path}: {note}" for note in file.notes]
        formats.append(file.format)
        if found.trees != GIVEN:
            trees = found.trees
    are_files = not any(isinstance(each, Frame) for each in sources)
    return Dataset(
        tuple(examples),
        name=",".join(names),
        skipped=dict(skipped),
        files=tuple(names) if are_files else (),
        options=reading.given(),
        format="; ".join(dict.fromkeys(formats)),
        trees=trees,
        notes=tuple(notes),
        legacy_spelling=reading.spelling.legacy,
    )


def _numbered_data_of_run(
    read: Callable[[Reading], Dataset], sources: Sequence[PathLike | Frame], reading: Reading
) -> Dataset | None:
    """Reads labels 0, 1 and 2 by their names, but only if a checksum shows that this is a run's own data."""
    checksums = reading.spelling.numbered_data
    if checksums and all(isinstance(each, Frame) or Path(each).is_file() for each in sources):  # No pipe.
        named = {"label_names": ",".join(THREE_WAY), "text_columns": "premise,hypothesis"} | reading.given()
        with contextlib.suppress(InputError):
            data = read(Reading(**named, spelling=reading.spelling))
            return data if data.digest() in checksums else None
    return None


def _in_spelling(data: Dataset, legacy: bool) -> Dataset:
    """Drops function tags unless the run keeps them, and warns of what only reading the file can mend."""
    if data.legacy_spelling == (not legacy):
        has_tags = any(tree.tags for tree in data.sentences)
        # The two tokenisers agree on ASCII.
        if (legacy and has_tags) or (data.trees != GIVEN and not "".join(data.words).isascii()):
            message = (
                f"{data.name}: was not read with this run's tokeniser, so its words or categories may not be "
                "the run's; pass the file itself"
            )
            warnings.warn(message, DataWarning, stacklevel=4)
        data = replace(data, legacy_spelling=legacy)
    return data if legacy or not _has_function_tags(data) else data.map_sentences(Tree.without_function_tags)


def _has_function_tags(data: Dataset) -> bool:
    return any(tree.tags and tree != tree.without_function_tags() for tree in data.sentences)


def _mostly_relations(data: Dataset) -> bool:
    return len([example for example in data if example.label in RELATIONS]) >= len(data) / 2
