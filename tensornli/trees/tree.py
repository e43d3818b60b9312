"""Binary trees over words. Nothing here recurses."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.trees.brackets import read_brackets
from tensornli.trees.drawing import draw_tree

T = TypeVar("T")


@dataclass(frozen=True, slots=True, repr=False)
class Tree:
    """A binary tree, made by `parse_tree`, `Tree.leaf` or `Tree.pair`.

    It is stored flat, in postfix order, with `None` for "join the last two". So comparing,
    hashing, copying and freeing a tree work at any depth. A Penn tree also has `tags`: the
    category of each node, in the same order.

    >>> tree = parse_tree("((all pets) walk)")
    >>> print(tree)
    ( ( all pets ) walk )
    >>> tree.words, tree.depth
    (('all', 'pets', 'walk'), 2)
    """

    postfix: tuple[str | None, ...]
    tags: tuple[str, ...] = ()

    @staticmethod
    def leaf(word: str) -> Tree:
        """The tree of one word."""
        return Tree((word,))

    @staticmethod
    def pair(left: Tree | str, right: Tree | str) -> Tree:
        """The tree with these two children."""
        first, second = ((child,) if isinstance(child, str) else child.postfix for child in (left, right))
        return Tree((*first, *second, None))

    @staticmethod
    def over(words: Sequence[str], gaps: Sequence[Any]) -> Tree:
        """The tree that splits `words` at the gap of least rank, and each side likewise.

        >>> print(Tree.over("abcd", [1, 0, 1]))
        ( ( a b ) ( c d ) )
        """
        postfix: list[str | None] = [words[0]]
        waiting: list[Any] = []
        for rank, word in zip(gaps, words[1:], strict=True):
            while waiting and waiting[-1] > rank:
                waiting.pop()
                postfix.append(None)
            waiting.append(rank)
            postfix.append(word)
        return Tree((*postfix, *[None] * len(waiting)))

    def fold(self, leaf: Callable[[str], T], node: Callable[[T, T], T]) -> T:
        """Computes bottom-up: `leaf(word)` at each word and `node(left, right)` above."""
        stack: list[T] = []
        for item in self.postfix:
            if item is None:
                right = stack.pop()
                stack[-1] = node(stack[-1], right)
            else:
                stack.append(leaf(item))
        return stack[0]

    @property
    def words(self) -> tuple[str, ...]:
        """The leaves, left to right."""
        return tuple(item for item in self.postfix if item is not None)

    @property
    def children(self) -> tuple[Tree, ...]:
        """The left and the right subtree; nothing for a word."""
        missing = 1  # Going backwards, how many subtrees must still end before the right child is whole.
        for start in range(len(self.postfix) - 2, 0, -1):
            missing += 1 if self.postfix[start] is None else -1
            if not missing:
                return self._part(0, start), self._part(start, -1)
        return ()

    @property
    def depth(self) -> int:
        """The number of brackets around the deepest word."""
        return self.fold(lambda _: 0, lambda left, right: 1 + max(left, right))

    def tokens(self, brackets: bool = False) -> list[str]:
        """The sentence as a sequence, with or without its brackets."""
        if not brackets:
            return list(self.words)
        backwards: list[str] = []
        missing: list[int] = []  # For each open node, how many children are still to come.
        for item in reversed(self.postfix):
            if item is None:
                backwards.append(")")
                missing.append(2)
                continue
            backwards.append(item)
            while missing and missing[-1] == 1:
                backwards.append("(")
                missing.pop()
            if missing:
                missing[-1] = 1
        return backwards[::-1]

    def substitute(self, replacements: Mapping[str, Tree]) -> Tree:
        """This tree with some words replaced by trees."""
        postfix: list[str | None] = []
        for item in self.postfix:
            postfix += replacements[item].postfix if item and item in replacements else (item,)
        return Tree(tuple(postfix), self.tags if len(postfix) == len(self.tags) else ())

    def subtrees(self) -> list[Tree]:
        """Every word and phrase, children before their parents."""
        found: list[Tree] = []
        starts: list[int] = []
        for end, item in enumerate(self.postfix):
            if item is None:
                starts.pop()
            else:
                starts.append(end)
            found.append(self._part(starts[-1], end + 1))
        return found

    def written(self, tags: Sequence[str] = ()) -> str:
        """Text that `parse_tree` reads back: Penn's notation if there are tags, these or the tree's own."""
        tags = tags or self.tags
        if not tags:
            return str(self)
        leaves = [tag for tag, item in zip(tags, self.postfix, strict=True) if item is not None]
        phrases = [tag for tag, item in zip(tags, self.postfix, strict=True) if item is None]
        backwards, enclosing = [], []
        for token in reversed(self.tokens(brackets=True)):
            if token == ")":
                enclosing.append(phrases.pop())
                backwards.append(")")
            else:
                backwards.append(f" ({enclosing.pop()}" if token == "(" else f" ({leaves.pop()} {token})")
        return "".join(reversed(backwards))[1:]

    def _part(self, start: int, stop: int) -> Tree:
        return Tree(self.postfix[start:stop], self.tags[start:stop])

    def _repr_svg_(self) -> str | None:
        return draw_tree(self.postfix, self.tags)

    def __str__(self) -> str:
        return " ".join(self.tokens(brackets=True))

    def __repr__(self) -> str:
        return f"parse_tree({self.written()!r})"


NOTHING = Tree(())
"""Stands for the second sentence of an example that has only one."""


@explains_wrong_arguments
def parse_tree(text: str, tagged: bool | None = None) -> Tree:
    """Reads `( ( all pets ) walk )`, a single word, or a Penn tree, whose categories become `tags`.

    Spaces around brackets are optional, and so is the outermost pair of brackets around two
    children, if one of them is bracketed. Brackets around a single child are dropped, and three or
    more children branch to the right. `tagged` says whether each bracket opens with a category;
    by default that is told from the text.

    >>> tree = parse_tree("(ROOT (NP (DT the) (JJ old) (NN mule)))")
    >>> print(tree, tree.tags)
    ( the ( old mule ) ) ('DT', 'JJ', 'NN', '@NP', 'NP')
    """
    return Tree(*read_brackets(text, tagged))
