"""Gives words their pregroup types from the logic's grammar of English, which needs no download."""

from __future__ import annotations

from collections.abc import Iterator

from tensornli.base.errors import InputError
from tensornli.base.tokeniser import words_without_punctuation
from tensornli.distributional.grammar.pregroup import Entry, Type
from tensornli.distributional.grammar.type_lexicon import function_words, refuse_logical_word
from tensornli.distributional.grammar.word_classes import (
    INTRANSITIVE,
    MODIFIER,
    NOUN,
    PREPOSITIONS,
    TRANSITIVE,
    WITHOUT_SUBJECT,
)
from tensornli.logic.english.morphology import lemmas
from tensornli.logic.english.parsing import Phrase, parse
from tensornli.logic.english.tagging import tag
from tensornli.logic.lexicon import no_lexicon

# For each rule of grammar.lark that begins with a content word: the word's part of speech, and its types.
_FIRST_WORDS: dict[str, tuple[str, tuple[Type, ...]]] = {
    "singular": ("NOUN", (NOUN,)),
    "plural": ("NOUN", (NOUN,)),
    "name": ("", (NOUN,)),
    "compound_noun": ("", (MODIFIER,)),
    "superlative": ("", (MODIFIER,)),
    "quantified": ("", (MODIFIER,)),
    "plain_adjective": ("", (MODIFIER, NOUN)),
    "past_participle": ("VERB", (MODIFIER, NOUN)),
    "present_participle": ("VERB", (MODIFIER,)),
    "intransitive": ("VERB", (INTRANSITIVE,)),
    "transitive_verb": ("VERB", (TRANSITIVE, INTRANSITIVE, WITHOUT_SUBJECT)),
    "copular": ("VERB", (TRANSITIVE,)),
}


def entries_from_grammar(text: str) -> list[list[Entry]]:
    """Lists the entries of each word of a sentence, a noun phrase or a verb phrase.

    Examples:
        >>> [each[0].lemma for each in entries_from_grammar("dogs chase cats")]
        ['dog', 'chase', 'cat']
    """
    words = words_without_punctuation(text)
    for word in words:
        refuse_logical_word(word, is_negation=word.lower() == "n't")
    try:
        tokens = tag(words, no_lexicon())
        trees = parse(tokens, start="any_phrase") if tokens else ()
    except InputError as error:
        raise InputError(f"{error}; give the words' types with --types=FILE, or install spaCy") from None
    found: list[dict[Entry, None]] = [{} for _ in tokens]
    for position, part_of_speech, types in (each for tree in trees for each in _content_words(tree)):
        word = tokens[position].text
        lemma = lemmas(word.lower(), part_of_speech)[0] if part_of_speech else word.lower()
        found[position] |= dict.fromkeys(Entry(word, type_, lemma) for type_ in types)
    return [_or_function_word(token.text, list(each)) for token, each in zip(tokens, found, strict=True)]


def _content_words(tree: Phrase) -> Iterator[tuple[int, str, tuple[Type, ...]]]:
    for phrase in tree.phrases():
        if phrase.rule in _FIRST_WORDS:
            yield phrase.parts[0], *_FIRST_WORDS[phrase.rule]


def _or_function_word(word: str, entries: list[Entry]) -> list[Entry]:
    """A word that begins no rule of its own, and has no wiring, is a preposition."""
    if word.lower() in function_words():
        return [entry._replace(word=word) for entry in function_words()[word.lower()]]
    return entries or [Entry(word, type_, word.lower()) for type_ in PREPOSITIONS]
