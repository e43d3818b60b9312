"""What a task declares about itself.

Drawing labelled pairs until each side of a split has its size and balance.
"""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from tqdm import tqdm

from tensornli.errors import DataWarning
from tensornli.logic.oracle import sound_label
from tensornli.tasks.splits import TEST, TRAIN, Split
from tensornli.trees.examples import NEUTRAL, RELATIONS, Dataset, Example
from tensornli.trees.tree import Tree

# A task's data sets by name. `train` and `test` are always among them.
Datasets = dict[str, Dataset]
Change = Callable[[Dataset, random.Random], Dataset]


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


_DRAWS_PER_PAIR = 40
_TRAINING_PAIRS_PER_TEST_PAIR = 4


class _Quota:
    """The examples that one side of the split wants of one sort: `#`, or a group of other labels."""

    def __init__(self, wanted: int) -> None:
        self.wanted = wanted
        self.found: list[tuple[int, Example]] = []  # Each with its place among the candidates.


def sample_pairs(
    candidates: Iterable[tuple[Tree, Tree]],
    label: Callable[[Tree, Tree], str | None],
    split: Split,
    size: int,
    balance: float,
    others: Sequence[Collection[str]] = (RELATIONS,),
    progress: bool = False,
    keeps: Callable[[Tree, Tree], bool] = lambda *_: True,
) -> Datasets:
    """Takes distinct pairs from `candidates` until the training and the test set are full.

    If the candidates run out, the balance is kept, the size gives way, and a warning says so.

    Args:
        candidates: Premises with their hypotheses. It may be endless, and may repeat itself.
        label: Gives the label of a pair, or `None` to pass over it.
        split: Gives the side of a pair, or `None` to pass over it.
        size: The number of training pairs. The test set has a quarter as many.
        balance: The share of each set that is labelled `#` or `neutral`.
        others: Groups of labels that share the rest equally.
        progress: Show progress on standard error.
        keeps: A slow last check, made only of a pair whose label is still wanted.

    Returns:
        The sets `train` and `test`, each in the order of the candidates.
    """
    sizes = {TRAIN: size, TEST: max(size // _TRAINING_PAIRS_PER_TEST_PAIR, 1)}
    sorts = [("#", NEUTRAL), *others]
    quotas = {side: _quotas(total, balance, len(others)) for side, total in sizes.items()}
    missing, seen = dict(sizes), set()
    with tqdm(total=sum(sizes.values()), unit="pair", disable=None if progress else True, leave=False) as bar:
        for place, pair in enumerate(islice(candidates, _DRAWS_PER_PAIR * max(size, 1000))):
            side = split(*pair)
            if side is None or not missing[side] or pair in seen:
                continue
            seen.add(pair)
            if (relation := label(*pair)) is None:
                continue
            quota = next(each for each, sort in zip(quotas[side], sorts, strict=True) if relation in sort)
            if len(quota.found) < quota.wanted and keeps(*pair):
                quota.found.append((place, Example(relation, *pair)))
                missing[side] -= 1
                bar.update()
                if not any(missing.values()):
                    break

    sets = {side: _balanced(*quotas[side]) for side in sizes}
    for side, data in sets.items():
        if 0 < len(data) < sizes[side]:
            message = f"found {len(data):,} {side} pairs at this balance, not {sizes[side]:,}"
            warnings.warn(message, DataWarning, stacklevel=2)
    return sets


def label_unless_equivalent(premise: Tree, hypothesis: Tree) -> str | None:
    """Gives the sound label, but `None` for an equivalence between different sentences.

    Those are left to the probes, as in the published quantifier task.
    """
    label = sound_label(premise, hypothesis)
    return None if label == "=" and premise != hypothesis else label


def _quotas(total: int, balance: float, groups: int) -> list[_Quota]:
    independent = round(balance * total)
    each, left_over = divmod(total - independent, groups)
    return [_Quota(independent), *(_Quota(each + (group < left_over)) for group in range(groups))]


def _balanced(*quotas: _Quota) -> Dataset:
    """Cuts each quota to the share that the least filled one has reached."""
    reached = min(len(quota.found) / quota.wanted for quota in quotas if quota.wanted)
    kept = sorted(each for quota in quotas for each in quota.found[: round(reached * quota.wanted)])
    return Dataset(tuple(example for _, example in kept))
