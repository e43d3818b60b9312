"""What every layout's reader gives: rows of text, not yet labels or trees."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple


class Row(NamedTuple):
    """`label` is empty where there is none."""

    line: int
    label: str
    texts: tuple[str, ...]
    split: str = ""


@dataclass
class FileRows:
    """The rows of one file.

    Attributes:
        format: The layout, in words.
        named: Whether its columns have names. Such files come from exports, which have gaps.
        inference: Whether they are `premise`, `hypothesis` and `label`, as in Hugging Face's NLI sets.
        plain: Whether its texts are known not to be trees.
        notes: What the reader assumed or passed over.
    """

    path: str
    format: str
    rows: list[Row]
    named: bool = False
    inference: bool = False
    notes: list[str] = field(default_factory=list)
    plain: bool = False
