"""The whole way from files to results, as the command line and notebooks both call it."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from tensornli.analysis.evaluation import about, evaluate
from tensornli.config import configure, seed_list
from tensornli.data.pairs import Source, as_dataset
from tensornli.data.quantifiers import to_compquant
from tensornli.errors import DataWarning
from tensornli.files import PathLike, write_json
from tensornli.training.folder import FORMAT, RESULTS
from tensornli.training.run import Run, fit


def train(
    train: Source,
    test: Source | None = None,
    *,
    out: PathLike,
    valid: Source | None = None,
    seeds: int | Iterable[int] = 4,
    compquant: bool = False,
    watch: Mapping[str, Source] | None = None,
    overwrite: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Trains a model over seeds into the folder `out`. The same call again resumes, or just opens, the run.

    Args:
        train: A data set, a file, or a list of files; likewise `test` and `valid`.
        test: Scored once, at the end, into `results.json`.
        out: The run folder.
        valid: Stops each seed and picks its epoch. By default, 5% of the training pairs.
        seeds: How many, counting from 0, or which ones.
        compquant: Rewrite all the data with compositional determiners.
        watch: Named sets whose loss and accuracy go into each epoch's history. They steer nothing.
        overwrite: Start afresh, even if `out` holds a run.
        progress: Show a progress bar on standard error.
        **settings: `model`, `recipe`, and any other field of `Config`.
    """
    config, numbers = configure(**settings), seed_list(seeds)

    def read(sources: Mapping[str, Source | None]) -> dict[str, Any]:
        sets = {name: as_dataset(source) for name, source in sources.items() if source is not None}
        return {name: to_compquant(each) for name, each in sets.items()} if compquant else sets

    data = read({"train": train, "valid": valid, "test": test})
    run = fit(config, numbers, data, out, watch=read(watch or {}), overwrite=overwrite, progress=progress)
    if run.diverged and len(run.diverged) < len(run.seeds):
        lost = ", ".join(map(str, run.diverged))
        warnings.warn(
            f"{run.folder}: diverged, and left out of the means: seed {lost}", DataWarning, stacklevel=2
        )
    results = evaluate(run, data["test"]) if "test" in data else about(run)
    results |= {"parameters": run.parameters, "training": run.training(), "format": FORMAT}
    write_json(run.folder / RESULTS, results)
    return run
