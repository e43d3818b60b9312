"""The command that writes a task's files: `generate`. It never loads JAX.

The command `audit`. It never loads JAX.
"""

import contextlib
import hashlib
import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, TypedDict, cast

from tensornli.cli import command
from tensornli.cli.command import Command, Flag, files
from tensornli.cli.relate import show_constant_sides, show_countermodel
from tensornli.cli.text import baselines, percent, table
from tensornli.errors import InputError, plural
from tensornli.io.example_files import format_english_pairs, format_pairs, read_pairs
from tensornli.io.text import read_bytes
from tensornli.io.writing import (
    Written,
    check_outputs,
    protecting,
    require_new,
    require_replaceable,
    reserving,
    write_outputs,
)
from tensornli.logic.conventions import in_words
from tensornli.logic.lexicon import LEXICON_FILE, Lexicon, lexicon_of, read_lexicon
from tensornli.tasks import audit as audit_files
from tensornli.tasks.audit import audit, relabel
from tensornli.tasks.fragments import CONSTRUCTIONS
from tensornli.tasks.generate import all_tasks, find_task, generate, sampling_options, task_name
from tensornli.tasks.grading import GRADES, AuditedRow, AuditResult, BestFit, FileAudit, GradedRow
from tensornli.tasks.task import Task
from tensornli.trees.examples import Dataset


class GenerateResult(TypedDict):
    """The number of pairs in each data set, their labelling, and the file of each.

    A task with further sets has a further count under the name of each, such as `underivable`.
    """

    train: int
    test: int
    labelling: str
    files: dict[str, str]


def _generate(given: SimpleNamespace) -> GenerateResult:
    # Jobs that start together may each ask for the same files, so they take turns.
    with reserving(Path(given.out) / "train.tsv", wait=True):
        return _write_task(given)


def _write_task(given: SimpleNamespace) -> GenerateResult:
    lexicon = read_lexicon(given.lexicon, given.encoding) if given.lexicon else None
    task, folder = find_task(task_name(given.task, bool(lexicon)), given.pairs), Path(given.out)
    sampling_options(task, given.task, hold_out=given.hold_out, size=given.size, balance=given.balance)
    is_there = given.lexicon and Path(given.lexicon).resolve() == (folder / LEXICON_FILE).resolve()
    earlier, request = Written(folder / "train.tsv"), _request(given, lexicon)
    # The same command again gives the same files. Anything else is refused now, and not after the work.
    repeated = earlier.unchanged() if earlier.request == request else []
    has_lexicon = (task.is_fragment or given.task == "english") and not is_there
    for name in ["train.tsv", "test.tsv", *task.extra_files, *[LEXICON_FILE] * has_lexicon]:
        require_replaceable(folder / name)
        require_new(folder / name, given.overwrite or folder / name in repeated)

    sets = generate(
        given.task,
        given.seed,
        labels=given.labels,
        pairs=given.pairs,
        compquant=given.compquant,
        hold_out=given.hold_out,
        size=given.size,
        balance=given.balance,
        lexicon=lexicon,
        constructions=given.constructions,
        depth=given.depth,
        determiners=given.determiners,
        english=given.english,
        progress=not given.quiet,
        change=given.change,
    )
    paths = {name: folder / f"{name}.tsv" for name in sets}
    written = format_english_pairs if given.english or given.task == "english" else format_pairs
    contents = {paths[name]: written(data) for name, data in sets.items()}
    if sets["train"].lexicon and not is_there:
        contents[folder / LEXICON_FILE] = "".join(line + "\n" for line in sets["train"].lexicon).encode()
    contents |= {folder / name: text_of(sets).encode() for name, text_of in task.extra_files.items()}
    earlier.write(contents, given.overwrite, request)
    result = {
        **{name: len(data) for name, data in sets.items()},
        "labelling": given.labels or task.labellings[0],
        "files": {name: str(path) for name, path in paths.items()},
    }
    return cast(GenerateResult, result)  # The task chooses the keys of the counts.


def _request(given: SimpleNamespace, lexicon: Lexicon | None) -> str:
    """Hashes all that decides the files."""
    chosen = {name: x for name, x in vars(given).items() if name not in ("out", "overwrite", "quiet", "json")}
    return hashlib.sha256(ascii(chosen | {"lexicon": lexicon and lexicon.lines}).encode()).hexdigest()


def _show_generate(result: GenerateResult) -> str:
    counts: Mapping[str, Any] = result
    return "\n".join(
        f"{path}: {plural(counts[name], 'pair')}, {result['labelling']} labels"
        for name, path in result["files"].items()
    )


def _task_flags(tasks: Mapping[str, Task]) -> list[Flag]:
    """Makes the flags whose help follows from what the tasks declare."""
    forms = dict(tasks)
    forms |= {f"{name} --pairs=all": task.all_pairs for name, task in tasks.items() if task.all_pairs}

    def tasks_with(declared: Callable[[Task], object]) -> str:
        return ", ".join(name for name, task in tasks.items() if declared(task))

    def defaults(option: str) -> str:
        names_by_default: dict[str, list[str]] = {}
        for name, task in forms.items():
            if (default := task.defaults.get(option)) is not None:
                shown = default if isinstance(default, str) else f"{round(default, 2):,}"
                names_by_default.setdefault(shown, []).append(name)
        groups = (f"{default} for {', '.join(names)}" for default, names in names_by_default.items())
        return f"Default: {'; '.join(groups)}."

    published = tasks_with(lambda task: task.labellings[0] == "published")
    with_all_pairs = tasks_with(lambda task: task.all_pairs)
    rules = ["sentences", "word:WORD@POSITION", "together:WORD,WORD", "determiners:FIRST,SECOND", "depth:N"]
    rules += [f"{rule} (for {name})" for name, task in tasks.items() for rule in task.hold_out_rules]
    return [
        Flag("task", str, f"One of: {', '.join(tasks)}.", "quantifiers"),
        Flag("labels", str, f"sound, or published: the default for the published pairs of {published}."),
        Flag(
            "pairs", str, f"For {with_all_pairs}: published, or all for a sample of all pairs.", "published"
        ),
        Flag(
            "change",
            str,
            f"Alter the training pairs of quantifiers: {', '.join(tasks['quantifiers'].changes)}.",
        ),
        Flag("size", int, f"The training pairs of a sampled task. {defaults('size')}"),
        Flag("balance", float, f"The share of # in a sampled task. {defaults('balance')}"),
        Flag(
            "hold_out",
            str,
            f"What goes to the test set: {', '.join(rules)}. "
            f"A POSITION is premise, hypothesis, negated, subject or predicate. {defaults('hold_out')}",
            hint="RULE",
        ),
    ]


GENERATE = Command(
    "generate",
    "Write a task's train.tsv and test.tsv.",
    "tensornli generate --task=quantifiers --out=data",
    _generate,
    _show_generate,
    [
        Flag("out", str, "The folder to write to.", hint="DIR", required=True),
        *_task_flags(all_tasks()),
        Flag(
            "lexicon",
            str,
            "Make a task from your own words. It and modifiers take the next four.",
            hint="FILE",
        ),
        Flag("constructions", str, f"Some of {', '.join(CONSTRUCTIONS)}. Default: all.", hint="NAMES"),
        Flag("depth", int, "How deeply relative clauses are nested. Default: 1."),
        Flag("determiners", str, "The lexicon's determiners to use, if not all.", hint="NAMES"),
        Flag("english", bool, "Write English sentences beside their parses, with three-way labels.", False),
        command.ENCODING,
        command.QUIET,
        command.SEED,
        command.COMPQUANT,
        command.OVERWRITE,
    ],
)


_EXAMPLES = 2  # Of each fault.
_LONGEST_SENTENCE = 200  # In characters. A longer one is cut short.
_FAULTS: dict[Literal["false", "word_knowledge", "weaker", "undecided"], str] = {
    "false": "false",
    "word_knowledge": "false only for want of word knowledge",
    "weaker": "weaker",
    "undecided": "undecided",
}
_CLASHES: dict[Literal["duplicates", "contradictions", "broken_converses"], str] = {
    "duplicates": "duplicate rows",
    "contradictions": "pairs with two labels",
    "broken_converses": "broken converses",
}
_LEAKS = {
    "pairs": "test pairs also in training",
    "pairs_with_another_label": "  of those, with another label",
    "swapped_pairs": "test pairs in training, swapped",
    "sentences": "test sentences also in training",
    "test_sentences": "  out of",
    "unseen_words": "test words not in training",
    "de_morgan_pairs": "De Morgan pairs in training",
}


class AuditCommandResult(AuditResult):
    """An audit, with the files that `--relabel`, `--out` and `--write_lexicon` wrote, if any."""

    relabelled: str | None
    report: str | None
    written_lexicon: str | None


def _audit(given: SimpleNamespace) -> AuditCommandResult:
    oracle = command.oracle(given)
    data, *test = [read_pairs(*files(each), **command.options(given)) for each in given.arguments]
    if given.relabel and test:
        raise InputError("--relabel writes one file; audit the training and the test file apart")
    if given.write_lexicon and not given.best_fit:
        raise InputError("--write_lexicon writes the best fit, so it cannot go with --nobest_fit")
    page = Path(given.out, audit_files.PAGE) if given.out else None
    examples = max(given.examples, audit_files.EXAMPLES_ON_THE_PAGE) if page else given.examples
    with contextlib.ExitStack() as held:
        if not given.lexicon and data.files and lexicon_of(data):
            held.enter_context(protecting([Path(data.files[0]).with_name(LEXICON_FILE)]))
        outputs = [
            *filter(
                None, (given.relabel, given.write_lexicon, page, page and page.with_name(audit_files.ROWS))
            )
        ]
        if len(set(map(os.path.realpath, outputs))) < len(outputs):
            raise InputError("two of --relabel, --write_lexicon and the files of --out have one name")
        for path in outputs:
            held.enter_context(reserving(path))
        _check_before_the_work(given, data, page)
        contents = {Path(given.relabel): format_pairs(relabel(data, oracle))} if given.relabel else {}
        check_outputs(contents, given.overwrite)
        options = {"best_fit": given.best_fit, "rows": bool(page), "progress": not given.quiet}
        result = audit(data, test[0] if test else None, oracle, examples, **options)
        if given.write_lexicon:
            contents[Path(given.write_lexicon)] = audit_files.lexicon_file(result["best_fit"])
        if page:
            Written(page).write(audit_files.report_files(result, page.parent), given.overwrite)
        write_outputs(contents, given.overwrite)
    return {
        **result,
        "relabelled": given.relabel,
        "report": str(page) if page else None,
        "written_lexicon": given.write_lexicon,
    }


def _check_before_the_work(given: SimpleNamespace, data: Dataset, page: Path | None) -> None:
    """Refuses the outputs that are in the way. A file of the same pairs may turn out to be the same file."""

    def without_labels(content: bytes) -> list[bytes]:
        return [line.partition(b"\t")[2] for line in content.splitlines()]

    if given.write_lexicon:
        require_new(given.write_lexicon, given.overwrite)
    if given.relabel and Path(given.relabel).exists():
        has_the_pairs = without_labels(read_bytes(given.relabel)) == without_labels(format_pairs(data))
        require_new(given.relabel, given.overwrite or has_the_pairs)
    if page:
        Written(page).check(given.overwrite, [page.with_name(audit_files.ROWS)])


def _show_audit(result: AuditCommandResult) -> str:
    shown = _EXAMPLES if result["report"] else None  # The page has the others.
    parts = [_show_file_audit(result, shown)]
    if "best_fit" in result and result["exact"] < result["pairs"]:
        parts.append(_show_best_fit(result["best_fit"], result["pairs"]))
    if "test" in result:
        leaks = [(_LEAKS[key], f"{count:,}") for key, count in result["leaks"].items()]
        parts += [
            _show_file_audit(result["test"], shown),
            table(["leak", "count"], leaks),
            baselines(result["baselines"], "test accuracy %", digits=1),
        ]
    parts.append(f"Judged with {result['lexicon']}, where {in_words(result['conventions'])}.")
    if result["relabelled"]:
        parts.append(f"Wrote the pairs with sound labels to {shlex.quote(result['relabelled'])}.")
    if result["written_lexicon"]:
        parts.append(f"Wrote the best fit's lexicon to {shlex.quote(result['written_lexicon'])}.")
    if result["report"]:
        parts.append(f"Wrote {shlex.quote(result['report'])}, and {audit_files.ROWS} beside it.")
    return "\n\n".join(parts)


def _show_best_fit(fit: BestFit, pairs: int) -> str:
    if not fit["assumptions"]:
        return (
            "Best fit: no other convention, and no relation between two words, explains these labels better."
        )
    counts = ", ".join(f"{fit[grade]:,} {grade} ({percent(fit[grade] / pairs, 1)}%)" for grade in GRADES)
    rows = [(name, f"{each['mended']:,}", f"{each['broke']:,}") for name, each in fit["evidence"].items()]
    return f"Best fit: {counts}\n{table(['assuming', 'mended', 'broke'], rows)}"


def _show_file_audit(result: FileAudit, examples: int | None) -> str:
    rows = [
        [label, *(f"{counts[grade]:,}" for grade in GRADES)] for label, counts in result["by_label"].items()
    ]
    rows.append(["all", *(f"{result[grade]:,}" for grade in GRADES)])
    rows.append(["%", *(percent(result[grade] / result["pairs"], 1) for grade in GRADES)])
    clashes = ", ".join(f"{result[kind]:,} {name}" for kind, name in _CLASHES.items())
    parts = [
        f"{result['file']}: {plural(result['pairs'], 'pair')}",
        table(["label", *GRADES], rows),
        f"{clashes} (of {plural(result['in_both_orders'], 'pair')} given in both orders)",
    ]
    if for_words := result["word_knowledge"]:
        parts.append(
            f"Of the false labels, {for_words:,} would hold if certain words were related, and "
            f"{result['false'] - for_words:,} are false by logic."
        )
    for fault, name in _FAULTS.items():
        parts += [f"{name}: {_show_graded_row(row)}" for row in result["examples"][fault][:examples]]
    for kind, name in _CLASHES.items():
        parts += [
            "\n  ".join([f"{name}:", *map(_show_row, pair)]) for pair in result["examples"][kind][:examples]
        ]
    return "\n\n".join(parts)


def _show_graded_row(row: GradedRow) -> str:
    reason = f": {row['reason']}" if row["reason"] else ""
    lines = [f"The file says {row['label']}. The oracle finds {row['relation'] or 'no label'}{reason}."]
    if row["rests_on"] and "given: " not in reason:
        lines.append(f"That rests on: {' '.join(row['rests_on'])}")
    if found := row.get("countermodel"):
        lines.append(f"Against the file's label, {show_countermodel(found)}")
    return "\n  ".join([_show_row(row), *show_constant_sides(row["constant_sides"]), *lines])


def _show_row(row: AuditedRow) -> str:
    return f"{row['place']}: {_shorten(row['premise'])}  {row['label']}  {_shorten(row['hypothesis'])}"


def _shorten(sentence: str) -> str:
    return sentence if len(sentence) < _LONGEST_SENTENCE else f"{sentence[:_LONGEST_SENTENCE]} ..."


AUDIT = Command(
    "audit",
    "Check a file's labels against the oracle and, given a test file, look for leaks.",
    "tensornli audit data/train.tsv data/test.tsv (several files go between commas)",
    _audit,
    _show_audit,
    [
        Flag("relabel", str, "Write FILE's pairs here, with sound labels.", hint="FILE", is_output=True),
        Flag("out", str, "Write a page here, and a table with the grade of every row.", hint="DIR"),
        Flag("best_fit", bool, "Look for the conventions and relations that explain most labels.", True),
        Flag("write_lexicon", str, "Write the best fit's relations here.", hint="FILE", is_output=True),
        Flag("examples", int, "How many instances of each fault to show. A page has 20 or more.", _EXAMPLES),
        *command.ORACLE,
        *command.CONVENTIONS,
        command.QUIET,
        command.OVERWRITE,
        *command.READING,
    ],
    ["FILE", "[TEST]"],
)
