"""The semantics of noun phrases, nouns and adjectives: one method for each of their rules in grammar.lark."""

from __future__ import annotations

from functools import partial

from tensornli.base.errors import InputError, excerpt
from tensornli.logic.english import vocabulary, word_classes
from tensornli.logic.english.determiners import THE_MANY, Quantifier
from tensornli.logic.english.meanings import Applied, Noun, NounPhrase, Prepositional, with_article
from tensornli.logic.english.morphology import dictionary_entry
from tensornli.logic.english.parsing import Phrase
from tensornli.logic.english.tagging import is_nationality, loses_its_noun
from tensornli.logic.english.vocabulary import Entry, words_by_name
from tensornli.logic.english.word_rules import WordRules, negated_if, reads_its_own_parts
from tensornli.logic.formulas import (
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
)
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB
from tensornli.logic.nested.assumptions import has_a_member

# What a word with a place for an object becomes, once that object is part of it.
_WITH_OBJECT = {TRANSITIVE: vocabulary.PHRASE, vocabulary.PREPOSITION: ADJECTIVE}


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
        noun = Noun(THING if lemma == "thing" else self.record(vocabulary.PERSON), (), False, lemma, text)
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
        return self.entry(vocabulary.NAME, self.tokens[word].text)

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
        is_absolute = all(self.words[each] in word_classes.ABSOLUTE for each in positions)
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
        if first in word_classes.MATERIALS and head.lemmas[0] in word_classes.ARTEFACTS:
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
        is_unfinished = governor in word_classes.CREATING and "progressive" in self.place.aspect
        last = governor.rpartition(" ")[2]
        is_about = last in word_classes.INTENSIONAL_PREPOSITIONS
        if is_indefinite and (governor in word_classes.DEPICTING or is_unfinished or is_about):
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
        return modifier.object(self.entry(vocabulary.PREPOSITION, modifier.preposition))

    def _the_one(self, noun: Noun) -> Formula:
        """Gives the set of what a singular definite names. A hypothesis must prove that it exists."""
        if noun.written[0].isupper() and noun.text == noun.written and not is_nationality(noun.text.lower()):
            return self.entry(vocabulary.NAME, noun.written)  # As in "the Whale Corporation".
        if self.context.conventions.restrictors == "all":
            self._assume_a_member(noun)
        self.presupposed[has_a_member(noun.formula)] = None
        may_be_a_title = not noun.lemmas or noun.lemmas[-1] in word_classes.ONE_AT_A_TIME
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
        kinds = [self.entry(vocabulary.PREPOSITION, f"{lemma} of") for lemma in noun.lemmas]
        noun = noun.narrowed(other(conjunction(*kinds or [self.entry(vocabulary.PREPOSITION, "of")])))
        return noun._replace(is_unique=noun.is_unique or not word_classes.ONE_EACH.isdisjoint(noun.lemmas))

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
        if word in word_classes.MATERIALS:
            return head not in word_classes.ARTEFACTS
        if loses_its_noun(word) or f"{word} {head}" in word_classes.IDIOMS:
            return True
        if "PAST" in self.tokens[position].possible and self.verb(position) in word_classes.INTENSIONAL:
            return True
        is_an_adjective = "ADJ" in dictionary_entry(word) or word in word_classes.ABSOLUTE or "-" in word
        is_a_participle = bool(self.tokens[position].usual & {"PAST", "ING"})
        looks_like_one = not dictionary_entry(word) and word.endswith(word_classes.ADJECTIVE_ENDINGS)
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
        is_unique = lemma in word_classes.ONE_AT_A_TIME
        return Noun(formula, (lemma,), is_plural, self.tokens[position].text, is_unique=is_unique)

    def _property(self, category: str, lemma: str, position: int) -> Formula:
        if self.tokens[position].text in self.context.names:  # As in "is Ann", or "the Whale Corporation".
            return self.entry(vocabulary.NAME, self.tokens[position].text)
        word = self.entry(category, lemma.removeprefix("non-"), is_modifier=category == ADJECTIVE)
        return negated_if(lemma.startswith("non-"), word)


def is_intensional(governor: str) -> bool:
    """Says whether a verb, or a word with its preposition, is listed as one whose object need not exist."""
    first, _, last = governor.partition(" ")
    return governor in word_classes.INTENSIONAL or (first in word_classes.KEEPING_FROM and last == "from")


def unclear(noun: Noun) -> InputError:
    """Makes the error for a plural, or a subject, without a determiner."""
    hint = "" if noun.written[0].isupper() else ", and a name needs a capital"
    cause = "without a determiner it may mean some, most or all"
    return InputError(f"reading stopped at {excerpt(noun.written)}: {cause}{hint}")
