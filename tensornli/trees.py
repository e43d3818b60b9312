"""Binary trees over words, and their bracket notation. Nothing here recurses."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from tensornli.drawing import draw_tree
from tensornli.errors import InputError

T = TypeVar("T")

_TOKEN = re.compile(r"[()]|[^()\s]+")


@dataclass(frozen=True, slots=True, repr=False)
class Tree:
    """A binary tree, made by `parse_tree`, `Tree.leaf` or `Tree.pair`.

    It is stored flat, in postfix order, with `None` for "join the last two". So comparing,
    hashing, copying and freeing a tree work at any depth.

    >>> tree = parse_tree("((all pets) walk)")
    >>> print(tree)
    ( ( all pets ) walk )
    >>> tree.words, tree.depth
    (('all', 'pets', 'walk'), 2)
    """

    postfix: tuple[str | None, ...]

    @staticmethod
    def leaf(word: str) -> Tree:
        """The tree of one word."""
        return Tree((word,))

    @staticmethod
    def pair(left: Tree | str, right: Tree | str) -> Tree:
        """The tree with these two children."""
        first, second = ((child,) if isinstance(child, str) else child.postfix for child in (left, right))
        return Tree((*first, *second, None))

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
                return Tree(self.postfix[:start]), Tree(self.postfix[start:-1])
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
        return Tree(tuple(postfix))

    def subtrees(self) -> list[Tree]:
        """Every word and phrase, children before their parents."""
        found: list[Tree] = []
        starts: list[int] = []
        for end, item in enumerate(self.postfix):
            if item is None:
                starts.pop()
            else:
                starts.append(end)
            found.append(Tree(self.postfix[starts[-1] : end + 1]))
        return found

    def _repr_svg_(self) -> str | None:
        return draw_tree(self.postfix)

    def __str__(self) -> str:
        return " ".join(self.tokens(brackets=True))

    def __repr__(self) -> str:
        return f"parse_tree({str(self)!r})"


def parse_tree(text: str) -> Tree:
    """Reads `( ( all pets ) walk )`, or a single word.

    Spaces around brackets are optional, and so is the outermost pair of brackets around two
    children, if one of them is bracketed. Brackets around a single child are dropped.
    """
    postfix: list[str | None] = []
    children = 0
    enclosing: list[tuple[int, int]] = []  # For each open bracket: its column, and its elder siblings.
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token == "(":
            enclosing.append((match.start() + 1, children))
            children = 0
        elif token == ")":
            if not enclosing:
                raise InputError(f"unbalanced brackets: ')' at character {match.start() + 1} closes nothing")
            column, siblings = enclosing.pop()
            if children not in (1, 2):
                raise _shape_error(text, f"the bracket at character {column} holds {children} children")
            if children == 2:
                postfix.append(None)
            children = siblings + 1
        else:
            postfix.append(sys.intern(token))
            children += 1
    if enclosing:
        raise InputError(f"unbalanced brackets: '(' at character {enclosing[-1][0]} is never closed")
    if not children:
        raise InputError("it is empty")
    if children == 2 and "(" in text:
        postfix.append(None)
    elif children > 1:
        raise _shape_error(text, f"{children} words or phrases have no bracket around them")
    return Tree(tuple(postfix))


def _shape_error(text: str, problem: str) -> InputError:
    """A missing bracket shows first as a node of the wrong size: name the real cause."""
    opened, closed = text.count("("), text.count(")")
    if opened != closed:
        return InputError(f"unbalanced brackets: {opened} '(' and {closed} ')'")
    return InputError(f"{problem}; trees are binary, as in ( ( all pets ) walk )")
