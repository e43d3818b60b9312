"""The sentences of the tasks: from plain text to a tree, and from a tree to its category and formula.

Composition is typed, in Montague's style (Repplinger 2017, section 2.1.1).
"""

import difflib
from collections import deque
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

from tensornli.errors import InputError, excerpt
from tensornli.logic import lexicon as lexicons
from tensornli.logic.formulas import Connective, Converse, Formula, Not, Quantified, Word
from tensornli.logic.lexicon import ADJECTIVE, NOUN, RESERVED, SENTENCE, THAT, TRANSITIVE, VERB, Lexicon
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
_MAX_WORDS = 60
_MAX_DEPTH = 150  # Formulas are evaluated by recursion.

DETERMINER, NOUN_PHRASE = "determiner", "noun phrase"
_RELATIVE, _LACKS_OBJECT = "relative clause", "clause without its object"
_COMPLETE = (NOUN, ADJECTIVE, VERB, TRANSITIVE, SENTENCE)
_BOOLEAN = (*_COMPLETE, DETERMINER, NOUN_PHRASE)  # What `not`, `and` and `or` apply to.


def read_sentence(text: str, words: Collection[str], lexicon: Lexicon | None = None) -> Tree:
    """Reads a bracketed tree as it stands, or brackets a plain sentence as generated data does.

    `not` and `lt` attach to the next word. Under a user's lexicon, a verb's `not` covers its object too.
    The known `words` decide the case of each word, and whether a negated determiner is one word or two.

    >>> print(read_sentence("All warthogs not walk.", ["all", "warthogs", "not", "walk"]))
    ( ( all warthogs ) ( not walk ) )
    >>> mine = lexicons.own_lexicon(["nouns: dogs cats", "adjectives: old", "transitive: see"], "mine")
    >>> print(read_sentence("not all old dogs not see no cats", mine.words, mine))
    ( ( not_all ( old dogs ) ) ( not ( see ( no cats ) ) ) )
    """
    if "(" in text or ")" in text or not text.strip() or text.strip() in words:
        return parse_tree(text)
    typed = text.strip().removesuffix(".").split()
    if len(typed) > _MAX_WORDS:
        raise InputError(f"cannot bracket more than {_MAX_WORDS} words; give the sentence in brackets")
    by_lower_case = {word.lower(): word for word in (*COMPQUANT, *words)}
    tokens = [word if word in words else by_lower_case.get(word.lower(), word) for word in typed]
    respellings = _respellings(words)
    phrases = [respellings.get(phrase, phrase) for phrase in _attach_prefixes(tokens)]
    if tree := _bracket(phrases, lexicon or lexicons.task_lexicon()):
        return tree
    message = (
        f"cannot bracket {excerpt(text)}: a plain sentence is DETERMINER [not] NOUN [not] VERB, "
        "with any adjectives, relative clauses and object; give anything else in brackets"
    )
    if unknown := [excerpt(token) for token in tokens if token not in (*words, *_PREFIXES, THAT)]:
        message += f" (not known: {', '.join(unknown[:8])})"
    raise InputError(message)


def coordinate(left: Tree, conjunction: Tree | str, right: Tree) -> Tree:
    return Tree.pair(left, Tree.pair(conjunction, right))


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
    respellings = {Tree.pair(*x.split("_", 1)): Tree.leaf(x) for x in words if x.startswith("not_") and x[4:]}
    for one_word, two_words in COMPQUANT.items():
        if one_word in words:
            respellings[two_words] = Tree.leaf(one_word)
        elif two_words.words[0] in words:
            respellings[Tree.leaf(one_word)] = two_words
    return respellings


def _bracket(phrases: list[Tree], lexicon: Lexicon) -> Tree | None:
    """Brackets one phrase, a sentence, or two of those around `and` or `or`."""
    conjunctions = [n for n, phrase in enumerate(phrases) if phrase.words[-1] in ("and", "or")]
    if not conjunctions:
        return phrases[0] if len(phrases) == 1 else _Reader(phrases, lexicon).sentence()
    at = conjunctions[0]
    left, conjunction, right = phrases[:at], phrases[at], phrases[at + 1 :]
    if len(conjunctions) > 1 or conjunction.children:
        return None
    if len(left) > 1 and len(right) in (1, 2):
        # What follows is too short for a sentence, so only the words beside the conjunction are joined.
        joined = coordinate(left[-1], conjunction, right[0])
        return _bracket([*left[:-1], joined, *right[1:]], lexicon)
    first, second = _bracket(left, lexicon), _bracket(right, lexicon)
    return coordinate(first, conjunction, second) if first and second else None


class _Reader:
    """Takes phrases from the start of a sentence. A word that the lexicon lacks fills the place it is in."""

    def __init__(self, phrases: list[Tree], lexicon: Lexicon) -> None:
        self.phrases, self.lexicon = deque(phrases), lexicon

    def sentence(self) -> Tree | None:
        try:
            tree = Tree.pair(self._noun_phrase(), self._verb_phrase())
        except IndexError:  # The words ran out.
            return None
        return None if self.phrases else tree

    def _noun_phrase(self) -> Tree:
        determiner, nominal = self.phrases.popleft(), self._noun()
        if self._next_word() == THAT and THAT not in self.lexicon.words:
            that = self.phrases.popleft()
            if self._next_word() in self.lexicon.determiners:
                clause = Tree.pair(self._noun_phrase(), self.phrases.popleft())
            else:
                clause = self._verb_phrase()
            nominal = Tree.pair(nominal, Tree.pair(that, clause))
        return Tree.pair(determiner, nominal)

    def _noun(self) -> Tree:
        word = self.phrases.popleft()
        is_adjective = self.lexicon.categories.get(word.words[-1]) == ADJECTIVE
        return Tree.pair(word, self._noun()) if is_adjective else word

    def _verb_phrase(self) -> Tree:
        verb = self.phrases.popleft()
        category = self.lexicon.categories.get(verb.words[-1])
        has_determiner = self._next_word() in self.lexicon.determiners
        if not self.phrases or category == VERB or (category != TRANSITIVE and not has_determiner):
            return verb
        return self._with_object(verb, self._noun_phrase())

    def _with_object(self, verb: Tree, noun_phrase: Tree) -> Tree:
        if verb.children and verb.children[0].words == ("not",) and not self.lexicon.is_built_in:
            return Tree.pair("not", self._with_object(verb.children[1], noun_phrase))
        return Tree.pair(verb, noun_phrase)

    def _next_word(self) -> str:
        """The next word, past any `not`."""
        return self.phrases[0].words[-1] if self.phrases else ""


class Constituent(NamedTuple):
    """A phrase with its meaning."""

    category: str  # Each of `not`, `lt`, `and`, `or` and `that` is a category of its own, and has no value.
    value: Any  # A formula, or a function of the next missing argument. `( and X )` has the operator and X's.
    tree: Tree


def as_tree(phrase: Tree | str, lexicon: Lexicon) -> Tree:
    return phrase if isinstance(phrase, Tree) else read_sentence(phrase, lexicon.words, lexicon)


def interpret(tree: Tree, lexicon: Lexicon) -> tuple[str, Formula]:
    """The category and the formula of a sentence, noun or verb phrase."""
    meaning = analyse(tree, lexicon)
    if meaning.category not in _COMPLETE:
        raise InputError(f"{_name(meaning)} is incomplete; give a sentence, a noun or a verb")
    return meaning.category, meaning.value


def analyse(tree: Tree, lexicon: Lexicon) -> Constituent:
    """Composes the meaning of any well-typed phrase, even one that still lacks arguments."""
    if len(tree.postfix) > _MAX_DEPTH and tree.depth > _MAX_DEPTH:
        raise InputError(f"it is {tree.depth} levels deep, and the logic reads up to {_MAX_DEPTH}")
    return tree.fold(lambda word: _look_up(word, lexicon), lambda left, right: _combine(left, right, lexicon))


def _look_up(word: str, lexicon: Lexicon) -> Constituent:
    leaf = Tree.leaf(word)
    if word in lexicon.categories:
        return Constituent(lexicon.categories[word], Word(word), leaf)
    if word in lexicon.determiners:
        determiner, negated = lexicon.determiners[word]

        def quantify(restrictor: Formula) -> Callable[[Formula], Formula]:
            return partial(Quantified, determiner, restrictor)

        return Constituent(DETERMINER, _pointwise(Not, quantify) if negated else quantify, leaf)
    if word in (*RESERVED, THAT):
        return Constituent(word, None, leaf)
    near = difflib.get_close_matches(word, [*lexicon.categories, *lexicon.determiners], n=1, cutoff=0.7)
    hint = f"did you mean {near[0]!r}?" if near else "--lexicon takes words of your own"
    raise InputError(f"the word {excerpt(word)} is not in {lexicon.name}; {hint}")


def _combine(left: Constituent, right: Constituent, lexicon: Lexicon) -> Constituent:
    tree, categories = Tree.pair(left.tree, right.tree), (left.category, right.category)
    if (left.category == "not" and right.category in _BOOLEAN) or _is_less_than(left, right, lexicon):
        return Constituent(right.category, _pointwise(Not, right.value), tree)
    if left.category in ("and", "or") and right.category in _BOOLEAN:
        return Constituent(_second_half(right.category), (left.category, right.value), tree)
    if right.category == _second_half(left.category):
        operator, second = right.value
        return Constituent(left.category, _pointwise(partial(Connective, operator), left.value, second), tree)
    if categories == (DETERMINER, NOUN):
        return Constituent(NOUN_PHRASE, left.value(right.value), tree)
    if categories == (NOUN_PHRASE, VERB):
        return Constituent(SENTENCE, left.value(right.value), tree)
    if categories == (TRANSITIVE, NOUN_PHRASE):
        return Constituent(VERB, right.value(left.value), tree)
    if categories in ((ADJECTIVE, NOUN), (NOUN, _RELATIVE)):
        return Constituent(NOUN, Connective("and", left.value, right.value), tree)
    if categories == (NOUN_PHRASE, TRANSITIVE):
        return Constituent(_LACKS_OBJECT, left.value(Converse(right.value)), tree)
    if left.category == THAT and right.category in (VERB, _LACKS_OBJECT):
        return Constituent(_RELATIVE, right.value, tree)
    raise InputError(f"{_name(left)} cannot be followed by {_name(right)}")


def _second_half(category: str) -> str:
    """Names the category of `( and X )` and `( or X )`, given that of X."""
    return f"second half of a joined {category}"


def _is_less_than(left: Constituent, right: Constituent, lexicon: Lexicon) -> bool:
    """Whether this is `lt` before a numeral, that is, a word that means "at least n"."""
    if left.category != "lt" or right.category != DETERMINER or len(right.tree.postfix) > 1:
        return False
    determiner, negated = lexicon.determiners[right.tree.words[0]]
    return not negated and [(a, b) for a, b, _ in determiner.bounds] == [(1, 0)]


def _pointwise(operator: Callable[..., Formula], *values: Any) -> Any:
    """Lifts a connective through missing arguments: (not f)(x) is not f(x)."""
    if callable(values[0]):
        return lambda argument: _pointwise(operator, *(value(argument) for value in values))
    return operator(*values)


def _name(meaning: Constituent) -> str:
    text = excerpt(str(meaning.tree))
    return text if meaning.category in (*RESERVED, THAT) else f"the {meaning.category} {text}"


def with_wide_negation(formula: Formula, places: int) -> Formula:
    """Moves each `not` on a verb out over the verb's object. `places` is 0 for a sentence, 1 for a set."""
    match formula:
        case Not(body):
            return Not(with_wide_negation(body, places))
        case Connective(operator, left, right):
            return Connective(operator, with_wide_negation(left, places), with_wide_negation(right, places))
        case Quantified(determiner, restrictor, Not(verb)) if places == 1:
            return Not(with_wide_negation(Quantified(determiner, restrictor, verb), places))
        case Quantified(determiner, restrictor, scope):
            noun, verb = with_wide_negation(restrictor, 1), with_wide_negation(scope, places + 1)
            return Quantified(determiner, noun, verb)
    return formula
