"""JAX's settings: one CPU device for each core, the cache of compiled programs, and compiler hints."""

import contextlib
import os
from pathlib import Path

import jax


def use_every_core() -> None:
    """Makes each core a CPU device, unless the user has chosen their number.

    The number of devices is fixed once JAX has computed anything. So this runs when the
    `training` package is imported; if that is too late, seeds simply take turns on one device.
    """
    chosen = "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if not chosen and jax.config.values["jax_num_cpu_devices"] < 1:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", cores or 1)


def use_compilation_cache() -> None:
    """Keeps compiled programs in a folder of the user's own, unless JAX has been given one."""
    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    with contextlib.suppress(OSError, RuntimeError):  # Without a writable home, compile each time.
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensornli" / "xla"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
