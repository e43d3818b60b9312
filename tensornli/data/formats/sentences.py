"""Plain sentences: telling them from trees, cutting them into words, and giving them trees by a rule."""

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

_REPLACEMENTS = str.maketrans(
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
_LETTER = r"[\w\u0300-\u036f\u0900-\u0dff]"  # `\w` leaves out combining accents and Indic vowel signs.
_TOKEN = re.compile(
    rf"""-[LR][RSC]B-                               # -LRB-
    | (?:[^\W\d_]\.){{2,}}                          # U.S.
    | \d+(?:[.,:/]\d+)+                             # 3.5 and 1,000
    | {_LETTER}+?(?=n't\b) | n't\b | '(?:s|re|ve|ll|d|m)\b   # is, n't and 's
    | {_LETTER}+(?:(?:-|'(?!(?:s|re|ve|ll|d|m)\b)){_LETTER}+)*   # well-fed and O'Neil
    | `` | '' | \.\.\. | -- | \S""",
    re.VERBOSE | re.IGNORECASE,
)
_BRACKET_WORDS = {"(": "-LRB-", ")": "-RRB-"}


def normalise_text(text: str) -> str:
    """Composes accents, straightens quotes, and removes characters that cannot be seen."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_REPLACEMENTS)


def tokenise(text: str) -> list[str]:
    """Cuts a sentence into words as the Penn Treebank does, near enough to match its parses and GloVe.

    Examples:
        >>> tokenise("The U.S. dog's (old) well-fed, isn't it?")
        ['The', 'U.S.', 'dog', "'s", '-LRB-', 'old', '-RRB-', 'well-fed', ',', 'is', "n't", 'it', '?']
    """
    words = [sys.intern(_BRACKET_WORDS.get(word, word)) for word in _TOKEN.findall(text)]
    if not words:
        raise InputError("it is empty")
    if len(words) > MOST_WORDS:
        raise InputError(f"the sentence has more than {MOST_WORDS:,} words")
    return words


def is_bracketed(text: str) -> bool:
    """Says whether a text's brackets are those of a tree, even a broken one, and not those of a remark.

    A binary tree of n words opens n - 1 brackets. The more a text's ends are like a tree's, the fewer
    brackets it needs.

    Examples:
        >>> [is_bracketed(text) for text in ("( ( a b ) c", "( a b c d e f )", "(a) is one (b) is two")]
        [True, True, False]
    """
    starts_like_a_tree = text.startswith(("( ", "(("))
    if starts_like_a_tree and text.endswith(")"):
        return True
    opened, words = text.count("("), len(text.replace("(", " ").replace(")", " ").split())
    if text.startswith("(") and text.endswith(")") and opened >= words / 4:
        return True
    if starts_like_a_tree and opened >= (words - 1) / 2:
        return True
    return opened >= max(words - 1, 2)


def hold_trees(texts: Iterable[str]) -> bool:
    """Says whether at least half of the texts are trees. A bare word could be either, so it has no say."""
    bracketed = [is_bracketed(text) for text in texts if " " in text or "(" in text]
    return bracketed.count(True) >= bracketed.count(False)


def build_trees(sentences: Sequence[Sequence[str]], rule: str) -> list[Tree]:
    """Builds a binary tree over the words of each sentence. A tree depends on its own sentence alone.

    Args:
        sentences: The words of each sentence.
        rule: `balanced`, `left`, `right`, `random` or `spacy`.

    Returns:
        The trees, in order.

    Examples:
        >>> print(*build_trees([["a", "b", "c"]], "right"))
        ( a ( b c ) )
    """
    ranks = parsed_gaps(sentences) if rule == "spacy" else (_gap_ranks(words, rule) for words in sentences)
    trees = [Tree.over(words, each) for words, each in zip(sentences, ranks, strict=True)]
    for tree in trees:
        if len(tree.postfix) > 2 * DEEPEST:  # A smaller tree cannot be too deep.
            require_depth(tree.postfix)
    return trees


def _gap_ranks(words: Sequence[str], rule: str) -> Sequence[int]:
    """Ranks the gaps between words for `Tree.over`, which splits first at the lowest rank."""
    gaps = len(words) - 1
    if rule == "balanced":
        return _balanced_ranks(len(words))
    if rule == "random":
        seed = hashlib.sha256(" ".join(words).encode()).digest()
        return random.Random(seed).sample(range(gaps), gaps)
    return range(gaps) if rule == "right" else range(gaps, 0, -1)


def _balanced_ranks(length: int) -> list[int]:
    """Halves the sentence again and again, and ranks each gap by the depth at which it is split."""
    ranks, spans = [0] * (length - 1), [(0, length, 0)]
    while spans:
        start, stop, depth = spans.pop()
        if stop - start > 1:
            middle = (start + stop + 1) // 2  # The left half is the larger.
            ranks[middle - 1] = depth
            spans += [(start, middle, depth + 1), (middle, stop, depth + 1)]
    return ranks
