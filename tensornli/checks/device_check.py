"""Is this accelerator right, and how fast is it? One check for a machine that is new to you."""

from __future__ import annotations

import time
from typing import Any

import jax
import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.checks.gradcheck import TOLERANCES, gradcheck
from tensornli.settings.recipes import configure
from tensornli.settings.seeds import seed_list
from tensornli.tasks.generate import generate
from tensornli.training.devices import explain_out_of_memory
from tensornli.training.jax_settings import configure_jax
from tensornli.training.preparation import describe, make_study
from tensornli.training.seed_group import SeedGroup, SeedToTrain

_AGREEMENT = 1e-4
_GROWTH = 4


@explains_wrong_arguments
def check_device(max_seeds: int = 1024, seconds: float = 120.0, **settings: Any) -> dict[str, Any]:
    """Checks gradients in float64, compares float32 with the CPU, and times ever more seeds.

    It stops before a number of seeds that would take more than `seconds` at the last speed.
    """
    configure_jax()
    seed_list(max_seeds)
    config, device, data = configure(**settings), jax.local_devices()[0], generate()["train"]
    manifest, _, vectors = describe(config.shared(), [0], {"train": data}, None)
    study = make_study(manifest, {"train": data}, {}, vectors)
    network, pool = study.trainer.classifier, study.data.pool

    # A TPU has no float64, so there the CPU is held to the reference, and the TPU to the CPU.
    cpu, rows = jax.local_devices(backend="cpu")[0], gradcheck(config.model)["rows"]
    by_hand = rows[0]["jax_error"] is not None
    error = "jax_error" if by_hand else "finite_difference_error"
    inputs = (jax.device_get(network.init(jax.random.key(0))), pool.batches.at(0))
    with jax.default_matmul_precision("highest"):
        differentiate = jax.jit(jax.value_and_grad(lambda params, batch: network.cost(params, batch)[0]))
        here, there = (
            jax.tree.leaves(jax.device_get(differentiate(*jax.device_put(inputs, each))))
            for each in (device, cpu)
        )
    checks: list[dict[str, Any]] = [
        {
            "check": f"float64 gradients against {'the reference' if by_hand else 'finite differences'}",
            "error": max(row[error] for row in rows),
            "limit": TOLERANCES[error],
        }
    ]
    if device != cpu:
        apart = float(np.max([np.abs(x - y).max() for x, y in zip(here, there, strict=True)]))
        checks.append(
            {"check": "float32 loss and gradients against the CPU", "error": apart, "limit": _AGREEMENT}
        )

    pairs = int(pool.batches.total)
    speed: list[dict[str, Any]] = []
    stopped_before = None
    for count in sorted({min(_GROWTH**power, max_seeds) for power in range(10)}):
        if speed and count * pairs / speed[-1]["pairs_per_second"] > seconds:
            stopped_before = count
            break
        width = study.vmap_width(count)
        seeds = [SeedToTrain(seed, seed, config.scalars()) for seed in range(count)]
        with explain_out_of_memory():
            rate = count / sum(map(_seconds_an_epoch, study.seed_groups(seeds, width)))
        speed.append(
            {
                "seeds": count,
                "vmap_width": width,
                "pairs_per_second": rate * pairs,
                "seeds_per_second": rate / config.max_epochs,
            }
        )
    return {
        "passed": all(each["error"] <= each["limit"] for each in checks),
        "kind": device.device_kind,
        "devices": jax.local_device_count(),
        "checks": checks,
        "speed": speed,
        "epochs": config.max_epochs,
        "stopped_before": stopped_before,
    }


def _seconds_an_epoch(group: SeedGroup) -> float:
    group.advance(0)  # This compiles the program, and trains nothing.
    started = time.perf_counter()
    group.advance(1)
    return time.perf_counter() - started
