"""Fitting the work to the machine: JAX's options, compiler hints, and how many seeds a device takes at once.

Only the command line and the functions that start a study change global options, and a user's own choice
comes first. Importing tensornli, building a network and opening a run leave JAX as they find it.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
import os
import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, PyTree

from tensornli.core.composition import Params
from tensornli.core.network import Classifier
from tensornli.errors import InputError
from tensornli.io.text import cache_folder
from tensornli.trees.batch import Batches

# An option that no longer has JAX's own default was chosen by the user, or by an earlier call.
_JAX_DEFAULTS = {
    "jax_num_cpu_devices": -1,
    "jax_compilation_cache_dir": None,
    "jax_persistent_cache_min_compile_time_secs": 1.0,
    "jax_enable_preemption_service": True,
}


def configure_jax() -> None:
    """Makes each core a CPU device and turns the compilation cache on, unless the user chose otherwise.

    JAX fixes its devices when it first computes. After that, `threads_a_device` keeps the cores busy.
    """
    _use_every_core()
    _use_compilation_cache()


def threads_a_device() -> int:
    """How many programs a device runs at once: one, unless JAX started with all the cores as one device."""
    is_whole_cpu = jax.default_backend() == "cpu" and jax.device_count() == 1 and not _has_device_count()
    return _cores() if is_whole_cpu else 1


def disable_preemption_service() -> None:
    """Keeps `jax.distributed` from swallowing SIGTERM, on which a study saves its seeds and stops."""
    _set_unless_chosen("jax_enable_preemption_service", False)


def _use_every_core() -> None:
    if not _has_device_count():
        with contextlib.suppress(RuntimeError):  # JAX has computed something already.
            jax.config.update("jax_num_cpu_devices", _cores())


def _has_device_count() -> bool:
    is_in_flags = "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    return is_in_flags or _is_chosen("jax_num_cpu_devices")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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

# XLA's older code generator, in one piece and with LLVM's first level of optimisation, compiles in under half
# the time. Every run has the same options, since others would round differently.
QUICK: Hints = {
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
    "xla_backend_optimization_level": 1,
}
UNOPTIMISED: Hints = {**QUICK, "xla_backend_optimization_level": 0}  # For programs that run only briefly.
# Every core has a seed of its own, so splitting a step among threads only makes them wait. Reshapes stay
# where they are, since they keep arrays from being updated in place, which that generator does not vectorise.
TRAINING: Hints = {
    **QUICK,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,reshape-mover",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
}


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


@functools.cache
def _is_usable(name: str, value: Any) -> bool:
    if jax.default_backend() != "cpu":
        return False
    try:
        jax.jit(lambda: None).lower().compile({name: value})
    except jax.errors.JaxRuntimeError:
        return False
    return True


_MEMORY_SHARE = 0.5  # The part of an accelerator's memory that the seeds may take.
_ASSUMED_MEMORY = 8 * 2**30  # For a device that does not report its own.

SeedFunction = Callable[[Classifier, Params, Batches], Array]


def choose_vmap_width(asked: int, seeds: int, devices: int, bytes_per_seed: Callable[[], int]) -> int:
    """How many seeds a device takes under one `vmap`, unless the user has `asked` for a width.

    On a CPU it is 1, since a wide `vmap` gains nothing there. On an accelerator it is the device's share of
    the seeds, divided evenly into as few parts as fit its memory.
    """
    if asked:
        return min(asked, seeds)
    device, share = jax.local_devices()[0], math.ceil(seeds / devices)
    if device.platform == "cpu" or share == 1:
        return 1
    memory = (device.memory_stats() or {}).get("bytes_limit", _ASSUMED_MEMORY)
    fitting = max(int(_MEMORY_SHARE * memory / bytes_per_seed()), 1)
    parts = math.ceil(share / fitting)
    return math.ceil(share / parts)


def bytes_needed(function: Callable[..., Any], own: PyTree, *shared: PyTree) -> int:
    """Asks the compiler how much memory `function(own, *shared)` needs, without that of `shared`."""
    needs = jax.jit(function).lower(own, *shared).compile().memory_analysis()
    assert needs is not None
    given = sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(own))
    return int(given + needs.temp_size_in_bytes + needs.output_size_in_bytes)


def vmap_seeds(function: Callable[[PyTree], PyTree], by_seed: PyTree) -> PyTree:
    """`jax.vmap`, but a lone seed runs as a plain program, since a CPU's batched products are slower."""
    if len(jax.tree.leaves(by_seed)[0]) > 1:
        return jax.vmap(function)(by_seed)
    result = function(jax.tree.map(lambda array: array[0], by_seed))
    return jax.tree.map(lambda array: array[None], result)


def stack(trees: Sequence[PyTree]) -> PyTree:
    """Joins pytrees of one structure into one, along a new first axis."""
    return jax.tree.map(lambda *arrays: np.stack(arrays), *trees)


def unstack(tree: PyTree) -> list[PyTree]:
    """Undoes `stack`."""
    arrays, structure = jax.tree.flatten(tree)
    return [jax.tree.unflatten(structure, rows) for rows in zip(*arrays, strict=True)]


def map_seeds(
    function: SeedFunction, classifier: Classifier, seeds: Sequence[Params], batches: Batches
) -> Iterator[np.ndarray]:
    """Yields `function`'s result under each seed's weights, with as many in one `vmap` as suit the device."""
    with explain_out_of_memory():
        batches = jax.device_put(batches)
        measure = partial(bytes_needed, partial(function, classifier), seeds[0], batches)
        width = choose_vmap_width(classifier.config.vmap_width, len(seeds), 1, measure)
        for first in range(0, len(seeds), width):
            chunk = seeds[first : first + width]
            padded = [*chunk, *[chunk[-1]] * (width - len(chunk))]  # A shorter chunk would compile again.
            yield from np.asarray(_apply_to_seeds(function, classifier, stack(padded), batches))[: len(chunk)]


@jit_with_cpu_hints(QUICK, static_argnums=(0, 1))
def _apply_to_seeds(function: SeedFunction, classifier: Classifier, seeds: Params, batches: Batches) -> Array:
    return vmap_seeds(lambda params: function(classifier, params, batches), seeds)


@contextlib.contextmanager
def explain_out_of_memory() -> Iterator[None]:
    """Turns XLA's failure to allocate into an `InputError` with advice."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if "RESOURCE_EXHAUSTED" not in str(error) and "Out of memory" not in str(error):
            raise
        detail = str(error).splitlines()[0].rpartition(": ")[2].rstrip(".")
        raise InputError(
            f"the device ran out of memory ({detail}); try a smaller --vmap_width, --batch_size or "
            "--word_dim, with --overwrite, or shorter texts"
        ) from None


def release_freed_memory() -> None:
    """Asks glibc to give back what has been freed. With another C library, this does nothing.

    Compiling a training program takes about 300 MB for a few seconds. glibc would keep that for the
    compiler's threads, so an experiment would grow with each model that it trains.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
