"""The optimizers of thesis section 4.6.3 and the user's own, as optax transformations."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float, Int, PyTree

from tensornli.errors import InputError
from tensornli.settings.config import BUILT_IN_OPTIMIZERS, OPTIMIZERS, UNNAMED, Config, Optimizer
from tensornli.settings.recipes import is_transformation

# Each runs at a rate of 1, and `Trainer` scales its steps. So the rate and its schedule are data.
_BUILT_IN: dict[str, Callable[[Config], optax.GradientTransformation]] = {
    # The textbook starts the sum of squares at 0, and optax by default at 0.1.
    "adagrad": lambda config: optax.adagrad(1.0, initial_accumulator_value=0.0, eps=1e-8),
    # Zeiler's method, which is meant to run at a rate of 1.
    "adadelta": lambda config: optax.adadelta(1.0, rho=config.decay, eps=1e-6),
    # The thesis's eq. 4.10, which it calls AdaDelta.
    "rmsprop": lambda config: optax.rmsprop(1.0, decay=config.decay, eps=1e-8),
    "sgd": lambda config: optax.sgd(1.0),
    "adam": lambda config: optax.adam(1.0),
}


def make_optimizer(
    config: Config, own: optax.GradientTransformation | None = None
) -> optax.GradientTransformationExtraArgs:
    """Any clipping, and then the user's `own` optimizer or else the configured one."""
    optimizer = _with_plain_keys(own) if own else _BUILT_IN[config.optimizer](config)
    if config.clip_norm:
        optimizer = optax.chain(optax.clip_by_global_norm(config.clip_norm), optimizer)
    return optax.with_extra_args_support(optimizer)


def cosine_schedule(steps: ArrayLike, step: Int[ArrayLike, "*n"]) -> Float[Array, "*n"]:
    """The share of the peak rate: a linear warm-up over a tenth of the steps, then a cosine decay to zero.

    It is optax's `warmup_cosine_decay_schedule`, which cannot take a number of steps that is traced.
    """
    warm_up, step = jnp.floor_divide(steps, 10), jnp.asarray(step)
    decayed = jnp.minimum((step - warm_up) / (steps - warm_up), 1)
    return jnp.where(step < warm_up, (step + 1) / (warm_up + 1), (1 + jnp.cos(jnp.pi * decayed)) / 2)


def register_optimizer(name: str, make: Callable[[int], optax.GradientTransformation]) -> None:
    """Names an optax transformation in this process, so that study files can use it and its runs resume.

    Args:
        name: What `optimizer=` then takes. It must not be a built-in name.
        make: Takes the number of steps in `max_epochs` epochs, and returns the transformation. That brings
            its own rate and schedule. The penalties, `clip_norm` and `tensor_rate` still apply.

    Examples:
        >>> def make(steps):
        ...     return optax.adamw(optax.cosine_decay_schedule(0.01, steps))
        >>> register_optimizer("mine", make)  # doctest: +SKIP
    """
    if name in (*BUILT_IN_OPTIMIZERS, UNNAMED):
        raise InputError(f"{name!r} is built in; choose another name")
    arguments = list(inspect.signature(make).parameters) if callable(make) else []
    if arguments[:1] in ([], ["learning_rate"]):  # `optax.adam` itself would take the steps for its rate.
        raise InputError("register_optimizer takes a function, such as `lambda steps: optax.adamw(0.01)`")
    OPTIMIZERS[name] = Optimizer(1.0, make=make)


def registered_optimizer(name: str, steps: int) -> optax.GradientTransformation | None:
    """The user's optimizer of this name for a run of so many steps, or `None` for a built-in name."""
    if name not in OPTIMIZERS:
        raise InputError(f"the optimizer {name!r} is not stored; pass it to `build_network`, or register it")
    if (make := OPTIMIZERS[name].make) is None:
        return None
    if not is_transformation(optimizer := make(steps)):
        raise InputError(f"the optimizer {name!r} must return an optax transformation, not {optimizer!r}")
    return optimizer


def _with_plain_keys(given: optax.GradientTransformation) -> optax.GradientTransformation:
    """Keeps the random keys in an optimizer's state as numbers, so that a checkpoint can hold them."""
    optimizer = optax.with_extra_args_support(given)

    def is_key(leaf: Any) -> bool:
        return hasattr(leaf, "dtype") and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)

    def plain(state: PyTree) -> PyTree:
        return jax.tree.map(lambda leaf: jax.random.key_data(leaf) if is_key(leaf) else leaf, state)

    def update(grads: PyTree, state: PyTree, params: PyTree = None, **more: Any) -> tuple[PyTree, PyTree]:
        like = jax.eval_shape(optimizer.init, params)
        state = jax.tree.map(
            lambda x, leaf: jax.random.wrap_key_data(leaf) if is_key(x) else leaf, like, state
        )
        updates, state = optimizer.update(grads, state, params, **more)
        return updates, plain(state)

    return optax.GradientTransformationExtraArgs(lambda params: plain(optimizer.init(params)), update)
