"""Commands on data files: `inspect` and `download`. They never load JAX."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, NotRequired, TypedDict, final

import tensornli
from tensornli.cli import command
from tensornli.cli.command import Command, Flag
from tensornli.cli.text import coverage, percent, table
from tensornli.errors import InputError, plural
from tensornli.io.table import LayoutError, TableOptions
from tensornli.io.word_vectors import Coverage, holds_vectors, read_vectors
from tensornli.tasks.languages import labelling
from tensornli.trees.examples import DatasetDescription

if TYPE_CHECKING:  # The other commands should not wait for this import.
    from tensornli.distributional.benchmarks import Benchmark
    from tensornli.io.download import Download

_ITEM_NAMES = {
    "ratings": "rated pairs",
    "entailment": "pairs that are judged true or false",
    "relpron": "terms with a property",
    "analogies": "analogies",
}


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


@final
class InspectedBenchmark(TypedDict):
    """What `inspect` says of a file for `similarity`. `examples` counts the distinct pairs or analogies."""

    kind: str
    format: str
    examples: int
    ratings: int
    skipped: int
    skipped_because: dict[str, int]
    vocabulary: int
    first: str


Inspected = InspectedVectors | InspectedExamples | InspectedBenchmark


def _inspect(given: SimpleNamespace) -> Inspected:
    path, *more = given.arguments
    options = command.options(given)
    # Looking into a pipe would use up its start, so only a regular file can hold anything but examples.
    is_one_file = not more and Path(path).is_file()
    if is_one_file and options.keys() <= {"encoding"} and holds_vectors(path):
        return _inspect_vectors(path, given.encoding)
    try:
        return _inspect_examples(given)
    except LayoutError:
        if is_one_file and (benchmark := _as_benchmark(path, options)):
            return _inspect_benchmark(benchmark)
        raise


def _as_benchmark(path: str, options: Mapping[str, str]) -> Benchmark | None:
    """The file as `similarity` reads it, or `None` if it cannot, or if it looks like labelled sentences."""
    from tensornli.distributional.benchmarks import read_benchmark

    try:
        benchmark = read_benchmark(path, TableOptions.of(**options))
    except InputError:
        return None
    ratings = {rating for item in benchmark.items for rating in item.ratings}
    could_be_classes_or_ids = all(map(float.is_integer, ratings)) and (benchmark.notes or len(ratings) <= 3)
    has_sentences = any(len(x.words) > 1 and not x.types for item in benchmark.items for x in item.phrases)
    return None if could_be_classes_or_ids and has_sentences else benchmark


def _inspect_benchmark(benchmark: Benchmark) -> InspectedBenchmark:
    benchmark.warn_of_notes()
    return {
        "kind": benchmark.kind,
        "format": benchmark.format,
        "examples": len(benchmark.items),
        "ratings": sum(len(item.ratings) for item in benchmark.items),
        "skipped": sum(benchmark.skipped.values()),
        "skipped_because": dict(benchmark.skipped),
        "vocabulary": len(benchmark.words),
        "first": "\t".join(" ".join(phrase.words) for phrase in benchmark.items[0].phrases)[:400],
    }


def _inspect_vectors(path: str, encoding: str | None) -> InspectedVectors:
    vectors = read_vectors(path, encoding=encoding)
    return {
        "words": len(vectors.words),
        "dimensions": vectors.table.shape[1],
        "repeated": vectors.repeated,
        "format": vectors.format,
        "first_words": list(vectors.words[:10]),
        "sha256": vectors.digest(),
    }


def _inspect_examples(given: SimpleNamespace) -> InspectedExamples:
    data = tensornli.read_pairs(*given.arguments, **command.options(given))
    if given.compquant:
        data = tensornli.to_compquant(data)
    (first,) = data.select([0]).rows()
    result: InspectedExamples = {**data.describe(), "labelling": labelling(data), "first": first[:400]}
    if given.vectors:
        counts = data.word_counts()
        vectors = read_vectors(given.vectors, counts, encoding=given.encoding).match(counts)
        result["vectors"] = {
            "name": vectors.name,
            "dimensions": vectors.table.shape[1],
            "coverage": {"all": vectors.coverage(counts)},
        }
    return result


def _show_inspect(result: Inspected) -> str:
    if "dimensions" in result:
        return _show_vectors(result)
    return _show_benchmark(result) if "kind" in result else _show_examples(result)


def _show_benchmark(result: InspectedBenchmark) -> str:
    facts = {
        "format": result["format"],
        "examples": f"{result['examples']:,} {_ITEM_NAMES[result['kind']]}, for `tensornli similarity`",
        "skipped": _skipped(result),
        "vocabulary": f"{result['vocabulary']:,}",
        "first": result["first"].replace("\t", "   "),
    }
    return _list_facts(facts)


def _skipped(result: InspectedBenchmark | InspectedExamples) -> str:
    reasons = "".join(f"; {count:,}: {why}" for why, count in result["skipped_because"].items())
    return f"{result['skipped']:,}{reasons}"


def _list_facts(facts: Mapping[str, str | None]) -> str:
    return "\n".join(f"{name:<12}{value}" for name, value in facts.items() if value)


def _show_vectors(result: InspectedVectors) -> str:
    size = f"{plural(result['words'], 'vector')} of {result['dimensions']} dimensions"
    repeated = f"; {plural(result['repeated'], 'repeated word')} left out" if result["repeated"] else ""
    return f"{result['format']}: {size}{repeated}\nfirst words: {', '.join(result['first_words'])}"


def _show_examples(result: InspectedExamples) -> str:
    categories = f", with {result['categories']} categories" if result["categories"] else ""
    facts = {
        "format": result["format"],
        "examples": f"{result['examples']:,} {result['task']}",
        "skipped": _skipped(result),
        "sentences": f"{result['sentences']:,} distinct, of up to {result['max_words']:,} words",
        "vocabulary": f"{result['vocabulary']:,}",
        "trees": result["trees"] + categories,
        "max depth": f"{result['max_depth']:,}",
        "node labels": f"{result['node_labels']:,}" if result["node_labels"] else None,
        "labelling": result["labelling"],
        "first": result["first"].replace("\t", "   "),
    }
    labels = [(label, f"{n:,}", percent(n / result["examples"], 1)) for label, n in result["labels"].items()]
    parts = [_list_facts(facts), table(["label", "examples", "%"], labels)]
    if "vectors" in result:
        vectors = result["vectors"]
        parts.append(coverage(vectors["name"], vectors["dimensions"], vectors["coverage"]))
    return "\n\n".join(parts)


def _download(given: SimpleNamespace) -> Download:
    return tensornli.download(
        given.arguments,
        command.data_dir(given),
        mirror=given.mirror,
        overwrite=given.overwrite,
        progress=not given.quiet,
    )


def _show_download(result: Download) -> str:
    return "\n".join([*result["files"], "", "Please cite:", *(f"  {each}" for each in result["citations"])])


INSPECT = Command(
    "inspect",
    "Say what a file of examples, ratings or word vectors holds, and how it was read.",
    "tensornli inspect data/train.tsv",
    _inspect,
    _show_inspect,
    [
        command.COMPQUANT,
        command.VECTORS._replace(help="Word vectors whose coverage to report."),
        *command.READING,
    ],
    ["FILE..."],
)
DOWNLOAD = Command(
    "download",
    "Fetch public data sets, such as quantifiers, sick, sst, trec and mrpc, or all.",
    "tensornli download sick sst",
    _download,
    _show_download,
    [
        command.DATA_DIR,
        Flag("mirror", str, "An address to use in place of GitHub's raw files.", hint="URL"),
        command.OVERWRITE._replace(help="Replace a file that is not the published one."),
        command.QUIET,
    ],
    ["NAME..."],
)
