"""What an audit gives."""

from typing import NotRequired, TypedDict

from tensornli.logic.relate import Assumptions, Countermodel
from tensornli.logic.verdict import ConstantSides, Grade
from tensornli.tasks.baselines import Baselines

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
