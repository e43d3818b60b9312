"""A study's claims and comparisons, set against its measured rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from tensornli.analysis.comparison import Difference, correlation, difference, verdict
from tensornli.analysis.measure_names import CORRELATED, measure_at
from tensornli.analysis.seed_records import summarise_records
from tensornli.base.corrections import correct_together
from tensornli.experiments.schema import Claim, Comparison, TrainingStudy
from tensornli.reporting.results import JudgedClaim, MeasuredComparison, MeasuredRow

_Question = tuple[str, str, str | None]  # A measure, a row, and any row to subtract.


def published_claims(study: TrainingStudy) -> Iterator[Claim]:
    """Makes a claim of each published figure whose measure has a margin."""
    for path, margin in study.margins.items():
        measure = measure_at(path)
        for row, figures in study.published.items():
            if (figure := figures.get(path)) is not None:
                text = f"The published {measure.scale * figure:g}{'%' if measure.percent else ''}"
                yield Claim(text=text, measure=path, row=row, least=figure - margin, most=figure + margin)


def judge(
    claims: Sequence[Claim],
    comparisons: Sequence[Comparison],
    rows: Sequence[MeasuredRow],
    best: Mapping[str, Sequence[str]],
) -> tuple[list[JudgedClaim], list[MeasuredComparison]]:
    """Gives each claim a verdict, and finds each comparison's difference.

    Args:
        claims: The claims. `found` is `None` for one whose rows lack the figure, or were not run.
        comparisons: The comparisons, likewise.
        rows: The rows that were run.
        best: Further names, each for whichever of its rows is the most accurate on the validation data.

    Returns:
        The claims and the comparisons, in their order. `p_holm` is corrected for all their differences.
    """
    by_name = {row.name: row for row in rows}
    stands_for = _best_rows(best, by_name)

    def question(asked: Claim | Comparison) -> _Question:
        versus = asked.versus and stands_for.get(asked.versus, asked.versus)
        return asked.measure, stands_for.get(asked.row, asked.row), versus

    questions = dict.fromkeys([*map(question, claims), *map(question, comparisons)])
    found = {each: _answer(each, by_name) for each in questions}
    correct_together(filter(None, found.values()))

    def measured(asked: Claim | Comparison) -> MeasuredComparison:
        measure, row, versus = question(asked)
        return MeasuredComparison(measure=measure, row=row, versus=versus, found=found[measure, row, versus])

    def judged(claim: Claim) -> JudgedClaim:
        answer, least, most = measured(claim), claim.least, claim.most
        interval = answer["found"]["ci95"] if answer["found"] else None
        return {
            "text": claim.text,
            **answer,
            "least": least,
            "most": most,
            "verdict": verdict(interval, least, most),
        }

    return list(map(judged, claims)), list(map(measured, comparisons))


def pooled_rows(pooled: Mapping[str, Sequence[str]], rows: Sequence[MeasuredRow]) -> Iterator[MeasuredRow]:
    """Yields a row for each name in `pooled`, with the runs of all those of its rows that were run."""
    for name, names in pooled.items():
        if members := [row for row in rows if row.name in names]:
            records = [_record(row, number) for row in members for number in range(len(row.runs))]
            yield MeasuredRow(
                {**members[0].description, "name": name, "learnt": True}, summarise_records(records)
            )


def _record(row: MeasuredRow, number: int) -> dict[str, float]:
    values = {path: each["per_seed"][number] for path in row.figures if (each := row.interpretable(path))}
    return {path: value for path, value in values.items() if value is not None}


def _best_rows(best: Mapping[str, Sequence[str]], rows: Mapping[str, MeasuredRow]) -> dict[str, str]:
    """Finds the row that each name in `best` stands for, unless none of its rows has a figure."""
    accuracy = {
        name: row.figures["valid_accuracy"]["mean"]
        for name, row in rows.items()
        if "valid_accuracy" in row.figures
    }
    found = {}
    for alias, candidates in best.items():
        if measured := [name for name in candidates if name in accuracy]:
            found[alias] = max(measured, key=lambda name: accuracy[name])
    return found


def _answer(question: _Question, rows: Mapping[str, MeasuredRow]) -> Difference | None:
    """The row's lead over `versus` or, without one, its own mean. `None` if a row lacks the figure."""
    measure, row, versus = question
    if CORRELATED in measure:
        figures = [
            rows[row].interpretable(each) if row in rows else None for each in measure.split(CORRELATED)
        ]
        return correlation(figures[0], figures[1]) if figures[0] and figures[1] else None
    first = rows[row].interpretable(measure) if row in rows else None
    if first is None:
        return None
    if versus is not None:
        second = rows[versus].interpretable(measure) if versus in rows else None
        return difference(first, second) if second else None
    runs = sum(value is not None for value in first["per_seed"])
    interval = first["ci95"] if runs > 1 else None
    return Difference(mean=first["mean"], ci95=interval, p=None, p_holm=None, runs=[runs])
