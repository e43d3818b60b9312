"""Reading files of any known format as one data set, and writing `label⇥tree⇥tree`."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.base.writing import write_atomically
from tensornli.data.examples import GIVEN, Dataset, Example
from tensornli.data.formats.file_to_rows import read_rows
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rows_to_examples import make_examples
from tensornli.logic.relations import RELATIONS

Source = Dataset | PathLike | Sequence[PathLike]


@explains_wrong_arguments
def read_pairs(path: PathLike, *more: PathLike, **options: Any) -> Dataset:
    """Reads one or more files of labelled pairs or sentences as one data set.

    Each file's content shows its format. Labels are put in lower case, and words keep their case. Plain
    sentences are cut into words and given trees. A `DataWarning` reports any row that is left out.

    Args:
        path: A file in one of the formats that docs/data.md lists. It may be compressed.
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
    """Takes a data set as it is, or reads it from one file or several.

    Args:
        source: A data set, a file or a list of files.
        reading: The user's options.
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
        return source
    data = _read_files(_file_names(source), reading or Reading(), part, rule, arity)
    data.require_arity(arity or data.arity, "the run")
    if arity is None and _mostly_relations(data):
        data.require_labels(RELATIONS)  # Another label among the relations is a typo, not an eighth class.
    rows = len(data) + sum(data.skipped.values())
    skips = [f"{data.name}: skipped {count:,} of {rows:,} rows: {why}" for why, count in data.skipped.items()]
    for message in (*data.notes, *skips):
        warnings.warn(message, DataWarning, stacklevel=4)  # At the line that called `read_pairs`.
    return data


def format_pairs(data: Dataset) -> bytes:
    """Gives the bytes that `write_pairs` would write."""
    return "".join(row + "\n" for row in data.rows()).encode()


@explains_wrong_arguments
def write_pairs(data: Dataset, path: PathLike) -> None:
    """Writes a data set so that `read_pairs` reads it back.

    A line is `label⇥tree⇥tree` or `label⇥tree`. A sentence whose nodes have labels is written as in SST.

    Args:
        data: The examples.
        path: The file, which is replaced if it exists.

    Examples:
        >>> import tempfile
        >>> from tensornli import parse_tree
        >>> data = Dataset((Example("<", parse_tree("( owls fly )"), parse_tree("( owls move )")),))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_pairs(data, f"{folder}/pairs.tsv")
        ...     read_pairs(f"{folder}/pairs.tsv").rows()
        ['<\\t( owls fly )\\t( owls move )']
    """
    write_atomically(path, format_pairs(data))


def _file_names(source: PathLike | Sequence[PathLike]) -> list[str]:
    if isinstance(source, str | os.PathLike):
        return [str(source)]
    if not isinstance(source, Sequence):
        raise InputError(f"expected a data set, a file or a list of files, not {type(source).__name__}")
    if not source:
        raise InputError("the list of files is empty")
    if others := [each for each in source if not isinstance(each, str | os.PathLike)]:
        raise InputError(f"expected the name of a file, not {type(others[0]).__name__}")
    return list(map(str, source))


def _read_files(paths: list[str], reading: Reading, part: str, rule: str, arity: int | None) -> Dataset:
    needs_labels = arity is None
    examples: list[Example] = []
    skipped: Counter[str] = Counter()
    notes, formats, trees = [], [], GIVEN
    for path in paths:
        file = read_rows(path, reading, arity)
        found = make_examples(file, reading, needs_labels, part, rule)
        if not found.examples:
            wanted = "labelled pairs or sentences" if needs_labels else "pairs or sentences"
            reasons = "".join(f"; skipped {count:,}: {why}" for why, count in found.skipped.items())
            raise InputError(f"{path}: holds no {wanted}{reasons}")
        examples += found.examples
        skipped += found.skipped
        notes += [f"{path}: {note}" for note in file.notes]
        formats.append(file.format)
        if found.trees != GIVEN:
            trees = found.trees
    return Dataset(
        tuple(examples),
        name=",".join(paths),
        skipped=dict(skipped),
        files=tuple(paths),
        options=reading.given(),
        format="; ".join(dict.fromkeys(formats)),
        trees=trees,
        notes=tuple(notes),
    )


def _mostly_relations(data: Dataset) -> bool:
    return len([example for example in data if example.label in RELATIONS]) >= len(data) / 2
