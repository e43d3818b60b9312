"""Writing and reading `experiment.json`. docs/runs.md gives the format."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from tensornli.base.errors import InputError
from tensornli.base.files import read_json
from tensornli.base.writing import write_json
from tensornli.reporting.results import ExperimentResult

EXPERIMENT_FILE = "experiment.json"
_FORMAT = 1


def write_experiment(folder: Path, result: ExperimentResult) -> None:
    """Stores a result in the folder, with the format's number and a checksum."""
    write_json(folder / EXPERIMENT_FILE, {"format": _FORMAT, "sha256": _checksum(result), **result})


def read_experiment(folder: Path) -> ExperimentResult:
    """Reads the result that a folder stores. Its checksum stands in for a check of every key."""
    path = folder / EXPERIMENT_FILE
    stored = read_json(path)
    version = stored.pop("format", None) if isinstance(stored, dict) else None
    if isinstance(version, int) and version > _FORMAT:
        raise InputError(
            f"{path}: written in format {version} by a newer tensornli; "
            f"this one reads up to format {_FORMAT}, so upgrade it"
        )
    if version != _FORMAT or stored.pop("sha256", None) != _checksum(stored):
        raise InputError(f"{path}: damaged or edited; repeat the reproduce command to write it again")
    return stored


def experiments_in(folder: Path) -> list[Path]:
    """Lists the folder itself if it is an experiment's, or else the experiments just under it."""
    if (folder / EXPERIMENT_FILE).exists():
        return [folder]
    return sorted(path.parent for path in folder.glob(f"*/{EXPERIMENT_FILE}"))


def _checksum(result: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(result, sort_keys=True).encode()).hexdigest()
