"""Trials as arrays, and the part of a network that lies after the node that is swapped.

After a whole sentence there is only the comparison, so those trials take a much shorter way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from tensornli.analysis.interventions.trials import Trial
from tensornli.data.batching.groups import Groups
from tensornli.data.examples import Dataset, Example
from tensornli.data.sites import locate_in_each
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.training.network import Network
from tensornli.training.patching import SitedData, apply_patches, batch_logits, encode_sites, site_vectors
from tensornli.trees.tree import NOTHING, Tree

BATCH_SIZE = 64


class OpenedNetwork(NamedTuple):
    """One network on some trials, which lie in batches.

    Attributes:
        base: The node's vector in each base.
        source: Its vector in each source.
        changed: The logits for the changed sentences themselves.
        finish: `finish(vectors, number)` gives one batch's logits, for several vectors at each node.
    """

    base: Float[Array, "batches size d"]
    source: Float[Array, "batches size d"]
    changed: Float[Array, "batches size classes"]
    finish: Callable[[Float[Array, "size tries d"], Array], Float[Array, "size tries classes"]]


class SentenceTrials(NamedTuple):
    """Trials at the root. The fields after the first two are numbers of its `sentences`."""

    labels: Int[np.ndarray, "batches size"]
    sentences: SitedData
    base: Int[np.ndarray, "batches size"]
    source: Int[np.ndarray, "batches size"]
    changed: Int[np.ndarray, "batches size"]
    hypothesis: Int[np.ndarray, "batches size"]

    def open(self, classifier: Classifier, params: Params) -> OpenedNetwork:
        """Reads every sentence once."""
        table = site_vectors(classifier, params, self.sentences)

        def finish(
            vectors: Float[Array, "size tries d"], number: Array
        ) -> Float[Array, "size tries classes"]:
            size, tries, _ = vectors.shape
            roots = jnp.concatenate([jax.lax.collapse(vectors, 0, 2), table[self.hypothesis[number]]])
            premises = np.arange(size * tries).reshape(size, tries)
            groups = Groups(left=premises, right=size * tries + np.arange(size)[:, None])
            return classifier.head(params, roots, groups=groups).reshape(size, tries, -1)

        changed = classifier.head(params, table[jnp.concatenate([self.changed, self.hypothesis]).ravel()])
        return OpenedNetwork(table[self.base], table[self.source], _in_batches(changed), finish)


class PhraseTrials(NamedTuple):
    """Trials at a node under the root, as three data sets with the same hypotheses."""

    labels: Int[np.ndarray, "batches size"]
    base: SitedData
    source: SitedData
    changed: SitedData

    def open(self, classifier: Classifier, params: Params) -> OpenedNetwork:
        """Reads the node of each base and each source."""
        base, source = (site_vectors(classifier, params, each) for each in (self.base, self.source))

        def finish(
            vectors: Float[Array, "size tries d"], number: Array
        ) -> Float[Array, "size tries classes"]:
            def one_try(own: Float[Array, "size d"]) -> Float[Array, "size classes"]:
                replacements = base.at[self.base.cut.examples[number]].set(own)
                return batch_logits(classifier, params, self.base, (replacements,), number)

            return jax.vmap(one_try, 1, 1)(vectors)

        changed = apply_patches(classifier, params, self.changed, [])
        return OpenedNetwork(_in_batches(base), _in_batches(source), _in_batches(changed), finish)


def encode_trials(
    network: Network, trials: Sequence[Trial], path: tuple[int, ...], sentences: Sequence[Tree]
) -> SentenceTrials | PhraseTrials:
    """Encodes whole batches of trials for the node at `path`. `sentences` are those of their language."""

    def in_rows(numbers: Sequence[int]) -> Int[np.ndarray, "batches size"]:
        return np.array(numbers, np.int32).reshape(-1, BATCH_SIZE)

    def encode(pairs: Sequence[tuple[Tree, Tree]], site: tuple[int, ...], batch_size: int) -> SitedData:
        data = network.respell(
            Dataset(tuple(Example(network.labels[0], *each) for each in pairs), "the trials")
        )
        places = [locate_in_each(data, ("premise", site), compquant=False)]
        return encode_sites(network.classifier, network.vocabulary, network.labels, data, places, batch_size)

    labels = in_rows([network.labels.index(each.label) for each in trials])
    bases, sources, changed, hypotheses, _ = zip(*trials, strict=True)
    if path:
        sites = ((bases, path), (sources, path), (changed, ()))
        encoded = [encode(list(zip(x, hypotheses, strict=True)), site, BATCH_SIZE) for x, site in sites]
        return PhraseTrials(labels, *encoded)
    # With all the language's sentences, every variable's trials have the same shapes, and share one program.
    numbers = {tree: number for number, tree in enumerate(dict.fromkeys([*sentences, *changed]))}
    columns = (in_rows([numbers[tree] for tree in each]) for each in (bases, sources, changed, hypotheses))
    return SentenceTrials(labels, encode([(tree, NOTHING) for tree in numbers], (), 1024), *columns)


def _in_batches(rows: Float[Array, "trials n"]) -> Float[Array, "batches size n"]:
    return rows.reshape(-1, BATCH_SIZE, rows.shape[1])
