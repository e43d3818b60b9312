"""An experiment's claims and comparisons, set against its measured rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tensornli.analysis.comparison import Difference, compare, verdict
from tensornli.experiments.spec import Claim, Comparison, TrainingExperiment
from tensornli.reporting.results import JudgedClaim, MeasuredComparison, MeasuredRow


def judge_claims(experiment: TrainingExperiment, rows: Sequence[MeasuredRow]) -> list[JudgedClaim]:
    """Gives each claim a verdict.

    Args:
        experiment: Its claims are judged, after its published figures that have a margin.
        rows: The rows that were run. A claim about any other is left out.

    Returns:
        Each claim, with what was found and the verdict.
    """
    by_name = {row.name: row for row in rows}
    best = _best_rows(experiment, by_name)
    judged = []
    for declared in (*_published_claims(experiment), *experiment.claims):
        claim = replace(declared, row=best.get(declared.row, declared.row))
        if _rows_were_run(claim, by_name):
            found = _mean_or_difference(claim, by_name)
            judged.append(
                JudgedClaim(
                    text=claim.text,
                    measure=claim.measure,
                    row=claim.row,
                    versus=claim.versus,
                    least=claim.least,
                    most=claim.most,
                    found=found,
                    verdict=verdict(found["ci95"] if found else None, claim.least, claim.most),
                )
            )
    return judged


def compare_rows(experiment: TrainingExperiment, rows: Sequence[MeasuredRow]) -> list[MeasuredComparison]:
    """Finds the difference for each of an experiment's comparisons whose two rows were run."""
    by_name = {row.name: row for row in rows}
    return [
        MeasuredComparison(
            measure=comparison.measure,
            row=comparison.row,
            versus=comparison.versus,
            found=_mean_or_difference(comparison, by_name),
        )
        for comparison in experiment.comparisons
        if _rows_were_run(comparison, by_name)
    ]


def _published_claims(experiment: TrainingExperiment) -> Iterator[Claim]:
    for measure, margin in experiment.margins.items():
        for row in experiment.rows:
            if (figure := row.published.get(measure)) is not None:
                text = f"The published {100 * figure:g}%"
                yield Claim(text, measure, row.name, least=figure - margin, most=figure + margin)


def _best_rows(experiment: TrainingExperiment, rows: Mapping[str, MeasuredRow]) -> dict[str, str]:
    """Finds the row that each name in `experiment.best` stands for, unless none of its rows has a figure."""
    accuracy = {
        name: row.figures["valid_accuracy"]["mean"]
        for name, row in rows.items()
        if "valid_accuracy" in row.figures
    }
    best = {}
    for alias, candidates in experiment.best.items():
        if measured := [name for name in candidates if name in accuracy]:
            best[alias] = max(measured, key=lambda name: accuracy[name])
    return best


def _rows_were_run(question: Claim | Comparison, rows: Mapping[str, MeasuredRow]) -> bool:
    return question.row in rows and (question.versus is None or question.versus in rows)


def _mean_or_difference(question: Claim | Comparison, rows: Mapping[str, MeasuredRow]) -> Difference | None:
    """The row's lead over `versus` or, without one, its own mean. `None` if a row lacks the figure."""
    first = rows[question.row].figures.get(question.measure)
    if first is None:
        return None
    if question.versus:
        second = rows[question.versus].figures.get(question.measure)
        return compare(first, second) if second else None
    runs = sum(value is not None for value in first["per_seed"])
    return Difference(mean=first["mean"], ci95=first["ci95"] if runs > 1 else None, p=None, runs=[runs])
