"""From a study's tables of data to folds, each of which is read or generated once."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from tensornli.base.errors import InputError, unknown
from tensornli.data.example_files import as_dataset
from tensornli.data.examples import Dataset
from tensornli.data.formats.options import Reading
from tensornli.data.word_vectors import WordVectors, read_vectors
from tensornli.experiments.options import Options
from tensornli.experiments.public_folds import DEV_FOLD, PUBLIC_SETS, Fold, load_fold
from tensornli.experiments.rows import Row
from tensornli.experiments.schema import DataTable, Files, TrainingStudy
from tensornli.experiments.study_file import Key, StudyFile
from tensornli.tasks.generate import generate
from tensornli.tasks.quantifier_sentences import to_compquant
from tensornli.tasks.task import FRAGMENT_OPTIONS

PublicFolds = dict[tuple[str, int, str], Fold]
"""The folds that the studies of one call share, by set, number and labelling."""

_PARTS = tuple(Files.model_fields)
_GENERATOR_OPTIONS = ("labels", "pairs", "hold_out", "size", "balance", "change", *FRAGMENT_OPTIONS)
_KEYS_OF_ANY_DATA = ("compquant", "suffix", "defaults")
_PUBLISHED_FOLDS = 5


class StudyData:
    """The data and the pretrained vectors of one study."""

    def __init__(self, study: TrainingStudy, file: StudyFile, options: Options, shared: PublicFolds) -> None:
        self._tables, self._file, self._options, self._public = study.data, file, options, shared
        self._folds: dict[str, list[Fold]] = {}
        self._vectors: dict[tuple[str, str], WordVectors] = {}  # By file and data set.

    def folds(self, name: str) -> list[Fold]:
        """Gives a data set's folds, or as many of them as the user allows."""
        if name not in self._folds:
            self._check_keys(name)
            self._folds[name] = self._load(name)
        return self._folds[name]

    def tuning_fold(self, name: str) -> Fold:
        """Gives the fold to tune on, whose `test` must not be used.

        That is the first fold, but the public quantifier task has a fold of its own for tuning.
        """
        table = self._tables[name]
        if table.public != "quantifiers":
            return self.folds(name)[0]
        dev = self._public_fold(table, DEV_FOLD)
        return dev._replace(valid=dev.test)

    def vectors(self, row: Row) -> WordVectors | None:
        """Gives the pretrained vectors of the words of a row's data, if it uses any."""
        path = self._file.locate(row.vectors) if isinstance(row.vectors, str) else self._options.vectors
        if not (row.vectors and path):
            return None
        key = (os.fspath(path), row.data_key)
        if key not in self._vectors:
            parts = [part for fold in self.folds(row.data_key) for part in fold.parts().values()]
            if self._tables[row.data_key].compquant:
                parts = list(map(to_compquant, parts))
            words = {word for part in parts for word in part.words}
            self._vectors[key] = read_vectors(path, words, encoding=self._options.encoding)
        return self._vectors[key]

    def _check_keys(self, name: str) -> None:
        """Refuses a key that this kind of data would ignore."""
        table = self._tables[name]
        if table.public == "quantifiers":
            kind, takes = "the public quantifiers", ["public", "labels", "folds"]
        elif table.public is not None:
            kind, takes = "this public set", ["public"]
        elif table.task is not None:
            kind, takes = "a generated task", ["task", "seed", "folds", *_GENERATOR_OPTIONS]
        elif isinstance(table.folds, list):
            kind, takes = "folds of files", ["folds", *table.other_keys]
        else:
            kind, takes = "files", [*_PARTS, *table.other_keys]
        for key in sorted(table.model_fields_set - {*takes, *_KEYS_OF_ANY_DATA}):
            advice = "; list each fold as { train = FILE, test = FILE }" if key == "folds" else ""
            raise self._file.error(("data", name, key), f"does not apply to {kind}{advice}")
        if isinstance(table.folds, list) and "train" not in takes and "encoding" not in takes:
            raise self._file.error(("data", name, "folds"), f"should be a number, for {kind}")

    def _load(self, name: str) -> list[Fold]:
        table, key, most = self._tables[name], ("data", name), self._options.folds
        if isinstance(table.folds, list):
            listed = enumerate(table.folds[:most])
            return [self._read_files(files, (*key, "folds", number), table) for number, files in listed]
        numbers = range(table.folds)[:most]
        if table.public is not None:
            if table.public not in PUBLIC_SETS:
                raise self._file.error((*key, "public"), unknown("public set", table.public, PUBLIC_SETS))
            if self._options.data_dir and len(numbers) > _PUBLISHED_FOLDS:
                raise self._file.error((*key, "folds"), f"only {_PUBLISHED_FOLDS} were published")
            return [self._public_fold(table, number) for number in numbers]
        if table.task is not None:
            options = {option: getattr(table, option) for option in _GENERATOR_OPTIONS}
            options |= {"lexicon": self._located(table.lexicon), "progress": self._options.progress}
            with self._file.at(*key):
                made = [generate(table.task, table.seed + number, **options) for number in numbers]
            return [_named_by_content(table.task, each["train"], each["test"], None) for each in made]
        return [self._read_files(table, key, table)]

    def _public_fold(self, table: DataTable, number: int) -> Fold:
        assert table.public is not None
        options, labels = self._options, table.labels or "published"
        key = (table.public, number, labels)
        if key not in self._public:
            self._public[key] = load_fold(table.public, options.data_dir, number, labels, options.encoding)
        return self._public[key]

    def _read_files(self, files: Files, key: Key, table: DataTable) -> Fold:
        if files.train is None:
            raise self._file.error(
                key, "needs `train` and `test` files, `folds` of those, `task` or `public`"
            )
        if files.test is None:
            raise self._file.error(key, "needs `test`, the data that the models are compared on")
        with self._file.at(*key):
            reading = Reading.of(**{"encoding": self._options.encoding, **table.others})

        def read(part: str) -> Dataset:
            with self._file.at(*key, part):
                return as_dataset(self._located(getattr(files, part)), reading, part=part)

        return _named_by_content(
            "data", read("train"), read("test"), None if files.valid is None else read("valid")
        )

    def _located(self, source: Any) -> Any:
        if isinstance(source, list | tuple):
            return [self._located(each) for each in source]
        if isinstance(source, str | Path) and not str(source):
            raise InputError("the name of the file is empty")
        return self._file.locate(source) if isinstance(source, str | os.PathLike) else source


def _named_by_content(prefix: str, train: Dataset, test: Dataset, valid: Dataset | None) -> Fold:
    """Names a fold so that studies with equal data share their runs, and changed data gets new ones."""
    digests = " ".join(part.digest() for part in (train, test, valid) if part is not None)
    return Fold(f"{prefix}-{hashlib.sha256(digests.encode()).hexdigest()[:8]}", train, test, valid)
