"""A probe: pairs that follow from a logical law, with a control of look-alikes that do not."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from tensornli.io.sentences import tokens
from tensornli.tasks.languages import Language
from tensornli.tasks.laws import TREE_LAWS
from tensornli.tasks.splits import in_turn
from tensornli.tasks.tree_laws import LawPairs
from tensornli.trees.examples import Dataset, Example

EVERY_LAW = "all"  # The name of the probe that has them all.
LADDER = "ladder"  # That of the probe with longer and longer proofs, which is not among them.

# The kinds of pair.
LAW, CONTROL = "law", "control"
SANITY = "sanity"  # One that needs no law. A model that fails these has not understood the question.
GIVEN = "given"  # A premise of a rule of inference, such as P < Q for transitivity.

_NEGATIONS = {"not", "n't", "no", "never", "none", "nobody", "nothing", "fail", "fails", "false"}


def fingerprint(*texts: str) -> str:
    """Hashes some texts to an id. Its first letter keeps spreadsheets from taking it for a number."""
    return "p" + hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


class ProbePair(NamedTuple):
    """One pair, and one line of an exported probe. A user's own file needs only sentences and labels."""

    id: str
    premise: str  # One or more sentences, or a tree in brackets.
    hypothesis: str
    label: str
    kind: str
    law: str = ""
    set: str = ""  # The same for a law pair and its control or, on trees, for a conclusion and what is given.
    pattern: str = ""  # The group that it is reported in.
    form: str = ""  # `plain`, or `distractor` if it has a premise that the law does not need.
    depth: int | None = None  # How many operators are nested in it.
    vocabulary: str = ""
    template: str = ""  # The same for all the sets that differ only in their content words.
    rule: str = ""  # For a law pair, why it is valid.
    steps: int | None = None  # On the ladder, how many rules the proofs of its set apply.

    def surface_features(self) -> dict[str, float]:
        """Measures the lengths, the shared words and the negations. Two pairs with the same are matched."""
        premise, hypothesis = tokens(self.premise.lower()), tokens(self.hypothesis.lower())
        return {
            "words": len(set(hypothesis) & set(premise)) / max(len(set(hypothesis)), 1),
            "premise length": len(premise),
            "hypothesis length": len(hypothesis),
            "premise negations": sum(word in _NEGATIONS for word in premise),
            "hypothesis negations": sum(word in _NEGATIONS for word in hypothesis),
        }


@dataclass(frozen=True)
class Probe:
    """The pairs of one law or of several."""

    name: str  # The name or the file that they came from.
    pairs: tuple[ProbePair, ...]
    trees: tuple[Example, ...] = ()  # Each pair as trees. A probe in English has none.
    published: frozenset[str] = frozenset()  # The laws that are scored whole, even on pairs seen in training.
    omitted_ids: frozenset[str] = frozenset()  # Those that `subsample` left out.

    @classmethod
    def of_trees(cls, name: str, built: LawPairs) -> Probe:
        """Numbers the pairs of one law."""
        pairs, trees = [], []

        def add(example: Example, kind: str, number: object, its_set: str = "", pattern: str = "") -> None:
            texts = str(example.premise), str(example.hypothesis)
            pairs.append(ProbePair(f"{kind} {number}", *texts, example.label, kind, name, its_set, pattern))
            trees.append(example)

        for number, (pattern, example) in enumerate(built.law, 1):
            add(example, LAW, number, str(number) if built.given else "", pattern)
        for number, (pattern, example) in enumerate(built.control, 1):
            add(example, CONTROL, number, pattern=pattern)
        for number, examples in enumerate(built.given, 1):
            for place, example in enumerate(examples, 1):
                add(example, GIVEN, f"{number}.{place}", str(number))
        return cls(name, tuple(pairs), tuple(trees), frozenset([name] if built.is_published else []))

    @property
    def laws(self) -> list[str]:
        return list(dict.fromkeys(pair.law for pair in self.pairs if pair.kind != SANITY))

    def of_kind(self, kind: str) -> list[ProbePair]:
        return [pair for pair in self.pairs if pair.kind == kind]

    def examples(self, kind: str = LAW) -> Dataset:
        """Returns the trees of the pairs of one kind."""
        chosen = (each for each, pair in zip(self.trees, self.pairs, strict=True) if pair.kind == kind)
        return Dataset(tuple(chosen), "the probe" if kind == LAW else f"the {kind}")

    def with_trees(self, trees: Dataset) -> Probe:
        """Returns the same pairs, spelt as these trees."""
        pairs = (
            pair._replace(premise=str(each.premise), hypothesis=str(each.hypothesis))
            for pair, each in zip(self.pairs, trees, strict=True)
        )
        return replace(self, pairs=tuple(pairs), trees=trees.examples)

    def subsample(self, max_pairs: int) -> Probe:
        """Keeps the sanity items, and whole sets from each law or rung in turn, or else from each kind."""
        by_law: dict[tuple[str, int | None, str], dict[str, list[str]]] = {}
        for pair in self.pairs:
            if pair.kind != SANITY:
                sets = by_law.setdefault((pair.law, pair.steps, "" if pair.set else pair.kind), {})
                sets.setdefault(pair.set or pair.id, []).append(pair.id)
        kept: set[str] = set()
        for ids in in_turn(sets.values() for sets in by_law.values()):
            if len(kept) + len(ids) > max_pairs:
                break
            kept.update(ids)
        omitted = frozenset(pair.id for pair in self.pairs if pair.kind != SANITY) - kept
        return replace(self, pairs=tuple(x for x in self.pairs if x.id not in omitted), omitted_ids=omitted)


@cache
def tree_probe(law: str, language: Language) -> Probe:
    """Builds the probe of one of `TREE_LAWS`."""
    return Probe.of_trees(law, TREE_LAWS[law](language))


def joined(name: str, probes: Sequence[Probe]) -> Probe:
    """Makes one probe of several. A sanity item that they share is kept once."""
    return Probe(
        name,
        pairs=tuple(dict.fromkeys(pair for probe in probes for pair in probe.pairs)),
        trees=tuple(each for probe in probes for each in probe.trees),
        published=frozenset(law for probe in probes for law in probe.published),
        omitted_ids=frozenset(each for probe in probes for each in probe.omitted_ids),
    )
