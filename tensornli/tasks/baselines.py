"""What can be scored without comparing the sentences: by the commonest label, or from one side alone.

SciPy and scikit-learn are slow to load, so they are imported only when a regression is fitted.
"""

from __future__ import annotations

import warnings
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
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    repeats = Counter(labelled)  # A repeated example is fitted once, with a weight.
    sentences, labels = zip(*repeats, strict=True)
    classes = len(set(labels))
    if classes == 1:
        return [labels[0]] * len(unseen)
    rows = {tree: row for row, tree in enumerate(dict.fromkeys([*sentences, *unseen]))}
    features = _phrase_features(list(rows))
    train_rows, unseen_rows = ([rows[tree] for tree in trees] for trees in (sentences, unseen))
    # A phrase that no training sentence has would keep a weight of zero.
    features = features[:, np.unique(features[train_rows].indices)]

    # For two classes scikit-learn fits only the difference of their weights, whose penalty is half as large.
    # Weights make up for that, since the penalty's setting has another name from version 1.10 on.
    weights = np.array(list(repeats.values())) * (2 if classes == 2 else 1)
    model = LogisticRegression(fit_intercept=False, max_iter=_ITERATIONS, tol=1e-9)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The limit on iterations is deliberate.
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(features[train_rows], labels, sample_weight=weights)
    return model.predict(features[unseen_rows]).tolist()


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
