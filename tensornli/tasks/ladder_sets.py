"""A set of three problems on the ladder, built around a proof of a chosen number of steps.

The proof's main line is laid three times, in other words each time. Two of these tracks start at a fact, and
the third at none. One ends in the hypothesis's term, one in its negation, and one breaks at its last rule:

    source 0 -> ... -> a        a -> ... -> H
    source 1 -> ... -> b        b -> ... -> z, but not z -> H
                ... -> c        c -> ... -> not H

The three problems join the left halves to the right halves in different ways, at a joint that may lie at any
step. Nothing else differs. So a reader who stops short of a whole track learns nothing of the label.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from tensornli.logic.english.morphology import Entry
from tensornli.logic.english.proofs import Step
from tensornli.logic.lexicon import NOUN, VERB
from tensornli.logic.worlds import Countermodel, World, tell
from tensornli.tasks.ladder_logics import ALL, LOGICS, Link, Style, Term, Truths
from tensornli.tasks.wordings import WordList
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL

SET_SIZE = 3

_TRACKS, _SOURCES = 3, 2
_NO_SOURCE = _SOURCES  # Up to the joint, the last track is the one that starts at no fact.
_TO_HYPOTHESIS, _TO_NEGATION, _BROKEN = range(_TRACKS)  # The tracks, by how they end.
_STEPS_PER_BRANCH = 4
_NEGATED = 0.25  # The share of terms. In the hypothesis it is a half.
_STYLES = (Style.PLAIN, Style.PLAIN, Style.CONTRAPOSED, Style.REWORDED)

_Terms = Sequence[Sequence[Term]]  # For each node of a proof.


def most_premises(steps: int) -> int:
    """How many a problem can have, besides its distractors."""
    return _TRACKS * steps + _SOURCES + _most_branches(steps)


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


class ProblemSet:
    """Draws a proof, its other two tracks and the distractors. `cases` then gives the three problems.

    The proof's nodes are numbered from the facts to the root. A node of the main line has a term for each
    track: up to the joint in the order of the sources, and after it in that of the ends. Any other node has
    one term, which the tracks share.
    """

    def __init__(self, steps: int, distractors: int, logic: str, words: WordList, rng: random.Random) -> None:
        self.logic, self.vocabulary = logic, words.name
        self._rng, self._children = rng, _proof_tree(steps, rng)
        self._root = root = len(self._children) - 1
        self._joint, self._line = _main_line(self._children, rng)

        # Any of the terms may need a noun, and so does the subject.
        count = len(self._children) + (_TRACKS - 1) * (len(self._line) - 1) + distractors + (steps == 0)
        self._nouns = rng.sample(words.lemmas["N"], count + 1)
        self._verbs = rng.sample(words.lemmas["V"], min(count, len(words.lemmas["V"])))
        self._logic = LOGICS[logic](self._nouns.pop(), words.relative_pronoun, steps == 0, rng)
        self._styles = [rng.choice(_STYLES) if steps else Style.PLAIN for _ in self._children]
        in_clauses = {children[1] for children in self._children if children[1:]}
        self._terms = [self._draw_terms(n, n == root or n in in_clauses) for n in range(root + 1)]
        asked = self._terms[root][0]
        self._hypothesis = self._logic.fact(self._logic.frame.asked, asked, self._styles[root])

        # The rule after the joint. Its premises alone differ between the problems.
        self._rewired = min((node for node in self._line if node > self._joint), default=root)
        self._copies: list[tuple[Term, Term]] = []  # Each distractor's new term, after the one it hangs on.
        self._premises: dict[object, str] = {}
        for node in range(root + 1):
            self._premises |= self._premises_of(node, self._terms, range(_TRACKS))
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

    def _draw_terms(self, node: int, may_be_verb: bool) -> list[Term]:
        """A node's terms are alike but for their words, so that nothing else ties a rule to a track."""
        rng, person = self._rng, self._rng.choice(self._logic.people)
        count = _TRACKS if node in self._line else 1
        if node == self._root:  # The tracks end in one word. Without a rule, the second fact needs another.
            count = 1 if self._children[node] else _SOURCES
        may_be_verb = (may_be_verb or not self._logic.needs_nouns) and len(self._verbs) >= count
        category, pool = (VERB, self._verbs) if may_be_verb and rng.random() < 0.5 else (NOUN, self._nouns)
        is_positive = rng.random() >= (0.5 if node == self._root else _NEGATED)
        terms = [Term(Entry(category, pool.pop()), is_positive, person) for _ in range(count)]
        return [terms[0], ~terms[0], terms[0]] if self._children[node] and node == self._root else terms

    def _distractors(self, count: int) -> Iterator[str]:
        """Each leads to one of the problem's terms from a new one, or away from it, and ends there."""
        rng, terms = self._rng, list(chain(*self._terms))
        for _ in range(count):
            old, person = rng.choice(terms), rng.choice(self._logic.people)
            terms.append(new := Term(Entry(NOUN, self._nouns.pop()), rng.random() >= _NEGATED, person))
            self._copies.append((old, new))
            condition, conclusion = rng.sample((old, new), 2)
            yield self._logic.rule([condition], conclusion, rng.choice(_STYLES))

    def _claim(self, node: int, source: int) -> str:
        return self._logic.frame.sources[source] if node in self._line else ALL

    def _premises_of(self, node: int, terms: _Terms, feeding: Sequence[int]) -> dict[object, str]:
        """States a node's facts or rules. Each track takes its condition from the one `feeding` it."""
        style, children = self._styles[node], self._children[node]
        if not children:
            facts = enumerate(terms[node][:_SOURCES])
            return {(node, track): self._logic.fact(self._claim(node, track), x, style) for track, x in facts}
        rules: dict[object, str] = {}
        for track, conclusion in enumerate(terms[node]):
            conditions = [terms[child][feeding[track] if child in self._line else 0] for child in children]
            if node == self._root and track == _BROKEN:
                conditions = [~x if n in self._line else x for n, x in zip(children, conditions, strict=True)]
            rules[node, track] = self._logic.rule(conditions, conclusion, style)
        return rules

    def _case(self, label: str, link: Link) -> Case:
        """The link's source feeds its end, and the other source feeds the track that breaks."""
        end = _TO_HYPOTHESIS if link.is_positive else _TO_NEGATION
        feeding = [_NO_SOURCE] * _TRACKS
        feeding[end], feeding[_BROKEN] = link.source, 1 - link.source
        terms: _Terms = self._terms
        if not self._root:  # Without a rule, the facts themselves change.
            asked, other = terms[0]
            pair = (asked, ~other) if link.is_positive else (~asked, other)
            terms = [pair[::-1] if link.source else pair]
        premises = self._premises | self._premises_of(self._rewired, terms, feeding)
        text = " ".join(map(premises.__getitem__, self._order))
        # For each node, which of its terms lies on the way to each end.
        tracks = [
            (0,) * _TRACKS if node not in self._line else feeding if node <= self._joint else range(_TRACKS)
            for node in range(self._root + 1)
        ]
        if label == NEUTRAL:
            return Case(label, text, self._hypothesis, None, None, self._countermodel(link, terms, tracks))
        used, steps = self._proof(link.source, terms, [each[end] for each in tracks])
        if label == ENTAILMENT:
            steps[-1]["sentence"] = self._hypothesis
        return Case(label, text, self._hypothesis, used, steps, None)

    def _proof(self, source: int, terms: _Terms, track: Sequence[int]) -> tuple[list[int], list[Step]]:
        numbers = {place: number for number, place in enumerate(self._order, 1)}
        used = [numbers[place] for place in enumerate(track)]
        lines, steps = list(used), list[Step]()  # For each node, the number of the line that states it.
        for node, children in enumerate(self._children):
            if children or node == self._root:
                sentence = self._logic.fact(self._claim(node, source), terms[node][track[node]])
                steps.append(
                    {"sentence": sentence, "from": sorted([used[node], *(lines[x] for x in children)])}
                )
                lines[node] = len(numbers) + len(steps)
        return sorted(used), steps

    def _countermodel(self, link: Link, terms: _Terms, tracks: Sequence[Sequence[int]]) -> Countermodel:
        def thing(holds: Sequence[bool], is_asked: bool, side_branches: bool = True) -> Truths:
            """Gives the terms of each track one truth value, and the hypothesis's term another."""
            values = []
            for node, own in enumerate(terms):
                by_track = dict(zip(tracks[node], holds, strict=True))
                values += [
                    (x, by_track[n] if node in self._line else side_branches) for n, x in enumerate(own)
                ]
            truths = {term.entry: value == term.is_positive for term, value in values}
            truths[asked.entry] = is_asked == asked.is_positive
            for old, new in self._copies:
                truths[new.entry] = (truths[old.entry] == old.is_positive) == new.is_positive
            return truths

        asked, up = self._terms[self._root][0], link.is_positive
        # A member meets the other source's claim, so the track that breaks is true of it.
        members = [thing((x and up, x and not up, True), x == up) for x in link.members]
        # Between them, these make each term and its negation true, alone and with any side branch.
        others = [
            thing((x, not x, not x), x, side) for x, side in ((True, True), (False, True), (True, False))
        ]
        every = {x.entry: x for x in chain(*terms, (new for _, new in self._copies))}
        source = terms[min(self._line)][link.source]
        things = self._logic.things(members, others, list(every.values()), source)
        entries = {entry.name: entry for entry in (*(each[0] for each in things if each), *every)}
        extensions: dict[str, Any] = {name: [] for name in entries}
        for number, true_of_it in enumerate(things):
            for entry in true_of_it:
                extensions[entry.name].append(number)
        world = tell(World(len(things), extensions), entries)
        return Countermodel(
            premise=True, hypothesis=False, world=world, size=len(things), extensions=extensions
        )


def _main_line(children: Sequence[tuple[int, ...]], rng: random.Random) -> tuple[int, set[int]]:
    """Picks any rule. Returns its deeper condition, as the joint, and the longest path through that rule."""
    depths: list[int] = []
    for conditions in children:
        depths.append(max((1 + depths[each] for each in conditions), default=0))
    rule = node = rng.choice([node for node, depth in enumerate(depths) if depth] or [0])
    line = {rule}
    for above in range(rule + 1, len(children)):
        if not line.isdisjoint(children[above]):
            line.add(above)
    while children[node]:
        line.add(node := max(children[node], key=depths.__getitem__))
    return max(line.intersection(children[rule]), default=0), line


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
