"""Commands on data files: `inspect` and `download`. They never load JAX."""

from pathlib import Path
from types import SimpleNamespace

import tensornli
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result
from tensornli.cli.terminal_text import coverage, percent, table
from tensornli.data.word_vectors import holds_vectors, read_vectors
from tensornli.tasks.quantifier_sentences import labelling


def _inspect(given: SimpleNamespace) -> Result:
    first, options = given.arguments[0], flags.options(given)
    if len(given.arguments) == 1 and not options and Path(first).is_file() and holds_vectors(first):
        found = read_vectors(first)
        sizes = {"words": len(found.words), "dimensions": found.table.shape[1], "repeated": found.repeated}
        return sizes | {"format": found.format, "first_words": found.words[:10], "sha256": found.digest()}
    data = tensornli.read_pairs(*given.arguments, **options)
    data = tensornli.to_compquant(data) if given.compquant else data
    result = data.describe() | {"labelling": labelling(data), "first": data.select([0]).rows()[0][:400]}
    if given.vectors:
        counts = data.word_counts()
        found = read_vectors(given.vectors, counts).match(counts)
        facts = {"name": found.name, "dimensions": found.table.shape[1]}
        result["vectors"] = facts | {"coverage": {"all": found.coverage(counts)}}
    return result


def _show_inspect(result: Result) -> str:
    if "dimensions" in result:
        repeated = f"; {result['repeated']:,} repeated words left out" * bool(result["repeated"])
        size = f"{plural(result['words'], 'vector')} of {result['dimensions']} dimensions"
        return f"{result['format']}: {size}{repeated}\nfirst words: {', '.join(result['first_words'])}"
    counts = [(label, f"{n:,}", percent(n / result["examples"], 1)) for label, n in result["labels"].items()]
    reasons = "".join(f"; {n:,}: {why}" for why, n in result["skipped_because"].items())
    facts = {
        "format": result["format"],
        "examples": f"{result['examples']:,} {result['task']}",
        "skipped": f"{result['skipped']:,}{reasons}",
        "sentences": f"{result['sentences']:,} distinct, of up to {result['max_words']:,} words",
        "vocabulary": f"{result['vocabulary']:,}",
        "trees": result["trees"] + f", with {result['categories']} categories" * bool(result["categories"]),
        "max depth": f"{result['max_depth']:,}",
        "node labels": result["node_labels"] and f"{result['node_labels']:,}",
        "labelling": result["labelling"],
        "first": result["first"].replace("\t", "   "),
    }
    lines = "\n".join(f"{name:<12}{value}" for name, value in facts.items() if value)
    vectors = [coverage(result["vectors"])] if "vectors" in result else []
    return "\n\n".join([lines, table(["label", "examples", "%"], counts), *vectors])


def _download(given: SimpleNamespace) -> Result:
    return tensornli.download(
        given.arguments, flags.data_dir(given), mirror=given.mirror, progress=not given.quiet
    )


def _show_download(result: Result) -> str:
    return "\n".join([*result["files"], "", "Please cite:", *(f"  {each}" for each in result["citations"])])


INSPECT = Command(
    "inspect",
    "Say what a file of examples or of word vectors holds, and how it was read.",
    "tensornli inspect data/train.tsv",
    _inspect,
    _show_inspect,
    [flags.COMPQUANT, flags.VECTORS._replace(help="Word vectors whose coverage to report."), *flags.READING],
    ["FILE..."],
)
DOWNLOAD = Command(
    "download",
    "Fetch public data sets, such as quantifiers, sick, sst, trec and mrpc, or all.",
    "tensornli download sick sst",
    _download,
    _show_download,
    [
        flags.DATA_DIR,
        Flag("mirror", str, "An address to use in place of GitHub's raw files.", hint="URL"),
        flags.QUIET,
    ],
    ["NAME..."],
)
