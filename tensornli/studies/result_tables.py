"""The tables of measured rows, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tensornli.analysis.measure_names import Measure, measure_at
from tensornli.errors import excerpt
from tensornli.runs.results import WorstError
from tensornli.stats import Summary
from tensornli.studies.results import JudgedClaim, MeasuredComparison, MeasuredRow, TrainingOverview
from tensornli.studies.tables import Cell, Estimate, PValue, Table

Column = tuple[str, Sequence[Cell]]
"""A heading, and a cell for each row."""

_SHARE, _VALIDATION = Measure("share"), measure_at("valid_accuracy")
_LONGEST_TEXT = 600  # A whole document would not fit a table.
_LONGEST_SALIENT_SENTENCE = 110


def estimate(summary: Summary | None, measure: Measure = _SHARE) -> Estimate | None:
    """Makes a cell of a summary. If some runs lack the figure, the cell says how many have it.

    >>> print(estimate({"mean": 0.5, "ci95": [0.25, 0.75], "per_seed": [0.48, None, 0.52]}))
    50.0 [25.0, 75.0] (2 of 3)
    """
    if summary is None:
        return None
    runs = len(summary["per_seed"])
    measured = runs - summary["per_seed"].count(None)
    cell = _scaled(measure, summary["mean"], summary["ci95"] if measured > 1 else None)
    return replace(cell, remark=f"({measured} of {runs})") if measured < runs else cell


def main_tables(overview: TrainingOverview, rows: Sequence[MeasuredRow]) -> list[Table]:
    """Makes the tables that an experiment declares, and those of its baselines, verdicts and comparisons."""

    def rows_with(paths: Sequence[str]) -> Sequence[MeasuredRow]:
        return [row for row in rows if any(path in row.figures for path in paths)] or rows

    declared = [
        _declared_table(title, rows_with(paths) if number else rows, paths, describe_rows=number == 0)
        for number, (title, paths) in enumerate(overview["tables"].items())
    ]
    further = [
        _baselines(rows),
        _salient_sentences(rows),
        _verdicts(overview["claims"]),
        _comparisons(overview["comparisons"]),
    ]
    return declared + [table for table in further if table.rows]


def every_run(rows: Sequence[MeasuredRow], paths: Sequence[str]) -> Table:
    """Makes a table with a line for every seed on every fold, and a column for each of these measures."""

    def cell(row: MeasuredRow, path: str, number: int) -> Cell:
        value = row.figures[path]["per_seed"][number] if path in row.figures else None
        return None if value is None else _scaled(measure_at(path), value)

    lines = [
        (row.name, run["fold"], str(run["seed"]), *(cell(row, path, number) for path in paths))
        for row in rows
        for number, run in enumerate(row.runs)
    ]
    header = ("model", "fold", "seed", *(measure_at(path).label for path in paths))
    return Table("Every run", header, lines, left=2)


def trials(rows: Sequence[MeasuredRow]) -> Table:
    """Makes a table of every combination of settings that tuning tried."""
    lines = [
        (
            row.name,
            ", ".join(f"{name} {_setting(value)}" for name, value in trial["settings"].items()),
            "diverged" if (found := trial["valid_accuracy"]) is None else _scaled(_VALIDATION, found),
            "yes" if trial["settings"] == row.description["chosen"] else "",
        )
        for row in rows
        for trial in row.description.get("trials", ())
    ]
    return Table("Tuning", ("model", "settings", _VALIDATION.label, "chosen"), lines, left=2)


def de_morgan_answers(rows: Sequence[MeasuredRow]) -> Table:
    """Makes a table of how often each row gives each answer to the De Morgan pairs."""
    labels = list(rows[0].figures_under("de_morgan/predicted"))
    lines = [
        (row.name, *(estimate(row.figures[f"de_morgan/predicted/{label}"]) for label in labels))
        for row in rows
    ]
    return Table("Answers to the De Morgan pairs", ("model", *(f"{label} %" for label in labels)), lines)


def worst_errors(title: str, errors: Sequence[WorstError]) -> Table:
    """Makes a table of an evaluation's worst errors, on pairs or on single sentences."""
    texts: list[Column] = [("sentence", [error["premise"][:_LONGEST_TEXT] for error in errors])]
    if any(error["hypothesis"] for error in errors):
        texts = [
            ("premise", [error["premise"][:_LONGEST_TEXT] for error in errors]),
            ("hypothesis", [error["hypothesis"][:_LONGEST_TEXT] for error in errors]),
        ]
    columns: list[Column] = [
        *texts,
        ("label", [error["label"] for error in errors]),
        ("rival", [error["rival"] for error in errors]),
        ("probability of the label %", [_scaled(_SHARE, error["probability"]) for error in errors]),
        ("seeds wrong", [error["seeds_wrong"] for error in errors]),
    ]
    return _from_columns(title, columns, left=len(texts) + 2)


def _declared_table(
    title: str, rows: Sequence[MeasuredRow], paths: Sequence[str], describe_rows: bool
) -> Table:
    columns: list[Column] = [
        ("model", [row.name for row in rows]),
        ("runs", [len(row.runs) for row in rows]),
    ]
    if describe_rows:
        columns += _description_columns(rows)
    for path in paths:
        measure = measure_at(path)
        columns.append((measure.label, [estimate(row.interpretable(path), measure) for row in rows]))
        if any(path in row.published for row in rows):
            columns.append(("published", [_published(row, path) for row in rows]))
    return _from_columns(title, columns)


def _published(row: MeasuredRow, path: str) -> Cell:
    if path not in row.published:
        return None
    figure = round(float(measure_at(path).scale * row.published[path]), 2)
    best_of = row.description.get("best_of")
    return f"{figure} (best of {best_of})" if best_of else figure


def _description_columns(rows: Sequence[MeasuredRow]) -> list[Column]:
    """The number of parameters and, where there are any, the tuned settings and the diverged runs."""
    columns: list[Column] = [("parameters", [row.description["parameters"] for row in rows])]
    chosen = [row.description.get("chosen", {}) for row in rows]
    for setting in dict.fromkeys(setting for each in chosen for setting in each):
        columns.append((setting.replace("_", " "), [_setting(each.get(setting)) for each in chosen]))
    if any("learnt" in row.description for row in rows):
        columns.append(("learnt the task", ["yes" if row.description["learnt"] else "no" for row in rows]))
    diverged = [sum(run["diverged"] for run in row.runs) for row in rows]
    if any(diverged):
        columns.append(("diverged", diverged))
    return columns


def _setting(value: float | str | None) -> Cell:
    return str(value).lower() if isinstance(value, bool) else value


def _baselines(rows: Sequence[MeasuredRow]) -> Table:
    """Lists the baselines on each data set's first fold, once however many rows share it."""
    cells: dict[tuple[str, str], Cell] = {}
    for row in rows:
        is_of_files = row.description.get("task", "") == row.description.get("data")
        data = (row.description["data"] if is_of_files else row.runs[0]["fold"]) or "test set"
        if labelling := row.description["labelling"]:
            data += f", {labelling}"
        for name, accuracy in row.description.get("baselines", {}).items():
            assert isinstance(accuracy, float)
            cells.setdefault((data, name.replace("_", " ")), _scaled(measure_at("accuracy"), accuracy))
    lines = [(data, name, cell) for (data, name), cell in cells.items()]
    return Table("Baselines", ("data", "baseline", "test accuracy %"), lines, left=2)


def _salient_sentences(rows: Sequence[MeasuredRow]) -> Table:
    lines = [
        (
            document["gold"],
            document["label"],
            excerpt(salient["sentence"], _LONGEST_SALIENT_SENTENCE),
            Estimate(salient["salience"], digits=2),
        )
        for row in rows
        for document in row.description.get("examples", ())
        for salient in document["salient"]
    ]
    title = "Salient sentences of a test document from each source"
    return Table(title, ("source", "answer", "sentence", "salience"), lines, left=3)


def _verdicts(claims: Sequence[JudgedClaim]) -> Table:
    lines = [
        (
            claim["text"],
            *_rows_and_figure(claim),
            _claimed_range(claim),
            *_found_and_p(claim),
            claim["verdict"],
        )
        for claim in claims
    ]
    header = ("claim", "of", "figure", "claimed", "found", "p", "p, Holm", "verdict")
    return Table("Verdicts", header, lines, left=3)


def _comparisons(comparisons: Sequence[MeasuredComparison]) -> Table:
    lines = [(*_rows_and_figure(comparison), *_found_and_p(comparison)) for comparison in comparisons]
    return Table("Comparisons", ("of", "figure", "difference", "p", "p, Holm"), lines, left=2)


def _rows_and_figure(comparison: MeasuredComparison) -> tuple[str, str]:
    row, versus = comparison["row"], comparison["versus"]
    return f"({row}) - ({versus})" if versus else row, measure_at(comparison["measure"]).label


def _found_and_p(comparison: MeasuredComparison) -> tuple[Cell, Cell, Cell]:
    found = comparison["found"]
    if found is None:
        return None, None, None
    p, p_holm = (None if each is None else PValue(each) for each in (found["p"], found.get("p_holm")))
    return _scaled(measure_at(comparison["measure"]), found["mean"], found["ci95"]), p, p_holm


def _claimed_range(claim: JudgedClaim) -> str:
    measure, least, most = measure_at(claim["measure"]), claim["least"], claim["most"]
    if least is None:
        return "any" if most is None else f"≤ {measure.scale * most:g}"
    if most is None:
        return f"≥ {measure.scale * least:g}"
    low, high = max(least, measure.bounds[0]), min(most, measure.bounds[1])
    return f"{measure.scale * low:g} to {measure.scale * high:g}"


def _scaled(measure: Measure, value: float, interval: Sequence[float] | None = None) -> Estimate:
    ends = [measure.scale * end for end in interval] if interval else None
    return Estimate(measure.scale * value, ends, measure.digits)


def _from_columns(title: str, columns: Sequence[Column], left: int = 1) -> Table:
    header, cells = zip(*columns, strict=True)
    return Table(title, header, list(zip(*cells, strict=True)), left)
