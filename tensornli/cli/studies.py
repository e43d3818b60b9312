"""Commands for whole experiments: `reproduce`, `compare` and `report`."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import tensornli
from tensornli.cli import command
from tensornli.cli.command import Command, Flag, files
from tensornli.errors import InputError, plural
from tensornli.probes.probe import LADDER
from tensornli.settings.recipes import resolve_config, seed_list
from tensornli.studies import SETTING_FLAGS, experiment_names
from tensornli.studies.tables import Table

if TYPE_CHECKING:
    from tensornli.studies.compare import RunComparison
    from tensornli.studies.reproduce import ReproduceResult
    from tensornli.studies.results import ExperimentResult, TrainingResult
    from tensornli.studies.training import RunToDo

_LINE_WIDTH = 100
_MAX_RUNS_LISTED = 24
_MAX_RUNS_NAMED, _LONGEST_RUN_NAME = 4, 50  # In the name of a comparison's folder.


def _reproduce(given: SimpleNamespace) -> ReproduceResult | None:
    """Checks the flags before JAX loads, so that a mistake is answered at once."""
    from tensornli.studies.study_file import find_studies

    settings = command.settings(given)
    resolve_config(**settings)
    find_studies(given.experiment)
    seeds = _seeds(given)
    command.connect(given)
    result = tensornli.reproduce(
        given.experiment,
        out=given.out,
        seeds=seeds,
        folds=given.folds,
        data_dir=command.data_dir(given),
        vectors=given.vectors,
        corpus=files(given.corpus or ""),
        overwrite=given.overwrite,
        progress=not given.quiet,
        encoding=given.encoding,
        dry_run=given.dry_run,
        **settings,
    )
    from tensornli.runs import hosts

    return None if result.get("rows") == [] and not hosts.is_first() else result


def _seeds(given: SimpleNamespace) -> list[int] | None:
    if given.seeds is not None:
        return seed_list(range(given.first_seed, given.first_seed + given.seeds))
    if given.first_seed:
        raise InputError("--first_seed needs --seeds")
    return None


def _show_reproduce(result: Mapping[str, Any]) -> str:
    if "to_do" in result:
        return _show_to_do(result["to_do"])
    return "\n\n\n".join(map(_show_experiment, result.get("experiments", [result])))


def _show_to_do(runs: Sequence[RunToDo]) -> str:
    if not runs:
        return "No run is left to train."
    lines = [(x["row"], x["purpose"], x["folder"] or "(named after tuning)", len(x["seeds"])) for x in runs]
    table = Table("", ("row", "for", "folder", "seeds"), lines, left=3)
    seeds = plural(sum(len(run["seeds"]) for run in runs), "seed")
    return f"{table.text()}\n\nStill to train: {seeds} in {plural(len(runs), 'run folder')}."


def _show_experiment(result: ExperimentResult) -> str:
    from tensornli.studies.result_tables import space_tables

    if "spaces" in result:
        tables, legend = space_tables(result), "[95% bootstrap interval over items]."
    else:
        tables, legend = _training_tables(result), "Means over runs [95% interval]."
    if result["source"]:
        legend += f" Published: {result['source']}."
    opening = _filled(result.get("findings", ())) or result["title"]
    notes = "\n".join([legend, *result["notes"]])
    return "\n\n".join([opening, *map(Table.text, tables), notes, f"Report: {result['report']}"])


def _training_tables(result: TrainingResult) -> list[Table]:
    """Picks those of the report's tables that are worth printing."""
    from tensornli.studies import law_tables, result_tables
    from tensornli.studies.results import MeasuredRow

    rows = list(map(MeasuredRow.from_json, result["rows"]))
    tables = result_tables.main_tables(result, rows)
    if "grid" in result:
        return [*law_tables.terminal_tables(result["grid"]), *tables]
    if result.get("findings"):
        return tables[:1]
    runs = result_tables.every_run(rows, result["plotted"])
    return [runs, *tables] if len(runs.rows) <= _MAX_RUNS_LISTED else tables


def _filled(sentences: Sequence[str]) -> str:
    return "\n".join(textwrap.fill(sentence, _LINE_WIDTH) for sentence in sentences)


def _compare(given: SimpleNamespace) -> RunComparison:
    from tensornli.studies.compare import compare_runs

    folders = [Path(os.path.expanduser(each)) for each in given.arguments]  # noqa: PTH111
    reading = {name: getattr(given, name) for name in ("label_names", "label_column", "id_column", "filter")}
    outside: list[tensornli.Pretrained | tensornli.Predictions] = [
        *(
            tensornli.Pretrained(each, label_names=given.label_names)
            for each in files(given.pretrained or "")
        ),
        *(tensornli.Predictions(each, **reading) for each in files(given.predictions or "")),
    ]
    if len(folders) < (1 if given.probe == LADDER else 2) and not outside:
        raise InputError(f"compare takes two runs or more, or outside models; for example: {COMPARE.example}")
    names = [*(folder.resolve().name for folder in folders), *(Path(each.name).name for each in outside)]
    beside_the_first = Path(os.path.normpath(folders[0] / "..") if folders else "runs")
    name = "_vs_".join(each[:_LONGEST_RUN_NAME] for each in names[:_MAX_RUNS_NAMED])
    return compare_runs(
        [*outside, *folders],
        test=files(given.test) if given.test else None,
        probes=None if given.probe is None else files(given.probe),
        out=given.out or beside_the_first / name,
        overwrite=given.overwrite,
        sampling=command.sampling(given),
    )


def _show_compare(result: RunComparison) -> str:
    from tensornli.studies import law_tables, result_tables
    from tensornli.studies.compare import as_experiment
    from tensornli.studies.results import MeasuredRow

    if grid := result.get("grid"):
        tables = [*law_tables.terminal_tables(grid), law_tables.overall_differences(grid)]
        notes = result["notes"]
    else:
        rows = list(map(MeasuredRow.from_json, result["rows"]))
        accuracy, *_, differences = result_tables.main_tables(as_experiment(result), rows)
        tables, notes = [accuracy, differences], [result_tables.P_NOTE, *result["notes"]]
    texts = [table.text() for table in tables if table.rows]
    return "\n\n".join([*texts, _filled(notes), f"Report: {result['report']}"])


def _report(given: SimpleNamespace) -> dict[str, str]:
    return {"path": str(tensornli.report(given.run, given.out, overwrite=given.overwrite))}


REPRODUCE = Command(
    "reproduce",
    "Run one of our experiments, or a study file of your own. Repeat the command to resume.",
    "tensornli reproduce --experiment=pml",
    _reproduce,
    _show_reproduce,
    [
        Flag(
            "experiment",
            str,
            f"FILE.toml or a name, or several between commas: {', '.join(experiment_names())}.",
            "main",
        ),
        Flag("out", str, "The folder for experiments, which share its runs.", "runs", hint="DIR"),
        command.DATA_DIR._replace(
            help="Public data. Default: $TENSORNLI_DATA, or else generated tasks and ./data."
        ),
        command.VECTORS._replace(help="GloVe or word2vec vectors, for the rows that need them."),
        Flag(
            "corpus",
            str,
            "For composition: text, or CoNLL-U. Default: the data's corpus folder.",
            hint="FILE",
        ),
        command.ENCODING._replace(help="That of the vectors, the corpus and your data, if it is not UTF-8."),
        Flag("seeds", int, "How many seeds to train on each fold. Default: the experiment's own."),
        command.FIRST_SEED,
        Flag("folds", int, "Use no more than this many folds."),
        Flag("dry_run", bool, "Check the study, and only list the runs that are still to train.", False),
        command.OVERWRITE,
        command.QUIET,
        *command.setting_flags(*SETTING_FLAGS),
        *command.HOSTS,
    ],
)
COMPARE = Command(
    "compare",
    "Give the differences between models, in accuracy and on the probes, and write one report.",
    "tensornli compare runs/trntn runs/trnn",
    _compare,
    _show_compare,
    [
        command.PRETRAINED._replace(help="Hugging Face inference classifiers, between commas."),
        command.PREDICTIONS._replace(help="Files of answers to --probe, between commas."),
        Flag("label_names", str, "What the labels of those models mean, as for probe.", ""),
        Flag("label_column", str, "With --predictions: the column of the answers, or a dotted path."),
        *command.ANSWER_COLUMNS,
        Flag("test", str, "Score the runs on this data. Default: their stored test scores.", hint="FILE"),
        Flag("probe", str, "Names or files of probes, between commas. Default: all that they can take."),
        Flag("out", str, "The report's folder. Default: A_vs_B, beside the first run.", hint="DIR"),
        *command.SAMPLING,
        Flag("lexicon", str, "In English: your own words. Default: those of the first run.", hint="FILE"),
        command.OVERWRITE._replace(help="Replace files that are no part of an earlier comparison."),
    ],
    arguments=("[RUN]...",),
)
REPORT = Command(
    "report",
    "Write an HTML page for a run or an experiment, with its figures and tables as files.",
    "tensornli report --run=runs/main",
    _report,
    lambda result: f"Report: {result['path']}",
    [
        command.RUN._replace(help="A run, an experiment, or a folder of experiments."),
        Flag("out", str, "The folder to write into. Default: that of --run.", hint="DIR"),
        command.OVERWRITE._replace(help="Replace files that are no part of an earlier report."),
    ],
)
