"""Commands for distributional models: `vectors`, `parse`, `neighbours`, `similarity` and `compose`."""

import time
from types import SimpleNamespace

import tensornli
from tensornli.base.errors import InputError
from tensornli.base.files import require_free
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result, files
from tensornli.cli.terminal_text import percent, table
from tensornli.distributional.grammar.pregroup import format_type
from tensornli.distributional.options import BASELINE, ComposeConfig, SpaceConfig
from tensornli.distributional.spaces.corpus import read_corpus

_CORPUS = Flag("corpus", str, "Plain or gzipped text; commas between files.", hint="FILE", required=True)
_VECTORS = flags.VECTORS._replace(help="Word vectors: GloVe, or word2vec text or binary.", required=True)
_ENCODING = Flag("encoding", str, "That of the text, if not UTF-8.")
_COMPOSING = (
    Flag("parsed", str, "A corpus in CoNLL-U, for the methods that need a word's arguments.", hint="FILE"),
    Flag("types", str, "A lexicon of pregroup types. Without one, spaCy finds them.", hint="FILE"),
    _ENCODING,
)
_NAMES = {"spearman": "ρ over means", "spearman_single": "ρ over single ratings", "map": "MAP"}
_SHOWN_VALUES = 8


def _vectors(given: SimpleNamespace) -> Result:
    from tensornli.distributional.spaces.counting import require_library

    settings, paths, start = flags.settings(given, SpaceConfig), files(given.corpus), time.perf_counter()
    require_library(SpaceConfig(**settings).method)
    require_free(given.out, given.overwrite, paths)
    corpus = read_corpus(paths, given.encoding)
    vectors = tensornli.build_vectors(corpus, progress=not given.quiet, **settings)
    tensornli.write_vectors(vectors, given.out)
    words, dimensions = vectors.table.shape
    return {
        "words": words,
        "dimensions": dimensions,
        "method": vectors.name,
        "tokens": corpus.tokens,
        "seconds": round(time.perf_counter() - start, 1),
        "path": given.out,
    }


def _composing(given: SimpleNamespace) -> Result:
    settings = flags.settings(given, ComposeConfig)
    ComposeConfig(**settings)  # So that a slip is answered before JAX loads.
    return settings | {"parsed": files(given.parsed or ""), "types": given.types, "encoding": given.encoding}


def _show_similarity(result: Result) -> str:
    def figure(part: Result, name: str) -> str:
        value, ends = part[name], part["ci95"][name]
        return "-" if value is None else f"{value:.3f}" + (f" [{ends[0]:.3f}, {ends[1]:.3f}]" if ends else "")

    def rows(label: str, own: Result) -> list[list[str]]:
        parts = {label: own} | {f"  {name}": part for name, part in own.get("groups", {}).items()}
        return [
            [name, *(figure(x, key) for key in own["ci95"]), f"{x['scored']:,}", percent(x["coverage"], 1)]
            for name, x in parts.items()
        ]

    header = [_NAMES.get(name, name.replace("ap_", "AP, ")) for name in result["ci95"]]
    body = rows("all" if BASELINE not in result else result["compose"], result) + (
        rows("verb alone", result[BASELINE]) if BASELINE in result else []
    )
    notes = [f"{result['data']}: {plural(result['items'], 'item')}; [95% bootstrap interval]."]
    notes += ["The baseline is scored on the same items."] * (BASELINE in result)
    notes += ["Feature inclusion needs vectors without negative values."] * (
        result.get("ap_weeds", 0) is None
    )
    return f"{table(['', *header, 'scored', 'coverage %'], body)}\n\n{' '.join(notes)}"


def _compose(given: SimpleNamespace) -> Result:
    meanings = tensornli.compose(given.vectors, *given.arguments, reading=given.reading, **_composing(given))
    first, *others = (
        {
            "type": format_type(each.reduction.type),
            "words": [{"word": x.word, "type": format_type(x.type)} for x in each.reduction.entries],
            "cups": each.reduction.cups,
            "diagram": str(each.reduction),
            "readings": each.readings,
            "compose": each.compose,
            "shape": each.vector.shape,
            "vector": each.vector.ravel()[: None if given.json else _SHOWN_VALUES].tolist(),
            "neighbours": dict(each.neighbours),
        }
        for each in meanings
    )
    if not others:
        return first
    x, y = (each.vector for each in meanings)
    if x.shape != y.shape:
        raise InputError(f"{meanings[0].compose} puts the phrases in different spaces; try copy_subject")
    included = tensornli.inclusion(x, y) if min(x.min(), y.min()) >= 0 else None
    return first | {"second": others[0], "cosine": tensornli.cosine(x, y), "inclusion": included}


def _show_compose(result: Result) -> str:
    values = ", ".join(f"{value:.4g}" for value in result["vector"])
    lines = [result["diagram"], "", f"type: {result['type']}"]
    if result["readings"] > 1:
        lines[-1] += f"; one of {result['readings']:,} readings, which --reading=N chooses among"
    lines.append(f"{result['compose']}, {' × '.join(map(str, result['shape']))} values: [{values}, ...]")
    if result["neighbours"]:
        lines.append("nearest: " + ", ".join(f"{word} {x:.2f}" for word, x in result["neighbours"].items()))
    if "second" in result:
        lines += ["", _show_compose(result["second"]), "", f"cosine: {result['cosine']:.3f}"]
        if found := result["inclusion"]:
            graded = ", ".join(f"{name} {value:.3f}" for name, value in found.items() if name != "included")
            lines.append(
                f"features of the first in the second: {'all' if found['included'] else 'not all'}; {graded}"
            )
    return "\n".join(lines)


VECTORS = Command(
    "vectors",
    "Make word vectors from a corpus, by counting or by word2vec.",
    "tensornli vectors --corpus=text.txt.gz --method=ppmi --out=ppmi.bin",
    _vectors,
    lambda r: (
        f"{r['path']}: {r['words']:,} words in {r['dimensions']:,} dimensions, by {r['method']} "
        f"from {r['tokens']:,} running words, in {r['seconds']} s"
    ),
    [
        _CORPUS._replace(help="Text or CoNLL-U, plain or gzipped; commas between files."),
        Flag("out", str, "In word2vec's format: binary for .bin, else text.", hint="FILE", required=True),
        *flags.setting_flags(of=SpaceConfig),
        _ENCODING,
        flags.OVERWRITE,
        flags.QUIET,
    ],
)
PARSE = Command(
    "parse",
    "Give a corpus lemmas and dependencies, with spaCy. Repeat the command to resume.",
    "tensornli parse --corpus=text.txt.gz --out=text.conllu.gz",
    lambda given: tensornli.parse_corpus(
        files(given.corpus),
        given.out,
        encoding=given.encoding,
        overwrite=given.overwrite,
        progress=not given.quiet,
    ),
    lambda r: f"{r['path']}: {plural(r['sentences'], 'sentence')}, {plural(r['tokens'], 'token')}",
    [
        _CORPUS,
        Flag("out", str, "The CoNLL-U file; .gz compresses it.", hint="FILE", required=True),
        _ENCODING,
        flags.OVERWRITE,
        flags.QUIET,
    ],
)
NEIGHBOURS = Command(
    "neighbours",
    "List a word's nearest words or, given three, complete the analogy.",
    "tensornli neighbours --vectors=ppmi.bin man king woman",
    lambda given: {
        "neighbours": dict(tensornli.neighbours(given.vectors, *given.arguments, count=given.count))
    },
    lambda r: table(["word", "cosine"], [(word, f"{x:.3f}") for word, x in r["neighbours"].items()]),
    [_VECTORS, Flag("count", int, "How many to list.", 10)],
    ["WORD..."],
)
SIMILARITY = Command(
    "similarity",
    "Score word vectors, and a way to compose them, against human judgements.",
    "tensornli similarity --vectors=ppmi.bin --data=data/phrases/gs2011.txt --compose=multiplicative",
    lambda given: tensornli.similarity(given.vectors, given.data, **_composing(given)),
    _show_similarity,
    [
        _VECTORS,
        Flag(
            "data",
            str,
            "Rated pairs, a phrase set, RELPRON, entailments or analogies.",
            hint="FILE",
            required=True,
        ),
        *flags.setting_flags(of=ComposeConfig),
        *_COMPOSING,
    ],
)
COMPOSE = Command(
    "compose",
    "Turn a phrase into a cup diagram and a vector. Two phrases are also compared.",
    'tensornli compose --vectors=ppmi.bin "cells which express proteins"',
    _compose,
    _show_compose,
    [
        _VECTORS,
        Flag("compose", str, "As for similarity. Default: copy_subject with --parsed, else kronecker."),
        *flags.setting_flags(of=ComposeConfig)[1:],
        *_COMPOSING,
        Flag("reading", int, "Which reduction to use, if there are several.", 1),
    ],
    ["PHRASE", "[PHRASE]"],
)
