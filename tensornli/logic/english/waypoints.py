"""The sentences that a proof may pass through. They recombine the subjects and predicates of its premises.

Nothing here needs to be right for a proof to be sound, since the oracle reads and checks each sentence.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

from tensornli.logic.english.binding import CONDITIONALS, INDIVIDUALS
from tensornli.logic.english.morphology import (
    inflected,
    lemma_among,
    possible_lemmas,
    third_person,
    with_article,
)
from tensornli.logic.english.parsing import COORDINATIONS, Phrase
from tensornli.logic.english.readings import Parse

_SENTENCES = ("clause", "weather", "letter", "denied_letter", "there_is", "there_are_some")
_VERB_PHRASES = ("affirmed", "with_auxiliary", "perfect", "copular", "unanalysed")
# Who may fill a gap. To compare everyone with everyone would make a long chain of comparisons slow.
_ANYONE, _ONE_ASKED_ABOUT = "anyone", "one asked about"
_UNIVERSAL = re.compile(r"(all|any|each|every|no|whoever)(body|one|thing)? ?\b")
_IN_THE_PLURAL = {"is": "are", "was": "were", "has": "have", "does": "do"}
_IN_THE_SINGULAR = {plural: singular for singular, plural in _IN_THE_PLURAL.items()}


class _Subject(NamedTuple):
    text: str
    is_plural: bool


class _Predicate(NamedTuple):
    """A verb phrase, such as "does" with "chase Ann", or "is" with "a dog"."""

    auxiliary: str  # In the singular.
    rest: str
    rest_in_plural: str = ""  # If that differs.
    gap: str = ""  # For an object at its end.

    def said_of(self, subject: _Subject, is_denied: bool = False) -> str:
        auxiliary, rest = self.auxiliary, self.rest
        if subject.is_plural:
            auxiliary, rest = _IN_THE_PLURAL.get(auxiliary, auxiliary), self.rest_in_plural or rest
        if is_denied:
            return f"{subject.text} {auxiliary} not {rest}".replace(" can not ", " cannot ")
        if auxiliary == "did":
            verb, space, rest = rest.partition(" ")
            return f"{subject.text} {inflected(verb, 'VBD')}{space}{rest}"
        forms = {"do": rest, "does": third_person(rest)}
        return f"{subject.text} {forms.get(auxiliary, f'{auxiliary} {rest}')}"


def waypoints(premises: Sequence[Parse], hypothesis: Sequence[Parse]) -> Iterator[list[str]]:
    """Yields rounds of ever less plain sentences, so that a proof takes the plainest that will do."""
    words = set().union(*(each.words for each in (*premises, *hypothesis)))
    asked = [_Sentence(each, words) for each in hypothesis]
    sentences = [*asked, *(_Sentence(each, words) for each in premises)]
    everyone = _individuals(sentences)
    fillers = {_ANYONE: everyone, _ONE_ASKED_ABOUT: _individuals(asked) or everyone}

    def predicates_of(sentence: _Sentence) -> Iterator[_Predicate]:
        for each in sentence.predicates():
            filled = (_Predicate(each.auxiliary, f"{each.rest} {x.text}") for x in fillers.get(each.gap, ()))
            yield from filled if each.gap else [each]

    def statements(sentence: _Sentence) -> dict[str, None]:
        subjects = _individuals([sentence]) or everyone
        return dict.fromkeys([*sentence.clauses(), *_said(subjects, predicates_of(sentence))])

    predicates = dict.fromkeys(x for each in sentences for x in predicates_of(each))
    particular = [*_said(everyone, predicates), *(x for each in sentences for x in each.clauses())]
    yield particular
    yield _said(dict.fromkeys(x for each in asked for x in each.quantified_subjects()), predicates)
    general = _said(dict.fromkeys(x for each in sentences for x in each.quantified_subjects()), predicates)
    denials = [x for each in sentences for x in each.denials()]
    yield [*general, *denials]
    # What follows from a part of the hypothesis or from its opposite, and what would give one.
    supposed = [x for each in asked for x in statements(each)]
    couples = [*product(supposed, particular), *product(particular, supposed)]
    yield [f"if {one}, then {other}" for one, other in couples if one != other]
    # A rule of which some conditions are met, or one case of several.
    yield [
        f"if {one}, then {other}" for each in sentences for one, other in permutations(statements(each), 2)
    ]


def _said(subjects: Iterable[_Subject], predicates: Iterable[_Predicate]) -> list[str]:
    """Affirms and denies each predicate of each subject. "All dogs do not bark" would be ambiguous."""
    return [
        predicate.said_of(subject, is_denied)
        for subject, predicate, is_denied in product(subjects, predicates, (False, True))
        if not (is_denied and _UNIVERSAL.match(subject.text))
    ]


def _individuals(sentences: Sequence[_Sentence]) -> list[_Subject]:
    found = (each.subject(x) for each in sentences for x in each.phrases if x.rule in INDIVIDUALS)
    return list(dict.fromkeys(found))


class _Sentence:
    """Takes one sentence apart. `others` are the words of all sentences, which decide doubtful lemmas."""

    def __init__(self, parse: Parse, others: set[str]) -> None:
        self.tokens, self.others, self.phrases = parse.tokens, others, list(parse.phrase.phrases())
        self.words = [token.text for token in parse.tokens]
        if self.words[0] not in parse.names and (self.words[0][1:] or self.tokens[0].quantifier):
            self.words[0] = self.words[0].lower()

    def text(self, *parts: Phrase | int | None) -> str:
        return " ".join(self.words[each] for each in Phrase("", parts).positions())

    def subject(self, phrase: Phrase) -> _Subject:
        last = phrase.parts[-1]
        return _Subject(self.text(phrase), isinstance(last, Phrase) and last.head().rule == "plural")

    def clauses(self) -> Iterator[str]:
        """Yields each sentence inside this one, and its denial if that is short."""
        for each in self._sentences():
            yield self.text(each)
            if each.rule.endswith("letter"):
                yield from (self.text(each.parts[-1]), f"not {self.text(each.parts[-1])}")
            elif each.rule == "weather":
                yield from _said([_Subject("it", False)], self._verb_phrase(each.parts[1]))

    def denials(self) -> list[str]:
        return [f"it is not the case that {self.text(each)}" for each in self._sentences()]

    def _sentences(self) -> Iterator[Phrase]:
        """A conjunction is left out, since its parts say as much."""
        for each in self.phrases:
            is_sentence = each.rule in CONDITIONALS or next(each.members()).rule in _SENTENCES
            is_conjunction = each.rule in COORDINATIONS and not self._has(each, "OR")
            if is_sentence and not is_conjunction and not self._has(each, "PRONOUN"):
                yield each

    def quantified_subjects(self) -> Iterator[_Subject]:
        for each in self.phrases:
            if each.rule in ("quantified", "partitive", "indefinite", "free_relative"):
                yield self.subject(each)
            if each.rule in ("quantified", "bare_noun", "is_a", "bare_predicate", "there_is"):
                for nominal in (each.parts[-1], each.parts[-1].head()):
                    is_plural = nominal.head().rule == "plural"
                    for determiner in ("all" if is_plural else "every", "no", "some"):
                        yield _Subject(f"{determiner} {self.text(nominal)}", is_plural)

    def predicates(self) -> list[_Predicate]:
        """Each verb phrase, and each noun and modifier after "is", and after any "was" of its own."""
        found = [x for each in self.phrases if each.rule in _VERB_PHRASES for x in self._verb_phrase(each)]
        copulas = ["is", *{each.auxiliary for each in found} & {"was"}]
        for copula, each in product(copulas, self.phrases):
            if each.rule in ("singular", "plural", "compound_noun", "attributive", "relational"):
                found += self._noun(copula, each)
            if each.rule == "attributive":
                adjectives = [x for x in each.parts[0].phrases() if x.rule == "plain_adjective"]
                found += [_Predicate(copula, self.text(x)) for x in adjectives or each.parts[:1]]
            elif each.rule == "modified" and not each.parts[1].rule.endswith("relative"):
                found += self._with_objects(copula, each.parts[1])
        return found

    def _verb_phrase(self, phrase: Phrase) -> Iterator[_Predicate]:
        """Takes the negation out, and splits a coordination."""
        first, last = self.words[phrase.start].lower(), phrase.parts[-1]
        auxiliary = _IN_THE_SINGULAR.get(first, first)
        if phrase.rule == "affirmed" or not self._has(phrase.start, "BE", "DO", "WILL", "HAVE", "MODAL"):
            is_present = first.endswith("s") or first in ("not", self._lemma(phrase.start, "VERB"))
            auxiliary = "does" if is_present else "did"
        for each in dict.fromkeys([*last.members(), *([last] if self._has(last, "OR") else [])]):
            nominal = each.parts[-1] if each.rule in ("is_a", "bare_predicate") else None
            if nominal and nominal.head().start == max(nominal.positions()):
                yield from self._noun(auxiliary, nominal)
                continue
            for found in self._with_objects(auxiliary, each):
                plain = self._lemma(each.start, "VERB") + found.rest.removeprefix(self.words[each.start])
                yield found._replace(rest=plain) if phrase.rule == "affirmed" else found

    def _with_objects(self, auxiliary: str, phrase: Phrase) -> Iterator[_Predicate]:
        """Yields a phrase as it is, and with a gap where its object may stand for an individual."""
        if not self._has(phrase, "PRONOUN", "REFLEXIVE"):
            yield _Predicate(auxiliary, self.text(phrase))
        if phrase.rule in ("with_object", "prepositional", "passive", "compared"):
            *verb, its_object = (each for each in phrase.parts if each is not None)
            if isinstance(its_object, Phrase) and its_object.rule not in INDIVIDUALS:
                yield _Predicate(auxiliary, self.text(*verb), gap=_ANYONE)
        if phrase.rule == "compared":
            yield _Predicate(auxiliary, self.text(phrase.parts[0]), gap=_ONE_ASKED_ABOUT)

    def _noun(self, copula: str, nominal: Phrase) -> Iterator[_Predicate]:
        head = nominal.head().start
        singular = plural = self.words[head]
        if nominal.head().rule == "plural":
            singular = self._lemma(head, "NOUN")
        elif singular[1:]:  # A letter has no plural.
            plural = self._plural(singular)

        def with_head(noun: str) -> str:
            return " ".join(noun if at == head else self.words[at] for at in nominal.positions())

        if singular != "thing":
            yield _Predicate(copula, with_article(with_head(singular)), with_head(plural))

    def _plural(self, noun: str) -> str:
        """The pair's own spelling comes first, since the dictionary may lack the noun."""
        written = (x for x in self.others if x != noun and noun in possible_lemmas(x, "NOUN"))
        return min(written, default="") or inflected(noun, "NNS")

    def _lemma(self, position: int, part_of_speech: str) -> str:
        return lemma_among(self.words[position].lower(), part_of_speech, self.others)

    def _has(self, part: Phrase | int, *categories: str) -> bool:
        return any(not self.tokens[at].usual.isdisjoint(categories) for at in Phrase("", (part,)).positions())
