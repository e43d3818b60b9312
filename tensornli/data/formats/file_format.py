"""What a format is: a reader from the lines of a file to rows of text, which are not yet labels or trees."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tensornli.data.formats.options import Reading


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
