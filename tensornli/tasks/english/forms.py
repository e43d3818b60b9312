"""The form of a valid inference and of its control, before they have words.

A form's sentences are trees such as `((all N1) (not V1))`. The slots `N1`, `N2`, ... stand for nouns, `V1`
for a verb, `T1` for a transitive verb, `A1` for an adjective and `P1` for a person's name. `wordings` lists
the constructions.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple

from tensornli.tasks.law_table import LAWS
from tensornli.trees.tree import Tree, parse_tree

_SLOT = re.compile(r"[NVTPA][0-9]")
_NOT_OPERATORS = ("that", "be", "and", "there")


class Inference(NamedTuple):
    """Some premises and a hypothesis."""

    premises: tuple[Tree, ...]
    hypothesis: Tree

    @classmethod
    def of(cls, premises: Sequence[str], hypothesis: str) -> Inference:
        """Parses the bracketed sentences."""
        return cls(tuple(map(parse_tree, premises)), parse_tree(hypothesis))

    @property
    def slots(self) -> list[str]:
        """The slots that need a word, in alphabetical order."""
        words = {word for tree in (*self.premises, self.hypothesis) for word in tree.words}
        return sorted(filter(is_slot, words))

    @property
    def depth(self) -> int:
        """The most determiners, negations and conditionals that stand over one word."""
        return max(map(_operators_over_a_word, (*self.premises, self.hypothesis)))


class Form(NamedTuple):
    """One way to test a law.

    Attributes:
        pattern: The name of the group that it is reported in.
        law: An inference that is valid by the law.
        control: A look-alike that is neutral.
        rule: Why the first is valid, in a sentence.
        has_distractor: Whether it has a premise that the law does not need.
        is_matched: Whether the two have as many words, shared words and negations.
    """

    pattern: str
    law: Inference
    control: Inference
    rule: str
    has_distractor: bool = False
    is_matched: bool = True

    @property
    def slots(self) -> list[str]:
        """The slots of both inferences, in alphabetical order."""
        return sorted({*self.law.slots, *self.control.slots})


def is_slot(word: str) -> bool:
    """Says whether a leaf of a form stands for a content word."""
    return _SLOT.fullmatch(word) is not None


def plain_and_matched(
    pattern: str, valid: str, invalid: str, hypothesis: str, rule: str, invalid_alone: str = ""
) -> Iterator[Form]:
    """Makes two forms of a premise that entails the hypothesis, and one that does not. All are about `N1`.

    In the plain form each pair has its own premise alone, so the two differ in their words. In the other,
    both pairs get both premises, of which one is about another noun. Only the order of their words then tells
    them apart. `invalid_alone` replaces `invalid` in the plain form, where another is nearer to `valid`.

    Examples:
        >>> for form in plain_and_matched("", "((all N1) V1)", "((some N1) V1)", "((most N1) V1)", ""):
        ...     print(*form.law.premises, "|", *form.control.premises)
        ( ( all N1 ) V1 ) | ( ( some N1 ) V1 )
        ( ( all N1 ) V1 ) ( ( some N2 ) V1 ) | ( ( all N2 ) V1 ) ( ( some N1 ) V1 )
    """
    law, control = Inference.of([valid], hypothesis), Inference.of([invalid_alone or invalid], hypothesis)
    yield Form(pattern, law, control, rule, is_matched=False)
    law = Inference.of([valid, invalid.replace("N1", "N2")], hypothesis)
    control = Inference.of([valid.replace("N1", "N2"), invalid], hypothesis)
    yield Form(pattern, law, control, rule, has_distractor=True)


def with_reversal(pattern: str, facts: Sequence[str], stronger: str, weaker: str, rule: str) -> Form:
    """Makes a form in which, given some facts, one sentence entails another. The control goes backwards."""
    return Form(
        pattern, Inference.of([*facts, stronger], weaker), Inference.of([*facts, weaker], stronger), rule
    )


@cache
def forms_of(law: str) -> tuple[Form, ...]:
    """Lists the forms of one of `LAWS`."""
    return tuple(resolve_name(f"tensornli.tasks.{LAWS[law].forms}")())


def _operators_over_a_word(tree: Tree) -> int:
    """An operator that opens the left child, as a subject's determiner does, covers the right child too."""
    if not tree.children:
        return 0
    left, right = tree.children
    first = left.words[0]
    is_operator = not is_slot(first) and first not in _NOT_OPERATORS
    covers_the_right = is_operator and (
        not left.children or (first != "not" and not left.children[0].children)
    )
    return max(_operators_over_a_word(left), _operators_over_a_word(right) + covers_the_right)
