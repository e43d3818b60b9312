"""From a cell's text to a tree: by its brackets or, for a plain sentence, by a rule."""

from __future__ import annotations

import hashlib
import random
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

from tensornli.base.errors import InputError
from tensornli.data.formats.dependency_trees import parsed_gaps
from tensornli.trees.brackets import DEEPEST, MOST_WORDS, require_depth
from tensornli.trees.tree import Tree

DEFAULT_RULE = "balanced"

_SPELLING = str.maketrans(
    {
        "（": "(",
        "）": ")",
        "’": "'",
        "‘": "'",
        "“": '"',
        "”": '"',
        "\u200b": None,
        "\ufeff": None,
        "\xad": None,
    }
)
_LETTER = r"[\w\u0300-\u036f\u0900-\u0dff]"  # With the marks that `\w` leaves out.
_TOKEN = re.compile(
    rf"""-[LR][RSC]B-
    | (?:[^\W\d_]\.){{2,}}                          # U.S.
    | \d+(?:[.,:/]\d+)+                             # 3.5 and 1,000
    | {_LETTER}+?(?=n't\b) | n't\b | '(?:s|re|ve|ll|d|m)\b
    | {_LETTER}+(?:(?:-|'(?!(?:s|re|ve|ll|d|m)\b)){_LETTER}+)*
    | `` | '' | \.\.\. | -- | \S""",
    re.VERBOSE | re.IGNORECASE,
)
_BRACKETS = {"(": "-LRB-", ")": "-RRB-"}


def tidy(text: str) -> str:
    """Composes accents, straightens quotes, and removes characters that cannot be seen."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_SPELLING)


def tokenise(text: str) -> list[str]:
    """Words as the Penn Treebank cuts them, near enough to match its parses and GloVe's words.

    >>> tokenise("The U.S. dog's (old) well-fed, isn't it?")
    ['The', 'U.S.', 'dog', "'s", '-LRB-', 'old', '-RRB-', 'well-fed', ',', 'is', "n't", 'it', '?']
    """
    words = [sys.intern(_BRACKETS.get(word, word)) for word in _TOKEN.findall(text)]
    if not words:
        raise InputError("it is empty")
    if len(words) > MOST_WORDS:
        raise InputError(f"the sentence has more than {MOST_WORDS:,} words")
    return words


def is_bracketed(text: str) -> bool:
    """Whether its brackets are a tree's, even a broken one's, and not a remark's.

    >>> [is_bracketed(x) for x in ("( ( a b ) c", "( a b c d e f )", "(a) is one (b) is two", "It is (not)")]
    [True, True, False, False]
    """
    opened = text.count("(")
    if text.startswith(("( ", "((")) and text.endswith(")"):
        return True
    words = len(text.replace("(", " ").replace(")", " ").split())
    enclosed = text.startswith("(") and text.endswith(")")
    return (enclosed and (words <= 2 or 4 * opened >= words)) or (
        opened >= max(words - 1.5, 2) or (text.startswith(("( ", "((")) and 2 * opened >= words - 1)
    )


def hold_trees(texts: Iterable[str]) -> bool:
    """Whether a file's sentences are trees. One word alone says nothing either way."""
    votes = [is_bracketed(text) for text in texts if " " in text or "(" in text]
    return 2 * sum(votes) >= len(votes)


def grow(sentences: Sequence[Sequence[str]], rule: str) -> list[Tree]:
    """A tree over the words of each sentence. It depends on that sentence alone."""
    gaps = parsed_gaps(sentences) if rule == "spacy" else (_gaps(words, rule) for words in sentences)
    trees = [Tree.over(words, ranks) for words, ranks in zip(sentences, gaps, strict=True)]
    for tree in trees:
        if len(tree.postfix) > 2 * DEEPEST:
            require_depth(tree.postfix)
    return trees


def _gaps(words: Sequence[str], rule: str) -> Sequence[int]:
    count = len(words) - 1
    if rule == "random":
        return random.Random(hashlib.sha256(" ".join(words).encode()).digest()).sample(range(count), count)
    if rule != "balanced":
        return range(count) if rule == "right" else range(count, 0, -1)
    ranks, spans = [0] * count, [(0, len(words), 0)]
    for start, stop, depth in spans:
        if stop - start > 1:
            middle = (start + stop + 1) // 2
            ranks[middle - 1] = depth
            spans += [(start, middle, depth + 1), (middle, stop, depth + 1)]
    return ranks
