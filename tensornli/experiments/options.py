"""What the user asked of `reproduce`."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensornli.base.files import PathLike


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

    def command(self, experiment: str, flags: Mapping[str, object]) -> str:
        """Writes the command that runs an experiment again, with those of `flags` that are not `None`."""
        every = {"experiment": experiment, "out": self.out, "data_dir": self.data_dir or None, **flags}
        every["encoding"] = self.encoding
        arguments = [f"--{flag}={value}" for flag, value in every.items() if value is not None]
        return shlex.join(["tensornli", "reproduce", *arguments])
