"""An experiment's claims and comparisons, judged on its measured rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from tensornli.analysis.comparison import compare, verdict
from tensornli.analysis.measure_names import figure_at
from tensornli.experiments.spec import Claim, Comparison, Experiment

Rows = Mapping[str, Mapping[str, Any]]


def judge(experiment: Experiment, rows: Rows) -> dict[str, list[dict[str, Any]]]:
    """Each claim with what was `found` and its `verdict`, and each comparison with what was `found`."""
    printed = [
        Claim(f"The published {100 * figure:g}%", path, row.name, None, figure - margin, figure + margin)
        for path, margin in experiment.margins.items()
        for row in experiment.rows
        if (figure := row.published.get(path)) is not None
    ]
    chosen = {
        name: max(present, key=lambda row: rows[row]["valid_accuracy"]["mean"])
        for name, among in experiment.best.items()
        if (present := [row for row in among if "valid_accuracy" in rows.get(row, ())])
    }
    named = [replace(claim, row=chosen.get(claim.row, claim.row)) for claim in (*printed, *experiment.claims)]
    claims = []
    for claim in (each for each in named if _ran(each, rows)):
        found = _find(claim, rows)
        judged = verdict(found["ci95"] if found else None, claim.least, claim.most)
        claims.append(asdict(claim) | {"found": found, "verdict": judged})
    comparisons = [
        asdict(each) | {"found": _find(each, rows)} for each in experiment.comparisons if _ran(each, rows)
    ]
    return {"claims": claims, "comparisons": comparisons}


def _ran(question: Claim | Comparison, rows: Rows) -> bool:
    return {question.row, question.versus or question.row} <= rows.keys()


def _find(question: Claim | Comparison, rows: Rows) -> dict[str, Any] | None:
    first = figure_at(rows[question.row], question.measure)
    if question.versus:
        second = figure_at(rows[question.versus], question.measure)
        return compare(first, second) if first and second else None
    if not first:
        return None
    runs = sum(each is not None for each in first["per_seed"])
    return {"mean": first["mean"], "ci95": first["ci95"] if runs > 1 else None, "p": None, "runs": [runs]}
