"""Sentences of the tasks as people type them, without brackets. The oracle and the networks share this."""

from collections import deque
from collections.abc import Collection

from tensornli.base.errors import InputError, excerpt
from tensornli.logic.lexicon import ADJECTIVE, THAT, TRANSITIVE, VERB, Lexicon, task_lexicon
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
_MOST_WORDS = 60


def read_sentence(text: str, words: Collection[str], lexicon: Lexicon | None = None) -> Tree:
    """Reads a bracketed tree as it stands, or gives a plain sentence the tree that it has in generated data.

    Args:
        text: The sentence. In a plain one, `not` and `lt` attach to the next word. Under a user's lexicon,
            the `not` of a verb covers its object too.
        words: The known words. They decide the case of each word, and whether a negated determiner
            is one word or two.
        lexicon: Gives the words' categories. By default, the built-in one.

    Returns:
        The sentence as a tree.

    Examples:
        >>> print(read_sentence("All warthogs not walk.", ["all", "warthogs", "not", "walk"]))
        ( ( all warthogs ) ( not walk ) )
        >>> from tensornli.logic.lexicon import own_lexicon
        >>> mine = own_lexicon(["nouns: dogs cats", "adjectives: old", "transitive: see"], "mine")
        >>> print(read_sentence("not all old dogs not see no cats", mine.words, mine))
        ( ( not_all ( old dogs ) ) ( not ( see ( no cats ) ) ) )
    """
    if "(" in text or ")" in text or not text.strip() or text.strip() in words:
        return parse_tree(text)
    typed = text.strip().removesuffix(".").split()
    if len(typed) > _MOST_WORDS:
        raise InputError(f"cannot bracket more than {_MOST_WORDS} words; give the sentence in brackets")
    by_lower_case = {word.lower(): word for word in (*COMPQUANT, *words)}
    tokens = [word if word in words else by_lower_case.get(word.lower(), word) for word in typed]
    respellings = _respellings(words)
    phrases = [respellings.get(phrase, phrase) for phrase in _attach_prefixes(tokens)]
    if tree := _bracket(phrases, lexicon or task_lexicon()):
        return tree
    message = (
        f"cannot bracket {excerpt(text)}: a plain sentence is DETERMINER [not] NOUN [not] VERB, "
        "with any adjectives, relative clauses and object; give anything else in brackets"
    )
    if unknown := [excerpt(token) for token in tokens if token not in (*words, *_PREFIXES, THAT)]:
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
        joined = Tree.pair(left[-1], Tree.pair(conjunction, right[0]))
        return _bracket([*left[:-1], joined, *right[1:]], lexicon)
    first, second = _bracket(left, lexicon), _bracket(right, lexicon)
    return Tree.pair(first, Tree.pair(conjunction, second)) if first and second else None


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
        """Looks past any `not`."""
        return self.phrases[0].words[-1] if self.phrases else ""
