"""Looking for what a data set's makers left unsaid: their conventions, and the relations among their words.

The search is greedy. It tries each other value of each convention, each doubtful assumption that a row hangs
on, and each relation between a word that only the premise of a faulty row has and a word of the same category
that only its hypothesis has. What mends clearly more rows than it breaks is kept, and the search goes round
again until nothing is. So a better fit may exist.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple

from tqdm import tqdm

from tensornli.errors import InputError
from tensornli.logic.conventions import CHOICES
from tensornli.logic.lexicon import HEADINGS, Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import assumptions
from tensornli.tasks.grading import GradeCounts, Graded, GradedRow, Grader, count_grades

# An assumption must mend this many rows, and this many times as many as it breaks.
_MIN_MENDED, _MENDED_PER_BROKEN = 3, 3
_SAMPLE = 40  # An assumption is first tried on so many faulty rows, and so many exact ones.


class BestFit(GradeCounts):
    """The conventions, and the relations between words, under which the most labels were found to be exact.

    Attributes:
        assumptions: What differs from the audit's own, such as `grant=tense` and `poodle < dog`.
        evidence: For each of those, how many rows it `mended` and how many it `broke` when it was added.
        conventions: The conventions that were chosen, by the user or by the fit.
        lexicon: The lines of a lexicon file that has the audit's own relations and the new ones.
        examples: The first few labels that are still false.
    """

    assumptions: list[str]
    evidence: dict[str, dict[str, int]]
    conventions: dict[str, str]
    lexicon: list[str]
    examples: list[GradedRow]


class _Proposal(NamedTuple):
    name: str
    oracle: Oracle  # One that makes the assumption.
    rows: Sequence[int]  # Those that it could change.
    asked_by: Sequence[int] = ()  # Those that hang on it, if it is a doubtful one. To mend one is enough.


class FitSearch:
    """An oracle to which assumptions are added, with its present grade of each row."""

    def __init__(self, grader: Grader, oracle: Oracle, graded: Sequence[Graded]) -> None:
        self.grader, self.oracle, self.graded = grader, oracle, list(graded)
        self.evidence: dict[str, dict[str, int]] = {}
        self._rows_with_word: defaultdict[str, set[int]] = defaultdict(set)
        for row, each in enumerate(graded):
            for word in each.premise_words | each.hypothesis_words:
                self._rows_with_word[word].add(row)

    @property
    def lexicon(self) -> Lexicon:
        return self.oracle.english_lexicon if self.grader.language == "english" else self.oracle.lexicon

    def run(self, examples: int, progress: bool) -> BestFit:
        """Adds assumptions for as long as they make more labels exact."""
        given, known, hidden = self.lexicon, -1, None if progress else True
        with tqdm(desc="best fit", unit=" assumptions", disable=hidden, leave=False) as bar:
            while known < len(self.evidence):
                known = len(self.evidence)
                # These are generators, so that each proposal builds on what has been kept before it.
                for proposal in chain(self._grants(), self._other_conventions(), self._new_relations()):
                    self._keep_if_better(proposal)
                    bar.update()
        self._drop_implied_relations(given)
        still_false = [each for each in self.graded if each.grade == "false"]
        return {
            **count_grades(self.graded),
            "assumptions": list(self.evidence),
            "evidence": self.evidence,
            "conventions": self.oracle.conventions.chosen(),
            "lexicon": list(self.lexicon.lines),
            "examples": [self.grader.explained_row(each, self.oracle) for each in still_false[:examples]],
        }

    def _keep_if_better(self, proposal: _Proposal) -> None:
        faulty = [row for row in proposal.rows if self.graded[row].grade != "exact"]
        exact = [row for row in proposal.rows if self.graded[row].grade == "exact"]
        regraded: dict[int, Graded] = {}

        def share_exact(rows: Sequence[int]) -> float:
            for row in rows:
                if row not in regraded:
                    regraded[row] = self.grader.grade(self.graded[row].example, proposal.oracle)
            return sum(regraded[row].grade == "exact" for row in rows) / max(len(rows), 1)

        def sample(rows: Sequence[int]) -> list[int]:
            return random.Random(proposal.name).sample(rows, min(_SAMPLE, len(rows)))

        needed, hopeful = (1, proposal.asked_by) if proposal.asked_by else (_MIN_MENDED, faulty)
        likely_mended = len(hopeful) * share_exact(sample(hopeful)) if len(hopeful) >= needed else 0
        if not likely_mended or likely_mended < len(exact) * (1 - share_exact(sample(exact))):
            return
        mended = round(len(faulty) * share_exact(faulty))
        if mended < needed:
            return
        broke = round(len(exact) * (1 - share_exact(exact)))
        if mended >= _MENDED_PER_BROKEN * broke:
            self.oracle, self.evidence[proposal.name] = proposal.oracle, {"mended": mended, "broke": broke}
            self.graded = [regraded.get(row, each) for row, each in enumerate(self.graded)]

    def _grants(self) -> Iterator[_Proposal]:
        """The kinds of assumption that most rows hang on come first."""
        read = self._readable_rows()
        wanted = Counter(each.hangs_on for each in self.graded if each.grade == "undecided" and each.hangs_on)
        for kinds, _ in wanted.most_common():
            asked_by = [row for row in read if self.graded[row].hangs_on == kinds]
            for choice in [frozenset({"specific"}), kinds] if "generic" in kinds else [kinds]:
                granted = self.oracle.conventions.granted
                if asked_by and choice - granted and not {"generic", "specific"} <= choice | granted:
                    oracle = self._oracle_with(self.lexicon, grant=",".join(sorted(choice | granted)))
                    yield _Proposal(f"grant={','.join(sorted(choice - granted))}", oracle, read, asked_by)

    def _other_conventions(self) -> Iterator[_Proposal]:
        """A convention that the fit has changed once is not changed again."""
        read = self._readable_rows()
        for name, values in CHOICES.items():
            for value in values:
                present = assumptions(self.oracle, self.grader.language)["conventions"][name]
                if present != value and not any(each.startswith(f"{name}=") for each in self.evidence):
                    yield _Proposal(f"{name}={value}", self._oracle_with(self.lexicon, **{name: value}), read)

    def _new_relations(self) -> Iterator[_Proposal]:
        for (one, other, category), count in _contrasted_words(self.graded).most_common():
            if count < _MIN_MENDED:
                break
            for first, symbol, second in ((one, "<", other), (other, "<", one), (one, "|", other)):
                before, relation = self.lexicon, f"{first} {symbol} {second}"
                if before.implies((first, True), (second, symbol == "<")):
                    continue
                if any(before.categories.get(word, category) != category for word in (one, other)):
                    continue
                new_words = [f"{HEADINGS[category]}: {x}" for x in (one, other) if x not in before.categories]
                try:
                    after = before.extended([*new_words, relation])
                except InputError:  # It would make some word true of nothing.
                    continue
                yield _Proposal(relation, self._oracle_with(after), self._newly_related_rows(before, after))

    def _drop_implied_relations(self, given: Lexicon) -> None:
        """Once pugs are dogs and dogs are animals, the fit need not say that pugs are animals."""
        added = list(self.lexicon.lines[len(given.lines) :])
        for relation in [line for line in added if line in self.evidence]:
            first, symbol, second = relation.split()
            others = [line for line in added if line != relation]
            if given.extended(others).implies((first, True), (second, symbol == "<")):
                added = others
                del self.evidence[relation]
        self.oracle = self._oracle_with(given.extended(added))

    def _oracle_with(self, lexicon: Lexicon, **conventions: str) -> Oracle:
        chosen = replace(self.oracle.conventions, **conventions)
        return Oracle(lexicon, conventions=chosen, english=self.oracle.english)

    def _readable_rows(self) -> list[int]:
        return [row for row, each in enumerate(self.graded) if each.premise_words]

    def _newly_related_rows(self, before: Lexicon, after: Lexicon) -> list[int]:
        """Lists the rows with two words that only the second lexicon relates."""
        rows: set[int] = set()
        for word in after.categories:
            for other, *_ in after.related_to(word) - before.related_to(word):
                rows |= self._rows_with_word[word] & self._rows_with_word[other]
        return sorted(rows)


def _contrasted_words(graded: Sequence[Graded]) -> Counter[tuple[str, str, str]]:
    """Counts the faulty rows in which two words of one category stand only on opposite sides."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for each in graded:
        if each.grade != "exact":
            first, second = each.premise_words, each.hypothesis_words
            for one, other in product(first, second):
                are_alike = first[one] in HEADINGS and first[one] == second[other]
                if are_alike and one not in second and other not in first:
                    counts[min(one, other), max(one, other), first[one]] += 1
    return counts


def lexicon_file(fit: BestFit) -> bytes:
    """Writes the best fit's lexicon, with the evidence for each new relation beside it."""
    flags = " ".join(f"--{name}={value}" for name, value in fit["conventions"].items())
    lines = ["% The relations with a count were fitted to the labels. Check them before you rely on them."]
    lines += [f"% The fit also needs: {flags}"] if flags else []
    for line in fit["lexicon"]:
        found = fit["evidence"].get(line)
        lines.append(f"{line}  % mended {found['mended']}, broke {found['broke']}" if found else line)
    return "".join(line + "\n" for line in lines).encode()
