"""The data that every layer passes on: labelled examples, data sets of them, and vocabularies."""

from __future__ import annotations

import hashlib
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple, TypedDict

from tensornli.errors import DataWarning, InputError, excerpt, plural
from tensornli.trees.tree import NOTHING, Tree

RELATIONS = ("=", "<", ">", "^", "|", "v", "#")  # MacCartney's seven.
ENTAILMENT, NEUTRAL, CONTRADICTION = "entailment", "neutral", "contradiction"
NON_ENTAILMENT = "non-entailment"  # Neutral or contradiction, in a set with two labels.
NO_LABEL = "-"
UNKNOWN = 0  # The number of any word that a vocabulary lacks.
GIVEN = "given"  # In place of a rule for trees: the data came with its own.

_WORDS_SHOWN = 8
_OPERATORS = {"not", "and", "or"}
_ARITY_NAMES = {1: "single sentences", 2: "pairs"}


def operators(formula: Tree) -> int:
    """Counts the connectives in a formula."""
    return sum(word in _OPERATORS for word in formula.postfix)


def unnamed_number(label: str) -> str:
    """The message for a label that is a number, where its meaning matters."""
    return (
        f"the label {label} is a number, and nothing says what it means; name 0, 1, 2 in their order with "
        "--label_names, as in --label_names=entailment,neutral,contradiction"
    )


class Example(NamedTuple):
    """A labelled pair or, without a hypothesis, a labelled sentence.

    Attributes:
        premise: The first sentence, or the only one.
        hypothesis: The second sentence. For a single sentence, it is an empty tree.
        line: The line where it was read, or 0.
        file: The file that it was read from, or the empty string.
        nodes: If the data gives them, a label for every node of the sentence, in postfix order.
            `-` marks a node without one.
    """

    label: str
    premise: Tree
    hypothesis: Tree = NOTHING
    line: int = 0
    file: str = ""
    nodes: tuple[str, ...] = ()

    @property
    def sentences(self) -> tuple[Tree, ...]:
        """The premise and the hypothesis, or the one sentence."""
        return (self.premise, self.hypothesis) if self.hypothesis.postfix else (self.premise,)


class DatasetDescription(TypedDict):
    """What `Dataset.describe` counts.

    Attributes:
        skipped: The number of rows that the reader left out.
        skipped_because: That number for each reason.
        labels: The number of examples with each label that occurs.
        sentences: The number of distinct sentences, as `vocabulary` is that of distinct words.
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
    """A sequence of examples, which are all pairs or all single sentences. It never changes.

    Attributes:
        name: What messages call it, such as the names of its files.
        skipped: The number of rows that the reader left out, for each reason.
        files: The files that give exactly these examples. A data set that was generated or changed has none.
        options: The options that those files were read with.
        format: The layout of the files, in words.
        trees: `given`, or the rule that made trees of plain sentences.
        notes: What the reader assumed.
        legacy_spelling: Whether a run with the legacy tokeniser read it. `None` if no file was read.
        lexicon: The lines of the lexicon that it was generated from, if it is not the built-in one.
        columns: What its generator knows of each example, such as its `steps`. A selection has none.

    Examples:
        >>> fly, move = Tree.pair("owls", "fly"), Tree.pair("owls", "move")
        >>> data = Dataset((Example("yes", fly, move), Example("no", move, fly)))
        >>> len(data), data.arity, data.labels, data.words
        (2, 2, ('no', 'yes'), ('fly', 'move', 'owls'))
        >>> data.select([1]).relabel([">"]).rows()
        ['>\\t( owls move )\\t( owls fly )']
        >>> data.describe()["labels"]
        {'no': 1, 'yes': 1}
    """

    examples: tuple[Example, ...] = field(repr=False)
    name: str = "data"
    skipped: Mapping[str, int] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    format: str = ""
    trees: str = GIVEN
    notes: tuple[str, ...] = ()
    legacy_spelling: bool | None = None
    lexicon: tuple[str, ...] = field(default=(), repr=False)
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def place(self, example: Example) -> str:
        """Where an example came from, for a message: `file:line`, or else the data set's name."""
        return f"{example.file}:{example.line}" if example.file else self.name

    def select(self, indices: Iterable[int]) -> Dataset:
        """A data set of the examples at these positions, in the order given."""
        examples = tuple(self.examples[index] for index in indices)
        return Dataset(
            examples, self.name, trees=self.trees, legacy_spelling=self.legacy_spelling, lexicon=self.lexicon
        )

    def relabel(self, labels: Iterable[str]) -> Dataset:
        """The same sentences with new labels, one for each example."""
        return self._with(e._replace(label=new) for e, new in zip(self, labels, strict=True))

    def substitute(self, replacements: Mapping[str, Tree]) -> Dataset:
        """The same examples, with some words replaced by trees in every sentence."""
        return self.map_sentences(lambda tree: tree.substitute(replacements))

    def map_sentences(self, function: Callable[[Tree], Tree]) -> Dataset:
        """The same labels, with `function(tree)` in place of every sentence."""
        new = {tree: function(tree) for tree in self.sentences}
        return self._with(
            e._replace(premise=new[e.premise], hypothesis=new.get(e.hypothesis, NOTHING)) for e in self
        )

    def _with(self, examples: Iterable[Example]) -> Dataset:
        return replace(self, examples=tuple(examples), files=())

    @cached_property
    def arity(self) -> int:
        """The number of sentences in each example: 2 for pairs, and 1 for single sentences."""
        arity = len(self.examples[0].sentences) if self.examples else 2
        for example in self:
            if bool(example.hypothesis.postfix) != (arity == 2):
                raise InputError(f"{self.place(example)}: pairs and single sentences cannot be mixed")
        return arity

    def require_arity(self, arity: int, user: str) -> None:
        """Raises an `InputError` unless each example has `arity` sentences, as `user` (`the audit`) needs."""
        if self.arity != arity:
            held, taken = _ARITY_NAMES[self.arity], _ARITY_NAMES[arity]
            raise InputError(f"{self.name}: holds {held}, and {user} takes {taken}")

    @cached_property
    def sentences(self) -> tuple[Tree, ...]:
        """The distinct sentences, in order of appearance."""
        return tuple(dict.fromkeys(tree for e in self for tree in e.sentences))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The distinct words, sorted."""
        return tuple(sorted({word for tree in self.sentences for word in tree.words}))

    def word_counts(self, lowercase: bool = False) -> Counter[str]:
        """How often each word occurs in the examples."""
        counts: Counter[str] = Counter()
        for tree, times in Counter(tree for example in self for tree in example.sentences).items():
            for word in tree.words:
                counts[word.lower() if lowercase else word] += times
        return counts

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The label set: all seven relations if the data uses those, or else its own labels, sorted."""
        of_nodes = {label for example in self for label in example.nodes} - {NO_LABEL}
        found = {example.label for example in self} | of_nodes
        return RELATIONS if found <= set(RELATIONS) else tuple(sorted(found))

    def require_named_labels(self) -> None:
        """Raises an `InputError` if the labels are numbers, for a use to which their meaning matters."""
        if example := next((each for each in self if each.label.isdigit()), None):
            raise InputError(f"{self.place(example)}: {unnamed_number(example.label)}")

    def require_labels(self, labels: tuple[str, ...]) -> None:
        """Raises an `InputError` at the first example whose label is not among these."""
        for example in self:
            if example.label not in labels:
                use = "gives numbers names" if example.label.isdigit() else "renames labels"
                raise InputError(
                    f"{self.place(example)}: unknown label {excerpt(example.label)}; "
                    f"expected one of: {' '.join(labels)}; --label_names {use}"
                )

    def rows(self) -> list[str]:
        """Each example as a line: `label⇥tree⇥tree`, `label⇥tree` or, if its nodes have labels, as in SST."""
        text = cache(Tree.written)
        return [
            e.premise.written(e.nodes) if e.nodes else "\t".join([e.label, *map(text, e.sentences)])
            for e in self
        ]

    def digest(self) -> str:
        """The SHA-256 of the examples in order, whatever the format of their files."""
        return self._digest

    def pair_hashes(self) -> list[int]:
        """A 64-bit hash of each example without its label, by which a run recognises its training data."""
        return self._pair_hashes

    @cached_property
    def _digest(self) -> str:
        whole = hashlib.sha256()
        for row in self.rows():
            whole.update(row.encode() + b"\n")
        return whole.hexdigest()

    @cached_property
    def _pair_hashes(self) -> list[int]:
        text = cache(str)
        pairs = ("\t".join(map(text, example.sentences)).encode() for example in self)
        return [int.from_bytes(hashlib.blake2b(pair, digest_size=8).digest(), "big") for pair in pairs]

    def sizes(self) -> tuple[str, list[int]]:
        """The unit (`operators` in propositional logic, else `words`), and each example's larger size."""
        others = set(self.words) - _OPERATORS
        propositional = len(others) < len(self.words) and all(len(word) == 1 for word in others)
        size = {tree: operators(tree) if propositional else len(tree.words) for tree in self.sentences}
        unit = "operators" if propositional else "words"
        return unit, [max(size[tree] for tree in example.sentences) for example in self]

    def describe(self) -> DatasetDescription:
        """The counts that `tensornli inspect` shows."""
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
            "task": _ARITY_NAMES[self.arity],
            "node_labels": sum(len(e.nodes) - e.nodes.count(NO_LABEL) for e in self),
            "categories": len({tag for tree in self.sentences for tag in tree.tags}),
            "format": self.format,
            "trees": self.trees,
            "notes": list(self.notes),
        }


class Vocabulary:
    """Numbers its words from 1. Every other word is `UNKNOWN`, which has no spelling to collide with.

    With `lowercase`, a word is put in lower case before it is looked up.

    Examples:
        >>> vocabulary = Vocabulary(["all", "pets"])
        >>> vocabulary.index("pets"), vocabulary.index("cats"), vocabulary.rows
        (2, 0, 3)
    """

    def __init__(self, words: Iterable[str], lowercase: bool = False) -> None:
        self.words, self.lowercase = tuple(words), lowercase
        self._numbers = {word: number for number, word in enumerate(self.words, 1)}

    @property
    def rows(self) -> int:
        """The number of rows in the embedding table: one for each word, and one for `UNKNOWN`."""
        return len(self.words) + 1

    def index(self, word: str) -> int:
        """Finds a word's row in the embedding table."""
        return self._numbers.get(word.lower() if self.lowercase else word, UNKNOWN)

    def missing(self, words: Iterable[str]) -> list[str]:
        """Lists those of the words that are unknown, each once."""
        return [word for word in dict.fromkeys(words) if self.index(word) == UNKNOWN]

    def warn_of_missing(self, words: Iterable[str], place: str) -> list[str]:
        """Lists the unknown words, and warns of the first few as standing in `place`, such as a file."""
        missing = self.missing(words)
        if missing:
            shown = ", ".join(map(excerpt, missing[:_WORDS_SHOWN]))
            if len(missing) > _WORDS_SHOWN:
                shown += ", ..."
            subject = plural(len(missing), "word")
            message = f"{place}: using the unknown-word vector for {subject} not seen in training: {shown}"
            warnings.warn(message, DataWarning, stacklevel=2)
        return missing
