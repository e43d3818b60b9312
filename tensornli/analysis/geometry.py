"""How a run arranges the 800 sentences of the quantifier task.

Each picture in section 6.4 of Repplinger (2017) gets a number here. docs/geometry.md defines them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped
from scipy import spatial, stats

from tensornli.analysis.node_vectors import respell
from tensornli.base.errors import InputError
from tensornli.data.examples import GIVEN
from tensornli.logic.calculus import Phrase
from tensornli.logic.plain import COMPQUANT
from tensornli.tasks.quantifier_sentences import sentence_tree, sentences
from tensornli.training.run import Run

Vectors = Float[np.ndarray, "sentences d"]

# Determiners, by how many things they ask for. The thesis finds the first order, with `some` outside it.
ORDERS = {"thesis": ("no", "two", "three", "all"), "full": ("no", "some", "two", "three", "most", "all")}
_LEADING_COMPONENTS = 4  # Figure 6.2 shows the first, the second and the fourth.
_FOLDS = 5
_L2 = 0.01  # A hyperplane's weights and intercept cost half of this times their squared length.


class Slot(NamedTuple):
    """One place in the sentence: the word that each of the 800 has there, and whether it is negated."""

    words: Shaped[np.ndarray, "sentences"]
    negated: Bool[np.ndarray, "sentences"]


@cache
def slots() -> dict[str, Slot]:
    """Gives the determiner, the noun and the verb. `no` is a negated `some`, and `lt_two` a negated `two`."""

    def determiner(word: str) -> Phrase:
        return Phrase(COMPQUANT[word].words[1], negated=True) if word in COMPQUANT else Phrase(word)

    def slot(phrases: Sequence[Phrase]) -> Slot:
        return Slot(np.array([each.word for each in phrases]), np.array([each.negated for each in phrases]))

    return {
        "determiner": slot([determiner(sentence.determiner) for sentence in sentences()]),
        "noun": slot([sentence.noun for sentence in sentences()]),
        "verb": slot([sentence.verb for sentence in sentences()]),
    }


def knows_quantifiers(run: Run) -> bool:
    """Says whether the run was given its trees, and has every word of the task in either spelling."""
    trees = respell(run, map(sentence_tree, sentences()))
    return run.trees == GIVEN and not run.vocabulary.missing([word for tree in trees for word in tree.words])


def sentence_vectors(run: Run) -> dict[int, Vectors]:
    """Gives each seed's vectors of the task's 800 sentences, in the order of `slots`."""
    if not knows_quantifiers(run):
        raise InputError(f"{run.folder}: the geometry needs a run on the quantifier task")
    by_seed = run.vectors(respell(run, map(sentence_tree, sentences())))
    return {seed: vectors.astype(np.float64) for seed, vectors in by_seed.items()}


def measure_geometry(vectors: Vectors) -> dict[str, float]:
    """Measures how one seed arranges the 800 sentences.

    Args:
        vectors: One seed's entry of `sentence_vectors`.

    Returns:
        The figures that docs/geometry.md lists under `geometry/`, such as `noun/unseen_word`.
    """
    coordinates, _ = principal_components(vectors)
    # With a total variance of 1, the hyperplanes' penalty is the same for every model.
    coordinates = coordinates / (np.sqrt(np.sum(coordinates**2) / len(vectors)) or 1)
    folds = np.random.default_rng(0).permutation(len(vectors)) % _FOLDS
    figures = {f"order/{name}": order_correlation(vectors, order) for name, order in ORDERS.items()}
    for name, slot in slots().items():
        figures |= {f"{name}/{key}": value for key, value in _measure_slot(coordinates, slot, folds).items()}
    # The 800 sentences are a balanced design, so the slots' own shares do not overlap.
    together = _variance_explained(coordinates, slots()["determiner"], slots()["verb"])
    figures["interaction"] = together - figures["determiner/variance"] - figures["verb/variance"]
    return figures


def principal_components(
    vectors: Vectors,
) -> tuple[Float[np.ndarray, "sentences components"], Float[np.ndarray, "components"]]:
    """Gives the coordinates along the principal components, and each component's share of the variance."""
    directions, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    return directions * lengths, lengths**2 / (np.sum(lengths**2) or 1)


def hyperplane_accuracy(
    vectors: Vectors, sides: Bool[np.ndarray, "sentences"], folds: Shaped[np.ndarray, "sentences"]
) -> float:
    """Gives the share of sentences that a hyperplane puts on the right side, if fitted without their fold.

    Args:
        vectors: The points to separate.
        sides: The side that each belongs on.
        folds: The number or name of each one's fold.

    Returns:
        The cross-validated accuracy of a logistic regression.
    """
    import sklearn  # Slow to load, and the pictures do not need it.
    from sklearn.linear_model import LogisticRegression

    # A seed takes 114 small fits. Each has one optimum, so starting from the last only saves time.
    regression = LogisticRegression(solver="newton-cholesky", tol=1e-6, fit_intercept=False, warm_start=True)
    points = np.column_stack([vectors, np.ones(len(vectors))])  # So that the intercept is penalised too.
    weights = np.full(len(vectors), 1 / _L2)  # In place of `C`, which version 1.10 renames.
    right = 0
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for fold in np.unique(folds):
            held_out = folds == fold
            regression.fit(points[~held_out], sides[~held_out], sample_weight=weights[~held_out])
            right += np.sum((points[held_out] @ regression.coef_[0] > 0) == sides[held_out])
    return float(right / len(vectors))


def determiner_centres(vectors: Vectors, names: Sequence[str]) -> Float[np.ndarray, "determiners d"]:
    """Gives the mean vector of the sentences with each of these determiners."""
    determiners = np.array([sentence.determiner for sentence in sentences()])
    return np.array([vectors[determiners == name].mean(axis=0) for name in names])


def order_correlation(vectors: Vectors, order: Sequence[str]) -> float:
    """Gives Spearman's ρ between how far apart determiners lie and how far apart they stand in `order`.

    No axis is fitted, since four points can be put in any order along some line. Chance gives 0.
    """
    distances = spatial.distance.pdist(determiner_centres(vectors, order))
    steps = spatial.distance.pdist(np.arange(len(order))[:, None])
    return float(stats.spearmanr(distances, steps).statistic) if np.ptp(distances) else 0.0


def _measure_slot(coordinates: Vectors, slot: Slot, folds: Int[np.ndarray, "sentences"]) -> dict[str, float]:
    words, negated = slot
    masks = [words == word for word in np.unique(words)]
    by_word = [hyperplane_accuracy(coordinates[mask], negated[mask], folds[mask]) for mask in masks]
    return {
        "one_word": float(np.mean(by_word)),
        "all_words": hyperplane_accuracy(coordinates, negated, folds),
        "four_components": hyperplane_accuracy(coordinates[:, :_LEADING_COMPONENTS], negated, folds),
        "unseen_word": hyperplane_accuracy(coordinates, negated, folds=words),
        "variance": _variance_explained(coordinates, slot),
    }


def _variance_explained(coordinates: Vectors, *by: Slot) -> float:
    """Gives the variance between the groups of sentences that have the same phrases in these slots.

    It is a share, since the coordinates are centred and have a total variance of 1.
    """
    phrases = np.column_stack([column for slot in by for column in slot])
    groups = np.unique(phrases, axis=0, return_inverse=True)[1].ravel()
    masks = [groups == group for group in np.unique(groups)]
    return float(sum(mask.mean() * np.sum(coordinates[mask].mean(axis=0) ** 2) for mask in masks))
