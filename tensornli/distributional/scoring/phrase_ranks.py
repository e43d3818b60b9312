"""How near a predicted phrase comes to the observed one (Baroni and Zamparelli 2010)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from tensornli.distributional.composing.functor import contract
from tensornli.distributional.composing.word_arguments import Nouns
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.grammar.chart import Reductions
from tensornli.distributional.grammar.pregroup import Entry, Type, format_type
from tensornli.distributional.grammar.word_types import (
    INTRANSITIVE,
    MODIFIER,
    NOUN,
    SENTENCE,
    TRANSITIVE,
    WITH_OBJECT,
)
from tensornli.distributional.spaces.space import unit

_LEAST_COUNT, _LEAST_PHRASES, _HELD_OUT, _MOST_HELD_OUT, _MOST_WORDS = 3, 20, 5, 10, 10_000


def phrase_ranks(word_data: WordData, ridge: float) -> list[dict[str, Any]]:
    """For each type and method, the quartiles of the observed vector's rank among a prediction's neighbours.

    Of each word's phrases seen three times or more, every fifth is held out, up to ten. The rivals are
    the 10,000 commonest words and all held-out phrases of the type. Ties, as from a zero vector, rank last.
    """
    rows = []
    for type_ in (MODIFIER, INTRANSITIVE, WITH_OBJECT, TRANSITIVE):
        if found := list(_predictions(word_data, type_, ridge)):
            observed = np.array([each.pop("observed") for each in found])
            rivals = np.vstack([observed, unit(word_data.space.table[:_MOST_WORDS])])
            for method in found[0]:
                cosines = np.array([each[method] for each in found]) @ rivals.T
                ranks = (cosines >= cosines.diagonal()[:, None]).sum(axis=1)
                quartiles = np.quantile(ranks, [0.25, 0.5, 0.75], method="inverted_cdf").tolist()
                rows.append(
                    {"type": format_type(type_), "method": method, "phrases": len(found), "ranks": quartiles}
                )
    return rows


def _predictions(word_data: WordData, type_: Type, ridge: float) -> Iterator[dict[str, np.ndarray]]:
    assert word_data.arguments
    for word in sorted(word_data.arguments.words & word_data.space.rows.keys()):
        seen, own = word_data.seen(word, type_), word_data.space.table[word_data.space.rows[word]]
        common = [nouns for nouns, count in seen if count >= _LEAST_COUNT]
        held: list[Nouns] = common[_HELD_OUT // 2 :: _HELD_OUT][:_MOST_HELD_OUT]
        if len(seen) < _LEAST_PHRASES or not held:
            continue
        tensor = word_data.regressed(word, type_, [nouns for nouns, _ in seen if nouns not in held], ridge)
        place, types = int(type_[0].adjoint > 0), [NOUN] * (len(type_) - 1)
        types.insert(place, type_)
        reduction = Reductions([[Entry(word, each)] for each in types], (SENTENCE, NOUN))[0]
        for observed, *nouns in zip(
            word_data.observed(word, type_, held), *word_data.nouns(held), strict=True
        ):
            yield {
                "observed": observed,
                "regression": np.asarray(contract(reduction, [*nouns[:place], tensor, *nouns[place:]])),
                "additive": np.sum([own, *nouns], axis=0),
                "multiplicative": np.prod([own, *nouns], axis=0),
            }
