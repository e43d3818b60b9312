"""The optimizers by name. `training/optimizers.py` builds them."""

from typing import NamedTuple


class Optimizer(NamedTuple):
    """What is known of an optimizer without loading it.

    Attributes:
        usual_rate: The learning rate under a recipe that was tuned for another optimizer.
        settings: The fields of `Config` that it reads, besides those that all optimizers do.
    """

    usual_rate: float
    settings: tuple[str, ...] = ()


OPTIMIZERS = {
    "adagrad": Optimizer(0.05),
    "adadelta": Optimizer(1.0, ("decay",)),
    "rmsprop": Optimizer(0.001, ("decay",)),
    "sgd": Optimizer(0.1),
    "adam": Optimizer(0.001),
}
