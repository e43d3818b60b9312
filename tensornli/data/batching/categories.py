"""Syntactic categories, from Penn trees or the tasks' grammar. SST's node labels are never among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

from tensornli.base.errors import InputError, excerpt
from tensornli.data.examples import Dataset
from tensornli.logic.lexicon import task_lexicon
from tensornli.trees.tree import Tree

LAST, FIRST, MODIFIES = range(3)

_MOST_JOINS = 63
_MODIFIERS = ("not", "lt", "RB", "ADVP", "MD", "TO")
_AFTER_ARGUMENT = ("and_", "or_", "VP", "@S", "PP", "SBAR", ".", ",")


def joins_of(tree: Tree) -> list[str]:
    """For each node in postfix order, its children's categories, as in `DT NN`; nothing for a word."""
    found: list[str] = []
    stack: list[str] = []
    for number, word in enumerate(tree.postfix):
        right, left = (stack.pop(), stack.pop()) if word is None else ("", "")
        found.append(f"{left} {right}" if word is None else "")
        if tree.tags:
            stack.append(tree.tags[number])
        else:
            stack.append(_phrase(left, right) if word is None else _categories().get(word, "word"))
    return found


def commonest_joins(data: Dataset) -> list[str]:
    """The pairs of categories that get weights of their own. All others share one more set."""
    require_categories(data)
    counts = Counter(join for tree in data.sentences for join in joins_of(tree) if join)
    return sorted(counts, key=lambda join: (-counts[join], join))[:_MOST_JOINS]


def require_categories(data: Dataset) -> None:
    """Raises unless every phrase has Penn categories, or is in the language of a built-in task."""
    plain = [tree for tree in data.sentences if not tree.tags and len(tree.postfix) > 1]
    if strange := next((word for tree in plain for word in tree.words if word not in _categories()), None):
        raise InputError(
            f"{data.name}: this model needs syntactic categories, but the trees have none, and "
            f"{excerpt(strange)} is in no task's grammar. Give Penn trees; for SNLI, "
            "--text_columns=sentence1_parse,sentence2_parse. SST's node tags are its answers, so cannot serve"
        )


def numbered(tree: Tree, joins: Sequence[str]) -> list[int]:
    """Each node's place among `joins`, from 1, or 0."""
    numbers = {join: number for number, join in enumerate(joins, 1)}
    return [numbers.get(join, 0) for join in joins_of(tree)]


def applications(tree: Tree) -> list[int]:
    """For each node in postfix order, how one child acts on the other: twice the step, plus 1 for the right.

    A sentence is a vector, and a child that takes an argument has one order more than its parent.
    The step is `LAST` for a matrix, and `FIRST` for a cube. A child that `MODIFIES` is a matrix on the
    other's result. That also stands in for tensors above the third order.
    """
    rules, awaited = [], [0]  # For the nodes still to come: how many arguments each lacks.
    for join in reversed(joins_of(tree)):
        lacks, (left, _, right) = awaited.pop(), join.partition(" ")
        on_right = right.startswith(_AFTER_ARGUMENT) and not left.startswith(("V", "IN", *_MODIFIERS))
        on_right |= (left, right) == ("transitive_verb", "noun_phrase")
        step = MODIFIES if lacks == 2 or (lacks and left in _MODIFIERS) else (LAST, FIRST)[lacks]
        rules.append(2 * step + on_right if join else 0)
        function, other = (1, lacks) if step == MODIFIES else (lacks + 1, 0)
        awaited += [] if not join else [other, function] if on_right else [function, other]
    return rules[::-1]


@cache
def _categories() -> dict[str, str]:
    lexicon = task_lexicon()
    found = {word: category.replace(" ", "_") for word, category in lexicon.categories.items()}
    found |= dict.fromkeys(lexicon.determiners, "determiner")
    return found | {word: word for word in ("not", "lt", "and", "or")}


def _phrase(left: str, right: str) -> str:
    if left in ("not", "lt"):
        return right
    if left in ("and", "or"):
        return f"{left}_{right}"
    if right.startswith(("and_", "or_")):
        return left
    return {"determiner": "noun_phrase", "noun_phrase": "sentence", "transitive_verb": "verb"}.get(
        left, "phrase"
    )
