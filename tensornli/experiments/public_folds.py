"""The public sets that a study can name: their published files where the user has them, or else generated."""

from __future__ import annotations

import math
import random
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike
from tensornli.base.tokeniser import normalise_text
from tensornli.data.download import DEFAULT_FOLDER
from tensornli.data.example_files import read_pairs
from tensornli.data.examples import Dataset, Example
from tensornli.data.formats.file_to_rows import read_rows
from tensornli.data.formats.options import Reading
from tensornli.data.formats.rules import LATEST_RULES, RULES
from tensornli.data.formats.sentences import DEFAULT_RULE, build_trees, tokenise
from tensornli.tasks.auditing.audit import relabel
from tensornli.tasks.generate import generate

DEV_FOLD = -1
"""In place of a fold's number: the quantifier task's fold for tuning."""

# The training, test and validation files of each published set that has a single split.
_SPLIT_FILES = {
    "sick": ("SICK_train_parsed.txt", "SICK_test_annotated_rearranged_parsed.txt", "SICK_trial_parsed.txt"),
    "sst": ("train.txt", "test.txt", "dev.txt"),
    "trec": ("train.txt", "test.txt"),
    "mrpc": ("msr_paraphrase_train.txt", "msr_paraphrase_test.txt"),
}
PUBLIC_SETS = ("quantifiers", "propositional", *_SPLIT_FILES, "corpus")
_DEV_FOLD_SEED = 99
_CHARACTERS_OF_A_DOCUMENT = 8000  # More than the model reads.


class Fold(NamedTuple):
    """One split of a task's data. `name` is also the folder of its runs."""

    name: str
    train: Dataset
    test: Dataset
    valid: Dataset | None = None

    def parts(self) -> dict[str, Dataset]:
        """Gives `train`, `test` and any `valid`."""
        parts = {"train": self.train, "test": self.test}
        return parts if self.valid is None else {**parts, "valid": self.valid}


def load_fold(
    public: str, data_dir: PathLike | None, number: int, labels: str, encoding: str | None = None
) -> Fold:
    """Reads or generates one fold of a public set.

    Args:
        public: One of `PUBLIC_SETS`. `corpus` is the task of telling the corpus folder's files apart.
        data_dir: The folder of public data. Without it, `quantifiers` and `propositional` are generated.
        number: The fold, counting from 0, or `DEV_FOLD`. Only `quantifiers` has several.
        labels: `published` or `sound`. Only `quantifiers` has both.
        encoding: That of the corpus, if it is not UTF-8.

    Returns:
        The fold.
    """
    if public == "quantifiers":
        if data_dir:
            return _published_quantifiers(data_dir, number, labels)
        return _generated_quantifiers(number, labels)
    if public == "propositional":
        return _propositional(data_dir)
    if public == "corpus":
        return _documents(data_dir, encoding)
    return Fold(public, *(read_pairs(public_file(data_dir, public, name)) for name in _SPLIT_FILES[public]))


def public_file(data_dir: PathLike | None, task: str, name: str) -> Path:
    """Finds a published file in the task's folder under `data_dir`, which may also be that folder itself."""
    folder = Path(data_dir or DEFAULT_FOLDER)
    places = [folder / task / name]
    if task in ("quantifiers", folder.name):  # The quantifier task's folder may have any name.
        places.append(folder / name)
    if found := next(filter(Path.exists, places), None):
        return found
    raise InputError(
        f"{places[0]}: no such file; fetch it with `tensornli download {task}`, "
        "or name the folder of public data with --data_dir or TENSORNLI_DATA"
    )


def corpus_files(data_dir: PathLike | None) -> list[Path]:
    """Lists the text files, compressed or not, in the data's `corpus` folder."""
    return sorted(path for path in _corpus_folder(data_dir).glob("*.txt*") if path.is_file())


def _corpus_folder(data_dir: PathLike | None) -> Path:
    return Path(data_dir or DEFAULT_FOLDER) / "corpus"


def _published_quantifiers(data_dir: PathLike, number: int, labels: str) -> Fold:
    name = "dev" if number == DEV_FOLD else f"f{number + 1}"
    parts = [
        read_pairs(public_file(data_dir, "quantifiers", f"{name}_{part}.txt")) for part in ("train", "test")
    ]
    if labels == "sound":
        parts = [replace(relabel(part), name=f"{part.name}, relabelled") for part in parts]
    return Fold(name, *parts)


def _generated_quantifiers(number: int, labels: str) -> Fold:
    if number == DEV_FOLD:
        return Fold("generated_dev", **generate(seed=_DEV_FOLD_SEED, labels=labels))
    return Fold(f"generated{number + 1}", **generate(seed=number, labels=labels))


def _propositional(data_dir: PathLike | None) -> Fold:
    """Trains on formulas with up to 6 operators, and tests on those with up to 12."""
    if not data_dir:
        return Fold("generated_propositional", **generate("propositional"))
    train = read_pairs(*(public_file(data_dir, "propositional", f"train{size}") for size in range(7)))
    test = read_pairs(*(public_file(data_dir, "propositional", f"test{size}") for size in range(13)))
    return Fold("propositional", train, test)


def _documents(data_dir: PathLike | None, encoding: str | None, version: int = LATEST_RULES) -> Fold:
    """Samples equally many documents from each file: 60% to train on, 25% to test, and 15% to validate."""
    folder, paths = _corpus_folder(data_dir), corpus_files(data_dir)
    if len(paths) < 2:
        raise InputError(f"{folder}: needs two or more .txt or .txt.gz files, each with one document a line")
    reading = Reading.of(format="documents", encoding=encoding)
    sources = {path: read_rows(path, reading, None).rows for path in paths}
    count, generator = min(map(len, sources.values())), random.Random(0)
    first_test, first_valid = math.ceil(0.6 * count), math.ceil(0.85 * count)
    train, test, valid = [], [], []
    for path, rows in sources.items():
        examples = []
        for row in generator.sample(rows, count):
            text = normalise_text(row.texts[0][:_CHARACTERS_OF_A_DOCUMENT])
            (tree,) = build_trees([tokenise(text, RULES[version])], DEFAULT_RULE)
            examples.append(Example(row.label.lower(), tree, line=row.line, file=str(path)))
        train += examples[:first_test]
        test += examples[first_test:first_valid]
        valid += examples[first_valid:]
    parts = [
        Dataset(
            tuple(examples),
            str(folder),
            trees=DEFAULT_RULE,
            reading_rules=version,
            read_again=partial(_part_of_documents, data_dir, encoding, part),
        )
        for part, examples in {"train": train, "test": test, "valid": valid}.items()
    ]
    return Fold("corpus", *parts)


def _part_of_documents(data_dir: PathLike | None, encoding: str | None, part: str, version: int) -> Dataset:
    return getattr(_documents(data_dir, encoding, version), part)
