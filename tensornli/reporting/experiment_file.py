"""Writing and reading `experiment.json`. docs/runs.md gives the format."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tensornli.base.errors import InputError
from tensornli.base.files import read_json
from tensornli.base.outputs import holding, require_new, require_writable
from tensornli.base.own_files import EXPERIMENT_FILE, is_experiment_file
from tensornli.base.writing import write_json
from tensornli.reporting.results import ExperimentResult

_FORMAT = 1


@contextlib.contextmanager
def reserving_experiment(folder: Path, overwrite: bool) -> Iterator[None]:
    """Holds the name of the folder's result. An earlier result may be replaced without `overwrite`."""
    path = folder / EXPERIMENT_FILE
    require_writable(path)
    with holding(path):
        require_new(path, overwrite or is_experiment_file(path))
        yield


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
        raise InputError(f"{path}: damaged or edited; delete it, and repeat the reproduce command")
    for model in stored.get("grid", {}).get("models", ()):
        if "chance" not in model["result"]:
            _add_what_048912d_lacked(model["result"])
    return stored


def _add_what_048912d_lacked(result: dict[str, Any]) -> None:
    """Completes a probe's result, and its parts. That release's `both` asked for a neutral control.

    Its stored notes say so, and chance for it is 1/9. Its parts did not count their answers.
    """
    sizes = {"predicted": result["pairs"], "control_predicted": result.get("control_pairs", 0)}
    seeds = len(result.get("seeds", ())) - len(result.get("diverged", ()))
    answered = {
        label: round(
            seeds * sum(size * x["mean"] for key, size in sizes.items() if (x := result[key][label]))
        )
        for label in result.get("predicted", ())
    }
    result |= {"sets": result["pairs"] if result["both"] else 0, "ranked": None, "sanity": None}
    result |= {"answered": answered, "chance": {"success": 1 / 3, "control": 1 / 3, "both": 1 / 9}}
    result.setdefault("unanswered", 0)
    for part in (
        *result.get("probes", ()),
        *(x for by in result.get("by", {}).values() for x in by.values()),
    ):
        _add_what_048912d_lacked(part)


def experiments_in(folder: Path) -> list[Path]:
    """Lists the folder itself if it is an experiment's, or else the experiments just under it."""
    if (folder / EXPERIMENT_FILE).exists():
        return [folder]
    return sorted(path.parent for path in folder.glob(f"*/{EXPERIMENT_FILE}"))


def _checksum(result: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(result, sort_keys=True).encode()).hexdigest()
