"""What can be scored without comparing the sentences: by the commonest label, or from one side alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import optimize, sparse, special

from tensornli.data.examples import Dataset
from tensornli.trees import Tree

if TYPE_CHECKING:
    from jaxtyping import Float

_ITERATIONS = 60


def baselines(train: Dataset, test: Dataset) -> dict[str, float]:
    """Test accuracy of the training majority, and of a logistic regression on either sentence."""
    labels = [example.label for example in train]
    ((majority, _),) = Counter(labels).most_common(1)
    guesses = {
        "majority": [majority] * len(test),
        "premise_only": _regress([e.premise for e in train], labels, [e.premise for e in test]),
        "hypothesis_only": _regress([e.hypothesis for e in train], labels, [e.hypothesis for e in test]),
    }
    gold = np.array([example.label for example in test])
    return {name: float(np.mean(gold == np.array(each))) for name, each in guesses.items()}


def _regress(sentences: Sequence[Tree], labels: Sequence[str], unseen: Sequence[Tree]) -> list[str]:
    """Softmax regression with an L2 weight of 1, on which words and phrases a sentence has."""
    rows = {tree: row for row, tree in enumerate(dict.fromkeys([*sentences, *unseen]))}
    classes, numbers = np.unique(labels, return_inverse=True)
    cells = np.array([rows[tree] for tree in sentences]) * len(classes) + numbers
    counts = np.bincount(cells, minlength=len(rows) * len(classes)).reshape(len(rows), len(classes))
    features = _phrases(list(rows))

    def cost(flat: Float[np.ndarray, "weights"]) -> tuple[float, Float[np.ndarray, "weights"]]:
        log_probabilities = special.log_softmax(features @ flat.reshape(-1, len(classes)), axis=1)
        error = counts.sum(axis=1, keepdims=True) * np.exp(log_probabilities) - counts
        return flat @ flat / 2 - np.sum(counts * log_probabilities), (features.T @ error).ravel() + flat

    start = np.zeros(features.shape[1] * len(classes))
    weights = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}).x
    best = (features @ weights.reshape(-1, len(classes))).argmax(axis=1)
    return [str(classes[best[rows[tree]]]) for tree in unseen]


def _phrases(trees: Sequence[Tree]) -> sparse.csr_array:
    """A column for each distinct subtree, after a constant one."""
    columns: dict[object, int] = {None: 0}
    cells = set()
    for row, tree in enumerate(trees):

        def mark(*key: object, row: int = row) -> int:
            column = columns.setdefault(key, len(columns))
            cells.update([(row, 0), (row, column)])
            return column

        tree.fold(mark, mark)
    return sparse.csr_array(
        (np.ones(len(cells)), tuple(np.array(sorted(cells)).T)), shape=(len(trees), len(columns))
    )
