"""The data that a row trains on: published files where the user has them, or else generated."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tensornli.analysis.audit import relabel
from tensornli.data.download import DEFAULT_FOLDER
from tensornli.data.examples import Dataset
from tensornli.data.pairs import read_pairs
from tensornli.data.tasks.generate import generate
from tensornli.errors import InputError
from tensornli.files import PathLike

# The training, test and validation files, under the data folder.
_FILES = {
    "sick": ("SICK_train_parsed.txt", "SICK_test_annotated_rearranged_parsed.txt", "SICK_trial_parsed.txt"),
    "sst": ("train.txt", "test.txt", "dev.txt"),
}


class Fold(NamedTuple):
    """A split of a task. `name` is also the folder of its runs."""

    name: str
    train: Dataset
    test: Dataset
    valid: Dataset | None = None


def load_fold(task: str, data_dir: PathLike | None, number: int, labels: str) -> Fold:
    """Fold `number` of a task, counting from 0. Only the quantifier task has several."""
    if task != "quantifiers":
        return Fold(task, *(read_pairs(_public(data_dir, task, name)) for name in _FILES[task]))
    if not data_dir:
        return Fold(f"generated{number + 1}", *generate(seed=number, labels=labels).values())
    sets = read_fold(data_dir, f"f{number + 1}")
    if labels == "sound":
        return Fold(f"f{number + 1}", *(replace(relabel(x), name=f"{x.name}, relabelled") for x in sets))
    return Fold(f"f{number + 1}", *sets)


def read_fold(data_dir: PathLike, fold: str) -> tuple[Dataset, Dataset]:
    """A published fold of the quantifier task, from `data_dir/quantifiers` or `data_dir` itself."""
    train, test = (read_pairs(_public(data_dir, "quantifiers", f"{fold}_{x}.txt")) for x in ("train", "test"))
    return train, test


def _public(data_dir: PathLike | None, task: str, name: str) -> Path:
    """A file under the task's folder or, if `data_dir` is that folder, in it."""
    folder = Path(data_dir or DEFAULT_FOLDER)
    for path in (folder / task / name, *([folder / name] if task in ("quantifiers", folder.name) else [])):
        if path.exists():
            return path
    raise InputError(
        f"{folder / task / name}: no such file; fetch it with `tensornli download {task}`, "
        "or name the folder of public data with --data_dir or TENSORNLI_DATA"
    )
