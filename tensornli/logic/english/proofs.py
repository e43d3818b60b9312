"""Proofs in steps of English: the premises that are needed, and a chain from them to the hypothesis.

The search goes forwards, through `waypoints`. It has no rules of its own: a step is whatever the oracle
proves from a few lines alone. Steps from fewer lines are tried first, so that none does the work of two.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from heapq import heappop, heappush
from itertools import combinations
from typing import NamedTuple, TypedDict

from tensornli.errors import InputError
from tensornli.io.sentences import joined, tokens
from tensornli.logic.english.binding import CONDITIONALS, INDIVIDUALS
from tensornli.logic.english.discourse import SCOPE, Discourse
from tensornli.logic.english.morphology import PERSON
from tensornli.logic.english.readings import PairReading, Parse, Words, read, read_sentence
from tensornli.logic.english.waypoints import waypoints
from tensornli.logic.formulas import word_names
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.nested import fewest
from tensornli.logic.relations import ONLY_FIRST, Case

_MOST_SOURCES = 3
_TRIES = 4  # Of steps to a line, before it pays to ask whether all the premises prove it.

# A line of a proof, with the numbers of the earlier lines that it follows from.
Step = TypedDict("Step", {"sentence": str, "from": list[int]})


class _Line(NamedTuple):
    words: Words
    terms: tuple[str, ...]  # Its content words in order, and then those that the assumptions relate to them.
    is_rule: bool  # It is a conditional, or is about a kind of thing.


_Sources = tuple[_Line, ...]


class Prover:
    """Proves that some cases of a pair cannot occur, assuming no more than `rests_on`.

    The premises and the hypothesis each end in a full stop. `reading` is one reading of them all.
    """

    def __init__(
        self,
        premises: Sequence[Words],
        hypothesis: Words,
        reading: PairReading,
        cases: Collection[Case],
        rests_on: Collection[str],
    ) -> None:
        self.premises, self.hypothesis = dict(enumerate(premises, 1)), hypothesis
        self.reading, self.cases, self.rests_on = reading, cases, rests_on

    def premises_used(self) -> list[int]:
        return fewest(list(self.premises), lambda kept: self._suffice([self.premises[n] for n in kept]))

    def steps(self, used: Sequence[int]) -> list[Step] | None:
        """Returns a chain from the premises of some numbers, or `None` if none is found in time."""
        parses = {self.premises[n]: self.reading.premises[n - 1].parse for n in used}
        try:
            derived = self._search(parses)
        except TooHard:
            return None
        numbers, steps = {self.premises[n]: n for n in used}, list[Step]()

        def write(line: _Line) -> None:
            for source in derived[line]:
                if source.words not in numbers:
                    write(source)
            steps.append(
                {"sentence": joined(line.words), "from": sorted(numbers[x.words] for x in derived[line])}
            )
            numbers[line.words] = len(self.premises) + len(steps)

        if derived:
            write(next(reversed(derived)))
        return steps or None

    def _search(self, premises: dict[Words, Parse]) -> dict[_Line, _Sources]:
        """Derives lines until one settles the hypothesis. If none does, it returns none."""
        lines = [self._line(*each) for each in premises.items()]
        derived: dict[_Line, _Sources] = {}
        wanted: dict[_Line, int] = {}  # What is not yet derived, with how many steps to it have failed.
        for sentences in self._rounds(premises):
            wanted |= {line: 0 for each in sentences if (line := self._line(*each)) not in derived}
            for line, sources in _likely_steps(lines, wanted, self.hypothesis):
                given = [each.words for each in sources]
                if not self._follows(given, line.words, in_every_scope=True):
                    wanted[line] += 1
                    if wanted[line] == _TRIES and not self._follows(list(premises), line.words):
                        del wanted[line]
                    continue
                del wanted[line]
                needed = self._without_spares(sources, line)
                if line.words == self.hypothesis if ONLY_FIRST in self.cases else self._suffice([line.words]):
                    return derived | {line: needed}
                # Only the last step may merely weaken, reword or conjoin its sources.
                if (
                    needed == sources
                    and line not in lines
                    and not all(self._follows([line.words], x) for x in given)
                ):
                    derived[line] = sources
                    lines.append(line)
        return {}

    def _rounds(self, premises: dict[Words, Parse]) -> Iterator[list[tuple[Words, Parse]]]:
        """Parses each round of waypoints. The first also has the pair's own sentences."""
        asked = [each.parse for each in self.reading.hypothesis]
        sentences = [(self.hypothesis, asked[0]), *premises.items()]
        for texts in waypoints(list(premises.values()), asked):
            for text in dict.fromkeys(texts):
                words = tokens(text[0].upper() + text[1:])
                with contextlib.suppress(InputError):
                    sentences.append(
                        ((*words, "."), read_sentence(words, self.reading.context.lexicon)[0].parse)
                    )
            yield sentences
            sentences = []

    def _without_spares(self, sources: _Sources, line: _Line) -> _Sources:
        def suffice(kept: list[_Line]) -> bool:
            return bool(kept) and self._follows(
                [each.words for each in kept], line.words, in_every_scope=True
            )

        return tuple(fewest(sources, suffice))

    def _suffice(self, lines: Sequence[Words]) -> bool:
        return self._rules_out(lines, self.hypothesis, self.cases)

    def _follows(self, lines: Sequence[Words], words: Words, in_every_scope: bool = False) -> bool:
        return self._rules_out(lines, words, [ONLY_FIRST], in_every_scope)

    def _rules_out(
        self, lines: Sequence[Words], words: Words, cases: Collection[Case], in_every_scope: bool = False
    ) -> bool:
        """Reads some lines afresh, as a pair of their own."""
        check_time()
        try:
            readings = read(
                sum(lines, ()) or words, words, self.reading.context.lexicon, self.reading.conventions
            )
        except InputError:
            return False
        for reading in readings if lines else (replace(each, premises=()) for each in readings):
            withdrawn = reading.granted_beyond(self.rests_on)
            scopes = reading.question(withdrawn).discourse.met_of(SCOPE) if in_every_scope else []
            flips = [[], *([each] for each in scopes if each.sentence not in self.rests_on)]
            if not all(reading.question([*withdrawn, *each]).rules_out(cases) for each in flips):
                return False
        return True

    def _line(self, words: Words, parse: Parse) -> _Line:
        meaning = parse.meaning[True](Discourse(self.reading.context, self.reading.conventions))
        # The first term is the line's topic, which "someone" is not.
        entries = sorted(meaning.entries.values(), key=lambda entry: entry == PERSON)
        own = [word for entry in entries for word in entry.lemma.split()]
        related = [word for each in self._related if not each.isdisjoint(own) for word in sorted(each)]
        top = parse.phrase.parts[0]
        is_rule = top.rule in CONDITIONALS or (top.rule == "clause" and top.parts[0].rule not in INDIVIDUALS)
        return _Line(words, tuple(dict.fromkeys([*own, *related])), is_rule)

    @cached_property
    def _related(self) -> list[set[str]]:
        """The words of each fact that is assumed."""
        question = self.reading.question(self.reading.granted_beyond(self.rests_on))
        entries = question.discourse.entries
        names = (entries.keys() & word_names(fact) for fact in question.facts)
        return [{word for name in each for word in entries[name].lemma.split()} for each in names]


def _likely_steps(
    lines: list[_Line], wanted: Collection[_Line], hypothesis: Words
) -> Iterator[tuple[_Line, _Sources]]:
    """Yields wanted lines with sources to try, the likeliest first. The caller changes both lists."""
    known = {term for line in lines for term in line.terms}
    needs = {line: known.intersection(line.terms) for line in wanted}
    agenda: list[tuple[tuple[int, ...], _Line, _Sources]] = [] if lines else [((0,), x, ()) for x in wanted]
    combined = dict.fromkeys(range(1, _MOST_SOURCES + 1), 0)  # How many lines have been, in each number.
    while True:
        for size, start in combined.items():
            if agenda and agenda[0][0][0] < size:
                break
            for sources in _new_combinations(lines, start, size):
                terms = {term for each in sources for term in each.terms}
                for line, needed in needs.items():
                    if needed <= terms and line in wanted and _is_one_rule(sources, line):
                        heappush(agenda, (_rank(sources, line, line.words == hypothesis), line, sources))
            combined[size] = len(lines)
        if not agenda:
            return
        _, line, sources = heappop(agenda)
        if line in wanted:
            yield line, sources


def _new_combinations(lines: Sequence[_Line], start: int, size: int) -> Iterable[_Sources]:
    """Those with a line from `start` on."""
    for at in range(start, len(lines)):
        check_time()
        yield from ((*others, lines[at]) for others in combinations(lines[:at], size - 1))


def _is_one_rule(sources: _Sources, line: _Line) -> bool:
    """Three lines are a rule and two things that it needs, or else the cases of an "or"."""
    rules = [x for x in sources if x.is_rule and not (line.is_rule and x.terms[:1] == line.terms[:1])]
    if len(sources) == _MOST_SOURCES and rules[1:] and not any("or" in x.words for x in sources):
        return False
    others = ({term for x in (*sources, line) if x is not each for term in x.terms} for each in sources)
    return (
        all(not terms.isdisjoint(each.terms) for each, terms in zip(sources, others, strict=True))
        or not sources[1:]
    )


def _rank(sources: _Sources, line: _Line, is_last: bool) -> tuple[int, ...]:
    """A good step has few sources, repeats none, has few words that occur only once in it, and is short."""
    lone = list(Counter(term for each in (*sources, line) for term in each.terms).values()).count(1)
    return len(sources), line in sources, lone, not is_last, sum(len(x.words) for x in (*sources, line))
