"""Every reduction of a string whose words may have several types, in polynomial time.

The choices of type form a lattice whose edges are simple types. For each two of its points, the chart
counts the paths between them that cancel to nothing: a cup, what it encloses, and what follows it.
With the target's right adjoint as a last word, a string reduces if the whole lattice cancels.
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
    end: int
    simple: SimpleType
    word: int
    entry: Entry
    place: int


class Reductions:
    """All the reductions to one of `targets`. They can be very many, so each is built when asked for.

    Attributes:
        count: How many there are. Those that use each word's earlier entries come first.
    """

    def __init__(self, choices: Sequence[Sequence[Entry]], targets: Sequence[Type]) -> None:
        if not 1 <= len(choices) <= MOST_WORDS:
            raise InputError(f"a phrase must have 1 to {MOST_WORDS} words, not {len(choices):,}")
        self._words, self._targets = len(choices), targets
        self._edges: list[list[_Edge]] = [[]]
        for word, entries in enumerate([*choices, [Entry("", right_adjoint(each)) for each in targets]]):
            self._last = len(self._edges) - 1
            self._add(word, list(dict.fromkeys(entries)))
        self._ways = [Counter({point: 1}) for point in range(len(self._edges))]
        for start in reversed(range(self._last)):
            for _, second, inside in self._cups(start):
                for end, after in self._ways[second.end].items():
                    self._ways[start][end] += inside * after
        self.count = self._ways[0][len(self._edges) - 1]

    def __getitem__(self, number: int) -> Reduction:
        if not 0 <= number < self.count:
            raise IndexError(number)
        return self._built(self._unranked([(0, len(self._edges) - 1, number)]), [])

    def __iter__(self) -> Iterator[Reduction]:
        return map(self.__getitem__, range(self.count))

    def require(self) -> Reductions:
        """Raises if there are none, with the diagram that leaves the fewest types."""
        if self.count:
            return self
        nearest = self.nearest()
        owners = [entry.word for entry in nearest.entries for _ in entry.type]
        left = ", ".join(f"{nearest.wires[wire]} of {excerpt(owners[wire])}" for wire in nearest.open)
        wanted = " or ".join(map(format_type, self._targets))
        raise InputError(
            f"{excerpt(nearest.text, 200)} does not reduce to {wanted}. "
            f"At best these types are left: {left or 'none'}\n\n{nearest}"
        )

    def nearest(self) -> Reduction:
        """The partial reduction with the fewest types left over."""
        best: dict[int, tuple[list[_Edge], list[tuple[int, int, int]]]] = {0: ([], [])}
        for start in range(self._last):
            left, spans = best[start]
            offers = [(edge.end, ([*left, edge], spans)) for edge in self._edges[start]]
            offers += [(end, (left, [*spans, (start, end, 0)])) for end in self._ways[start] if end > start]
            for end, offer in offers:
                if end not in best or len(offer[0]) < len(best[end][0]):
                    best[end] = offer
        left, spans = best[self._last]
        return self._built(self._unranked(spans), left)

    def _add(self, word: int, entries: Sequence[Entry]) -> None:
        start = len(self._edges) - 1
        end = start + 1 + sum(len(entry.type) - 1 for entry in entries)
        for entry in entries:
            point = start
            for place, simple in enumerate(entry.type):
                following = end if place == len(entry.type) - 1 else len(self._edges)
                self._edges[point].append(_Edge(following, simple, word, entry, place))
                if (point := following) != end:
                    self._edges.append([])
        self._edges.append([])

    def _cups(self, start: int) -> Iterator[tuple[_Edge, _Edge, int]]:
        """The cups that open here, each with the number of ways to fill it."""
        for first in self._edges[start]:
            for point, inside in self._ways[first.end].items():
                for second in self._edges[point]:
                    if first.simple.cancels(second.simple):
                        yield first, second, inside

    def _unranked(self, spans: list[tuple[int, int, int]]) -> list[tuple[_Edge, _Edge]]:
        """The cups of stretches, each given by its ends and the number of one way to cancel it."""
        cups = []
        while spans:
            start, end, number = spans.pop()
            for first, second, inside in self._cups(start) if start < end else ():
                after = self._ways[second.end][end]
                if number < inside * after:
                    cups.append((first, second))
                    before = next(p for p in self._ways[first.end] if second in self._edges[p])
                    spans += [(first.end, before, number // after), (second.end, end, number % after)]
                    break
                number -= inside * after
        return cups

    def _built(self, cups: list[tuple[_Edge, _Edge]], left: list[_Edge]) -> Reduction:
        chosen = {edge.word: edge.entry for edge in (*left, *(edge for cup in cups for edge in cup))}
        entries = tuple(chosen[word] for word in range(self._words))

        def wire(edge: _Edge) -> int:
            return sum(len(entry.type) for entry in entries[: edge.word]) + edge.place

        return Reduction(entries, tuple(sorted((wire(a), wire(b)) for a, b in cups if b.word < self._words)))
