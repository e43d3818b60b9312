"""Montague semantics: one method for each rule of grammar.lark, from the meanings of its parts to its own.

A sentence, a verb phrase or an adjective means a formula, and a token means its position. Wherever a rule
could say more than the words do, it asks whether that is assumed, and otherwise says less.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from tensornli.errors import InputError
from tensornli.logic.english import morphology, words as listed
from tensornli.logic.english.discourse import (
    GENERIC_HYPOTHESIS,
    PRESENT,
    SCOPE,
    Discourse,
    Interpreter,
    Noun,
    takes_phrases,
)
from tensornli.logic.english.morphology import NAME, PREPOSITION, Entry, dictionary_entry, with_article
from tensornli.logic.english.parsing import Phrase, Token, stopped_at
from tensornli.logic.english.words import Quantifier, is_intensional, is_nationality, loses_its_noun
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
    negated_if,
)
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB

# A function of its scope. So quantifiers take scope in the order in which they are applied.
NounPhrase = Callable[[Formula], Formula]

_MODIFIERS = frozenset({"ADJECTIVE", "PAST", "ING"})
_RULES_WITH_A_VERB = ("infinitive", "intransitive", "transitive_verb")
# What a word with a place for an object becomes, once that object is part of it.
_WITH_OBJECT = {TRANSITIVE: morphology.PHRASE, PREPOSITION: ADJECTIVE}


class Meaning(NamedTuple):
    """What a sentence means under one parse."""

    formula: Formula
    presupposed: tuple[Formula, ...]  # What its definites take for granted, even under a negation.
    entries: dict[str, Entry]  # Its words, by their names in the formulas.


class _Applied(NamedTuple):
    """How a quantified formula was made, so that its quantifier can be given another scope."""

    determiner: str
    noun_phrase: NounPhrase
    scope: Formula


class Semantics(Interpreter):
    """The rules. Each takes the meanings of a phrase's parts, in order, unless it `takes_phrases`."""

    def __init__(self, tokens: Sequence[Token], discourse: Discourse, number: int, is_premise: bool) -> None:
        super().__init__(tokens, discourse, number, is_premise)
        self.presupposed: dict[Formula, None] = {}
        self.applied: dict[Formula, _Applied] = {}

    def interpret(self, sentence: Phrase) -> Meaning:
        """Gives a parse its meaning, or raises `InputError` at a noun phrase whose logic is unclear."""
        formula = self.meaning(sentence)
        return Meaning(formula, tuple(self.presupposed), self.entries)

    # Sentences

    @takes_phrases
    def start(self, statement: Phrase) -> Formula:
        self._refuse_dependent_definites(statement)
        if not all(map(self._object_exists, self._intensional_verbs_without_object(statement))):
            return self.discourse.unnamed(tuple(self.words))
        if statement.rule == "clause":
            return self.clause(*statement.parts, is_whole=True)
        return self.meaning(statement)

    def if_first(self, _if: int, condition: Formula, _comma: int, _then: int, result: Formula) -> Formula:
        return Connective("or", Not(condition), result)

    def if_last(self, result: Formula, _comma: int, _if: int, condition: Formula) -> Formula:
        return Connective("or", Not(condition), result)

    @takes_phrases
    def clause(self, subject: Phrase, predicate: Phrase, *, is_whole: bool = False) -> Formula:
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
        raise _without_a_determiner(noun)

    def there_is(self, _there: int, _be: int, negation: int | None, count: int, noun: Noun) -> Formula:
        quantifier = self._quantifier(count)
        if quantifier.presupposes:
            raise stopped_at(self.tokens[count].text, "it cannot follow 'there'")
        return negated_if(negation is not None, _quantify(quantifier, noun.formula, noun.formula))

    def there_are_some(self, _there: int, _be: int, noun: Noun) -> Formula:
        return has_a_member(noun.formula)

    def denial(self, _denial: int, sentence: Formula) -> Formula:
        return Not(sentence)

    # Noun phrases

    def quantified(self, determiner: int, noun: Noun) -> NounPhrase:
        quantifier, word = self._quantifier(determiner), self.words[determiner]
        if quantifier.is_definite:
            return self._definite(quantifier, noun)
        self._assume_a_member(noun, is_strong=quantifier.presupposes is not None)

        def apply(scope: Formula) -> Formula:
            formula = _quantify(quantifier, noun.formula, scope)
            self.applied[formula] = _Applied({"an": "a"}.get(word, word), apply, scope)
            return formula

        return apply

    def partitive(self, determiner: int, _of: int | None, noun: Noun) -> NounPhrase:
        self.presupposed[has_a_member(noun.formula)] = None
        return self.quantified(determiner, noun)

    def definite_argument(self, noun: Noun) -> NounPhrase:
        if noun.is_plural:
            return self._definite(listed.THE_MANY, noun)
        return partial(Quantified, SOME, self._the_one(noun))

    def name_argument(self, name: Formula) -> NounPhrase:
        return partial(Quantified, SOME, name)

    @takes_phrases
    def indefinite(self, word: int, relative: Phrase | None) -> NounPhrase:
        lemma = "thing" if self.words[word].endswith("thing") else "person"
        self.discourse.speaks_of_someone |= lemma == "person"
        text = f"{lemma} {self.text(relative)}" if relative else lemma
        noun = Noun(THING if lemma == "thing" else self.record(morphology.PERSON), (), False, lemma, text)
        return self.quantified(word, noun.narrowed(self.meaning(relative)) if relative else noun)

    def bare_noun(self, noun: Noun) -> NounPhrase:
        """An object such as "strong odor" is some strong odor. "Dogs" may be some, most or all."""
        if noun.is_plural:
            raise _without_a_determiner(noun)
        return partial(Quantified, SOME, noun.formula)

    def the(self, word: int, noun: Noun) -> Noun:
        """A demonstrative narrows its noun: these dogs are not those dogs, nor all dogs."""
        if self.words[word] == "the":
            return noun
        pointed_at = self.record(Entry(ADJECTIVE, f"meant by {self.words[word]!r}"))
        return noun.narrowed(pointed_at)._replace(text=f"{noun.text} that is meant", is_unique=True)

    def possessed(self, owner: NounPhrase, _apostrophe: int, noun: Noun) -> Noun:
        return self._of(noun, owner)

    def the_possessor(self, word: int, noun: Noun) -> NounPhrase:
        return self.definite_argument(self.the(word, noun))

    def name(self, word: int) -> Formula:
        return self.record(Entry(NAME, self.tokens[word].text))

    def _quantifier(self, position: int) -> Quantifier:
        """The meaning of a determiner, under the conventions."""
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

    def _the_one(self, noun: Noun) -> Formula:
        """The set of what a singular definite names. A hypothesis must prove that it exists."""
        if noun.written[0].isupper() and noun.text == noun.written and not is_nationality(noun.text.lower()):
            return self.record(Entry(NAME, noun.written))  # As in "the Whale Corporation".
        self._assume_a_member(noun)
        self.presupposed[has_a_member(noun.formula)] = None
        may_be_a_title = not noun.lemmas or noun.lemmas[-1] in listed.ONE_AT_A_TIME
        is_unique = noun.is_unique and (self.is_premise or not may_be_a_title)
        text = noun.text if "'" not in noun.text else f"thing that is {noun.text}"
        return self.discourse.referent(noun.formula, text, is_unique)

    def _definite(self, quantifier: Quantifier, noun: Noun) -> NounPhrase:
        assert quantifier.presupposes is not None
        self._assume_a_member(noun)
        self.presupposed[Quantified(quantifier.presupposes, noun.formula, noun.formula)] = None
        return partial(_quantify, quantifier, noun.formula)

    def _assume_a_member(self, noun: Noun, is_strong: bool = False) -> None:
        """Takes it for granted that a restrictor is not empty, if the conventions do."""
        restrictors = self.context.conventions.restrictors
        if restrictors == "all" or (is_strong and restrictors == "strong"):
            is_singular = not noun.is_plural or noun.text.endswith(noun.lemmas[-1:])
            text = f"there is {with_article(noun.text)}" if is_singular else f"there are {noun.text}"
            if self.assumes(text):
                self.discourse.background[has_a_member(noun.formula)] = None

    # Nouns

    def modified(self, noun: Noun, modifier: Formula) -> Noun:
        return noun.narrowed(modifier)

    @takes_phrases
    def attributive(self, adjective: Phrase, nominal: Phrase) -> Noun:
        """A small elephant is an elephant that is small for an elephant. A fake gun is one word."""
        noun = self.meaning(nominal)
        compared_with = noun.lemmas[0] if noun.lemmas else noun.text
        positions = [x for x in adjective.positions() if self.tokens[x].possible & _MODIFIERS]
        whole = f"{self.text(adjective)} {noun.text}".lower()
        is_listed = any(self._may_lose_its_noun(each, noun) for each in positions)
        is_absolute = all(self.words[each] in listed.ABSOLUTE for each in positions)
        is_sure = noun.formula == THING or (is_absolute and not is_listed)
        if is_sure or self._keeps_its_noun(whole, noun, granted=not is_listed):
            return noun.narrowed(self.meaning(adjective, compared_with=compared_with))
        word = self.entry(NOUN, whole)
        if any(loses_its_noun(self.words[each]) for each in positions):  # A former king was a king.
            self.discourse.unanalysed[word.name] = frozenset(noun.lemmas)
        return noun._replace(formula=word, lemmas=(whole,))

    def either_noun(self, left: Noun, _or: int, right: Noun) -> Noun:
        if len(right.text) == 1 and left.text[-2:-1] == " ":  # As in "blood type A or B".
            raise stopped_at(right.text, "words may be left out before it")
        return right._replace(formula=Connective("or", left.formula, right.formula), lemmas=())

    @takes_phrases
    def relational(self, head: Phrase, _of: int, other: Phrase, _apostrophe: int | None) -> Noun:
        noun = self.meaning(head)
        return self._of(noun, self._object_of(f"{noun.lemmas[-1]} of", other))

    def singular(self, word: int) -> Noun:
        return self._noun(word, is_plural=False)

    def plural(self, word: int) -> Noun:
        return self._noun(word, is_plural=True)

    def compound_noun(self, word: int, head: Noun) -> Noun:
        """A police officer is an officer, but a sea lion is no lion. Neither is related to its first word."""
        first, whole = self.words[word], f"{self.words[word]} {head.lemmas[0]}"
        if first in listed.MATERIALS and head.lemmas[0] in listed.ARTEFACTS:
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
            raise stopped_at(self.tokens[word].text, "one noun must follow it")
        if loses_its_noun(self.words[word]):
            return self.compound_noun(word, noun)._replace(is_unique=True)
        return self._kind_of(f"{self.words[word]} {noun.lemmas[0]}", noun)._replace(is_unique=True)

    def subject_relative(self, _that: int, verb_phrase: Formula) -> Formula:
        return verb_phrase

    @takes_phrases
    def prepositional(self, word: int, noun_phrase: Phrase) -> Formula:
        preposition = self.words[word]
        other = self._object_of(preposition, noun_phrase)
        relation = self.entry(PREPOSITION, preposition.replace("without", "with"))
        return negated_if(preposition == "without", other(relation))

    def _of(self, noun: Noun, other: NounPhrase) -> Noun:
        """Ann's friend may be Bob's student, and not Bob's friend. So each noun has an `of` of its own."""
        kinds = [self.entry(PREPOSITION, f"{lemma} of") for lemma in noun.lemmas]
        noun = noun.narrowed(other(conjunction(*kinds or [self.entry(PREPOSITION, "of")])))
        return noun._replace(is_unique=noun.is_unique or not listed.ONE_EACH.isdisjoint(noun.lemmas))

    def _kind_of(self, whole: str, head: Noun) -> Noun:
        return head.narrowed(self.entry(NOUN, whole))._replace(lemmas=(whole, *head.lemmas))

    def _keeps_its_noun(self, whole: str, noun: Noun, granted: bool) -> bool:
        """Whether to assume that a phrase implies its noun. If the lexicon relates the two, that decides."""
        known = morphology.words_by_name(self.context.lexicon)
        related = {other for other, *_ in self.context.lexicon.related_to(known.get(whole, ""))}
        if known.get(noun.text.lower()) in related:
            return False
        text = f"{with_article(whole)} is {with_article(noun.text)}"
        return self.assumes(text, "compounds", granted=granted)

    def _may_lose_its_noun(self, position: int, noun: Noun) -> bool:
        word, head = self.words[position], noun.lemmas[-1] if noun.lemmas else ""
        if self.context.declares(Entry(ADJECTIVE, word)):
            return False
        if word in listed.MATERIALS:
            return head not in listed.ARTEFACTS
        if loses_its_noun(word) or f"{word} {head}" in listed.IDIOMS:
            return True
        if "PAST" in self.tokens[position].possible and self.verb(position) in listed.INTENSIONAL:
            return True
        is_an_adjective = "ADJ" in dictionary_entry(word) or word in listed.ABSOLUTE or "-" in word
        is_a_participle = bool(self.tokens[position].usual & {"PAST", "ING"})
        looks_like_one = not dictionary_entry(word) and word.endswith(listed.ADJECTIVE_ENDINGS)
        is_a_nationality = self.tokens[position].text.istitle() and is_nationality(word)
        return not (is_an_adjective or is_a_participle or looks_like_one or is_a_nationality)

    def _noun(self, position: int, is_plural: bool) -> Noun:
        lemma = self.noun(position)
        formula = THING if lemma == "thing" else self._property(NOUN, lemma, position)
        is_unique = lemma in listed.ONE_AT_A_TIME
        return Noun(formula, (lemma,), is_plural, self.tokens[position].text, is_unique=is_unique)

    def _property(self, category: str, lemma: str, position: int) -> Formula:
        if self.tokens[position].text in self.context.names:  # As in "is Ann", or "the Whale Corporation".
            return self.record(Entry(NAME, self.tokens[position].text))
        word = self.entry(category, lemma.removeprefix("non-"), is_modifier=category == ADJECTIVE)
        return negated_if(lemma.startswith("non-"), word)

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

    # Coordination, of phrases of any category

    @takes_phrases
    def joined(self, left: Phrase, word: int, right: Phrase) -> Any:
        """A flag that is red and white is not all red."""
        words = [self.words[each] for each in (*left.positions(), word, *right.positions())]
        is_parti_coloured = set(words[1::2]) == {"and"} and listed.COLOURS.issuperset(words[::2])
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

    progressive = placed_predicate = affirmed  # These rules only mark their phrase.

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

    @takes_phrases
    def unanalysed(self, *parts: Phrase | int | None) -> Formula:
        """Whoever can swim need not swim. The whole phrase is one word, whose verb's form does not matter."""
        phrase = Phrase("unanalysed", parts)
        first, *others = phrase.positions()
        is_unable = self.words[first] in ("can", "could") and "NOT" in self.tokens[others[0]].usual
        verb = self.words[first] if self.words[first] in ("might", "should") else self.verb(first)
        words = [verb, *(self.words[each] for each in others[is_unable:])]
        entry = self.entry(morphology.PHRASE, " ".join(words))
        verbs = (part.parts[0] for part in phrase.phrases() if part.rule in _RULES_WITH_A_VERB)
        inside = [self.verb(each) for each in verbs if isinstance(each, int)]
        self.discourse.unanalysed[entry.name] = frozenset([verb, *inside])
        return negated_if(is_unable, entry)

    def auxiliary(self, *words: int | None) -> bool:
        """Whether it denies what follows. In "does not fail to", the two negations cancel."""
        negations = [word for word in words if word is not None and {"NOT", "FAIL"} & self.tokens[word].usual]
        return len(negations) == 1

    def intransitive(self, verb: int, particle: int | None) -> Formula:
        return self.entry(VERB, self.verb(verb, particle))

    @takes_phrases
    def with_object(self, verb_phrase: Phrase, noun_phrase: Phrase) -> Formula:
        first, particle, preposition = verb_phrase.parts
        if preposition is not None and self.words[preposition] == "without":
            accompanied = self.entry(TRANSITIVE, f"{self.verb(first, particle)} with")
            action = self.intransitive(first, particle)
            return conjunction(action, Not(self.meaning(noun_phrase)(accompanied)))
        verb = self.meaning(verb_phrase)
        return self._object_of(self.verb(*verb_phrase.parts), noun_phrase)(verb)

    @takes_phrases
    def with_shared_object(self, first: int, word: int, second: Phrase, noun_phrase: Phrase) -> Formula:
        """In "chases and bites a cat" the first verb may have the object, if it has one elsewhere too."""
        if self.verb(first) not in self.context.with_objects:
            raise stopped_at(self.tokens[first].text)
        both = Connective(self.words[word], self.transitive_verb(first, None, None), self.meaning(second))
        lemmas = self.verb(first), self.verb(*second.parts)
        governor = next(filter(is_intensional, lemmas), lemmas[1])
        return self._object_of(governor, noun_phrase)(both)

    @takes_phrases
    def with_object_and_modifier(self, verb_phrase: Phrase, noun_phrase: Phrase, modifier: Phrase) -> Formula:
        verb, lemma = self.meaning(verb_phrase), self.verb(*verb_phrase.parts)
        preposition = self.words[modifier.start]
        other = self._object_of(f"{lemma} {preposition}", modifier.parts[1])
        relation = self.entry(morphology.MODIFIED_VERB, f"{lemma} {preposition.replace('without', 'with')}")
        how = negated_if(preposition == "without", other(relation))
        return self._object_of(lemma, noun_phrase)(conjunction(verb, how))

    @takes_phrases
    def with_object_and_idiom(self, verb_phrase: Phrase, noun_phrase: Phrase, *idiom: int) -> Formula:
        verb, lemma = self.meaning(verb_phrase), self.verb(*verb_phrase.parts)
        modified = self.entry(TRANSITIVE, self.verb(*verb_phrase.parts, *idiom))
        return self._object_of(lemma, noun_phrase)(conjunction(verb, modified))

    def transitive_verb(self, verb: int, particle: int | None, preposition: int | None) -> Formula:
        lemma = self.verb(verb, particle, preposition)
        formula = self.entry(TRANSITIVE, lemma)
        is_locative = preposition is not None and self.words[preposition] in listed.LOCATIVES
        if is_locative and not is_intensional(lemma):
            somewhere = Quantified(SOME, THING, formula)
            self.discourse.background[Quantified(ALL, somewhere, self.intransitive(verb, particle))] = None
        return formula

    def object_relative(self, _that: int, subject: NounPhrase, denies: bool | None, verb: Formula) -> Formula:
        return subject(negated_if(bool(denies), Converse(verb)))

    # What follows "is"

    @takes_phrases
    def adjective_with_phrase(self, adjective: int, modifier: Phrase) -> Formula:
        """Whoever is happy with a bone need not be happy."""
        lemma = f"{self.words[adjective]} {self.words[modifier.start]}"
        return self._object_of(lemma, modifier.parts[1])(self.entry(PREPOSITION, lemma))

    @takes_phrases
    def passive(self, verb: Phrase, _by: int, agent: Phrase) -> Formula:
        last = self.tokens[list(agent.positions())[-1]].text
        is_a_place = agent.rule in ("definite_argument", "bare_noun") and last in listed.NO_AGENTS
        if is_a_place or last in listed.PLACES_AND_TIMES:
            said = f"by {self.text(agent)}"
            if not self.assumes(f"{said!r} says who did it, and not where, when or how", "links"):
                return self.discourse.unnamed((self.meaning(verb), said))
        return self.meaning(agent)(Converse(self.meaning(verb)))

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
        return owner(self.entry(PREPOSITION, "of"))

    # Objects that need not exist

    def _object_of(self, governor: str, phrase: Phrase) -> NounPhrase:
        """Reads the object of a verb or a preposition, which may not show that there is such a thing."""
        if phrase.rule == "name_argument":
            return self.meaning(phrase)
        if is_intensional(governor):
            if self._object_exists(governor):
                return self.meaning(phrase)
            return partial(self._unanalysed_object, self.text(phrase).lower())
        is_indefinite = phrase.rule == "bare_noun" or self.words[phrase.start] in ("a", "an")
        is_unfinished = governor in listed.CREATING and "progressive" in self.place.aspect
        last = governor.rpartition(" ")[2]
        is_about = last in listed.INTENSIONAL_PREPOSITIONS
        if is_indefinite and (governor in listed.DEPICTING or is_unfinished or is_about):
            is_real = self._object_exists(governor)
        else:
            follows_preposition = "PREPOSITION" in self.tokens[phrase.start - 1].usual or last == "of"
            is_real = follows_preposition or self.assumes(f"the object of {governor!r} exists")
        return self.meaning(phrase) if is_real else self.meaning(phrase, object_of=governor)

    def _object_exists(self, governor: str) -> bool:
        """Whether that is assumed, where it is doubtful. A lexicon's own verbs have real objects."""
        is_declared = self.context.declares(Entry(TRANSITIVE, governor))
        return self.assumes(f"the object of {governor!r} exists", "objects", granted=is_declared)

    def _unanalysed_object(self, text: str, scope: Formula) -> Formula:
        """Makes one word of a verb and its object."""
        if isinstance(scope, Connective):
            left, right = (self._unanalysed_object(text, side) for side in (scope.left, scope.right))
            return Connective(scope.operator, left, right)
        entry = self.entries.get(scope.name) if isinstance(scope, Word) else None
        if entry is None or entry.category not in _WITH_OBJECT:
            return self.discourse.unnamed((scope, text))
        category = _WITH_OBJECT[entry.category]
        word = self.record(entry._replace(category=category, lemma=f"{entry.lemma} {text}"))
        self.discourse.unanalysed[word.name] = frozenset(entry.lemma.split()[:1])
        return word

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
        """Reads the subject of "a cat is an animal" as every cat, if that is assumed."""
        rules = {each.rule for each in predicate.phrases()}
        is_indefinite = subject.rule == "quantified" and self.words[subject.start] in ("a", "an")
        is_timeless = self.place.tense == PRESENT and rules.isdisjoint({"progressive", "placed_predicate"})
        granted = self.context.conventions.granted
        if not is_indefinite or not is_timeless or "specific" in granted:
            return None
        if not self.is_premise and predicate.rule != "copular" and "generic" not in granted:
            return None
        text = f"{self.text(subject)!r} means {'every ' + self.text(subject.parts[1])!r}"
        kind, where = ("generic", "") if self.is_premise else (GENERIC_HYPOTHESIS, " in the hypothesis")
        if not self.assumes(text + where, kind, granted="generic" in granted):
            return None
        noun = self.meaning(subject.parts[1], may_be=PRESENT)
        every = listed.THE_MANY if self.is_premise else listed.DETERMINERS["every"]
        return partial(_quantify, every, noun.formula)

    def _may_be_of_a_group(self, subject: Phrase, predicate: Phrase) -> bool:
        """If Ann and Bob lifted a piano, or ate three pizzas, Ann alone need not have."""
        first = self.words[subject.start]
        is_joined = subject.rule == "joined" and self.words[subject.parts[1]] == "and"
        noun = subject.parts[-1] if subject.rule in ("quantified", "partitive", "definite_argument") else None
        is_plural = noun is not None and noun.head().rule == "plural" and first not in ("both", "each")
        if not is_joined and not is_plural:
            return False
        if is_joined and any(self.words[x] in listed.RECIPROCAL for x in predicate.positions()):
            return True
        is_bare_number = self._is_a_number(subject, bare=True)
        is_one_group = is_joined or subject.rule == "definite_argument" or is_bare_number
        for each in predicate.phrases(within_clause=True):
            if each.rule in ("intransitive", "plain_adjective") or (each.rule == "is_a" and is_one_group):
                at = each.parts[1].head().start if each.rule == "is_a" else each.start
                word = self.verb(at) if each.rule == "intransitive" else self.words[at]
                if word in listed.COLLECTIVE and not self.context.declares(Entry(VERB, word)):
                    return True
            elif each.rule in ("with_object", "with_object_and_modifier"):
                verb = self.verb(each.start)
                may_be_joint = verb in listed.DONE_TOGETHER or self._is_a_number(each.parts[1])
                if verb in listed.COLLECTIVE_WITH_OBJECT or (is_one_group and may_be_joint):
                    return not self.context.declares(Entry(TRANSITIVE, verb)) or is_one_group
        return False

    def _is_a_number(self, noun_phrase: Phrase, bare: bool = False) -> bool:
        """Whether a noun phrase opens with a number. A `bare` one is a single word, and above one."""
        token = self.tokens[noun_phrase.start]
        word = token.text.lower()
        if token.quantifier is None or word in listed.DETERMINERS or word in listed.INDEFINITES:
            return False
        return not bare or ("WITH_PLURAL" in token.usual and " " not in word)

    def _intensional_verbs_without_object(self, sentence: Phrase) -> list[str]:
        """Lists such verbs as that of "an accident that was prevented", whose object stands before them."""
        verbs = []
        for each in sentence.phrases():
            if each.rule in ("passive", "object_relative"):
                verbs.append(self.verb(*each.parts[0 if each.rule == "passive" else -1].parts))
            elif each.rule.startswith("copular"):
                for part in each.parts[-1].phrases(within_clause=True):
                    if part.rule in ("past_participle", "adjective_with_phrase"):
                        verbs.append(self.verb(part.start))
        return [verb for verb in verbs if is_intensional(verb)]

    def _refuse_dependent_definites(self, sentence: Phrase) -> None:
        """A definite names one thing. "The roof of every house" does not, nor "if a dog barks, the dog"."""
        introduced: set[tuple[str, str]] = set()  # The number and the lemma of each quantified noun so far.
        for each in sentence.phrases():
            if each.rule not in ("quantified", "there_is", "the"):
                continue
            nominal, head = each.parts[-1], each.parts[-1].head()
            lemma, is_unmodified = self.noun(head.start), nominal == head
            if each.rule != "the":
                introduced.add((head.rule, lemma))
                continue
            if is_unmodified and (head.rule, lemma) in introduced:
                raise stopped_at(self.text(each), "it may refer back, as a pronoun does")
            inner = self._determiners_after(nominal)
            may_vary = any(introduced or word not in ("a", "an", "some") for word in inner)
            if may_vary or (introduced and is_unmodified and lemma in listed.ONE_EACH):
                raise stopped_at(self.text(each), "it may be another thing in each case")

    def _determiners_after(self, nominal: Phrase) -> Iterator[str]:
        """Yields the determiners of the phrases that prepositions join to a noun."""
        for part in nominal.parts:
            if isinstance(part, Phrase) and part.rule in ("quantified", "partitive", "indefinite"):
                yield self.words[part.start]
            elif isinstance(part, Phrase) and not part.rule.endswith(("relative", "passive")):
                yield from self._determiners_after(part)


def _coordinated(connect: Callable[[Formula, Formula], Formula], left: Any, right: Any) -> Any:
    """Joins two formulas, or two noun phrases."""
    if callable(left):
        return lambda scope: connect(left(scope), right(scope))
    return connect(left, right)


def _quantify(quantifier: Quantifier, restrictor: Formula, scope: Formula) -> Formula:
    return negated_if(quantifier.is_negated, Quantified(quantifier.says, restrictor, scope))


def _without_a_determiner(noun: Noun) -> InputError:
    hint = "" if noun.written[0].isupper() else ", and a name needs a capital"
    return stopped_at(noun.written, f"without a determiner it may mean some, most or all{hint}")
