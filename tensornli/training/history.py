"""Between the device's totals and the history that a checkpoint stores, which has a row of means an epoch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tensornli.training.checkpoint import Checkpoint, Status
from tensornli.training.stopping import StoppingState, initial_stopping_state
from tensornli.training.trainer import Totals

STATUSES: tuple[Status, ...] = ("running", "finished", "diverged")  # By the numbers in `stopping`.


def extend_history(history: list[dict[str, Any]], totals: Totals, sizes: Mapping[str, int]) -> None:
    """Adds a row for each epoch of one seed's `totals`. `sizes` has the number of examples in each set."""
    columns = {
        f"{name}_{figure}": (np.asarray(values, np.float64) / sizes[name]).tolist()
        for name, own in totals.items()
        for figure, values in own.items()
    }
    for row in zip(*columns.values(), strict=True):
        history.append({"epoch": len(history) + 1} | dict(zip(columns, row, strict=True)))


def restore_stopping_state(checkpoint: Checkpoint, valid_size: int, pretrain_epochs: int) -> StoppingState:
    """How a seed stood on the device when its checkpoint was made."""
    history: Sequence[Mapping[str, Any]] = checkpoint.history
    stopping = initial_stopping_state()._replace(
        status=np.int32(STATUSES.index(checkpoint.status)), epochs=np.int32(len(history))
    )
    if not checkpoint.best_epoch:
        return stopping
    best = history[checkpoint.best_epoch - 1]
    lowest = min(history[pretrain_epochs:], key=lambda row: row["valid_loss"])
    return stopping._replace(
        best_epoch=np.int32(best["epoch"]),
        best_correct=np.float32(best["valid_accuracy"] * valid_size),
        best_loss=np.float32(best["valid_loss"] * valid_size),
        lowest_epoch=np.int32(lowest["epoch"]),
        lowest_loss=np.float32(lowest["valid_loss"] * valid_size),
    )
