"""Trees as arrays of fixed shape, so that one compiled program can evaluate trees of any shape.

Each node of a batch has a numbered *slot* for its vector, and equal subtrees share one. The words take the
first slots. The inner nodes follow in rows of equal width, and a node's children are always in earlier rows
(a topological order). So each row is one batched call of the composition function. For the two sentences
`( ( all pets ) walk )` and `( ( all pets ) ( not walk ) )`, in rows of width 2:

    words    slot 0: all    slot 1: pets    slot 2: walk    slot 3: not
    row 0    slot 4 = f(3, 2): not walk                     slot 5 = f(0, 1): all pets
    row 1    slot 6 = f(5, 4): the second sentence          slot 7 = f(5, 2): the first sentence

>>> from tensornli.trees.tree import parse_tree
>>> trees = [parse_tree("( ( all pets ) walk )"), parse_tree("( ( all pets ) ( not walk ) )")]
>>> forest = build_forest(trees, ["all", "pets", "walk", "not"].index)
>>> padded = pack_forests(forest, roots=forest.roots[None], width=2).at(0)
>>> padded.left.tolist(), padded.right.tolist(), padded.roots.tolist()
([[3, 0], [5, 5]], [[2, 1], [4, 2]], [7, 6])

A `Forest` has the nodes of a whole data set. A network reads either a `PaddedForest`, as above, with the
nodes of one batch, or, if the data set has few distinct nodes, a `WholeForest` with all of them.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from tensornli.trees.batch import (
    LEFT,
    RIGHT,
    BatchNumber,
    Groups,
    count_groups,
    fill_padding,
    group_by,
)
from tensornli.trees.tree import Tree

Roots = Int[np.ndarray, "batches trees"]  # Nodes of a `Forest`: the roots of each batch's trees.

_WIDTHS = (1, 4, 8, 16, 24, 32, 48, 64, 128, 256)
_MAX_LEVELS = 5  # Of a whole forest, whose levels are compiled one by one.
_MAX_GROUP = 64
_TREES_AT_ONCE = 16_384  # This bounds the memory that laying out batches takes.
_SAMPLED_BATCHES = 16  # Costs are estimated from this many.
# Costs were measured on a CPU, in units of composing one node.
_ROW_COST = 16  # Starting a row.
_EMPTY_SLOT_COST = 0.05  # Clearing a slot's memory.
_PADDED_NODE_COST = 1.25  # A node of a `PaddedForest`, with its share of the padding and of the loop.
_MEMBER_COST = 0.2  # A group costs 1, and this for each member.


class PaddedForest(NamedTuple):
    """The nodes of one batch. The node in row r and column c has the slot `leaves + r * width + c`.

    Padding repeats a real node, so it cannot produce a NaN that the data would not.
    """

    words: Int[np.ndarray, "leaves"]  # The number of the word in each leaf slot.
    left: Int[np.ndarray, "rows width"]  # The slot of each inner node's left child.
    right: Int[np.ndarray, "rows width"]
    mask: Bool[np.ndarray, "rows width"]  # False for padding.
    roots: Int[np.ndarray, "trees"]  # The slot of each tree's root.
    used: Int[np.ndarray, ""]  # The rows after this many are all padding, and need not be computed.
    tags: Int[np.ndarray, "rows width"] | None = None  # For a model whose weights differ between nodes.
    owners: Int[np.ndarray, "leaves"] | None = None  # For word senses: each word's sentence, or -1.


class WholeForest(NamedTuple):
    """Every node of a data set, with a level for each height. Only `roots` differs from batch to batch."""

    words: Int[np.ndarray, "leaves"]  # The word numbers, which take the first slots.
    levels: tuple[Groups, ...]  # The slots of the children of each level's nodes, which take the next slots.
    roots: Int[np.ndarray, "*batches trees"]

    def at(self, number: BatchNumber) -> WholeForest:
        return self._replace(roots=self.roots[number])


class PackedForests(NamedTuple):
    """The `PaddedForest`s of many batches, without their unused rows, so that one deep tree costs little."""

    words: Int[np.ndarray, "batches leaves"]
    left: Int[np.ndarray, "stored width"]  # The rows of all batches, one after another. Each has one or more.
    right: Int[np.ndarray, "stored width"]
    mask: Bool[np.ndarray, "stored width"]
    roots: Int[np.ndarray, "batches trees"]
    used: Int[np.ndarray, "batches"]
    tags: Int[np.ndarray, "stored width"] | None
    owners: Int[np.ndarray, "batches leaves"] | None
    first_row: Int[np.ndarray, "batches"]
    row_numbers: Int[np.ndarray, "rows"]  # 0, 1, 2 and so on, for as many rows as the deepest batch has.

    def at(self, number: BatchNumber) -> PaddedForest:
        """One batch's forest, whose unused rows repeat its last. The arrays may be NumPy's or JAX's."""
        used = self.used[number]
        rows = self.first_row[number] + self.row_numbers.clip(max=used - 1).clip(0)
        return PaddedForest(
            words=self.words[number],
            left=self.left[rows],
            right=self.right[rows],
            mask=self.mask[rows] & (self.row_numbers < used)[:, None],
            roots=self.roots[number],
            used=used,
            tags=None if self.tags is None else self.tags[rows],
            owners=None if self.owners is None else self.owners[number],
        )

    @property
    def sizes(self) -> tuple[int, int, int]:
        """The leaf slots of a batch, the rows that are stored, and the rows of a batch."""
        return self.words.shape[1], len(self.left), len(self.row_numbers)

    def padded(self, leaves: int, stored: int, rows: int) -> PackedForests:
        """The same forests, before they have `owners`, with larger `sizes`."""
        more = leaves - self.words.shape[1]

        def moved(slots: np.ndarray) -> np.ndarray:  # The inner nodes come after the leaves.
            return np.where(slots < self.words.shape[1], slots, slots + more)

        def longer(by_row: np.ndarray) -> np.ndarray:
            return np.pad(by_row, ((0, stored - len(by_row)), (0, 0)))

        return self._replace(
            words=np.pad(self.words, ((0, 0), (0, more)), mode="edge"),
            left=longer(moved(self.left)),
            right=longer(moved(self.right)),
            mask=longer(self.mask),
            tags=None if self.tags is None else longer(self.tags),
            roots=moved(self.roots),
            row_numbers=np.arange(rows, dtype=np.int32),
        )


def concatenate(parts: Sequence[PackedForests]) -> PackedForests:
    """The batches of all the parts, one after another."""
    leaves, _, rows = np.max([part.sizes for part in parts], axis=0).tolist()
    starts = accumulate((len(part.left) for part in parts), initial=0)
    alike = [
        part.padded(leaves, len(part.left), rows)._replace(first_row=part.first_row + start)
        for part, start in zip(parts, starts, strict=False)
    ]
    joined: list[Any] = [
        None if each[0] is None else np.concatenate(each) for each in zip(*alike, strict=True)
    ]
    return PackedForests(*joined)._replace(row_numbers=alike[0].row_numbers)


@dataclass(frozen=True)
class Forest:
    """The nodes of many trees in order of height, so leaves come first and children precede their parents."""

    words: Int[np.ndarray, "leaves"]  # The number of each leaf's word.
    left: Int[np.ndarray, "nodes"]  # The left child of each node, or -1 at a leaf.
    right: Int[np.ndarray, "nodes"]
    height: Int[np.ndarray, "nodes"]  # 0 at a leaf.
    roots: Int[np.ndarray, "trees"]
    visited: Int[np.ndarray, "occurrences"]  # If asked for: the nodes of each tree in turn, in postfix order.
    tags: Int[np.ndarray, "nodes"] | None = None  # Meaningless at a leaf.

    def multiplicities(self) -> Int[np.ndarray, "nodes"]:
        """Counts how often each node occurs in the trees."""
        counts = np.bincount(self.roots, minlength=len(self.height))
        level_starts = np.searchsorted(self.height, np.arange(1, self.height[-1] + 2))
        for start, stop in reversed(list(pairwise(level_starts))):
            for children in (self.left, self.right):
                np.add.at(counts, children[start:stop], counts[start:stop])
        return counts


def build_forest(
    trees: Sequence[Tree],
    word_id: Callable[[str], int],
    share: bool = True,
    visit: bool = False,
    tags: Callable[[Tree], Sequence[int]] | None = None,
) -> Forest:
    """Numbers the nodes of the trees. With `share`, subtrees with equal words and tags become one node.

    `visit` fills in `Forest.visited`. `tags` returns a small number for each node, in postfix order.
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


def whole_forest_if_cheaper(
    forest: Forest, roots: Roots, grouped: bool
) -> tuple[WholeForest, Int[np.ndarray, "nodes"]] | None:
    """Lays out the whole forest for these batches, unless their own nodes alone cost less to evaluate.

    It also returns each node's slot. `grouped` says whether the composition function is faster on groups of
    nodes with a child in common.
    """
    if forest.height[-1] > _MAX_LEVELS or forest.tags is not None:
        return None
    sample = _sample(roots)
    own_heights = forest.height[_nodes_under(forest, sample) % len(forest.height)]
    own_cost = _PADDED_NODE_COST * (np.count_nonzero(own_heights) / len(sample))
    if _MEMBER_COST * np.count_nonzero(forest.height) > own_cost:
        return None
    by_level = [np.flatnonzero(forest.height == height) for height in range(1, forest.height[-1] + 1)]
    groupings = [_cheapest_grouping(forest, nodes, _MAX_GROUP if grouped else 1) for nodes in by_level]
    if sum(cost for cost, _, _ in groupings) > own_cost:
        return None

    slots = np.arange(len(forest.height), dtype=np.int32)  # A leaf's slot is its own number.
    next_slot = len(forest.words)
    levels = []
    for nodes, (_, side, size) in zip(by_level, groupings, strict=True):
        shared_children = forest.left if side == LEFT else forest.right
        table = group_by(shared_children[nodes], size)
        members = nodes[fill_padding(table)]
        levels.append(Groups.sharing(side, slots[forest.left[members]], slots[forest.right[members]]))
        slots[members[table >= 0]] = next_slot + np.flatnonzero(table >= 0)
        next_slot += table.size
    return WholeForest(forest.words, tuple(levels), slots[roots]), slots


def _cheapest_grouping(forest: Forest, nodes: Int[np.ndarray, "n"], largest: int) -> tuple[float, int, int]:
    """The cost, the shared side and the size of the best groups for one level. Size 1 is no grouping."""
    groupings = [
        (count_groups(children[nodes], size) * (1 + _MEMBER_COST * size), side, size)
        for side, children in ((RIGHT, forest.right), (LEFT, forest.left))
        for size in range(2, largest + 1)
    ]
    return min([(len(nodes), RIGHT, 1), *groupings], key=lambda grouping: grouping[0])


def pack_forests(
    forest: Forest,
    roots: Roots,
    width: int = 0,
    inside: Int[np.ndarray, "batches more"] | None = None,
) -> PackedForests:
    """Lays out the nodes under each batch's roots, in rows of `width`, which by default is the cheapest.

    `inside` are more nodes under those roots, whose slots are to follow the roots' own.
    """
    width = width or _cheapest_width(forest, _sample(roots))
    wanted = roots if inside is None else np.concatenate([roots, inside], axis=1)
    chunks = np.array_split(np.arange(len(roots)), min(math.ceil(roots.size / _TREES_AT_ONCE), len(roots)))
    return concatenate([_lay_out(forest, roots[chunk], wanted[chunk], width) for chunk in chunks])


def _cheapest_width(forest: Forest, roots: Roots) -> int:
    """Wide rows waste work on padding, and narrow ones on starting many rows."""
    batch, node = np.divmod(_nodes_under(forest, roots), len(forest.height))
    levels = int(forest.height[node].max()) + 1
    sizes = np.bincount(batch * levels + forest.height[node], minlength=len(roots) * levels)
    # For each batch, the number of nodes of height 1 or more, of height 2 or more, and so on.
    at_least = np.cumsum(sizes.reshape(-1, levels)[:, :0:-1], axis=1)[:, ::-1]

    def cost(width: int) -> int:
        # The nodes of each height or more need their rows, and a chain of lower ones must come first.
        rows = np.where(at_least, np.ceil(at_least / width) + np.arange(levels - 1), 0)
        composing = int(rows.max(axis=1, initial=0).sum()) * (width + _ROW_COST)
        # Every batch has room for the deepest tree of the whole forest.
        return composing + int(_EMPTY_SLOT_COST * len(roots) * int(forest.height[-1]) * width)

    return min(_WIDTHS, key=cost)


def _lay_out(
    forest: Forest, roots: Roots, wanted: Int[np.ndarray, "batches wanted"], width: int
) -> PackedForests:
    """Packs some batches, with no loop over batches or nodes."""
    # The arrays in this part have one entry for each distinct node of each batch.
    keys = _nodes_under(forest, roots)
    batch, node = np.divmod(keys, len(forest.height))
    inner = node >= len(forest.words)
    children = np.zeros((2, len(keys)), np.int64)
    for entries, child in zip(children, (forest.left, forest.right), strict=True):
        entries[inner] = np.searchsorted(keys, (keys - node + child[node])[inner])

    # Give each entry its slot. Leaves come first in a batch, so theirs is their position in it.
    batch_starts = np.searchsorted(batch, np.arange(len(roots)))
    position = np.arange(len(keys)) - batch_starts[batch]
    row_from_last, column = _schedule(batch, inner, children, width)
    used = np.maximum.reduceat(np.where(inner, row_from_last + 1, 0), batch_starts)
    row = used[batch] - 1 - row_from_last
    leaves = int(position[~inner].max()) + 1
    slot = np.where(inner, leaves + row * width + column, position).astype(np.int32)

    # Fill the slots. Padding repeats a batch's first word, and the children of its first inner node.
    words = np.repeat(forest.words[node[batch_starts]][:, None], leaves, axis=1)
    words[batch[~inner], slot[~inner]] = forest.words[node[~inner]]
    stored = np.maximum(used, 1)
    first_row = (np.cumsum(stored) - stored).astype(np.int32)
    cells = (first_row[batch] + row)[inner], column[inner]
    mask = np.zeros((stored.sum(), width), bool)
    mask[cells] = True
    fields = {"words": words, "mask": mask, "used": used.astype(np.int32)}
    for side, entries in zip(("left", "right"), children, strict=True):
        slots = np.zeros(mask.shape, np.int32)
        slots[cells] = slot[entries[inner]]
        fields[side] = np.where(mask, slots, slots[first_row.repeat(stored), :1])
    if forest.tags is not None:
        fields["tags"] = np.zeros(mask.shape, np.int32)
        fields["tags"][cells] = forest.tags[node[inner]]
    return PackedForests(
        tags=fields.pop("tags", None),
        owners=None,
        roots=slot[np.searchsorted(keys, _keys(forest, wanted))],
        first_row=first_row,
        row_numbers=np.arange(stored.max(), dtype=np.int32),
        **fields,
    )


def _schedule(
    batch: Int[np.ndarray, "entries"],
    inner: Bool[np.ndarray, "entries"],
    children: Int[np.ndarray, "2 entries"],
    width: int,
) -> tuple[Int[np.ndarray, "entries"], Int[np.ndarray, "entries"]]:
    """Assigns each inner node its row, counted from the last, and its column.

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


def _nodes_under(forest: Forest, roots: Roots) -> Int[np.ndarray, "entries"]:
    """Finds the sorted `_keys` of the distinct nodes under each batch's roots, a level at a time."""
    levels = [_distinct(_keys(forest, roots).ravel())]
    while len(levels[-1]):
        node = levels[-1] % len(forest.height)
        inner = node >= len(forest.words)
        offset, node = (levels[-1] - node)[inner], node[inner]
        levels.append(_distinct(np.concatenate([offset + forest.left[node], offset + forest.right[node]])))
    return _distinct(np.concatenate(levels))


def _keys(forest: Forest, nodes: Int[np.ndarray, "batches n"]) -> Int[np.ndarray, "batches n"]:
    """One number for each node of each batch, which sorts by batch and then by node, so by height."""
    return np.arange(len(nodes))[:, None] * len(forest.height) + nodes


def _sample(roots: Roots) -> Int[np.ndarray, "few trees"]:
    return roots[:: math.ceil(len(roots) / _SAMPLED_BATCHES)]


def _distinct(values: Int[np.ndarray, "n"]) -> Int[np.ndarray, "m"]:
    """Does what `np.unique` does, by sorting, which is several times faster than its hashing on such keys."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]
