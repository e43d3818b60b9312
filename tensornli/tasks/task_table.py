"""The tasks by name. A new task takes a file in `generators/`, and one line here."""

from pkgutil import resolve_name

from tensornli.base.errors import InputError, unknown
from tensornli.tasks.task import Task

TASKS = {
    "quantifiers": "tensornli.tasks.generators.quantifiers:TASK",
    "transitive": "tensornli.tasks.generators.transitive:TASK",
    "propositional": "tensornli.tasks.generators.propositional:TASK",
    "join": "tensornli.tasks.generators.join:TASK",
}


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


def all_tasks() -> dict[str, Task]:
    """Loads the declaration of every task."""
    return {name: find_task(name) for name in TASKS}
