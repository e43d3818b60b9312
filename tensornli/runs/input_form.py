"""Syntactic categories, from Penn trees or the tasks' grammar. SST's node labels are never among them.

A join is the pair of categories that an inner node puts together, written as in `DT NN`.

How a model wants its data: as trees, as words in order, or as documents of sentences.
"""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import ClassVar

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.logic.lexicon import task_lexicon
from tensornli.settings.config import Config
from tensornli.trees.examples import NO_LABEL, Dataset, Example, Vocabulary
from tensornli.trees.tree import Tree
from tensornli.trees.tree_batches import EncodedPairs, encode, label_numbers, rarities
from tensornli.trees.word_batches import EncodedText, split_sentences

# How one child acts on the other: it takes its last argument, takes the first of two, or modifies it.
LAST, FIRST, MODIFIES = range(3)

_MOST_JOINS = 63
_MODIFIERS = ("not", "lt", "RB", "ADVP", "MD", "TO")
_FOLLOW_THEIR_ARGUMENT = ("and_", "or_", "VP", "@S", "PP", "SBAR", ".", ",")
_PRECEDE_THEIR_ARGUMENT = ("V", "IN", *_MODIFIERS)
_PHRASE_BY_LEFT_CHILD = {"determiner": "noun_phrase", "noun_phrase": "sentence", "transitive_verb": "verb"}


def joins_of(tree: Tree) -> list[str]:
    """Gives the join of each node in postfix order, and an empty string for a word.

    >>> from tensornli.trees.tree import parse_tree
    >>> joins_of(parse_tree("( ( all pets ) walk )"))
    ['', '', 'determiner noun', '', 'noun_phrase verb']
    """
    joins: list[str] = []
    categories: list[str] = []  # Of the phrases that have no parent yet.
    for number, word in enumerate(tree.postfix):
        if word is None:
            right, left = categories.pop(), categories.pop()
            joins.append(f"{left} {right}")
            categories.append(tree.tags[number] if tree.tags else _phrase_category(left, right))
        else:
            joins.append("")
            categories.append(tree.tags[number] if tree.tags else _word_categories().get(word, "word"))
    return joins


def commonest_joins(data: Dataset) -> list[str]:
    """Chooses the joins that get weights of their own. All the others share one more set."""
    require_categories(data)
    counts = Counter(join for tree in data.sentences for join in joins_of(tree) if join)
    return sorted(counts, key=lambda join: (-counts[join], join))[:_MOST_JOINS]


def require_categories(data: Dataset) -> None:
    """Raises unless every phrase has Penn categories, or is in the language of a built-in task."""
    untagged = (tree for tree in data.sentences if not tree.tags and len(tree.postfix) > 1)
    unknown = (word for tree in untagged for word in tree.words if word not in _word_categories())
    if word := next(unknown, None):
        raise InputError(
            f"{data.name}: this model needs syntactic categories, but the trees have none, and "
            f"{excerpt(word)} is in no task's grammar. Give Penn trees; for SNLI, "
            "--text_columns=sentence1_parse,sentence2_parse. SST's node tags are its answers, so cannot serve"
        )


def join_numbers(tree: Tree, joins: Sequence[str]) -> list[int]:
    """Gives the place of each node's join among `joins`, counting from 1, or 0 if it is not there."""
    numbers = {join: number for number, join in enumerate(joins, 1)}
    return [numbers.get(join, 0) for join in joins_of(tree)]


def applications(tree: Tree) -> list[int]:
    """Says for each node, in postfix order, which child is a function of the other, and how it applies.

    A sentence is a vector, and a child that takes an argument is a tensor of one order more than its
    parent. So a matrix takes its `LAST` argument, and a cube its `FIRST`. A child that `MODIFIES` is a
    matrix on the other's result, which also stands in for tensors above the third order.

    Returns:
        For an inner node, twice the way that the function applies, plus 1 if it is the right child.
        For a word, 0.
    """
    rules = []
    missing_arguments = [0]  # How many each node still to be visited lacks, from the root down.
    for join in reversed(joins_of(tree)):
        missing = missing_arguments.pop()
        if not join:
            rules.append(0)
            continue
        left, _, right = join.partition(" ")
        if missing == 2 or (missing == 1 and left in _MODIFIERS):
            way, function_lacks, argument_lacks = MODIFIES, 1, missing
        else:
            way, function_lacks, argument_lacks = (FIRST if missing else LAST), missing + 1, 0
        if _function_is_on_the_right(left, right):
            rules.append(2 * way + 1)
            missing_arguments += [argument_lacks, function_lacks]
        else:
            rules.append(2 * way)
            missing_arguments += [function_lacks, argument_lacks]
    return rules[::-1]


def _function_is_on_the_right(left: str, right: str) -> bool:
    if (left, right) == ("transitive_verb", "noun_phrase"):
        return True
    return right.startswith(_FOLLOW_THEIR_ARGUMENT) and not left.startswith(_PRECEDE_THEIR_ARGUMENT)


@cache
def _word_categories() -> dict[str, str]:
    lexicon = task_lexicon()
    categories = {word: category.replace(" ", "_") for word, category in lexicon.categories.items()}
    categories |= dict.fromkeys(lexicon.determiners, "determiner")
    return categories | {word: word for word in ("not", "lt", "and", "or")}


def _phrase_category(left: str, right: str) -> str:
    if left in ("not", "lt"):
        return right
    if left in ("and", "or"):
        return f"{left}_{right}"
    if right.startswith(("and_", "or_")):
        return left
    return _PHRASE_BY_LEFT_CHILD.get(left, "phrase")


BRACKETS = ("(", ")")
_LONGEST_SEQUENCE = 4096  # Attention and greedy joining take memory by the square of it.


@dataclass(frozen=True)
class InputForm(ABC):
    """Turns examples into the numbers that one kind of model reads.

    Attributes:
        config: The run's settings.
        joins: For a model with weights by syntactic category, the pairs of categories that have their own.
        reads: The name of the form: `trees`, `words` or `documents`.
    """

    config: Config
    joins: tuple[str, ...] | None = None
    reads: ClassVar[str]

    @property
    @abstractmethod
    def sees_brackets(self) -> bool:
        """Whether another parse of the same words can change the model's answer."""

    @abstractmethod
    def require_readable(self, data: Dataset) -> None:
        """Raises an `InputError` if the model cannot read some sentence of `data`."""

    @abstractmethod
    def encode(
        self, data: Dataset, vocabulary: Vocabulary, labels: Sequence[str], training: bool = False
    ) -> EncodedPairs | EncodedText:
        """Numbers the words and labels of a data set, ready to be cut into batches.

        Args:
            data: The examples.
            vocabulary: Gives each word its number.
            labels: The classes, in the order of their numbers.
            training: Whether to add what only training needs: node labels, and chances of word dropout.
        """

    def sentences(self, tree: Tree) -> list[Sequence[str]]:
        """Gives the sequences of words that a model without trees reads in `tree`."""
        return [tree.tokens(self.config.bracket_tokens)]

    def check_node_labels(self, data: Dataset) -> None:
        """Raises if the settings need labels at the nodes, and the training data has none."""
        if self.config.phrases and not _has_node_labels(data):
            raise InputError(f"{data.name}: --phrases needs a label at every node, as SST has")

    def for_training(self, data: Dataset) -> Dataset:
        """Gives `data` or, with the `phrases` setting, each distinct labelled phrase as an example."""
        if not self.config.phrases or not _has_node_labels(data):
            return data
        phrases = (
            Example(label, phrase)
            for example in data
            for label, phrase in zip(example.nodes, example.premise.subtrees(), strict=False)
            if label != NO_LABEL
        )
        return Dataset(tuple(dict.fromkeys(phrases)), data.name, trees=data.trees)


@dataclass(frozen=True)
class TreeInput(InputForm):
    """Each sentence is a binary tree.

    Attributes:
        rules: Gives each node of a tree a small number, for a model that tells nodes apart by a rule of
            its own and not by `joins`.
    """

    rules: Callable[[Tree], Sequence[int]] | None = None
    reads = "trees"

    @property
    def sees_brackets(self) -> bool:
        return True

    def require_readable(self, data: Dataset) -> None:
        if self.node_tagger():
            require_categories(data)

    def encode(
        self, data: Dataset, vocabulary: Vocabulary, labels: Sequence[str], training: bool = False
    ) -> EncodedPairs:
        self.require_readable(data)
        config = self.config
        has_senses = config.senses > 1  # A word's vector then depends on its sentence, so nothing is shared.
        encoded = encode(
            data,
            vocabulary,
            labels,
            share=(config.share_subtrees or not training) and not has_senses,
            node_labels=training and config.node_labels,
            word_dropout=config.word_dropout if training else 0.0,
            tags=self.node_tagger(),
        )
        return replace(encoded, owners=has_senses)

    def node_tagger(self) -> Callable[[Tree], Sequence[int]] | None:
        """Gives the function that numbers a tree's nodes, if the model tells them apart."""
        if self.rules is not None:
            return cache(self.rules)
        if self.joins is not None:
            return cache(partial(join_numbers, joins=self.joins))
        return None


@dataclass(frozen=True)
class WordInput(InputForm):
    """Each sentence is one sequence of words."""

    reads = "words"

    @property
    def sees_brackets(self) -> bool:
        return self.config.bracket_tokens

    def require_readable(self, data: Dataset) -> None:
        self._texts(data)

    def encode(
        self,
        data: Dataset,
        vocabulary: Vocabulary,
        labels: Sequence[str],
        training: bool = False,
        share: bool = True,
    ) -> EncodedText:
        """Does what `InputForm.encode` says. Without `share`, equal texts are read apart."""
        texts = self._texts(data)
        row = self._row_length(texts)

        def padded(sentence: Sequence[str]) -> list[int]:
            return [*map(vocabulary.index, sentence), *[-1] * (row - len(sentence))]

        numbers = {tree: tuple(n for each in text for n in padded(each)) for tree, text in texts.items()}
        every = [numbers[example.sentences[side]] for side in range(data.arity) for example in data]
        rarity = rarities(data, vocabulary, self.config.word_dropout if training else 0.0)
        if rarity is not None and self.config.bracket_tokens:
            rarity[list(map(vocabulary.index, BRACKETS))] = 0
        return EncodedText.of(every, label_numbers(data, labels), row, rarity, share)

    def check_node_labels(self, data: Dataset) -> None:
        """Also warns if the data has labels at its nodes that the model would not learn from."""
        super().check_node_labels(data)
        if self.config.node_labels and not self.config.phrases and _has_node_labels(data):
            message = (
                f"{self.config.model} has no nodes, so it learns only the labels of whole sentences. "
                "--phrases makes each labelled phrase an example, and --nonode_labels silences this"
            )
            warnings.warn(message, DataWarning, stacklevel=2)

    def _texts(self, data: Dataset) -> dict[Tree, list[Sequence[str]]]:
        """Gives the sequences of words in each distinct tree, and raises if one is too long."""
        texts = {tree: self.sentences(tree) for tree in data.sentences}
        longest = _longest_sequence(texts)
        if longest > _LONGEST_SEQUENCE:
            example = next(e for e in data if any(len(texts[tree][0]) == longest for tree in e.sentences))
            raise InputError(
                f"{data.place(example)}: has a text of {longest:,} words, and {self.config.model} reads up "
                f"to {_LONGEST_SEQUENCE:,}; use document_cnn or a tree model"
            )
        return texts

    def _row_length(self, texts: dict[Tree, list[Sequence[str]]]) -> int:
        """Gives the length to which each sequence of a text is padded, or 0 for no padding."""
        return 0


@dataclass(frozen=True)
class DocumentInput(WordInput):
    """Each text is a table of words, with a row for each of its first `max_sentences` sentences."""

    reads = "documents"

    def sentences(self, tree: Tree) -> list[Sequence[str]]:
        return split_sentences(tree.tokens(self.config.bracket_tokens))[: self.config.max_sentences]

    def _row_length(self, texts: dict[Tree, list[Sequence[str]]]) -> int:
        return _longest_sequence(texts)


def _longest_sequence(texts: dict[Tree, list[Sequence[str]]]) -> int:
    return max(len(sequence) for text in texts.values() for sequence in text)


def _has_node_labels(data: Dataset) -> bool:
    return any(example.nodes for example in data)
