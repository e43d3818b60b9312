"""How many seeds a device takes at once, `vmap` over them, and what to say when its memory runs out.

A lane is one place in that `vmap`: one seed, at one point of a sweep.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array

from tensornli.base.errors import InputError
from tensornli.data.batching.batch import Batches
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params

_MEMORY_SHARE = 0.5


def choose_vmap_width(asked: int, lanes: int, devices: int, bytes_per_seed: Callable[[], int]) -> int:
    """The width of the `vmap`, which is never more than `lanes`.

    Args:
        asked: The user's `vmap_width`, or 0 to choose.
        lanes: How many there are in all.
        devices: How many devices share them.
        bytes_per_seed: Measures one lane. It is called only on an accelerator.

    Returns:
        On a CPU 1, since a wide `vmap` gains nothing there. On an accelerator, a device's share of the
        lanes, divided evenly into as few parts as fit its memory.
    """
    device, share = jax.local_devices()[0], math.ceil(lanes / devices)
    if asked or device.platform == "cpu" or share == 1:
        return min(asked or 1, lanes)
    memory = (device.memory_stats() or {}).get("bytes_limit", 8 << 30)
    fitting = max(int(_MEMORY_SHARE * memory / bytes_per_seed()), 1)
    return math.ceil(share / math.ceil(share / fitting))


def bytes_needed(function: Callable[..., Any], own: Any, *shared: Any) -> int:
    """The bytes that `function(own, *shared)` needs, by the compiler's count, without those of `shared`."""
    needs = jax.jit(function).lower(own, *shared).compile().memory_analysis()
    assert needs is not None
    given = sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(own))
    return int(given + needs.temp_size_in_bytes + needs.output_size_in_bytes)


def vmap_seeds(function: Callable[[Any], Any], lanes: Any) -> Any:
    """`vmap`, but one lane runs as a plain program, because the CPU's batched products are slower."""
    if len(jax.tree.leaves(lanes)[0]) > 1:
        return jax.vmap(function)(lanes)
    return jax.tree.map(lambda array: array[None], function(jax.tree.map(lambda array: array[0], lanes)))


def stack(trees: Sequence[Any]) -> Any:
    """Pytrees of one structure as one, with a new first axis."""
    return jax.tree.map(lambda *arrays: np.stack(arrays), *trees)


def map_seeds(
    function: Callable[[Classifier, Params, Batches], Array],
    classifier: Classifier,
    seeds: Sequence[Params],
    batches: Batches,
) -> Iterator[np.ndarray]:
    """`function` under each seed's weights, with as many seeds in one `vmap` as suit the device."""
    with explain_out_of_memory():
        batches = jax.device_put(batches)
        measure = partial(bytes_needed, partial(function, classifier), seeds[0], batches)
        width = choose_vmap_width(classifier.config.vmap_width, len(seeds), 1, measure)
        for first in range(0, len(seeds), width):
            own = seeds[first : first + width]
            filled = stack([*own, *[own[-1]] * (width - len(own))])
            yield from np.asarray(_apply_to_seeds(function, classifier, filled, batches))[: len(own)]


@partial(jax.jit, static_argnums=(0, 1))
def _apply_to_seeds(
    function: Callable[..., Array], classifier: Classifier, lanes: Params, batches: Batches
) -> Array:
    return vmap_seeds(lambda params: function(classifier, params, batches), lanes)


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
