"""The command `intervene`."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING

import tensornli
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag
from tensornli.cli.result_text import interval, trained_as
from tensornli.cli.terminal_text import percent, table

if TYPE_CHECKING:  # This loads JAX.
    from tensornli.analysis.interventions.intervene import InterventionResult

_LEGEND = """\
Accuracy: how often the network gives the oracle's answer, after a subspace of this size is swapped in
from another sentence. Control: the same search in an untrained network. Whole node: swapping all of
the vector. Ceiling: the network's accuracy on the changed sentence itself."""


def _intervene(given: SimpleNamespace) -> InterventionResult:
    return tensornli.intervene(tensornli.load_run(given.run), given.variables, progress=not given.quiet)


def _show_intervene(result: InterventionResult) -> str:
    rows = [
        (
            name,
            interval(each["accuracy"], digits=1),
            interval(each["control"], digits=1),
            f"{each['size']['mean']:.1f} of {each['dimensions']}",
            percent(each["whole_node"]["mean"], digits=1),
            percent(each["ceiling"]["mean"], digits=1),
        )
        for name, each in result["variables"].items()
    ]
    header = ("variable", "accuracy %", "control %", "size", "whole node %", "ceiling %")
    return "\n\n".join([trained_as(result), table(header, rows), _LEGEND])


INTERVENE = Command(
    "intervene",
    "Find which variables of the logic a run's sentence vectors hold, by swapping subspaces.",
    "tensornli intervene --run=runs/trntn",
    _intervene,
    _show_intervene,
    [
        flags.RUN,
        Flag(
            "variables",
            str,
            "Some of determiner, verb_negation, quantifier, inner_parity and outer_parity. Default: all.",
            hint="NAMES",
        ),
        flags.QUIET,
    ],
)
