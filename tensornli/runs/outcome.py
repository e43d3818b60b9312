"""What `train` stores and says at its end: the scores, the baselines, any advice, and the command."""

from __future__ import annotations

import logging
import shlex
import warnings
from collections.abc import Sequence

import numpy as np

from tensornli.core.network import has_tensor
from tensornli.errors import DataWarning
from tensornli.io.labels import scored_as
from tensornli.io.writing import RESULTS, json_bytes
from tensornli.runs.building import Parts, default_recipe
from tensornli.runs.diagnosis import advise
from tensornli.runs.evaluation import evaluate
from tensornli.runs.results import RunResults
from tensornli.runs.run import Run, results_without_scores
from tensornli.settings.config import BUILT_IN_OPTIMIZERS, UNNAMED
from tensornli.settings.models import models_by_function
from tensornli.settings.recipes import departures
from tensornli.stats import summarise
from tensornli.tasks.baselines import Baselines, baselines
from tensornli.tasks.splits import hold_out
from tensornli.trees.examples import Dataset
from tensornli.trees.tree_batches import label_numbers

_TRAINING_SAMPLE = 5000  # The training accuracy is that of so many examples at most.
_LOG = logging.getLogger("tensornli")


def write_results(runs: Sequence[Run], data: Parts, given: Parts, compquant: bool, aloud: bool) -> None:
    """Writes each run's `results.json`. `given` is the data before it was respelt."""
    if not runs:
        return
    train, test, baseline_scores = data["train"], data.get("test"), Baselines()
    if test is not None:
        baseline_scores = baselines(scored_as(train, test), test, premise=False)
    recipe, shape = default_recipe(given["train"])
    train, valid = (train, data["valid"]) if "valid" in data else hold_out(train, runs[0].config.valid_share)
    sample = train.select(np.sort(np.random.default_rng(0).permutation(len(train))[:_TRAINING_SAMPLE]))
    for run in runs:
        results = results_without_scores(run)
        results["baselines"], results["command"] = baseline_scores, _command_to_repeat(run, given, compquant)
        results["recipe_for"] = shape if run.config.recipe == recipe else None
        if run.diverged != run.seeds:
            _diagnose(results, run, sample, len(valid))
        # In a sweep, a point where every seed diverges is a result. Alone, `evaluate` makes it an error.
        if test is not None and (run.diverged != run.seeds or len(runs) == 1):
            results = {**evaluate(run, test), **results}
        run.files.write(RESULTS, json_bytes(results))
        _tell(run, results, aloud)


def _diagnose(results: RunResults, run: Run, sample: Dataset, valid_size: int) -> None:
    gold = label_numbers(sample, run.labels)
    accuracies = {seed: float(np.mean(x.argmax(axis=1) == gold)) for seed, x in run.logits(sample).items()}
    histories = {seed: run.history(seed) for seed in accuracies}
    results["train_accuracy"] = summarise(accuracies, run.seeds)
    majority, tensor = np.bincount(gold).max() / len(gold), has_tensor(run.network.classifier.shapes())
    results["advice"] = advise(run.config, histories, accuracies, majority, valid_size, tensor)


def _tell(run: Run, results: RunResults, aloud: bool) -> None:
    """Warns of seeds whose results cannot be trusted and, if `aloud`, logs how the training went."""
    if run.diverged:
        message = f"{run.name}: diverged, and left out of the means: seed {', '.join(map(str, run.diverged))}"
        warnings.warn(message, DataWarning, stacklevel=4)
    if aloud and (train := results["train_accuracy"]) and (valid := results["valid_accuracy"]):
        scores = f"train {train['mean']:.1%}, valid {valid['mean']:.1%}"
        reason = f", for {results['recipe_for']}" if results["recipe_for"] else ""
        _LOG.warning("%s: %s; recipe %s%s", run.name, scores, results["recipe"], reason)
    for advice in results["advice"]:
        if advice["problem"] == "collapsed":
            warnings.warn(f"{run.name}: {advice['text']}", DataWarning, stacklevel=4)
        elif aloud:
            _LOG.warning("%s: %s", run.name, advice["text"])


def _command_to_repeat(run: Run, data: Parts, compquant: bool) -> str:
    """A shell command that makes this run again or, if there is none, a Python call."""
    config, seeds = run.config, run.seeds
    settings: dict[str, object] = {"model": config.model, "recipe": config.recipe, **departures(config)}
    if compquant:
        settings["compquant"] = True
    settings["out"] = "runs/again"
    if run.pretrained:
        settings["vectors"] = run.pretrained["name"]

    options = data["train"].options
    read_alike_from_files = all(each.files and each.options == options for each in data.values())
    consecutive = seeds == list(range(seeds[0], seeds[0] + len(seeds)))
    code = [models_by_function()[name].code for name in (config.composition, config.comparison)]
    is_built_in = all(isinstance(each, str) for each in code) and config.optimizer in BUILT_IN_OPTIMIZERS
    if "test" in data and read_alike_from_files and consecutive and is_built_in:
        files = {part: ",".join(each.files) for part, each in data.items()}
        flags = {**files, "seeds": len(seeds), "first_seed": seeds[0], **options, **settings}
        return shlex.join(["tensornli", "train", *(f"--{name}={value}" for name, value in flags.items())])
    arguments = [f"{part}={part}" for part in data]
    arguments += [f"{name}={name if value == UNNAMED else repr(value)}" for name, value in settings.items()]
    return f"tensornli.train({', '.join(arguments)}, seeds={seeds})"
