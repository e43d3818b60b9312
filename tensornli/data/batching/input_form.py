"""How a model wants its data: as trees, as words in order, or as documents of sentences."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

from tensornli.base.errors import DataWarning, InputError
from tensornli.data.batching.categories import numbered, require_categories
from tensornli.data.batching.tree_batches import EncodedPairs, encode, label_numbers, rarities
from tensornli.data.batching.word_batches import EncodedText, split_sentences
from tensornli.data.examples import NO_LABEL, Dataset, Example
from tensornli.data.vocabulary import Vocabulary
from tensornli.settings.config import Config
from tensornli.trees.tree import Tree

NumberedExamples = EncodedPairs | EncodedText

BRACKETS = ("(", ")")
_LONGEST_SEQUENCE = 4096  # Attention and greedy joining take memory by the square of it.


@dataclass(frozen=True)
class InputForm:
    """`joins` are the pairs of categories that the model tells apart; `rules` number its nodes instead."""

    config: Config
    reads: Literal["trees", "words", "documents"]
    joins: tuple[str, ...] | None = None
    rules: Callable[[Tree], Sequence[int]] | None = None

    @property
    def needs_categories(self) -> bool:
        return self.joins is not None or self.rules is not None

    def encode(
        self, data: Dataset, vocabulary: Vocabulary, labels: Sequence[str], training: bool = False
    ) -> NumberedExamples:
        """Only `training` data has node labels, and words to hide."""
        config, contexts = self.config, self.config.senses > 1
        hiding = config.word_dropout * training
        if self.reads == "trees":
            tags = None
            if self.needs_categories:
                require_categories(data)
                tags = cache(self.rules or partial(numbered, joins=self.joins or ()))
            share = (config.share_subtrees or not training) and not contexts
            found = encode(data, vocabulary, labels, share, training and config.node_labels, hiding, tags)
            return replace(found, owners=contexts)
        texts = {tree: self.sentences(tree) for tree in data.sentences}
        longest = max(len(each) for text in texts.values() for each in text)
        if longest > _LONGEST_SEQUENCE:
            example = next(e for e in data if any(len(texts[tree][0]) == longest for tree in e.sentences))
            raise InputError(
                f"{data.place(example)}: has a text of {longest:,} words, and {config.model} reads up to "
                f"{_LONGEST_SEQUENCE:,}; use document_cnn or a tree model"
            )
        row = longest if self.reads == "documents" else 0
        numbers = {
            tree: tuple(n for each in text for n in (*map(vocabulary.index, each), *[-1] * (row - len(each))))
            for tree, text in texts.items()
        }
        every = [numbers[example.sentences[side]] for side in range(data.arity) for example in data]
        rarity = rarities(data, vocabulary, hiding)
        if rarity is not None and config.bracket_tokens:
            rarity[list(map(vocabulary.index, BRACKETS))] = 0
        return EncodedText.of(every, label_numbers(data, labels), row, rarity)

    def sentences(self, tree: Tree) -> list[Sequence[str]]:
        """What an encoder without trees reads: one sequence, or the first sentences of a document."""
        tokens = tree.tokens(self.config.bracket_tokens)
        return split_sentences(tokens)[: self.config.max_sentences] if self.reads == "documents" else [tokens]

    def check_node_labels(self, data: Dataset) -> None:
        """Raises if the settings need labels that the training data lacks, and warns if they waste some."""
        labelled = any(example.nodes for example in data)
        if self.config.phrases and not labelled:
            raise InputError(f"{data.name}: --phrases needs a label at every node, as SST has")
        if labelled and self.config.node_labels and not self.config.phrases and self.reads != "trees":
            message = (
                f"{self.config.model} has no nodes, so it learns only the labels of whole sentences. "
                "--phrases makes each labelled phrase an example, and --nonode_labels silences this"
            )
            warnings.warn(message, DataWarning, stacklevel=2)

    def for_training(self, data: Dataset) -> Dataset:
        """`data` or, if the config asks for it, each of its distinct labelled phrases as an example."""
        if not self.config.phrases or not any(example.nodes for example in data):
            return data
        found = (
            Example(label, phrase)
            for example in data
            for label, phrase in zip(example.nodes, example.premise.subtrees(), strict=False)
            if label != NO_LABEL
        )
        return Dataset(tuple(dict.fromkeys(found)), data.name, trees=data.trees)
