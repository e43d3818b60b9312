import random

import numpy as np
import pytest
from scipy import optimize, special

from tensornli import Dataset, Example, Tree
from tensornli.tasks.baselines import baselines

pytestmark = pytest.mark.filterwarnings("error")


def dataset(labels, trees):
    return Dataset(tuple(Example(label, tree) for label, tree in zip(labels, trees, strict=True)))


@pytest.mark.parametrize("classes", ["xy", "xyz"])
def test_the_regression_minimises_the_stated_objective(classes):
    """The labels are noise, so that the predictions depend on the penalty, the bias and the repeats."""
    rng = random.Random(0)
    trees = [Tree.over(rng.choices("abcdefgh", k=3), [rng.random(), rng.random()]) for _ in range(500)]
    train, test = trees[:60] + trees[:30], trees[60:]
    numbers = rng.choices(range(len(classes)), weights=[3, 2, 2][: len(classes)], k=len(train))

    phrases = list(dict.fromkeys(phrase for tree in train for phrase in tree.subtrees()))

    def features(trees):
        return np.array([[1, *(x in own for x in phrases)] for own in (set(t.subtrees()) for t in trees)])

    inputs, targets = features(train), np.eye(len(classes))[numbers]

    def objective(flat):
        log_p = special.log_softmax(inputs @ flat.reshape(-1, len(classes)), axis=1)
        return flat @ flat / 2 - np.sum(targets * log_p), flat + (
            inputs.T @ (np.exp(log_p) - targets)
        ).ravel()

    start = np.zeros(inputs.shape[1] * len(classes))
    weights = optimize.minimize(objective, start, jac=True, method="CG").x.reshape(-1, len(classes))
    expected = [classes[n] for n in (features(test) @ weights).argmax(axis=1)]
    assert set(expected) == set(classes)
    assert (
        baselines(dataset([classes[n] for n in numbers], train), dataset(expected, test))["regression"] == 1
    )


def test_one_label_or_a_label_for_each_example_needs_no_warning():
    words = [Tree.leaf(f"w{n}") for n in range(30)]
    one, each = dataset("x" * 30, words), dataset(map(str, words), words)
    assert baselines(one, one) == {"majority": 1, "regression": 1}
    assert baselines(each, each) == {"majority": 1 / 30, "regression": 1}


def test_a_sentence_whose_phrases_are_all_left_out_gets_the_commonest_label():
    long = Tree.over([f"w{n}" for n in range(6000)], [n % 64 for n in range(5999)])
    data = dataset("xyy", [long] * 3)
    assert baselines(data, data)["regression"] == 2 / 3
