"""Sentences of the tasks as people type them, without brackets."""

from collections.abc import Collection

from tensornli.base.errors import InputError, excerpt
from tensornli.trees.tree import Tree, parse_tree

# Negated determiners, spelt as two words (Repplinger 2017, Table 6.1).
COMPQUANT = {
    "not_all": Tree.pair("not", "all"),
    "not_most": Tree.pair("not", "most"),
    "no": Tree.pair("not", "some"),
    "lt_two": Tree.pair("lt", "two"),
    "lt_three": Tree.pair("lt", "three"),
}
_PREFIXES = ("not", "lt")


def read_sentence(text: str, words: Collection[str]) -> Tree:
    """Reads a bracketed tree as it stands, or brackets a plain sentence in the spelling of `words`.

    `not` and `lt` attach to the next word.

    >>> print(read_sentence("All warthogs not walk.", ["all", "warthogs", "not", "walk"]))
    ( ( all warthogs ) ( not walk ) )
    >>> print(read_sentence("not all pets walk", ["not_all", "pets", "walk"]))
    ( ( not_all pets ) walk )
    """
    if "(" in text or ")" in text or not text.strip() or text.strip() in words:
        return parse_tree(text)
    typed = text.strip().removesuffix(".").split()
    spelling = {word.lower(): word for word in (*COMPQUANT, *words)}
    tokens = [word if word in words else spelling.get(word.lower(), word) for word in typed]
    phrases: list[Tree] = []
    for token in reversed(tokens):
        if token in _PREFIXES and phrases:
            phrases[0] = Tree.pair(token, phrases[0])
        else:
            phrases.insert(0, Tree.leaf(token))
    respelt = {tree: Tree.leaf(word) for word, tree in COMPQUANT.items() if word in words} | {
        Tree.leaf(word): tree
        for word, tree in COMPQUANT.items()
        if word not in words and tree.words[0] in words
    }
    if tree := _bracket([respelt.get(phrase, phrase) for phrase in phrases]):
        return tree
    strange = [excerpt(token) for token in tokens if token not in words and token not in _PREFIXES]
    raise InputError(
        f"cannot bracket {excerpt(text)}: a plain sentence is DETERMINER [not] NOUN [not] VERB, "
        "with any object after it; give anything else in brackets"
        + (f" (not known: {', '.join(strange[:8])})" if strange else "")
    )


def _bracket(phrases: list[Tree]) -> Tree | None:
    """One phrase, a sentence with or without an object, or two of those around one `and` or `or`."""
    joints = [n for n, phrase in enumerate(phrases) if phrase.words[-1] in ("and", "or")]
    if joints:
        if len(joints) > 1 or phrases[joints[0]].children:
            return None
        left, word, right = phrases[: joints[0]], phrases[joints[0]], phrases[joints[0] + 1 :]
        if len(left) > 1 and len(right) in (
            1,
            2,
        ):  # Too short for a sentence: the words beside it are joined.
            return _bracket([*left[:-1], Tree.pair(left[-1], Tree.pair(word, right[0])), *right[1:]])
        first, second = _bracket(left), _bracket(right)
        return first and second and Tree.pair(first, Tree.pair(word, second))
    if len(phrases) == 5:
        phrases = [*phrases[:2], Tree.pair(phrases[2], Tree.pair(*phrases[3:]))]
    if len(phrases) == 3:
        return Tree.pair(Tree.pair(*phrases[:2]), phrases[2])
    return phrases[0] if len(phrases) == 1 else None
