"""Montague semantics: one method for each rule of grammar.lark, from the meanings of its parts to its own.

`meanings` has their types, and a token means its position. Noun phrases are applied so that their
quantifiers take scope from left to right.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tensornli.base.errors import InputError, excerpt
from tensornli.logic.conventions import Conventions
from tensornli.logic.english import vocabulary
from tensornli.logic.english.determiners import ONE, THE_MANY, THE_ONE, Quantifier
from tensornli.logic.english.function_words import INTENSIONAL, LOCATIVES
from tensornli.logic.english.meanings import (
    Action,
    Context,
    Meaning,
    Noun,
    NounPhrase,
    Prepositional,
    Transitive,
)
from tensornli.logic.english.morphology import lemma_among
from tensornli.logic.english.parsing import Phrase
from tensornli.logic.english.tagging import Token
from tensornli.logic.english.vocabulary import Entry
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
)
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB

_RULES_WITH_A_VERB = ("infinitive", "intransitive", "transitive_verb")


def interpret(tree: Phrase, tokens: Sequence[Token], conventions: Conventions, context: Context) -> Meaning:
    """Gives a parsed sentence its meaning.

    Args:
        tree: The parse.
        tokens: The sentence.
        conventions: All of them chosen.
        context: What the other sentences show about its words.

    Raises:
        InputError: If the sentence has a bare plural, or another noun phrase whose logic is unclear.
    """
    rules = _Rules(tokens, conventions, context)
    formula = rules.meaning(tree)
    return Meaning(formula, tuple(rules.assumed), rules.entries, rules.unanalysed_verbs)


class _Rules:
    """The rules of the grammar. Each method takes the meanings of a phrase's parts, in order."""

    def __init__(self, tokens: Sequence[Token], conventions: Conventions, context: Context) -> None:
        self.tokens, self.conventions, self.context = tokens, conventions, context
        self.assumed: dict[Formula, None] = {}
        self.entries: dict[str, Entry] = {}
        self.unanalysed_verbs: dict[str, frozenset[str]] = {}

    def meaning(self, phrase: Phrase | int | None) -> Any:
        if not isinstance(phrase, Phrase):
            return phrase
        if phrase.rule == "unanalysed":
            return self.unanalysed(phrase)
        return getattr(self, phrase.rule)(*map(self.meaning, phrase.parts))

    # Sentences

    def start(self, statement: Formula) -> Formula:
        return statement

    def if_first(self, _if: int, condition: Formula, _comma: int, _then: int, result: Formula) -> Formula:
        return Connective("or", Not(condition), result)

    def if_last(self, result: Formula, _comma: int, _if: int, condition: Formula) -> Formula:
        return Connective("or", Not(condition), result)

    def clause(self, subject: NounPhrase, verb_phrase: Formula) -> Formula:
        return subject(verb_phrase)

    def there_is(self, _there: int, _be: int, negation: int | None, count: int, noun: Noun) -> Formula:
        quantifier = self._quantifier(count)
        if quantifier.presupposes:
            raise InputError(
                f"reading stopped at {excerpt(self.tokens[count].text)}: it cannot follow 'there'"
            )
        return _negated_if(negation is not None, quantifier.of(noun.formula, noun.formula))

    def there_are_some(self, _there: int, _be: int, noun: Noun) -> Formula:
        return Quantified(SOME, noun.formula, noun.formula)

    def denial(self, _denial: int, sentence: Formula) -> Formula:
        return Not(sentence)

    # Coordination, of phrases of any category

    def joined(self, left: Any, word: int, right: Any) -> Any:
        return _coordinated(partial(Connective, self._word(word)), left, right)

    def joined_after_comma(self, left: Formula, _comma: int, word: int, right: Formula) -> Formula:
        return Connective(self._word(word), left, right)

    def either_or(self, _either: int, left: Any, _comma: int, _or: int, right: Any) -> Any:
        return _coordinated(partial(Connective, "or"), left, right)

    def neither_nor(self, _neither: int, left: Any, _comma: int, _nor: int, right: Any) -> Any:
        return _coordinated(lambda first, second: Not(Connective("or", first, second)), left, right)

    # Noun phrases

    def quantified(self, determiner: int, noun: Noun) -> NounPhrase:
        return self._noun_phrase(self._quantifier(determiner), noun.formula)

    def partitive(self, determiner: int, _of: int | None, noun: Noun) -> NounPhrase:
        self._presuppose(SOME, noun.formula)
        return self.quantified(determiner, noun)

    def definite_argument(self, noun: Noun) -> NounPhrase:
        return self._noun_phrase(THE_MANY if noun.is_plural else THE_ONE, noun.formula)

    def name_argument(self, name: Formula) -> NounPhrase:
        return partial(Quantified, SOME, name)

    def indefinite(self, word: int, relative: Formula | None) -> NounPhrase:
        kind = THING if self._word(word).endswith("thing") else self._entry(NOUN, "person")
        noun = Noun(kind, (), is_plural=False, written=self.tokens[word].text)
        return self.quantified(word, noun if relative is None else noun.narrowed(relative))

    def bare_noun(self, noun: Noun) -> NounPhrase:
        """An object such as "strong odor" is some strong odor. "Dogs" may be some, most or all."""
        if noun.is_plural:
            raise _unclear(noun)
        return partial(Quantified, SOME, noun.formula)

    def bare_subject(self, noun: Noun, _verb_phrase: Formula) -> Formula:
        raise _unclear(noun)

    def the(self, _the: int, noun: Noun) -> Noun:
        return noun

    def possessed(self, owner: NounPhrase, _apostrophe: int, noun: Noun) -> Noun:
        return self.relational(noun, None, owner, None)

    def the_possessor(self, _the: int, noun: Noun) -> NounPhrase:
        return self.definite_argument(noun)

    def name(self, word: int) -> Formula:
        name = self._entry(vocabulary.NAME, self.tokens[word].text)
        self.assumed[Quantified(ONE, name, name)] = None
        return name

    # Nouns

    def modified(self, noun: Noun, modifier: Formula | Prepositional) -> Noun:
        return noun.narrowed(self._as_set(modifier))

    def attributive(self, adjective: Formula, noun: Noun) -> Noun:
        return noun.narrowed(adjective)

    def either_noun(self, left: Noun, _or: int, right: Noun) -> Noun:
        return right._replace(formula=Connective("or", left.formula, right.formula), lemmas=())

    def relational(self, noun: Noun, _of: int | None, other: NounPhrase, _apostrophe: int | None) -> Noun:
        """Ann's friend may be Bob's student, and not Bob's friend. So each noun has an `of` of its own."""
        kinds = [self._entry(vocabulary.PREPOSITION, f"{lemma} of") for lemma in noun.lemmas]
        return noun.narrowed(other(conjunction(*kinds or [self._entry(vocabulary.PREPOSITION, "of")])))

    def singular(self, word: int) -> Noun:
        return self._noun(word, is_plural=False)

    def plural(self, word: int) -> Noun:
        return self._noun(word, is_plural=True)

    def compound_noun(self, word: int, head: Noun) -> Noun:
        """A police officer is an officer, and no police."""
        lemma = f"{self._word(word)} {head.lemmas[0]}"
        return head.narrowed(self._entry(NOUN, lemma))._replace(lemmas=(lemma, *head.lemmas))

    def subject_relative(self, _that: int, verb_phrase: Formula) -> Formula:
        return verb_phrase

    def object_relative(
        self, _that: int, subject: NounPhrase, denies: bool | None, verb: Transitive
    ) -> Formula:
        return subject(_negated_if(bool(denies), Converse(verb.formula)))

    def prepositional(self, preposition: int, noun_phrase: NounPhrase) -> Prepositional:
        return Prepositional(self._word(preposition), noun_phrase)

    # Adjectives

    def plain_adjective(self, word: int) -> Formula:
        return self._property(ADJECTIVE, self._word(word), word)

    def superlative(self, word: int, noun: Noun) -> Noun:
        """The oldest dog need not be the oldest animal, so the two words count as one."""
        if len(noun.lemmas) != 1 or not isinstance(noun.formula, Word):
            raise InputError(f"reading stopped at {excerpt(self.tokens[word].text)}: one noun must follow it")
        return self.compound_noun(word, noun)

    def intensified(self, degree: int, word: int) -> Formula:
        very = self._entry(ADJECTIVE, f"{self._word(degree)} {self._word(word)}")
        return conjunction(self.plain_adjective(word), very)

    def past_participle(self, word: int) -> Formula:
        return Quantified(SOME, THING, Converse(self._entry(TRANSITIVE, self._verb(word))))

    def present_participle(self, word: int) -> Formula:
        return self._entry(VERB, self._verb(word))

    # Verb phrases

    def affirmed(self, action: Action) -> Formula:
        return action.holds

    def with_auxiliary(self, denies: bool, action: Action) -> Formula:
        if not denies:
            return action.holds
        return action.fails_narrowly if self.conventions.verb_negation == "narrow" else Not(action.holds)

    def perfect(self, _have: int, negation: int | None, action: Action) -> Formula:
        return self.with_auxiliary(negation is not None, action)

    def copular(self, _be: int, negation: int | None, predicate: Formula) -> Formula:
        return _negated_if(negation is not None, predicate)

    def copular_after_auxiliary(
        self, _auxiliary: int, negation: int | None, _be: int, predicate: Formula
    ) -> Formula:
        return _negated_if(negation is not None, predicate)

    def unanalysed(self, phrase: Phrase) -> Formula:
        """Whoever can swim need not swim. The whole phrase is one word, whose verb's form does not matter."""
        first, *others = phrase.positions()
        is_unable = self._word(first) in ("can", "could") and "NOT" in self.tokens[others[0]].usual
        words = [self._verb(first), *map(self._word, others[1:] if is_unable else others)]
        entry = self._entry(vocabulary.PHRASE, " ".join(words))
        verbs = (part.parts[0] for part in phrase.phrases() if part.rule in _RULES_WITH_A_VERB)
        self.unanalysed_verbs[entry.name] = frozenset(
            [words[0], *(self._verb(x) for x in verbs if type(x) is int)]
        )
        return _negated_if(is_unable, entry)

    def auxiliary(self, *words: int | None) -> bool:
        """Says whether it denies what follows. In "does not fail to", the two negations cancel."""
        negations = [word for word in words if word is not None and {"NOT", "FAIL"} & self.tokens[word].usual]
        return len(negations) == 1

    def intransitive(self, verb: int, particle: int | None) -> Action:
        formula = self._entry(VERB, self._verb(verb, particle))
        return Action(formula, Not(formula))

    def with_object(self, verb: Transitive, noun_phrase: NounPhrase) -> Action:
        return Action(noun_phrase(verb.formula), noun_phrase(Not(verb.formula)))

    def with_object_and_modifier(
        self, verb: Transitive, noun_phrase: NounPhrase, how: Prepositional
    ) -> Action:
        modified = self._entry(vocabulary.MODIFIED_VERB, f"{verb.lemma} {how.preposition}")
        return self.with_object(
            verb._replace(formula=conjunction(verb.formula, how.object(modified))), noun_phrase
        )

    def with_object_and_idiom(
        self, verb: Transitive, noun_phrase: NounPhrase, place: int, noun: int
    ) -> Action:
        modified = self._entry(TRANSITIVE, f"{verb.lemma} {self._word(place)} {self._word(noun)}")
        return self.with_object(verb._replace(formula=conjunction(verb.formula, modified)), noun_phrase)

    def transitive_verb(self, verb: int, particle: int | None, preposition: int | None) -> Transitive:
        lemma = self._verb(verb, particle, preposition)
        if lemma in INTENSIONAL:
            raise InputError(
                f"reading stopped at {excerpt(self.tokens[verb].text)}: its object need not exist"
            )
        formula = self._entry(TRANSITIVE, lemma)
        if preposition is not None and self._word(preposition) in LOCATIVES:
            plain = self.intransitive(verb, particle)
            somewhere = Quantified(SOME, THING, formula)
            self.assumed[Quantified(ALL, somewhere, plain.holds)] = None
        return Transitive(formula, lemma)

    # What follows "is"

    def adjective_with_phrase(self, word: int, phrase: Prepositional) -> Formula:
        """Whoever is happy with a bone need not be happy."""
        return phrase.object(self._entry(vocabulary.PREPOSITION, f"{self._word(word)} {phrase.preposition}"))

    def passive(self, verb: Transitive, _by: int, agent: NounPhrase) -> Formula:
        return agent(Converse(verb.formula))

    def is_a(self, _article: int, noun: Noun) -> Formula:
        return noun.formula

    def bare_predicate(self, noun: Noun) -> Formula:
        return noun.formula

    def definite_predicate(self, _the: int, noun: Noun) -> Formula:
        self._presuppose(SOME if noun.is_plural else ONE, noun.formula)
        return noun.formula

    def possessed_predicate(self, owner: NounPhrase, apostrophe: int, noun: Noun) -> Formula:
        """Whoever is Ann's friend need not be her only one."""
        return self.possessed(owner, apostrophe, noun).formula

    def placed_predicate(self, phrase: Prepositional) -> Formula:
        return self._as_set(phrase)

    # What the rules share

    def _word(self, position: int) -> str:
        return self.tokens[position].text.lower()

    def _verb(self, position: int, *particles: int | None) -> str:
        lemma = lemma_among(self._word(position), "VERB", self.context.words)
        return " ".join([lemma, *(self._word(each) for each in particles if each is not None)])

    def _noun(self, position: int, is_plural: bool) -> Noun:
        lemma = lemma_among(self._word(position), "NOUN", self.context.words)
        formula = THING if lemma == "thing" else self._property(NOUN, lemma, position)
        return Noun(formula, (lemma,), is_plural, self.tokens[position].text)

    def _property(self, category: str, lemma: str, position: int) -> Formula:
        if self.tokens[position].text in self.context.names:  # As in "is Ann", or "the Whale Corporation".
            return self._entry(vocabulary.NAME, self.tokens[position].text)
        return _negated_if(lemma.startswith("non-"), self._entry(category, lemma.removeprefix("non-")))

    def _entry(self, category: str, lemma: str) -> Word:
        entry = Entry(category, lemma)
        self.entries[entry.name] = entry
        return Word(entry.name)

    def _as_set(self, modifier: Formula | Prepositional) -> Formula:
        if not isinstance(modifier, Prepositional):
            return modifier
        if modifier.preposition == "without":
            return Not(self._as_set(modifier._replace(preposition="with")))
        return modifier.object(self._entry(vocabulary.PREPOSITION, modifier.preposition))

    def _quantifier(self, position: int) -> Quantifier:
        if self._word(position) == "some" and self.conventions.some == "exclusive":
            return Quantifier(SOME_BUT_NOT_ALL)
        quantifier = self.tokens[position].quantifier
        assert quantifier is not None
        return quantifier

    def _noun_phrase(self, quantifier: Quantifier, restrictor: Formula) -> NounPhrase:
        if quantifier.presupposes:
            self._presuppose(quantifier.presupposes, restrictor)
            if quantifier.then_says and self.conventions.restrictors != "none":
                return partial(Quantified, quantifier.then_says, restrictor)
        elif self.conventions.restrictors == "all":
            self._presuppose(SOME, restrictor)
        return partial(quantifier.of, restrictor)

    def _presuppose(self, count: Determiner, restrictor: Formula) -> None:
        if self.conventions.restrictors != "none":
            self.assumed[Quantified(count, restrictor, restrictor)] = None


def _negated_if(is_negated: bool, formula: Formula) -> Formula:
    return Not(formula) if is_negated else formula


def _coordinated(connect: Callable[[Formula, Formula], Formula], left: Any, right: Any) -> Any:
    """Joins two formulas, two actions or two noun phrases."""
    if isinstance(left, Action):
        formula = connect(left.holds, right.holds)
        return Action(formula, Not(formula))
    if callable(left):
        return lambda scope: connect(left(scope), right(scope))
    return connect(left, right)


def _unclear(noun: Noun) -> InputError:
    hint = "" if noun.written[0].isupper() else ", and a name needs a capital"
    cause = "without a determiner it may mean some, most or all"
    return InputError(f"reading stopped at {excerpt(noun.written)}: {cause}{hint}")
