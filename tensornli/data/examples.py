"""Labelled sentences and sentence pairs, as read from a file or generated."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple, TypedDict

from tensornli.base.errors import InputError, excerpt
from tensornli.logic.relations import RELATIONS
from tensornli.trees.tree import NOTHING, Tree

NO_LABEL, GIVEN = "-", "given"

_OPERATORS = {"not", "and", "or"}
_KINDS = {1: "single sentences", 2: "pairs"}


def operators(formula: Tree) -> int:
    """The number of connectives."""
    return sum(word in _OPERATORS for word in formula.postfix)


class Example(NamedTuple):
    """A labelled pair or, without a hypothesis, a labelled sentence.

    `line` and `file` say where it was read, if it was. `nodes` has a label for every node of the
    sentence, in postfix order, if the data gives them; `NO_LABEL` marks a node without one.
    """

    label: str
    premise: Tree
    hypothesis: Tree = NOTHING
    line: int = 0
    file: str = ""
    nodes: tuple[str, ...] = ()

    @property
    def sentences(self) -> tuple[Tree, ...]:
        return (self.premise, self.hypothesis) if self.hypothesis.postfix else (self.premise,)


class DatasetDescription(TypedDict):
    """What `Dataset.describe` counts.

    Attributes:
        examples: The number of examples.
        skipped: The number of rows that the reader left out.
        skipped_because: That number for each reason.
        labels: The number of examples with each label that occurs.
        sentences: The number of distinct sentences.
        vocabulary: The number of distinct words.
        max_depth: The depth of the deepest tree.
        max_words: The length of the longest sentence.
        task: `pairs` or `single sentences`.
        node_labels: The number of nodes that have a label of their own.
        categories: The number of distinct syntactic categories in the trees.
        format: The layout of the files, in words.
        trees: `given`, or the rule that made trees of plain sentences.
        notes: What the reader assumed.
    """

    examples: int
    skipped: int
    skipped_because: dict[str, int]
    labels: dict[str, int]
    sentences: int
    vocabulary: int
    max_depth: int
    max_words: int
    task: str
    node_labels: int
    categories: int
    format: str
    trees: str
    notes: list[str]


@dataclass(frozen=True)
class Dataset:
    """Examples, all pairs or all single sentences.

    Attributes:
        name: For messages.
        skipped: The number of rows left out for each reason.
        files, options: What gives exactly these examples when read. A changed data set has no files.
        format: The layout of the files.
        trees: `given`, or the rule that made trees of plain sentences.
        notes: What the reader assumed.
    """

    examples: tuple[Example, ...] = field(repr=False)
    name: str = "data"
    skipped: Mapping[str, int] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    format: str = ""
    trees: str = GIVEN
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def place(self, example: Example) -> str:
        """Where an example came from, for a message."""
        return f"{example.file}:{example.line}" if example.file else self.name

    def select(self, indices: Iterable[int]) -> Dataset:
        """The examples at these positions."""
        return Dataset(tuple(self.examples[index] for index in indices), self.name, trees=self.trees)

    def relabel(self, labels: Iterable[str]) -> Dataset:
        """The same pairs with these labels."""
        examples = tuple(e._replace(label=new) for e, new in zip(self, labels, strict=True))
        return replace(self, examples=examples, files=())

    def substitute(self, replacements: Mapping[str, Tree]) -> Dataset:
        """The same pairs and labels, with some words replaced by trees."""
        new = {tree: tree.substitute(replacements) for tree in self.sentences}
        examples = tuple(
            e._replace(premise=new[e.premise], hypothesis=new.get(e.hypothesis, NOTHING)) for e in self
        )
        return replace(self, examples=examples, files=())

    @cached_property
    def arity(self) -> int:
        """2 for pairs, and 1 for single sentences."""
        arity = len(self.examples[0].sentences) if self.examples else 2
        for example in self:
            if bool(example.hypothesis.postfix) != (arity == 2):
                raise InputError(f"{self.place(example)}: pairs and single sentences cannot be mixed")
        return arity

    def require_arity(self, arity: int, user: str) -> None:
        """Raises unless this is what `user` takes."""
        if self.arity != arity:
            raise InputError(f"{self.name}: holds {_KINDS[self.arity]}, and {user} takes {_KINDS[arity]}")

    @cached_property
    def sentences(self) -> tuple[Tree, ...]:
        """The distinct sentences, in order of appearance."""
        return tuple(dict.fromkeys(tree for e in self for tree in e.sentences))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The distinct words, sorted."""
        return tuple(sorted({word for tree in self.sentences for word in tree.words}))

    def word_counts(self, lowercase: bool = False) -> Counter[str]:
        """How often each word occurs."""
        counts: Counter[str] = Counter()
        for tree, times in Counter(tree for example in self for tree in example.sentences).items():
            for word in tree.words:
                counts[word.lower() if lowercase else word] += times
        return counts

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The label set: all seven relations if the data uses those, or else its own labels, sorted."""
        found = {example.label for example in self} | ({x for e in self for x in e.nodes} - {NO_LABEL})
        return RELATIONS if found <= set(RELATIONS) else tuple(sorted(found))

    def require_labels(self, labels: tuple[str, ...]) -> None:
        """Raises at the first example whose label is not one of `labels`."""
        for example in self:
            if example.label not in labels:
                raise InputError(
                    f"{self.place(example)}: unknown label {excerpt(example.label)}; "
                    f"expected one of: {' '.join(labels)}"
                    + "; --label_names gives numbers names"
                    * example.label.isdigit()
                )

    def rows(self) -> list[str]:
        """Each example as `label⇥tree⇥tree` or `label⇥tree` or, with its nodes' labels, as in SST."""
        text = cache(Tree.written)
        return [
            e.premise.written(e.nodes) if e.nodes else "\t".join([e.label, *map(text, e.sentences)])
            for e in self
        ]

    def digest(self) -> str:
        """SHA-256 of the examples in order. It does not depend on how the file was saved."""
        return self._hashes[0]

    def pair_hashes(self) -> list[int]:
        """64 bits for each pair, without its label, to recognise a pair that was trained on."""
        return self._hashes[1]

    @cached_property
    def _hashes(self) -> tuple[str, list[int]]:
        whole = hashlib.sha256()
        for row in self.rows():
            whole.update(row.encode() + b"\n")
        text = cache(str)
        unlabelled = ("\t".join(map(text, example.sentences)).encode() for example in self)
        pairs = [int.from_bytes(hashlib.blake2b(each, digest_size=8).digest(), "big") for each in unlabelled]
        return whole.hexdigest(), pairs

    def sizes(self) -> tuple[str, list[int]]:
        """A unit (operators for propositional logic, else words), and each pair's larger tree in it."""
        others = set(self.words) - _OPERATORS
        propositional = len(others) < len(self.words) and all(len(word) == 1 for word in others)
        size = {tree: operators(tree) if propositional else len(tree.words) for tree in self.sentences}
        return "operators" if propositional else "words", [
            max(size[tree] for tree in e.sentences) for e in self
        ]

    def describe(self) -> DatasetDescription:
        """Counts of examples, labels and words, and the size of the largest trees."""
        counts = Counter(example.label for example in self)
        return {
            "examples": len(self),
            "skipped": sum(self.skipped.values()),
            "skipped_because": dict(self.skipped),
            "labels": {label: counts[label] for label in self.labels if counts[label]},
            "sentences": len(self.sentences),
            "vocabulary": len(self.words),
            "max_depth": max(tree.depth for tree in self.sentences),
            "max_words": max(len(tree.words) for tree in self.sentences),
            "task": _KINDS[self.arity],
            "node_labels": sum(len(e.nodes) - e.nodes.count(NO_LABEL) for e in self),
            "categories": len({tag for tree in self.sentences for tag in tree.tags}),
            "format": self.format,
            "trees": self.trees,
            "notes": list(self.notes),
        }
