"""What an audit gives.

Telling a label that only needs word knowledge, such as that a guitar is an instrument, from an error.

Judging the labels of one file, a row at a time.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, islice, product
from typing import NamedTuple, NotRequired, TypedDict

from tensornli.errors import InputError
from tensornli.io.labels import meanings_of
from tensornli.logic.conventions import has_an_instance
from tensornli.logic.countermodels import Countermodel
from tensornli.logic.english.morphology import PREPOSITION, Entry
from tensornli.logic.formulas import Formula, Not, Word, in_case
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import (
    Assumptions,
    EnglishPair,
    Language,
    Pair,
    TreePair,
    countermodel,
    is_spelt_as_english,
)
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
from tensornli.tasks.baselines import Baselines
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


class AuditedRow(TypedDict):
    """A row of the data, with its `place` as `FILE:LINE` and its sentences bracketed."""

    place: str
    label: str
    premise: str
    hypothesis: str


class GradedRow(AuditedRow):
    """A row whose label is not exact.

    Attributes:
        relation: The sound label, of the same kind as the row's, or `None` if the oracle has none.
        reason: Why the oracle has no label, why it has a stronger one, or which words would mend a false one.
        rests_on: The assumptions that the sound label needs, as in `relate`.
        constant_sides: Which of the sentences are a contradiction or a tautology, as in `relate`.
        countermodel: For a false label, a world that refutes it.
    """

    relation: str | None
    reason: str
    rests_on: list[str]
    constant_sides: ConstantSides
    countermodel: NotRequired[Countermodel | None]


class FaultExamples(TypedDict):
    """The first few instances of each fault. A clash between rows is given as its two rows.

    A false row is under `word_knowledge` if a relation between its words would mend it, else under `false`.
    """

    weaker: list[GradedRow]
    false: list[GradedRow]
    word_knowledge: list[GradedRow]
    undecided: list[GradedRow]
    duplicates: list[list[AuditedRow]]
    contradictions: list[list[AuditedRow]]
    broken_converses: list[list[AuditedRow]]


class RowGrade(AuditedRow):
    """A row with its grade, under the stated assumptions and under those of the best fit.

    Attributes:
        sound_label: The oracle's label, of the same kind as the row's, or `None` if it has none.
        reason: As in `GradedRow`.
    """

    grade: Grade
    sound_label: str | None
    reason: str
    grade_in_best_fit: NotRequired[Grade]


class BestFit(TypedDict):
    """The conventions, and the relations between words, under which the most labels were found to be exact.

    Attributes:
        assumptions: What differs from the audit's own, such as `grant=tense` and `poodle < dog`.
        evidence: For each of those, how many rows it `mended` and how many it `broke` when it was added.
        conventions: The conventions that were chosen, by the user or by the fit.
        lexicon: The lines of a lexicon file that has the audit's own relations and the new ones.
        examples: The first few labels that are still false.
    """

    exact: int
    weaker: int
    false: int
    undecided: int
    assumptions: list[str]
    evidence: dict[str, dict[str, int]]
    conventions: dict[str, str]
    lexicon: list[str]
    examples: list[GradedRow]


class FileAudit(TypedDict):
    """The audit of one data set.

    Attributes:
        file: The name of the data set.
        pairs: The number of rows.
        exact: How many labels are the strongest relation that holds.
        weaker: How many hold, where a stronger relation does too.
        false: How many have a countermodel.
        undecided: How many the oracle could not read or decide.
        word_knowledge: How many of the false ones a relation between their words would make exact.
        by_label: The first four counts for each label.
        duplicates: How many rows repeat an earlier one.
        contradictions: How many pairs have two labels.
        broken_converses: How many pairs are given in both orders, with labels that are not converses.
        in_both_orders: How many pairs are given in both orders.
        languages: How many rows were read as `trees`, and how many as `english`. One of the two is 0.
        examples: Some instances of each fault.
        rows: Every row with its grade, if that was asked for.
    """

    file: str
    pairs: int
    exact: int
    weaker: int
    false: int
    undecided: int
    word_knowledge: int
    by_label: dict[str, dict[Grade, int]]
    duplicates: int
    contradictions: int
    broken_converses: int
    in_both_orders: int
    languages: dict[str, int]
    examples: FaultExamples
    rows: NotRequired[list[RowGrade]]


class Leaks(TypedDict):
    """What the training set gives away.

    Attributes:
        pairs: How many test pairs are also in training.
        pairs_with_another_label: How many of those have another label there.
        swapped_pairs: How many test pairs are in training with their sides swapped.
        sentences: How many distinct test sentences are also in training.
        test_sentences: How many distinct test sentences there are.
        unseen_words: How many distinct test words are not in training.
        de_morgan_pairs: How many pairs of the `de_morgan` probe are in training, in either spelling.
    """

    pairs: int
    pairs_with_another_label: int
    swapped_pairs: int
    sentences: int
    test_sentences: int
    unseen_words: int
    de_morgan_pairs: int


class AuditResult(FileAudit, Assumptions):
    """What `audit` finds. The last three keys are there if it was given a test set.

    The assumptions are those of the language that `data` is read in.

    Attributes:
        warnings: What was assumed about the files, and which rows were left out.
        best_fit: The assumptions that explain the most labels of `data`, unless they were not asked for.
        test: The audit of the test set.
        leaks: What the two sets share.
        baselines: What can be scored on the test set without comparing the sentences.
    """

    warnings: list[str]
    best_fit: NotRequired[BestFit]
    test: NotRequired[FileAudit]
    leaks: NotRequired[Leaks]
    baselines: NotRequired[Baselines]


_MOST_TRIALS = 150
_RELATIONS = {
    ONLY_FIRST: "{0!r} implies {1!r}",
    ONLY_SECOND: "{1!r} implies {0!r}",
    BOTH: "{0!r} excludes {1!r}",
}
# Words of one sort may be related.
_SORTS = {NOUN: NOUN, ADJECTIVE: NOUN, VERB: VERB, TRANSITIVE: TRANSITIVE, PREPOSITION: TRANSITIVE}


def missing_relations(pair: EnglishPair, label: str) -> str:
    """Finds one or two relations between words that would give a neutral pair this label.

    It relates only words that each stand in just one sentence, and not in the same one, and of which the
    lexicon lacks one. Whether such a relation is true, the oracle cannot know.

    Returns:
        The relations in words, or the empty string if there are none.
    """
    if label not in (ENTAILMENT, CONTRADICTION):
        return ""
    wanted, unwanted = (BOTH, ONLY_FIRST) if label == ENTAILMENT else (ONLY_FIRST, BOTH)
    with contextlib.suppress(TooHard):
        question = pair.meanings[0].question(pair.meanings[0].doubts)
        for facts in islice(_candidates(pair, label), _MOST_TRIALS):
            knowing = question._replace(facts=[*question.facts, *facts.values()])
            if knowing.rules_out([unwanted]) and not knowing.rules_out([wanted]):
                return " and ".join(facts)
    return ""


def _candidates(pair: EnglishPair, label: str) -> Iterator[dict[str, Formula]]:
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
        yield from _relations(*couple, label)
    for first, second in combinations(couples, 2):
        if len({*first, *second}) == 4:
            yield from (x | y for x, y in product(_relations(*first, label), _relations(*second, ENTAILMENT)))


def _relations(one: Entry, other: Entry, label: str) -> Iterator[dict[str, Formula]]:
    """Exclusion comes first for a contradiction, and last otherwise."""
    for case in sorted(_RELATIONS, key=lambda case: (case == BOTH) != (label == CONTRADICTION)):
        instance = has_an_instance(in_case(Word(one.name), Word(other.name), case), _SORTS[one.category])
        yield {_RELATIONS[case].format(one.lemma, other.lemma): Not(instance)}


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
