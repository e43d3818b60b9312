"""The report of an experiment that trains networks: for each heading, its tables and figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tensornli.analysis.learning_curves import curves
from tensornli.reporting import law_grid_items, law_tables, result_plots, result_tables
from tensornli.reporting.chapter import CaptionedFigure, Chapter, CsvRecord, SectionItem
from tensornli.reporting.geometry_plots import CAPTIONS, picture
from tensornli.reporting.results import MeasuredRow, TrainingOverview
from tensornli.reporting.table_formats import Table
from tensornli.training.run import Run, load_run

_MOST_RUNS_IN_TERMINAL = 24
_VERDICT_NOTE = (
    "A claim replicates if the whole interval lies in the claimed range, and does not if none of it does."
)
P_NOTE = (
    "A difference has Welch's interval. p is from a permutation test over the runs. "
    "The other p is from Welch's test, corrected by Holm's method for the number of differences here."
)


class _SeedOfRun(NamedTuple):
    run: Run
    seed: int


class TrainingChapter(Chapter):
    """Reports on measured rows. It opens their runs only for curves, geometry and errors.

    Args:
        header: What to show, and the judged claims.
        rows: The rows, with their figures.
        folder: The folder that the paths of their runs start from.
    """

    header: TrainingOverview
    page_legend = "Figures are means over runs, with their 95% intervals."
    terminal_legend = "Means over runs [95% interval]"

    def __init__(self, header: TrainingOverview, rows: Sequence[MeasuredRow], folder: Path) -> None:
        self.header, self.rows, self.folder = header, rows, folder

    def page_notes(self) -> list[str]:
        notes, claims = super().page_notes(), self.header["claims"]
        if self.header["comparisons"] or any(claim["versus"] for claim in claims):
            notes = [P_NOTE, *notes]
        return [_VERDICT_NOTE, *notes] if claims else notes

    def sections(self) -> dict[str, list[SectionItem]]:
        grid = self.header.get("grid")
        every: dict[str, list[SectionItem]] = {
            "Results": [*(law_grid_items.grid_items(grid) if grid else ()), *self._results()],
            "Failures": list(law_grid_items.failure_tables(grid)) if grid else [],
            "Learning": list(self._learning()),
            "Probes": list(self._probes()),
            "Geometry": list(self._geometry()),
            "Errors": list(self._errors()),
            "Details": list(self._details()),
        }
        return {heading: items for heading, items in every.items() if items}

    def terminal_tables(self) -> list[Table]:
        tables = result_tables.main_tables(self.header, self.rows) if self.rows else []
        if grid := self.header.get("grid"):
            return [*law_tables.terminal_tables(grid), *tables]
        if self.header.get("findings"):
            return tables[:1]
        runs = result_tables.every_run(self.rows, self.header["plotted"])
        return [runs, *tables] if len(runs.rows) <= _MOST_RUNS_IN_TERMINAL else tables

    def records(self) -> list[CsvRecord]:
        grid = self.header.get("grid")
        in_english = law_grid_items.grid_records(grid, self.header["experiment"]) if grid else ()
        return [*self._row_records(), *in_english]

    def _row_records(self) -> list[CsvRecord]:
        return [
            {
                "experiment": self.header["experiment"],
                "row": row.name,
                "model": row.description["model"],
                "recipe": row.description["recipe"],
                "labelling": row.description["labelling"],
                "compquant": row.description["compquant"],
                "parameters": row.description["parameters"],
                "fold": run["fold"],
                "seed": run["seed"],
                "diverged": run["diverged"],
                **{measure: summary["per_seed"][number] for measure, summary in row.figures.items()},
            }
            for row in self.rows
            for number, run in enumerate(row.runs)
        ]

    def _open_run(self, relative_path: str) -> Run:
        return load_run((self.folder / relative_path).resolve())

    @cached_property
    def _finished_seeds(self) -> dict[str, list[_SeedOfRun]]:
        """The seeds that did not diverge, by the name of each unedited row that has any."""
        paths = {run["folder"] for row in self.rows for run in row.runs}
        opened = {path: self._open_run(path) for path in paths}
        by_row = {
            row.name: [
                _SeedOfRun(opened[run["folder"]], run["seed"]) for run in row.runs if not run["diverged"]
            ]
            for row in self.rows
            if "edited" not in row.description
        }
        return {name: seeds for name, seeds in by_row.items() if seeds}

    def _results(self) -> Iterator[SectionItem]:
        rows, plotted = self.rows, self.header["plotted"]
        if not rows:  # All the models are from outside.
            return
        yield from result_tables.main_tables(self.header, rows)
        if any(row.figures_under("by_size") for row in rows):
            caption = "The last size stands for it and all larger."
            yield CaptionedFigure("By size", caption, result_plots.accuracy_by_size(rows))
        yield CaptionedFigure("Seeds", "Each dot is one run.", result_plots.runs_as_dots(rows, plotted))
        if axis := self.header["axis"]:
            yield CaptionedFigure("Sweep", "Lines join the means.", result_plots.sweep(rows, plotted, axis))

    def _learning(self) -> Iterator[SectionItem]:
        by_row = {
            name: [curves(run, seed) for run, seed in seeds] for name, seeds in self._finished_seeds.items()
        }
        if by_row:
            caption = "A line for each run, up to twenty."
            yield CaptionedFigure("Learning curves", caption, result_plots.learning_curves(by_row))
            caption = "The median over runs, without the penalty."
            yield CaptionedFigure("Losses", caption, result_plots.losses(by_row))

    def _probes(self) -> Iterator[SectionItem]:
        if probed := [row for row in self.rows if row.interpretable("de_morgan/success")]:
            yield result_tables.de_morgan_answers(probed)

    def _geometry(self) -> Iterator[SectionItem]:
        pictured = self.header.get("pictured") or [row.name for row in self.rows]
        for row in self.rows:
            if row.name not in pictured or not row.figures_under("geometry") or "edited" in row.description:
                continue
            run, seed = self._finished_seeds[row.name][0]
            for name, caption in CAPTIONS.items():
                if name != "slice" or row.figures_under("negation"):
                    title = f"{row.name}: {name}"
                    yield CaptionedFigure(title, f"Seed {seed}. {caption}", picture(run, name, seed))

    def _errors(self) -> Iterator[SectionItem]:
        confusions, worst_errors = {}, []
        for name, seeds in self._finished_seeds.items():
            runs = {run.folder: run for run, _ in seeds}
            results = {folder: run.results() for folder, run in runs.items()}
            if not all("confusion" in each for each in results.values()):
                continue  # It was trained without a test set.
            counts = [
                results[run.folder]["confusion"]["per_seed"][run.seeds.index(seed)] for run, seed in seeds
            ]
            first = seeds[0].run
            confusions[name] = (results[first.folder]["confusion"]["labels"], np.array(counts).sum(axis=0))
            if errors := results[first.folder]["worst_errors"]:
                worst_errors.append(result_tables.worst_errors(f"{name}: worst errors", errors))
        if confusions:
            caption = "Test answers, added up over the runs."
            yield CaptionedFigure("Confusions", caption, result_plots.confusions(confusions))
        yield from worst_errors

    def _details(self) -> Iterator[SectionItem]:
        if grid := self.header.get("grid"):
            yield from law_grid_items.breakdown_tables(grid)
        if self.rows:
            yield result_tables.every_run(self.rows, self.header["plotted"])
        if (tried := result_tables.trials(self.rows)).rows:
            yield tried
