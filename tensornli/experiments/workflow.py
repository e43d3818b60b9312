"""The whole way from files to results, as the command line and notebooks both call it."""

from __future__ import annotations

import shlex
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tensornli.analysis.evaluation import describe_run, evaluate
from tensornli.analysis.metrics import summarise
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning
from tensornli.base.files import PathLike, write_json
from tensornli.data.example_files import Source, as_dataset
from tensornli.data.examples import Dataset
from tensornli.data.word_vectors import WordVectors, read_vectors
from tensornli.settings.config import Config
from tensornli.settings.recipes import departures
from tensornli.settings.seeds import seed_list
from tensornli.settings.sweeps import sweep_points
from tensornli.tasks.baselines import baselines
from tensornli.tasks.quantifier_sentences import to_compquant
from tensornli.training.building import default_recipe
from tensornli.training.earlier_recipes import configs_for
from tensornli.training.folder import FORMAT, RESULTS
from tensornli.training.jax_settings import configure_jax
from tensornli.training.run import Run
from tensornli.training.train_folders import fit


@explains_wrong_arguments
def train(
    train: Source,
    test: Source | None = None,
    *,
    out: PathLike,
    valid: Source | None = None,
    vectors: WordVectors | PathLike | None = None,
    seeds: int | Iterable[int] = 4,
    compquant: bool = False,
    watch: Mapping[str, Source] | None = None,
    overwrite: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Run | None:
    """Trains a model over seeds into the folder `out`. The same call again resumes, or just opens, the run.

    Of several hosts, the first gets the run and the others `None`.

    Args:
        train: A data set, a file, or a list of files; likewise `test` and `valid`.
        test: Scored once, at the end, into `results.json`.
        out: The run folder.
        valid: Stops each seed and picks its epoch. By default, 5% of the training examples.
        vectors: Pretrained word vectors, or their file.
        seeds: How many, counting from 0, or which ones.
        compquant: Rewrite all the data with compositional determiners.
        watch: Named sets whose loss, accuracy and share of each answer go into each epoch's history.
            They steer nothing.
        overwrite: Start afresh, even if `out` holds a run.
        progress: Show a progress bar on standard error.
        **settings: `model`, `recipe`, and any other field of `Config`. The recipe is `fast` for the
            seven relations, and otherwise `text`.
    """
    configure_jax()
    numbers, data = seed_list(seeds), _read(train=train, valid=valid, test=test)
    configs = configs_for({Path(out): {"recipe": default_recipe(data["train"])} | settings}, overwrite)
    watched = {name: as_dataset(source) for name, source in (watch or {}).items()}
    runs = _fit(configs, numbers, data, vectors, compquant, watched, overwrite, progress)
    return runs[0] if runs else None


@explains_wrong_arguments
def sweep(
    train: Source,
    test: Source | None = None,
    *,
    over: Mapping[str, Sequence[float]],
    out: PathLike,
    valid: Source | None = None,
    vectors: WordVectors | PathLike | None = None,
    seeds: int | Iterable[int] = 4,
    compquant: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    **settings: Any,
) -> list[Run]:
    """`train` at every combination of the values in `over`, as one program, each in a folder under `out`.

    `learning_rate`, `l2` and `l1` can be swept. Each run equals the one that `train` would make.
    """
    configure_jax()
    numbers, data = seed_list(seeds), _read(train=train, valid=valid, test=test)
    settings = {"recipe": default_recipe(data["train"])} | settings
    points = {
        Path(out) / name: settings | {swept: getattr(config, swept) for swept in over}
        for name, config in sweep_points(over, **settings).items()
    }
    return _fit(configs_for(points, overwrite), numbers, data, vectors, compquant, {}, overwrite, progress)


def _read(**sources: Source | None) -> dict[str, Dataset]:
    return {part: as_dataset(source, part=part) for part, source in sources.items() if source is not None}


def _fit(
    configs: Mapping[Path, Config],
    seeds: Sequence[int],
    given: Mapping[str, Dataset],
    vectors: WordVectors | PathLike | None,
    compquant: bool,
    watch: Mapping[str, Dataset],
    overwrite: bool,
    progress: bool,
) -> list[Run]:
    data, watch = (
        {k: to_compquant(x) if compquant else x for k, x in sets.items()} for sets in (given, watch)
    )
    if vectors is not None and not isinstance(vectors, WordVectors):
        vectors = read_vectors(vectors, {word for each in data.values() for word in each.words})
    runs = fit(configs, seeds, data, watch=watch, vectors=vectors, overwrite=overwrite, progress=progress)
    floors = baselines(data["train"], data["test"], premise=False) if runs and "test" in data else {}
    for run in runs:
        # In a sweep, a point where every seed diverges is a result. Alone, it is an error.
        lost_point = run.diverged == run.seeds and len(runs) > 1
        results = evaluate(run, data["test"]) if "test" in data and not lost_point else describe_run(run)
        best = {
            each["seed"]: each["valid_accuracy"] for each in run.training() if each["status"] == "finished"
        }
        results["valid_accuracy"] = summarise(best, run.seeds) if best else None
        results |= {"parameters": run.parameters, "training": run.training(), "format": FORMAT}
        results |= {"recipe": run.config.recipe, "vectors": run.pretrained, "baselines": floors}
        results["command"] = _command(run, given, compquant)
        write_json(run.folder / RESULTS, results)
        if run.diverged:
            lost = ", ".join(map(str, run.diverged))
            warnings.warn(
                f"{run.folder}: diverged, and left out of the means: seed {lost}", DataWarning, stacklevel=4
            )
    return runs


def _command(run: Run, data: Mapping[str, Dataset], compquant: bool) -> str:
    """What makes this run again: a shell command where there is one, or else a Python call."""
    config, seeds = run.config, run.seeds
    settings = {"model": config.model, "recipe": config.recipe} | departures(config)
    settings |= ({"compquant": True} if compquant else {}) | {"out": "runs/again"}
    settings |= {"vectors": run.pretrained["name"]} if run.pretrained else {}
    options = data["train"].options
    in_a_row = seeds == list(range(seeds[0], seeds[0] + len(seeds)))
    if in_a_row and "test" in data and all(each.files and each.options == options for each in data.values()):
        flags: dict[str, Any] = {part: ",".join(each.files) for part, each in data.items()}
        flags |= {"seeds": len(seeds), "first_seed": seeds[0]} | dict(options) | settings
        return shlex.join(["tensornli", "train", *(f"--{name}={value}" for name, value in flags.items())])
    arguments = [f"{part}={part}" for part in data] + [f"{k}={v!r}" for k, v in settings.items()]
    return f"tensornli.train({', '.join(arguments)}, seeds={seeds})"
