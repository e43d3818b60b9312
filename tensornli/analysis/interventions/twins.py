"""How near a run puts two sentences that a law makes equivalent. Those are twins."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import spatial

from tensornli.analysis.node_vectors import respell
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.tasks.laws.building import tree_probe
from tensornli.training.run import Run
from tensornli.trees.tree import Tree

CONVERGED = 0.5  # Twins have converged at this share of the mean distance.


class Twins(NamedTuple):
    """The sentences of a probe of the quantifier task, and the numbers of every two that are twins."""

    sentences: list[Tree]
    pairs: Int[np.ndarray, "pairs 2"]


@cache
def twins_of(law: str) -> Twins:
    """Lists the twins of `de_morgan` or of `double_negation`."""
    probe = tree_probe(law, QUANTIFIERS).examples()
    numbers = {tree: number for number, tree in enumerate(probe.sentences)}
    pairs = np.sort([[numbers[tree] for tree in example.sentences] for example in probe])
    return Twins(list(numbers), np.unique(pairs, axis=0))


def measure_twins(run: Run) -> dict[int, dict[str, float]]:
    """Measures each seed of a run on the quantifier task.

    Returns:
        For each seed: `distance` and `nearest`, as `twin_figures` gives them for De Morgan's twins, and the
        first of those for `double_negation`. With kept epochs, `onset` is the first with converged twins.
    """
    found = _measure(run, "de_morgan")
    for seed, figures in _measure(run, "double_negation").items():
        found[seed]["double_negation"] = figures["distance"]
    for epoch in [] if run.edited else run.config.kept_epochs():
        if all("onset" in figures for figures in found.values()):
            break
        for seed, figures in _measure(run.at_epoch(epoch), "de_morgan").items():
            if figures["distance"] <= CONVERGED:
                found[seed].setdefault("onset", epoch)
    return found


def twin_figures(
    vectors: Float[np.ndarray, "sentences d"], pairs: Int[np.ndarray, "pairs 2"]
) -> dict[str, float]:
    """Gives the twins' mean `distance` over that of any two sentences, and how often they are the `nearest`.

    Examples:
        >>> twin_figures(np.array([[0.0], [1.0], [10.0], [12.0]]), np.array([[0, 1], [2, 3]]))
        {'distance': 0.2, 'nearest': 1.0}
    """
    between_all = spatial.distance.pdist(vectors)
    table = spatial.distance.squareform(between_all)
    np.fill_diagonal(table, np.inf)
    first, second = np.concatenate([pairs, pairs[:, ::-1]]).T
    return {
        "distance": float(table[first, second].mean() / (between_all.mean() or 1)),
        "nearest": float(np.mean(table[first].argmin(axis=1) == second)),
    }


def _measure(run: Run, law: str) -> dict[int, dict[str, float]]:
    sentences, pairs = twins_of(law)
    return {seed: twin_figures(each, pairs) for seed, each in run.vectors(respell(run, sentences)).items()}
