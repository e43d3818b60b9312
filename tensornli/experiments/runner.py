"""Training and measuring the rows of experiments, each run once."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tensornli.analysis.evaluation import evaluate
from tensornli.analysis.measure_names import gather
from tensornli.analysis.prediction import predict_file
from tensornli.analysis.seed_records import Records, add_by_size, add_summaries, measure
from tensornli.base.errors import DivergenceError, InputError
from tensornli.base.files import PathLike
from tensornli.data.word_vectors import WordVectors, read_vectors
from tensornli.experiments.run_folders import folders_for, run_name
from tensornli.experiments.sources import DEV, Fold, load_fold
from tensornli.experiments.spec import Row
from tensornli.experiments.workflow import sweep, train
from tensornli.logic.relations import RELATIONS
from tensornli.settings.recipes import resolve_config
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.tasks.probes import PROBES
from tensornli.training.run import Run, load_run

# Equal seeds would give every fold the same first weights, and the runs would not be independent.
SEEDS_BETWEEN_FOLDS = 1000


@dataclass
class Runner:
    """The user's choices, which hold for every row, and what has been done under them so far."""

    out: Path
    data_dir: PathLike | None
    vectors: PathLike | None
    seeds: Sequence[int] | None
    folds: int | None
    settings: Mapping[str, Any]
    overwrite: bool
    progress: bool
    _folds: dict[tuple[str, int, str], Fold] = field(default_factory=dict)
    _vectors: dict[str, WordVectors] = field(default_factory=dict)
    _trials: dict[Path, list[dict[str, Any]]] = field(default_factory=dict)
    _runs: dict[Path, Run | None] = field(default_factory=dict)

    def folds_of(self, row: Row) -> list[Fold]:
        """The row's data. Asking for it early finds a missing file before anything is trained."""
        numbers = range(min(row.folds, self.folds or row.folds))
        folds = [self._fold(row.task, number, row.labels) for number in numbers]
        if row.trials:
            self._fold(row.task, DEV, "published")
        if row.vectors and self.vectors and row.task not in self._vectors:
            words = {word for fold in folds for data in fold[1:] if data for word in data.words}
            self._vectors[row.task] = read_vectors(self.vectors, words)
        return folds

    def row(self, row: Row, paths: Collection[str], beside: Path) -> dict[str, Any] | None:
        """The row's results, with its folders named from `beside`. Only the first host has any."""
        # A row that is about a recipe keeps it.
        own_recipe = {name: value for name, value in row.settings.items() if name == "recipe"}
        settings = {"recipe": "fast", **row.settings, **self.settings, **own_recipe}
        trials = self._try(row, settings) if row.trials else []
        if row.trials:
            if not trials:
                raise InputError("an experiment with trials runs on one host only")
            settings |= max(trials, key=lambda each: each["valid_accuracy"] or 0)["settings"]
        name = run_name(resolve_config(**settings), row.labels, row.compquant)
        name += f"-vectors={self._vectors[row.task].digest()[:8]}" if row.vectors else ""
        records, each_run, runs = [], [], []
        for number, fold in enumerate(self.folds_of(row)):
            wanted = [seed + SEEDS_BETWEEN_FOLDS * number for seed in self.seeds or range(row.seeds)]
            for folder, span in folders_for(self.out / fold.name, name, wanted).items():
                if (run := self._train(row, fold, folder, span, settings)) is None:
                    continue
                runs.append(run)
                for seed, record in _measure(run, fold, paths).items():
                    if seed in wanted:
                        wanted.remove(seed)
                        records.append(record)
                        place = Path(os.path.relpath(folder, beside)).as_posix()
                        diverged = seed in run.diverged
                        each_run.append(
                            {"fold": fold.name, "seed": seed, "folder": place, "diverged": diverged}
                        )
        if not runs:
            return None
        facts: dict[str, Any] = {
            "name": row.name,
            "model": runs[0].config.model,
            "recipe": runs[0].config.recipe,
        }
        facts |= {"labelling": runs[0].labelling, "compquant": row.compquant, "run": str(runs[0].folder)}
        facts |= {"parameters": runs[0].parameters, "series": row.series, "x": row.x}
        facts |= {
            "task": row.task,
            "baselines": runs[0].results()["baselines"] if records[0] else {},
            "vectors": runs[0].pretrained,
        }
        facts |= {"trials": trials, "chosen": {name: settings[name] for name in row.trials}}
        if runs[0].network.classifier.input_form.reads == "documents" and runs[0].arity == 1 and records[0]:
            shown = [
                each for label in fold.test.labels for each in [e for e in fold.test if e.label == label][:1]
            ]
            facts["examples"] = [
                {key: each[key] for key in ("gold", "label", "salient")}
                for each in predict_file(runs[0], replace(fold.test, examples=tuple(shown)))
            ]
        return facts | {"runs": each_run, "published": dict(row.published)} | gather(records)

    def _fold(self, task: str, number: int, labels: str) -> Fold:
        if (task, number, labels) not in self._folds:
            self._folds[task, number, labels] = load_fold(task, self.data_dir, number, labels)
        return self._folds[task, number, labels]

    def _try(self, row: Row, settings: dict[str, Any]) -> list[dict[str, Any]]:
        """The dev fold's test set is these runs' validation set. They see no probe."""
        fold = self._fold(row.task, DEV, "published")
        folder = (
            self.out
            / fold.name
            / f"{run_name(resolve_config(**settings), 'published', row.compquant)}_trials"
        )
        if folder not in self._trials:
            options: dict[str, Any] = {
                "overwrite": self.overwrite,
                "progress": self.progress,
                "compquant": row.compquant,
            }
            runs = sweep(
                fold.train, valid=fold.test, over=row.trials, out=folder, seeds=1, **options, **settings
            )
            self._trials[folder] = [
                {
                    "settings": {name: getattr(run.config, name) for name in row.trials},
                    "valid_accuracy": None if run.diverged else run.training()[0]["valid_accuracy"],
                }
                for run in runs
            ]
        return self._trials[folder]

    def _train(
        self, row: Row, fold: Fold, folder: Path, seeds: range, settings: dict[str, Any]
    ) -> Run | None:
        if folder not in self._runs:
            if self.progress:
                print(f"{row.name}: {folder}", file=sys.stderr)
            watch = {}
            if row.task == "quantifiers":
                test = PROBES["de_morgan"](QUANTIFIERS)
                watch = {"de_morgan": test.pairs, "control": test.control}
            try:
                self._runs[folder] = train(
                    fold.train,
                    fold.test,
                    out=folder,
                    seeds=seeds,
                    compquant=row.compquant,
                    valid=fold.valid,
                    vectors=self._vectors[row.task] if row.vectors else None,
                    watch=watch,
                    overwrite=self.overwrite,
                    progress=self.progress,
                    **settings,
                )
            except DivergenceError:  # In an experiment, that is a result.
                self._runs[folder] = load_run(folder)
        return self._runs[folder]


def _measure(run: Run, fold: Fold, paths: Collection[str]) -> Records:
    if run.diverged == run.seeds:
        return {seed: {} for seed in run.seeds}
    records = measure(run, {"de_morgan", *(path.partition("/")[0] for path in paths)})
    if "train_accuracy" in paths:
        add_summaries(records, {"train_accuracy": evaluate(run, fold.train)["accuracy"]})
    if any(path.startswith("by_size/") for path in paths):
        add_by_size(records, run, fold.test)
    if fold.train.labels != RELATIONS:
        return records
    equivalents = sum(each.label == "=" and each.premise != each.hypothesis for each in fold.train)
    return {seed: record and record | {"leaks/equivalents": equivalents} for seed, record in records.items()}
