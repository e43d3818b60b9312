"""Compiler options that make a program faster on a CPU, and that change nothing elsewhere."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax

# Every core has a seed of its own, so splitting a step among threads only makes them wait.
ONE_THREAD = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
}


def jit_with_cpu_hints(
    hints: Mapping[str, Any], **options: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`jax.jit`, with compiler options for a CPU. Any that this XLA refuses are dropped."""

    def accepted(name: str) -> bool:
        try:
            jax.jit(lambda: None).lower().compile({name: hints[name]})
        except jax.errors.JaxRuntimeError:
            return False
        return True

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.cache
        def jitted() -> Callable[..., Any]:
            usable = {
                name: hints[name] for name in hints if jax.default_backend() == "cpu" and accepted(name)
            }
            return jax.jit(function, compiler_options=usable, **options)

        return functools.wraps(function)(lambda *arguments: jitted()(*arguments))

    return decorate
