"""The report of a single run: that of an experiment with one row, and a few more tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from tensornli.analysis.measure_names import measure_at
from tensornli.analysis.seed_records import add_every_probe, measure_seeds, summarise_records
from tensornli.data.examples import GIVEN
from tensornli.reporting.chapter import SectionItem
from tensornli.reporting.result_tables import estimate
from tensornli.reporting.results import MeasuredRow, SeedRun, TrainingOverview, describe_row
from tensornli.reporting.table_formats import Table
from tensornli.reporting.training_chapter import TrainingChapter
from tensornli.training.run import Run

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
