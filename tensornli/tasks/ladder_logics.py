"""How each logic of the ladder states a fact and a rule, and what a proof in it shows of the hypothesis.

A proof carries a *claim*, such as "most bakers are ...", from one term to the next. Every claim is upward
monotone, so a rule that takes one term into another keeps it true.
"""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import cache
from itertools import product
from typing import NamedTuple

from tensornli.logic.english.morphology import NAME, Entry
from tensornli.logic.lexicon import NOUN, task_lexicon
from tensornli.tasks.laws import DE_MORGAN_TWINS
from tensornli.tasks.wordings import NAMES, WORDINGS, Nested, Wording
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL

ALL = "all"  # The claim of a side branch. In `rules`, it is about the term's own person.
_STRANGER = "stranger"  # In `rules`, the claim about a person whom no rule mentions.
_DOWNWARD = ("no", "not_all", "lt_two", "lt_three")  # These make their claim of the negated term.
_SYLLOGISTIC = (ALL, "some")
_COUNTING = (*_SYLLOGISTIC, "most", "two", "three", "lt_two", "lt_three")
_WEIGHT_IF_TEMPTING = 4
_LARGEST_COUNT = 7  # Past twice the largest number, no larger world tells the claims apart.


class Term(NamedTuple):
    """A noun or a verb, or its negation. In `rules` it is said of one `person`."""

    entry: Entry
    is_positive: bool
    person: str

    def __invert__(self) -> Term:
        return Term(self.entry, not self.is_positive, self.person)


class Style(Enum):
    """A way to state a rule. The reworded one uses "or", or one of De Morgan's laws."""

    PLAIN, CONTRAPOSED, REWORDED = range(3)


class Link(NamedTuple):
    """Which of the two sources has an unbroken track, and whether that ends in the hypothesis's own term.

    For a neutral link, `members` is the countermodel: for each member of the subject, whether the terms on
    the way from that source are true of it.
    """

    source: int
    is_positive: bool
    members: tuple[bool, ...] = ()


class Frame(NamedTuple):
    """The claims of the two sources and of the hypothesis, with the links that give each label."""

    sources: tuple[str, ...]
    asked: str
    links: Mapping[str, Sequence[Link]]


Truths = Mapping[Entry, bool]  # Whether each word is true of one thing.


class Logic(ABC):
    """Writes one set of problems."""

    needs_nouns: bool  # Whether a term that opens a rule must be a noun.
    wordings: Sequence[Wording] = tuple(WORDINGS.values())

    def __init__(self, noun: str, pronoun: str, restates: bool, rng: random.Random) -> None:
        self.wording, self.noun, self.pronoun = rng.choice(self.wordings), noun, pronoun
        *self.people, self.stranger = rng.sample(NAMES, len(NAMES))
        self.frame = rng.choice(self.frames(restates))

    @classmethod
    @abstractmethod
    def frames(cls, restates: bool) -> Sequence[Frame]:
        """With `restates`, only those whose entailment has the hypothesis's own claim as its source."""

    @abstractmethod
    def fact(self, claim: str, term: Term, style: Style = Style.PLAIN) -> str: ...

    @abstractmethod
    def rule(self, conditions: Sequence[Term], conclusion: Term, style: Style) -> str: ...

    @abstractmethod
    def things(
        self, members: Sequence[Truths], others: Sequence[Truths], terms: Sequence[Term], source: Term
    ) -> list[list[Entry]]:
        """Lists what is true of each thing in a countermodel.

        The facts and rules are true of the subject's `members`, and the rules alone of the `others`. The
        unbroken track starts at the term `source`.
        """


def _verb_phrase(term: Term) -> Nested:
    plain: Nested = ("be", term.entry.lemma) if term.entry.category == NOUN else term.entry.lemma
    return plain if term.is_positive else ("not", plain)


class Rules(Logic):
    """Facts and conditionals about people. One source is about a stranger, so nothing follows from it."""

    needs_nouns = False

    @classmethod
    def frames(cls, restates: bool) -> Sequence[Frame]:
        links = {
            ENTAILMENT: [Link(0, True)],
            CONTRADICTION: [Link(0, False)],
            NEUTRAL: [Link(1, True, (False,))],
        }
        return [Frame((ALL, _STRANGER), ALL, links)]

    def fact(self, claim: str, term: Term, style: Style = Style.PLAIN) -> str:
        return self.wording.say((self.stranger if claim == _STRANGER else term.person, _verb_phrase(term)))

    def rule(self, conditions: Sequence[Term], conclusion: Term, style: Style) -> str:
        def joined(connective: str, *terms: Term) -> Nested:
            first, *others = ((term.person, _verb_phrase(term)) for term in terms)
            return (first, (connective, others[0])) if others else first

        denied = [~each for each in conditions]
        if style is Style.PLAIN:
            return self.wording.say((("if", joined("and", *conditions)), joined("", conclusion)))
        if style is Style.CONTRAPOSED or conditions[1:]:
            return self.wording.say((("if", joined("", ~conclusion)), joined("or", *denied)))
        return self.wording.say(joined("or", *denied, conclusion))

    def things(
        self, members: Sequence[Truths], others: Sequence[Truths], terms: Sequence[Term], source: Term
    ) -> list[list[Entry]]:
        truths, things = members[0], dict[str, list[Entry]]()
        for term in terms:
            things.setdefault(term.person, []).extend([term.entry] * truths[term.entry])
        things[self.stranger] = [source.entry] * source.is_positive
        return [[Entry(NAME, person), *entries] for person, entries in things.items()]


class Syllogisms(Logic):
    """Claims about one noun, and universals that lead on from them. Two conditions make a relative clause.

    No rule mentions that noun. So assuming that a rule's restrictor has a member says nothing of it.
    """

    needs_nouns = True

    @classmethod
    def frames(cls, restates: bool) -> Sequence[Frame]:
        return _frames(_SYLLOGISTIC, _SYLLOGISTIC, restates)

    def fact(self, claim: str, term: Term, style: Style = Style.PLAIN) -> str:
        return self._quantified(claim, self.noun, term, style is Style.REWORDED)

    def rule(self, conditions: Sequence[Term], conclusion: Term, style: Style) -> str:
        head, *others = conditions
        can_turn = conclusion.entry.category == NOUN and not others
        if can_turn and (style is Style.CONTRAPOSED or head.entry.category != NOUN):
            head, conclusion = ~conclusion, ~head
        noun: Nested = head.entry.lemma if head.is_positive else ("not", head.entry.lemma)
        for other in others:
            noun = (noun, (self.pronoun, _verb_phrase(other)))
        return self._quantified(ALL, noun, conclusion, style is Style.REWORDED and not others)

    def _quantified(self, determiner: str, noun: Nested, term: Term, is_reworded: bool) -> str:
        if self.wording.determiners[determiner] == "some":  # To some readers it is more than "not all" is.
            is_reworded = False
        # The plain way to deny a term of all is with "no".
        if is_reworded != (determiner == ALL and not term.is_positive):
            determiner = DE_MORGAN_TWINS.get(determiner, determiner)
        term = ~term if determiner in _DOWNWARD else term
        predicate = _verb_phrase(term)
        if not term.is_positive and term.entry.category == NOUN and determiner in self.wording.fails_after:
            predicate = ("be", ("not", term.entry.lemma))  # "All bakers are not poets" has two readings.
        return self.wording.say(((determiner, noun), predicate))

    def things(
        self, members: Sequence[Truths], others: Sequence[Truths], terms: Sequence[Term], source: Term
    ) -> list[list[Entry]]:
        """The others give each restrictor a member, for readers who assume that it has one."""
        everything = (*({Entry(NOUN, self.noun): True, **each} for each in members), *others)
        return [[entry for entry, is_true in truths.items() if is_true] for truths in everything]


class Counting(Syllogisms):
    """The same, with a hypothesis that counts. A source may be too weak for it."""

    # Beside numbers, a plain "some" might be read as two or more.
    wordings = tuple(each for each in WORDINGS.values() if each.determiners["some"] != "some")

    @classmethod
    def frames(cls, restates: bool) -> Sequence[Frame]:
        return _frames(_COUNTING, _COUNTING[len(_SYLLOGISTIC) :], restates)


LOGICS: dict[str, type[Logic]] = {"rules": Rules, "syllogisms": Syllogisms, "counting": Counting}


@cache
def _frames(claims: Sequence[str], asked_claims: Sequence[str], restates: bool) -> list[Frame]:
    """Lists every choice of two sources and a hypothesis that allows all three labels."""
    frames = []
    for *sources, asked in product(claims, claims, asked_claims):
        links: dict[str, list[Link]] = {}
        for label, link in _labelled_links(sources, asked):
            if not (restates and label == ENTAILMENT and sources[link.source] != asked):
                links.setdefault(label, []).append(link)
        if len(links) < 3:
            continue
        # Only a neutral link that ends in the hypothesis's term catches a reader who ignores the determiners.
        tempting = [link for link in links[NEUTRAL] if link.is_positive]
        frame = Frame(tuple(sources), asked, links | {NEUTRAL: tempting or links[NEUTRAL]})
        frames += [frame] * (_WEIGHT_IF_TEMPTING if tempting else 1)
    return frames


def _labelled_links(sources: Sequence[str], asked: str) -> Iterator[tuple[str, Link]]:
    """Labels each link by counting. The broken track's source tells only that the noun has enough members.

    A link is left out if its label depends on that, since its proof would need a premise from elsewhere.
    """
    for source, is_positive in product((0, 1), (True, False)):
        own = _counts(sources[source])
        holds = {(yes, no): ((yes, no) if is_positive else (no, yes)) in _counts(asked) for yes, no in own}
        large_enough = [x for x in own if sum(x) and _holds(sources[1 - source], sum(x), 0)]
        if all(holds.values()):
            yield ENTAILMENT, Link(source, is_positive)
        elif not any(holds.values()):
            yield CONTRADICTION, Link(source, is_positive)
        elif len({holds[each] for each in large_enough}) == 2:
            yes, no = min((each for each in large_enough if not holds[each]), key=sum)
            yield NEUTRAL, Link(source, is_positive, (True,) * yes + (False,) * no)


@cache
def _counts(claim: str) -> dict[tuple[int, int], None]:
    """The numbers of members inside and outside a term, for which a claim is true of it."""
    numbers = range(_LARGEST_COUNT + 1)
    return dict.fromkeys(each for each in product(numbers, numbers) if _holds(claim, *each))


def _holds(claim: str, yes: int, no: int) -> bool:
    determiner, is_negated = task_lexicon().determiners[claim]
    return determiner.holds(*((no, yes) if claim in _DOWNWARD else (yes, no))) != is_negated
