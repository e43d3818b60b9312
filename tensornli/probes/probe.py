"""A probe: pairs that follow from a logical law, with a control of look-alikes that do not.

The laws that have a probe, by name. docs/probes.md shows how to add one.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, zip_longest
from pkgutil import resolve_name
from typing import NamedTuple

from tensornli.errors import InputError
from tensornli.tasks.languages import Language
from tensornli.tasks.laws import LAWS
from tensornli.trees.examples import Dataset, Example

LAW, CONTROL = "law", "control"
SANITY = "sanity"  # A pair that any competent model gets right.
GIVEN = "given"  # A premise of a rule of inference, such as P < Q for transitivity.


class ProbePair(NamedTuple):
    """One pair, and one line of an exported probe. A user's own file needs only its sentences and its label.

    Attributes:
        id: What a prediction names it by.
        premise: One or more sentences, or a tree in brackets.
        hypothesis: One sentence, or a tree in brackets.
        label: The right answer.
        kind: `LAW`, `CONTROL`, `SANITY` or `GIVEN`.
        law: The name of the law.
        set: The same for a law pair and its control or, on trees, for a conclusion and what is given.
        pattern: The group that it is reported in.
        form: Whether it is `plain`, or has a `distractor` among its premises.
        depth: How many operators are nested in it.
        vocabulary: Where its words come from.
        template: The same for all the sets that differ only in their content words.
        rule: For a law pair, why it is valid.
    """

    id: str
    premise: str
    hypothesis: str
    label: str
    kind: str
    law: str = ""
    set: str = ""
    pattern: str = ""
    form: str = ""
    depth: int | None = None
    vocabulary: str = ""
    template: str = ""
    rule: str = ""


@dataclass(frozen=True)
class Probe:
    """The pairs of one law or of several.

    Attributes:
        name: The name or the file that they came from.
        pairs: The pairs, of every kind.
        trees: Each pair as trees. A probe in English has none.
        fixed: The laws whose pairs are a published test, to be scored whole even if some were trained on.
        cut_ids: The ids of the pairs that `cut_to` left out.
    """

    name: str
    pairs: tuple[ProbePair, ...]
    trees: tuple[Example, ...] = ()
    fixed: frozenset[str] = frozenset()
    cut_ids: frozenset[str] = frozenset()

    @property
    def laws(self) -> list[str]:
        """The names of its laws, in order."""
        return list(dict.fromkeys(pair.law for pair in self.pairs if pair.kind != SANITY))

    def of_kind(self, kind: str) -> list[ProbePair]:
        """Lists the pairs of one kind."""
        return [pair for pair in self.pairs if pair.kind == kind]

    def examples(self, kind: str = LAW) -> Dataset:
        """Gives the trees of the pairs of one kind."""
        chosen = (each for each, pair in zip(self.trees, self.pairs, strict=True) if pair.kind == kind)
        return Dataset(tuple(chosen), "the probe" if kind == LAW else f"the {kind}")

    def named(self, law: str) -> Probe:
        """Makes it the probe of this one law."""
        pairs = tuple(pair._replace(law=law) for pair in self.pairs)
        return replace(self, name=law, pairs=pairs, fixed=frozenset([law] if self.fixed else []))

    def with_trees(self, trees: Iterable[Example]) -> Probe:
        """Gives the same pairs, spelt as these trees."""
        trees = tuple(trees)
        pairs = (
            pair._replace(premise=str(each.premise), hypothesis=str(each.hypothesis))
            for pair, each in zip(self.pairs, trees, strict=True)
        )
        return replace(self, pairs=tuple(pairs), trees=trees)

    def cut_to(self, max_pairs: int) -> Probe:
        """Keeps the sanity items, and whole sets from each law in turn. Without sets, kinds take turns."""
        require_room(max_pairs, len(self.laws))
        by_law: dict[tuple[str, str], dict[str, list[ProbePair]]] = {}
        for pair in self.pairs:
            if pair.kind != SANITY:
                sets = by_law.setdefault((pair.law, "" if pair.set else pair.kind), {})
                sets.setdefault(pair.set or pair.id, []).append(pair)
        kept: set[str] = set()
        for group in filter(None, chain.from_iterable(zip_longest(*(x.values() for x in by_law.values())))):
            if len(kept) + len(group) > max_pairs:
                break
            kept.update(pair.id for pair in group)
        kept.update(pair.id for pair in self.of_kind(SANITY))
        cut_ids = frozenset(pair.id for pair in self.pairs) - kept
        return replace(self, pairs=tuple(pair for pair in self.pairs if pair.id in kept), cut_ids=cut_ids)


def joined(name: str, probes: Sequence[Probe]) -> Probe:
    """Makes one probe of several. A sanity item that they share is kept once."""
    return Probe(
        name,
        pairs=tuple(dict.fromkeys(pair for probe in probes for pair in probe.pairs)),
        trees=tuple(each for probe in probes for each in probe.trees),
        fixed=frozenset(law for probe in probes for law in probe.fixed),
        cut_ids=frozenset(each for probe in probes for each in probe.cut_ids),
    )


def require_room(max_pairs: int, laws: int) -> None:
    """Raises unless each law can have a pair and a control."""
    if max_pairs < 2 * laws:
        raise InputError(f"max_pairs must be at least {2 * laws}, for a pair and a control of each law")


def fingerprint(texts: Iterable[str]) -> str:
    """Gives an id that follows from some texts. Its letter keeps spreadsheets from taking it for a number."""
    return "p" + hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


EVERY_LAW = "all"


@cache
def tree_probe(law: str, language: Language) -> Probe:
    """Builds the probe of one of `TREE_LAWS`."""
    return resolve_name(f"tensornli.tasks.{LAWS[law].trees}")(language).named(law)
