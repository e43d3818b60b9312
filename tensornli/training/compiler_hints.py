"""Compiler options that make a program faster on a CPU, and that change nothing elsewhere."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax

Hints = Mapping[str, Any]  # XLA's options are strings, numbers and booleans.
Function = Callable[..., Any]

# Every core has a seed of its own, so splitting a step among threads only makes them wait.
ONE_THREAD: Hints = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
}


def jit_with_cpu_hints(hints: Hints, **options: Any) -> Callable[[Function], Function]:
    """Makes a decorator like `jax.jit`, which on a CPU also passes some options to the compiler.

    The backend is looked at on the first call, so that importing a decorated function starts nothing.

    Args:
        hints: XLA's options. Any that this version of it refuses are dropped.
        **options: Those of `jax.jit`.
    """

    def decorate(function: Function) -> Function:
        @functools.cache
        def jitted() -> Function:
            usable = {name: value for name, value in hints.items() if _is_usable(name, value)}
            return jax.jit(function, compiler_options=usable, **options)

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            return jitted()(*arguments)

        return call

    return decorate


def _is_usable(name: str, value: Any) -> bool:
    if jax.default_backend() != "cpu":
        return False
    try:
        jax.jit(lambda: None).lower().compile({name: value})
    except jax.errors.JaxRuntimeError:
        return False
    return True
