"""The vectors inside a run, and a number for each picture of the thesis's section 6.4."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped
from scipy import spatial, special, stats

from tensornli.analysis.node_vectors import respell
from tensornli.base.errors import InputError
from tensornli.data.examples import GIVEN
from tensornli.logic.plain import COMPQUANT
from tensornli.tasks.quantifier_sentences import sentence_tree, sentences
from tensornli.training.run import Run

Vectors = Float[np.ndarray, "sentences d"]

# By how many things they ask for. The thesis finds the first order, with `some` outside it.
ORDERS = {"thesis": ("no", "two", "three", "all"), "full": ("no", "some", "two", "three", "most", "all")}
_COMPONENTS = 4  # Figure 6.2 shows the first, the second and the fourth.
_FOLDS = 5
_RIDGE, _NEWTON_STEPS = 0.01, 12


class Slot(NamedTuple):
    """For each of the 800 sentences: the word in one place, and whether it is negated there."""

    words: Shaped[np.ndarray, "sentences"]
    negated: Bool[np.ndarray, "sentences"]


@cache
def slots() -> dict[str, Slot]:
    """The determiner, the noun and the verb. `no` is a negated `some`, and `lt_two` a negated `two`."""
    parts = {
        "determiner": [
            (COMPQUANT[s.determiner].words[1], True) if s.determiner in COMPQUANT else (s.determiner, False)
            for s in sentences()
        ],
        "noun": [(s.noun.word, s.noun.negated) for s in sentences()],
        "verb": [(s.verb.word, s.verb.negated) for s in sentences()],
    }
    return {name: Slot(*map(np.array, zip(*each, strict=True))) for name, each in parts.items()}


def knows_quantifiers(run: Run) -> bool:
    """Whether the run has every word of the quantifier task, in either spelling."""
    trees = respell(run, map(sentence_tree, sentences()))
    return run.trees == GIVEN and not run.vocabulary.missing([word for tree in trees for word in tree.words])


def sentence_vectors(run: Run) -> dict[int, Vectors]:
    """The task's 800 sentences, in the order of `slots`, by seed."""
    if not knows_quantifiers(run):
        raise InputError(f"{run.folder}: the geometry needs a run on the quantifier task")
    found = run.vectors(respell(run, map(sentence_tree, sentences())))
    return {seed: each.astype(np.float64) for seed, each in found.items()}


def principal(vectors: Vectors) -> tuple[Vectors, Float[np.ndarray, "d"]]:
    """The coordinates along the principal components, and each component's share of the variance."""
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    return left * spread, spread**2 / (np.sum(spread**2) or 1)


def measure_geometry(vectors: Vectors) -> dict[str, float]:
    """One seed's figures, by the names that docs/geometry.md explains."""
    coordinates, _ = principal(vectors)
    coordinates = coordinates / (np.sqrt(np.sum(coordinates**2) / len(vectors)) or 1)
    folds = np.random.default_rng(0).permutation(len(vectors)) % _FOLDS
    found = {f"order/{name}": order_correlation(vectors, order) for name, order in ORDERS.items()}
    groups = {}
    for name, (words, negated) in slots().items():
        numbers = np.unique(words, return_inverse=True)[1]
        groups[name] = 2 * numbers + negated
        own = [numbers == number for number in range(numbers.max() + 1)]
        found |= {
            f"{name}/one_word": float(np.mean([separate(coordinates[k], negated[k], folds[k]) for k in own])),
            f"{name}/all_words": separate(coordinates, negated, folds),
            f"{name}/four_components": separate(coordinates[:, :_COMPONENTS], negated, folds),
            f"{name}/unseen_word": separate(coordinates, negated, numbers),
            f"{name}/variance": _variance_share(coordinates, groups[name]),
        }
    # The 800 sentences are a balanced design, so what the two explain together, beyond each alone, is this.
    together = _variance_share(coordinates, groups["determiner"] * len(vectors) + groups["verb"])
    return found | {"interaction": together - found["determiner/variance"] - found["verb/variance"]}


def separate(
    vectors: Vectors, sides: Bool[np.ndarray, "sentences"], folds: Int[np.ndarray, "sentences"]
) -> float:
    """The accuracy of a hyperplane on each fold, when logistic regression fits it to the others."""
    points, right = np.column_stack([vectors, np.ones(len(vectors))]), 0
    ridge = _RIDGE * np.eye(points.shape[1])
    for fold in np.unique(folds):
        x, y, normal = points[folds != fold], sides[folds != fold], np.zeros(points.shape[1])
        for _ in range(_NEWTON_STEPS):
            p = special.expit(x @ normal)
            normal -= np.linalg.solve((x.T * p * (1 - p)) @ x + ridge, x.T @ (p - y) + ridge @ normal)
        right += np.sum((points[folds == fold] @ normal > 0) == sides[folds == fold])
    return float(right / len(vectors))


def determiner_centres(vectors: Vectors, names: Iterable[str]) -> Float[np.ndarray, "determiners d"]:
    """The mean sentence under each of these determiners."""
    determiners = np.array([each.determiner for each in sentences()])
    return np.array([vectors[determiners == name].mean(axis=0) for name in names])


def order_correlation(vectors: Vectors, order: tuple[str, ...]) -> float:
    """Spearman's ρ between how far apart determiners lie and how far apart they stand in `order`.

    No axis is fitted: four points can be put in any order along some line. Chance gives 0.
    """
    apart = spatial.distance.pdist(determiner_centres(vectors, order))
    steps = spatial.distance.pdist(np.arange(len(order))[:, None])
    return float(stats.spearmanr(apart, steps).statistic) if np.ptp(apart) else 0.0


def _variance_share(coordinates: Vectors, groups: Int[np.ndarray, "sentences"]) -> float:
    """The share of the variance between groups, for centred coordinates whose variance is 1."""
    chosen = [groups == group for group in np.unique(groups)]
    return float(sum(each.mean() * np.sum(coordinates[each].mean(axis=0) ** 2) for each in chosen))
