"""One contender in a process of its own, so that threads and memory are its alone. `peers.py` drives it."""

from __future__ import annotations

import importlib
import json
import pickle
import re
import sys
import time
from pathlib import Path

from workloads import Contender

STEPS = 128  # A timing, and the distance between two looks at the validation accuracy.


def main(name: str, path: str) -> None:
    """Each line of input is a number of further steps to take; 0 asks for the accuracy."""
    module, _, kind = name.partition(".")
    make = getattr(importlib.import_module(module), kind)
    workload = pickle.loads(Path(path).read_bytes())
    contender: Contender | None = None
    steps = range(0)
    print("ready", flush=True)
    for line in sys.stdin:
        steps = range(steps.stop, steps.stop + int(line))
        started = time.perf_counter()
        contender = contender or make(workload)
        value = contender.train(steps) if steps else contender.accuracy()
        seconds = time.perf_counter() - started
        (peak,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
        print(json.dumps({"value": value, "seconds": seconds, "megabytes": int(peak) / 1024}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
