"""One contender in a process of its own, so that threads and memory are its alone. `peers.py` drives it."""

from __future__ import annotations

import importlib
import json
import pickle
import re
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from workloads import Contender, Workload

STEPS = 128  # A timing, and the distance between two looks at the validation accuracy.


def blocks(workload: Workload) -> Iterator[list[np.ndarray]]:
    """The same shuffled batches for everyone, without end."""
    size, waiting = workload.config.batch_size, []
    for epoch in count():
        order = np.random.default_rng(epoch).permutation(len(workload.train))
        waiting += list(order[: len(order) // size * size].reshape(-1, size))
        while len(waiting) >= STEPS:
            block, waiting = waiting[:STEPS], waiting[STEPS:]
            yield block


def main(name: str, path: str) -> None:
    """Each line of input is a number of steps to take from the next block; 0 asks for the accuracy."""
    module, _, kind = name.partition(".")
    make = getattr(importlib.import_module(module), kind)
    workload = pickle.loads(Path(path).read_bytes())
    contender: Contender | None = None
    upcoming = blocks(workload)
    for line in sys.stdin:
        batches = next(upcoming)[: int(line)] if int(line) else []
        started = time.perf_counter()
        contender = contender or make(workload)
        value = contender.train(batches) if batches else contender.accuracy()
        seconds = time.perf_counter() - started
        (peak,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
        print(json.dumps({"value": value, "seconds": seconds, "megabytes": int(peak) / 1024}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
