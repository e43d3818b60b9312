"""The command that writes a task's files: `generate`. It never loads JAX."""

from pathlib import Path
from types import SimpleNamespace

from tensornli.base.files import write_together
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result
from tensornli.data.example_files import format_pairs
from tensornli.tasks.generate import TASKS, default_labelling, generate
from tensornli.tasks.generators.join import as_lexicon


def _generate(given: SimpleNamespace) -> Result:
    options = {
        name: getattr(given, name) for name in ("labels", "pairs", "compquant", "hold_out", "size", "balance")
    }
    sets = generate(given.task, given.seed, **options)
    paths = {name: Path(given.out) / f"{name}.tsv" for name in sets}
    contents = {paths[name]: format_pairs(data) for name, data in sets.items()}
    if given.task == "join":
        contents[Path(given.out) / "sets.lexicon"] = as_lexicon(*sets.values()).encode()
    write_together(contents, given.overwrite)
    return {name: len(data) for name, data in sets.items()} | {
        "labelling": given.labels or default_labelling(given.task, given.pairs),
        "files": {name: str(path) for name, path in paths.items()},
    }


def _show_generate(result: Result) -> str:
    return "\n".join(
        f"{path}: {plural(result[name], 'pair')}, {result['labelling']} labels"
        for name, path in result["files"].items()
    )


GENERATE = Command(
    "generate",
    "Write a task's train.tsv and test.tsv.",
    "tensornli generate --task=quantifiers --out=data",
    _generate,
    _show_generate,
    [
        Flag("out", str, "The folder to write to.", hint="DIR", required=True),
        Flag("task", str, f"One of: {', '.join(TASKS)}.", "quantifiers"),
        Flag("labels", str, "published (the default for the published quantifier pairs) or sound."),
        Flag("pairs", str, "For quantifiers: published, or all for a sample of all pairs.", "published"),
        Flag("size", int, "The training pairs of a sampled task. Default: 30,000; propositional 60,000."),
        Flag("balance", float, "The share of # in a sampled task. Default: 0.3; propositional 0.5."),
        Flag(
            "hold_out",
            str,
            "What goes to the test set: sentences (the default), word:WORD@POSITION, "
            "determiners:FIRST,SECOND, depth:N or, for propositional, operators:N (its default, with 7). "
            "A POSITION is premise, hypothesis, negated, subject or predicate.",
            hint="RULE",
        ),
        flags.SEED,
        flags.COMPQUANT,
        flags.OVERWRITE,
    ],
)
