"""A study that trains networks: its rows are checked, tuned, trained and measured, and its claims judged."""

from __future__ import annotations

import glob
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tensornli.analysis.editing import edit_weights
from tensornli.analysis.measure import CORRELATED, measure
from tensornli.analysis.prediction import predict_file
from tensornli.analysis.probing import RunModel
from tensornli.errors import DataWarning, InputError, unknown
from tensornli.io.text import PathLike
from tensornli.probes.answers import Answers, Model
from tensornli.probes.drawing import Sampling
from tensornli.probes.findings import LawGrid, law_grid
from tensornli.probes.lookup import Subject, UnsuitableProbeError, as_trees, find_probes, in_english, is_named
from tensornli.probes.predictions import Predictions
from tensornli.probes.pretrained import Pretrained
from tensornli.probes.probe import EVERY_LAW, Probe
from tensornli.runs import hosts
from tensornli.runs.run import Run
from tensornli.studies import claims
from tensornli.studies.data import StudyInputs
from tensornli.studies.law_tables import grid_notes
from tensornli.studies.plan import (
    PlannedRow,
    check_references,
    import_models,
    probes_by_name,
    references,
    rows_of,
)
from tensornli.studies.results import DocumentExample, MeasuredRow, MeasuredRun, TrainingResult
from tensornli.studies.runner import (
    RowRunner,
    RunToDo,
    SharedWork,
    TrainedRun,
    best_settings,
    settings_at_an_edge,
)
from tensornli.studies.schema import OutsideTable, TrainingStudy
from tensornli.studies.study_file import Options, StudyFile
from tensornli.tasks.laws import LAWS, TREE_LAWS
from tensornli.trees.examples import Dataset

_AT_EDGE = "{}: the best {}, {}, lies at an edge of the values tried; one beyond may be better"


class TrainingExperiment:
    """Runs a `TrainingStudy`. The constructor checks all that needs no data."""

    def __init__(self, study: TrainingStudy, file: StudyFile, options: Options, shared: SharedWork) -> None:
        self.study, self.file, self.options, self.name = study, file, options, file.name_of(study)
        # Outside models are opened before JAX starts, so that it leaves the GPU's memory to PyTorch.
        self.outside = {name: self._open_outside(name, table) for name, table in study.outside.items()}
        with file.at("imports"):
            imported = import_models([file.locate(name) for name in study.imports])
        self.rows = rows_of(study, file)
        with file.at("probes"):
            self.probes = {name: self._locate_probe(x) for name, x in probes_by_name(study.probes).items()}
        check_references(study, file, [row.name for row in self.rows], self.probes)

        data = StudyInputs(study, file, options, shared.folds)
        runnable = [row for row in self.rows if row.table.vectors is not True or options.vectors]
        self.runners = [RowRunner(row, data, imported, shared) for row in runnable]
        self._probes_of_row: dict[str, dict[str, PathLike]] = {row.name: {} for row in runnable}
        self._english_probe: Probe | None = None
        self._english_rows: dict[str, Subject] = {}

    def check(self) -> None:
        """Reads all the data, and checks it against every row and probe before anything is trained."""
        if self.rows and not self.runners:
            raise InputError(f"the experiment {self.name} needs --vectors=FILE, such as GloVe's")
        subjects = {}
        for runner in self.runners:
            row = runner.row
            with self.file.at("models", row.model_key):
                subjects[row.name] = runner.check()
                if row.table.edit or row.table.intervene:  # These need what the De Morgan test needs.
                    as_trees("de_morgan", subjects[row.name])
        if self.outside or (self.study.probes and in_english(*subjects.values())):
            self._english_rows = {name: subject for name, subject in subjects.items() if in_english(subject)}
            self._english_probe = self._find_english_probe()
            some_take_trees = len(self._english_rows) < len(subjects)
            self.probes = {name: name for name in self.probes if name in TREE_LAWS and some_take_trees}
        with self.file.at("probes"):
            self._assign_tree_probes(subjects)

    def to_do(self) -> list[RunToDo]:
        """Lists the runs that are still to train."""
        return [run for runner in self.runners for run in runner.to_do()]

    def run(self) -> TrainingResult | None:
        """Returns what `experiment.json` stores. Hosts after the first get `None`."""
        rows, trained = [], {}
        for runner in self.runners:
            name, trials = runner.row.name, runner.run_trials()
            chosen = best_settings(trials)
            at_edge = settings_at_an_edge(chosen, runner.tune)
            for setting in at_edge:
                warnings.warn(_AT_EDGE.format(name, setting, chosen[setting]), DataWarning, stacklevel=2)
            trained[name] = runner.train(chosen)
            if hosts.is_first():
                rows.append(self._measure(runner.row, trained[name]))
                rows[-1].about.update({"trials": trials, "chosen": chosen, "at_edge": at_edge})
        if not hosts.is_first():
            return None
        result = self._result(rows)
        if grid := self._english_grid(trained):
            result["grid"] = grid
            result["notes"] += grid_notes(grid)
        return result

    def _locate_probe(self, source: str) -> PathLike:
        if is_named(source):
            return source
        if not Path(source).suffix and not self.file.locate(source).is_file():
            raise InputError(f"{unknown('probe', source, LAWS)}, all, or a file of pairs")
        return self.file.locate(source)

    def _assign_tree_probes(self, subjects: Mapping[str, Subject]) -> None:
        """Finds the probes on trees that each row can take. Each must suit some row."""
        for name, source in self.probes.items():
            refusals = []
            for row, subject in subjects.items():
                try:
                    as_trees(source, subject)
                    self._probes_of_row[row][name] = source
                except UnsuitableProbeError as error:
                    refusals.append(error)
            if len(refusals) == len(subjects):
                raise refusals[0]

    def _open_outside(self, name: str, table: OutsideTable) -> Model:
        with self.file.at("outside", name):
            if bool(table.pretrained) == bool(table.predictions):
                raise InputError("needs either `pretrained` or `predictions`")
            path = self.file.locate(table.pretrained or table.predictions)
            if table.pretrained:
                source = path if path.is_dir() else table.pretrained
                return Pretrained(source, name, table.label_names, self.options.progress)
            pattern = glob.escape(str(path)).replace("[*]", "*")
            found = sorted(glob.glob(pattern))  # noqa: PTH207 (it may be absolute)
            if len(found) > 1:
                raise InputError(f"{path}: stands for several files, such as {found[0]} and {found[1]}")
            options = table.model_dump(exclude={"pretrained", "predictions"})
            return Predictions(found[0] if found else path, name, **options)

    def _find_english_probe(self) -> Probe:
        """Builds the one probe that the outside models and the rows on English labels all take."""
        study, file = self.study, self.file
        with file.at("vocabulary"):
            sampling = Sampling(study.probe_seed, study.max_pairs, study.vocabulary)
        with file.at("probes"):
            subjects = [*self._english_rows.values(), *(model.subject for model in self.outside.values())]
            sources = list(map(self._locate_probe, study.probes or [EVERY_LAW]))
            probe = find_probes(sources, subjects, sampling)
        for name, model in self.outside.items():
            with file.at("outside", name):
                if name in self._english_rows:
                    raise InputError("a row has that name too")
                if isinstance(model, Predictions):
                    model.answer(probe)  # So that a missing id is found before any training.
        return probe

    def _english_grid(self, trained: Mapping[str, Sequence[TrainedRun]]) -> LawGrid | None:
        """Scores every model on the probe in English. A row whose seeds all diverged is left out."""
        if (probe := self._english_probe) is None:
            return None
        answers = {name: model.answer(probe) for name, model in self.outside.items()}
        for name in self._english_rows:
            if found := _answers_of_row(trained[name], probe):
                answers[name] = found
        return law_grid(probe, answers, self._english_rows) if answers else None

    def _metric_groups(self, row: PlannedRow) -> set[str]:
        """The groups to `measure`. Costly ones are measured only if the study names one of their metrics."""
        named = [each.path for each in references(self.study) if each.path and each.key[0] != "published"]
        groups = {part.partition("/")[0] for path in named for part in path.split(CORRELATED)}
        wants_geometry = row.table.geometry and groups & {"geometry", "negation"}
        groups -= {"geometry", "variables"}
        if wants_geometry:
            groups.add("geometry")
        if row.table.intervene:
            groups.add("variables")
        return groups | {"learning", "de_morgan"}

    def _measure(self, row: PlannedRow, trained: Sequence[TrainedRun]) -> MeasuredRow:
        groups, probes, edit = self._metric_groups(row), self._probes_of_row[row.name], row.table.edit
        parts = []
        for fold, run, seeds in trained:
            records = {}
            if run.diverged != run.seeds:
                records = measure(
                    edit_weights(run, fold.train, edit) if edit else run,
                    groups,
                    probes,
                    train=fold.train,
                    test=fold.test,
                    rescore_on=fold.test if edit else None,
                    progress=self.options.progress,
                )
            folder = Path(os.path.relpath(run.folder, self.options.out / self.name)).as_posix()
            parts.append(MeasuredRun(run, {seed: records.get(seed, {}) for seed in seeds}, folder, fold.name))
        measured = MeasuredRow.of(row.name, parts)
        self._describe(measured, row, trained[0])
        return measured

    def _describe(self, measured: MeasuredRow, row: PlannedRow, first: TrainedRun) -> None:
        """Adds the keys that only a study's rows have."""
        study, about, data, run = self.study, measured.about, self.study.data[row.data_key], first.run
        about["task"], about["data"] = data.public or data.task or row.data_key, row.data_key
        about["series"], about["x"], about["vectors"] = row.table.series, row.table.x, run.pretrained
        about["published"] = dict(study.published.get(row.name, {}))
        if row.table.edit:
            about["edited"] = row.table.edit
        if row.name in study.best_of:
            about["best_of"] = study.best_of[row.name]
        if study.learnt_at is not None:
            accuracy = measured.summaries.get("accuracy")
            about["learnt"] = accuracy is not None and accuracy["mean"] >= study.learnt_at
        if not about["runs"][0]["diverged"]:
            about["baselines"] = run.results()["baselines"]
            if run.arity == 1 and run.network.input_form.reads == "documents":
                about["examples"] = _one_document_per_label(run, first.fold.test)

    def _result(self, rows: Sequence[MeasuredRow]) -> TrainingResult:
        study, comparisons = self.study, self.study.comparisons
        if comparisons is None:
            comparisons = claims.default_comparisons(rows, self.probes)
        published = list(claims.published_claims(study))
        with_pooled = [*rows, *claims.pooled_rows(study.pooled, rows)]
        judged, differences = claims.judge([*published, *study.claims], comparisons, with_pooled, study.best)
        verdicts = [claim["verdict"] for claim in judged[len(published) :]]
        were_run = {None, *(row.name for row in with_pooled)}
        uses_vectors = any(row.table.vectors is True for row in self.rows)
        inputs = {"vectors": self.options.vectors or None} if uses_vectors else {}
        return TrainingResult(
            experiment=self.name,
            title=study.title or self.name,
            source=study.source,
            command=self.options.command(self.file, inputs),
            notes=list(dict.fromkeys(self._notes(rows))),
            tables=study.tables or claims.default_tables(self.probes),
            plotted=study.plotted or claims.key_metrics(self.probes),
            pictured=study.pictured,
            axis=study.axis,
            rows=[row.to_json() for row in rows],
            claims=[each for each in judged if {each["row"], each["versus"]} <= were_run],
            comparisons=[each for each in differences if {each["row"], each["versus"]} <= were_run],
            findings=claims.fill_in(study.findings, rows, verdicts),
        )

    def _notes(self, rows: Sequence[MeasuredRow]) -> Iterator[str]:
        yield from self.study.notes
        if self.probes and not self.study.tables:
            yield claims.PROBE_NOTE
        if not all(row.about.get("learnt", True) for row in rows):
            yield (
                f"A row under {100 * (self.study.learnt_at or 0):g}% has not learnt the task, so its probes "
                "say nothing of what the model can learn. Their scores are left to the tables of every run."
            )
        for about in (row.about for row in rows):
            for setting in about["at_edge"]:
                yield _AT_EDGE.format(about["name"], setting, about["chosen"][setting]) + "."
            if lacking := [name for name in self.probes if name not in self._probes_of_row[about["name"]]]:
                yield f"{about['data']} lacks the words or the labels for {', '.join(lacking)}."
            if vectors := about["vectors"]:
                dimensions, covered = vectors["dimensions"], vectors["coverage"]["train"]["tokens"]
                yield f"Vectors of {dimensions} dimensions cover {covered:.1%} of the training text."
            if about["runs"][0]["fold"].startswith("generated"):
                yield "The data is generated. For the published files, pass --data_dir."
        if len(rows) < len(self.rows):
            yield "The rows with pretrained vectors were left out. Pass --vectors=FILE, such as GloVe's."
        if changes := self.options.training_changes():
            yield f"Not as declared: {', '.join(f'{flag} is {value}' for flag, value in changes.items())}."


def _answers_of_row(trained: Sequence[TrainedRun], probe: Probe) -> Answers | None:
    """Stacks the answers of the seeds that a row uses, over all its folds."""
    parts, predicted, probabilities = [], [], []
    for _, run, seeds in trained:
        if run.diverged != run.seeds:
            parts.append(answers := RunModel(run).answer(probe))
            is_used = np.isin(answers.seeds, seeds)
            predicted += list(answers.predicted[is_used])
            probabilities += list(np.asarray(answers.probabilities)[is_used])
    if not predicted:
        return None
    every = [seed for each in trained for seed in each.seeds]
    diverged = [seed for each in trained for seed in each.seeds if seed in each.run.diverged]
    return replace(
        parts[0],
        description={**parts[0].description, "seeds": every, "diverged": diverged},
        predicted=np.array(predicted),
        probabilities=np.array(probabilities),
        seen=np.any([answers.seen for answers in parts], axis=0),
    )


def _one_document_per_label(run: Run, test: Dataset) -> list[DocumentExample]:
    """Finds the run's answer and its salient sentences for the first test document with each label."""
    firsts = tuple(next(example for example in test if example.label == label) for label in test.labels)
    return [
        DocumentExample(gold=answer["gold"], label=answer["label"], salient=answer["salient"])
        for answer in predict_file(run, replace(test, examples=firsts))
    ]
