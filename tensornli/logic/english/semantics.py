"""Montague semantics: one method for each rule of grammar.lark, from the meanings of its parts to its own.

This file has sentences and verbs, and `noun_rules` the rest. `meanings` has their types. Wherever a rule
could say more than the words do, it asks whether that is assumed, and otherwise says less.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.logic.english import vocabulary, word_classes
from tensornli.logic.english.determiners import INDEFINITES, THE_MANY, WORDS
from tensornli.logic.english.discourse import GENERIC_HYPOTHESIS, SCOPE, Discourse
from tensornli.logic.english.meanings import Noun, NounPhrase, Prepositional, Transitive
from tensornli.logic.english.noun_rules import NounRules, is_intensional, unclear
from tensornli.logic.english.parsing import Phrase
from tensornli.logic.english.tagging import Token
from tensornli.logic.english.tense import PRESENT
from tensornli.logic.english.vocabulary import Entry
from tensornli.logic.english.word_rules import negated_if, reads_its_own_parts
from tensornli.logic.formulas import (
    ALL,
    SOME,
    THING,
    Connective,
    Converse,
    Formula,
    Not,
    Quantified,
    conjunction,
)
from tensornli.logic.lexicon import TRANSITIVE, VERB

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
        entry = self.entry(vocabulary.PHRASE, " ".join(words))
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
        how = negated_if(preposition == "without", other(self.entry(vocabulary.MODIFIED_VERB, lemma)))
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
        return noun_phrase(self.entry(vocabulary.PREPOSITION, f"{word} {preposition}"))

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
        return owner(self.entry(vocabulary.PREPOSITION, "of"))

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
