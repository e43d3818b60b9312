"""Finds every reduction of a string whose words may have several types, in polynomial time.

The choices of type form a lattice: each entry of a word is a path between the points before and after
that word, with an edge for each simple type. For each two points, the chart counts the paths between
them that cancel to nothing. Such a path is a cup, what the cup encloses, and what follows it. With the
target's right adjoint as one more word at the end, a string reduces if the whole lattice cancels.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.distributional.grammar.pregroup import (
    Entry,
    Reduction,
    SimpleType,
    Type,
    format_type,
    right_adjoint,
)

MOST_WORDS = 100


class _Edge(NamedTuple):
    """The simple type at `position` in an entry of word number `word`. It leads to the point `end`."""

    end: int
    simple: SimpleType
    word: int
    entry: Entry
    position: int


class _Span(NamedTuple):
    """Two points of the lattice, and the number of one of the ways to cancel what lies between them."""

    start: int
    end: int
    way: int


class Reductions:
    """All the reductions of some words. They can be very many, so each is built when it is asked for.

    They are ordered by their cups from the left. Where a cup opens, a word's earlier entries come first.

    Args:
        choices: The entries that each word may have.
        targets: The types that may be left.

    Attributes:
        count: How many reductions there are.
    """

    def __init__(self, choices: Sequence[Sequence[Entry]], targets: Sequence[Type]) -> None:
        if not 1 <= len(choices) <= MOST_WORDS:
            raise InputError(f"a phrase must have 1 to {MOST_WORDS} words, not {len(choices):,}")
        self._words, self._targets = len(choices), targets
        self._edges: list[list[_Edge]] = [[]]  # Those that leave each point.
        for word, entries in enumerate(choices):
            self._add_word(word, entries)
        self._end_of_words = len(self._edges) - 1
        self._add_word(len(choices), [Entry("", right_adjoint(target)) for target in targets])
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
        """Checks that there is a reduction.

        Returns:
            The reductions themselves.

        Raises:
            InputError: There is none. The message draws the `nearest`, and names the types that are left.
        """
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

    def _add_word(self, word: int, entries: Sequence[Entry]) -> None:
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
