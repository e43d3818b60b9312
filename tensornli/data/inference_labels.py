"""The labels of natural language inference: their spellings, and how three of them become two."""

from __future__ import annotations

import re
import warnings
from collections.abc import Collection

from tensornli.base.errors import DataWarning
from tensornli.data.examples import Dataset
from tensornli.logic.verdict import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT

THREE_WAY = (ENTAILMENT, NEUTRAL, CONTRADICTION)

_SPELLINGS = {
    ENTAILMENT: ("e", "entailment", "entails", "entail", "entailed"),
    NEUTRAL: ("n", "neutral"),
    CONTRADICTION: ("c", "contradiction", "contradictory", "contradicts", "contradict", "contradicted"),
    NON_ENTAILMENT: ("nonentailment", "notentailment", "noentailment", "notentailed", "notentails"),
}
_MEANINGS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}
# Answers to "does it follow?". They are ordinary classes too, so the reader leaves them as they are.
_ANSWERS = {
    **dict.fromkeys(("true", "t", "yes", "y", "valid"), ENTAILMENT),
    **dict.fromkeys(("unknown", "u", "uncertain", "undetermined", "maybe"), NEUTRAL),
    **dict.fromkeys(("false", "f", "no"), CONTRADICTION),
    "invalid": NON_ENTAILMENT,
}


def inference_label(spelling: str) -> str | None:
    """Finds the inference label that a label in lower case spells, if any.

    Examples:
        >>> inference_label("contradictory"), inference_label("not_entailment"), inference_label("good")
        ('contradiction', 'non-entailment', None)
    """
    return _MEANINGS.get(re.sub("[-_ ]", "", spelling))


def meanings_of(labels: Collection[str]) -> dict[str, str]:
    """Finds what the labels of one file mean, for those that are labels of inference.

    Where there are only two, the second is any non-entailment, unless it is called contradiction.

    Examples:
        >>> meanings_of(["true", "false", "unknown"]), meanings_of(["yes", "no"])["no"]
        ({'true': 'entailment', 'false': 'contradiction', 'unknown': 'neutral'}, 'non-entailment')
    """
    found = {x: meaning for x in labels if (meaning := inference_label(x.lower()) or _ANSWERS.get(x.lower()))}
    is_two_way = set(found.values()) == {ENTAILMENT, NEUTRAL}
    for label, meaning in list(found.items()):
        is_a_no = meaning == CONTRADICTION and label.lower() in _ANSWERS and NEUTRAL not in found.values()
        if is_a_no or (is_two_way and meaning == NEUTRAL):
            found[label] = NON_ENTAILMENT
    return found


def respelt_as(data: Dataset, known: Collection[str]) -> Dataset:
    """Spells the inference labels of some pairs as the `known` labels, such as a run's, spell them.

    If those are two, neutral and contradiction become non-entailment, with a warning.
    """
    spellings = {inference_label(label): label for label in known if inference_label(label)}
    is_three_way = not {NEUTRAL, CONTRADICTION}.isdisjoint(map(inference_label, data.labels))
    if is_three_way and set(spellings) == {ENTAILMENT, NON_ENTAILMENT}:
        spellings |= dict.fromkeys((NEUTRAL, CONTRADICTION), spellings[NON_ENTAILMENT])
        message = f"{data.name}: neutral and contradiction are merged into {spellings[NON_ENTAILMENT]}"
        warnings.warn(message, DataWarning, stacklevel=2)
    return _renamed(data, {x: spellings.get(inference_label(x), x) for x in data.labels if x not in known})


def labels_to_score(data: Dataset, known: tuple[str, ...]) -> dict[str, str]:
    """Maps each of the `known` labels to the label that it counts as, when `data` is scored.

    That is the label itself, except that `data` may merge neutral and contradiction into non-entailment.
    """
    merged = next((label for label in data.labels if inference_label(label) == NON_ENTAILMENT), None)
    if merged is None or set(map(inference_label, known)) != set(THREE_WAY):
        return {label: label for label in known}
    return {label: label if inference_label(label) == ENTAILMENT else merged for label in known}


def scored_as(train: Dataset, test: Dataset) -> Dataset:
    """Gives a training set the labels that they count as when `test` is scored."""
    return _renamed(train, labels_to_score(test, train.labels))


def _renamed(data: Dataset, names: dict[str, str]) -> Dataset:
    if data.arity != 2 or all(old == new for old, new in names.items()):
        return data
    return data.relabel(names.get(example.label, example.label) for example in data)
