"""Rows that repeat or contradict each other, and what a training set gives away about a test set.

Checking labels against the oracle, rows against each other, and a test set for leaks.

The files of an audit: its page, its table of rows, and the lexicon of its best fit.
"""

from __future__ import annotations

import csv
import io
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from tqdm import tqdm

from tensornli.errors import DataWarning, InputError
from tensornli.io.example_files import Source, as_dataset, warnings_about
from tensornli.io.labels import inference_label
from tensornli.io.writing import never_a_formula
from tensornli.logic.conventions import in_words
from tensornli.logic.countermodels import can_draw, draw_world
from tensornli.logic.lexicon import LEXICON_FILE, lexicon_of, task_lexicon
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.relate import assumptions
from tensornli.logic.relations import Grade, converse
from tensornli.probes.probe import tree_probe
from tensornli.tasks.baselines import baselines
from tensornli.tasks.best_fit import Fit, find_best_fit
from tensornli.tasks.grading import (
    GRADES,
    AuditedRow,
    AuditResult,
    BestFit,
    FileAudit,
    Graded,
    GradedRow,
    Grader,
    Leaks,
    RowGrade,
)
from tensornli.tasks.languages import QUANTIFIERS, to_compquant
from tensornli.trees.examples import GIVEN, NON_ENTAILMENT, RELATIONS, Dataset, Example
from tensornli.trees.tree import Tree


class Clashes(NamedTuple):
    """The rows that clash, two at a time, and the number of pairs given in both orders."""

    duplicates: list[tuple[Example, Example]]
    contradictions: list[tuple[Example, Example]]
    broken_converses: list[tuple[Example, Example]]
    in_both_orders: int


def find_clashes(data: Dataset) -> Clashes:
    """Compares the rows of one data set with each other."""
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
    return Clashes(duplicates, contradictions, broken_converses, in_both_orders)


def find_leaks(train: Dataset, test: Dataset) -> Leaks:
    """Counts what the two sets share."""
    pairs = {(e.premise, e.hypothesis) for e in train}
    labelled_pairs = {(e.label, e.premise, e.hypothesis) for e in train}
    leaked = [e for e in test if (e.premise, e.hypothesis) in pairs]
    de_morgan = tree_probe("de_morgan", QUANTIFIERS).examples()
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
        oracle: Gives the lexicon and the conventions. By default, English has no lexicon.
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
    oracle, notes = _oracle_for(data, oracle)
    grader = Grader(data, oracle, test.labels if test else ())
    of_test = Grader(test, oracle, data.labels) if test else None
    notes += _note_two_labels(grader)
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)
    graded = _grade_all(grader, oracle, progress)
    result: AuditResult = {
        **_audit_file(grader, graded, oracle, examples, rows),
        **assumptions(oracle, grader.language),
        "warnings": [*warnings_about(data), *(warnings_about(test) if test else ()), *notes],
    }
    if best_fit:
        fit = find_best_fit(grader, graded, oracle, progress)
        result["best_fit"] = _describe_fit(grader, fit, examples)
        for row, regraded in zip(result.get("rows", ()), fit.graded, strict=False):
            row["grade_in_best_fit"] = regraded.grade
    if test and of_test:
        result["test"] = _audit_file(of_test, _grade_all(of_test, oracle, progress), oracle, examples, rows)
        result["leaks"] = find_leaks(data, test)
        result["baselines"] = baselines(data, test)
    return result


def relabel(data: Source, oracle: Oracle | None = None) -> Dataset:
    """Gives every pair its sound label.

    Args:
        data: Pairs with the seven relations or with three-way labels: a data set, a file or a list of files.
        oracle: Gives the lexicon and the conventions. By default, English has no lexicon.

    Returns:
        The same pairs, in the same order.

    Raises:
        InputError: If the oracle cannot read or decide a pair, or if a label may be right by the meaning
            of words that no lexicon has. No label is guessed.

    Examples:
        >>> from tensornli import parse_tree
        >>> walk, move = parse_tree("( ( all pets ) walk )"), parse_tree("( ( all pets ) move )")
        >>> [example.label for example in relabel(Dataset((Example("#", walk, move),)))]
        ['<']
    """
    data, labels = as_dataset(data), []
    data.require_arity(2, "relabel")
    oracle, notes = _oracle_for(data, oracle)
    grader = Grader(data, oracle)
    for note in (*notes, *_note_two_labels(grader)):
        warnings.warn(note, DataWarning, stacklevel=3)
    for example in data:
        graded = grader.grade(example, oracle, explain=grader.language == "english")
        if graded.sound_label is None:
            raise InputError(f"{data.place(example)}: cannot be relabelled: {graded.reason}")
        if graded.needs:
            raise InputError(
                f"{data.place(example)}: cannot be relabelled: {graded.reason}; give a --lexicon that "
                "has these words, with or without that relation"
            )
        labels.append(graded.sound_label)
    return data.relabel(labels)


def _oracle_for(data: Dataset, oracle: Oracle | None) -> tuple[Oracle, list[str]]:
    """Data that was generated from a lexicon is judged by it, unless the user gives another.

    Such data has trees. Plain sentences beside a `task.lexicon` have nothing to do with it.
    """
    oracle = oracle or task_oracle()
    if oracle.lexicon is not task_lexicon() or data.trees != GIVEN or not (lexicon := lexicon_of(data)):
        return oracle, []
    notes = [] if data.lexicon else [f"{data.name}: is judged by the {LEXICON_FILE} beside it"]
    return Oracle(lexicon, conventions=oracle.conventions, english=oracle.english), notes


def _note_two_labels(grader: Grader) -> list[str]:
    merged = [x for x, meaning in grader.meanings.items() if meaning == NON_ENTAILMENT != inference_label(x)]
    note = "{}: has only two labels, so it is graded as two-way: {!r} stands for any non-entailment"
    return [note.format(grader.data.name, label) for label in merged]


def _grade_all(grader: Grader, oracle: Oracle, progress: bool) -> list[Graded]:
    shown = tqdm(grader.data, "grading", unit="pair", disable=None if progress else True, leave=False)
    return [grader.grade(example, oracle, explain=True) for example in shown]


def _audit_file(
    grader: Grader, graded: Sequence[Graded], oracle: Oracle, examples: int, rows: bool
) -> FileAudit:
    data, totals = grader.data, Counter(each.grade for each in graded)
    counts = Counter((each.example.label, each.grade) for each in graded)

    def first_rows(grade: Grade, for_words: bool = False) -> list[GradedRow]:
        found = [each for each in graded if each.grade == grade and bool(each.needs) == for_words]
        return [grader.explained_row(each, oracle) for each in found[:examples]]

    clashes = find_clashes(data)

    def first_clashes(found: list[tuple[Example, Example]]) -> list[list[AuditedRow]]:
        return [[grader.written_row(example) for example in clash] for clash in found[:examples]]

    result: FileAudit = {
        "file": data.name,
        "pairs": len(data),
        "exact": totals["exact"],
        "weaker": totals["weaker"],
        "false": totals["false"],
        "undecided": totals["undecided"],
        "word_knowledge": sum(bool(each.needs) for each in graded),
        "by_label": {label: {each: counts[label, each] for each in GRADES} for label in data.labels},
        "duplicates": len(clashes.duplicates),
        "contradictions": len(clashes.contradictions),
        "broken_converses": len(clashes.broken_converses),
        "in_both_orders": clashes.in_both_orders,
        "languages": {each: len(data) * (each == grader.language) for each in ("trees", "english")},
        "examples": {
            "weaker": first_rows("weaker"),
            "false": first_rows("false"),
            "word_knowledge": first_rows("false", for_words=True),
            "undecided": first_rows("undecided"),
            "duplicates": first_clashes(clashes.duplicates),
            "contradictions": first_clashes(clashes.contradictions),
            "broken_converses": first_clashes(clashes.broken_converses),
        },
    }
    if rows:
        result["rows"] = [_row_grade(each, grader) for each in graded]
    return result


def _row_grade(graded: Graded, grader: Grader) -> RowGrade:
    row = grader.written_row(graded.example)
    return {**row, "grade": graded.grade, "sound_label": graded.sound_label, "reason": graded.reason}


def _describe_fit(grader: Grader, fit: Fit, examples: int) -> BestFit:
    still_false = [each for each in fit.graded if each.grade == "false"]
    totals = Counter(each.grade for each in fit.graded)
    return {
        "exact": totals["exact"],
        "weaker": totals["weaker"],
        "false": totals["false"],
        "undecided": totals["undecided"],
        "assumptions": list(fit.evidence),
        "evidence": {name: tally._asdict() for name, tally in fit.evidence.items()},
        "conventions": fit.oracle.conventions.chosen(),
        "lexicon": list(fit.lexicon.lines),
        "examples": [grader.explained_row(each, fit.oracle) for each in still_false[:examples]],
    }


PAGE, ROWS = "audit.html", "audit_rows.csv"
EXAMPLES_ON_THE_PAGE = 20  # Of each fault.

_COLUMNS = ("place", "label", "sound_label", "grade", "grade_in_best_fit", "reason", "premise", "hypothesis")


def report_files(result: AuditResult, folder: Path) -> dict[Path, bytes]:
    """Makes the page and the table of an audit that has its `rows`."""
    audits: list[FileAudit] = [result, *([result["test"]] if "test" in result else [])]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = templates.get_template("page.html").render(
        result=result,
        audits=audits,
        grades=GRADES,
        conventions=in_words(result["conventions"]),
        drawing=lambda found: draw_world(found).svg if can_draw(found) else "",
    )
    table = io.StringIO()
    writer = csv.DictWriter(table, _COLUMNS)
    writer.writeheader()
    for row in (row for each in audits for row in each["rows"]):
        writer.writerow({column: never_a_formula(cell) for column, cell in row.items()})
    return {folder / PAGE: page.encode(errors="backslashreplace"), folder / ROWS: table.getvalue().encode()}


def lexicon_file(fit: BestFit) -> bytes:
    """Writes the best fit's lexicon, with the evidence for each new relation beside it."""
    flags = " ".join(f"--{name}={value}" for name, value in fit["conventions"].items())
    lines = ["% The relations with a count were fitted to the labels. Check them before you rely on them."]
    lines += [f"% The fit also needs: {flags}"] if flags else []
    for line in fit["lexicon"]:
        found = fit["evidence"].get(line)
        lines.append(f"{line}  % mended {found['mended']}, broke {found['broke']}" if found else line)
    return "".join(line + "\n" for line in lines).encode()
