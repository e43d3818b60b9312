"""Before a study's first step: describing the run, and cutting its data into batches."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from tensornli.data.examples import Dataset
from tensornli.data.splits import hold_out
from tensornli.data.word_vectors import WordVectors
from tensornli.settings.config import Config
from tensornli.tasks.quantifier_sentences import labelling
from tensornli.training.building import network_for
from tensornli.training.folder import Manifest, pack_pairs
from tensornli.training.run import network_of
from tensornli.training.seed_group import StudyData
from tensornli.training.study import Study
from tensornli.training.trainer import VALID, Trainer

Table = Float[np.ndarray, "words size"] | None


def describe(
    config: Config, seeds: Sequence[int], data: Mapping[str, Dataset], vectors: WordVectors | None
) -> tuple[Manifest, bytes, Table]:
    """Checks a run's inputs, before anything is written.

    Gives its manifest, its file of trained pairs, and the table of any pretrained vectors.
    """
    train = data["train"]
    for each in data.values():
        each.require_arity(train.arity, f"a run on {train.name}")
        each.require_labels(train.labels)
    found, facts = (None, None) if vectors is None else _pretrained(config, data, vectors)
    network = network_for(config, train, found)
    joins = network.classifier.input_form.joins
    pairs = pack_pairs([h for part, each in data.items() if part != "test" for h in each.pair_hashes()])
    manifest = Manifest(
        config=config,
        seeds=list(seeds),
        vocabulary=list(network.words),
        labels=list(network.labels),
        data={part: {"name": x.name, "pairs": len(x), "sha256": x.digest()} for part, x in data.items()},
        labelling=labelling(train),
        pairs_sha256=hashlib.sha256(pairs).hexdigest(),
        arity=train.arity,
        trees=train.trees,
        vectors=facts,
        joins=None if joins is None else list(joins),
    )
    return manifest, pairs, None if found is None else found.table.astype(np.float32)


def make_study(
    manifest: Manifest, data: Mapping[str, Dataset], watch: Mapping[str, Dataset], vectors: Table
) -> Study:
    """Cuts the batches that the run trains on, and those of each set that it scores after an epoch."""
    network, config = network_of(manifest), manifest.config
    if "valid" in data:
        train, valid = data["train"], data["valid"]
        if not config.word_dropout:  # With it, unknown words are expected.
            network.vocabulary.warn_of_missing(valid.words, valid.name)
    else:
        train, valid = hold_out(data["train"], config.valid_share)
    for each in watch.values():
        each.require_arity(manifest.arity, "the run")
    if "test" in data:  # A test set that the model cannot read should be refused before training.
        network.classifier.input_form.require_readable(data["test"])
    scored = {name: network.cut_in_order(each) for name, each in {**watch, VALID: valid}.items()}
    pool = network.cut_pool(train)
    return Study(Trainer(network.classifier, pool.shuffles.shape[1]), StudyData(pool, scored, vectors))


def _pretrained(
    config: Config, data: Mapping[str, Dataset], vectors: WordVectors
) -> tuple[WordVectors, dict[str, Any]]:
    """The vectors of all the data's words: a test word needs no training to have one."""
    counts = {part: each.word_counts(config.lowercase) for part, each in data.items()}
    found = vectors.match(sorted(set().union(*counts.values())))
    coverage = {part: found.coverage(each) for part, each in counts.items()}
    facts = {"name": vectors.name, "sha256": found.digest(), "words": len(found.words)}
    return found, facts | {"dimensions": found.table.shape[1], "coverage": coverage}
