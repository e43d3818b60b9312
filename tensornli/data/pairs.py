"""Reading and writing `label⇥tree⇥tree` files."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from tensornli.data.examples import Dataset, Example
from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.files import PathLike, read_lines, write_atomically
from tensornli.logic.relations import RELATIONS
from tensornli.trees import parse_tree

Source = Dataset | PathLike | Sequence[PathLike]

# The column that each known heading belongs over.
_HEADINGS = (
    dict.fromkeys(("label", "goldlabel", "relation", "entailmentjudgment", "entailmentlabel"), 0)
    | dict.fromkeys(("premise", "sentence1", "sentencea"), 1)
    | dict.fromkeys(("hypothesis", "sentence2", "sentenceb"), 2)
)
_NO_LABEL = "-"


def read_pairs(path: PathLike, *more: PathLike) -> Dataset:
    """Reads one or more `label⇥tree⇥tree` files as one data set.

    Further columns, blank lines, `%` lines and a header row are passed over. `#` is a label,
    never a comment. Labels are put in lower case; words keep theirs.
    """
    paths = [str(each) for each in (path, *more)]
    rows = [example for each in paths for example in _read_file(each)]
    examples = tuple(example for example in rows if example.label != _NO_LABEL)
    skipped = (
        {f"no gold label ({_NO_LABEL!r})": len(rows) - len(examples)} if len(examples) < len(rows) else {}
    )
    data = Dataset(examples, ",".join(paths), skipped, tuple(paths))
    if not examples:
        raise InputError(f"{data.name}: holds no labelled pairs")
    if 2 * sum(example.label in RELATIONS for example in examples) >= len(examples):
        data.require_labels(RELATIONS)  # A stray label among relations is a slip, not an eighth class.
    for reason, count in skipped.items():
        warnings.warn(
            f"{data.name}: skipped {count} of {len(rows)} rows: {reason}", DataWarning, stacklevel=2
        )
    return data


def as_dataset(source: Source) -> Dataset:
    """A data set as it is, or read from one file or several."""
    if isinstance(source, Dataset):
        if not len(source):
            raise InputError(f"{source.name}: holds no labelled pairs")
        return source
    if isinstance(source, Sequence) and not isinstance(source, str):
        if not source:
            raise InputError("the list of files is empty")
        return read_pairs(*source)
    return read_pairs(source)


def format_pairs(data: Dataset) -> bytes:
    """The content of a file that `read_pairs` reads back as `data`."""
    return "".join(row + "\n" for row in data.rows()).encode()


def write_pairs(data: Dataset, path: PathLike) -> None:
    """Writes `data` as `label⇥tree⇥tree`."""
    write_atomically(path, format_pairs(data))


def _read_file(path: str) -> Iterator[Example]:
    rows, clean, parse = [], cache(_clean), cache(parse_tree)
    for number, line in enumerate(read_lines(path), 1):
        fields = list(map(clean, line.split("\t")))
        if any(fields) and not _is_header(fields, path, number) and not line.startswith("%"):
            rows.append((number, fields, _filled(fields)))
    if not rows:
        raise InputError(f"{path}: holds no labelled pairs")
    usual = Counter(filled for _, _, filled in rows if filled >= 3).most_common(1)
    columns = usual[0][0] if usual else 3
    for number, fields, filled in rows:
        if len(fields) < columns or filled > columns or filled == 1:
            hint = "; a title or a comment must begin with %" if usual and filled == 1 else ""
            raise InputError(
                f"{path}:{number}: expected {columns} tab-separated columns (label, premise, hypothesis"
                f"{', ...' if columns > 3 else ''}), found {filled}{hint}"
            )
        label = unicodedata.normalize("NFKC", fields[0]).lower().removesuffix(".")
        if not label or "(" in label:
            found = excerpt(fields[0]) if label else "nothing"
            raise InputError(f"{path}:{number}: the first column must be the label, but it holds {found}")
        side = "premise"
        try:
            premise, side = parse(fields[1]), "hypothesis"
            hypothesis = parse(fields[2])
        except InputError as error:
            raise InputError(f"{path}:{number}: {side}: {error}") from None
        yield Example(label, premise, hypothesis, number, path)


def _filled(fields: list[str]) -> int:
    """The number of columns, not counting empty ones at the end."""
    count = len(fields)
    while count and not fields[count - 1]:
        count -= 1
    return count


def _clean(field: str) -> str:
    """Composes accents, and removes the quotes that a spreadsheet or R puts around a whole field."""
    field = unicodedata.normalize("NFC", field.strip())
    if len(field) > 2 and field[0] == field[-1] == '"' and '"' not in field[1:-1].replace('""', ""):
        return field[1:-1].replace('""', '"').strip()
    return field


def _is_header(fields: list[str], path: str, line: int) -> bool:
    """Whether the row names the columns, which must be in order. Joined files repeat it anywhere."""
    if len(fields[0]) == 1 or any("(" in field for field in fields[:3]):
        return False
    named = [_HEADINGS.get(re.sub(r"[\s%_-]", "", field.lower())) for field in fields]
    if named[0] != 0 and len(set(named) - {None}) < 2:
        return False
    if any(named.index(column) != column for column in range(3) if column in named):
        raise InputError(f"{path}:{line}: the columns must be in the order label, premise, hypothesis")
    return True
