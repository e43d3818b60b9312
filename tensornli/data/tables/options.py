"""What a user may say of any table, where its content alone does not decide."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from tensornli.base.errors import unknown

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}


def option(text: str, *choices: str) -> Any:
    """Declares a field with its flag's help and, if only some values are allowed, its choices."""
    return field(default="", metadata={"help": text, "choices": choices})


@dataclass(frozen=True)
class TableOptions:
    """The options for reading a table. Each field is also a flag. Where one is empty, the content decides."""

    delimiter: str = option("What stands between a table's columns.", *DELIMITERS)
    encoding: str = option("The files' encoding, such as cp1252, if it is not UTF-8.")
    label_column: str = option("The column of the label or the score, by its name or its number from 1.")
    text_columns: str = option("The columns of the sentences or words, likewise, with commas between them.")

    def __post_init__(self) -> None:
        for each in fields(self):
            value, choices = _as_flag_value(getattr(self, each.name)), each.metadata["choices"]
            object.__setattr__(self, each.name, value)
            if value and choices and value not in choices:
                raise unknown(each.name, value, choices)

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Calls the constructor, but answers a keyword that is no option with the nearest one."""
        known = [each.name for each in fields(cls)]
        for name in options:
            if name not in known:
                raise unknown("option", name, known)
        return cls(**options)

    @property
    def text_names(self) -> Sequence[str]:
        """The columns that `text_columns` lists."""
        return [name.strip() for name in self.text_columns.split(",") if name.strip()]

    def given(self) -> dict[str, str]:
        """Collects the options that are set."""
        return {name: value for name, value in vars(self).items() if value}


def _as_flag_value(value: object) -> str:
    """From Python, an option may also be `None`, a number, a list or a dict."""
    if isinstance(value, Mapping):
        return ",".join(f"{old}={new}" for old, new in value.items())
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "")
