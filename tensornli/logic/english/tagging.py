"""From text to tokens: words, or runs of words that act as one, with the categories that they may have."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from tensornli.errors import InputError, excerpt
from tensornli.logic.english import words as listed
from tensornli.logic.english.morphology import Entry, dictionary_entry, lemmas, words_by_name
from tensornli.logic.english.words import DETERMINERS, INDEFINITES, NUMBERS, Quantifier, is_nationality
from tensornli.logic.formulas import LARGEST_NUMBER, SOME, comparison
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB, Lexicon, task_lexicon

_MAX_WORDS = 60  # In one sentence. The parser's time grows with the cube of the length.
_MAX_DETERMINER_WORDS = 5

# What numbers or heads a sentence, as in "1.", "(a)", "P2:" and "Conclusion:". "p." is a sentence.
_NUMBERING = re.compile(
    r"""(?:^|(?<=[.!;]\ ))
    (?: (?:(?:\(|\[|-LRB-)\ )? (?:(?i:premise\ ?|p)?\d{1,3}|(?![p-t]\ \.)[a-z]|[ivx]+) \ (?:[.:)\]]|-RRB-)
      | (?i:(?:(?:major|minor)\ )?premises?|conclusion|hypothesis|[chp])\ : | [*•]
      | -(?!\ \w\ (?:[.,]|and\ |or\ |if\ )|\ \w$)  # -P is a negation.
    ) \ """,
    re.VERBOSE,
)
_CONCLUDING = re.compile(r"^(?:therefore|thus|hence|consequently|so|but|and|it follows that)(?: ,)? ", re.I)
_COMPARING = re.compile(r"(?:at least )?as (\S+) as |(?:more|less) (\S+) than |(\S+) than ")
_WEATHER = re.compile(rf"it (?:(?:{'|'.join(listed.AUXILIARIES)}) )*(?:{'|'.join(listed.WEATHER)}) ")
_AFTER_A_LETTER = frozenset(
    "is are was were has have does do and or that who if iff only unless but ,".split()
)
_PLURAL_VERBS = frozenset("are were do have".split())


class Token(NamedTuple):
    """A word, or several that act as one."""

    text: str
    usual: frozenset[str]  # The categories that the dictionary or the lexicon gives it.
    possible: frozenset[str]  # Those that it may take from its place, if the sentence has no parse otherwise.
    quantifier: Quantifier | None = None  # Its meaning, if it is a determiner.


class Vocabulary:
    """All that tagging asks of a lexicon."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def categories(self, word: str) -> tuple[str, ...]:
        """Lists the categories in which the lexicon has a word in lower case."""
        by_name = words_by_name(self._lexicon)
        return tuple(self._lexicon.categories[by_name[x]] for x in _possible_names(word) if x in by_name)

    def determiners(self) -> tuple[tuple[str, Quantifier], ...]:
        """A user's own definitions of determiners, which hold in English too."""
        return _own_determiners(self._lexicon)


@lru_cache(maxsize=64)
def _own_determiners(lexicon: Lexicon) -> tuple[tuple[str, Quantifier], ...]:
    return tuple(
        (word, Quantifier(says, SOME if says.is_strong else None, is_negated=is_negated))
        for word, (says, is_negated) in lexicon.determiners.items()
        if (says, is_negated) != task_lexicon().determiners.get(word)
    )


def stopped_at(text: str, cause: str = "") -> InputError:
    """The error for a sentence that is outside the fragment."""
    return InputError(f"reading stopped at {excerpt(text)}" + (f": {cause}" if cause else ""))


def split_sentences(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Splits words into sentences, at full stops, and drops what only numbers them.

    >>> split_sentences("1 . Ann sings . ( 2 ) 3 dogs bark".split())
    [('Ann', 'sings'), ('3', 'dogs', 'bark')]
    """
    words = _NUMBERING.sub("", re.sub("!(?: !)+", "!", " ".join(words))).split()
    # "!" ends a sentence too, but "!P" may be a negation.
    words = ["." if word == "!" and before != "." else word for before, word in pairwise([".", *words])]
    kept = (word for before, word in pairwise(["", *words]) if word != "." or before not in listed.TITLES)
    return [tuple(each) for is_stop, each in groupby(kept, lambda word: word == ".") if not is_stop]


def tag(sentence: Sequence[str], vocabulary: Vocabulary) -> tuple[Token, ...]:
    """Splits one sentence into tokens. A token that is outside the fragment has no category."""
    if len(sentence) > _MAX_WORDS:
        raise stopped_at(sentence[_MAX_WORDS], f"the limit is {_MAX_WORDS} words")
    words = _spelt_out(sentence)
    if words[1:] and "".join(words).isupper():
        words = [word.lower() for word in words]
    tokens: list[Token] = []
    while words:
        tokens.append(_next_token(words, not tokens, vocabulary))
        words = words[len(tokens[-1].text.split()) :]
    return tuple(tokens)


def is_function_word(word: str) -> bool:
    """Whether a word in lower case is punctuation, or has a meaning that no lexicon needs to give."""
    in_phrases = " ".join([*listed.PHRASES, *DETERMINERS, *INDEFINITES, "exactly fewer less than"]).split()
    return word in (*listed.CATEGORIES, *NUMBERS, *in_phrases) or not word[0].isalpha()


def _spelt_out(sentence: Sequence[str]) -> list[str]:
    """Writes words in the one spelling that the rest of this file knows."""
    text = re.sub(r"\blt_", "fewer than ", _CONCLUDING.sub("", " ".join(sentence)))
    text = re.sub(r"\b([Nn]o) one\b", r"\1body", text)
    text = re.sub(r"(?<= )([A-Z])s\b", r"\1", text)  # All As are Bs.
    words = " ".join(listed.SPELT_OUT.get(word.lower(), word) for word in text.split()).split()
    return [word for word in words if word not in listed.IGNORED]


def _next_token(words: Sequence[str], is_first: bool, vocabulary: Vocabulary) -> Token:
    word = words[0].lower()
    if not _is_a_letter(words, is_first) and (token := _function_word(words, vocabulary)):
        return token
    if re.fullmatch("[A-Zp-t]", words[0]):
        token = (
            _capitalised(words, is_first, vocabulary)
            if words[0].isupper()
            else _content_word(word, vocabulary)
        )
        letter = {"LETTER"} if token.text == words[0] else set()
        return Token(token.text, token.usual | letter, token.possible | letter)
    if word == "own":  # In "Ann's own dog" it is no adjective.
        return _fixed(words[:1], "FINITE", "BASE")
    if listed.loses_its_noun(word) and ADJECTIVE in vocabulary.categories(word):
        raise stopped_at(
            words[0],
            "a lexicon's adjectives narrow their nouns down, and such a word does not; "
            "declare it together with its noun, as in fake_gun",
        )
    if _is_superlative(word):
        return _fixed(words[:1], "SUPERLATIVE")
    if words[0][0].isupper():
        return _capitalised(words, is_first, vocabulary)
    token = _content_word(words[0], vocabulary)
    if word in listed.SAME_IN_THE_PLURAL:
        ruled_out = {"SINGULAR"} if words[1:] and words[1].lower() in _PLURAL_VERBS else set()
        return Token(token.text, (token.usual - ruled_out) | {"PLURAL"}, token.possible | {"PLURAL"})
    return token


def _fixed(words: Sequence[str], *categories: str, quantifier: Quantifier | None = None) -> Token:
    """A token whose place cannot give it another category."""
    return Token(" ".join(words), frozenset(categories), frozenset(categories), quantifier)


def _function_word(words: Sequence[str], vocabulary: Vocabulary) -> Token | None:
    """Reads a token of a closed class, or one that is known to be outside the fragment."""
    word, *after = lower = [each.lower() for each in words]
    text = " ".join(lower) + " "
    for phrase, category in listed.PHRASES.items():
        if text.startswith(phrase + " "):
            return _fixed(words[: len(phrase.split())], category)
    if (comparing := _COMPARING.match(text)) and compared_adjective(comparing[0]):
        return _fixed(words[: len(comparing[0].split())], "COMPARISON")
    if _WEATHER.match(text):
        return _fixed(words[:1], "DUMMY")
    if word == "'s" and after[1:] and not (is_function_word(after[0]) or after[0].endswith(("ing", "ed"))):
        return _fixed(words[:1], "APOSTROPHE")  # In "some child's dog barks" it does not stand for "is".
    own = listed.CATEGORIES.get(word, frozenset())
    if found := _determiner_at_start(lower, vocabulary):
        length, quantifier = found
        also = own if length == 1 else ()
        return _fixed(words[:length], "DETERMINER", f"WITH_{quantifier.number}", *also, quantifier=quantifier)
    if word in INDEFINITES:
        return _fixed(words[:1], "INDEFINITE", quantifier=INDEFINITES[word])
    if word in listed.ALSO_CONTENT_WORDS:
        categories = own | _content_word(word, vocabulary).usual
        # Before a word that could be a noun, "fails to" would also pass for a verb like "talks to".
        negates = "FAIL" in own and after[:1] == ["to"]
        return Token(words[0], own if negates else categories, categories)
    is_an_amount = word in listed.AMOUNTS and after[:1] == ["of"]
    if own or is_an_amount or word in listed.UNREAD or not words[0][0].isalpha():
        return _fixed(words[:1], *own)
    return None


def compared_adjective(words: str) -> str | None:
    """The adjective of a comparison, if it has one.

    >>> [compared_adjective(x) for x in ("taller than", "as tall as", "less tired than", "rather than")]
    ['tall', 'tall', 'tired', None]
    """
    found = _COMPARING.match(words.strip() + " ")
    assert found is not None
    word = found[1] or found[2] or found[3]
    known = dictionary_entry(word)
    if word in (*listed.CATEGORIES, *listed.UNREAD, *listed.NOT_COMPARED):
        return None
    if found[3]:
        return next((lemma for lemma in known.get("ADJ", ()) if lemma != word), None)
    return word if "ADJ" in known or not known or word.endswith(("ed", "ing")) else None


def _determiner_at_start(words: Sequence[str], vocabulary: Vocabulary) -> tuple[int, Quantifier] | None:
    """Finds the longest determiner that some words in lower case begin with, and its length in words."""
    if own := dict(vocabulary.determiners()).get(words[0]):
        return 1, own
    for length in range(min(_MAX_DETERMINER_WORDS, len(words)), 0, -1):
        text = " ".join(words[:length])
        if quantifier := DETERMINERS.get(text) or _numerical(text):
            return length, quantifier
    return None


@lru_cache(maxsize=1 << 16)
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


def _capitalised(words: Sequence[str], is_first: bool, vocabulary: Vocabulary) -> Token:
    """Singular words with capitals are one name together. Such a token can be a noun too, as "Greek" is."""
    run = _name_at_start(words)
    if run and not is_first and words[len(run) : len(run) + 1] == ["of"]:  # The Bank of England.
        rest = _name_at_start(words[len(run) + 1 :])
        run += ["of", *rest] if rest else []
    text = " ".join(run) or words[0]
    lower = text.lower()
    common = _content_word(lower, vocabulary)
    categories = set(common.usual if is_first else common.usual & {"SINGULAR", "PLURAL", "ADJECTIVE"})
    if not dictionary_entry(lower).get("ADJ") and not is_nationality(lower):
        categories.discard("ADJECTIVE")
    elif run:
        categories.add("ADJECTIVE")
    looks_plural = lemmas(lower, "NOUN")[0] != lower
    categories.add("PLURAL" if looks_plural else "SINGULAR")
    if is_first and lower in listed.SAME_IN_THE_PLURAL and _begins_with_plural_verb(words[1:]):
        return _fixed([text], "PLURAL")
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


def _content_word(text: str, vocabulary: Vocabulary) -> Token:
    """Takes a word's categories from the lexicon, or else the dictionary, or else its form alone."""
    return _word_declared_as(text, vocabulary.categories(text.lower()))


@lru_cache(maxsize=1 << 16)
def _word_declared_as(text: str, declared: tuple[str, ...]) -> Token:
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
    if declared:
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


@lru_cache(maxsize=1 << 16)
def _possible_names(word: str) -> tuple[str, ...]:
    """What formulas would call a word in each category."""
    noun, verb = lemmas(word, "NOUN")[0], lemmas(word, "VERB")[0]
    entries = Entry(NOUN, noun), Entry(ADJECTIVE, word), Entry(VERB, verb), Entry(TRANSITIVE, verb)
    return tuple(entry.name for entry in entries)


def require_literal(tokens: Sequence[Token]) -> None:
    """Refuses words that may not mean together what they do apart: idioms, fictions, measures, rough numbers.

    Only a proof needs this. Such a sentence still has a parse.
    """
    words = " ".join(token.text for token in tokens).lower().split()
    for start in range(len(words)):
        for end in range(start + 2, min(start + 5, len(words)) + 1):
            if cause := _doubt_about(tuple(words[start:end]), before=words[start - 1]):
                raise stopped_at(" ".join(words[start:end]), cause)


@lru_cache(maxsize=1 << 16)
def _doubt_about(run: tuple[str, ...], before: str) -> str:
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
