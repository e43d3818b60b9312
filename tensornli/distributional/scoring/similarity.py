"""Word vectors and a way to compose them, against human judgements."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors, as_vectors
from tensornli.distributional.composing.composer import Composer, require_arguments
from tensornli.distributional.composing.word_arguments import Arguments
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.options import BASELINE, FROM_ARGUMENTS, MIXTURES, ComposeConfig
from tensornli.distributional.scoring import rank_statistics
from tensornli.distributional.scoring.benchmarks import Benchmark, Item, read_benchmark
from tensornli.distributional.scoring.phrase_reader import Reader, phrase_reader
from tensornli.distributional.scoring.rank_statistics import Figure, bootstrap
from tensornli.distributional.spaces.inclusion import MEASURES, inclusion
from tensornli.distributional.spaces.space import Space, UnscorableError, cosine, unit
from tensornli.settings.fields import require_known

T = TypeVar("T")
Result = dict[str, Any]

_MOST_NAMED = 20


@explains_wrong_arguments
def similarity(
    vectors: WordVectors | PathLike,
    data: PathLike,
    compose: str = "additive",
    *,
    parsed: PathLike | Iterable[PathLike] | None = None,
    types: PathLike | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> Result:
    """Scores vectors on a benchmark, with bootstrap intervals under `ci95`.

    Items without a vector are left out and counted. For phrases, `verb_alone` is the baseline on
    the same items. `parsed` is a corpus in CoNLL-U, and `types` a lexicon for phrases of your own.
    """
    require_known(ComposeConfig, settings)
    config = ComposeConfig(compose, **settings)
    require_arguments(config, parsed)
    benchmark = read_benchmark(data, encoding)
    read = phrase_reader(types, typed=compose not in MIXTURES)
    words = benchmark.words | _lemmas(benchmark, read)
    parsed = parsed if compose in FROM_ARGUMENTS else None
    space = Space(as_vectors(vectors, None if parsed or benchmark.kind == "analogies" else words))
    word_data = WordData(space, Arguments(parsed, words, encoding) if parsed else None)
    result = score(benchmark, Composer(word_data, config), read, baseline=True)
    if result["left_out"]:
        reasons = ", ".join(f"{reason.replace('_', ' ')}: {n:,}" for reason, n in result["left_out"].items())
        message = (
            f"{data}: {result['items'] - result['scored']:,} of {result['items']:,} items have no score "
            f"({reasons}), among them {', '.join(map(repr, result['missing'][:5]))}"
        )
        if not result["scored"]:
            raise InputError(message)
        warnings.warn(message, DataWarning, stacklevel=3)
    if not any(result[name] is not None for name in result["ci95"]):
        warnings.warn(
            f"{data}: the ratings or the cosines are all equal, so ρ is undefined", DataWarning, stacklevel=3
        )
    return result


def score(
    benchmark: Benchmark,
    composer: Composer,
    read: Reader,
    baseline: bool = False,
    only: Iterable[Item] | None = None,
) -> Result:
    """What `similarity` gives, for all items or `only` some."""
    left_out: list[UnscorableError] = []
    scored, figures = _SCORERS[benchmark.kind](tuple(only or benchmark.items), composer, read, left_out)
    result = {
        "data": benchmark.name,
        "kind": benchmark.kind,
        "compose": composer.method,
        "spearman": None,
        "spearman_single": None,
        **_summary(figures(scored), len(scored), len(benchmark.items)),
        "left_out": dict(Counter(error.reason for error in left_out)),
        "missing": [
            name for name, _ in Counter(error.subject for error in left_out).most_common(_MOST_NAMED)
        ],
    }
    sizes = Counter(item.group for item in benchmark.items)
    if len(sizes) > 1:
        groups = {group: {item: x for item, x in scored.items() if item.group == group} for group in sizes}
        result["groups"] = {
            name: _summary(figures(own), len(own), sizes[name]) for name, own in groups.items()
        }
    with_verbs = (len(read(phrase).wires) > len(phrase.words) for item in scored for phrase in item.phrases)
    if baseline and composer.method != BASELINE and any(with_verbs):
        alone = Composer(composer.word_data, replace(composer.config, compose=BASELINE))
        result[BASELINE] = score(benchmark, alone, read, only=scored)
    return result


def _lemmas(benchmark: Benchmark, read: Reader) -> set[str]:
    phrases = [phrase for item in benchmark.items for phrase in item.phrases if len(phrase.words) > 1]
    found = _each(phrases, read, [])
    return {form for each in found.values() for entry in each.entries for form in (entry.word, entry.lemma)}


def _summary(figures: dict[str, Figure], scored: int, items: int) -> Result:
    return {name: figure.value for name, figure in figures.items()} | {
        "ci95": {name: figure.ci95 for name, figure in figures.items()},
        "items": items,
        "scored": scored,
        "coverage": scored / items,
    }


def _each(items: Iterable[Any], compute: Callable[[Any], T], left_out: list[UnscorableError]) -> dict[Any, T]:
    found = {}
    for item in items:
        try:
            found[item] = compute(item)
        except UnscorableError as error:
            left_out.append(error.with_traceback(None))
    return found


# A scorer gives what it found for each item, and the function that makes figures of any part of that.
Scored = tuple[dict[Item, Any], Callable[[dict[Item, Any]], dict[str, Figure]]]


def _ratings(
    items: Sequence[Item], composer: Composer, read: Reader, left_out: list[UnscorableError]
) -> Scored:
    def figures(cosines: dict[Item, float]) -> dict[str, Figure]:
        x, means = np.array(list(cosines.values())), np.array([np.mean(item.ratings) for item in cosines])
        result = {"spearman": bootstrap(partial(rank_statistics.spearman, x, means.round(10)), len(x))}
        cells = Counter((number, rating) for number, item in enumerate(cosines) for rating in item.ratings)
        if cells.total() == len(x):
            return result | {"spearman_single": result["spearman"]}
        owners, ratings = map(np.array, zip(*cells, strict=True))
        counts = np.array(list(cells.values()))
        single = bootstrap(
            lambda weights: rank_statistics.spearman(x[owners], ratings, weights[:, owners] * counts), len(x)
        )
        return result | {"spearman_single": single}

    return _each(items, lambda item: composer.cosine(*map(read, item.phrases)), left_out), figures


def _entailment(
    items: Sequence[Item], composer: Composer, read: Reader, left_out: list[UnscorableError]
) -> Scored:
    def measures(item: Item) -> dict[str, float]:
        x, y = composer.pair(*map(read, item.phrases))
        return {"cosine": cosine(x, y)} | (inclusion(x, y) if min(x.min(), y.min()) >= 0 else {})

    def figures(found: dict[Item, dict[str, float]]) -> dict[str, Figure]:
        """Feature inclusion means nothing where a vector has negative values."""
        right = np.array([np.mean(item.ratings) for item in found])
        result = {"ap_chance": bootstrap(partial(rank_statistics.mean, right), len(right))}
        for name in ("cosine", *MEASURES):
            scores = np.array([each[name] for each in found.values() if name in each])
            count = len(right) if len(scores) == len(right) else 0
            result[f"ap_{name}"] = bootstrap(partial(rank_statistics.average_precision, scores, right), count)
        return result

    return _each(items, measures, left_out), figures


def _relpron(
    items: Sequence[Item], composer: Composer, read: Reader, left_out: list[UnscorableError]
) -> Scored:
    """Each term ranks all of the properties. Terms are the units that are resampled."""

    def figures(found: dict[Item, tuple[np.ndarray, ...]]) -> dict[str, Figure]:
        terms = {item.phrases[0]: own[0] for item, own in found.items()}
        properties, ones = unit(np.array([own[1] for own in found.values()])), np.ones((1, len(found)))
        precisions = [
            rank_statistics.average_precision(
                np.einsum("pd,d->p", properties, vector),
                np.array([x.phrases[0] == term for x in found]),
                ones,
            )[0]
            for term, vector in terms.items()
        ]
        return {"map": bootstrap(partial(rank_statistics.mean, np.array(precisions)), len(terms))}

    def verb(item: Item) -> str:
        return item.phrases[1].words[item.phrases[1].types.index("n^r s n^l")]

    by_verb = sorted(items, key=verb)  # In this order, each verb is built once.
    return _each(by_verb, lambda item: composer.pair(*map(read, item.phrases)), left_out), figures


def _analogies(
    items: Sequence[Item], composer: Composer, read: Reader, left_out: list[UnscorableError]
) -> Scored:
    def figures(right: dict[Item, bool]) -> dict[str, Figure]:
        return {
            "accuracy": bootstrap(partial(rank_statistics.mean, np.array(list(right.values()))), len(right))
        }

    space = composer.word_data.space
    row = cache(space.row)
    found = _each(items, lambda item: [row(*phrase.words) for phrase in item.phrases], left_out)
    questions = np.array(list(found.values()), int).reshape(-1, 4)
    return dict(zip(found, space.complete(questions[:, :3]) == questions[:, 3], strict=True)), figures


_SCORERS = {"ratings": _ratings, "entailment": _entailment, "relpron": _relpron, "analogies": _analogies}
