"""What is shown and compared where a study, or a comparison of runs, does not say."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

from tensornli.analysis.measure_names import probe_path
from tensornli.experiments.schema import Comparison
from tensornli.reporting.results import MeasuredRow

PROBE_NOTE = (
    "A probe's success is the share of its law's pairs answered <, > or =, and exact the share answered "
    "rightly. Its control is the first share among independent look-alikes, where lower is better."
)


def usual_tables(probes: Iterable[str]) -> dict[str, list[str]]:
    """Gives a table of accuracy, and one for each probe."""
    tables = {"Accuracy": ["accuracy", "macro_f1"]}
    for name in probes:
        tables[f"Probe: {name}"] = [
            f"{probe_path(name)}/{score}" for score in ("success", "exact", "control")
        ]
    return tables


def key_measures(probes: Iterable[str]) -> list[str]:
    """Lists accuracy, and each probe's success and control."""
    return [
        "accuracy",
        *(f"{probe_path(name)}/{score}" for name in probes for score in ("success", "control")),
    ]


def every_comparison(rows: Sequence[MeasuredRow], measures: Iterable[str]) -> list[Comparison]:
    """Compares every two rows of the same data, the earlier less the later, in each measure of both."""
    return [
        Comparison(measure=measure, row=first.name, versus=second.name)
        for measure in measures
        for first, second in itertools.combinations(rows, 2)
        if first.description.get("data") == second.description.get("data")
        and first.interpretable(measure)
        and second.interpretable(measure)
    ]
