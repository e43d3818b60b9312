"""Judging a file's labels against the oracle, and finding the assumptions that explain most of them.

A false label that only needs word knowledge, such as that a guitar is an instrument, is told from an error.
"""

from __future__ import annotations

import contextlib
import copy
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, islice, product
from typing import Any, NamedTuple, NotRequired, TypedDict

from tqdm import tqdm

from tensornli.errors import InputError
from tensornli.io.jobs import map_all
from tensornli.io.labels import meanings_of
from tensornli.logic import relate, relations
from tensornli.logic.conventions import CHOICES, word_relation
from tensornli.logic.english.morphology import PREPOSITION, Entry
from tensornli.logic.formulas import Formula
from tensornli.logic.lexicon import ADJECTIVE, HEADINGS, NOUN, TRANSITIVE, VERB, Lexicon
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import Argument, EnglishPair, Language, Pair, TreePair
from tensornli.logic.relations import BOTH, ONLY_FIRST, ONLY_SECOND, ConstantSides, Grade, Verdict
from tensornli.logic.worlds import Countermodel
from tensornli.trees.examples import (
    CONTRADICTION,
    ENTAILMENT,
    GIVEN,
    NEUTRAL,
    NON_ENTAILMENT,
    RELATIONS,
    Dataset,
    Example,
)

GRADES: tuple[Grade, ...] = ("exact", "weaker", "false", "undecided")

_MAX_TRIALS = 150  # Of relations between words that might mend one false label.
# Two words can be related if they are of one sort.
_SORTS = {NOUN: NOUN, ADJECTIVE: NOUN, VERB: VERB, TRANSITIVE: TRANSITIVE, PREPOSITION: TRANSITIVE}
# In the best fit an assumption must mend this many rows, and this many times as many as it breaks.
_MIN_MENDED, _MENDED_PER_BROKEN = 3, 3
_SAMPLE = 40  # An assumption is first tried on so many faulty rows, and so many exact ones.


class GradeCounts(TypedDict):
    """How many labels have each grade.

    Attributes:
        exact: The label is the strongest relation that holds.
        weaker: It holds, and so does a stronger one.
        false: It has a countermodel.
        undecided: The oracle could not read or decide the pair.
    """

    exact: int
    weaker: int
    false: int
    undecided: int


class AuditedRow(TypedDict):
    """A row of the data, with its `place` as `FILE:LINE`."""

    place: str
    label: str
    premise: str
    hypothesis: str


class RowProof(Argument):
    """What `relate` gives for a row, with the three-way `label` that it proves."""

    label: str | None


class GradedRow(AuditedRow):
    """A row whose label is not exact. `rests_on` and `constant_sides` are as in `relate`.

    Attributes:
        relation: The sound label, of the same kind as the row's, or `None` if the oracle has none.
        reason: Why the oracle has no label, why it has a stronger one, or which words would mend a false one.
        countermodel: For a false label, a world that refutes it.
        proof: For English, the proof of an entailment or a contradiction, or the premises that clash.
    """

    relation: str | None
    reason: str
    rests_on: list[str]
    constant_sides: ConstantSides
    countermodel: NotRequired[Countermodel | None]
    proof: NotRequired[RowProof]


class Graded(NamedTuple):
    """The grade of one label, with the sound label or the reason why there is none."""

    example: Example
    grade: Grade
    sound_label: str | None
    reason: str
    premise_words: dict[str, str]  # The category of each content word, in the spelling of a lexicon.
    hypothesis_words: dict[str, str]
    hangs_on: frozenset[str] = frozenset()  # The kinds of doubtful assumption that would decide the pair.
    needs_word_knowledge: bool = False  # Whether a relation between words would make a false label exact.

    @property
    def is_inconsistent(self) -> bool:
        return self.reason == relations.INCONSISTENT


def count_grades(graded: Iterable[Graded]) -> GradeCounts:
    counts = Counter(each.grade for each in graded)
    exact, weaker, false, undecided = (counts[grade] for grade in GRADES)
    return GradeCounts(exact=exact, weaker=weaker, false=false, undecided=undecided)


class Grader:
    """An oracle that judges the rows of a data set, which are all read as trees or all as English.

    If the data is a part of a larger set, `other_labels` are those of the rest.
    """

    def __init__(self, data: Dataset, oracle: Oracle, other_labels: Iterable[str] = ()) -> None:
        data.require_named_labels()
        self.data, self.oracle = data, oracle
        self.meanings = meanings_of([*data.labels, *other_labels]) | {each: each for each in RELATIONS}
        self.language = self._language()

    @property
    def lexicon(self) -> Lexicon:
        return self.oracle.english_lexicon if self.language == "english" else self.oracle.lexicon

    def assuming(self, lexicon: Lexicon, **conventions: str) -> Grader:
        """Returns a grader that reads the same rows in the same way, with other assumptions."""
        other, chosen = copy.copy(self), replace(self.oracle.conventions, **conventions)
        other.oracle = Oracle(lexicon, conventions=chosen, english=self.oracle.english)
        return other

    def grade(self, example: Example, explain: Collection[Grade] = ()) -> Graded:
        """Judges a row. The reason for `weaker` or `false` takes time, so `explain` must ask for it."""
        with time_limit():
            try:
                label, pair, verdict = self._decide(example)
            except InputError as error:
                return Graded(example, "undecided", None, str(error), {}, {})
            grade, sound = verdict.grade(label), verdict.relation if label in RELATIONS else verdict.label
            reason, missing = verdict.reason if sound is None or grade == "undecided" else "", ""
            if label not in RELATIONS and verdict.is_inconsistent:
                reason = relations.INCONSISTENT
            elif grade == "weaker" and grade in explain:
                reason = _why_weaker(pair, verdict, label)
            elif grade == "false" and grade in explain and sound == NEUTRAL and isinstance(pair, EnglishPair):
                missing = _missing_relations(pair, label)
                reason = missing and f"the file's label holds if {missing}"
        sound, words = sound and self._spelt(sound), (pair.premise_words, pair.hypothesis_words)
        return Graded(example, grade, sound, reason, *words, verdict.hangs_on, bool(missing))

    def grade_all(self, rows: Sequence[int], explain: Collection[Grade] = ()) -> Iterator[Graded]:
        """Judges the rows of these numbers. Inside a `job`, it uses every core."""
        judge, examples = copy.copy(self), [self.data.examples[row] for row in rows]
        judge.data = replace(self.data, examples=())  # Other processes need only their own rows.
        found = map_all(partial(judge._grade_without_example, explain), examples, rows)
        return (Graded(example, *rest) for example, rest in zip(examples, found, strict=True))

    def _grade_without_example(self, explain: Collection[Grade], example: Example) -> tuple[Any, ...]:
        return self.grade(example, explain)[1:]

    def written_row(self, example: Example) -> AuditedRow:
        """Writes a row out: with its brackets, unless it had none or they are no part of what it says."""
        is_bracketed = self.data.trees == GIVEN or example.label in RELATIONS
        premise, hypothesis = (str(x) if is_bracketed else " ".join(x.words) for x in example.sentences)
        place = self.data.place(example)
        return {"place": place, "label": example.label, "premise": premise, "hypothesis": hypothesis}

    def explained_row(self, graded: Graded) -> GradedRow:
        """Writes a row out with its sound label, what that rests on, and a proof or a world."""
        row: GradedRow = {
            **self.written_row(graded.example),
            "relation": graded.sound_label,
            "reason": graded.reason,
            "rests_on": [],
            "constant_sides": {},
        }
        if graded.grade != "undecided" or graded.is_inconsistent:
            with time_limit():
                label, pair, verdict = self._decide(graded.example)
                row["constant_sides"], row["rests_on"] = verdict.constant_sides, pair.rests_on(verdict)
                if isinstance(pair, EnglishPair) and verdict.is_proved:
                    row["proof"] = {"label": verdict.label, **pair.argument(verdict, row["rests_on"])}
                if graded.grade == "false":
                    row["countermodel"] = relate.countermodel(verdict, label, pair)
        return row

    def _decide(self, example: Example) -> tuple[str, Pair, Verdict]:
        label = self.meanings.get(example.label)
        if label is None:
            raise InputError(
                f"the label {example.label!r} is not one of the seven relations, nor entailment, neutral "
                "or contradiction; --label_names renames labels"
            )
        if self.language == "english":
            pair: Pair = EnglishPair([example.premise], example.hypothesis, self.oracle)
        else:
            pair = self._as_trees(example)
        return label, pair, pair.decide(relations.CASES if label in RELATIONS else relations.LABEL_CASES)

    def _as_trees(self, example: Example) -> TreePair:
        has_trees = self.data.trees == GIVEN
        premise, hypothesis = (each if has_trees else " ".join(each.words) for each in example.sentences)
        return TreePair([premise], hypothesis, self.oracle)

    def _language(self) -> Language:
        """Trees with the seven relations are a formal task. Other data is trees only if it is mostly so."""
        data, oracle = self.data, self.oracle
        if oracle.english:
            return "english"
        if data.trees == GIVEN and data.labels == RELATIONS:
            return "trees"
        if any(relate.is_spelt_as_english(tree.words, oracle) for tree in data.sentences):
            return "english"
        as_trees = 0
        for example in data:
            with contextlib.suppress(InputError):
                as_trees += bool(self._as_trees(example))
        return "trees" if as_trees > len(data) / 2 else "english"

    def _spelt(self, label: str) -> str:
        """Spells a label as the file does. One with two labels has one name for all but entailment."""
        spellings = {meaning: spelling for spelling, meaning in self.meanings.items()}
        merged = spellings.get(NON_ENTAILMENT) if label in (NEUTRAL, CONTRADICTION) else None
        return merged or spellings.get(label, label)


def _why_weaker(pair: Pair, verdict: Verdict, label: str) -> str:
    if label in RELATIONS:
        return f"the stronger relation {verdict.relation} holds too"
    given = " ".join(pair.rests_on(verdict))
    proved = f"the premises prove the hypothesis{'' if verdict.label == ENTAILMENT else ' false'}"
    return f"{proved}, given: {given.removesuffix('.')}" if given else f"{proved}, with no assumption"


def unstated_assumptions(row: GradedRow) -> list[str]:
    """Lists what a row's sound label rests on, unless its reason does."""
    return [] if ", given: " in row["reason"] else row["rests_on"]


def _missing_relations(pair: EnglishPair, label: str) -> str:
    """States one or two relations between words that would give a neutral pair this label, if any would.

    Whether such a relation is true, the oracle cannot know.
    """
    if label not in (ENTAILMENT, CONTRADICTION):
        return ""
    wanted, unwanted = (BOTH, ONLY_FIRST) if label == ENTAILMENT else (ONLY_FIRST, BOTH)
    with contextlib.suppress(TooHard):
        question = pair.meanings[0].question(pair.meanings[0].doubts)
        for facts in islice(_candidate_relations(pair, label), _MAX_TRIALS):
            knowing = question._replace(facts=[*question.facts, *(formula for _, formula in facts)])
            if knowing.rules_out([unwanted]) and not knowing.rules_out([wanted]):
                return " and ".join(text for text, _ in facts)
    return ""


def _candidate_relations(pair: EnglishPair, label: str) -> Iterator[tuple[tuple[str, Formula], ...]]:
    """Relates two words only if each is in just one sentence, not the same, and the lexicon lacks one."""
    reading = pair.meanings[0]
    sentences = [each.meaning.entries.values() for each in (*reading.premises, *reading.hypothesis)]
    counts = Counter(entry.name for entries in sentences for entry in entries)
    lone = [[x for x in entries if counts[x.name] == 1 and x.category in _SORTS] for entries in sentences]
    couples = [
        (one, other)
        for earlier, later in combinations(lone, 2)
        for one, other in product(earlier, later)
        if _SORTS[one.category] == _SORTS[other.category] and {one.word, other.word} & {*pair.unknown_words}
    ]
    for couple in couples:
        yield from product(_relations(*couple, label))
    for first, second in combinations(couples, 2):
        if len({*first, *second}) == 4:
            yield from product(_relations(*first, label), _relations(*second, ENTAILMENT))


def _relations(one: Entry, other: Entry, label: str) -> list[tuple[str, Formula]]:
    """Lists the two implications and the exclusion, which comes first for a contradiction."""
    cases = (BOTH, ONLY_FIRST, ONLY_SECOND) if label == CONTRADICTION else (ONLY_FIRST, ONLY_SECOND, BOTH)
    names, lemmas = (one.name, other.name), (one.lemma, other.lemma)
    return [word_relation(case, names, lemmas, _SORTS[one.category]) for case in cases]


class BestFit(GradeCounts):
    """The conventions, and the relations between words, under which the most labels were found to be exact.

    Attributes:
        assumptions: What differs from the audit's own, such as `grant=tense` and `poodle < dog`.
        evidence: For each of those, how many rows it `mended` and how many it `broke` when it was added.
        conventions: The conventions that were chosen, by the user or by the fit.
        lexicon: The lines of a lexicon file that has the audit's own relations and the new ones.
        inconsistent: How many of the undecided pairs have premises that cannot all be true.
        examples: The first few labels that are still false.
        other_examples: Likewise those that are still `weaker`, and the `inconsistent` pairs.
    """

    assumptions: list[str]
    evidence: dict[str, dict[str, int]]
    conventions: dict[str, str]
    lexicon: list[str]
    inconsistent: int
    examples: list[GradedRow]
    other_examples: dict[str, list[GradedRow]]


class _Proposal(NamedTuple):
    name: str
    grader: Grader  # One that makes the assumption.
    rows: Sequence[int]  # Those that it could change.
    asked_by: Sequence[int] = ()  # Those that hang on it, if it is a doubtful one. To mend one is enough.


class FitSearch:
    """Looks for what a data set's makers left unsaid: their conventions, and the relations among their words.

    The search is greedy. It tries each other value of each convention, each doubtful assumption that a row
    hangs on, and each relation between a word that only the premise of a faulty row has and a word of the
    same category that only its hypothesis has. What mends clearly more rows than it breaks is kept, and the
    search goes round again until nothing is. So a better fit may exist.
    """

    def __init__(self, grader: Grader, graded: Sequence[Graded]) -> None:
        self.grader, self.graded = grader, list(graded)  # Both have the assumptions that were kept so far.
        self.evidence: dict[str, dict[str, int]] = {}
        self._rows_with_word: defaultdict[str, set[int]] = defaultdict(set)
        for row, each in enumerate(graded):
            for word in each.premise_words | each.hypothesis_words:
                self._rows_with_word[word].add(row)

    def run(self, examples: int, progress: bool) -> BestFit:
        """Adds assumptions for as long as they make more labels exact."""
        given, known, hidden = self.grader.lexicon, -1, None if progress else True
        with tqdm(desc="best fit", unit=" assumptions", disable=hidden, leave=False) as bar:
            while known < len(self.evidence):
                known = len(self.evidence)
                # These are generators, so that each proposal builds on what has been kept before it.
                for proposal in chain(self._grants(), self._other_conventions(), self._new_relations()):
                    self._keep_if_better(proposal)
                    bar.update()
        self._drop_implied_relations(given)
        inconsistent = [each for each in self.graded if each.is_inconsistent]
        false, weaker = ([each for each in self.graded if each.grade == x] for x in ("false", "weaker"))

        def explained(rows: list[Graded]) -> list[GradedRow]:
            return list(map(self.grader.explained_row, rows[:examples]))

        return {
            **count_grades(self.graded),
            "assumptions": list(self.evidence),
            "evidence": self.evidence,
            "conventions": self.grader.oracle.conventions.chosen(),
            "lexicon": list(self.grader.lexicon.lines),
            "inconsistent": len(inconsistent),
            "examples": explained(false),
            "other_examples": {"weaker": explained(weaker), "inconsistent": explained(inconsistent)},
        }

    def _keep_if_better(self, proposal: _Proposal) -> None:
        faulty = [row for row in proposal.rows if self.graded[row].grade != "exact"]
        exact = [row for row in proposal.rows if self.graded[row].grade == "exact"]
        regraded: dict[int, Graded] = {}

        def share_exact(rows: Sequence[int]) -> float:
            new = [row for row in rows if row not in regraded]
            regraded.update(zip(new, proposal.grader.grade_all(new), strict=True))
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
        broke = 0
        for rows in (exact[at : at + 4 * _SAMPLE] for at in range(0, len(exact), 4 * _SAMPLE)):
            broke += round(len(rows) * (1 - share_exact(rows)))
            if mended < _MENDED_PER_BROKEN * broke:
                return
        self.grader, self.evidence[proposal.name] = proposal.grader, {"mended": mended, "broke": broke}
        self.graded = [regraded.get(row, each) for row, each in enumerate(self.graded)]

    def _grants(self) -> Iterator[_Proposal]:
        """The kinds of assumption that most rows hang on come first."""
        read = self._readable_rows()
        wanted = Counter(each.hangs_on for each in self.graded if each.grade == "undecided" and each.hangs_on)
        for kinds, _ in wanted.most_common():
            asked_by = [row for row in read if self.graded[row].hangs_on == kinds]
            for choice in [frozenset({"specific"}), kinds] if "generic" in kinds else [kinds]:
                grader, granted = self.grader, self.grader.oracle.conventions.granted
                if asked_by and choice - granted and not {"generic", "specific"} <= choice | granted:
                    granting = grader.assuming(grader.lexicon, grant=",".join(sorted(choice | granted)))
                    yield _Proposal(f"grant={','.join(sorted(choice - granted))}", granting, read, asked_by)

    def _other_conventions(self) -> Iterator[_Proposal]:
        """A convention that the fit has changed once is not changed again."""
        read = self._readable_rows()
        for name, values in CHOICES.items():
            for value in values:
                grader = self.grader
                present = relate.assumptions(grader.oracle, grader.language)["conventions"][name]
                if present != value and not any(each.startswith(f"{name}=") for each in self.evidence):
                    yield _Proposal(f"{name}={value}", grader.assuming(grader.lexicon, **{name: value}), read)

    def _new_relations(self) -> Iterator[_Proposal]:
        for (one, other, category), count in _contrasted_words(self.graded).most_common():
            if count < _MIN_MENDED:
                break
            for first, symbol, second in ((one, "<", other), (other, "<", one), (one, "|", other)):
                before, relation = self.grader.lexicon, f"{first} {symbol} {second}"
                if before.implies((first, True), (second, symbol == "<")):
                    continue
                if any(before.categories.get(word, category) != category for word in (one, other)):
                    continue
                new_words = [f"{HEADINGS[category]}: {x}" for x in (one, other) if x not in before.categories]
                try:
                    after = before.extended([*new_words, relation])
                except InputError:  # It would make some word true of nothing.
                    continue
                yield _Proposal(relation, self.grader.assuming(after), self._newly_related(before, after))

    def _drop_implied_relations(self, given: Lexicon) -> None:
        """Once pugs are dogs and dogs are animals, the fit need not say that pugs are animals."""
        added = list(self.grader.lexicon.lines[len(given.lines) :])
        for relation in [line for line in added if line in self.evidence]:
            first, symbol, second = relation.split()
            others = [line for line in added if line != relation]
            if given.extended(others).implies((first, True), (second, symbol == "<")):
                added = others
                del self.evidence[relation]
        self.grader = self.grader.assuming(given.extended(added))

    def _readable_rows(self) -> list[int]:
        return [row for row, each in enumerate(self.graded) if each.premise_words]

    def _newly_related(self, before: Lexicon, after: Lexicon) -> list[int]:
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
