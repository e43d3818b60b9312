"""`Config`: every setting of a run, in fields that carry their own help and limits, and so become flags."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from tensornli.errors import DataWarning, InputError, unknown

# What a value must be, in words and as a test.
Rule = tuple[str, Callable[[float], bool]]
POSITIVE: Rule = ("greater than 0", lambda value: value > 0)
NOT_NEGATIVE: Rule = ("0 or more", lambda value: value >= 0)
SHARE: Rule = ("at least 0 and less than 1", lambda value: 0 <= value < 1)
PROPER_SHARE: Rule = ("between 0 and 1", lambda value: 0 < value < 1)


def within(least: float, most: float) -> Rule:
    return f"from {least:,} to {most:,}", lambda value: least <= value <= most


def setting(default: Any, text: str, rule: Rule | None = None, choices: Sequence[str] = ()) -> Any:
    """A dataclass field of the default's type, with the help `text` of its flag, and limits or choices."""
    return field(default=default, metadata={"help": text, "rule": rule, "choices": choices})


def require_known(kind: type, names: Iterable[str]) -> None:
    """Raises if one of the names is not a field of the dataclass `kind`."""
    known = [each.name for each in fields(kind)]
    for name in names:
        if name not in known:
            raise unknown("setting", name, known)


def check_settings(settings: Any) -> None:
    """Converts each value to the type of its default, and checks its limits. Call it in `__post_init__`."""
    for each in fields(settings):
        name, value = each.name, getattr(settings, each.name)
        kind: type = type(each.default)
        if hasattr(value, "item"):  # A NumPy scalar, as from a sweep over np.logspace.
            value = value.item()
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
            wanted = "finite float" if kind is float else kind.__name__
            raise InputError(f"{name} must be a {wanted}, not {value!r}")
        rule, choices = each.metadata["rule"], each.metadata["choices"]
        if rule:
            wanted, holds = rule
            if not holds(value):
                raise InputError(f"{name} must be {wanted}, not {value!r}")
        if choices and value not in choices:
            raise unknown(name, value, choices)
        object.__setattr__(settings, name, value)


def warn_of_unread(name: str, reader: str) -> None:
    """Warns that a setting which the user gave changes nothing, because `reader` does not read it."""
    warnings.warn(f"{name} does not apply to {reader}, so it is ignored", DataWarning, stacklevel=3)


class Optimizer(NamedTuple):
    """An optimizer's rate under a recipe for another, and its own settings. core/optimizers.py builds it.

    One from `register_optimizer` has `make`, from a run's number of steps to an optax transformation.
    """

    usual_rate: float
    settings: tuple[str, ...] = ()
    make: Callable[[int], Any] | None = None


OPTIMIZERS = {
    "adagrad": Optimizer(0.05),
    "adadelta": Optimizer(1.0, ("decay",)),
    "rmsprop": Optimizer(0.001, ("decay",)),
    "sgd": Optimizer(0.1),
    "adam": Optimizer(0.001),
}  # `register_optimizer` adds to it.
BUILT_IN_OPTIMIZERS = tuple(OPTIMIZERS)
UNNAMED = "unnamed"  # What `Config.optimizer` holds for an optax transformation that was passed as such.

ACTIVATIONS = ("sigmoid", "tanh", "relu", "leaky_relu")
HEADS = ("softmax", "multilabel")
LOSSES = ("cross_entropy", "hinge", "squared_error")

# `batch_size=0` picks the power of two that gives an epoch at most so many steps, within these sizes.
_STEPS_AN_EPOCH = 64
_SMALLEST_BATCH, _LARGEST_BATCH = 32, 512

_SIZES = ("word_dim", "compare_dim", "rank", "maps", "senses")
_LARGEST_SIZE = 1_000_000
_MOST_STEPS = 2**31 - 1  # The compiled program counts its steps in 32 bits.


class Scalars(NamedTuple):
    """The settings that reach the compiled program as data, so that changing them compiles nothing.

    Each is a float, or an array with a value for each seed.
    """

    learning_rate: Any
    l2: Any
    l1: Any
    max_epochs: Any
    patience: Any


SWEPT = ("learning_rate", "l2", "l1")  # The runs of a sweep may differ in these.


@dataclass(frozen=True, kw_only=True)
class Config:
    """Every setting of a run. Make one with `configure`; each field is also a flag of `train`.

    `tensornli train --help` describes the fields, and says which models read each. Stored runs rely on
    these defaults for the fields that they lack, so tuned values belong in a recipe.

    Examples:
        >>> from tensornli import configure
        >>> config = configure("lstm", word_dim=50)
        >>> config.word_dim, config.optimizer
        (50, 'adam')
    """

    model: str = setting("trntn", "The model; `tensornli models` lists them.")
    recipe: str = setting(
        "fast", "One that `tensornli models` lists. By default, the shape of the data decides."
    )
    composition: str = setting("tensor", "The function that reads a sentence, if not the model's own.")
    comparison: str = setting("tensor", "The function that compares the sentences, such as matrix.")
    word_dim: int = setting(25, "The size of word and phrase vectors.", POSITIVE)
    compare_dim: int = setting(75, "The size of the comparison layer.", POSITIVE)
    rank: int = setting(32, "The number of factors.", POSITIVE)
    maps: int = setting(3, "Feature maps in the first layer; the second has twice as many.", POSITIVE)
    head: str = setting("softmax", "multilabel has four yes-or-no outputs.", choices=HEADS)
    activation: str = setting("tanh", "The activation at tree nodes.", choices=ACTIVATIONS)
    compare_activation: str = setting("leaky_relu", "The comparison's activation.", choices=ACTIVATIONS)
    split_activation: bool = setting(False, "Activate the product and matrix terms apart, then add them.")
    init_scale: float = setting(0.0, "Weights start uniform in ± this; 0 is Glorot's rule.", NOT_NEGATIVE)
    identity_scale: float = setting(
        0.0, "At tree nodes, W starts with this much of x + y in it.", NOT_NEGATIVE
    )
    embedding_scale: float = setting(0.5, "Word vectors start uniform in ± this.", POSITIVE)
    loss: str = setting("cross_entropy", "The loss of a prediction.", choices=LOSSES)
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
    bracket_tokens: bool = setting(False, "Read the brackets too, as words.")
    max_sentences: int = setting(64, "Read a document's first so many.", POSITIVE)
    senses: int = setting(1, "Vectors for each word, among which its context chooses.", POSITIVE)
    pretrain_epochs: int = setting(0, "The first epochs use no labels: for rae, or --senses.", NOT_NEGATIVE)
    own_cost: float = setting(
        0.1, "The weight of reconstruction and clustering beside the labels.", NOT_NEGATIVE
    )
    optimizer: str = setting("adam", f"One of: {', '.join(OPTIMIZERS)}. rmsprop is the thesis's eq. 4.10.")
    learning_rate: float = setting(0.001, "The step size, or its peak under a schedule.", POSITIVE)
    schedule: str = setting("constant", "cosine warms up, then decays.", choices=("constant", "cosine"))
    decay: float = setting(0.95, "ρ, the decay of the running mean of squares.", SHARE)
    clip_norm: float = setting(0.0, "Scale longer gradients down to this norm; 0 is off.", NOT_NEGATIVE)
    batch_size: int = setting(32, "Pairs a step; 0 picks 32 to 512 by the data's size.", NOT_NEGATIVE)
    max_epochs: int = setting(100, "The most passes over the training pairs.", POSITIVE)
    patience: int = setting(0, "Stop a seed after this many epochs without gain; 0 is never.", NOT_NEGATIVE)
    valid_share: float = setting(0.05, "The share held out when there is no --valid.", PROPER_SHARE)
    share_subtrees: bool = setting(True, "Evaluate equal subtrees once a batch.")
    vmap_width: int = setting(
        0, "Seeds in one vmap; 0 is 1 on a CPU (exactly repeatable), else what fits.", NOT_NEGATIVE
    )
    group_size: int = setting(
        1, "Batch up to so many pairs with a sentence in common together; 1 is a plain shuffle.", POSITIVE
    )
    vector_scale: float = setting(
        1.0,
        "Multiply --vectors by this at the start. GloVe's saturate a tensor unless it is about 0.1.",
        POSITIVE,
    )
    layer_norm: float = setting(
        0.0,
        "At tree nodes, scale the activation's input to mean 0 and this deviation; 0 is off.",
        NOT_NEGATIVE,
    )
    tensor_rate: float = setting(
        1.0, "The tensor V of tree nodes learns at this share of the rate.", POSITIVE
    )
    tensor_scale: float = setting(1.0, "Multiply that tensor by this at the start.", NOT_NEGATIVE)
    keep_epochs: str = setting("", "Also store the weights after these epochs, such as 1,5,10, or all.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "keep_epochs", _as_list_of_epochs(self.keep_epochs))
        check_settings(self)
        if self.keep_epochs not in ("", "all") and max(self.kept_epochs()) > self.max_epochs:
            raise InputError(
                f"keep_epochs names epoch {max(self.kept_epochs())}, and max_epochs is {self.max_epochs}"
            )
        for name in _SIZES:
            if (size := getattr(self, name)) > _LARGEST_SIZE:
                raise InputError(f"{name} must be at most {_LARGEST_SIZE:,}, not {size}")
        check_steps(self, steps_per_epoch=1)  # The least there can be. Training checks the real number.
        if self.pretrain_epochs >= self.max_epochs:
            raise InputError("max_epochs counts the pretrain_epochs too, so it must be larger")
        if self.head == "multilabel" and self.loss != "cross_entropy":
            raise InputError(f"the multilabel head takes the cross_entropy loss, not {self.loss}")

    def kept_epochs(self) -> Sequence[int]:
        """The epochs whose weights a run stores besides those of its best one, counted from 1."""
        if self.keep_epochs == "all":
            return range(1, self.max_epochs + 1)
        return [int(each) for each in self.keep_epochs.split(",") if each]

    def scalars(self) -> Scalars:
        """The settings that training takes as data."""
        epochs, patience = (min(each, _MOST_STEPS) for each in (self.max_epochs, self.patience))
        return Scalars(self.learning_rate, self.l2, self.l1, epochs, patience)

    def compiled(self) -> Config:
        """The part of this config that shapes the compiled program. The `scalars` get fixed values."""
        scalars: dict[str, Any] = {"learning_rate": 1.0, "l2": 1.0, "l1": float(self.l1 > 0), "patience": 0}
        return replace(self, **scalars, max_epochs=self.pretrain_epochs + 1, keep_epochs="")

    def pairs_per_step(self, pairs: int) -> int:
        """The batch size for so many training pairs.

        >>> Config(batch_size=0).pairs_per_step(5000)
        128
        """
        power_of_two = 2 ** (pairs // _STEPS_AN_EPOCH).bit_length()
        automatic = min(max(power_of_two, _SMALLEST_BATCH), _LARGEST_BATCH)
        return min(self.batch_size or automatic, pairs)


def _as_list_of_epochs(given: object) -> str:
    """Normalises epochs that came as a text, a number or a list to the form `1,5,10`."""
    text = (
        given
        if isinstance(given, str)
        else ",".join(map(str, given if isinstance(given, Iterable) else [given]))
    )
    epochs = text.replace(",", " ").split()
    if epochs == ["all"]:
        return "all"
    if not all(re.fullmatch("[1-9][0-9]{0,8}", each) for each in epochs):
        raise InputError(f"keep_epochs must be all, or epochs from 1 such as 1,5,10, not {given!r}")
    return ",".join(sorted(set(epochs), key=int))


def check_steps(config: Config, steps_per_epoch: int) -> None:
    """Raises if the warm-up or the pretraining would end at a step that training cannot count to."""
    if config.schedule == "cosine" and config.max_epochs * steps_per_epoch // 10 > _MOST_STEPS:
        raise InputError(
            f"max_epochs of {config.max_epochs} is too many for a cosine schedule; "
            "lower it, or pass --schedule=constant"
        )
    if config.pretrain_epochs * steps_per_epoch > _MOST_STEPS:
        raise InputError(f"pretrain_epochs of {config.pretrain_epochs} is too many; lower it")
