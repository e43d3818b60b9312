"""Many seeds on one device: how many fit in its memory, and `vmap` over them."""

from __future__ import annotations

import contextlib
import ctypes
import math
import platform
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, PyTree

from tensornli.core.composition import Params
from tensornli.core.network import Classifier
from tensornli.errors import InputError
from tensornli.trees.batch import Batches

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


@partial(jax.jit, static_argnums=(0, 1))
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
