"""Prints the host's milliseconds for each seed of a large study. `study.py` runs it.

The host's time is the whole of `tensornli.train`, less the time in which device programs compile or
run. The model, the number of epochs and the test file are those of a tRNTN on f1. The training set is
reduced to one batch, since that shortens only the device's work and the building of the batches.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import Any

import jax

import tensornli
from tensornli.runs import devices, seeds

SEEDS, BATCH = 1000, 128


def main(data_dir: str, out: str, width: str) -> None:
    on_device = []

    def timed(program: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            started = time.perf_counter()
            result = jax.block_until_ready(program(*arguments))
            on_device.append(time.perf_counter() - started)
            return result

        return call

    for module, name in ((seeds, "_start"), (seeds, "_advance"), (devices, "_apply_to_seeds")):
        setattr(module, name, timed(getattr(module, name)))

    started = time.perf_counter()
    whole = tensornli.read_pairs(f"{data_dir}/quantifiers/f1_train.txt")
    train = whole.select(range(0, len(whole), len(whole) // BATCH))
    settings: dict[str, Any] = {"batch_size": BATCH, "vmap_width": int(width), "overwrite": True}
    tensornli.train(train, f"{data_dir}/quantifiers/f1_test.txt", out=out, seeds=SEEDS, **settings)
    print(1000 * (time.perf_counter() - started - sum(on_device)) / SEEDS)


if __name__ == "__main__":
    main(*sys.argv[1:])
