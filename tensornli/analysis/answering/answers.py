"""The one way to ask a model, and what it answers."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Shaped
from scipy import special

from tensornli.base.errors import DataWarning
from tensornli.data.examples import NO_LABEL
from tensornli.data.formats.options import Reading
from tensornli.data.inference_labels import THREE_WAY
from tensornli.logic.verdict import ENTAILMENT, NON_ENTAILMENT
from tensornli.tasks.probe_lookup import Subject
from tensornli.tasks.probes import Probe
from tensornli.training.results import RunDescription


@dataclass(frozen=True)
class Answers:
    """A model's answers, with a row for each seed that did not diverge. An outside model has one seed.

    Attributes:
        description: What results say of the model.
        labels: The answers that results count.
        own_labels: Those that the model chooses among, as far as is known.
        predicted: Each answer, or `NO_LABEL` where what it said is no label.
        probabilities: Those of `labels`, if it gave any.
        seen: Whether it was trained on each pair, as far as is known.
        revision: Which weights a pretrained model had.
    """

    description: RunDescription
    labels: tuple[str, ...]
    own_labels: tuple[str, ...]
    predicted: Shaped[np.ndarray, "seeds pairs"]
    probabilities: Float[np.ndarray, "seeds pairs labels"] | None
    seen: Bool[np.ndarray, "pairs"]
    revision: str | None = None

    @property
    def seeds(self) -> list[int]:
        """The seed of each row."""
        return [seed for seed in self.description["seeds"] if seed not in self.description["diverged"]]


class Model(ABC):
    """Anything that can take a probe."""

    name: str

    @property
    def subject(self) -> Subject:
        """What decides the pairs that it can read."""
        return Subject(self.name)

    def own_reading(self, reading: Reading) -> Reading:
        """Says how to read a probe's file for this model.

        Args:
            reading: The user's options.

        Returns:
            The options to read by.
        """
        return reading

    @abstractmethod
    def answer(self, probe: Probe) -> Answers:
        """Gives its answers, in the order of the probe's pairs."""


class Reply(NamedTuple):
    """What an outside model says of one pair: a label or `NO_LABEL`, and any score for each label."""

    label: str
    scores: Mapping[str, float] | None = None


def outside_answers(name: str, replies: Sequence[Reply]) -> Answers:
    """Collects an outside model's replies.

    Its own labels are those that it scores or gives. One that gives a single label is taken to have three.
    """
    own = {label for reply in replies for label in (reply.label, *(reply.scores or ()))} - {NO_LABEL}
    labels = (*THREE_WAY, NON_ENTAILMENT) if NON_ENTAILMENT in own else THREE_WAY
    if len(own) > len(THREE_WAY) or (len(own) < 2 and NON_ENTAILMENT not in own):
        own = set(THREE_WAY)
    probabilities = _probabilities(name, replies, labels)
    return Answers(
        description=RunDescription(model=name, labelling=None, trees=None, seeds=[0], diverged=[]),
        labels=labels,
        own_labels=tuple(label for label in labels if label in own or label == ENTAILMENT),
        predicted=np.array([[reply.label for reply in replies]]),
        probabilities=None if probabilities is None else probabilities[None],
        seen=np.zeros(len(replies), bool),
    )


def _probabilities(
    name: str, replies: Sequence[Reply], labels: Sequence[str]
) -> Float[np.ndarray, "pairs labels"] | None:
    """Takes probabilities as they are, percentages, and logits, which show themselves by negative values."""
    if not any(reply.scores for reply in replies):
        return None
    rows = np.array([[(x.scores or {}).get(label, np.nan) for label in labels] for x in replies], float)
    if all(reply.scores for reply in replies):
        if (rows < 0).any():
            return special.softmax(np.nan_to_num(rows, nan=-np.inf), axis=1)
        for whole in (1, 100):
            if np.allclose(np.nansum(rows, axis=1) / whole, 1, atol=0.02):
                return np.nan_to_num(rows) / whole
    message = f"{name}: not every pair has probabilities that sum to 1, so there is no `ranked`"
    warnings.warn(message, DataWarning, stacklevel=2)
    return None
