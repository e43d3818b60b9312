"""Training one row of a study: tuning it on validation data, and then training the seeds that it lacks.

A run folder's name says all that sets the run apart, so studies that need the same run find the same folder.
"""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple, TypedDict

from tensornli.errors import DivergenceError
from tensornli.logic.lexicon import lexicon_of
from tensornli.probes.lookup import Subject, UnsuitableProbeError, as_trees
from tensornli.runs import hosts
from tensornli.runs.network import default_recipe
from tensornli.runs.run import Run, load_run, unfinished_seeds
from tensornli.runs.train import check_training, sweep, train
from tensornli.settings.config import Config, Scalars
from tensornli.settings.recipes import configure, departures, resolve_config, sweep_configs
from tensornli.studies.data import Fold, PublicFolds, StudyInputs
from tensornli.studies.plan import PlannedRow, combinations
from tensornli.studies.results import TuningTrial
from tensornli.studies.schema import Settings

_LONGEST_NAME = 180  # File systems allow 255.
# Trials have seeds of their own. Otherwise a study would report runs that were picked for being good.
_FIRST_TRIAL_SEED = 999_999
# Equal seeds would give every fold the same initial weights, and the runs would not be independent.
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
    """A run folder that has seeds still to train. Its name is `None` while it depends on a row's tuning."""

    row: str
    purpose: Literal["tuning", "result"]
    folder: str | None
    seeds: list[int]


class _Sweep(NamedTuple):
    """Trials that differ in their rates and penalties alone, and so are one compiled program."""

    folder: Path
    over: Mapping[str, Sequence[float]]
    settings: Settings

    def run_folders(self) -> list[Path]:
        return [self.folder / name for name in sweep_configs(resolve_config(**self.settings), self.over)]


class RowRunner:
    """Trains one row. `imported` has the checksum of the code behind each of the study's own models."""

    def __init__(
        self, row: PlannedRow, data: StudyInputs, imported: Mapping[str, str], shared: SharedWork
    ) -> None:
        self.row, self.data, self.imported, self.shared = row, data, imported, shared
        self.options, self.data_table = data.options, data.tables[row.data_key]
        self.tune = {name: each for name, each in row.table.tune.items() if name not in self.options.settings}
        self._trial_seeds = list(range(_FIRST_TRIAL_SEED, _FIRST_TRIAL_SEED + row.table.tune_seeds))

    @property
    def folds(self) -> list[Fold]:
        return self.data.folds(self.row.data_key)

    @cached_property
    def settings(self) -> Settings:
        """The settings that are not tuned. The user's replace the row's, but a row keeps its own recipe."""
        own = self.row.table.others
        settings = {"recipe": default_recipe(self.folds[0].train), **own, **self.options.settings}
        settings["recipe"] = own.get("recipe", settings["recipe"])
        return {name: value for name, value in settings.items() if name not in self.tune}

    def check(self) -> Subject:
        """Raises what training would of the settings and the data, or else describes the model for probes."""
        tried = [each.settings for each in self._sweeps] or [self.settings]
        vectors, compquant = self.data.vectors(self.row), self.data_table.compquant
        networks = [
            check_training(configure(**settings), fold.parts(), vectors, compquant)
            for fold in self.folds
            for settings in tried
        ]
        network, data = networks[0], self.folds[0].train
        return Subject(data.name, network.labels, network.vocabulary, lexicon_of(data), data.arity)

    def to_do(self) -> Iterator[RunToDo]:
        """Yields what `run_trials` and `train` would train, and writes nothing."""
        trials = dict.fromkeys(self._trial_folders(), self._trial_seeds)
        tuning = list(self._unfinished("tuning", trials))
        yield from tuning
        chosen = None if tuning else best_settings(self._read_trials())
        for number in range(len(self.folds)):
            if chosen is None:
                yield RunToDo(row=self.row.name, purpose="result", folder=None, seeds=self._seeds(number))
            else:
                yield from self._unfinished("result", self._folders(number, chosen))

    def run_trials(self) -> list[TuningTrial]:
        """Trains each combination of the values to try. It never sees a test set."""
        if not self.tune:
            return []
        fold = self.data.tuning_fold(self.row.data_key)
        for each in self._sweeps:
            if not self.shared.trials.issuperset(each.run_folders()):
                self.shared.trials.update(each.run_folders())
                arguments = self._start(fold, each.folder)
                sweep(fold.train, over=each.over, seeds=self._trial_seeds, **arguments, **each.settings)
        return hosts.broadcast(self._read_trials() if hosts.is_first() else [])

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
    def _sweeps(self) -> list[_Sweep]:
        """The trials, divided into as few sweeps as there can be."""
        if not self.tune:
            return []
        parent = self.options.out / self.data.tuning_fold(self.row.data_key).name
        scalars = {name: self.tune[name] for name in Scalars._fields if name in self.tune}
        ending = "_tuning" if (count := len(self._trial_seeds)) == 1 else f"_tuning_{count}_seeds"
        sweeps = []
        for others in combinations({name: each for name, each in self.tune.items() if name not in scalars}):
            config = resolve_config(**self.settings, **others)
            over = scalars or {"learning_rate": [config.learning_rate]}
            sweeps.append(
                _Sweep(parent / (self._run_name(config) + ending), over, {**self.settings, **others})
            )
        return sweeps

    def _trial_folders(self) -> list[Path]:
        return [folder for each in self._sweeps for folder in each.run_folders()]

    def _read_trials(self) -> list[TuningTrial]:
        """Reads each finished trial's settings and mean metrics. One with a diverged seed has none."""
        trials = []
        for run in map(load_run, self._trial_folders()):
            seeds = [] if run.diverged else run.training()
            best = [run.history(each["seed"])[each["best_epoch"] - 1] for each in seeds]
            accuracy = fmean(epoch["valid_accuracy"] for epoch in best) if best else None
            loss = fmean(epoch["valid_loss"] for epoch in best) if best else None
            settings = {name: getattr(run.config, name) for name in self.tune}
            trials.append(TuningTrial(settings=settings, valid_accuracy=accuracy, valid_loss=loss))
        return trials

    def _run_name(self, config: Config) -> str:
        table = self.data_table
        name = run_name(config, table.labels if table.public else None, table.compquant)
        if vectors := self.data.vectors(self.row):
            name += f"-vectors={vectors.digest()[:8]}"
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

    def _unfinished(
        self, purpose: Literal["tuning", "result"], folders: Mapping[Path, Sequence[int]]
    ) -> Iterator[RunToDo]:
        for folder, seeds in folders.items():
            if left := list(seeds) if self.options.overwrite else unfinished_seeds(folder, list(seeds)):
                yield RunToDo(row=self.row.name, purpose=purpose, folder=str(folder), seeds=left)

    def _train_folder(self, fold: Fold, folder: Path, seeds: range, chosen: Settings) -> Run | None:
        arguments = {**self._start(fold, folder), **self.settings, **chosen}
        try:
            return train(fold.train, fold.test, seeds=seeds, watch=_watched_probes(fold), **arguments)
        except DivergenceError:  # In a study, that is a result.
            return load_run(folder)

    def _start(self, fold: Fold, folder: Path) -> dict[str, Any]:
        """Announces a folder, and returns the arguments that `train` and `sweep` share."""
        if self.options.progress:
            print(f"{self.row.name}: {folder}", file=sys.stderr)
        return {
            "out": folder,
            "valid": fold.valid,
            "vectors": self.data.vectors(self.row),
            "compquant": self.data_table.compquant,
            "overwrite": self.options.overwrite,
            "progress": self.options.progress,
        }


def _watched_probes(fold: Fold) -> list[str]:
    """De Morgan is watched wherever the data allows. A run is then the same, whichever study makes it."""
    try:
        as_trees("de_morgan", Subject.trained_on(fold.train))
    except UnsuitableProbeError:
        return []
    return ["de_morgan"]


def best_settings(trials: Sequence[TuningTrial]) -> dict[str, Any]:
    """Returns the settings of the most accurate trial and, among equals, of that with the lowest loss."""

    def merit(trial: TuningTrial) -> tuple[float, float]:
        accuracy, loss = trial["valid_accuracy"], trial["valid_loss"]
        return (-1, 0) if accuracy is None or loss is None else (accuracy, -loss)

    return dict(max(trials, key=merit)["settings"]) if trials else {}


def settings_at_an_edge(chosen: Settings, tune: Mapping[str, Sequence[Any]]) -> list[str]:
    """Lists the numbers whose best value is the smallest or the largest tried. Nothing lies below zero.

    >>> tried = {"l2": [0, 1], "rank": [4, 8], "maps": [1, 2, 3]}
    >>> settings_at_an_edge({"l2": 0, "rank": 8, "maps": 2}, tried)
    ['rank']
    """
    return [
        name
        for name, value in chosen.items()
        if type(value) in (int, float)
        and value != 0
        and len(set(tune[name])) > 1
        and value in (min(tune[name]), max(tune[name]))
    ]


def run_name(config: Config, labels: str | None, compquant: bool) -> str:
    """Names a run by its model, its sizes, and whatever departs from the defaults.

    >>> run_name(configure("trnn", "bowman", l2=0.001), "sound", False)
    'trnn-25-75-sound-bowman-l2=0.001'
    """
    parts = [config.model, str(config.word_dim), str(config.compare_dim)]
    if labels == "sound":
        parts.append("sound")
    if compquant:
        parts.append("compquant")
    if config.recipe != "fast":
        parts.append(config.recipe)
    for setting, value in departures(config).items():
        if setting not in ("word_dim", "compare_dim"):
            parts.append(f"{setting}={value}")
    name = "-".join(parts)
    if len(name) < _LONGEST_NAME:
        return name
    return f"{name[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def folders_for(parent: Path, name: str, seeds: Collection[int]) -> dict[Path, range]:
    """Chooses run folders that hold these seeds between them, and names new ones only for missing seeds.

    Each comes with all of its seeds, of which some may not be wanted.
    """

    def most_wanted_then_shortest(span: range) -> tuple[int, int]:
        return -sum(seed in span for seed in seeds), len(span)

    pattern = re.compile(re.escape(name) + r"_seeds([0-9]+)-([0-9]+)")
    matches = (pattern.fullmatch(folder.name) for folder in sorted(parent.glob("*")))
    existing = [range(int(match[1]), int(match[2]) + 1) for match in matches if match]
    missing, kept = set(seeds), []
    for span in sorted(existing, key=most_wanted_then_shortest):
        if held := {seed for seed in missing if seed in span}:
            kept.append(span)
            missing -= held
    new: list[range] = []
    for seed in sorted(missing):
        start = new.pop().start if new and new[-1].stop == seed else seed
        new.append(range(start, seed + 1))
    spans = sorted(kept + new, key=lambda span: span.start)
    return {parent / f"{name}_seeds{span[0]}-{span[-1]}": span for span in spans}
