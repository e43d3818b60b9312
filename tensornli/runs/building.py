"""From training data and settings to a `Network`: choosing the recipe, and checking that all fits."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tensornli.errors import InputError
from tensornli.io.example_files import Source, as_dataset
from tensornli.io.formats import Spelling
from tensornli.io.labels import labels_to_score
from tensornli.io.word_vectors import WordVectors
from tensornli.io.writing import TRAINED_PAIRS
from tensornli.logic.lexicon import lexicon_of
from tensornli.runs.encoding import BRACKETS
from tensornli.runs.folder import READING_RULES, Manifest, RunFiles, pack_trained_pairs
from tensornli.runs.network import Network
from tensornli.runs.results import DataInfo, PretrainedInfo
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure, is_transformation
from tensornli.tasks.languages import labelling
from tensornli.trees.examples import RELATIONS, Dataset
from tensornli.zoo.lookup import build_classifier, joins_for

Parts = Mapping[str, Dataset]  # `train` and, if there are any, `valid` and `test`.

_MAX_PARAMETERS = 2**28  # With gradients and the optimizer's state, about 6 GB for each seed in flight.
# A closed vocabulary has at most so many words, which on average occur at least so often.
_CLOSED_WORDS, _CLOSED_REPEATS = 1000, 200
_SHALLOW, _FEW_SYMBOLS = 4, 40  # The deepest tree for `fast`, and the largest vocabulary for `deep`.


def build_network(
    model: str, data: Source, *, vectors: WordVectors | None = None, **settings: Any
) -> Network:
    """Makes the network that `train` would make for this data, as pure functions.

    Args:
        model: A name that `tensornli models` lists, or one given to `register_model`.
        data: The training examples, as a data set or files. They give the vocabulary and the labels.
        vectors: Pretrained vectors, from `read_vectors`. All of their words join the vocabulary, and
            `init` and `fit` then take `vectors.table`.
        **settings: `recipe`, and any other field of `Config`. `optimizer` may be an optax transformation.

    Returns:
        A hashable `Network`, which holds no weights.
    """
    train = as_dataset(data, part="train")
    config = configure(model, **{"recipe": default_recipe(train)[0]} | settings)
    if vectors is not None and not isinstance(vectors, WordVectors):
        raise InputError(f"vectors must be what `read_vectors` gives, not {type(vectors).__name__}")
    rows = {}
    if vectors is not None:
        rows = vectors.rows_of(sorted({*train.word_counts(config.lowercase), *vectors.words}))
        vectors = replace(vectors, words=tuple(rows), table=vectors.table[list(rows.values())])
    network = network_for(config, train, vectors, settings.get("optimizer"))
    origin = partial(new_run_files, network, [0], {"train": train}, vectors)
    return replace(network, vector_rows=tuple(rows.values()), origin=origin)


def default_recipe(train: Dataset) -> tuple[str, str]:
    """The recipe for data of this shape, and that shape in words."""
    words = len(train.words)
    is_closed = words <= _CLOSED_WORDS and (
        train.labels == RELATIONS or train.word_counts().total() >= _CLOSED_REPEATS * words
    )
    if not is_closed:
        recipe, kind = ("pairs", "pairs") if train.arity == 2 else ("text", "single sentences")
        return recipe, f"{kind} with an open vocabulary, of {words:,} words"
    depth = max(tree.depth for tree in train.sentences)
    recipe = "fast" if depth <= _SHALLOW else "deep" if words <= _FEW_SYMBOLS else "fragment"
    return recipe, f"a closed vocabulary of {words:,} words, and a depth of {depth}"


def checked_network(
    config: Config, data: Parts, vectors: WordVectors | None, optimizer: Any = None
) -> tuple[Network, WordVectors | None]:
    """Checks the data sets against each other and the settings, and keeps the vectors of their words."""
    train = data["train"]
    for part, each in data.items():
        each.require_arity(train.arity, f"a run on {train.name}")
        scored = dict.fromkeys(labels_to_score(each, train.labels).values())
        each.require_labels(tuple(scored) if part == "test" else train.labels)
    if vectors is not None:  # A test word needs no training to have a vector, so it counts too.
        words = {word for each in data.values() for word in each.word_counts(config.lowercase)}
        vectors = vectors.match(sorted(words))
    network = network_for(config, train, vectors, optimizer)
    if "test" in data:
        network.input_form.require_readable(data["test"])
    return network, vectors


def network_for(
    config: Config, train: Dataset, vectors: WordVectors | None, optimizer: Any = None
) -> Network:
    """Checks the settings against a training set, and builds their network.

    All the words of `vectors` join the vocabulary, and come last in it. `optimizer` is as the user gave it.
    """
    words: Sequence[str] = sorted({word.lower() for word in train.words}) if config.lowercase else train.words
    _require_learnable(config, train, words, vectors)
    if config.bracket_tokens:
        words = [*words, *BRACKETS]
    if vectors is not None:
        words = [*sorted(set(words) - set(vectors.words)), *vectors.words]
    joins = joins_for(config, train)
    pretrained = (len(vectors.words), vectors.table.shape[1]) if vectors is not None else (0, 0)
    classifier = build_classifier(config, len(words), len(train.labels), train.arity, pretrained, joins)
    if (count := classifier.parameter_count()) > _MAX_PARAMETERS:
        raise InputError(
            f"word_dim {config.word_dim} and compare_dim {config.compare_dim} give {count:,} parameters "
            f"a seed; the limit is {_MAX_PARAMETERS:,}"
        )
    spelling = Spelling(legacy=bool(train.legacy_spelling))
    own = optimizer if is_transformation(optimizer) else None
    network = Network(config, classifier, tuple(words), train.labels, train.trees, joins, (), spelling, own)
    network.input_form.check_node_labels(train)
    return network


def _require_learnable(
    config: Config, train: Dataset, words: Sequence[str], vectors: WordVectors | None
) -> None:
    if len(train.labels) < 2:
        raise InputError(
            f"{train.name}: every example has the label {train.labels[0]!r}, so there is nothing to learn"
        )
    if config.head == "multilabel" and train.labels != RELATIONS:
        raise InputError(f"{train.name}: the multilabel head needs the seven relations as labels")
    if config.tune_vectors and vectors is None:
        raise InputError("--tune_vectors needs --vectors")
    if vectors is not None and set(vectors.words).isdisjoint(words):
        raise InputError(f"{vectors.name}: has a vector for no word of {train.name}")


def new_run_files(network: Network, seeds: list[int], data: Parts, vectors: WordVectors | None) -> RunFiles:
    """What a run of this network on this data has before any training: its manifest and its trained pairs."""
    train, pretrained = data["train"], None
    if vectors is not None:
        counts = {part: each.word_counts(network.config.lowercase) for part, each in data.items()}
        pretrained = PretrainedInfo(
            name=vectors.name,
            sha256=vectors.digest(),
            words=len(vectors.words),
            dimensions=vectors.table.shape[1],
            coverage={part: vectors.coverage(each) for part, each in counts.items()},
        )
    trained_pairs = pack_trained_pairs(each for part, each in data.items() if part != "test")
    manifest = Manifest(
        config=network.config,
        seeds=seeds,
        vocabulary=list(network.words),
        labels=list(network.labels),
        data={part: DataInfo(name=x.name, pairs=len(x), sha256=x.digest()) for part, x in data.items()},
        labelling=labelling(train),
        pairs_sha256=hashlib.sha256(trained_pairs).hexdigest(),
        arity=train.arity,
        trees=train.trees,
        vectors=pretrained,
        joins=None if network.joins is None else list(network.joins),
        reading_rules=1 if train.legacy_spelling else READING_RULES,
        lexicon=list(lexicon.lines) if (lexicon := lexicon_of(train)) else None,
    )
    return RunFiles(manifest, held={Path(TRAINED_PAIRS): trained_pairs})
