"""Is this accelerator right, and how fast is it? One check for a machine that is new to you."""

from __future__ import annotations

import time
from typing import Any, TypedDict

import jax
import numpy as np

from tensornli.checks.gradcheck import TOLERANCES, gradcheck
from tensornli.core.fit import Trainer
from tensornli.core.network import Classifier
from tensornli.runs.building import network_for
from tensornli.runs.devices import configure_jax, explain_out_of_memory
from tensornli.runs.seeds import Seed, SeedGroup, TrainingData, seed_groups, vmap_width
from tensornli.runs.train import prepare
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure, seed_list
from tensornli.tasks.generate import generate
from tensornli.trees.batch import Batch

_AGREEMENT = 1e-4  # The most by which float32 results may differ from the CPU's.
_GROWTH = 4  # Each timing has this many times the seeds of the last.


class AccuracyCheck(TypedDict):
    """The largest `error` of one comparison, and the `limit` that it may reach."""

    check: str
    error: float
    limit: float


class Speed(TypedDict):
    """The speed of training so many seeds, `vmap_width` at a time. `seeds_per_second` counts whole runs."""

    seeds: int
    vmap_width: int
    pairs_per_second: float
    seeds_per_second: float


class DeviceCheck(TypedDict):
    """What `check_device` returns.

    Attributes:
        passed: Whether every one of `checks` is within its limit.
        kind: The name of the device.
        devices: How many of them this process has.
        checks: The gradients in float64 and, on an accelerator, float32 against the CPU.
        speed: A row for each number of seeds that was timed.
        epochs: The length of the run that `seeds_per_second` counts.
        stopped_before: The first number of seeds that was left out for lack of time, if any.
    """

    passed: bool
    kind: str
    devices: int
    checks: list[AccuracyCheck]
    speed: list[Speed]
    epochs: int
    stopped_before: int | None


def check_device(max_seeds: int = 1024, seconds: float = 120.0, **settings: Any) -> DeviceCheck:
    """Checks gradients in float64, compares float32 with the CPU, and times ever more seeds.

    Args:
        max_seeds: It times an epoch of the quantifier task with 1, 4, 16, ... seeds, up to this many.
        seconds: It stops before a number of seeds that would take longer than this at the last speed.
        **settings: `model`, `recipe`, and any other field of `Config`.

    Returns:
        Whether it `passed`, the `checks`, and the `speed` at each number of seeds.
    """
    configure_jax()
    seed_list(max_seeds)  # This refuses too few or too many.
    config, train = configure(**settings), generate()["train"]
    trainer, data = prepare(network_for(config, train, None), {"train": train}, {}, None)

    data.shuffles.build()  # So that it is not timed.

    # A TPU has no float64, so there the CPU is compared with the reference, and the TPU with the CPU.
    device, checks = jax.local_devices()[0], [_check_gradients(config.model)]
    if device.platform != "cpu":
        checks.append(compare_with_the_cpu(trainer.classifier, data.shuffles.pool.batches.at(0), device))

    pairs = int(data.shuffles.pool.batches.total)
    speed: list[Speed] = []
    stopped_before = None
    for count in sorted({min(_GROWTH**power, max_seeds) for power in range(10)}):
        if speed and count * pairs / speed[-1]["pairs_per_second"] > seconds:
            stopped_before = count
            break
        speed.append(time_seeds(trainer, data, config, count, pairs))
    return {
        "passed": all(each["error"] <= each["limit"] for each in checks),
        "kind": device.device_kind,
        "devices": jax.local_device_count(),
        "checks": checks,
        "speed": speed,
        "epochs": config.max_epochs,
        "stopped_before": stopped_before,
    }


def _check_gradients(model: str) -> AccuracyCheck:
    rows = gradcheck(model)["rows"]
    if errors := [row["jax_error"] for row in rows if row["jax_error"] is not None]:
        against, limit = "the reference", TOLERANCES["jax_error"]
    else:
        errors = [row["finite_difference_error"] for row in rows]
        against, limit = "finite differences", TOLERANCES["finite_difference_error"]
    return {"check": f"float64 gradients against {against}", "error": max(errors), "limit": limit}


def compare_with_the_cpu(network: Classifier, batch: Batch, device: jax.Device) -> AccuracyCheck:
    inputs = (jax.device_get(network.init(jax.random.key(0))), batch)
    with jax.default_matmul_precision("highest"):
        differentiate = jax.jit(jax.value_and_grad(lambda params, batch: network.loss(params, batch)[0]))
        on_device, on_cpu = (
            jax.tree.leaves(jax.device_get(differentiate(*jax.device_put(inputs, each))))
            for each in (device, jax.local_devices(backend="cpu")[0])
        )
    error = float(np.max([np.abs(x - y).max() for x, y in zip(on_device, on_cpu, strict=True)]))
    return {"check": "float32 loss and gradients against the CPU", "error": error, "limit": _AGREEMENT}


def time_seeds(trainer: Trainer, data: TrainingData, config: Config, count: int, pairs: int) -> Speed:
    width = vmap_width(trainer, data, count)
    seeds = [Seed(number, config) for number in range(count)]
    with explain_out_of_memory():
        epochs_per_second = count / sum(map(_seconds_an_epoch, seed_groups(trainer, data, seeds, width)))
    return {
        "seeds": count,
        "vmap_width": width,
        "pairs_per_second": epochs_per_second * pairs,
        "seeds_per_second": epochs_per_second / config.max_epochs,
    }


def _seconds_an_epoch(group: SeedGroup) -> float:
    group.advance(0)  # This compiles the program, and trains nothing.
    started = time.perf_counter()
    group.advance(1)
    return time.perf_counter() - started
