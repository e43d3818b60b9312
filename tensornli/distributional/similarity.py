"""Scores word vectors, and a way to compose them, against human judgements, and compares two such results."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal, NotRequired, TypedDict, TypeVar

import numpy as np

from tensornli import stats
from tensornli.distributional import word_types
from tensornli.distributional.arguments import Arguments, WordData
from tensornli.distributional.benchmarks import Benchmark, Item, Kind, RatedPhrase, read_benchmark
from tensornli.distributional.compose import Composer, OwnMixture, PhraseVector
from tensornli.distributional.functor import contract
from tensornli.distributional.methods import BASELINE, METHODS, WordTensor, regression
from tensornli.distributional.options import ComposeConfig
from tensornli.distributional.pregroup import LexicalEntry, Reduction, Type, format_type
from tensornli.distributional.space import (
    Inclusion,
    Reason,
    Space,
    UnscorableError,
    cosine,
    inclusion_if_defined,
    near_one,
    unit,
)
from tensornli.errors import DataWarning, InputError
from tensornli.io.records import Frame
from tensornli.io.table import TableOptions
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, as_vectors, spellings
from tensornli.stats import Statistic

K = TypeVar("K")
T = TypeVar("T")

Metric = Literal[
    "spearman",
    "spearman_single",
    "map",
    "accuracy",
    "ap_chance",
    "ap_cosine",
    "ap_weeds",
    "ap_clarke",
    "ap_balapinc",
]
Metrics = dict[Metric, Statistic]
Reader = Callable[[RatedPhrase], Reduction]

_MOST_MISSING_NAMED = 20


class GroupScores(TypedDict):
    """The metrics of a benchmark, or of one group of its items. One is `None` where it is not defined.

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
        ci95: The 95% bootstrap interval of each metric that this kind of benchmark has.
        items: How many items there are.
        scored: How many of them the metrics are over.
        coverage: That share.
    """

    spearman: NotRequired[float | None]
    spearman_single: NotRequired[float | None]
    map: NotRequired[float | None]
    accuracy: NotRequired[float | None]
    ap_chance: NotRequired[float | None]
    ap_cosine: NotRequired[float | None]
    ap_weeds: NotRequired[float | None]
    ap_clarke: NotRequired[float | None]
    ap_balapinc: NotRequired[float | None]
    ci95: dict[Metric, list[float] | None]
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
    """The metrics of a whole benchmark, and what they leave out.

    Attributes:
        data: The benchmark's file.
        format: Its layout, with the columns that were used.
        skipped: How many of its rows were left out, for lack of a score or a word.
        kind: What it judges.
        compose: The way to compose.
        left_out: How many items have no score, for each cause.
        missing: The words and phrases that cost the most items.
        per_item: Each item with its score, in the file's order.
        groups: The metrics of each group, if there are several.
        verb_alone: The baseline's metrics on the scored items, if those are phrases with types.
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
    verb_alone: NotRequired[Similarity]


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
        The benchmark's metrics, such as `spearman`, with their intervals under `ci95`, and the `coverage`.
            `per_item` has each item's score, and `compare` takes two such results.
            For phrases, `verb_alone` holds the baseline's metrics on the same items.

    Examples:
        >>> import pathlib, tempfile
        >>> table = np.array([[8, 2, 4, 3], [9, 5, 1, 0], [1, 4, 3, 0]], np.float32)
        >>> vectors = WordVectors(("mouse", "elephant", "car"), table)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     pairs = pathlib.Path(folder, "pairs.txt")
        ...     _ = pairs.write_text("mouse elephant 7\nmouse car 2\nelephant car 1\n")
        ...     result = similarity(vectors, pairs)
        >>> round(result["spearman"], 2), result["coverage"]
        (0.5, 1.0)
    """
    own, method = (compose, "additive") if callable(compose) else (None, compose)
    if own is not None and settings:
        raise InputError(f"a function of your own takes no settings, so leave {next(iter(settings))} out")
    config = ComposeConfig.checked(method, settings, has_corpus=bool(parsed))
    options = TableOptions.of(
        delimiter=delimiter, encoding=encoding, label_column=label_column, text_columns=text_columns
    )
    as_written = read_benchmark(data, options)
    as_written.warn_of_notes()
    read = phrase_reader(types, needs_types=not METHODS[method].mixture, encoding=encoding)

    # A file of vectors may take gigabytes, so only the words that can be looked up are kept.
    words = as_written.words | _words_and_lemmas(as_written.tokenised(), read)
    parsed = parsed if METHODS[method].from_usage else None
    needs_every_word = parsed or as_written.kind == "analogies"
    space = Space(as_vectors(vectors, None if needs_every_word else words, encoding=encoding))
    known = {word for word in as_written.words if not space.rows.keys().isdisjoint(spellings(word))}
    benchmark = as_written.tokenised(whole_words=known)

    word_data = WordData(space, Arguments(parsed, words, encoding) if parsed else None)
    result = score(benchmark, Composer(word_data, config, own), read, baseline=True)
    result["format"], result["skipped"] = benchmark.format, sum(benchmark.skipped.values())
    _report_gaps(result)
    return result


def phrase_reader(
    types: PathLike | None = None, needs_types: bool = False, encoding: str | None = None
) -> Reader:
    """Returns a cached function that finds a phrase's first reduction, or raises `UnscorableError`.

    The standard sets give their phrases' types. Any other phrase is only a list of content words,
    unless there is a lexicon file `types`, or the method `needs_types`.
    """
    lexicon = word_types.read_types(types, encoding) if types else None

    @cache
    def read(phrase: RatedPhrase) -> Reduction:
        if phrase.types:
            return word_types.reduce_typed(phrase.words, phrase.types)
        if len(phrase.words) == 1 or not (needs_types or lexicon):
            content = [word for word in phrase.words if word.lower() not in word_types.function_words()]
            return Reduction(tuple(LexicalEntry(word, word_types.NOUN) for word in content or phrase.words))
        if lexicon is None:
            word_types.load_parser()  # A missing spaCy model ends the command, and not just this phrase.
        text = " ".join(phrase.words)
        try:
            return word_types.reductions(text, lexicon).require()[0]
        except InputError as error:
            raise UnscorableError("no_reduction", text, str(error)) from None

    return read


def _words_and_lemmas(benchmark: Benchmark, read: Reader) -> set[str]:
    """Collects every form under which a word of the benchmark will be looked up."""
    phrases = [phrase for item in benchmark.items for phrase in item.phrases if len(phrase.words) > 1]
    reductions, _ = _try_each(phrases, read)
    entries = [entry for reduction in reductions.values() for entry in reduction.entries]
    return benchmark.words | {entry.word for entry in entries} | {entry.lemma for entry in entries}


def _report_gaps(result: Similarity) -> None:
    """Warns of items without a score, and of metrics that are undefined. No score at all is an error."""
    if result["left_out"]:
        reasons = ", ".join(f"{reason.replace('_', ' ')}: {n:,}" for reason, n in result["left_out"].items())
        message = (
            f"{result['data']}: {result['items'] - result['scored']:,} of {result['items']:,} items have no "
            f"score ({reasons}), among them {', '.join(map(repr, result['missing'][:5]))}"
        )
        if not result["scored"]:
            raise InputError(message)
        warnings.warn(message, DataWarning, stacklevel=3)
    if all(result[name] is None for name in result["ci95"]):
        message = f"{result['data']}: the ratings or the cosines are all equal, so ρ is undefined"
        warnings.warn(message, DataWarning, stacklevel=3)


def score(
    benchmark: Benchmark, composer: Composer, read: Reader, baseline: bool = False, only: Sequence[Item] = ()
) -> Similarity:
    """Scores all the items, or `only` some, without a warning. `baseline` adds `verb_alone`."""
    items = only or benchmark.items
    scores, metrics, errors = _SCORE_ITEMS[benchmark.kind](items, composer, read)
    scored = [item for item in items if item not in errors]
    missing = Counter(error.subject for error in errors.values()).most_common(_MOST_MISSING_NAMED)
    result: Similarity = {
        "data": benchmark.name,
        "kind": benchmark.kind,
        "compose": composer.name,
        "spearman": None,  # Every kind of benchmark has these two keys.
        "spearman_single": None,
        **_group_scores(metrics, len(scored), len(benchmark.items)),
        "left_out": dict(Counter(error.reason for error in errors.values())),
        "missing": [name for name, _ in missing],
        "per_item": _per_item(benchmark, scores),
    }
    group_sizes = Counter(item.group for item in benchmark.items)
    if len(group_sizes) > 1:  # As in ml2010 and the analogies.
        result["groups"] = {}
        for group, size in group_sizes.items():
            in_group = {item: value for item, value in scores.items() if item.group == group}
            result["groups"][group] = _group_scores(_metrics(benchmark.kind, in_group), len(in_group), size)
    if baseline and composer.config.compose != BASELINE and _has_verbs_or_modifiers(scored, read):
        verb_alone = Composer(composer.word_data, ComposeConfig(BASELINE))
        result["verb_alone"] = score(benchmark, verb_alone, read, only=scored)
    return result


def _group_scores(metrics: Metrics, scored: int, items: int) -> GroupScores:
    values: Any = {name: metric.value for name, metric in metrics.items()}
    ci95 = {name: metric.ci95 for name, metric in metrics.items()}
    return values | {"ci95": ci95, "items": items, "scored": scored, "coverage": scored / items}


def _per_item(benchmark: Benchmark, scores: Mapping[Item, float]) -> list[ItemScore]:
    items = dict.fromkeys(map(_term_of, benchmark.items)) if benchmark.kind == "relpron" else benchmark.items
    return [
        ItemScore(
            phrases=[" ".join(phrase.words) for phrase in item.phrases],
            group=item.group,
            ratings=list(item.ratings),
            score=float(scores[item]) if item in scores else None,
        )
        for item in items
    ]


def _has_verbs_or_modifiers(items: Iterable[Item], read: Reader) -> bool:
    return any(len(read(phrase).wires) > len(phrase.words) for item in items for phrase in item.phrases)


def _metrics(kind: Kind, scores: Mapping[Item, float]) -> Metrics:
    """Computes the metrics that need only one score for each item."""
    values = np.array(list(scores.values()), float)
    if kind == "relpron":
        return {"map": stats.mean(values)}
    if kind == "analogies":
        return {"accuracy": stats.mean(values)}
    means = np.array([np.mean(item.ratings) for item in scores])
    if kind == "entailment":
        return {"ap_cosine": stats.average_precision(values, means)}
    over_means = over_single = stats.spearman(values, means.round(10))  # Rounded, so that equal means tie.
    if any(len(item.ratings) > 1 for item in scores):
        over_single = stats.spearman_over_single_ratings(values, [item.ratings for item in scores])
    return {"spearman": over_means, "spearman_single": over_single}


# Each item's score, the benchmark's metrics, and the error of each item that has no score.
_Scored = tuple[Mapping[Item, float], Metrics, dict[Item, UnscorableError]]


def _score_ratings(items: Sequence[Item], composer: Composer, read: Reader) -> _Scored:
    cosines, errors = _try_each(items, lambda item: composer.cosine(*map(read, item.phrases)))
    return cosines, _metrics("ratings", cosines), errors


def _score_entailment(items: Sequence[Item], composer: Composer, read: Reader) -> _Scored:
    """Ranks the pairs by their cosine, and by each measure of feature inclusion."""

    def measure(item: Item) -> tuple[float, Inclusion | None]:
        narrow, broad = composer.pair(*map(read, item.phrases))
        return cosine(narrow, broad), inclusion_if_defined(narrow, broad)

    measured, errors = _try_each(items, measure)
    cosines = {item: value for item, (value, _) in measured.items()}
    inclusions = [each for _, each in measured.values() if each]
    entails = np.array([np.mean(item.ratings) for item in measured])

    def precision(name: Literal["weeds", "clarke", "balapinc"]) -> Statistic:
        if len(inclusions) < len(entails):  # Some vector has a negative value.
            return stats.UNDEFINED
        return stats.average_precision(np.array([each[name] for each in inclusions]), entails)

    metrics: Metrics = {
        "ap_chance": stats.mean(entails),
        **_metrics("entailment", cosines),
        "ap_weeds": precision("weeds"),
        "ap_clarke": precision("clarke"),
        "ap_balapinc": precision("balapinc"),
    }
    return cosines, metrics, errors


def _score_relpron(items: Sequence[Item], composer: Composer, read: Reader) -> _Scored:
    """Each term ranks all the properties by their cosine. Its score is that ranking's average precision."""

    def verb(item: Item) -> str:
        _, clause = item.phrases
        return clause.words[clause.types.index("n^r s n^l")]

    by_verb = sorted(items, key=verb)  # In this order, each verb's tensor is built only once.
    pairs, errors = _try_each(by_verb, lambda item: composer.pair(*map(read, item.phrases)))
    terms = {_term_of(item): vector for item, (vector, _) in pairs.items()}
    scores: dict[Item, float] = {}
    if pairs:
        properties = unit(np.array([vector for _, vector in pairs.values()]))
        nearness = np.array([np.einsum("pd,d->p", properties, near_one(vector)) for vector in terms.values()])
        belongs = np.array([[item.phrases[:1] == term.phrases for item in pairs] for term in terms])
        scores = dict(zip(terms, stats.average_precisions(nearness, belongs).tolist(), strict=True))
    return scores, _metrics("relpron", scores), errors


def _term_of(item: Item) -> Item:
    """In RELPRON, a score belongs to a term, and not to each of its properties."""
    return Item(item.phrases[:1], ratings=())


def _score_analogies(items: Sequence[Item], composer: Composer, read: Reader) -> _Scored:
    space = composer.word_data.space
    row_of = cache(space.row_in_any_case)
    rows, errors = _try_each(items, lambda item: [row_of(*phrase.words) for phrase in item.phrases])
    questions = np.array(list(rows.values()), int).reshape(-1, 4)
    is_right = dict(zip(rows, space.answer_analogies(questions[:, :3]) == questions[:, 3], strict=True))
    return is_right, _metrics("analogies", is_right), errors


_SCORE_ITEMS = {
    "ratings": _score_ratings,
    "entailment": _score_entailment,
    "relpron": _score_relpron,
    "analogies": _score_analogies,
}


def _try_each(items: Iterable[K], compute: Callable[[K], T]) -> tuple[dict[K, T], dict[K, UnscorableError]]:
    """Computes a value for each item, and collects the errors of those that have none."""
    values, errors = {}, {}
    for item in items:
        try:
            values[item] = compute(item)
        except UnscorableError as error:
            errors[item] = error.with_traceback(None)  # Its frames would keep their arrays alive.
    return values, errors


class PairedDifference(stats.Corrected):
    """How much higher one result is than another, when both are scored on the same items.

    Attributes:
        measure: The metric, such as `spearman`.
        items: How many items both have a score for.
        first: The first result's metric on those items. `None` where it is not defined.
        second: The second's.
        mean: The first less the second.
        ci95: The percentile interval of that, when the items are resampled together.
        p: Twice the share of resamples on the rarer side of zero. With 1,000 resamples, it is 0.002 at least.
        p_holm: That, corrected by Holm's method for all the differences that are reported with this one.
    """

    measure: Metric
    items: int
    first: float | None
    second: float | None
    mean: float | None
    ci95: list[float] | None
    p: float | None


class PairedComparison(PairedDifference):
    """The difference in the benchmark's main metric and, under `comparisons`, that in each metric."""

    comparisons: list[PairedDifference]


def compare_items(first: Similarity, second: Similarity) -> PairedComparison:
    """Compares two results of `similarity` by a paired bootstrap over their common items."""
    differences = paired_differences(first, second)
    if not differences:
        raise InputError(
            f"{first['data']} and {second['data']} have no item in common, with the same ratings, "
            "that both results have a score for"
        )
    stats.correct_together(differences)
    return {**differences[0], "comparisons": differences}


def paired_differences(first: Similarity, second: Similarity) -> list[PairedDifference]:
    """Lists the difference in each metric, with `p_holm` uncorrected. It is empty without a common item."""
    scores = [_scores(first), _scores(second)]
    common = [item for item in scores[0] if item in scores[1]]
    if not common or first["kind"] != second["kind"]:
        return []
    of_first, of_second = (_metrics(first["kind"], {item: each[item] for item in common}) for each in scores)
    if all(len(item.ratings) == 1 for item in common):
        of_first.pop("spearman_single", None)  # It is then `spearman` again.
    return [_difference(name, len(common), of_first[name], of_second[name]) for name in of_first]


def _scores(result: Similarity) -> dict[Item, float]:
    scores = {}
    for each in result["per_item"]:
        if each["score"] is not None:
            phrases = tuple(RatedPhrase((text,)) for text in each["phrases"])
            scores[Item(phrases, tuple(each["ratings"]), each["group"])] = each["score"]
    return scores


def _difference(metric: Metric, items: int, first: Statistic, second: Statistic) -> PairedDifference:
    mean = None if first.value is None or second.value is None else first.value - second.value
    interval, p = None, None
    if first.resampled is not None and second.resampled is not None:
        gaps = first.resampled - second.resampled
        gaps = gaps[np.isfinite(gaps)]
        rarer = min(np.sum(gaps <= 0), np.sum(gaps >= 0))
        interval, p = Statistic(mean, gaps).ci95, min(float(2 * (rarer + 1) / (len(gaps) + 1)), 1.0)
    return PairedDifference(
        measure=metric,
        items=items,
        first=first.value,
        second=second.value,
        mean=mean,
        ci95=interval,
        p=p,
        p_holm=p,
    )


# Baroni and Zamparelli's (2010) evaluation needs no judgements: it predicts phrases of the corpus.

_LEAST_PHRASES_OF_WORD = 20
_LEAST_COUNT_OF_PHRASE = 3
_HOLD_OUT_EVERY = 5
_MOST_HELD_OUT = 10
_RIVAL_WORDS = 10_000


class PhraseRanks(TypedDict):
    """How well one method predicts the held-out phrases of the words of one pregroup type."""

    type: str
    method: str
    phrases: int
    ranks: list[int]  # The three quartiles of the observed vector's rank, where 1 is best.


def phrase_ranks(word_data: WordData, ridge: float) -> list[PhraseRanks]:
    """Ranks each held-out phrase's observed vector among the neighbours of its predicted one.

    Of each word's phrases seen three times or more, every fifth is held out, up to ten. The rivals are
    the 10,000 commonest words and all held-out phrases of the type. Ties, as from a zero vector, rank last.
    """
    rows: list[PhraseRanks] = []
    for type_ in word_types.WITH_ARGUMENTS:
        phrases = list(_held_out_phrases(word_data, type_, ridge))
        if not phrases:
            continue
        observed = np.array([phrase["observed"] for phrase in phrases])
        rivals = np.vstack([observed, unit(word_data.space.table[:_RIVAL_WORDS])])
        for method in ("regression", "additive", "multiplicative"):
            nearness = np.array([phrase[method] for phrase in phrases]) @ rivals.T
            ranks = np.count_nonzero(nearness >= nearness.diagonal()[:, None], axis=1)
            quartiles = np.quantile(ranks, [0.25, 0.5, 0.75], method="inverted_cdf").tolist()
            rows.append(
                {"type": format_type(type_), "method": method, "phrases": len(ranks), "ranks": quartiles}
            )
    return rows


def _held_out_phrases(word_data: WordData, type_: Type, ridge: float) -> Iterator[dict[str, PhraseVector]]:
    """Yields each held-out phrase's observed vector, and the one that each method predicts."""
    assert word_data.arguments
    space = word_data.space
    nouns_before = 1 if type_[0].adjoint > 0 else 0
    types = ["n"] * nouns_before + [format_type(type_)] + ["n"] * (len(type_) - 1 - nouns_before)
    reduction = word_types.reduce_typed([""] * len(types), types)
    for word in sorted(word_data.arguments.words & space.rows.keys()):
        counts = word_data.argument_counts(word, type_)
        common = [nouns for nouns, count in counts.items() if count >= _LEAST_COUNT_OF_PHRASE]
        chosen = common[_HOLD_OUT_EVERY // 2 :: _HOLD_OUT_EVERY][:_MOST_HELD_OUT]
        if len(counts) < _LEAST_PHRASES_OF_WORD or not chosen:
            continue
        held_out = word_data.usage(word, type_, {nouns: counts.pop(nouns) for nouns in chosen})
        tensor = regression(word_data.usage(word, type_, counts), ridge)
        vector = space.table[space.rows[word]]
        for observed, *nouns in zip(held_out.observed(), *held_out.nouns, strict=True):
            scaled = list(map(near_one, nouns))  # Only the direction of a product matters here.
            tensors: list[WordTensor | np.ndarray] = [*scaled[:nouns_before], tensor, *scaled[nouns_before:]]
            yield {
                "observed": observed,
                "regression": np.asarray(contract(reduction, tensors)),
                "additive": np.sum([vector, *nouns], axis=0),
                "multiplicative": np.prod([near_one(vector), *scaled], axis=0),
            }
