"""Training and measuring the rows of experiments, each run once."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensornli.analysis.evaluation import evaluate
from tensornli.analysis.measures import gather
from tensornli.analysis.measuring import Records, add_summaries, measure
from tensornli.config import configure
from tensornli.data.languages import QUANTIFIERS
from tensornli.data.probes import PROBES
from tensornli.data.vectors import WordVectors, read_vectors
from tensornli.errors import DivergenceError
from tensornli.experiments.sources import Fold, load_fold
from tensornli.experiments.spec import Row
from tensornli.experiments.store import folders_for, run_name
from tensornli.files import PathLike
from tensornli.logic.relations import RELATIONS
from tensornli.training.run import Run, load_run
from tensornli.workflow import train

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
    _runs: dict[Path, Run | None] = field(default_factory=dict)

    def folds_of(self, row: Row) -> list[Fold]:
        """The row's data. Asking for it early finds a missing file before anything is trained."""
        keys = [(row.task, number, row.labels) for number in range(min(row.folds, self.folds or row.folds))]
        for task, number, labels in keys:
            if (task, number, labels) not in self._folds:
                self._folds[task, number, labels] = load_fold(task, self.data_dir, number, labels)
        folds = [self._folds[key] for key in keys]
        if row.vectors and self.vectors and row.task not in self._vectors:
            words = {word for fold in folds for data in fold[1:] if data for word in data.words}
            self._vectors[row.task] = read_vectors(self.vectors, words)
        return folds

    def row(self, row: Row, paths: Collection[str], beside: Path) -> dict[str, Any] | None:
        """The row's results, with its folders named from `beside`. Only the first host has any."""
        # A row that is about a recipe keeps it.
        own_recipe = {name: value for name, value in row.settings.items() if name == "recipe"}
        settings = {"recipe": "fast", **row.settings, **self.settings, **own_recipe}
        name = run_name(configure(**settings), row.labels, row.compquant)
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
            "baselines": runs[0].results().get("baselines", {}),
            "vectors": runs[0].pretrained,
        }
        return facts | {"runs": each_run, "published": dict(row.published)} | gather(records)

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
    if fold.train.labels != RELATIONS:
        return records
    equivalents = sum(each.label == "=" and each.premise != each.hypothesis for each in fold.train)
    return {seed: record and record | {"leaks/equivalents": equivalents} for seed, record in records.items()}
