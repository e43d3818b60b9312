"""What to train and how: one frozen `Config`, and the named recipes that fill it."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, unknown
from tensornli.settings.fields import (
    NOT_NEGATIVE,
    POSITIVE,
    PROPER_SHARE,
    SHARE,
    check_settings,
    require_known,
    setting,
)
from tensornli.settings.model_table import MODELS

ACTIVATIONS = ("sigmoid", "tanh", "relu", "leaky_relu")
HEADS = ("softmax", "multilabel")
LOSSES = ("cross_entropy", "hinge", "squared_error")
OPTIMIZERS = ("adagrad", "adadelta", "rmsprop", "sgd", "adam")


_MOST_SEEDS = 100_000


class Scalars(NamedTuple):
    """The settings that reach the compiled program as data, so that one program serves a sweep of them."""

    learning_rate: Any
    l2: Any
    l1: Any


@dataclass(frozen=True)
class Config:
    """Every setting of a run. Make one with `configure`; each field is also a flag of `train`.

    Stored runs rely on these defaults for fields that they lack, so tuning belongs in `RECIPES`.
    """

    model: str = setting("trntn", "The model; `tensornli models` lists them.")
    recipe: str = setting(
        "fast", "fast, thesis, bowman or text. Default: fast for the seven relations, else text."
    )
    composition: str = setting("tensor", "The function that reads a sentence, if not the model's own.")
    comparison: str = setting("tensor", "The function that compares the sentences, such as matrix.")
    word_dim: int = setting(25, "The size of word and phrase vectors.", POSITIVE)
    compare_dim: int = setting(75, "The size of the comparison layer.", POSITIVE)
    rank: int = setting(32, "The number of factors in factored, tucker, mrnn and mlstm.", POSITIVE)
    maps: int = setting(3, "Feature maps in dcnn's first layer; the second has twice as many.", POSITIVE)
    head: str = setting("softmax", "multilabel has four yes-or-no outputs.", choices=HEADS)
    activation: str = setting("tanh", "The activation at tree nodes.", choices=ACTIVATIONS)
    compare_activation: str = setting("leaky_relu", "The comparison's activation.", choices=ACTIVATIONS)
    split_activation: bool = setting(False, "Activate the product and matrix terms apart, then add them.")
    init_scale: float = setting(0.0, "Weights start uniform in ± this; 0 is Glorot's rule.", NOT_NEGATIVE)
    identity_scale: float = setting(
        0.0, "At tree nodes, W starts with this much of x + y in it.", NOT_NEGATIVE
    )
    embedding_scale: float = setting(0.5, "Word vectors start uniform in ± this.", POSITIVE)
    loss: str = setting("cross_entropy", "The cost of a prediction.", choices=LOSSES)
    l2: float = setting(0.0, "λ in the penalty λ/2 Σθ², which spares biases.", NOT_NEGATIVE)
    scale_l2: bool = setting(False, "Divide the L2 penalty by the number of training pairs.")
    l1: float = setting(0.0, "λ in the penalty λ Σ|θ|, which spares biases.", NOT_NEGATIVE)
    dropout: float = setting(0.0, "The share dropped from the comparison's input and output.", SHARE)
    word_dropout: float = setting(0.0, "α: a word seen n times is hidden α/(α+n) of the time.", NOT_NEGATIVE)
    lowercase: bool = setting(False, "Put every word in lower case.")
    tune_vectors: bool = setting(False, "Train the vectors of --vectors too.")
    node_labels: bool = setting(True, "Learn from the label of every node, where the data has them.")
    phrases: bool = setting(
        False, "Make each labelled phrase an example of its own, for a model without trees."
    )
    bracket_tokens: bool = setting(False, "A model without trees also reads the brackets, as words.")
    max_sentences: int = setting(64, "document_cnn reads a document's first so many.", POSITIVE)
    senses: int = setting(1, "Vectors for each word, among which its context chooses.", POSITIVE)
    pretrain_epochs: int = setting(0, "The first epochs use no labels: for rae, or --senses.", NOT_NEGATIVE)
    own_cost: float = setting(
        0.1, "The weight of reconstruction and clustering beside the labels.", NOT_NEGATIVE
    )
    optimizer: str = setting("adam", "rmsprop is the thesis's eq. 4.10.", choices=OPTIMIZERS)
    learning_rate: float = setting(0.001, "The step size, or its peak under a schedule.", POSITIVE)
    schedule: str = setting("constant", "cosine warms up, then decays.", choices=("constant", "cosine"))
    decay: float = setting(0.95, "ρ of adadelta and rmsprop.", SHARE)
    clip_norm: float = setting(0.0, "Scale longer gradients down to this norm; 0 is off.", NOT_NEGATIVE)
    batch_size: int = setting(32, "Pairs a step; 0 picks 32 to 512 by the data's size.", NOT_NEGATIVE)
    group_size: int = setting(
        1, "Batch up to so many pairs with a sentence in common together; 1 is a plain shuffle.", POSITIVE
    )
    max_epochs: int = setting(100, "The most passes over the training pairs.", POSITIVE)
    patience: int = setting(0, "Stop a seed after this many epochs without gain; 0 is never.", NOT_NEGATIVE)
    valid_share: float = setting(0.05, "The share held out when there is no --valid.", PROPER_SHARE)
    share_subtrees: bool = setting(True, "Evaluate equal subtrees once a batch.")
    vmap_width: int = setting(
        0, "Seeds in one vmap; 0 is 1 on a CPU (exactly repeatable), else what fits.", NOT_NEGATIVE
    )

    def __post_init__(self) -> None:
        check_settings(self)
        if self.pretrain_epochs >= self.max_epochs:
            raise InputError("max_epochs counts the pretrain_epochs too, so it must be larger")
        if self.head == "multilabel" and self.loss != "cross_entropy":
            raise InputError(f"the multilabel head takes the cross_entropy loss, not {self.loss}")

    def scalars(self) -> Scalars:
        return Scalars(self.learning_rate, self.l2, self.l1)

    def shared(self, *others: Config) -> Config:
        """What this config and others of a sweep compile to: a rate of 1, and each penalty on or off."""
        every = (self, *others)
        return replace(self, learning_rate=1.0, l2=1.0, l1=float(any(each.l1 for each in every)))

    def pairs_per_step(self, pairs: int) -> int:
        """The batch size on a training set of this many pairs."""
        automatic = min(max(1 << (pairs // 64).bit_length(), 32), 512)
        return min(self.batch_size or automatic, pairs)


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
        usual = configure(config.model, config.recipe, **found)
        found |= {
            name: getattr(config, name) for name in names if getattr(config, name) != getattr(usual, name)
        }
    return found


def seed_list(seeds: int | Iterable[int]) -> list[int]:
    """The seeds' numbers, from a count or from the numbers themselves."""
    chosen = seeds if isinstance(seeds, Iterable) else range(seeds)
    numbers = [operator.index(seed) for seed in itertools.islice(chosen, _MOST_SEEDS + 1)]
    if not 1 <= len(numbers) <= _MOST_SEEDS:
        raise InputError(f"seeds must number from 1 to {_MOST_SEEDS:,}")
    if len(set(numbers)) < len(numbers) or not all(0 <= seed < 2**32 for seed in numbers):
        raise InputError(f"seeds must be distinct numbers from 0 to {2**32 - 1}")
    return numbers


def sweep_points(over: Mapping[str, Sequence[float]], **settings: Any) -> dict[str, Config]:
    """A config for every combination of values, by a name such as `l2=0.001_learning_rate=0.01`."""
    for name in over:
        if name not in Scalars._fields:
            raise unknown("setting to sweep", name, Scalars._fields)
    points: list[dict[str, Any]] = [
        dict(zip(over, values, strict=True)) for values in itertools.product(*over.values())
    ]
    configs = [configure(**settings | point) for point in points]
    if not over or not configs:
        raise InputError("a sweep needs a setting and at least one value, as in l2=1e-4,3e-4")
    return {"_".join(f"{name}={getattr(each, name)}" for name in over): each for each in configs}
