"""The data that a row trains on: published files where the user has them, or else generated."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tensornli.analysis.audit import relabel
from tensornli.data.examples import Dataset
from tensornli.data.pairs import read_pairs
from tensornli.data.tasks.generate import generate
from tensornli.errors import InputError
from tensornli.files import PathLike


class Fold(NamedTuple):
    """A split of a task. `name` is also the folder of its runs."""

    name: str
    train: Dataset
    test: Dataset


def quantifier_fold(data_dir: PathLike | None, number: int, labels: str) -> Fold:
    """Fold `number`, counting from 0, of the quantifier task."""
    if not data_dir:
        return Fold(f"generated{number + 1}", *generate(seed=number, labels=labels).values())
    sets = read_fold(data_dir, f"f{number + 1}")
    if labels == "sound":
        return Fold(f"f{number + 1}", *(replace(relabel(x), name=f"{x.name}, relabelled") for x in sets))
    return Fold(f"f{number + 1}", *sets)


def read_fold(data_dir: PathLike, fold: str) -> tuple[Dataset, Dataset]:
    """A published fold of the quantifier task, from `data_dir/quantifiers` or `data_dir` itself."""
    for folder in (Path(data_dir) / "quantifiers", Path(data_dir)):
        if (folder / f"{fold}_train.txt").exists():
            return read_pairs(folder / f"{fold}_train.txt"), read_pairs(folder / f"{fold}_test.txt")
    raise InputError(
        f"{Path(data_dir) / 'quantifiers' / f'{fold}_train.txt'}: no such file; "
        "--data_dir or TENSORNLI_DATA must name a folder with the published files"
    )
