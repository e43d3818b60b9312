"""What `Network.fit` gives."""

from typing import NamedTuple, TypedDict

from jaxtyping import Array, Bool, Float, Int

from tensornli.models.composition import Params


class FittedHistory(TypedDict):
    """A figure for each of `max_epochs` epochs, which is NaN after the seed has stopped."""

    train_loss: Float[Array, "*seeds max_epochs"]
    valid_loss: Float[Array, "*seeds max_epochs"]
    valid_accuracy: Float[Array, "*seeds max_epochs"]


class Fitted(NamedTuple):
    """A trained seed. Under `vmap`, every array has the seeds on its first axis.

    Attributes:
        params: The weights after the best epoch.
        history: The losses and the validation accuracy, by epoch.
        best_epoch: Counted from 1.
        epochs: How many were completed.
        diverged: Whether the loss or the weights stopped being finite.
    """

    params: Params
    history: FittedHistory
    best_epoch: Int[Array, "*seeds"]
    epochs: Int[Array, "*seeds"]
    diverged: Bool[Array, "*seeds"]
