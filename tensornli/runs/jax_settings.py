"""The options that tensornli gives JAX and its compiler. A user's own choice comes first.

Only the command line and the functions that start a study change global options. Importing tensornli,
building a network and opening a run leave JAX as they find it.
"""

import contextlib
import functools
import os
from collections.abc import Callable, Mapping
from typing import Any

import jax

from tensornli.io.text import cache_folder

# An option that no longer has JAX's own default was chosen by the user, or by an earlier call.
_JAX_DEFAULTS = {
    "jax_num_cpu_devices": -1,
    "jax_compilation_cache_dir": None,
    "jax_persistent_cache_min_compile_time_secs": 1.0,
    "jax_enable_preemption_service": True,
}


def configure_jax() -> None:
    """Makes each core a CPU device and turns the compilation cache on, unless the user chose otherwise.

    JAX fixes its devices when it first computes. After that only the cache is turned on, and a study
    runs on the devices that there are.
    """
    _use_every_core()
    _use_compilation_cache()


def disable_preemption_service() -> None:
    """Keeps `jax.distributed` from swallowing SIGTERM, on which a study saves its seeds and stops."""
    _set_unless_chosen("jax_enable_preemption_service", False)


def _use_every_core() -> None:
    if "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", ""):
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with contextlib.suppress(RuntimeError):  # JAX has computed something already.
        _set_unless_chosen("jax_num_cpu_devices", cores or 1)


def _use_compilation_cache() -> None:
    if _is_chosen("jax_compilation_cache_dir"):
        return
    with contextlib.suppress(OSError, RuntimeError):  # Without a writable home, compile each time.
        folder = cache_folder("xla")
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            _set_unless_chosen("jax_persistent_cache_min_compile_time_secs", 0.1)


def _set_unless_chosen(option: str, value: float) -> None:
    if not _is_chosen(option):
        jax.config.update(option, value)


def _is_chosen(option: str) -> bool:
    return option.upper() in os.environ or jax.config.values[option] != _JAX_DEFAULTS[option]


Hints = Mapping[str, Any]  # XLA's options are strings, numbers and booleans.
Function = Callable[..., Any]

# Every core has a seed of its own, so splitting a step among threads only makes them wait.
ONE_THREAD: Hints = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
}
UNOPTIMISED: Hints = {"xla_backend_optimization_level": 0}  # For programs that run only briefly.


def jit_with_cpu_hints(hints: Hints, **options: Any) -> Callable[[Function], Function]:
    """`jax.jit` with these `options`, which on a CPU also passes XLA those of the `hints` that it knows.

    The backend is looked up on the first call, so that importing a decorated function starts nothing.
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
