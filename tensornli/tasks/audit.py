"""The audit: labels against the oracle, rows against each other, and a test set against the training set."""

import csv
import io
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import NotRequired, TypedDict

from tqdm import tqdm

from tensornli.errors import DataWarning, InputError
from tensornli.io.example_files import Source, as_dataset, warnings_about
from tensornli.io.jobs import job
from tensornli.io.labels import inference_label
from tensornli.io.writing import never_a_formula
from tensornli.logic.conventions import in_words
from tensornli.logic.lexicon import LEXICON_FILE, lexicon_of, task_lexicon
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.relate import Assumptions, Language, argument_in_words, assumptions
from tensornli.logic.relations import Grade, converse
from tensornli.logic.worlds import can_draw, draw_world
from tensornli.tasks import grading
from tensornli.tasks.baselines import Baselines, baselines
from tensornli.tasks.grading import AuditedRow, BestFit, GradeCounts, Graded, GradedRow, Grader, count_grades
from tensornli.tasks.languages import QUANTIFIERS, to_compquant
from tensornli.tasks.tree_laws import de_morgan
from tensornli.trees.examples import GIVEN, NON_ENTAILMENT, RELATIONS, Dataset, Example
from tensornli.trees.tree import Tree

PAGE_FILE, ROWS_FILE = "audit.html", "audit_rows.csv"
_COLUMNS = ("place", "label", "sound_label", "grade", "grade_in_best_fit", "reason", "premise", "hypothesis")

Clashes = list[tuple[Example, Example]]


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
    """A row with its grade. `sound_label` and `reason` are the `relation` and `reason` of a `GradedRow`."""

    grade: Grade
    sound_label: str | None
    reason: str
    grade_in_best_fit: NotRequired[Grade]


class FileAudit(GradeCounts):
    """The audit of one data set.

    Attributes:
        word_knowledge: How many of the false labels a relation between their words would make exact.
        inconsistent: How many of the undecided pairs have premises that cannot all be true.
        duplicates: How many rows repeat an earlier one.
        contradictions: How many pairs have two labels.
        broken_converses: How many of the pairs that are `in_both_orders` have labels that are not converses.
        language: Whether the rows were read as `trees` or as `english`.
        rows: Every row with its grade, if that was asked for.
    """

    file: str
    pairs: int
    word_knowledge: int
    inconsistent: int
    by_label: dict[str, GradeCounts]
    duplicates: int
    contradictions: int
    broken_converses: int
    in_both_orders: int
    language: Language
    examples: FaultExamples
    rows: NotRequired[list[RowGrade]]


class Leaks(TypedDict):
    """What the training set gives away.

    Attributes:
        pairs: How many test pairs are also in training.
        pairs_with_another_label: How many of those have another label there.
        swapped_pairs: How many test pairs are in training with their sides swapped.
        sentences: How many of the distinct `test_sentences` are also in training.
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
    """What `audit` finds. `test`, `leaks` and `baselines` are there if it was given a test set.

    Attributes:
        warnings: What was assumed about the files, and which rows were left out.
        best_fit: The assumptions that explain the most labels of `data`, unless they were not asked for.
    """

    warnings: list[str]
    best_fit: NotRequired[BestFit]
    test: NotRequired[FileAudit]
    leaks: NotRequired[Leaks]
    baselines: NotRequired[Baselines]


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
        oracle: Has the lexicon and the conventions. By default, English has no lexicon.
        examples: How many instances of each fault to return.
        best_fit: Also look for the conventions and the relations between words that explain most labels.
        rows: Also return the grade of every row.

    Returns:
        How many labels are `exact`, `weaker`, `false` and `undecided`, how many rows clash, and examples.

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
    grader, notes = _prepare(data, oracle, test.labels if test else ())
    test_grader = Grader(test, grader.oracle, data.labels) if test else None
    with _job("audit", grader, test and test.digest(), best_fit):
        graded = _grade_all(grader, progress)
        result: AuditResult = {
            **_audit_file(grader, graded, examples, rows),
            **assumptions(grader.oracle, grader.language),
            "warnings": [*warnings_about(data), *(warnings_about(test) if test else ()), *notes],
        }
        if best_fit:
            search = grading.FitSearch(grader, graded)
            result["best_fit"] = search.run(examples, progress)
            for row, regraded in zip(result.get("rows", ()), search.graded, strict=False):
                row["grade_in_best_fit"] = regraded.grade
        if test and test_grader:
            result["test"] = _audit_file(test_grader, _grade_all(test_grader, progress), examples, rows)
            result["leaks"], result["baselines"] = _find_leaks(data, test), baselines(data, test)
    return result


def relabel(data: Source, oracle: Oracle | None = None) -> Dataset:
    """Returns the same pairs in the same order, with sound labels. The arguments are as for `audit`.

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
    grader, _ = _prepare(data, oracle)
    with _job("relabel", grader):
        for graded in grader.grade_all(range(len(data)), explain=["false"]):
            if graded.sound_label is None or graded.needs_word_knowledge:
                advice = "; give a --lexicon that has these words, with or without that relation"
                cause = graded.reason + (advice if graded.needs_word_knowledge else "")
                raise InputError(f"{data.place(graded.example)}: cannot be relabelled: {cause}")
            labels.append(graded.sound_label)
    return data.relabel(labels)


def _prepare(
    data: Dataset, oracle: Oracle | None, other_labels: Sequence[str] = ()
) -> tuple[Grader, list[str]]:
    """Chooses how to read and judge the data, and warns of what that assumes.

    Data that was generated from a lexicon is judged by it, unless the user gives another. Such data has
    trees, so plain sentences have nothing to do with a `task.lexicon` beside them.
    """
    oracle, notes = oracle or task_oracle(), []
    if oracle.lexicon is task_lexicon() and data.trees == GIVEN and (lexicon := lexicon_of(data)):
        oracle = Oracle(lexicon, conventions=oracle.conventions, english=oracle.english)
        if not data.lexicon:
            notes.append(f"{data.name}: is judged by the {LEXICON_FILE} beside it")
    grader = Grader(data, oracle, other_labels)
    for label, meaning in grader.meanings.items():
        if meaning == NON_ENTAILMENT != inference_label(label):
            two_way = f"it is graded as two-way: {label!r} stands for any non-entailment"
            notes.append(f"{data.name}: has only two labels, so {two_way}")
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)
    return grader, notes


def _job(name: str, grader: Grader, *options: object) -> AbstractContextManager[None]:
    data, oracle = grader.data, grader.oracle
    reading = data.trees, grader.language, sorted(grader.meanings.items())
    return job(name, data.digest(), reading, oracle.lexicon.content, oracle.conventions, options)


def _grade_all(grader: Grader, progress: bool) -> list[Graded]:
    size, hidden = len(grader.data), None if progress else True
    graded = grader.grade_all(range(size), explain=["weaker", "false"])
    return list(tqdm(graded, "grading", size, unit="pair", disable=hidden, leave=False))


def _audit_file(grader: Grader, graded: Sequence[Graded], examples: int, rows: bool) -> FileAudit:
    def first_rows(grade: Grade, for_words: bool = False) -> list[GradedRow]:
        found = [each for each in graded if each.grade == grade and each.needs_word_knowledge == for_words]
        return list(map(grader.explained_row, found[:examples]))

    def first_clashes(clashes: Clashes) -> list[list[AuditedRow]]:
        return [list(map(grader.written_row, clash)) for clash in clashes[:examples]]

    data = grader.data
    by_label: dict[str, list[Graded]] = {label: [] for label in data.labels}
    for each in graded:
        by_label[each.example.label].append(each)
    duplicates, contradictions, broken_converses, in_both_orders = _find_clashes(data)
    result: FileAudit = {
        "file": data.name,
        "pairs": len(data),
        **count_grades(graded),
        "word_knowledge": sum(each.needs_word_knowledge for each in graded),
        "inconsistent": sum(each.is_inconsistent for each in graded),
        "by_label": {label: count_grades(found) for label, found in by_label.items()},
        "duplicates": len(duplicates),
        "contradictions": len(contradictions),
        "broken_converses": len(broken_converses),
        "in_both_orders": in_both_orders,
        "language": grader.language,
        "examples": {
            "weaker": first_rows("weaker"),
            "false": first_rows("false"),
            "word_knowledge": first_rows("false", for_words=True),
            "undecided": first_rows("undecided"),
            "duplicates": first_clashes(duplicates),
            "contradictions": first_clashes(contradictions),
            "broken_converses": first_clashes(broken_converses),
        },
    }
    if rows:
        result["rows"] = []
        for example, grade, sound_label, reason, *_ in graded:
            row = grader.written_row(example)
            result["rows"].append({**row, "grade": grade, "sound_label": sound_label, "reason": reason})
    return result


def _find_clashes(data: Dataset) -> tuple[Clashes, Clashes, Clashes, int]:
    """Finds the duplicates, the contradictions, the broken converses, and how many pairs have both orders."""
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
    return duplicates, contradictions, broken_converses, in_both_orders


def _find_leaks(train: Dataset, test: Dataset) -> Leaks:
    pairs = {e.sentences for e in train}
    labelled_pairs = {(e.label, e.sentences) for e in train}
    leaked = [e for e in test if e.sentences in pairs]
    return {
        "pairs": len(leaked),
        "pairs_with_another_label": sum((e.label, e.sentences) not in labelled_pairs for e in leaked),
        "swapped_pairs": sum((e.hypothesis, e.premise) in pairs and e.premise != e.hypothesis for e in test),
        "sentences": len(set(train.sentences) & set(test.sentences)),
        "test_sentences": len(test.sentences),
        "unseen_words": len(set(test.words) - set(train.words)),
        "de_morgan_pairs": len(pairs & _de_morgan_pairs()),
    }


@cache
def _de_morgan_pairs() -> set[tuple[Tree, ...]]:
    data = Dataset(tuple(example for _, example in de_morgan(QUANTIFIERS).law))
    return {example.sentences for example in (*data, *to_compquant(data))}


def report_files(result: AuditResult, folder: Path) -> dict[Path, bytes]:
    """Makes the page and the table of an audit that has its `rows`."""
    import jinja2  # `--help` loads this module, and must be quick.

    audits: list[FileAudit] = [result, *([result["test"]] if "test" in result else [])]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = templates.get_template("page.html").render(
        result=result,
        audits=audits,
        grades=grading.GRADES,
        conventions=in_words(result["conventions"]),
        unstated_assumptions=grading.unstated_assumptions,
        argument_in_words=argument_in_words,
        drawing=lambda found: draw_world(found).svg if can_draw(found) else "",
    )
    table = io.StringIO()
    writer = csv.DictWriter(table, _COLUMNS)
    writer.writeheader()
    for row in (row for each in audits for row in each["rows"]):
        writer.writerow({column: never_a_formula(cell) for column, cell in row.items()})
    return {
        folder / PAGE_FILE: page.encode(errors="backslashreplace"),
        folder / ROWS_FILE: table.getvalue().encode(),
    }
