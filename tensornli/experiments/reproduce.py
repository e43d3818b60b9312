"""Running an experiment, and setting its results beside the published ones."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tensornli.analysis.evaluation import evaluate
from tensornli.analysis.probing import probe
from tensornli.config import seed_list
from tensornli.data.examples import Dataset
from tensornli.data.pairs import read_pairs
from tensornli.data.tasks.generate import generate
from tensornli.errors import InputError, unknown
from tensornli.experiments.catalogue import EXPERIMENTS
from tensornli.files import PathLike, write_json
from tensornli.training.folder import FORMAT
from tensornli.workflow import train


def reproduce(
    experiment: str = "main",
    *,
    out: PathLike | None = None,
    seeds: int | Iterable[int] = 4,
    data_dir: PathLike | None = None,
    overwrite: bool = False,
    progress: bool = True,
    **settings: Any,
) -> dict[str, Any]:
    """Trains and probes each model of an experiment, in a run folder of its own under `out`.

    The task is generated, unless `data_dir` holds the published fold f1. `settings` go to `train`.
    """
    if experiment not in EXPERIMENTS:
        raise unknown("experiment", experiment, EXPERIMENTS)
    chosen, numbers = EXPERIMENTS[experiment], seed_list(seeds)
    fold = "f1" if data_dir else "generated"
    folder = Path(out or f"runs/{experiment}-{fold}")
    train_set, test_set = read_fold(data_dir, fold) if data_dir else generate().values()
    rows = []
    for row in chosen.rows:
        own: dict[str, Any] = {"model": row.model, "word_dim": row.word_dim, "compare_dim": row.compare_dim}
        run = train(
            train_set,
            test_set,
            out=folder / row.model,
            seeds=numbers,
            compquant=chosen.compquant,
            overwrite=overwrite,
            progress=progress,
            **own | settings,
        )
        if run is None:  # On another host than the first.
            continue
        rows.append(
            {
                "name": row.name,
                "run": str(run.folder),
                "recipe": run.config.recipe,
                "parameters": run.parameters,
            }
            | evaluate(run, test_set)
            | {"de_morgan": probe(run), "published": {"accuracy": row.accuracy, "de_morgan": row.de_morgan}}
        )
    result = {
        "experiment": experiment,
        "source": chosen.source,
        "fold": fold,
        "out": str(folder),
        "rows": rows,
    }
    if rows:
        write_json(folder / "experiment.json", result | {"format": FORMAT})
    return result


def read_fold(data_dir: PathLike, fold: str) -> tuple[Dataset, Dataset]:
    """A published fold of the quantifier task, from `data_dir/quantifiers` or `data_dir` itself."""
    for folder in (Path(data_dir) / "quantifiers", Path(data_dir)):
        if (folder / f"{fold}_train.txt").exists():
            return read_pairs(folder / f"{fold}_train.txt"), read_pairs(folder / f"{fold}_test.txt")
    raise InputError(
        f"{Path(data_dir) / 'quantifiers' / f'{fold}_train.txt'}: no such file; "
        "--data_dir or TENSORNLI_DATA must name a folder with the published files"
    )
