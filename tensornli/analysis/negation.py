"""Is negation a slice of the tensor (Repplinger 2017, section 6.5.1)? The map that `not` leaves behind."""

from __future__ import annotations

from functools import partial
from itertools import combinations

import jax
import numpy as np
from jaxtyping import Array, Float

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.logic.calculus import NOUNS, VERBS
from tensornli.models.composition import Layer, Params
from tensornli.models.lookup import can_compare
from tensornli.models.tree_encoder import TreeReader
from tensornli.tasks.quantifier_sentences import is_compquant
from tensornli.training.run import Run
from tensornli.trees.tree import Tree

Words = Float[np.ndarray, "words d"]


def has_negation_map(run: Run) -> bool:
    return can_compare(run.network.classifier.reader.function) and not run.vocabulary.missing(["not"])


@explains_wrong_arguments
def negation_map(run: Run, seed: int) -> Float[np.ndarray, "d d"]:
    """M, such that `( not y )` is My plus a constant before any activation.

    For the tRNTN it is the tensor's slice at `not`, plus the right half of W. For a function
    that is not linear in its right child, it is the derivative at zero.
    """
    reader = run.network.classifier.reader
    if not isinstance(reader, TreeReader) or not has_negation_map(run):
        raise InputError(
            f"{run.folder}: this needs the word `not`, and one function of two vectors at every node"
        )
    params, network = run.params(seed), run.network.classifier
    (word,) = network.embedding.apply(params, jax.numpy.array([run.vocabulary.index("not")]))
    return np.asarray(_slice(reader.layer, params["compose"], word), np.float64)


@partial(jax.jit, static_argnums=0)
def _slice(layer: Layer, params: Params, left: Float[Array, "d"]) -> Float[Array, "d d"]:
    return jax.jacobian(lambda right: sum(layer.terms(params, left, right)))(0 * left)


def involution_distance(matrix: Float[np.ndarray, "d d"]) -> float:
    """How far M² is from the identity, at its best positive scale: 0 for a swap, near 1 by chance.

    >>> round(involution_distance(np.array([[0.0, 3.0], [3.0, 0.0]])), 6)
    0.0
    """
    return float(np.sqrt(max(1 - max(_cosine(matrix @ matrix, np.eye(len(matrix))), 0) ** 2, 0)))


def measure_negation(run: Run) -> dict[int, dict[str, float]]:
    """Each seed's figures, by the names that docs/geometry.md explains."""
    kinds = {"noun": tuple(NOUNS), "verb": tuple(VERBS)}
    if is_compquant(run.vocabulary.words):  # Otherwise `not` never meets a determiner.
        kinds["determiner"] = ("all", "most", "some")
    plain = [Tree.leaf(word) for words in kinds.values() for word in words]
    once = [Tree.pair("not", tree) for tree in plain]
    vectors = run.vectors([*plain, *once, *(Tree.pair("not", tree) for tree in once)])
    of_kind = np.repeat(list(kinds), list(map(len, kinds.values())))
    rows = {kind: of_kind == kind for kind in kinds}
    return {
        seed: _figures(negation_map(run, seed), rows, *np.split(each.astype(np.float64), 3))
        for seed, each in vectors.items()
    }


def _figures(
    matrix: Float[np.ndarray, "d d"], rows: dict[str, np.ndarray], plain: Words, once: Words, twice: Words
) -> dict[str, float]:
    # Differences between the words of one kind, in which the map's constant cancels.
    spread = {kind: plain[own] - plain[own].mean(axis=0) for kind, own in rows.items()}
    every = np.concatenate(list(spread.values()))
    nearest = np.linalg.norm(twice[:, None] - np.concatenate([plain, once]), axis=2).argmin(axis=1)
    found = {
        "involution_distance": involution_distance(matrix),
        "twice": _cosine(every @ matrix.T @ matrix.T, every),
        "returns": float(np.mean(nearest == np.arange(len(plain)))),
    }
    found |= {f"once/{kind}": _cosine(each @ matrix.T, each) for kind, each in spread.items()}
    shifts = {kind: (once - plain)[own].mean(axis=0) for kind, own in rows.items()}
    return found | {f"alike/{a}_{b}": _cosine(shifts[a], shifts[b]) for a, b in combinations(rows, 2)}


def _cosine(a: Float[np.ndarray, "*shape"], b: Float[np.ndarray, "*shape"]) -> float:
    return float(np.sum(a * b) / (np.linalg.norm(a) * np.linalg.norm(b) or 1))
