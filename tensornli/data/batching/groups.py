"""Groups of pairs that have one operand in common.

In xᵀVy the matrix Vy depends on y alone. So a group with one y needs one contraction of the
tensor, and then only a product with that matrix for each member. The same holds for x.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

LEFT, RIGHT = 0, 1


class Groups(NamedTuple):
    """Where the two operands are, with a row for each group. The shared operand has only one column."""

    left: Int[np.ndarray, "groups #members"]
    right: Int[np.ndarray, "groups #members"]

    @classmethod
    def sharing(
        cls, side: int, left: Int[np.ndarray, "groups members"], right: Int[np.ndarray, "groups members"]
    ) -> Groups:
        """Makes the groups, given that the operand on this side is the same all along each row."""
        return cls(left[:, :1], right) if side == LEFT else cls(left, right[:, :1])


def count_groups(keys: Int[np.ndarray, "n"], size: int) -> int:
    """Counts the rows that `group_by` gives."""
    return int(np.ceil(np.unique(keys, return_counts=True)[1] / size).sum())


def group_by(keys: Int[np.ndarray, "n"], size: int) -> Int[np.ndarray, "groups size"]:
    """Arranges the places of `keys` in rows whose keys are equal. A row that is not full ends in -1.

    >>> group_by(np.array([5, 3, 5, 5]), 2).tolist()
    [[1, -1], [0, 2], [3, -1]]
    """
    order = np.argsort(keys, kind="stable")
    rank_among_equals = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    column = rank_among_equals % size
    row = np.cumsum(column == 0) - 1
    table = np.full((row[-1] + 1, size), -1)
    table[row, column] = order
    return table
