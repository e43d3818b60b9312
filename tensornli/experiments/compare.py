"""`compare`: the differences between runs, between two figures, or between two scores on a benchmark."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

from tensornli.analysis.answering.answers import Model
from tensornli.analysis.answering.models import AnyModel
from tensornli.analysis.comparison import Difference, difference
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.base.files import PathLike
from tensornli.data.example_files import Source
from tensornli.distributional.scoring.paired import PairedComparison, compare_items
from tensornli.distributional.scoring.similarity import Similarity
from tensornli.experiments.compare_runs import RunComparison, compare_runs
from tensornli.logic.lexicon import Lexicon
from tensornli.tasks.english.drawing import Sampling
from tensornli.training.results import Summary
from tensornli.training.run import Run


@overload
def compare(first: Summary, second: Summary) -> Difference: ...
@overload
def compare(first: Similarity, second: Similarity) -> PairedComparison: ...
@overload
def compare(
    first: AnyModel | PathLike,
    second: AnyModel | PathLike,
    *more: AnyModel | PathLike,
    test: Source | None = None,
    probes: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    max_pairs: int | None = None,
    vocabulary: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
) -> RunComparison: ...
@explains_wrong_arguments
def compare(
    first: Summary | Similarity | AnyModel | PathLike,
    second: Summary | Similarity | AnyModel | PathLike,
    *more: AnyModel | PathLike,
    test: Source | None = None,
    probes: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    max_pairs: int | None = None,
    vocabulary: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
) -> Difference | PairedComparison | RunComparison:
    """Says how much higher the first is than the second, with a 95% interval and a p-value.

    It takes three kinds of things:

    - **Models**: runs or their folders, and whatever else `probe` takes. Every two are compared on the
      probes and, if both are runs, in test accuracy. In English the test is paired.
    - **Two summaries**, such as `evaluate(run, data)["accuracy"]`. Only `per_seed` is read, and a seed
      with `None` is left out.
    - **Two results of `similarity`** on one benchmark. They are compared by a paired bootstrap over the
      items that both have a score for.

    Over seeds, the interval is Welch's, and `p` is from a permutation test. With few seeds that cannot be
    small: 0.029 at best for four against four. `p_holm` is from Welch's test, corrected for the number of
    comparisons that are made together.

    Args:
        first: A model, a summary, or a result of `similarity`.
        second: Another of the same kind.
        *more: Further models.
        test: For runs: the data to score them all on. By default, their stored test scores are compared.
        probes: For models: names or files of probes. By default, every named probe that they can all take.
        out: For models: the folder to write a report into. Without it, there is none.
        overwrite: Whether the report may replace files that are no part of an earlier one.
        seed: As for `probe`.
        max_pairs: As for `probe`, for each of `probes`.
        vocabulary: As for `probe`.
        lexicon: As for `probe`.

    Returns:
        For two summaries, the difference as `mean`, with `ci95` and `p`. Otherwise, such a difference
            with `p_holm` for each `measure` under `comparisons`; and for models, also `rows` and `report`.

    Examples:
        >>> found = compare({"per_seed": [0.7, 0.8, 0.9]}, {"per_seed": [0.1, 0.2, 0.3]})
        >>> round(found["mean"], 2), [round(end, 2) for end in found["ci95"]], found["p"]
        (0.6, [0.37, 0.83], 0.1)
    """
    given: list[Any] = [first, second, *more]
    if all(isinstance(x, Run | Model | str | os.PathLike) or callable(x) for x in given):
        return compare_runs(
            given, test, probes, out, overwrite, Sampling.of(seed, max_pairs, vocabulary, lexicon)
        )
    if not more and test is None and probes is None and out is None:
        if all(isinstance(each, Mapping) and "per_seed" in each for each in given):
            found = difference(*given)
            del found["p_holm"]  # One difference alone needs no correction.
            return found
        if all(isinstance(each, Mapping) and "per_item" in each for each in given):
            return compare_items(*given)
    raise InputError(
        "compare: `first` and `second` must both be runs or folders, or both summaries with `per_seed`, or "
        "both results of `similarity`; only runs take further arguments"
    )
