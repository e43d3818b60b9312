"""Batches in which some nodes of each example can be patched. Nothing in them is shared."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tensornli.base.errors import InputError
from tensornli.data.batching.batch import Batches, arrange, fill_padding
from tensornli.data.batching.input_form import TreeInput, WordInput
from tensornli.data.batching.packed_forests import PackedForests
from tensornli.data.batching.tree_batches import EncodedPairs, label_numbers
from tensornli.data.examples import Dataset
from tensornli.data.sites import Place
from tensornli.data.vocabulary import Vocabulary
from tensornli.trees.forest import build_forest

Plan = Int[np.ndarray, "batches size"]
Places = Sequence[Sequence[Place]]  # For each patch, its place in every example.


class SitedBatches(NamedTuple):
    """Every example once and in order, with its sites.

    Attributes:
        batches: The examples.
        examples: The number of the example at each place of each batch.
        sentences: For each patch, the number of its sentence among its batch's roots.
        slots: For each patch, its node's slot in the forest or, in a text, its word's place among the leaves.
    """

    batches: Batches
    examples: Int[np.ndarray, "batches size"]
    sentences: Int[np.ndarray, "batches patches size"]
    slots: Int[np.ndarray, "batches patches size"]


def cut_with_sites(
    form: TreeInput | WordInput,
    data: Dataset,
    vocabulary: Vocabulary,
    labels: Sequence[str],
    places: Places,
    size: int,
) -> SitedBatches:
    """Cuts batches of `size` examples, in the form that a model reads."""
    plan = arrange(np.arange(len(data)), size)
    examples = fill_padding(plan)
    sides = np.array([[place.side for place in each] for each in places])
    sentences = _by_batch(sides, examples) * size + np.arange(size)
    if isinstance(form, TreeInput):
        batches, slots = _cut_trees(form, data, vocabulary, labels, places, plan)
    else:
        batches = form.encode(data, vocabulary, labels, share=False).cut(plan)
        slots = _leaves_of(batches, sentences, _by_batch(_positions(form, data, places), examples))
    return SitedBatches(batches, examples, sentences, slots)


def _by_batch(
    values: Int[np.ndarray, "patches examples"], examples: Plan
) -> Int[np.ndarray, "batches patches size"]:
    return values[:, examples].swapaxes(0, 1)


def _cut_trees(
    form: TreeInput, data: Dataset, vocabulary: Vocabulary, labels: Sequence[str], places: Places, plan: Plan
) -> tuple[Batches, Int[np.ndarray, "batches patches size"]]:
    form.require_readable(data)
    trees = [example.sentences[side] for side in range(data.arity) for example in data]
    forest = build_forest(trees, vocabulary.index, share=False, visit=True, tags=form.node_tagger())
    starts = np.cumsum([0, *(len(tree.postfix) for tree in trees)])
    nodes = forest.visited[
        [[starts[x.side * len(data) + n] + x.node for n, x in enumerate(each)] for each in places]
    ]
    encoded = EncodedPairs(forest, label_numbers(data, labels), owners=form.config.senses > 1)
    batches = encoded.cut(plan, inside=_by_batch(nodes, fill_padding(plan)).reshape(len(plan), -1))
    assert isinstance(batches.sentences, PackedForests)
    roots, slots = np.split(batches.sentences.roots, [data.arity * plan.shape[1]], axis=1)
    without_sites = batches._replace(sentences=batches.sentences._replace(roots=roots))
    return without_sites, slots.reshape(len(plan), len(places), -1)


def _positions(form: WordInput, data: Dataset, places: Places) -> Int[np.ndarray, "patches examples"]:
    """Gives the last token of each site. A whole document ends where the model stops reading it."""
    positions = np.zeros((len(places), len(data)), np.int32)
    for patch, of_examples in enumerate(places):
        for number, (example, place) in enumerate(zip(data, of_examples, strict=True)):
            position = place.last_token(example, form.config.bracket_tokens)
            length = sum(map(len, form.sentences(example.sentences[place.side])))
            if position >= length and not place.is_root(example):
                raise InputError(
                    f"{data.place(example)}: {form.config.model} does not read as far as that site"
                )
            positions[patch, number] = min(position, length - 1)
    return positions


def _leaves_of(
    batches: Batches,
    sentences: Int[np.ndarray, "batches patches size"],
    positions: Int[np.ndarray, "batches patches size"],
) -> Int[np.ndarray, "batches patches size"]:
    """Finds the word at each position of each sentence. A batch's texts lie in the order of their numbers."""
    slots = np.zeros_like(positions)
    for number, batch in enumerate(batches.each()):
        real = np.flatnonzero(batch.forest.owners >= 0)
        starts = np.searchsorted(batch.forest.owners[real], batch.forest.roots[sentences[number]])
        slots[number] = real[starts + positions[number]]
    return slots
