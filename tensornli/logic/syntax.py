"""Typed, Montague-style composition: from a tree to its category and formula (thesis 2.1.1)."""

from __future__ import annotations

import difflib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.logic.formulas import Connective, Converse, Formula, Not, Quantified, Word
from tensornli.logic.lexicon import ADJECTIVE, NOUN, RESERVED, SENTENCE, THAT, TRANSITIVE, VERB, Lexicon
from tensornli.logic.plain import read_sentence
from tensornli.trees.tree import Tree

DETERMINER, NOUN_PHRASE = "determiner", "noun phrase"
_RELATIVE, _LACKS_OBJECT = "relative clause", "clause without its object"
MAX_DEPTH = 150  # Formulas are evaluated by recursion.

_COMPLETE = (NOUN, ADJECTIVE, VERB, TRANSITIVE, SENTENCE)
_BOOLEAN = (*_COMPLETE, DETERMINER, NOUN_PHRASE)  # What `not`, `and` and `or` apply to.
# A function's category, its argument's, and the result's.
_APPLICATIONS = {(DETERMINER, NOUN): NOUN_PHRASE, (NOUN_PHRASE, VERB): SENTENCE}
_MODIFIED_NOUNS = ((ADJECTIVE, NOUN), (NOUN, _RELATIVE))


class Meaning(NamedTuple):
    """What a phrase means.

    Attributes:
        category: Its category. `not`, `lt`, `and` and `or` are each a category of their own.
        value: A formula or, where arguments are missing, a function of the next one. For `( and X )`
            it is the operator with the value of X, and for the four reserved words it is `None`.
        tree: The phrase itself, for messages.
    """

    category: str
    value: Any
    tree: Tree


def as_tree(phrase: Tree | str, lexicon: Lexicon) -> Tree:
    """Reads a bracketed or a plain sentence, and leaves a tree as it is."""
    return phrase if isinstance(phrase, Tree) else read_sentence(phrase, lexicon.words, lexicon)


def interpret(tree: Tree, lexicon: Lexicon) -> tuple[str, Formula]:
    """Gives the category and the formula of a sentence, noun or verb phrase."""
    meaning = analyse(tree, lexicon)
    if meaning.category not in _COMPLETE:
        raise InputError(f"{_name(meaning)} is incomplete; give a sentence, a noun or a verb")
    return meaning.category, meaning.value


def analyse(tree: Tree, lexicon: Lexicon) -> Meaning:
    """Composes the meaning of any well-typed phrase, even one that still lacks arguments."""
    if len(tree.postfix) > MAX_DEPTH and tree.depth > MAX_DEPTH:
        raise InputError(f"it is {tree.depth} levels deep, and the logic reads up to {MAX_DEPTH}")
    return tree.fold(lambda word: _look_up(word, lexicon), lambda left, right: _combine(left, right, lexicon))


def _look_up(word: str, lexicon: Lexicon) -> Meaning:
    leaf = Tree.leaf(word)
    if word in RESERVED:
        return Meaning(word, None, leaf)
    if word in lexicon.categories:
        return Meaning(lexicon.categories[word], Word(word), leaf)
    if word in lexicon.determiners:
        determiner, negated = lexicon.determiners[word]

        def quantify(restrictor: Formula) -> Callable[[Formula], Formula]:
            return lambda scope: Quantified(determiner, restrictor, scope)

        return Meaning(DETERMINER, _pointwise(Not, quantify) if negated else quantify, leaf)
    if word == THAT:
        return Meaning(THAT, None, leaf)
    near = difflib.get_close_matches(word, [*lexicon.categories, *lexicon.determiners], n=1, cutoff=0.7)
    hint = f"did you mean {near[0]!r}?" if near else "--lexicon takes words of your own"
    raise InputError(f"the word {excerpt(word)} is not in {lexicon.name}; {hint}")


def _combine(left: Meaning, right: Meaning, lexicon: Lexicon) -> Meaning:
    tree, categories = Tree.pair(left.tree, right.tree), (left.category, right.category)
    if (left.category == "not" and right.category in _BOOLEAN) or _is_less_than(left, right, lexicon):
        return Meaning(right.category, _pointwise(Not, right.value), tree)
    if left.category in ("and", "or") and right.category in _BOOLEAN:
        return Meaning(_second_half(right.category), (left.category, right.value), tree)
    if right.category == _second_half(left.category):
        operator, second = right.value
        return Meaning(left.category, _pointwise(partial(Connective, operator), left.value, second), tree)
    if categories in _APPLICATIONS:
        return Meaning(_APPLICATIONS[categories], left.value(right.value), tree)
    if categories == (TRANSITIVE, NOUN_PHRASE):
        return Meaning(VERB, right.value(left.value), tree)
    if categories in _MODIFIED_NOUNS:
        return Meaning(NOUN, Connective("and", left.value, right.value), tree)
    if categories == (NOUN_PHRASE, TRANSITIVE):
        return Meaning(_LACKS_OBJECT, left.value(Converse(right.value)), tree)
    if left.category == THAT and right.category in (VERB, _LACKS_OBJECT):
        return Meaning(_RELATIVE, right.value, tree)
    raise InputError(f"{_name(left)} cannot be followed by {_name(right)}")


def _second_half(category: str) -> str:
    """Names the category of `( and X )` and `( or X )`, given that of X."""
    return f"second half of a joined {category}"


def _is_less_than(left: Meaning, right: Meaning, lexicon: Lexicon) -> bool:
    """Says whether this is `lt` before a numeral, that is, a word that means "at least n"."""
    if left.category != "lt" or right.category != DETERMINER or len(right.tree.postfix) > 1:
        return False
    determiner, negated = lexicon.determiners[right.tree.words[0]]
    return not negated and [(a, b) for a, b, _ in determiner.bounds] == [(1, 0)]


def _pointwise(operator: Callable[..., Formula], *values: Any) -> Any:
    """Lifts a connective through missing arguments: (not f)(x) is not f(x)."""
    if callable(values[0]):
        return lambda argument: _pointwise(operator, *(value(argument) for value in values))
    return operator(*values)


def _name(meaning: Meaning) -> str:
    text = excerpt(str(meaning.tree))
    return text if meaning.category in (*RESERVED, THAT) else f"the {meaning.category} {text}"
