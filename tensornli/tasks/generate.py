"""The table of tasks, and `generate`, which checks the options and runs one."""

from __future__ import annotations

import inspect
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tensornli.errors import InputError, unknown
from tensornli.io.jobs import job
from tensornli.io.text import PathLike
from tensornli.logic.lexicon import Lexicon, read_lexicon
from tensornli.tasks import formal, fragments
from tensornli.tasks.english import sample_english
from tensornli.tasks.ladder import Steps
from tensornli.tasks.ladder_task import sample_ladder
from tensornli.tasks.languages import to_compquant
from tensornli.tasks.splits import TEST, TRAIN, Datasets
from tensornli.trees.examples import Dataset

DEFAULT_TASK, OWN_TASK = "quantifiers", "own"  # A lexicon puts the second in place of the first.
FRAGMENT_OPTIONS = ("lexicon", "constructions", "depth", "determiners", "english")
LADDER_OPTIONS = ("steps", "distractors", "logic")

_LABELLINGS = ("published", "sound")
_MAX_SIZE = 2_000_000


@dataclass(frozen=True)
class Task:
    """A generator. It is called with the seed, and takes those options of `generate` that it has by name."""

    make: Callable[..., Datasets]
    own_rule: str = ""  # For the help: a rule of `--hold_out` that only this task reads.
    compquant: bool = False  # Whether it has negated determiners that `--compquant` can spell as two words.
    is_english: bool = False  # Whether its files always have plain sentences beside the trees.
    changes: Mapping[str, formal.Change] = field(default_factory=dict)  # The choices of `--change`.
    all_pairs: Task | None = None  # What `--pairs=all` makes in its place.
    extra_files: Mapping[str, Callable[[Datasets], str]] = field(default_factory=dict)  # The text of each.

    @property
    def options(self) -> dict[str, Any]:
        """The options that it takes, with their defaults."""
        return {name: each.default for name, each in inspect.signature(self.make).parameters.items()}


TASKS = {
    "quantifiers": Task(
        formal.split_published_pairs,
        compquant=True,
        changes=formal.CHANGES,
        all_pairs=Task(formal.sample_all_pairs, compquant=True),
    ),
    "transitive": Task(formal.sample_transitive),
    "propositional": Task(formal.sample_formulas, own_rule="operators:N"),
    "join": Task(formal.join, extra_files={"sets.lexicon": formal.lexicon_of_sets}),
    "modifiers": Task(fragments.sample_modifiers, own_rule="nesting:N"),
    "english": Task(sample_english, is_english=True),
    "ladder": Task(sample_ladder, own_rule="steps:N", is_english=True),
    "own": Task(fragments.sample_fragment, own_rule="nesting:N"),
}


def generate(
    task: str = "quantifiers",
    seed: int = 0,
    *,
    labels: str | None = None,
    pairs: str = "published",
    compquant: bool = False,
    hold_out: str | None = None,
    size: int | None = None,
    balance: float | None = None,
    lexicon: Lexicon | PathLike | None = None,
    constructions: Sequence[str] | None = None,
    depth: int | None = None,
    determiners: Sequence[str] | None = None,
    english: bool = False,
    progress: bool = False,
    change: str | None = None,
    steps: Steps | None = None,
    distractors: int | None = None,
    logic: str | None = None,
) -> dict[str, Dataset]:
    """Makes the data sets of a task. docs/tasks.md describes each task, and the defaults of its options.

    Args:
        task: The name of the task. `tensornli generate --help` lists them.
        seed: Decides the sample and the split.
        labels: `sound`, or `published`, which is the default where there are such labels.
        pairs: `published`, or `all` for a sample of all pairs, where the published task has only some.
        compquant: Whether to spell negated determiners as two words.
        hold_out: The rule that sends pairs to the test set.
        size: For a sampled task, the number of training pairs.
        balance: For a sampled task, the share of pairs labelled `#`, or `neutral`.
        lexicon: Your own words, or their file, to make the task from. It and the task `modifiers` also
            take the next four options.
        constructions: Any of `negation`, `adjectives`, `objects`, `subject_relatives` and
            `object_relatives`. By default, all that the lexicon has words for.
        depth: How deeply relative clauses are nested. By default, 1.
        determiners: The lexicon's determiners to use, if not all.
        english: Whether to make parsed English sentences with three-way labels.
        change: For the quantifier task: a way to take the evidence for a law out of the training pairs, or to
            add some. docs/interventions.md lists them.
        steps: For the ladder: the longest proof, or a list of lengths. It, `distractors` and `logic` are as
            for `problems`.

    Returns:
        The sets `train` and `test`, and any others that the task has.

    Raises:
        InputError: If an option is out of range, or does not apply to the task.

    Examples:
        >>> data = generate("propositional", size=40)
        >>> len(data["train"]), len(data["test"])
        (40, 10)
    """
    chosen = find_task(task, pairs, lexicon is not None)
    task = task if lexicon is None else OWN_TASK
    name = f"all pairs of {task}" if pairs == "all" else task
    if compquant and not chosen.compquant:
        raise InputError(f"--compquant is for {_tasks_with('compquant')}, not {task}")
    _check_choices(chosen, name, labels, change)
    _check_ranges(seed, size, balance)
    if lexicon is not None and not isinstance(lexicon, Lexicon):
        lexicon = read_lexicon(lexicon)
    options = _given_options(
        chosen,
        name,
        hold_out=hold_out,
        size=size,
        balance=balance,
        lexicon=lexicon,
        constructions=_listed(constructions),
        depth=depth,
        determiners=_listed(determiners),
        english=english or None,
        steps=steps,
        distractors=distractors,
        logic=logic,
    )
    if labels and "labels" in chosen.options:
        options["labels"] = labels
    if "progress" in chosen.options:
        options["progress"] = progress

    with job(name, seed, options | {"lexicon": lexicon and lexicon.content, "progress": None}):
        sets = chosen.make(seed, **options)
    if change is not None:
        sets[TRAIN] = chosen.changes[change](sets[TRAIN], random.Random(seed))
    for side in (TRAIN, TEST):
        if not len(sets[side]):
            rule = hold_out or chosen.options.get("hold_out")
            cause = f"--hold_out={rule} leaves" if rule else "there are"
            raise InputError(f"{cause} no {side} pairs in {name}")
    return {
        side: replace(to_compquant(data) if compquant else data, name=f"generated {task}")
        for side, data in sets.items()
    }


def find_task(name: str, pairs: str, has_lexicon: bool) -> Task:
    """Finds the task that `--task`, `--pairs` and `--lexicon` ask for."""
    if has_lexicon and name not in (DEFAULT_TASK, OWN_TASK):
        raise InputError(f"--lexicon makes a task of its own, so it cannot go with --task={name}")
    if name == OWN_TASK and not has_lexicon:
        raise InputError(f"the task {OWN_TASK} needs --lexicon=FILE")
    name = OWN_TASK if has_lexicon else name
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    if pairs not in ("published", "all"):
        raise unknown("choice of pairs", pairs, ("published", "all"))
    task = TASKS[name] if pairs == "published" else TASKS[name].all_pairs
    if task is None:
        raise InputError(f"--pairs is for {_tasks_with('all_pairs')}, not {name}")
    return task


def _tasks_with(attribute: str) -> str:
    """Names the tasks that have one of the optional fields of `Task`."""
    return ", ".join(name for name, task in TASKS.items() if getattr(task, attribute))


def _check_choices(task: Task, name: str, labels: str | None, change: str | None) -> None:
    if labels and labels not in _LABELLINGS:
        raise unknown("labelling", labels, _LABELLINGS)
    if labels == "published" and "labels" not in task.options:
        raise InputError(f"there are no published labels for {name}; use --labels=sound")
    if change is not None and not task.changes:
        raise InputError(f"--change does not apply to {name}")
    if change is not None and change not in task.changes:
        raise unknown("change", change, task.changes)


def _check_ranges(seed: int, size: int | None, balance: float | None) -> None:
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    if size is not None and not 1 <= size <= _MAX_SIZE:
        raise InputError(f"size must be from 1 to {_MAX_SIZE:,}, not {size}")
    if balance is not None and not 0 <= balance <= 1:
        raise InputError(f"balance must be from 0 to 1, not {balance}")


def _given_options(task: Task, name: str, **options: object) -> dict[str, object]:
    """Keeps the options that are not `None`, and refuses one that the task does not take."""
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if option in task.options:
            continue
        if option in FRAGMENT_OPTIONS:
            raise InputError(f"--{option} is for --lexicon and the task modifiers, not {name}")
        hint = " without --pairs=all" if task.all_pairs and option in task.all_pairs.options else ""
        raise InputError(f"--{option} does not apply to {name}{hint}")
    return given


def _listed(names: Sequence[str] | None) -> Sequence[str] | None:
    """One string may hold several names between commas, as a flag does."""
    return names.replace(",", " ").split() if isinstance(names, str) else names
