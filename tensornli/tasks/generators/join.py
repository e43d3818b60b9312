"""Relations between named sets, after Bowman, Potts and Manning (2015)."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from tensornli.data.examples import Dataset, Example
from tensornli.logic.relations import RELATIONS, converse, join_exactly, strongest
from tensornli.trees.tree import Tree

if TYPE_CHECKING:
    from jaxtyping import Bool

SETS, THINGS = 80, 7


def join(seed: int) -> dict[str, Dataset]:
    """Half of all pairs of 80 random sets to train on, and the rest by whether they follow from those."""
    chance = np.random.default_rng(seed)
    members = chance.integers(1, 2**THINGS - 1, SETS)[:, None] >> np.arange(THINGS) & 1 == 1
    pairs = list(product(range(SETS), repeat=2))
    labels = [strongest(frozenset(zip(*members[[x, y]].tolist(), strict=True))) for x, y in pairs]
    given = (chance.permutation(len(pairs)) < len(pairs) // 2).reshape(SETS, SETS)
    table = np.array(labels).reshape(SETS, SETS)
    known = derivable({relation: given & (table == relation) for relation in RELATIONS})
    examples = [
        Example(label, Tree.leaf(str(x)), Tree.leaf(str(y)))
        for label, (x, y) in zip(labels, pairs, strict=True)
    ]
    parts = {"train": given, "test": known & ~given, "underivable": ~known}
    return {name: Dataset(tuple(examples)).select(np.flatnonzero(chosen)) for name, chosen in parts.items()}


def derivable(facts: dict[str, Bool[np.ndarray, "sets sets"]]) -> Bool[np.ndarray, "sets sets"]:
    """The pairs whose relation follows by converses, and by joins that have a single outcome."""
    facts = {relation: pairs.copy() for relation, pairs in facts.items()}
    rules = [(*given, *outcomes) for given, outcomes in join_exactly().items() if len(outcomes) == 1]
    known = np.zeros_like(facts["="])
    while (known != (known := np.any(list(facts.values()), axis=0))).any():
        for relation in RELATIONS:
            facts[converse(relation)] |= facts[relation].T
        for first, second, outcome in rules:
            facts[outcome] |= facts[first] @ facts[second]
    return known


def as_lexicon(*sets: Dataset) -> str:
    """A lexicon that states the relations among the sets, so that the oracle can be asked about them."""
    examples = [example for each in sets for example in each]
    stated = (
        f"{e.premise} {e.label} {e.hypothesis}"
        for e in examples
        if e.label != "#" and str(e.premise) < str(e.hypothesis)
    )
    return "\n".join([f"nouns: {' '.join(map(str, range(SETS)))}", *stated, ""])
