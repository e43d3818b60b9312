"""Pregroup types, and the reductions of a typed string (Lambek 1999; Coecke, Sadrzadeh and Clark 2010)."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.distributional.grammar.diagrams import cups_as_svg, cups_as_text
from tensornli.trees.tree import Tree

_SIMPLE = re.compile(r"([A-Za-z][A-Za-z0-9_]*)(?:\^(l+|r+)|((?:\.l)+|(?:\.r)+))?")
_RAISED = str.maketrans({"ˡ": ".l", "ʳ": ".r", "·": " ", "@": " "})


class SimpleType(NamedTuple):
    """An atom, or one of its adjoints: −1 is the left one, 2 the right one's right one."""

    atom: str
    adjoint: int = 0

    def cancels(self, following: SimpleType) -> bool:
        """p pʳ ≤ 1 and pˡ p ≤ 1."""
        return following == (self.atom, self.adjoint + 1)

    def __str__(self) -> str:
        return self.atom + "^" * bool(self.adjoint) + "l" * -self.adjoint + "r" * self.adjoint


Type = tuple[SimpleType, ...]


def parse_type(text: str) -> Type:
    """Reads `n^r s n^l`, also as `nʳ·s·nˡ` or `n.r @ s @ n.l`.

    >>> format_type(left_adjoint(parse_type("nʳ·s"))), format_type(right_adjoint(parse_type("n.r @ s")))
    ('s^l n', 's^r n^rr')
    """
    matches = [_SIMPLE.fullmatch(part) for part in text.translate(_RAISED).split()]
    marked = [(match[1], match[2] or match[3] or "") for match in matches if match]
    if not marked or len(marked) < len(matches):
        raise InputError(f"cannot read the type {excerpt(text.strip())}; write one as in n^r s n^l")
    return tuple(SimpleType(atom, marks.count("r") - marks.count("l")) for atom, marks in marked)


def format_type(type_: Type) -> str:
    return " ".join(map(str, type_))


def left_adjoint(type_: Type) -> Type:
    return tuple(SimpleType(atom, adjoint - 1) for atom, adjoint in reversed(type_))


def right_adjoint(type_: Type) -> Type:
    return tuple(SimpleType(atom, adjoint + 1) for atom, adjoint in reversed(type_))


class Entry(NamedTuple):
    """A word with one of its types.

    A word with no content has a `wiring`: a capital for each simple type, equal where wires meet.
    """

    word: str
    type: Type
    lemma: str = ""
    wiring: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reduction:
    """Typed words, and the cups between their simple types, or wires, which are numbered from the left.

    It prints as a diagram, and draws itself in a notebook.
    """

    entries: tuple[Entry, ...]
    cups: tuple[tuple[int, int], ...]

    @property
    def text(self) -> str:
        return " ".join(entry.word for entry in self.entries)

    @property
    def wires(self) -> Type:
        return tuple(simple for entry in self.entries for simple in entry.type)

    @property
    def open(self) -> list[int]:
        """The wires that end in no cup."""
        return sorted(set(range(len(self.wires))).difference(*self.cups))

    @property
    def type(self) -> Type:
        """What is left."""
        return tuple(map(self.wires.__getitem__, self.open))

    def _boxes(self) -> list[tuple[str, list[str]]]:
        return [(entry.word, list(map(str, entry.type))) for entry in self.entries]

    def _repr_svg_(self) -> str:
        return cups_as_svg(self._boxes(), self.cups)

    def __str__(self) -> str:
        return cups_as_text(self._boxes(), self.cups)


def reduce_tree(
    tree: Tree, entries_of: Callable[[str], Sequence[Entry]], phrases: Collection[Type]
) -> dict[Type, Reduction]:
    """For each type, the first reduction in which one child of every node is applied to the other.

    Every phrase must have one of the types `phrases`.
    """

    def node(lefts: dict[Type, Reduction], rights: dict[Type, Reduction]) -> dict[Type, Reduction]:
        found: dict[Type, Reduction] = {}
        for first, left in lefts.items():
            for second, right in rights.items():
                size = min(len(first), len(second))
                result = first[:-size] + second[size:]
                if result in phrases and right_adjoint(first[-size:]) == second[:size]:
                    shift = len(left.wires)
                    new = zip(left.open[::-1], (wire + shift for wire in right.open), strict=False)
                    cups = (*left.cups, *((a + shift, b + shift) for a, b in right.cups), *new)
                    found.setdefault(result, Reduction(left.entries + right.entries, cups))
        return found

    return tree.fold(lambda word: {each.type: Reduction((each,), ()) for each in entries_of(word)}, node)
