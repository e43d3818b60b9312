"""From a model's name to its code, and a user's own models."""

from __future__ import annotations

import importlib
from dataclasses import replace

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, unknown
from tensornli.models.composition import COMPOSITIONS, Composition
from tensornli.models.sequence_encoder import Encoder
from tensornli.settings.model_table import MODELS, Model

FUNCTIONS: dict[str, Composition | Encoder] = dict(COMPOSITIONS)
_BUILT_IN = frozenset({*COMPOSITIONS, *MODELS})


def function_named(name: str) -> Composition | Encoder:
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    if name not in MODELS or not MODELS[name].file:
        raise unknown("composition function", name, sorted({*FUNCTIONS, *MODELS}))
    return getattr(importlib.import_module(f"{__package__}.zoo.{MODELS[name].file}"), name.upper())


@explains_wrong_arguments
def get_composition(name: str) -> Composition:
    """Gives a built-in or registered composition function, for one of your own to call.

    Args:
        name: A function such as `matrix` or `tensor`, or a tree model such as `trntn` or `treelstm`.

    Returns:
        Its `Composition`, with `init(key, d, k)` and `apply(params, left, right)`.

    >>> import jax, jax.numpy as jnp
    >>> tensor = get_composition("tensor")
    >>> product, linear = tensor.apply(tensor.init(jax.random.key(0), 2, 3), jnp.zeros(2), jnp.ones(2))
    >>> product.tolist(), linear.shape
    ([0.0, 0.0, 0.0], (3,))
    """
    function = function_named(MODELS[name].composition if name in MODELS else name)
    if not isinstance(function, Composition):
        raise InputError(f"{name} reads words in order, and has no composition function")
    return replace(function, grouped=None)  # A copy with another `apply` must not keep this one's shortcut.


def can_compare(function: Composition | Encoder) -> bool:
    """Whether it maps two vectors to one, and needs nothing else."""
    return isinstance(function, Composition) and not (function.leaf or function.tagged or function.rules)


@explains_wrong_arguments
def register_model(name: str, function: Composition | Encoder) -> None:
    """Makes `name` a model in this process. If it can, the function also compares; if not, a matrix does.

    Registering a name again replaces it, as when a notebook cell is edited. A run that used it
    opens wherever the name has been registered.
    """
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is built in; choose another name")
    if not isinstance(function, Composition | Encoder):
        raise InputError(f"a model is a Composition or an Encoder, not {type(function).__name__}")
    FUNCTIONS[name] = function
    MODELS[name] = Model(name, name if can_compare(function) else "matrix")
