"""Reading files of any known format as one data set, and writing `label⇥tree⇥tree`."""

import contextlib
import os
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.base.outputs import write_outputs
from tensornli.data.examples import GIVEN, Dataset, Example
from tensornli.data.formats.file_to_rows import read_rows
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rows_to_examples import make_examples
from tensornli.data.formats.rules import RULES
from tensornli.data.inference_labels import respelt_as
from tensornli.data.tables.frames import Frame
from tensornli.logic.relations import RELATIONS
from tensornli.trees.tree import Tree

Source = Dataset | Frame | PathLike | Sequence[PathLike | Frame]


@explains_wrong_arguments
def read_pairs(path: PathLike | Frame, *more: PathLike | Frame, **options: Any) -> Dataset:
    """Reads one or more files of labelled pairs or sentences as one data set.

    Each file's content shows its format. Labels are put in lower case, and words keep their case. Plain
    sentences are cut into words and given trees. A `DataWarning` reports any row that is left out.

    Args:
        path: A file in one of the formats that docs/data.md lists, which may be compressed; or a pandas
            frame, or a Hugging Face `Dataset`.
        *more: Further files, whose examples follow.
        **options: What the content should not decide: `format`, `delimiter`, `encoding`, `label_column`,
            `text_columns`, `label_names`, `split`, `brackets`, `trees` and `reading_rules`. Each is as the
            flag of its name.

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
        reading: The user's options. Of these, only `reading_rules` applies to a data set.
        part: The split to take from a file that marks several, unless `reading` names one.
        rule: The trees for plain sentences, unless `reading` names them.
        arity: For files to predict, the number of sentences in a row. Labels are then optional, and no
            row is left out for lacking one.

    Returns:
        A data set that is not empty.
    """
    reading = reading or Reading()
    if isinstance(source, Dataset):
        if not len(source):
            raise InputError(f"{source.name}: holds no labelled pairs or sentences")
        return _under_rules(source, reading.version if reading.reading_rules else source.reading_rules)
    data = _read_sources(_sources(source), reading, part, rule, arity, reading.version)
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


@explains_wrong_arguments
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
    sources: list[PathLike | Frame], reading: Reading, part: str, rule: str, arity: int | None, version: int
) -> Dataset:
    if version != reading.version:
        reading = replace(reading, reading_rules=str(version))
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
        if labels and reading.rules.respells_labels:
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
    can_be_read_again = are_files and all(Path(name).is_file() for name in names)  # A pipe cannot.
    return Dataset(
        tuple(examples),
        name=",".join(names),
        skipped=dict(skipped),
        files=tuple(names) if are_files else (),
        options=reading.given(),
        format="; ".join(dict.fromkeys(formats)),
        trees=trees,
        notes=tuple(notes),
        reading_rules=version,
        read_again=partial(_read_sources, sources, reading, part, rule, arity) if can_be_read_again else None,
    )


def _under_rules(data: Dataset, version: int) -> Dataset:
    """Makes a data set what it would be if it had been read by another version of the rules."""
    if version != data.reading_rules and data.read_again:
        with contextlib.suppress(InputError):  # Its files may have gone, or changed, since they were read.
            if data.read_again(data.reading_rules).examples == data.examples:
                return data.read_again(version)
    if RULES[version].drops_function_tags and _has_function_tags(data):  # As `parse_tree` leaves them.
        data = data.map_sentences(Tree.without_function_tags)
    return data if version == data.reading_rules else replace(data, reading_rules=version)


def _has_function_tags(data: Dataset) -> bool:
    return any(tree.tags and tree != tree.without_function_tags() for tree in data.sentences)


def _mostly_relations(data: Dataset) -> bool:
    return len([example for example in data if example.label in RELATIONS]) >= len(data) / 2
