"""What some encoders can say of their answer: a document's salient sentences, or the trees they built."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NotRequired, TypedDict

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

_SALIENT_SENTENCES = 3
_INTEGRATION_STEPS = 16


class SalientSentence(TypedDict):
    """A sentence of a document, with its `number` from 1 and its `salience`, averaged over seeds."""

    number: int
    salience: float
    sentence: str


class Explanation(TypedDict):
    """What an encoder can say of one answer. Most models give neither key.

    Attributes:
        salient: From an encoder of documents: the three sentences that speak most for the answer.
        built: From an encoder that builds its own trees: the first seed's tree of each sentence.
    """

    salient: NotRequired[list[SalientSentence]]
    built: NotRequired[list[str]]


def explain(run: Run, data: Dataset) -> list[Explanation]:
    """Says what the run's encoder can of each example.

    Args:
        run: A trained run.
        data: Examples whose labels are the answers to explain.

    Returns:
        An explanation for each example, in order. It is empty if the model has none to give.
    """
    encoder = run.network.classifier.reader.function
    if isinstance(encoder, Encoder) and encoder.documents and run.arity == 1:
        return [{"salient": sentences} for sentences in _salient_sentences(run, data)]
    if isinstance(encoder, Encoder) and encoder.joins:
        return [{"built": trees} for trees in _built_trees(run, data)]
    return [{} for _ in data]


@partial(jax.jit, static_argnums=0)
def salience(classifier: Classifier, params: Params, batch: Batch) -> Float[Array, "examples sentences"]:
    """Gives each sentence's part in the margin of the label's logit over the mean logit.

    It is the gradient times the word vectors, summed over the sentence. Denil et al. (2014) take the
    gradient at the document itself, where a confident tanh is flat. Here it is averaged along the line
    from zero to the document. Pooling makes the gradient jump, so the parts need not add up to the margin.
    """
    reader, text = classifier.reader, batch.forest
    assert isinstance(reader, SequenceReader) and isinstance(text, PaddedText)
    leaves = classifier.leaves(params, batch)[0]
    (mask,) = text.masks
    # Equal documents are read only once, so their gradients would add up.
    copies = jnp.zeros(len(mask)).at[text.roots].add(batch.mask)[text.roots]

    def total_margin(leaves: Array) -> Array:
        vectors, _ = reader.read(params["compose"], leaves, text)
        logits = classifier.head(params, vectors)
        of_label = jnp.sum(logits * jax.nn.one_hot(batch.labels, classifier.classes), axis=1)
        return jnp.sum((of_label - logits.mean(axis=1)) * batch.mask / copies)

    scales = (jnp.arange(_INTEGRATION_STEPS) + 0.5) / _INTEGRATION_STEPS
    gradients = jax.lax.map(lambda scale: jax.grad(total_margin)(scale * leaves), scales)
    parts = (gradients.mean(axis=0) * leaves).reshape(*mask.shape, -1)  # [documents, sentences, words, d]
    return jnp.sum(parts, axis=(2, 3))[text.roots]


def _salient_sentences(run: Run, data: Dataset) -> list[list[SalientSentence]]:
    classifier = run.network.classifier
    weights = [run.params(seed) for seed in run.seeds if seed not in run.diverged]
    saliences = [
        row
        for batch in run.network.cut_in_order(data).each()
        for row in np.mean([salience(classifier, params, batch) for params in weights], axis=0)
    ]
    return [
        _most_salient(classifier.input_form.sentences(example.premise), row)
        for example, row in zip(data, saliences, strict=False)  # The last batch is padded.
    ]


def _most_salient(
    sentences: Sequence[Sequence[str]], saliences: Float[np.ndarray, "padded"]
) -> list[SalientSentence]:
    best = np.argsort(-saliences[: len(sentences)], kind="stable")[:_SALIENT_SENTENCES].tolist()
    return [
        {"number": n + 1, "salience": float(saliences[n]), "sentence": " ".join(sentences[n])} for n in best
    ]


def _built_trees(run: Run, data: Dataset) -> list[list[str]]:
    """Gives the first seed's bracketing of each sentence of each example."""
    classifier = run.network.classifier
    params = run.params(next(seed for seed in run.seeds if seed not in run.diverged))
    by_example: list[Int[np.ndarray, "sentences steps"]] = []
    for batch in run.network.cut_in_order(data).each():
        # A batch has all of its premises first, and then all of its hypotheses.
        by_side = np.split(np.asarray(_join_positions(classifier, params, batch)), run.arity)
        by_example.extend(np.stack(by_side, axis=1))

    def bracketed(sentence: Tree, positions: Int[np.ndarray, "steps"]) -> str:
        parts = [Tree.leaf(word) for word in classifier.input_form.sentences(sentence)[0]]
        for at in positions[: len(parts) - 1]:
            parts[at : at + 2] = [Tree.pair(parts[at], parts[at + 1])]
        return str(parts[0])

    return [
        list(map(bracketed, example.sentences, positions))
        for example, positions in zip(data, by_example, strict=False)  # The last batch is padded.
    ]


@partial(jax.jit, static_argnums=0)
def _join_positions(classifier: Classifier, params: Params, batch: Batch) -> Int[Array, "sentences steps"]:
    """Gives, step by step, the position of the part that the encoder joined to its right neighbour."""
    reader, text = classifier.reader, batch.forest
    assert isinstance(reader, SequenceReader) and isinstance(text, PaddedText)
    encoder, longest = reader.function, max(mask.shape[1] for mask in text.masks)

    def padded_positions(words: Array, mask: Array) -> Array:
        assert encoder.joins
        positions = encoder.joins(encoder.apply(params["compose"], words, mask))
        return jnp.pad(positions, (0, longest - len(positions)))

    return reader.map_texts(padded_positions, classifier.leaves(params, batch)[0], text)
