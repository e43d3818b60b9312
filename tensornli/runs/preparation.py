"""Before a study's first step: describing the run, and cutting its data into batches."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from tensornli.core.fit import VALID, Trainer
from tensornli.io.labels import labels_to_score
from tensornli.io.word_vectors import WordVectors
from tensornli.logic.lexicon import lexicon_of
from tensornli.runs.building import network_for
from tensornli.runs.folder import READING_RULES, Manifest, pack_trained_pairs
from tensornli.runs.network import Network
from tensornli.runs.results import DataInfo, PretrainedInfo
from tensornli.runs.run import network_of
from tensornli.runs.seed_group import StudyData
from tensornli.runs.study import Study
from tensornli.settings.config import Config
from tensornli.tasks.languages import labelling
from tensornli.tasks.splits import hold_out
from tensornli.trees.examples import Dataset


class Description(NamedTuple):
    """A run that has not begun.

    Attributes:
        manifest: What its `run.json` will hold.
        trained_pairs: What its `trained_pairs.npy` will hold.
        vectors: The pretrained vectors of the last words of its vocabulary, if it has any.
    """

    manifest: Manifest
    trained_pairs: bytes
    vectors: Float[np.ndarray, "words size"] | None


class CheckedInputs(NamedTuple):
    """The network for some data and, if it has pretrained vectors, those of the data's words."""

    network: Network
    vectors: WordVectors | None
    pretrained: PretrainedInfo | None


def check_inputs(config: Config, data: Mapping[str, Dataset], vectors: WordVectors | None) -> CheckedInputs:
    """Checks that the parts of the data suit each other and the settings. It takes what `describe` does."""
    train = data["train"]
    for part, each in data.items():
        each.require_arity(train.arity, f"a run on {train.name}")
        scored = dict.fromkeys(labels_to_score(each, train.labels).values())
        each.require_labels(tuple(scored) if part == "test" else train.labels)
    pretrained = None
    if vectors is not None:
        vectors, pretrained = _match_vectors(vectors, data, config.lowercase)
    network = network_for(config, train, vectors)
    if "test" in data:
        network.classifier.input_form.require_readable(data["test"])
    return CheckedInputs(network, vectors, pretrained)


def describe(
    config: Config, seeds: Sequence[int], data: Mapping[str, Dataset], vectors: WordVectors | None
) -> Description:
    """Checks a run's inputs and describes the run, before anything is written.

    Args:
        config: The settings.
        seeds: The seeds' numbers.
        data: `train` and, optionally, `valid` and `test`.
        vectors: Any pretrained word vectors. Only those of the data's words are kept.
    """
    train = data["train"]
    network, vectors, pretrained = check_inputs(config, data, vectors)
    joins = network.classifier.input_form.joins
    trained_pairs = pack_trained_pairs(each for part, each in data.items() if part != "test")
    manifest = Manifest(
        config=config,
        seeds=list(seeds),
        vocabulary=list(network.words),
        labels=list(network.labels),
        data={part: DataInfo(name=x.name, pairs=len(x), sha256=x.digest()) for part, x in data.items()},
        labelling=labelling(train),
        pairs_sha256=hashlib.sha256(trained_pairs).hexdigest(),
        arity=train.arity,
        trees=train.trees,
        vectors=pretrained,
        joins=None if joins is None else list(joins),
        reading_rules=1 if train.legacy_spelling else READING_RULES,
        lexicon=list(lexicon.lines) if (lexicon := lexicon_of(train)) else None,
    )
    return Description(manifest, trained_pairs, None if vectors is None else vectors.table.astype(np.float32))


def make_study(
    manifest: Manifest,
    data: Mapping[str, Dataset],
    watch: Mapping[str, Dataset],
    vectors: Float[np.ndarray, "words size"] | None,
) -> Study:
    """Cuts the batches that a run trains on, and those of each data set that it scores after an epoch.

    Args:
        manifest: The run, from `describe`.
        data: What `describe` was given.
        watch: More data sets to score, by name.
        vectors: The table of any pretrained vectors, from `describe`.
    """
    network, config = network_of(manifest), manifest.config
    if "valid" in data:
        train, valid = data["train"], data["valid"]
        if not config.word_dropout:  # With it, unknown words are expected.
            network.vocabulary.warn_of_missing(valid.words, valid.name)
    else:
        train, valid = hold_out(data["train"], config.valid_share)
    for each in watch.values():
        each.require_arity(manifest.arity, "the run")
    scored = {name: network.cut_in_order(each) for name, each in {**watch, VALID: valid}.items()}
    pool = network.cut_pool(train)
    return Study(Trainer(network.classifier, pool.steps_per_epoch), StudyData(pool, scored, vectors))


def _match_vectors(
    vectors: WordVectors, data: Mapping[str, Dataset], lowercase: bool
) -> tuple[WordVectors, PretrainedInfo]:
    """Picks the vectors of all the data's words, since a test word needs no training to have one."""
    counts = {part: each.word_counts(lowercase) for part, each in data.items()}
    matched = vectors.match(sorted(set().union(*counts.values())))
    return matched, PretrainedInfo(
        name=vectors.name,
        sha256=matched.digest(),
        words=len(matched.words),
        dimensions=matched.table.shape[1],
        coverage={part: matched.coverage(each) for part, each in counts.items()},
    )
