"""Where a training step's time goes, by the kind of XLA operation. Pin it to one core.

taskset -c 0 python launch/benchmarks/profile_step.py --data_dir=DIR
"""

from __future__ import annotations

import gzip
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import jax
from absl import app
from measure import DATA_DIR, table
from ours import Contender
from worker import STEPS
from workloads import WORKLOADS, make_workload

# XLA names a fused kernel after its last operations. The first pattern that matches counts.
_KINDS = {
    "Library kernels: matrix products and reductions": r"dot|ynn",
    "Outer products, and broadcasts for their gradients": r"multiply_bitcast|broadcast",
    "The optimizer, and sums of gradients": r"add|sqrt",
    "Gathers, scatters, copies and the rest": r"",
}


def shares(name: str) -> list[str]:
    workload = make_workload(Path(DATA_DIR.value), name, "trntn")
    contender = Contender(workload)
    contender.train(range(STEPS))
    with tempfile.TemporaryDirectory() as scratch:
        with jax.profiler.trace(scratch):
            contender.train(range(STEPS))
        (path,) = Path(scratch).rglob("*.trace.json.gz")
        events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    spent: Counter[str] = Counter()
    for event in events:
        if "hlo_op" in event.get("args", {}) and not re.match("while|call", event["name"]):
            spent[next(kind for kind, pattern in _KINDS.items() if re.search(pattern, event["name"]))] += (
                event["dur"]
            )
    return [f"{spent[kind] / spent.total():.0%}" for kind in _KINDS]


def main(_: list[str]) -> None:
    table(["Share of a tRNTN step", *WORKLOADS], zip(_KINDS, *map(shares, WORKLOADS), strict=True))


if __name__ == "__main__":
    app.run(main)
