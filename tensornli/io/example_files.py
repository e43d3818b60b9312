"""Reading and writing data sets: rows of text get their labels and trees, and any skipped row is counted."""

import contextlib
import gzip
import os
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io import labels, sentences
from tensornli.io.formats import FileRows, Reading, Row, read_rows
from tensornli.io.labels import THREE_WAY
from tensornli.io.records import Frame
from tensornli.io.table import LayoutError
from tensornli.io.text import PathLike
from tensornli.io.writing import write_outputs
from tensornli.trees.examples import GIVEN, NO_LABEL, RELATIONS, Dataset, Example
from tensornli.trees.tree import NOTHING, Tree, looks_tagged, parse_tree

T = TypeVar("T")
Source = Dataset | Frame | PathLike | Sequence[PathLike | Frame]

_MOST_LABELS = 1000
_ROWS_SAMPLED = 1000  # To tell trees from plain sentences.
_SPLIT_NAMES = {"trial": "valid", "dev": "valid", "validation": "valid", "val": "valid", "training": "train"}


def read_pairs(path: PathLike | Frame, *more: PathLike | Frame, **options: Any) -> Dataset:
    """Reads one or more files of labelled pairs or sentences as one data set.

    Each file's content shows its format. Labels are put in lower case, and words keep their case. Plain
    sentences are tokenised and given trees. A `DataWarning` reports any row that is left out, and an
    `InputError` names the line of a file that is damaged or ambiguous.

    Args:
        path: A file in one of the formats that docs/data.md lists, which may be compressed; or a pandas
            frame, or a Hugging Face `Dataset`.
        *more: Further files, whose examples follow.
        **options: What the content should not decide: `format`, `delimiter`, `encoding`, `label_column`,
            `text_columns`, `label_names`, `split`, `brackets` and `trees`. Each is as the flag of its name.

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
    """Takes a data set, which must not be empty, or reads one from a data frame, a file or several.

    Unless `reading` names them, `part` is the split to take from a file that marks several, and `rule` makes
    the trees of plain sentences. Files to predict come with the model's `arity`, and need no labels.
    """
    if isinstance(source, Dataset):
        if not len(source):
            raise InputError(f"{source.name}: holds no labelled pairs or sentences")
        return _in_spelling(source, reading.spelling.legacy if reading else bool(source.legacy_spelling))
    reading, sources = reading or Reading(), _as_list(source)
    read = partial(_read_sources, sources, part=part, rule=reading.trees or rule, arity=arity)
    data = _numbered_data_of_run(read, sources, reading) or read(reading)
    data.require_arity(arity or data.arity, "the run")
    if arity is None and sum(example.label in RELATIONS for example in data) >= len(data) / 2:
        data.require_labels(RELATIONS)  # Another label among the relations is a typo, not an eighth class.
    for message in warnings_about(data):
        warnings.warn(message, DataWarning, stacklevel=3)  # At the line that called `read_pairs`.
    return data


def warnings_about(data: Dataset) -> list[str]:
    """What the reader assumed about a data set, and what it left out."""
    rows = len(data) + sum(data.skipped.values())
    skips = [f"{data.name}: skipped {count:,} of {rows:,} rows: {why}" for why, count in data.skipped.items()]
    return [*data.notes, *skips]


def _as_list(source: Any) -> list[PathLike | Frame]:
    is_list = isinstance(source, Sequence) and not isinstance(source, str)
    sources = list(source) if is_list else [source]
    if not sources:
        raise InputError("the list of files is empty")
    for each in sources:
        if not isinstance(each, str | os.PathLike | Frame):
            wanted = (
                "the name of a file" if is_list else "a data set, a data frame, a file or a list of files"
            )
            raise InputError(f"expected {wanted}, not {type(each).__name__}")
    return sources


def _in_spelling(data: Dataset, legacy: bool) -> Dataset:
    """Drops function tags unless a run keeps them. Only its file could give a data set other tokens."""
    if data.legacy_spelling not in (None, legacy):
        may_have_lost_tags = legacy and any(tree.tags for tree in data.sentences)
        tokens_may_differ = data.trees != GIVEN and not "".join(data.words).isascii()
        if may_have_lost_tags or tokens_may_differ:
            risk = "was not read with this run's tokeniser, so its words or categories may not be the run's"
            warnings.warn(f"{data.name}: {risk}; pass the file itself", DataWarning, stacklevel=4)
        data = replace(data, legacy_spelling=legacy)
    if not legacy and any(tree.tags and tree != tree.without_function_tags() for tree in data.sentences):
        return data.map_sentences(Tree.without_function_tags)
    return data


def _numbered_data_of_run(
    read: Callable[[Reading], Dataset], sources: Sequence[PathLike | Frame], reading: Reading
) -> Dataset | None:
    """Reads the labels 0, 1 and 2 as names, but only if a checksum shows that this is a run's own data."""
    checksums = reading.spelling.numbered_data
    if checksums and all(isinstance(each, Frame) or Path(each).is_file() for each in sources):  # No pipe.
        named = {"label_names": ",".join(THREE_WAY), "text_columns": "premise,hypothesis"} | reading.given()
        with contextlib.suppress(InputError):
            data = read(Reading(**named, spelling=reading.spelling))
            return data if data.digest() in checksums else None
    return None


def _read_sources(
    sources: Sequence[PathLike | Frame], reading: Reading, part: str, rule: str, arity: int | None
) -> Dataset:
    files: list[Dataset] = []
    for source in sources:
        data = _dataset_of(read_rows(source, reading, arity), reading, part, rule, needs_labels=arity is None)
        if files and not reading.spelling.legacy:
            data = labels.respelt_as(data, {label for earlier in files for label in earlier.labels})
        files.append(data)
    names = tuple(data.name for data in files)
    return Dataset(
        tuple(example for data in files for example in data),
        name=",".join(names),
        skipped=dict(sum((Counter(data.skipped) for data in files), Counter())),
        files=() if any(isinstance(each, Frame) for each in sources) else names,
        options=reading.given(),
        format="; ".join(dict.fromkeys(data.format for data in files)),
        trees=next((data.trees for data in files if data.trees != GIVEN), GIVEN),
        notes=tuple(f"{data.name}: {note}" for data in files for note in data.notes),
        legacy_spelling=reading.spelling.legacy,
    )


def _dataset_of(file: FileRows, reading: Reading, part: str, rule: str, needs_labels: bool) -> Dataset:
    """The examples of one file. Unless it `needs_labels`, every row of the split is one."""
    rows = _rows_of_split(file, reading.split, part)
    skipped = {f"not in the {reading.split.lower() or part} split": len(file.rows) - len(rows)}
    if needs_labels and file.named_columns:
        complete = [row for row in rows if all(row.texts)]
        skipped["an empty sentence"], rows = len(rows) - len(complete), complete
    if file.labelled_nodes:
        examples, rule = _with_node_labels(file, rows, reading, needs_labels), GIVEN
    else:
        examples, rule = _with_row_labels(file, rows, reading, needs_labels, rule)
    if needs_labels:
        examples = [example for example in examples if example.label != NO_LABEL]
        skipped[f"no gold label (such as {NO_LABEL!r}, -1, NA or nothing)"] = len(rows) - len(examples)
    if not examples:
        wanted = "labelled pairs or sentences" if needs_labels else "pairs or sentences"
        reasons = "".join(f"; skipped {count:,}: {why}" for why, count in skipped.items() if count)
        raise InputError(f"{file.path}: holds no {wanted}{reasons}")
    notes = tuple(file.notes)
    return Dataset(tuple(examples), file.path, skipped, format=file.format, trees=rule, notes=notes)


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


def _with_row_labels(
    file: FileRows, rows: Sequence[Row], reading: Reading, needs_labels: bool, rule: str
) -> tuple[list[Example], str]:
    """Returns the examples, and the rule that made their trees."""
    classes = _interpret_labels(file, {row.label: row.line for row in reversed(rows)}, reading, needs_labels)
    if needs_labels:
        _check_classes(file, classes)
    brackets, found = "text" if file.plain_text else reading.brackets, set(classes.values())
    sampled_rows = rows[:: len(rows) // _ROWS_SAMPLED + 1]
    sample = [sentences.normalise_text(text) for row in sampled_rows for text in row.texts]
    # A file without labels is taken to be like the data of the run that is to read it.
    formal = not found.isdisjoint(RELATIONS) or (found == {NO_LABEL} and not rule)
    if brackets != "text" and (brackets or sentences.hold_trees(sample, formal)):
        rule, trees = GIVEN, _convert_texts(file.path, rows, partial(_parse_among_trees, reading=reading))
    else:
        rule = rule or sentences.DEFAULT_RULE
        if sum(map(sentences.lacks_spaces, sample)) > len(sample) / 2:
            file.notes.append("has no spaces between words, so each sentence is one word; segment it first")
        split = sentences.tokenise if brackets else _tokenise_unless_tree
        words = _convert_texts(file.path, rows, partial(split, legacy=reading.spelling.legacy))
        try:
            trees = dict(zip(words, sentences.build_trees(list(words.values()), rule), strict=True))
        except InputError as error:
            raise InputError(f"{file.path}: {error}") from None
    examples = [
        Example(classes[label], trees[texts[0]], trees[texts[1]] if texts[1:] else NOTHING, line, file.path)
        for line, label, texts, _ in rows
    ]
    return examples, rule


def _with_node_labels(file: FileRows, rows: Sequence[Row], reading: Reading, strict: bool) -> list[Example]:
    """Parses the labels as the trees' tags, and then takes them out, so that no model can read them."""
    trees = _convert_texts(file.path, rows, partial(parse_tree, tagged=True))
    tag_lines = {tag: row.line for row in reversed(rows) for tag in trees[row.texts[0]].tags}
    # The parser tags a node that it adds to binarise a tree with `@`, and one without a tag with `X`.
    first_lines = {tag: line for tag, line in tag_lines.items() if not tag.startswith("@")}
    for tag, line in first_lines.items():
        # Labels other than numbers could be a Penn tree's categories, so they need `--format`.
        if tag == "X" or not (tag.isdigit() or tag == NO_LABEL or reading.format):
            place = f"{file.path}:{line}"
            raise InputError(f"{place}: each word and phrase needs a label, as in (3 (2 a) (4 gem))")
    classes, examples = _interpret_labels(file, first_lines, reading, strict), []
    for row in rows:
        tree = trees[row.texts[0]]
        nodes = tuple(classes.get(tag, NO_LABEL) for tag in tree.tags)
        examples.append(Example(nodes[-1], Tree(tree.postfix), NOTHING, row.line, file.path, nodes))
    return examples


def _convert_texts(path: str, rows: Sequence[Row], convert: Callable[[str], T]) -> dict[str, T]:
    """Converts each distinct text once, and adds its place to any error."""
    converted: dict[str, T] = {}
    for row in rows:
        for side, text in enumerate(row.texts):
            if text not in converted:
                try:
                    converted[text] = convert(sentences.normalise_text(text))
                except InputError as error:
                    name = ("premise", "hypothesis")[side] if len(row.texts) == 2 else "sentence"
                    raise InputError(f"{path}:{row.line}: {name}: {error}") from None
    return converted


def _parse_among_trees(text: str, reading: Reading) -> Tree:
    if "(" not in text and ")" not in text and " " in text:
        advice = "if theirs are text, pass --brackets=text"
        raise InputError(f"has no brackets, though other rows are trees; {advice}")
    tree = parse_tree(text, reading.tagged)
    return tree if reading.spelling.legacy else tree.without_function_tags()


def _tokenise_unless_tree(text: str, legacy: bool) -> list[str]:
    is_tree = text.count("(") > 1 and text.endswith(")") and sentences.is_tree(text)
    if is_tree and (text.startswith(("( ", "((")) or looks_tagged(text)):
        raise InputError("is a tree among plain sentences; if its brackets are text, pass --brackets=text")
    return sentences.tokenise(text, legacy)


def _interpret_labels(
    file: FileRows, first_lines: Mapping[str, int], reading: Reading, strict: bool
) -> dict[str, str]:
    """Maps each label as written (a key of `first_lines`) to its class. Only if `strict` is it checked."""
    normal = {written: labels.normalise_label(written) for written in first_lines}
    found = set(normal.values()) - {NO_LABEL}
    names, renamings = labels.parse_label_names(reading.label_names)
    names = names or list(map(labels.normalise_label, file.class_names))
    by_number = {str(number): name for number, name in enumerate(names)}
    if names or found == {"-1"} or file.nli_columns:
        by_number["-1"] = NO_LABEL
    elif "-1" in found and "-1" not in renamings:
        file.notes.append("took -1 as a class; if it means no label, give the others their --label_names")
    named = {written: by_number.get(label, label) for written, label in normal.items()}

    respells = any(len(row.texts) == 2 for row in file.rows[:1]) and not reading.spelling.legacy
    standard = labels.standard_spellings({*named.values(), *names}) if respells else {}
    if renamings and renamings.keys().isdisjoint({*found, *named.values(), *standard.values()}):
        file.notes.append(f"has none of the labels that --label_names renames: {', '.join(renamings)}")
    classes = {}
    for written, label in named.items():
        forms = (normal[written], label, standard.get(label, label))  # A renaming may name any of these.
        new_names = [renamings[form] for form in forms if form in renamings]
        if strict and not new_names:
            labels.require_class(written, label, names, f"{file.path}:{first_lines[written]}")
        classes[written] = new_names[0] if new_names else forms[-1]
    return classes


def _check_classes(file: FileRows, classes: Mapping[str, str]) -> None:
    """Raises if the labels look like row numbers or sentences, and notes those that look like typos."""
    counts = Counter(classes[row.label] for row in file.rows if row.label in classes)
    distinct, rows = len(counts), counts.total()
    is_inference = len(counts.keys() & set(THREE_WAY)) > 1
    if is_inference or rows > 50 * distinct:  # Only then is it odd for a label to occur once.
        odd = {label for label, count in counts.items() if count == 1} - {*THREE_WAY, *RELATIONS, NO_LABEL}
        for row in [row for row in file.rows if classes.get(row.label) in odd][:3]:
            file.notes.append(f"the label {excerpt(row.label)} stands only in line {row.line}")
    if distinct > _MOST_LABELS or (rows >= 20 and distinct > 0.9 * rows):
        raise LayoutError(
            f"{file.path}: has {distinct:,} different labels in {rows:,} rows, such as "
            f"{excerpt(next(iter(counts)))}, which are no classes; name another --label_column"
        )


def write_pairs(data: Dataset | Frame, path: PathLike, *, overwrite: bool = False) -> None:
    """Writes a data set so that `read_pairs` reads it back.

    A line is `label⇥tree⇥tree` or `label⇥tree`. A sentence whose nodes have labels is written as in SST.
    A name that ends in `.gz` is compressed. `overwrite` allows a file with other content to be replaced,
    unless it is one of a run's own.
    """
    content = format_pairs(data if isinstance(data, Dataset) else read_pairs(data))
    if str(path).endswith(".gz"):
        content = gzip.compress(content, mtime=0)  # Without a date, the same data makes the same file.
    write_outputs({Path(path): content}, overwrite)


def format_pairs(data: Dataset) -> bytes:
    return "".join(row + "\n" for row in data.rows()).encode()


def format_english_pairs(data: Dataset) -> bytes:
    """Pairs in SNLI's columns, with each sentence beside its parse."""
    headings = "gold_label\tsentence1\tsentence2\tsentence1_binary_parse\tsentence2_binary_parse"
    rows = ["\t".join([headings, *data.columns])]
    for example, *more in zip(data, *data.columns.values(), strict=True):
        texts = (" ".join(tree.words) + "." for tree in example.sentences)
        rows.append("\t".join([example.label, *texts, *map(str, example.sentences), *more]))
    return "".join(row + "\n" for row in rows).encode()
