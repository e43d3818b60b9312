"""`experiment.json`, and what a folder holds to report on. docs/runs.md gives the format."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any

from tensornli.base.errors import InputError
from tensornli.base.files import read_json, write_json

EXPERIMENT, FORMAT = "experiment.json", 1


def write_experiment(folder: Path, result: dict[str, Any]) -> None:
    write_json(folder / EXPERIMENT, {"format": FORMAT, "sha256": _seal(result)} | result)


def read_experiment(folder: Path) -> dict[str, Any]:
    """What `write_experiment` was given."""
    path = folder / EXPERIMENT
    stored = read_json(path)
    version = stored.pop("format", None) if isinstance(stored, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path}: written in format {version} by a newer tensornli; "
            f"this one reads up to format {FORMAT}, so upgrade it"
        )
    if version != FORMAT or stored.pop("sha256", None) != _seal(stored):
        raise InputError(f"{path}: damaged or edited; repeat the reproduce command to write it again")
    return stored


def experiments_in(folder: Path) -> list[Path]:
    """The folder itself if it is an experiment's, or else the experiments just under it."""
    if (folder / EXPERIMENT).exists():
        return [folder]
    return sorted(path.parent for path in folder.glob(f"*/{EXPERIMENT}"))


def _seal(result: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(result, sort_keys=True).encode()).hexdigest()
