"""The bracket notations for trees: plain, and Penn's, in which each bracket opens with a tag."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass

from tensornli.base.errors import InputError

MOST_WORDS, DEEPEST = 100_000, 20_000

# A no-break space between two letters is part of the word, as in the treebanks' `2 1\/2`.
_TOKEN = re.compile(r"[()]|[^()\s]+(?:\xa0+[^()\s]+)*")
_OPENING = re.compile(r"\((\s*)([^()\s]+)")
_TRACE = "-NONE-"
_PHRASE_TAGS = {
    "ROOT",
    "TOP",
    "S",
    "SQ",
    "SBAR",
    "SBARQ",
    "SINV",
    "FRAG",
    "INTJ",
    "NP",
    "VP",
    "PP",
    "ADJP",
    "ADVP",
}
_WORD_TAG = re.compile(
    r"CC|CD|DT|EX|IN|JJ[RS]?|MD|NNP?S?|POS|PRP\$?|RB[RS]?|RP|TO|UH|VB[DGNPZ]?|W(DT|P|RB)|[.,:]"
)


@dataclass(slots=True)
class _Bracket:
    column: int
    tag: str | None = None
    children: int = 0
    dropped: bool = False  # Whether it held a trace.
    word: bool = False  # Whether its last child was a bare word.


def read_brackets(text: str, tagged: bool | None) -> tuple[tuple[str | None, ...], tuple[str, ...]]:
    """A binary tree in postfix order, with `None` for a join, and the tags of its nodes if it has any."""
    tagged = looks_tagged(text) if tagged is None else tagged
    postfix: list[str | None] = []
    tags: list[str] = []
    stack = [_Bracket(0, "")]
    for match in _TOKEN.finditer(text if " " in text or "(" not in text else text.replace("\xa0", " ")):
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
            inner.dropped = True
        else:
            postfix.append(sys.intern(token))
            tags.append("")
            inner.children, inner.word = inner.children + 1, True
    _finish(text, stack, postfix, tags, tagged)
    return tuple(postfix), tuple(tag or "X" for tag in tags) if tagged else ()


def looks_tagged(text: str) -> bool:
    """Whether the brackets open with categories. In `( 3 pets )` and `( A man )` they do not.

    >>> [looks_tagged(x) for x in ("( S ( NP I ) ( VP go ) )", "(DET the)", "((A man) (I go))")]
    [True, True, False]
    """
    openings = _OPENING.findall(text)
    if not openings or len(openings) < text.count("(") - 1:
        return False
    tight, tags = not any(space for space, _ in openings), [tag for _, tag in openings]
    capitals = all(tag == tag.upper() for tag in tags)
    if not (capitals or tight):
        return False
    bare = [re.split(r"(?<=\w)[-=]", tag.upper().lstrip("@"))[0] for tag in tags]
    phrases = sum(tag in _PHRASE_TAGS for tag in bare)
    known = phrases + sum(bool(_WORD_TAG.fullmatch(tag)) for tag in bare)
    if 2 * known > len(tags) and ((capitals and tight) or phrases >= 2):
        return True
    # Categories of one's own: in capitals, against the bracket, over words that are not all in capitals.
    return capitals and tight and text != text.upper() and any(len(tag) > 1 and tag.isalpha() for tag in tags)


def _close(
    text: str, bracket: _Bracket, parent: _Bracket, postfix: list[str | None], tags: list[str], tagged: bool
) -> None:
    """A lone child keeps its own tag. Further joins under one bracket are tagged `@` and its tag."""
    if not bracket.children:
        if not bracket.dropped:
            raise _shape_error(text, f"the bracket at character {bracket.column} holds 0 children")
        parent.dropped = True
        return
    joins, tag = bracket.children - 1, bracket.tag or ""
    if not joins and bracket.word:
        tags[-1], word = tag, postfix[-1] or ""
        if "\xa0" in word and not tagged:  # Brackets around one word would be idle, so this is a space.
            words = word.split()
            postfix[-1:], tags[-1:], joins = words, [""] * len(words), len(words) - 1
    if joins:
        postfix += [None] * joins
        tags += [tag and "@" + tag.lstrip("@")] * (joins - 1) + [tag]
    parent.children, parent.word = parent.children + 1, False


def _finish(
    text: str, stack: list[_Bracket], postfix: list[str | None], tags: list[str], tagged: bool
) -> None:
    """Checks what is left at the end of the text, and makes the join of an unbracketed top."""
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


def require_depth(postfix: list[str | None] | tuple[str | None, ...]) -> None:
    """Raises if a binary tree is past the limit on depth."""
    heights: list[int] = []
    for item in postfix:
        heights.append(0 if item is not None else 1 + max(heights.pop(), heights.pop()))
    if heights[0] > DEEPEST:
        raise InputError(f"the tree is deeper than {DEEPEST:,} levels")


def _shape_error(text: str, problem: str) -> InputError:
    """A missing bracket may show first as another fault: name the real cause."""
    opened, closed = text.count("("), text.count(")")
    return InputError(problem if opened == closed else f"unbalanced brackets: {opened} '(' and {closed} ')'")
