"""Reading files of any known layout as one data set, and writing `label⇥tree⇥tree`."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike, write_atomically
from tensornli.data.examples import GIVEN, Dataset
from tensornli.data.formats.file_to_rows import read_rows
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rows_to_examples import make_examples
from tensornli.logic.relations import RELATIONS

Source = Dataset | PathLike | Sequence[PathLike]


@explains_wrong_arguments
def read_pairs(path: PathLike, *more: PathLike, **options: Any) -> Dataset:
    """Reads one or more files of labelled pairs or sentences as one data set.

    The content decides the layout. docs/data.md lists the layouts, and the `options` that override
    what is found. Labels are put in lower case; words keep theirs.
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
    """A data set as it is, or read from one file or several.

    Args:
        part: The split to take from a file that marks several, unless `reading` names one.
        rule: The trees for plain sentences, unless `reading` names them.
        arity: If given, labels are optional, every row is kept, and a row has this many sentences.
    """
    if isinstance(source, Dataset):
        data = source
    elif isinstance(source, Sequence) and not isinstance(source, str):
        if not source:
            raise InputError("the list of files is empty")
        if others := [each for each in source if not isinstance(each, str | os.PathLike)]:
            raise InputError(f"expected the name of a file, not {type(others[0]).__name__}")
        data = _read(list(map(str, source)), reading or Reading(), part, rule, arity)
    elif isinstance(source, str | os.PathLike):
        data = _read([str(source)], reading or Reading(), part, rule, arity)
    else:
        raise InputError(f"expected a data set, a file or a list of files, not {type(source).__name__}")
    if not len(data):
        raise InputError(f"{data.name}: holds no labelled pairs or sentences")
    return data


def format_pairs(data: Dataset) -> bytes:
    """The content of a file that `read_pairs` reads back as `data`."""
    return "".join(row + "\n" for row in data.rows()).encode()


@explains_wrong_arguments
def write_pairs(data: Dataset, path: PathLike) -> None:
    """Writes `data` as `label⇥tree⇥tree` or `label⇥tree` or, if its nodes have labels, as SST does."""
    write_atomically(path, format_pairs(data))


def _read(paths: list[str], reading: Reading, part: str, rule: str, arity: int | None) -> Dataset:
    examples, notes, formats, rules = [], [], [], {GIVEN}
    skipped: Counter[str] = Counter()
    for path in paths:
        sheet = read_rows(path, reading, arity)
        found = make_examples(sheet, reading, arity is None, part, rule)
        if not found.examples:
            why = "".join(f"; skipped {count:,}: {reason}" for reason, count in found.skipped.items())
            raise InputError(f"{path}: holds no {'labelled ' * (arity is None)}pairs or sentences{why}")
        examples += found.examples
        skipped += found.skipped
        notes += [f"{path}: {note}" for note in sheet.notes]
        formats.append(sheet.format)
        rules.add(found.trees)
    layout, trees = "; ".join(dict.fromkeys(formats)), max(rules, key=lambda each: each != GIVEN)
    data = Dataset(
        tuple(examples),
        ",".join(paths),
        dict(skipped),
        tuple(paths),
        reading.given(),
        layout,
        trees,
        tuple(notes),
    )
    data.require_arity(arity or data.arity, "the run")
    if arity is None and 2 * sum(example.label in RELATIONS for example in examples) >= len(examples):
        data.require_labels(RELATIONS)  # A stray label among relations is a slip, not an eighth class.
    total = len(examples) + skipped.total()
    for note in (
        *notes,
        *(f"{data.name}: skipped {n:,} of {total:,} rows: {why}" for why, n in skipped.items()),
    ):
        warnings.warn(note, DataWarning, stacklevel=5)
    return data
