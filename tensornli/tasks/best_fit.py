"""Looking for what a data set's makers left unsaid: their conventions, and the relations among their words.

The search is greedy. It tries each other value of each convention, each doubtful assumption that a row hangs
on, and each relation between a word that only the premise of a faulty row has and a word of the same category
that only its hypothesis has. What mends clearly more rows than it breaks is kept, and the search goes round
again until nothing is. So a better fit may exist.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from tqdm import tqdm

from tensornli.errors import InputError
from tensornli.logic.conventions import CHOICES
from tensornli.logic.lexicon import HEADINGS, Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import assumptions
from tensornli.tasks.grading import Graded, Grader

# An assumption must mend this many rows, and this many times as many as it breaks.
LEAST_MENDED, MENDED_PER_BROKEN = 3, 3
_SAMPLE = 40  # An assumption is first tried on so many faulty rows, and so many exact ones.


class Tally(NamedTuple):
    """How many rows an assumption made exact, and how many stopped being so."""

    mended: int
    broke: int


class _Trial(NamedTuple):
    """An assumption, the oracle that makes it, and the numbers of the rows that it could change.

    `asked_by` are the rows that hang on it, if it is a doubtful one. Then to mend one of them is enough.
    """

    name: str
    oracle: Oracle
    rows: list[int]
    asked_by: Sequence[int] = ()


@dataclass
class Fit:
    """An oracle, its grade of each row, and the assumptions that were added to it."""

    grader: Grader
    oracle: Oracle
    graded: list[Graded]
    evidence: dict[str, Tally] = field(default_factory=dict)

    @property
    def lexicon(self) -> Lexicon:
        """The lexicon that the rows are read with."""
        return self.oracle.english_lexicon if self.grader.language == "english" else self.oracle.lexicon

    def oracle_with(self, lexicon: Lexicon | None = None, **conventions: str) -> Oracle:
        """Makes its oracle again, with another lexicon or other conventions."""
        chosen = replace(self.oracle.conventions, **conventions)
        return Oracle(lexicon or self.lexicon, conventions=chosen, english=self.oracle.english)


def find_best_fit(grader: Grader, graded: Sequence[Graded], oracle: Oracle, progress: bool) -> Fit:
    """Adds assumptions to an oracle for as long as they make more labels exact.

    Args:
        grader: Reads the data set.
        graded: The oracle's grade of each of its rows.
        oracle: The oracle to start from.
        progress: Show progress on standard error.
    """
    fit, rows_with = Fit(grader, oracle, list(graded)), _rows_with_each_word(graded)
    given = fit.lexicon
    with tqdm(desc="best fit", unit=" assumptions", disable=None if progress else True, leave=False) as bar:
        known = -1
        while known < len(fit.evidence):
            known = len(fit.evidence)
            # These are generators, so that each trial builds on what has been kept before it.
            for trials in (_grants(fit), _other_conventions(fit), _new_relations(fit, rows_with)):
                for trial in trials:
                    _keep_if_better(fit, trial)
                    bar.update()
    _drop_implied_relations(fit, given)
    return fit


def _drop_implied_relations(fit: Fit, given: Lexicon) -> None:
    """Once pugs are dogs and dogs are animals, the fit need not say that pugs are animals."""
    added = list(fit.lexicon.lines[len(given.lines) :])
    for relation in [line for line in added if line in fit.evidence]:
        first, symbol, second = relation.split()
        others = [line for line in added if line != relation]
        if given.extended(others).implies((first, True), (second, symbol == "<")):
            added = others
            del fit.evidence[relation]
    fit.oracle = fit.oracle_with(given.extended(added))


def _keep_if_better(fit: Fit, trial: _Trial) -> None:
    faulty = [row for row in trial.rows if fit.graded[row].grade != "exact"]
    exact = [row for row in trial.rows if fit.graded[row].grade == "exact"]
    regraded: dict[int, Graded] = {}

    def share_exact(rows: Sequence[int]) -> float:
        for row in rows:
            if row not in regraded:
                regraded[row] = fit.grader.grade(fit.graded[row].example, trial.oracle)
        return sum(regraded[row].grade == "exact" for row in rows) / max(len(rows), 1)

    def sample(rows: Sequence[int]) -> list[int]:
        return random.Random(trial.name).sample(rows, min(_SAMPLE, len(rows)))

    least, hopeful = (1, trial.asked_by) if trial.asked_by else (LEAST_MENDED, faulty)
    likely_mended = len(hopeful) * share_exact(sample(hopeful)) if len(hopeful) >= least else 0
    if not likely_mended:
        return
    if likely_mended < len(exact) * (1 - share_exact(sample(exact))):
        return
    mended = round(len(faulty) * share_exact(faulty))
    if mended < least:
        return
    broke = round(len(exact) * (1 - share_exact(exact)))
    if mended >= MENDED_PER_BROKEN * broke:
        fit.oracle, fit.evidence[trial.name] = trial.oracle, Tally(mended, broke)
        fit.graded = [regraded.get(row, each) for row, each in enumerate(fit.graded)]


def _other_conventions(fit: Fit) -> Iterator[_Trial]:
    """A convention that the fit has changed once is not changed again."""
    read = [row for row, each in enumerate(fit.graded) if each.premise_words]
    for name, values in CHOICES.items():
        for value in values:
            present = assumptions(fit.oracle, fit.grader.language)["conventions"][name]
            if present != value and not any(each.startswith(f"{name}=") for each in fit.evidence):
                yield _Trial(f"{name}={value}", fit.oracle_with(None, **{name: value}), read)


def _grants(fit: Fit) -> Iterator[_Trial]:
    """The kinds of assumption that most rows hang on come first."""
    read = [row for row, each in enumerate(fit.graded) if each.premise_words]
    wanted = Counter(each.hangs_on for each in fit.graded if each.grade == "undecided" and each.hangs_on)
    for kinds, _ in wanted.most_common():
        asked_by = [row for row in read if fit.graded[row].hangs_on == kinds]
        for choice in [frozenset({"specific"}), kinds] if "generic" in kinds else [kinds]:
            granted = fit.oracle.conventions.granted
            if asked_by and choice - granted and not {"generic", "specific"} <= choice | granted:
                oracle = fit.oracle_with(grant=",".join(sorted(choice | granted)))
                yield _Trial(f"grant={','.join(sorted(choice - granted))}", oracle, read, asked_by)


def _new_relations(fit: Fit, rows_with: Mapping[str, set[int]]) -> Iterator[_Trial]:
    for (one, other), count in _suspect_pairs(fit.graded).most_common():
        if count < LEAST_MENDED:
            break
        for (first, _), symbol, (second, _) in ((one, "<", other), (other, "<", one), (one, "|", other)):
            before, relation = fit.lexicon, f"{first} {symbol} {second}"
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
            rows = _rows_with_newly_related_words(before, lexicon, rows_with)
            yield _Trial(relation, fit.oracle_with(lexicon), rows)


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
