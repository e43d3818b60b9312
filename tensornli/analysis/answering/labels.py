"""Finding the label in what an outside model said: a name, a score for each label, or free text."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from tensornli.analysis.answering.answers import Reply
from tensornli.analysis.answering.prose import answer_in
from tensornli.base.errors import InputError, excerpt
from tensornli.data.examples import NO_LABEL
from tensornli.data.formats.labels import normalise_label, parse_label_names
from tensornli.data.inference_labels import THREE_WAY, inference_label

Said = str | Mapping[str, float]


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
        """Reads free text, and gives `NO_LABEL` if it has no plain answer.

        Examples:
            >>> texts = ["**Neutral**. There is no entailment.", "Let me see. Final answer: contradiction"]
            >>> texts += ["Entailment: no", "entailment, or neutral", "Answer: entailment. Wait, no."]
            >>> [LabelReader().label_in_text(text) for text in texts]
            ['neutral', 'contradiction', '-', '-', '-']
        """

        def label_of(phrase: str) -> str | None:
            # One letter may be an option of the user's prompt, so it means only what they have said.
            return self.label(phrase) if len(phrase) > 1 or phrase in self._renamings else None

        return answer_in(text, label_of) or NO_LABEL

    def reply(self, said: Said, is_prose: bool = False) -> Reply:
        """Reads one answer. Unless the model writes prose, a bare word must be a label."""
        if isinstance(said, str):
            is_bare = not is_prose and _is_bare(said)
            return Reply(self._known_label(said) if is_bare else self.label_in_text(said))
        # Scripts write these for a request that failed.
        if len(said) > 1 and set(said.values()) in ({0}, {-1}):
            return Reply(NO_LABEL)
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
    return re.fullmatch(r"([^\W_][\w-]*|-?[\d.]*)", normalise_label(text[:100])) is not None
