"""Trees as arrays: a `Forest` for a data set, and a `PaddedForest` for the batches cut from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tensornli.trees import Tree

if TYPE_CHECKING:
    from jaxtyping import Bool, Int

_WIDTHS = (1, 4, 8, 16, 32, 64, 128, 256)
_ROW_OVERHEAD = 16  # Starting a row costs about as much as composing this many nodes.


@dataclass(frozen=True)
class Forest:
    """Nodes in order of height, so leaves come first and children precede their parents.

    Leaf `n` holds `words[n]`. Inner node `n` joins `left[n]` and `right[n]`, which are -1 at a leaf.
    """

    words: Int[np.ndarray, "leaves"]
    left: Int[np.ndarray, "nodes"]
    right: Int[np.ndarray, "nodes"]
    height: Int[np.ndarray, "nodes"]
    roots: Int[np.ndarray, "trees"]

    def multiplicities(self) -> Int[np.ndarray, "nodes"]:
        """How often each node occurs in the trees, which sharing would otherwise hide."""
        counts = np.bincount(self.roots, minlength=len(self.height))
        starts = np.searchsorted(self.height, np.arange(1, self.height[-1] + 2))
        for start, stop in zip(starts[-2::-1], starts[:0:-1], strict=True):
            for children in (self.left, self.right):
                np.add.at(counts, children[start:stop], counts[start:stop])
        return counts


class PaddedForest(NamedTuple):
    """The part of a forest that a batch needs, in fixed shapes.

    Slots `0 .. leaves-1` hold the words. Inner nodes follow in rows of equal width, and a row's
    children are all in earlier slots, so each row is one batched call. Padding repeats a real
    node, so it cannot produce a NaN that the data would not. Only the first `used` rows need work.
    """

    words: Int[np.ndarray, "*batches leaves"]
    left: Int[np.ndarray, "*batches rows width"]
    right: Int[np.ndarray, "*batches rows width"]
    mask: Bool[np.ndarray, "*batches rows width"]
    roots: Int[np.ndarray, "*batches trees"]
    used: Int[np.ndarray, "*batches"]


def build_forest(trees: Sequence[Tree], word_id: Callable[[str], int], share: bool = True) -> Forest:
    """Numbers the nodes of `trees`. With `share`, equal subtrees become one node.

    >>> from tensornli.trees import parse_tree
    >>> trees = [parse_tree("( not ( not a ) )"), parse_tree("( not a )")]
    >>> forest = build_forest(trees, ["not", "a"].index)
    >>> forest.height.tolist(), forest.roots.tolist(), forest.multiplicities().tolist()
    ([0, 0, 1, 2], [3, 2], [3, 2, 2, 1])
    """
    nodes: list[tuple[int, int, int, int]] = []  # Height, word, left, right.
    known: dict[tuple[int, int, int, int], int] = {}
    known_roots: dict[Tree, int] = {}

    def add(node: tuple[int, int, int, int]) -> int:
        number = known.setdefault(node, len(nodes)) if share else len(nodes)
        if number == len(nodes):
            nodes.append(node)
        return number

    def root(tree: Tree) -> int:
        if not share or tree not in known_roots:
            known_roots[tree] = tree.fold(
                lambda word: add((0, word_id(word), -1, -1)),
                lambda left, right: add((1 + max(nodes[left][0], nodes[right][0]), -1, left, right)),
            )
        return known_roots[tree]

    roots = [root(tree) for tree in trees]
    table = np.array(nodes, np.int32)
    order = np.argsort(table[:, 0], kind="stable")
    height, words, left, right = np.ascontiguousarray(table[order].T)
    renumber = np.append(np.argsort(order), -1).astype(np.int32)  # The last entry keeps -1 as -1.
    return Forest(words[height == 0], renumber[left], renumber[right], height, renumber[roots])


def bucket(size: int) -> int:
    """The next of 1, 2, 3, 4, 6, 8, 12, 16, ...: few shapes to compile, at most a third wasted."""
    power = 1 << max(size - 1, 0).bit_length()
    return 3 * power // 4 if 0 < size <= 3 * power // 4 else power


class _Levels(NamedTuple):
    """The nodes under each batch's roots, sorted by batch and node, and so by height."""

    keys: Int[np.ndarray, "found"]  # batch * nodes + node
    starts: Int[np.ndarray, "levels"]  # Where each run of one batch and one height begins.
    sizes: Int[np.ndarray, "levels"]
    inner: Bool[np.ndarray, "levels"]


def _distinct(values: Int[np.ndarray, "n"]) -> Int[np.ndarray, "m"]:
    """`np.unique` by sorting, which is several times faster than its hashing on such keys."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]


def _levels(forest: Forest, trees: Int[np.ndarray, "batches trees"]) -> _Levels:
    count = len(forest.height)
    found = [_distinct((np.arange(len(trees))[:, None] * count + forest.roots[trees]).ravel())]
    while len(found[-1]):
        node = found[-1] % count
        inner = node >= len(forest.words)
        base, node = (found[-1] - node)[inner], node[inner]
        found.append(_distinct(np.concatenate([base + forest.left[node], base + forest.right[node]])))
    keys = _distinct(np.concatenate(found))
    batch, node = np.divmod(keys, count)
    height = forest.height[node]
    starts = np.flatnonzero(np.diff(batch * count + height, prepend=-1))
    return _Levels(keys, starts, np.diff(starts, append=len(keys)), height[starts] > 0)


def choose_width(forest: Forest, trees: Int[np.ndarray, "batches trees"]) -> int:
    """The row width that makes batches like these cheapest, between padding and many small rows."""
    levels = _levels(forest, trees)
    sizes = levels.sizes[levels.inner]
    return min(_WIDTHS, key=lambda width: int(np.sum(-(-sizes // width))) * (width + _ROW_OVERHEAD))


def pad_forest(
    forest: Forest, trees: Int[np.ndarray, "batches trees"], width: int, leaves: int = 1, rows: int = 1
) -> PaddedForest:
    """Cuts one padded forest for each row of tree numbers, with no loop over batches or nodes.

    The result has room for at least `leaves` words and `rows` rows.
    """
    count, batches = len(forest.height), len(trees)
    keys, starts, sizes, inner = _levels(forest, trees)
    batch, node = np.divmod(keys, count)

    # Each level takes whole rows. A batch's first level is its leaves, which take none.
    level_rows = np.where(inner, -(-sizes // width), 0)
    rows_before = np.cumsum(level_rows) - level_rows
    first_row = rows_before - rows_before[~inner][batch[starts]]
    used = np.add.reduceat(level_rows, np.flatnonzero(~inner))
    leaves = max(leaves, min(bucket(int(sizes[~inner].max())), len(forest.words)))
    rows = max(rows, bucket(int(used.max())))
    slot = np.arange(len(keys)) + np.repeat(np.where(inner, leaves + first_row * width, 0) - starts, sizes)

    is_leaf = node < len(forest.words)
    words = np.repeat(forest.words[node[starts[~inner]]][:, None], leaves, axis=1)
    words[batch[is_leaf], slot[is_leaf]] = forest.words[node[is_leaf]]

    batch, node = batch[~is_leaf], node[~is_leaf]
    place = (batch, *np.divmod(slot[~is_leaf] - leaves, width))
    mask = np.zeros((batches, rows, width), bool)
    mask[place] = True

    def slots_of(children: Int[np.ndarray, "nodes"]) -> Int[np.ndarray, "batches rows width"]:
        table = np.zeros(mask.shape, np.int32)
        table[place] = slot[np.searchsorted(keys, batch * count + children[node])]
        return np.where(mask, table, table[:, :1, :1])

    roots = slot[np.searchsorted(keys, np.arange(batches)[:, None] * count + forest.roots[trees])]
    return PaddedForest(
        words,
        slots_of(forest.left),
        slots_of(forest.right),
        mask,
        roots.astype(np.int32),
        used.astype(np.int32),
    )
