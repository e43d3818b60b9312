"""Scores each kind of benchmark: it measures every item, and then makes figures of what it found."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from jaxtyping import Float

from tensornli.distributional.composing.composer import Composer
from tensornli.distributional.scoring import rank_statistics
from tensornli.distributional.scoring.benchmark_columns import Kind
from tensornli.distributional.scoring.benchmarks import Item
from tensornli.distributional.scoring.phrase_reader import Reader
from tensornli.distributional.scoring.rank_statistics import UNDEFINED, Figure
from tensornli.distributional.spaces.inclusion import Inclusion, inclusion_if_defined
from tensornli.distributional.spaces.space import UnscorableError, cosine, near_one, unit

K = TypeVar("K")
T = TypeVar("T")

Measure = Literal[
    "spearman",
    "spearman_single",
    "map",
    "accuracy",
    "ap_chance",
    "ap_cosine",
    "ap_weeds",
    "ap_clarke",
    "ap_balapinc",
]
Figures = dict[Measure, Figure]

# What was found for each item that could be scored, and an error for each of the others.
Measured = tuple[dict[Item, T], list[UnscorableError]]

_CosineAndInclusion = tuple[float, Inclusion | None]
_TermAndProperty = tuple[Float[np.ndarray, "d"], Float[np.ndarray, "d"]]


@dataclass(frozen=True)
class Scorer(Generic[T]):
    """The steps for one kind of benchmark.

    Attributes:
        measure: Finds what there is to find of each item.
        figures: Makes the figures of that. It is also given the items of each group.
        item_scores: Makes one number of it for each thing that the intervals resample.
        figures_of_scores: Makes the main figures of those numbers alone.
    """

    measure: Callable[[Sequence[Item], Composer, Reader], Measured[T]]
    figures: Callable[[Mapping[Item, T]], Figures]
    item_scores: Callable[[Mapping[Item, T]], Mapping[Item, float]]
    figures_of_scores: Callable[[Mapping[Item, float]], Figures]


def try_each(items: Iterable[K], compute: Callable[[K], T]) -> tuple[dict[K, T], list[UnscorableError]]:
    """Computes a value for each item, and collects the errors of those that have none."""
    values, errors = {}, []
    for item in items:
        try:
            values[item] = compute(item)
        except UnscorableError as error:
            errors.append(error.with_traceback(None))  # Its frames would keep their arrays alive.
    return values, errors


def _measure_cosines(items: Sequence[Item], composer: Composer, read: Reader) -> Measured[float]:
    return try_each(items, lambda item: composer.cosine(*map(read, item.phrases)))


def _correlations(cosines: Mapping[Item, float]) -> Figures:
    scores = np.array(list(cosines.values()))
    means = np.array([np.mean(item.ratings) for item in cosines]).round(10)  # So that equal means tie.
    over_means = rank_statistics.spearman(scores, means)
    if all(len(item.ratings) == 1 for item in cosines):
        return {"spearman": over_means, "spearman_single": over_means}
    over_single = rank_statistics.spearman_over_single_ratings(scores, [item.ratings for item in cosines])
    return {"spearman": over_means, "spearman_single": over_single}


def _measure_inclusion(
    items: Sequence[Item], composer: Composer, read: Reader
) -> Measured[_CosineAndInclusion]:
    def measure(item: Item) -> _CosineAndInclusion:
        narrow, broad = composer.pair(*map(read, item.phrases))
        return cosine(narrow, broad), inclusion_if_defined(narrow, broad)

    return try_each(items, measure)


def _average_precisions(measured: Mapping[Item, _CosineAndInclusion]) -> Figures:
    entails = np.array([np.mean(item.ratings) for item in measured])
    inclusions = [each for _, each in measured.values() if each]

    def precision(scores: Sequence[float]) -> Figure:
        if len(scores) < len(entails):  # Some vector has a negative value.
            return UNDEFINED
        return rank_statistics.average_precision(np.array(scores), entails)

    return {
        "ap_chance": rank_statistics.mean(entails),
        "ap_cosine": precision([each for each, _ in measured.values()]),
        "ap_weeds": precision([each["weeds"] for each in inclusions]),
        "ap_clarke": precision([each["clarke"] for each in inclusions]),
        "ap_balapinc": precision([each["balapinc"] for each in inclusions]),
    }


def _cosines_alone(measured: Mapping[Item, _CosineAndInclusion]) -> dict[Item, float]:
    return {item: cosine for item, (cosine, _) in measured.items()}


def _precision_of_cosines(cosines: Mapping[Item, float]) -> Figures:
    return {
        "ap_cosine": _average_precisions({item: (each, None) for item, each in cosines.items()})["ap_cosine"]
    }


def _measure_properties(
    items: Sequence[Item], composer: Composer, read: Reader
) -> Measured[_TermAndProperty]:
    def verb(item: Item) -> str:
        _, clause = item.phrases
        return clause.words[clause.types.index("n^r s n^l")]

    by_verb = sorted(items, key=verb)  # In this order, each verb's tensor is built only once.
    return try_each(by_verb, lambda item: composer.pair(*map(read, item.phrases)))


def term_of(item: Item) -> Item:
    """In RELPRON, a score belongs to a term, and not to each of its properties."""
    return Item(item.phrases[:1], ratings=())


def _precision_of_terms(measured: Mapping[Item, _TermAndProperty]) -> dict[Item, float]:
    """Lets each term rank all of the properties."""
    if not measured:
        return {}
    terms = {term_of(item): vector for item, (vector, _) in measured.items()}
    properties = unit(np.array([vector for _, vector in measured.values()]))
    scores = np.array([np.einsum("pd,d->p", properties, near_one(vector)) for vector in terms.values()])
    belongs = np.array([[item.phrases[:1] == term.phrases for item in measured] for term in terms])
    return dict(zip(terms, rank_statistics.average_precisions(scores, belongs).tolist(), strict=True))


def _mean_precision(of_terms: Mapping[Item, float]) -> Figures:
    return {"map": rank_statistics.mean(np.array(list(of_terms.values())))}


def _mean_average_precision(measured: Mapping[Item, _TermAndProperty]) -> Figures:
    return _mean_precision(_precision_of_terms(measured))


def _measure_analogies(items: Sequence[Item], composer: Composer, read: Reader) -> Measured[bool]:
    space = composer.word_data.space
    row_of = cache(space.row_in_any_case)
    rows, errors = try_each(items, lambda item: [row_of(*phrase.words) for phrase in item.phrases])
    questions = np.array(list(rows.values()), int).reshape(-1, 4)
    is_right = space.answer_analogies(questions[:, :3]) == questions[:, 3]
    return dict(zip(rows, is_right, strict=True)), errors


def _accuracy(is_right: Mapping[Item, float]) -> Figures:
    return {"accuracy": rank_statistics.mean(np.array(list(is_right.values()), float))}


SCORERS: dict[Kind, Scorer[Any]] = {
    "ratings": Scorer(_measure_cosines, _correlations, dict, _correlations),
    "entailment": Scorer(_measure_inclusion, _average_precisions, _cosines_alone, _precision_of_cosines),
    "relpron": Scorer(
        _measure_properties,
        _mean_average_precision,
        _precision_of_terms,
        _mean_precision,
    ),
    "analogies": Scorer(_measure_analogies, _accuracy, dict, _accuracy),
}
