"""From a model's name to its code, and a user's own models."""

from __future__ import annotations

import importlib
from dataclasses import replace

from tensornli.core.composition import COMPOSITIONS, Composition
from tensornli.errors import InputError, unknown
from tensornli.settings.models import DOCUMENT, MODELS, PRODUCT_LAYER, SEQUENCE, TREE, Kind, Model
from tensornli.zoo.sequence_encoder import Encoder

FUNCTIONS: dict[str, Composition | Encoder] = dict(COMPOSITIONS)
_BUILT_IN = frozenset({*COMPOSITIONS, *MODELS})


def function_named(name: str) -> Composition | Encoder:
    """Gives the function that `Config.composition` or `Config.comparison` names, importing it if need be."""
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    if name not in MODELS or not MODELS[name].file:
        error = unknown("composition function", name, sorted({*FUNCTIONS, *MODELS}))
        raise InputError(f"{error}. One of your own needs `register_model` first, from Python")
    return getattr(importlib.import_module(f"{__package__}.{MODELS[name].file}"), name.upper())


def get_composition(name: str) -> Composition:
    """Gives a built-in or registered composition function, for one of your own to call.

    Args:
        name: A function such as `matrix` or `tensor`, or a tree model such as `trntn` or `treelstm`.

    Returns:
        Its `Composition`, with `init(key, d, k)` and `apply(params, left, right)`.

    Examples:
        >>> import jax.numpy as jnp
        >>> params = {"w": jnp.array([[1.0, 10.0]]), "b": jnp.array([100.0])}
        >>> get_composition("matrix").apply(params, jnp.array([2.0]), jnp.array([3.0])).tolist()
        [132.0]
    """
    function = function_named(MODELS[name].composition if name in MODELS else name)
    if not isinstance(function, Composition):
        raise InputError(f"{name} reads words in order, and has no composition function")
    return replace(function, grouped=None)  # A copy with another `apply` must not keep this one's shortcut.


def can_compare(function: Composition | Encoder) -> bool:
    """Tells whether a function maps two vectors to one, and needs nothing else."""
    return isinstance(function, Composition) and not (function.leaf or function.tagged or function.rules)


def register_model(name: str, function: Composition | Encoder) -> None:
    """Makes a function of your own a model, in this process.

    If it maps two vectors to one, it also compares the sentences; if not, a matrix does. Registering a
    name again replaces it, as when a notebook cell is edited. A run that used the model opens wherever
    the name has been registered.

    Args:
        name: What `model=` then takes. It must not be a built-in name.
        function: A `Composition` for trees, or an `Encoder` for words in order. The model reads the
            fields of `Config` that its `settings` name, and all that a function of its kind might.
    """
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is built in; choose another name")
    if not isinstance(function, Composition | Encoder):
        raise InputError(f"a model is a Composition or an Encoder, not {type(function).__name__}")
    FUNCTIONS[name] = function
    settings = (*function.settings, "identity_scale")  # That acts on any `w` of the right shape.
    if function.loss:
        settings += ("own_cost",)
    comparison = name if can_compare(function) else "matrix"
    MODELS[name] = Model(name, "", _kind_of(function), settings=settings, comparison=comparison)


def _kind_of(function: Composition | Encoder) -> Kind:
    """The kind with every setting that the function might read. It may give several terms, for one."""
    if isinstance(function, Encoder):
        return DOCUMENT if function.documents else SEQUENCE
    return PRODUCT_LAYER if function.activated and not function.leaf else TREE
