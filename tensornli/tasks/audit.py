"""Checking labels against the oracle, rows against each other, and a test set for leaks."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.data.example_files import Source, as_dataset
from tensornli.data.examples import Dataset, Example
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.relate import assumptions, countermodel
from tensornli.logic.relations import RELATIONS, converse
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.tasks.probes import PROBES
from tensornli.tasks.quantifier_sentences import to_compquant
from tensornli.trees.tree import Tree

GRADES = ("exact", "weaker", "false", "undecided")


class _Finding(NamedTuple):
    """The grade of one label, and the sound one or the reason why there is none."""

    example: Example
    grade: str
    relation: str | None
    reason: str = ""


@explains_wrong_arguments
def audit(
    data: Source, test: Source | None = None, oracle: Oracle | None = None, examples: int = 3
) -> dict[str, Any]:
    """Grades every label, and finds rows that repeat or contradict each other.

    With `test`, the result also has that set's audit, what leaks into it, and three baselines.
    `examples` is how many instances of each fault are given.
    """
    if examples < 0:
        raise InputError(f"examples must be 0 or more, not {examples}")
    oracle, train = oracle or task_oracle(), as_dataset(data)
    held = None if test is None else as_dataset(test)
    for each in filter(None, (train, held)):
        each.require_arity(2, "the audit")
    result = _audit(train, oracle, examples) | assumptions(oracle)
    if held is None:
        return result
    from tensornli.tasks.baselines import (
        baselines,
    )  # SciPy is slow to load, and one file needs none of it.

    return result | {
        "test": _audit(held, oracle, examples),
        "leaks": _leaks(train, held),
        "baselines": baselines(train, held),
    }


@explains_wrong_arguments
def relabel(data: Source, oracle: Oracle | None = None) -> Dataset:
    """The same pairs with sound labels. It refuses, and does not guess, if any cannot be decided."""
    data, labels = as_dataset(data), []
    data.require_arity(2, "relabel")
    for finding in _findings(data, oracle or task_oracle()):
        if finding.relation is None:
            raise InputError(f"{data.place(finding.example)}: cannot be relabelled: {finding.reason}")
        labels.append(finding.relation)
    return data.relabel(labels)


def _findings(data: Dataset, oracle: Oracle) -> Iterator[_Finding]:
    for example in data:
        try:
            if example.label not in RELATIONS:
                raise InputError(f"the label {example.label!r} is not one of the seven relations")
            verdict = oracle.decide(example.premise, example.hypothesis)
        except InputError as error:
            yield _Finding(example, "undecided", None, str(error))
        else:
            yield _Finding(example, verdict.grade(example.label), verdict.relation, verdict.reason)


def _audit(data: Dataset, oracle: Oracle, examples: int) -> dict[str, Any]:
    def row(example: Example) -> dict[str, Any]:
        sides = {"premise": str(example.premise), "hypothesis": str(example.hypothesis)}
        return {"place": data.place(example), "label": example.label} | sides

    def shown(finding: _Finding) -> dict[str, Any]:
        example = finding.example
        facts = row(example) | {"relation": finding.relation, "reason": finding.reason}
        if finding.grade == "false":
            facts["countermodel"] = countermodel(
                oracle.decide(example.premise, example.hypothesis), example.label, oracle
            )
        return facts

    findings = list(_findings(data, oracle))
    graded = {grade: [each for each in findings if each.grade == grade] for grade in GRADES}
    counts = Counter((each.example.label, each.grade) for each in findings)
    clashes, both_orders = _clashes(data)
    return {
        "file": data.name,
        "pairs": len(data),
        **{grade: len(found) for grade, found in graded.items()},
        "by_label": {label: {grade: counts[label, grade] for grade in GRADES} for label in data.labels},
        **{kind: len(found) for kind, found in clashes.items()},
        "in_both_orders": both_orders,
        "examples": {grade: list(map(shown, graded[grade][:examples])) for grade in GRADES[1:]}
        | {kind: [list(map(row, pair)) for pair in found[:examples]] for kind, found in clashes.items()},
    }


def _clashes(data: Dataset) -> tuple[dict[str, list[tuple[Example, Example]]], int]:
    """Repeated rows, pairs with two labels, and pairs whose two orders disagree; and how many have both."""
    rows: dict[tuple[Tree, Tree], dict[str, Example]] = {}
    duplicates, broken, both_orders = [], [], 0
    for example in data:
        labels = rows.setdefault((example.premise, example.hypothesis), {})
        if example.label in labels:
            duplicates.append((labels[example.label], example))
        labels.setdefault(example.label, example)
    contradictions = [
        (each[0], each[1]) for labels in rows.values() if len(each := list(labels.values())) > 1
    ]
    passed = set()
    for (premise, hypothesis), labels in rows.items() if data.labels == RELATIONS else ():
        if (hypothesis, premise) in passed:
            both_orders += 1
            swapped = rows[hypothesis, premise].values()
            broken += [(x, y) for x in swapped for y in labels.values() if converse(x.label) != y.label][:1]
        passed.add((premise, hypothesis))
    return {
        "duplicates": duplicates,
        "contradictions": contradictions,
        "broken_converses": broken,
    }, both_orders


def _leaks(train: Dataset, test: Dataset) -> dict[str, int]:
    pairs, sentences = {(e.premise, e.hypothesis) for e in train}, set(train.sentences)
    rows = {example[:3] for example in train}
    thesis = PROBES["de_morgan"](QUANTIFIERS).pairs
    return {
        "pairs": sum((e.premise, e.hypothesis) in pairs for e in test),
        "pairs_with_another_label": sum(
            (e.premise, e.hypothesis) in pairs and e[:3] not in rows for e in test
        ),
        "swapped_pairs": sum((e.hypothesis, e.premise) in pairs and e.premise != e.hypothesis for e in test),
        "sentences": len(sentences.intersection(test.sentences)),
        "test_sentences": len(test.sentences),
        "unseen_words": len(set(test.words) - set(train.words)),
        "de_morgan_pairs": len(pairs & {(e.premise, e.hypothesis) for e in (*thesis, *to_compquant(thesis))}),
    }
