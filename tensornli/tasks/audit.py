"""Checking labels against the oracle, rows against each other, and a test set for leaks."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, NotRequired, TypedDict

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.data.example_files import Source, as_dataset
from tensornli.data.examples import Dataset, Example
from tensornli.logic.oracle import ConstantSides, Grade, Oracle, task_oracle
from tensornli.logic.relate import Assumptions, Countermodel, assumptions, countermodel
from tensornli.logic.relations import RELATIONS, converse
from tensornli.tasks.baselines import Baselines, baselines
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.tasks.probes import PROBES
from tensornli.tasks.quantifier_sentences import to_compquant
from tensornli.trees.tree import Tree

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
        relation: The sound label, or `None` if the oracle has none.
        reason: Why the oracle could not read or decide the pair, or else empty.
        constant_sides: Which of the sentences are a contradiction or a tautology, as in `relate`.
        countermodel: For a false label, a world that refutes it.
    """

    relation: str | None
    reason: str
    constant_sides: ConstantSides
    countermodel: NotRequired[Countermodel | None]


class FaultExamples(TypedDict):
    """The first few instances of each fault. A clash between rows is given as its two rows."""

    weaker: list[GradedRow]
    false: list[GradedRow]
    undecided: list[GradedRow]
    duplicates: list[list[AuditedRow]]
    contradictions: list[list[AuditedRow]]
    broken_converses: list[list[AuditedRow]]


class FileAudit(TypedDict):
    """The audit of one data set.

    Attributes:
        file: The name of the data set.
        pairs: The number of rows.
        exact: How many labels are the strongest relation that holds.
        weaker: How many hold, where a stronger relation does too.
        false: How many have a countermodel.
        undecided: How many the oracle could not read or decide.
        by_label: The same four counts for each label.
        duplicates: How many rows repeat an earlier one.
        contradictions: How many pairs have two labels.
        broken_converses: How many pairs are given in both orders, with labels that are not converses.
        in_both_orders: How many pairs are given in both orders.
        examples: Some instances of each fault.
    """

    file: str
    pairs: int
    exact: int
    weaker: int
    false: int
    undecided: int
    by_label: dict[str, dict[Grade, int]]
    duplicates: int
    contradictions: int
    broken_converses: int
    in_both_orders: int
    examples: FaultExamples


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

    Attributes:
        test: The audit of the test set.
        leaks: What the two sets share.
        baselines: What can be scored on the test set without comparing the sentences.
    """

    test: NotRequired[FileAudit]
    leaks: NotRequired[Leaks]
    baselines: NotRequired[Baselines]


class _Graded(NamedTuple):
    """The grade of one label, with the sound label or the reason why there is none."""

    example: Example
    grade: Grade
    relation: str | None
    reason: str


class _Clashes(NamedTuple):
    """The rows that clash, two at a time, and the number of pairs given in both orders."""

    duplicates: list[tuple[Example, Example]]
    contradictions: list[tuple[Example, Example]]
    broken_converses: list[tuple[Example, Example]]
    in_both_orders: int


@explains_wrong_arguments
def audit(
    data: Source, test: Source | None = None, oracle: Oracle | None = None, examples: int = 3
) -> AuditResult:
    """Grades every label against the oracle, and finds rows that repeat or contradict each other.

    Args:
        data: Labelled pairs: a data set, a file or a list of files.
        test: A test set to audit too. The result then also has what leaks into it, and three baselines.
        oracle: Gives the lexicon and the assumption on restrictors. By default, those of the built-in tasks.
        examples: How many instances of each fault to give.

    Returns:
        How many labels are `exact`, `weaker`, `false` and `undecided`, how many rows clash, and `examples`.

    Examples:
        >>> from tensornli import parse_tree
        >>> walk, move = parse_tree("( ( all pets ) walk )"), parse_tree("( ( all pets ) move )")
        >>> result = audit(Dataset((Example("<", walk, move), Example("<", move, walk))))
        >>> result["exact"], result["false"], result["broken_converses"]
        (1, 1, 1)
    """
    if examples < 0:
        raise InputError(f"examples must be 0 or more, not {examples}")
    oracle = oracle or task_oracle()
    data, test = as_dataset(data), None if test is None else as_dataset(test)
    for each in filter(None, (data, test)):
        each.require_arity(2, "the audit")
    result: AuditResult = {**_audit_file(data, oracle, examples), **assumptions(oracle)}
    if test is not None:
        result["test"] = _audit_file(test, oracle, examples)
        result["leaks"] = _find_leaks(data, test)
        result["baselines"] = baselines(data, test)
    return result


@explains_wrong_arguments
def relabel(data: Source, oracle: Oracle | None = None) -> Dataset:
    """Gives every pair its sound label.

    Args:
        data: Pairs labelled with the seven relations: a data set, a file or a list of files.
        oracle: Gives the lexicon and the assumption on restrictors. By default, those of the built-in tasks.

    Returns:
        The same pairs, in the same order.

    Raises:
        InputError: If the oracle cannot read or decide a pair. No label is guessed.

    Examples:
        >>> from tensornli import parse_tree
        >>> walk, move = parse_tree("( ( all pets ) walk )"), parse_tree("( ( all pets ) move )")
        >>> [example.label for example in relabel(Dataset((Example("#", walk, move),)))]
        ['<']
    """
    data, labels = as_dataset(data), []
    data.require_arity(2, "relabel")
    for graded in _grade_labels(data, oracle or task_oracle()):
        if graded.relation is None:
            raise InputError(f"{data.place(graded.example)}: cannot be relabelled: {graded.reason}")
        labels.append(graded.relation)
    return data.relabel(labels)


def _grade_labels(data: Dataset, oracle: Oracle) -> Iterator[_Graded]:
    for example in data:
        try:
            if example.label not in RELATIONS:
                raise InputError(f"the label {example.label!r} is not one of the seven relations")
            verdict = oracle.decide(example.premise, example.hypothesis)
        except InputError as error:
            yield _Graded(example, "undecided", None, str(error))
        else:
            yield _Graded(example, verdict.grade(example.label), verdict.relation, verdict.reason)


def _audit_file(data: Dataset, oracle: Oracle, examples: int) -> FileAudit:
    by_grade: dict[Grade, list[_Graded]] = {grade: [] for grade in GRADES}
    counts: Counter[tuple[str, Grade]] = Counter()
    for graded in _grade_labels(data, oracle):
        by_grade[graded.grade].append(graded)
        counts[graded.example.label, graded.grade] += 1
    clashes = _find_clashes(data)

    def first_with_grade(grade: Grade) -> list[GradedRow]:
        return [_graded_row(data, each, oracle) for each in by_grade[grade][:examples]]

    def first_clashes(found: list[tuple[Example, Example]]) -> list[list[AuditedRow]]:
        return [[_row(data, first), _row(data, second)] for first, second in found[:examples]]

    return {
        "file": data.name,
        "pairs": len(data),
        "exact": len(by_grade["exact"]),
        "weaker": len(by_grade["weaker"]),
        "false": len(by_grade["false"]),
        "undecided": len(by_grade["undecided"]),
        "by_label": {label: {grade: counts[label, grade] for grade in GRADES} for label in data.labels},
        "duplicates": len(clashes.duplicates),
        "contradictions": len(clashes.contradictions),
        "broken_converses": len(clashes.broken_converses),
        "in_both_orders": clashes.in_both_orders,
        "examples": {
            "weaker": first_with_grade("weaker"),
            "false": first_with_grade("false"),
            "undecided": first_with_grade("undecided"),
            "duplicates": first_clashes(clashes.duplicates),
            "contradictions": first_clashes(clashes.contradictions),
            "broken_converses": first_clashes(clashes.broken_converses),
        },
    }


def _row(data: Dataset, example: Example) -> AuditedRow:
    return {
        "place": data.place(example),
        "label": example.label,
        "premise": str(example.premise),
        "hypothesis": str(example.hypothesis),
    }


def _graded_row(data: Dataset, graded: _Graded, oracle: Oracle) -> GradedRow:
    example = graded.example
    row: GradedRow = {
        **_row(data, example),
        "relation": graded.relation,
        "reason": graded.reason,
        "constant_sides": {},
    }
    if graded.grade == "undecided":
        return row
    verdict = oracle.decide(example.premise, example.hypothesis)
    row["constant_sides"] = verdict.constant_sides
    if graded.grade == "false":
        row["countermodel"] = countermodel(verdict, example.label, oracle)
    return row


def _find_clashes(data: Dataset) -> _Clashes:
    first_rows: dict[tuple[Tree, Tree], dict[str, Example]] = {}  # Of each pair, with each of its labels.
    duplicates = []
    for example in data:
        by_label = first_rows.setdefault((example.premise, example.hypothesis), {})
        if example.label in by_label:
            duplicates.append((by_label[example.label], example))
        else:
            by_label[example.label] = example

    contradictions, broken_converses, in_both_orders = [], [], 0
    has_converses, earlier_pairs = data.labels == RELATIONS, set()
    for (premise, hypothesis), by_label in first_rows.items():
        rows = list(by_label.values())
        if len(rows) > 1:
            contradictions.append((rows[0], rows[1]))
        if has_converses and (hypothesis, premise) in earlier_pairs:
            in_both_orders += 1
            swapped = first_rows[hypothesis, premise].values()
            broken_converses += [(x, y) for x in swapped for y in rows if converse(x.label) != y.label][:1]
        earlier_pairs.add((premise, hypothesis))
    return _Clashes(duplicates, contradictions, broken_converses, in_both_orders)


def _find_leaks(train: Dataset, test: Dataset) -> Leaks:
    pairs = {(e.premise, e.hypothesis) for e in train}
    labelled_pairs = {(e.label, e.premise, e.hypothesis) for e in train}
    leaked = [e for e in test if (e.premise, e.hypothesis) in pairs]
    de_morgan = PROBES["de_morgan"](QUANTIFIERS).pairs
    de_morgan_pairs = {(e.premise, e.hypothesis) for e in (*de_morgan, *to_compquant(de_morgan))}
    return {
        "pairs": len(leaked),
        "pairs_with_another_label": sum(
            (e.label, e.premise, e.hypothesis) not in labelled_pairs for e in leaked
        ),
        "swapped_pairs": sum((e.hypothesis, e.premise) in pairs and e.premise != e.hypothesis for e in test),
        "sentences": len(set(train.sentences) & set(test.sentences)),
        "test_sentences": len(test.sentences),
        "unseen_words": len(set(test.words) - set(train.words)),
        "de_morgan_pairs": len(pairs & de_morgan_pairs),
    }
