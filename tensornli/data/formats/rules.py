"""The versions of the reading rules. A run records its own, and goes on reading files by them.

Each attribute is a way in which the same file gives other examples under another version. Whatever an
earlier version refused is read alike by all.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tensornli.base.tokeniser import tokens, tokens_of_version_1


@dataclass(frozen=True)
class ReadingRules:
    """One version of the rules.

    Attributes:
        tokens: Cuts a plain sentence into words.
        respells_labels: Whether `e`, `entails` and the like become `entailment`.
        drops_function_tags: Whether the category `NP-SBJ-1` becomes `NP`.
        doubts_layout: Whether the cells can overrule what a table seems to be at first sight: a parse column
            with gaps, a label in the first column, or a tree in any bracket or single word.
        guesses: Whether labels 0, 1 and 2 under `premise` and `hypothesis` are taken to be in Hugging Face's
            order, a column such as `premise2` is passed over, and English data takes a `task.lexicon` that
            has any one of its words.
    """

    tokens: Callable[[str], list[str]]
    respells_labels: bool
    drops_function_tags: bool
    doubts_layout: bool
    guesses: bool = True


RULES = {
    1: ReadingRules(
        tokens_of_version_1, respells_labels=False, drops_function_tags=False, doubts_layout=False
    ),
    2: ReadingRules(tokens, respells_labels=True, drops_function_tags=True, doubts_layout=True),
    3: ReadingRules(
        tokens, respells_labels=True, drops_function_tags=True, doubts_layout=True, guesses=False
    ),
}
LATEST_RULES = max(RULES)
