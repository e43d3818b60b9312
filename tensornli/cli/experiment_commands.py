"""Commands for whole experiments: `reproduce` and `report`."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypedDict

import tensornli
from tensornli.base.errors import InputError
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, files
from tensornli.cli.terminal_text import table
from tensornli.experiments.catalogue import EXPERIMENTS, find_experiments
from tensornli.settings.recipes import resolve_config
from tensornli.settings.seeds import seed_list

if TYPE_CHECKING:
    from tensornli.experiments.reproduce import ReproduceResult
    from tensornli.reporting.results import ExperimentResult

_LINE_WIDTH = 100


class ReportResult(TypedDict):
    """The path of the page that `report` wrote."""

    path: str


def _reproduce(given: SimpleNamespace) -> ReproduceResult | None:
    """Checks the flags before JAX loads, so that a slip is answered at once."""
    settings = flags.settings(given)
    resolve_config(**settings)
    find_experiments(given.experiment)
    seeds = _seeds(given)
    flags.connect(given)
    result = tensornli.reproduce(
        given.experiment,
        out=given.out,
        seeds=seeds,
        folds=given.folds,
        data_dir=flags.data_dir(given),
        vectors=given.vectors,
        corpus=files(given.corpus or ""),
        overwrite=given.overwrite,
        progress=not given.quiet,
        encoding=given.encoding,
        **settings,
    )
    return result if result["rows"] else None


def _seeds(given: SimpleNamespace) -> list[int] | None:
    if given.seeds is not None:
        return seed_list(range(given.first_seed, given.first_seed + given.seeds))
    if given.first_seed:
        raise InputError("--first_seed needs --seeds")
    return None


def _show_reproduce(result: ReproduceResult) -> str:
    return "\n\n\n".join(map(_show_experiment, _each_experiment(result)))


def _each_experiment(one_or_several: Mapping[str, Any]) -> list[ExperimentResult]:
    return one_or_several.get("experiments", [one_or_several])


def _show_experiment(result: ExperimentResult) -> str:
    from tensornli.reporting.loading import chapter_of  # `--help` need not wait for JAX and matplotlib.

    chapter = chapter_of(result, Path(result["report"]).parent)
    findings = "\n".join(textwrap.fill(sentence, _LINE_WIDTH) for sentence in result.get("findings", ()))
    tables = [
        f"{each.title}\n{table(each.header, each.shown(), each.left)}" for each in chapter.terminal_tables()
    ]
    legend = f"{chapter.terminal_legend}."
    if result["source"]:
        legend += f" Published: {result['source']}."
    notes = "\n".join([legend, *result["notes"]])
    return "\n\n".join([findings or result["title"], *tables, notes, f"Report: {result['report']}"])


def _report(given: SimpleNamespace) -> ReportResult:
    return ReportResult(path=str(tensornli.report(given.run, given.out, overwrite=given.overwrite)))


def _show_report(result: ReportResult) -> str:
    return f"Report: {result['path']}"


REPRODUCE = Command(
    "reproduce",
    "Run an experiment, and print it beside the published figures. Repeat the command to resume.",
    "tensornli reproduce --experiment=pml",
    _reproduce,
    _show_reproduce,
    [
        Flag("experiment", str, f"One, or several between commas: {', '.join(EXPERIMENTS)}.", "main"),
        Flag("out", str, "The folder for experiments, which share its runs.", "runs", hint="DIR"),
        flags.DATA_DIR._replace(
            help="Public data. Default: $TENSORNLI_DATA, or else generated tasks and ./data."
        ),
        flags.VECTORS._replace(help="GloVe or word2vec vectors, for the rows that need them."),
        Flag(
            "corpus",
            str,
            "For composition: text, or CoNLL-U. Default: the data's corpus folder.",
            hint="FILE",
        ),
        flags.ENCODING._replace(help="That of the vectors and the corpus, if it is not UTF-8."),
        Flag("seeds", int, "How many seeds to train on each fold. Default: the experiment's own."),
        flags.FIRST_SEED,
        Flag("folds", int, "Use no more than this many folds."),
        flags.OVERWRITE,
        flags.QUIET,
        *flags.setting_flags("recipe", "max_epochs", "vmap_width"),
        *flags.HOSTS,
    ],
)
REPORT = Command(
    "report",
    "Write an HTML page for a run or an experiment, with its figures and tables as files.",
    "tensornli report --run=runs/main",
    _report,
    _show_report,
    [
        flags.RUN._replace(help="A run, an experiment, or a folder of experiments."),
        Flag("out", str, "The folder to write into. Default: that of --run.", hint="DIR"),
        flags.OVERWRITE._replace(help="Replace files that are no part of an earlier report."),
    ],
)
