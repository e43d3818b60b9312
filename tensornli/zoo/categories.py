"""Syntactic categories for `untied` and `discocat`, from Penn trees or from the tasks' grammar.

A join is the pair of categories that an inner node puts together, written as in `DT NN`.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from tensornli.errors import InputError, excerpt
from tensornli.logic.lexicon import task_lexicon
from tensornli.trees.examples import Dataset
from tensornli.trees.tree import Tree

# How one child acts on the other: it takes its last argument, takes the first of two, or modifies it.
LAST, FIRST, MODIFIES = range(3)

_MAX_JOINS = 63
_MODIFIERS = ("not", "lt", "RB", "ADVP", "MD", "TO")
_FOLLOW_THEIR_ARGUMENT = ("and_", "or_", "VP", "@S", "PP", "SBAR", ".", ",")
_PRECEDE_THEIR_ARGUMENT = ("V", "IN", *_MODIFIERS)
_PHRASE_BY_LEFT_CHILD = {"determiner": "noun_phrase", "noun_phrase": "sentence", "transitive_verb": "verb"}


def joins_of(tree: Tree) -> list[str]:
    """The join of each node in postfix order, and an empty string for a word.

    >>> from tensornli.trees.tree import parse_tree
    >>> joins_of(parse_tree("( ( all pets ) walk )"))
    ['', '', 'determiner noun', '', 'noun_phrase verb']
    """
    joins: list[str] = []
    categories: list[str] = []  # Of the phrases that have no parent yet.
    for number, word in enumerate(tree.postfix):
        if word is None:
            right, left = categories.pop(), categories.pop()
            joins.append(f"{left} {right}")
            categories.append(tree.tags[number] if tree.tags else _phrase_category(left, right))
        else:
            joins.append("")
            categories.append(tree.tags[number] if tree.tags else _word_categories().get(word, "word"))
    return joins


def commonest_joins(data: Dataset) -> list[str]:
    """Chooses the joins that get weights of their own. All the others share one more set."""
    require_categories(data)
    counts = Counter(join for tree in data.sentences for join in joins_of(tree) if join)
    return sorted(counts, key=lambda join: (-counts[join], join))[:_MAX_JOINS]


def require_categories(data: Dataset) -> None:
    """Raises unless every phrase has Penn categories, or is in the language of a built-in task."""
    untagged = (tree for tree in data.sentences if not tree.tags and len(tree.postfix) > 1)
    unknown = (word for tree in untagged for word in tree.words if word not in _word_categories())
    if word := next(unknown, None):
        raise InputError(
            f"{data.name}: this model needs syntactic categories, but the trees have none, and "
            f"{excerpt(word)} is in no task's grammar. Give Penn trees; for SNLI, "
            "--text_columns=sentence1_parse,sentence2_parse. SST's node tags are its answers, so cannot serve"
        )


def join_numbers(tree: Tree, joins: Sequence[str]) -> list[int]:
    """The position of each node's join among `joins`, counting from 1, or 0 if it is not there."""
    numbers = {join: number for number, join in enumerate(joins, 1)}
    return [numbers.get(join, 0) for join in joins_of(tree)]


def applications(tree: Tree) -> list[int]:
    """Says for each node, in postfix order, which child is a function of the other, and how it applies.

    A sentence is a vector, and a child that takes an argument is a tensor of one order more than its
    parent. So a matrix takes its `LAST` argument, and a cube its `FIRST`. A child that `MODIFIES` is a
    matrix on the other's result, which also stands in for tensors above the third order.

    An inner node gets twice the number of that way, plus 1 if the function is the right child. A word gets 0.
    """
    rules = []
    missing_arguments = [0]  # How many each node still to be visited lacks, from the root down.
    for join in reversed(joins_of(tree)):
        missing = missing_arguments.pop()
        if not join:
            rules.append(0)
            continue
        left, _, right = join.partition(" ")
        if missing == 2 or (missing == 1 and left in _MODIFIERS):
            way, function_lacks, argument_lacks = MODIFIES, 1, missing
        else:
            way, function_lacks, argument_lacks = (FIRST if missing else LAST), missing + 1, 0
        if _function_is_on_the_right(left, right):
            rules.append(2 * way + 1)
            missing_arguments += [argument_lacks, function_lacks]
        else:
            rules.append(2 * way)
            missing_arguments += [function_lacks, argument_lacks]
    return rules[::-1]


def _function_is_on_the_right(left: str, right: str) -> bool:
    if (left, right) == ("transitive_verb", "noun_phrase"):
        return True
    return right.startswith(_FOLLOW_THEIR_ARGUMENT) and not left.startswith(_PRECEDE_THEIR_ARGUMENT)


@cache
def _word_categories() -> dict[str, str]:
    lexicon = task_lexicon()
    categories = {word: category.replace(" ", "_") for word, category in lexicon.categories.items()}
    categories |= dict.fromkeys(lexicon.determiners, "determiner")
    return categories | {word: word for word in ("not", "lt", "and", "or")}


def _phrase_category(left: str, right: str) -> str:
    if left in ("not", "lt"):
        return right
    if left in ("and", "or"):
        return f"{left}_{right}"
    if right.startswith(("and_", "or_")):
        return left
    return _PHRASE_BY_LEFT_CHILD.get(left, "phrase")
