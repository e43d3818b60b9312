"""Seeds a minute for 1, 64 and 1,000 tRNTN seeds on this machine's device, checked against its CPU.

python launch/benchmarks/accelerator.py --out=DIR

It generates the quantifier task, so it needs no files. DIR gets `results.json`, and a profile of one epoch
for Perfetto or XProf. A whole run that would pass the time limit is left out, and only one epoch is timed.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import jax
from absl import app, flags

import tensornli
from tensornli.checks.device_check import time_seeds
from tensornli.cli.text import percent, table
from tensornli.runs.building import network_for
from tensornli.runs.devices import configure_jax
from tensornli.runs.seeds import Seed, seed_groups, vmap_width
from tensornli.runs.train import prepare

OUT = flags.DEFINE_string("out", None, "The folder for the results and the profile.", required=True)
SEEDS = flags.DEFINE_list("seeds", ["1", "64", "1000"], "The numbers of seeds.")
SETTINGS = flags.DEFINE_string("settings", "{}", 'Those of `train`, as JSON, such as {"recipe": "bowman"}.')
SECONDS = flags.DEFINE_float("seconds", 480, "Start nothing that is expected to end later than this.")

# Rounding differs between devices, and training amplifies it. So the first epoch must agree closely, and the
# last only in quality.
_FIRST_LOSS, _ACCURACY = 0.02, 0.02
_ON_THE_CPU = """
import json, sys, tensornli
data, settings = tensornli.generate(), json.loads(sys.argv[1]) | {"vmap_width": 1}
tensornli.train(data["train"], data["test"], out=sys.argv[2], seeds=1, progress=False, **settings)
"""


def train_on_the_cpu() -> tuple[float, float]:
    """Seed 0's first training loss and its test accuracy, from a process that sees no accelerator."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", _ON_THE_CPU, SETTINGS.value, folder]
        subprocess.run(command, env=os.environ | {"JAX_PLATFORMS": "cpu"}, check=True)
        return first_seed(tensornli.load_run(folder))


def first_seed(run: tensornli.Run) -> tuple[float, float]:
    return run.history(0)[0]["train_loss"], run.results()["accuracy"]["per_seed"][0] or 0.0


def whole_run(seeds: int, on_the_cpu: tuple[float, float]) -> dict[str, Any]:
    """Times `train` as a user calls it: with compiling, saving and scoring."""
    data, started = tensornli.generate(), time.perf_counter()
    run = tensornli.train(
        data["train"], data["test"], seeds=seeds, progress=False, **json.loads(SETTINGS.value)
    )
    seconds = time.perf_counter() - started
    assert run
    (loss, accuracy), (cpu_loss, cpu_accuracy) = first_seed(run), on_the_cpu
    return {
        "whole_run": 60 * seeds / seconds,
        "mean_accuracy": run.results()["accuracy"]["mean"],
        "first_loss_error": abs(loss / cpu_loss - 1),
        "agrees": abs(loss / cpu_loss - 1) <= _FIRST_LOSS and abs(accuracy - cpu_accuracy) <= _ACCURACY,
    }


def main(_: list[str]) -> int:
    deadline, out, counts = time.monotonic() + SECONDS.value, Path(OUT.value), sorted(map(int, SEEDS.value))
    configure_jax()
    jax.config.update("jax_enable_compilation_cache", False)  # The times are those of a first run.
    on_the_cpu, config = train_on_the_cpu(), tensornli.configure(**json.loads(SETTINGS.value))
    train = tensornli.generate()["train"]
    trainer, data = prepare(network_for(config, train, None), {"train": train}, {}, None)
    data.shuffles.build()

    seeds = [Seed(number, config) for number in range(counts[-1])]
    group = next(seed_groups(trainer, data, seeds, vmap_width(trainer, data, len(seeds))))
    group.advance(0)  # This compiles.
    with jax.profiler.trace(out / "profile", create_perfetto_trace=True):
        group.advance(1)
    del group

    rows: list[dict[str, Any]] = []
    for count in counts:
        if rows and time.monotonic() + 60 * count / config.max_epochs / rows[-1]["training"] > deadline:
            break
        speed = time_seeds(trainer, data, config, count, int(data.shuffles.pool.batches.total))
        rows.append(
            {"seeds": count, "vmap_width": speed["vmap_width"], "training": 60 * speed["seeds_per_second"]}
        )
    for row in rows:
        if row is rows[0] or time.monotonic() + 1.25 * 60 * row["seeds"] / row["training"] < deadline:
            row |= whole_run(row["seeds"], on_the_cpu)

    device = f"{jax.local_device_count()} x {jax.local_devices()[0].device_kind}"
    (out / "results.json").write_text(json.dumps({"device": device, "rows": rows}, indent=1))
    header = [
        "seeds",
        "vmap width",
        "a minute, by one epoch",
        "a minute, whole run",
        "accuracy %",
        "as on the CPU",
    ]
    lines = [
        (
            row["seeds"],
            row["vmap_width"],
            f"{row['training']:.1f}",
            f"{row['whole_run']:.1f}" if "agrees" in row else "too long",
            percent(row.get("mean_accuracy")),
            {True: "yes", False: "NO", None: "-"}[row.get("agrees")],
        )
        for row in rows
    ]
    print(device, table(header, lines, left=0), f"The profile is in {out / 'profile'}.", sep="\n\n")
    return int(not all(row.get("agrees", True) for row in rows))


if __name__ == "__main__":
    app.run(main)
