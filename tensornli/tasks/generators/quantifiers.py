"""The quantifier task and the transitive task."""

import random
from collections.abc import Iterator
from itertools import count

import numpy as np

from tensornli.data.examples import Dataset
from tensornli.data.splits import TEST, TRAIN, apply_split, make_split
from tensornli.logic.oracle import sound_label
from tensornli.tasks.languages import QUANTIFIERS, TRANSITIVE
from tensornli.tasks.quantifier_sentences import published_pairs
from tensornli.tasks.sampling import fill
from tensornli.trees.tree import Tree

_IDENTICAL_KEPT = 0.05  # Otherwise one pair in five would be a sentence beside itself.


def published_quantifiers(seed: int, hold_out: str, sound: bool) -> dict[str, Dataset]:
    """The pairs that the published calculus determines, with its labels or with sound ones."""
    pairs = published_pairs()
    sets = apply_split(pairs, make_split(hold_out, seed, pairs.words, pairs.sentences))
    return {
        side: each.relabel(sound_label(e.premise, e.hypothesis) for e in each) if sound else each
        for side, each in zip((TRAIN, TEST), sets, strict=True)
    }


def all_quantifiers(seed: int, hold_out: str, size: int, balance: float) -> dict[str, Dataset]:
    """A sample of all 640,000 pairs."""
    sentences = list(QUANTIFIERS.sentences.values())
    order = np.random.default_rng(seed).permutation(len(sentences) ** 2).tolist()
    pairs = ((sentences[n // len(sentences)], sentences[n % len(sentences)]) for n in order)
    return fill(pairs, _label, make_split(hold_out, seed, QUANTIFIERS.vocabulary, sentences), size, balance)


def transitive(seed: int, hold_out: str, size: int, balance: float) -> dict[str, Dataset]:
    """Pairs of neighbouring sentences with a quantified subject and a quantified object."""
    chance, sentences = random.Random(seed), TRANSITIVE.sentences

    def pairs() -> Iterator[tuple[Tree, Tree]]:
        for _ in count():
            premise = TRANSITIVE.draw(chance)
            hypothesis = TRANSITIVE.neighbour(premise, chance)
            if premise != hypothesis or chance.random() < _IDENTICAL_KEPT:
                yield sentences[premise], sentences[hypothesis]

    return fill(
        pairs(), _label, make_split(hold_out, seed, TRANSITIVE.vocabulary, sentences.values()), size, balance
    )


def _label(premise: Tree, hypothesis: Tree) -> str | None:
    """Equivalences between different sentences are left to the probes, as in the published task."""
    label = sound_label(premise, hypothesis)
    return None if label == "=" and premise != hypothesis else label
