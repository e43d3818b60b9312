"""A probe in English, and its pairs."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import NamedTuple

from tensornli.base.errors import InputError

LAW, CONTROL = "law", "control"


class ProbePair(NamedTuple):
    """One line of a probe's file. A user's own file needs only the first five fields.

    Attributes:
        id: What a prediction names it by.
        premise: One or more sentences.
        hypothesis: One sentence.
        label: The right answer.
        kind: `law` or `control`.
        law: The name of the law.
        set: The same for a law pair and its control.
        pattern: The group of forms that it is reported in.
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
    depth: int | None = None
    vocabulary: str = ""
    template: str = ""
    rule: str = ""


@dataclass(frozen=True)
class EnglishProbe:
    """The pairs of one law or of several, under the name or the file that they came from.

    `cut_ids` are the ids of the pairs that `cut_to` left out.
    """

    name: str
    pairs: tuple[ProbePair, ...]
    cut_ids: frozenset[str] = frozenset()

    @property
    def laws(self) -> list[str]:
        """The names of its laws, in order."""
        return list(dict.fromkeys(pair.law for pair in self.pairs))

    def cut_to(self, max_pairs: int) -> EnglishProbe:
        """Keeps whole sets, from each law in turn. Without sets, it takes law pairs and controls in turn."""
        require_room(max_pairs, len(self.laws))
        if len(self.pairs) <= max_pairs:
            return self
        by_law: dict[tuple[str, str], dict[str, list[ProbePair]]] = {}
        for pair in self.pairs:
            sets = by_law.setdefault((pair.law, "" if pair.set else pair.kind), {})
            sets.setdefault(pair.set or pair.id, []).append(pair)
        kept: set[str] = set()
        for group in filter(None, chain.from_iterable(zip_longest(*(x.values() for x in by_law.values())))):
            if len(kept) + len(group) > max_pairs:
                break
            kept.update(pair.id for pair in group)
        cut_ids = frozenset(pair.id for pair in self.pairs) - kept
        return replace(self, pairs=tuple(pair for pair in self.pairs if pair.id in kept), cut_ids=cut_ids)


def require_room(max_pairs: int, laws: int) -> None:
    """Raises unless each law can have a pair and a control."""
    if max_pairs < 2 * laws:
        raise InputError(f"max_pairs must be at least {2 * laws}, for a pair and a control of each law")


def fingerprint(texts: Iterable[str]) -> str:
    """Gives an id that follows from some texts. Its letter keeps spreadsheets from taking it for a number."""
    return "p" + hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]
