"""What a task declares about itself."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tensornli.data.examples import Dataset

# A task's data sets by name. `train` and `test` are always among them.
Datasets = dict[str, Dataset]
Change = Callable[[Dataset, random.Random], Dataset]

FRAGMENT_OPTIONS = ("lexicon", "constructions", "depth", "determiners", "english")


@dataclass(frozen=True)
class Task:
    """A generator with its options. `generate`, its help and the files that it writes follow from this.

    Attributes:
        make: Makes the data sets. It is called with the seed and, by keyword, with each of `hold_out`,
            `size` and `balance` that has a default here, and with `labels` if there are several labellings.
        hold_out: The default rule that sends pairs to the test set, if the task takes one.
        size: The default number of training pairs, if the task takes one.
        balance: The default share of pairs labelled `#`, if the task takes one.
        labellings: The labels that it can give: `sound`, `published` or both. The first is the default.
        hold_out_rules: For the help, the rules that only this task reads, such as `operators:N`.
        compquant: Whether it has negated determiners that `--compquant` can spell as two words.
        is_fragment: Whether `make` also takes `progress`, and any of `FRAGMENT_OPTIONS` that are given.
        changes: The functions that `--change` can apply to its training pairs, by name.
        all_pairs: The task that `--pairs=all` makes in its place, if any.
        extra_files: For each further file that the command writes, its name and a function that gives
            its text.
    """

    make: Callable[..., Datasets]
    hold_out: str | None = None
    size: int | None = None
    balance: float | None = None
    labellings: tuple[str, ...] = ("sound",)
    hold_out_rules: tuple[str, ...] = ()
    compquant: bool = False
    is_fragment: bool = False
    changes: Mapping[str, Change] = field(default_factory=dict)
    all_pairs: Task | None = None
    extra_files: Mapping[str, Callable[[Datasets], str]] = field(default_factory=dict)

    @property
    def defaults(self) -> dict[str, str | float]:
        """The default of each of `hold_out`, `size` and `balance` that the task takes."""
        options: dict[str, str | float | None]
        options = {"hold_out": self.hold_out, "size": self.size, "balance": self.balance}
        return {name: default for name, default in options.items() if default is not None}
