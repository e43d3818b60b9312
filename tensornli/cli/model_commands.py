"""Commands about the models themselves: `models`, `gradcheck`, `check_model` and `check_device`."""

from types import SimpleNamespace

import tensornli
from tensornli.checks.backpropagation import FUNCTIONS
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result
from tensornli.cli.terminal_text import table
from tensornli.settings.model_table import MODELS
from tensornli.settings.recipes import RECIPES
from tensornli.settings.seeds import seed_list


def _models(given: SimpleNamespace) -> Result:
    return {"models": list(MODELS), "recipes": list(RECIPES)}


def _show_models(result: Result) -> str:
    models = [(name, *MODELS[name][:3]) for name in result["models"]]
    recipes = [(name, RECIPES[name].summary) for name in result["recipes"]]
    return "\n\n".join(
        [
            table(["model", "composition", "comparison", ""], models, left=4),
            table(["recipe", ""], recipes, left=2),
        ]
    )


def _gradcheck(given: SimpleNamespace) -> Result:
    settings, (seed,) = flags.settings(given), seed_list([given.seed])
    by_hand = [name for name, model in MODELS.items() if model.composition in FUNCTIONS]
    models = [settings.pop("model")] if "model" in settings else by_hand
    checks = [tensornli.gradcheck(model, seed, **settings) for model in models]
    return {"passed": all(check["passed"] for check in checks), "checks": checks}


def _show_gradcheck(result: Result) -> str:
    figures = ("largest_gradient", "jax_error", "finite_difference_error")
    rows = [
        (
            check["model"],
            row["parameter"],
            row["size"],
            *("-" if row[name] is None else f"{row[name]:.1e}" for name in figures),
        )
        for check in result["checks"]
        for row in check["rows"]
    ]
    header = [
        "model",
        "parameter",
        "size",
        "largest gradient",
        "jax.grad vs by hand",
        "vs differences",
    ]
    limits = result["checks"][0]["tolerances"]
    verdict = "passed" if result["passed"] else "FAILED"
    return (
        f"{table(header, rows, left=2)}\n\n{verdict}: in float64 on random trees, the largest errors must be "
        f"under {limits['jax_error']:.0e} and {limits['finite_difference_error']:.0e}"
    )


def _check_model(given: SimpleNamespace) -> Result:
    settings = flags.settings(given)
    models = [settings.pop("model")] if "model" in settings else list(MODELS)
    checks = [tensornli.check_model(model, **settings) for model in models]
    return {"passed": all(each["passed"] for each in checks), "models": checks}


def _show_check_model(result: Result) -> str:
    rows = [
        (
            model["model"],
            each["check"],
            f"{each['error']:.1e}",
            f"{each['limit']:g}",
            "passed" if each["passed"] else "FAILED",
        )
        for model in result["models"]
        for each in model["checks"]
    ]
    return table(["model", "check", "error", "limit", ""], rows, left=2)


def _check_device(given: SimpleNamespace) -> Result:
    return tensornli.check_device(given.max_seeds, given.seconds, **flags.settings(given))


def _show_check_device(result: Result) -> str:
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
    stopped = (
        f" Stopped before {result['stopped_before']:,} seeds; see --seconds."
        if result["stopped_before"]
        else ""
    )
    return "\n\n".join(
        [
            f"{result['devices']} x {result['kind']}: {'passed' if result['passed'] else 'FAILED'}",
            table(["check", "largest error", "limit"], checks),
            table(["seeds", "vmap width", "pairs a second", "seeds a second"], speeds, left=0),
            f"Timed over one epoch after compiling; a seed is {result['epochs']} epochs.{stopped}",
        ]
    )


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
LIST_MODELS = Command("models", "List the models and recipes.", "tensornli models", _models, _show_models)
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
