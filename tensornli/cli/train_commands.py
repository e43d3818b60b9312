"""Commands that train: `train` and `sweep`."""

from types import SimpleNamespace
from typing import Any

import tensornli
from tensornli.base.errors import InputError, excerpt
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result, files
from tensornli.cli.terminal_text import (
    baselines,
    coverage,
    interval,
    percent,
    scores,
    table,
    trained_as,
)
from tensornli.data.example_files import as_dataset
from tensornli.data.formats.options import Reading
from tensornli.settings.recipes import resolve_config
from tensornli.settings.sweeps import sweep_points


def _arguments(given: SimpleNamespace) -> dict[str, Any]:
    """Flags and files are checked before JAX loads, so that a slip is answered at once."""
    settings, seeds = flags.settings(given), flags.seeds(given)
    resolve_config(**settings)
    reading, names = (
        Reading(**flags.options(given)),
        {part: getattr(given, part) for part in ("train", "valid", "test")},
    )
    data = {part: as_dataset(files(name), reading, part=part) for part, name in names.items() if name}
    flags.connect(given)
    options = {"compquant": given.compquant, "overwrite": given.overwrite, "progress": not given.quiet}
    return data | {"out": given.out, "seeds": seeds, "vectors": given.vectors} | options | settings


def _train(given: SimpleNamespace) -> Result:
    arguments = _arguments(given)
    run = tensornli.train(**arguments)
    return run.results() | {"out": given.out} if run else {}


def _sweep(given: SimpleNamespace) -> Result:
    over = {}
    for part in given.over.split():
        name, _, values = part.partition("=")
        try:
            over[name] = [float(value) for value in values.split(",")]
        except ValueError:
            raise InputError(f"--over: cannot read {excerpt(part)}; write it as l2=1e-4,3e-4") from None
    sweep_points(over, **flags.settings(given))
    arguments, rows = _arguments(given), []
    for run in tensornli.sweep(over=over, **arguments):
        point = {name: getattr(run.config, name) for name in over}
        rows.append({"point": point, "run": str(run.folder)} | run.results())
    return {"rows": rows} if rows else {}


def _show_sweep(result: Result) -> str:
    keys = [key for key in ("valid_accuracy", "accuracy") if any(key in row for row in result["rows"])]
    rows = [
        (row["run"], len(row["diverged"]), *(interval(row.get(key)) for key in keys))
        for row in result["rows"]
    ]
    header = ["run", "diverged", "valid accuracy %", "test accuracy %"][: 2 + len(keys)]
    return f"{table(header, rows)}\n\nChoose by validation accuracy."


def _show_train(result: Result) -> str:
    training = [
        (
            each["seed"],
            each["status"],
            each["epochs"],
            each["best_epoch"],
            percent(each["valid_accuracy"]),
            f"{each['seconds']:.1f}",
        )
        for each in result["training"]
    ]
    return "\n\n".join(
        [
            f"{trained_as(result)}, {result['parameters']:,} parameters, recipe {result['recipe']}, "
            f"saved in {result['out']}",
            *([coverage(result["vectors"])] if result["vectors"] else []),
            table(
                ["seed", "status", "epochs", "best epoch", "valid accuracy %", "seconds"], training, left=2
            ),
            f"On {plural(result['examples'], 'test example')}:",
            scores(result),
            baselines(result["baselines"]),
        ]
    )


_TEST = Flag("test", str, "Test examples, scored once at the end.", hint="FILE")
_TRAINING = [
    Flag("train", str, "Training examples; several files go between commas.", hint="FILE", required=True),
    Flag("out", str, "The run folder.", hint="DIR", required=True),
    Flag("valid", str, "Examples for early stopping. Default: 5% of the training set.", hint="FILE"),
    flags.SEEDS,
    flags.FIRST_SEED,
    flags.COMPQUANT,
    flags.OVERWRITE,
    flags.QUIET,
    flags.VECTORS,
    *flags.setting_flags(),
    *flags.READING,
    *flags.HOSTS,
]
TRAIN = Command(
    "train",
    "Train a model over many seeds, and test it. Repeat the command to resume.",
    "tensornli train --train=data/train.tsv --test=data/test.tsv --model=trntn --out=runs/trntn",
    _train,
    _show_train,
    [_TEST._replace(required=True), *_TRAINING],
)
SWEEP = Command(
    "sweep",
    "Train at every combination of some rates and penalties, as one program.",
    'tensornli sweep --train=data/train.tsv --over="l2=1e-4,3e-4 learning_rate=0.01,0.03" --out=runs/sweep',
    _sweep,
    _show_sweep,
    [
        Flag(
            "over",
            str,
            "Values of learning_rate, l2 or l1, with spaces between settings.",
            hint="VALUES",
            required=True,
        ),
        _TEST,
        *_TRAINING,
    ],
)
