"""The named recipes, and `configure`, which fills a `Config` from one."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import unknown
from tensornli.settings.config import Config
from tensornli.settings.fields import require_known
from tensornli.settings.model_table import MODELS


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

# A recipe's rate suits its own optimizer. Another optimizer starts from its usual rate instead.
_USUAL_RATES = {"adagrad": 0.05, "adadelta": 1.0, "rmsprop": 0.001, "sgd": 0.1, "adam": 0.001}


@explains_wrong_arguments
def configure(model: str = "trntn", recipe: str = "fast", **settings: Any) -> Config:
    """A recipe's settings for a model, with any of them replaced.

    >>> config = configure("trnn", "bowman", word_dim=30, comparison="tensor")
    >>> config.composition, config.comparison, config.optimizer
    ('matrix', 'tensor', 'adadelta')
    """
    return resolve_config(model, recipe, **settings)


def resolve_config(model: str = "trntn", recipe: str = "fast", **settings: Any) -> Config:
    """Gives what `configure` gives, and never warns: for checking flags early, or naming a run."""
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    if recipe not in RECIPES:
        raise unknown("recipe", recipe, RECIPES)
    return _fill(RECIPES[recipe], model, recipe, settings)


def earlier_configs(model: str = "trntn", recipe: str = "fast", **settings: Any) -> list[Config]:
    """What `configure` gave for these arguments in earlier releases, if the recipe has changed since."""
    return [_fill(each, model, recipe, dict(settings)) for each in _EARLIER_RECIPES.get(recipe, ())]


def _fill(chosen: Recipe, model: str, recipe: str, settings: dict[str, Any]) -> Config:
    require_known(Config, settings)
    functions = {each.composition for each in MODELS.values()} | {"distance"}
    for role in ("composition", "comparison"):
        name = settings.get(role, getattr(MODELS[model], role))
        settings[role] = MODELS[name].composition if name in MODELS else name  # trnn may stand for matrix.
        if settings[role] not in functions:
            raise unknown(role, name, sorted(functions))
    tuned = chosen.settings | chosen.by_composition.get(settings["composition"], {})
    if settings.get("optimizer", tuned["optimizer"]) != tuned["optimizer"]:
        tuned["learning_rate"] = _USUAL_RATES.get(settings["optimizer"], 1.0)
    return Config(model=model, recipe=recipe, **(tuned | settings))


def departures(config: Config) -> dict[str, Any]:
    """The fewest settings that `configure` needs, besides the model and the recipe, to give `config`.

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
