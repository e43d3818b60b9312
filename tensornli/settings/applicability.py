"""Which settings apply to which model, comparison and optimizer, as their tables declare it."""

from collections.abc import Iterable
from typing import TypedDict

from tensornli.settings.config import Config
from tensornli.settings.model_table import MODELS, Model, models_by_function
from tensornli.settings.optimizer_table import OPTIMIZERS

# These apply only where a table says so. Every other field of `Config` applies to every run.
PARTICULAR_SETTINGS = (
    "rank",
    "maps",
    "activation",
    "compare_activation",
    "split_activation",
    "identity_scale",
    "bracket_tokens",
    "max_sentences",
    "own_cost",
    "decay",
    "share_subtrees",
)
_READ_BY_SENSES = ("own_cost",)


class DeclaredSettings(TypedDict):
    """The settings that each part of a run reads, besides those that apply to every run."""

    models: dict[str, list[str]]
    comparisons: dict[str, list[str]]
    optimizers: dict[str, list[str]]


def declared_settings() -> DeclaredSettings:
    """Lists what each model and optimizer reads, and each comparison that has an activation.

    Examples:
        >>> declared = declared_settings()
        >>> declared["models"]["dcnn"], declared["optimizers"]["rmsprop"]
        (['maps', 'bracket_tokens'], ['decay'])
    """
    layers = {name: model for name, model in models_by_function().items() if model.kind.comparing}
    return {
        "models": {name: _when_encoding(model) for name, model in MODELS.items()},
        "comparisons": {name: _when_comparing(model) for name, model in layers.items()},
        "optimizers": {name: list(optimizer.settings) for name, optimizer in OPTIMIZERS.items()},
    }


def unread_settings(config: Config) -> list[str]:
    """Lists the settings that no part of this run reads.

    Examples:
        >>> "rank" in unread_settings(Config(composition="matrix", comparison="matrix"))
        True
        >>> "rank" in unread_settings(Config(composition="matrix", comparison="factored"))
        False
    """
    functions = models_by_function()
    read = {
        *_when_encoding(functions[config.composition]),
        *_when_comparing(functions[config.comparison]),
        *OPTIMIZERS[config.optimizer].settings,
        *(_READ_BY_SENSES if config.senses > 1 else ()),
    }
    return [name for name in PARTICULAR_SETTINGS if name not in read]


def part_that_ignores(name: str, config: Config) -> str:
    """Names the part of a run that a user would expect to read this setting, for a warning."""
    if any(name in optimizer.settings for optimizer in OPTIMIZERS.values()):
        return config.optimizer
    if name == "compare_activation":
        return f"the comparison {config.comparison}"
    if config.composition != MODELS[config.model].composition:
        return f"the composition {config.composition}"
    return config.model


def describe_readers(name: str) -> str:
    """Says what reads one of the `PARTICULAR_SETTINGS`, for its flag's help.

    Examples:
        >>> describe_readers("decay")
        'Applies to --optimizer: adadelta, rmsprop.'
    """
    declared = declared_settings()
    by_flag = {
        "--model": declared["models"],
        "--comparison": declared["comparisons"],
        "--optimizer": declared["optimizers"],
    }
    phrases = []
    for flag, parts in by_flag.items():
        if readers := [part for part, settings in parts.items() if name in settings]:
            phrases.append(f"{flag}: {', '.join(readers)}")
    if name in _READ_BY_SENSES:
        phrases.append("--senses")
    return f"Applies to {'; and to '.join(phrases)}."


def _when_encoding(model: Model) -> list[str]:
    return _without_repeats((*model.settings, *model.kind.encoding))


def _when_comparing(model: Model) -> list[str]:
    return _without_repeats((*model.settings, *model.kind.comparing))


def _without_repeats(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
