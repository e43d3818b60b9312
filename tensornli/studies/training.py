"""A study that trains networks: its rows are checked, tuned, trained and measured, and its claims judged.

`TrainingExperiment` does that, with a `RowRunner` to train each row. A run folder's name says all that sets
the run apart, so studies that need the same run find the same folder.
"""

import glob
import hashlib
import os
import re
import sys
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from tensornli.analysis.editing import edit_weights
from tensornli.analysis.measure import CORRELATED, measure
from tensornli.analysis.prediction import predict_file
from tensornli.analysis.probing import RunModel
from tensornli.errors import DataWarning, DivergenceError, InputError, unknown
from tensornli.io.text import PathLike
from tensornli.logic.lexicon import lexicon_of
from tensornli.probes.answers import Answers, ProbedModel
from tensornli.probes.drawing import Sampling
from tensornli.probes.lookup import Subject, UnsuitableProbeError, as_trees, find_probes, in_english, is_named
from tensornli.probes.offline import Predictions
from tensornli.probes.pretrained import Pretrained
from tensornli.probes.probe import EVERY_LAW, LADDER, Probe
from tensornli.probes.scores import LawGrid, law_grid
from tensornli.runs import hosts
from tensornli.runs.building import default_recipe
from tensornli.runs.folder import recipe_by_labels, recipe_to_resume
from tensornli.runs.run import Run, load_run, unfinished_seeds
from tensornli.runs.train import check_training, sweep, train
from tensornli.settings.config import SWEPT, Config
from tensornli.settings.recipes import configure, departures, resolve_config, sweep_configs
from tensornli.studies import claims, plan
from tensornli.studies.data import Fold, PublicFolds, StudyInputs
from tensornli.studies.law_tables import grid_notes
from tensornli.studies.plan import PlannedRow, combinations, probes_by_name, references
from tensornli.studies.results import DocumentExample, MeasuredRow, MeasuredRun, TrainingResult, TuningTrial
from tensornli.studies.study_file import Options, OutsideTable, Settings, StudyFile, TrainingStudy
from tensornli.tasks.generate import LADDER_OPTIONS
from tensornli.tasks.laws import LAWS, TREE_LAWS
from tensornli.trees.examples import Dataset

_LONGEST_NAME = 180  # File systems allow 255.
# Trials have seeds of their own. Otherwise a study would report runs that were picked for being good.
_FIRST_TRIAL_SEED = 999_999
# Equal seeds would give every fold the same initial weights, and the runs would not be independent.
_SEEDS_BETWEEN_FOLDS = 1000
_AT_EDGE = "{}: the best {}, {}, lies at an edge of the values tried; one beyond may be better"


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
    """Trains one row. `imported` has the checksum of each of the study's own models and optimizers."""

    def __init__(
        self, row: PlannedRow, data: StudyInputs, imported: Mapping[str, str], shared: SharedWork
    ) -> None:
        self.row, self.data, self.imported, self.shared = row, data, imported, shared
        self.options, self.data_table = data.options, data.tables[row.data_key]
        self.tune = {name: each for name, each in row.table.tune.items() if name not in self.options.settings}
        self.probes: dict[str, PathLike] = {}  # Those of the study's probes on trees that suit it, by name.
        self._trial_seeds = list(range(_FIRST_TRIAL_SEED, _FIRST_TRIAL_SEED + row.table.tune_seeds))

    @cached_property
    def folds(self) -> list[Fold]:
        return self.data.folds(self.row.data_key)

    @cached_property
    def settings(self) -> Settings:
        """The settings that are not tuned. The user's replace the row's, but a row keeps its own recipe."""
        own = self.row.table.others
        settings = {**own, **self.options.settings}
        settings = {name: value for name, value in settings.items() if name not in self.tune}
        recipe = own.get("recipe") or settings.pop("recipe", None) or self._default_recipe(settings)
        return settings if "recipe" in self.tune else settings | {"recipe": recipe}

    def _default_recipe(self, settings: Settings) -> str:
        """The recipe for the data's shape, unless the row has stored runs under the one for its labels."""
        fold, recipe = self.folds[0], default_recipe(self.folds[0].train)[0]
        if recipe != (earlier := recipe_by_labels(fold.train.labels)):
            name = self._run_name(resolve_config(**settings, recipe=earlier))
            stored = (self.options.out / fold.name).glob(f"{glob.escape(name)}_*")
            if any(recipe_to_resume(folder, self.options.overwrite) for folder in stored):
                return earlier
        return recipe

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
        for each in self._sweeps:
            if not self.shared.trials.issuperset(each.run_folders()):
                self.shared.trials.update(each.run_folders())
                fold = self.data.tuning_fold(self.row.data_key, each.folder)
                arguments = self._start(fold, each.folder)
                sweep(fold.train, over=each.over, seeds=self._trial_seeds, **arguments, **each.settings)
        return hosts.broadcast(self._read_trials() if hosts.is_first() else [])

    def train(self, chosen: Settings) -> list[TrainedRun]:
        """Trains the seeds that no folder has yet, and opens the others. Only the first host gets any."""
        trained = []
        for number, name in enumerate(fold.name for fold in self.folds):
            wanted = set(self._seeds(number))
            for folder, seeds in self._folders(number, chosen).items():
                fold = self.data.fold(self.row.data_key, number, folder)._replace(name=name)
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
        scalars = {name: self.tune[name] for name in SWEPT if name in self.tune}
        ending = "_tuning" if (count := len(self._trial_seeds)) == 1 else f"_tuning_{count}_seeds"
        sweeps = []
        for others in combinations({name: each for name, each in self.tune.items() if name not in scalars}):
            config = resolve_config(**self.settings, **others)
            over = scalars or {"learning_rate": [config.learning_rate]}
            folder = parent / (self._run_name(config) + ending)
            sweeps.append(_Sweep(folder, over, {**self.settings, **others}))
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
        for part in dict.fromkeys([config.composition, config.comparison, config.optimizer]):
            if part in self.imported:
                name += f"-code={self.imported[part]}"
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
    parts += [f"{key}={x}" for key, x in departures(config).items() if key not in ("word_dim", "compare_dim")]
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


class TrainingExperiment:
    """Runs a `TrainingStudy`. The constructor checks all that needs no data."""

    def __init__(self, study: TrainingStudy, file: StudyFile, options: Options, shared: SharedWork) -> None:
        self.study, self.file, self.options = study, file, options
        # Outside models are opened before JAX starts, so that it leaves the GPU's memory to PyTorch.
        self.outside = {name: self._open_outside(name, table) for name, table in study.outside.items()}
        with file.at("imports"):
            imported = plan.import_models([file.locate(name) for name in study.imports])
        self.rows = plan.rows_of(study, file)
        with file.at("probes"):
            self.probes = {name: self._locate_probe(x) for name, x in probes_by_name(study.probes).items()}
        plan.check_references(study, file, [row.name for row in self.rows], self.probes)

        data = StudyInputs(study, file, options, shared.folds)
        runnable = [row for row in self.rows if row.table.vectors is not True or options.vectors]
        self.runners = [RowRunner(row, data, imported, shared) for row in runnable]
        self._english_probe: Probe | None = None
        self._english_rows: dict[str, Subject] = {}

    def check(self) -> None:
        """Reads all the data, and checks it against every row and probe before anything is trained."""
        if self.rows and not self.runners:
            raise InputError(f"the experiment {self.file.name} needs --vectors=FILE, such as GloVe's")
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
                rows.append(self._measure(runner, trained[name]))
                rows[-1].about.update({"trials": trials, "chosen": chosen, "at_edge": at_edge})
        if not hosts.is_first():
            return None
        result = self._result(rows)
        if grid := self._english_grid(trained, rows):
            result["grid"] = grid
            result["notes"] += grid_notes(grid)
        return result

    def _locate_probe(self, source: str) -> PathLike:
        if is_named(source):
            return source
        if not Path(source).suffix and not self.file.locate(source).is_file():
            raise InputError(f"{unknown('probe', source, [*LAWS, LADDER])}, all, or a file of pairs")
        return self.file.locate(source)

    def _assign_tree_probes(self, subjects: Mapping[str, Subject]) -> None:
        """Finds the probes on trees that each row can take. Each must suit some row."""
        for name, source in self.probes.items():
            refusals = []
            for runner in self.runners:
                try:
                    as_trees(source, subjects[runner.row.name])
                    runner.probes[name] = source
                except UnsuitableProbeError as error:
                    refusals.append(error)
            if len(refusals) == len(subjects):
                raise refusals[0]

    def _open_outside(self, name: str, table: OutsideTable) -> ProbedModel:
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
        if given := [key for key in LADDER_OPTIONS if key in study.model_fields_set]:
            with file.at(given[0]):
                ladder = study.steps, study.distractors, study.logic
                sampling = Sampling.of(study.probe_seed, study.max_pairs, study.vocabulary, None, *ladder)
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

    def _english_grid(
        self, trained: Mapping[str, Sequence[TrainedRun]], rows: Sequence[MeasuredRow]
    ) -> LawGrid | None:
        """Scores every model on the probe in English. A row whose seeds all diverged is left out."""
        if (probe := self._english_probe) is None:
            return None
        answers = {name: model.answer(probe) for name, model in self.outside.items()}
        for name in self._english_rows:
            if found := _answers_of_row(trained[name], probe):
                answers[name] = found
        if not answers:
            return None
        unlearnt = [row.name for row in rows if not row.about.get("learnt", True)]
        grid = law_grid(probe, answers, self._english_rows, unlearnt)
        for model in grid["models"]:
            if model["trained_here"] and (steps := trained[model["name"]][0].fold.train.columns.get("steps")):
                model["trained_steps"] = max(map(int, steps))
        return grid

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

    def _measure(self, runner: RowRunner, trained: Sequence[TrainedRun]) -> MeasuredRow:
        row, probes, parts = runner.row, runner.probes, []
        groups, edit = self._metric_groups(row), row.table.edit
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
            folder = Path(os.path.relpath(run.name, self.options.out / self.file.name)).as_posix()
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
            experiment=self.file.name,
            title=study.title or self.file.name,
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
                "say nothing of what the model can learn, and it gets no verdict."
            )
        for runner, about in zip(self.runners, (row.about for row in rows), strict=True):
            for setting in about["at_edge"]:
                yield _AT_EDGE.format(about["name"], setting, about["chosen"][setting]) + "."
            if lacking := [name for name in self.probes if name not in runner.probes]:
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
