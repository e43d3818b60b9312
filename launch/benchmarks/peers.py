"""tensornli against DyNet and PyTorch, on one core, with the same data, weights and optimizer.

pip install ".[benchmark]" && python launch/benchmarks/peers.py --data_dir=DIR
"""

from __future__ import annotations

import contextlib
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
from measure import DATA_DIR, ROUNDS, pinned, run, table
from worker import STEPS, blocks
from workloads import WORKLOADS, Workload, make_workload

NAMES = flags.DEFINE_list("workloads", list(WORKLOADS), "Which workloads.")
MODELS = flags.DEFINE_list("models", ["trntn", "trnn"], "Which models.")
LIMIT = flags.DEFINE_float("seconds", 40, "Give up on the target accuracy after this much training.")

# The class of each, and the steps of one timing. The slowest takes fewer.
CONTENDERS = {
    "tensornli": ("ours.Contender", STEPS),
    "DyNet": ("peer_dynet.Contender", STEPS),
    "PyTorch, batched": ("peer_torch.Batched", STEPS),
    "PyTorch, per example": ("peer_torch.Recursive", 4),
}
_CHECKED_STEPS = 3
_PEAK = """
import time, numpy as np, jax
a = np.ones((1024, 1024), np.float32); b = jax.numpy.asarray(a); f = jax.jit(lambda x: x @ x); best = 9
for product in [lambda: a @ a, lambda: f(b).block_until_ready()] * 15:
    started = time.perf_counter(); product(); best = min(best, time.perf_counter() - started)
print(2 * 1024**3 / best)
"""


class Worker:
    def __init__(self, name: str, path: Path) -> None:
        command = [*pinned(1), str(Path(__file__).with_name("worker.py")), name, str(path)]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, **pipes)

    def ask(self, steps: int) -> dict[str, float]:
        print(steps, file=self.process.stdin, flush=True)
        for line in self.process.stdout or ():
            if line.startswith("{"):
                return dict(json.loads(line))
        raise SystemExit("a contender failed; is the `benchmark` extra installed?")


def useful_flops(workload: Workload) -> float:
    """For one pair: three products for each weight matrix, with each of a batch's subtrees counted once."""
    batches = np.array(next(blocks(workload)))
    nodes = workload.train.cut(batches, 32).forest.mask.sum() / batches.size  # type: ignore[union-attr]
    size = {
        name: sum(w.size for key, w in workload.params[name].items() if key != "b")
        for name in ("compose", "compare", "softmax")
    }
    return float(6 * (nodes * size["compose"] + size["compare"] + size["softmax"]))


def race(workload: Workload, path: Path, peak: float) -> Iterator[list[str]]:
    with contextlib.ExitStack() as running:
        workers, first = {}, {}
        for name, (kind, _) in CONTENDERS.items():
            workers[name] = Worker(kind, path)
            running.enter_context(workers[name].process)
            first[name] = [workers[name].ask(steps) for steps in (1, _CHECKED_STEPS)]
        for name, answers in first.items():  # The loss at the first weights, then after some updates.
            for answer, ours in zip(answers, first["tensornli"], strict=True):
                if not math.isclose(answer["value"], ours["value"], rel_tol=1e-5):
                    raise SystemExit(f"{name} gives the loss {answer['value']}, and we give {ours['value']}")

    with contextlib.ExitStack() as running:
        workers = {name: Worker(kind, path) for name, (kind, _) in CONTENDERS.items()}
        timings: dict[str, list[dict[str, float]]] = {name: [] for name in workers}
        reached: dict[str, float] = {}
        for worker in workers.values():
            running.enter_context(worker.process)
        while any(name not in reached or len(timings[name]) <= ROUNDS.value for name in workers):
            for name, worker in workers.items():
                if name in reached and len(timings[name]) > ROUNDS.value:
                    continue
                timings[name].append(worker.ask(CONTENDERS[name][1]))
                spent = sum(each["seconds"] for each in timings[name])
                if spent > LIMIT.value or CONTENDERS[name][1] < STEPS:
                    reached.setdefault(name, math.nan)
                elif name not in reached and worker.ask(0)["value"] >= workload.target:
                    reached[name] = spent

    seconds = {name: median(each["seconds"] for each in own[1:]) for name, own in timings.items()}
    speed = {name: CONTENDERS[name][1] * workload.config.batch_size / seconds[name] for name in seconds}
    for name, own in timings.items():
        untimed = "not timed" if CONTENDERS[name][1] < STEPS else f"over {LIMIT.value:.0f}"
        yield [
            name,
            f"{speed[name]:,.0f}",
            f"{speed['tensornli'] / speed[name]:.2f}",
            untimed if math.isnan(reached[name]) else f"{reached[name]:.1f}",
            f"{max(own[0]['seconds'] - seconds[name], 0):.1f}",
            f"{own[-1]['megabytes']:.0f}",
            f"{speed[name] * useful_flops(workload) / peak:.0%}",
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
    with tempfile.TemporaryDirectory() as scratch:
        for model in MODELS.value:
            for name in NAMES.value:
                workload, path = (
                    make_workload(Path(str(DATA_DIR.value)), name, model),
                    Path(scratch) / "workload",
                )
                workload.save(path)
                rows = list(race(workload, path, peak))
                print(f"{name}, {model}: the losses agree. The target is {workload.target:.0%}.\n")
                table(header, rows)


if __name__ == "__main__":
    app.run(main)
