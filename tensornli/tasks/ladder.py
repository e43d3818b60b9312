"""The ladder: sets of three problems, built around a proof of a chosen number of steps.

A set has two proofs of one shape, side by side. One ends in the hypothesis's term, and one in its negation.
At one joint, which may be anywhere, the next two rules are wired anew for each problem:

    source 0 -> ... -> a        a -> ... -> H
    source 1 -> ... -> b    not b -> ... -> not H

One proof always goes through, and the other breaks, since its rule needs the negation of what was shown. The
label depends on which source is joined to which end. From two steps on, only the content words show that:
without them, the problems of each label look alike.
"""

from __future__ import annotations

import operator
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, product
from typing import NamedTuple

from tensornli.errors import InputError, plural, unknown
from tensornli.logic.english.morphology import Entry
from tensornli.logic.english.proofs import Step
from tensornli.logic.english.readings import MAX_SENTENCES
from tensornli.logic.lexicon import NOUN, VERB
from tensornli.logic.worlds import Countermodel, World, tell
from tensornli.tasks.ladder_logics import ALL, LOGICS, Link, Style, Term, Truths
from tensornli.tasks.wordings import WORDINGS, WordList
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL

EVERY_LOGIC = "all"
SET_SIZE = 3
PROBE_STEPS = 8  # The probe's default. Its longest problems then fit into the 512 tokens of a classifier.

_STEPS_PER_BRANCH = 4
_NEGATED = 0.25  # The share of terms. At the joint and in the hypothesis it is a half.
_STYLES = (Style.PLAIN, Style.PLAIN, Style.CONTRAPOSED, Style.REWORDED)
_WORDINGS = tuple(WORDINGS.values())

Steps = int | str | Iterable[int]


@dataclass(frozen=True)
class Ladder:
    """Which problems to draw. The oracle can read every one, which limits their length."""

    steps: tuple[int, ...]
    distractors: int = 0
    logic: str = EVERY_LOGIC

    @classmethod
    def up_to(cls, steps: Steps, distractors: int = 0, logic: str = EVERY_LOGIC) -> Ladder:
        """One number stands for all from 0 up to it. Several, in a list or between commas, for themselves."""
        given = steps.split(",") if isinstance(steps, str) else steps
        if not isinstance(given, Iterable) or (isinstance(steps, str) and "," not in steps):
            highest = cls((whole_number("steps", steps),), distractors, logic)
            return cls(tuple(range(highest.steps[0] + 1)), distractors, logic)
        return cls(tuple(sorted({whole_number("steps", each) for each in given})), distractors, logic)

    def __post_init__(self) -> None:
        if self.logic not in (*LOGICS, EVERY_LOGIC):
            raise unknown("logic", self.logic, [*LOGICS, EVERY_LOGIC])
        if not self.steps:
            raise InputError("steps is an empty list")
        object.__setattr__(self, "distractors", whole_number("distractors", self.distractors))
        if (premises := self.most_premises(max(self.steps))) > MAX_SENTENCES:
            highest = max(n for n in range(MAX_SENTENCES) if Ladder._proof_premises(n) <= MAX_SENTENCES)
            raise InputError(
                f"{plural(max(self.steps), 'step')} with {plural(self.distractors, 'distractor')} can make "
                f"{premises:,} premises, and the limit is {MAX_SENTENCES}; {highest} steps fit without any"
            )

    def sets(self, steps: int, word_lists: Sequence[WordList], seed: str) -> Iterator[ProblemSet]:
        """Draws sets of one rung without end. The logics and the word lists take turns."""
        rng = random.Random(f"{seed} {steps} {self.distractors} {self.logic}")
        turns = list(product(word_lists, LOGICS if self.logic == EVERY_LOGIC else [self.logic]))
        for words, logic in cycle(rng.sample(turns, len(turns))):
            yield ProblemSet(steps, self.distractors, logic, words, rng)

    def most_premises(self, steps: int) -> int:
        return self._proof_premises(steps) + self.distractors

    def nouns_needed(self, steps: int) -> int:
        """Each premise brings one word, and the subject is one more."""
        return self.most_premises(steps) + 1

    @staticmethod
    def _proof_premises(steps: int) -> int:
        return 2 * (steps + 1 + _most_branches(steps))


def whole_number(name: str, given: object) -> int:
    """Takes an integer that is 0 or more, or its digits."""
    try:
        number = int(given) if isinstance(given, str) else operator.index(given)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        number = -1
    if number < 0 or isinstance(given, bool):
        raise InputError(f"{name} must be a whole number, 0 or more, not {given!r}")
    return number


def _most_branches(steps: int) -> int:
    return -(-steps // _STEPS_PER_BRANCH)


class Case(NamedTuple):
    """One problem of a set. Its last three fields are as in `relate`."""

    label: str
    premise: str
    hypothesis: str
    premises_used: list[int] | None
    steps: list[Step] | None
    countermodel: Countermodel | None


_Place = tuple[int, int]  # A node of the proof tree, and one of the two tracks.


class ProblemSet:
    """Draws two proofs and the distractors. `cases` then gives the three problems.

    Nodes are numbered from the facts to the root. Up to the joint, a track is that of a source. After it,
    track 0 leads to the hypothesis's term.
    """

    def __init__(self, steps: int, distractors: int, logic: str, words: WordList, rng: random.Random) -> None:
        self.logic, self.vocabulary = logic, words.name
        self._rng, self._children = rng, _proof_tree(steps, rng)
        self._root = root = len(self._children) - 1
        self._choose_joint()

        count = 2 * len(self._children) + distractors
        self._nouns = rng.sample(words.lemmas["N"], count + 1)
        self._verbs = rng.sample(words.lemmas["V"], min(count, len(words.lemmas["V"])))
        wording, subject = rng.choice(_WORDINGS), self._nouns.pop()
        self._logic = LOGICS[logic](wording, subject, words.relative_pronoun, steps == 0, rng)
        self._styles = [rng.choice(_STYLES) if steps else Style.PLAIN for _ in self._children]
        in_clauses = {children[1] for children in self._children if children[1:]}
        self._terms = [self._draw_terms(n, n == root or n in in_clauses) for n in range(root + 1)]
        asked, self._spare = self._terms[root]
        if steps:
            self._terms[root] = asked, ~asked
        self._hypothesis = self._logic.fact(self._logic.frame.asked, asked, self._styles[root])

        places = [(node, track) for node in range(root + 1) for track in (0, 1)]
        self._copies: list[tuple[Term, Term]] = []  # Each distractor's new term, after the one it hangs on.
        self._premises: dict[object, str] = {x: self._premise(*x, self._terms) for x in places}
        self._premises |= enumerate(self._distractors(distractors))
        self._order = rng.sample(list(self._premises), len(self._premises))

    @property
    def branches(self) -> bool:
        """Whether some rule has two conditions."""
        return any(children[1:] for children in self._children)

    def cases(self) -> list[Case]:
        """The entailment, the contradiction and the neutral problem, in a random order."""
        labels = self._rng.sample((ENTAILMENT, CONTRADICTION, NEUTRAL), SET_SIZE)
        return [self._case(label, self._rng.choice(self._logic.frame.links[label])) for label in labels]

    def _choose_joint(self) -> None:
        """Picks a condition of any rule, and a fact below it to be the source."""
        parents = {child: node for node, children in enumerate(self._children) for child in children}
        options = [list(children) for children in self._children if children]
        if options[1:]:  # Between a fact and the last rule, the negations alone would show a break.
            options[-1] = [child for child in options[-1] if self._children[child]]
        self._joint = self._rng.choice(self._rng.choice(options)) if options else self._root
        self._rewired = parents.get(self._joint)
        self._below, self._source = {self._joint}, self._joint
        for node in reversed(range(self._joint + 1)):
            self._below.update(self._children[node] if node in self._below else ())
        while self._children[self._source]:
            self._source = self._rng.choice(self._children[self._source])
        self._trunk, node = {self._source}, self._source
        while node in parents:
            self._trunk.add(node := parents[node])

    def _draw_terms(self, node: int, may_be_verb: bool) -> tuple[Term, Term]:
        """A node's two terms are alike but for their words, so that nothing else ties a rule to a track.

        The last rules show their tracks in any case. If they are rewired, the joint's terms differ in sign,
        so that both rules need the same sign, and it does not show which of them breaks.
        """
        rng, person = self._rng, self._rng.choice(self._logic.people)
        is_verb = (may_be_verb or not self._logic.needs_nouns) and self._verbs[1:] and rng.random() < 0.5
        category, pool = (VERB, self._verbs) if is_verb else (NOUN, self._nouns)
        is_positive = rng.random() >= (0.5 if node in (self._joint, self._root) else _NEGATED)
        first, second = (Term(Entry(category, pool.pop()), is_positive, person) for _ in range(2))
        return first, ~second if node == self._joint and self._rewired == self._root else second

    def _distractors(self, count: int) -> Iterator[str]:
        """Each leads to one of the problem's terms from a new one, or away from it, and ends there."""
        rng, terms = self._rng, [term for pair in self._terms for term in pair]
        for _ in range(count):
            old, person = rng.choice(terms), rng.choice(self._logic.people)
            terms.append(new := Term(Entry(NOUN, self._nouns.pop()), rng.random() >= _NEGATED, person))
            self._copies.append((old, new))
            condition, conclusion = rng.sample((old, new), 2)
            yield self._logic.rule([condition], conclusion, rng.choice(_STYLES))

    def _claim(self, node: int, source: int) -> str:
        return self._logic.frame.sources[source] if node in self._trunk else ALL

    def _premise(self, node: int, track: int, terms: Sequence[Sequence[Term]]) -> str:
        if conditions := [terms[child][track] for child in self._children[node]]:
            return self._logic.rule(conditions, terms[node][track], self._styles[node])
        return self._logic.fact(self._claim(node, track), terms[node][track], self._styles[node])

    def _unbroken(self, node: int, link: Link) -> int:
        """The track on which the proof that goes through passes a node."""
        return link.source if node in self._below else int(not link.is_positive)

    def _case(self, label: str, link: Link) -> Case:
        terms, joint = list(self._terms), self._joint
        if self._rewired is None:  # Without a rule, the facts themselves change.
            shown = terms[joint][0] if link.is_positive else ~terms[joint][0]
            other = self._spare._replace(is_positive=not shown.is_positive)
            wired = terms = [(other, shown) if link.source else (shown, other)]
        else:
            shown, other, wired = terms[joint][link.source], ~terms[joint][1 - link.source], list(terms)
            wired[joint] = (shown, other) if link.is_positive else (other, shown)
        edited = joint if self._rewired is None else self._rewired
        premises = self._premises | {(edited, track): self._premise(edited, track, wired) for track in (0, 1)}
        text = " ".join(map(premises.__getitem__, self._order))
        if label == NEUTRAL:
            return Case(label, text, self._hypothesis, None, None, self._countermodel(link, terms))
        return Case(label, text, self._hypothesis, *self._proof(link, terms, label == ENTAILMENT), None)

    def _proof(
        self, link: Link, terms: Sequence[Sequence[Term]], entails: bool
    ) -> tuple[list[int], list[Step]]:
        numbers = {place: number for number, place in enumerate(self._order, 1)}
        used = [numbers[node, self._unbroken(node, link)] for node in range(self._root + 1)]
        lines, steps = list(used), list[Step]()  # For each node, the number of the line that states it.
        for node, children in enumerate(self._children):
            if children or node == self._root:
                sentence = self._logic.fact(
                    self._claim(node, link.source), terms[node][self._unbroken(node, link)]
                )
                steps.append(
                    {"sentence": sentence, "from": sorted([used[node], *(lines[x] for x in children)])}
                )
                lines[node] = len(numbers) + len(steps)
        if entails:
            steps[-1]["sentence"] = self._hypothesis
        return sorted(used), steps

    def _countermodel(self, link: Link, terms: Sequence[Sequence[Term]]) -> Countermodel:
        every = {
            x.entry: x for x in (*(x for pair in terms for x in pair), *(new for _, new in self._copies))
        }
        valuation, source = partial(self._valuation, link, terms), terms[self._source][link.source]
        things = self._logic.things(link, valuation, list(every.values()), source)
        entries = {entry.name: entry for entry in (*(thing[0] for thing in things if thing), *every)}
        extensions: dict[str, list[int]] = {name: [] for name in entries}
        for number, thing in enumerate(things):
            for entry in thing:
                extensions[entry.name].append(number)
        world = tell(World(len(things), extensions), entries)
        return Countermodel(
            premise=True,
            hypothesis=False,
            world=world,
            size=len(things),
            extensions={**extensions},  # type: ignore[dict-item]
        )

    def _valuation(self, link: Link, terms: Sequence[Sequence[Term]], value: bool, is_bound: bool) -> Truths:
        """Makes every rule true of one thing, of which the unbroken proof's terms have this `value`.

        After the joint, the broken proof's terms have the other value. If the facts bind the thing, that
        proof is true up to the joint, and so is every side branch.
        """
        truths = {}
        for node, pair in enumerate(terms):
            for track, term in enumerate(pair):
                is_unbroken, is_below = track == self._unbroken(node, link), node in self._below
                is_given = is_bound and (node not in self._trunk or (is_below and not is_unbroken))
                holds = is_given or value == (is_unbroken or is_below)
                truths[term.entry] = holds == term.is_positive
        for old, new in self._copies:
            truths[new.entry] = (truths[old.entry] == old.is_positive) == new.is_positive
        return truths


def _proof_tree(steps: int, rng: random.Random) -> list[tuple[int, ...]]:
    """Lists each node's children. A fact has none, and a rule has one for each of its conditions."""
    branches = rng.randint(0, _most_branches(steps))
    sizes = rng.sample([2] * branches + [1] * (steps - branches), steps)
    children: list[tuple[int, ...]] = [()] * (branches + 1)
    unused = list(range(len(children)))
    for size in sizes:
        children.append(tuple(unused.pop(rng.randrange(len(unused))) for _ in range(size)))
        unused.append(len(children) - 1)
    return children
