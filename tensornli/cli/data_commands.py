"""Commands on data files: `inspect` and `generate`. They never load JAX."""

from pathlib import Path
from types import SimpleNamespace

import tensornli
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result
from tensornli.cli.tables import percent, table
from tensornli.data.pairs import format_pairs
from tensornli.data.quantifiers import labelling
from tensornli.errors import InputError, unknown
from tensornli.files import write_together


def _inspect(given: SimpleNamespace) -> Result:
    data = tensornli.read_pairs(*given.arguments)
    data = tensornli.to_compquant(data) if given.compquant else data
    return data.describe() | {"labelling": labelling(data)}


def _show_inspect(result: Result) -> str:
    counts = [(label, f"{n:,}", percent(n / result["examples"], 1)) for label, n in result["labels"].items()]
    lines = [
        f"examples    {result['examples']:,}",
        f"skipped     {result['skipped']:,}"
        + "".join(f"; {n:,}: {why}" for why, n in result["skipped_because"].items()),
        f"sentences   {result['sentences']:,} distinct, of up to {result['max_words']:,} words",
        f"vocabulary  {result['vocabulary']:,}",
        f"max depth   {result['max_depth']:,}",
        *([f"labelling   {result['labelling']}"] if result["labelling"] else []),
    ]
    return "\n".join([*lines, "", table(["label", "pairs", "%"], counts)])


def _generate(given: SimpleNamespace) -> Result:
    if given.task != "quantifiers":
        raise unknown("task", given.task, ["quantifiers"])
    if given.labels != "published":
        raise unknown("labelling", given.labels, ["published"])
    if given.seed < 0:
        raise InputError(f"seed must be 0 or more, not {given.seed}")
    sets = dict(
        zip(("train", "test"), tensornli.generate_quantifiers(given.seed, given.compquant), strict=True)
    )
    contents = {Path(given.out) / f"{name}.tsv": format_pairs(data) for name, data in sets.items()}
    write_together(contents, given.overwrite)
    counts = {name: len(data) for name, data in sets.items()}
    return counts | {"labelling": given.labels, "files": dict(zip(sets, map(str, contents), strict=True))}


def _show_generate(result: Result) -> str:
    return "\n".join(
        f"{path}: {result[name]:,} pairs, {result['labelling']} labels"
        for name, path in result["files"].items()
    )


INSPECT = Command(
    "inspect",
    "Count the examples, labels and words in a file of pairs.",
    "tensornli inspect data/train.tsv",
    _inspect,
    _show_inspect,
    [flags.COMPQUANT],
    ["FILE..."],
)
GENERATE = Command(
    "generate",
    "Write a task's train.tsv and test.tsv.",
    "tensornli generate --task=quantifiers --out=data",
    _generate,
    _show_generate,
    [
        Flag("out", str, "The folder to write to.", hint="DIR", required=True),
        Flag("task", str, "The task.", "quantifiers"),
        Flag("labels", str, "The labelling.", "published"),
        flags.SEED,
        flags.COMPQUANT,
        flags.OVERWRITE,
    ],
)
