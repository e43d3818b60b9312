"""Ways to hold data out."""

import numpy as np

from tensornli.data.examples import Dataset
from tensornli.errors import InputError


def hold_out_pairs(data: Dataset, share: float) -> tuple[Dataset, Dataset]:
    """Splits off a validation set of random pairs, the same for every seed.

    Holding out whole sentences would also drop every pair that mixes the two parts.
    """
    if len(data) < 2:
        raise InputError(f"{data.name}: one pair cannot be split into training and validation; give --valid")
    order = np.random.default_rng(0).permutation(len(data))
    held = min(max(round(share * len(data)), 1), len(data) - 1)
    return data.select(np.sort(order[held:])), data.select(np.sort(order[:held]))


def hold_out_sentences(data: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Splits the sentences at random, and drops the pairs that have one on each side."""
    order = np.random.default_rng(seed).permutation(len(data.sentences))
    held = {data.sentences[index] for index in order[: round(share * len(order))]}
    sides = [(example.premise in held) + (example.hypothesis in held) for example in data]
    train, test = (data.select(n for n, side in enumerate(sides) if side == wanted) for wanted in (0, 2))
    return train, test
