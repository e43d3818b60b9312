"""What is recorded after each epoch: totals on the device, and from those a row of means on the host."""

from collections.abc import Mapping
from typing import TypedDict, cast

import numpy as np
from jaxtyping import Array, Float

TRAIN, VALID = "train", "valid"

# For each data set that is scored: its summed `loss`, its number of right answers under `accuracy`, and
# how often each class was `predicted`. `TRAIN` has only the loss, summed while the weights moved.
Totals = dict[str, dict[str, Float[Array | np.ndarray, "..."]]]


class EpochRecord(TypedDict):
    """One epoch of a seed's history.

    Each data set that `train` was told to watch adds three keys under its own name: `NAME_loss`,
    `NAME_accuracy`, and `NAME_predicted`, which lists the share of each answer.

    Attributes:
        epoch: Counted from 1.
        train_loss: The mean cost of a training example during the epoch, without the penalties.
        valid_loss: The mean cost of a validation example after it.
        valid_accuracy: The share of the validation examples that were right after it.
    """

    epoch: int
    train_loss: float
    valid_loss: float
    valid_accuracy: float


def extend_history(history: list[EpochRecord], totals: Totals, sizes: Mapping[str, int]) -> None:
    """Appends a record for each epoch of one seed's totals, given the number of examples in each data set."""
    columns = {
        f"{name}_{figure}": (np.asarray(by_epoch, np.float64) / sizes[name]).tolist()
        for name, figures in totals.items()
        for figure, by_epoch in figures.items()
    }
    for means in zip(*columns.values(), strict=True):
        record = {"epoch": len(history) + 1} | dict(zip(columns, means, strict=True))
        history.append(cast(EpochRecord, record))  # A type cannot list the keys of the watched sets.
