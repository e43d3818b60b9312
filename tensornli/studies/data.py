"""A study's data: its own files, generated tasks and the public sets, as folds that are each read once."""

import hashlib
import math
import os
import random
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tensornli.errors import InputError, unknown
from tensornli.io.download import DEFAULT_FOLDER
from tensornli.io.example_files import as_dataset
from tensornli.io.formats import Reading, Spelling, read_rows
from tensornli.io.sentences import DEFAULT_RULE, build_trees, normalise_text, tokenise
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, read_vectors
from tensornli.runs.folder import spelling_to_resume
from tensornli.studies.plan import PlannedRow
from tensornli.studies.study_file import Files, Key, Options, StudyFile, TrainingStudy
from tensornli.tasks.audit import relabel
from tensornli.tasks.generate import FRAGMENT_OPTIONS, LADDER_OPTIONS, generate
from tensornli.tasks.languages import to_compquant
from tensornli.trees.examples import Dataset, Example

# The training, test and validation files of each published set that has a single split.
_SPLIT_FILES = {
    "sick": ("SICK_train_parsed.txt", "SICK_test_annotated_rearranged_parsed.txt", "SICK_trial_parsed.txt"),
    "sst": ("train.txt", "test.txt", "dev.txt"),
    "trec": ("train.txt", "test.txt"),
    "mrpc": ("msr_paraphrase_train.txt", "msr_paraphrase_test.txt"),
}
_PUBLIC_SETS = ("quantifiers", "propositional", *_SPLIT_FILES, "corpus")
_PUBLISHED_FOLDS = 5
_DEV_FOLD = -1  # In place of a fold's number: the quantifier task's fold for tuning.
_DEV_FOLD_SEED = 99
_CHARACTERS_OF_A_DOCUMENT = 8000  # More than the model reads.
_GENERATOR_OPTIONS = (
    "labels",
    "pairs",
    "hold_out",
    "size",
    "balance",
    "change",
    *FRAGMENT_OPTIONS,
    *LADDER_OPTIONS,
)
_KEYS_OF_ANY_DATA = ("compquant", "suffix", "defaults")


class Fold(NamedTuple):
    """One split of a task's data. `name` is also the folder of its runs."""

    name: str
    train: Dataset
    test: Dataset
    valid: Dataset | None = None

    def parts(self) -> dict[str, Dataset]:
        parts = {"train": self.train, "test": self.test}
        return parts if self.valid is None else {**parts, "valid": self.valid}


PublicFolds = dict[tuple[str, int, str, bool], Fold]
"""The folds that the studies of one call share, by set, number, labelling and `Spelling.legacy`."""


class StudyInputs:
    """The data and the pretrained vectors of one study."""

    def __init__(self, study: TrainingStudy, file: StudyFile, options: Options, shared: PublicFolds) -> None:
        self.tables, self.options, self._file, self._public = study.data, options, file, shared
        self._folds: dict[tuple[str, int, bool], Fold] = {}
        self._vectors: dict[tuple[str, str], WordVectors] = {}  # By file and data set.

    def folds(self, name: str) -> list[Fold]:
        """Returns a data set's folds, or as many of them as the user allows."""
        declared = self.tables[name].folds
        numbers = range(len(declared) if isinstance(declared, list) else declared)[: self.options.folds]
        self._check(name, len(numbers))
        return [self.fold(name, number) for number in numbers]

    def fold(self, name: str, number: int, folder: Path | None = None) -> Fold:
        """Returns a fold. If `folder` holds a run or a sweep, the fold is read with its tokeniser."""
        legacy = folder is not None and spelling_to_resume(folder, self.options.overwrite).legacy
        if (key := (name, number, legacy)) not in self._folds:
            self._folds[key] = self._load(*key)
        return self._folds[key]

    def tuning_fold(self, name: str, folder: Path | None = None) -> Fold:
        """Returns the first fold or the public quantifiers' `dev` fold. Its `test` must not be scored."""
        if self.tables[name].public != "quantifiers":
            return self.fold(name, 0, folder)
        dev = self.fold(name, _DEV_FOLD, folder)
        return dev._replace(valid=dev.test)

    def vectors(self, row: PlannedRow) -> WordVectors | None:
        """Returns the pretrained vectors of the words of a row's data, if it uses any."""
        wanted = row.table.vectors
        path = self._file.locate(wanted) if isinstance(wanted, str) else self.options.vectors
        if not (wanted and path):
            return None
        key = (os.fspath(path), row.data_key)
        if key not in self._vectors:
            parts = [part for fold in self.folds(row.data_key) for part in fold.parts().values()]
            if self.tables[row.data_key].compquant:
                parts = list(map(to_compquant, parts))
            words = {word for part in parts for word in part.words}
            self._vectors[key] = read_vectors(path, words, encoding=self.options.encoding)
        return self._vectors[key]

    def _check(self, name: str, folds: int) -> None:
        """Refuses a key that this kind of data would ignore, and an unknown public set or fold."""
        table, place = self.tables[name], ("data", name)
        if table.public == "quantifiers":
            kind, takes = "the public quantifiers", ["public", "labels", "folds"]
        elif table.public is not None:
            kind, takes = "this public set", ["public"]
        elif table.task is not None:
            kind, takes = "a generated task", ["task", "seed", "folds", *_GENERATOR_OPTIONS]
        elif isinstance(table.folds, list):
            kind, takes = "folds of files", ["folds", *table.other_keys]
        else:
            kind, takes = "files", [*Files.model_fields, *table.other_keys]
        for key in sorted(table.model_fields_set - {*takes, *_KEYS_OF_ANY_DATA}):
            advice = "; list each fold as { train = FILE, test = FILE }" if key == "folds" else ""
            raise self._file.error((*place, key), f"does not apply to {kind}{advice}")
        if isinstance(table.folds, list) and (table.public is not None or table.task is not None):
            raise self._file.error((*place, "folds"), f"should be a number, for {kind}")
        if table.public not in (None, *_PUBLIC_SETS):
            raise self._file.error((*place, "public"), unknown("public set", table.public, _PUBLIC_SETS))
        if table.public and self.options.data_dir and folds > _PUBLISHED_FOLDS:
            raise self._file.error((*place, "folds"), f"only {_PUBLISHED_FOLDS} were published")

    def _load(self, name: str, number: int, legacy: bool) -> Fold:
        table, key = self.tables[name], ("data", name)
        if table.public is not None:
            if (public := (table.public, number, table.labels or "published", legacy)) not in self._public:
                self._public[public] = _load_public(*public, self.options)
            return self._public[public]
        if table.task is not None:
            options = {option: getattr(table, option) for option in _GENERATOR_OPTIONS}
            options |= {"lexicon": self._located(table.lexicon), "progress": self.options.progress}
            with self._file.at(*key):
                made = generate(table.task, table.seed + number, **options)
            return _named_by_content(table.task, made["train"], made["test"])
        with self._file.at(*key):
            reading = Reading.of(**{"encoding": self.options.encoding, **table.others})
        reading = replace(reading, spelling=Spelling(legacy, self._numbered_data))
        if isinstance(table.folds, list):
            return self._read_files(table.folds[number], (*key, "folds", number), reading)
        return self._read_files(table, key, reading)

    @cached_property
    def _numbered_data(self) -> tuple[str, ...]:
        """From every stored run on files, since a fold's own folder is named only once it has been read."""
        runs = self.options.out.glob("data-*/*")
        stored = [spelling_to_resume(run, self.options.overwrite) for run in runs]
        return tuple(checksum for spelling in stored for checksum in spelling.numbered_data)

    def _read_files(self, files: Files, key: Key, reading: Reading) -> Fold:
        if files.train is None:
            cause = "needs `train` and `test` files, `folds` of those, `task` or `public`"
            raise self._file.error(key, cause)
        if files.test is None:
            raise self._file.error(key, "needs `test`, the data that the models are compared on")
        parts = {}
        for part in ("train", "test", "valid"):
            if (source := getattr(files, part)) is not None:
                with self._file.at(*key, part):
                    parts[part] = as_dataset(self._located(source), reading, part=part)
        return _named_by_content("data", **parts)

    def _located(self, source: Any) -> Any:
        if isinstance(source, list | tuple):
            return [self._located(each) for each in source]
        if isinstance(source, str | Path) and not str(source):
            raise InputError("the name of the file is empty")
        return self._file.locate(source) if isinstance(source, str | os.PathLike) else source


def _named_by_content(prefix: str, train: Dataset, test: Dataset, valid: Dataset | None = None) -> Fold:
    """Names a fold so that studies with equal data share their runs, and changed data gets new ones."""
    digests = " ".join(part.digest() for part in (train, test, valid) if part is not None)
    return Fold(f"{prefix}-{hashlib.sha256(digests.encode()).hexdigest()[:8]}", train, test, valid)


def _load_public(name: str, number: int, labels: str, legacy: bool, options: Options) -> Fold:
    """Reads one fold of a public set. Without a folder of public data, the logical tasks are generated."""
    data_dir = options.data_dir

    def read(*files: str) -> Dataset:
        paths = [public_file(data_dir, name, file) for file in files]
        return as_dataset(paths, Reading(spelling=Spelling(legacy)))

    if name == "corpus":
        return _documents(data_dir, options.encoding, legacy)
    if name in _SPLIT_FILES:
        return Fold(name, *map(read, _SPLIT_FILES[name]))
    if name == "propositional":
        if not data_dir:
            return Fold("generated_propositional", **generate("propositional"))
        # The training formulas have up to 6 operators, and the test formulas up to 12.
        train, test = [f"train{size}" for size in range(7)], [f"test{size}" for size in range(13)]
        return Fold(name, read(*train), read(*test))
    if not data_dir and number == _DEV_FOLD:
        return Fold("generated_dev", **generate(seed=_DEV_FOLD_SEED, labels=labels))
    if not data_dir:
        return Fold(f"generated{number + 1}", **generate(seed=number, labels=labels))
    fold = "dev" if number == _DEV_FOLD else f"f{number + 1}"
    parts = [read(f"{fold}_train.txt"), read(f"{fold}_test.txt")]
    if labels == "sound":
        parts = [replace(relabel(part), name=f"{part.name}, relabelled") for part in parts]
    return Fold(fold, *parts)


def _documents(data_dir: PathLike | None, encoding: str | None, legacy: bool) -> Fold:
    """Samples equally many documents from each file: 60% to train on, 25% to test, and 15% to validate."""
    folder, paths = Path(data_dir or DEFAULT_FOLDER, "corpus"), corpus_files(data_dir)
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
            (tree,) = build_trees([tokenise(text, legacy)], DEFAULT_RULE)
            examples.append(Example(row.label.lower(), tree, line=row.line, file=str(path)))
        train += examples[:first_test]
        test += examples[first_test:first_valid]
        valid += examples[first_valid:]
    parts = [Dataset(tuple(part), str(folder), trees=DEFAULT_RULE) for part in (train, test, valid)]
    return Fold("corpus", *parts)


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
    return sorted(
        path for path in Path(data_dir or DEFAULT_FOLDER, "corpus").glob("*.txt*") if path.is_file()
    )
