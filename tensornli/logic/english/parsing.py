"""From text to trees: each token gets its possible categories, and lark parses by grammar.lark.

With an open vocabulary, "some old dogs sleep" could say that the old dog some sleep. So each unusual
construction has a cost, and only the cheapest trees count as readings. If several tie, all are kept.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, reduce
from importlib import resources
from itertools import groupby, pairwise, product, takewhile
from math import prod
from typing import Any, NamedTuple

import lark

from tensornli.errors import InputError, excerpt
from tensornli.logic.english import words as listed
from tensornli.logic.english.morphology import Entry, dictionary_entry, lemmas, words_by_name
from tensornli.logic.english.words import DETERMINERS, INDEFINITES, NUMBERS, Quantifier, is_nationality
from tensornli.logic.formulas import LARGEST_NUMBER, SOME, comparison
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB, Lexicon, task_lexicon
from tensornli.logic.limits import check_time
from tensornli.trees.tree import Tree

_MAX_WORDS = 60  # In one sentence. The parser's time grows with the cube of the length.
_MAX_DETERMINER_WORDS = 5
MAX_READINGS = 64

# What numbers or heads a sentence, as in "1.", "(a)", "P2:" and "Conclusion:".
_NUMBERING = re.compile(
    r"""(?:^|(?<=[.!;]\ ))
    (?: (?:(?:\(|\[|-LRB-)\ )? (?:(?i:premise\ ?|p)?\d{1,3}|[a-z]|[ivx]+) \ (?:[.:)\]]|-RRB-)
      | (?i:(?:(?:major|minor)\ )?premises?|conclusion|hypothesis|[chp])\ : | [-*•] ) \ """,
    re.VERBOSE,
)
_AFTER_A_LETTER = frozenset("is are was were has have does do and or that who".split())
_PLURAL_VERBS = frozenset("are were do have".split())


class Token(NamedTuple):
    """A word, or several that act as one."""

    text: str
    usual: frozenset[str]  # The categories that the dictionary or the lexicon gives it.
    possible: frozenset[str]  # Those that it may take from its place, if the sentence has no parse otherwise.
    quantifier: Quantifier | None = None  # Its meaning, if it is a determiner.


def stopped_at(text: str, cause: str = "") -> InputError:
    """The error for a sentence that is outside the fragment."""
    return InputError(f"reading stopped at {excerpt(text)}" + (f": {cause}" if cause else ""))


def split_sentences(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Splits words into sentences, at full stops, and drops what only numbers them.

    >>> split_sentences("1 . Ann sings . ( 2 ) 3 dogs bark".split())
    [('Ann', 'sings'), ('3', 'dogs', 'bark')]
    """
    words = _NUMBERING.sub("", " ".join(words)).split()
    kept = (word for before, word in pairwise(["", *words]) if word != "." or before not in listed.TITLES)
    return [tuple(each) for is_stop, each in groupby(kept, lambda word: word in (".", "!")) if not is_stop]


def tag(sentence: Sequence[str], lexicon: Lexicon) -> list[Token]:
    """Splits one sentence into tokens. A token that is outside the fragment has no category."""
    if len(sentence) > _MAX_WORDS:
        raise stopped_at(sentence[_MAX_WORDS], f"the limit is {_MAX_WORDS} words")
    words = _spelt_out(sentence)
    if "".join(words).isupper():
        words = [word.lower() for word in words]
    tokens: list[Token] = []
    while words:
        tokens.append(_next_token(words, not tokens, lexicon))
        words = words[len(tokens[-1].text.split()) :]
    return tokens


def is_function_word(word: str) -> bool:
    """Whether a word in lower case is punctuation, or has a meaning that no lexicon needs to give."""
    in_phrases = " ".join([*listed.DENIALS, *DETERMINERS, *INDEFINITES, "exactly fewer less than"]).split()
    return word in (*listed.CATEGORIES, *NUMBERS, *in_phrases) or not word[0].isalpha()


def _spelt_out(sentence: Sequence[str]) -> list[str]:
    """Writes words in the one spelling that the rest of this file knows."""
    text = re.sub(r"\blt_", "fewer than ", " ".join(sentence))
    text = re.sub(r"\b([Nn]o) one\b", r"\1body", text)
    text = re.sub(r"(?<= )([A-Z])s\b", r"\1", text)  # All As are Bs.
    words = " ".join(listed.SPELT_OUT.get(word.lower(), word) for word in text.split()).split()
    return [word for word in words if word not in listed.IGNORED]


def _next_token(words: Sequence[str], is_first: bool, lexicon: Lexicon) -> Token:
    word = words[0].lower()
    if not _is_a_letter(words, is_first) and (token := _function_word(words, lexicon)):
        return token
    if word == "own":  # In "Ann's own dog" it is no adjective.
        return _fixed(words[:1], "FINITE", "BASE")
    if listed.loses_its_noun(word) and ADJECTIVE in _declared(word, lexicon):
        raise stopped_at(
            words[0],
            "a lexicon's adjectives narrow their nouns down, and such a word does not; "
            "declare it together with its noun, as in fake_gun",
        )
    if _is_superlative(word):
        return _fixed(words[:1], "SUPERLATIVE")
    if words[0][0].isupper():
        return _capitalised(words, is_first, lexicon)
    token = _content_word(words[0], lexicon)
    if word in listed.SAME_IN_THE_PLURAL:
        ruled_out = {"SINGULAR"} if words[1:] and words[1].lower() in _PLURAL_VERBS else set()
        return Token(token.text, (token.usual - ruled_out) | {"PLURAL"}, token.possible | {"PLURAL"})
    return token


def _fixed(words: Sequence[str], *categories: str, quantifier: Quantifier | None = None) -> Token:
    """A token whose place cannot give it another category."""
    return Token(" ".join(words), frozenset(categories), frozenset(categories), quantifier)


def _function_word(words: Sequence[str], lexicon: Lexicon) -> Token | None:
    """Reads a token of a closed class, or one that is known to be outside the fragment."""
    word, *after = lower = [each.lower() for each in words]
    for denial in map(str.split, listed.DENIALS):
        if lower[: len(denial)] == denial:
            return _fixed(words[: len(denial)], "DENIAL")
    if word == "'s" and after[1:] and not (is_function_word(after[0]) or after[0].endswith(("ing", "ed"))):
        return _fixed(words[:1], "APOSTROPHE")  # In "some child's dog barks" it does not stand for "is".
    own = listed.CATEGORIES.get(word, frozenset())
    if found := _determiner_at_start(lower, lexicon):
        length, quantifier = found
        also = own if length == 1 else ()
        return _fixed(words[:length], "DETERMINER", f"WITH_{quantifier.number}", *also, quantifier=quantifier)
    if word in INDEFINITES:
        return _fixed(words[:1], "INDEFINITE", quantifier=INDEFINITES[word])
    if word in listed.ALSO_CONTENT_WORDS:
        categories = own | _content_word(word, lexicon).usual
        # Before a word that could be a noun, "fails to" would also pass for a verb like "talks to".
        negates = "FAIL" in own and after[:1] == ["to"]
        return Token(words[0], own if negates else categories, categories)
    is_an_amount = word in listed.AMOUNTS and after[:1] == ["of"]
    if own or is_an_amount or word in listed.UNREAD or not words[0][0].isalpha():
        return _fixed(words[:1], *own)
    return None


def _determiner_at_start(words: Sequence[str], lexicon: Lexicon) -> tuple[int, Quantifier] | None:
    """Finds the longest determiner that some words in lower case begin with, and its length in words."""
    own = lexicon.determiners.get(words[0])
    if own and own != task_lexicon().determiners.get(words[0]):  # A user's definition holds in English too.
        determiner, is_negated = own
        return 1, Quantifier(determiner, SOME if determiner.is_strong else None, is_negated=is_negated)
    for length in range(min(_MAX_DETERMINER_WORDS, len(words)), 0, -1):
        text = " ".join(words[:length])
        if quantifier := DETERMINERS.get(text) or _numerical(text):
            return length, quantifier
    return None


def _numerical(text: str) -> Quantifier | None:
    for spelling, kind in listed.COMPARISONS.items():
        if text.startswith(spelling) and (count := _number(text.removeprefix(spelling).strip())) is not None:
            says = comparison("exactly" if not spelling and count == 0 else kind, str(count))
            return Quantifier(says, number=listed.SINGULAR if count == 1 else listed.PLURAL)
    return None


def _number(text: str) -> int | None:
    if not re.fullmatch(r"[0-9]+(,[0-9]{3})*", text):
        return NUMBERS.get(text)
    digits = text.replace(",", "")
    if len(digits) > len(str(LARGEST_NUMBER)) or int(digits) > LARGEST_NUMBER:
        raise stopped_at(text[:20], f"numbers go up to {LARGEST_NUMBER:,}")
    return int(digits)


def _is_a_letter(words: Sequence[str], is_first: bool) -> bool:
    """Tells the A of "all A are B" from the article."""
    if words[0] not in ("a", "A"):
        return False
    return (words[0] == "A" and not is_first) or len(words) == 1 or words[1].lower() in _AFTER_A_LETTER


def _is_superlative(word: str) -> bool:
    is_inflected = dictionary_entry(word).get("ADJ", (word,))[0] != word
    return word in listed.RANKS or (is_inflected and word.endswith("st"))


def _capitalised(words: Sequence[str], is_first: bool, lexicon: Lexicon) -> Token:
    """Singular words with capitals are one name together. Such a token can be a noun too, as "Greek" is."""
    run = _name_at_start(words)
    if run and not is_first and words[len(run) : len(run) + 1] == ["of"]:  # The Bank of England.
        rest = _name_at_start(words[len(run) + 1 :])
        run += ["of", *rest] if rest else []
    text = " ".join(run) or words[0]
    lower = text.lower()
    common = _content_word(lower, lexicon)
    categories = set(common.usual if is_first else common.usual & {"SINGULAR", "PLURAL", "ADJECTIVE"})
    if not dictionary_entry(lower).get("ADJ") and not is_nationality(lower):
        categories.discard("ADJECTIVE")
    elif run:
        categories.add("ADJECTIVE")
    looks_plural = lemmas(lower, "NOUN")[0] != lower
    categories.add("PLURAL" if looks_plural else "SINGULAR")
    if is_first and lower in listed.MASS_NOUNS:
        return common._replace(text=text)
    is_a_bare_plural = run and is_first and looks_plural and _begins_with_plural_verb(words[len(run) :])
    if run and len(text) > 1 and not is_a_bare_plural:
        categories.add("NAME")
    return _fixed([text], *categories)


def _name_at_start(words: Sequence[str]) -> list[str]:
    return list(takewhile(lambda word: word[0].isupper() and not _is_known_plural(word.lower()), words))


def _is_known_plural(word: str) -> bool:
    return dictionary_entry(word).get("NOUN", (word,))[0] != word


def _begins_with_plural_verb(words: Sequence[str]) -> bool:
    """Tells "Wugs bark", with a bare plural, from "Socrates barks"."""
    if not words or words[0] in listed.CATEGORIES:
        return bool(words) and words[0] in _PLURAL_VERBS
    word = words[0]
    is_verb = "VERB" in (dictionary_entry(word) or ["VERB"])
    return is_verb and lemmas(word.lower(), "VERB")[0] == word and word not in listed.SAME_IN_THE_PAST


def _content_word(text: str, lexicon: Lexicon) -> Token:
    """Takes a word's categories from the lexicon, or else the dictionary, or else its form alone."""
    word = text.lower()
    known = dictionary_entry(word)
    as_noun = {"SINGULAR" if lemmas(word, "NOUN")[0] == word else "PLURAL"}
    as_verb = _verb_forms(word)
    # A participle is always read as its verb, so that "was broken by Ann" entails "was broken".
    is_participle = word.endswith("ed") or ("PAST" in as_verb and word not in listed.SAME_IN_THE_PAST)
    as_adjective = {"ADJECTIVE"} if "FINITE" in as_verb and not is_participle else set()
    by_class = {"NOUN": as_noun, "VERB": as_verb, "ADJ": as_adjective, "ADV": {"ADVERB"}}
    if "VERB" not in known and "ADJ" in known:
        by_class["ADJ"] = {"ADJECTIVE"}

    if set(known) == {"ADV"} or (not known and word.endswith("ly")):
        possible = {"ADVERB"}
    elif "ADJ" in known and "VERB" not in known:
        possible = as_noun
    elif "VERB" in known and "BASE" not in as_verb and not word.endswith("s"):
        possible = as_verb | {"BASE"}
    else:
        possible = as_noun | as_verb | (as_adjective if "SINGULAR" in as_noun else set())
    usual = {category for part, each in by_class.items() if part in known for category in each}
    if not known:
        usual = possible | ({"NAME"} if "BASE" in as_verb else set())  # It may be a name in lower case.
    if declared := _declared(word, lexicon):
        by_category = {NOUN: as_noun, ADJECTIVE: {"ADJECTIVE"}, VERB: as_verb, TRANSITIVE: as_verb}
        possible, usual = possible | usual, {each for category in declared for each in by_category[category]}
    return Token(text, frozenset(usual), frozenset(usual | possible))


def _verb_forms(word: str) -> set[str]:
    stems = lemmas(word, "VERB")
    forms = {"FINITE", "BASE"} if word in stems else set()
    if stems[0] != word and word.endswith("ing"):
        forms.add("ING")
    elif stems[0] != word:
        forms |= {"FINITE"} if word.endswith("s") else {"FINITE", "PAST"}
    return forms | {"PAST"} if word in listed.SAME_IN_THE_PAST else forms


def _declared(word: str, lexicon: Lexicon) -> list[str]:
    """Lists the categories in which a lexicon has a word."""
    verb, by_name = lemmas(word, "VERB")[0], words_by_name(lexicon)
    entries = [Entry(NOUN, lemmas(word, "NOUN")[0]), Entry(ADJECTIVE, word), Entry(VERB, verb)]
    names = (entry.name for entry in (*entries, Entry(TRANSITIVE, verb)))
    return [lexicon.categories[by_name[name]] for name in names if name in by_name]


def require_literal(tokens: Sequence[Token]) -> None:
    """Refuses words that may not mean together what they do apart: idioms, fictions, measures, rough numbers.

    Only a proof needs this. Such a sentence still has a parse.
    """
    words = " ".join(token.text for token in tokens).lower().split()
    for start, length in product(range(len(words)), (2, 3, 4, 5)):
        run = words[start : start + length]
        if len(run) == length and (cause := _doubt_about(run, before=words[start - 1])):
            raise stopped_at(" ".join(run), cause)


def _doubt_about(run: Sequence[str], before: str) -> str:
    first, *others = run
    if any(" ".join([x, *others]) in listed.PHRASAL_IDIOMS for x in (first, *lemmas(first, "VERB"))):
        return "it may be an idiom"
    if first == "in" and others[:-1] in ([], ["a"], ["the"]) and others[-1] in listed.FICTIONS:
        return "what holds there need not be so"
    if len(run) == 2 and _is_a_number(others[0]) and first in listed.HEDGES:
        is_an_object = first == "to" and before != "up"
        return "" if is_an_object else "it may be a rough number"
    if len(run) == 2 and _is_a_number(first) and lemmas(others[0], "NOUN")[0] in listed.UNITS:
        return "it is a measure, and no count"
    return ""


def _is_a_number(word: str) -> bool:
    return word in NUMBERS or word[0].isdigit()


_UNUSUAL_RULES = frozenset({"bare_noun", "bare_subject", "either_noun", "compound_noun"})
_CHAINS = ("joined", "joined_after_comma", "either_noun")
# Where the head noun is among the parts of a phrase.
_HEADS = {"modified": 0, "relational": 0, "attributive": -1, "compound_noun": -1, "either_noun": -1}
_HEADS |= {"superlative": -1, "the": -1, "possessed": -1}

_Categories = tuple[frozenset[str], ...]  # For each token of a sentence.


class Phrase(NamedTuple):
    """A rule of the grammar with its parts: phrases, the positions of tokens, and `None` for one left out."""

    rule: str
    parts: tuple[Any, ...]

    @property
    def start(self) -> int:
        return next(self.positions())

    def positions(self) -> Iterator[int]:
        """Yields the positions of its tokens, in order."""
        for part in self.parts:
            if isinstance(part, Phrase):
                yield from part.positions()
            elif part is not None:
                yield part

    def phrases(self, within_clause: bool = False) -> Iterator[Phrase]:
        """Yields itself and every phrase inside it or, `within_clause`, those that are in no noun."""
        yield self
        for part in self.parts:
            if isinstance(part, Phrase) and not (within_clause and part.rule in _HEADS):
                yield from part.phrases(within_clause)

    def head(self) -> Phrase:
        """Finds the phrase of the head noun: a `singular` or a `plural`."""
        return self.parts[_HEADS[self.rule]].head() if self.rule in _HEADS else self

    def tree(self, tokens: Sequence[Token]) -> Tree:
        """Makes a binary tree of its words. A phrase of more than two parts branches to the right."""
        trees: list[Tree] = []
        for part in self.parts:
            if isinstance(part, Phrase):
                trees.append(part.tree(tokens))
            elif part is not None:
                trees.append(_branching_right([*map(Tree.leaf, tokens[part].text.split())]))
        return _branching_right(trees)


def _branching_right(trees: Sequence[Tree]) -> Tree:
    return reduce(lambda right, left: Tree.pair(left, right), reversed(trees))


def parse(tokens: Sequence[Token], start: str = "start") -> tuple[Phrase, ...]:
    """Finds the likeliest trees of a sentence, or of the phrase that the rule `start` names."""
    furthest = 0
    for categories in ([token.usual for token in tokens], [token.possible for token in tokens]):
        found = _parse(tuple(categories), start)
        if not isinstance(found, int):
            return found
        furthest = max(furthest, found)
    if furthest < len(tokens):
        raise stopped_at(tokens[furthest].text)
    raise InputError(f"reading stopped after {excerpt(tokens[-1].text)}: the sentence is not complete")


@lru_cache(maxsize=1 << 14)
def _parse(categories: _Categories, start: str) -> tuple[Phrase, ...] | int:
    """Returns the cheapest trees, or else the position at which the parser could not go on."""
    try:
        forest = _parser().parse(categories, start)
    except lark.UnexpectedToken as error:
        return int(error.token)
    except lark.UnexpectedEOF:
        return len(categories)
    done: dict[int, tuple[int, tuple[Any, ...]]] = {}

    def cheapest(node: lark.Tree[Any] | lark.Token | None) -> tuple[int, tuple[Any, ...]]:
        """The least cost of a node of lark's forest, and its trees at that cost."""
        if not isinstance(node, lark.Tree):
            return 0, (None if node is None else int(node),)
        if id(node) not in done:
            costed = list(alternatives(node))
            least = min(cost for cost, _ in costed)
            done[id(node)] = least, tuple(dict.fromkeys(each for cost, each in costed if cost == least))
        return done[id(node)]

    def alternatives(node: lark.Tree[Any]) -> Iterator[tuple[int, Any]]:
        check_time()
        children = [cheapest(child) for child in node.children]
        if node.data == "_ambig":
            yield from ((cost, tree) for cost, trees in children for tree in trees)
            return
        if prod(len(trees) for _, trees in children) > MAX_READINGS:
            raise InputError(f"it has more than {MAX_READINGS} readings")
        for parts in product(*(trees for _, trees in children)):
            phrase = Phrase(str(node.data), parts)
            yield sum(cost for cost, _ in children) + _cost(phrase, categories), phrase

    return cheapest(forest)[1]


def _cost(phrase: Phrase, categories: _Categories) -> int:
    first, last = phrase.parts[0], phrase.parts[-1]
    is_a_chain = phrase.rule in _CHAINS and first.rule == phrase.rule
    if is_a_chain and categories[first.parts[-2]] == categories[phrase.parts[-2]]:
        return 2  # Every bracketing of "a and b and c" means the same, so one is enough.
    match phrase.rule:
        case "quantified":  # "every dogs"
            other = "WITH_PLURAL" if last.head().rule == "singular" else "WITH_SINGULAR"
            return other in categories[first]
        case "partitive" | "bare_predicate" | "there_are_some":  # "one of the dog", "is dog"
            return bool(last.head().rule == "singular")
        case "unanalysed":  # "fails to bark" is a denial.
            return "FAIL" in categories[first]
        case "joined":  # "does not bark or bite" denies both.
            after_auxiliary = first.rule in ("with_auxiliary", "unanalysed")
            is_or = "OR" in categories[phrase.parts[1]]
            return after_auxiliary and is_or and "BASE" in categories[last.start]
    return phrase.rule in _UNUSUAL_RULES


class _AnyOf:
    """The type of a token that has several categories. lark asks whether it equals the one that it wants."""

    def __init__(self, categories: frozenset[str]) -> None:
        self.categories = categories

    def __eq__(self, other: object) -> bool:
        check_time()  # This is the only code of ours that lark runs while it parses.
        return other is self or other in self.categories

    def __hash__(self) -> int:
        return hash(self.categories)


class _Tagged(lark.lexer.Lexer):
    """Hands lark the tokens as they are. The text of each is its position."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, categories: _Categories) -> Iterator[lark.Token]:  # type: ignore[override]
        return (lark.Token(_AnyOf(each), str(at)) for at, each in enumerate(categories))  # type: ignore


@cache
def _parser() -> lark.Lark:
    grammar = resources.files(__package__).joinpath("grammar.lark").read_text("utf-8")
    return lark.Lark(grammar, lexer=_Tagged, ambiguity="explicit", start=["start", "any_phrase"])
