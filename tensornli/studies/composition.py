"""A study of composition: word spaces are built, and every method is scored on every set."""

from __future__ import annotations

import hashlib
import itertools
import math
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from importlib import util
from pathlib import Path
from typing import NamedTuple, TypeVar

import jax
from tqdm import tqdm

from tensornli.distributional.arguments import Arguments, WordData
from tensornli.distributional.benchmarks import read_benchmark
from tensornli.distributional.compose import Composer
from tensornli.distributional.corpus import holds_conllu, read_corpus
from tensornli.distributional.counting import cooccurrences, vectors_of
from tensornli.distributional.methods import METHODS
from tensornli.distributional.options import (
    FACTORISATIONS,
    WEIGHTINGS,
    WORD2VEC,
    ComposeConfig,
    SpaceConfig,
)
from tensornli.distributional.similarity import (
    Similarity,
    paired_differences,
    phrase_ranks,
    phrase_reader,
    score,
)
from tensornli.distributional.space import Space
from tensornli.errors import DataWarning, InputError, unknown
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, read_vectors, write_vectors
from tensornli.io.writing import reserving
from tensornli.settings.config import require_known
from tensornli.stats import correct_together
from tensornli.studies.data import corpus_files, public_file
from tensornli.studies.results import (
    CompositionResult,
    CountTrial,
    MethodDifference,
    RankRow,
    ScoreRow,
    SpaceDescription,
)
from tensornli.studies.runner import RunToDo
from tensornli.studies.schema import CompositionStudy, Settings
from tensornli.studies.study_file import Key, Options, StudyFile

T = TypeVar("T")

_ANALOGIES = "questions-words.txt"
_SPACES = ("ppmi", *FACTORISATIONS, "products", *WORD2VEC, "given")


class CompositionExperiment:
    """Runs a `CompositionStudy`. The user's vectors, if there are any, are scored as the space `given`."""

    def __init__(self, study: CompositionStudy, file: StudyFile, options: Options) -> None:
        self.study, self.file, self.options = study, file, options

    def check(self) -> None:
        """Raises `InputError` if a name or a setting is wrong, or if a benchmark or the corpus is missing."""
        _check_names(self.study, self.file)
        if _is_first_host():
            _benchmark_files(self.study, self.options.data_dir)
            _corpus_files(self.file.name_of(self.study), self.options)

    def to_do(self) -> list[RunToDo]:
        """There is no run to train."""
        return []

    def run(self) -> CompositionResult | None:
        """Scores each space on every set, under every method that the corpus allows, on the first host."""
        return _CompositionRunner(self.study, self.file, self.options).run() if _is_first_host() else None


class _NamedSpace(NamedTuple):
    name: str
    vectors: WordVectors
    settings: Settings


class _CompositionRunner:
    """Holds the benchmarks and the corpus, and gathers the rows and the notes as the spaces are scored."""

    def __init__(self, study: CompositionStudy, file: StudyFile, options: Options) -> None:
        self.study, self.file, self.options, self.name = study, file, options, file.name_of(study)
        self.rows: list[ScoreRow] = []
        self.ranks: list[RankRow] = []
        self.notes = list(study.notes)

        files = _benchmark_files(study, options.data_dir)
        self.benchmarks = {data: read_benchmark(path) for data, path in files.items()}
        self.notes += [f"{data}: {note}." for data, each in self.benchmarks.items() for note in each.notes]
        if "analogies" not in files:
            self.notes.append(f"No analogies: install gensim, or put {_ANALOGIES} beside MEN.")
        self.given = read_vectors(options.vectors, encoding=options.encoding) if options.vectors else None

        corpus = _corpus_files(self.name, options)
        self.arguments: Arguments | None = None
        if all(holds_conllu(path, options.encoding) for path in corpus):
            words = {word for data in study.phrase_sets for word in self.benchmarks[data].words}
            self.arguments = Arguments(corpus, words, options.encoding)
            self.corpus = self.arguments.corpus
            self.methods = list(METHODS)
        else:
            self.corpus = read_corpus(corpus, options.encoding)
            self.methods = [name for name, method in METHODS.items() if not method.from_usage]
            left_out = ", ".join(name for name in METHODS if name not in self.methods)
            self.notes.append(f"Left out, for want of a parsed --corpus (see `tensornli parse`): {left_out}.")
        self.count = lru_cache(maxsize=1)(cooccurrences)  # Spaces that follow each other share their counts.

    def run(self) -> CompositionResult:
        trials = [self._try_counting(each) for each in self._progress(self.study.count_trials, "trials")]
        planned = _space_settings(trials)
        total = len(planned) + 1 if self.given else len(planned)
        spaces = []
        for name, vectors, settings in self._progress(self._spaces(planned), "spaces", total):
            words, dimensions = len(vectors.words), vectors.table.shape[1]
            spaces.append(
                SpaceDescription(name=name, words=words, dimensions=dimensions, settings={**settings})
            )
            word_data = WordData(Space(vectors), self.arguments)
            self._score_words(name, word_data)
            if name in self.study.composed_spaces:
                for method in self._progress(self.methods, name, leave=False):
                    self._score_phrases(name, word_data, method)

        tokens = self.corpus.tokens
        self.notes.append(f"The corpus has {tokens:,} running words, far fewer than the published ones.")
        self.notes.append("Settings were chosen on MEN and relpron.dev, so those two are no test.")
        flags = {
            "corpus": ",".join(map(str, self.options.corpus)) or None,
            "vectors": self.options.vectors or None,
        }
        return CompositionResult(
            experiment=self.name,
            command=self.options.command(self.file, flags),
            title=self.study.title or self.name,
            source=self.study.source,
            notes=self.notes,
            tokens=tokens,
            spaces=spaces,
            trials=trials,
            ranks=self.ranks,
            rows=[_without_items(row) for row in self.rows],
            comparisons=self._differences(),
            best_of=self.study.best_of,
        )

    def _differences(self) -> list[MethodDifference]:
        """Makes the study's comparisons, but for those of a space or a method that was left out."""
        scored = {(row["space"], row["data"], row["compose"]): row for row in self.rows}
        differences: list[MethodDifference] = []
        for asked in self.study.comparisons:
            for space, data in itertools.product(asked.spaces, asked.sets):
                first, second = (scored.get((space, data, method)) for method in (asked.method, asked.versus))
                if first and second and first["scored"] and second["scored"]:
                    differences += [
                        {"space": space, "data": data, "method": asked.method, "versus": asked.versus, **each}
                        for each in paired_differences(first, second)
                    ]
        correct_together(differences)
        return differences

    def _try_counting(self, settings: Settings) -> CountTrial:
        word_data = WordData(Space(self._build_vectors(SpaceConfig(**settings))))
        return CountTrial(
            settings={**settings},
            men=self._score(word_data, "MEN", ComposeConfig())["spearman"],
            products=self._score(word_data, "relpron.dev", ComposeConfig("multiplicative"))["map"],
        )

    def _spaces(self, planned: dict[str, Settings]) -> Iterator[_NamedSpace]:
        """Builds the spaces one at a time, so that they need not all be in memory."""
        for name, settings in planned.items():
            try:
                yield _NamedSpace(name, self._build_vectors(SpaceConfig(**settings)), settings)
            except InputError as error:  # Too few words to factorise.
                if name not in FACTORISATIONS:
                    raise
                self.notes.append(f"Left out: {name}, since {error}.")
        if self.given:
            yield _NamedSpace("given", self.given, {"file": Path(self.given.name).name})

    def _build_vectors(self, config: SpaceConfig) -> WordVectors:
        """Dense spaces are slow to build, so they are kept, under a hash of their corpus and settings."""
        key = hashlib.sha256(f"{self.corpus.digest} {config}".encode()).hexdigest()[:12]
        path = self.options.out / self.name / "vectors" / f"{config.method}-{key}.bin"
        if path.exists() and not self.options.overwrite:
            return read_vectors(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # Zero vectors are counted where they are met.
            vectors = vectors_of(self.corpus, config, self.options.progress, self.count)
        if config.method not in WEIGHTINGS:
            with reserving(path):
                write_vectors(vectors, path, overwrite=True)
        return vectors

    def _score_words(self, space: str, word_data: WordData) -> None:
        for data in self.benchmarks:
            if data not in self.study.phrase_sets:
                scores = self._score(word_data, data, ComposeConfig())
                self.rows.append({**scores, "space": space, "data": data, "compose": ""})

    def _score_phrases(self, space: str, word_data: WordData, method: str) -> None:
        settings = self._tune(word_data, method)
        config = ComposeConfig(method, **settings)
        for data in self.study.phrase_sets:
            row: ScoreRow = {**self._score(word_data, data, config), "space": space, "data": data}
            row["settings"] = {**settings}
            row["published"] = {**self.study.published.get(data, {}).get(method, {})}
            self.rows.append(row)
        if method == "regression":
            self.ranks += [{"space": space, **ranks} for ranks in phrase_ranks(word_data, config.ridge)]

    def _tune(self, word_data: WordData, method: str) -> Settings:
        """Chooses a method's own settings on relpron.dev."""

        def precision(settings: Settings) -> float:
            scores = self._score(word_data, "relpron.dev", ComposeConfig(method, **settings))
            return _worst_if_undefined(scores["map"])

        return max(self.study.method_trials.get(method, ()), key=precision, default={})

    def _score(self, word_data: WordData, data: str, config: ComposeConfig) -> Similarity:
        return score(self.benchmarks[data], Composer(word_data, config), phrase_reader())

    def _progress(
        self, items: Iterable[T], label: str, total: int | None = None, leave: bool = True
    ) -> Iterable[T]:
        return tqdm(items, label, total, leave, disable=None if self.options.progress else True)


def _without_items(row: ScoreRow) -> ScoreRow:
    """Hundreds of rows with thousands of items each would swamp the result."""
    row = row.copy()
    del row["per_item"]
    return row


def _check_names(study: CompositionStudy, file: StudyFile) -> None:
    for key, name in {"word_sets": "MEN", "phrase_sets": "relpron.dev"}.items():
        if name not in getattr(study, key):
            raise file.error([key], f"needs {name}, on which settings are chosen")
    for number, settings in enumerate(study.count_trials):
        with file.at("count_trials", number):
            require_known(SpaceConfig, settings)
            SpaceConfig(**settings)
    if not any(settings.get("method") == "ppmi" for settings in study.count_trials):
        raise file.error(["count_trials"], 'needs one with method = "ppmi"')
    for method, trials in study.method_trials.items():
        for settings in trials:
            with file.at("method_trials", method):
                require_known(ComposeConfig, settings)
                ComposeConfig(**{**settings, "compose": method})

    def require(key: Key, kind: str, names: Iterable[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                raise file.error(key, unknown(kind, name, known))

    require(["composed_spaces"], "space", study.composed_spaces, _SPACES)
    require(["published"], "set", study.published, study.phrase_sets)
    for data, by_method in study.published.items():
        require(("published", data), "method", by_method, METHODS)
    for number, asked in enumerate(study.comparisons):
        require(("comparisons", number), "method", [asked.method, asked.versus], METHODS)
        require(("comparisons", number), "set", asked.sets, study.phrase_sets)
        require(("comparisons", number), "space", asked.spaces, study.composed_spaces)


def _space_settings(trials: Sequence[CountTrial]) -> dict[str, Settings]:
    """Chooses each space's settings. Factorisations take the counts of `ppmi`, and word2vec its defaults."""
    ppmi_trials = [trial for trial in trials if trial["settings"]["method"] == "ppmi"]
    ppmi = max(ppmi_trials, key=lambda trial: _worst_if_undefined(trial["men"]))["settings"]
    products = max(trials, key=lambda trial: _worst_if_undefined(trial["products"]))["settings"]
    return {
        "ppmi": ppmi,
        **{method: {**ppmi, "method": method} for method in FACTORISATIONS},
        "products": products,
        **{method: {"method": method} for method in WORD2VEC},
    }


def _worst_if_undefined(figure: float | None) -> float:
    return -math.inf if figure is None else figure


def _benchmark_files(study: CompositionStudy, data_dir: PathLike | None) -> dict[str, Path]:
    """Finds each set's file. The analogies are optional: they lie beside MEN, or come with gensim."""
    files = {data: public_file(data_dir, "words", file) for data, file in study.word_sets.items()}
    files |= {data: public_file(data_dir, "phrases", file) for data, file in study.phrase_sets.items()}
    places = [files["MEN"].with_name(_ANALOGIES)]
    if (gensim := util.find_spec("gensim")) and gensim.origin:
        places.append(Path(gensim.origin).parent / "test" / "test_data" / _ANALOGIES)
    if analogies := next(filter(Path.is_file, places), None):
        files["analogies"] = analogies
    return files


def _corpus_files(name: str, options: Options) -> list[PathLike]:
    files = list(options.corpus or corpus_files(options.data_dir))
    if not files:
        raise InputError(f"the experiment {name} needs --corpus=FILE: text, or CoNLL-U for every method")
    return files


def _is_first_host() -> bool:
    return jax.process_index() == 0
