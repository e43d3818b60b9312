"""What a model said of a probe's pairs, and reading that from labels, texts or probabilities."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Shaped

from tensornli.analysis.evaluation import RunDescription
from tensornli.base.errors import InputError, excerpt
from tensornli.data.examples import NO_LABEL
from tensornli.data.formats.labels import normalise_label, parse_label_names
from tensornli.data.inference_labels import THREE_WAY, inference_label
from tensornli.logic.verdict import NON_ENTAILMENT

Reply = str | Mapping[str, float]
"""What an outside model says of one pair: a text, or a probability for each label."""

_FIRST_PHRASE = re.compile(r"""(?:\W*(?:the )?answer(?: is:?|:))?[\s*"'`]*([^\n.,;!(*"'`]*)""", re.IGNORECASE)


@dataclass(frozen=True)
class Answers:
    """A model's answers, with a row for each seed that did not diverge. An outside model has one seed.

    Attributes:
        description: What results say of the model.
        labels: The answers that it can give.
        predicted: Each answer, or `NO_LABEL` where what it said is no label.
        probabilities: Those of `labels`, if it gave any.
        seen: Whether it was trained on each pair, as far as is known.
    """

    description: RunDescription
    labels: tuple[str, ...]
    predicted: Shaped[np.ndarray, "seeds pairs"]
    probabilities: Float[np.ndarray, "seeds pairs labels"] | None
    seen: Bool[np.ndarray, "pairs"]

    @property
    def seeds(self) -> list[int]:
        """The seed of each row."""
        return [seed for seed in self.description["seeds"] if seed not in self.description["diverged"]]


class LabelReader:
    """Finds the label that a model means.

    Args:
        label_names: As for `read_pairs`: names for 0, 1, 2, or renamings such as `yes=entailment,unsure=-`.
    """

    def __init__(self, label_names: str) -> None:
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

    def known_label(self, name: str) -> str:
        """Does what `label` does, but raises at an unknown name."""
        if (label := self.label(name)) is None:
            raise InputError(
                f"unknown label {excerpt(name)}; write {', '.join(THREE_WAY)}, or say what it means with "
                "--label_names, as in entailment,neutral,contradiction for 0,1,2 or yes=entailment,unsure=-"
            )
        return label

    def label_in_text(self, text: str) -> str:
        """Reads free text. It gives a label only if it opens with one, and names no other.

        Examples:
            >>> texts = ["**Neutral**. It may be so.", "I am not sure", "entailment, or neutral"]
            >>> texts += ["Entailment: no", "The answer is: contradiction", "Answer: neutral"]
            >>> [LabelReader("").label_in_text(text) for text in texts]
            ['neutral', '-', '-', '-', 'contradiction', 'neutral']
        """
        opening = _FIRST_PHRASE.match(text)
        assert opening is not None
        label = self.label(text) or self.label(opening[1]) or NO_LABEL
        others = (other for other in THREE_WAY if other != label and other in text[opening.end() :].lower())
        return NO_LABEL if any(others) and not self.label(text) else label

    def reply(self, said: Reply, is_free_text: bool = False) -> Reply:
        """Spells a reply's labels as ours. One word must be a label, unless it was freely generated."""
        if isinstance(said, str):
            return (
                self.label_in_text(said) if is_free_text or len(said.split()) > 1 else self.known_label(said)
            )
        shares: dict[str, float] = {}
        for name, share in said.items():
            if not math.isfinite(share):
                raise InputError(f"the probability of {excerpt(name)} is {share}")
            label = self.known_label(name)
            shares[label] = shares.get(label, 0) + share
        if len(shares) < 2:
            raise InputError(f"a probability for {', '.join(shares) or 'no label'} alone decides nothing")
        return shares


def outside_answers(name: str, replies: Sequence[Reply]) -> Answers:
    """Collects an outside model's replies, which `LabelReader.reply` has read."""
    predicted = [each if isinstance(each, str) else max(each, key=each.__getitem__) for each in replies]
    labels = (*THREE_WAY, NON_ENTAILMENT) if NON_ENTAILMENT in predicted else THREE_WAY
    rows = np.array(
        [[0 if isinstance(x, str) else x.get(label, 0) for label in labels] for x in replies], float
    )
    are_probabilities = (rows >= 0).all() and np.allclose(rows.sum(axis=1), 1, atol=0.02)
    return Answers(
        description=RunDescription(model=name, labelling=None, trees=None, seeds=[0], diverged=[]),
        labels=labels,
        predicted=np.array([predicted]),
        probabilities=rows[None] if are_probabilities else None,
        seen=np.zeros(len(replies), bool),
    )
