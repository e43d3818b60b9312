"""The part of a study that is in English: its outside models and its rows, on the same pairs.

A study that trains networks: its rows are checked, tuned, trained and measured, and its claims judged.
"""

from __future__ import annotations

import glob
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tensornli.analysis.measure_names import CORRELATED
from tensornli.analysis.probing import RunModel
from tensornli.errors import DataWarning, InputError, unknown
from tensornli.io.text import PathLike
from tensornli.logic.lexicon import lexicon_of
from tensornli.probes.answers import Answers, Model
from tensornli.probes.drawing import Sampling
from tensornli.probes.findings import LawGrid, law_grid
from tensornli.probes.lookup import Subject, UnsuitableProbeError, as_trees, find_probes, in_english, is_named
from tensornli.probes.predictions import Predictions
from tensornli.probes.pretrained import Pretrained
from tensornli.probes.probe import EVERY_LAW
from tensornli.runs import hosts
from tensornli.studies import runner as tuning
from tensornli.studies.chapters import grid_notes
from tensornli.studies.claims import (
    PROBE_NOTE,
    check_references,
    every_comparison,
    fill_in,
    judge,
    key_measures,
    named_measures,
    pooled_rows,
    published_claims,
    usual_tables,
)
from tensornli.studies.data import StudyData, rows_of
from tensornli.studies.results import MeasuredRow, TrainingResult
from tensornli.studies.runner import RowRunner, RunToDo, SharedWork, TrainedRun, measure_row
from tensornli.studies.schema import OutsideTable, TrainingStudy
from tensornli.studies.study_file import Options, StudyFile, import_models
from tensornli.tasks.laws import LAWS, TREE_LAWS


class EnglishGrid:
    """Collects the answers of a study's models. Making one checks the probes and the outside models.

    Args:
        study: The study.
        file: Where it was written.
        rows: The rows that take English.
        outside: What `open_outside` gave.
    """

    def __init__(
        self, study: TrainingStudy, file: StudyFile, rows: Mapping[str, Subject], outside: Mapping[str, Model]
    ) -> None:
        self.rows, self._outside, self._answers = list(rows), outside, dict[str, Answers]()
        with file.at("vocabulary"):
            sampling = Sampling(study.probe_seed, study.max_pairs, study.vocabulary)
        with file.at("probes"):
            sources = [each if is_named(each) else file.locate(each) for each in study.probes or [EVERY_LAW]]
            self._probe = find_probes(
                sources, [*rows.values(), *(x.subject for x in outside.values())], sampling
            )
        for name, model in outside.items():
            with file.at("outside", name):
                if name in rows:
                    raise InputError("a row has that name too")
                if isinstance(model, Predictions):
                    model.answer(self._probe)  # So that a missing id is found before any training.

    def add_row(self, name: str, trained: Sequence[TrainedRun]) -> None:
        """Asks the seeds that a row uses, on all its folds."""
        parts = [
            (RunModel(run).answer(self._probe), seeds)
            for _, run, seeds in trained
            if run.diverged != run.seeds
        ]
        kept = [np.isin(answers.seeds, seeds) for answers, seeds in parts]
        if not any(map(np.any, kept)):
            return
        every, first = [seed for each in trained for seed in each.seeds], parts[0][0]
        diverged = [seed for each in trained for seed in each.seeds if seed in each.run.diverged]
        chosen = [(answers, rows) for (answers, _), rows in zip(parts, kept, strict=True)]
        self._answers[name] = replace(
            first,
            description={**first.description, "seeds": every, "diverged": diverged},
            predicted=np.concatenate([answers.predicted[rows] for answers, rows in chosen]),
            probabilities=np.concatenate(
                [np.asarray(answers.probabilities)[rows] for answers, rows in chosen]
            ),
            seen=np.any([answers.seen for answers, _ in chosen], axis=0),
        )

    def finish(self) -> LawGrid | None:
        """Asks the outside models, and scores all. If every seed diverged, there may be none."""
        answers = {name: model.answer(self._probe) for name, model in self._outside.items()} | self._answers
        return law_grid(self._probe, answers, self.rows) if answers else None


def open_outside(study: TrainingStudy, file: StudyFile, progress: bool) -> dict[str, Model]:
    """Opens the outside models. Do so before JAX starts, so that it leaves the GPU's memory to PyTorch."""
    models = {}
    for name, table in study.outside.items():
        with file.at("outside", name):
            models[name] = _open(name, table, file, progress)
    return models


def _open(name: str, table: OutsideTable, file: StudyFile, progress: bool) -> Model:
    if bool(table.pretrained) == bool(table.predictions):
        raise InputError("needs either `pretrained` or `predictions`")
    if table.pretrained:
        folder = file.locate(table.pretrained)
        return Pretrained(folder if folder.is_dir() else table.pretrained, name, table.label_names, progress)
    path = file.locate(table.predictions)
    found = sorted(glob.glob(glob.escape(str(path)).replace("[*]", "*")))  # noqa: PTH207 (it may be absolute)
    if len(found) > 1:
        raise InputError(f"{path}: stands for several files, such as {found[0]} and {found[1]}")
    options = table.model_dump(include={"label_names", "id_column", "label_column", "filter"})
    return Predictions(found[0] if found else path, name, **options)


class TrainingExperiment:
    """Runs a `TrainingStudy`. Making one checks all that needs no data."""

    def __init__(self, study: TrainingStudy, file: StudyFile, options: Options, shared: SharedWork) -> None:
        self.study, self.file, self.options = study, file, options
        self.name = file.name_of(study)
        self._outside = open_outside(study, file, options.progress)
        with file.at("imports"):
            imported = import_models([file.locate(name) for name in study.imports])
        self.rows, self.probes = rows_of(study, file), self._find_probes()
        check_references(study, file, [row.name for row in self.rows], self.probes)

        data = StudyData(study, file, options, shared.folds)
        self.runners = [
            RowRunner(row, study.data[row.data_key], data, imported, options, shared)
            for row in self.rows
            if row.vectors is not True or options.vectors
        ]
        self._probes_of_row: dict[str, dict[str, PathLike]] = {}
        self._english: EnglishGrid | None = None

    def check(self) -> None:
        """Reads all the data, and checks it against every row and probe before anything is trained."""
        if self.rows and not self.runners:
            raise InputError(f"the experiment {self.name} needs --vectors=FILE, such as GloVe's")
        subjects = {}
        for runner in self.runners:
            with self.file.at("models", runner.row.model_key):
                network, train = runner.check(), runner.folds[0].train
                subject = Subject(
                    train.name, network.labels, network.vocabulary, lexicon_of(train), train.arity
                )
                subjects[runner.row.name] = subject
                if runner.row.edit or runner.row.intervene:  # These need what the De Morgan test needs.
                    as_trees("de_morgan", subject)
        if self._outside or (self.study.probes and in_english(*subjects.values())):
            rows = {name: subject for name, subject in subjects.items() if in_english(subject)}
            self._english = EnglishGrid(self.study, self.file, rows, self._outside)
            self.probes = {
                name: name for name in self.probes if name in TREE_LAWS and len(rows) < len(subjects)
            }
        self._check_probes(subjects)

    def _check_probes(self, subjects: Mapping[str, Subject]) -> None:
        """Finds the probes of trees that each row can take. Each must suit some row."""
        refusals: dict[str, UnsuitableProbeError] = {}
        for row, subject in subjects.items():
            taken = self._probes_of_row[row] = {}
            for name, source in self.probes.items():
                with self.file.at("probes"):
                    try:
                        as_trees(source, subject)
                        taken[name] = source
                    except UnsuitableProbeError as error:
                        refusals.setdefault(name, error)
        for name, refusal in refusals.items():
            if not any(name in taken for taken in self._probes_of_row.values()):
                raise self.file.error(["probes"], refusal)

    def to_do(self) -> list[RunToDo]:
        """Lists the runs that are still to train."""
        return [run for runner in self.runners for run in runner.to_do()]

    def run(self) -> TrainingResult | None:
        """Gives what `experiment.json` stores. Hosts after the first get `None`."""
        study = self.study
        rows = [row for row in map(self._run_row, self.runners) if row]
        if not hosts.is_first():
            return None
        comparisons = study.comparisons
        if comparisons is None:
            comparisons = every_comparison(rows, key_measures(self.probes))
        of_published = list(published_claims(study))
        with_pooled = [*rows, *pooled_rows(study.pooled, rows)]
        claims, differences = judge([*of_published, *study.claims], comparisons, with_pooled, study.best)
        verdicts = [claim["verdict"] for claim in claims[len(of_published) :]]
        were_run = {None, *(row.name for row in with_pooled)}
        uses_vectors = any(runner.row.vectors is True for runner in self.runners)
        result = TrainingResult(
            experiment=self.name,
            title=study.title or self.name,
            source=study.source,
            command=self.options.command(
                self.file, {"vectors": self.options.vectors if uses_vectors else None}
            ),
            notes=list(dict.fromkeys(self._notes(rows))),
            tables=study.tables or usual_tables(self.probes),
            plotted=study.plotted or key_measures(self.probes),
            pictured=study.pictured,
            axis=study.axis,
            rows=[row.to_json() for row in rows],
            claims=[each for each in claims if {each["row"], each["versus"]} <= were_run],
            comparisons=[each for each in differences if {each["row"], each["versus"]} <= were_run],
            findings=fill_in(study.findings, rows, verdicts),
        )
        if self._english and (grid := self._english.finish()):
            result["grid"] = grid
            result["notes"] += grid_notes(grid)
        return result

    def _find_probes(self) -> dict[str, PathLike]:
        """Gives each probe by its name, which for a file is that of the file without its ending."""
        probes: dict[str, PathLike] = {}
        for given in dict.fromkeys(self.study.probes):
            if given == "all":
                probes |= {name: name for name in TREE_LAWS}
            elif given in LAWS:
                probes[given] = given
            elif not Path(given).suffix and not self.file.locate(given).is_file():
                raise self.file.error(["probes"], f"{unknown('probe', given, LAWS)}, all, or a file of pairs")
            elif (name := Path(given).stem) in (*probes, *TREE_LAWS):
                raise self.file.error(["probes"], f"another probe is called {name!r} too; rename {given}")
            else:
                probes[name] = self.file.locate(given)
        return probes

    def _run_row(self, runner: RowRunner) -> MeasuredRow | None:
        """Tunes, trains and measures one row. Only the first host gets a result."""
        study, row = self.study, runner.row
        trials = runner.run_trials()
        chosen = tuning.best_settings(trials)
        at_edge = tuning.settings_at_an_edge(chosen, runner.tune)
        for setting in at_edge:
            warnings.warn(_edge_note(row.name, setting, chosen[setting]), DataWarning, stacklevel=2)
        trained = runner.train(chosen)
        if not trained:
            return None
        if self._english and row.name in self._english.rows:
            self._english.add_row(row.name, trained)

        named = (measure for key, measure in named_measures(study) if key[0] != "published")
        groups = {each.partition("/")[0] for measure in named for each in measure.split(CORRELATED)}
        if not row.geometry:
            groups -= {"geometry", "negation"}
        probes, folder = self._probes_of_row[row.name], self.options.out / self.name
        measured = measure_row(row, trained, groups, probes, folder, self.options.progress)
        description = measured.description
        description["task"] = runner.table.public or runner.table.task or row.data_key
        description["data"], description["series"], description["x"] = row.data_key, row.series, row.x
        description["trials"], description["chosen"], description["at_edge"] = trials, chosen, at_edge
        description["published"] = dict(study.published.get(row.name, {}))
        if row.name in study.best_of:
            description["best_of"] = study.best_of[row.name]
        if study.learnt_at is not None:
            accuracy = measured.figures.get("accuracy")
            description["learnt"] = accuracy is not None and accuracy["mean"] >= study.learnt_at
        return measured

    def _notes(self, rows: Sequence[MeasuredRow]) -> Iterator[str]:
        yield from self.study.notes
        if self.probes and not self.study.tables:
            yield PROBE_NOTE
        if not all(row.description.get("learnt", True) for row in rows):
            yield (
                f"A row under {100 * (self.study.learnt_at or 0):g}% has not learnt the task, so its probes "
                "say nothing of what the model can learn. Their scores are left to the tables of every run."
            )
        for row in rows:
            for setting in row.description["at_edge"]:
                yield _edge_note(row.name, setting, row.description["chosen"][setting]) + "."
            if lacking := [name for name in self.probes if name not in self._probes_of_row[row.name]]:
                yield f"{row.description['data']} lacks the words or the labels for {', '.join(lacking)}."
            if vectors := row.description["vectors"]:
                dimensions, covered = vectors["dimensions"], vectors["coverage"]["train"]["tokens"]
                yield f"Vectors of {dimensions} dimensions cover {covered:.1%} of the training text."
            if row.runs[0]["fold"].startswith("generated"):
                yield "The data is generated. For the published files, pass --data_dir."
        if len(rows) < len(self.rows):
            yield "The rows with pretrained vectors were left out. Pass --vectors=FILE, such as GloVe's."
        if changes := self.options.training_changes():
            yield f"Not as declared: {', '.join(f'{flag} is {value}' for flag, value in changes.items())}."


def _edge_note(row: str, setting: str, value: object) -> str:
    return (
        f"{row}: the best {setting}, {value}, lies at an edge of the values tried; one beyond may be better"
    )
