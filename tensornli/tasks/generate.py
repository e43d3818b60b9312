"""The tasks by name. A new task takes a file in `generators/`, and one line here.

Making a task's data sets: checking the options against what the task declares, and calling it.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name

from tensornli.errors import InputError, unknown
from tensornli.io.text import PathLike
from tensornli.logic.lexicon import Lexicon, read_lexicon
from tensornli.tasks.languages import to_compquant
from tensornli.tasks.task import Task
from tensornli.trees.examples import Dataset

TASKS = {
    "quantifiers": "tensornli.tasks.quantifiers:QUANTIFIER_TASK",
    "transitive": "tensornli.tasks.quantifiers:TRANSITIVE_TASK",
    "propositional": "tensornli.tasks.propositional:PROPOSITIONAL",
    "join": "tensornli.tasks.propositional:JOIN",
    "modifiers": "tensornli.tasks.fragments:MODIFIERS",
    "english": "tensornli.tasks.english:TASK",
    "own": "tensornli.tasks.fragments:OWN",
}
DEFAULT_TASK, OWN_TASK = "quantifiers", "own"  # A lexicon puts the second in place of the first.


def find_task(name: str, pairs: str = "published") -> Task:
    """Loads a task's declaration.

    Args:
        name: A key of `TASKS`.
        pairs: `published` for the task itself, or `all` for its form with all pairs.

    Returns:
        The declaration.
    """
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    if pairs not in ("published", "all"):
        raise unknown("choice of pairs", pairs, ("published", "all"))
    task: Task = resolve_name(TASKS[name])
    if pairs == "published":
        return task
    if task.all_pairs is None:
        others = [other for other, each in all_tasks().items() if each.all_pairs]
        raise InputError(f"--pairs is for {', '.join(others)}, not {name}")
    return task.all_pairs


def task_name(name: str, has_lexicon: bool) -> str:
    """Gives the task that is meant by a name, with or without a lexicon."""
    if has_lexicon and name not in (DEFAULT_TASK, OWN_TASK):
        raise InputError(f"--lexicon makes a task of its own, so it cannot go with --task={name}")
    if name == OWN_TASK and not has_lexicon:
        raise InputError(f"the task {OWN_TASK} needs --lexicon=FILE")
    return OWN_TASK if has_lexicon else name


def all_tasks() -> dict[str, Task]:
    """Loads the declaration of every task."""
    return {name: find_task(name) for name in TASKS}


LABELLINGS = ("published", "sound")

_LARGEST_SIZE = 2_000_000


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
            take the options below.
        constructions: Any of `negation`, `adjectives`, `objects`, `subject_relatives` and
            `object_relatives`. By default, all that the lexicon has words for.
        depth: How deeply relative clauses are nested. By default, 1.
        determiners: The lexicon's determiners to use, if not all.
        english: Whether to give parsed English sentences with three-way labels.
        progress: Show progress on standard error.
        change: For the quantifier task: a way to take the evidence for a law out of the training pairs, or to
            add some. docs/interventions.md lists them.

    Returns:
        The sets `train` and `test`, and any others that the task has.

    Raises:
        InputError: If an option is out of range, or does not apply to the task.

    Examples:
        >>> data = generate("propositional", size=40)
        >>> len(data["train"]), len(data["test"])
        (40, 10)
    """
    task = task_name(task, lexicon is not None)
    declared = find_task(task, pairs)
    name = f"all pairs of {task}" if pairs == "all" else task
    labels = labels or declared.labellings[0]
    if labels not in LABELLINGS:
        raise unknown("labelling", labels, LABELLINGS)
    if compquant and not declared.compquant:
        others = [other for other, each in all_tasks().items() if each.compquant]
        raise InputError(f"--compquant is for {', '.join(others)}, not {task}")
    if labels not in declared.labellings:
        raise InputError(f"there are no {labels} labels for {name}; use --labels={declared.labellings[0]}")
    if change is not None and change not in declared.changes:
        if not declared.changes:
            raise InputError(f"--change does not apply to {name}")
        raise unknown("change", change, declared.changes)
    _check_ranges(seed, size, balance)

    options = sampling_options(declared, name, hold_out=hold_out, size=size, balance=balance)
    if len(declared.labellings) > 1:
        options["labels"] = labels
    if lexicon is not None and not isinstance(lexicon, Lexicon):
        lexicon = read_lexicon(lexicon)
    values = (lexicon, _listed(constructions), depth, _listed(determiners), english or None)
    of_fragment = {name: x for name, x in zip(FRAGMENT_OPTIONS, values, strict=True) if x is not None}
    if declared.is_fragment:
        options |= {**of_fragment, "progress": progress}
    elif of_fragment:
        raise InputError(f"--{next(iter(of_fragment))} is for --lexicon and the task modifiers, not {name}")

    sets = declared.make(seed, **options)
    if change is not None:
        sets["train"] = declared.changes[change](sets["train"], random.Random(seed))
    for side in ("train", "test"):
        if not len(sets[side]):
            cause = f"--hold_out={options['hold_out']} leaves" if "hold_out" in options else "there are"
            raise InputError(f"{cause} no {side} pairs in {name}")
    return {
        side: replace(to_compquant(data) if compquant else data, name=f"generated {task}")
        for side, data in sets.items()
    }


def sampling_options(task: Task, name: str, **given: object) -> dict[str, object]:
    """Puts the options that were given in place of a task's defaults, and refuses one that it lacks."""
    chosen = {option: value for option, value in given.items() if value is not None}
    for option in chosen:
        if option not in task.defaults:
            needs_all_pairs = task.all_pairs and option in task.all_pairs.defaults
            hint = " without --pairs=all" if needs_all_pairs else ""
            raise InputError(f"--{option} does not apply to {name}{hint}")
    return {**task.defaults, **chosen}


def _listed(names: Sequence[str] | None) -> list[str] | None:
    """One string may hold several names between commas, as a flag does."""
    if isinstance(names, str):
        return names.replace(",", " ").split()
    return None if names is None else list(names)


def _check_ranges(seed: int, size: int | None, balance: float | None) -> None:
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    if size is not None and not 1 <= size <= _LARGEST_SIZE:
        raise InputError(f"size must be from 1 to {_LARGEST_SIZE:,}, not {size}")
    if balance is not None and not 0 <= balance <= 1:
        raise InputError(f"balance must be from 0 to 1, not {balance}")


FRAGMENT_OPTIONS = ("lexicon", "constructions", "depth", "determiners", "english")
