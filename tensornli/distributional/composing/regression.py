"""Word tensors by regression on observed phrases (Baroni and Zamparelli 2010; thesis 3.3.3).

A word has fewer phrases than its tensor has values, so ridge regression is solved in its dual
form, whose solution is a sum over the phrases.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tensornli.distributional.composing.functor import WordTensor
from tensornli.distributional.composing.relational import summed

if TYPE_CHECKING:
    from jaxtyping import Float

    Rows = Float[np.ndarray, "seen d"]


def regress(observed: Rows, ridge: float, *nouns: Rows, result_first: bool = False) -> WordTensor:
    """The matrix that maps each noun nearest to its phrase, or the cube for subjects and objects.

    The cube takes two steps (Grefenstette et al. 2013): a matrix from subjects to sentences for each
    object, and then the map from objects to those matrices.
    """
    if len(nouns) == 1:
        dual = _dual(nouns[0], observed, ridge)
        return summed(dual, nouns[0]) if result_first else summed(nouns[0], dual)
    subjects, objects = nouns
    numbers: dict[bytes, int] = {}
    groups = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in objects])
    sentences = np.empty_like(observed)
    for group in range(len(numbers)):
        own = groups == group
        sentences[own] = _dual(subjects[own], observed[own], ridge)
    distinct = objects[np.unique(groups, return_index=True)[1]]
    return summed(subjects, sentences, _dual(distinct, distinct, ridge)[groups])


def _dual(inputs: Rows, targets: Rows, ridge: float) -> Rows:
    """(XXᵀ + λI)⁻¹Y."""
    return np.linalg.solve(inputs @ inputs.T + ridge * np.eye(len(inputs)), targets).astype(targets.dtype)
