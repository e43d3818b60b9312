"""Pregroup types, and the reductions of a typed string (Lambek 1999; Coecke, Sadrzadeh and Clark 2010)."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.distributional.grammar.diagrams import cups_as_svg, cups_as_text
from tensornli.trees.tree import Tree

# An atom, and then the marks of its adjoint as in `n^ll` or as in `n.l.l`.
_SIMPLE_TYPE = re.compile(r"([A-Za-z][A-Za-z0-9_]*)(?:\^(l+|r+)|((?:\.l)+|(?:\.r)+))?")
_TO_PLAIN_NOTATION = str.maketrans({"ˡ": ".l", "ʳ": ".r", "·": " ", "@": " "})


class SimpleType(NamedTuple):
    """An atom or one of its adjoints. `adjoint` is −1 for nˡ, 1 for nʳ, 2 for nʳʳ, and so on."""

    atom: str
    adjoint: int = 0

    def cancels(self, following: SimpleType) -> bool:
        """Tells whether a cup may join this to a later type, by p pʳ ≤ 1 or pˡ p ≤ 1."""
        return following == (self.atom, self.adjoint + 1)

    def __str__(self) -> str:
        if self.adjoint == 0:
            return self.atom
        mark = "r" if self.adjoint > 0 else "l"
        return f"{self.atom}^{mark * abs(self.adjoint)}"


Type = tuple[SimpleType, ...]


def parse_type(text: str) -> Type:
    """Reads a type such as `n^r s n^l`, which may also be spelt `nʳ·s·nˡ` or `n.r @ s @ n.l`.

    >>> format_type(parse_type("nʳ·s")), format_type(parse_type("n.r @ s"))
    ('n^r s', 'n^r s')
    """
    simple_types = []
    for part in text.translate(_TO_PLAIN_NOTATION).split() or [""]:
        match = _SIMPLE_TYPE.fullmatch(part)
        if not match:
            raise InputError(f"cannot read the type {excerpt(text.strip())}; write one as in n^r s n^l")
        marks = match[2] or match[3] or ""
        simple_types.append(SimpleType(match[1], marks.count("r") - marks.count("l")))
    return tuple(simple_types)


def format_type(type_: Type) -> str:
    """Writes a type as `parse_type` reads it."""
    return " ".join(map(str, type_))


def left_adjoint(type_: Type) -> Type:
    """Gives the type that cancels this one from the left.

    >>> format_type(left_adjoint(parse_type("n^r s")))
    's^l n'
    """
    return tuple(SimpleType(atom, adjoint - 1) for atom, adjoint in reversed(type_))


def right_adjoint(type_: Type) -> Type:
    """Gives the type that cancels this one from the right.

    >>> format_type(right_adjoint(parse_type("n^r s")))
    's^r n^rr'
    """
    return tuple(SimpleType(atom, adjoint + 1) for atom, adjoint in reversed(type_))


class Entry(NamedTuple):
    """A word with one of its types.

    Attributes:
        word: The word as it was written.
        type: Its type.
        lemma: Its dictionary form, if that is known.
        wiring: For a word without content, such as *which*, a capital for each simple type. Wires
            with the same capital meet.
    """

    word: str
    type: Type
    lemma: str = ""
    wiring: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reduction:
    """Typed words, and the cups that cancel their types. It prints, and draws itself, as a diagram.

    Attributes:
        entries: The words with their types. Each simple type is a wire, numbered from the left.
        cups: The pairs of wires that cancel.
    """

    entries: tuple[Entry, ...]
    cups: tuple[tuple[int, int], ...]

    @property
    def text(self) -> str:
        """The words, with spaces between them."""
        return " ".join(entry.word for entry in self.entries)

    @property
    def wires(self) -> Type:
        """The simple types of all the words, in order."""
        return tuple(simple for entry in self.entries for simple in entry.type)

    @property
    def open(self) -> list[int]:
        """The numbers of the wires that end in no cup."""
        return sorted(set(range(len(self.wires))).difference(*self.cups))

    @property
    def type(self) -> Type:
        """The type of the phrase, which is that of its open wires."""
        wires = self.wires
        return tuple(wires[number] for number in self.open)

    def _boxes(self) -> list[tuple[str, list[str]]]:
        return [(entry.word, list(map(str, entry.type))) for entry in self.entries]

    def _repr_svg_(self) -> str:
        return cups_as_svg(self._boxes(), self.cups)

    def __str__(self) -> str:
        return cups_as_text(self._boxes(), self.cups)


def reduce_tree(
    tree: Tree, entries_of: Callable[[str], Sequence[Entry]], phrase_types: Collection[Type]
) -> dict[Type, Reduction]:
    """Reduces a phrase along its brackets, so that one child of every node is applied to the other.

    Args:
        tree: The bracketed phrase.
        entries_of: Gives the entries of a word.
        phrase_types: The types that a node may have.

    Returns:
        The first reduction to each type that the whole phrase can have.
    """

    def of_word(word: str) -> dict[Type, Reduction]:
        return {entry.type: Reduction((entry,), ()) for entry in entries_of(word)}

    def of_node(lefts: dict[Type, Reduction], rights: dict[Type, Reduction]) -> dict[Type, Reduction]:
        by_type: dict[Type, Reduction] = {}
        for left_type, left in lefts.items():
            for right_type, right in rights.items():
                cups = min(len(left_type), len(right_type))
                result = left_type[:-cups] + right_type[cups:]
                if result in phrase_types and right_adjoint(left_type[-cups:]) == right_type[:cups]:
                    by_type.setdefault(result, _join(left, right))
        return by_type

    return tree.fold(of_word, of_node)


def _join(left: Reduction, right: Reduction) -> Reduction:
    """Puts two phrases side by side, and joins their open wires from the middle until one has none."""
    shift = len(left.wires)
    cups_of_right = [(first + shift, second + shift) for first, second in right.cups]
    cups_between = zip(reversed(left.open), (wire + shift for wire in right.open), strict=False)
    return Reduction(left.entries + right.entries, (*left.cups, *cups_of_right, *cups_between))
