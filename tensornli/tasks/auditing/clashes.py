"""Rows that repeat or contradict each other, and what a training set gives away about a test set."""

from typing import NamedTuple

from tensornli.data.examples import Dataset, Example
from tensornli.logic.relations import RELATIONS, converse
from tensornli.tasks.auditing.results import Leaks
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.tasks.laws.building import tree_probe
from tensornli.tasks.quantifier_sentences import to_compquant
from tensornli.trees.tree import Tree


class Clashes(NamedTuple):
    """The rows that clash, two at a time, and the number of pairs given in both orders."""

    duplicates: list[tuple[Example, Example]]
    contradictions: list[tuple[Example, Example]]
    broken_converses: list[tuple[Example, Example]]
    in_both_orders: int


def find_clashes(data: Dataset) -> Clashes:
    """Compares the rows of one data set with each other."""
    first_rows: dict[tuple[Tree, Tree], dict[str, Example]] = {}  # Of each pair, with each of its labels.
    duplicates = []
    for example in data:
        by_label = first_rows.setdefault((example.premise, example.hypothesis), {})
        if example.label in by_label:
            duplicates.append((by_label[example.label], example))
        else:
            by_label[example.label] = example

    contradictions, broken_converses, in_both_orders = [], [], 0
    has_converses, earlier_pairs = data.labels == RELATIONS, set()
    for (premise, hypothesis), by_label in first_rows.items():
        rows = list(by_label.values())
        if len(rows) > 1:
            contradictions.append((rows[0], rows[1]))
        if has_converses and (hypothesis, premise) in earlier_pairs:
            in_both_orders += 1
            swapped = first_rows[hypothesis, premise].values()
            broken_converses += [(x, y) for x in swapped for y in rows if converse(x.label) != y.label][:1]
        earlier_pairs.add((premise, hypothesis))
    return Clashes(duplicates, contradictions, broken_converses, in_both_orders)


def find_leaks(train: Dataset, test: Dataset) -> Leaks:
    """Counts what the two sets share."""
    pairs = {(e.premise, e.hypothesis) for e in train}
    labelled_pairs = {(e.label, e.premise, e.hypothesis) for e in train}
    leaked = [e for e in test if (e.premise, e.hypothesis) in pairs]
    de_morgan = tree_probe("de_morgan", QUANTIFIERS).examples()
    de_morgan_pairs = {(e.premise, e.hypothesis) for e in (*de_morgan, *to_compquant(de_morgan))}
    return {
        "pairs": len(leaked),
        "pairs_with_another_label": sum(
            (e.label, e.premise, e.hypothesis) not in labelled_pairs for e in leaked
        ),
        "swapped_pairs": sum((e.hypothesis, e.premise) in pairs and e.premise != e.hypothesis for e in test),
        "sentences": len(set(train.sentences) & set(test.sentences)),
        "test_sentences": len(test.sentences),
        "unseen_words": len(set(test.words) - set(train.words)),
        "de_morgan_pairs": len(pairs & de_morgan_pairs),
    }
