"""Two tasks without quantifiers, after Bowman, Potts and Manning (2015).

`propositional` has pairs of formulas over `not`, `and` and `or`. `join` has relations between named sets.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from tensornli.errors import InputError
from tensornli.logic.oracle import task_oracle
from tensornli.logic.relations import converse, join_exactly, strongest
from tensornli.tasks.splits import (
    TEST,
    TRAIN,
    Datasets,
    Split,
    hash_fraction,
    make_split,
    sample_pairs,
    split_by,
)
from tensornli.trees.examples import RELATIONS, Dataset, Example, operators
from tensornli.trees.tree import Tree

if TYPE_CHECKING:
    from jaxtyping import Bool

_VARIABLES, _OPERATORS = tuple("abcdef"), ("not", "and", "or")
_MAX_OPERATORS, _VARIABLES_PER_PAIR = 12, 4
_SHORT_TEST_SHARE = 0.2
_SETS, _THINGS = 80, 7


def sample_formulas(
    seed: int, hold_out: str = "operators:7", size: int = 60_000, balance: float = 0.5
) -> Datasets:
    """Samples pairs whose longer formula has 0 to 12 operators, and where each can be true or false."""
    if hold_out.startswith("operators:"):
        split = _split_by_operators(hold_out.removeprefix("operators:"), seed)
    else:
        split = make_split(hold_out, seed, (*_VARIABLES, *_OPERATORS))
    return sample_pairs(_random_pairs(random.Random(seed)), _label_if_contingent, split, size, balance)


def random_formula(rng: random.Random, variables: list[str], size: int) -> Tree:
    """Draws a formula with exactly `size` operators."""
    if not size:
        return Tree.leaf(rng.choice(variables))
    operator = rng.choice(_OPERATORS)
    if operator == "not":
        return Tree.pair(operator, random_formula(rng, variables, size - 1))
    left_size = rng.randrange(size)
    left = random_formula(rng, variables, left_size)
    right = random_formula(rng, variables, size - 1 - left_size)
    return Tree.pair(left, Tree.pair(operator, right))


def _random_pairs(rng: random.Random) -> Iterator[tuple[Tree, Tree]]:
    while True:
        variables = rng.sample(_VARIABLES, _VARIABLES_PER_PAIR)
        longer_size = rng.randint(0, _MAX_OPERATORS)
        shorter_size = rng.randint(0, longer_size)
        longer = random_formula(rng, variables, longer_size)
        shorter = random_formula(rng, variables, shorter_size)
        yield (longer, shorter) if rng.random() < 0.5 else (shorter, longer)


def _split_by_operators(limit: str, seed: int) -> Split:
    """Long pairs are all for the test, and so are some short ones, for comparison."""
    if limit not in map(str, range(2, _MAX_OPERATORS + 1)):
        raise InputError(f"--hold_out=operators:N needs an N from 2 to {_MAX_OPERATORS}, not {limit!r}")

    def is_test(*pair: Tree) -> bool:
        is_long = max(map(operators, pair)) >= int(limit)
        return is_long or hash_fraction(seed, *sorted(pair, key=str)) < _SHORT_TEST_SHARE

    return split_by(is_test)


def _label_if_contingent(premise: Tree, hypothesis: Tree) -> str | None:
    verdict = task_oracle().decide(premise, hypothesis)
    return None if verdict.constant_sides else verdict.relation


def join(seed: int) -> Datasets:
    """Trains on half of all pairs of 80 random sets, and tests on the others that follow from those."""
    rng = np.random.default_rng(seed)
    bits = rng.integers(1, 2**_THINGS - 1, _SETS)  # No set is empty, and none has everything.
    sets = [[bool(each & (1 << thing)) for thing in range(_THINGS)] for each in bits.tolist()]
    examples = [
        Example(strongest(frozenset(zip(first, second, strict=True))), Tree.leaf(str(x)), Tree.leaf(str(y)))
        for (x, first), (y, second) in product(enumerate(sets), repeat=2)
    ]
    labels = np.array([example.label for example in examples]).reshape(_SETS, _SETS)
    given = (rng.permutation(len(examples)) < len(examples) // 2).reshape(_SETS, _SETS)
    known = derivable({relation: given & (labels == relation) for relation in RELATIONS})
    parts = {TRAIN: given, TEST: known & ~given, "underivable": ~known}
    return {name: Dataset(tuple(examples)).select(np.flatnonzero(chosen)) for name, chosen in parts.items()}


def derivable(facts: dict[str, Bool[np.ndarray, "sets sets"]]) -> Bool[np.ndarray, "sets sets"]:
    """Finds the pairs whose relation is in `facts`, or follows by converses and by joins with one outcome."""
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


def lexicon_of_sets(sets: Datasets) -> str:
    """Writes a lexicon that states the relations of the task `join`, so that the oracle can audit them."""
    relations = [
        f"{e.premise} {e.label} {e.hypothesis}"
        for data in sets.values()
        for e in data
        if e.label != "#" and str(e.premise) < str(e.hypothesis)
    ]
    return "\n".join([f"nouns: {' '.join(map(str, range(_SETS)))}", *relations, ""])
