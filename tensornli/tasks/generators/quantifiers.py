"""The quantifier task of Bowman, Potts and Manning (2015): the published pairs, or a sample of all."""

import numpy as np

from tensornli.data.splits import TEST, TRAIN, apply_split, make_split
from tensornli.logic.oracle import sound_label
from tensornli.tasks.generators.evidence import CHANGES
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.tasks.quantifier_sentences import published_pairs
from tensornli.tasks.sampling import label_unless_equivalent, sample_pairs
from tensornli.tasks.task import Datasets, Task


def split_published_pairs(seed: int, hold_out: str, labels: str) -> Datasets:
    """Splits the pairs that the published calculus determines, with its labels or with sound ones."""
    pairs = published_pairs()
    train, test = apply_split(pairs, make_split(hold_out, seed, pairs.words, pairs.sentences))
    if labels == "sound":
        train, test = (
            data.relabel(sound_label(e.premise, e.hypothesis) for e in data) for data in (train, test)
        )
    return {TRAIN: train, TEST: test}


def sample_all_pairs(seed: int, hold_out: str, size: int, balance: float) -> Datasets:
    """Samples from all 640,000 pairs."""
    sentences = list(QUANTIFIERS.sentences.values())
    order = np.random.default_rng(seed).permutation(len(sentences) ** 2).tolist()
    pairs = ((sentences[n // len(sentences)], sentences[n % len(sentences)]) for n in order)
    split = make_split(hold_out, seed, QUANTIFIERS.vocabulary, sentences)
    return sample_pairs(pairs, label_unless_equivalent, split, size, balance)


TASK = Task(
    split_published_pairs,
    hold_out="sentences",
    labellings=("published", "sound"),
    compquant=True,
    changes=CHANGES,
    all_pairs=Task(sample_all_pairs, hold_out="sentences", size=30_000, balance=0.3, compquant=True),
)
