"""The optimizers, from optax, set up to match their textbook equations."""

from collections.abc import Callable

import optax

from tensornli.settings.config import WARM_UP_SHARE, Config

# Each takes the learning rate, which may be a schedule, and the config.
_OPTIMIZERS: dict[str, Callable[[optax.ScalarOrSchedule, Config], optax.GradientTransformation]] = {
    # optax would start the sum of squares at 0.1.
    "adagrad": lambda rate, config: optax.adagrad(rate, initial_accumulator_value=0.0, eps=1e-8),
    # Zeiler's method, which is meant to run at a rate of 1.
    "adadelta": lambda rate, config: optax.adadelta(rate, rho=config.decay, eps=1e-6),
    # The thesis's eq. 4.10, which it calls AdaDelta.
    "rmsprop": lambda rate, config: optax.rmsprop(rate, decay=config.decay, eps=1e-8),
    "sgd": lambda rate, config: optax.sgd(rate),
    "adam": lambda rate, config: optax.adam(rate),
}


def make_optimizer(config: Config, total_steps: int) -> optax.GradientTransformation:
    """Makes the configured optimizer, with its schedule and clipping, for at most `total_steps` updates."""
    rate = cosine_schedule(config, total_steps) if config.schedule == "cosine" else config.learning_rate
    optimizer = _OPTIMIZERS[config.optimizer](rate, config)
    if config.clip_norm:
        return optax.chain(optax.clip_by_global_norm(config.clip_norm), optimizer)
    return optimizer


def cosine_schedule(config: Config, total_steps: int) -> optax.Schedule:
    """Gives the rate by step: up to `learning_rate` in a straight line, and then down to zero."""
    rate, warm_up = config.learning_rate, int(WARM_UP_SHARE * total_steps)
    return optax.warmup_cosine_decay_schedule(rate / (warm_up + 1), rate, warm_up, total_steps)
