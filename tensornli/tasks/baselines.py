"""What can be scored without comparing the sentences: by the commonest label, or from one side alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import optimize, sparse, special

from tensornli.data.examples import Dataset
from tensornli.trees.tree import Tree

if TYPE_CHECKING:
    from jaxtyping import Float

_ITERATIONS, _MANY_PHRASES = 60, 10_000
_MOST_EXAMPLES = 50_000  # The regression on all of SNLI would take minutes and gigabytes.


def baselines(train: Dataset, test: Dataset, premise: bool = True) -> dict[str, float]:
    """Test accuracy of the training majority, and of a logistic regression on one sentence's phrases."""
    ((majority, _),) = Counter(example.label for example in train).most_common(1)
    sample = train.select(np.sort(np.random.default_rng(0).permutation(len(train))[:_MOST_EXAMPLES]))
    labels, guesses = [example.label for example in sample], {"majority": [majority] * len(test)}
    sides = {"premise_only": 0} if premise else {}
    for name, side in (sides | {"hypothesis_only": 1} if train.arity == 2 else {"regression": 0}).items():
        known, unseen = ([example.sentences[side] for example in each] for each in (sample, test))
        guesses[name] = _regress(known, labels, unseen)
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
    """A constant column, and one for each distinct subtree."""
    columns: dict[object, int] = {None: 0}
    cells = set()
    for row, tree in enumerate(trees):

        def mark(*key: object, row: int = row) -> int:
            column = columns.setdefault(key, len(columns))
            cells.update([(row, 0), (row, column)])
            return column

        tree.fold(mark, mark)
    table = sparse.csr_array(
        (np.ones(len(cells)), tuple(np.array(sorted(cells)).T)), shape=(len(trees), len(columns))
    )
    # In natural language most phrases stand once. They would be most of the work, and they predict nothing.
    return table[:, table.sum(axis=0) > 1] if len(columns) > _MANY_PHRASES else table
