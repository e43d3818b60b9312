"""Small edits to a run's weights that are meant to switch De Morgan's laws off, and keep its accuracy.

An edit has a fixed length. Its direction is learnt, on the training pairs and on the twins of the De Morgan
test. It never sees those of `de_morgan_negated`, which then show whether the law is gone as a whole.
"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.core.composition import Params
from tensornli.errors import InputError, unknown
from tensornli.io.example_files import Source
from tensornli.probes.lookup import Subject, as_trees
from tensornli.runs.network import EncodedData, Network
from tensornli.runs.patching import SitedData
from tensornli.runs.run import Run
from tensornli.tasks.languages import ENTAILING

# The length of each edit, as a share of that of all the weights. At half of it, `switch_off` leaves a fifth
# of the law in a tRNTN, and at a quarter nearly all.
EDITS = {"switch_off": 0.02, "part_twins": 0.05, "random": 0.02}

_STEPS, _LEARNING_RATE = 150, 0.1
_WEIGHT_OF_THE_AIM = {"switch_off": 0.05, "part_twins": 0.3}  # Beside the mean cost of a training pair.


class _Data(NamedTuple):
    """The training pairs, and the pairs of twins with a site at the premise, and at the hypothesis."""

    train: EncodedData
    premises: SitedData
    hypotheses: SitedData


def edit_weights(run: Run, train: Source, edit: str = "switch_off", size: float | None = None) -> Run:
    """Gives a new run, in memory, in which each seed's weights have been moved a little.

    Args:
        run: A run that can take the De Morgan test.
        train: The pairs that it should still get right: its training data.
        edit: `switch_off` keeps twins from being called entailments. `part_twins` only moves their vectors
            apart. `random` is the control, in a random direction.
        size: The edit's length, as a share of that of all the weights. By default 0.02 or, for
            `part_twins`, 0.05.

    Returns:
        A run as from `with_params`.
    """
    if edit not in EDITS:
        raise unknown("edit", edit, EDITS)
    size = EDITS[edit] if size is None else size
    if not 0 <= size < math.inf:
        raise InputError(f"size must be 0 or more, not {size}")
    network = run.network
    pairs = as_trees(
        "de_morgan", Subject(str(run.folder), run.labels, run.vocabulary, run.lexicon)
    ).examples()
    keys = map(jax.random.key, run.seeds)
    if edit == "random":
        return run.with_params(lambda params: _moved(params, _random_direction(next(keys), params), size))
    data = _Data(network.encode(train), *(network.encode(pairs, sites=(side, ())) for side in (0, 1)))
    return run.with_params(lambda params: _learn_edit(network, edit, params, size, data, next(keys)))


@partial(jax.jit, static_argnums=(0, 1))
def _learn_edit(
    network: Network, edit: str, params: Params, size: float, data: _Data, key: PRNGKeyArray
) -> Params:
    def loss(direction: Params, batch_key: PRNGKeyArray) -> Float[Array, ""]:
        edited, batch = _moved(params, direction, size), network.sample(batch_key, data.train)
        costs = optax.softmax_cross_entropy_with_integer_labels(network.apply(edited, batch), batch.labels)
        aim = _log_chance_of_no_entailment if edit == "switch_off" else _distance_between_twins
        return costs.mean(where=batch.mask) - _WEIGHT_OF_THE_AIM[edit] * aim(network, edited, data)

    def step(carried: tuple[Params, optax.OptState], batch_key: PRNGKeyArray) -> tuple[tuple, None]:
        direction, state = carried
        updates, state = optimizer.update(jax.grad(loss)(direction, batch_key), state)
        return (optax.apply_updates(direction, updates), state), None

    optimizer = optax.adam(optax.cosine_decay_schedule(_LEARNING_RATE, _STEPS))
    start = optax.tree.scale(0.3, _random_direction(key, params))
    (direction, _), _ = jax.lax.scan(step, (start, optimizer.init(start)), jax.random.split(key, _STEPS))
    return _moved(params, direction, size)


def _log_chance_of_no_entailment(network: Network, params: Params, data: _Data) -> Float[Array, ""]:
    log_chances = jax.nn.log_softmax(network.apply(params, data.premises))
    return jax.nn.logsumexp(log_chances[:, ~np.isin(network.labels, ENTAILING)], axis=1).mean()


def _distance_between_twins(network: Network, params: Params, data: _Data) -> Float[Array, ""]:
    """It is relative to the spread of all these sentences, so that larger vectors gain nothing."""
    first, second = (network.site_vectors(params, each) for each in (data.premises, data.hypotheses))
    return optax.safe_norm(first - second, 1e-6, axis=1).mean() / jnp.sqrt(2 * first.var(axis=0).sum())


def _random_direction(key: PRNGKeyArray, params: Params) -> Params:
    return optax.tree.random_like(jax.random.fold_in(key, 1), params)


def _moved(params: Params, direction: Params, size: float | Float[Array, ""]) -> Params:
    return optax.tree.add_scale(
        params, size * optax.tree.norm(params) / optax.tree.norm(direction), direction
    )
