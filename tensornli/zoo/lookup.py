"""From a model's name to its function and its layers, and registering a user's own models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name

from tensornli.core.composition import Composition, Layer
from tensornli.core.evaluator import TreeReader
from tensornli.core.network import Classifier, Embedding, Reader
from tensornli.errors import InputError, unknown
from tensornli.settings.config import Config
from tensornli.settings.models import (
    DOCUMENT,
    MODELS,
    SEQUENCE,
    TENSOR_LAYER,
    TREE,
    Model,
    models_by_function,
)
from tensornli.trees.examples import Dataset
from tensornli.zoo.categories import commonest_joins
from tensornli.zoo.readers import Encoder, SequenceReader, StateReader
from tensornli.zoo.senses import ClassifierWithSenses

_BUILT_IN = frozenset({*MODELS, *models_by_function()})


def register_model(name: str, function: Composition | Encoder, *, like: str = "") -> None:
    """Makes a function of your own a model, in this process.

    If it maps two vectors to one, it also compares the sentences; if not, a matrix does. Registering a
    name again replaces it, as when a notebook cell is edited. A run that used the model opens wherever
    the name has been registered.

    Args:
        name: What `model=` then takes. It must not be a built-in name.
        function: A `Composition` for trees, or an `Encoder` for words in order. The model reads the
            fields of `Config` that its `settings` name, and all that a function of its kind might.
        like: The model whose settings it gets from a recipe, for a fair comparison with that one. By default
            it is the built-in model whose `init` or `apply` it has, if any. An exact copy trains identically.
    """
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is built in; choose another name")
    if like and like not in MODELS:
        raise unknown("model", like, MODELS)
    usual: tuple[str, ...]
    if isinstance(function, Encoder):
        usual = DOCUMENT if function.documents else SEQUENCE
    elif isinstance(function, Composition):
        usual = TENSOR_LAYER if function.activated and not function.leaf else TREE
    else:
        raise InputError(f"a model is a Composition or an Encoder, not {type(function).__name__}")
    # `identity_scale` acts on any parameter `w` of the right shape.
    reads = (*function.settings, "identity_scale", *(["own_cost"] if function.loss else []), *usual)
    compares = can_compare(function)
    comparison, original = name if compares else "matrix", _original_of(function)
    if original and function == get_composition(original.name):
        function, reads = function_named(original.composition), original.reads
        comparison = name if original.comparison == original.composition else original.comparison
    tuned_as = MODELS[like].tuned_as if like else original.composition if original else ""
    MODELS[name] = Model(name, "", function, tuple(dict.fromkeys(reads)), "", comparison, compares, tuned_as)


def _original_of(function: Composition | Encoder) -> Model | None:
    """The built-in tree model that has this function's `apply` or, failing that, its `init`."""
    built_in = [(x, function_named(x.composition)) for x in MODELS.values() if isinstance(x.code, str)]
    for part in ("apply", "init"):
        for model, other in built_in:
            if isinstance(other, Composition) and getattr(other, part) is getattr(function, part):
                return model
    return None


def get_composition(name: str) -> Composition:
    """Returns a built-in or registered composition function, for one of your own to call.

    Args:
        name: A function such as `matrix` or `tensor`, or a tree model such as `trntn` or `treelstm`.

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


def function_named(name: str) -> Composition | Encoder:
    """The function that `Config.composition` or `Config.comparison` names."""
    functions = models_by_function()
    if name not in functions:
        error = unknown("composition function", name, sorted({*functions, *MODELS}))
        raise InputError(f"{error}. One of your own needs `register_model` first, from Python")
    code = functions[name].code
    return resolve_name(f"tensornli.{code}:{name.upper()}") if isinstance(code, str) else code


def can_compare(function: Composition | Encoder) -> bool:
    """Whether a function maps two vectors to one, and needs nothing else."""
    return isinstance(function, Composition) and not (function.leaf or function.tagged or function.rules)


def joins_for(config: Config, train: Dataset) -> tuple[str, ...] | None:
    """The pairs of categories that get weights of their own, if the model's function is `tagged`."""
    function = function_named(config.composition)
    return tuple(commonest_joins(train)) if isinstance(function, Composition) and function.tagged else None


def build_classifier(
    config: Config,
    words: int,
    classes: int,
    arity: int = 2,
    pretrained: tuple[int, int] = (0, 0),
    joins: Sequence[str] | None = None,
) -> Classifier:
    """Assembles the layers that a config names.

    `words` is the size of the vocabulary, and `pretrained` is the shape of any table of pretrained vectors.
    `joins` are the pairs of categories with weights of their own, for a `tagged` function.
    """
    config = config.compiled()
    function, comparison = function_named(config.composition), function_named(config.comparison)
    if not isinstance(comparison, Composition) or not can_compare(comparison):
        raise InputError(f"{config.comparison} cannot compare: it does not map two vectors to one")
    reader: Reader
    tags, extra = len(joins or ()) + 1, 0  # One more tag stands for all the other pairs of categories.
    if isinstance(function, Encoder):
        reader = SequenceReader(function, config)
    elif function.leaf:
        reader = StateReader(function, config, tags)
        extra = reader.word_extra
    else:
        reader = TreeReader(function, config, tags)
    embedding = Embedding(config, words + 1, pretrained, extra)  # Row 0 is the unknown word.
    compare = Layer(comparison, config.compare_activation, config.split_activation)
    kind = ClassifierWithSenses if config.senses > 1 else Classifier
    classifier = kind(config, embedding, reader, compare, classes, arity)
    if config.pretrain_epochs and not classifier.has_unsupervised_loss:
        raise InputError(f"{config.model} has no unsupervised loss to pretrain on; use rae, or --senses")
    return classifier
