"""Pregroup types, their reductions, and the cup diagrams of those (Lambek 1999).

Each type p has two adjoints, with p pʳ ≤ 1 and pˡ p ≤ 1. A cup joins two types that cancel in this way.
Words of the types t₁ … tₙ form a sentence if t₁ … tₙ ≤ s.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tensornli.errors import InputError, excerpt
from tensornli.trees.tree import Tree, svg_text

MOST_WORDS = 100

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
    return " ".join(map(str, type_))


def left_adjoint(type_: Type) -> Type:
    """Returns the type that cancels this one from the left.

    >>> format_type(left_adjoint(parse_type("n^r s")))
    's^l n'
    """
    return tuple(SimpleType(atom, adjoint - 1) for atom, adjoint in reversed(type_))


def right_adjoint(type_: Type) -> Type:
    """Returns the type that cancels this one from the right.

    >>> format_type(right_adjoint(parse_type("n^r s")))
    's^r n^rr'
    """
    return tuple(SimpleType(atom, adjoint + 1) for atom, adjoint in reversed(type_))


class LexicalEntry(NamedTuple):
    """A word, as it was written, with one of its types."""

    word: str
    type: Type
    lemma: str = ""
    # For a word without content, such as *which*, a capital for each simple type. Equal capitals meet.
    wiring: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reduction:
    """Typed words, and the cups that cancel their types. It prints, and draws itself, as a diagram.

    Attributes:
        entries: The words with their types. Each simple type is a wire, numbered from the left.
        cups: The pairs of wires that cancel.
    """

    entries: tuple[LexicalEntry, ...]
    cups: tuple[tuple[int, int], ...] = ()

    @property
    def text(self) -> str:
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

    def _repr_svg_(self) -> str:
        return _as_svg(self)

    def __str__(self) -> str:
        return _as_text(self)


def reduce_tree(
    tree: Tree, entries_of: Callable[[str], Sequence[LexicalEntry]], phrase_types: Collection[Type]
) -> dict[Type, Reduction]:
    """Reduces a phrase along its brackets, so that one child of every node is applied to the other.

    Returns the first reduction to each type that the whole phrase can have. Every node has one of the
    `phrase_types`.
    """

    def of_word(word: str) -> dict[Type, Reduction]:
        return {entry.type: Reduction((entry,)) for entry in entries_of(word)}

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


class _Edge(NamedTuple):
    """The simple type at `position` in an entry of word number `word`. It leads to the point `end`."""

    end: int
    simple: SimpleType
    word: int
    entry: LexicalEntry
    position: int


class _Span(NamedTuple):
    """Two points of the lattice, and the number of one of the ways to cancel what lies between them."""

    start: int
    end: int
    way: int


class Reductions:
    """All the reductions of some words. They can be very many, so each is built when it is asked for.

    They are ordered by their cups from the left. Where a cup opens, a word's earlier entries come first.

    The words' choices of entry form a lattice: each entry is a path between the points before and after its
    word, with an edge for each simple type. For each two points, a chart counts the paths between them that
    cancel to nothing, in polynomial time. Such a path is a cup, what the cup encloses, and what follows it.
    With the targets' right adjoints as one more word at the end, the words reduce if a whole path cancels.

    Attributes:
        count: How many reductions there are.
    """

    def __init__(self, choices: Sequence[Sequence[LexicalEntry]], targets: Sequence[Type]) -> None:
        if not 1 <= len(choices) <= MOST_WORDS:
            raise InputError(f"a phrase must have 1 to {MOST_WORDS} words, not {len(choices):,}")
        self._words, self._targets = len(choices), targets
        self._edges: list[list[_Edge]] = [[]]  # Those that leave each point.
        for word, entries in enumerate(choices):
            self._add_word(word, entries)
        self._end_of_words = len(self._edges) - 1
        self._add_word(len(choices), [LexicalEntry("", right_adjoint(target)) for target in targets])
        self._end = len(self._edges) - 1

        # `_ways[start][end]` counts the paths from `start` to `end` that cancel.
        self._ways = [Counter({point: 1}) for point in range(len(self._edges))]
        for start in reversed(range(self._end_of_words)):
            for _, closing, ways_inside in self._cups_from(start):
                for end, ways_after in self._ways[closing.end].items():
                    self._ways[start][end] += ways_inside * ways_after
        self.count = self._ways[0][self._end]

    def __getitem__(self, number: int) -> Reduction:
        if not 0 <= number < self.count:
            raise IndexError(number)
        return self._build([_Span(0, self._end, number)], [])

    def __iter__(self) -> Iterator[Reduction]:
        return (self[number] for number in range(self.count))

    def require(self) -> Reductions:
        """Returns the reductions, or raises an `InputError` that draws the `nearest` if there is none."""
        if self.count:
            return self
        nearest = self.nearest()
        word_of_wire = [entry.word for entry in nearest.entries for _ in entry.type]
        left = ", ".join(f"{nearest.wires[wire]} of {excerpt(word_of_wire[wire])}" for wire in nearest.open)
        wanted = " or ".join(map(format_type, self._targets))
        raise InputError(
            f"{excerpt(nearest.text, 200)} does not reduce to {wanted}. "
            f"At best these types are left: {left or 'none'}\n\n{nearest}"
        )

    def nearest(self) -> Reduction:
        """Finds the partial reduction that leaves the fewest simple types."""
        # For each point, the best path to it: the spans that cancel, and the edges that are left.
        best: dict[int, tuple[list[_Span], list[_Edge]]] = {0: ([], [])}
        for start in range(self._end_of_words):
            spans, left = best[start]
            paths = [(edge.end, spans, [*left, edge]) for edge in self._edges[start]]
            paths += [(end, [*spans, _Span(start, end, 0)], left) for end in self._ways[start] if end > start]
            for end, new_spans, new_left in paths:
                if end not in best or len(new_left) < len(best[end][1]):
                    best[end] = new_spans, new_left
        return self._build(*best[self._end_of_words])

    def _add_word(self, word: int, entries: Sequence[LexicalEntry]) -> None:
        """Extends the lattice by a path for each distinct entry. All the paths end at one new point."""
        distinct = list(dict.fromkeys(entries))
        start = len(self._edges) - 1
        end = start + 1 + sum(len(entry.type) - 1 for entry in distinct)
        for entry in distinct:
            point = start
            for position, simple in enumerate(entry.type):
                if position == len(entry.type) - 1:
                    following = end
                else:
                    following = len(self._edges)
                    self._edges.append([])
                self._edges[point].append(_Edge(following, simple, word, entry, position))
                point = following
        self._edges.append([])

    def _cups_from(self, start: int) -> Iterator[tuple[_Edge, _Edge, int]]:
        """Yields the two edges of each cup that opens at a point, and the number of ways to fill it."""
        for opening in self._edges[start]:
            for point, ways_inside in self._ways[opening.end].items():
                for closing in self._edges[point]:
                    if opening.simple.cancels(closing.simple):
                        yield opening, closing, ways_inside

    def _cups_within(self, spans: Sequence[_Span]) -> list[tuple[_Edge, _Edge]]:
        """Follows the counts back, from the number of each span's way to the cups of that way."""
        cups, waiting = [], list(spans)
        while waiting:
            start, end, way = waiting.pop()
            if start == end:
                continue
            for opening, closing, ways_inside in self._cups_from(start):
                ways_after = self._ways[closing.end][end]
                if way < ways_inside * ways_after:
                    cups.append((opening, closing))
                    inner_end = next(p for p in self._ways[opening.end] if closing in self._edges[p])
                    way_inside, way_after = divmod(way, ways_after)
                    waiting += [_Span(opening.end, inner_end, way_inside), _Span(closing.end, end, way_after)]
                    break
                way -= ways_inside * ways_after
        return cups

    def _build(self, spans: Sequence[_Span], left: Sequence[_Edge]) -> Reduction:
        cups = self._cups_within(spans)
        entry_of_word = {edge.word: edge.entry for edge in (*left, *(edge for cup in cups for edge in cup))}
        entries = tuple(entry_of_word[word] for word in range(self._words))

        def wire(edge: _Edge) -> int:
            return sum(len(entry.type) for entry in entries[: edge.word]) + edge.position

        # A cup that closes in the added last word is an open wire of the phrase.
        wires = [(wire(opening), wire(closing)) for opening, closing in cups if closing.word < self._words]
        return Reduction(entries, tuple(sorted(wires)))


# The sizes of an SVG diagram, in pixels.
_LETTER_WIDTH = 8.5
_LEVEL_HEIGHT = 14
_WIRES_TOP = 52


def _as_text(reduction: Reduction) -> str:
    widths, columns = _layout(reduction)
    depths = _depths(reduction)
    words = [entry.word for entry in reduction.entries]
    types = [format_type(entry.type) for entry in reduction.entries]
    lines = ["".join(map(_pad, texts, widths)) for texts in (words, types)]
    for level in range(1, max(depths.values(), default=0) + 2):
        row = [" "] * sum(widths)
        for wire, column in enumerate(columns):
            if wire not in depths or depths[wire] > level:
                row[column] = "│"
        for left, right in reduction.cups:
            if depths[left] == level:
                start, end = columns[left], columns[right]
                row[start : end + 1] = "╰" + "─" * (end - start - 1) + "╯"
        lines.append("".join(row))
    return "\n".join(line.rstrip() for line in lines)


def _as_svg(reduction: Reduction) -> str:
    widths, columns = _layout(reduction)
    depths = _depths(reduction)
    labels = list(map(str, reduction.wires))
    xs = [(at + 1 + len(label) / 2) * _LETTER_WIDTH for at, label in zip(columns, labels, strict=True)]
    height = _WIRES_TOP + _LEVEL_HEIGHT * (max(depths.values(), default=0) + 1)
    parts, start = [], 0.0
    for entry, width in zip(reduction.entries, widths, strict=True):
        size = (width - 1) * _LETTER_WIDTH
        parts.append(f'<rect x="{start + 1}" y="2" width="{size}" height="26" fill="#f4f4f4" stroke="#555"/>')
        parts.append(f'<text x="{start + size / 2}" y="20">{svg_text(entry.word)}</text>')
        start += width * _LETTER_WIDTH
    for x, label in zip(xs, labels, strict=True):
        atom, _, marks = map(svg_text, label.partition("^"))
        parts.append(
            f'<text x="{x}" y="46" fill="#0072B2">{atom}<tspan dy="-5" font-size="10">{marks}</tspan></text>'
        )
    paths = [f"M{x} {_WIRES_TOP}V{height}" for wire, x in enumerate(xs) if wire not in depths]
    paths += [_cup_path(xs[left], xs[right], depths[left]) for left, right in reduction.cups]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{start}" height="{height}" font-family="monospace" '
        'font-size="14" text-anchor="middle"><rect width="100%" height="100%" fill="white"/>'
        f'<path d="{"".join(paths)}" fill="none" stroke="#555" stroke-width="1.5"/>{"".join(parts)}</svg>'
    )


def _cup_path(left: float, right: float, depth: int) -> str:
    """Goes down, across and up again, with rounded corners."""
    y = _WIRES_TOP + _LEVEL_HEIGHT * depth
    down = f"M{left} {_WIRES_TOP}V{y - 8}Q{left} {y} {left + 8} {y}"
    return f"{down}H{right - 8}Q{right} {y} {right} {y - 8}V{_WIRES_TOP}"


def _layout(reduction: Reduction) -> tuple[list[int], list[int]]:
    """Returns, in letters, the width of each word with the gap after it, and the column of each wire."""
    widths: list[int] = []
    columns: list[int] = []
    for entry in reduction.entries:
        column = sum(widths)
        for simple in entry.type:
            columns.append(column)
            column += len(str(simple)) + 1
        widths.append(max(_display_width(entry.word), len(format_type(entry.type))) + 3)
    return widths, columns


def _depths(reduction: Reduction) -> dict[int, int]:
    """Returns, for each wire in a cup, how far down that cup lies: just below the cups inside it."""
    depths: dict[int, int] = {}
    for left, right in sorted(reduction.cups, key=lambda cup: cup[1] - cup[0]):
        inside = (depths[wire] for wire in range(left + 1, right))
        depths[left] = depths[right] = 1 + max(inside, default=0)
    return depths


def _pad(text: str, width: int) -> str:
    return text + " " * (width - _display_width(text))


def _display_width(text: str) -> int:
    """Counts a terminal's cells: two for a wide character, and none for a combining one."""
    spacing = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in ("W", "F") else 1 for each in spacing)
