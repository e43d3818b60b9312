"""Which seeds to train."""

import itertools
import operator
from collections.abc import Iterable

from tensornli.base.errors import InputError

_MOST_SEEDS = 100_000


def seed_list(seeds: int | Iterable[int]) -> list[int]:
    """Checks a choice of seeds, and gives their numbers.

    Args:
        seeds: How many, counting from 0, or which ones.

    Returns:
        Distinct numbers that `jax.random.key` takes.

    Examples:
        >>> seed_list(3), seed_list(range(5, 7))
        ([0, 1, 2], [5, 6])
    """
    chosen = seeds if isinstance(seeds, Iterable) else range(seeds)
    numbers = [operator.index(seed) for seed in itertools.islice(chosen, _MOST_SEEDS + 1)]
    if not 1 <= len(numbers) <= _MOST_SEEDS:
        raise InputError(f"seeds must number from 1 to {_MOST_SEEDS:,}")
    if len(set(numbers)) < len(numbers) or not all(0 <= seed < 2**32 for seed in numbers):
        raise InputError(f"seeds must be distinct numbers from 0 to {2**32 - 1}")
    return numbers
