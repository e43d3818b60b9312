"""Pairs of formulas over `not`, `and` and `or`, after Bowman, Potts and Manning (2015)."""

import random
from collections.abc import Iterator
from itertools import count

from tensornli.base.errors import InputError
from tensornli.data.examples import Dataset, operators
from tensornli.data.splits import TEST, TRAIN, Split, lottery, make_split
from tensornli.logic.oracle import task_oracle
from tensornli.tasks.sampling import fill
from tensornli.trees.tree import Tree

VARIABLES = tuple("abcdef")
MOST_OPERATORS = 12
_VARIABLES_IN_A_PAIR = 4
_SHORT_TEST_SHARE = 0.2


def propositional(seed: int, hold_out: str, size: int, balance: float) -> dict[str, Dataset]:
    """Pairs whose longer formula has 0 to 12 operators, and where each can be true or false."""
    chance = random.Random(seed)

    def pairs() -> Iterator[tuple[Tree, Tree]]:
        for _ in count():
            variables, longest = (
                chance.sample(VARIABLES, _VARIABLES_IN_A_PAIR),
                chance.randint(0, MOST_OPERATORS),
            )
            first, second = (_formula(chance, variables, n) for n in (longest, chance.randint(0, longest)))
            yield (first, second) if chance.random() < 0.5 else (second, first)

    if hold_out.startswith("operators:"):
        split = _by_operators(hold_out.partition(":")[2], seed)
    else:
        split = make_split(hold_out, seed, (*VARIABLES, "not", "and", "or"))
    return fill(pairs(), _label, split, size, balance)


def _by_operators(limit: str, seed: int) -> Split:
    """Long pairs are all for the test, and so are some short ones, for comparison."""
    if limit not in map(str, range(2, MOST_OPERATORS + 1)):
        raise InputError(f"--hold_out=operators:N needs an N from 2 to {MOST_OPERATORS}, not {limit!r}")

    def side(*pair: Tree) -> str:
        long = max(map(operators, pair)) >= int(limit)
        return TEST if long or lottery(seed, *sorted(pair, key=str)) < _SHORT_TEST_SHARE else TRAIN

    return side


def _formula(chance: random.Random, variables: list[str], operators: int) -> Tree:
    if not operators:
        return Tree.leaf(chance.choice(variables))
    operator = chance.choice(("not", "and", "or"))
    if operator == "not":
        return Tree.pair(operator, _formula(chance, variables, operators - 1))
    on_left = chance.randrange(operators)
    left, right = (_formula(chance, variables, n) for n in (on_left, operators - 1 - on_left))
    return Tree.pair(left, Tree.pair(operator, right))


def _label(premise: Tree, hypothesis: Tree) -> str | None:
    verdict = task_oracle().decide(premise, hypothesis)
    contingent = all(len(set(values)) == 2 for values in zip(*verdict.possible, strict=True))
    return verdict.relation if contingent else None
