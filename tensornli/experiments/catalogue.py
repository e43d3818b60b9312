"""The table of experiments, and the interface that each one offers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, Protocol

from tensornli.base.errors import unknown
from tensornli.experiments.definitions import composition, encoders, language, questions, thesis

if TYPE_CHECKING:
    from tensornli.experiments.runner import Runner
    from tensornli.reporting.results import ExperimentResult


class Experiment(Protocol):
    """What `reproduce` needs of an experiment.

    Both methods take the experiment's name in the table, and the runner. That holds the user's
    `options`, and the data and runs that the experiments of one call share.

    Attributes:
        trains_networks: Whether seeds, folds and a network's settings apply to it.
    """

    trains_networks: ClassVar[bool]

    def check(self, name: str, runner: Runner) -> None:
        """Raises `InputError` if an input is missing. Every experiment is checked before any is run."""

    def run(self, name: str, runner: Runner) -> ExperimentResult | None:
        """Does the work, and returns what `experiment.json` stores. Hosts after the first get `None`."""


EXPERIMENTS: dict[str, Experiment] = {
    **thesis.EXPERIMENTS,
    **questions.EXPERIMENTS,
    **language.EXPERIMENTS,
    **encoders.EXPERIMENTS,
    **composition.EXPERIMENTS,
}


def find_experiments(names: str | Iterable[str]) -> dict[str, Experiment]:
    """Looks experiments up by name.

    Args:
        names: Several names, or one string with commas between them.

    Returns:
        Each experiment once, in the order given.

    Examples:
        >>> list(find_experiments("pml,main,pml"))
        ['pml', 'main']
    """
    wanted = names.split(",") if isinstance(names, str) else list(names)
    for name in wanted or [""]:
        if name not in EXPERIMENTS:
            raise unknown("experiment", name, EXPERIMENTS)
    return {name: EXPERIMENTS[name] for name in wanted}
