"""Scores word vectors, and a way to compose them, against human judgements.

The difference between two results on one benchmark, by a paired bootstrap over their common items.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NotRequired, TypedDict

import numpy as np

from tensornli.distributional.benchmarks import Benchmark, Item, Kind, Phrase, read_benchmark
from tensornli.distributional.compose import Composer, OwnComposer, OwnMixture, require_parsed_corpus
from tensornli.distributional.options import BASELINE, FROM_ARGUMENTS, MIXTURES, ComposeConfig
from tensornli.distributional.scorers import (
    SCORERS,
    Figures,
    Measure,
    Reader,
    phrase_reader,
    term_of,
    try_each,
)
from tensornli.distributional.space import Reason, Space
from tensornli.distributional.word_tensors import Arguments, WordData
from tensornli.errors import DataWarning, InputError
from tensornli.io.records import Frame
from tensornli.io.table import TableOptions
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, as_vectors, spellings
from tensornli.settings.config import require_known
from tensornli.stats import Corrected, Figure, correct_together

_MOST_MISSING_NAMED = 20


class Measures(TypedDict, total=False):
    """The figures that a kind of benchmark has. One is `None` where it is not defined.

    Attributes:
        spearman: ρ between the cosines and each pair's mean rating.
        spearman_single: ρ between the cosines and all single ratings.
        map: RELPRON's mean average precision.
        accuracy: The share of analogies that are answered rightly.
        ap_chance: The share of pairs that entail, which is about a random order's average precision.
        ap_cosine: The average precision of entailment, when the pairs are ranked by their cosine.
        ap_weeds: The same by Weeds's measure of inclusion, which needs vectors without negative values.
        ap_clarke: The same by Clarke's.
        ap_balapinc: The same by balAPinc.
    """

    spearman: float | None
    spearman_single: float | None
    map: float | None
    accuracy: float | None
    ap_chance: float | None
    ap_cosine: float | None
    ap_weeds: float | None
    ap_clarke: float | None
    ap_balapinc: float | None


class GroupScores(Measures):
    """The figures of a benchmark, or of one group of its items.

    Attributes:
        ci95: The 95% bootstrap interval of each figure that this kind of benchmark has.
        items: How many items there are.
        scored: How many of them the figures are over.
        coverage: That share.
    """

    ci95: dict[Measure, list[float] | None]
    items: int
    scored: int
    coverage: float


class ItemScore(TypedDict):
    """What the vectors say of one item.

    Attributes:
        phrases: Its two phrases, or an analogy's four words. In RELPRON, it is a term alone.
        group: Its part of the benchmark, if there are several.
        ratings: Every rating that people gave it.
        score: The cosine; for an analogy 1 or 0; for a term its average precision. `None` if it has none.
    """

    phrases: list[str]
    group: str
    ratings: list[float]
    score: float | None


class Similarity(GroupScores):
    """The figures of a whole benchmark, and what they leave out.

    Attributes:
        data: The benchmark's file.
        format: Its layout, with the columns that were used.
        skipped: How many of its rows were left out, for lack of a score or a word.
        kind: What it judges.
        compose: The way to compose.
        left_out: How many items have no score, for each cause.
        missing: The words and phrases that cost the most items.
        per_item: Each item with its score, in the file's order.
        groups: The figures of each group, if there are several.
        verb_alone: The baseline's figures on the scored items, if those are phrases with types.
    """

    data: str
    format: NotRequired[str]
    skipped: NotRequired[int]
    kind: Kind
    compose: str
    left_out: dict[Reason, int]
    missing: list[str]
    per_item: NotRequired[list[ItemScore]]
    groups: NotRequired[dict[str, GroupScores]]
    verb_alone: NotRequired["Similarity"]


def similarity(
    vectors: WordVectors | PathLike,
    data: PathLike | Frame,
    compose: str | OwnMixture = "additive",
    *,
    parsed: PathLike | Iterable[PathLike] | None = None,
    types: PathLike | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    label_column: str | int | None = None,
    text_columns: str | Sequence[str | int] | None = None,
    **settings: Any,
) -> Similarity:
    r"""Scores word vectors, and a way to compose them, on a benchmark of human judgements.

    An item without a vector is left out, counted, and named in a `DataWarning`.

    Args:
        vectors: Word vectors, or their file.
        data: A file or a data frame of rated pairs, entailment pairs or analogies; RELPRON; or a standard
            phrase set.
        compose: The way to compose phrases: a method's name, or a function of your own. That takes the
            vectors of a left and a right part, and joins a phrase from the right, as in `f(s, f(v, o))`.
            One that takes a single argument gets all the phrase's vectors, as the rows of an array.
        parsed: A corpus in CoNLL-U, for the methods that build verbs and adjectives from their arguments.
        types: A lexicon file, for phrases of your own.
        encoding: The encoding of the files, if it is not UTF-8.
        delimiter: What stands between the columns of `data`: `tab`, `comma`, `semicolon`, `bar` or `space`.
        label_column: The score's column, by its name or its number from 1.
        text_columns: Likewise, the columns of the two words or phrases, or of an analogy's four.
        **settings: The method's own: `alpha`, `beta`, `gamma`, `stretch` or `ridge`. One that the method
            does not read gets a `DataWarning`, and changes nothing.

    Returns:
        The benchmark's figures, such as `spearman`, with their intervals under `ci95`, and the `coverage`.
            `per_item` has each item's score, and `compare` takes two such results.
            For phrases, `verb_alone` holds the baseline's figures on the same items.

    Examples:
        >>> import pathlib, tempfile
        >>> import numpy as np
        >>> table = np.array([[8, 2, 4, 3], [9, 5, 1, 0], [1, 4, 3, 0]], np.float32)
        >>> vectors = WordVectors(("mouse", "elephant", "car"), table)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     pairs = pathlib.Path(folder, "pairs.txt")
        ...     _ = pairs.write_text("mouse elephant 7\nmouse car 2\nelephant car 1\n")
        ...     result = similarity(vectors, pairs)
        >>> round(result["spearman"], 2), result["coverage"]
        (0.5, 1.0)
    """
    require_known(ComposeConfig, settings)
    if callable(compose) and settings:
        raise InputError(f"a function of your own takes no settings, so leave {next(iter(settings))} out")
    config = ComposeConfig() if callable(compose) else ComposeConfig(compose, **settings)
    require_parsed_corpus(config, parsed)
    config.warn_of_unread(settings)
    options = TableOptions.of(
        delimiter=delimiter, encoding=encoding, label_column=label_column, text_columns=text_columns
    )
    as_written = read_benchmark(data, options)
    as_written.warn_of_notes()
    read = phrase_reader(types, needs_types=config.compose not in MIXTURES, encoding=encoding)
    benchmark = as_written.tokenised()
    words = as_written.words | benchmark.words | _words_and_lemmas(benchmark, read)
    parsed = parsed if config.compose in FROM_ARGUMENTS else None
    needs_every_word = bool(parsed) or benchmark.kind == "analogies"
    space = Space(as_vectors(vectors, None if needs_every_word else words, encoding=encoding))
    benchmark = as_written.tokenised(
        {x for x in as_written.words if not space.rows.keys().isdisjoint(spellings(x))}
    )
    word_data = WordData(space, Arguments(parsed, words, encoding) if parsed else None)
    composer = OwnComposer(word_data, compose) if callable(compose) else Composer(word_data, config)
    result = score(benchmark, composer, read, baseline=True)
    result["format"], result["skipped"] = benchmark.format, sum(benchmark.skipped.values())
    _report_gaps(result)
    return result


def score(
    benchmark: Benchmark,
    composer: Composer,
    read: Reader,
    baseline: bool = False,
    only: Iterable[Item] | None = None,
) -> Similarity:
    """Computes what `similarity` gives, from inputs that are already read, and warns of nothing.

    Args:
        benchmark: The judgements.
        composer: The space and the way to compose.
        read: Gives a phrase its reduction.
        baseline: Whether to add `verb_alone`.
        only: The items to score, if not all.

    Returns:
        The figures, with their intervals and their coverage.
    """
    scorer = SCORERS[benchmark.kind]
    measured, errors = scorer.measure(tuple(only or benchmark.items), composer, read)
    missing = Counter(error.subject for error in errors).most_common(_MOST_MISSING_NAMED)
    result: Similarity = {
        "data": benchmark.name,
        "kind": benchmark.kind,
        "compose": composer.name,
        "spearman": None,  # Every kind of benchmark has these two keys.
        "spearman_single": None,
        **_group_scores(scorer.figures(measured), len(measured), len(benchmark.items)),
        "left_out": dict(Counter(error.reason for error in errors)),
        "missing": [name for name, _ in missing],
        "per_item": _per_item(benchmark, scorer.item_scores(measured)),
    }
    group_sizes = Counter(item.group for item in benchmark.items)
    if len(group_sizes) > 1:
        result["groups"] = {}
        for group, size in group_sizes.items():
            in_group = {item: value for item, value in measured.items() if item.group == group}
            result["groups"][group] = _group_scores(scorer.figures(in_group), len(in_group), size)
    if baseline and composer.config.compose != BASELINE and _has_verbs_or_modifiers(measured, read):
        verb_alone = Composer(composer.word_data, replace(composer.config, compose=BASELINE))
        result["verb_alone"] = score(benchmark, verb_alone, read, only=measured)
    return result


def _per_item(benchmark: Benchmark, scores: Mapping[Item, float]) -> list[ItemScore]:
    items = dict.fromkeys(map(term_of, benchmark.items)) if benchmark.kind == "relpron" else benchmark.items
    return [
        ItemScore(
            phrases=[" ".join(phrase.words) for phrase in item.phrases],
            group=item.group,
            ratings=list(item.ratings),
            score=float(scores[item]) if item in scores else None,
        )
        for item in items
    ]


def _group_scores(figures: Figures, scored: int, items: int) -> GroupScores:
    values: Measures = {}
    for name, figure in figures.items():
        values[name] = figure.value
    ci95 = {name: figure.ci95 for name, figure in figures.items()}
    return {**values, "ci95": ci95, "items": items, "scored": scored, "coverage": scored / items}


def _has_verbs_or_modifiers(items: Iterable[Item], read: Reader) -> bool:
    return any(len(read(phrase).wires) > len(phrase.words) for item in items for phrase in item.phrases)


def _words_and_lemmas(benchmark: Benchmark, read: Reader) -> set[str]:
    """Collects the forms under which the words of longer phrases will be looked up."""
    phrases = [phrase for item in benchmark.items for phrase in item.phrases if len(phrase.words) > 1]
    reductions, _ = try_each(phrases, read)
    entries = [entry for reduction in reductions.values() for entry in reduction.entries]
    return {entry.word for entry in entries} | {entry.lemma for entry in entries}


def _report_gaps(result: Similarity) -> None:
    """Warns of items without a score, and of figures that are undefined. No score at all is an error."""
    if result["left_out"]:
        reasons = ", ".join(f"{reason.replace('_', ' ')}: {n:,}" for reason, n in result["left_out"].items())
        message = (
            f"{result['data']}: {result['items'] - result['scored']:,} of {result['items']:,} items have no "
            f"score ({reasons}), among them {', '.join(map(repr, result['missing'][:5]))}"
        )
        if not result["scored"]:
            raise InputError(message)
        warnings.warn(message, DataWarning, stacklevel=4)
    if all(result[name] is None for name in result["ci95"]):
        message = f"{result['data']}: the ratings or the cosines are all equal, so ρ is undefined"
        warnings.warn(message, DataWarning, stacklevel=4)


class PairedDifference(Corrected):
    """How much higher one result is than another, when both are scored on the same items.

    Attributes:
        measure: The figure, such as `spearman`.
        items: How many items both have a score for.
        first: The first result's figure on those items. `None` where it is not defined.
        second: The second's.
        mean: The first less the second.
        ci95: The percentile interval of that, when the items are resampled together.
        p: Twice the share of resamples on the rarer side of zero. With 1,000 resamples, it is 0.002 at least.
        p_holm: That, corrected by Holm's method for all the differences that are reported with this one.
    """

    measure: Measure
    items: int
    first: float | None
    second: float | None
    mean: float | None
    ci95: list[float] | None
    p: float | None


class PairedComparison(PairedDifference):
    """The difference in the benchmark's main measure and, under `comparisons`, that in each measure."""

    comparisons: list[PairedDifference]


def compare_items(first: Similarity, second: Similarity) -> PairedComparison:
    """Does what `compare` does for two results of `similarity`."""
    differences = paired_differences(first, second)
    if not differences:
        raise InputError(
            f"{first['data']} and {second['data']} have no item in common, with the same ratings, "
            "that both results have a score for"
        )
    correct_together(differences)
    return {**differences[0], "comparisons": differences}


def paired_differences(first: Similarity, second: Similarity) -> list[PairedDifference]:
    """Gives the difference in each measure, as if it were alone. Without a common item, there is none."""
    scores = [_scores(first), _scores(second)]
    common = [item for item in scores[0] if item in scores[1]] if first["kind"] == second["kind"] else []
    if not common:
        return []
    figures_of = SCORERS[first["kind"]].figures_of_scores
    of_first, of_second = (figures_of({item: each[item] for item in common}) for each in scores)
    if all(len(item.ratings) == 1 for item in common):
        of_first.pop("spearman_single", None)  # It is then `spearman` again.
    return [_difference(name, len(common), figure, of_second[name]) for name, figure in of_first.items()]


def _scores(result: Similarity) -> dict[Item, float]:
    return {
        Item(tuple(Phrase((text,)) for text in each["phrases"]), tuple(each["ratings"]), each["group"]): score
        for each in result["per_item"]
        if (score := each["score"]) is not None
    }


def _difference(measure: Measure, items: int, first: Figure, second: Figure) -> PairedDifference:
    mean = None if first.value is None or second.value is None else first.value - second.value
    interval, p = None, None
    if first.resampled is not None and second.resampled is not None:
        gaps = first.resampled - second.resampled
        gaps = gaps[np.isfinite(gaps)]
        rarer = min(np.sum(gaps <= 0), np.sum(gaps >= 0))
        interval, p = Figure(mean, gaps).ci95, min(float(2 * (rarer + 1) / (len(gaps) + 1)), 1.0)
    return PairedDifference(
        measure=measure,
        items=items,
        first=first.value,
        second=second.value,
        mean=mean,
        ci95=interval,
        p=p,
        p_holm=p,
    )
