"""The data that a row trains on: published files where the user has them, or else generated."""

from __future__ import annotations

import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike
from tensornli.data.download import DEFAULT_FOLDER
from tensornli.data.example_files import read_pairs
from tensornli.data.examples import Dataset, Example
from tensornli.data.formats.file_to_rows import read_rows
from tensornli.data.formats.options import Reading
from tensornli.data.formats.sentences import DEFAULT_RULE, grow, tidy, tokenise
from tensornli.tasks.audit import relabel
from tensornli.tasks.generate import generate

# The training, test and validation files, under the data folder.
_FILES = {
    "sick": ("SICK_train_parsed.txt", "SICK_test_annotated_rearranged_parsed.txt", "SICK_trial_parsed.txt"),
    "sst": ("train.txt", "test.txt", "dev.txt"),
    "trec": ("train.txt", "test.txt"),
    "mrpc": ("msr_paraphrase_train.txt", "msr_paraphrase_test.txt"),
}
DEV = -1  # In place of a fold's number: the quantifier task's fold for tuning.
_OPENING = 8000  # A document's first characters, which are more than the model reads.


class Fold(NamedTuple):
    """A split of a task. `name` is also the folder of its runs."""

    name: str
    train: Dataset
    test: Dataset
    valid: Dataset | None = None


def load_fold(task: str, data_dir: PathLike | None, number: int, labels: str) -> Fold:
    """Fold `number` of a task, counting from 0. Only the quantifier task has several."""
    if task == "corpus":
        return _documents(data_dir)
    if task == "propositional":
        return _propositional(data_dir)
    if task != "quantifiers":
        return Fold(task, *(read_pairs(public_file(data_dir, task, name)) for name in _FILES[task]))
    if not data_dir:
        name, seed = ("generated_dev", 99) if number == DEV else (f"generated{number + 1}", number)
        return Fold(name, *generate(seed=seed, labels=labels).values())
    name = "dev" if number == DEV else f"f{number + 1}"
    sets = read_fold(data_dir, name)
    if labels == "sound":
        return Fold(name, *(replace(relabel(x), name=f"{x.name}, relabelled") for x in sets))
    return Fold(name, *sets)


def _propositional(data_dir: PathLike | None) -> Fold:
    if not data_dir:
        return Fold("generated_propositional", *generate("propositional").values())
    train, test = (
        read_pairs(*(public_file(data_dir, "propositional", f"{part}{size}") for size in range(sizes)))
        for part, sizes in (("train", 7), ("test", 13))
    )
    return Fold("propositional", train, test)


def corpus_files(data_dir: PathLike | None) -> list[Path]:
    return sorted(path for path in _corpus_folder(data_dir).glob("*.txt*") if path.is_file())


def _corpus_folder(data_dir: PathLike | None) -> Path:
    return Path(data_dir or DEFAULT_FOLDER) / "corpus"


def _documents(data_dir: PathLike | None) -> Fold:
    """Equally many from each file: 60% to train on, 25% to test, and 15% to validate."""
    folder, paths = _corpus_folder(data_dir), corpus_files(data_dir)
    if len(paths) < 2:
        raise InputError(f"{folder}: needs two or more .txt or .txt.gz files, each with one document a line")
    sources = {path: read_rows(str(path), Reading(format="documents"), None).rows for path in paths}
    count, chance = min(map(len, sources.values())), random.Random(0)
    parts: list[list[Example]] = [[], [], []]
    for path, rows in sources.items():
        for number, row in enumerate(chance.sample(rows, count)):
            (tree,) = grow([tokenise(tidy(row.texts[0][:_OPENING]))], DEFAULT_RULE)
            example = Example(row.label.lower(), tree, line=row.line, file=str(path))
            parts[(number >= 0.6 * count) + (number >= 0.85 * count)].append(example)
    return Fold("corpus", *(Dataset(tuple(part), str(folder), trees=DEFAULT_RULE) for part in parts))


def read_fold(data_dir: PathLike, fold: str) -> tuple[Dataset, Dataset]:
    """A published fold of the quantifier task, from `data_dir/quantifiers` or `data_dir` itself."""
    train, test = (
        read_pairs(public_file(data_dir, "quantifiers", f"{fold}_{x}.txt")) for x in ("train", "test")
    )
    return train, test


def public_file(data_dir: PathLike | None, task: str, name: str) -> Path:
    """A file under the task's folder or, if `data_dir` is that folder, in it."""
    folder = Path(data_dir or DEFAULT_FOLDER)
    for path in (folder / task / name, *([folder / name] if task in ("quantifiers", folder.name) else [])):
        if path.exists():
            return path
    raise InputError(
        f"{folder / task / name}: no such file; fetch it with `tensornli download {task}`, "
        "or name the folder of public data with --data_dir or TENSORNLI_DATA"
    )
