"""Commands about the models themselves: `models` and `gradcheck`."""

from types import SimpleNamespace

import tensornli
from tensornli.cli import flags
from tensornli.cli.command import Command, Result
from tensornli.cli.tables import table
from tensornli.config import MODELS, RECIPES, seed_list


def _models(given: SimpleNamespace) -> Result:
    return {"models": list(MODELS), "recipes": list(RECIPES)}


def _show_models(result: Result) -> str:
    models = [(name, *MODELS[name]) for name in result["models"]]
    recipes = [(name, RECIPES[name].summary) for name in result["recipes"]]
    return "\n\n".join(
        [
            table(["model", "composition", "comparison", "parent"], models, left=4),
            table(["recipe", ""], recipes, left=2),
        ]
    )


def _gradcheck(given: SimpleNamespace) -> Result:
    settings, (seed,) = flags.settings(given), seed_list([given.seed])
    models = [settings.pop("model")] if "model" in settings else list(MODELS)
    checks = [tensornli.gradcheck(model, seed, **settings) for model in models]
    return {"passed": all(check["passed"] for check in checks), "checks": checks}


def _show_gradcheck(result: Result) -> str:
    figures = ("largest_gradient", "jax_error", "finite_difference_error")
    rows = [
        (check["model"], row["parameter"], row["size"], *(f"{row[name]:.1e}" for name in figures))
        for check in result["checks"]
        for row in check["rows"]
    ]
    header = [
        "model",
        "parameter",
        "size",
        "largest gradient",
        "jax.grad vs by hand",
        "by hand vs differences",
    ]
    limits = result["checks"][0]["tolerances"]
    verdict = "passed" if result["passed"] else "FAILED"
    return (
        f"{table(header, rows, left=2)}\n\n{verdict}: in float64 on random trees, the largest errors must be "
        f"under {limits['jax_error']:.0e} and {limits['finite_difference_error']:.0e}"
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
