"""Choosing a row's settings on validation data: the sweeps that try them, and the best of the trials."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from tensornli.experiments.rows import combinations
from tensornli.experiments.schema import Settings
from tensornli.reporting.results import Trial
from tensornli.settings.config import Config, Scalars
from tensornli.settings.recipes import resolve_config
from tensornli.settings.sweeps import sweep_points
from tensornli.training.run import load_run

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
    for folder in (folder for sweep in sweeps for folder in sweep.run_folders()):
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
