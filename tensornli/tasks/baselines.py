"""What can be scored without comparing the sentences: by the commonest label, or from one side alone.

SciPy is slow to load, so it is imported only when a regression is fitted. Loading scikit-learn would add a
second to every `train`.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from tensornli.trees.examples import Dataset
from tensornli.trees.tree import Tree

if TYPE_CHECKING:
    from scipy import sparse

_ITERATIONS = 60
_MAX_EXAMPLES = 50_000  # The regression on all of SNLI would take minutes and gigabytes.
_MANY_PHRASES = 10_000  # With more, those that occur in only one sentence are left out.


class Baselines(TypedDict, total=False):
    """The test accuracy of each baseline that applies. A run without a test set has none.

    Attributes:
        majority: Always answering the commonest training label.
        premise_only: For pairs, a logistic regression on the words and phrases of the premise.
        hypothesis_only: For pairs, the same on the hypothesis.
        regression: For single sentences, the same on the sentence.
    """

    majority: float
    premise_only: float
    hypothesis_only: float
    regression: float


def baselines(train: Dataset, test: Dataset, premise: bool = True) -> Baselines:
    """Scores the baselines, with `premise_only` if `premise` is set. The regressions fit a fixed sample.

    >>> from tensornli import Example, parse_tree
    >>> rows = [("good", "( very fine )"), ("good", "fine"), ("good", "nice"), ("bad", "( not nice )")]
    >>> data = Dataset(tuple(Example(label, parse_tree(text)) for label, text in rows))
    >>> baselines(data, data)
    {'majority': 0.75, 'regression': 1.0}
    """
    sample = train.select(np.sort(np.random.default_rng(0).permutation(len(train))[:_MAX_EXAMPLES]))
    gold = np.array([example.label for example in test])

    def accuracy(predictions: Sequence[str]) -> float:
        return float(np.mean(gold == np.array(predictions)))

    def regression_accuracy(side: int) -> float:
        labelled = [(example.sentences[side], example.label) for example in sample]
        return accuracy(_fit_and_predict(labelled, [example.sentences[side] for example in test]))

    ((majority, _),) = Counter(example.label for example in train).most_common(1)
    result: Baselines = {"majority": accuracy([majority] * len(test))}
    if train.arity == 1:
        result["regression"] = regression_accuracy(0)
        return result
    if premise:
        result["premise_only"] = regression_accuracy(0)
    result["hypothesis_only"] = regression_accuracy(1)
    return result


def _fit_and_predict(labelled: Sequence[tuple[Tree, str]], unseen: Sequence[Tree]) -> list[str]:
    """Labels `unseen` by a softmax regression on which words and phrases a sentence has.

    The objective is the summed cross-entropy plus half the squared weights, the bias among them.
    """
    from scipy import optimize, special

    repeats = Counter(labelled)  # A repeated example is fitted once, with a weight.
    sentences, labels = zip(*repeats, strict=True)
    classes, gold = np.unique(labels, return_inverse=True)
    rows = {tree: row for row, tree in enumerate(dict.fromkeys([*sentences, *unseen]))}
    features = _phrase_features(list(rows))
    train_rows, unseen_rows = ([rows[tree] for tree in trees] for trees in (sentences, unseen))
    # A phrase that no training sentence has would keep a weight of zero.
    features = features[:, np.unique(features[train_rows].indices)]

    x, total = features[train_rows], len(labelled)
    shares, targets = np.array([*repeats.values()])[:, None] / total, np.eye(len(classes))[gold]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(classes))
        log_probabilities = special.log_softmax(x @ weights, axis=1)
        loss = flat @ flat / (2 * total) - np.sum(shares * targets * log_probabilities)
        return loss, (x.T @ (shares * (np.exp(log_probabilities) - targets)) + weights / total).ravel()

    start, options = np.zeros(x.shape[1] * len(classes)), {"maxiter": _ITERATIONS, "ftol": 0, "gtol": 1e-9}
    fitted = optimize.minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options)
    return classes[(features[unseen_rows] @ fitted.x.reshape(-1, len(classes))).argmax(axis=1)].tolist()


def _phrase_features(trees: Sequence[Tree]) -> sparse.csr_array:
    """Makes a row of 0s and 1s for each tree: a constant column, then one for each distinct subtree."""
    from scipy import sparse

    columns: dict[tuple[str | int, ...], int] = {(): 0}
    present: set[int] = set()

    def column_of(*word_or_children: str | int) -> int:
        column = columns.setdefault(word_or_children, len(columns))
        present.add(column)
        return column

    indices, row_starts = array("i"), array("i", [0])
    for tree in trees:
        present.clear()
        tree.fold(column_of, column_of)
        indices.extend([0, *sorted(present)])
        row_starts.append(len(indices))
    features = sparse.csr_array((np.ones(len(indices)), indices, row_starts), (len(trees), len(columns)))
    if len(columns) <= _MANY_PHRASES:
        return features
    # In natural language most phrases occur once. They would be most of the work, and they predict nothing.
    kept = features.sum(axis=0) > 1
    kept[0] = True
    return features[:, kept]
