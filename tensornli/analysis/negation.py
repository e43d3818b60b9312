"""The linear map that the word `not` applies to its right child, and how like a negation it behaves.

Repplinger (2017, section 6.5.1) suggests that negation is a slice of the tensor, like a swap matrix.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import combinations

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.logic.calculus import NOUNS, VERBS
from tensornli.models.composition import Layer, Params
from tensornli.models.lookup import can_compare
from tensornli.models.tree_encoder import TreeReader
from tensornli.tasks.quantifier_sentences import is_compquant
from tensornli.training.run import Run
from tensornli.trees.tree import Tree

WordRows = Float[np.ndarray, "words d"]


def has_negation_map(run: Run) -> bool:
    """Says whether the run knows `not`, and composes every node with one function of two vectors."""
    return can_compare(run.network.classifier.reader.function) and not run.vocabulary.missing(["not"])


@explains_wrong_arguments
def negation_map(run: Run, seed: int) -> Float[np.ndarray, "d d"]:
    """Gives the matrix M such that `( not y )` is My plus a constant, before any activation.

    For the tRNTN it is the tensor's slice at `not`, plus the right half of W. For a function
    that is not linear in its right child, it is the derivative at zero.

    Args:
        run: A run that knows the word `not`, and composes every node with one function of two vectors.
        seed: One of `run.seeds`.

    Returns:
        M, with a row and a column for each dimension of a word vector.
    """
    classifier = run.network.classifier
    if not isinstance(classifier.reader, TreeReader) or not has_negation_map(run):
        raise InputError(
            f"{run.folder}: this needs the word `not`, and one function of two vectors at every node"
        )
    params = run.params(seed)
    (not_vector,) = classifier.embedding.apply(params, jnp.array([run.vocabulary.index("not")]))
    return np.asarray(_right_jacobian(classifier.reader.layer, params["compose"], not_vector), np.float64)


def involution_distance(matrix: Float[np.ndarray, "d d"]) -> float:
    """Measures how far M² is from the identity: ‖cM² − I‖ / ‖I‖ at the best scale c ≥ 0.

    It is 0 for a swap matrix, and near 1 for a random one.

    Examples:
        >>> round(involution_distance(np.array([[0.0, 3.0], [3.0, 0.0]])), 6)
        0.0
    """
    # The distance is the sine of the angle between M² and I. Beyond a right angle, the best c is 0.
    cosine = np.clip(_cosine(matrix @ matrix, np.eye(len(matrix))), 0, 1)
    return float(np.sqrt(1 - cosine**2))


def measure_negation(run: Run) -> dict[int, dict[str, float]]:
    """Measures how `not` acts on the words of the quantifier task.

    Args:
        run: A run on the quantifier task, for which `has_negation_map` is true.

    Returns:
        For each seed that did not diverge, the figures that docs/geometry.md lists under `negation/`.
    """
    kinds: dict[str, tuple[str, ...]] = {"noun": NOUNS, "verb": VERBS}
    if is_compquant(run.vocabulary.words):  # Otherwise `not` never meets a determiner.
        kinds["determiner"] = ("all", "most", "some")
    plain = [Tree.leaf(word) for words in kinds.values() for word in words]
    kind_of_word = np.array([kind for kind, words in kinds.items() for _ in words])
    rows = {kind: kind_of_word == kind for kind in kinds}
    once = [Tree.pair("not", tree) for tree in plain]
    twice = [Tree.pair("not", tree) for tree in once]
    return {
        seed: _measure_seed(negation_map(run, seed), rows, *np.split(vectors.astype(np.float64), 3))
        for seed, vectors in run.vectors([*plain, *once, *twice]).items()
    }


def _measure_seed(
    matrix: Float[np.ndarray, "d d"],
    rows: Mapping[str, Bool[np.ndarray, "words"]],
    plain: WordRows,
    once: WordRows,
    twice: WordRows,
) -> dict[str, float]:
    """Takes M, the rows of each kind of word, and the vectors of y, `( not y )` and `( not ( not y ) )`."""
    # The map's constant cancels in the difference between a word and the mean of its kind.
    centred = {kind: plain[mask] - plain[mask].mean(axis=0) for kind, mask in rows.items()}
    all_centred = np.concatenate(list(centred.values()))
    nearest = np.linalg.norm(twice[:, None] - np.concatenate([plain, once]), axis=2).argmin(axis=1)
    shifts = {kind: (once - plain)[mask].mean(axis=0) for kind, mask in rows.items()}
    return {
        "involution_distance": involution_distance(matrix),
        "twice": _cosine(all_centred @ matrix.T @ matrix.T, all_centred),
        "returns": float(np.mean(nearest == np.arange(len(plain)))),
        **{f"once/{kind}": _cosine(words @ matrix.T, words) for kind, words in centred.items()},
        **{f"alike/{a}_{b}": _cosine(shifts[a], shifts[b]) for a, b in combinations(rows, 2)},
    }


@partial(jax.jit, static_argnums=0)
def _right_jacobian(layer: Layer, params: Params, left: Float[Array, "d"]) -> Float[Array, "d d"]:
    """Differentiates what enters the activation by the right child, at zero."""
    return jax.jacobian(lambda right: sum(layer.terms(params, left, right)))(jnp.zeros_like(left))


def _cosine(a: Float[np.ndarray, "*shape"], b: Float[np.ndarray, "*shape"]) -> float:
    """Gives the cosine between two arrays, each taken as one long vector. It is 0 if either is zero."""
    return float(np.sum(a * b) / (np.linalg.norm(a) * np.linalg.norm(b) or 1))
