"""Running experiments, and setting their results beside the published ones."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import jax

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, as_paths, require_free
from tensornli.experiments.catalogue import COMPOSITION, EXPERIMENTS, require_experiments
from tensornli.experiments.runner import Runner
from tensornli.experiments.verdicts import judge
from tensornli.reporting.experiment_file import EXPERIMENT, write_experiment
from tensornli.reporting.report import report
from tensornli.settings.recipes import resolve_config
from tensornli.settings.seeds import seed_list
from tensornli.training.jax_settings import configure_jax


@explains_wrong_arguments
def reproduce(
    experiment: str | Sequence[str] = "main",
    *,
    out: PathLike | None = None,
    seeds: int | Iterable[int] | None = None,
    folds: int | None = None,
    data_dir: PathLike | None = None,
    vectors: PathLike | None = None,
    corpus: PathLike | Iterable[PathLike] | None = None,
    overwrite: bool = False,
    progress: bool = True,
    **settings: Any,
) -> dict[str, Any]:
    """Trains, measures and judges an experiment, and writes its report. The same call again resumes.

    Args:
        experiment: A name, or several. Several give `experiments`, and all of their `rows`.
        out: Holds a folder for each experiment, and the runs, which experiments share. Default: `runs`.
        seeds: Those of each fold, in place of the experiment's own number.
        folds: Use no more than this many folds.
        data_dir: A folder with the published files. Without it, the quantifier task is generated.
        vectors: A file of word vectors. Without it, the rows that need one are left out.
        corpus: The text or CoNLL-U files for `composition`. Default: those in the data's `corpus` folder.
        **settings: Fields of `Config`, in place of every row's own.
    """
    configure_jax()
    names = list(dict.fromkeys(experiment.split(",") if isinstance(experiment, str) else experiment))
    require_experiments(names or [""])
    if folds is not None and folds < 1:
        raise InputError(f"folds must be 1 or more, not {folds}")
    resolve_config(**settings)
    numbers = None if seeds is None else seed_list(seeds)
    runner = Runner(Path(out or "runs"), data_dir, vectors, numbers, folds, settings, overwrite, progress)
    if names == [COMPOSITION] and (changes := _changes(runner)):
        raise InputError(f"{COMPOSITION} trains no network, so it takes no --{next(iter(changes))}")
    for name in (each for each in names if each != COMPOSITION):
        if not vectors and all(row.vectors for row in EXPERIMENTS[name].rows):
            raise InputError(f"the experiment {name} needs --vectors=FILE, such as GloVe's")
        for row in EXPERIMENTS[name].rows:
            runner.folds_of(row)
    results = [
        _composition(runner, as_paths(corpus or ())) if name == COMPOSITION else _run(name, runner)
        for name in names
    ]
    if len(results) == 1:
        return results[0]
    return {"experiments": results, "rows": [row for each in results for row in each["rows"]]}


def _run(name: str, runner: Runner) -> dict[str, Any]:
    experiment, folder = EXPERIMENTS[name], runner.out / name
    possible = [row for row in experiment.rows if runner.vectors or not row.vectors]
    rows = [found for row in possible if (found := runner.row(row, experiment.paths(), folder))]
    if not rows:  # On another host than the first.
        return {"experiment": name, "rows": []}
    changes = _changes(runner)
    where = {"experiment": name, "out": runner.out} | (
        {"data_dir": runner.data_dir} if runner.data_dir else {}
    )
    notes = list(experiment.notes)
    if len(possible) < len(experiment.rows):
        notes.append("The rows with pretrained vectors were left out. Pass --vectors=FILE, such as GloVe's.")
    elif used := next((row["vectors"] for row in rows if row["vectors"]), None):
        where["vectors"], tokens = used["name"], used["coverage"]["train"]["tokens"]
        notes.append(
            f"The vectors have {used['dimensions']} dimensions, and cover {tokens:.1%} of the training text."
        )
    if not runner.data_dir and rows[0]["runs"][0]["fold"].startswith("generated"):
        notes.append("The data is generated. For the published files, pass --data_dir.")
    if changes:
        notes.append(f"Not as declared: {', '.join(f'{key} is {value}' for key, value in changes.items())}.")
    result = {
        "experiment": name,
        "title": experiment.title,
        "source": experiment.source and f"{experiment.paper}, {experiment.source}",
        "command": _command(where | changes),
        "notes": notes,
        "tables": {title: list(columns) for title, columns in experiment.tables.items()},
        "plotted": list(experiment.plotted),
        "pictured": list(experiment.pictured),
        "axis": experiment.axis,
        "rows": rows,
    } | judge(experiment, {row["name"]: row for row in rows})
    return _stored(runner, result | {"findings": experiment.findings(result) if experiment.findings else []})


def _composition(runner: Runner, corpus: list[PathLike]) -> dict[str, Any]:
    from tensornli.experiments.composition_runner import run_composition

    if jax.process_index():
        return {"experiment": COMPOSITION, "rows": []}
    require_free(runner.out / COMPOSITION / EXPERIMENT, overwrite=True)
    flags = {"experiment": COMPOSITION, "out": runner.out, "data_dir": runner.data_dir}
    flags |= {"corpus": ",".join(map(str, corpus)), "vectors": runner.vectors}
    result = run_composition(
        runner.out / COMPOSITION, corpus, runner.data_dir, runner.vectors, runner.overwrite, runner.progress
    )
    command = _command({name: value for name, value in flags.items() if value})
    return _stored(runner, {"experiment": COMPOSITION, "command": command} | result)


def _command(flags: dict[str, Any]) -> str:
    return shlex.join(["tensornli", "reproduce", *(f"--{name}={value}" for name, value in flags.items())])


def _stored(runner: Runner, result: dict[str, Any]) -> dict[str, Any]:
    write_experiment(folder := runner.out / result["experiment"], result)
    return result | {"out": str(runner.out), "report": str(report(folder))}


def _changes(runner: Runner) -> dict[str, Any]:
    """The user's departures from the experiment, as flags."""
    seeds = {"seeds": len(runner.seeds), "first_seed": runner.seeds[0] or None} if runner.seeds else {}
    every = seeds | {"folds": runner.folds} | dict(runner.settings)
    return {name: value for name, value in every.items() if value is not None}
