"""The sentences that a proof may pass through. They recombine the subjects and predicates of its premises.

Nothing here needs to be right for a proof to be sound, since the oracle reads and checks each sentence.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

from tensornli.logic.english.binding import CONDITIONALS
from tensornli.logic.english.morphology import inflected, lemma_among, third_person, with_article
from tensornli.logic.english.parsing import COORDINATIONS, Phrase
from tensornli.logic.english.readings import Parse

INDIVIDUALS = ("name_argument", "definite_argument")

_SENTENCES = ("clause", "weather", "letter", "there_is", "there_are_some")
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
    compared = _individuals(asked) or everyone
    predicates = dict.fromkeys(x for each in sentences for x in each.predicates(everyone, compared))

    def statements(sentence: _Sentence) -> dict[str, None]:
        subjects = _individuals([sentence]) or everyone
        return dict.fromkeys([*sentence.clauses(), *_said(subjects, sentence.predicates(everyone, subjects))])

    particular = [*_said(everyone, predicates), *(x for each in sentences for x in each.clauses())]
    yield particular
    yield _said(dict.fromkeys(x for each in asked for x in each.quantified_subjects()), predicates)
    general = _said(dict.fromkeys(x for each in sentences for x in each.quantified_subjects()), predicates)
    denials = [x for each in sentences for x in each.denials()]
    yield [*general, *denials]
    # Reasoning under a supposition: the hypothesis's condition, or else the opposite of what is wanted.
    supposed = [x for each in asked for x in statements(each)]
    yield [f"if {one}, then {other}" for one, other in product(supposed, particular) if one != other]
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
            if each.rule == "letter":
                yield f"not {self.text(each)}"
            elif each.rule == "weather":
                yield from _said([_Subject("it", False)], self._verb_phrase(each.parts[1], (), ()))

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

    def predicates(
        self, individuals: Sequence[_Subject], compared: Sequence[_Subject]
    ) -> Iterator[_Predicate]:
        """An object may give way to each of `individuals`, and what follows "than" to `compared`."""
        objects, standards = [each.text for each in individuals], [each.text for each in compared]
        auxiliaries = ["is"]  # A noun or an adjective may be said in the tense of any "be".
        for each in self.phrases:
            found = list(self._verb_phrase(each, objects, standards))
            auxiliaries += [x.auxiliary for x in found if x.auxiliary == "was"]
            yield from found
        for auxiliary, each in product(dict.fromkeys(auxiliaries), self.phrases):
            if each.rule in ("singular", "plural", "compound_noun", "attributive", "relational"):
                yield from self._noun(auxiliary, each)
            if each.rule in ("attributive", "modified") and not each.parts[-1].rule.endswith("relative"):
                modifier = each.parts[0 if each.rule == "attributive" else 1]
                parts = [x for x in modifier.phrases() if x.rule == "plain_adjective"] or [modifier]
                for part in parts if each.rule == "attributive" else [modifier]:
                    yield from (
                        _Predicate(auxiliary, x) for x in self._with_objects(part, objects, standards)
                    )

    def _verb_phrase(
        self, phrase: Phrase, objects: Sequence[str], standards: Sequence[str]
    ) -> Iterator[_Predicate]:
        if phrase.rule not in ("affirmed", "with_auxiliary", "perfect", "copular", "unanalysed"):
            return
        first, last = self.words[phrase.start].lower(), phrase.parts[-1]
        auxiliary = _IN_THE_SINGULAR.get(first, first)
        if phrase.rule == "affirmed" or not self._has(phrase.start, "BE", "DO", "WILL", "HAVE", "MODAL"):
            is_present = first.endswith("s") or first in ("not", self._lemma(phrase.start, "VERB"))
            auxiliary = "does" if is_present else "did"
        for each in dict.fromkeys([*last.members(), *([last] if self._has(last, "OR") else [])]):
            if each.rule in ("is_a", "bare_predicate") and each.parts[-1].head().start == max(
                each.positions()
            ):
                yield from self._noun(auxiliary, each.parts[-1])
                continue
            for rest in self._with_objects(each, objects, standards):
                if phrase.rule == "affirmed":
                    rest = self._lemma(each.start, "VERB") + rest.removeprefix(self.words[each.start])
                yield _Predicate(auxiliary, rest)

    def _with_objects(
        self, phrase: Phrase, objects: Sequence[str], standards: Sequence[str]
    ) -> Iterator[str]:
        if not self._has(phrase, "PRONOUN", "REFLEXIVE"):
            yield self.text(phrase)
        if phrase.rule == "compared":
            yield from (f"{self.text(phrase.parts[0])} {each}" for each in standards)
        if phrase.rule in ("with_object", "prepositional", "passive", "compared"):
            *verb, its_object = (each for each in phrase.parts if each is not None)
            if isinstance(its_object, Phrase) and its_object.rule not in INDIVIDUALS:
                yield from (f"{self.text(*verb)} {each}" for each in objects)

    def _noun(self, auxiliary: str, nominal: Phrase) -> Iterator[_Predicate]:
        head = nominal.head()
        before, after = ([x for x in nominal.positions() if side * (x - head.start) > 0] for side in (-1, 1))
        singular = plural = self.words[head.start]
        if head.rule == "plural":
            singular = self._lemma(head.start, "NOUN")
        elif singular[1:]:
            plural = next(
                (x for x in sorted(self.others) if lemma_among(x, "NOUN", {singular}) == singular != x), ""
            )
        if singular != "thing":
            one, many = (
                f"{self.text(*before)} {x} {self.text(*after)}".strip()
                for x in (singular, plural or inflected(singular, "NNS"))
            )
            yield _Predicate(auxiliary, with_article(one), many)

    def _lemma(self, position: int, part_of_speech: str) -> str:
        return lemma_among(self.words[position].lower(), part_of_speech, self.others)

    def _has(self, part: Phrase | int, *categories: str) -> bool:
        return any(not self.tokens[at].usual.isdisjoint(categories) for at in Phrase("", (part,)).positions())
