"""Judging the labels of one file against the oracle, and explaining those that are not exact.

A false label that only needs word knowledge, such as that a guitar is an instrument, is told from an error.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations, islice, product
from typing import NamedTuple, NotRequired, TypedDict

from tensornli.errors import InputError
from tensornli.io.labels import meanings_of
from tensornli.logic.conventions import word_relation
from tensornli.logic.english.morphology import PREPOSITION, Entry
from tensornli.logic.formulas import Formula
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import EnglishPair, Language, Pair, TreePair, countermodel, is_spelt_as_english
from tensornli.logic.relations import (
    BOTH,
    CASES,
    INCONSISTENT,
    LABEL_CASES,
    ONLY_FIRST,
    ONLY_SECOND,
    ConstantSides,
    Grade,
    Verdict,
)
from tensornli.logic.worlds import Countermodel
from tensornli.trees.examples import (
    CONTRADICTION,
    ENTAILMENT,
    GIVEN,
    NEUTRAL,
    NON_ENTAILMENT,
    RELATIONS,
    Dataset,
    Example,
)

GRADES: tuple[Grade, ...] = ("exact", "weaker", "false", "undecided")

_MAX_TRIALS = 150  # Of relations between words that might mend one false label.
# Two words can be related if they are of one sort.
_SORTS = {NOUN: NOUN, ADJECTIVE: NOUN, VERB: VERB, TRANSITIVE: TRANSITIVE, PREPOSITION: TRANSITIVE}


class GradeCounts(TypedDict):
    """How many labels have each grade.

    Attributes:
        exact: The label is the strongest relation that holds.
        weaker: It holds, and so does a stronger one.
        false: It has a countermodel.
        undecided: The oracle could not read or decide the pair.
    """

    exact: int
    weaker: int
    false: int
    undecided: int


class AuditedRow(TypedDict):
    """A row of the data, with its `place` as `FILE:LINE`."""

    place: str
    label: str
    premise: str
    hypothesis: str


class GradedRow(AuditedRow):
    """A row whose label is not exact. `rests_on` and `constant_sides` are as in `relate`.

    Attributes:
        relation: The sound label, of the same kind as the row's, or `None` if the oracle has none.
        reason: Why the oracle has no label, why it has a stronger one, or which words would mend a false one.
        countermodel: For a false label, a world that refutes it.
    """

    relation: str | None
    reason: str
    rests_on: list[str]
    constant_sides: ConstantSides
    countermodel: NotRequired[Countermodel | None]


class Graded(NamedTuple):
    """The grade of one label, with the sound label or the reason why there is none."""

    example: Example
    grade: Grade
    sound_label: str | None
    reason: str
    premise_words: dict[str, str]  # The category of each content word, in the spelling of a lexicon.
    hypothesis_words: dict[str, str]
    hangs_on: frozenset[str] = frozenset()  # The kinds of doubtful assumption that would decide the pair.
    needs_word_knowledge: bool = False  # Whether a relation between words would make a false label exact.


def count_grades(graded: Iterable[Graded]) -> GradeCounts:
    counts = Counter(each.grade for each in graded)
    exact, weaker, false, undecided = (counts[grade] for grade in GRADES)
    return GradeCounts(exact=exact, weaker=weaker, false=false, undecided=undecided)


class Grader:
    """Judges the rows of a data set, which are all read as trees or all as English.

    If the data is a part of a larger set, `other_labels` are those of the rest.
    """

    def __init__(self, data: Dataset, oracle: Oracle, other_labels: Iterable[str] = ()) -> None:
        data.require_named_labels()
        self.data = data
        self.meanings = meanings_of([*data.labels, *other_labels]) | {each: each for each in RELATIONS}
        self.language = self._language(oracle)

    def grade(self, example: Example, oracle: Oracle, explain: Collection[Grade] = ()) -> Graded:
        """Judges a row. The reason for `weaker` or `false` takes time, so `explain` must ask for it."""
        with time_limit():
            try:
                label, pair, verdict = self._decide(example, oracle)
            except InputError as error:
                return Graded(example, "undecided", None, str(error), {}, {})
            grade, sound = verdict.grade(label), verdict.relation if label in RELATIONS else verdict.label
            reason, missing = verdict.reason if sound is None or grade == "undecided" else "", ""
            if label not in RELATIONS and verdict.is_inconsistent:
                reason = INCONSISTENT
            elif grade == "weaker" and grade in explain:
                reason = _why_weaker(pair, verdict, label)
            elif grade == "false" and grade in explain and sound == NEUTRAL and isinstance(pair, EnglishPair):
                missing = _missing_relations(pair, label)
                reason = missing and f"the file's label holds if {missing}"
        sound, words = sound and self._spelt(sound), (pair.premise_words, pair.hypothesis_words)
        return Graded(example, grade, sound, reason, *words, verdict.hangs_on, bool(missing))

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
        has_trees = self.data.trees == GIVEN
        premise, hypothesis = (each if has_trees else " ".join(each.words) for each in example.sentences)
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


def unstated_assumptions(row: GradedRow, fault: str) -> list[str]:
    """Lists what a row's sound label rests on, unless it is a weaker three-way label, whose reason does."""
    return [] if fault == "weaker" and row["label"] not in RELATIONS else row["rests_on"]


def _missing_relations(pair: EnglishPair, label: str) -> str:
    """States one or two relations between words that would give a neutral pair this label, if any would.

    Whether such a relation is true, the oracle cannot know.
    """
    if label not in (ENTAILMENT, CONTRADICTION):
        return ""
    wanted, unwanted = (BOTH, ONLY_FIRST) if label == ENTAILMENT else (ONLY_FIRST, BOTH)
    with contextlib.suppress(TooHard):
        question = pair.meanings[0].question(pair.meanings[0].doubts)
        for facts in islice(_candidate_relations(pair, label), _MAX_TRIALS):
            knowing = question._replace(facts=[*question.facts, *(formula for _, formula in facts)])
            if knowing.rules_out([unwanted]) and not knowing.rules_out([wanted]):
                return " and ".join(text for text, _ in facts)
    return ""


def _candidate_relations(pair: EnglishPair, label: str) -> Iterator[tuple[tuple[str, Formula], ...]]:
    """Relates two words only if each is in just one sentence, not the same, and the lexicon lacks one."""
    reading = pair.meanings[0]
    sentences = [each.meaning.entries.values() for each in (*reading.premises, *reading.hypothesis)]
    counts = Counter(entry.name for entries in sentences for entry in entries)
    lone = [[x for x in entries if counts[x.name] == 1 and x.category in _SORTS] for entries in sentences]
    couples = [
        (one, other)
        for earlier, later in combinations(lone, 2)
        for one, other in product(earlier, later)
        if _SORTS[one.category] == _SORTS[other.category] and {one.word, other.word} & {*pair.unknown_words}
    ]
    for couple in couples:
        yield from product(_relations(*couple, label))
    for first, second in combinations(couples, 2):
        if len({*first, *second}) == 4:
            yield from product(_relations(*first, label), _relations(*second, ENTAILMENT))


def _relations(one: Entry, other: Entry, label: str) -> list[tuple[str, Formula]]:
    """Lists the two implications and the exclusion, which comes first for a contradiction."""
    cases = (BOTH, ONLY_FIRST, ONLY_SECOND) if label == CONTRADICTION else (ONLY_FIRST, ONLY_SECOND, BOTH)
    names, lemmas = (one.name, other.name), (one.lemma, other.lemma)
    return [word_relation(case, names, lemmas, _SORTS[one.category]) for case in cases]
