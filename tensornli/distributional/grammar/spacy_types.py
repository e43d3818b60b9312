"""Gives words their pregroup types from spaCy's parts of speech and dependencies."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tensornli.base.errors import InputError, excerpt
from tensornli.data.spacy_model import spacy_model
from tensornli.distributional.grammar.pregroup import Entry, Type
from tensornli.distributional.grammar.type_lexicon import function_words, refuse_logical_word
from tensornli.distributional.grammar.word_classes import (
    ADVERBS,
    INTRANSITIVE,
    MODIFIER,
    NOUN,
    PREPOSITIONS,
    TRANSITIVE,
    WITHOUT_SUBJECT,
)

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Token


def load_parser() -> Language | None:
    """Loads spaCy's pipeline if it is installed. One that the user has named must be."""
    try:
        return spacy_model("finding the words' types")
    except InputError:
        if os.environ.get("TENSORNLI_SPACY"):
            raise
        return None


def entries_of_token(token: Token) -> list[Entry]:
    """Lists the entries that a token's part of speech allows, with the one that the parse suggests first."""
    word = token.text
    refuse_logical_word(word, is_negation=token.dep_ == "neg")
    if token.lower_ in function_words() and token.pos_ not in ("NOUN", "PROPN", "VERB"):
        return [entry._replace(word=word) for entry in function_words()[token.lower_]]
    if token.dep_ in ("aux", "auxpass") and token.pos_ != "ADP":
        return [entry._replace(word=word) for entry in function_words()["does"]]
    return [Entry(word, type_, token.lemma_.lower()) for type_ in _types_of_content_word(token)]


def _types_of_content_word(token: Token) -> Sequence[Type]:
    tag, label = token.pos_, token.dep_
    if tag == "ADP":
        return PREPOSITIONS[::-1] if token.head.pos_ in ("VERB", "AUX") else PREPOSITIONS
    if label in ("amod", "compound", "nummod", "nmod", "det"):
        return [MODIFIER, NOUN] if tag in ("NOUN", "PROPN") else [MODIFIER]
    if tag in ("NOUN", "PROPN", "PRON", "NUM"):
        return [NOUN]
    if tag == "ADJ":
        return [MODIFIER, NOUN] if label in ("acomp", "conj") else [MODIFIER]
    if tag in ("VERB", "AUX"):
        if not any(child.dep_ in ("dobj", "obj", "attr", "acomp") for child in token.children):
            return [INTRANSITIVE, TRANSITIVE]
        return [TRANSITIVE, INTRANSITIVE, WITHOUT_SUBJECT] if token.i == 0 else [TRANSITIVE, INTRANSITIVE]
    if tag == "ADV":
        return ADVERBS
    raise InputError(
        f"no type for {excerpt(token.text)}, which spaCy tags {tag}; give a lexicon with --types=FILE"
    )
