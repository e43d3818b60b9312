"""The sentences of a fragment, in English."""

from __future__ import annotations

from tensornli.logic.english.morphology import inflected
from tensornli.logic.english.vocabulary import entry_of
from tensornli.logic.lexicon import NOUN, VERB
from tensornli.tasks.fragments import NounPhrase, Sentence, VerbPhrase

WITHOUT_ENGLISH = ("not_most",)

_DETERMINERS = {
    "not_all": "not all",
    "two": "at least two",
    "three": "at least three",
    "lt_two": "fewer than two",
    "lt_three": "fewer than three",
}
# People read "all dogs do not bark" in two ways, and "all dogs fail to bark" in one.
_BEFORE_FAIL_TO = ("all", "not_all")


def in_english(sentence: Sentence) -> str:
    """Words a sentence, with its nouns in the plural and its verbs in the present.

    Examples:
        >>> mice = NounPhrase("lt_two", "old", "mouse", None)
        >>> cats = NounPhrase("all", "", "cats", VerbPhrase(True, "sleep"))
        >>> in_english(Sentence(cats, VerbPhrase(True, "stare_at", mice)))
        'All cats that do not sleep fail to stare at fewer than two old mice.'
    """
    text = f"{_noun_phrase(sentence.subject)} {_verb_phrase(sentence.predicate, sentence.subject)}."
    return text[0].upper() + text[1:]


def _noun_phrase(phrase: NounPhrase) -> str:
    *modifiers, head = entry_of(phrase.noun, NOUN).lemma.split()
    words = [_DETERMINERS.get(phrase.determiner, phrase.determiner), phrase.adjective, *modifiers]
    words.append(inflected(head, "NNS"))
    if phrase.relative:
        subject = phrase.relative.other if phrase.relative.lacks_object else None
        words += ["that", _verb_phrase(phrase.relative, subject)]
    return " ".join(filter(None, words))


def _verb_phrase(phrase: VerbPhrase, subject: NounPhrase | None) -> str:
    verb = entry_of(phrase.verb, VERB).lemma
    if phrase.is_negated:
        verb = f"{'fail to' if subject and subject.determiner in _BEFORE_FAIL_TO else 'do not'} {verb}"
    if phrase.other is None:
        return verb
    other = _noun_phrase(phrase.other)
    return f"{other} {verb}" if phrase.lacks_object else f"{verb} {other}"
