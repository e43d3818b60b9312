"""Commands about the models themselves: `models`, `gradcheck`, `check_model` and `check_device`."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, TypedDict

import tensornli
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag
from tensornli.cli.terminal_text import table
from tensornli.settings.applicability import DeclaredSettings, declared_settings
from tensornli.settings.model_table import MODELS
from tensornli.settings.recipes import RECIPES
from tensornli.settings.seeds import seed_list

if TYPE_CHECKING:
    from tensornli.checks.device_check import DeviceCheck
    from tensornli.checks.gradcheck import GradientCheck
    from tensornli.checks.model_contract import ModelCheck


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
    from tensornli.checks.backpropagation import FUNCTIONS  # It loads jaxtyping, which `--help` does without.

    settings, (seed,) = flags.settings(given), seed_list([given.seed])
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
    settings = flags.settings(given)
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
    return tensornli.check_device(given.max_seeds, given.seconds, **flags.settings(given))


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
    flags.setting_flags("model", "comparison", "senses", "bracket_tokens"),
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
        *flags.setting_flags("model", "recipe", "word_dim", "compare_dim", "vmap_width"),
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
        *flags.setting_flags("model", "composition", "comparison", "word_dim", "compare_dim"),
        *flags.setting_flags("activation", "compare_activation", "split_activation", "l2", "scale_l2"),
        flags.SEED,
    ],
)
