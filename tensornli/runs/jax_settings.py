"""The global JAX options that tensornli sets, and the rule that a user's own choice comes first.

Only the command line and the functions that start a study call this module. Importing tensornli,
building a network and opening a run leave JAX as they find it.

Compiler options that make a program faster on a CPU, and that change nothing elsewhere.
"""

import contextlib
import functools
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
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
_CLOCK_SLACK_SECONDS = 2  # Some file systems keep times no finer than this.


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
            with contextlib.suppress(ImportError):  # A later JAX may move its private function.
                _remove_damaged_entries(folder)


def _remove_damaged_entries(cache: Path) -> None:
    """Removes the entries that a full disk or a kill has cut short since the last look.

    JAX writes an entry in place and never replaces one, so it would warn of such an entry for ever.
    """
    from jax._src.compilation_cache import decompress_executable  # JAX has no public way to read an entry.

    last_look, now = cache.with_name("xla_checked"), time.time()
    since = last_look.stat().st_mtime - _CLOCK_SLACK_SECONDS if last_look.exists() else 0
    for entry in cache.glob("*-cache"):
        if entry.stat().st_mtime >= since:
            try:
                decompress_executable(entry.read_bytes())
            except Exception:  # Which error it is depends on the compressor that JAX found.
                entry.unlink(missing_ok=True)
    last_look.touch()
    os.utime(last_look, (now, now))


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
