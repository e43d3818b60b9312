"""Distributed alignment search (Geiger et al. 2024): learning the subspace that carries a variable.

With an orthonormal basis B, the base's vector x becomes x + BBᵀ(s − x), where s is the source's. B is learnt
by gradient descent on the answers that the logic gives for the changed sentence. The network stays as it is.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float

from tensornli.analysis.interventions.encoded_trials import PhraseTrials, SentenceTrials
from tensornli.analysis.interventions.trials import FIT, TEST, VALID
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params

SUBSPACE_SIZES = (1, 2, 4, 8)

_STEPS, _LEARNING_RATE = 640, 0.1

Bases = Float[Array, "sizes d largest"]


class Alignment(NamedTuple):
    """What the search finds in one network.

    Attributes:
        bases: For each size, a basis, padded with columns of zeros.
        valid: The accuracy of each on the validation trials.
        test: Its accuracy on the test trials.
        whole_node: The test accuracy when the source's whole vector is swapped in.
        ceiling: The network's accuracy on the changed sentences themselves.
    """

    bases: Bases
    valid: Float[Array, "sizes"]
    test: Float[Array, "sizes"]
    whole_node: Float[Array, ""]
    ceiling: Float[Array, ""]


def sizes_for(dimensions: int) -> tuple[int, ...]:
    """Lists the sizes to try in a vector of so many dimensions. Swapping most of it would prove nothing."""
    return tuple(size for size in SUBSPACE_SIZES if size <= max(dimensions // 2, 1))


@partial(jax.jit, static_argnums=0)
def align(
    classifier: Classifier, params: Params, trials: Mapping[str, SentenceTrials | PhraseTrials]
) -> Alignment:
    """Learns a subspace of each size on the trials `FIT`, and scores it on the other two parts."""
    opened = {part: each.open(classifier, params) for part, each in trials.items()}
    batches, _, dimensions = opened[FIT].base.shape
    sizes = np.array(sizes_for(dimensions))

    def orthonormal(free: Bases) -> Bases:
        return jnp.linalg.qr(free)[0] * (np.arange(sizes[-1]) < sizes[:, None])[:, None]

    def swapped_logits(bases: Array, part: str, number: Array) -> Float[Array, "size sizes classes"]:
        base, source = opened[part].base[number], opened[part].source[number]
        shifts = jnp.einsum("nd,sdk,sek->nse", source - base, bases, bases)
        return opened[part].finish(base[:, None] + shifts, number)

    def loss(free: Bases, number: Array) -> Float[Array, ""]:
        logits = swapped_logits(orthonormal(free), FIT, number)
        labels = jnp.broadcast_to(trials[FIT].labels[number][:, None], logits.shape[:2])
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    def accuracies(bases: Array, part: str) -> Array:
        labels = trials[part].labels
        logits = jax.lax.map(partial(swapped_logits, bases, part), jnp.arange(len(labels)))
        return jnp.mean(logits.argmax(axis=-1) == labels[..., None], axis=(0, 1))

    def step(
        carried: tuple[Array, optax.OptState], number: Array
    ) -> tuple[tuple[Array, optax.OptState], None]:
        free, state = carried
        updates, state = optimizer.update(jax.grad(loss)(free, number), state)
        return (free + updates, state), None

    optimizer = optax.adam(optax.cosine_decay_schedule(_LEARNING_RATE, _STEPS))
    start = jnp.asarray(
        np.random.default_rng(0).normal(0, dimensions**-0.5, (len(sizes), dimensions, sizes[-1])), float
    )
    (free, _), _ = jax.lax.scan(step, (start, optimizer.init(start)), jnp.arange(_STEPS) % batches)
    bases = orthonormal(free)
    return Alignment(
        bases=bases,
        valid=accuracies(bases, VALID),
        test=accuracies(bases, TEST),
        whole_node=accuracies(jnp.eye(dimensions)[None], TEST)[0],
        ceiling=jnp.mean(opened[TEST].changed.argmax(axis=-1) == trials[TEST].labels),
    )
