"""Gives the phrases of a benchmark their pregroup reductions.

Scores each kind of benchmark: it measures every item, and then makes figures of what it found.

Measures how near a predicted phrase comes to the observed one (Baroni and Zamparelli 2010).

Scores word vectors, and a way to compose them, against human judgements.

The difference between two results on one benchmark, by a paired bootstrap over their common items.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar

import numpy as np
from jaxtyping import Float

from tensornli import stats
from tensornli.distributional.arguments import Arguments, WordData
from tensornli.distributional.benchmarks import Benchmark, Item, Kind, Phrase, read_benchmark
from tensornli.distributional.compose import Composer, OwnComposer, OwnMixture, require_parsed_corpus
from tensornli.distributional.functor import contract
from tensornli.distributional.methods import WordTensor
from tensornli.distributional.options import BASELINE, FROM_ARGUMENTS, MIXTURES, ComposeConfig
from tensornli.distributional.pregroup import Entry, Reduction, Reductions, Type, format_type, parse_type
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
from tensornli.distributional.word_types import (
    MODIFIER,
    NOUN,
    SENTENCE,
    VERBS,
    TypeLexicon,
    function_words,
    load_parser,
    read_types,
    reductions,
    relative_pronoun_wirings,
)
from tensornli.errors import DataWarning, InputError
from tensornli.io.records import Frame
from tensornli.io.table import TableOptions
from tensornli.io.text import PathLike
from tensornli.io.word_vectors import WordVectors, as_vectors, spellings
from tensornli.settings.config import require_known
from tensornli.stats import UNDEFINED, Corrected, Figure, correct_together

Reader = Callable[[Phrase], Reduction]


def phrase_reader(
    types: PathLike | None = None, needs_types: bool = False, encoding: str | None = None
) -> Reader:
    """Makes the function from a phrase to its first reduction. It remembers its answers.

    The standard sets give their phrases' types. Any other phrase is only a list of content words,
    unless there is a lexicon or the method needs types.

    Args:
        types: A lexicon file.
        needs_types: Whether to ask spaCy for the types if there is no lexicon.
        encoding: The lexicon's encoding, if it is not UTF-8.

    Returns:
        The function, which raises `UnscorableError` for a phrase that does not reduce.
    """
    lexicon = read_types(types, encoding) if types else None

    @cache
    def read(phrase: Phrase) -> Reduction:
        if phrase.types:
            return _with_given_types(phrase)
        if len(phrase.words) > 1 and (needs_types or lexicon):
            return _parsed(" ".join(phrase.words), lexicon)
        content = [word for word in phrase.words if word.lower() not in function_words()]
        return Reduction(tuple(Entry(word, NOUN) for word in content or phrase.words), ())

    return read


def _with_given_types(phrase: Phrase) -> Reduction:
    wirings = relative_pronoun_wirings()
    typed = zip(phrase.words, map(parse_type, phrase.types), strict=True)
    choices = [[Entry(word, type_, wiring=wirings.get(type_, ()))] for word, type_ in typed]
    return Reductions(choices, (SENTENCE, NOUN))[0]


def _parsed(text: str, lexicon: TypeLexicon | None) -> Reduction:
    if lexicon is None:
        load_parser()  # If spaCy is missing, that ends the command. It is no fault of this one phrase.
    try:
        return reductions(text, lexicon).require()[0]
    except InputError as error:
        raise UnscorableError("no_reduction", text, str(error)) from None


K = TypeVar("K")
T = TypeVar("T")

Measure = Literal[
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
Figures = dict[Measure, Figure]

# What was found for each item that could be scored, and an error for each of the others.
Measured = tuple[dict[Item, T], list[UnscorableError]]

_CosineAndInclusion = tuple[float, Inclusion | None]
_TermAndProperty = tuple[Float[np.ndarray, "d"], Float[np.ndarray, "d"]]


@dataclass(frozen=True)
class Scorer(Generic[T]):
    """The steps for one kind of benchmark.

    Attributes:
        measure: Finds what there is to find of each item.
        figures: Makes the figures of that. It is also given the items of each group.
        item_scores: Makes one number of it for each thing that the intervals resample.
        figures_of_scores: Makes the main figures of those numbers alone.
    """

    measure: Callable[[Sequence[Item], Composer, Reader], Measured[T]]
    figures: Callable[[Mapping[Item, T]], Figures]
    item_scores: Callable[[Mapping[Item, T]], Mapping[Item, float]]
    figures_of_scores: Callable[[Mapping[Item, float]], Figures]


def try_each(items: Iterable[K], compute: Callable[[K], T]) -> tuple[dict[K, T], list[UnscorableError]]:
    """Computes a value for each item, and collects the errors of those that have none."""
    values, errors = {}, []
    for item in items:
        try:
            values[item] = compute(item)
        except UnscorableError as error:
            errors.append(error.with_traceback(None))  # Its frames would keep their arrays alive.
    return values, errors


def _measure_cosines(items: Sequence[Item], composer: Composer, read: Reader) -> Measured[float]:
    return try_each(items, lambda item: composer.cosine(*map(read, item.phrases)))


def _correlations(cosines: Mapping[Item, float]) -> Figures:
    scores = np.array(list(cosines.values()))
    means = np.array([np.mean(item.ratings) for item in cosines]).round(10)  # So that equal means tie.
    over_means = stats.spearman(scores, means)
    if all(len(item.ratings) == 1 for item in cosines):
        return {"spearman": over_means, "spearman_single": over_means}
    over_single = stats.spearman_over_single_ratings(scores, [item.ratings for item in cosines])
    return {"spearman": over_means, "spearman_single": over_single}


def _measure_inclusion(
    items: Sequence[Item], composer: Composer, read: Reader
) -> Measured[_CosineAndInclusion]:
    def measure(item: Item) -> _CosineAndInclusion:
        narrow, broad = composer.pair(*map(read, item.phrases))
        return cosine(narrow, broad), inclusion_if_defined(narrow, broad)

    return try_each(items, measure)


def _average_precisions(measured: Mapping[Item, _CosineAndInclusion]) -> Figures:
    entails = np.array([np.mean(item.ratings) for item in measured])
    inclusions = [each for _, each in measured.values() if each]

    def precision(scores: Sequence[float]) -> Figure:
        if len(scores) < len(entails):  # Some vector has a negative value.
            return UNDEFINED
        return stats.average_precision(np.array(scores), entails)

    return {
        "ap_chance": stats.mean(entails),
        "ap_cosine": precision([each for each, _ in measured.values()]),
        "ap_weeds": precision([each["weeds"] for each in inclusions]),
        "ap_clarke": precision([each["clarke"] for each in inclusions]),
        "ap_balapinc": precision([each["balapinc"] for each in inclusions]),
    }


def _cosines_alone(measured: Mapping[Item, _CosineAndInclusion]) -> dict[Item, float]:
    return {item: cosine for item, (cosine, _) in measured.items()}


def _precision_of_cosines(cosines: Mapping[Item, float]) -> Figures:
    return {
        "ap_cosine": _average_precisions({item: (each, None) for item, each in cosines.items()})["ap_cosine"]
    }


def _measure_properties(
    items: Sequence[Item], composer: Composer, read: Reader
) -> Measured[_TermAndProperty]:
    def verb(item: Item) -> str:
        _, clause = item.phrases
        return clause.words[clause.types.index("n^r s n^l")]

    by_verb = sorted(items, key=verb)  # In this order, each verb's tensor is built only once.
    return try_each(by_verb, lambda item: composer.pair(*map(read, item.phrases)))


def term_of(item: Item) -> Item:
    """In RELPRON, a score belongs to a term, and not to each of its properties."""
    return Item(item.phrases[:1], ratings=())


def _precision_of_terms(measured: Mapping[Item, _TermAndProperty]) -> dict[Item, float]:
    """Lets each term rank all of the properties."""
    if not measured:
        return {}
    terms = {term_of(item): vector for item, (vector, _) in measured.items()}
    properties = unit(np.array([vector for _, vector in measured.values()]))
    scores = np.array([np.einsum("pd,d->p", properties, near_one(vector)) for vector in terms.values()])
    belongs = np.array([[item.phrases[:1] == term.phrases for item in measured] for term in terms])
    return dict(zip(terms, stats.average_precisions(scores, belongs).tolist(), strict=True))


def _mean_precision(of_terms: Mapping[Item, float]) -> Figures:
    return {"map": stats.mean(np.array(list(of_terms.values())))}


def _mean_average_precision(measured: Mapping[Item, _TermAndProperty]) -> Figures:
    return _mean_precision(_precision_of_terms(measured))


def _measure_analogies(items: Sequence[Item], composer: Composer, read: Reader) -> Measured[bool]:
    space = composer.word_data.space
    row_of = cache(space.row_in_any_case)
    rows, errors = try_each(items, lambda item: [row_of(*phrase.words) for phrase in item.phrases])
    questions = np.array(list(rows.values()), int).reshape(-1, 4)
    is_right = space.answer_analogies(questions[:, :3]) == questions[:, 3]
    return dict(zip(rows, is_right, strict=True)), errors


def _accuracy(is_right: Mapping[Item, float]) -> Figures:
    return {"accuracy": stats.mean(np.array(list(is_right.values()), float))}


SCORERS: dict[Kind, Scorer[Any]] = {
    "ratings": Scorer(_measure_cosines, _correlations, dict, _correlations),
    "entailment": Scorer(_measure_inclusion, _average_precisions, _cosines_alone, _precision_of_cosines),
    "relpron": Scorer(
        _measure_properties,
        _mean_average_precision,
        _precision_of_terms,
        _mean_precision,
    ),
    "analogies": Scorer(_measure_analogies, _accuracy, dict, _accuracy),
}


_LEAST_PHRASES_OF_WORD = 20
_LEAST_COUNT_OF_PHRASE = 3
_HOLD_OUT_EVERY = 5
_MOST_HELD_OUT = 10
_RIVAL_WORDS = 10_000


class PhraseRanks(TypedDict):
    """How well one method predicts the held-out phrases of the words of one type.

    Attributes:
        type: The words' pregroup type.
        method: The way to compose.
        phrases: How many were held out.
        ranks: The three quartiles of the observed vector's rank, where 1 is best.
    """

    type: str
    method: str
    phrases: int
    ranks: list[int]


class _HeldOutPhrase(NamedTuple):
    observed: Float[np.ndarray, "d"]
    predicted: dict[str, Float[np.ndarray, "d"]]  # By each method.


def phrase_ranks(word_data: WordData, ridge: float) -> list[PhraseRanks]:
    """Ranks each held-out phrase's observed vector among the neighbours of its predicted one.

    Of each word's phrases seen three times or more, every fifth is held out, up to ten. The rivals are
    the 10,000 commonest words and all held-out phrases of the type. Ties, as from a zero vector, rank last.

    Args:
        word_data: A space with a parsed corpus.
        ridge: The penalty of the regression.

    Returns:
        A row for each type, and for each of `regression`, `additive` and `multiplicative`.
    """
    rows: list[PhraseRanks] = []
    for type_ in (MODIFIER, *VERBS):
        phrases = list(_held_out_phrases(word_data, type_, ridge))
        if not phrases:
            continue
        observed = np.array([phrase.observed for phrase in phrases])
        rivals = np.vstack([observed, unit(word_data.space.table[:_RIVAL_WORDS])])
        for method in phrases[0].predicted:
            nearness = np.array([phrase.predicted[method] for phrase in phrases]) @ rivals.T
            ranks = np.count_nonzero(nearness >= nearness.diagonal()[:, None], axis=1)
            quartiles = np.quantile(ranks, [0.25, 0.5, 0.75], method="inverted_cdf").tolist()
            rows.append(
                PhraseRanks(type=format_type(type_), method=method, phrases=len(phrases), ranks=quartiles)
            )
    return rows


def _held_out_phrases(word_data: WordData, type_: Type, ridge: float) -> Iterator[_HeldOutPhrase]:
    assert word_data.arguments
    space = word_data.space
    nouns_before = 1 if type_[0].adjoint > 0 else 0
    nouns_after = len(type_) - 1 - nouns_before
    types = [NOUN] * nouns_before + [type_] + [NOUN] * nouns_after
    for word in sorted(word_data.arguments.words & space.rows.keys()):
        counts = word_data.argument_counts(word, type_)
        common = [nouns for nouns, count in counts.items() if count >= _LEAST_COUNT_OF_PHRASE]
        held_out = common[_HOLD_OUT_EVERY // 2 :: _HOLD_OUT_EVERY][:_MOST_HELD_OUT]
        if len(counts) < _LEAST_PHRASES_OF_WORD or not held_out:
            continue
        vector = space.table[space.rows[word]]
        tensor = word_data.fit_tensor(
            word, type_, [nouns for nouns in counts if nouns not in held_out], ridge
        )
        reduction = Reductions([[Entry(word, each)] for each in types], (SENTENCE, NOUN))[0]
        observed_vectors = word_data.observed_vectors(word, type_, held_out)
        for observed, *nouns in zip(observed_vectors, *word_data.noun_vectors(held_out), strict=True):
            scaled = list(map(near_one, nouns))  # Only the direction of a product matters here.
            tensors: list[WordTensor | np.ndarray] = [*scaled[:nouns_before], tensor, *scaled[nouns_before:]]
            predicted = {
                "regression": np.asarray(contract(reduction, tensors)),
                "additive": np.sum([vector, *nouns], axis=0),
                "multiplicative": np.prod([near_one(vector), *scaled], axis=0),
            }
            yield _HeldOutPhrase(observed, predicted)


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
