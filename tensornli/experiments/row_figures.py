"""From a row's trained runs to its figures."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tensornli.analysis import seed_records
from tensornli.analysis.measure_names import probe_path
from tensornli.analysis.prediction import predict_file
from tensornli.analysis.seed_records import SeedRecord, SeedRecords, summarise_records
from tensornli.base.files import PathLike
from tensornli.data.examples import Dataset
from tensornli.experiments.public_folds import Fold
from tensornli.experiments.rows import Row
from tensornli.experiments.runner import TrainedRun
from tensornli.logic.relations import RELATIONS
from tensornli.reporting.results import DocumentExample, MeasuredRow, SeedRun, describe_row
from tensornli.training.run import Run


def measure_row(
    row: Row,
    trained: Sequence[TrainedRun],
    groups: Collection[str],
    probes: Mapping[str, PathLike],
    folder: Path,
    progress: bool,
) -> MeasuredRow:
    """Measures every seed that a row uses.

    Args:
        row: The row.
        trained: Its runs.
        groups: The first parts of the measures that are wanted. Costly figures are taken only if named.
        probes: The probes to put to it: for each one's name, that name again or its file.
        folder: The experiment's folder, from which the paths of the runs start.
        progress: Whether the slow measures show their progress.
    """
    records: list[SeedRecord] = []
    runs: list[SeedRun] = []
    for fold, run, seeds in trained:
        by_seed = _measure(row, run, fold, groups, probes, progress)
        path = Path(os.path.relpath(run.folder, folder)).as_posix()
        for seed in seeds:
            records.append(by_seed[seed])
            runs.append(SeedRun(fold=fold.name, seed=seed, folder=path, diverged=seed in run.diverged))

    fold, run, _ = trained[0]
    description = describe_row(row.name, run, runs)
    if row.edit:
        description["edited"] = row.edit
    description["run"], description["vectors"] = str(run.folder), run.pretrained
    if not runs[0]["diverged"]:
        description["baselines"] = run.results()["baselines"]
        if run.arity == 1 and run.network.classifier.input_form.reads == "documents":
            description["examples"] = _one_document_per_label(run, fold.test)
    return MeasuredRow(description, summarise_records(records))


def _measure(
    row: Row, run: Run, fold: Fold, groups: Collection[str], probes: Mapping[str, PathLike], progress: bool
) -> SeedRecords:
    if run.diverged == run.seeds:
        return {seed: {} for seed in run.seeds}
    if row.edit:
        from tensornli.analysis.interventions.editing import edit_weights  # It loads optax.

        run = edit_weights(run, fold.train, row.edit)
    records = seed_records.measure_seeds(run, geometry="geometry" in groups or "negation" in groups)
    if row.edit:
        seed_records.add_test_scores(records, run, fold.test)
    if "twins" in groups and seed_records.takes_de_morgan(run):
        seed_records.add_twins(records, run)
    if row.intervene:
        seed_records.add_variables(records, run, progress)
    if "train_accuracy" in groups:
        seed_records.add_train_accuracy(records, run, fold.train)
    if "by_size" in groups:
        seed_records.add_accuracy_by_size(records, run, fold.test)
    if fold.train.labels == RELATIONS:
        seed_records.add_trained_equivalences(records, run, fold.train)
    for name, source in probes.items():
        if not any(f"{probe_path(name)}/success" in record for record in records.values()):
            seed_records.add_probe(records, run, name, source)
    return records


def _one_document_per_label(run: Run, test: Dataset) -> list[DocumentExample]:
    """Finds the run's answer and its salient sentences for the first test document with each label."""
    firsts = tuple(next(example for example in test if example.label == label) for label in test.labels)
    return [
        DocumentExample(gold=answer["gold"], label=answer["label"], salient=answer["salient"])
        for answer in predict_file(run, replace(test, examples=firsts))
    ]
