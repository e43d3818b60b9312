"""What the user asked of `reproduce`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tensornli.base.files import PathLike
from tensornli.data.examples import Dataset
from tensornli.data.tables.frames import Frame

if TYPE_CHECKING:
    from tensornli.experiments.study_file import StudyFile

SETTING_FLAGS = ("recipe", "max_epochs", "vmap_width")
"""The fields of `Config` that the command `reproduce` takes. From Python, it takes any."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `reproduce`, which hold for every experiment and every row of one call."""

    out: Path
    data_dir: PathLike | None
    vectors: PathLike | None
    corpus: Sequence[PathLike]
    seeds: Sequence[int] | None
    folds: int | None
    settings: Mapping[str, Any]
    overwrite: bool
    progress: bool
    encoding: str | None = None

    def training_changes(self) -> dict[str, object]:
        """Lists, as flags, how the user's seeds, folds and settings depart from what is declared."""
        changes: dict[str, object] = {}
        if self.seeds:
            changes = {"seeds": len(self.seeds), "first_seed": self.seeds[0] or None}
        changes |= {"folds": self.folds, **self.settings}
        return {flag: value for flag, value in changes.items() if value is not None}

    def command(self, file: StudyFile, flags: Mapping[str, object]) -> str:
        """Writes what runs a study again: a shell command where there is one, or else a Python call.

        Args:
            file: The study.
            flags: Those of `vectors` and `corpus` that it used.
        """
        every = {"out": self.out, "data_dir": self.data_dir or None, **flags, "encoding": self.encoding}
        inputs = {flag: str(value) for flag, value in every.items() if value is not None}
        seeds = list(self.seeds or ())
        seeds_are_consecutive = all(later == earlier + 1 for earlier, later in pairwise(seeds))
        if file.argument and seeds_are_consecutive and self.settings.keys() <= set(SETTING_FLAGS):
            given = {"experiment": file.argument, **inputs, **self.training_changes()}
            return shlex.join(["tensornli", "reproduce", *(f"--{flag}={x}" for flag, x in given.items())])
        keywords = {**inputs, "seeds": seeds or None, "folds": self.folds, **self.settings}
        arguments = [f"{name}={value!r}" for name, value in keywords.items() if value is not None]
        return f"tensornli.reproduce({_as_python(file.argument or file.content)}, {', '.join(arguments)})"


def _as_python(value: object) -> str:
    """Writes a value of a study as Python. Data that is in memory can only be hinted at."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_as_python(each)}" for key, each in value.items()) + "}"
    if isinstance(value, Dataset | Frame):
        return "..."
    if isinstance(value, str | os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, Iterable):
        return f"[{', '.join(map(_as_python, value))}]"
    return str(value)
