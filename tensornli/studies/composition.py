"""Runs a study of composition: it builds word spaces, and scores every method on every benchmark."""

import hashlib
import itertools
import math
import warnings
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from importlib import util
from pathlib import Path

from tqdm import tqdm

from tensornli.distributional.arguments import Arguments, WordData
from tensornli.distributional.benchmarks import read_benchmark
from tensornli.distributional.compose import Composer
from tensornli.distributional.corpus import holds_conllu, read_corpus
from tensornli.distributional.counting import cooccurrences, vectors_of
from tensornli.distributional.methods import METHODS
from tensornli.distributional.options import FACTORISATIONS, WEIGHTINGS, WORD2VEC, ComposeConfig, SpaceConfig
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
from tensornli.runs import hosts
from tensornli.settings.config import require_known
from tensornli.stats import correct_together
from tensornli.studies import results
from tensornli.studies.data import corpus_files, public_file
from tensornli.studies.study_file import CompositionStudy, Key, Options, Settings, StudyFile
from tensornli.studies.training import RunToDo

_ANALOGIES = "questions-words.txt"
_SPACES = ("ppmi", *FACTORISATIONS, "products", *WORD2VEC, "given")


class CompositionExperiment:
    """Runs a `CompositionStudy` on the first host. The user's vectors are scored as the space `given`."""

    def __init__(self, study: CompositionStudy, file: StudyFile, options: Options) -> None:
        self.study, self.file, self.options = study, file, options

    def check(self) -> None:
        """Raises `InputError` if a name or a setting is wrong, or if a benchmark or the corpus is missing."""
        _check_names(self.study, self.file)
        if hosts.is_first():
            _benchmark_files(self.study, self.options.data_dir)
            _corpus_files(self.file.name, self.options)

    def to_do(self) -> list[RunToDo]:
        return []  # No network is trained.

    def run(self) -> results.CompositionResult | None:
        return _CompositionRunner(self.study, self.file, self.options).run() if hosts.is_first() else None


class _CompositionRunner:
    """Holds the benchmarks and the corpus while the spaces are scored."""

    def __init__(self, study: CompositionStudy, file: StudyFile, options: Options) -> None:
        self.study, self.file, self.options, self.name = study, file, options, file.name
        self.progress = partial(tqdm, disable=None if options.progress else True)
        self.count = lru_cache(maxsize=1)(cooccurrences)  # Spaces that follow each other share their counts.
        self.read = phrase_reader()
        self.rows: list[results.ScoreRow] = []
        self.ranks: list[results.RankRow] = []

        files = _benchmark_files(study, options.data_dir)
        self.benchmarks = {data: read_benchmark(path) for data, path in files.items()}
        self.notes = list(study.notes)
        self.notes += [f"{data}: {note}." for data, each in self.benchmarks.items() for note in each.notes]
        if "analogies" not in files:
            self.notes.append(f"No analogies: install gensim, or put {_ANALOGIES} beside MEN.")
        self.given = read_vectors(options.vectors, encoding=options.encoding) if options.vectors else None

        paths = _corpus_files(self.name, options)
        is_parsed = all(holds_conllu(path, options.encoding) for path in paths)
        words = {word for data in study.phrase_sets for word in self.benchmarks[data].words}
        self.arguments = Arguments(paths, words, options.encoding) if is_parsed else None
        self.corpus = self.arguments.corpus if self.arguments else read_corpus(paths, options.encoding)
        self.methods = [name for name, method in METHODS.items() if is_parsed or not method.from_usage]
        if left_out := ", ".join(name for name in METHODS if name not in self.methods):
            self.notes.append(f"Left out, for want of a parsed --corpus (see `tensornli parse`): {left_out}.")

    def run(self) -> results.CompositionResult:
        study, options, tokens = self.study, self.options, self.corpus.tokens
        trials = [self._try_counting(settings) for settings in self.progress(study.count_trials, "trials")]
        spaces: list[results.SpaceDescription] = []
        for name, vectors, settings in self._spaces(trials):
            words, dimensions = vectors.table.shape
            spaces.append({"name": name, "words": words, "dimensions": dimensions, "settings": {**settings}})
            word_data = WordData(Space(vectors), self.arguments)
            for data in self.benchmarks:
                if data not in study.phrase_sets:
                    self.rows.append({**self._score(word_data, data), "space": name, "compose": ""})
            if name in study.composed_spaces:
                for method in self.progress(self.methods, name, leave=False):
                    self._score_phrases(name, word_data, method)

        comparisons = _differences(study, self.rows)
        for row in self.rows:
            del row["per_item"]  # Hundreds of rows with thousands of items each would swamp the result.
        self.notes.append(f"The corpus has {tokens:,} running words, far fewer than the published ones.")
        self.notes.append("Settings were chosen on MEN and relpron.dev, so those two are no test.")
        flags = {"corpus": ",".join(map(str, options.corpus)) or None, "vectors": options.vectors or None}
        return results.CompositionResult(
            experiment=self.name,
            command=options.command(self.file, flags),
            title=study.title or self.name,
            source=study.source,
            notes=self.notes,
            tokens=tokens,
            spaces=spaces,
            trials=trials,
            ranks=self.ranks,
            rows=self.rows,
            comparisons=comparisons,
            best_of=study.best_of,
        )

    def _try_counting(self, settings: Settings) -> results.CountTrial:
        word_data = WordData(Space(self._build_vectors(SpaceConfig(**settings))))
        men = self._score(word_data, "MEN")["spearman"]
        products = self._score(word_data, "relpron.dev", ComposeConfig("multiplicative"))["map"]
        return {"settings": {**settings}, "men": men, "products": products}

    def _spaces(self, trials: list[results.CountTrial]) -> Iterator[tuple[str, WordVectors, Settings]]:
        """Builds the spaces one at a time, with the best trials' settings. word2vec keeps its defaults."""
        ppmi_trials = [trial for trial in trials if trial["settings"]["method"] == "ppmi"]
        ppmi = max(ppmi_trials, key=lambda trial: _worst_if_undefined(trial["men"]))["settings"]
        planned: dict[str, Settings] = {
            "ppmi": ppmi,
            **{method: {**ppmi, "method": method} for method in FACTORISATIONS},
            "products": max(trials, key=lambda trial: _worst_if_undefined(trial["products"]))["settings"],
            **{method: {"method": method} for method in WORD2VEC},
        }
        for name, settings in self.progress(planned.items(), "spaces"):
            try:
                yield name, self._build_vectors(SpaceConfig(**settings)), settings
            except InputError as error:  # Too few words to factorise.
                if name not in FACTORISATIONS:
                    raise
                self.notes.append(f"Left out: {name}, since {error}.")
        if self.given:
            yield "given", self.given, {"file": Path(self.given.name).name}

    def _build_vectors(self, config: SpaceConfig) -> WordVectors:
        """Dense spaces are slow to build, so they are stored, under a hash of their corpus and settings."""
        key = hashlib.sha256(f"{self.corpus.digest} {config}".encode()).hexdigest()[:12]
        path = self.options.out / self.name / "vectors" / f"{config.method}-{key}.bin"
        if path.exists() and not self.options.overwrite:
            return read_vectors(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # Each score reports the zero vectors that it met.
            vectors = vectors_of(self.corpus, config, self.options.progress, self.count)
        if config.method not in WEIGHTINGS:
            with reserving(path):
                write_vectors(vectors, path, overwrite=True)
        return vectors

    def _score_phrases(self, space: str, word_data: WordData, method: str) -> None:
        """Chooses the method's own settings on relpron.dev, and scores it on every set of phrases."""

        def precision(settings: Settings) -> float:
            scores = self._score(word_data, "relpron.dev", ComposeConfig(method, **settings))
            return _worst_if_undefined(scores["map"])

        best = max(self.study.method_trials.get(method, ()), key=precision, default={})
        config = ComposeConfig(method, **best)
        for data in self.study.phrase_sets:
            scores = self._score(word_data, data, config)
            published = self.study.published.get(data, {}).get(method, {})
            self.rows.append({**scores, "space": space, "settings": {**best}, "published": {**published}})
        if method == "regression":
            self.ranks += [{"space": space, **ranks} for ranks in phrase_ranks(word_data, config.ridge)]

    def _score(self, word_data: WordData, data: str, config: ComposeConfig | None = None) -> Similarity:
        composer = Composer(word_data, config or ComposeConfig())
        return {**score(self.benchmarks[data], composer, self.read), "data": data}


def _worst_if_undefined(metric: float | None) -> float:
    return -math.inf if metric is None else metric


def _differences(study: CompositionStudy, rows: list[results.ScoreRow]) -> list[results.MethodDifference]:
    """Makes the study's comparisons, except those of a space or a method that was left out."""
    by_key = {(row["space"], row["data"], row["compose"]): row for row in rows}
    differences: list[results.MethodDifference] = []
    for asked in study.comparisons:
        for space, data in itertools.product(asked.spaces, asked.sets):
            first, second = (by_key.get((space, data, method)) for method in (asked.method, asked.versus))
            if first and second:
                differences += [
                    {"space": space, "data": data, "method": asked.method, "versus": asked.versus, **each}
                    for each in paired_differences(first, second)
                ]
    correct_together(differences)
    return differences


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
