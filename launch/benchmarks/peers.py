"""tensornli against DyNet and PyTorch, on one core, with the same data, weights and optimizer.

pip install ".[benchmark]" && python launch/benchmarks/peers.py --data_dir=DIR [--baseline=CHECKOUT]
"""

from __future__ import annotations

import contextlib
import itertools
import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from absl import app, flags
from measure import BASELINE, DATA_DIR, ROUNDS, pinned, run, table
from worker import STEPS
from workloads import LARGE_BATCHES, WORKLOADS, Workload, make_workload

NAMES = flags.DEFINE_list("workloads", [*WORKLOADS, LARGE_BATCHES], "Which workloads.")
MODELS = flags.DEFINE_list("models", ["trntn", "trnn"], "Which models.")
LIMIT = flags.DEFINE_float("seconds", 60, "Give up on the target accuracy after this much training.")

# The class of each, and the steps of one timing. The slowest takes fewer.
CONTENDERS = {
    "tensornli": ("ours.Contender", STEPS),
    "DyNet": ("peer_dynet.Contender", STEPS),
    "PyTorch, batched": ("peer_torch.Batched", STEPS),
    "PyTorch, per example": ("peer_torch.Recursive", 4),
}
_CHECKED_STEPS = 3
_SAVE_WORKLOAD = """
import pathlib, sys, workloads
data_dir, name, model, path = sys.argv[1:]
workloads.make_workload(pathlib.Path(data_dir), name, model).save(pathlib.Path(path))
"""
_PEAK = """
import time, numpy as np, jax
a = np.ones((1024, 1024), np.float32); b = jax.numpy.asarray(a); f = jax.jit(lambda x: x @ x); best = 9
for product in [lambda: a @ a, lambda: f(b).block_until_ready()] * 15:
    started = time.perf_counter(); product(); best = min(best, time.perf_counter() - started)
print(2 * 1024**3 / best)
"""


class Worker:
    """A contender from the benchmarks of `checkout`, on a workload that the same code has saved."""

    def __init__(self, kind: str, path: Path, checkout: Path = Path(__file__).parents[2]) -> None:
        command = [*pinned(1), str(checkout / "launch/benchmarks/worker.py"), kind, str(path)]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(checkout)}
        self.process = subprocess.Popen(command, env=environment, **pipes)

    def once_ready(self) -> Worker:
        """Waits for its imports, which would otherwise take the core from whoever is timed first."""
        next((line for line in self.process.stdout or () if line == "ready\n"), None)
        return self

    def ask(self, steps: int) -> dict[str, float]:
        print(steps, file=self.process.stdin, flush=True)
        for line in self.process.stdout or ():
            if line.startswith("{"):
                return dict(json.loads(line))
        raise SystemExit("a contender failed; is the `benchmark` extra installed?")


def baseline_worker(name: str, model: str, path: Path) -> Worker:
    """The baseline has the same data, weights and batch size, but shuffles in its own way."""
    checkout = Path(str(BASELINE.value)).resolve()
    command = [*pinned(1), "-P", "-c", _SAVE_WORKLOAD, DATA_DIR.value, name, model, str(path)]
    run(command, PYTHONPATH=f"{checkout}:{checkout / 'launch/benchmarks'}")
    return Worker(CONTENDERS["tensornli"][0], path, checkout)


def useful_flops(workload: Workload) -> float:
    """For one pair: three products for each weight matrix, with each of a batch's subtrees counted once."""
    batches = np.array([each for each in workload.batches[:STEPS] if len(each) == len(workload.batches[0])])
    nodes = sum(each.forest.mask.sum() for each in workload.train.batches(batches).each()) / batches.size
    size = {
        name: sum(w.size for key, w in workload.params[name].items() if key != "b")
        for name in ("compose", "compare", "softmax")
    }
    return float(6 * (nodes * size["compose"] + size["compare"] + size["softmax"]))


def require_equal_losses(path: Path) -> None:
    """At the first weights, and then after some updates."""
    losses = {}
    for name, (kind, _) in CONTENDERS.items():
        worker = Worker(kind, path)
        with worker.process:
            losses[name] = [worker.ask(steps)["value"] for steps in (1, _CHECKED_STEPS)]
        if not np.allclose(losses[name], losses["tensornli"], rtol=1e-5, atol=0):
            raise SystemExit(f"{name} gives the losses {losses[name]}, and we give {losses['tensornli']}")


def race(workload: Workload, workers: dict[str, Worker], peak: float) -> Iterator[list[str]]:
    """The workers take turns until each has reached the target or the limit. Gives a row for each."""
    steps = {name: CONTENDERS.get(name, CONTENDERS["tensornli"])[1] for name in workers}
    timings: dict[str, list[dict[str, float]]] = {name: [] for name in workers}
    reached: dict[str, float] = {}
    with contextlib.ExitStack() as running:
        for worker in workers.values():
            running.enter_context(worker.process)
        while waiting := [x for x in workers if x not in reached or len(timings[x]) <= ROUNDS.value]:
            for name in waiting:
                timings[name].append(workers[name].ask(steps[name]))
                spent = sum(each["seconds"] for each in timings[name])
                if spent > LIMIT.value or steps[name] < STEPS:
                    reached.setdefault(name, math.nan)
                elif name not in reached and workers[name].ask(0)["value"] >= workload.target:
                    reached[name] = spent

    seconds = {name: median(each["seconds"] for each in own[1:]) for name, own in timings.items()}
    pairs_a_step = np.mean(list(map(len, workload.batches)))
    speed = {name: steps[name] * pairs_a_step / seconds[name] for name in seconds}
    for name, own in timings.items():
        untimed = "not timed" if steps[name] < STEPS else f"over {LIMIT.value:.0f}"
        grouped = workload.config.group_size > 1  # Groups skip products that `useful_flops` counts.
        yield [
            name,
            f"{speed[name]:,.0f}",
            f"{speed['tensornli'] / speed[name]:.2f}",
            untimed if math.isnan(reached[name]) else f"{reached[name]:.1f}",
            f"{max(own[0]['seconds'] - seconds[name], 0):.1f}",
            f"{own[-1]['megabytes']:.0f}",
            "-" if grouped else f"{speed[name] * useful_flops(workload) / peak:.0%}",
        ]


def main(_: list[str]) -> None:
    peak = float(run([*pinned(1), "-c", _PEAK])[2])
    print(f"The core's matrix-product peak: {peak / 1e9:.0f} GFLOP/s in float32.\n", flush=True)
    header = [
        "Contender",
        "Pairs/s",
        "Ours ÷ theirs",
        "Seconds to target",
        "Set-up, s",
        "Peak MB",
        "Share of peak",
    ]
    for model, name in itertools.product(MODELS.value, NAMES.value):
        if (model, name) == ("trnn", LARGE_BATCHES):  # At 25/75 it falls short of that target.
            continue
        with tempfile.TemporaryDirectory() as scratch:
            workload, path = make_workload(Path(DATA_DIR.value), name, model), Path(scratch) / "workload"
            workload.save(path)
            require_equal_losses(path)
            baseline = {}
            if BASELINE.value and name != LARGE_BATCHES:  # It loads while we wait for the others.
                baseline["Baseline"] = baseline_worker(name, model, Path(scratch) / "baseline")
            workers = {each: Worker(kind, path).once_ready() for each, (kind, _) in CONTENDERS.items()}
            rows = list(race(workload, workers | baseline, peak))
        print(f"{name}, {model}: the losses agree. The target is {workload.target:.1%}.\n")
        table(header, rows)


if __name__ == "__main__":
    app.run(main)
