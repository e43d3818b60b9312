"""The named recipes, and `configure`, which fills a `Config` from one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import unknown
from tensornli.settings.applicability import part_that_ignores, unread_settings
from tensornli.settings.config import Config
from tensornli.settings.fields import require_known, warn_of_unread
from tensornli.settings.model_table import MODELS, models_by_function
from tensornli.settings.optimizer_table import OPTIMIZERS


@dataclass(frozen=True)
class Recipe:
    """Settings for every model, and changes to them for particular composition functions."""

    summary: str
    settings: dict[str, Any]
    by_composition: dict[str, dict[str, Any]] = field(default_factory=dict)


# Tuned on the published `dev` fold, by accuracy alone; docs/training.md lists what was tried.
RECIPES = {
    "fast": Recipe(
        "Adam with warm-up and cosine decay, large batches, split activation",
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
    "text": Recipe(
        "for natural language, where it is the default: a low rate, dropout, and unknown words",
        {
            "optimizer": "adam",
            "schedule": "cosine",
            "learning_rate": 0.01,
            "batch_size": 64,
            "l2": 1e-3,
            "embedding_scale": 0.1,
            "dropout": 0.1,
            "word_dropout": 0.25,
            "lowercase": True,
            "max_epochs": 15,
        },
    ),
}

# Each recipe as earlier releases had it. A run folder that was made under one of these goes on under it.
_EARLIER_RECIPES = {
    "fast": [
        replace(
            RECIPES["fast"],
            by_composition={"tensor": {"l2": 2e-4, "max_epochs": 30}, "tucker": {"rank": 12}},
        )
    ],
}


@explains_wrong_arguments
def configure(model: str = "trntn", recipe: str = "fast", **settings: Any) -> Config:
    """Gives a recipe's settings for a model, with any of them replaced.

    A setting that neither the model, its comparison nor the optimizer reads gets a `DataWarning`, and
    keeps the recipe's value.

    Args:
        model: A name that `tensornli models` lists, or one given to `register_model`.
        recipe: `fast`, `thesis`, `bowman` or `text`.
        **settings: Any other field of `Config`.

    Returns:
        Every setting of the run.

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
    """Gives what `configure` gives, and never warns: for checking flags early, or naming a run."""
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    if recipe not in RECIPES:
        raise unknown("recipe", recipe, RECIPES)
    # Filling it in with every setting first also refuses a bad value of one that does not apply.
    unread = unread_settings(_fill(RECIPES[recipe], model, recipe, settings))
    read = {name: value for name, value in settings.items() if name not in unread}
    return _fill(RECIPES[recipe], model, recipe, read)


def earlier_configs(model: str = "trntn", recipe: str = "fast", **settings: Any) -> list[Config]:
    """Lists what earlier releases made of these arguments, so that their run folders can be recognised.

    They had earlier forms of some recipes, and they stored a setting even if it did not apply. The list's
    length depends on the recipe alone, and an entry may equal what `configure` gives.
    """
    editions = [RECIPES[recipe], *_EARLIER_RECIPES.get(recipe, ())]
    return [_fill(edition, model, recipe, settings) for edition in editions]


def departures(config: Config) -> dict[str, Any]:
    """Finds the settings in which a config departs from its recipe, for its model.

    Args:
        config: Any config.

    Returns:
        The fewest settings that `configure` needs, besides the model and the recipe, to give `config`.

    Examples:
        >>> departures(configure("trnn", composition="tensor", l2=0.5, word_dim=25))
        {'composition': 'tensor', 'l2': 0.5}
    """
    found: dict[str, Any] = {}
    # The composition and the optimizer change what a recipe gives for the rest, so they go first.
    for names in (("composition", "optimizer"), [each.name for each in fields(Config)]):
        usual = resolve_config(config.model, config.recipe, **found)
        found |= {
            name: getattr(config, name) for name in names if getattr(config, name) != getattr(usual, name)
        }
    return found


def _fill(edition: Recipe, model: str, recipe: str, settings: Mapping[str, Any]) -> Config:
    """Makes a config of all the settings, and takes the rest from this edition of the recipe."""
    require_known(Config, settings)
    functions = {
        role: _function_name(role, settings.get(role, getattr(MODELS[model], role)))
        for role in ("composition", "comparison")
    }
    tuned = edition.settings | edition.by_composition.get(functions["composition"], {})
    optimizer = settings.get("optimizer", tuned["optimizer"])
    if optimizer != tuned["optimizer"] and optimizer in OPTIMIZERS:  # The recipe's rate suits only its own.
        tuned["learning_rate"] = OPTIMIZERS[optimizer].usual_rate
    return Config(model=model, recipe=recipe, **{**tuned, **settings, **functions})


def _function_name(role: str, name: str) -> str:
    """A model's name stands for its function, as `trnn` does for `matrix`."""
    function = MODELS[name].composition if name in MODELS else name
    if function not in (known := models_by_function()):
        raise unknown(role, name, sorted(known))
    return function
