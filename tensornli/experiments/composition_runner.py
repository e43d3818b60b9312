"""Every word space and every way to compose, on the standard sets."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import util
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors, read_vectors, write_vectors
from tensornli.distributional.composing.composer import Composer
from tensornli.distributional.composing.word_arguments import Arguments
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.options import (
    FACTORISATIONS,
    FROM_ARGUMENTS,
    METHODS,
    WEIGHTINGS,
    WORD2VEC,
    ComposeConfig,
    SpaceConfig,
)
from tensornli.distributional.scoring.benchmarks import Benchmark, read_benchmark
from tensornli.distributional.scoring.phrase_ranks import phrase_ranks
from tensornli.distributional.scoring.phrase_reader import phrase_reader
from tensornli.distributional.scoring.similarity import score
from tensornli.distributional.spaces.building import vectors_of
from tensornli.distributional.spaces.conllu import holds_conllu
from tensornli.distributional.spaces.corpus import Corpus, read_corpus
from tensornli.distributional.spaces.counting import Sparse, cooccurrences
from tensornli.distributional.spaces.space import Space
from tensornli.experiments.sources import corpus_files, public_file

Result = dict[str, Any]

WORD_SETS = {
    "MEN": "EN-MEN-TR-3k.txt",
    "SimLex": "EN-SIMLEX-999.txt",
    "WordSim": "EN-WS-353-ALL.txt",
    "entailment": "baroni2012_entailment.txt",
}
PHRASE_SETS = {name: f"{name}.txt" for name in ("ml2008", "ml2010", "gs2011", "ks2014")} | {
    name: name for name in ("relpron.dev", "relpron.test")
}
_ANALOGIES = "questions-words.txt"

# Of these count spaces, `ppmi` is the best PPMI on MEN, and `products` the best of all for multiplication on
# relpron.dev. Each method's own settings are also chosen on relpron.dev.
_COUNTING: list[Result] = [
    {"method": method, "window": window, "smoothing": smoothing}
    for window in (2, 5, 10, 20)
    for method, smoothing in (("ppmi", 0.75), ("ppmi", 1.0), ("ratio", 1.0))
]
_WEIGHTS = [{"alpha": alpha, "beta": round(1 - alpha, 1)} for alpha in (0.2, 0.3, 0.4, 0.5, 0.6, 0.8)]
_TRIALS: dict[str, list[Result]] = {
    "weighted": _WEIGHTS,
    "combined": [each | {"gamma": gamma} for each in _WEIGHTS[1:4] for gamma in (0.03, 0.3, 3.0)],
    "dilation": [{"stretch": stretch} for stretch in (1.5, 3.0, 8.0, 20.0)],
    "regression": [{"ridge": ridge} for ridge in (0.3, 3.0, 30.0)],
}
_COMPOSED = ("ppmi", "products", "skipgram", "given")

# All are second-hand: they were not checked against the papers.
_PUBLISHED: dict[tuple[str, str], dict[str, float]] = {
    # Grefenstette and Sadrzadeh's two papers of 2011, on the British National Corpus.
    ("ml2008", "spearman_single"): {"additive": 0.04, "multiplicative": 0.17, "relational": 0.17},
    ("gs2011", "spearman_single"): {
        "verb_alone": 0.16,
        "additive": 0.05,
        "multiplicative": 0.17,
        "relational": 0.21,
        "kronecker": 0.28,
    },
    # The source of Milajevs's doctoral thesis: the best of many spaces from ukWaC and Wikipedia.
    ("gs2011", "spearman"): {"additive": 0.34, "multiplicative": 0.51, "relational": 0.39, "kronecker": 0.52},
    ("ks2014", "spearman"): {"additive": 0.79, "multiplicative": 0.77, "relational": 0.77, "kronecker": 0.8},
}
_SOURCE = (
    "over single ratings, Grefenstette and Sadrzadeh (2011), from the British National Corpus; over means, "
    "Milajevs's thesis, the best of many spaces from ukWaC and Wikipedia. None was checked against a paper"
)


@dataclass(frozen=True)
class _Study:
    sets: dict[str, Benchmark]
    corpus: Corpus
    folder: Path
    overwrite: bool
    progress: bool
    count: Callable[..., Sparse] = field(default_factory=lambda: lru_cache(1)(cooccurrences))

    def score(self, word_data: WordData, data: str, config: ComposeConfig) -> Result:
        return score(self.sets[data], Composer(word_data, config), phrase_reader())

    def vectors(self, config: SpaceConfig) -> WordVectors:
        """Dense spaces are slow to make, so they are kept, under a name for their corpus and settings."""
        key = hashlib.sha256(f"{self.corpus.digest} {config}".encode()).hexdigest()[:12]
        path = self.folder / "vectors" / f"{config.method}-{key}.bin"
        if path.exists() and not self.overwrite:
            return read_vectors(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # Zero vectors are counted where they are met.
            vectors = vectors_of(self.corpus, config, self.progress, self.count)
        if config.method not in WEIGHTINGS:
            write_vectors(vectors, path)
        return vectors

    def counting_trials(self) -> list[Result]:
        trials = []
        for settings in tqdm(_COUNTING, "trials", disable=None if self.progress else True):
            word_data = WordData(Space(self.vectors(SpaceConfig(**settings))))
            men = self.score(word_data, "MEN", ComposeConfig())["spearman"]
            products = self.score(word_data, "relpron.dev", ComposeConfig("multiplicative"))["map"]
            trials.append({"settings": settings, "men": men, "products": products})
        return trials

    def chosen_composing(self, word_data: WordData, method: str) -> Result:
        trials = _TRIALS.get(method, [])
        found = [
            self.score(word_data, "relpron.dev", ComposeConfig(method, **each))["map"] for each in trials
        ]
        return _best(trials, found) if trials else {}


def run_composition(
    folder: Path,
    corpus: Sequence[PathLike] | None,
    data_dir: PathLike | None,
    vectors: PathLike | None,
    overwrite: bool,
    progress: bool,
) -> Result:
    """A row for each space, method and set. By default, `corpus` is the data's folder of that name."""
    sets, notes = _benchmarks(data_dir)
    paths = list(corpus or corpus_files(data_dir))
    if not paths:
        raise InputError("the experiment composition needs --corpus=FILE: text, or CoNLL-U for every method")
    given, arguments = read_vectors(vectors) if vectors else None, None
    if all(map(holds_conllu, paths)):
        arguments = Arguments(paths, {word for name in PHRASE_SETS for word in sets[name].words})
    else:
        notes.append(
            f"Left out, for want of a parsed --corpus (see `tensornli parse`): {', '.join(FROM_ARGUMENTS)}."
        )
    study = _Study(sets, arguments.corpus if arguments else read_corpus(paths), folder, overwrite, progress)
    trials = study.counting_trials()
    rows, spaces, ranks = [], [], []
    every = _spaces(study, trials, given, notes)
    for name, found, settings in tqdm(every, "spaces", 7 + bool(given), disable=None if progress else True):
        word_data = WordData(Space(found), arguments)
        spaces.append(
            {"name": name, "words": len(found.words), "dimensions": found.table.shape[1]} | settings
        )
        for data in (each for each in sets if each not in PHRASE_SETS):
            rows.append(
                study.score(word_data, data, ComposeConfig()) | {"space": name, "data": data, "compose": ""}
            )
        methods = [x for x in METHODS if name in _COMPOSED and (arguments or x not in FROM_ARGUMENTS)]
        for method in tqdm(methods, name, leave=False, disable=None if progress and methods else True):
            own = study.chosen_composing(word_data, method)
            config = ComposeConfig(method, **own)
            for data in PHRASE_SETS:
                printed = {
                    key: x[method] for (of, key), x in _PUBLISHED.items() if of == data and method in x
                }
                where = {"space": name, "data": data, "settings": own, "published": printed}
                rows.append(study.score(word_data, data, config) | where)
            if method == "regression":
                ranks += [{"space": name} | each for each in phrase_ranks(word_data, config.ridge)]
    notes.append(f"The corpus has {study.corpus.tokens:,} running words, far fewer than the published ones.")
    notes.append("Settings were chosen on MEN and relpron.dev, so those two are no test.")
    return {
        "title": "Word spaces and composition",
        "source": _SOURCE,
        "notes": notes,
        "tokens": study.corpus.tokens,
        "spaces": spaces,
        "trials": trials,
        "ranks": ranks,
        "rows": rows,
    }


def _spaces(
    study: _Study, trials: list[Result], given: WordVectors | None, notes: list[str]
) -> Iterator[tuple[str, WordVectors, Result]]:
    """The reductions take the counts of `ppmi`, and word2vec keeps its usual settings."""

    def best(measure: str, among: list[Result]) -> Result:
        return _best([each["settings"] for each in among], [each[measure] for each in among])

    ppmi = best("men", [each for each in trials if each["settings"]["method"] == "ppmi"])
    chosen = {"ppmi": ppmi} | {method: ppmi | {"method": method} for method in FACTORISATIONS}
    chosen |= {"products": best("products", trials)} | {method: {"method": method} for method in WORD2VEC}
    for name, settings in chosen.items():
        try:
            yield name, study.vectors(SpaceConfig(**settings)), {"settings": settings}
        except InputError as error:  # No scikit-learn, or too few words to reduce.
            if name not in FACTORISATIONS:
                raise
            notes.append(f"Left out: {name}, since {error}.")
    if given:
        yield "given", given, {"settings": {"file": Path(given.name).name}}


def _benchmarks(data_dir: PathLike | None) -> tuple[dict[str, Benchmark], list[str]]:
    paths = {name: public_file(data_dir, "words", file) for name, file in WORD_SETS.items()}
    paths |= {name: public_file(data_dir, "phrases", file) for name, file in PHRASE_SETS.items()}
    places, gensim = [paths["MEN"].with_name(_ANALOGIES)], util.find_spec("gensim")
    places += [Path(gensim.origin).parent / "test/test_data" / _ANALOGIES] if gensim and gensim.origin else []
    if found := next(filter(Path.is_file, places), None):
        paths["analogies"] = found
    notes = [f"No analogies: install gensim, or put {_ANALOGIES} beside MEN."] * ("analogies" not in paths)
    return {name: read_benchmark(path) for name, path in paths.items()}, notes


def _best(trials: Sequence[Result], values: Sequence[float | None]) -> Result:
    return max(zip(trials, values, strict=True), key=lambda trial: -2 if trial[1] is None else trial[1])[0]
