"""Finding the answer in a text that a language model wrote. docs/any-model.md states the rule.

Whatever the rule does not cover is unanswered, and never guessed.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

from tensornli.logic.verdict import ENTAILMENT, agrees

_THOUGHTS = re.compile(r"(?s).*(?:[<\[]/(?:think|thinking|reasoning)[>\]]|<\|channel\|>final<\|message\|>)")
_UNFINISHED_THOUGHTS = re.compile(r"[<\[](?:think|thinking|reasoning)[>\]]|<\|channel\|>")
_DECORATION = re.compile(
    r"~~[^~]*~~|\\(?:text\w*|math\w+)|\\[()\[\]]|```\w*|(?<!\w)['_>]+|(?<!['_])['_]++(?!\w)"
    r"""|[*"“”`$\[\]#✅✓✔]"""
)
_NAME = "(?:answer|label|prediction|verdict|classification|relation)"
_IS = r"(?: ?:| ?[–—-] | ?\n| is\b(?: therefore)?:?)"
_MARK = re.compile(
    rf"(?P<final>\\boxed ?{{|<answer>|(?<![a-z])final[ _]answer{_IS})"
    rf"|(?P<key>[{{,]\s?(?:predicted_)?{_NAME} :)"
    rf"|(?:^|(?<=[\n.!]))[ -]*(?:(?:so|therefore|thus|hence),? )?(?:the |my )?(?:correct )?{_NAME}{_IS}"
)
# The first phrase, after any letter of an option.
_PHRASE = re.compile(r"[\s{(]*(?:[abc][.)] (?=\w))?(.*?)(?= ?(?:$|[\n.!,;:()}<–—]| - | because\b| since\b))")
_RETRACTION = re.compile(
    r"(?:^|[\n.!,;:(–—-])[ }]*(?:but |oh,? |now )?"
    r"(?:wait|hold on|actually|hmm+|correction|sorry|i mean|i was wrong|on (?:second thought|reflection)"
    r"|let(?: me|'s) (?!know|explain|break)|or |right\?|(?:no|not|nope|false) ?(?:$|[\n.!,;)]))"
)
_NEXT_KEY = re.compile(r" ,\s\w+ :")  # In JSON, whose quotation marks have become spaces.
_DOUBT = re.compile(r"^ ?:|[\n.!] ?(?:but|however|alternatively)\b")
_NOT_FOLLOWING = re.compile(r"(?:not|n't) (?:\w+ly )?(?:follow|entail|hold)")
_NAMED_LABEL = re.compile(r"entailment|neutral|contradiction")
_NEGATION = re.compile(r"\b(?:no|not|non|neither|nor|than|cannot)\b|n't")


def answer_in(text: str, label_of: Callable[[str], str | None]) -> str | None:
    """Reads the last marked answer, or else the label that the text opens with, unless it is taken back.

    Args:
        text: What the model wrote.
        label_of: Gives the label that a phrase spells, if any.
    """
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    if thoughts := _THOUGHTS.match(text):
        text = text[thoughts.end() :]
    if _UNFINISHED_THOUGHTS.search(text):
        return None
    text = re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", _DECORATION.sub(" ", text)).strip()
    # A model that was not tuned to stop may answer, and then make up another problem.
    own_problem, invented, _ = text.partition("\npremise:")
    return (invented and _answer(own_problem, label_of)) or _answer(text, label_of)


def _answer(text: str, label_of: Callable[[str], str | None]) -> str | None:
    marks = list(_MARK.finditer(text))
    if len({_phrase_at(text, each.end())[0] for each in marks if each["key"]}) > 1:
        return None  # Such as a list of all the labels, each with its score.
    mark = marks[-1] if marks else None
    final = next((each for each in reversed(marks) if each["final"]), None)
    if mark and final and not _RETRACTION.search(text[final.end() : mark.start()]):
        mark = final  # A mark after the final answer is an aside.
    phrase, rest = _phrase_at(text, mark.end() if mark else 0)
    if not mark and len(phrase) < 2 and rest.strip(".) "):  # As in "1. First," or "E.g.".
        return None
    label = label_of(phrase)
    if _NEXT_KEY.match(rest):
        return label
    return None if label is None or _takes_back(label, rest, is_final=bool(mark and mark is final)) else label


def _phrase_at(text: str, start: int) -> tuple[str, str]:
    """Gives the phrase, and the text after it."""
    found = _PHRASE.match(text, start)
    assert found is not None
    return found[1].strip(), text[found.end() :]


def _takes_back(label: str, rest: str, is_final: bool) -> bool:
    """Says whether the text after an answer has second thoughts, denies that label or asserts another.

    The reasons for a final answer may name other labels, as in "proof by contradiction".
    """
    if _RETRACTION.search(rest) or (label == ENTAILMENT and _NOT_FOLLOWING.search(rest)):
        return True
    if not is_final and _DOUBT.search(rest):
        return True
    clauses = re.split(r"[\n.!;]|\b(?:but|so)\b", rest)
    for clause in clauses[:1] if is_final else clauses:
        negation = _NEGATION.search(clause)
        for named in _NAMED_LABEL.finditer(clause):
            if agrees(label, named[0]):
                if _NEGATION.search(clause, max(named.start() - len("not an "), 0), named.start()):
                    return True
            elif negation is None or negation.start() > named.start():
                return True
    return False
