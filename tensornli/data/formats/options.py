"""What a user may tell the reader of examples, where the content alone does not decide."""

from __future__ import annotations

from dataclasses import dataclass

from tensornli.data.formats.format_table import FORMATS
from tensornli.data.formats.rules import LATEST_RULES, RULES, ReadingRules
from tensornli.data.tables.options import TableOptions, option

TREE_RULES = ("balanced", "left", "right", "random", "spacy")


@dataclass(frozen=True)
class Reading(TableOptions):
    """The options for reading examples: those for any table, and these.

    Each field is also a flag, and a keyword of `read_pairs`. Where one is empty, the content decides.
    """

    format: str = option("The layout of the files.", *FORMATS)
    label_names: str = option(
        "Names for the labels 0, 1, 2..., or new names, as in e=entailment,n=neutral; - leaves a label out."
    )
    split: str = option("Keep only the rows that a SemEval_set or split column marks so.")
    brackets: str = option(
        "What brackets in a sentence are: a tree, a Penn tree, or text.", "plain", "penn", "text"
    )
    trees: str = option("The trees for sentences that have none; the default is balanced.", *TREE_RULES)
    reading_rules: str = option("The version of the rules; the default is a run's own.", *map(str, RULES))

    @property
    def tagged(self) -> bool | None:
        """For `parse_tree`: whether brackets open with a category, if the user has said."""
        return {"penn": True, "plain": False}.get(self.brackets)

    @property
    def version(self) -> int:
        """The version of the reading rules."""
        return int(self.reading_rules or LATEST_RULES)

    @property
    def rules(self) -> ReadingRules:
        """The reading rules of that version."""
        return RULES[self.version]
