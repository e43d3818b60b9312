"""Commands for distributional models: `vectors`, `parse`, `neighbours`, `similarity` and `compose`."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

import tensornli
from tensornli.cli import command
from tensornli.cli.command import Command, Flag, files
from tensornli.cli.text import percent, table
from tensornli.distributional.methods import METHODS
from tensornli.distributional.options import VECTOR_SETTINGS, ComposeConfig, SpaceConfig
from tensornli.distributional.pregroup import format_type
from tensornli.distributional.space import Inclusion, inclusion_if_defined
from tensornli.errors import InputError, plural
from tensornli.io.table import TableOptions
from tensornli.io.writing import require_new, reserving

if TYPE_CHECKING:
    from tensornli.distributional.compose import ComposedPhrase
    from tensornli.distributional.corpus import ParsedCorpus
    from tensornli.distributional.similarity import Similarity

_VECTORS = command.VECTORS._replace(help="Word vectors: GloVe, or word2vec text or binary.", required=True)
_CORPUS = Flag("corpus", str, "Plain or compressed text; commas between files.", hint="FILE", required=True)
_OUT = Flag("out", str, "The CoNLL-U file; .gz compresses it.", hint="FILE", required=True, is_output=True)
_DATA = Flag("data", str, "", hint="FILE", required=True)
_COMPOSE_INPUTS = (
    Flag("parsed", str, "A corpus in CoNLL-U, for the methods that need a word's arguments.", hint="FILE"),
    Flag("types", str, "A lexicon of pregroup types. Without one, spaCy finds them.", hint="FILE"),
)
_HEADINGS = {"spearman": "ρ over means", "spearman_single": "ρ over single ratings", "map": "MAP"}
_SHOWN_VALUES = 8


def _setting_flags(config: type, chooser: str, settings_of_method: Mapping[str, Sequence[str]]) -> list[Flag]:
    """Makes a flag of each setting. The help of one that only some methods read names those methods."""
    described = []
    for flag in command.setting_flags(of=config):
        readers = [method for method, settings in settings_of_method.items() if flag.name in settings]
        if 0 < len(readers) < len(settings_of_method):
            flag = flag._replace(help=f"{flag.help} Applies to {chooser}: {', '.join(readers)}.")
        described.append(flag)
    return described


_METHOD, *_METHOD_SETTINGS = _setting_flags(
    ComposeConfig, "--compose", {name: method.settings for name, method in METHODS.items()}
)


def _compose_options(given: SimpleNamespace) -> dict[str, Any]:
    """Gathers the keyword arguments that `similarity` and `compose` share."""
    settings = command.settings(given, ComposeConfig)
    ComposeConfig(**settings)  # So that a wrong value is refused before JAX loads.
    return settings | {"parsed": files(given.parsed or ""), "types": given.types}


class VectorsResult(TypedDict):
    """What `vectors` made, and from how many running words."""

    words: int
    dimensions: int
    method: str
    tokens: int
    seconds: float
    path: str


def _vectors(given: SimpleNamespace) -> VectorsResult:
    from tensornli.distributional.corpus import read_corpus
    from tensornli.distributional.counting import vectors_of

    start = time.perf_counter()
    settings, paths = command.settings(given, SpaceConfig), files(given.corpus)
    config = SpaceConfig(**settings)
    with reserving(given.out):
        require_new(given.out, given.overwrite)
        config.warn_of_unread(settings)
        corpus = read_corpus(paths, given.encoding)
        vectors = vectors_of(corpus, config, progress=not given.quiet)
        tensornli.write_vectors(vectors, given.out, overwrite=given.overwrite)
    words, dimensions = vectors.table.shape
    return {
        "words": words,
        "dimensions": dimensions,
        "method": config.method,
        "tokens": corpus.tokens,
        "seconds": round(time.perf_counter() - start, 1),
        "path": given.out,
    }


def _show_vectors(result: VectorsResult) -> str:
    return (
        f"{result['path']}: {result['words']:,} words in {result['dimensions']:,} dimensions, "
        f"by {result['method']} from {result['tokens']:,} running words, in {result['seconds']} s"
    )


VECTORS = Command(
    "vectors",
    "Make word vectors from a corpus, by counting or by word2vec.",
    "tensornli vectors --corpus=text.txt.gz --method=ppmi --out=ppmi.bin",
    _vectors,
    _show_vectors,
    [
        _CORPUS._replace(help="Text or CoNLL-U, plain or compressed; commas between files."),
        _OUT._replace(help="In word2vec's format: binary for .bin, else text."),
        *_setting_flags(SpaceConfig, "--method", VECTOR_SETTINGS),
        command.ENCODING,
        command.OVERWRITE,
        command.QUIET,
    ],
)


def _parse(given: SimpleNamespace) -> ParsedCorpus:
    return tensornli.parse_corpus(
        files(given.corpus),
        given.out,
        encoding=given.encoding,
        overwrite=given.overwrite,
        progress=not given.quiet,
    )


def _show_parse(result: ParsedCorpus) -> str:
    return f"{result['path']}: {plural(result['sentences'], 'sentence')}, {plural(result['tokens'], 'token')}"


PARSE = Command(
    "parse",
    "Give a corpus lemmas and dependencies, with spaCy. Repeat the command to resume.",
    "tensornli parse --corpus=text.txt.gz --out=text.conllu.gz",
    _parse,
    _show_parse,
    [_CORPUS, _OUT, command.ENCODING, command.OVERWRITE, command.QUIET],
)


def _neighbours(given: SimpleNamespace) -> dict[str, dict[str, float]]:
    found = tensornli.neighbours(given.vectors, *given.arguments, count=given.count, encoding=given.encoding)
    return {"neighbours": dict(found)}


def _show_neighbours(result: dict[str, dict[str, float]]) -> str:
    return table(["word", "cosine"], [(word, f"{value:.3f}") for word, value in result["neighbours"].items()])


NEIGHBOURS = Command(
    "neighbours",
    "List a word's nearest words or, given three, complete the analogy.",
    "tensornli neighbours --vectors=ppmi.bin man king woman",
    _neighbours,
    _show_neighbours,
    [_VECTORS, Flag("count", int, "How many to list.", 10), command.ENCODING],
    ["WORD..."],
)


def _similarity(given: SimpleNamespace) -> Similarity:
    options = _compose_options(given) | command.options(given, TableOptions)
    return tensornli.similarity(given.vectors, given.data, **options)


def _show_similarity(result: Similarity) -> str:
    notes = [
        f"{result['data']}: {plural(result['items'], 'item')}, read as {result['format']}.",
        "[95% bootstrap interval].",
    ]
    if "verb_alone" in result:
        rows = _score_rows(result["compose"], result) + _score_rows("verb alone", result["verb_alone"])
        notes.append("The baseline is scored on the same items.")
    else:
        rows = _score_rows("all", result)
    if "ap_weeds" in result and result["ap_weeds"] is None:
        notes.append("Feature inclusion needs vectors without negative values.")
    headings = [_HEADINGS.get(name, name.replace("ap_", "AP, ")) for name in result["ci95"]]
    return f"{table(['', *headings, 'scored', 'coverage %'], rows)}\n\n{' '.join(notes)}"


def _score_rows(label: str, result: Similarity) -> list[list[str]]:
    """Makes a row for the whole benchmark, and an indented one for each group."""
    groups = [(f"  {name}", group) for name, group in result.get("groups", {}).items()]
    rows = []
    for name, scores in [(label, result), *groups]:
        cells = [_with_interval(scores[metric], scores["ci95"][metric]) for metric in result["ci95"]]
        rows.append([name, *cells, f"{scores['scored']:,}", percent(scores["coverage"], 1)])
    return rows


def _with_interval(value: float | None, interval: list[float] | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f} [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else f"{value:.3f}"


SIMILARITY = Command(
    "similarity",
    "Score word vectors, and a way to compose them, against human judgements.",
    "tensornli similarity --vectors=ppmi.bin --data=data/phrases/gs2011.txt --compose=multiplicative",
    _similarity,
    _show_similarity,
    [
        _VECTORS,
        _DATA._replace(help="Rated pairs, a phrase set, RELPRON, entailments or analogies."),
        _METHOD,
        *_METHOD_SETTINGS,
        *_COMPOSE_INPUTS,
        *command.TABLE_READING,
    ],
)


class ComposeResult(TypedDict):
    """A phrase's diagram and vector. With a `second` phrase, `cosine` and `inclusion` compare the two."""

    type: str
    words: list[dict[str, str]]
    cups: tuple[tuple[int, int], ...]
    diagram: str
    readings: int
    compose: str
    shape: tuple[int, ...]
    vector: list[float]
    neighbours: dict[str, float]
    second: NotRequired[ComposeResult]
    cosine: NotRequired[float]
    inclusion: NotRequired[Inclusion | None]


def _compose(given: SimpleNamespace) -> ComposeResult:
    options = _compose_options(given) | {"encoding": given.encoding}
    phrases = tensornli.compose(given.vectors, *given.arguments, reading=given.reading, **options)
    most_values = None if given.json else _SHOWN_VALUES
    result = _describe(phrases[0], most_values)
    if len(phrases) == 2:
        first, second = phrases
        if first.vector.shape != second.vector.shape:
            raise InputError(f"{first.compose} puts the phrases in different spaces; try copy_subject")
        result["second"] = _describe(second, most_values)
        result["cosine"] = tensornli.cosine(first.vector, second.vector)
        result["inclusion"] = inclusion_if_defined(first.vector, second.vector)
    return result


def _describe(phrase: ComposedPhrase, most_values: int | None) -> ComposeResult:
    reduction = phrase.reduction
    return {
        "type": format_type(reduction.type),
        "words": [{"word": entry.word, "type": format_type(entry.type)} for entry in reduction.entries],
        "cups": reduction.cups,
        "diagram": str(reduction),
        "readings": phrase.readings,
        "compose": phrase.compose,
        "shape": phrase.vector.shape,
        "vector": phrase.vector.ravel()[:most_values].tolist(),
        "neighbours": dict(phrase.neighbours),
    }


def _show_compose(result: ComposeResult) -> str:
    type_line = f"type: {result['type']}"
    if result["readings"] > 1:
        type_line += f"; one of {result['readings']:,} readings, which --reading=N chooses among"
    shape = " × ".join(map(str, result["shape"]))
    values = ", ".join(f"{value:.4g}" for value in result["vector"])
    lines = [result["diagram"], "", type_line, f"{result['compose']}, {shape} values: [{values}, ...]"]
    if result["neighbours"]:
        nearest = ", ".join(f"{word} {value:.2f}" for word, value in result["neighbours"].items())
        lines.append(f"nearest: {nearest}")
    if "second" in result:
        lines += ["", _show_compose(result["second"]), "", f"cosine: {result['cosine']:.3f}"]
        if inclusion := result["inclusion"]:
            share = "all" if inclusion["included"] else "not all"
            graded = ", ".join(f"{name} {x:.3f}" for name, x in inclusion.items() if name != "included")
            lines.append(f"features of the first in the second: {share}; {graded}")
    return "\n".join(lines)


COMPOSE = Command(
    "compose",
    "Turn a phrase into a cup diagram and a vector. Two phrases are also compared.",
    'tensornli compose --vectors=ppmi.bin "cells which express proteins"',
    _compose,
    _show_compose,
    [
        _VECTORS,
        Flag("compose", str, "As for similarity. Default: copy_subject with --parsed, else kronecker."),
        *_METHOD_SETTINGS,
        *_COMPOSE_INPUTS,
        command.ENCODING,
        Flag("reading", int, "Which reduction to use, if there are several.", 1),
    ],
    ["PHRASE", "[PHRASE]"],
)
