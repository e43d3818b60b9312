"""What some encoders can say of their answer: a document's salient sentences, or the tree that was built."""

from __future__ import annotations

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from tensornli.data.batching.batch import Batch
from tensornli.data.batching.word_batches import PaddedText
from tensornli.data.examples import Dataset
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.models.sequence_encoder import Encoder, SequenceReader
from tensornli.training.run import Run
from tensornli.trees.tree import Tree

_SHOWN, _STEPS = 3, 16


def explain(run: Run, data: Dataset) -> list[dict[str, Any]]:
    """For each example: `salient`, `built`, or nothing. The examples' labels are the answers to explain."""
    function = run.network.classifier.reader.function
    if isinstance(function, Encoder) and function.documents and run.arity == 1:
        return [{"salient": each} for each in _salient(run, data)]
    if isinstance(function, Encoder) and function.joins:
        return [{"built": each} for each in _built(run, data)]
    return [{}] * len(data)


def _salient(run: Run, data: Dataset) -> list[list[dict[str, Any]]]:
    classifier = run.network.classifier
    seeds = [run.params(seed) for seed in run.seeds if seed not in run.diverged]
    scores = [
        row
        for batch in run.network.cut_in_order(data).each()
        for row in np.mean([salience(classifier, params, batch) for params in seeds], axis=0)
    ]
    found = []
    for example, own in zip(data, scores, strict=False):
        sentences = classifier.input_form.sentences(example.premise)
        best = np.argsort(-own[: len(sentences)], kind="stable")[:_SHOWN].tolist()
        found.append(
            [{"number": n + 1, "salience": float(own[n]), "sentence": " ".join(sentences[n])} for n in best]
        )
    return found


@partial(jax.jit, static_argnums=0)
def salience(network: Classifier, params: Params, batch: Batch) -> Float[Array, "examples sentences"]:
    """Each sentence's part in the lead of the label's logit over the mean: gradient times word vectors.

    Denil et al. (2014) take the gradient at the document itself, where a confident tanh is flat. So it
    is averaged on the way there from zero. Pooling jumps, so the parts need not add up to the lead.
    """
    text = batch.forest
    assert isinstance(text, PaddedText)
    leaves, (mask,) = network.leaves(params, batch)[0], text.masks
    copies = jnp.zeros(len(mask)).at[text.roots].add(batch.mask)[text.roots]  # Equal documents are read once.

    def lead(leaves: Array) -> Array:
        logits = network.head(params, network.reader.read(params["compose"], leaves, text)[0])  # type: ignore[arg-type]
        own = jnp.sum(logits * jax.nn.one_hot(batch.labels, network.classes), axis=1) - logits.mean(axis=1)
        return jnp.sum(own * batch.mask / copies)

    way = jax.lax.map(lambda share: jax.grad(lead)(share * leaves), (jnp.arange(_STEPS) + 0.5) / _STEPS)
    return jnp.sum((way.mean(axis=0) * leaves).reshape(*mask.shape, -1), axis=(2, 3))[text.roots]


def _built(run: Run, data: Dataset) -> list[list[str]]:
    """By the first seed."""
    classifier = run.network.classifier
    params = run.params(next(seed for seed in run.seeds if seed not in run.diverged))
    joins = [
        row
        for batch in run.network.cut_in_order(data).each()
        for row in np.stack(np.split(np.asarray(_joins(classifier, params, batch)), run.arity), axis=1)
    ]

    def joined(tree: Tree, steps: Int[np.ndarray, "steps"]) -> str:
        parts = list(map(Tree.leaf, classifier.input_form.sentences(tree)[0]))
        for at in steps[: len(parts) - 1]:
            parts[at : at + 2] = [Tree.pair(parts[at], parts[at + 1])]
        return str(parts[0])

    return [list(map(joined, example.sentences, own)) for example, own in zip(data, joins, strict=False)]


@partial(jax.jit, static_argnums=0)
def _joins(network: Classifier, params: Params, batch: Batch) -> Int[Array, "trees steps"]:
    reader, text = network.reader, batch.forest
    assert isinstance(reader, SequenceReader) and isinstance(text, PaddedText)
    function, most = reader.function, max(mask.shape[1] for mask in text.masks)

    def padded_joins(words: Array, mask: Array) -> Array:
        assert function.joins
        joins = function.joins(function.apply(params["compose"], words, mask))
        return jnp.pad(joins, (0, most - len(joins)))

    return reader.map_texts(padded_joins, network.leaves(params, batch)[0], text)
