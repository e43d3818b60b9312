"""Looking for what a data set's makers left unsaid: their conventions, and the relations among their words.

The search is greedy. It tries each other value of each convention, and each relation between a word that
only the premise of a faulty row has and a word of the same category that only its hypothesis has. What mends
clearly more rows than it breaks is kept, and the search goes round again until nothing is. So a better fit
may exist.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from tqdm import tqdm

from tensornli.base.errors import InputError
from tensornli.data.examples import Dataset
from tensornli.logic.conventions import CHOICES
from tensornli.logic.lexicon import HEADINGS, Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import assumptions
from tensornli.tasks.auditing.grading import Graded, grade

# An assumption must mend this many rows, and this many times as many as it breaks.
LEAST_MENDED, MENDED_PER_BROKEN = 3, 3
_SAMPLE = 40  # An assumption is first tried on so many faulty rows, and so many exact ones.


class Tally(NamedTuple):
    """How many rows an assumption made exact, and how many stopped being so."""

    mended: int
    broke: int


class _Trial(NamedTuple):
    """An assumption, the oracle that makes it, and the numbers of the rows that it could change."""

    name: str
    oracle: Oracle
    rows: list[int]


@dataclass
class Fit:
    """An oracle, its grade of each row, and the assumptions that were added to it."""

    oracle: Oracle
    graded: list[Graded]
    evidence: dict[str, Tally] = field(default_factory=dict)


def find_best_fit(data: Dataset, graded: Sequence[Graded], oracle: Oracle, progress: bool) -> Fit:
    """Adds assumptions to an oracle for as long as they make more labels exact.

    Args:
        data: The data set.
        graded: The oracle's grade of each of its rows.
        oracle: The oracle to start from.
        progress: Show progress on standard error.
    """
    fit, rows_with = Fit(oracle, list(graded)), _rows_with_each_word(graded)
    with tqdm(desc="best fit", unit=" assumptions", disable=None if progress else True, leave=False) as bar:
        known = -1
        while known < len(fit.evidence):
            known = len(fit.evidence)
            # These are generators, so that each trial builds on what has been kept before it.
            for trials in (_other_conventions(fit), _new_relations(fit, rows_with)):
                for trial in trials:
                    _keep_if_better(fit, trial, data)
                    bar.update()
    _drop_implied_relations(fit, oracle.lexicon)
    return fit


def _drop_implied_relations(fit: Fit, given: Lexicon) -> None:
    """Once pugs are dogs and dogs are animals, the fit need not say that pugs are animals."""
    added = list(fit.oracle.lexicon.lines[len(given.lines) :])
    for relation in [line for line in added if line in fit.evidence]:
        first, symbol, second = relation.split()
        others = [line for line in added if line != relation]
        if given.extended(others).implies((first, True), (second, symbol == "<")):
            added = others
            del fit.evidence[relation]
    fit.oracle = Oracle(given.extended(added), conventions=fit.oracle.conventions, english=fit.oracle.english)


def _keep_if_better(fit: Fit, trial: _Trial, data: Dataset) -> None:
    faulty = [row for row in trial.rows if fit.graded[row].grade != "exact"]
    exact = [row for row in trial.rows if fit.graded[row].grade == "exact"]
    regraded: dict[int, Graded] = {}

    def share_exact(rows: Sequence[int]) -> float:
        for row in rows:
            if row not in regraded:
                regraded[row] = grade(fit.graded[row].example, data, trial.oracle)
        return sum(regraded[row].grade == "exact" for row in rows) / max(len(rows), 1)

    def sample(rows: list[int]) -> list[int]:
        return random.Random(trial.name).sample(rows, min(_SAMPLE, len(rows)))

    if len(faulty) < LEAST_MENDED or not (likely_mended := len(faulty) * share_exact(sample(faulty))):
        return
    if likely_mended < len(exact) * (1 - share_exact(sample(exact))):
        return
    mended = round(len(faulty) * share_exact(faulty))
    if mended < LEAST_MENDED:
        return
    broke = round(len(exact) * (1 - share_exact(exact)))
    if mended >= MENDED_PER_BROKEN * broke:
        fit.oracle, fit.evidence[trial.name] = trial.oracle, Tally(mended, broke)
        fit.graded = [regraded.get(row, each) for row, each in enumerate(fit.graded)]


def _other_conventions(fit: Fit) -> Iterator[_Trial]:
    """A convention that the fit has changed once is not changed again."""
    read = [row for row, each in enumerate(fit.graded) if each.premise_words]
    languages = {fit.graded[row].language for row in read}
    for name, values in CHOICES.items():
        for value in values:
            present = {assumptions(fit.oracle, language)["conventions"][name] for language in languages}
            if present != {value} and not any(each.startswith(f"{name}=") for each in fit.evidence):
                conventions = replace(fit.oracle.conventions, **{name: value})
                oracle = Oracle(fit.oracle.lexicon, conventions=conventions, english=fit.oracle.english)
                yield _Trial(f"{name}={value}", oracle, read)


def _new_relations(fit: Fit, rows_with: Mapping[str, set[int]]) -> Iterator[_Trial]:
    for (one, other), count in _suspect_pairs(fit.graded).most_common():
        if count < LEAST_MENDED:
            break
        for (first, _), symbol, (second, _) in ((one, "<", other), (other, "<", one), (one, "|", other)):
            before, relation = fit.oracle.lexicon, f"{first} {symbol} {second}"
            if before.implies((first, True), (second, symbol == "<")):
                continue
            if any(before.categories.get(word, kind) != kind for word, kind in (one, other)):
                continue
            new_words = [
                f"{HEADINGS[kind]}: {word}" for word, kind in (one, other) if word not in before.categories
            ]
            try:
                lexicon = before.extended([*new_words, relation])
            except InputError:  # It would make some word true of nothing.
                continue
            oracle = Oracle(lexicon, conventions=fit.oracle.conventions, english=fit.oracle.english)
            yield _Trial(relation, oracle, _rows_with_newly_related_words(before, lexicon, rows_with))


def _suspect_pairs(graded: Sequence[Graded]) -> Counter[tuple[tuple[str, str], ...]]:
    """Counts the faulty rows in which one word stands against another, each with its category."""
    counts: Counter[tuple[tuple[str, str], ...]] = Counter()
    for each in graded:
        if each.grade != "exact":
            first, second = each.premise_words, each.hypothesis_words
            for one, other in product(first.items(), second.items()):
                are_alike = one[1] in HEADINGS and other[1] == one[1]
                if are_alike and one[0] not in second and other[0] not in first:
                    counts[tuple(sorted([one, other]))] += 1
    return counts


def _rows_with_each_word(graded: Sequence[Graded]) -> dict[str, set[int]]:
    rows_with: defaultdict[str, set[int]] = defaultdict(set)
    for row, each in enumerate(graded):
        for word in each.premise_words | each.hypothesis_words:
            rows_with[word].add(row)
    return rows_with


def _rows_with_newly_related_words(
    before: Lexicon, after: Lexicon, rows_with: Mapping[str, set[int]]
) -> list[int]:
    rows: set[int] = set()
    for word in after.categories:
        for other in after.related_to(word) - before.related_to(word):
            rows |= rows_with[word] & rows_with[other[0]]
    return sorted(rows)
