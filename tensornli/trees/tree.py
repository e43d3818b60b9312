"""Binary trees over words, and their bracket notations. Nothing recurses, so a tree may be very deep."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from itertools import zip_longest
from typing import Any, TypeVar

from tensornli.errors import InputError

MOST_WORDS, _DEEPEST = 100_000, 20_000

# A no-break space between two letters is part of the word, as in the treebanks' `2 1\/2`.
_TOKEN = re.compile(r"[()]|[^()\s]+(?:\xa0+[^()\s]+)*")
_OPENING = re.compile(r"\((\s*)([^()\s]+)")
_TRACE = "-NONE-"  # The tag of a treebank's empty elements, which are dropped.
_PHRASE_TAG = re.compile(r"ROOT|TOP|S|SQ|SBARQ?|SINV|FRAG|INTJ|NP|VP|PP|ADJP|ADVP")
_WORD_TAG = re.compile(
    r"CC|CD|DT|EX|IN|JJ[RS]?|MD|NNP?S?|POS|PRP\$?|RB[RS]?|RP|TO|UH|VB[DGNPZ]?|W(DT|P|RB)|[.,:]"
)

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

        `tags`, one for each node in postfix order, replace the tree's own.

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
    tagged = looks_tagged(text) if tagged is None else tagged
    postfix: list[str | None] = []
    tags: list[str] = []
    stack = [_Bracket(0, "")]  # The first stands for the whole text.
    only_no_break_spaces = " " not in text and "(" in text  # Then they must separate the words.
    for match in _TOKEN.finditer(text.replace("\xa0", " ") if only_no_break_spaces else text):
        token, inner = match.group(), stack[-1]
        if token == "(":
            if tagged and inner.tag is None and len(stack) > 2:
                raise _shape_error(text, f"the bracket at character {inner.column} has no category")
            inner.tag = inner.tag or ""
            stack.append(_Bracket(match.start() + 1))
            if len(stack) > _DEEPEST + 1:
                raise InputError(f"the tree is deeper than {_DEEPEST:,} levels")
        elif token == ")":
            if len(stack) == 1:
                raise InputError(f"unbalanced brackets: ')' at character {match.start() + 1} closes nothing")
            _close(text, stack.pop(), stack[-1], postfix, tags, tagged)
        elif tagged and inner.tag is None:
            inner.tag = sys.intern(token)
        elif inner.tag == _TRACE:
            inner.held_trace = True
        else:
            postfix.append(sys.intern(token))
            tags.append("")
            inner.children += 1
            inner.ends_in_word = True
    _finish(text, stack, postfix, tagged)
    return require_depth(Tree(tuple(postfix), tuple(tag or "X" for tag in tags) if tagged else ()))


def looks_tagged(text: str) -> bool:
    """Guesses whether the brackets open with categories. In `( 3 pets )` and `( A man )` they do not.

    >>> [looks_tagged(x) for x in ("( S ( NP I ) ( VP go ) )", "(DET the)", "((A man) (I go))")]
    [True, True, False]
    """
    openings = _OPENING.findall(text)
    if not openings or len(openings) < text.count("(") - 1:
        return False
    tags = [tag for _, tag in openings]
    unspaced = not any(space for space, _ in openings)
    capitals = all(tag == tag.upper() for tag in tags)
    if not (capitals or unspaced):
        return False
    categories = [bare_category(tag.upper().lstrip("@")) for tag in tags]
    phrase_tags = sum(1 for each in categories if _PHRASE_TAG.fullmatch(each))
    word_tags = sum(1 for each in categories if _WORD_TAG.fullmatch(each))
    mostly_penn = 2 * (phrase_tags + word_tags) > len(tags)
    if mostly_penn and ((capitals and unspaced) or phrase_tags >= 2):
        return True
    # Categories of one's own: in capitals, against the bracket, over words that are not all in capitals.
    return capitals and unspaced and text != text.upper() and any(len(t) > 1 and t.isalpha() for t in tags)


@lru_cache(4096)
def bare_category(tag: str) -> str:
    """Strips a category's function tags and indices.

    >>> bare_category("NP-SBJ-1"), bare_category("@NP=2"), bare_category("-LRB-")
    ('NP', '@NP', '-LRB-')
    """
    return re.sub(r"^(@?[A-Za-z]+)[-=].+", r"\1", tag)


@dataclass(slots=True)
class _Bracket:
    """A bracket that is open. Its `tag` is `None` until one is read, and empty if it has none."""

    column: int
    tag: str | None = None
    children: int = 0
    held_trace: bool = False
    ends_in_word: bool = False  # Whether its last child was a bare word.


def _close(
    text: str, bracket: _Bracket, parent: _Bracket, postfix: list[str | None], tags: list[str], tagged: bool
) -> None:
    """Joins the children of a bracket that has just closed, from the right.

    A lone phrase keeps its own tag. Of several joins, the top one gets the bracket's tag, and the
    others get `@` and that tag.
    """
    if not bracket.children:
        if not bracket.held_trace:
            raise _shape_error(text, f"the bracket at character {bracket.column} holds 0 children")
        parent.held_trace = True
        return
    joins, tag = bracket.children - 1, bracket.tag or ""
    if not joins and bracket.ends_in_word:
        tags[-1], word = tag, postfix[-1] or ""
        if "\xa0" in word and not tagged:  # One word needs no brackets, so this is a space.
            words = word.split()
            postfix[-1:], tags[-1:] = words, [""] * len(words)
            joins = len(words) - 1
    if joins:
        postfix += [None] * joins
        inner_tag = "@" + tag.lstrip("@") if tag else ""
        tags += [inner_tag] * (joins - 1) + [tag]
    parent.children += 1
    parent.ends_in_word = False


def _finish(text: str, stack: list[_Bracket], postfix: list[str | None], tagged: bool) -> None:
    """Checks what is left at the end of the text, and joins two phrases that have no bracket around them."""
    children = stack[0].children
    if len(stack) > 1:
        raise InputError(f"unbalanced brackets: '(' at character {stack[-1].column} is never closed")
    if not children:
        raise InputError("it is empty")
    if children == 2 and "(" in text and not tagged:
        postfix.append(None)
    elif children > 1:
        raise _shape_error(
            text, f"{children} words or phrases have no bracket around them, as ( ( all pets ) walk ) has"
        )
    if len(postfix) > 2 * MOST_WORDS:
        raise InputError(f"the tree has more than {MOST_WORDS:,} words")


def require_depth(tree: Tree) -> Tree:
    """Returns a tree, or raises if it is past the limit on depth."""
    if len(tree.postfix) > 2 * _DEEPEST and tree.depth > _DEEPEST:  # A smaller tree cannot be too deep.
        raise InputError(f"the tree is deeper than {_DEEPEST:,} levels")
    return tree


def _shape_error(text: str, problem: str) -> InputError:
    """Reports `problem`, unless a bracket is missing, which may show first as another fault."""
    opened, closed = text.count("("), text.count(")")
    return InputError(problem if opened == closed else f"unbalanced brackets: {opened} '(' and {closed} ')'")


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
