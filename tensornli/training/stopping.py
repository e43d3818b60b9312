"""Early stopping as a pure function: which epoch is a seed's best, and when the seed is done."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from tensornli.settings.config import Config
from tensornli.training.checkpoint import Checkpoint
from tensornli.training.results import Status

# On the device, a status is its place in `STATUSES`.
STATUSES: tuple[Status, ...] = ("running", "finished", "diverged")
RUNNING, FINISHED, DIVERGED = map(np.int32, range(len(STATUSES)))

_LARGEST_INT32 = np.iinfo(np.int32).max


class StoppingState(NamedTuple):
    """What early stopping remembers of a seed. Its figures are totals over the validation set.

    Attributes:
        status: `RUNNING`, `FINISHED` or `DIVERGED`.
        epochs: How many the seed has completed.
        best_epoch: That with the most correct answers and, among equals, the lowest loss. Counted from 1.
        best_correct: The number of correct answers then.
        best_loss: The loss then.
        lowest_epoch: The epoch with the lowest loss, whatever its accuracy.
        lowest_loss: The loss then.
    """

    status: Int[ArrayLike, ""]
    epochs: Int[ArrayLike, ""]
    best_epoch: Int[ArrayLike, ""]
    best_correct: Float[ArrayLike, ""]
    best_loss: Float[ArrayLike, ""]
    lowest_epoch: Int[ArrayLike, ""]
    lowest_loss: Float[ArrayLike, ""]


def initial_stopping_state() -> StoppingState:
    """Gives the state before the first epoch, which any epoch improves on."""
    zero, infinity = np.int32(0), np.float32(np.inf)
    return StoppingState(
        status=RUNNING,
        epochs=zero,
        best_epoch=zero,
        best_correct=-infinity,
        best_loss=infinity,
        lowest_epoch=zero,
        lowest_loss=infinity,
    )


def update_stopping_state(
    before: StoppingState, correct: Float[Array, ""], loss: Float[Array, ""], config: Config
) -> StoppingState:
    """Takes in one more epoch's figures, and stops the seed if neither has improved for `patience` epochs.

    No epoch of pretraining can be the best, or use up the patience.
    """
    epoch = jnp.add(before.epochs, 1)
    past_pretraining = epoch > config.pretrain_epochs
    wins_a_tie = (correct == before.best_correct) & (loss < before.best_loss)
    is_best = past_pretraining & ((correct > before.best_correct) | wins_a_tie)
    is_lowest = past_pretraining & (loss < before.lowest_loss)
    best_epoch = jnp.where(is_best, epoch, before.best_epoch)
    lowest_epoch = jnp.where(is_lowest, epoch, before.lowest_epoch)
    done = epoch >= min(config.max_epochs, _LARGEST_INT32)
    if config.patience:
        waited = epoch - jnp.maximum(best_epoch, lowest_epoch)
        done |= past_pretraining & (waited >= min(config.patience, _LARGEST_INT32))
    return StoppingState(
        status=jnp.where(done, FINISHED, RUNNING),
        epochs=epoch,
        best_epoch=best_epoch,
        best_correct=jnp.where(is_best, correct, before.best_correct),
        best_loss=jnp.where(is_best, loss, before.best_loss),
        lowest_epoch=lowest_epoch,
        lowest_loss=jnp.where(is_lowest, loss, before.lowest_loss),
    )


def restore_stopping_state(checkpoint: Checkpoint, valid_size: int, pretrain_epochs: int) -> StoppingState:
    """Works out from a checkpoint's history what the state was when the checkpoint was made."""
    history = checkpoint.history
    state = initial_stopping_state()._replace(
        status=np.int32(STATUSES.index(checkpoint.status)), epochs=np.int32(len(history))
    )
    if not checkpoint.best_epoch:
        return state
    best = history[checkpoint.best_epoch - 1]
    lowest = min(history[pretrain_epochs:], key=lambda record: record["valid_loss"])
    return state._replace(
        best_epoch=np.int32(best["epoch"]),
        best_correct=np.float32(best["valid_accuracy"] * valid_size),
        best_loss=np.float32(best["valid_loss"] * valid_size),
        lowest_epoch=np.int32(lowest["epoch"]),
        lowest_loss=np.float32(lowest["valid_loss"] * valid_size),
    )
