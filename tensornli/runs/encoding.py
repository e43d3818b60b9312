"""From examples to numbers, in the form that a model reads: trees, words in order, or documents."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from tensornli.core.composition import Composition
from tensornli.errors import DataWarning, InputError
from tensornli.settings.config import Config
from tensornli.trees.examples import NO_LABEL, Dataset, Example, Vocabulary
from tensornli.trees.shuffles import Shuffles
from tensornli.trees.tree import Tree
from tensornli.trees.tree_batches import EncodedPairs, encode, label_numbers, rarities
from tensornli.trees.word_batches import EncodedText, split_sentences
from tensornli.zoo.categories import join_numbers, require_categories
from tensornli.zoo.readers import Encoder

BRACKETS = ("(", ")")
_LONGEST_SEQUENCE = 4096  # Attention and greedy joining take memory by the square of it.


@dataclass(frozen=True)
class InputForm:
    """Numbers the examples for one network, from which it has its fields."""

    config: Config
    function: Composition | Encoder
    vocabulary: Vocabulary
    labels: Sequence[str]
    joins: Sequence[str] | None

    @property
    def reads(self) -> str:
        """`trees`, `words` or `documents`."""
        if isinstance(self.function, Composition):
            return "trees"
        return "documents" if self.function.documents else "words"

    @property
    def sees_brackets(self) -> bool:
        """Whether another parse of the same words can change the model's answer."""
        return self.reads == "trees" or self.config.bracket_tokens

    @property
    def grouped(self) -> bool:
        """Whether the model is faster on groups of nodes with a child in common."""
        return isinstance(self.function, Composition) and self.function.grouped is not None

    def encode(self, data: Dataset, training: bool = False) -> EncodedPairs | EncodedText:
        """Numbers the words and labels. For `training` it adds node labels, and chances of word dropout."""
        if self.reads != "trees":
            return self.encode_text(data, training)
        self.require_readable(data)
        config = self.config
        has_senses = config.senses > 1  # A word's vector then depends on its sentence, so nothing is shared.
        encoded = encode(
            data,
            self.vocabulary,
            self.labels,
            share=(config.share_subtrees or not training) and not has_senses,
            node_labels=training and config.node_labels,
            word_dropout=config.word_dropout if training else 0.0,
            tags=self.node_tagger(),
        )
        return replace(encoded, owners=has_senses)

    def encode_text(self, data: Dataset, training: bool = False, share: bool = True) -> EncodedText:
        """`encode` for a model without trees. With `share`, equal texts are read only once."""
        texts, vocabulary = self._texts(data), self.vocabulary
        row = _longest_sequence(texts) if self.reads == "documents" else 0  # A document is a padded table.

        def padded(sentence: Sequence[str]) -> list[int]:
            return [*map(vocabulary.index, sentence), *[-1] * (row - len(sentence))]

        numbers = {tree: tuple(n for each in text for n in padded(each)) for tree, text in texts.items()}
        every = [numbers[example.sentences[side]] for side in range(data.arity) for example in data]
        rarity = rarities(data, vocabulary, self.config.word_dropout if training else 0.0)
        if rarity is not None and self.config.bracket_tokens:
            rarity[list(map(vocabulary.index, BRACKETS))] = 0
        return EncodedText.of(every, label_numbers(data, self.labels), row, rarity, share)

    def shuffles(self, data: Dataset) -> Shuffles:
        """Several shuffles of the training examples, in batches."""
        examples = labelled_phrases(data) if self.config.phrases and _has_node_labels(data) else data
        return Shuffles(self.encode(examples, training=True), self.config, self.grouped)

    def sentences(self, tree: Tree) -> list[Sequence[str]]:
        """The sequences of words that a model without trees reads in `tree`."""
        tokens = tree.tokens(self.config.bracket_tokens)
        return split_sentences(tokens)[: self.config.max_sentences] if self.reads == "documents" else [tokens]

    def node_tagger(self) -> Callable[[Tree], Sequence[int]] | None:
        """The function that numbers a tree's nodes, if the model tells them apart."""
        if isinstance(self.function, Composition) and self.function.rules:
            return cache(self.function.rules)
        return None if self.joins is None else cache(partial(join_numbers, joins=self.joins))

    def require_readable(self, data: Dataset) -> None:
        """Raises if some sentence lacks categories that the model needs, or is too long for it."""
        if self.reads != "trees":
            self._texts(data)
        elif self.node_tagger():
            require_categories(data)

    def check_node_labels(self, train: Dataset) -> None:
        """Raises if the settings need node labels and there are none, and warns if those would go unused."""
        config = self.config
        if config.phrases and not _has_node_labels(train):
            raise InputError(f"{train.name}: --phrases needs a label at every node, as SST has")
        if self.reads != "trees" and config.node_labels and not config.phrases and _has_node_labels(train):
            message = (
                f"{config.model} has no nodes, so it learns only the labels of whole sentences. "
                "--phrases makes each labelled phrase an example, and --nonode_labels silences this"
            )
            warnings.warn(message, DataWarning, stacklevel=2)

    def _texts(self, data: Dataset) -> dict[Tree, list[Sequence[str]]]:
        texts = {tree: self.sentences(tree) for tree in data.sentences}
        longest = _longest_sequence(texts)
        if longest > _LONGEST_SEQUENCE:
            example = next(e for e in data if any(len(texts[tree][0]) == longest for tree in e.sentences))
            raise InputError(
                f"{data.place(example)}: has a text of {longest:,} words, and {self.config.model} reads up "
                f"to {_LONGEST_SEQUENCE:,}; use document_cnn or a tree model"
            )
        return texts


def labelled_phrases(data: Dataset) -> Dataset:
    """Each distinct labelled phrase as an example of its own."""
    phrases = (
        Example(label, phrase)
        for example in data
        for label, phrase in zip(example.nodes, example.premise.subtrees(), strict=False)
        if label != NO_LABEL
    )
    return Dataset(tuple(dict.fromkeys(phrases)), data.name, trees=data.trees)


def _longest_sequence(texts: dict[Tree, list[Sequence[str]]]) -> int:
    return max(len(sequence) for text in texts.values() for sequence in text)


def _has_node_labels(data: Dataset) -> bool:
    return any(example.nodes for example in data)
