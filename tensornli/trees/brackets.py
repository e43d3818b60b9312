"""The bracket notations for trees: plain, and Penn's, in which each bracket opens with a tag."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tensornli.errors import InputError

MOST_WORDS, DEEPEST = 100_000, 20_000

# A no-break space between two letters is part of the word, as in the treebanks' `2 1\/2`.
_TOKEN = re.compile(r"[()]|[^()\s]+(?:\xa0+[^()\s]+)*")
_OPENING = re.compile(r"\((\s*)([^()\s]+)")
_TRACE = "-NONE-"  # The tag of a treebank's empty elements, which are dropped.
_PHRASE_TAG = re.compile(r"ROOT|TOP|S|SQ|SBARQ?|SINV|FRAG|INTJ|NP|VP|PP|ADJP|ADVP")
_WORD_TAG = re.compile(
    r"CC|CD|DT|EX|IN|JJ[RS]?|MD|NNP?S?|POS|PRP\$?|RB[RS]?|RP|TO|UH|VB[DGNPZ]?|W(DT|P|RB)|[.,:]"
)


@dataclass(slots=True)
class _Bracket:
    """A bracket that is open. Its `tag` is `None` until one is read, and empty if it has none."""

    column: int
    tag: str | None = None
    children: int = 0
    held_trace: bool = False
    ends_in_word: bool = False  # Whether its last child was a bare word.


def read_brackets(text: str, tagged: bool | None) -> tuple[tuple[str | None, ...], tuple[str, ...]]:
    """Reads the two fields of a `Tree`. `parse_tree` describes the notation."""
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
            if len(stack) > DEEPEST + 1:
                raise InputError(f"the tree is deeper than {DEEPEST:,} levels")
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
    return tuple(postfix), tuple(tag or "X" for tag in tags) if tagged else ()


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
    if len(postfix) > 2 * DEEPEST:
        require_depth(postfix)


def require_depth(postfix: Sequence[str | None]) -> None:
    """Raises if a binary tree is past the limit on depth."""
    heights: list[int] = []
    for item in postfix:
        heights.append(0 if item is not None else 1 + max(heights.pop(), heights.pop()))
    if heights[0] > DEEPEST:
        raise InputError(f"the tree is deeper than {DEEPEST:,} levels")


def _shape_error(text: str, problem: str) -> InputError:
    """Reports `problem`, unless a bracket is missing, which may show first as another fault."""
    opened, closed = text.count("("), text.count(")")
    return InputError(problem if opened == closed else f"unbalanced brackets: {opened} '(' and {closed} ')'")
