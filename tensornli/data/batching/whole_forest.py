"""A small forest that every batch evaluates whole, level by level, in groups with a child in common."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tensornli.data.batching.batch import BatchNumber, fill_padding
from tensornli.data.batching.groups import LEFT, RIGHT, Groups, count_groups, group_by
from tensornli.trees.forest import Forest, inner_nodes_under

_MOST_LEVELS = 5  # Each level is compiled apart.
_LARGEST_GROUP = 64
# Costs were measured on a CPU, in units of one node on its own.
_MEMBER_COST = 0.2  # A group costs 1, and this for each of its places.
_ROW_COST = 1.25  # A node in a batch's own rows, which are padded and visited in a loop.


class WholeForest(NamedTuple):
    """Every node of a data set, in numbered slots. Only `roots` differs from batch to batch.

    Attributes:
        words: The word numbers, which take the first slots.
        levels: For each height, the slots of the children of its nodes, which take the next slots.
            Padding repeats a real node.
        roots: The slots of each batch's premises, and then of its hypotheses.
    """

    words: Int[np.ndarray, "leaves"]
    levels: tuple[Groups, ...]
    roots: Int[np.ndarray, "*batches trees"]

    def at(self, number: BatchNumber) -> WholeForest:
        """Gives the forest with one batch's roots."""
        return self._replace(roots=self.roots[number])


class _Grouping(NamedTuple):
    cost: float
    side: int
    size: int


def whole_forest_if_cheaper(
    forest: Forest,
    trees: Int[np.ndarray, "batches trees"],
    sample: Int[np.ndarray, "few trees"],
    grouped: bool,
) -> WholeForest | None:
    """Lays the whole forest out for these batches, unless their own nodes alone cost less to evaluate.

    Args:
        forest: The data set's trees.
        trees: The numbers of each batch's trees.
        sample: Some of those batches, from which the cost of their own nodes is estimated.
        grouped: Whether the composition function is faster on groups of nodes with a child in common.
    """
    own_cost = _ROW_COST * inner_nodes_under(forest, sample)
    if forest.height[-1] > _MOST_LEVELS or _MEMBER_COST * np.sum(forest.height > 0) > own_cost:
        return None
    by_level = [np.flatnonzero(forest.height == height) for height in range(1, forest.height[-1] + 1)]
    groupings = [_cheapest_grouping(forest, nodes, _LARGEST_GROUP if grouped else 1) for nodes in by_level]
    if sum(each.cost for each in groupings) > own_cost:
        return None

    slots = np.arange(len(forest.height), dtype=np.int32)  # A word's slot is its own number.
    next_slot = len(forest.words)
    levels = []
    for nodes, (_, side, size) in zip(by_level, groupings, strict=True):
        shared_children = forest.left if side == LEFT else forest.right
        table = group_by(shared_children[nodes], size)
        members = nodes[fill_padding(table)]
        levels.append(Groups.sharing(side, slots[forest.left[members]], slots[forest.right[members]]))
        slots[members[table >= 0]] = next_slot + np.flatnonzero(table >= 0)
        next_slot += table.size
    return WholeForest(forest.words, tuple(levels), slots[forest.roots[trees]])


def _cheapest_grouping(forest: Forest, nodes: Int[np.ndarray, "nodes"], largest: int) -> _Grouping:
    alone = _Grouping(len(nodes), RIGHT, 1)
    grouped = [
        _Grouping(count_groups(children[nodes], size) * (1 + _MEMBER_COST * size), side, size)
        for side, children in ((RIGHT, forest.right), (LEFT, forest.left))
        for size in range(2, largest + 1)
    ]
    return min([alone, *grouped], key=lambda each: each.cost)
