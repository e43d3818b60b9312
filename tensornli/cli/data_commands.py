"""Commands on data files: `inspect` and `download`. They never load JAX."""

from __future__ import annotations

from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, NotRequired, TypedDict, final

import tensornli
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag
from tensornli.cli.result_text import coverage
from tensornli.cli.terminal_text import percent, table
from tensornli.data.examples import DatasetDescription
from tensornli.data.vector_formats import holds_vectors
from tensornli.data.word_vectors import Coverage, read_vectors
from tensornli.tasks.quantifier_sentences import labelling

if TYPE_CHECKING:  # The other commands should not wait for this import.
    from tensornli.data.download import Download


@final
class InspectedVectors(TypedDict):
    """What `inspect` says of a file of word vectors. `repeated` counts the entries that were left out."""

    words: int
    dimensions: int
    repeated: int
    format: str
    first_words: list[str]
    sha256: str


class CoveringVectors(TypedDict):
    """The file that `--vectors` names, and its coverage of the examples, under the key `all`."""

    name: str
    dimensions: int
    coverage: dict[str, Coverage]


@final
class InspectedExamples(DatasetDescription):
    """What `inspect` says of files of examples. `first` is the start of the first example as it was read."""

    labelling: str | None
    first: str
    vectors: NotRequired[CoveringVectors]


def _inspect(given: SimpleNamespace) -> InspectedVectors | InspectedExamples:
    path, *more = given.arguments
    # Looking into a pipe would use up its start, so only a regular file can turn out to hold vectors.
    if not more and not flags.options(given) and Path(path).is_file() and holds_vectors(path):
        return _inspect_vectors(path)
    return _inspect_examples(given)


def _inspect_vectors(path: str) -> InspectedVectors:
    vectors = read_vectors(path)
    return {
        "words": len(vectors.words),
        "dimensions": vectors.table.shape[1],
        "repeated": vectors.repeated,
        "format": vectors.format,
        "first_words": list(vectors.words[:10]),
        "sha256": vectors.digest(),
    }


def _inspect_examples(given: SimpleNamespace) -> InspectedExamples:
    data = tensornli.read_pairs(*given.arguments, **flags.options(given))
    if given.compquant:
        data = tensornli.to_compquant(data)
    (first,) = data.select([0]).rows()
    result: InspectedExamples = {**data.describe(), "labelling": labelling(data), "first": first[:400]}
    if given.vectors:
        counts = data.word_counts()
        vectors = read_vectors(given.vectors, counts).match(counts)
        result["vectors"] = {
            "name": vectors.name,
            "dimensions": vectors.table.shape[1],
            "coverage": {"all": vectors.coverage(counts)},
        }
    return result


def _show_inspect(result: InspectedVectors | InspectedExamples) -> str:
    return _show_vectors(result) if "dimensions" in result else _show_examples(result)


def _show_vectors(result: InspectedVectors) -> str:
    size = f"{plural(result['words'], 'vector')} of {result['dimensions']} dimensions"
    repeated = f"; {plural(result['repeated'], 'repeated word')} left out" if result["repeated"] else ""
    return f"{result['format']}: {size}{repeated}\nfirst words: {', '.join(result['first_words'])}"


def _show_examples(result: InspectedExamples) -> str:
    reasons = "".join(f"; {count:,}: {why}" for why, count in result["skipped_because"].items())
    categories = f", with {result['categories']} categories" if result["categories"] else ""
    facts = {
        "format": result["format"],
        "examples": f"{result['examples']:,} {result['task']}",
        "skipped": f"{result['skipped']:,}{reasons}",
        "sentences": f"{result['sentences']:,} distinct, of up to {result['max_words']:,} words",
        "vocabulary": f"{result['vocabulary']:,}",
        "trees": result["trees"] + categories,
        "max depth": f"{result['max_depth']:,}",
        "node labels": f"{result['node_labels']:,}" if result["node_labels"] else None,
        "labelling": result["labelling"],
        "first": result["first"].replace("\t", "   "),
    }
    labels = [(label, f"{n:,}", percent(n / result["examples"], 1)) for label, n in result["labels"].items()]
    parts = [
        "\n".join(f"{name:<12}{value}" for name, value in facts.items() if value),
        table(["label", "examples", "%"], labels),
    ]
    if "vectors" in result:
        vectors = result["vectors"]
        parts.append(coverage(vectors["name"], vectors["dimensions"], vectors["coverage"]))
    return "\n\n".join(parts)


def _download(given: SimpleNamespace) -> Download:
    return tensornli.download(
        given.arguments, flags.data_dir(given), mirror=given.mirror, progress=not given.quiet
    )


def _show_download(result: Download) -> str:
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
