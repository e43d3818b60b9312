"""The commands `generate` and `audit`. Neither loads JAX."""

import contextlib
import hashlib
import os
import shlex
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

from tensornli.cli import command
from tensornli.cli.command import Command, Flag, files
from tensornli.cli.relate import show_argument, show_constant_sides, show_countermodel
from tensornli.cli.text import baselines, percent, table
from tensornli.errors import InputError, plural
from tensornli.io import writing
from tensornli.io.example_files import format_english_pairs, format_pairs, read_pairs
from tensornli.io.text import read_bytes
from tensornli.logic.conventions import in_words
from tensornli.logic.lexicon import LEXICON_FILE, lexicon_of, read_lexicon
from tensornli.tasks.audit import PAGE_FILE, ROWS_FILE, AuditResult, FileAudit, audit, relabel, report_files
from tensornli.tasks.fragments import CONSTRUCTIONS
from tensornli.tasks.generate import DEFAULT_TASK, TASKS, find_task, generate
from tensornli.tasks.grading import GRADES, AuditedRow, BestFit, GradedRow, lexicon_file, unstated_assumptions
from tensornli.tasks.splits import HOLD_OUT_RULES
from tensornli.trees.examples import Dataset

_OUTPUT_FLAGS = ("out", "overwrite", "quiet", "json")  # These have no effect on the pairs.


def _generate(given: SimpleNamespace) -> dict[str, Any]:
    """Returns the size of each set under its name, their `labelling`, and their `files`."""
    lexicon = read_lexicon(given.lexicon, given.encoding) if given.lexicon else None
    task, folder = find_task(given.task, given.pairs, bool(lexicon)), Path(given.out)
    options = {name: value for name, value in vars(given).items() if name not in _OUTPUT_FLAGS}
    # It is stored beside the files, to recognise the same command later.
    request = hashlib.sha256(ascii(options | {"lexicon": lexicon and lexicon.lines}).encode()).hexdigest()
    del options["arguments"], options["encoding"]
    options.update(lexicon=lexicon, progress=not given.quiet)
    lexicon_is_there = given.lexicon and Path(given.lexicon).resolve() == (folder / LEXICON_FILE).resolve()
    names = ["train.tsv", "test.tsv", *task.extra_files]
    if (task.is_english or "lexicon" in task.options) and not lexicon_is_there:
        names.append(LEXICON_FILE)

    # Jobs that start together may each ask for the same files, so they take turns.
    with writing.reserving(folder / "train.tsv", wait=True):
        # The same command again writes the same files. Anything else is refused now, and not after the work.
        earlier = writing.Written(folder / "train.tsv")
        repeated = earlier.unchanged() if earlier.request == request else []
        for name in names:
            writing.require_replaceable(folder / name)
            writing.require_new(folder / name, given.overwrite or folder / name in repeated)

        sets = generate(**options)
        paths = {name: folder / f"{name}.tsv" for name in sets}
        as_file = format_english_pairs if given.english or task.is_english else format_pairs
        contents = {paths[name]: as_file(data) for name, data in sets.items()}
        if sets["train"].lexicon and not lexicon_is_there:
            contents[folder / LEXICON_FILE] = "".join(line + "\n" for line in sets["train"].lexicon).encode()
        contents |= {folder / name: text_of(sets).encode() for name, text_of in task.extra_files.items()}
        earlier.write(contents, given.overwrite, request)
    return {
        **{name: len(data) for name, data in sets.items()},
        "labelling": given.labels or task.options.get("labels", "sound"),
        "files": {name: str(path) for name, path in paths.items()},
    }


def _show_generate(result: dict[str, Any]) -> str:
    return "\n".join(
        f"{path}: {plural(result[name], 'pair')}, {result['labelling']} labels"
        for name, path in result["files"].items()
    )


def _defaults(option: str) -> str:
    """States each task's default for an option, for the help."""
    with_all_pairs = {f"{name} --pairs=all": task.all_pairs for name, task in TASKS.items() if task.all_pairs}
    names_by_default: dict[str, list[str]] = {}
    for name, task in (TASKS | with_all_pairs).items():
        if (default := task.options.get(option)) is not None:
            shown = default if isinstance(default, str) else f"{round(default, 2):,}"
            names_by_default.setdefault(shown, []).append(name)
    groups = (f"{default} for {', '.join(names)}" for default, names in names_by_default.items())
    return f"Default: {'; '.join(groups)}."


_RULES = [
    *HOLD_OUT_RULES,
    *(f"{task.own_rule} (for {name})" for name, task in TASKS.items() if task.own_rule),
]
_CHANGES = ", ".join(TASKS["quantifiers"].changes)

GENERATE = Command(
    "generate",
    "Write a task's train.tsv and test.tsv.",
    "tensornli generate --task=quantifiers --out=data",
    _generate,
    _show_generate,
    [
        Flag("out", str, "The folder to write to.", hint="DIR", required=True),
        Flag("task", str, f"One of: {', '.join(TASKS)}.", DEFAULT_TASK),
        Flag("labels", str, "sound, or published: the default for the published pairs of quantifiers."),
        Flag("pairs", str, "For quantifiers: published, or all for a sample of all pairs.", "published"),
        Flag("change", str, f"Alter the training pairs of quantifiers: {_CHANGES}."),
        Flag("size", int, f"The training pairs of a sampled task. {_defaults('size')}"),
        Flag("balance", float, f"The share of # in a sampled task. {_defaults('balance')}"),
        Flag(
            "hold_out",
            str,
            f"What goes to the test set: {', '.join(_RULES)}. "
            f"A POSITION is premise, hypothesis, negated, subject or predicate. {_defaults('hold_out')}",
            hint="RULE",
        ),
        Flag("lexicon", str, "Make a task of your words. It and modifiers take the next four.", hint="FILE"),
        Flag("constructions", str, f"Some of {', '.join(CONSTRUCTIONS)}. Default: all.", hint="NAMES"),
        Flag("depth", int, "How deeply relative clauses are nested. Default: 1."),
        Flag("determiners", str, "The lexicon's determiners to use, if not all.", hint="NAMES"),
        Flag("english", bool, "Write English sentences beside their parses, with three-way labels.", False),
        *command.ladder_flags(TASKS["ladder"].options["steps"]),
        command.ENCODING,
        command.QUIET,
        command.SEED,
        command.COMPQUANT,
        command.OVERWRITE,
    ],
)


_EXAMPLES, _EXAMPLES_ON_THE_PAGE = 2, 20  # Of each fault.
_MAX_CHARACTERS = 200  # Of a sentence that is shown.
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
    page = Path(given.out, PAGE_FILE) if given.out else None
    examples = max(given.examples, _EXAMPLES_ON_THE_PAGE) if page else given.examples
    outputs = [x for x in (given.relabel, given.write_lexicon, page, page and page.with_name(ROWS_FILE)) if x]
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise InputError("two of --relabel, --write_lexicon and the files of --out have one name")
    with contextlib.ExitStack() as held:
        if not given.lexicon and data.files and lexicon_of(data):
            held.enter_context(writing.protecting([Path(data.files[0]).with_name(LEXICON_FILE)]))
        for path in outputs:
            held.enter_context(writing.reserving(path))
        _check_before_the_work(given, data, page)
        contents = {Path(given.relabel): format_pairs(relabel(data, oracle))} if given.relabel else {}
        writing.check_outputs(contents, given.overwrite)
        options = {"best_fit": given.best_fit, "rows": bool(page), "progress": not given.quiet}
        result = audit(data, test[0] if test else None, oracle, examples, **options)
        if given.write_lexicon:
            contents[Path(given.write_lexicon)] = lexicon_file(result["best_fit"])
        if page:
            writing.Written(page).write(report_files(result, page.parent), given.overwrite)
        writing.write_outputs(contents, given.overwrite)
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
        writing.require_new(given.write_lexicon, given.overwrite)
    if given.relabel and Path(given.relabel).exists():
        has_the_pairs = without_labels(read_bytes(given.relabel)) == without_labels(format_pairs(data))
        writing.require_new(given.relabel, given.overwrite or has_the_pairs)
    if page:
        writing.Written(page).check(given.overwrite, [page.with_name(ROWS_FILE)])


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
        parts.append(f"Wrote {shlex.quote(result['report'])}, and {ROWS_FILE} beside it.")
    return "\n\n".join(parts)


def _show_best_fit(fit: BestFit, pairs: int) -> str:
    if not fit["assumptions"]:
        return (
            "Best fit: no other convention, and no relation between two words, explains these labels better."
        )
    counts = ", ".join(f"{fit[grade]:,} {grade} ({percent(fit[grade] / pairs, 1)}%)" for grade in GRADES)
    rows = [(name, f"{each['mended']:,}", f"{each['broke']:,}") for name, each in fit["evidence"].items()]
    counts += f", {fit['inconsistent']:,} of those inconsistent" if fit["inconsistent"] else ""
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
    if inconsistent := result["inconsistent"]:
        parts.append(f"Of the undecided pairs, {inconsistent:,} have premises that cannot all be true.")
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
    if assumptions := unstated_assumptions(row):
        lines.append(f"That rests on: {' '.join(assumptions)}")
    if proof := row.get("proof"):
        lines += show_argument(proof, proof["label"])
    if found := row.get("countermodel"):
        lines.append(f"Against the file's label, {show_countermodel(found)}")
    return "\n  ".join([_show_row(row), *show_constant_sides(row["constant_sides"]), *lines])


def _show_row(row: AuditedRow) -> str:
    return f"{row['place']}: {_shorten(row['premise'])}  {row['label']}  {_shorten(row['hypothesis'])}"


def _shorten(sentence: str) -> str:
    return sentence if len(sentence) < _MAX_CHARACTERS else f"{sentence[:_MAX_CHARACTERS]} ..."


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
