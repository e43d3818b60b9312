"""Checking labels against the oracle, rows against each other, and a test set for leaks."""

from collections import Counter
from collections.abc import Sequence

from tqdm import tqdm

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.data.data_lexicon import lexicon_of
from tensornli.data.example_files import Source, as_dataset
from tensornli.data.examples import Dataset, Example
from tensornli.logic.lexicon import task_lexicon
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.relate import assumptions
from tensornli.logic.verdict import Grade
from tensornli.tasks.auditing.best_fit import Fit, find_best_fit
from tensornli.tasks.auditing.clashes import find_clashes, find_leaks
from tensornli.tasks.auditing.grading import Graded, explained_row, grade, written_row
from tensornli.tasks.auditing.results import (
    GRADES,
    AuditedRow,
    AuditResult,
    BestFit,
    FileAudit,
    GradedRow,
    RowGrade,
)
from tensornli.tasks.baselines import baselines


@explains_wrong_arguments
def audit(
    data: Source,
    test: Source | None = None,
    oracle: Oracle | None = None,
    examples: int = 3,
    *,
    best_fit: bool = True,
    rows: bool = False,
    progress: bool = False,
) -> AuditResult:
    """Grades every label against the oracle, and finds rows that repeat or contradict each other.

    Args:
        data: Labelled pairs, as trees or in English: a data set, a file or a list of files.
        test: A test set to audit too. The result then also has what leaks into it, and three baselines.
        oracle: Gives the lexicon and the conventions. By default, those of the built-in tasks.
        examples: How many instances of each fault to give.
        best_fit: Also look for the conventions and the relations between words that explain most labels.
        rows: Also give the grade of every row.
        progress: Show progress on standard error.

    Returns:
        How many labels are `exact`, `weaker`, `false` and `undecided`, how many rows clash, `examples`,
            and the `best_fit`.

    Examples:
        >>> from tensornli import parse_tree
        >>> walk, move = parse_tree("( ( all pets ) walk )"), parse_tree("( ( all pets ) move )")
        >>> result = audit(Dataset((Example("<", walk, move), Example("<", move, walk))))
        >>> result["exact"], result["false"], result["broken_converses"]
        (1, 1, 1)
    """
    if examples < 0:
        raise InputError(f"examples must be 0 or more, not {examples}")
    data, test = as_dataset(data), None if test is None else as_dataset(test)
    for each in filter(None, (data, test)):
        each.require_arity(2, "the audit")
    oracle = _oracle_for(data, oracle)
    graded = _grade_all(data, oracle, progress)
    own = _audit_file(data, graded, oracle, examples, rows)
    is_english = own["languages"]["english"] > own["languages"]["trees"]
    result: AuditResult = {**own, **assumptions(oracle, "english" if is_english else "trees")}
    if best_fit:
        fit = find_best_fit(data, graded, oracle, progress)
        result["best_fit"] = _describe_fit(data, fit, examples)
        for row, regraded in zip(result.get("rows", ()), fit.graded, strict=False):
            row["grade_in_best_fit"] = regraded.grade
    if test is not None:
        result["test"] = _audit_file(test, _grade_all(test, oracle, progress), oracle, examples, rows)
        result["leaks"] = find_leaks(data, test)
        result["baselines"] = baselines(data, test)
    return result


@explains_wrong_arguments
def relabel(data: Source, oracle: Oracle | None = None) -> Dataset:
    """Gives every pair its sound label.

    Args:
        data: Pairs with the seven relations or with three-way labels: a data set, a file or a list of files.
        oracle: Gives the lexicon and the conventions. By default, those of the built-in tasks.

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
    oracle = _oracle_for(data, oracle)
    for example in data:
        graded = grade(example, data, oracle)
        if graded.sound_label is None:
            raise InputError(f"{data.place(example)}: cannot be relabelled: {graded.reason}")
        labels.append(graded.sound_label)
    return data.relabel(labels)


def _oracle_for(data: Dataset, oracle: Oracle | None) -> Oracle:
    """Data that was generated from a lexicon is judged by it, unless the user gives another."""
    oracle = oracle or task_oracle()
    if oracle.lexicon is task_lexicon() and (lexicon := lexicon_of(data)):
        return Oracle(lexicon, conventions=oracle.conventions, english=oracle.english)
    return oracle


def _grade_all(data: Dataset, oracle: Oracle, progress: bool) -> list[Graded]:
    shown = tqdm(data, "grading", unit="pair", disable=None if progress else True, leave=False)
    return [grade(example, data, oracle) for example in shown]


def _audit_file(
    data: Dataset, graded: Sequence[Graded], oracle: Oracle, examples: int, rows: bool
) -> FileAudit:
    counts = Counter((each.example.label, each.grade) for each in graded)
    totals, languages = Counter(each.grade for each in graded), Counter(each.language for each in graded)
    clashes = find_clashes(data)

    def first_clashes(found: list[tuple[Example, Example]]) -> list[list[AuditedRow]]:
        return [[written_row(example, data) for example in clash] for clash in found[:examples]]

    result: FileAudit = {
        "file": data.name,
        "pairs": len(data),
        "exact": totals["exact"],
        "weaker": totals["weaker"],
        "false": totals["false"],
        "undecided": totals["undecided"],
        "by_label": {label: {each: counts[label, each] for each in GRADES} for label in data.labels},
        "duplicates": len(clashes.duplicates),
        "contradictions": len(clashes.contradictions),
        "broken_converses": len(clashes.broken_converses),
        "in_both_orders": clashes.in_both_orders,
        "languages": {"trees": languages["trees"], "english": languages["english"]},
        "examples": {
            "weaker": _first_rows("weaker", graded, data, oracle, examples),
            "false": _first_rows("false", graded, data, oracle, examples),
            "undecided": _first_rows("undecided", graded, data, oracle, examples),
            "duplicates": first_clashes(clashes.duplicates),
            "contradictions": first_clashes(clashes.contradictions),
            "broken_converses": first_clashes(clashes.broken_converses),
        },
    }
    if rows:
        result["rows"] = [_row_grade(each, data) for each in graded]
    return result


def _first_rows(
    wanted: Grade, graded: Sequence[Graded], data: Dataset, oracle: Oracle, count: int
) -> list[GradedRow]:
    found = [each for each in graded if each.grade == wanted]
    return [explained_row(each, data, oracle) for each in found[:count]]


def _row_grade(graded: Graded, data: Dataset) -> RowGrade:
    row = written_row(graded.example, data)
    return {**row, "grade": graded.grade, "sound_label": graded.sound_label, "reason": graded.reason}


def _describe_fit(data: Dataset, fit: Fit, examples: int) -> BestFit:
    totals = Counter(each.grade for each in fit.graded)
    return {
        "exact": totals["exact"],
        "weaker": totals["weaker"],
        "false": totals["false"],
        "undecided": totals["undecided"],
        "assumptions": list(fit.evidence),
        "evidence": {name: tally._asdict() for name, tally in fit.evidence.items()},
        "conventions": fit.oracle.conventions.chosen(),
        "lexicon": list(fit.oracle.lexicon.lines),
        "examples": _first_rows("false", fit.graded, data, fit.oracle, examples),
    }
