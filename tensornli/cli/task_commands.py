"""The command that writes a task's files: `generate`. It never loads JAX."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypedDict, cast

from tensornli.base.outputs import require_new, require_replaceable, reserving
from tensornli.base.wording import plural
from tensornli.base.written import Written
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag
from tensornli.data.data_lexicon import LEXICON_FILE
from tensornli.data.example_files import format_english_pairs, format_pairs
from tensornli.logic.lexicon import Lexicon, read_lexicon
from tensornli.tasks.fragments import CONSTRUCTIONS
from tensornli.tasks.generate import generate, sampling_options
from tensornli.tasks.task import Task
from tensornli.tasks.task_table import all_tasks, find_task, task_name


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
        flags.ENCODING,
        flags.QUIET,
        flags.SEED,
        flags.COMPQUANT,
        flags.OVERWRITE,
    ],
)
