"""What a report has of several models on one probe in English: a figure, `law_tables`, and records."""

from __future__ import annotations

from collections.abc import Iterator

from matplotlib.axes import Axes

from tensornli.analysis.law_grid import LawGrid
from tensornli.analysis.probe_results import MainScores, ProbeResult
from tensornli.reporting import law_tables
from tensornli.reporting.chapter import CaptionedFigure, CsvRecord, SectionItem
from tensornli.reporting.law_tables import ALL_LAWS, HEADINGS, Score, by_law, scores_of
from tensornli.reporting.style import Picture, colour, line, marker, panels, styled
from tensornli.reporting.table_formats import Table
from tensornli.training.results import Summary

_PAIRED_NOTE = "Differences in English are paired, and their p is from a permutation test over the templates."
_MOST_PANELS_IN_A_ROW = 4


def grid_notes(grid: LawGrid) -> list[str]:
    """Says how to read the grid, and which of its models were trained here."""
    ours = [model["name"] for model in grid["models"] if model["trained_here"]]
    notes = [*law_tables.NOTES, _PAIRED_NOTE]
    if 0 < len(ours) < len(grid["models"]):
        notes.append(
            f"Trained here, on their own data: {', '.join(ours)}. The others were tested as they came."
        )
    return notes


def grid_items(grid: LawGrid) -> list[SectionItem]:
    """Gives what a report opens with: the figure, and tables of scores, baselines and differences."""
    results = [model["result"] for model in grid["models"]]
    caption = "Percentages with 95% intervals. Each line is chance for the score of its colour."
    return [
        CaptionedFigure("Laws", caption, grid_figure(grid)),
        *(law_tables.grid_table(grid, score) for score in scores_of(*results)),
        law_tables.verdict_table(grid),
        law_tables.baselines_table(results[0]),
        *([law_tables.overall_differences(grid)] if grid["comparisons"] else []),
    ]


@styled()
def grid_figure(grid: LawGrid) -> Picture:
    """Draws a panel for each model, with the two leading scores of each law against chance."""
    models = grid["models"]
    laws = by_law(models[0]["result"])
    every = scores_of(*(model["result"] for model in models))
    scores = [score for score in every if score in ("ranked", "both")] or every
    is_mixed = len({model["trained_here"] for model in models}) > 1
    width = max(2.6, 5 / len(models))
    figure, axes = panels(len(models), _MOST_PANELS_IN_A_ROW, width, 0.3 * len(laws) + 1.3, sharey=True)
    for panel, model in zip(axes, models, strict=True):
        result = model["result"]
        for number, score in enumerate(scores):
            _draw_score(panel, result, score, number)
        name = model["name"].rpartition("/")[2][:30] + (
            ", trained here" if is_mixed and model["trained_here"] else ""
        )
        answers = ", ".join(f"{label} {count:,}" for label, count in law_tables.answers_given(result).items())
        panel.set_title(f"{name}\n{law_tables.sanity_line(result)}")
        panel.set(xlim=(-4, 104), ylim=(len(laws) - 0.4, -0.6), xlabel=f"%\nanswers: {answers}")
    unit = "sets" if models[0]["result"]["sets"] else "pairs"
    names = [f"{law.replace('_', ' ')[:40]} ({x['sets'] or x['pairs']:,} {unit})" for law, x in laws.items()]
    axes[0].set_yticks(range(len(laws)), names)
    keys = {label: handle for x in axes for handle, label in zip(*x.get_legend_handles_labels(), strict=True)}
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4 if len(models) > 3 else 2)
    return figure


def _draw_score(panel: Axes, result: ProbeResult, score: Score, number: int) -> None:
    found = [(row, x) for row, each in enumerate(by_law(result).values()) if (x := each[score])]
    if not found:
        return
    rows, means = [row + 0.3 * number - 0.15 for row, _ in found], [100 * x["mean"] for _, x in found]
    errors = [[100 * abs(x["ci95"][end] - x["mean"]) for _, x in found] for end in (0, 1)]
    panel.errorbar(
        means,
        rows,
        xerr=errors,
        fmt=marker(number),
        ms=4,
        color=colour(number),
        label=f"“{score}”: {HEADINGS[score].lower()}",
    )
    chance = 100 * result["chance"][score]
    panel.axvline(chance, color=colour(number), ls=line(number + 1), lw=0.8, label=f"chance for “{score}”")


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
    """Yields every paired difference, and each model's scores in each part of the probe."""
    if grid["comparisons"] and "probes" in grid["models"][0]["result"]:
        yield law_tables.differences_table("Paired differences, law by law", grid["comparisons"])
    for model in grid["models"]:
        table = law_tables.breakdown_table(model["result"], f"{model['name']}: breakdown", of_each_law=True)
        if table.rows:
            yield table


def grid_records(grid: LawGrid, experiment: str) -> Iterator[CsvRecord]:
    """Yields a line of `per_seed.csv` for each seed of each model."""
    for model in grid["models"]:
        figures = grid_figures(model["result"])
        for number, seed in enumerate(model["result"]["seeds"]):
            values = {path: summary["per_seed"][number] for path, summary in figures.items()}
            yield {"experiment": experiment, "row": model["name"], "seed": seed, **values}


def grid_figures(result: ProbeResult) -> dict[str, Summary]:
    """Gives the scores under paths such as `probes/converse/both`, `form/plain/ranked` and `sanity`."""
    groups: dict[str, MainScores] = {
        **{f"probes/{'all' if law == ALL_LAWS else law}": each for law, each in by_law(result).items()},
        **{
            f"{field}/{x}": each
            for field, parts in result["by"].items()
            for x, each in parts.items()
            if field != "pattern"
        },
    }
    for law in result.get("probes", ()):
        groups |= {f"probes/{law['probe']}/{x}": each for x, each in law["by"].get("form", {}).items()}
    figures = {
        f"{path}/{score}": x for path, each in groups.items() for score in HEADINGS if (x := each[score])
    }
    return figures | ({"sanity": result["sanity"]} if result["sanity"] else {})
