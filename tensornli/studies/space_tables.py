"""The tables of an experiment on word spaces, whose rows are scores on benchmarks and not runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from tensornli.distributional.similarity import Metric
from tensornli.studies.results import CompositionResult, ScoreRow
from tensornli.studies.tables import Cell, Estimate, Table, p_cells

PHRASE_METRICS: dict[Metric, str] = {
    "spearman_single": "ρ over single ratings",
    "spearman": "ρ over mean ratings",
    "map": "mean average precision",
}


def space_tables(result: CompositionResult) -> list[Table]:
    """Makes the tables of every space's scores on words, and of every method's on phrases."""
    words = [row for row in result["rows"] if not row["compose"]]
    phrases = [row for row in result["rows"] if row["compose"]]
    spaces = [
        (x["name"], _settings_text(x["settings"]), x["words"], x["dimensions"]) for x in result["spaces"]
    ]
    ranks: list[list[Cell]] = [
        [row["space"], row["type"], row["method"], row["phrases"], *row["ranks"]] for row in result["ranks"]
    ]
    trials = [
        (_settings_text(x["settings"]), _cell(x["men"]), _cell(x["products"])) for x in result["trials"]
    ]
    chosen = [(x["space"], x["compose"], _settings_text(x["settings"])) for x in phrases if x["settings"]]
    ranks_header = ("space", "type", "method", "phrases", "Q1", "median", "Q3")
    tables = [
        Table("Spaces", ("space", "settings", "words", "dimensions"), spaces, left=2),
        _words_table([row for row in words if row["kind"] != "entailment"]),
        _entailment_table([row for row in words if row["kind"] == "entailment"]),
        *_phrase_tables(phrases, result["best_of"]),
        _comparisons_table(result),
        Table("Rank of the observed phrase", ranks_header, ranks, left=3),
        Table("Count spaces tried", ("settings", "MEN", "relpron.dev, multiplied"), trials),
        Table("Chosen on relpron.dev", ("space", "method", "settings"), list(dict.fromkeys(chosen)), left=3),
    ]
    return [table for table in tables if table.rows]


def _words_table(rows: Sequence[ScoreRow]) -> Table:
    """A line for each space and a column for each set, with the set's first metric."""
    lines: dict[str, list[Cell]] = {}
    for row in rows:
        lines.setdefault(row["space"], [row["space"]]).append(_score_cell(row, next(iter(row["ci95"]))))
    sets = dict.fromkeys(row["data"] for row in rows)
    return Table("Words: ρ, or accuracy (coverage)", ("space", *sets), list(lines.values()))


def _entailment_table(rows: Sequence[ScoreRow]) -> Table:
    metrics = dict.fromkeys(metric for row in rows for metric in row["ci95"])
    header = ("space", *(metric.removeprefix("ap_") for metric in metrics))
    lines = [(row["space"], *(_score_cell(row, metric) for metric in metrics)) for row in rows]
    return Table("Noun entailment: average precision (coverage)", header, lines)


def _phrase_tables(rows: Sequence[ScoreRow], best_of: Mapping[str, str]) -> Iterator[Table]:
    for space in dict.fromkeys(row["space"] for row in rows):
        for metric, name in PHRASE_METRICS.items():
            scored = [row for row in rows if row["space"] == space and metric in row["ci95"]]
            published = f"published, the best of {best_of[metric]}" if metric in best_of else "published"
            yield _phrase_table(f"{space}: {name} (coverage)", scored, metric, published)


def _phrase_table(title: str, rows: Sequence[ScoreRow], metric: Metric, published: str) -> Table:
    """A line for each method and a column for each set. A set with published values gets a second."""
    with_published = {row["data"] for row in rows if metric in row["published"]}
    header = ["method"]
    for data in dict.fromkeys(row["data"] for row in rows):
        header += [data, f"{data}, {published}"] if data in with_published else [data]
    lines: dict[str, list[Cell]] = {}
    for row in rows:
        line = lines.setdefault(row["compose"], [row["compose"]])
        line.append(_score_cell(row, metric))
        if row["data"] in with_published:
            line.append(_cell(row["published"].get(metric)))
    return Table(title, header, list(lines.values()))


def _comparisons_table(result: CompositionResult) -> Table:
    lines: list[list[Cell]] = [
        [
            each["space"],
            each["data"],
            f"({each['method']}) - ({each['versus']})",
            PHRASE_METRICS[each["measure"]],
            each["items"],
            _cell(each["mean"], each["ci95"]),
            *p_cells(each),
        ]
        for each in result["comparisons"]
    ]
    header = ("space", "set", "of", "metric", "items", "difference", "p", "p, Holm")
    return Table("Differences, by a paired bootstrap", header, lines, left=4)


def _score_cell(row: ScoreRow, metric: Metric) -> Cell:
    percent = min(round(100 * row["coverage"]), 99)  # Only whole coverage may look like 100%.
    remark = f"({percent}%)" if row["coverage"] < 1 else ""
    return _cell(row[metric], row["ci95"][metric], remark)


def _cell(value: float | None, interval: Sequence[float] | None = None, remark: str = "") -> Cell:
    return None if value is None else Estimate(value, interval, digits=2, remark=remark)


def _settings_text(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items())
