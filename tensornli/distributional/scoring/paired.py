"""The difference between two results on one benchmark, by a paired bootstrap over their common items."""

from __future__ import annotations

import numpy as np

from tensornli.base.corrections import Corrected, correct_together
from tensornli.base.errors import InputError
from tensornli.distributional.scoring.benchmarks import Item, Phrase
from tensornli.distributional.scoring.rank_statistics import Figure
from tensornli.distributional.scoring.scorers import SCORERS, Measure
from tensornli.distributional.scoring.similarity import Similarity


class PairedDifference(Corrected):
    """How much higher one result is than another, when both are scored on the same items.

    Attributes:
        measure: The figure, such as `spearman`.
        items: How many items both have a score for.
        first: The first result's figure on those items. `None` where it is not defined.
        second: The second's.
        mean: The first less the second.
        ci95: The percentile interval of that, when the items are resampled together.
        p: Twice the share of resamples on the rarer side of zero. With 1,000 resamples, it is 0.002 at least.
        p_holm: That, corrected by Holm's method for all the differences that are reported with this one.
    """

    measure: Measure
    items: int
    first: float | None
    second: float | None
    mean: float | None
    ci95: list[float] | None
    p: float | None


class PairedComparison(PairedDifference):
    """The difference in the benchmark's main measure and, under `comparisons`, that in each measure."""

    comparisons: list[PairedDifference]


def compare_items(first: Similarity, second: Similarity) -> PairedComparison:
    """Does what `compare` does for two results of `similarity`."""
    differences = paired_differences(first, second)
    if not differences:
        raise InputError(
            f"{first['data']} and {second['data']} have no item in common, with the same ratings, "
            "that both results have a score for"
        )
    correct_together(differences)
    return {**differences[0], "comparisons": differences}


def paired_differences(first: Similarity, second: Similarity) -> list[PairedDifference]:
    """Gives the difference in each measure, as if it were alone. Without a common item, there is none."""
    scores = [_scores(first), _scores(second)]
    common = [item for item in scores[0] if item in scores[1]] if first["kind"] == second["kind"] else []
    if not common:
        return []
    figures_of = SCORERS[first["kind"]].figures_of_scores
    of_first, of_second = (figures_of({item: each[item] for item in common}) for each in scores)
    if all(len(item.ratings) == 1 for item in common):
        of_first.pop("spearman_single", None)  # It is then `spearman` again.
    return [_difference(name, len(common), figure, of_second[name]) for name, figure in of_first.items()]


def _scores(result: Similarity) -> dict[Item, float]:
    return {
        Item(tuple(Phrase((text,)) for text in each["phrases"]), tuple(each["ratings"]), each["group"]): score
        for each in result["per_item"]
        if (score := each["score"]) is not None
    }


def _difference(measure: Measure, items: int, first: Figure, second: Figure) -> PairedDifference:
    mean = None if first.value is None or second.value is None else first.value - second.value
    interval, p = None, None
    if first.resampled is not None and second.resampled is not None:
        gaps = first.resampled - second.resampled
        gaps = gaps[np.isfinite(gaps)]
        rarer = min(np.sum(gaps <= 0), np.sum(gaps >= 0))
        interval, p = Figure(mean, gaps).ci95, min(float(2 * (rarer + 1) / (len(gaps) + 1)), 1.0)
    return PairedDifference(
        measure=measure,
        items=items,
        first=first.value,
        second=second.value,
        mean=mean,
        ci95=interval,
        p=p,
        p_holm=p,
    )
