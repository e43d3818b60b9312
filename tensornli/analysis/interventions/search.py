"""Distributed alignment search (Geiger et al. 2024): learning the subspace that carries a variable.

With an orthonormal basis B, the base's vector x becomes x + BBᵀ(s − x), where s is the source's. B is learnt
by gradient descent on the answers that the logic gives for the changed sentence. The network stays as it is.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from tensornli.analysis.interventions.trials import FIT, TEST, VALID, Trial
from tensornli.data.examples import Dataset, Example
from tensornli.data.sites import locate_in_each
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.training.network import Network
from tensornli.training.patching import SitedData, apply_patches, batch_logits, encode_sites, site_vectors

SUBSPACE_SIZES = (1, 2, 4, 8)

_BATCH_SIZE, _STEPS, _LEARNING_RATE = 64, 192, 0.1


class EncodedTrials(NamedTuple):
    """Trials as three data sets, whose premises are the bases, the sources and the changed sentences."""

    base: SitedData
    source: SitedData
    changed: SitedData


class Alignment(NamedTuple):
    """What the search finds in one network.

    Attributes:
        bases: For each size, a basis, padded with columns of zeros.
        valid: The accuracy of each on the validation trials.
        test: Its accuracy on the test trials.
        whole_node: The test accuracy when the source's whole vector is swapped in.
        ceiling: The network's accuracy on the changed sentences themselves.
    """

    bases: Float[Array, "sizes d largest"]
    valid: Float[Array, "sizes"]
    test: Float[Array, "sizes"]
    whole_node: Float[Array, ""]
    ceiling: Float[Array, ""]


def encode_trials(network: Network, trials: Sequence[Trial], path: tuple[int, ...]) -> EncodedTrials:
    """Encodes trials for the node at `path`. All three data sets have the labels of the changed sentences."""

    def encode(field: str) -> SitedData:
        examples = tuple(Example(each.label, getattr(each, field), each.hypothesis) for each in trials)
        data = network.respell(Dataset(examples, "the trials"))
        places = locate_in_each(data, ("premise", () if field == "changed" else path), compquant=False)
        return encode_sites(
            network.classifier, network.vocabulary, network.labels, data, [places], _BATCH_SIZE
        )

    return EncodedTrials(*map(encode, EncodedTrials._fields))


def sizes_for(dimensions: int) -> tuple[int, ...]:
    """Lists the sizes to try in a vector of so many dimensions. Swapping most of a node would prove nothing."""
    return tuple(size for size in SUBSPACE_SIZES if size <= max(dimensions // 2, 1))


@partial(jax.jit, static_argnums=0)
def align(classifier: Classifier, params: Params, trials: Mapping[str, EncodedTrials]) -> Alignment:
    """Learns a subspace of each size on the trials `FIT`, and scores it on the other two parts."""
    vectors = {
        part: (site_vectors(classifier, params, each.base), site_vectors(classifier, params, each.source))
        for part, each in trials.items()
    }
    dimensions = vectors[FIT][0].shape[1]
    sizes = jnp.array(sizes_for(dimensions))
    largest = sizes_for(dimensions)[-1]

    def swapped(basis: Float[Array, "d largest"], part: str) -> Float[Array, "trials d"]:
        base, source = vectors[part]
        return base + (source - base) @ basis @ basis.T

    def accuracy(data: SitedData, *new_vectors: Float[Array, "trials d"]) -> Float[Array, ""]:
        return jnp.mean(apply_patches(classifier, params, data, new_vectors).argmax(axis=1) == data.labels)

    def search(size: Array) -> tuple[Array, Array, Array]:
        def basis_of(free: Float[Array, "d largest"]) -> Float[Array, "d largest"]:
            return jnp.linalg.qr(free)[0] * (jnp.arange(largest) < size)

        def loss(free: Float[Array, "d largest"], number: Array) -> Float[Array, ""]:
            data = trials[FIT].base
            logits = batch_logits(classifier, params, data, (swapped(basis_of(free), FIT),), number)
            return optax.softmax_cross_entropy_with_integer_labels(
                logits, data.cut.batches.labels[number]
            ).mean()

        def step(
            carried: tuple[Array, optax.OptState], number: Array
        ) -> tuple[tuple[Array, optax.OptState], None]:
            free, state = carried
            updates, state = optimizer.update(jax.grad(loss)(free, number), state)
            return (free + updates, state), None

        optimizer = optax.adam(optax.cosine_decay_schedule(_LEARNING_RATE, _STEPS))
        start = jax.random.normal(jax.random.key(0), (dimensions, largest)) / dimensions**0.5
        numbers = jnp.arange(_STEPS) % len(trials[FIT].base.cut.examples)
        (free, _), _ = jax.lax.scan(step, (start, optimizer.init(start)), numbers)
        basis = basis_of(free)
        return basis, *(accuracy(trials[part].base, swapped(basis, part)) for part in (VALID, TEST))

    test = trials[TEST]
    return Alignment(*jax.vmap(search)(sizes), accuracy(test.base, vectors[TEST][1]), accuracy(test.changed))
