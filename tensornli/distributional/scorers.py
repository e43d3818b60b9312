"""Gives the phrases of a benchmark their pregroup reductions.

Scores each kind of benchmark: it measures every item, and then makes figures of what it found.

Measures how near a predicted phrase comes to the observed one (Baroni and Zamparelli 2010).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, NamedTuple, TypedDict, TypeVar

import numpy as np
from jaxtyping import Float

from tensornli import stats
from tensornli.distributional.benchmarks import Item, Kind, Phrase
from tensornli.distributional.compose import Composer
from tensornli.distributional.functor import WordTensor, contract
from tensornli.distributional.pregroup import Entry, Reduction, Reductions, Type, format_type, parse_type
from tensornli.distributional.space import (
    Inclusion,
    UnscorableError,
    cosine,
    inclusion_if_defined,
    near_one,
    unit,
)
from tensornli.distributional.word_tensors import WordData
from tensornli.distributional.word_types import (
    MODIFIER,
    NOUN,
    SENTENCE,
    VERBS,
    TypeLexicon,
    function_words,
    load_parser,
    read_types,
    reductions,
    relative_pronoun_wirings,
)
from tensornli.errors import InputError
from tensornli.io.text import PathLike
from tensornli.stats import UNDEFINED, Figure

Reader = Callable[[Phrase], Reduction]


def phrase_reader(
    types: PathLike | None = None, needs_types: bool = False, encoding: str | None = None
) -> Reader:
    """Makes the function from a phrase to its first reduction. It remembers its answers.

    The standard sets give their phrases' types. Any other phrase is only a list of content words,
    unless there is a lexicon or the method needs types.

    Args:
        types: A lexicon file.
        needs_types: Whether to ask spaCy for the types if there is no lexicon.
        encoding: The lexicon's encoding, if it is not UTF-8.

    Returns:
        The function, which raises `UnscorableError` for a phrase that does not reduce.
    """
    lexicon = read_types(types, encoding) if types else None

    @cache
    def read(phrase: Phrase) -> Reduction:
        if phrase.types:
            return _with_given_types(phrase)
        if len(phrase.words) > 1 and (needs_types or lexicon):
            return _parsed(" ".join(phrase.words), lexicon)
        content = [word for word in phrase.words if word.lower() not in function_words()]
        return Reduction(tuple(Entry(word, NOUN) for word in content or phrase.words), ())

    return read


def _with_given_types(phrase: Phrase) -> Reduction:
    wirings = relative_pronoun_wirings()
    typed = zip(phrase.words, map(parse_type, phrase.types), strict=True)
    choices = [[Entry(word, type_, wiring=wirings.get(type_, ()))] for word, type_ in typed]
    return Reductions(choices, (SENTENCE, NOUN))[0]


def _parsed(text: str, lexicon: TypeLexicon | None) -> Reduction:
    if lexicon is None:
        load_parser()  # If spaCy is missing, that ends the command. It is no fault of this one phrase.
    try:
        return reductions(text, lexicon).require()[0]
    except InputError as error:
        raise UnscorableError("no_reduction", text, str(error)) from None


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
    over_means = stats.spearman(scores, means)
    if all(len(item.ratings) == 1 for item in cosines):
        return {"spearman": over_means, "spearman_single": over_means}
    over_single = stats.spearman_over_single_ratings(scores, [item.ratings for item in cosines])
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
        return stats.average_precision(np.array(scores), entails)

    return {
        "ap_chance": stats.mean(entails),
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
    return dict(zip(terms, stats.average_precisions(scores, belongs).tolist(), strict=True))


def _mean_precision(of_terms: Mapping[Item, float]) -> Figures:
    return {"map": stats.mean(np.array(list(of_terms.values())))}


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
    return {"accuracy": stats.mean(np.array(list(is_right.values()), float))}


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


_LEAST_PHRASES_OF_WORD = 20
_LEAST_COUNT_OF_PHRASE = 3
_HOLD_OUT_EVERY = 5
_MOST_HELD_OUT = 10
_RIVAL_WORDS = 10_000


class PhraseRanks(TypedDict):
    """How well one method predicts the held-out phrases of the words of one type.

    Attributes:
        type: The words' pregroup type.
        method: The way to compose.
        phrases: How many were held out.
        ranks: The three quartiles of the observed vector's rank, where 1 is best.
    """

    type: str
    method: str
    phrases: int
    ranks: list[int]


class _HeldOutPhrase(NamedTuple):
    observed: Float[np.ndarray, "d"]
    predicted: dict[str, Float[np.ndarray, "d"]]  # By each method.


def phrase_ranks(word_data: WordData, ridge: float) -> list[PhraseRanks]:
    """Ranks each held-out phrase's observed vector among the neighbours of its predicted one.

    Of each word's phrases seen three times or more, every fifth is held out, up to ten. The rivals are
    the 10,000 commonest words and all held-out phrases of the type. Ties, as from a zero vector, rank last.

    Args:
        word_data: A space with a parsed corpus.
        ridge: The penalty of the regression.

    Returns:
        A row for each type, and for each of `regression`, `additive` and `multiplicative`.
    """
    rows: list[PhraseRanks] = []
    for type_ in (MODIFIER, *VERBS):
        phrases = list(_held_out_phrases(word_data, type_, ridge))
        if not phrases:
            continue
        observed = np.array([phrase.observed for phrase in phrases])
        rivals = np.vstack([observed, unit(word_data.space.table[:_RIVAL_WORDS])])
        for method in phrases[0].predicted:
            nearness = np.array([phrase.predicted[method] for phrase in phrases]) @ rivals.T
            ranks = np.count_nonzero(nearness >= nearness.diagonal()[:, None], axis=1)
            quartiles = np.quantile(ranks, [0.25, 0.5, 0.75], method="inverted_cdf").tolist()
            rows.append(
                PhraseRanks(type=format_type(type_), method=method, phrases=len(phrases), ranks=quartiles)
            )
    return rows


def _held_out_phrases(word_data: WordData, type_: Type, ridge: float) -> Iterator[_HeldOutPhrase]:
    assert word_data.arguments
    space = word_data.space
    nouns_before = 1 if type_[0].adjoint > 0 else 0
    nouns_after = len(type_) - 1 - nouns_before
    types = [NOUN] * nouns_before + [type_] + [NOUN] * nouns_after
    for word in sorted(word_data.arguments.words & space.rows.keys()):
        counts = word_data.argument_counts(word, type_)
        common = [nouns for nouns, count in counts.items() if count >= _LEAST_COUNT_OF_PHRASE]
        held_out = common[_HOLD_OUT_EVERY // 2 :: _HOLD_OUT_EVERY][:_MOST_HELD_OUT]
        if len(counts) < _LEAST_PHRASES_OF_WORD or not held_out:
            continue
        vector = space.table[space.rows[word]]
        tensor = word_data.fit_tensor(
            word, type_, [nouns for nouns in counts if nouns not in held_out], ridge
        )
        reduction = Reductions([[Entry(word, each)] for each in types], (SENTENCE, NOUN))[0]
        observed_vectors = word_data.observed_vectors(word, type_, held_out)
        for observed, *nouns in zip(observed_vectors, *word_data.noun_vectors(held_out), strict=True):
            scaled = list(map(near_one, nouns))  # Only the direction of a product matters here.
            tensors: list[WordTensor | np.ndarray] = [*scaled[:nouns_before], tensor, *scaled[nouns_before:]]
            predicted = {
                "regression": np.asarray(contract(reduction, tensors)),
                "additive": np.sum([vector, *nouns], axis=0),
                "multiplicative": np.prod([near_one(vector), *scaled], axis=0),
            }
            yield _HeldOutPhrase(observed, predicted)
