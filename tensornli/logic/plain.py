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

    Args:
        text: The sentence. In a plain one, `not` and `lt` attach to the next word.
        words: The known words. They decide the case of each word, and whether a negated determiner
            is one word or two.

    Returns:
        The sentence as a tree.

    Examples:
        >>> print(read_sentence("All warthogs not walk.", ["all", "warthogs", "not", "walk"]))
        ( ( all warthogs ) ( not walk ) )
        >>> print(read_sentence("not all pets walk", ["not_all", "pets", "walk"]))
        ( ( not_all pets ) walk )
    """
    if "(" in text or ")" in text or not text.strip() or text.strip() in words:
        return parse_tree(text)
    typed = text.strip().removesuffix(".").split()
    by_lower_case = {word.lower(): word for word in (*COMPQUANT, *words)}
    tokens = [word if word in words else by_lower_case.get(word.lower(), word) for word in typed]
    respellings = _respellings(words)
    if tree := _bracket([respellings.get(phrase, phrase) for phrase in _attach_prefixes(tokens)]):
        return tree
    message = (
        f"cannot bracket {excerpt(text)}: a plain sentence is DETERMINER [not] NOUN [not] VERB, "
        "with any object after it; give anything else in brackets"
    )
    if unknown := [excerpt(token) for token in tokens if token not in words and token not in _PREFIXES]:
        message += f" (not known: {', '.join(unknown[:8])})"
    raise InputError(message)


def _attach_prefixes(tokens: list[str]) -> list[Tree]:
    phrases: list[Tree] = []
    for token in reversed(tokens):
        if token in _PREFIXES and phrases:
            phrases[0] = Tree.pair(token, phrases[0])
        else:
            phrases.insert(0, Tree.leaf(token))
    return phrases


def _respellings(words: Collection[str]) -> dict[Tree, Tree]:
    """Maps the spelling of each negated determiner that `words` lacks to the one that it has."""
    respellings = {}
    for one_word, two_words in COMPQUANT.items():
        if one_word in words:
            respellings[two_words] = Tree.leaf(one_word)
        elif two_words.words[0] in words:
            respellings[Tree.leaf(one_word)] = two_words
    return respellings


def _bracket(phrases: list[Tree]) -> Tree | None:
    """Brackets one phrase, a sentence with or without an object, or two of those around `and` or `or`."""
    conjunctions = [n for n, phrase in enumerate(phrases) if phrase.words[-1] in ("and", "or")]
    if conjunctions:
        at = conjunctions[0]
        if len(conjunctions) > 1 or phrases[at].children:
            return None
        return _bracket_coordination(phrases[:at], phrases[at], phrases[at + 1 :])
    match phrases:
        case [phrase]:
            return phrase
        case [determiner, noun, verb]:
            return Tree.pair(Tree.pair(determiner, noun), verb)
        case [determiner, noun, verb, second_determiner, second_noun]:
            predicate = Tree.pair(verb, Tree.pair(second_determiner, second_noun))
            return Tree.pair(Tree.pair(determiner, noun), predicate)
    return None


def _bracket_coordination(left: list[Tree], conjunction: Tree, right: list[Tree]) -> Tree | None:
    if len(left) > 1 and len(right) in (1, 2):
        # What follows is too short for a sentence, so only the words beside the conjunction are joined.
        joined = Tree.pair(left[-1], Tree.pair(conjunction, right[0]))
        return _bracket([*left[:-1], joined, *right[1:]])
    first, second = _bracket(left), _bracket(right)
    return Tree.pair(first, Tree.pair(conjunction, second)) if first and second else None
