"""Commands for whole experiments: `reproduce` and `report`."""

import textwrap
from types import SimpleNamespace

import tensornli
from tensornli.base.errors import InputError
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result, files
from tensornli.cli.terminal_text import table
from tensornli.experiments.catalogue import COMPOSITION, EXPERIMENTS, require_experiments
from tensornli.settings.recipes import resolve_config
from tensornli.settings.seeds import seed_list

_MOST_RUNS_LISTED = 24
_LINE_WIDTH = 100


def _reproduce(given: SimpleNamespace) -> Result:
    """Flags are checked before JAX loads, so that a slip is answered at once."""
    settings, seeds = flags.settings(given), None
    resolve_config(**settings)
    require_experiments(given.experiment.split(","))
    if given.seeds is not None:
        seeds = seed_list(range(given.first_seed, given.first_seed + given.seeds))
    elif given.first_seed:
        raise InputError("--first_seed needs --seeds")
    options: Result = {"data_dir": flags.data_dir(given), "vectors": given.vectors}
    options |= {
        "overwrite": given.overwrite,
        "progress": not given.quiet,
        "corpus": files(given.corpus or ""),
    }
    flags.connect(given)
    result = tensornli.reproduce(
        given.experiment, out=given.out, seeds=seeds, folds=given.folds, **options, **settings
    )
    return result if result["rows"] else {}


def _show_reproduce(result: Result) -> str:
    from tensornli.reporting.composition_chapter import composition_tables, is_composition
    from tensornli.reporting.result_tables import each_run, experiment_tables  # SciPy is slow to load.

    if "experiments" in result:
        return "\n\n\n".join(map(_show_reproduce, result["experiments"]))
    source = f" Published: {result['source']}." * bool(result["source"])
    if is_composition(result):
        tables, legend = composition_tables(result), "[95% bootstrap interval over items]"
    else:
        tables, legend = experiment_tables(result), "Means over runs [95% interval]"
        if result["findings"]:
            tables = tables[:1]
        elif len((runs := each_run(result, result["plotted"])).rows) <= _MOST_RUNS_LISTED:
            tables = [runs, *tables]
    findings = "\n".join(textwrap.fill(each, _LINE_WIDTH) for each in result.get("findings", ()))
    return "\n\n".join(
        [
            findings or result["title"],
            *(f"{each.title}\n{table(each.header, each.shown(), each.left)}" for each in tables),
            "\n".join([f"{legend}.{source}", *result["notes"]]),
            f"Report: {result['report']}",
        ]
    )


REPRODUCE = Command(
    "reproduce",
    "Run an experiment, and print it beside the published figures. Repeat the command to resume.",
    "tensornli reproduce --experiment=pml",
    _reproduce,
    _show_reproduce,
    [
        Flag(
            "experiment",
            str,
            f"One, or several between commas: {', '.join(EXPERIMENTS)}, {COMPOSITION}.",
            "main",
        ),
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
    lambda given: {"path": str(tensornli.report(given.run, given.out))},
    lambda result: f"Report: {result['path']}",
    [
        flags.RUN._replace(help="A run, an experiment, or a folder of experiments."),
        Flag("out", str, "The folder to write into. Default: that of --run.", hint="DIR"),
    ],
)
