"""Judging the label of one row."""

import contextlib
from typing import NamedTuple

from tensornli.base.errors import InputError
from tensornli.data.examples import GIVEN, Dataset, Example
from tensornli.data.inference_labels import inference_label
from tensornli.logic.oracle import Oracle
from tensornli.logic.pairs import EnglishPair, Language, Pair, TreePair
from tensornli.logic.relate import countermodel
from tensornli.logic.relations import CASES, RELATIONS
from tensornli.logic.verdict import (
    CONTRADICTION,
    INCONSISTENT,
    LABEL_CASES,
    NEUTRAL,
    NON_ENTAILMENT,
    Grade,
    Verdict,
)
from tensornli.tasks.auditing.results import AuditedRow, GradedRow


class Graded(NamedTuple):
    """The grade of one label, with the sound label or the reason why there is none.

    Attributes:
        premise_words: The category of each content word of the premise, in the spelling of a lexicon.
        hypothesis_words: The same for the hypothesis.
    """

    example: Example
    grade: Grade
    sound_label: str | None
    reason: str
    language: Language
    premise_words: dict[str, str]
    hypothesis_words: dict[str, str]


def grade(example: Example, data: Dataset, oracle: Oracle) -> Graded:
    """Judges a row of a data set. One that the oracle cannot read is undecided."""
    try:
        label = _known_label(example)
        pair = _read(example, data, oracle)
        verdict = _decide(pair, label)
    except InputError as error:
        return Graded(example, "undecided", None, str(error), "trees", {}, {})
    sound, reason = verdict.relation if label in RELATIONS else verdict.label, verdict.reason
    if label not in RELATIONS and verdict.is_inconsistent:
        reason = INCONSISTENT
    if sound in (NEUTRAL, CONTRADICTION):  # A set with two labels has one name for both.
        sound = next((each for each in data.labels if inference_label(each) == NON_ENTAILMENT), sound)
    return Graded(
        example, verdict.grade(label), sound, reason, pair.language, pair.premise_words, pair.hypothesis_words
    )


def written_row(example: Example, data: Dataset) -> AuditedRow:
    """Writes a row out: with its brackets, unless it had none or they are no part of what it says."""
    is_bracketed = data.trees == GIVEN or example.label in RELATIONS
    premise, hypothesis = (str(tree) if is_bracketed else " ".join(tree.words) for tree in example.sentences)
    return {
        "place": data.place(example),
        "label": example.label,
        "premise": premise,
        "hypothesis": hypothesis,
    }


def explained_row(graded: Graded, data: Dataset, oracle: Oracle) -> GradedRow:
    """Writes a row out with its sound label and, if its own is false, a countermodel."""
    example = graded.example
    row: GradedRow = {
        **written_row(example, data),
        "relation": graded.sound_label,
        "reason": graded.reason,
        "constant_sides": {},
    }
    if graded.grade == "undecided":
        return row
    label, pair = _known_label(example), _read(example, data, oracle)
    verdict = _decide(pair, label)
    row["constant_sides"] = verdict.constant_sides
    if graded.grade == "false":
        row["countermodel"] = countermodel(verdict, label, pair)
    return row


def _known_label(example: Example) -> str:
    label = example.label if example.label in RELATIONS else inference_label(example.label.lower())
    if label is None:
        raise InputError(
            f"the label {example.label!r} is not one of the seven relations, nor entailment, neutral "
            "or contradiction"
        )
    return label


def _decide(pair: Pair, label: str) -> Verdict:
    return pair.decide(CASES if label in RELATIONS else LABEL_CASES)


def _read(example: Example, data: Dataset, oracle: Oracle) -> Pair:
    """Trees with the seven relations are a formal task, where a tree that cannot be read is a fault."""
    premise, hypothesis = example.sentences
    if not oracle.english:
        if data.trees == GIVEN and example.label in RELATIONS:
            return TreePair([premise], hypothesis, oracle)
        with contextlib.suppress(InputError):
            return TreePair([premise], hypothesis, oracle)
        if data.trees != GIVEN:
            with contextlib.suppress(InputError):
                return TreePair([" ".join(premise.words)], " ".join(hypothesis.words), oracle)
    return EnglishPair([premise], hypothesis, oracle)
