"""Finding the label in what an outside model said: a name, a score for each label, or free text.

docs/any-model.md states the rule for text. Whatever it does not cover is unanswered, and never guessed.
"""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Mapping, Sequence

from tensornli.analysis.answering.answers import Reply
from tensornli.base.errors import InputError, excerpt
from tensornli.data.examples import NO_LABEL
from tensornli.data.formats.labels import normalise_label, parse_label_names
from tensornli.data.inference_labels import THREE_WAY, inference_label
from tensornli.logic.verdict import ENTAILMENT, NON_ENTAILMENT

Said = str | Mapping[str, float]

_THOUGHTS = re.compile(r".*</think(?:ing)?>", re.DOTALL)
_DECORATION = re.compile(
    r"""\\(?:text\w*|math\w+)|\\[()\[\]]|```\w*|(?<!\w)['_]+|['_]+(?!\w)|[*"“”`${\[\]#]"""
)
_MARK = re.compile(
    r"\\boxed|<answer>|(?<![a-z])(?:answer|label|prediction|verdict) ?:"
    r"|(?:^|[\n.!:] ?|\b(?:so|therefore|thus|hence),? )(?:the |my )?(?:final |correct )?answer is\b:?"
)
# The first phrase, up to what may follow a plain answer. After a colon, a label is only a heading.
_OPENING = re.compile(r"[\s}(-]*(?P<phrase>.*?)(?= ?(?:$|[\n.!,;()}<–—]| - | because\b| since\b))")
_SECOND_THOUGHTS = re.compile(
    r"(?:^|[\n.!,;(–—-])[ }]*(?:but |oh,? )?"
    r"(?:wait|actually|hmm+|correction|sorry|just kidding|on (?:second thought|reflection)|i was wrong"
    r"|(?:no|not|nope|false) ?(?:$|[\n.!,;)])|or )|^[\s}]*[:?]"
)
_NOT_FOLLOWING = re.compile(r"(?:not|n't) (?:\w+ly )?(?:follow|entail)")
_NAMED_LABEL = re.compile(r"entailment|neutral|contradiction")
_NEGATION = re.compile(r"\b(?:no|not|non|neither|nor|than|cannot)\b|n't")


class LabelReader:
    """Finds the label that a model means.

    Args:
        label_names: As for `read_pairs`: names for 0, 1, 2, or renamings such as `yes=entailment,unsure=-`.
    """

    def __init__(self, label_names: str = "") -> None:
        self.names, renamings = parse_label_names(label_names)
        numbered = {f"{start}{n}": name for n, name in enumerate(self.names) for start in ("", "label_")}
        self._renamings = numbered | renamings
        for name in self._renamings.values():
            if name != NO_LABEL and not inference_label(name):
                raise InputError(f"label_names: {excerpt(name)} is none of {', '.join(THREE_WAY)}")

    def label(self, name: str) -> str | None:
        """Gives the label that a name spells, `NO_LABEL` for a missing value, or `None` if it is unknown."""
        spelling = normalise_label(name)
        renamed = self._renamings.get(spelling, spelling)
        return NO_LABEL if renamed == NO_LABEL else inference_label(renamed)

    def label_in_text(self, text: str) -> str:
        """Reads the last marked answer, or else the label that the text opens with, unless it is taken back.

        Examples:
            >>> texts = ["**Neutral**. There is no entailment.", "Let me see. Final answer: contradiction"]
            >>> texts += ["Entailment: no", "entailment, or neutral", "Answer: entailment. Wait, no."]
            >>> [LabelReader().label_in_text(text) for text in texts]
            ['neutral', 'contradiction', '-', '-', '-']
        """
        text = text.lower().replace("’", "'")
        if thoughts := _THOUGHTS.match(text):
            text = text[thoughts.end() :]
        if "<think" in text:  # It was cut off while thinking.
            return NO_LABEL
        text = re.sub(r"[^\S\n]+", " ", _DECORATION.sub(" ", text)).strip()
        marks = deque(_MARK.finditer(text), maxlen=1)
        opening = _OPENING.match(text, marks[0].end() if marks else 0)
        assert opening is not None
        phrase, rest = opening["phrase"].strip(), text[opening.end() :]
        # One letter or digit may be an option of the user's prompt, or open a list.
        if len(phrase) < 2 and (phrase not in self._renamings or (not marks and rest.strip(".) "))):
            return NO_LABEL
        label = self.label(phrase) or NO_LABEL
        return NO_LABEL if _takes_back(label, rest) else label

    def reply(self, said: Said, is_prose: bool = False) -> Reply:
        """Reads one answer. Unless the model writes prose, a bare word must be a label."""
        if isinstance(said, str):
            is_bare = not is_prose and _is_bare(said)
            return Reply(self._known_label(said) if is_bare else self.label_in_text(said))
        scores: dict[str, float] = {}
        for name, score in said.items():
            if not math.isfinite(score):
                raise InputError(f"the probability of {excerpt(name)} is {score}")
            label = self._known_label(name)
            if label in scores and min(score, scores[label]) < 0:
                raise InputError(f"two logits are both for {label}; give probabilities")
            scores[label] = scores.get(label, 0) + score
        if len(scores) < 2:
            raise InputError(f"a probability for {', '.join(scores) or 'no label'} alone decides nothing")
        # The answer is the model's own first choice, so giving two labels one name cannot change it.
        return Reply(self._known_label(max(said, key=said.__getitem__)), scores)

    def _known_label(self, name: str) -> str:
        if (label := self.label(name)) is None:
            raise InputError(
                f"unknown label {excerpt(name)}; write {', '.join(THREE_WAY)}, or say what it means with "
                "--label_names, as in entailment,neutral,contradiction for 0,1,2 or yes=entailment,unsure=-"
            )
        return label


def is_prose(answers: Sequence[Said]) -> bool:
    """Says whether most of a model's answers are more than a bare word."""
    return 2 * sum(isinstance(each, str) and not _is_bare(each) for each in answers) > len(answers)


def _is_bare(text: str) -> bool:
    return re.fullmatch(r"([^\W_][\w-]*|-\d*|)", normalise_label(text[:100])) is not None


def _takes_back(label: str, rest: str) -> bool:
    """Says whether the text after an answer has second thoughts, denies that label or asserts another."""
    if _SECOND_THOUGHTS.search(rest) or (label == ENTAILMENT and _NOT_FOLLOWING.search(rest)):
        return True
    for clause in re.split(r"[\n.!;]|\b(?:but|so)\b", rest):
        negation = _NEGATION.search(clause)
        for named in _NAMED_LABEL.finditer(clause):
            is_denied = negation is not None and negation.start() < named.start()
            agrees = named[0] == label or (label == NON_ENTAILMENT and named[0] != ENTAILMENT)
            is_denied_at_once = is_denied and _NEGATION.search(clause[: named.start()][-9:]) is not None
            if is_denied_at_once if agrees else not is_denied:
                return True
    return False
