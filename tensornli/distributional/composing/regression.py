"""Fits word tensors by regression on observed phrases (Baroni and Zamparelli 2010; thesis 3.3.3).

A word has fewer phrases than its tensor has values, so ridge regression is solved in its dual
form, whose solution is a sum over the phrases.
"""

from __future__ import annotations

import numpy as np
from jaxtyping import Float

from tensornli.distributional.composing.functor import WordTensor
from tensornli.distributional.composing.relational import sum_of_products


def regress(
    observed: Float[np.ndarray, "phrases d"],
    ridge: float,
    *nouns: Float[np.ndarray, "phrases d"],
    result_first: bool = False,
) -> WordTensor:
    """Fits the matrix that maps each noun nearest to its phrase, or the cube for subjects and objects.

    The cube takes two steps (Grefenstette et al. 2013): a matrix from subjects to sentences for each
    object, and then the map from objects to those matrices.

    Args:
        observed: The observed vectors of a word's phrases.
        ridge: The penalty λ.
        *nouns: The vectors of those phrases' nouns, or of their subjects and of their objects.
        result_first: Whether a matrix has its result on the first leg, as an adjective does.

    Returns:
        The word's tensor.
    """
    if len(nouns) == 1:
        dual = _dual_coefficients(nouns[0], observed, ridge)
        return sum_of_products(dual, nouns[0]) if result_first else sum_of_products(nouns[0], dual)
    subjects, objects = nouns
    numbers: dict[bytes, int] = {}
    object_of_phrase = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in objects])
    sentences = np.empty_like(observed)
    for number in range(len(numbers)):
        chosen = object_of_phrase == number
        sentences[chosen] = _dual_coefficients(subjects[chosen], observed[chosen], ridge)
    _, first_phrases = np.unique(object_of_phrase, return_index=True)
    distinct = objects[first_phrases]
    return sum_of_products(
        subjects, sentences, _dual_coefficients(distinct, distinct, ridge)[object_of_phrase]
    )


def _dual_coefficients(
    inputs: Float[np.ndarray, "rows d"], targets: Float[np.ndarray, "rows d"], ridge: float
) -> Float[np.ndarray, "rows d"]:
    """Computes (XXᵀ + λI)⁻¹Y."""
    return np.linalg.solve(inputs @ inputs.T + ridge * np.eye(len(inputs)), targets).astype(targets.dtype)
