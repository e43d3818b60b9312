"""Checking that a study's tables, claims and findings speak of rows and measures that it has."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from tensornli.analysis.measure_names import CORRELATED, measure_at, require_measure
from tensornli.base.errors import unknown
from tensornli.experiments.findings import FIGURE, VERDICT
from tensornli.experiments.schema import Claim, Comparison, TrainingStudy
from tensornli.experiments.study_file import Key, StudyFile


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
