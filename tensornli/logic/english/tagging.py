"""From text to sentences of tokens, each with the categories of grammar.lark that it may have.

Refusing words that may not mean together what they do apart: idioms, fictions, measures, rough numbers.

Only a proof needs this. Such a sentence still has a parse.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, product, takewhile
from typing import NamedTuple

from tensornli.errors import InputError, excerpt
from tensornli.logic.english import words as function_words, words as word_classes
from tensornli.logic.english.morphology import Entry, dictionary_entry, lemmas, words_by_name
from tensornli.logic.english.words import INDEFINITES, NUMBERS, WORDS, Quantifier, determiner_at_start
from tensornli.logic.formulas import SOME
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB, Lexicon, task_lexicon

MOST_WORDS = 60  # In one sentence. The parser's time grows with the cube of the length.

# What numbers or heads a sentence, as in "1.", "(a)", "P2:" and "Conclusion:".
_NUMBERING = re.compile(
    r"""(?:^|(?<=[.!;]\ ))
    (?: (?:(?:\(|\[|-LRB-)\ )? (?:(?i:premise\ ?|p)?\d{1,3}|[a-z]|[ivx]+) \ (?:[.:)\]]|-RRB-)
      | (?i:(?:(?:major|minor)\ )?premises?|conclusion|hypothesis|[chp])\ : | [-*•] ) \ """,
    re.VERBOSE,
)
_NATIONALITY_ENDINGS = ("an", "ish", "ese", "ic", "ch", "eek", "iss", "ai", "i")
_AFTER_A_LETTER = frozenset("is are was were has have does do and or that who".split())
_PLURAL_VERBS = frozenset("are were do have".split())


class Token(NamedTuple):
    """A word, or several that act as one.

    Attributes:
        text: How it was written.
        usual: The categories that the dictionary or the lexicon gives it.
        possible: Those that it may take from its place, if the sentence has no parse otherwise.
        quantifier: Its meaning, if it is a determiner.
    """

    text: str
    usual: frozenset[str]
    possible: frozenset[str]
    quantifier: Quantifier | None = None


def split_sentences(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Cuts words into sentences, at full stops, and drops what only numbers them.

    Examples:
        >>> split_sentences("1 . Ann sings . ( 2 ) 3 dogs bark".split())
        [('Ann', 'sings'), ('3', 'dogs', 'bark')]
    """
    words = _NUMBERING.sub("", " ".join(words)).split()
    kept = (
        word for before, word in pairwise(["", *words]) if word != "." or before not in function_words.TITLES
    )
    return [tuple(each) for is_stop, each in groupby(kept, lambda word: word in (".", "!")) if not is_stop]


def tag(sentence: Sequence[str], lexicon: Lexicon) -> list[Token]:
    """Gives the tokens of one sentence. A token that is outside the fragment has no category."""
    if len(sentence) > MOST_WORDS:
        raise InputError(
            f"reading stopped at {excerpt(sentence[MOST_WORDS])}: the limit is {MOST_WORDS} words"
        )
    words = _spelt_out(sentence)
    if "".join(words).isupper():
        words = [word.lower() for word in words]
    return list(_tokens(words, lexicon))


def is_function_word(word: str) -> bool:
    """Says whether a word in lower case is punctuation, or has a meaning that no lexicon needs to give."""
    in_phrases = " ".join([*function_words.DENIALS, *WORDS, *INDEFINITES, "exactly fewer less than"]).split()
    return word in (*function_words.CATEGORIES, *NUMBERS, *in_phrases) or not word[0].isalpha()


def is_nationality(word: str) -> bool:
    """Says whether a word that was written with a capital, given here in lower case, looks like "Swedish"."""
    return " " not in word and word.endswith(_NATIONALITY_ENDINGS)


def loses_its_noun(word: str) -> bool:
    """Says whether a word in lower case is listed as one after which a noun need not hold, as "fake" is."""
    return word in word_classes.LOSE_THEIR_NOUN or word.startswith(word_classes.LOSING_PREFIXES)


def _spelt_out(sentence: Sequence[str]) -> list[str]:
    """Writes words in the one spelling that the rest of this file knows."""
    text = re.sub(r"\blt_", "fewer than ", " ".join(sentence))
    text = re.sub(r"\b([Nn]o) one\b", r"\1body", text)
    text = re.sub(r"(?<= )([A-Z])s\b", r"\1", text)  # All As are Bs.
    words = " ".join(function_words.SPELT_OUT.get(word.lower(), word) for word in text.split()).split()
    return [word for word in words if word not in function_words.IGNORED]


def _tokens(words: Sequence[str], lexicon: Lexicon) -> Iterator[Token]:
    at = 0
    while at < len(words):
        length, token = _next_token(words[at:], at == 0, lexicon)
        at += length
        yield token


def _next_token(words: Sequence[str], is_first: bool, lexicon: Lexicon) -> tuple[int, Token]:
    """Reads a token from the start of some words, and says how many of them it took."""
    lower = [word.lower() for word in words]

    def closed(length: int, *categories: str, quantifier: Quantifier | None = None) -> tuple[int, Token]:
        fixed = frozenset(categories)
        return length, Token(" ".join(words[:length]), fixed, fixed, quantifier)

    for denial in map(str.split, function_words.DENIALS):
        if lower[: len(denial)] == denial:
            return closed(len(denial), "DENIAL")
    if (
        lower[0] == "'s"
        and len(lower) > 2
        and not (is_function_word(lower[1]) or lower[1].endswith(("ing", "ed")))
    ):
        return closed(1, "APOSTROPHE")  # In "some child's dog barks" it does not stand for "is".
    if not _is_a_letter(words, is_first):
        own = function_words.CATEGORIES.get(lower[0], frozenset())
        if found := _own_determiner(lower[0], lexicon) or determiner_at_start(lower):
            length, quantifier = found
            also = own if length == 1 else ()
            return closed(length, "DETERMINER", f"WITH_{quantifier.number}", *also, quantifier=quantifier)
        if lower[0] in INDEFINITES:
            return closed(1, "INDEFINITE", quantifier=INDEFINITES[lower[0]])
        if lower[0] in function_words.ALSO_CONTENT_WORDS:
            categories = own | _content_word(lower[0], lexicon).usual
            # Before a word that could be a noun, "fails to" would also pass for a verb like "talks to".
            negates = "FAIL" in own and lower[1:2] == ["to"]
            return 1, Token(words[0], own if negates else categories, categories)
        is_an_amount = lower[0] in function_words.AMOUNTS and lower[1:2] == ["of"]
        if own or is_an_amount or lower[0] in function_words.UNREAD or not words[0][0].isalpha():
            return closed(1, *own)
    if lower[0] == "own":  # In "Ann's own dog" it is no adjective.
        return closed(1, "FINITE", "BASE")
    if loses_its_noun(lower[0]) and ADJECTIVE in _declared(lower[0], lexicon):
        raise InputError(
            f"reading stopped at {excerpt(words[0])}: a lexicon's adjectives narrow their nouns down, and "
            "such a word does not; declare it together with its noun, as in fake_gun"
        )
    if _is_superlative(lower[0]):
        return closed(1, "SUPERLATIVE")
    if words[0][0].isupper():
        return _capitalised(words, is_first, lexicon)
    token = _content_word(words[0], lexicon)
    if lower[0] in function_words.SAME_IN_THE_PLURAL:
        ruled_out = {"SINGULAR"} if _PLURAL_VERBS.intersection(lower[1:2]) else set()
        token = Token(token.text, (token.usual - ruled_out) | {"PLURAL"}, token.possible | {"PLURAL"})
    return 1, token


def _own_determiner(word: str, lexicon: Lexicon) -> tuple[int, Quantifier] | None:
    """A determiner that a user's lexicon defines has that meaning in English too."""
    meaning = lexicon.determiners.get(word)
    if meaning is None or meaning == task_lexicon().determiners.get(word):
        return None
    determiner, is_negated = meaning
    return 1, Quantifier(determiner, SOME if determiner.is_strong else None, is_negated=is_negated)


def _is_a_letter(words: Sequence[str], is_first: bool) -> bool:
    """Tells the A of "all A are B" from the article."""
    if words[0] not in ("a", "A"):
        return False
    return (words[0] == "A" and not is_first) or len(words) == 1 or words[1].lower() in _AFTER_A_LETTER


def _is_superlative(word: str) -> bool:
    is_inflected = dictionary_entry(word).get("ADJ", (word,))[0] != word
    return word in function_words.RANKS or (is_inflected and word.endswith("st"))


def _capitalised(words: Sequence[str], is_first: bool, lexicon: Lexicon) -> tuple[int, Token]:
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
    length = max(len(run), 1)
    if is_first and lower in word_classes.MASS_NOUNS:
        return length, common._replace(text=text)
    if run and len(text) > 1 and not (is_first and looks_plural and _begins_with_plural_verb(words[length:])):
        categories.add("NAME")
    return length, Token(text, frozenset(categories), frozenset(categories))


def _name_at_start(words: Sequence[str]) -> list[str]:
    return list(takewhile(lambda word: word[0].isupper() and not _is_known_plural(word.lower()), words))


def _is_known_plural(word: str) -> bool:
    return dictionary_entry(word).get("NOUN", (word,))[0] != word


def _begins_with_plural_verb(words: Sequence[str]) -> bool:
    if not words or words[0] in function_words.CATEGORIES:
        return bool(words) and words[0] in _PLURAL_VERBS
    is_verb = "VERB" in (dictionary_entry(words[0]) or ["VERB"])
    return (
        is_verb
        and lemmas(words[0].lower(), "VERB")[0] == words[0]
        and words[0] not in word_classes.SAME_IN_THE_PAST
    )


def _content_word(text: str, lexicon: Lexicon) -> Token:
    word = text.lower()
    known = dictionary_entry(word)
    as_noun = {"SINGULAR" if lemmas(word, "NOUN")[0] == word else "PLURAL"}
    as_verb = _verb_forms(word)
    # A participle is always read as its verb, so that "was broken by Ann" entails "was broken".
    as_adjective = set() if "FINITE" not in as_verb or word.endswith("ed") else {"ADJECTIVE"}
    if "PAST" in as_verb and word not in word_classes.SAME_IN_THE_PAST:
        as_adjective = set()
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
        usual = possible | ({"NAME"} if "BASE" in as_verb else set())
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
    return forms | {"PAST"} if word in word_classes.SAME_IN_THE_PAST else forms


def _declared(word: str, lexicon: Lexicon) -> list[str]:
    """Lists the categories in which a lexicon has a word."""
    verb, by_name = lemmas(word, "VERB")[0], words_by_name(lexicon)
    entries = [Entry(NOUN, lemmas(word, "NOUN")[0]), Entry(ADJECTIVE, word), Entry(VERB, verb)]
    names = (entry.name for entry in (*entries, Entry(TRANSITIVE, verb)))
    return [lexicon.categories[by_name[name]] for name in names if name in by_name]


def require_literal(tokens: Sequence[Token]) -> None:
    """Raises `InputError` at the first such words of a sentence."""
    words = " ".join(token.text for token in tokens).lower().split()
    for start, length in product(range(len(words)), (2, 3, 4, 5)):
        run = words[start : start + length]
        if len(run) == length and (cause := _doubt_about(run, before=words[start - 1])):
            raise InputError(f"reading stopped at {excerpt(' '.join(run))}: {cause}")


def _doubt_about(run: Sequence[str], before: str) -> str:
    first, *others = run
    if any(" ".join([x, *others]) in word_classes.PHRASAL_IDIOMS for x in (first, *lemmas(first, "VERB"))):
        return "it may be an idiom"
    if first == "in" and others[:-1] in ([], ["a"], ["the"]) and others[-1] in word_classes.FICTIONS:
        return "what holds there need not be so"
    if len(run) == 2 and _is_a_number(others[0]) and first in function_words.HEDGES:
        is_an_object = first == "to" and before != "up"
        return "" if is_an_object else "it may be a rough number"
    if len(run) == 2 and _is_a_number(first) and lemmas(others[0], "NOUN")[0] in word_classes.UNITS:
        return "it is a measure, and no count"
    return ""


def _is_a_number(word: str) -> bool:
    return word in NUMBERS or word[0].isdigit()
