"""From what a user asks for to what is trained: recipes and `configure`, a sweep's points, and seeds."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from tensornli.errors import InputError, unknown
from tensornli.settings.config import (
    BUILT_IN_OPTIMIZERS,
    OPTIMIZERS,
    SWEPT,
    UNNAMED,
    Config,
    require_known,
    warn_of_unread,
)
from tensornli.settings.models import MODELS, models_by_function, part_that_ignores, unread_settings

_MAX_SEEDS = 100_000


@dataclass(frozen=True)
class Recipe:
    """Settings for every model, and changes to them for particular composition functions."""

    summary: str
    settings: dict[str, Any]
    by_composition: dict[str, dict[str, Any]] = field(default_factory=dict)


_ADAM: dict[str, Any] = {"optimizer": "adam", "schedule": "cosine", "learning_rate": 0.01}
_TEXT = _ADAM | {
    "batch_size": 64,
    "l2": 1e-3,
    "embedding_scale": 0.1,
    "dropout": 0.1,
    "word_dropout": 0.25,
    "lowercase": True,
    "max_epochs": 15,
}
_AS_A_SUM = {"identity_scale": 1.0, "init_scale": 0.02, "tensor_scale": 0.0}  # A node starts near f(x + y).

# Tuned on validation data, by accuracy alone; docs/training.md lists what was tried.
RECIPES = {
    "fast": Recipe(
        "for shallow trees over a closed vocabulary: Adam, large batches, split activation",
        {
            "optimizer": "adam",
            "schedule": "cosine",
            "learning_rate": 0.03,
            "batch_size": 0,
            "l2": 1e-4,
            "split_activation": True,
            "max_epochs": 40,
            "patience": 30,
        },
        {"tensor": {"l2": 2e-4, "max_epochs": 30, "group_size": 16}, "tucker": {"rank": 12}},
    ),
    "thesis": Recipe(
        "the thesis's eq. 4.10 (RMSProp), batches of 32, joint activation",
        {"optimizer": "rmsprop", "learning_rate": 0.001, "l2": 3e-4, "max_epochs": 200, "patience": 40},
        {"tensor": {"learning_rate": 0.003, "l2": 1e-4}},
    ),
    "bowman": Recipe(
        "Zeiler's AdaDelta, batches of 32, split activation, small initial weights",
        {
            "optimizer": "adadelta",
            "learning_rate": 1.0,
            "l2": 1e-4,
            "split_activation": True,
            "init_scale": 0.05,
            "embedding_scale": 0.01,
            "max_epochs": 200,
            "patience": 40,
        },
        {"tensor": {"l2": 3e-4}},
    ),
    "deep": Recipe(
        "for deep trees over a few symbols: a pointwise comparison, and a slow, normalised tensor",
        _ADAM | {"batch_size": 128, "l2": 2e-5, "comparison": "pml", "compare_dim": 128, "max_epochs": 30},
        {
            "tensor": {"layer_norm": 0.25, "tensor_rate": 0.3},
            "matrix": {"learning_rate": 0.003},
            "lstm": {"embedding_scale": 1.5, "clip_norm": 1.0},
        },
    ),
    "fragment": Recipe(
        "for deep trees over a closed vocabulary: distance, and a normalised tensor that starts as a sum",
        _ADAM
        | {"batch_size": 128, "l2": 5e-4, "comparison": "distance", "lowercase": True, "max_epochs": 40},
        dict.fromkeys(("matrix", "tensor"), _AS_A_SUM | {"identity_scale": 8.0, "layer_norm": 0.5}),
    ),
    "pairs": Recipe(
        "for pairs in natural language: `text` with distance, and a slow tensor that starts as a sum",
        _TEXT | {"comparison": "distance"},
        dict.fromkeys(
            ("sum", "matrix", "tensor"), _AS_A_SUM | {"tensor_rate": 0.1, "l2": 3e-3, "dropout": 0.0}
        ),
    ),
    "text": Recipe("for single sentences in natural language: dropout, and unknown words", _TEXT),
}


def configure(model: str = "trntn", recipe: str = "fast", **settings: Any) -> Config:
    """Returns a recipe's settings for a model, with any of them replaced.

    A setting that neither the model, its comparison nor the optimizer reads gets a `DataWarning`, and
    keeps the recipe's value.

    Args:
        model: A name that `tensornli models` lists, or one given to `register_model`.
        recipe: `fast`, `deep`, `fragment`, `pairs`, `text`, `thesis` or `bowman`.
        **settings: Any other field of `Config`.

    Examples:
        >>> config = configure("trnn", "bowman", word_dim=30, comparison="tensor")
        >>> config.composition, config.comparison, config.optimizer
        ('matrix', 'tensor', 'adadelta')
    """
    config = resolve_config(model, recipe, **settings)
    for name in unread_settings(config):
        if name in settings:
            warn_of_unread(name, part_that_ignores(name, config))
    return config


def resolve_config(model: str = "trntn", recipe: str = "fast", **settings: Any) -> Config:
    """`configure` without its warnings, for checking flags early or naming a run."""
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    if recipe not in RECIPES:
        raise unknown("recipe", recipe, RECIPES)
    # Filling it in with every setting first also refuses a bad value of one that does not apply.
    unread = unread_settings(_fill(model, recipe, settings))
    read = {name: value for name, value in settings.items() if name not in unread}
    return _fill(model, recipe, read)


def departures(config: Config) -> dict[str, Any]:
    """The fewest settings that `configure` needs to return `config`, besides the model and the recipe.

    They come in the order of the fields, which thereby reaches the names of a study's run folders.

    >>> departures(configure("trnn", composition="tensor", l2=0.5, word_dim=25))
    {'composition': 'tensor', 'l2': 0.5}
    """
    found: dict[str, Any] = {}
    first, every = ("composition", "optimizer"), [each.name for each in fields(Config)]
    for names in (
        first,
        ("schedule", "max_epochs"),
        every,
    ):  # The earlier ones change the recipe's other values.
        usual = resolve_config(config.model, config.recipe, **found)
        found |= {
            name: getattr(config, name) for name in names if getattr(config, name) != getattr(usual, name)
        }
    return {name: found[name] for name in (*first, *every) if name in found}


def _fill(model: str, recipe: str, settings: Mapping[str, Any]) -> Config:
    """A config with these settings, and the recipe's for the rest."""
    require_known(Config, settings)
    chosen = RECIPES[recipe].settings | dict(settings)
    functions = {
        role: _function_name(role, chosen.get(role, getattr(MODELS[model], role)))
        for role in ("composition", "comparison")
    }
    tuned_as = models_by_function()[functions["composition"]].tuned_as
    tuned = RECIPES[recipe].settings | RECIPES[recipe].by_composition.get(tuned_as, {})
    optimizer = _optimizer_name(settings.get("optimizer", tuned["optimizer"]))
    if optimizer not in BUILT_IN_OPTIMIZERS:
        tuned |= {"learning_rate": 1.0, "schedule": "constant"}
    elif optimizer != tuned["optimizer"]:  # The recipe's rate suits only its own.
        tuned["learning_rate"] = OPTIMIZERS[optimizer].usual_rate
    given = {**settings, **functions, "model": model, "recipe": recipe, "optimizer": optimizer}
    config = Config(**tuned | given)
    if config.schedule == "cosine" and (longer := config.scalars().max_epochs / tuned["max_epochs"]) > 2:
        # So long near the peak rate, a tensor collapses, and patience would stop it before the rate falls.
        tuned |= {"learning_rate": float(f"{tuned['learning_rate'] / longer**0.5:.2g}"), "patience": 0}
        config = Config(**tuned | given)
    return config


def _optimizer_name(optimizer: Any) -> str:
    if is_transformation(optimizer):
        return UNNAMED
    if not isinstance(optimizer, str):
        raise InputError(
            f"optimizer must be a name or an optax transformation, like optax.adam(0.01), not {optimizer!r}"
        )
    if optimizer not in (*OPTIMIZERS, UNNAMED):
        raise unknown("optimizer", optimizer, OPTIMIZERS)
    return optimizer


def is_transformation(optimizer: Any) -> bool:
    """Whether this is what optax calls a `GradientTransformation`."""
    return hasattr(optimizer, "init") and hasattr(optimizer, "update")


def _function_name(role: str, name: str) -> str:
    """A model's name stands for its function, as `trnn` does for `matrix`."""
    function = MODELS[name].composition if name in MODELS else name
    if function not in (known := models_by_function()):
        raise unknown(role, name, sorted(known))
    return function


def sweep_configs(config: Config, over: Mapping[str, Sequence[float]]) -> dict[str, Config]:
    """A config for every combination of the values in `over`, by the name of its run folder.

    >>> list(sweep_configs(configure("trnn"), {"l2": [0.1, 0.2], "learning_rate": [0.01]}))
    ['l2=0.1_learning_rate=0.01', 'l2=0.2_learning_rate=0.01']
    """
    for name in over:
        if name not in SWEPT:
            raise unknown("setting to sweep", name, SWEPT)
    points: list[dict[str, Any]] = [
        dict(zip(over, values, strict=True)) for values in itertools.product(*over.values())
    ]
    if "learning_rate" in unread_settings(config) and any(x != 1 for x in over.get("learning_rate", ())):
        raise InputError("your own optimizer brings its rate, so learning_rate cannot be varied")
    if not over or not points:
        raise InputError("a sweep needs a setting and at least one value, as in l2=1e-4,3e-4")
    configs = [replace(config, **point) for point in points]
    return {"_".join(f"{name}={getattr(each, name)}" for name in over): each for each in configs}


def seed_list(seeds: int | Iterable[int]) -> list[int]:
    """The seeds' numbers, from a count or from the numbers themselves.

    >>> seed_list(3), seed_list(range(5, 7))
    ([0, 1, 2], [5, 6])
    """
    chosen = seeds if isinstance(seeds, Iterable) else range(seeds)
    numbers = [operator.index(seed) for seed in itertools.islice(chosen, _MAX_SEEDS + 1)]
    if not 1 <= len(numbers) <= _MAX_SEEDS:
        raise InputError(f"seeds must number from 1 to {_MAX_SEEDS:,}")
    if len(set(numbers)) < len(numbers) or not all(0 <= seed < 2**32 for seed in numbers):
        raise InputError(f"seeds must be distinct numbers from 0 to {2**32 - 1}")
    return numbers
