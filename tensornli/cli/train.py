"""Commands that train, list and check networks: `train`, `sweep`, `models`, `gradcheck` and `check_*`."""

from __future__ import annotations

import textwrap
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypedDict

import tensornli
from tensornli.cli import command
from tensornli.cli.command import Command, Flag, files
from tensornli.cli.text import baselines, coverage, interval, percent, scores, table, trained_as
from tensornli.errors import InputError, excerpt, plural
from tensornli.io.example_files import as_dataset
from tensornli.io.formats import Reading
from tensornli.settings.models import MODELS, DeclaredSettings, declared_settings
from tensornli.settings.recipes import RECIPES, resolve_config, seed_list, sweep_configs

if TYPE_CHECKING:  # `--help` should not wait for these imports.
    from tensornli.checks.device_check import DeviceCheck
    from tensornli.checks.gradcheck import GradientCheck
    from tensornli.checks.model_contract import ModelCheck
    from tensornli.runs.results import RunResults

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
    """Returns the arguments that `train` and `sweep` share, and joins any other hosts.

    Flags and files are checked before JAX loads, so that a mistake is reported at once.
    """
    from tensornli.runs.folder import spelling_to_resume

    settings, seeds = command.settings(given), command.seeds(given)
    resolve_config(**settings)
    reading = Reading(**command.options(given), spelling=spelling_to_resume(given.out, given.overwrite))
    paths = {"train": given.train, "valid": given.valid, "test": given.test}
    data = {part: as_dataset(files(path), reading, part=part) for part, path in paths.items() if path}
    command.connect(given)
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
    if result["recipe_for"]:
        parts[0] += f"\nThat recipe is the default for {result['recipe_for']}."
    if vectors := result["vectors"]:
        parts.append(coverage(vectors["name"], vectors["dimensions"], vectors["coverage"]))
    by_seed = (
        result["train_accuracy"]["per_seed"] if result["train_accuracy"] else [None] * len(result["seeds"])
    )
    header = ["seed", "status", "epochs", "best epoch", "train accuracy %", "valid accuracy %", "seconds"]
    rows = [
        (
            each["seed"],
            each["status"],
            each["epochs"],
            each["best_epoch"],
            percent(train_accuracy),
            percent(each["valid_accuracy"]),
            f"{each['seconds']:.1f}",
        )
        for each, train_accuracy in zip(result["training"], by_seed, strict=True)
    ]
    parts += [
        table(header, rows, left=2),
        f"On {plural(result['examples'], 'test example')}:",
        scores(result),
        baselines(result["baselines"]),
        *(textwrap.fill(f"Note: {each['text']}", 110, break_on_hyphens=False) for each in result["advice"]),
    ]
    return "\n\n".join(parts)


def _sweep(given: SimpleNamespace) -> SweepResult:
    over = _parse_over(given.over)
    sweep_configs(resolve_config(**command.settings(given)), over)  # Refuses a bad value before JAX loads.
    arguments = _arguments(given)
    rows: list[SweepRow] = [
        {"point": {name: getattr(run.config, name) for name in over}, "run": run.name, **run.results()}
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
        "train accuracy %": [interval(row["train_accuracy"]) for row in rows],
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
    command.SEEDS,
    command.FIRST_SEED,
    command.COMPQUANT,
    command.OVERWRITE,
    command.QUIET,
    command.VECTORS,
    *command.setting_flags(),
    *command.READING,
    *command.HOSTS,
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


class ModelList(TypedDict):
    """The names of the models and recipes, and the settings that only some runs read."""

    models: list[str]
    recipes: list[str]
    settings: DeclaredSettings


class GradientChecks(TypedDict):
    """`gradcheck` of one model or of several."""

    passed: bool
    checks: list[GradientCheck]


class ModelChecks(TypedDict):
    """`check_model` of one model or of all."""

    passed: bool
    models: list[ModelCheck]


def _models(given: SimpleNamespace) -> ModelList:
    return {"models": list(MODELS), "recipes": list(RECIPES), "settings": declared_settings()}


def _show_models(result: ModelList) -> str:
    models = [MODELS[name] for name in result["models"]]
    functions = [(model.name, model.composition, model.comparison, model.summary) for model in models]
    recipes = [(name, RECIPES[name].summary) for name in result["recipes"]]
    declared = result["settings"]
    return "\n\n".join(
        [
            table(["model", "composition", "comparison", ""], functions, left=4),
            table(["recipe", ""], recipes, left=2),
            "These settings apply only if a run's model, comparison or optimizer reads them.",
            _table_of_settings("model", declared["models"]),
            _table_of_settings("comparison", declared["comparisons"]),
            _table_of_settings("optimizer", declared["optimizers"]),
        ]
    )


def _table_of_settings(part: str, settings: dict[str, list[str]]) -> str:
    rows = [(name, ", ".join(read) or "-") for name, read in settings.items()]
    return table([part, "reads"], rows, left=2)


def _gradcheck(given: SimpleNamespace) -> GradientChecks:
    from tensornli.core.backpropagation import FUNCTIONS

    settings, (seed,) = command.settings(given), seed_list([given.seed])
    by_hand = [name for name, model in MODELS.items() if model.composition in FUNCTIONS]
    models = [settings.pop("model")] if "model" in settings else by_hand
    checks = [tensornli.gradcheck(model, seed, **settings) for model in models]
    return {"passed": all(check["passed"] for check in checks), "checks": checks}


def _show_gradcheck(result: GradientChecks) -> str:
    header = ["model", "parameter", "size", "largest gradient", "jax.grad vs by hand", "vs differences"]
    rows = [
        (
            check["model"],
            row["parameter"],
            row["size"],
            f"{row['largest_gradient']:.1e}",
            "-" if row["jax_error"] is None else f"{row['jax_error']:.1e}",
            f"{row['finite_difference_error']:.1e}",
        )
        for check in result["checks"]
        for row in check["rows"]
    ]
    limits = result["checks"][0]["tolerances"]
    return (
        f"{table(header, rows, left=2)}\n\n{_verdict(result['passed'])}: in float64 on random trees, the "
        f"largest errors must be under {limits['jax_error']:.0e} and {limits['finite_difference_error']:.0e}"
    )


def _check_model(given: SimpleNamespace) -> ModelChecks:
    settings = command.settings(given)
    models = [settings.pop("model")] if "model" in settings else list(MODELS)
    checks = [tensornli.check_model(model, **settings) for model in models]
    return {"passed": all(each["passed"] for each in checks), "models": checks}


def _show_check_model(result: ModelChecks) -> str:
    rows = [
        (
            model["model"],
            each["check"],
            f"{each['error']:.1e}",
            f"{each['limit']:g}",
            _verdict(each["passed"]),
        )
        for model in result["models"]
        for each in model["checks"]
    ]
    return table(["model", "check", "error", "limit", ""], rows, left=2)


def _check_device(given: SimpleNamespace) -> DeviceCheck:
    return tensornli.check_device(given.max_seeds, given.seconds, **command.settings(given))


def _show_check_device(result: DeviceCheck) -> str:
    checks = [(each["check"], f"{each['error']:.1e}", f"{each['limit']:.0e}") for each in result["checks"]]
    speeds = [
        (
            f"{each['seeds']:,}",
            each["vmap_width"],
            f"{each['pairs_per_second']:,.0f}",
            f"{each['seeds_per_second']:.3f}",
        )
        for each in result["speed"]
    ]
    note = f"Timed over one epoch after compiling; a seed is {result['epochs']} epochs."
    if result["stopped_before"]:
        note += f" Stopped before {result['stopped_before']:,} seeds; see --seconds."
    return "\n\n".join(
        [
            f"{result['devices']} x {result['kind']}: {_verdict(result['passed'])}",
            table(["check", "largest error", "limit"], checks),
            table(["seeds", "vmap width", "pairs a second", "seeds a second"], speeds, left=0),
            note,
        ]
    )


def _verdict(passed: bool) -> str:
    return "passed" if passed else "FAILED"


CHECK_MODEL = Command(
    "check_model",
    "Hold a model, or every model, to the contract: shapes, padding, gradients, fitting and saving.",
    "tensornli check_model --model=treelstm",
    _check_model,
    _show_check_model,
    command.setting_flags("model", "comparison", "senses", "bracket_tokens"),
)
CHECK_DEVICE = Command(
    "check_device",
    "Check this accelerator's gradients, its agreement with the CPU, and its speed.",
    "tensornli check_device --max_seeds=256",
    _check_device,
    _show_check_device,
    [
        Flag("max_seeds", int, "Time 1, 4, 16, ... seeds, up to this many.", 1024),
        Flag("seconds", float, "Leave out the sizes that are expected to take longer than this.", 120.0),
        *command.setting_flags("model", "recipe", "word_dim", "compare_dim", "vmap_width"),
    ],
)
LIST_MODELS = Command(
    "models",
    "List the models and recipes, and the settings that each model reads.",
    "tensornli models",
    _models,
    _show_models,
)
GRADCHECK = Command(
    "gradcheck",
    "Compare jax.grad with hand-written backpropagation, for one model or all.",
    "tensornli gradcheck --model=trntn",
    _gradcheck,
    _show_gradcheck,
    [
        *command.setting_flags("model", "composition", "comparison", "word_dim", "compare_dim"),
        *command.setting_flags(
            "activation", "compare_activation", "split_activation", "layer_norm", "l2", "scale_l2"
        ),
        command.SEED,
    ],
)
