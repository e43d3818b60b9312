"""From a study's tables of data and of models to its rows, one for each model on each data set.

The public sets that a study can name: their published files where the user has them, or else generated.

From a study's tables of data to folds, each of which is read or generated once.
"""

from __future__ import annotations

import hashlib
import itertools
import math
import os
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from tensornli.errors import InputError, unknown
from tensornli.io.download import DEFAULT_FOLDER
from tensornli.io.example_files import as_dataset, read_pairs, read_rows
from tensornli.io.formats import Reading
from tensornli.io.sentences import DEFAULT_RULE, build_trees, tokenise
from tensornli.io.text import PathLike
from tensornli.io.tokeniser import normalise_text
from tensornli.io.word_vectors import WordVectors, read_vectors
from tensornli.settings.config import Config
from tensornli.settings.recipes import resolve_config
from tensornli.studies.schema import DataTable, Files, ModelTable, Settings, TrainingStudy
from tensornli.studies.study_file import Key, Options, StudyFile
from tensornli.tasks.audit import relabel
from tensornli.tasks.generate import FRAGMENT_OPTIONS, generate
from tensornli.tasks.languages import to_compquant
from tensornli.trees.examples import Dataset, Example

_MOST_TRIALS = 1000
_SETTINGS = [each.name for each in fields(Config)]


@dataclass(frozen=True)
class Row:
    """One model on one data set, with the study's defaults filled in. See `ModelTable` for the attributes.

    Attributes:
        name: What tables and claims call it.
        model_key: The name of its table in `[models]`.
        data_key: The name of its table in `[data]`.
        settings: The arguments of `configure`, but for those in `tune`.
    """

    name: str
    model_key: str
    data_key: str
    settings: Settings
    seeds: int
    tune: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tune_seeds: int = 1
    vectors: bool | str = False
    series: str = ""
    x: float | None = None
    geometry: bool = True
    intervene: bool = False
    edit: str = ""


def rows_of(study: TrainingStudy, file: StudyFile) -> list[Row]:
    """Lists a study's rows, data set by data set, and checks their settings. Its imports must have run."""
    rows: dict[str, Row] = {}
    for data_key, model_key in itertools.product(study.data, study.models):
        tables: dict[Key, ModelTable] = {
            ("defaults",): study.defaults,
            ("data", data_key, "defaults"): study.data[data_key].defaults,
            ("models", model_key): study.models[model_key],
        }
        for key, table in tables.items():
            _check_table(table, key, study, file)
        if row := _make_row(study, model_key, data_key, list(tables.values())):
            _check_settings(row, tables, file)
            if rows.setdefault(row.name, row) is not row:
                raise file.error(("data", data_key), f"gives a second row called {row.name!r}")
    for data_key in study.data:
        if not any(row.data_key == data_key for row in rows.values()):
            raise file.error(("data", data_key), "no model is trained on it")
    return list(rows.values())


def combinations(values: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Yields every way to give each setting one of its values, with the last changing fastest.

    >>> list(combinations({"rank": [1, 2], "l2": [0.1]}))
    [{'rank': 1, 'l2': 0.1}, {'rank': 2, 'l2': 0.1}]
    """
    for chosen in itertools.product(*values.values()):
        yield dict(zip(values, chosen, strict=True))


def _make_row(study: TrainingStudy, model_key: str, data_key: str, tables: list[ModelTable]) -> Row | None:
    """Lets each table override those before it. A model that is not for this data gives no row."""
    given: dict[str, Any] = {}
    settings: dict[str, Any] = {"model": model_key.lower()}
    tune: dict[str, Sequence[Any]] = {}
    for table in tables:
        given |= {name: getattr(table, name) for name in table.model_fields_set - {"tune", *table.others}}
        settings = {name: value for name, value in settings.items() if name not in table.tune} | table.others
        tune = {name: values for name, values in tune.items() if name not in table.others} | table.tune
    if data_key not in (given.pop("data", None) or study.data):
        return None

    suffix = study.data[data_key].suffix
    if suffix is None:
        suffix = data_key if len(study.data) > 1 else ""
    ending = f", {suffix}" if suffix else ""
    if given.get("series"):
        given["series"] += ending
    given["seeds"] = given.get("seeds") or study.seeds
    return Row(model_key + ending, model_key, data_key, settings, tune=tune, **given)


def _check_table(table: ModelTable, key: Key, study: TrainingStudy, file: StudyFile) -> None:
    for name in table.data or ():
        if name not in study.data:
            raise file.error([*key, "data"], unknown("data set", name, study.data))
    for name in table.tune:
        if name not in _SETTINGS:
            raise file.error([*key, "tune", name], unknown("setting", name, _SETTINGS))
        if name in table.others:
            raise file.error([*key, "tune", name], "is tuned, and also set; remove one of the two")
    for name, value in table.others.items():
        if isinstance(value, list | tuple | dict) and name != "keep_epochs":
            raise file.error([*key, name], f"takes one value; to try several, write tune.{name} = [...]")


def _check_settings(row: Row, tables: Mapping[Key, ModelTable], file: StudyFile) -> None:
    """Checks every combination that tuning will try, and blames a mistake on the key that it names."""
    own_key = ("models", row.model_key)
    if (count := math.prod(map(len, row.tune.values()))) > _MOST_TRIALS:
        raise file.error([*own_key, "tune"], f"has {count:,} combinations; the limit is {_MOST_TRIALS:,}")
    for tried in combinations(row.tune):
        try:
            resolve_config(**row.settings, **tried)
        except InputError as error:
            named = str(error).removeprefix("unknown ").split()[0]
            for key, table in reversed(list(tables.items())):
                if named in table.others or named in table.tune:
                    rest = ["tune", named] if named in table.tune else [named]
                    raise file.error([*key, *rest], error) from None
            advice = "; name one with the key `model`" if named == "model" else ""
            raise file.error(own_key, f"{error}{advice}") from None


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


def _documents(data_dir: PathLike | None, encoding: str | None) -> Fold:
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
            (tree,) = build_trees([tokenise(text)], DEFAULT_RULE)
            examples.append(Example(row.label.lower(), tree, line=row.line, file=str(path)))
        train += examples[:first_test]
        test += examples[first_test:first_valid]
        valid += examples[first_valid:]
    parts = [Dataset(tuple(part), str(folder), trees=DEFAULT_RULE) for part in (train, test, valid)]
    return Fold("corpus", *parts)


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
