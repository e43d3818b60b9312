"""What a user may tell the reader, where the content alone does not decide."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from tensornli.base.errors import unknown

FORMATS = ("table", "json", "sst", "trec", "trec_fine", "text", "documents")
TREE_RULES = ("balanced", "left", "right", "random", "spacy")
DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|"}


def _option(text: str, *choices: str) -> Any:
    return field(default="", metadata={"help": text, "choices": choices})


@dataclass(frozen=True)
class Reading:
    """Each field is also a flag. An empty one is decided by the file's content."""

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
        """The same as the constructor, with a helpful error for a name that is no option."""
        for name in options:
            if name not in OPTIONS:
                raise unknown("option", name, OPTIONS)
        return cls(**options)

    @property
    def tagged(self) -> bool | None:
        """For `parse_tree`: whether brackets open with a category, if the user has said."""
        return {"penn": True, "plain": False}.get(self.brackets)

    def given(self) -> dict[str, str]:
        """The options that are set."""
        return {name: value for name, value in vars(self).items() if value}


OPTIONS = tuple(option.name for option in fields(Reading))
