"""The names of the folders in which experiments keep their runs.

A name says all that sets a run apart, so experiments that need the same run find the same folder.

Choosing a row's settings on validation data: the sweeps that try them, and the best of the trials.

Training one row of a study: tuning it, and then training the seeds that no folder has yet.

From a row's trained runs to its figures.
"""

from __future__ import annotations

import hashlib
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple, TypedDict

from tensornli.analysis import measure
from tensornli.analysis.measure import SeedRecord, SeedRecords, summarise_records
from tensornli.analysis.measure_names import probe_path
from tensornli.analysis.prediction import predict_file
from tensornli.errors import DivergenceError
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors
from tensornli.probes.lookup import Subject, UnsuitableProbeError, as_trees
from tensornli.runs import hosts
from tensornli.runs.building import default_recipe
from tensornli.runs.network import Network
from tensornli.runs.run import Run, load_run, unfinished_seeds
from tensornli.runs.train import check_training, sweep, train
from tensornli.settings.config import Config, Scalars
from tensornli.settings.recipes import configure, departures, resolve_config, sweep_points
from tensornli.studies.data import Fold, PublicFolds, Row, StudyData, combinations
from tensornli.studies.results import DocumentExample, MeasuredRow, SeedRun, Trial, describe_row
from tensornli.studies.schema import DataTable, Settings
from tensornli.studies.study_file import Options
from tensornli.trees.examples import RELATIONS, Dataset

_LONGEST_NAME = 180  # File systems allow 255.


def run_name(config: Config, labels: str | None, compquant: bool) -> str:
    """Names a run by its model, its sizes, and whatever departs from the defaults.

    Args:
        config: The run's settings.
        labels: `sound`, if its data is a public set that was relabelled.
        compquant: Whether its data has compositional determiners.

    Returns:
        The name, without the seeds. One that would be too long is cut short, and ends in a hash.

    Examples:
        >>> from tensornli import configure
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

    Args:
        parent: The folder of a fold's runs.
        name: What `run_name` gives.
        seeds: The seeds that are wanted.

    Returns:
        Each folder with all of its seeds, of which some may not be wanted, in the order of the seeds.
    """

    def most_wanted_then_shortest(span: range) -> tuple[int, int]:
        return -sum(seed in span for seed in seeds), len(span)

    missing, chosen = set(seeds), []
    for span in sorted(_existing_spans(parent, name), key=most_wanted_then_shortest):
        if held := {seed for seed in missing if seed in span}:
            chosen.append(span)
            missing -= held
    chosen += _consecutive_spans(missing)
    chosen.sort(key=lambda span: span.start)
    return {parent / f"{name}_seeds{span[0]}-{span[-1]}": span for span in chosen}


def _existing_spans(parent: Path, name: str) -> list[range]:
    pattern = re.compile(re.escape(name) + r"_seeds([0-9]+)-([0-9]+)")
    matches = (pattern.fullmatch(folder.name) for folder in sorted(parent.glob("*")))
    return [range(int(match[1]), int(match[2]) + 1) for match in matches if match]


def _consecutive_spans(seeds: Iterable[int]) -> list[range]:
    spans: list[range] = []
    for seed in sorted(seeds):
        start = spans.pop().start if spans and spans[-1].stop == seed else seed
        spans.append(range(start, seed + 1))
    return spans


# No study reports the seeds of its trials. One that did would report runs that were picked for being good.
_FIRST_TRIAL_SEED = 999_999


class Sweep(NamedTuple):
    """Trials that differ in their rates and penalties alone, and so are one compiled program."""

    folder: Path
    over: Mapping[str, Sequence[float]]
    settings: Settings
    seeds: list[int]

    def run_folders(self) -> list[Path]:
        """Lists the folder of each trial."""
        return [self.folder / name for name in sweep_points(self.over, **self.settings)]


def plan_sweeps(
    tune: Mapping[str, Sequence[Any]],
    seeds: int,
    settings: Settings,
    parent: Path,
    name_of: Callable[[Config], str],
) -> list[Sweep]:
    """Divides a row's trials into as few sweeps as there can be.

    Args:
        tune: The values to try. Without any, there is no sweep.
        seeds: How many seeds each trial has.
        settings: The row's other settings.
        parent: The folder of the runs on the fold that is tuned on.
        name_of: Names a run with these settings.
    """
    scalars = {name: tune[name] for name in Scalars._fields if name in tune}
    others = {name: values for name, values in tune.items() if name not in scalars}
    ending = "_tuning" if seeds == 1 else f"_tuning_{seeds}_seeds"
    numbers = list(range(_FIRST_TRIAL_SEED, _FIRST_TRIAL_SEED + seeds))
    sweeps = []
    for combination in combinations(others) if tune else ():
        config = resolve_config(**settings, **combination)
        over = scalars or {"learning_rate": [config.learning_rate]}
        sweeps.append(Sweep(parent / (name_of(config) + ending), over, {**settings, **combination}, numbers))
    return sweeps


def read_trials(sweeps: Sequence[Sweep], tuned: Sequence[str]) -> list[Trial]:
    """Reads each finished trial's settings and mean figures. One with a diverged seed has none."""
    trials = []
    for folder in (folder for each in sweeps for folder in each.run_folders()):
        run = load_run(folder)
        seeds = [] if run.diverged else run.training()
        best = [run.history(each["seed"])[each["best_epoch"] - 1] for each in seeds]
        trials.append(
            Trial(
                settings={name: getattr(run.config, name) for name in tuned},
                valid_accuracy=fmean(epoch["valid_accuracy"] for epoch in best) if best else None,
                valid_loss=fmean(epoch["valid_loss"] for epoch in best) if best else None,
            )
        )
    return trials


def best_settings(trials: Sequence[Trial]) -> dict[str, Any]:
    """Gives the settings of the most accurate trial and, among equals, of that with the lowest loss."""

    def merit(trial: Trial) -> tuple[float, float]:
        accuracy, loss = trial["valid_accuracy"], trial["valid_loss"]
        return (-1, 0) if accuracy is None or loss is None else (accuracy, -loss)

    return dict(max(trials, key=merit)["settings"]) if trials else {}


def settings_at_an_edge(chosen: Settings, tune: Mapping[str, Sequence[Any]]) -> list[str]:
    """Lists the numbers whose best value is the least or the greatest tried. Nothing lies below zero.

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
        chosen = best_settings(read_trials(self._sweeps, list(self.tune)))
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
        return hosts.broadcast(read_trials(self._sweeps, list(self.tune)) if hosts.is_first() else [])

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
    def _sweeps(self) -> list[Sweep]:
        if not self.tune:
            return []
        parent = self.options.out / self.data.tuning_fold(self.row.data_key).name
        return plan_sweeps(self.tune, self.row.tune_seeds, self.settings, parent, self._run_name)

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
        from tensornli.analysis.editing import edit_weights

        run = edit_weights(run, fold.train, row.edit)
    records = measure.measure_seeds(run, geometry="geometry" in groups or "negation" in groups)
    if row.edit:
        measure.add_test_scores(records, run, fold.test)
    if "twins" in groups and measure.takes_de_morgan(run):
        measure.add_twins(records, run)
    if row.intervene:
        measure.add_variables(records, run, progress)
    if "train_accuracy" in groups:
        measure.add_train_accuracy(records, run, fold.train)
    if "by_size" in groups:
        measure.add_accuracy_by_size(records, run, fold.test)
    if fold.train.labels == RELATIONS:
        measure.add_trained_equivalences(records, run, fold.train)
    for name, source in probes.items():
        if not any(f"{probe_path(name)}/success" in record for record in records.values()):
            measure.add_probe(records, run, name, source)
    return records


def _one_document_per_label(run: Run, test: Dataset) -> list[DocumentExample]:
    """Finds the run's answer and its salient sentences for the first test document with each label."""
    firsts = tuple(next(example for example in test if example.label == label) for label in test.labels)
    return [
        DocumentExample(gold=answer["gold"], label=answer["label"], salient=answer["salient"])
        for answer in predict_file(run, replace(test, examples=firsts))
    ]
