"""The tables and the figure of several models on one probe in English."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tensornli.analysis.law_grid import LawGrid, NamedDifference
from tensornli.analysis.probe_results import MainScores, ProbeResult
from tensornli.reporting.chapter import CaptionedFigure, CsvRecord, SectionItem
from tensornli.reporting.style import Picture, panels, styled
from tensornli.reporting.table_formats import Cell, Estimate, PValue, Table
from tensornli.training.results import Summary

_ALL_LAWS = "all laws"
_HEADINGS = {
    "success": "law pairs called entailment",
    "control": "controls called entailment",
    "both": "sets wholly right",
}
_SCORE_HEADER = ("law pairs", "success %", "control %", "both right %")
GRID_NOTES = (
    "A set is a law pair with its control. It is wholly right if the first is called entailment, and the "
    "second neutral. Any constant answer gets none right, and guessing between those two a quarter.",
    "In English, intervals resample the templates, each with its words, and a run's seeds. Differences are "
    "paired, and their p is from a permutation test over the templates.",
)


def grid_notes(grid: LawGrid) -> list[str]:
    """Says how to read the grid, and which of its models were trained here."""
    ours = [model["name"] for model in grid["models"] if model["trained_here"]]
    notes = list(GRID_NOTES)
    if 0 < len(ours) < len(grid["models"]):
        notes.append(
            f"Trained here, on their own data: {', '.join(ours)}. The others were tested as they came."
        )
    return notes


def grid_items(grid: LawGrid) -> list[SectionItem]:
    """Gives what a report opens with: the grid as a figure and as tables, baselines and differences."""
    caption = "Percentages. A model follows a law only if the first panel is high and the second low."
    tables = [grid_table(grid, score) for score in reversed(_scores_of(grid))]
    items: list[SectionItem] = [CaptionedFigure("Laws", caption, grid_figure(grid)), *tables]
    items.append(baselines_table(grid["models"][0]["result"]))
    return [*items, overall_differences(grid)] if grid["comparisons"] else items


def overall_differences(grid: LawGrid) -> Table:
    """Makes a table of the paired differences on the whole probe, without those on each of its laws."""
    whole = grid["comparisons"][0]["measure"].rpartition("/")[0]
    chosen = [each for each in grid["comparisons"] if each["measure"].startswith(f"{whole}/")]
    return _differences_table("Paired differences", chosen)


def grid_table(grid: LawGrid, score: str = "") -> Table:
    """Makes a table with a row for each law and a column for each model: by default, of `both`."""
    score = score or ("both" if "both" in _scores_of(grid) else "success")
    columns = [by_law(model["result"]) for model in grid["models"]]
    rows = [(law, *(share(_main_scores(each[law])[score]) for each in columns)) for law in columns[0]]
    header = ("law", *(model["name"] for model in grid["models"]))
    return Table(f"{_HEADINGS[score].capitalize()}, %", header, rows)


@styled()
def grid_figure(grid: LawGrid) -> Picture:
    """Draws a panel for each main score, with a shaded cell for each law and model."""
    columns, scores = [by_law(model["result"]) for model in grid["models"]], _scores_of(grid)
    is_mixed = len({model["trained_here"] for model in grid["models"]}) > 1
    names = [
        model["name"].rpartition("/")[2][:30] + ("*" if is_mixed and model["trained_here"] else "")
        for model in grid["models"]
    ]
    laws = list(columns[0])
    figure, axes = panels(
        len(scores), 3, max(0.5 * len(names) + 0.3, 2.1), 0.27 * len(laws) + 1.2, sharey=True
    )
    for panel, score in zip(axes, scores, strict=True):
        cells = [[_main_scores(each[law])[score] for each in columns] for law in laws]
        percents = np.array([[100 * cell["mean"] if cell else np.nan for cell in row] for row in cells])
        panel.imshow(
            percents, cmap="Oranges" if score == "control" else "Blues", vmin=0, vmax=100, aspect="auto"
        )
        for (y, x), percent in np.ndenumerate(percents):
            text, shade = "-" if np.isnan(percent) else f"{percent:.0f}", "white" if percent > 60 else "black"
            panel.text(x, y, text, ha="center", va="center", color=shade)
        panel.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
        panel.set_yticks(range(len(laws)), [law.replace("_", " ")[:40] for law in laws])
        panel.set_title(f"{_HEADINGS[score]} %")
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
    if is_mixed:
        figure.supxlabel("* trained here; the others were tested as they came", size=9)
    return figure


def breakdown_table(result: ProbeResult, fields: Sequence[str], title: str) -> Table:
    """Makes a table of one result's main scores for each pattern, depth or vocabulary."""
    rows = [(f"{field} {value}", *_cells(x)) for field in fields for value, x in result["by"][field].items()]
    return Table(title, ("pairs of", *_SCORE_HEADER), rows)


def laws_table(result: ProbeResult) -> Table:
    """Makes a table of one model's main scores for each law, beside the baselines."""
    rows = [
        (law, *_cells(each), *map(_percent, each["baselines"].values()))
        for law, each in by_law(result).items()
    ]
    return Table(str(result["model"]), ("law", *_SCORE_HEADER, "hypothesis %", "words %", "phrases %"), rows)


def baselines_table(result: ProbeResult) -> Table:
    """Makes a table of how well each law's pairs can be told from its controls without logic."""
    rows = [(law, *map(_percent, each["baselines"].values())) for law, each in by_law(result).items()]
    return Table(
        "Baselines, where chance is 50%", ("law", "hypothesis only", "word overlap", "phrase overlap"), rows
    )


def _differences_table(title: str, differences: Sequence[NamedDifference]) -> Table:
    rows = [
        (
            f"({each['row']}) - ({each['versus']})",
            each["measure"].removeprefix("probes/").replace("/", ": "),
            Estimate(100 * each["mean"], [100 * end for end in each["ci95"] or ()]),
            *(None if p is None else PValue(p) for p in (each["p"], each.get("p_holm"))),
        )
        for each in differences
    ]
    return Table(title, ("of", "figure", "difference %", "p", "p, Holm"), rows, left=2)


def failure_tables(grid: LawGrid) -> Iterator[Table]:
    """Yields each model's worst failures, with the proof or the countermodel of each."""
    header = ("law", "premise", "hypothesis", "label", "answer", "why")
    for model in grid["models"]:
        rows = [
            (x["law"], x["premise"], x["hypothesis"], x["label"], x["prediction"], x["reason"])
            for x in model["result"]["failures"]
        ]
        if rows:
            yield Table(f"{model['name']}: worst failures", header, rows, left=len(header))


def breakdown_tables(grid: LawGrid) -> Iterator[Table]:
    """Yields every paired difference, and each model's scores by depth, vocabulary and pattern."""
    if grid["comparisons"] and "probes" in grid["models"][0]["result"]:
        yield _differences_table("Paired differences, law by law", grid["comparisons"])
    for model in grid["models"]:
        result = model["result"]
        rows = list(breakdown_table(result, ("depth", "vocabulary"), "").rows)
        for each in result.get("probes", [result]):
            rows += [(f"{each['probe']}: {name}", *_cells(x)) for name, x in each["by"]["pattern"].items()]
        if rows:
            yield Table(f"{model['name']}: breakdown", ("pairs of", *_SCORE_HEADER), rows)


def grid_records(grid: LawGrid, experiment: str) -> Iterator[CsvRecord]:
    """Yields a line of `per_seed.csv` for each seed of each model."""
    for model in grid["models"]:
        figures = grid_figures(model["result"])
        for number, seed in enumerate(model["result"]["seeds"]):
            values = {path: summary["per_seed"][number] for path, summary in figures.items()}
            yield {"experiment": experiment, "row": model["name"], "seed": seed, **values}


def grid_figures(result: ProbeResult) -> dict[str, Summary]:
    """Gives the main scores under paths such as `probes/converse/both` and `vocabulary/nonsense/success`."""
    groups: dict[str, MainScores | ProbeResult] = {
        **{f"probes/{'all' if law == _ALL_LAWS else law}": each for law, each in by_law(result).items()},
        **{
            f"{field}/{x}": each
            for field in ("depth", "vocabulary")
            for x, each in result["by"][field].items()
        },
    }
    return {
        f"{path}/{score}": x for path, each in groups.items() for score, x in _main_scores(each).items() if x
    }


def by_law(result: ProbeResult) -> dict[str, ProbeResult]:
    """Gives each law's result and, if there are several, last that of all together."""
    if "probes" not in result:
        return {result["probe"]: result}
    return {each["probe"]: each for each in result["probes"]} | {_ALL_LAWS: result}


def share(summary: Summary | None) -> Estimate | None:
    """Makes a cell in percent. In English even one seed has an interval."""
    if summary is None:
        return None
    return Estimate(100 * summary["mean"], [100 * end for end in summary["ci95"]], digits=0)


def _cells(scores: MainScores | ProbeResult) -> list[Cell]:
    return [scores["pairs"], *map(share, _main_scores(scores).values())]


def _percent(value: object) -> Estimate | None:
    return Estimate(100 * value, digits=0) if isinstance(value, float) else None


def _scores_of(grid: LawGrid) -> list[str]:
    """A file without controls, or without sets, lacks some scores."""
    return [score for score in _HEADINGS if _main_scores(grid["models"][0]["result"])[score]]


def _main_scores(scores: MainScores | ProbeResult) -> dict[str, Summary | None]:
    return {"success": scores["success"], "control": scores["control"], "both": scores["both"]}
