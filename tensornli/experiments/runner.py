"""Training one row of a study: tuning it, and then training the seeds that no folder has yet."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from tensornli.base.errors import DivergenceError
from tensornli.data.word_vectors import WordVectors
from tensornli.experiments import tuning
from tensornli.experiments.options import Options
from tensornli.experiments.public_folds import Fold
from tensornli.experiments.rows import Row
from tensornli.experiments.run_folders import folders_for, run_name
from tensornli.experiments.schema import DataTable, Settings
from tensornli.experiments.study_data import PublicFolds, StudyData
from tensornli.experiments.workflow import check_training, sweep, train
from tensornli.reporting.results import Trial
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure, resolve_config
from tensornli.tasks.probe_lookup import Subject, UnsuitableProbeError, as_trees
from tensornli.training import hosts
from tensornli.training.building import default_recipe
from tensornli.training.network import Network
from tensornli.training.run import Run, load_run, unfinished_seeds

# Equal seeds would give every fold the same first weights, and the runs would not be independent.
_SEEDS_BETWEEN_FOLDS = 1000


@dataclass
class SharedWork:
    """What the studies of one call have read and trained so far, so that nothing is done twice."""

    folds: PublicFolds = field(default_factory=dict)
    runs: dict[Path, Run | None] = field(default_factory=dict)
    trials: set[Path] = field(default_factory=set)


class TrainedRun(NamedTuple):
    """A run on a fold, and those of its seeds that a row uses."""

    fold: Fold
    run: Run
    seeds: list[int]


class RunToDo(TypedDict):
    """A run folder that has seeds still to train. Its name is `None` while it hangs on a row's tuning."""

    row: str
    purpose: Literal["tuning", "result"]
    folder: str | None
    seeds: list[int]


@dataclass
class RowRunner:
    """Trains one row.

    Attributes:
        table: The study's table of the row's data.
        imported: The checksum of the code that registered each of the study's own models.
    """

    row: Row
    table: DataTable
    data: StudyData
    imported: Mapping[str, str]
    options: Options
    shared: SharedWork

    @property
    def folds(self) -> list[Fold]:
        """The folds that it is trained on."""
        return self.data.folds(self.row.data_key)

    @property
    def vectors(self) -> WordVectors | None:
        """Its pretrained vectors, if it has any."""
        return self.data.vectors(self.row)

    @cached_property
    def tune(self) -> dict[str, Any]:
        """The values to try, of the settings that the user has not fixed."""
        return {name: values for name, values in self.row.tune.items() if name not in self.options.settings}

    @cached_property
    def settings(self) -> Settings:
        """The settings that are not tuned. The user's replace the row's, but a row keeps its own recipe."""
        settings = {
            "recipe": default_recipe(self.folds[0].train),
            **self.row.settings,
            **self.options.settings,
        }
        if "recipe" in self.row.settings:
            settings["recipe"] = self.row.settings["recipe"]
        return {name: value for name, value in settings.items() if name not in self.tune}

    def check(self) -> Network:
        """Raises what training would raise of the settings and the data, or else gives a network."""
        tried = [each.settings for each in self._sweeps] or [self.settings]
        networks = [
            check_training(configure(**settings), fold.parts(), self.vectors, self.table.compquant)
            for fold in self.folds
            for settings in tried
        ]
        return networks[0]

    def to_do(self) -> Iterator[RunToDo]:
        """Yields what `run_trials` and `train` would train, and writes nothing."""
        name = self.row.name
        trials = [
            RunToDo(row=name, purpose="tuning", folder=str(folder), seeds=unfinished)
            for each in self._sweeps
            for folder in each.run_folders()
            if (unfinished := self._unfinished(folder, each.seeds))
        ]
        if trials:
            yield from trials
            for number in range(len(self.folds)):
                yield RunToDo(row=name, purpose="result", folder=None, seeds=self._seeds(number))
            return
        chosen = tuning.best_settings(tuning.read_trials(self._sweeps, list(self.tune)))
        for number in range(len(self.folds)):
            for folder, seeds in self._folders(number, chosen).items():
                if unfinished := self._unfinished(folder, list(seeds)):
                    yield RunToDo(row=name, purpose="result", folder=str(folder), seeds=unfinished)

    def run_trials(self) -> list[Trial]:
        """Trains each combination of the values to try. It never sees a test set."""
        for each in self._sweeps:
            if self.shared.trials.issuperset(each.run_folders()):
                continue
            self.shared.trials.update(each.run_folders())
            self._announce(each.folder)
            fold = self.data.tuning_fold(self.row.data_key)
            options = {**self._training_options(fold), **each.settings}
            sweep(fold.train, over=each.over, out=each.folder, seeds=each.seeds, **options)
        if not self._sweeps:
            return []
        return hosts.broadcast(tuning.read_trials(self._sweeps, list(self.tune)) if hosts.is_first() else [])

    def train(self, chosen: Settings) -> list[TrainedRun]:
        """Trains the seeds that no folder has yet, and opens the others. Only the first host gets any."""
        trained = []
        for number, fold in enumerate(self.folds):
            wanted = set(self._seeds(number))
            for folder, seeds in self._folders(number, chosen).items():
                if folder not in self.shared.runs:
                    self.shared.runs[folder] = self._train_folder(fold, folder, seeds, chosen)
                if run := self.shared.runs[folder]:
                    trained.append(TrainedRun(fold, run, [seed for seed in seeds if seed in wanted]))
                    wanted.difference_update(seeds)  # A later folder may hold some of them too.
        return trained

    @cached_property
    def _sweeps(self) -> list[tuning.Sweep]:
        if not self.tune:
            return []
        parent = self.options.out / self.data.tuning_fold(self.row.data_key).name
        return tuning.plan_sweeps(self.tune, self.row.tune_seeds, self.settings, parent, self._run_name)

    def _run_name(self, config: Config) -> str:
        name = run_name(config, self.table.labels if self.table.public else None, self.table.compquant)
        if self.vectors:
            name += f"-vectors={self.vectors.digest()[:8]}"
        for function in dict.fromkeys([config.composition, config.comparison]):
            if function in self.imported:
                name += f"-code={self.imported[function]}"
        return name

    def _seeds(self, fold_number: int) -> list[int]:
        seeds = self.options.seeds or range(self.row.seeds)
        return [seed + _SEEDS_BETWEEN_FOLDS * fold_number for seed in seeds]

    def _folders(self, fold_number: int, chosen: Settings) -> dict[Path, range]:
        name = self._run_name(resolve_config(**self.settings, **chosen))
        return folders_for(self.options.out / self.folds[fold_number].name, name, self._seeds(fold_number))

    def _unfinished(self, folder: Path, seeds: list[int]) -> list[int]:
        return seeds if self.options.overwrite else unfinished_seeds(folder, seeds)

    def _train_folder(self, fold: Fold, folder: Path, seeds: range, chosen: Settings) -> Run | None:
        self._announce(folder)
        options = {"watch": _watched_probes(fold), **self._training_options(fold), **self.settings, **chosen}
        try:
            return train(fold.train, fold.test, out=folder, seeds=seeds, **options)
        except DivergenceError:  # In a study, that is a result.
            return load_run(folder)

    def _training_options(self, fold: Fold) -> dict[str, Any]:
        return {
            "valid": fold.valid,
            "vectors": self.vectors,
            "compquant": self.table.compquant,
            "overwrite": self.options.overwrite,
            "progress": self.options.progress,
        }

    def _announce(self, folder: Path) -> None:
        if self.options.progress:
            print(f"{self.row.name}: {folder}", file=sys.stderr)


def _watched_probes(fold: Fold) -> list[str]:
    """De Morgan is watched wherever the data allows. A run is then the same, whichever study makes it."""
    try:
        as_trees("de_morgan", Subject.trained_on(fold.train))
    except UnsuitableProbeError:
        return []
    return ["de_morgan"]
