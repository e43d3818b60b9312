"""Trees as arrays: a `Forest` for a data set, and a `PaddedForest` for the batches cut from it."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tensornli.trees.tree import Tree

if TYPE_CHECKING:
    from jaxtyping import Bool, Int

_WIDTHS = (1, 4, 8, 16, 24, 32, 48, 64, 128, 256)
_ROW_OVERHEAD = 16  # Starting a row costs about as much as composing this many nodes.
_EMPTY_SLOT = 0.05  # Clearing a slot's memory costs about this share of composing a node.


@dataclass(frozen=True)
class Forest:
    """Nodes in order of height, so leaves come first and children precede their parents.

    Leaf `n` holds `words[n]`. Inner node `n` joins `left[n]` and `right[n]`, which are -1 at a leaf.
    If it was asked for, `visited` has every node of every tree, tree after tree, in postfix order.
    """

    words: Int[np.ndarray, "leaves"]
    left: Int[np.ndarray, "nodes"]
    right: Int[np.ndarray, "nodes"]
    height: Int[np.ndarray, "nodes"]
    roots: Int[np.ndarray, "trees"]
    visited: Int[np.ndarray, "occurrences"]
    tags: Int[np.ndarray, "nodes"] | None = None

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

    If they were asked for, `tags` has the kind of each inner node, and `owners` a number for each
    word's sentence, with -1 for padding.
    """

    words: Int[np.ndarray, "*batches leaves"]
    left: Int[np.ndarray, "*batches rows width"]
    right: Int[np.ndarray, "*batches rows width"]
    mask: Bool[np.ndarray, "*batches rows width"]
    roots: Int[np.ndarray, "*batches trees"]
    used: Int[np.ndarray, "*batches"]
    tags: Int[np.ndarray, "*batches rows width"] | None = None
    owners: Int[np.ndarray, "*batches leaves"] | None = None


def build_forest(
    trees: Sequence[Tree],
    word_id: Callable[[str], int],
    share: bool = True,
    visit: bool = False,
    tags: Callable[[Tree], Sequence[int]] | None = None,
) -> Forest:
    """Numbers the nodes of `trees`. With `share`, equal subtrees become one node.

    `tags` gives a small number for each node of a tree, in postfix order. It counts for equality.

    >>> from tensornli.trees.tree import parse_tree
    >>> trees = [parse_tree("( not ( not a ) )"), parse_tree("( not a )")]
    >>> forest = build_forest(trees, ["not", "a"].index)
    >>> forest.height.tolist(), forest.roots.tolist(), forest.multiplicities().tolist()
    ([0, 0, 1, 2], [3, 2], [3, 2, 2, 1])
    """
    table = array("i")  # Height, word or tag, left and right of each node; a corpus has millions.
    visited = array("i")
    coming: list[int] = []  # The tags of the inner nodes still to be joined in this tree, the next one last.
    known: dict[int, int] = {}
    known_roots: dict[Tree, int] = {}

    def add(key: int, *node: int) -> int:
        number = known.setdefault(key, len(table) // 4) if share else len(table) // 4
        if 4 * number == len(table):
            table.extend(node)
        if visit:
            visited.append(number)
        return number

    def leaf(word: str) -> int:
        return add(~(number := word_id(word)), 0, number, -1, -1)

    def join(left: int, right: int) -> int:
        tag = coming.pop() if coming else 0
        return add(
            tag << 64 | left << 32 | right, 1 + max(table[4 * left], table[4 * right]), tag, left, right
        )

    def root(tree: Tree) -> int:
        if visit or not share or tree not in known_roots:
            if tags:
                coming[:] = [tag for tag, item in zip(tags(tree), tree.postfix, strict=True) if item is None][
                    ::-1
                ]
            known_roots[tree] = tree.fold(leaf, join)
        return known_roots[tree]

    roots = [root(tree) for tree in trees]
    known.clear()
    nodes = np.frombuffer(table, np.int32).reshape(-1, 4)
    order = np.argsort(nodes[:, 0], kind="stable")
    height, words, left, right = np.ascontiguousarray(nodes[order].T)
    renumber = np.append(np.argsort(order), -1).astype(np.int32)  # The last entry keeps -1 as -1.
    occurrences = renumber[np.array(visited, np.int32)]
    return Forest(
        words[height == 0],
        renumber[left],
        renumber[right],
        height,
        renumber[roots],
        occurrences,
        words if tags else None,
    )


def bucket(size: int) -> int:
    """The next of 1, 2, 3, 4, 6, 8, 12, 16, ...: few shapes to compile, at most a third wasted."""
    power = 1 << max(size - 1, 0).bit_length()
    return 3 * power // 4 if 0 < size <= 3 * power // 4 else power


def _distinct(values: Int[np.ndarray, "n"]) -> Int[np.ndarray, "m"]:
    """`np.unique` by sorting, which is several times faster than its hashing on such keys."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]


def _reach(forest: Forest, trees: Int[np.ndarray, "batches trees"]) -> Int[np.ndarray, "found"]:
    """The nodes under each batch's roots, as `batch * nodes + node`: so by batch, and then by height."""
    count = len(forest.height)
    found = [_distinct((np.arange(len(trees))[:, None] * count + forest.roots[trees]).ravel())]
    while len(found[-1]):
        node = found[-1] % count
        inner = node >= len(forest.words)
        base, node = (found[-1] - node)[inner], node[inner]
        found.append(_distinct(np.concatenate([base + forest.left[node], base + forest.right[node]])))
    return _distinct(np.concatenate(found))


def choose_width(forest: Forest, trees: Int[np.ndarray, "batches trees"]) -> int:
    """The row width that makes batches like these cheapest, between padding and many small rows."""
    batch, node = np.divmod(_reach(forest, trees), len(forest.height))
    levels = int(forest.height[node].max()) + 1
    sizes = np.bincount(batch * levels + forest.height[node], minlength=len(trees) * levels)
    at_least = np.cumsum(sizes.reshape(-1, levels)[:, :0:-1], axis=1)[:, ::-1]

    def cost(width: int) -> int:
        # The nodes of each height or more need their rows, and a chain of lower ones must come first.
        rows = np.where(at_least, -(-at_least // width) + np.arange(levels - 1), 0)
        composing = int(rows.max(axis=1, initial=0).sum()) * (width + _ROW_OVERHEAD)
        # Every batch has room for the deepest tree of the whole forest.
        return composing + int(_EMPTY_SLOT * len(trees) * int(forest.height[-1]) * width)

    return min(_WIDTHS, key=cost)


def inner_nodes_under(forest: Forest, trees: Int[np.ndarray, "batches trees"]) -> float:
    """How many distinct inner nodes such a batch has, on average."""
    return float(np.sum(_reach(forest, trees) % len(forest.height) >= len(forest.words)) / len(trees))


def _schedule(
    batch: Int[np.ndarray, "found"],
    inner: Bool[np.ndarray, "found"],
    children: Int[np.ndarray, "2 found"],
    width: int,
) -> tuple[Int[np.ndarray, "found"], Int[np.ndarray, "found"]]:
    """Each inner node's row, counted from the last, and its column.

    Rows are filled from the roots down, with the highest nodes whose parents are all placed (Hu's
    rule). So small trees fill the gaps beside deep ones, where whole levels would leave padding.
    """
    parents = np.bincount(children[:, inner].ravel(), minlength=len(batch))
    rows, columns = np.zeros((2, len(batch)), np.int64)
    ready, row = np.flatnonzero(inner & (parents == 0)), 0
    while len(ready):
        own = batch[ready]
        rank = np.cumsum(np.bincount(own))[own] - 1 - np.arange(len(ready))
        fits = rank < width
        placed = ready[fits]
        rows[placed], columns[placed] = row, rank[fits]
        below = children[:, placed].ravel()
        np.subtract.at(parents, below, 1)
        ready, row = (
            _distinct(np.concatenate([ready[~fits], below[inner[below] & (parents[below] == 0)]])),
            row + 1,
        )
    return rows, columns


def pad_forest(
    forest: Forest,
    trees: Int[np.ndarray, "batches trees"],
    width: int,
    leaves: int = 1,
    rows: int = 1,
    inside: Int[np.ndarray, "batches more"] | None = None,
) -> PaddedForest:
    """Cuts one padded forest for each row of tree numbers, with no loop over batches or nodes.

    The result has room for at least `leaves` words and `rows` rows. The slots of the nodes
    `inside`, which must lie under each batch's trees, follow those of its roots.
    """
    count, batches, keys = len(forest.height), len(trees), _reach(forest, trees)
    batch, node = np.divmod(keys, count)
    inner, starts = node >= len(forest.words), np.searchsorted(batch, np.arange(batches))
    children = np.zeros((2, len(keys)), np.int64)
    for found, side in zip(children, (forest.left, forest.right), strict=True):
        found[inner] = np.searchsorted(keys, (keys - node + side[node])[inner])

    from_last, column = _schedule(batch, inner, children, width)
    used = np.maximum.reduceat(from_last + inner, starts)
    row, position = used[batch] - 1 - from_last, np.arange(len(keys)) - starts[batch]
    leaves = max(leaves, min(bucket(int(position[~inner].max()) + 1), len(forest.words)))
    rows = max(rows, bucket(int(used.max())))
    slot = np.where(inner, leaves + row * width + column, position).astype(np.int32)

    words = np.repeat(forest.words[node[starts]][:, None], leaves, axis=1)
    words[batch[~inner], slot[~inner]] = forest.words[node[~inner]]
    place = ((batch * rows + row) * width + column)[inner]
    mask, tables = np.zeros((batches, rows, width), bool), np.zeros((2, batches, rows, width), np.int32)
    mask.reshape(-1)[place] = True
    tables.reshape(2, -1)[:, place] = slot[children[:, inner]]
    left, right = np.where(mask, tables, tables[..., :1, :1])
    wanted = forest.roots[trees] if inside is None else np.concatenate([forest.roots[trees], inside], axis=1)
    roots = slot[np.searchsorted(keys, np.arange(batches)[:, None] * count + wanted)]
    tags = None
    if forest.tags is not None:
        tags = np.zeros(mask.shape, np.int32)
        tags.reshape(-1)[place] = forest.tags[node[inner]]
    return PaddedForest(words, left, right, mask, roots, used.astype(np.int32), tags)
