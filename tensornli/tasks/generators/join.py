"""Relations between named sets, after Bowman, Potts and Manning (2015)."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from tensornli.data.examples import Dataset, Example
from tensornli.logic.relations import RELATIONS, converse, join_exactly, strongest
from tensornli.tasks.task import Datasets, Task
from tensornli.trees.tree import Tree

if TYPE_CHECKING:  # `--help` loads every task.
    from jaxtyping import Bool

SETS, THINGS = 80, 7


def join(seed: int) -> Datasets:
    """Trains on half of all pairs of 80 random sets, and parts the rest by whether they follow from those."""
    rng = np.random.default_rng(seed)
    bits = rng.integers(1, 2**THINGS - 1, SETS)  # No set is empty, and none has everything.
    sets = [[bool(each & (1 << thing)) for thing in range(THINGS)] for each in bits.tolist()]
    examples = [
        Example(strongest(frozenset(zip(first, second, strict=True))), Tree.leaf(str(x)), Tree.leaf(str(y)))
        for (x, first), (y, second) in product(enumerate(sets), repeat=2)
    ]
    labels = np.array([example.label for example in examples]).reshape(SETS, SETS)
    given = (rng.permutation(len(examples)) < len(examples) // 2).reshape(SETS, SETS)
    known = derivable({relation: given & (labels == relation) for relation in RELATIONS})
    parts = {"train": given, "test": known & ~given, "underivable": ~known}
    return {name: Dataset(tuple(examples)).select(np.flatnonzero(chosen)) for name, chosen in parts.items()}


def derivable(facts: dict[str, Bool[np.ndarray, "sets sets"]]) -> Bool[np.ndarray, "sets sets"]:
    """Finds the pairs whose relation follows by converses, and by joins that have a single outcome.

    Args:
        facts: For each relation, the pairs of sets that are given to have it.

    Returns:
        The pairs that are given, or that follow.
    """
    facts = {relation: pairs.copy() for relation, pairs in facts.items()}
    rules = [(*given, *outcomes) for given, outcomes in join_exactly().items() if len(outcomes) == 1]
    known = np.any(list(facts.values()), axis=0)
    while True:
        for relation in RELATIONS:
            facts[converse(relation)] |= facts[relation].T
        for first, second, outcome in rules:
            facts[outcome] |= facts[first] @ facts[second]
        before, known = known, np.any(list(facts.values()), axis=0)
        if np.array_equal(before, known):
            return known


def as_lexicon(sets: Datasets) -> str:
    """Writes a lexicon that states the relations among the sets, so that the oracle can audit them."""
    relations = [
        f"{e.premise} {e.label} {e.hypothesis}"
        for data in sets.values()
        for e in data
        if e.label != "#" and str(e.premise) < str(e.hypothesis)
    ]
    return "\n".join([f"nouns: {' '.join(map(str, range(SETS)))}", *relations, ""])


TASK = Task(join, extra_files={"sets.lexicon": as_lexicon})
