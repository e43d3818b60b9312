"""The vectors that a run has for words and phrases, and metrics of how they are arranged.

The metrics put numbers on the pictures in Repplinger (2017): the arrangement of the quantifier task's 800
sentences (section 6.4), and negation as a slice of the tensor that acts like a swap matrix (section 6.5.1).
Others measure how near twins lie: two sentences that a law makes equivalent. docs/interventions.md defines
them all.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, Shaped
from scipy import spatial, stats

from tensornli.analysis.prediction import read_typed
from tensornli.core.composition import Layer, Params
from tensornli.core.evaluator import TreeReader
from tensornli.errors import InputError
from tensornli.io.formats import Reading
from tensornli.logic.calculus import NOUNS, VERBS, Term
from tensornli.logic.syntax import COMPQUANT
from tensornli.probes.probe import tree_probe
from tensornli.runs.run import Run
from tensornli.tasks.languages import QUANTIFIERS, is_compquant, sentences
from tensornli.trees.examples import GIVEN, RELATIONS
from tensornli.trees.tree import Tree
from tensornli.zoo.lookup import can_compare

Vectors = Float[np.ndarray, "sentences d"]
WordRows = Float[np.ndarray, "words d"]

# Determiners, by how many things they ask for. The thesis finds the first order, with `some` outside it.
ORDERS = {"thesis": ("no", "two", "three", "all"), "full": ("no", "some", "two", "three", "most", "all")}
_LEADING_COMPONENTS = 4  # Figure 6.2 shows the first, the second and the fourth.
_FOLDS = 5
_L2 = 0.01  # A hyperplane's weights and intercept are penalised by half of this times their squared norm.
_CONVERGED = 0.5  # Twins have converged at this share of the mean distance between sentences.


def node_vectors(run: Run, sentence: Tree | str) -> dict[str, Float[np.ndarray, "seeds d"]]:
    """Returns the vector of every word and phrase of a sentence.

    Args:
        sentence: A tree, a bracketed string or a plain one, as for `predict`.

    Returns:
        For each node's bracketed text, children first, an array with a row for each of `run.seeds`.
            The row of a seed that diverged is NaN.
    """
    (tree,) = respell(run, [read_typed(run, sentence, "sentence", Reading())])
    run.vocabulary.warn_of_missing(tree.words, "the sentence")
    phrases = list(dict.fromkeys(tree.subtrees()))
    by_seed = run.vectors(phrases)
    diverged = np.full_like(next(iter(by_seed.values())), np.nan)
    by_phrase = np.stack([by_seed.get(seed, diverged) for seed in run.seeds], axis=1)
    return dict(zip(map(str, phrases), by_phrase, strict=True))


def respell(run: Run, trees: Iterable[Tree]) -> list[Tree]:
    """Rewrites the trees as CompQuant, with `no` as `( not some )`, if that is the run's language."""
    spelling = COMPQUANT if is_compquant(run.vocabulary.words) else {}
    return [tree.substitute(spelling) for tree in trees]


# The arrangement of the 800 sentences


class Slot(NamedTuple):
    """One place in the sentence: the word that each of the 800 has there, and whether it is negated."""

    words: Shaped[np.ndarray, "sentences"]
    negated: Bool[np.ndarray, "sentences"]


@cache
def slots() -> dict[str, Slot]:
    """The determiner, the noun and the verb. `no` is a negated `some`, and `lt_two` a negated `two`."""

    def determiner(word: str) -> Term:
        return Term(COMPQUANT[word].words[1], negated=True) if word in COMPQUANT else Term(word)

    def slot(phrases: Sequence[Term]) -> Slot:
        return Slot(np.array([each.word for each in phrases]), np.array([each.negated for each in phrases]))

    return {
        "determiner": slot([determiner(sentence.determiner) for sentence in sentences()]),
        "noun": slot([sentence.noun for sentence in sentences()]),
        "verb": slot([sentence.verb for sentence in sentences()]),
    }


def takes_de_morgan(run: Run) -> bool:
    """Says whether the run has a finished seed, and the quantifier task's labels, trees and words."""
    if run.arity != 2 or run.labels != RELATIONS or run.trees != GIVEN or run.diverged == run.seeds:
        return False
    trees = respell(run, QUANTIFIERS.sentences.values())
    return not run.vocabulary.missing([word for tree in trees for word in tree.words])


def sentence_vectors(run: Run) -> dict[int, Vectors]:
    """Each seed's vectors of the 800 sentences, in the order of `slots`, for a run that `takes_de_morgan`."""
    by_seed = run.vectors(respell(run, QUANTIFIERS.sentences.values()))
    return {seed: vectors.astype(np.float64) for seed, vectors in by_seed.items()}


def measure_geometry(vectors: Vectors) -> dict[str, float]:
    """The `geometry/` metrics, such as `noun/unseen_word`, of one seed's `sentence_vectors`."""
    coordinates, _ = principal_components(vectors)
    # With a total variance of 1, the hyperplanes' penalty is the same for every model.
    coordinates = coordinates / (np.sqrt(np.sum(coordinates**2) / len(vectors)) or 1)
    leading = coordinates[:, :_LEADING_COMPONENTS]
    folds = np.random.default_rng(0).permutation(len(vectors)) % _FOLDS
    metrics = {f"order/{name}": order_correlation(vectors, order) for name, order in ORDERS.items()}
    for name, slot in slots().items():
        words, negated = slot
        masks = [words == word for word in np.unique(words)]
        by_word = [hyperplane_accuracy(coordinates[mask], negated[mask], folds[mask]) for mask in masks]
        metrics |= {
            f"{name}/one_word": float(np.mean(by_word)),
            f"{name}/all_words": hyperplane_accuracy(coordinates, negated, folds),
            f"{name}/four_components": hyperplane_accuracy(leading, negated, folds),
            f"{name}/unseen_word": hyperplane_accuracy(coordinates, negated, folds=words),
            f"{name}/variance": _variance_explained(coordinates, slot),
        }
    # The 800 sentences are a balanced design, so the slots' own shares do not overlap.
    together = _variance_explained(coordinates, slots()["determiner"], slots()["verb"])
    metrics["interaction"] = together - metrics["determiner/variance"] - metrics["verb/variance"]
    return metrics


def principal_components(
    vectors: Vectors,
) -> tuple[Float[np.ndarray, "sentences components"], Float[np.ndarray, "components"]]:
    """The coordinates along the principal components, and each component's share of the variance."""
    directions, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    return directions * lengths, lengths**2 / (np.sum(lengths**2) or 1)


def hyperplane_accuracy(
    vectors: Vectors, sides: Bool[np.ndarray, "sentences"], folds: Shaped[np.ndarray, "sentences"]
) -> float:
    """The cross-validated accuracy of a logistic regression from `vectors` to `sides`, in these `folds`."""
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
    """The mean vector of the sentences with each of these determiners."""
    determiners = np.array([sentence.determiner for sentence in sentences()])
    return np.array([vectors[determiners == name].mean(axis=0) for name in names])


def order_correlation(vectors: Vectors, order: Sequence[str]) -> float:
    """Spearman's ρ between how far apart determiners lie and how far apart they stand in `order`.

    No axis is fitted, since four points can be put in any order along some line. Chance gives 0.
    """
    distances = spatial.distance.pdist(determiner_centres(vectors, order))
    steps = spatial.distance.pdist(np.arange(len(order))[:, None])
    return float(stats.spearmanr(distances, steps).statistic) if np.ptp(distances) else 0.0


def _variance_explained(coordinates: Vectors, *by: Slot) -> float:
    """The variance between the groups of sentences that have the same phrases in these slots.

    It is a share, since the coordinates are centred and have a total variance of 1.
    """
    phrases = np.column_stack([column for slot in by for column in slot])
    groups = np.unique(phrases, axis=0, return_inverse=True)[1].ravel()
    masks = [groups == group for group in np.unique(groups)]
    return float(sum(mask.mean() * np.sum(coordinates[mask].mean(axis=0) ** 2) for mask in masks))


# Negation


def has_negation_map(run: Run) -> bool:
    """Says whether the run knows `not`, and composes every node with one function of two vectors."""
    return can_compare(run.network.classifier.reader.function) and not run.vocabulary.missing(["not"])


def negation_map(run: Run, seed: int) -> Float[np.ndarray, "d d"]:
    """Returns the matrix M such that `( not y )` is My plus a constant, before any activation.

    For the tRNTN it is the tensor's slice at `not`, plus the right half of W. For a function
    that is not linear in its right child, it is the derivative at zero.

    Args:
        run: A run that knows the word `not`, and composes every node with one function of two vectors.
        seed: One of `run.seeds`.
    """
    classifier = run.network.classifier
    if not isinstance(classifier.reader, TreeReader) or not has_negation_map(run):
        raise InputError(
            f"{run.name}: this needs the word `not`, and one function of two vectors at every node"
        )
    params = run.params(seed)
    (not_vector,) = classifier.embedding.apply(params, jnp.array([run.vocabulary.index("not")]))
    return np.asarray(_right_jacobian(classifier.reader.layer, params["compose"], not_vector), np.float64)


def involution_distance(matrix: Float[np.ndarray, "d d"]) -> float:
    """Measures how far M² is from the identity: ‖cM² − I‖ / ‖I‖ at the best scale c ≥ 0.

    It is 0 for a swap matrix, and near 1 for a random one.

    >>> round(involution_distance(np.array([[0.0, 3.0], [3.0, 0.0]])), 6)
    0.0
    """
    # The distance is the sine of the angle between M² and I. Beyond a right angle, the best c is 0.
    cosine = np.clip(_cosine(matrix @ matrix, np.eye(len(matrix))), 0, 1)
    return float(np.sqrt(1 - cosine**2))


def measure_negation(run: Run) -> dict[int, dict[str, float]]:
    """Each seed's `negation/` metrics, for a run on the quantifier task that `has_negation_map`."""
    kinds: dict[str, tuple[str, ...]] = {"noun": NOUNS, "verb": VERBS}
    if is_compquant(run.vocabulary.words):  # Otherwise `not` never meets a determiner.
        kinds["determiner"] = ("all", "most", "some")
    plain = [Tree.leaf(word) for words in kinds.values() for word in words]
    kind_of_word = np.array([kind for kind, words in kinds.items() for _ in words])
    rows = {kind: kind_of_word == kind for kind in kinds}
    once = [Tree.pair("not", tree) for tree in plain]
    twice = [Tree.pair("not", tree) for tree in once]
    return {
        seed: negation_metrics(negation_map(run, seed), rows, *np.split(vectors.astype(np.float64), 3))
        for seed, vectors in run.vectors([*plain, *once, *twice]).items()
    }


def negation_metrics(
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
    """The cosine between two arrays, each taken as one long vector. It is 0 if either is zero."""
    return float(np.sum(a * b) / (np.linalg.norm(a) * np.linalg.norm(b) or 1))


# Twins


def measure_twins(run: Run) -> dict[int, dict[str, float]]:
    """Each seed's `twin_metrics` for De Morgan's twins, and the `distance` for those of `double_negation`.

    If the run kept its epochs, `onset` is the first at which De Morgan's twins have converged.
    """
    found = _measure_law(run, "de_morgan")
    for seed, metrics in _measure_law(run, "double_negation").items():
        found[seed]["double_negation"] = metrics["distance"]
    for epoch in [] if run.edited else run.config.kept_epochs():
        if all("onset" in metrics for metrics in found.values()):
            break
        for seed, metrics in _measure_law(run.at_epoch(epoch), "de_morgan").items():
            if metrics["distance"] <= _CONVERGED:
                found[seed].setdefault("onset", epoch)
    return found


def twin_metrics(vectors: Vectors, pairs: Int[np.ndarray, "pairs 2"]) -> dict[str, float]:
    """The twins' mean `distance` over that of any two sentences, and how often a twin is the `nearest`.

    >>> twin_metrics(np.array([[0.0], [1.0], [10.0], [12.0]]), np.array([[0, 1], [2, 3]]))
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


def _measure_law(run: Run, law: str) -> dict[int, dict[str, float]]:
    trees, pairs = _twins(law)
    return {seed: twin_metrics(each, pairs) for seed, each in run.vectors(respell(run, trees)).items()}


@cache
def _twins(law: str) -> tuple[list[Tree], Int[np.ndarray, "pairs 2"]]:
    """The sentences of a probe of the quantifier task, and the indices of every two that are twins."""
    probe = tree_probe(law, QUANTIFIERS).examples()
    numbers = {tree: number for number, tree in enumerate(probe.sentences)}
    pairs = np.sort([(numbers[example.premise], numbers[example.hypothesis]) for example in probe])
    return list(numbers), np.unique(pairs, axis=0)
