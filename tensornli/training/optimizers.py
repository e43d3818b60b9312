"""The optimizers, from optax, set up to match their textbook equations."""

import optax

from tensornli.settings.config import Config

_WARM_UP_SHARE = 0.1


def make_optimizer(config: Config, total_steps: int) -> optax.GradientTransformation:
    """The configured optimizer, for a run of at most `total_steps` updates."""
    rate = cosine_schedule(config, total_steps) if config.schedule == "cosine" else config.learning_rate
    optimizer = {
        # optax would start the sum of squares at 0.1.
        "adagrad": lambda: optax.adagrad(rate, initial_accumulator_value=0.0, eps=1e-8),
        # Zeiler's method, which is meant to run at a rate of 1.
        "adadelta": lambda: optax.adadelta(rate, rho=config.decay, eps=1e-6),
        # The thesis's eq. 4.10, which it calls AdaDelta.
        "rmsprop": lambda: optax.rmsprop(rate, decay=config.decay, eps=1e-8),
        "sgd": lambda: optax.sgd(rate),
        "adam": lambda: optax.adam(rate),
    }[config.optimizer]()
    return (
        optax.chain(optax.clip_by_global_norm(config.clip_norm), optimizer) if config.clip_norm else optimizer
    )


def cosine_schedule(config: Config, total_steps: int) -> optax.Schedule:
    """The rate by step: up to `learning_rate` in a straight line, and then down to zero."""
    rate, warm_up = config.learning_rate, int(_WARM_UP_SHARE * total_steps)
    return optax.warmup_cosine_decay_schedule(rate / (warm_up + 1), rate, warm_up, total_steps)
