"""Trees as arrays: a `Forest` for a data set, and a `PaddedForest` for the batches cut from it."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from tensornli.trees.tree import Tree

_WIDTHS = (1, 4, 8, 16, 24, 32, 48, 64, 128, 256)
_ROW_OVERHEAD = 16  # Starting a row costs about as much as composing this many nodes.
_EMPTY_SLOT = 0.05  # Clearing a slot's memory costs about this share of composing a node.


@dataclass(frozen=True)
class Forest:
    """The nodes of many trees in order of height, so leaves come first and children precede their parents.

    Attributes:
        words: The number of each leaf's word.
        left: The left child of each node, or -1 at a leaf.
        right: The right child, likewise.
        height: The height of each node, which is 0 at a leaf.
        roots: The root of each tree.
        visited: Every node of every tree, tree after tree, in postfix order. Empty unless asked for.
        tags: If asked for, the tag of each inner node. The entries of leaves are not tags.
    """

    words: Int[np.ndarray, "leaves"]
    left: Int[np.ndarray, "nodes"]
    right: Int[np.ndarray, "nodes"]
    height: Int[np.ndarray, "nodes"]
    roots: Int[np.ndarray, "trees"]
    visited: Int[np.ndarray, "occurrences"]
    tags: Int[np.ndarray, "nodes"] | None = None

    def multiplicities(self) -> Int[np.ndarray, "nodes"]:
        """Counts how often each node occurs in the trees, which sharing would otherwise hide."""
        counts = np.bincount(self.roots, minlength=len(self.height))
        level_starts = np.searchsorted(self.height, np.arange(1, self.height[-1] + 2))
        for start, stop in reversed(list(pairwise(level_starts))):
            for children in (self.left, self.right):
                np.add.at(counts, children[start:stop], counts[start:stop])
        return counts


class PaddedForest(NamedTuple):
    """The part of a forest that a batch needs, in fixed shapes.

    Slots `0 .. leaves-1` hold the words. Inner nodes follow in rows of equal width, and a row's
    children are all in earlier slots, so each row is one batched call. Padding repeats a real
    node, so it cannot produce a NaN that the data would not.

    Attributes:
        words: The number of the word in each leaf slot.
        left: The slot of each inner node's left child.
        right: The slot of its right child.
        mask: Which inner nodes are real, and not padding.
        roots: The slot of each tree's root.
        used: How many of the rows need work.
        tags: If asked for, the tag of each inner node.
        owners: If asked for, a number for each word's sentence, with -1 for padding.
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
    """Numbers the nodes of some trees, and stores them as arrays.

    Args:
        trees: The trees.
        word_id: Gives the number of a word.
        share: Whether equal subtrees become one node.
        visit: Whether to fill in `Forest.visited`.
        tags: Gives a small number for each node of a tree, in postfix order. Subtrees with
            different tags are not equal.

    Returns:
        The forest, with a root for each of `trees`.

    Examples:
        >>> from tensornli.trees.tree import parse_tree
        >>> trees = [parse_tree("( not ( not a ) )"), parse_tree("( not a )")]
        >>> forest = build_forest(trees, ["not", "a"].index)
        >>> forest.height.tolist(), forest.roots.tolist(), forest.multiplicities().tolist()
        ([0, 0, 1, 2], [3, 2], [3, 2, 2, 1])
    """
    # A corpus has millions of nodes, so each is four entries of a flat array, and its key one integer.
    table = array("i")  # Height, word or tag, left and right.
    visited = array("i")
    pending_tags: list[int] = []  # Of the inner nodes still to be joined in this tree, the next one last.
    known_nodes: dict[int, int] = {}
    known_roots: dict[Tree, int] = {}

    def add(key: int, *node: int) -> int:
        new_number = len(table) // 4
        number = known_nodes.setdefault(key, new_number) if share else new_number
        if number == new_number:
            table.extend(node)
        if visit:
            visited.append(number)
        return number

    def leaf(word: str) -> int:
        number = word_id(word)
        return add(-1 - number, 0, number, -1, -1)  # Only the keys of leaves are negative.

    def join(left: int, right: int) -> int:
        tag = pending_tags.pop() if pending_tags else 0
        height = 1 + max(table[4 * left], table[4 * right])
        return add(tag << 64 | left << 32 | right, height, tag, left, right)

    def root(tree: Tree) -> int:
        if visit or not share or tree not in known_roots:
            if tags:
                inner_tags = [tag for tag, item in zip(tags(tree), tree.postfix, strict=True) if item is None]
                pending_tags[:] = reversed(inner_tags)
            known_roots[tree] = tree.fold(leaf, join)
        return known_roots[tree]

    roots = [root(tree) for tree in trees]
    known_nodes.clear()  # Frees its memory before the arrays are copied.
    nodes = np.frombuffer(table, np.int32).reshape(-1, 4)
    order = np.argsort(nodes[:, 0], kind="stable")
    height, word_or_tag, left, right = np.ascontiguousarray(nodes[order].T)
    renumber = np.append(np.argsort(order), -1).astype(np.int32)  # The last entry keeps -1 as -1.
    return Forest(
        words=word_or_tag[height == 0],
        left=renumber[left],
        right=renumber[right],
        height=height,
        roots=renumber[roots],
        visited=renumber[np.array(visited, np.int32)],
        tags=word_or_tag if tags else None,
    )


def bucket(size: int) -> int:
    """Rounds up to one of 1, 2, 3, 4, 6, 8, 12, 16, ...: few shapes to compile, at most a third wasted."""
    power = 1 << max(size - 1, 0).bit_length()
    three_quarters = 3 * power // 4
    return three_quarters if 0 < size <= three_quarters else power


def choose_width(forest: Forest, trees: Int[np.ndarray, "batches trees"]) -> int:
    """Chooses the row width that makes batches like these cheapest, between padding and many small rows."""
    batch, node = np.divmod(_nodes_under(forest, trees), len(forest.height))
    levels = int(forest.height[node].max()) + 1
    sizes = np.bincount(batch * levels + forest.height[node], minlength=len(trees) * levels)
    # For each batch, the number of nodes of height 1 or more, of height 2 or more, and so on.
    at_least = np.cumsum(sizes.reshape(-1, levels)[:, :0:-1], axis=1)[:, ::-1]

    def cost(width: int) -> int:
        # The nodes of each height or more need their rows, and a chain of lower ones must come first.
        rows = np.where(at_least, np.ceil(at_least / width) + np.arange(levels - 1), 0)
        composing = int(rows.max(axis=1, initial=0).sum()) * (width + _ROW_OVERHEAD)
        # Every batch has room for the deepest tree of the whole forest.
        return composing + int(_EMPTY_SLOT * len(trees) * int(forest.height[-1]) * width)

    return min(_WIDTHS, key=cost)


def inner_nodes_under(forest: Forest, trees: Int[np.ndarray, "batches trees"]) -> float:
    """Counts the distinct inner nodes that these batches have, on average."""
    node = _nodes_under(forest, trees) % len(forest.height)
    return float(np.count_nonzero(node >= len(forest.words)) / len(trees))


def pad_forest(
    forest: Forest,
    trees: Int[np.ndarray, "batches trees"],
    width: int,
    leaves: int = 1,
    rows: int = 1,
    inside: Int[np.ndarray, "batches more"] | None = None,
) -> PaddedForest:
    """Cuts a padded forest for each batch, with no loop over batches or nodes.

    Args:
        forest: All the trees.
        trees: The numbers of the trees in each batch.
        width: How many inner nodes a row holds.
        leaves: The least number of leaf slots.
        rows: The least number of rows.
        inside: More nodes whose slots are wanted, which must lie under each batch's trees. In
            `PaddedForest.roots` they follow the roots.

    Returns:
        The batches, stacked along the first axis of each array.
    """
    # The arrays in this part have one entry for each distinct node of each batch.
    batches, keys = len(trees), _nodes_under(forest, trees)
    batch, node = np.divmod(keys, len(forest.height))
    inner = node >= len(forest.words)
    children = np.zeros((2, len(keys)), np.int64)
    for entries, child in zip(children, (forest.left, forest.right), strict=True):
        entries[inner] = np.searchsorted(keys, (keys - node + child[node])[inner])

    # Give each entry its slot. Leaves come first in a batch, so theirs is their position in it.
    batch_starts = np.searchsorted(batch, np.arange(batches))
    position = np.arange(len(keys)) - batch_starts[batch]
    row_from_last, column = _schedule(batch, inner, children, width)
    used = np.maximum.reduceat(np.where(inner, row_from_last + 1, 0), batch_starts)
    row = used[batch] - 1 - row_from_last
    leaves = max(leaves, min(bucket(int(position[~inner].max()) + 1), len(forest.words)))
    rows = max(rows, bucket(int(used.max())))
    slot = np.where(inner, leaves + row * width + column, position).astype(np.int32)

    # Fill the slots. Padding repeats a batch's first word, and its first inner node.
    words = np.repeat(forest.words[node[batch_starts]][:, None], leaves, axis=1)
    words[batch[~inner], slot[~inner]] = forest.words[node[~inner]]
    flat_index = ((batch * rows + row) * width + column)[inner]
    mask = np.zeros((batches, rows, width), bool)
    mask.reshape(-1)[flat_index] = True
    child_slots = np.zeros((2, *mask.shape), np.int32)
    child_slots.reshape(2, -1)[:, flat_index] = slot[children[:, inner]]
    left, right = np.where(mask, child_slots, child_slots[..., :1, :1])
    tags = None
    if forest.tags is not None:
        tags = np.zeros(mask.shape, np.int32)
        tags.reshape(-1)[flat_index] = forest.tags[node[inner]]

    wanted = forest.roots[trees] if inside is None else np.concatenate([forest.roots[trees], inside], axis=1)
    roots = slot[np.searchsorted(keys, _keys(forest, wanted))]
    return PaddedForest(words, left, right, mask, roots, used.astype(np.int32), tags)


def _keys(forest: Forest, nodes: Int[np.ndarray, "batches n"]) -> Int[np.ndarray, "batches n"]:
    """Gives each node of each batch one number, which sorts by batch and then by node, so by height."""
    return np.arange(len(nodes))[:, None] * len(forest.height) + nodes


def _nodes_under(forest: Forest, trees: Int[np.ndarray, "batches trees"]) -> Int[np.ndarray, "entries"]:
    """Finds the sorted keys of the distinct nodes under each batch's roots, a level at a time."""
    levels = [_distinct(_keys(forest, forest.roots[trees]).ravel())]
    while len(levels[-1]):
        node = levels[-1] % len(forest.height)
        inner = node >= len(forest.words)
        offset, node = (levels[-1] - node)[inner], node[inner]
        levels.append(_distinct(np.concatenate([offset + forest.left[node], offset + forest.right[node]])))
    return _distinct(np.concatenate(levels))


def _schedule(
    batch: Int[np.ndarray, "entries"],
    inner: Bool[np.ndarray, "entries"],
    children: Int[np.ndarray, "2 entries"],
    width: int,
) -> tuple[Int[np.ndarray, "entries"], Int[np.ndarray, "entries"]]:
    """Gives each inner node its row, counted from the last, and its column.

    Rows are filled from the roots down, with the highest nodes whose parents are all placed (Hu's
    rule). So small trees fill the gaps beside deep ones, where whole levels would leave padding.
    """
    unplaced_parents = np.bincount(children[:, inner].ravel(), minlength=len(batch))
    rows, columns = np.zeros((2, len(batch)), np.int64)
    ready, row = np.flatnonzero(inner & (unplaced_parents == 0)), 0
    while len(ready):
        # `ready` is sorted by batch and height, so a node's distance from its batch's end is its rank.
        ready_batch = batch[ready]
        rank = np.cumsum(np.bincount(ready_batch))[ready_batch] - 1 - np.arange(len(ready))
        fits = rank < width
        placed = ready[fits]
        rows[placed], columns[placed] = row, rank[fits]
        below = children[:, placed].ravel()
        np.subtract.at(unplaced_parents, below, 1)
        newly_ready = below[inner[below] & (unplaced_parents[below] == 0)]
        ready = _distinct(np.concatenate([ready[~fits], newly_ready]))
        row += 1
    return rows, columns


def _distinct(values: Int[np.ndarray, "n"]) -> Int[np.ndarray, "m"]:
    """Does what `np.unique` does, by sorting, which is several times faster than its hashing on such keys."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]
