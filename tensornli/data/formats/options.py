"""What a user may tell the reader, where the content alone does not decide."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from tensornli.base.errors import unknown
from tensornli.data.formats.format_table import FORMATS

TREE_RULES = ("balanced", "left", "right", "random", "spacy")
DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|"}
DELIMITER_NAMES = {character: name for name, character in DELIMITERS.items()}


def _option(text: str, *choices: str) -> Any:
    """Declares a field with its flag's help and, if only some values are allowed, its choices."""
    return field(default="", metadata={"help": text, "choices": choices})


@dataclass(frozen=True)
class Reading:
    """The options for reading files of examples.

    Each field is also a flag, and a keyword of `read_pairs`. Where one is empty, the content decides.
    """

    format: str = _option("The layout of the files.", *FORMATS)
    delimiter: str = _option("What stands between a table's columns.", *DELIMITERS)
    encoding: str = _option("The files' encoding, such as cp1252, if it is not UTF-8.")
    label_column: str = _option("The label's column, by its name or its number from 1.")
    text_columns: str = _option("The sentence's column, or those of the premise and the hypothesis.")
    label_names: str = _option("Names for the labels 0, 1, 2..., between commas; - leaves a label out.")
    split: str = _option("Keep only the rows that a SemEval_set or split column marks so.")
    brackets: str = _option(
        "What brackets in a sentence are: a tree, a Penn tree, or text.", "plain", "penn", "text"
    )
    trees: str = _option("The trees for sentences that have none; the default is balanced.", *TREE_RULES)

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if not isinstance(value, str):  # From Python: None, a column's number, or a list.
                value = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "")
                object.__setattr__(self, option.name, value)
            if value and choices and value not in choices:
                raise unknown(option.name, value, choices)

    @classmethod
    def of(cls, **options: Any) -> Reading:
        """Calls the constructor, but answers a keyword that is no option with the nearest one."""
        known = [option.name for option in fields(cls)]
        for name in options:
            if name not in known:
                raise unknown("option", name, known)
        return cls(**options)

    @property
    def tagged(self) -> bool | None:
        """For `parse_tree`: whether brackets open with a category, if the user has said."""
        return {"penn": True, "plain": False}.get(self.brackets)

    @property
    def delimiters(self) -> list[str]:
        """The characters that may stand between columns: the user's, or else all, with the tab first."""
        return [DELIMITERS[self.delimiter]] if self.delimiter else list(DELIMITERS.values())

    def given(self) -> dict[str, str]:
        """Collects the options that are set."""
        return {name: value for name, value in vars(self).items() if value}
