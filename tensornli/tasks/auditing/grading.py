"""Judging the labels of one file, a row at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from tensornli.base.errors import InputError
from tensornli.data.examples import GIVEN, Dataset, Example
from tensornli.data.inference_labels import meanings_of
from tensornli.logic.limits import time_limit
from tensornli.logic.oracle import Oracle
from tensornli.logic.pairs import EnglishPair, Language, Pair, TreePair, is_spelt_as_english
from tensornli.logic.relate import countermodel
from tensornli.logic.relations import CASES, RELATIONS
from tensornli.logic.verdict import (
    CONTRADICTION,
    ENTAILMENT,
    INCONSISTENT,
    LABEL_CASES,
    NEUTRAL,
    NON_ENTAILMENT,
    Grade,
    Verdict,
)
from tensornli.tasks.auditing.results import AuditedRow, GradedRow
from tensornli.tasks.auditing.word_knowledge import missing_relations


class Graded(NamedTuple):
    """The grade of one label, with the sound label or the reason why there is none.

    Attributes:
        premise_words: The category of each content word of the premise, in the spelling of a lexicon.
        hypothesis_words: The same for the hypothesis.
        hangs_on: The kinds of doubtful assumption that would give the row a label.
        needs: For a false label, the relations between words that would make it exact, if any would.
    """

    example: Example
    grade: Grade
    sound_label: str | None
    reason: str
    premise_words: dict[str, str]
    hypothesis_words: dict[str, str]
    hangs_on: frozenset[str] = frozenset()
    needs: str = ""


class Grader:
    """Reads all the rows of a data set in one way, and judges their labels.

    Args:
        data: The data set.
        oracle: Shows which words are those of trees.
        labels: All that its source uses, if it is only a part.

    Attributes:
        language: How its sentences are read.
        meanings: What each of its labels means.

    Raises:
        InputError: If its labels are numbers.
    """

    def __init__(self, data: Dataset, oracle: Oracle, labels: Iterable[str] = ()) -> None:
        data.require_named_labels()
        self.data = data
        self.meanings = meanings_of([*data.labels, *labels]) | {each: each for each in RELATIONS}
        self.language = self._language(oracle)

    def grade(self, example: Example, oracle: Oracle, explain: bool = False) -> Graded:
        """Judges a row, and with `explain` says why it is false or weaker. An unread one is undecided."""
        with time_limit():
            try:
                label, pair, verdict = self._decide(example, oracle)
            except InputError as error:
                return Graded(example, "undecided", None, str(error), {}, {})
            grade, sound = verdict.grade(label), verdict.relation if label in RELATIONS else verdict.label
            reason, needs = verdict.reason if sound is None or grade == "undecided" else "", ""
            if label not in RELATIONS and verdict.is_inconsistent:
                reason = INCONSISTENT
            elif explain and grade == "weaker":
                reason = _why_weaker(pair, verdict, label)
            elif explain and grade == "false" and sound == NEUTRAL and isinstance(pair, EnglishPair):
                needs = missing_relations(pair, label)
                reason = needs and f"the file's label holds if {needs}"
        words = pair.premise_words, pair.hypothesis_words
        return Graded(example, grade, sound and self._spelt(sound), reason, *words, verdict.hangs_on, needs)

    def written_row(self, example: Example) -> AuditedRow:
        """Writes a row out: with its brackets, unless it had none or they are no part of what it says."""
        is_bracketed = self.data.trees == GIVEN or example.label in RELATIONS
        premise, hypothesis = (str(x) if is_bracketed else " ".join(x.words) for x in example.sentences)
        place = self.data.place(example)
        return {"place": place, "label": example.label, "premise": premise, "hypothesis": hypothesis}

    def explained_row(self, graded: Graded, oracle: Oracle) -> GradedRow:
        """Writes a row out with its sound label, what that rests on and, if its own is false, a world."""
        row: GradedRow = {
            **self.written_row(graded.example),
            "relation": graded.sound_label,
            "reason": graded.reason,
            "rests_on": [],
            "constant_sides": {},
        }
        if graded.grade != "undecided":
            with time_limit():
                label, pair, verdict = self._decide(graded.example, oracle)
                row["constant_sides"], row["rests_on"] = verdict.constant_sides, pair.rests_on(verdict)
                if graded.grade == "false":
                    row["countermodel"] = countermodel(verdict, label, pair)
        return row

    def _decide(self, example: Example, oracle: Oracle) -> tuple[str, Pair, Verdict]:
        label = self.meanings.get(example.label)
        if label is None:
            raise InputError(
                f"the label {example.label!r} is not one of the seven relations, nor entailment, neutral "
                "or contradiction; --label_names renames labels"
            )
        if self.language == "english":
            pair: Pair = EnglishPair([example.premise], example.hypothesis, oracle)
        else:
            pair = self._as_trees(example, oracle)
        return label, pair, pair.decide(CASES if label in RELATIONS else LABEL_CASES)

    def _as_trees(self, example: Example, oracle: Oracle) -> TreePair:
        premise, hypothesis = (
            x if self.data.trees == GIVEN else " ".join(x.words) for x in example.sentences
        )
        return TreePair([premise], hypothesis, oracle)

    def _language(self, oracle: Oracle) -> Language:
        """Trees with the seven relations are a formal task. Other data is trees only if it is mostly so."""
        data = self.data
        if oracle.english:
            return "english"
        if data.trees == GIVEN and data.labels == RELATIONS:
            return "trees"
        if any(is_spelt_as_english(tree.words, oracle) for tree in data.sentences):
            return "english"
        as_trees = 0
        for example in data:
            with contextlib.suppress(InputError):
                as_trees += bool(self._as_trees(example, oracle))
        return "trees" if as_trees > len(data) / 2 else "english"

    def _spelt(self, label: str) -> str:
        """Spells a label as the file does. One with two labels has one name for all but entailment."""
        spellings = {meaning: spelling for spelling, meaning in self.meanings.items()}
        merged = spellings.get(NON_ENTAILMENT) if label in (NEUTRAL, CONTRADICTION) else None
        return merged or spellings.get(label, label)


def _why_weaker(pair: Pair, verdict: Verdict, label: str) -> str:
    if label in RELATIONS:
        return f"the stronger relation {verdict.relation} holds too"
    given = " ".join(pair.rests_on(verdict))
    proved = f"the premises prove the hypothesis{'' if verdict.label == ENTAILMENT else ' false'}"
    return f"{proved}, given: {given.removesuffix('.')}" if given else f"{proved}, with no assumption"
