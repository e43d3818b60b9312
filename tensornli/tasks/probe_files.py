"""A user's own probe, read from a file of pairs and checked by the oracle."""

import warnings
from collections.abc import Collection, Iterator
from itertools import chain, islice

from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.example_files import as_dataset
from tensornli.data.examples import Dataset, Example
from tensornli.data.formats.options import Reading
from tensornli.data.tables.frames import Frame
from tensornli.logic.oracle import Oracle
from tensornli.logic.relations import RELATIONS
from tensornli.tasks.probes import Probe
from tensornli.trees.tree import Tree

_CONTROLS_PER_PAIR = 8


def read_probe(
    source: PathLike | Frame, oracle: Oracle, words: Collection[str], reading: Reading | None = None
) -> Probe:
    """Reads a probe from a file of pairs, in which the rows labelled `#` are the control.

    Without `#` rows, the control is made by changing one word of each hypothesis, wherever that
    makes the pair independent.

    Args:
        source: The file, or a data frame.
        oracle: Checks the labels. One that it cannot check gets a warning.
        words: The words that may be put into a hypothesis to make a control.
        reading: The user's options.

    Returns:
        The probe. The pattern of each pair is its label.

    Raises:
        InputError: If a label is false, or a row labelled `#` is not independent.
    """
    data = as_dataset(source, reading)
    data.require_arity(2, "a probe")
    data.require_labels(RELATIONS)
    confirmed = _check_labels(data, oracle)
    pairs = tuple(example for example in data if example.label != "#")
    control = tuple(example for example in data if example.label == "#")
    if not pairs:
        raise InputError(f"{data.name}: every row is labelled #, which marks the control; there is no probe")
    if not control:
        near_misses = (islice(_near_misses(each, oracle, words), _CONTROLS_PER_PAIR) for each in confirmed)
        control = tuple(dict.fromkeys(chain.from_iterable(near_misses)))
    return Probe(
        pairs=Dataset(pairs, data.name),
        control=Dataset(control, data.name),
        patterns=tuple(example.label for example in pairs),
        control_patterns=("#",) * len(control),
    )


def _check_labels(data: Dataset, oracle: Oracle) -> list[Example]:
    """Returns the examples whose label the oracle confirms, and warns if it cannot check some."""
    confirmed, unchecked = [], []
    for example in data:
        try:
            verdict = oracle.decide(example.premise, example.hypothesis)
        except InputError as error:
            unchecked.append(f"{data.place(example)}: {error}")
            continue
        grade = verdict.grade(example.label)
        if grade == "false" or (grade == "weaker" and example.label == "#"):
            raise InputError(
                f"{data.place(example)}: labelled {example.label}, "
                f"but the relation is {verdict.relation or 'another'}; `tensornli relate` shows why"
            )
        if grade == "undecided":
            unchecked.append(f"{data.place(example)}: {verdict.reason}")
        else:
            confirmed.append(example)
    if unchecked:
        message = (
            f"{len(unchecked):,} of the probe's labels could not be checked; the first is {unchecked[0]}"
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    return confirmed


def _near_misses(example: Example, oracle: Oracle, words: Collection[str]) -> Iterator[Example]:
    """Yields the independent pairs that one other word of the same category in the hypothesis gives."""
    categories, postfix = oracle.lexicon.categories, example.hypothesis.postfix
    for other in (word for word in words if word in categories):
        for at, word in enumerate(postfix):
            if word and categories.get(word) == categories[other]:
                changed = Tree((*postfix[:at], other, *postfix[at + 1 :]))
                if oracle.relation(example.premise, changed) == "#":
                    yield Example("#", example.premise, changed)
