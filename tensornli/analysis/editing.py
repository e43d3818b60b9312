"""Small edits to a run's weights that are meant to switch De Morgan's laws off, and keep its accuracy.

An edit has a fixed length. Its direction is learnt, on the training pairs and on the twins (the equivalent
sentences) of the De Morgan test. It never sees those of `de_morgan_negated`, which then show whether the law
is gone as a whole.
"""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, PRNGKeyArray

from tensornli.analysis.interventions import minimise
from tensornli.core.composition import Params
from tensornli.errors import InputError, unknown
from tensornli.io.example_files import Source
from tensornli.probes.lookup import Subject, as_trees
from tensornli.runs.network import EncodedData, Network
from tensornli.runs.patching import SitedData
from tensornli.runs.run import Run
from tensornli.tasks.languages import ENTAILING

# Each edit's default length, as a share of the norm of all the weights. At half of it, `switch_off` leaves a
# fifth of the law in a tRNTN, and at a quarter nearly all.
EDITS = {"switch_off": 0.02, "part_twins": 0.05, "random": 0.02}
_STEPS = 150
_AIM_WEIGHTS = {"switch_off": 0.05, "part_twins": 0.3}  # Beside the mean loss of a training pair.


def edit_weights(run: Run, train: Source, edit: str = "switch_off", size: float | None = None) -> Run:
    """Returns a new run, as `with_params` does, in which each seed's weights have been moved a little.

    Args:
        run: A run that can take the De Morgan test.
        train: The pairs that it should still get right: its training data.
        edit: `switch_off` keeps twins from being called entailments. `part_twins` only moves their vectors
            apart. `random` is the control, in a random direction.
        size: The edit's length, as a share of the weights' norm. By default 0.02, or 0.05 for `part_twins`.
    """
    if edit not in EDITS:
        raise unknown("edit", edit, EDITS)
    size = EDITS[edit] if size is None else size
    if not 0 <= size < math.inf:
        raise InputError(f"size must be 0 or more, not {size}")
    network, keys = run.network, map(jax.random.key, run.seeds)
    probe = as_trees("de_morgan", Subject(run.name, run.labels, run.vocabulary, run.lexicon))
    if edit == "random":
        return run.with_params(lambda params: _moved(params, _random_direction(next(keys), params), size))
    encoded, pairs = network.encode(train), probe.examples()
    twins = [network.encode(pairs, sites=(side, ())) for side in (0, 1)]
    return run.with_params(lambda params: _edited(network, edit, params, size, encoded, twins, next(keys)))


@partial(jax.jit, static_argnums=(0, 1))
def _edited(
    network: Network,
    edit: str,
    params: Params,
    size: float,
    train: EncodedData,
    twins: list[SitedData],  # The same pairs twice: with a site at the premise, and at the hypothesis.
    key: PRNGKeyArray,
) -> Params:
    def loss(direction: Params, batch_key: PRNGKeyArray) -> Float[Array, ""]:
        edited, batch = _moved(params, direction, size), network.sample(batch_key, train)
        losses = optax.softmax_cross_entropy_with_integer_labels(network.apply(edited, batch), batch.labels)
        if edit == "switch_off":
            aim = _log_p_of_no_entailment(network, edited, twins[0])
        else:
            aim = _distance_between_twins(network, edited, twins)
        return losses.mean(where=batch.mask) - _AIM_WEIGHTS[edit] * aim

    start = optax.tree.scale(0.3, _random_direction(key, params))
    return _moved(params, minimise(loss, start, jax.random.split(key, _STEPS)), size)


def _log_p_of_no_entailment(network: Network, params: Params, pairs: SitedData) -> Float[Array, ""]:
    log_p = jax.nn.log_softmax(network.apply(params, pairs))
    return jax.nn.logsumexp(log_p[:, ~np.isin(network.labels, ENTAILING)], axis=1).mean()


def _distance_between_twins(network: Network, params: Params, twins: list[SitedData]) -> Float[Array, ""]:
    """The mean distance, relative to the spread of these sentences, so that larger vectors gain nothing."""
    first, second = (network.site_vectors(params, each) for each in twins)
    return optax.safe_norm(first - second, 1e-6, axis=1).mean() / jnp.sqrt(2 * first.var(axis=0).sum())


def _random_direction(key: PRNGKeyArray, params: Params) -> Params:
    return optax.tree.random_like(jax.random.fold_in(key, 1), params)


def _moved(params: Params, direction: Params, size: float | Float[Array, ""]) -> Params:
    scale = size * optax.tree.norm(params) / optax.tree.norm(direction)
    return optax.tree.add_scale(params, scale, direction)
