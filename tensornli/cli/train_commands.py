"""Commands that train: `train` and `sweep`."""

from types import SimpleNamespace
from typing import Any, TypedDict

import tensornli
from tensornli.base.errors import InputError, excerpt
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, files
from tensornli.cli.result_text import baselines, coverage, interval, scores, trained_as
from tensornli.cli.terminal_text import percent, table
from tensornli.data.example_files import as_dataset
from tensornli.data.formats.options import Reading
from tensornli.settings.recipes import resolve_config
from tensornli.settings.sweeps import sweep_points
from tensornli.training.results import RunResults


class TrainResult(RunResults):
    """The run's stored results, and its folder."""

    out: str


class SweepRow(RunResults):
    """One run's stored results, with its swept values under `point` and its folder under `run`."""

    point: dict[str, float]
    run: str


class SweepResult(TypedDict, total=False):
    """A row for each point. Of several hosts, only the first has any."""

    rows: list[SweepRow]


def _arguments(given: SimpleNamespace) -> dict[str, Any]:
    """Gives the arguments that `train` and `sweep` share, and joins any other hosts.

    Flags and files are checked before JAX loads, so that a slip is answered at once.
    """
    settings, seeds = flags.settings(given), flags.seeds(given)
    resolve_config(**settings)
    reading = Reading(**flags.options(given))
    paths = {"train": given.train, "valid": given.valid, "test": given.test}
    data = {part: as_dataset(files(path), reading, part=part) for part, path in paths.items() if path}
    flags.connect(given)
    return {
        **data,
        "out": given.out,
        "seeds": seeds,
        "vectors": given.vectors,
        "encoding": given.encoding,
        "compquant": given.compquant,
        "overwrite": given.overwrite,
        "progress": not given.quiet,
        **settings,
    }


def _train(given: SimpleNamespace) -> TrainResult | None:
    arguments = _arguments(given)  # Before `tensornli.train` is looked up, which loads JAX.
    run = tensornli.train(**arguments)
    if run is None:
        return None
    result: TrainResult = {**run.results(), "out": given.out}
    return result


def _show_train(result: TrainResult) -> str:
    parts = [
        f"{trained_as(result)}, {result['parameters']:,} parameters, recipe {result['recipe']}, "
        f"saved in {result['out']}"
    ]
    if vectors := result["vectors"]:
        parts.append(coverage(vectors["name"], vectors["dimensions"], vectors["coverage"]))
    header = ["seed", "status", "epochs", "best epoch", "valid accuracy %", "seconds"]
    rows = [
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
    parts += [
        table(header, rows, left=2),
        f"On {plural(result['examples'], 'test example')}:",
        scores(result),
        baselines(result["baselines"]),
    ]
    return "\n\n".join(parts)


def _sweep(given: SimpleNamespace) -> SweepResult:
    over = _parse_over(given.over)
    sweep_points(over, **flags.settings(given))  # This refuses a bad value before JAX loads.
    arguments = _arguments(given)
    rows: list[SweepRow] = [
        {"point": {name: getattr(run.config, name) for name in over}, "run": str(run.folder), **run.results()}
        for run in tensornli.sweep(over=over, **arguments)
    ]
    return {"rows": rows} if rows else {}


def _parse_over(text: str) -> dict[str, list[float]]:
    """Reads the values of each setting. Those of one that is named twice are joined."""
    over: dict[str, list[float]] = {}
    for part in text.split():
        name, _, values = part.partition("=")
        try:
            over.setdefault(name, []).extend(float(value) for value in values.split(","))
        except ValueError:
            raise InputError(f"--over: cannot read {excerpt(part)}; write it as l2=1e-4,3e-4") from None
    return over


def _show_sweep(result: SweepResult) -> str:
    rows = result["rows"]
    columns: dict[str, list[object]] = {
        "run": [row["run"] for row in rows],
        "diverged": [len(row["diverged"]) for row in rows],
        "valid accuracy %": [interval(row["valid_accuracy"]) for row in rows],
    }
    if any("accuracy" in row for row in rows):
        columns["test accuracy %"] = [interval(row.get("accuracy")) for row in rows]
    return f"{table(list(columns), zip(*columns.values(), strict=True))}\n\nChoose by validation accuracy."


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
