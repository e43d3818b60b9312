"""The tense of a clause."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tensornli.logic.english.parsing import Phrase
from tensornli.logic.english.word_classes import SAME_IN_THE_PAST

PRESENT, PAST, PAST_PERFECT, FUTURE = "present", "past", "past perfect", "future"
# Of a verb such as "read", whose form does not show its tense.
PRESENT_OR_PAST = "present or past"

_OF_AUXILIARIES = {
    **dict.fromkeys("is are am be 're 's do does not n't can may might must should".split(), PRESENT),
    **dict.fromkeys("was were did could".split(), PAST),
    **dict.fromkeys("will wo 'll".split(), FUTURE),
}
_PERFECTS = ("perfect", "copular_after_auxiliary")
_COORDINATIONS = ("joined", "both_and", "either_or", "neither_nor")


def tense_of(phrase: Phrase, words: Sequence[str], lemma_at: Callable[[int], str]) -> str:
    """Finds the tense of a verb phrase, or of the first of several. "Has sung" is in the past.

    Args:
        phrase: The verb phrase, or another phrase that opens with its finite verb.
        words: Those of its sentence, in lower case.
        lemma_at: Gives the lemma of the verb at a position.
    """
    while phrase.rule in _COORDINATIONS:
        phrase = next(part for part in phrase.parts if isinstance(part, Phrase))
    position = next(phrase.positions())
    word = words[position]
    if word in _OF_AUXILIARIES:
        return _OF_AUXILIARIES[word]
    if phrase.rule in _PERFECTS:
        return PAST_PERFECT if word == "had" else PAST
    if word in SAME_IN_THE_PAST and word not in ("come", "run"):
        return PRESENT_OR_PAST
    return PRESENT if word.endswith("s") or word == lemma_at(position) else PAST
