"""What is shown and compared where a study, or a comparison of runs, does not say.

A study's claims and comparisons, set against its measured rows.

A study's findings: sentences whose braces are filled in from its results.

`{ROW: MEASURE}` becomes that row's mean. `{claim N}` becomes the verdict on the study's Nth claim, as in
"The contrast {claim 1}."

Checking that a study's tables, claims and findings speak of rows and measures that it has.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from tensornli.analysis.measure import summarise_records
from tensornli.analysis.measure_names import CORRELATED, measure_at, probe_path, require_measure
from tensornli.errors import unknown
from tensornli.stats import UNDECIDED, Difference, Verdict, correct_together, correlation, difference, verdict
from tensornli.studies.results import JudgedClaim, MeasuredComparison, MeasuredRow
from tensornli.studies.schema import Claim, Comparison, TrainingStudy
from tensornli.studies.study_file import Key, StudyFile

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


FIGURE = re.compile(r"\{(?P<row>[^{}]+): (?P<measure>[^{}]+)\}")
VERDICT = re.compile(r"\{claim (?P<number>[0-9]{1,6})\}")


def fill_in(sentences: Sequence[str], rows: Sequence[MeasuredRow], verdicts: Sequence[Verdict]) -> list[str]:
    """Fills in every sentence or, if a figure is missing, gives one sentence that says so.

    Args:
        sentences: The findings as the study has them.
        rows: The rows that were run.
        verdicts: One for each of the study's own claims.
    """
    figures = {row.name: row.figures for row in rows}
    wanted = [found.groups() for sentence in sentences for found in FIGURE.finditer(sentence)]
    if lacking := dict.fromkeys(row for row, measure in wanted if measure not in figures.get(row, {})):
        return [f"There is no result to sum up for: {'; '.join(lacking)}."]

    def figure(found: re.Match[str]) -> str:
        mean, measure = figures[found["row"]][found["measure"]]["mean"], measure_at(found["measure"])
        return f"{mean:.1%}" if measure.percent else f"{mean:.{measure.digits}f}"

    def verdict(found: re.Match[str]) -> str:
        judged = verdicts[int(found["number"]) - 1]
        return "is undecided" if judged == UNDECIDED else judged

    return [VERDICT.sub(verdict, FIGURE.sub(figure, sentence)) for sentence in sentences]


def check_references(
    study: TrainingStudy, file: StudyFile, rows: Collection[str], probes: Collection[str]
) -> None:
    """Raises at the first name of a row or a measure that is unknown, and at a figure that cannot be."""
    for key, measure in named_measures(study):
        with file.at(*key):
            for each in measure.split(CORRELATED, 1) if key[0] == "claims" else [measure]:
                require_measure(each, probes)
    for key, name in _named_rows(study):
        known = [*rows, *study.best, *study.pooled] if key[0] in ("claims", "comparisons") else rows
        if name not in known:
            raise file.error(key, unknown("row", name, known))
    for key, measure, figure in _figures(study):
        if measure_at(measure).percent and abs(figure) > 1:
            raise file.error(key, f"shares are fractions, so write {figure / 100:g} for {figure:g}%")
    for number, claim in enumerate(study.claims):
        if CORRELATED in claim.measure and claim.versus:
            raise file.error(("claims", number, "versus"), "a correlation is of one row, or of `pooled` ones")
        if claim.least is None and claim.most is None:
            raise file.error(("claims", number), "needs `least`, `most` or both")
        if claim.least is not None and claim.most is not None and claim.least > claim.most:
            raise file.error(("claims", number, "least"), "is greater than `most`")
    for number, sentence in enumerate(study.findings):
        for found in VERDICT.finditer(sentence):
            if not 1 <= int(found["number"]) <= len(study.claims):
                raise file.error(("findings", number), f"there is no claim {found['number']}")
    if study.axis and not any(table.x for table in study.models.values()):
        raise file.error(["axis"], "no model has an `x`, its place on the axis")


def named_measures(study: TrainingStudy) -> Iterator[tuple[Key, str]]:
    """Yields every measure that the study names, with the key where it does."""
    for title, columns in study.tables.items():
        yield from ((("tables", title), measure) for measure in columns)
    yield from ((["plotted"], measure) for measure in study.plotted)
    yield from ((("margins", measure), measure) for measure in study.margins)
    for row, figures in study.published.items():
        yield from ((("published", row, measure), measure) for measure in figures)
    yield from (((*key, "measure"), asked.measure) for key, asked in _questions(study))
    for number, sentence in enumerate(study.findings):
        yield from ((("findings", number), found["measure"]) for found in FIGURE.finditer(sentence))


def _named_rows(study: TrainingStudy) -> Iterator[tuple[Key, str]]:
    yield from ((["pictured"], row) for row in study.pictured)
    yield from ((("published", row), row) for row in study.published)
    yield from ((("best_of", row), row) for row in study.best_of)
    for alias, rows in study.best.items():
        yield from ((("best", alias), row) for row in rows)
    for alias, rows in study.pooled.items():
        yield from ((("pooled", alias), row) for row in rows)
    for key, asked in _questions(study):
        yield (*key, "row"), asked.row
        if asked.versus is not None:
            yield (*key, "versus"), asked.versus
    for number, sentence in enumerate(study.findings):
        yield from ((("findings", number), found["row"]) for found in FIGURE.finditer(sentence))


def _figures(study: TrainingStudy) -> Iterator[tuple[Key, str, float]]:
    for row, figures in study.published.items():
        yield from ((("published", row, measure), measure, figure) for measure, figure in figures.items())
    yield from ((("margins", measure), measure, margin) for measure, margin in study.margins.items())
    for number, claim in enumerate(study.claims):
        for end, figure in {"least": claim.least, "most": claim.most}.items():
            if figure is not None:
                yield ("claims", number, end), claim.measure, figure


def _questions(study: TrainingStudy) -> Iterator[tuple[Key, Claim | Comparison]]:
    yield from ((("claims", number), claim) for number, claim in enumerate(study.claims))
    yield from ((("comparisons", number), each) for number, each in enumerate(study.comparisons or ()))
