"""The sentences of the quantifier task (Bowman, Potts and Manning 2015) and of the transitive task.

Each is a `Language`: a template with slots. The first also has its published pairs, and the thesis's
CompQuant spelling.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain, product

from tensornli.io.example_files import read_pairs
from tensornli.io.records import Frame
from tensornli.logic.calculus import DETERMINERS, NOUNS, VERBS, Sentence, Term, published_label
from tensornli.logic.oracle import Oracle, sound_label, task_oracle
from tensornli.logic.syntax import COMPQUANT
from tensornli.trees.examples import Dataset, Example
from tensornli.trees.tree import Tree, parse_tree

ENTAILING = ("<", ">", "=")

Filling = tuple[Tree, ...]  # What fills each slot of a template, in order.

_REDRAW_CHANCE = 0.4  # For each slot, in making a sentence's neighbour.


@dataclass(frozen=True, eq=False)
class Language:
    """Sentences that begin `( ( DETERMINER NOUN )`, with the determiner as their first slot."""

    name: str
    template: Tree  # A sentence with the name of a slot, in capitals, at each leaf.
    slots: Mapping[str, tuple[Tree, ...]]  # The phrases that can fill each slot.
    words: Mapping[str, tuple[str, ...]]  # The plain words for the slots of nouns and verbs.
    opposites: Mapping[Tree, Tree]  # Each determiner with its negation.
    predicates: tuple[tuple[str, str], ...]  # Templates of a verb phrase and of its negation.
    spelling: Mapping[str, Tree] = field(default_factory=dict)  # Of `no` and `not_all`, if not as one word.
    oracle: Oracle = field(default_factory=task_oracle)
    max_pairs: int = 3000  # Of a probe, and of its control. Larger families are sampled.
    modified_nouns: tuple[tuple[str, str], ...] = ()  # The name of a shape, and a template for `NOUN`.

    @cached_property
    def sentences(self) -> dict[Filling, Tree]:
        """Every sentence, by what fills its slots."""
        fillings = product(*self.slots.values())
        return {each: self.template.substitute(dict(zip(self.slots, each, strict=True))) for each in fillings}

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(word for phrase in chain(*self.slots.values()) for word in phrase.words)

    def draw(self, rng: random.Random) -> Filling:
        return tuple(map(rng.choice, self.slots.values()))

    def neighbour(self, filling: Filling, rng: random.Random) -> Filling:
        """Draws some slots of a sentence again. Unrelated sentences are nearly always independent."""
        slots = zip(filling, self.slots.values(), strict=True)
        return tuple(rng.choice(phrases) if rng.random() < _REDRAW_CHANCE else own for own, phrases in slots)

    def negation(self, filling: Filling) -> Filling:
        """Negates a sentence, by putting the opposite determiner into its subject."""
        return (self.opposites[filling[0]], *filling[1:])


def with_and_without_not(words: tuple[str, ...]) -> tuple[Tree, ...]:
    """Lists each word beside its negation."""
    return tuple(phrase for word in words for phrase in (Tree.leaf(word), Tree.pair("not", word)))


def _opposites(determiners: tuple[Tree, ...]) -> dict[Tree, Tree]:
    """Pairs up determiners that are listed each beside its negation."""
    plain, negated = determiners[::2], determiners[1::2]
    return {x: y for pair in zip(plain, negated, strict=True) for x, y in (pair, pair[::-1])}


_TEN_DETERMINERS = tuple(map(Tree.leaf, DETERMINERS))
QUANTIFIERS = Language(
    name="quantifiers",
    template=parse_tree("( ( DETERMINER NOUN ) VERB )"),
    slots={
        "DETERMINER": _TEN_DETERMINERS,
        "NOUN": with_and_without_not(NOUNS),
        "VERB": with_and_without_not(VERBS),
    },
    words={"NOUN": NOUNS, "VERB": VERBS},
    opposites=_opposites(_TEN_DETERMINERS),
    predicates=(("VERB", "( not VERB )"),),
)

_FOUR_DETERMINERS = with_and_without_not(("all", "some"))
_PEOPLES = ("Romans", "Italians", "Germans", "Europeans", "children")
_ATTITUDES = ("fear", "hate", "like", "love")
TRANSITIVE = Language(
    name="transitive",
    template=parse_tree("( ( DETERMINER NOUN ) ( VERB ( SECOND OBJECT ) ) )"),
    slots={
        "DETERMINER": _FOUR_DETERMINERS,
        "NOUN": with_and_without_not(_PEOPLES),
        "VERB": with_and_without_not(_ATTITUDES),
        "SECOND": _FOUR_DETERMINERS,
        "OBJECT": with_and_without_not(_PEOPLES),
    },
    words={"NOUN": _PEOPLES, "VERB": _ATTITUDES, "OBJECT": _PEOPLES},
    opposites=_opposites(_FOUR_DETERMINERS),
    predicates=tuple(
        (f"( VERB ( {q} OBJECT ) )", f"( VERB ( ( not {q} ) OBJECT ) )") for q in ("all", "some")
    ),
    spelling=COMPQUANT,
)
LANGUAGES = (QUANTIFIERS, TRANSITIVE)


@cache
def sentences() -> tuple[Sentence, ...]:
    """Lists the 800 sentences of the quantifier task as the calculus takes them, in `QUANTIFIERS`' order."""
    nouns, verbs = ([Term(*parts) for parts in product(words, (False, True))] for words in (NOUNS, VERBS))
    return tuple(Sentence(*parts) for parts in product(DETERMINERS, nouns, verbs))


@cache
def sentence_parts() -> dict[Tree, Sentence]:
    """Maps the tree of each sentence of the quantifier task, in either spelling, to its parts."""
    parts = dict(zip(QUANTIFIERS.sentences.values(), sentences(), strict=True))
    return parts | {tree.substitute(COMPQUANT): sentence for tree, sentence in parts.items()}


@cache
def published_pairs() -> Dataset:
    """Lists the 60,384 pairs that the published calculus labels."""
    both_forms = zip(QUANTIFIERS.sentences.values(), sentences(), strict=True)
    examples = tuple(
        Example(label, premise, hypothesis)
        for (premise, first), (hypothesis, second) in product(both_forms, repeat=2)
        if (label := published_label(first, second))
    )
    return Dataset(examples, "generated quantifiers")


def to_compquant(data: Dataset | Frame) -> Dataset:
    """Spells negated determiners as two words, `no` as `( not some )` and so on (thesis Table 6.1).

    Examples:
        >>> from tensornli import parse_tree
        >>> data = Dataset((Example("^", parse_tree("((no pets) walk)"), parse_tree("((some pets) walk)")),))
        >>> print(to_compquant(data).examples[0].premise)
        ( ( ( not some ) pets ) walk )
    """
    return (data if isinstance(data, Dataset) else read_pairs(data)).substitute(COMPQUANT)


def is_compquant(words: tuple[str, ...]) -> bool:
    """Says whether a vocabulary spells negated determiners as two words."""
    return {"not", "lt", "some"} <= set(words) and not any(word in COMPQUANT for word in words)


def labelling(data: Dataset) -> str | None:
    """Returns `published` or `sound` for data of the quantifier task whose labels are all of that kind."""
    known = sentence_parts()
    if data.arity != 2 or not all(tree in known for tree in data.sentences):
        return None
    if all(e.label == published_label(known[e.premise], known[e.hypothesis]) for e in data):
        return "published"
    return "sound" if all(e.label == sound_label(e.premise, e.hypothesis) for e in data) else None
