"""Pairs of formulas over `not`, `and` and `or`, after Bowman, Potts and Manning (2015)."""

import random
from collections.abc import Iterator

from tensornli.base.errors import InputError
from tensornli.data.examples import operators
from tensornli.data.splits import TEST, TRAIN, Split, hash_fraction, make_split
from tensornli.logic.oracle import task_oracle
from tensornli.tasks.sampling import sample_pairs
from tensornli.tasks.task import Datasets, Task
from tensornli.trees.tree import Tree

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


TASK = Task(propositional, hold_out="operators:7", size=60_000, balance=0.5, hold_out_rules=("operators:N",))
