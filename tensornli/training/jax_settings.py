"""The global JAX options that tensornli sets, and the rule that a user's own choice comes first.

Only the command line and the functions that start a study call this module. Importing tensornli,
building a network and opening a run leave JAX as they find it.
"""

import contextlib
import os
from pathlib import Path

import jax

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
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensornli" / "xla"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            _set_unless_chosen("jax_persistent_cache_min_compile_time_secs", 0.1)


def _set_unless_chosen(option: str, value: float) -> None:
    if not _is_chosen(option):
        jax.config.update(option, value)


def _is_chosen(option: str) -> bool:
    return option.upper() in os.environ or jax.config.values[option] != _JAX_DEFAULTS[option]
