"""The tasks by name. A new task takes a file in `generators/`, and one line here."""

from pkgutil import resolve_name

from tensornli.base.errors import InputError, unknown
from tensornli.tasks.task import Task

TASKS = {
    "quantifiers": "tensornli.tasks.generators.quantifiers:TASK",
    "transitive": "tensornli.tasks.generators.transitive:TASK",
    "propositional": "tensornli.tasks.generators.propositional:TASK",
    "join": "tensornli.tasks.generators.join:TASK",
    "modifiers": "tensornli.tasks.generators.fragment:MODIFIERS",
    "english": "tensornli.tasks.generators.english:TASK",
    "own": "tensornli.tasks.generators.fragment:OWN",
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
