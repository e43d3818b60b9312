"""Measures how near a predicted phrase comes to the observed one (Baroni and Zamparelli 2010)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import numpy as np
from jaxtyping import Float

from tensornli.distributional.composing.functor import WordTensor, contract
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.grammar.chart import Reductions
from tensornli.distributional.grammar.pregroup import Entry, Type, format_type
from tensornli.distributional.grammar.word_classes import MODIFIER, NOUN, SENTENCE, VERBS
from tensornli.distributional.spaces.space import near_one, unit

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
