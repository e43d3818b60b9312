"""Running a `TrainingExperiment`: each row is tuned, trained and measured, and then the claims are judged."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tensornli.analysis import seed_records
from tensornli.analysis.prediction import predict_file
from tensornli.analysis.seed_records import SeedRecord, SeedRecords, summarise_records
from tensornli.base.errors import DivergenceError, InputError
from tensornli.data.examples import Dataset
from tensornli.data.word_vectors import WordVectors, read_vectors
from tensornli.experiments.options import Options
from tensornli.experiments.run_folders import folders_for, run_name
from tensornli.experiments.sources import DEV_FOLD, Fold, load_fold
from tensornli.experiments.spec import Row, Settings, TrainingExperiment
from tensornli.experiments.verdicts import compare_rows, judge_claims
from tensornli.experiments.workflow import sweep, train
from tensornli.logic.relations import RELATIONS
from tensornli.reporting.results import (
    DocumentExample,
    MeasuredRow,
    RowDescription,
    SeedRun,
    TrainingResult,
    Trial,
)
from tensornli.settings.recipes import resolve_config
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.tasks.probes import PROBES
from tensornli.training.results import PretrainedInfo
from tensornli.training.run import Run, load_run

# Equal seeds would give every fold the same first weights, and the runs would not be independent.
_SEEDS_BETWEEN_FOLDS = 1000


class _TrainedRun(NamedTuple):
    """A run on a fold, and those of its seeds that a row uses."""

    fold: Fold
    run: Run
    seeds: list[int]


class Runner:
    """Runs experiments under one set of options. Data and runs that they share are made only once."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._folds: dict[tuple[str, int, str], Fold] = {}  # By task, number and labelling.
        self._vectors: dict[str, WordVectors] = {}  # By task.
        self._trials: dict[Path, list[Trial]] = {}
        self._runs: dict[Path, Run | None] = {}

    def check(self, name: str, experiment: TrainingExperiment) -> None:
        """Reads all of an experiment's data, so that a missing file is found before anything is trained."""
        if not self._usable_rows(experiment):
            raise InputError(f"the experiment {name} needs --vectors=FILE, such as GloVe's")
        for row in experiment.rows:
            self._folds_of(row)
            if row.trials:
                self._dev_fold(row)
            self._vectors_of(row)

    def run(self, name: str, experiment: TrainingExperiment) -> TrainingResult | None:
        """Trains and measures every row, and judges the claims.

        Args:
            name: The experiment's name, which is also that of its folder.
            experiment: What to run.

        Returns:
            What `experiment.json` stores. Of several hosts, the first gets that and the others `None`.
        """
        folder, measures = self.options.out / name, experiment.measures()
        measured = [self._run_row(row, measures, folder) for row in self._usable_rows(experiment)]
        rows = [row for row in measured if row]
        if not rows:
            return None
        vectors = next(filter(None, (row.description["vectors"] for row in rows)), None)
        flags = {"vectors": vectors["name"] if vectors else None, **self.options.training_changes()}
        claims = judge_claims(experiment, rows)
        return TrainingResult(
            experiment=name,
            title=experiment.title,
            source=f"{experiment.paper}, {experiment.source}" if experiment.source else "",
            command=self.options.command(name, flags),
            notes=list(self._notes(experiment, rows, vectors)),
            tables={title: list(columns) for title, columns in experiment.tables.items()},
            plotted=list(experiment.plotted),
            pictured=list(experiment.pictured),
            axis=experiment.axis,
            rows=[row.to_json() for row in rows],
            claims=claims,
            comparisons=compare_rows(experiment, rows),
            findings=experiment.findings(rows, claims) if experiment.findings else [],
        )

    def _usable_rows(self, experiment: TrainingExperiment) -> list[Row]:
        return [row for row in experiment.rows if self.options.vectors or not row.vectors]

    def _notes(
        self, experiment: TrainingExperiment, rows: Sequence[MeasuredRow], vectors: PretrainedInfo | None
    ) -> Iterator[str]:
        yield from experiment.notes
        if len(rows) < len(experiment.rows):
            yield "The rows with pretrained vectors were left out. Pass --vectors=FILE, such as GloVe's."
        if vectors:
            dimensions, covered = vectors["dimensions"], vectors["coverage"]["train"]["tokens"]
            yield f"The vectors have {dimensions} dimensions, and cover {covered:.1%} of the training text."
        if rows[0].runs[0]["fold"].startswith("generated"):
            yield "The data is generated. For the published files, pass --data_dir."
        if changes := self.options.training_changes():
            yield f"Not as declared: {', '.join(f'{flag} is {value}' for flag, value in changes.items())}."

    def _run_row(self, row: Row, measures: Collection[str], experiment_folder: Path) -> MeasuredRow | None:
        """Tunes, trains and measures one row. Only the first host gets a result."""
        settings = self._settings_of(row)
        trials = self._run_trials(row, settings) if row.trials else []
        chosen = max(trials, key=lambda trial: trial["valid_accuracy"] or 0)["settings"] if trials else {}
        trained = self._train_on_every_fold(row, {**settings, **chosen})
        if not trained:
            return None

        records: list[SeedRecord] = []
        runs: list[SeedRun] = []
        for fold, run, seeds in trained:
            by_seed = _measure(run, fold, measures, row.geometry)
            folder = Path(os.path.relpath(run.folder, experiment_folder)).as_posix()
            for seed in seeds:
                records.append(by_seed[seed])
                runs.append(SeedRun(fold=fold.name, seed=seed, folder=folder, diverged=seed in run.diverged))

        fold, run, _ = trained[0]
        has_results = not runs[0]["diverged"]
        description = RowDescription(
            name=row.name,
            model=run.config.model,
            recipe=run.config.recipe,
            labelling=run.labelling,
            compquant=row.compquant,
            run=str(run.folder),
            parameters=run.parameters,
            series=row.series,
            x=row.x,
            task=row.task,
            baselines=run.results()["baselines"] if has_results else {},
            vectors=run.pretrained,
            trials=trials,
            chosen=dict(chosen),
            runs=runs,
            published=dict(row.published),
        )
        if has_results and run.arity == 1 and run.network.classifier.input_form.reads == "documents":
            description["examples"] = _one_document_per_label(run, fold.test)
        return MeasuredRow(description, summarise_records(records))

    def _settings_of(self, row: Row) -> Settings:
        """The user's settings replace the row's, except that a row which names its recipe keeps it."""
        settings = {"recipe": "fast", **row.settings, **self.options.settings}
        if "recipe" in row.settings:
            settings["recipe"] = row.settings["recipe"]
        return settings

    def _run_trials(self, row: Row, settings: Settings) -> list[Trial]:
        """Trains one seed for each combination of the row's trials, and validates on dev's test set."""
        fold = self._dev_fold(row)
        name = run_name(resolve_config(**settings), "published", row.compquant)
        folder = self.options.out / fold.name / f"{name}_trials"
        if folder not in self._trials:
            runs = sweep(
                fold.train,
                valid=fold.test,
                over=row.trials,
                out=folder,
                seeds=1,
                compquant=row.compquant,
                overwrite=self.options.overwrite,
                progress=self.options.progress,
                **settings,
            )
            if not runs:
                raise InputError("an experiment with trials runs on one host only")
            self._trials[folder] = [
                Trial(
                    settings={setting: getattr(run.config, setting) for setting in row.trials},
                    valid_accuracy=None if run.diverged else run.training()[0]["valid_accuracy"],
                )
                for run in runs
            ]
        return self._trials[folder]

    def _train_on_every_fold(self, row: Row, settings: Settings) -> list[_TrainedRun]:
        """Trains the seeds that no folder has yet, and opens the others."""
        name = run_name(resolve_config(**settings), row.labels, row.compquant)
        if vectors := self._vectors_of(row):
            name += f"-vectors={vectors.digest()[:8]}"
        trained = []
        for number, fold in enumerate(self._folds_of(row)):
            wanted = {seed + _SEEDS_BETWEEN_FOLDS * number for seed in self.options.seeds or range(row.seeds)}
            for folder, seeds in folders_for(self.options.out / fold.name, name, wanted).items():
                if folder not in self._runs:
                    self._runs[folder] = self._train(row, fold, folder, seeds, settings)
                if run := self._runs[folder]:
                    trained.append(_TrainedRun(fold, run, [seed for seed in seeds if seed in wanted]))
                    wanted.difference_update(seeds)  # A later folder may hold some of them too.
        return trained

    def _train(self, row: Row, fold: Fold, folder: Path, seeds: range, settings: Settings) -> Run | None:
        if self.options.progress:
            print(f"{row.name}: {folder}", file=sys.stderr)
        watch = {}
        if row.task == "quantifiers":
            de_morgan = PROBES["de_morgan"](QUANTIFIERS)
            watch = {"de_morgan": de_morgan.pairs, "control": de_morgan.control}
        try:
            return train(
                fold.train,
                fold.test,
                out=folder,
                valid=fold.valid,
                vectors=self._vectors_of(row),
                seeds=seeds,
                compquant=row.compquant,
                watch=watch,
                overwrite=self.options.overwrite,
                progress=self.options.progress,
                **settings,
            )
        except DivergenceError:  # In an experiment, that is a result.
            return load_run(folder)

    def _folds_of(self, row: Row) -> list[Fold]:
        count = min(row.folds, self.options.folds or row.folds)
        return [self._fold(row.task, number, row.labels) for number in range(count)]

    def _dev_fold(self, row: Row) -> Fold:
        return self._fold(row.task, DEV_FOLD, "published")

    def _fold(self, task: str, number: int, labels: str) -> Fold:
        if (task, number, labels) not in self._folds:
            self._folds[task, number, labels] = load_fold(
                task, self.options.data_dir, number, labels, self.options.encoding
            )
        return self._folds[task, number, labels]

    def _vectors_of(self, row: Row) -> WordVectors | None:
        """The user's vectors for the words of the row's task, if the row uses any."""
        if not (row.vectors and self.options.vectors):
            return None
        if row.task not in self._vectors:
            words = {word for fold in self._folds_of(row) for word in fold.words()}
            self._vectors[row.task] = read_vectors(
                self.options.vectors, words, encoding=self.options.encoding
            )
        return self._vectors[row.task]


def _measure(run: Run, fold: Fold, measures: Collection[str], geometry: bool) -> SeedRecords:
    """Makes each seed's record. The costly figures are taken only if `measures` names them."""
    if run.diverged == run.seeds:
        return {seed: {} for seed in run.seeds}
    groups = {measure.partition("/")[0] for measure in measures}
    records = seed_records.measure_seeds(run, geometry=geometry and "geometry" in groups)
    if "train_accuracy" in groups:
        seed_records.add_train_accuracy(records, run, fold.train)
    if "by_size" in groups:
        seed_records.add_accuracy_by_size(records, run, fold.test)
    if fold.train.labels == RELATIONS:
        seed_records.add_trained_equivalences(records, run, fold.train)
    return records


def _one_document_per_label(run: Run, test: Dataset) -> list[DocumentExample]:
    """Finds the run's answer and its salient sentences for the first test document with each label."""
    firsts = tuple(next(example for example in test if example.label == label) for label in test.labels)
    return [
        DocumentExample(gold=answer["gold"], label=answer["label"], salient=answer["salient"])
        for answer in predict_file(run, replace(test, examples=firsts))
    ]
