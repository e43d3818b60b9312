"""The transitive task: sentences with a quantified subject and a quantified object."""

import random
from collections.abc import Iterator

from tensornli.data.splits import make_split
from tensornli.tasks.languages import TRANSITIVE
from tensornli.tasks.sampling import label_unless_equivalent, sample_pairs
from tensornli.tasks.task import Datasets, Task
from tensornli.trees.tree import Tree

_IDENTICAL_KEPT = 0.05  # Otherwise one pair in five would be a sentence beside itself.


def transitive(seed: int, hold_out: str, size: int, balance: float) -> Datasets:
    """Samples pairs of sentences that differ in a few places."""
    split = make_split(hold_out, seed, TRANSITIVE.vocabulary, TRANSITIVE.sentences.values())
    return sample_pairs(_random_pairs(random.Random(seed)), label_unless_equivalent, split, size, balance)


def _random_pairs(rng: random.Random) -> Iterator[tuple[Tree, Tree]]:
    sentences = TRANSITIVE.sentences
    while True:
        premise = TRANSITIVE.draw(rng)
        hypothesis = TRANSITIVE.neighbour(premise, rng)
        if premise != hypothesis or rng.random() < _IDENTICAL_KEPT:
            yield sentences[premise], sentences[hypothesis]


TASK = Task(transitive, hold_out="sentences", size=30_000, balance=0.3)
