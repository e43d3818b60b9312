"""Early stopping as a pure function: which epoch is a seed's best, and when the seed is done."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from tensornli.settings.config import Config

RUNNING, FINISHED, DIVERGED = range(3)
_LARGEST = np.iinfo(np.int32).max


class StoppingState(NamedTuple):
    """How a seed stands after `epochs` epochs. Its figures are totals over the validation set.

    The best epoch has the most right answers and, among equals, the lowest loss. Epochs count from 1.
    """

    status: Int[ArrayLike, ""]
    epochs: Int[ArrayLike, ""]
    best_epoch: Int[ArrayLike, ""]
    best_correct: Float[ArrayLike, ""]
    best_loss: Float[ArrayLike, ""]
    lowest_epoch: Int[ArrayLike, ""]
    lowest_loss: Float[ArrayLike, ""]


def initial_stopping_state() -> StoppingState:
    """The stopping before the first epoch."""
    zero, worst = np.int32(0), np.float32(np.inf)
    return StoppingState(np.int32(RUNNING), zero, zero, -worst, worst, zero, worst)


def update_stopping_state(
    before: StoppingState, right: Float[Array, ""], loss: Float[Array, ""], config: Config
) -> StoppingState:
    """Takes in one more epoch. A seed stops once neither figure has improved for `patience` epochs.

    No epoch of pretraining can be the best, or use up the patience.
    """
    epoch = jnp.add(before.epochs, 1)
    counts = epoch > config.pretrain_epochs
    best = counts & (
        (right > before.best_correct) | ((right == before.best_correct) & (loss < before.best_loss))
    )
    lowest = counts & (loss < before.lowest_loss)
    best_epoch = jnp.where(best, epoch, before.best_epoch)
    lowest_epoch = jnp.where(lowest, epoch, before.lowest_epoch)
    done = epoch >= min(config.max_epochs, _LARGEST)
    if config.patience:
        waited = epoch - jnp.maximum(best_epoch, lowest_epoch)
        done |= counts & (waited >= min(config.patience, _LARGEST))
    return StoppingState(
        status=jnp.where(done, np.int32(FINISHED), np.int32(RUNNING)),
        epochs=epoch,
        best_epoch=best_epoch,
        best_correct=jnp.where(best, right, before.best_correct),
        best_loss=jnp.where(best, loss, before.best_loss),
        lowest_epoch=lowest_epoch,
        lowest_loss=jnp.where(lowest, loss, before.lowest_loss),
    )
