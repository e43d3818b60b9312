"""Sentences of the tasks as people type them, without brackets."""

from collections.abc import Collection

from tensornli.data.quantifiers import COMPQUANT, is_compquant
from tensornli.errors import InputError, excerpt
from tensornli.trees import Tree, parse_tree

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
    tokens = [word.lower() if word not in words and word.lower() in words else word for word in typed]
    phrases: list[Tree] = []
    for token in reversed(tokens):
        if token in _PREFIXES and phrases:
            phrases[0] = Tree.pair(token, phrases[0])
        else:
            phrases.insert(0, Tree.leaf(token))
    if is_compquant(tuple(words)):
        phrases = [phrase.substitute(COMPQUANT) for phrase in phrases]
    else:
        joined = {tree: Tree.leaf(word) for word, tree in COMPQUANT.items() if word in words}
        phrases = [joined.get(phrase, phrase) for phrase in phrases]

    if len(phrases) == 1:
        return phrases[0]
    if len(phrases) == 3 and tokens and phrases[1].words in (("and",), ("or",)):
        return Tree.pair(phrases[0], Tree.pair(phrases[1], phrases[2]))
    if len(phrases) == 3:
        return Tree.pair(Tree.pair(*phrases[:2]), phrases[2])
    strange = [excerpt(token) for token in tokens if token not in words and token not in _PREFIXES]
    raise InputError(
        f"cannot bracket {excerpt(text)}: a plain sentence is DETERMINER [not] NOUN [not] VERB; "
        "give anything else in brackets" + (f" (not known: {', '.join(strange[:8])})" if strange else "")
    )
