"""Several models on the same pairs in English, with paired differences."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, product
from typing import TypedDict

from tensornli.analysis.answering.answers import Answers
from tensornli.analysis.comparison import Difference
from tensornli.analysis.probe_findings import probe_result
from tensornli.analysis.probe_results import ProbeResult
from tensornli.analysis.probe_scores import Scorer
from tensornli.analysis.resampling import paired_difference
from tensornli.base.corrections import correct_together
from tensornli.tasks.law_table import EVERY_LAW
from tensornli.tasks.probes import Probe


class NamedDifference(Difference):
    """The figure `measure` of the model called `row`, less that of `versus`."""

    measure: str
    row: str
    versus: str


class GridModel(TypedDict):
    """A model's result under its name. `trained_here` says whether it is one of our runs."""

    name: str
    trained_here: bool
    result: ProbeResult


class LawGrid(TypedDict):
    """Each model's result on one probe, and the differences between every two.

    Those are in the main scores of the whole probe, such as `probes/all/success`, and in `ranked` and `both`
    for each law.
    """

    probe: str
    models: list[GridModel]
    comparisons: list[NamedDifference]


def law_grid(probe: Probe, answers: Mapping[str, Answers], runs: Collection[str]) -> LawGrid:
    """Scores the answers of each named model. `runs` are the names of those that we trained."""
    scorers = {name: Scorer(probe, each) for name, each in answers.items()}
    comparisons = [
        each for names in combinations(scorers, 2) for each in _differences(probe, scorers, *names)
    ]
    correct_together(comparisons)
    title = probe.name if probe.laws[1:] else probe.laws[0]
    models = [
        GridModel(name=name, trained_here=name in runs, result=probe_result(title, scorer))
        for name, scorer in scorers.items()
    ]
    return LawGrid(probe=probe.name, models=models, comparisons=comparisons)


def _differences(
    probe: Probe, scorers: Mapping[str, Scorer], row: str, versus: str
) -> Iterator[NamedDifference]:
    """Compares two models on the pairs that neither was trained on."""
    first, second, laws = scorers[row], scorers[versus], probe.laws
    questions = [(EVERY_LAW if laws[1:] else laws[0], score) for score in first.main]
    if laws[1:]:
        questions += product(laws, ("ranked", "both") if first.sets else ("success",))
    for law, score in questions:
        (values, scored), (other_values, other_scored) = first.main[score], second.main[score]
        common = scored & other_scored & ((first.column("law") == law) | (law == EVERY_LAW))
        if common.any():
            found = paired_difference(values[:, common], other_values[:, common], first.templates[common])
            yield {"measure": f"probes/{law}/{score}", "row": row, "versus": versus, **found}
