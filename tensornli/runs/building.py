"""From settings and training data to a `Network`: checking them, and choosing the vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tensornli.core.composition import Composition
from tensornli.core.network import Classifier
from tensornli.errors import InputError
from tensornli.io.example_files import Source, as_dataset
from tensornli.io.formats import Spelling
from tensornli.io.word_vectors import WordVectors
from tensornli.runs.input_form import BRACKETS, commonest_joins
from tensornli.runs.network import Network
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure
from tensornli.trees.examples import RELATIONS, Dataset, Vocabulary
from tensornli.zoo.lookup import function_named

_MOST_PARAMETERS = 2**28  # With gradients and the optimizer's state, about 6 GB for each seed in flight.


def build_network(
    model: str, data: Source, *, vectors: WordVectors | None = None, **settings: Any
) -> Network:
    """Makes the network that `train` would make for this data, as pure functions.

    Args:
        model: A name that `tensornli models` lists, or one given to `register_model`.
        data: The training examples, as a data set or files. They give the vocabulary and the labels.
        vectors: Pretrained vectors, from `read_vectors`. All of their words join the vocabulary, and
            `init` and `fit` then take `vectors.table`.
        **settings: `recipe`, and any other field of `Config`.

    Returns:
        A hashable `Network`, which holds no weights.

    Examples:
        >>> from tensornli import Dataset, Example, parse_tree
        >>> dogs, animals = parse_tree("( all dogs )"), parse_tree("( all animals )")
        >>> data = Dataset((Example(">", dogs, animals), Example("<", animals, dogs)))
        >>> network = build_network("trnn", data, word_dim=8)
        >>> network
        <Network of trnn, 3 words, 7 labels>
        >>> network.words, network.config.word_dim
        (('all', 'animals', 'dogs'), 8)
    """
    train = as_dataset(data, part="train")
    config = configure(model, **{"recipe": default_recipe(train)} | settings)
    if vectors is None:
        return network_for(config, train, None)
    if not isinstance(vectors, WordVectors):
        raise InputError(f"vectors must be what `read_vectors` gives, not {type(vectors).__name__}")
    rows = vectors.rows_of(sorted({*train.word_counts(config.lowercase), *vectors.words}))
    matched = replace(vectors, words=tuple(rows), table=vectors.table[list(rows.values())])
    return replace(network_for(config, train, matched), vector_rows=tuple(rows.values()))


def default_recipe(train: Dataset) -> str:
    """Gives `fast` for the seven relations, and `text` for any other labels."""
    return "fast" if train.labels == RELATIONS else "text"


def network_for(config: Config, train: Dataset, vectors: WordVectors | None) -> Network:
    """Checks the settings against a training set, and makes the network for the two.

    Args:
        config: The settings.
        train: Gives the vocabulary and the labels.
        vectors: Any pretrained vectors. All their words join the vocabulary, and come last in it.
    """
    words: Sequence[str] = sorted({word.lower() for word in train.words}) if config.lowercase else train.words
    _require_learnable(config, train, words, vectors)
    if config.bracket_tokens:
        words = [*words, *BRACKETS]
    if vectors is not None:
        words = [*sorted(set(words) - set(vectors.words)), *vectors.words]
    function = function_named(config.composition)
    joins = commonest_joins(train) if isinstance(function, Composition) and function.tagged else ()
    pretrained = (len(vectors.words), vectors.table.shape[1]) if vectors is not None else (0, 0)
    classifier = Classifier.build(
        config, Vocabulary(words).rows, len(train.labels), train.arity, pretrained, tuple(joins)
    )
    if (count := classifier.parameter_count()) > _MOST_PARAMETERS:
        raise InputError(
            f"word_dim {config.word_dim} and compare_dim {config.compare_dim} give {count:,} parameters "
            f"a seed; the limit is {_MOST_PARAMETERS:,}"
        )
    classifier.input_form.check_node_labels(train)
    return Network(
        classifier, tuple(words), train.labels, train.trees, spelling=Spelling(bool(train.legacy_spelling))
    )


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
