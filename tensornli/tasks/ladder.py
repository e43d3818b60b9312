"""The ladder's options and their limits, and the stream of sets that they choose."""

from __future__ import annotations

import operator
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product

from tensornli.errors import InputError, plural, unknown
from tensornli.logic.english.readings import MAX_SENTENCES
from tensornli.tasks.ladder_logics import LOGICS
from tensornli.tasks.ladder_sets import ProblemSet, most_premises
from tensornli.tasks.wordings import WordList

EVERY_LOGIC = "all"
PROBE_STEPS = 8  # The probe's default. Its longest problems just fit into the 512 tokens of a classifier.

Steps = int | str | Iterable[int]


@dataclass(frozen=True)
class Ladder:
    """Which problems to draw. The oracle can read every one, which limits their length."""

    steps: tuple[int, ...]
    distractors: int = 0
    logic: str = EVERY_LOGIC

    @classmethod
    def up_to(cls, steps: Steps, distractors: int = 0, logic: str = EVERY_LOGIC) -> Ladder:
        """One number stands for all from 0 up to it. Several, in a list or between commas, for themselves."""
        given = steps.split(",") if isinstance(steps, str) else steps
        if not isinstance(given, Iterable) or (isinstance(steps, str) and "," not in steps):
            highest = cls((whole_number("steps", steps),), distractors, logic)
            return cls(tuple(range(highest.steps[0] + 1)), distractors, logic)
        return cls(tuple(sorted({whole_number("steps", each) for each in given})), distractors, logic)

    def __post_init__(self) -> None:
        if self.logic not in (*LOGICS, EVERY_LOGIC):
            raise unknown("logic", self.logic, [*LOGICS, EVERY_LOGIC])
        if not self.steps:
            raise InputError("steps is an empty list")
        object.__setattr__(self, "distractors", whole_number("distractors", self.distractors))
        if (premises := most_premises(max(self.steps)) + self.distractors) > MAX_SENTENCES:
            highest = max(n for n in range(MAX_SENTENCES) if most_premises(n) <= MAX_SENTENCES)
            raise InputError(
                f"{plural(max(self.steps), 'step')} with {plural(self.distractors, 'distractor')} can make "
                f"{premises:,} premises, and the limit is {MAX_SENTENCES}; {highest} steps fit without any"
            )

    def sets(self, steps: int, word_lists: Sequence[WordList], seed: str) -> Iterator[ProblemSet]:
        """Draws sets of one rung without end. The logics and the word lists take turns."""
        rng = random.Random(f"{seed} {steps} {self.distractors} {self.logic}")
        turns = list(product(word_lists, LOGICS if self.logic == EVERY_LOGIC else [self.logic]))
        for words, logic in cycle(rng.sample(turns, len(turns))):
            yield ProblemSet(steps, self.distractors, logic, words, rng)

    def nouns_needed(self, steps: int) -> int:
        """Each premise brings at most one word, and the subject is one more."""
        return most_premises(steps) + self.distractors + 1


def whole_number(name: str, given: object) -> int:
    """Takes an integer that is 0 or more, or its digits."""
    try:
        number = int(given) if isinstance(given, str) else operator.index(given)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        number = -1
    if number < 0 or isinstance(given, bool):
        raise InputError(f"{name} must be a whole number, 0 or more, not {given!r}")
    return number
