"""The part of the semantics that walks a parse, and turns each word into a formula for its place.

The semantics of noun phrases, nouns and adjectives: one method for each of their rules in grammar.lark.

Montague semantics: one method for each rule of grammar.lark, from the meanings of its parts to its own.

This file has sentences and verbs, and `noun_rules` the rest. `meanings` has their types. Wherever a rule
could say more than the words do, it asks whether that is assumed, and otherwise says less.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from tensornli.errors import InputError, excerpt
from tensornli.logic.english import morphology, words, words as word_classes
from tensornli.logic.english.discourse import (
    GENERIC_HYPOTHESIS,
    SCOPE,
    Applied,
    Discourse,
    Noun,
    NounPhrase,
    Prepositional,
    Transitive,
    Use,
)
from tensornli.logic.english.morphology import (
    NAME,
    PERSON,
    Entry,
    dictionary_entry,
    lemma_among,
    with_article,
    words_by_name,
)
from tensornli.logic.english.parsing import PAST, PRESENT, PRESENT_OR_PAST, Phrase, tense_of
from tensornli.logic.english.tagging import Token, is_nationality, loses_its_noun
from tensornli.logic.english.words import INDEFINITES, THE_MANY, WORDS, Quantifier
from tensornli.logic.formulas import (
    ALL,
    SOME,
    SOME_BUT_NOT_ALL,
    THING,
    Connective,
    Converse,
    Determiner,
    Formula,
    Not,
    Quantified,
    Word,
    conjunction,
    has_a_member,
)
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB
from tensornli.logic.limits import check_time

Rule = TypeVar("Rule", bound=Callable[..., Any])

_CLAUSES = ("affirmed", "with_auxiliary", "perfect", "copular", "copular_after_auxiliary", "unanalysed")
_NOUN_PHRASES = ("quantified", "partitive", "definite_argument", "the_possessor", "indefinite", "bare_noun")


class Place(NamedTuple):
    """What the phrases around a word add to its meaning.

    Attributes:
        tense: That of its clause.
        aspect: Such as `progressive`.
        may_be: For a word that only names a thing, another tense that it may be about. In "every student
            passed", they may be students now.
        compared_with: The noun that an adjective stands before.
        object_of: The verb whose object it is in, if that object need not exist.
        is_existential: Whether its clause opens with "there is".
        together: The group of which it is said as a whole, if there is one.
    """

    tense: str = PRESENT
    aspect: str = ""
    may_be: str = ""
    compared_with: str = ""
    object_of: str = ""
    is_existential: bool = False
    together: str = ""


def reads_its_own_parts(rule: Rule) -> Rule:
    """Marks a rule that is given its whole phrase, since one part decides how another is read."""
    rule.takes_phrase = True  # type: ignore[attr-defined]
    return rule


class WordRules:
    """Gives one sentence its meaning, by the rules that subclasses add.

    Attributes:
        entries: The sentence's own words.
        presupposed: What its definites take for granted.
        applied: How each of its quantified formulas was made.
    """

    def __init__(self, tokens: Sequence[Token], discourse: Discourse, number: int, is_premise: bool) -> None:
        self.tokens, self.discourse, self.number, self.is_premise = tokens, discourse, number, is_premise
        self.context, self.assumes = discourse.context, discourse.assumes
        self.words = [token.text.lower() for token in tokens]
        self.place = Place()
        self.entries: dict[str, Entry] = {}
        self.presupposed: dict[Formula, None] = {}
        self.applied: dict[Formula, Applied] = {}

    def meaning(self, phrase: Phrase | int | None, **changes: Any) -> Any:
        """Applies a phrase's rule, in a place with some changes. A token means its position."""
        if not isinstance(phrase, Phrase):
            return phrase
        check_time()
        outer, rule = self.place, getattr(self, phrase.rule)
        self.place = self._place_of(phrase)._replace(**changes)
        found = rule(phrase) if hasattr(rule, "takes_phrase") else rule(*map(self.meaning, phrase.parts))
        self.place = outer
        if isinstance(found, Noun) and phrase.rule != "the":
            return found._replace(text=self.text(phrase, singular=True))
        return found

    def tense(self, phrase: Phrase) -> str:
        """Finds the tense of a verb phrase. One such as "read" takes that of the same verb elsewhere."""
        tense = tense_of(phrase, self.words, self.verb)
        if tense != PRESENT_OR_PAST:
            return tense
        position = next(phrase.positions())
        if position and "PLURAL" not in self.tokens[position - 1].usual and phrase.rule == "affirmed":
            return PAST if "THAT" not in self.tokens[position - 1].usual else self.place.tense
        times = {use.time for use in self.context.uses if use.entry.lemma == self.words[position]}
        return PAST if PAST in times and f"{self.words[position]}s" not in self.context.words else PRESENT

    def text(self, phrase: Phrase, singular: bool = False) -> str:
        """Writes a phrase out. With `singular`, a head noun at its end is put into the singular."""
        positions = list(phrase.positions())
        words = [
            self.tokens[each].text if self.is_capitalised(each) else self.words[each] for each in positions
        ]
        if singular and phrase.head().rule == "plural" and phrase.head().parts[0] == positions[-1]:
            words[-1] = self.noun(positions[-1])
        return " ".join(words).replace(" '", "'")

    def is_capitalised(self, position: int) -> bool:
        """Says whether a word has a capital that does not only open the sentence."""
        text = self.tokens[position].text
        return text[0].isupper() and (position > 0 or text in self.context.names)

    def verb(self, position: int, *particles: int | None) -> str:
        """Gives the lemma of a verb, with its particles."""
        lemma = lemma_among(self.words[position], "VERB", self.context.words)
        return " ".join([lemma, *(self.words[each] for each in particles if each is not None)])

    def noun(self, position: int) -> str:
        """Gives the lemma of a noun."""
        return lemma_among(self.words[position], "NOUN", self.context.words)

    def entry(self, category: str, lemma: str, *, is_modifier: bool = False) -> Word:
        """Gives the formula of a word here. An adjective or a participle `is_modifier`."""
        entry, place = Entry(category, lemma), self.place
        if category != NAME:
            time = f"{place.tense} {place.aspect}".strip()
            is_given = self.is_premise and not place.is_existential
            noun = place.compared_with if is_modifier else None
            self.discourse.uses.add(Use(entry, time, not place.may_be, is_given, noun))
        if category != NAME and entry != PERSON:
            noun = self._compared_with(entry) if is_modifier else "noun" * self._is_another_word(entry)
            entry = entry._replace(time=self._time(entry), compared_with=noun)
        return self.record(entry)

    def record(self, entry: Entry) -> Word:
        """Gives the formula of a word that is the same in every place."""
        self.entries[entry.name] = entry
        return self.discourse.word(entry)

    def _place_of(self, phrase: Phrase) -> Place:
        place = self.place
        if phrase.rule in _CLAUSES:
            return Place(self.tense(phrase), object_of=place.object_of, together=place.together)
        if phrase.rule in ("there_is", "there_are_some"):
            return Place(self.tense(Phrase("", phrase.parts[1:])), is_existential=True)
        if phrase.rule == "object_relative":
            return Place(self.tense(Phrase("", phrase.parts[2:])), object_of=place.object_of)
        if phrase.rule in _NOUN_PHRASES:
            return place._replace(aspect="", may_be=PRESENT, compared_with="", together="")
        if phrase.rule == "passive" and place.may_be:  # A cat chased by a dog was chased.
            return place._replace(may_be=PAST)
        if phrase.rule in ("progressive", "present_participle"):
            return place._replace(aspect="progressive")
        return place

    def _time(self, entry: Entry) -> str:
        """Names the time of which a word is said. Where nothing sets it apart, it needs no name."""
        place, uses = self.place, self.context.uses_of[entry.name]
        tense = place.tense
        if (
            place.may_be not in ("", tense)
            and any(use.is_given and use.time.startswith(place.may_be) for use in uses)
            and not any(use.is_said and use.time.startswith(tense) for use in uses)
            and self.assumes(f"{entry.lemma!r} is about the {place.may_be}, as elsewhere in the premises")
        ):
            tense = place.may_be
        about_tense = self.context.about_tense
        marks = [tense, place.aspect] if about_tense and not self.assumes(about_tense, "tense") else []
        if tense != PRESENT and not self.assumes(f"the {tense} tense is about one time"):
            marks.append(f"in sentence {self.number}")
        if place.object_of:
            marks.append(f"as the object of {place.object_of}")
        return " ".join(filter(None, [*marks, place.together and f"of {place.together} together"]))

    def _compared_with(self, entry: Entry) -> str:
        """Names the noun to which an adjective is relative, if it stands with several."""
        noun, word = self.place.compared_with, entry.lemma
        nouns = {
            use.compared_with for use in self.context.uses_of[entry.name] if use.compared_with is not None
        }
        if len(nouns) < 2 or self._is_absolute(entry, nouns):
            return ""
        if noun in ("thing", "person") and self.assumes(
            f"'is {word}' means 'is {with_article(word)} {noun}'"
        ):
            noun = ""
        if nouns <= {"", "thing", "person"}:
            return noun
        places = " as ".join(
            f"before {each!r}" if each else "on its own" for each in sorted(nouns, reverse=True)
        )
        is_declared = self.context.declares(Entry(ADJECTIVE, word))
        is_alike = self.assumes(f"{word!r} means the same {places}", "adjectives", granted=is_declared)
        return "" if is_alike else noun

    def _is_another_word(self, entry: Entry) -> bool:
        """Says whether a noun is kept apart from an adjective that is spelt alike, as "patient" must be."""
        word, uses = entry.lemma, self.context.uses_of[entry.name]
        if entry.category != NOUN or all(use.entry.category == NOUN for use in uses):
            return False
        is_same = (
            "ADJ" not in dictionary_entry(word)
            or word in word_classes.SAME_AS_NOUNS
            or self._is_a_nationality(word)
        )
        is_declared = entry.name in words_by_name(self.context.lexicon)
        return not is_same and not self.assumes(
            f"to be {word} is to be {with_article(word)}", "links", granted=is_declared
        )

    def _is_a_nationality(self, word: str) -> bool:
        is_capitalised = any(x.text.lower().startswith(word) and x.text.istitle() for x in self.tokens)
        return is_capitalised and is_nationality(word)

    def _is_absolute(self, entry: Entry, nouns: set[str]) -> bool:
        if any(" " in noun for noun in nouns):  # A red wine drinker is not red.
            return False
        forms = {each for at, each in enumerate(self.words) if entry.lemma in (each, self.verb(at))}
        if forms & (word_classes.ABSOLUTE | word_classes.MATERIALS):
            return True
        return self._is_a_nationality(entry.lemma) and not nouns & word_classes.WITH_A_SUBJECT


def negated_if(is_negated: bool, formula: Formula) -> Formula:
    """Negates a formula, or leaves it as it is."""
    return Not(formula) if is_negated else formula


# What a word with a place for an object becomes, once that object is part of it.
_WITH_OBJECT = {TRANSITIVE: morphology.PHRASE, morphology.PREPOSITION: ADJECTIVE}


class NounRules(WordRules):
    """Each method takes the meanings of a phrase's parts, in order."""

    # Noun phrases

    def quantified(self, determiner: int, noun: Noun) -> NounPhrase:
        quantifier, conventions = self.quantifier(determiner), self.context.conventions
        word = self.words[determiner]
        if quantifier.is_definite:
            return self._definite(quantifier, noun)
        if conventions.restrictors == "all" or (quantifier.presupposes and conventions.restrictors != "none"):
            self._assume_a_member(noun)

        def apply(scope: Formula) -> Formula:
            formula = quantifier.of(noun.formula, scope)
            self.applied[formula] = Applied({"an": "a"}.get(word, word), apply, scope)
            return formula

        return apply

    def partitive(self, determiner: int, _of: int | None, noun: Noun) -> NounPhrase:
        self.presupposed[has_a_member(noun.formula)] = None
        return self.quantified(determiner, noun)

    def definite_argument(self, noun: Noun) -> NounPhrase:
        if noun.is_plural:
            return self._definite(THE_MANY, noun)
        return partial(Quantified, SOME, self._the_one(noun))

    def name_argument(self, name: Formula) -> NounPhrase:
        return partial(Quantified, SOME, name)

    @reads_its_own_parts
    def indefinite(self, phrase: Phrase) -> NounPhrase:
        word, relative = phrase.parts
        lemma = "thing" if self.words[word].endswith("thing") else "person"
        self.discourse.speaks_of_someone |= lemma == "person"
        text = f"{lemma} {self.text(relative)}" if relative else lemma
        noun = Noun(THING if lemma == "thing" else self.record(morphology.PERSON), (), False, lemma, text)
        return self.quantified(word, noun.narrowed(self.meaning(relative)) if relative else noun)

    def bare_noun(self, noun: Noun) -> NounPhrase:
        """An object such as "strong odor" is some strong odor. "Dogs" may be some, most or all."""
        if noun.is_plural:
            raise unclear(noun)
        return partial(Quantified, SOME, noun.formula)

    def the(self, word: int, noun: Noun) -> Noun:
        """These dogs are not those, nor all."""
        if self.words[word] == "the":
            return noun
        pointed_at = self.record(Entry(ADJECTIVE, f"meant by {self.words[word]!r}"))
        return noun.narrowed(pointed_at)._replace(text=f"{noun.text} that is meant", is_unique=True)

    def possessed(self, owner: NounPhrase, _apostrophe: int, noun: Noun) -> Noun:
        return self._of(noun, owner)

    def the_possessor(self, word: int, noun: Noun) -> NounPhrase:
        return self.definite_argument(self.the(word, noun))

    def name(self, word: int) -> Formula:
        return self.entry(morphology.NAME, self.tokens[word].text)

    # Nouns

    def modified(self, noun: Noun, modifier: Formula | Prepositional) -> Noun:
        return noun.narrowed(self.as_set(modifier))

    @reads_its_own_parts
    def attributive(self, phrase: Phrase) -> Noun:
        """A small elephant is an elephant that is small for an elephant. A fake gun is one word."""
        adjective, noun = phrase.parts[0], self.meaning(phrase.parts[1])
        compared_with = noun.lemmas[0] if noun.lemmas else noun.text
        positions = [
            x for x in adjective.positions() if self.tokens[x].possible & {"ADJECTIVE", "PAST", "ING"}
        ]
        whole = f"{self.text(adjective)} {noun.text}".lower()
        is_listed = any(self._may_lose_its_noun(each, noun) for each in positions)
        is_absolute = all(self.words[each] in words.ABSOLUTE for each in positions)
        is_sure = noun.formula == THING or (is_absolute and not is_listed)
        if is_sure or self._keeps_its_noun(whole, noun, granted=not is_listed):
            return noun.narrowed(self.meaning(adjective, compared_with=compared_with))
        word = self.entry(NOUN, whole)
        if any(loses_its_noun(self.words[each]) for each in positions):  # A former king was a king.
            self.discourse.unanalysed[word.name] = frozenset(noun.lemmas)
        return noun._replace(formula=word, lemmas=(whole,))

    def either_noun(self, left: Noun, _or: int, right: Noun) -> Noun:
        if len(right.text) == 1 and left.text[-2:-1] == " ":  # As in "blood type A or B".
            raise InputError(f"reading stopped at {excerpt(right.text)}: words may be left out before it")
        return right._replace(formula=Connective("or", left.formula, right.formula), lemmas=())

    @reads_its_own_parts
    def relational(self, phrase: Phrase) -> Noun:
        noun = self.meaning(phrase.parts[0])
        return self._of(noun, self.object_of(f"{noun.lemmas[-1]} of", phrase.parts[2]))

    def singular(self, word: int) -> Noun:
        return self._noun(word, is_plural=False)

    def plural(self, word: int) -> Noun:
        return self._noun(word, is_plural=True)

    def compound_noun(self, word: int, head: Noun) -> Noun:
        """A police officer is an officer, but a sea lion is no lion. Neither is related to its first word."""
        first, whole = self.words[word], f"{self.words[word]} {head.lemmas[0]}"
        if first in words.MATERIALS and head.lemmas[0] in words.ARTEFACTS:
            return head.narrowed(self._property(ADJECTIVE, first, word))
        formula = self.entry(NOUN, whole)
        # There is no compound in "drove the car fast", nor in "the horse raced past the barn fell".
        last = dictionary_entry(head.written)
        verbs = [verb for verb in last.get("VERB", ()) if not head.written.startswith(verb)]
        if verbs or "ADJ" in last or "ADV" in last:
            self.discourse.unanalysed[formula.name] = frozenset({first, *verbs})
        if self._keeps_its_noun(whole, head, granted=False):
            return self._kind_of(whole, head)
        return head._replace(formula=formula, lemmas=(whole,), is_unique=False)

    def superlative(self, word: int, noun: Noun) -> Noun:
        """The oldest dog need not be the oldest animal, so the two words count as one."""
        if len(noun.lemmas) != 1 or not isinstance(noun.formula, Word):
            raise InputError(f"reading stopped at {excerpt(self.tokens[word].text)}: one noun must follow it")
        if loses_its_noun(self.words[word]):
            return self.compound_noun(word, noun)._replace(is_unique=True)
        return self._kind_of(f"{self.words[word]} {noun.lemmas[0]}", noun)._replace(is_unique=True)

    def subject_relative(self, _that: int, verb_phrase: Formula) -> Formula:
        return verb_phrase

    @reads_its_own_parts
    def prepositional(self, phrase: Phrase, after: str = "") -> Prepositional:
        preposition = self.words[phrase.parts[0]]
        return Prepositional(preposition, self.object_of(f"{after} {preposition}".strip(), phrase.parts[1]))

    # Adjectives

    def plain_adjective(self, word: int) -> Formula:
        return self._property(ADJECTIVE, self.words[word], word)

    def intensified(self, degree: int, word: int) -> Formula:
        very = self.entry(ADJECTIVE, f"{self.words[degree]} {self.words[word]}", is_modifier=True)
        return conjunction(self.plain_adjective(word), very)

    def past_participle(self, word: int) -> Formula:
        return Quantified(SOME, THING, Converse(self.entry(TRANSITIVE, self.verb(word), is_modifier=True)))

    def present_participle(self, word: int) -> Formula:
        return self.entry(VERB, self.verb(word), is_modifier=True)

    # What other rules use too

    def quantifier(self, position: int) -> Quantifier:
        """Gives the meaning of a determiner, under the conventions."""
        quantifier, word = self.tokens[position].quantifier, self.words[position]
        assert quantifier is not None
        is_exclusive = word == "some" and self.context.conventions.some == "exclusive"
        if is_exclusive and self.assumes("'some' implies not all"):
            return Quantifier(SOME_BUT_NOT_ALL)
        vague = quantifier.says.vague
        if vague == "few" and self.assumes("'few' is a small number, of any noun", "vague"):
            return Quantifier(Determiner((), "few in number"))
        if word in ("many", "several") and vague and self.assumes(f"{word!r} implies 'some'", "vague"):
            return Quantifier(Determiner(SOME.bounds, vague))
        return quantifier

    def object_of(self, governor: str, phrase: Phrase) -> NounPhrase:
        """Reads the object of a verb or a preposition, which may not show that there is such a thing."""
        if phrase.rule == "name_argument":
            return self.meaning(phrase)
        exists, is_verb = f"the object of {governor!r} exists", Entry(TRANSITIVE, governor)
        is_declared = self.context.declares(is_verb)
        if is_intensional(governor):
            if self.assumes(exists, "objects", granted=is_declared):
                return self.meaning(phrase)
            return partial(self._unanalysed_object, self.text(phrase).lower())
        is_indefinite = phrase.rule == "bare_noun" or self.words[next(phrase.positions())] in ("a", "an")
        is_unfinished = governor in words.CREATING and "progressive" in self.place.aspect
        last = governor.rpartition(" ")[2]
        is_about = last in words.INTENSIONAL_PREPOSITIONS
        if is_indefinite and (governor in words.DEPICTING or is_unfinished or is_about):
            is_real = self.assumes(exists, "objects", granted=is_declared)
        else:
            is_real = "PREPOSITION" in self.tokens[next(phrase.positions()) - 1].usual or last == "of"
            is_real = is_real or self.assumes(exists)
        return self.meaning(phrase) if is_real else self.meaning(phrase, object_of=governor)

    def as_set(self, modifier: Formula | Prepositional) -> Formula:
        """Gives the things of which a modifier holds."""
        if not isinstance(modifier, Prepositional):
            return modifier
        if modifier.preposition == "without":
            return Not(self.as_set(modifier._replace(preposition="with")))
        return modifier.object(self.entry(morphology.PREPOSITION, modifier.preposition))

    def _the_one(self, noun: Noun) -> Formula:
        """Gives the set of what a singular definite names. A hypothesis must prove that it exists."""
        if noun.written[0].isupper() and noun.text == noun.written and not is_nationality(noun.text.lower()):
            return self.entry(morphology.NAME, noun.written)  # As in "the Whale Corporation".
        if self.context.conventions.restrictors == "all":
            self._assume_a_member(noun)
        self.presupposed[has_a_member(noun.formula)] = None
        may_be_a_title = not noun.lemmas or noun.lemmas[-1] in words.ONE_AT_A_TIME
        is_unique = noun.is_unique and (self.is_premise or not may_be_a_title)
        text = noun.text if "'" not in noun.text else f"thing that is {noun.text}"
        return self.discourse.referent(noun.formula, text, is_unique)

    def _definite(self, quantifier: Quantifier, noun: Noun) -> NounPhrase:
        assert quantifier.presupposes is not None
        if self.context.conventions.restrictors == "all":
            self._assume_a_member(noun)
        self.presupposed[Quantified(quantifier.presupposes, noun.formula, noun.formula)] = None
        return partial(quantifier.of, noun.formula)

    def _assume_a_member(self, noun: Noun) -> None:
        if self.assumes(noun.existence):
            self.discourse.background[has_a_member(noun.formula)] = None

    def _of(self, noun: Noun, other: NounPhrase) -> Noun:
        """Ann's friend may be Bob's student, and not Bob's friend. So each noun has an `of` of its own."""
        kinds = [self.entry(morphology.PREPOSITION, f"{lemma} of") for lemma in noun.lemmas]
        noun = noun.narrowed(other(conjunction(*kinds or [self.entry(morphology.PREPOSITION, "of")])))
        return noun._replace(is_unique=noun.is_unique or not words.ONE_EACH.isdisjoint(noun.lemmas))

    def _kind_of(self, whole: str, head: Noun) -> Noun:
        return head.narrowed(self.entry(NOUN, whole))._replace(lemmas=(whole, *head.lemmas))

    def _keeps_its_noun(self, whole: str, noun: Noun, granted: bool) -> bool:
        """Where the lexicon relates the whole to its noun, nothing more is assumed."""
        known = words_by_name(self.context.lexicon)
        related = {other for other, *_ in self.context.lexicon.related_to(known.get(whole, ""))}
        if known.get(noun.text.lower()) in related:
            return False
        return self.assumes(
            f"{with_article(whole)} is {with_article(noun.text)}", "compounds", granted=granted
        )

    def _may_lose_its_noun(self, position: int, noun: Noun) -> bool:
        word, head = self.words[position], noun.lemmas[-1] if noun.lemmas else ""
        if self.context.declares(Entry(ADJECTIVE, word)):
            return False
        if word in words.MATERIALS:
            return head not in words.ARTEFACTS
        if loses_its_noun(word) or f"{word} {head}" in words.IDIOMS:
            return True
        if "PAST" in self.tokens[position].possible and self.verb(position) in words.INTENSIONAL:
            return True
        is_an_adjective = "ADJ" in dictionary_entry(word) or word in words.ABSOLUTE or "-" in word
        is_a_participle = bool(self.tokens[position].usual & {"PAST", "ING"})
        looks_like_one = not dictionary_entry(word) and word.endswith(words.ADJECTIVE_ENDINGS)
        is_a_nationality = self.tokens[position].text.istitle() and is_nationality(word)
        return not (is_an_adjective or is_a_participle or looks_like_one or is_a_nationality)

    def _unanalysed_object(self, text: str, scope: Formula) -> Formula:
        """Makes one word of a verb and its object."""
        if isinstance(scope, Connective):
            left, right = (self._unanalysed_object(text, side) for side in (scope.left, scope.right))
            return Connective(scope.operator, left, right)
        entry = self.entries.get(scope.name) if isinstance(scope, Word) else None
        if entry is None or entry.category not in _WITH_OBJECT:
            return self.discourse.unnamed((scope, text))
        word = self.record(
            entry._replace(category=_WITH_OBJECT[entry.category], lemma=f"{entry.lemma} {text}")
        )
        self.discourse.unanalysed[word.name] = frozenset(entry.lemma.split()[:1])
        return word

    def _noun(self, position: int, is_plural: bool) -> Noun:
        lemma = self.noun(position)
        formula = THING if lemma == "thing" else self._property(NOUN, lemma, position)
        is_unique = lemma in words.ONE_AT_A_TIME
        return Noun(formula, (lemma,), is_plural, self.tokens[position].text, is_unique=is_unique)

    def _property(self, category: str, lemma: str, position: int) -> Formula:
        if self.tokens[position].text in self.context.names:  # As in "is Ann", or "the Whale Corporation".
            return self.entry(morphology.NAME, self.tokens[position].text)
        word = self.entry(category, lemma.removeprefix("non-"), is_modifier=category == ADJECTIVE)
        return negated_if(lemma.startswith("non-"), word)


def is_intensional(governor: str) -> bool:
    """Says whether a verb, or a word with its preposition, is listed as one whose object need not exist."""
    first, _, last = governor.partition(" ")
    return governor in words.INTENSIONAL or (first in words.KEEPING_FROM and last == "from")


def unclear(noun: Noun) -> InputError:
    """Makes the error for a plural, or a subject, without a determiner."""
    hint = "" if noun.written[0].isupper() else ", and a name needs a capital"
    cause = "without a determiner it may mean some, most or all"
    return InputError(f"reading stopped at {excerpt(noun.written)}: {cause}{hint}")


_RULES_WITH_A_VERB = ("infinitive", "intransitive", "transitive_verb")
_RULES_WITH_A_GAP = ("passive", "object_relative")


class Meaning(NamedTuple):
    """What a sentence means under one parse.

    Attributes:
        formula: What it says.
        presupposed: What its definites take for granted, even where it denies something of them.
        entries: Its words, by their names in the formulas.
    """

    formula: Formula
    presupposed: tuple[Formula, ...]
    entries: dict[str, Entry]


def interpret(
    tree: Phrase, tokens: Sequence[Token], discourse: Discourse, number: int, is_premise: bool
) -> Meaning:
    """Gives a parsed sentence its meaning.

    Args:
        tree: The parse.
        tokens: The sentence.
        discourse: Says what is assumed, and collects what the sentence adds to that.
        number: Its place among the sentences, from 1.
        is_premise: Whether it is a premise.

    Raises:
        InputError: If the sentence has a bare plural, or another noun phrase whose logic is unclear.
    """
    rules = _Rules(tokens, discourse, number, is_premise)
    formula = rules.meaning(tree)
    return Meaning(formula, tuple(rules.presupposed), rules.entries)


class _Rules(NounRules):
    """Each method takes the meanings of a phrase's parts, in order."""

    # Sentences

    @reads_its_own_parts
    def start(self, phrase: Phrase) -> Formula:
        (statement,) = phrase.parts
        self._refuse_dependent_definites(statement)
        for verb in self._intensional_verbs_without_object(statement):
            is_declared = self.context.declares(Entry(TRANSITIVE, verb))
            if not self.assumes(f"the object of {verb!r} exists", "objects", granted=is_declared):
                return self.discourse.unnamed(tuple(self.words))
        return (
            self.meaning(statement) if statement.rule != "clause" else self.clause(statement, is_whole=True)
        )

    def if_first(self, _if: int, condition: Formula, _comma: int, _then: int, result: Formula) -> Formula:
        return Connective("or", Not(condition), result)

    def if_last(self, result: Formula, _comma: int, _if: int, condition: Formula) -> Formula:
        return Connective("or", Not(condition), result)

    @reads_its_own_parts
    def clause(self, phrase: Phrase, is_whole: bool = False) -> Formula:
        subject, predicate = phrase.parts
        self.place = self.place._replace(tense=self.tense(predicate))
        if is_whole and (generic := self._generic(subject, predicate)):
            return generic(self.meaning(predicate))
        together = ""
        if self._may_be_of_a_group(subject, predicate):
            text = f"{self.text(predicate)!r} is said of each of {self.text(subject)!r}"
            members = " ".join(sorted(self.text(subject).split())) if subject.rule == "joined" else "several"
            together = "" if self.assumes(text, "distributive") else members
        noun_phrase, said = self.meaning(subject), self.meaning(predicate, together=together)
        return self._in_scope_order(noun_phrase, said, predicate)

    def bare_subject(self, noun: Noun, _verb_phrase: Formula) -> Formula:
        raise unclear(noun)

    def there_is(self, _there: int, _be: int, negation: int | None, count: int, noun: Noun) -> Formula:
        quantifier = self.quantifier(count)
        if quantifier.presupposes:
            raise InputError(
                f"reading stopped at {excerpt(self.tokens[count].text)}: it cannot follow 'there'"
            )
        return negated_if(negation is not None, quantifier.of(noun.formula, noun.formula))

    def there_are_some(self, _there: int, _be: int, noun: Noun) -> Formula:
        return Quantified(SOME, noun.formula, noun.formula)

    def denial(self, _denial: int, sentence: Formula) -> Formula:
        return Not(sentence)

    # Coordination, of phrases of any category

    @reads_its_own_parts
    def joined(self, phrase: Phrase) -> Any:
        """A flag that is red and white is not all red."""
        left, word, right = phrase.parts
        words = [self.words[each] for each in phrase.positions()]
        is_parti_coloured = set(words[1::2]) == {"and"} and word_classes.COLOURS.issuperset(words[::2])
        together = self.place.together
        if is_parti_coloured and not self.assumes(f"{' '.join(words)!r} gives each colour", "distributive"):
            together = "its parts"
        sides = (self.meaning(side, together=together) for side in (left, right))
        return _coordinated(partial(Connective, self.words[word]), *sides)

    def joined_after_comma(self, left: Formula, _comma: int, word: int, right: Formula) -> Formula:
        return Connective(self.words[word], left, right)

    def both_and(self, _both: int, left: Any, _and: int, right: Any) -> Any:
        return _coordinated(conjunction, left, right)

    def either_or(self, _either: int, left: Any, _comma: int, _or: int, right: Any) -> Any:
        return _coordinated(partial(Connective, "or"), left, right)

    def neither_nor(self, _neither: int, left: Any, _comma: int, _nor: int, right: Any) -> Any:
        return _coordinated(lambda first, second: Not(Connective("or", first, second)), left, right)

    # Verb phrases

    def affirmed(self, action: Formula) -> Formula:
        return action

    def progressive(self, action: Formula) -> Formula:
        return action

    def with_auxiliary(self, denies: bool, action: Formula) -> Formula:
        return self._denied(action, self.context.conventions.verb_negation == "narrow") if denies else action

    def perfect(self, _have: int, negation: int | None, action: Formula) -> Formula:
        return self.with_auxiliary(negation is not None, action)

    def copular(self, _be: int, negation: int | None, predicate: Formula) -> Formula:
        return predicate if negation is None else self._denied(predicate, is_narrow=False)

    def copular_after_auxiliary(
        self, _auxiliary: int, negation: int | None, be: int, predicate: Formula
    ) -> Formula:
        return self.copular(be, negation, predicate)

    @reads_its_own_parts
    def unanalysed(self, phrase: Phrase) -> Formula:
        """Whoever can swim need not swim. The whole phrase is one word, whose verb's form does not matter."""
        first, *others = phrase.positions()
        is_unable = self.words[first] in ("can", "could") and "NOT" in self.tokens[others[0]].usual
        verb = self.words[first] if self.words[first] in ("might", "should") else self.verb(first)
        words = [verb, *(self.words[each] for each in others[is_unable:])]
        entry = self.entry(morphology.PHRASE, " ".join(words))
        verbs = (part.parts[0] for part in phrase.phrases() if part.rule in _RULES_WITH_A_VERB)
        self.discourse.unanalysed[entry.name] = frozenset(
            [words[0], *(self.verb(x) for x in verbs if type(x) is int)]
        )
        return negated_if(is_unable, entry)

    def auxiliary(self, *words: int | None) -> bool:
        """Says whether it denies what follows. In "does not fail to", the two negations cancel."""
        negations = [word for word in words if word is not None and {"NOT", "FAIL"} & self.tokens[word].usual]
        return len(negations) == 1

    def intransitive(self, verb: int, particle: int | None) -> Formula:
        return self.entry(VERB, self.verb(verb, particle))

    @reads_its_own_parts
    def with_object(self, phrase: Phrase) -> Formula:
        verb_phrase, noun_phrase = phrase.parts
        first, particle, preposition = verb_phrase.parts
        if preposition is not None and self.words[preposition] == "without":
            accompanied = self.entry(TRANSITIVE, f"{self.verb(first, particle)} with")
            return conjunction(
                self.intransitive(first, particle), Not(self.meaning(noun_phrase)(accompanied))
            )
        verb = self.meaning(verb_phrase)
        return self.object_of(verb.lemma, noun_phrase)(verb.formula)

    @reads_its_own_parts
    def with_shared_object(self, phrase: Phrase) -> Formula:
        """In "chases and bites a cat" the first verb may have the object, if it has one elsewhere too."""
        first, word, second, noun_phrase = phrase.parts
        if self.verb(first) not in self.context.with_objects:
            raise InputError(f"reading stopped at {excerpt(self.tokens[first].text)}")
        verbs = self.transitive_verb(first, None, None), self.meaning(second)
        governor = next((each.lemma for each in verbs if is_intensional(each.lemma)), verbs[1].lemma)
        both = Connective(self.words[word], verbs[0].formula, verbs[1].formula)
        return self.object_of(governor, noun_phrase)(both)

    @reads_its_own_parts
    def with_object_and_modifier(self, phrase: Phrase) -> Formula:
        verb = self.meaning(phrase.parts[0])
        preposition, other = self.prepositional(phrase.parts[2], after=verb.lemma)
        lemma = f"{verb.lemma} {preposition.replace('without', 'with')}"
        how = negated_if(preposition == "without", other(self.entry(morphology.MODIFIED_VERB, lemma)))
        return self.object_of(verb.lemma, phrase.parts[1])(conjunction(verb.formula, how))

    @reads_its_own_parts
    def with_object_and_idiom(self, phrase: Phrase) -> Formula:
        verb, (preposition, noun) = self.meaning(phrase.parts[0]), phrase.parts[2:]
        modified = self.entry(TRANSITIVE, f"{verb.lemma} {self.words[preposition]} {self.words[noun]}")
        return self.object_of(verb.lemma, phrase.parts[1])(conjunction(verb.formula, modified))

    def transitive_verb(self, verb: int, particle: int | None, preposition: int | None) -> Transitive:
        lemma = self.verb(verb, particle, preposition)
        formula = self.entry(TRANSITIVE, lemma)
        is_locative = preposition is not None and self.words[preposition] in word_classes.LOCATIVES
        if is_locative and not is_intensional(lemma):
            somewhere = Quantified(SOME, THING, formula)
            self.discourse.background[Quantified(ALL, somewhere, self.intransitive(verb, particle))] = None
        return Transitive(formula, lemma)

    def object_relative(
        self, _that: int, subject: NounPhrase, denies: bool | None, verb: Transitive
    ) -> Formula:
        return subject(negated_if(bool(denies), Converse(verb.formula)))

    # What follows "is"

    @reads_its_own_parts
    def adjective_with_phrase(self, phrase: Phrase) -> Formula:
        """Whoever is happy with a bone need not be happy."""
        word = self.words[phrase.parts[0]]
        preposition, noun_phrase = self.prepositional(phrase.parts[1], after=word)
        return noun_phrase(self.entry(morphology.PREPOSITION, f"{word} {preposition}"))

    @reads_its_own_parts
    def passive(self, phrase: Phrase) -> Formula:
        verb, _by, agent = phrase.parts
        last = self.tokens[list(agent.positions())[-1]].text
        is_a_place = agent.rule in ("definite_argument", "bare_noun") and last in word_classes.NO_AGENTS
        if is_a_place or last in word_classes.PLACES_AND_TIMES:
            said = f"by {self.text(agent)}"
            if not self.assumes(f"{said!r} says who did it, and not where, when or how", "links"):
                return self.discourse.unnamed((self.meaning(verb).formula, said))
        return self.meaning(agent)(Converse(self.meaning(verb).formula))

    def is_a(self, _article: int, noun: Noun) -> Formula:
        return noun.formula

    def bare_predicate(self, noun: Noun) -> Formula:
        return noun.formula

    def definite_predicate(self, word: int, noun: Noun) -> Formula:
        noun = self.the(word, noun)
        return noun.formula if noun.is_plural else self._the_one(noun)

    def possessed_predicate(self, owner: NounPhrase, apostrophe: int, noun: Noun) -> Formula:
        """Whoever is Ann's friend need not be her only one."""
        return self.possessed(owner, apostrophe, noun).formula

    def owned_predicate(self, owner: NounPhrase, _apostrophe: int) -> Formula:
        return owner(self.entry(morphology.PREPOSITION, "of"))

    def placed_predicate(self, phrase: Prepositional) -> Formula:
        return self.as_set(phrase)

    # Scope

    def _in_scope_order(self, subject: NounPhrase, said: Formula, predicate: Phrase) -> Formula:
        """Quantifiers and "not" take scope from left to right, unless that is withdrawn."""
        formula = subject(said)
        outer, inner = self.applied.get(formula), self.applied.get(said)
        if outer and inner and not self._covers(outer.determiner, inner.determiner):
            return inner.noun_phrase(subject(Converse(inner.scope)))
        has_not = any("NOT" in self.tokens[each].usual for each in list(predicate.positions())[:2])
        is_universal = outer is not None and outer.determiner.startswith(("all", "every"))
        if outer and is_universal and has_not and isinstance(said, Not):
            return formula if self._covers(outer.determiner, "not") else Not(subject(said.body))
        return formula

    def _denied(self, action: Formula, is_narrow: bool) -> Formula:
        if inner := self.applied.get(action):
            order = (inner.determiner, "not") if is_narrow else ("not", inner.determiner)
            if self._covers(*order) == is_narrow:
                return inner.noun_phrase(Not(inner.scope))
        return Not(action)

    def _covers(self, first: str, second: str) -> bool:
        return self.assumes(f"{first!r} takes scope over {second!r}", SCOPE)

    # Sentences that may not mean what their parts suggest

    def _generic(self, subject: Phrase, predicate: Phrase) -> NounPhrase | None:
        """ "A cat is an animal" may be about every cat. Gives that subject, if it is assumed."""
        rules = {each.rule for each in predicate.phrases()}
        is_indefinite = subject.rule == "quantified" and self.words[subject.parts[0]] in ("a", "an")
        is_timeless = self.place.tense == PRESENT and rules.isdisjoint({"progressive", "placed_predicate"})
        granted = self.context.conventions.granted
        if not is_indefinite or not is_timeless or "specific" in granted:
            return None
        if not self.is_premise and predicate.rule != "copular" and "generic" not in granted:
            return None
        text = f"{self.text(subject)!r} means {'every ' + self.text(subject.parts[1])!r}"
        kind = "generic" if self.is_premise else GENERIC_HYPOTHESIS
        if not self.assumes(
            text + ("" if self.is_premise else " in the hypothesis"), kind, granted="generic" in granted
        ):
            return None
        noun = self.meaning(subject.parts[1], may_be=PRESENT)
        return partial((THE_MANY if self.is_premise else WORDS["every"]).of, noun.formula)

    def _may_be_of_a_group(self, subject: Phrase, predicate: Phrase) -> bool:
        """If Ann and Bob lifted a piano, or ate three pizzas, Ann alone need not have."""
        first = self.words[next(subject.positions())]
        is_joined = subject.rule == "joined" and self.words[subject.parts[1]] == "and"
        noun = subject.parts[-1] if subject.rule in ("quantified", "partitive", "definite_argument") else None
        is_plural = noun is not None and noun.head().rule == "plural" and first not in ("both", "each")
        if not is_joined and not is_plural:
            return False
        if is_joined and any(self.words[x] in word_classes.RECIPROCAL for x in predicate.positions()):
            return True
        is_one_group = (
            is_joined or subject.rule == "definite_argument" or self._is_a_number(subject, bare=True)
        )
        for each in predicate.phrases(within_clause=True):
            if each.rule in ("intransitive", "plain_adjective") or (each.rule == "is_a" and is_one_group):
                at = each.parts[1].head().parts[0] if each.rule == "is_a" else each.parts[0]
                word = self.verb(at) if each.rule == "intransitive" else self.words[at]
                if word in word_classes.COLLECTIVE and not self.context.declares(Entry(VERB, word)):
                    return True
            elif each.rule in ("with_object", "with_object_and_modifier"):
                verb = self.verb(next(each.positions()))
                may_be_joint = verb in word_classes.DONE_TOGETHER or self._is_a_number(each.parts[1])
                if verb in word_classes.COLLECTIVE_WITH_OBJECT or (is_one_group and may_be_joint):
                    return not self.context.declares(Entry(TRANSITIVE, verb)) or is_one_group
        return False

    def _is_a_number(self, noun_phrase: Phrase, bare: bool = False) -> bool:
        """Says whether a noun phrase opens with a number, which may have to be a `bare` one above one."""
        token = self.tokens[next(noun_phrase.positions())]
        counts = token.quantifier is not None and token.text.lower() not in (*WORDS, *INDEFINITES)
        return counts and (not bare or ("WITH_PLURAL" in token.usual and " " not in token.text))

    def _intensional_verbs_without_object(self, sentence: Phrase) -> list[str]:
        """Lists such verbs as that of "an accident that was prevented", whose object stands before them."""
        verbs = []
        for each in sentence.phrases():
            if each.rule in _RULES_WITH_A_GAP:
                verbs.append(self.verb(*each.parts[0 if each.rule == "passive" else -1].parts))
            elif each.rule.startswith("copular"):
                found = (x for x in each.parts[-1].phrases(within_clause=True) if x.rule != "attributive")
                verbs += [
                    self.verb(x.parts[0])
                    for x in found
                    if x.rule in ("past_participle", "adjective_with_phrase")
                ]
        return [verb for verb in verbs if is_intensional(verb)]

    def _refuse_dependent_definites(self, sentence: Phrase) -> None:
        """A definite names one thing. "The roof of every house" does not, nor "if a dog barks, the dog"."""
        introduced: set[tuple[str, str]] = set()
        for each in sentence.phrases():
            if each.rule not in ("quantified", "there_is", "the"):
                continue
            nominal, head = each.parts[-1], each.parts[-1].head()
            noun, cause = (head.rule, self.noun(head.parts[0])), ""
            if each.rule != "the":
                introduced.add(noun)
            elif noun in introduced and nominal == head:
                cause = "it may refer back, as a pronoun does"
            elif (introduced and nominal == head and noun[1] in word_classes.ONE_EACH) or any(
                introduced or word not in ("a", "an", "some") for word in self._determiners_after(nominal)
            ):
                cause = "it may be another thing in each case"
            if cause:
                raise InputError(f"reading stopped at {excerpt(self.text(each))}: {cause}")

    def _determiners_after(self, nominal: Phrase) -> Iterator[str]:
        """Yields the determiners of the phrases that prepositions join to a noun."""
        for part in nominal.parts:
            if isinstance(part, Phrase) and part.rule in ("quantified", "partitive", "indefinite"):
                yield self.words[part.parts[0]]
            elif isinstance(part, Phrase) and not part.rule.endswith(("relative", "passive")):
                yield from self._determiners_after(part)


def _coordinated(connect: Callable[[Formula, Formula], Formula], left: Any, right: Any) -> Any:
    """Joins two formulas, or two noun phrases."""
    if callable(left):
        return lambda scope: connect(left(scope), right(scope))
    return connect(left, right)
