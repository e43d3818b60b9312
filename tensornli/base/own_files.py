"""Telling the files of runs and experiments from a user's own. docs/runs.md has their formats."""

import re
from pathlib import Path

from tensornli.base.errors import InputError
from tensornli.base.files import read_bytes

MANIFEST = "run.json"
RESULTS = "results.json"
TRAINED_PAIRS = "trained_pairs.npy"
RUN_LOCK = ".lock"
FILES_OF_A_RUN = (RESULTS, "seeds/[0-9]*.msgpack", TRAINED_PAIRS, MANIFEST)

EXPERIMENT_FILE = "experiment.json"

REPORT_PAGE = "report.html"

_START_OF_AN_EXPERIMENT = re.compile(rb'\{\s*"format":\s*\d+,\s*"sha256":')


def require_folder(folder: Path) -> None:
    """Raises unless the folder in which a run is looked for exists."""
    if not folder.is_dir():
        raise InputError(f"{folder}: {'not a folder' if folder.exists() else 'no such run folder'}")


def holds_a_run(folder: Path) -> bool:
    """Says whether a folder is a run's, be it finished, unfinished or damaged."""
    others = (TRAINED_PAIRS, "seeds", RUN_LOCK)  # Other programs write a run.json too.
    return (folder / MANIFEST).is_file() and any((folder / name).exists() for name in others)


def is_file_of_a_run(path: Path) -> bool:
    """Says whether a run keeps one of its files under this name, now or once it has finished."""
    return any(
        path.match(pattern) and holds_a_run(path.parents[pattern.count("/")])
        for pattern in (*FILES_OF_A_RUN, RUN_LOCK)
    )


def is_experiment_file(path: Path) -> bool:
    """Says whether this is the stored result of an experiment."""
    if path.name != EXPERIMENT_FILE or not path.is_file():
        return False
    return bool(_START_OF_AN_EXPERIMENT.match(read_bytes(path)))
