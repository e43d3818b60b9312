"""The report of an experiment on word spaces, whose rows are scores on benchmarks and not runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from tensornli.distributional.scoring.scorers import Measure
from tensornli.reporting.chapter import CaptionedFigure, Chapter, CsvRecord, SectionItem
from tensornli.reporting.results import CompositionResult, ScoreRow
from tensornli.reporting.style import Picture, colour, marker, panels, styled
from tensornli.reporting.table_formats import Cell, Estimate, PValue, Table

_PHRASE_MEASURES: dict[Measure, str] = {
    "spearman_single": "ρ over single ratings",
    "spearman": "ρ over mean ratings",
    "map": "mean average precision",
}


class CompositionChapter(Chapter):
    """Reports every space's scores on words, and every method's on phrases."""

    header: CompositionResult
    page_legend = "Intervals are 95%, by a bootstrap over items. Coverage follows where it is not whole."
    terminal_legend = "[95% bootstrap interval over items]"

    def __init__(self, result: CompositionResult) -> None:
        self.header = result
        self.word_rows = [row for row in result["rows"] if not row["compose"]]
        self.phrase_rows = [row for row in result["rows"] if row["compose"]]

    def sections(self) -> dict[str, list[SectionItem]]:
        caption = "Each method in each space, with its 95% bootstrap interval."
        figure = CaptionedFigure("Phrases", caption, _phrase_figure(self.phrase_rows))
        return {"Results": [figure, *self.terminal_tables()]}

    def terminal_tables(self) -> list[Table]:
        tables = [
            _spaces_table(self.header),
            _words_table([row for row in self.word_rows if row["kind"] != "entailment"]),
            _entailment_table([row for row in self.word_rows if row["kind"] == "entailment"]),
            *_phrase_tables(self.phrase_rows, self.header.get("best_of", {})),
            _comparisons_table(self.header),
            _ranks_table(self.header),
            _trials_table(self.header),
            _chosen_settings_table(self.phrase_rows),
        ]
        return [table for table in tables if table.rows]

    def records(self) -> list[CsvRecord]:
        """Lists a record for every measure of every set, and of each part of a set."""
        records: list[CsvRecord] = []
        for row in self.header["rows"]:
            for part, scores in [("", row), *row.get("groups", {}).items()]:
                for measure, interval in scores["ci95"].items():
                    low, high = interval or (None, None)
                    records.append(
                        {
                            "experiment": self.header["experiment"],
                            "space": row["space"],
                            "model": row["compose"],
                            "data": row["data"],
                            "part": part,
                            "measure": measure,
                            "value": scores[measure],
                            "low": low,
                            "high": high,
                            "items": scores["items"],
                            "scored": scores["scored"],
                        }
                    )
        return records


def _spaces_table(result: CompositionResult) -> Table:
    lines = [
        (space["name"], _settings_text(space["settings"]), space["words"], space["dimensions"])
        for space in result["spaces"]
    ]
    return Table("Spaces", ("space", "settings", "words", "dimensions"), lines, left=2)


def _words_table(rows: Sequence[ScoreRow]) -> Table:
    """A line for each space and a column for each set, with the set's first measure."""
    lines: dict[str, list[Cell]] = {}
    for row in rows:
        lines.setdefault(row["space"], [row["space"]]).append(_score_cell(row, next(iter(row["ci95"]))))
    sets = dict.fromkeys(row["data"] for row in rows)
    return Table("Words: ρ, or accuracy (coverage)", ("space", *sets), list(lines.values()))


def _entailment_table(rows: Sequence[ScoreRow]) -> Table:
    measures = dict.fromkeys(measure for row in rows for measure in row["ci95"])
    header = ("space", *(measure.removeprefix("ap_") for measure in measures))
    lines = [(row["space"], *(_score_cell(row, measure) for measure in measures)) for row in rows]
    return Table("Noun entailment: average precision (coverage)", header, lines)


def _phrase_tables(rows: Sequence[ScoreRow], best_of: Mapping[str, str]) -> Iterator[Table]:
    for space in dict.fromkeys(row["space"] for row in rows):
        for measure, name in _PHRASE_MEASURES.items():
            scored = [row for row in rows if row["space"] == space and measure in row["ci95"]]
            published = f"published, the best of {best_of[measure]}" if measure in best_of else "published"
            yield _phrase_table(f"{space}: {name} (coverage)", scored, measure, published)


def _phrase_table(title: str, rows: Sequence[ScoreRow], measure: Measure, published: str) -> Table:
    """A line for each method and a column for each set. A set with published figures gets a second."""
    with_published = {row["data"] for row in rows if measure in row["published"]}
    header = ["method"]
    for data in dict.fromkeys(row["data"] for row in rows):
        header += [data, f"{data}, {published}"] if data in with_published else [data]
    lines: dict[str, list[Cell]] = {}
    for row in rows:
        line = lines.setdefault(row["compose"], [row["compose"]])
        line.append(_score_cell(row, measure))
        if row["data"] in with_published:
            line.append(_cell(row["published"].get(measure)))
    return Table(title, header, list(lines.values()))


def _comparisons_table(result: CompositionResult) -> Table:
    lines: list[list[Cell]] = [
        [
            each["space"],
            each["data"],
            f"({each['method']}) - ({each['versus']})",
            _PHRASE_MEASURES[each["measure"]],
            each["items"],
            _cell(each["mean"], each["ci95"]),
            *(None if p is None else PValue(p) for p in (each["p"], each["p_holm"])),
        ]
        for each in result.get("comparisons", ())
    ]
    header = ("space", "set", "of", "figure", "items", "difference", "p", "p, Holm")
    return Table("Differences, by a paired bootstrap", header, lines, left=4)


def _ranks_table(result: CompositionResult) -> Table:
    header = ("space", "type", "method", "phrases", "Q1", "median", "Q3")
    lines: list[list[Cell]] = [
        [row["space"], row["type"], row["method"], row["phrases"], *row["ranks"]] for row in result["ranks"]
    ]
    return Table("Rank of the observed phrase", header, lines, left=3)


def _trials_table(result: CompositionResult) -> Table:
    lines = [
        (_settings_text(trial["settings"]), _cell(trial["men"]), _cell(trial["products"]))
        for trial in result["trials"]
    ]
    return Table("Count spaces tried", ("settings", "MEN", "relpron.dev, multiplied"), lines)


def _chosen_settings_table(rows: Sequence[ScoreRow]) -> Table:
    lines = dict.fromkeys(
        (row["space"], row["compose"], _settings_text(row["settings"])) for row in rows if row["settings"]
    )
    return Table("Chosen on relpron.dev", ("space", "method", "settings"), list(lines), left=3)


@styled()
def _phrase_figure(rows: Sequence[ScoreRow]) -> Picture:
    """Draws a panel for each phrase set, with every method's score and interval in every space."""
    spaces = list(dict.fromkeys(row["space"] for row in rows))
    methods = list(dict.fromkeys(row["compose"] for row in rows))
    sets = list(dict.fromkeys(row["data"] for row in rows))
    figure, axes = panels(len(sets), 3, 3.0, 0.3 * len(methods) + 0.7, sharey=True)
    handles = {}
    for row in rows:
        panel = axes[sets.index(row["data"])]
        style, y = spaces.index(row["space"]), methods.index(row["compose"])
        measure: Measure = "map" if "map" in row else "spearman_single"
        panel.set(title=row["data"], xlabel=_PHRASE_MEASURES[measure])
        value, interval = row[measure], row["ci95"][measure]
        if value is not None and interval:
            height = y + 0.2 * (style - (len(spaces) - 1) / 2)  # A method's spaces lie side by side.
            panel.plot(interval, [height, height], color=colour(style), lw=1)
            (handles[row["space"]],) = panel.plot(value, height, marker(style), color=colour(style), ms=4)
        if measure in row["published"]:
            (handles["published"],) = panel.plot(row["published"][measure], y, "k*", mfc="none", ms=10)
    for panel in axes:
        panel.grid(color="0.92")
    axes[0].set_yticks(range(len(methods)), methods)
    axes[0].set_ylim(len(methods) - 0.4, -0.6)
    names = [name for name in (*spaces, "published") if name in handles]
    figure.legend([handles[name] for name in names], names, loc="outside lower center", ncols=5)
    return figure


def _score_cell(row: ScoreRow, measure: Measure) -> Cell:
    percent = min(round(100 * row["coverage"]), 99)  # Only whole coverage may look like 100%.
    remark = f"({percent}%)" if row["coverage"] < 1 else ""
    return _cell(row[measure], row["ci95"][measure], remark)


def _cell(value: float | None, interval: Sequence[float] | None = None, remark: str = "") -> Cell:
    return None if value is None else Estimate(value, interval, digits=2, remark=remark)


def _settings_text(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items())
