"""Binary trees over words, as text and as SVG. Nothing here recurses, so a tree may be very deep."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from typing import Any, TypeVar

from tensornli.trees.brackets import bare_category, read_brackets

_MAX_DRAWN_WORDS = 300  # In a notebook, a larger tree shows as text.
_LETTER_WIDTH, _WORD_GAP, _LEVEL_HEIGHT = 8.5, 16, 24  # In pixels.
_TAG_STYLE = 'font-size="10" fill="#0072B2" stroke="white" stroke-width="3" paint-order="stroke"'

T = TypeVar("T")


@dataclass(frozen=True, slots=True, repr=False)
class Tree:
    """A binary tree, made by `parse_tree`, `Tree.leaf` or `Tree.pair`.

    It is stored flat, so comparing, hashing, copying and freeing a tree work at any depth.

    Attributes:
        postfix: The nodes in postfix order: a word for a leaf, and `None` for "join the last two".
        tags: In a Penn tree, the category of each node, in the same order.

    Examples:
        >>> tree = parse_tree("((all pets) walk)")
        >>> print(tree)
        ( ( all pets ) walk )
        >>> tree.postfix
        ('all', 'pets', None, 'walk', None)
        >>> tree.words, tree.depth
        (('all', 'pets', 'walk'), 2)
    """

    postfix: tuple[str | None, ...]
    tags: tuple[str, ...] = ()

    @staticmethod
    def leaf(word: str) -> Tree:
        """Makes the tree of one word."""
        return Tree((word,))

    @staticmethod
    def pair(left: Tree | str, right: Tree | str) -> Tree:
        """Joins two trees or words into a tree without tags.

        Examples:
            >>> print(Tree.pair(Tree.pair("all", "pets"), "walk"))
            ( ( all pets ) walk )
        """
        first, second = ((child,) if isinstance(child, str) else child.postfix for child in (left, right))
        return Tree((*first, *second, None))

    @staticmethod
    def over(words: Sequence[str], gaps: Sequence[Any]) -> Tree:
        """Builds a tree by splitting the words at the gap of least rank, and each side likewise.

        Args:
            words: The words, in order.
            gaps: A rank for each gap between two words: any values that compare. Of equal ranks,
                the first splits first.

        Examples:
            >>> print(Tree.over("abcd", [1, 0, 1]))
            ( ( a b ) ( c d ) )
        """
        postfix: list[str | None] = [words[0]]
        waiting: list[Any] = []  # The ranks of the gaps whose right side is not yet whole.
        for rank, word in zip(gaps, words[1:], strict=True):
            while waiting and waiting[-1] > rank:
                waiting.pop()
                postfix.append(None)
            waiting.append(rank)
            postfix.append(word)
        return Tree((*postfix, *[None] * len(waiting)))

    def fold(self, leaf: Callable[[str], T], node: Callable[[T, T], T]) -> T:
        """Computes a value for each node, from the words up, and returns that of the root.

        Args:
            leaf: Returns the value of a word.
            node: Returns the value of a phrase from those of its left and its right child.

        Examples:
            >>> parse_tree("( ( all pets ) walk )").fold(len, max)
            4
        """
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
                return self._subtree(0, start), self._subtree(start, -1)
        return ()

    @property
    def depth(self) -> int:
        """The number of brackets around the deepest word."""
        return self.fold(lambda _: 0, lambda left, right: 1 + max(left, right))

    def tokens(self, brackets: bool = False) -> list[str]:
        """Lists the words from left to right and, with `brackets`, the brackets too.

        Examples:
            >>> parse_tree("( not walk )").tokens(brackets=True)
            ['(', 'not', 'walk', ')']
        """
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
        """Replaces some words by trees. The result keeps its tags only if it keeps its shape.

        Examples:
            >>> print(parse_tree("( no pets )").substitute({"no": Tree.pair("not", "some")}))
            ( ( not some ) pets )
        """
        postfix: list[str | None] = []
        for item in self.postfix:
            postfix += replacements[item].postfix if item and item in replacements else (item,)
        return Tree(tuple(postfix), self.tags if len(postfix) == len(self.tags) else ())

    def without_function_tags(self) -> Tree:
        """Strips the Penn Treebank's function tags and indices: `NP-SBJ-1` and `NP=2` become `NP`."""
        return Tree(self.postfix, tuple(map(bare_category, self.tags))) if self.tags else self

    def subtrees(self) -> list[Tree]:
        """Lists every word and phrase in postfix order, so children come before their parents.

        Examples:
            >>> [str(each) for each in parse_tree("( not walk )").subtrees()]
            ['not', 'walk', '( not walk )']
        """
        found: list[Tree] = []
        starts: list[int] = []  # Where each subtree that has no parent yet begins.
        for end, item in enumerate(self.postfix):
            if item is None:
                starts.pop()
            else:
                starts.append(end)
            found.append(self._subtree(starts[-1], end + 1))
        return found

    def written(self, tags: Sequence[str] = ()) -> str:
        """Writes text that `parse_tree` reads back: Penn's notation if there are tags, or plain brackets.

        Args:
            tags: A tag for each node, in postfix order, in place of the tree's own.

        Examples:
            >>> parse_tree("( the mule )").written(["DT", "NN", "NP"])
            '(NP (DT the) (NN mule))'
        """
        tags = tags or self.tags
        if not tags:
            return str(self)
        word_tags = [tag for tag, item in zip(tags, self.postfix, strict=True) if item is not None]
        phrase_tags = [tag for tag, item in zip(tags, self.postfix, strict=True) if item is None]
        backwards, open_tags = [], []
        for token in reversed(self.tokens(brackets=True)):
            if token == ")":
                open_tags.append(phrase_tags.pop())
                backwards.append(")")
            elif token == "(":
                backwards.append(f" ({open_tags.pop()}")
            else:
                backwards.append(f" ({word_tags.pop()} {token})")
        return "".join(reversed(backwards)).removeprefix(" ")

    def _subtree(self, start: int, stop: int) -> Tree:
        return Tree(self.postfix[start:stop], self.tags[start:stop])

    def _repr_svg_(self) -> str | None:
        return _draw(self) if len(self.postfix) <= 2 * _MAX_DRAWN_WORDS else None

    def __str__(self) -> str:
        return " ".join(self.tokens(brackets=True))

    def __repr__(self) -> str:
        return f"parse_tree({self.written()!r})"


NOTHING = Tree(())
"""Stands for the second sentence of an example that has only one."""


def parse_tree(text: str, tagged: bool | None = None) -> Tree:
    """Reads `( ( all pets ) walk )`, a single word, or a Penn tree, whose categories become `tags`.

    Spaces around brackets are optional, and so is the outermost pair of brackets around two
    children, if one of them is bracketed. Brackets around a single child are dropped, and three or
    more children branch to the right.

    Args:
        text: The tree in brackets.
        tagged: Whether each bracket opens with a category. By default that is guessed from the text.

    Raises:
        InputError: If the text is not a tree, or has over 100,000 words or 20,000 levels.

    Examples:
        >>> tree = parse_tree("(ROOT (NP (DT the) (JJ old) (NN mule)))")
        >>> print(tree, tree.tags)
        ( the ( old mule ) ) ('DT', 'JJ', 'NN', '@NP', 'NP')
    """
    return Tree(*read_brackets(text, tagged))


def _draw(tree: Tree) -> str:
    """Draws the words on one line, and each phrase above its two children."""
    positions: list[tuple[float, int]] = []  # Of the nodes that have no parent yet. Words are at y = 0.
    texts, branches, width = [], [], 0.0
    for word, tag in zip_longest(tree.postfix, tree.tags):
        if word is None:
            (right_x, right_y), (left_x, left_y) = positions.pop(), positions.pop()
            x, y = (left_x + right_x) / 2, min(left_y, right_y) - _LEVEL_HEIGHT
            branches.append(f"M{left_x} {left_y}L{x} {y}L{right_x} {right_y}")
        else:
            word_width = _LETTER_WIDTH * len(word) + _WORD_GAP
            x, y = width + word_width / 2, 0
            texts.append(f'<text x="{x}" y="16">{svg_text(word)}</text>')
            width += word_width
        positions.append((x, y))
        if tag:
            texts.append(f'<text x="{x}" y="{y - 2}" {_TAG_STYLE}>{svg_text(tag)}</text>')
    _, root_y = positions[0]
    top, bottom = root_y - 14, 24
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom - top}" '
        f'viewBox="0 {top} {width} {bottom - top}" '
        'font-family="monospace" font-size="14" text-anchor="middle">'
        f'<rect y="{top}" width="100%" height="100%" fill="white"/>'
        f'<path d="{"".join(branches)}" fill="none" stroke="#555"/>{"".join(texts)}</svg>'
    )


def svg_text(text: str) -> str:
    """Escapes text for SVG, and replaces the characters that cannot be printed."""
    return escape("".join(each if each.isprintable() or each == "\xa0" else "\ufffd" for each in text))
