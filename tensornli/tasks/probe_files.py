"""A user's own probe, read from a file of pairs and checked by the oracle."""

import warnings
from collections.abc import Collection, Iterator
from itertools import islice

from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.data.example_files import read_pairs
from tensornli.data.examples import Dataset, Example
from tensornli.logic.oracle import Oracle
from tensornli.logic.relations import RELATIONS
from tensornli.tasks.probes import Probe
from tensornli.trees.tree import Tree

_CONTROLS_PER_PAIR = 8


def read_probe(path: PathLike, oracle: Oracle, words: Collection[str]) -> Probe:
    """The rows labelled `#` are the control, and the others the probe. A false label is refused.

    Without `#` rows, the control is made by changing one word of each hypothesis to another of
    `words`, wherever that makes the pair independent.
    """
    data = read_pairs(path)
    data.require_arity(2, "a probe")
    data.require_labels(RELATIONS)
    checked, unchecked = [], []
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
        elif example.label != "#":
            checked.append(example)
    if unchecked:
        message = (
            f"{len(unchecked):,} of the probe's labels could not be checked; the first is {unchecked[0]}"
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    pairs, control = ([e for e in data if (e.label == "#") == wanted] for wanted in (False, True))
    if not pairs:
        raise InputError(f"{data.name}: every row is labelled #, which marks the control; there is no probe")
    if not control:
        made = (
            miss for each in checked for miss in islice(_near_misses(each, oracle, words), _CONTROLS_PER_PAIR)
        )
        control = list(dict.fromkeys(made))
    return Probe(
        Dataset(tuple(pairs), data.name),
        Dataset(tuple(control), data.name),
        tuple(e.label for e in pairs),
        ("#",) * len(control),
    )


def _near_misses(example: Example, oracle: Oracle, words: Collection[str]) -> Iterator[Example]:
    categories, postfix = oracle.lexicon.categories, example.hypothesis.postfix
    for other in (word for word in words if word in categories):
        for at, word in enumerate(postfix):
            if word and categories.get(word) == categories[other]:
                changed = Tree((*postfix[:at], other, *postfix[at + 1 :]))
                if oracle.relation(example.premise, changed) == "#":
                    yield Example("#", example.premise, changed)
