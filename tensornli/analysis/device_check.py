"""Is this accelerator right, and how fast is it? One check for a machine that is new to you."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from tensornli.analysis.gradcheck import TOLERANCES, gradcheck
from tensornli.config import configure, seed_list
from tensornli.data.tasks.generate import generate
from tensornli.training.preparation import describe, make_study
from tensornli.training.study import Crew, Lane, Study, make_groups

_AGREEMENT = 1e-4
_GROWTH = 4


def check_device(max_seeds: int = 1024, seconds: float = 120.0, **settings: Any) -> dict[str, Any]:
    """Checks gradients in float64, compares float32 with the CPU, and times ever more seeds.

    It stops before a number of seeds that would take more than `seconds` at the last speed.
    """
    seed_list(max_seeds)
    config, device, data = configure(**settings), jax.local_devices()[0], generate()["train"]
    manifest, _, given = describe(config.shared(), [0], {"train": data}, None)
    study = make_study(manifest, {"train": data}, {}, given)
    network, train, valid = study.trainer.network, study.train, study.watched["valid"]

    # A TPU has no float64, so there the CPU is held to the reference, and the TPU to the CPU.
    cpu = jax.local_devices(backend="cpu")[0]
    with jax.default_device(cpu if device.platform == "tpu" else device):
        rows = gradcheck(config.model)["rows"]
    by_hand = rows[0]["jax_error"] is not None
    error = "jax_error" if by_hand else "finite_difference_error"
    inputs = (study.begin(0).best, next(valid.in_order()))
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

    speed: list[dict[str, Any]] = []
    stopped_before = None
    for count in sorted({min(_GROWTH**power, max_seeds) for power in range(10)}):
        if speed and count * len(train) / speed[-1]["pairs_per_second"] > seconds:
            stopped_before = count
            break
        width = study.vmap_width(count)
        lanes = [Lane(study.begin(seed), config.scalars(), lambda _: None) for seed in range(count)]
        rate = count / _seconds_an_epoch(study, make_groups(lanes, width))
        speed.append(
            {
                "seeds": count,
                "vmap_width": width,
                "pairs_per_second": rate * len(train),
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


def _seconds_an_epoch(study: Study, groups: Sequence[Sequence[Lane]]) -> float:
    devices, total, warm = jax.local_device_count(), 0.0, set()
    for first in range(0, len(groups), devices):
        crew = Crew(study, list(groups[first : first + devices]))
        if len(crew.groups) not in warm:
            crew.epoch()
            warm.add(len(crew.groups))
        started = time.perf_counter()
        crew.epoch()
        total += time.perf_counter() - started
    return total
