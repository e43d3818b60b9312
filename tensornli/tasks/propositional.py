"""Pairs of formulas over `not`, `and` and `or`, after Bowman, Potts and Manning (2015).

Relations between named sets, after Bowman, Potts and Manning (2015).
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
from tensornli.tasks.splits import TEST, TRAIN, Split, hash_fraction, make_split
from tensornli.tasks.task import Datasets, Task, sample_pairs
from tensornli.trees.examples import RELATIONS, Dataset, Example, operators
from tensornli.trees.tree import Tree

if TYPE_CHECKING:
    from jaxtyping import Bool


VARIABLES = tuple("abcdef")
OPERATORS = ("not", "and", "or")
MOST_OPERATORS = 12
_VARIABLES_IN_A_PAIR = 4
_SHORT_TEST_SHARE = 0.2


def propositional(seed: int, hold_out: str, size: int, balance: float) -> Datasets:
    """Samples pairs whose longer formula has 0 to 12 operators, and where each can be true or false."""
    if hold_out.startswith("operators:"):
        split = _split_by_operators(hold_out.removeprefix("operators:"), seed)
    else:
        split = make_split(hold_out, seed, (*VARIABLES, *OPERATORS))
    return sample_pairs(_random_pairs(random.Random(seed)), _label_if_contingent, split, size, balance)


def random_formula(rng: random.Random, variables: list[str], size: int) -> Tree:
    """Draws a formula with exactly `size` operators."""
    if not size:
        return Tree.leaf(rng.choice(variables))
    operator = rng.choice(OPERATORS)
    if operator == "not":
        return Tree.pair(operator, random_formula(rng, variables, size - 1))
    left_size = rng.randrange(size)
    left = random_formula(rng, variables, left_size)
    right = random_formula(rng, variables, size - 1 - left_size)
    return Tree.pair(left, Tree.pair(operator, right))


def _random_pairs(rng: random.Random) -> Iterator[tuple[Tree, Tree]]:
    while True:
        variables = rng.sample(VARIABLES, _VARIABLES_IN_A_PAIR)
        longer_size = rng.randint(0, MOST_OPERATORS)
        shorter_size = rng.randint(0, longer_size)
        longer = random_formula(rng, variables, longer_size)
        shorter = random_formula(rng, variables, shorter_size)
        yield (longer, shorter) if rng.random() < 0.5 else (shorter, longer)


def _split_by_operators(limit: str, seed: int) -> Split:
    """Long pairs are all for the test, and so are some short ones, for comparison."""
    if limit not in map(str, range(2, MOST_OPERATORS + 1)):
        raise InputError(f"--hold_out=operators:N needs an N from 2 to {MOST_OPERATORS}, not {limit!r}")

    def side(*pair: Tree) -> str:
        long = max(map(operators, pair)) >= int(limit)
        return TEST if long or hash_fraction(seed, *sorted(pair, key=str)) < _SHORT_TEST_SHARE else TRAIN

    return side


def _label_if_contingent(premise: Tree, hypothesis: Tree) -> str | None:
    """Gives `None` if either side is a tautology or a contradiction."""
    verdict = task_oracle().decide(premise, hypothesis)
    return None if verdict.constant_sides else verdict.relation


PROPOSITIONAL = Task(
    propositional, hold_out="operators:7", size=60_000, balance=0.5, hold_out_rules=("operators:N",)
)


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


JOIN = Task(join, extra_files={"sets.lexicon": as_lexicon})
