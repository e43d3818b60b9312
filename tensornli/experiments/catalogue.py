"""Every experiment, by its name."""

from collections.abc import Iterable

from tensornli.base.errors import unknown
from tensornli.experiments.definitions import encoders, language, questions, thesis

EXPERIMENTS = thesis.EXPERIMENTS | questions.EXPERIMENTS | language.EXPERIMENTS | encoders.EXPERIMENTS
COMPOSITION = "composition"  # It trains no network, so it is code of its own and no `Experiment`.


def require_experiments(names: Iterable[str]) -> None:
    for name in names:
        if name not in (known := (*EXPERIMENTS, COMPOSITION)):
            raise unknown("experiment", name, known)
