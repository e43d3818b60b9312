"""The interface through which the page, the terminal and `to_frame` see a run or an experiment.

What a report has of several models on one probe in English: a figure, `law_tables`, and records.

The report of an experiment that trains networks: for each heading, its tables and figures.

The report of a single run: that of an experiment with one row, and a few more tables.

The report of a comparison of runs: that of an experiment with a row for each.

The report of an experiment on word spaces, whose rows are scores on benchmarks and not runs.

From a run, a result or a folder to the chapters that report on it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from tensornli.analysis.measure import add_every_probe, curves, measure_seeds, summarise_records
from tensornli.analysis.measure_names import measure_at
from tensornli.distributional.similarity import Measure
from tensornli.io.text import PathLike
from tensornli.io.writing import MANIFEST
from tensornli.probes.findings import LawGrid
from tensornli.probes.scores import MainScores, ProbeResult
from tensornli.runs.run import Run, load_run
from tensornli.stats import Summary
from tensornli.studies import law_tables, plots, result_tables
from tensornli.studies.geometry_plots import CAPTIONS, picture
from tensornli.studies.law_tables import ALL_LAWS, HEADINGS, Score, by_law, scores_of
from tensornli.studies.plots import Picture, colour, line, marker, panels, styled
from tensornli.studies.result_tables import estimate
from tensornli.studies.results import (
    CompositionResult,
    ExperimentHeader,
    ExperimentResult,
    MeasuredRow,
    ScoreRow,
    SeedRun,
    TrainingOverview,
    describe_row,
    experiments_in,
    read_experiment,
)
from tensornli.studies.tables import Cell, Estimate, PValue, Table
from tensornli.trees.examples import GIVEN


@dataclass(frozen=True)
class CaptionedFigure:
    """A figure on the page. Its title also names its files."""

    title: str
    caption: str
    figure: Picture


SectionItem = Table | CaptionedFigure

CsvRecord = dict[str, str | float | None]
"""One line of `per_seed.csv`, by column."""


class Chapter(ABC):
    """What a report shows of one run or experiment. The page of a folder has a chapter for each in it.

    Attributes:
        header: Its name, title, source, command and notes.
        page_legend: Tells a reader of the page what the intervals are.
        terminal_legend: Says the same under the tables in the terminal.
    """

    header: ExperimentHeader
    page_legend: ClassVar[str]
    terminal_legend: ClassVar[str]

    def page_notes(self) -> list[str]:
        """Lists the notes at the top of the chapter."""
        return self.header["notes"]

    @abstractmethod
    def sections(self) -> dict[str, list[SectionItem]]:
        """Makes the tables and figures under each heading of the page. The first heading is `Results`."""

    @abstractmethod
    def terminal_tables(self) -> list[Table]:
        """Makes the tables that `tensornli reproduce` prints."""

    @abstractmethod
    def records(self) -> list[CsvRecord]:
        """Lists every figure, unrounded, for `per_seed.csv` and `to_frame`."""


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
            "Results": [*(grid_items(grid) if grid else ()), *self._results()],
            "Failures": list(failure_tables(grid)) if grid else [],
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
        in_english = grid_records(grid, self.header["experiment"]) if grid else ()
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
            yield CaptionedFigure("By size", caption, plots.accuracy_by_size(rows))
        yield CaptionedFigure("Seeds", "Each dot is one run.", plots.runs_as_dots(rows, plotted))
        if axis := self.header["axis"]:
            yield CaptionedFigure("Sweep", "Lines join the means.", plots.sweep(rows, plotted, axis))

    def _learning(self) -> Iterator[SectionItem]:
        by_row = {
            name: [curves(run, seed) for run, seed in seeds] for name, seeds in self._finished_seeds.items()
        }
        if by_row:
            caption = "A line for each run, up to twenty."
            yield CaptionedFigure("Learning curves", caption, plots.learning_curves(by_row))
            caption = "The median over runs, without the penalty."
            yield CaptionedFigure("Losses", caption, plots.losses(by_row))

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
            yield CaptionedFigure("Confusions", caption, plots.confusions(confusions))
        yield from worst_errors

    def _details(self) -> Iterator[SectionItem]:
        if grid := self.header.get("grid"):
            yield from breakdown_tables(grid)
        if self.rows:
            yield result_tables.every_run(self.rows, self.header["plotted"])
        if (tried := result_tables.trials(self.rows)).rows:
            yield tried


_SCORES = ("accuracy", "macro_f1", "valid_accuracy", "learning/epochs", "seconds")
_PLOTTED = ("accuracy", "de_morgan/success", "de_morgan/control")
_PROBE_COLUMNS = ("success", "exact", "control")
_WORDS_SHOWN = 60


class RunChapter(TrainingChapter):
    """Measures a run, with every probe that it can take, and reports on it."""

    def __init__(self, run: Run) -> None:
        self.run, self.row = run, _measure(run)
        super().__init__(_overview(run, self.row), [self.row], run.folder)

    def _open_run(self, relative_path: str) -> Run:
        return self.run

    def _probes(self) -> Iterator[SectionItem]:
        if figures := self.row.figures_under("probes"):
            names = dict.fromkeys(path.partition("/")[0] for path in figures)
            lines = [
                (name, *(estimate(figures.get(f"{name}/{column}")) for column in _PROBE_COLUMNS))
                for name in names
            ]
            yield Table("Every probe", ("probe", *(f"{column} %" for column in _PROBE_COLUMNS)), lines)
        yield from super()._probes()

    def _geometry(self) -> Iterator[SectionItem]:
        lines = [
            (measure_at(path).label, estimate(summary, measure_at(path)))
            for path, summary in self.row.figures.items()
            if path.startswith(("geometry/", "negation/"))
        ]
        if lines:
            yield Table("Over all seeds", ("figure", "mean [95%]"), lines)
        yield from super()._geometry()

    def _details(self) -> Iterator[SectionItem]:
        yield from super()._details()
        settings = [(name, str(value)) for name, value in asdict(self.run.config).items()]
        yield Table("Settings", ("setting", "value"), settings, left=2)
        words = self.run.vocabulary.words
        yield Table(
            "Vocabulary", ("the first words", "in all"), [(" ".join(words[:_WORDS_SHOWN]), len(words))]
        )


def _measure(run: Run) -> MeasuredRow:
    records = measure_seeds(run, geometry=True)
    add_every_probe(records, run)
    config = run.config
    seeds = [SeedRun(fold="", seed=seed, folder=".", diverged=seed in run.diverged) for seed in run.seeds]
    description = describe_row(f"{config.word_dim}/{config.compare_dim} {config.model}", run, seeds)
    description["baselines"] = run.results().get("baselines", {})
    return MeasuredRow(description, summarise_records(list(records.values())))


def _overview(run: Run, row: MeasuredRow) -> TrainingOverview:
    return TrainingOverview(
        experiment=run.folder.resolve().name,
        title=f"A {row.name}, trained on {run.labelling} labels" if run.labelling else f"A {row.name}",
        source="",
        command=run.results().get("command", ""),
        notes=list(_notes(run)),
        tables={"Scores": [measure for measure in _SCORES if measure in row.figures]},
        plotted=[measure for measure in _PLOTTED if measure in row.figures] or ["valid_accuracy"],
        axis="",
        claims=[],
        comparisons=[],
    )


def _notes(run: Run) -> Iterator[str]:
    for part, data in run.data.items():
        yield f"{part}: {data['name']}, {data['pairs']:,} examples, SHA-256 {data['sha256'][:12]}"
    if run.trees != GIVEN:
        yield f"The sentences had no parse, and got {run.trees} trees."
    if run.pretrained:
        for part, coverage in run.pretrained["coverage"].items():
            types, tokens = coverage["types"], coverage["tokens"]
            yield f"{part}: word vectors cover {types:.1%} of words and {tokens:.1%} of the text"


class ComparisonChapter(TrainingChapter):
    """Reports on runs that are in memory, which `runs` has under the names of their rows."""

    def __init__(
        self, header: TrainingOverview, rows: Sequence[MeasuredRow], runs: Mapping[str, Run]
    ) -> None:
        super().__init__(header, rows, Path())
        self.runs = runs

    def _open_run(self, relative_path: str) -> Run:
        return self.runs[relative_path]

    def _errors(self) -> Iterator[SectionItem]:
        """A run's stored errors need not be those on the data of this comparison. Its own report has them."""
        return iter(())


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


def load_chapters(source: Run | PathLike) -> list[Chapter]:
    """Opens a run, an experiment's folder, or every experiment in a folder."""
    if isinstance(source, Run):
        return [RunChapter(source)]
    folder = Path(source)
    if not (folder / MANIFEST).exists() and (experiments := experiments_in(folder)):
        return [chapter_of(read_experiment(each), each) for each in experiments]
    return [RunChapter(load_run(folder))]


def chapter_of(result: ExperimentResult, folder: Path) -> Chapter:
    """Picks the chapter for the result of the experiment in `folder`.

    This is the only place that tells the forms of a result apart. Format 1 does not name the form, and a
    stored experiment need not be in the catalogue, so it goes by the keys.
    """
    if "spaces" in result:
        return CompositionChapter(result)
    return TrainingChapter(result, [MeasuredRow.from_json(row) for row in result["rows"]], folder)
