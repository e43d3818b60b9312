"""The rules of grammar.lark for noun phrases, nouns and adjectives. `Semantics` adds the others."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from tensornli.logic.english import morphology, words as listed
from tensornli.logic.english.binding import CONDITIONALS, Surroundings
from tensornli.logic.english.discourse import SCOPE, Discourse
from tensornli.logic.english.interpreter import (
    FUTURE,
    NOUN_PHRASES,
    PRESENT,
    Interpreter,
    Noun,
    takes_phrases,
    unnamed,
)
from tensornli.logic.english.morphology import NAME, PREPOSITION, Entry, dictionary_entry, with_article
from tensornli.logic.english.parsing import Phrase
from tensornli.logic.english.tagging import Token, compared_adjective, stopped_at
from tensornli.logic.english.words import Quantifier, is_intensional, is_nationality, loses_its_noun
from tensornli.logic.formulas import (
    ALL,
    AT_MOST_ONE,
    NO,
    SOME,
    SOME_BUT_NOT_ALL,
    THING,
    Connective,
    Converse,
    Determiner,
    Formula,
    Not,
    Of,
    Quantified,
    Such,
    Word,
    conjunction,
    free_variables,
    has_a_member,
    implication,
    negated_if,
    strict_order,
)
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB

# A function of its scope. So quantifiers take scope in the order in which they are applied.
NounPhrase = Callable[[Formula], Formula]

_MODIFIERS = frozenset({"ADJECTIVE", "PAST", "ING"})
# What a word with a place for an object becomes, once that object is part of it.
_WITH_OBJECT = {TRANSITIVE: morphology.PHRASE, PREPOSITION: ADJECTIVE}


class Applied(NamedTuple):
    """How a quantified formula was made, so that its quantifier can be given another scope."""

    determiner: str
    noun_phrase: NounPhrase
    scope: Formula


class NounPhrases(Interpreter):
    """Each rule takes the meanings of a phrase's parts, in order, unless it `takes_phrases`."""

    def __init__(self, tokens: Sequence[Token], tree: Phrase, is_premise: bool, discourse: Discourse) -> None:
        super().__init__(tokens, tree, is_premise, discourse)
        self.around = Surroundings(tree, tokens)
        self.applied: dict[Formula, Applied] = {}
        self.nouns: dict[int, Formula] = {}  # The restrictor of each noun phrase, by where that starts.
        self.bound: set[int] = set()  # The noun phrases whose quantifiers have been moved out.
        self.unspoken = set(self.around.bindings)  # The pronouns that no rule has reached.

    # Noun phrases

    def quantified(self, determiner: int, noun: Noun) -> NounPhrase:
        quantifier, word = self._quantifier(determiner), self.words[determiner]
        if quantifier.is_definite:
            self.nouns[determiner] = noun.formula
            return self._definite(quantifier, noun)
        self._assume_a_member(noun, is_strong=quantifier.presupposes is not None)
        return self._unless_bound(determiner, noun, partial(self._apply, word, quantifier, noun.formula))

    def _apply(self, word: str, quantifier: Quantifier, noun: Formula, scope: Formula) -> Formula:
        formula = quantify(quantifier, noun, scope)
        if not word.startswith("any"):  # Its scope is never in doubt.
            again = partial(self._apply, word, quantifier, noun)
            self.applied[formula] = Applied({"an": "a"}.get(word, word), again, scope)
        return formula

    def partitive(self, determiner: int, _of: int | None, noun: Noun) -> NounPhrase:
        self._presuppose(noun, SOME, may_be_assumed=False)
        return self.quantified(determiner, noun)

    def definite_argument(self, noun: Noun) -> NounPhrase:
        if noun.is_plural:
            return self._definite(listed.THE_MANY, noun)
        return partial(Quantified, SOME, self._the_one(noun))

    def name_argument(self, name: Formula) -> NounPhrase:
        return partial(Quantified, SOME, name)

    @takes_phrases
    def indefinite(self, word: int, relative: Phrase | None) -> NounPhrase:
        return self.quantified(word, self._one_who(word, relative, self.text(relative) if relative else ""))

    @takes_phrases
    def free_relative(self, word: int, verb_phrase: Phrase) -> NounPhrase:
        """Whoever cheats is anyone who cheats."""
        if not self.around.clause_of_subject(word) and self.around.is_supposed(word):
            raise stopped_at(
                self.words[word], "here its scope is unclear; write 'anyone who' or 'everyone who'"
            )
        noun = self._one_who(word, verb_phrase, "")
        return self._unless_bound(word, noun, partial(Quantified, ALL, noun.formula))

    @takes_phrases
    def bare_noun(self, nominal: Phrase) -> NounPhrase:
        """An object such as "strong odor" is some strong odor. "Dogs" are all or some, by their place."""
        noun, start, text = self.meaning(nominal), nominal.start, self.text(nominal)
        clause, governor = self.around.clause_of_subject(start), self.around.governor(start)
        if not noun.is_plural or (clause and self._is_third_person(clause.parts[1].start)):
            if clause or governor.rule == "compared":
                hint = "" if noun.written[0].isupper() else ", and a name needs a capital"
                raise stopped_at(noun.written, f"write 'some', 'all' or 'the' before it{hint}")
            return partial(Quantified, SOME, noun.formula)
        if start in self.bound:
            return self._unless_bound(start, noun, partial(Quantified, SOME, noun.formula))
        if self._is_about_all(text, clause) if clause else governor.rule == "compared":
            self._assume_a_member(noun, is_strong=True)
            self.reads_as(f"{text!r} means all {text}")
            return self._unless_bound(start, noun, partial(Quantified, ALL, noun.formula))
        assumption, determiner = f"{text!r} means some {text}", SOME
        if clause:
            self.reads_as(assumption)
            determiner = (
                SOME if self.assumes(assumption, SCOPE) else ALL
            )  # A neutral label may rest on it too.
        elif not self.assumes(assumption):
            return partial(self._unanalysed_object, text.lower())
        return self._unless_bound(start, noun, partial(Quantified, determiner, noun.formula))

    @takes_phrases
    def only(self, _only: int, phrase: Phrase) -> NounPhrase:
        """If only members vote, nothing else does. If only Ann votes, she does so too."""
        members = list(phrase.members())
        meanings = [self.meaning(each.parts[0]) for each in members]
        sets = [each.formula if isinstance(each, Noun) else each for each in meanings]
        no_other = partial(Quantified, NO, Not(reduce(partial(Connective, "or"), sets)))
        if members[0].rule == "name_argument":
            return lambda scope: conjunction(self.meaning(phrase)(scope), no_other(scope))
        if any(each.parts[0] != each.parts[0].head() for each in members):  # "Only old dogs", of all dogs.
            self.reads_as(f"'only' excludes everything but {self.text(phrase)}")
        return no_other

    def pronoun(self, word: int) -> NounPhrase:
        binder, _, has_rival = self.around.bindings[word]
        if has_rival:
            self.reads_as(f"{self.words[word]!r} refers to {self.text(binder)!r}")
        self.unspoken.discard(word)
        return lambda scope: Of(scope, binder.start)

    def reflexive(self, word: int) -> NounPhrase:
        if self.around.governor(word).rule not in ("with_object", "compared", "adjective_with_phrase"):
            raise stopped_at(
                self.tokens[word].text, "it must be the object, as in 'every poet admires himself'"
            )
        return lambda relation: Such(word, Of(Of(relation, word), word))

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
        text, singular = self.tokens[word].text, self.noun(word)
        if "PLURAL" in self.tokens[word].usual and self.discourse.has_word(singular) and not word:
            raise stopped_at(text, "it may be a name or a plural; write 'all' or 'some' before a plural")
        return self.record(Entry(NAME, text))

    def _one_who(self, word: int, relative: Phrase | None, text: str) -> Noun:
        """The noun in "everyone who sings" or in "nothing"."""
        lemma = "person" if listed.is_about_people(self.words[word]) else "thing"
        self.found.speaks_of_someone |= lemma == "person"
        formula = THING if lemma == "thing" else self.record(morphology.PERSON)
        noun = Noun(formula, (), False, lemma, f"{lemma} {text}".strip())
        return noun.narrowed(self.meaning(relative)) if relative else noun

    def _unless_bound(self, start: int, noun: Noun, usual: NounPhrase) -> NounPhrase:
        """A binder whose quantifier has been moved out leaves only its variable behind."""
        self.nouns[start] = noun.formula
        if start not in self.bound:
            return usual
        quantifier = self.tokens[start].quantifier
        return lambda scope: negated_if(quantifier is not None and quantifier.says == NO, Of(scope, start))

    def _is_third_person(self, verb: int) -> bool:
        """In "socrates barks" and "physics is hard", the subject is no plural."""
        return self.words[verb].endswith("s") and self.words[verb] != self.verb(verb)

    def _is_about_all(self, text: str, clause: Phrase) -> bool:
        """A bare subject is general in the simple present, and means some in an episode (Carlson 1977)."""
        predicate, kinds = clause.parts[1], set()
        is_embedded = any(x.rule in ("denial", *CONDITIONALS) for x in self.tree.path(clause.start))
        for each in predicate.members():
            rules = {part.rule for part in each.phrases(within_clause=True)}
            is_passing = not rules.isdisjoint({"progressive", "placed_predicate", "present_participle"})
            is_a_state = each.rule.startswith("copular") and rules.isdisjoint({"passive", "past_participle"})
            is_denied = any("NOT" in self.tokens[at].usual for at in list(each.positions())[:2])
            if self.tense(each) == PRESENT and not is_passing:
                kinds.add(ALL if is_a_state or not is_embedded else None)
            else:
                is_an_episode = is_passing or not (is_a_state or self.tense(each) == FUTURE)
                kinds.add(SOME if is_an_episode and not is_denied else None)
        if listed.OF_A_KIND.intersection(self.words[each] for each in predicate.positions()):
            raise stopped_at(text, "this is said of a kind, and not of its members; give the kind a name")
        if kinds not in ({ALL}, {SOME}):
            raise stopped_at(text, f"here it may mean some or all; write 'some {text}' or 'all {text}'")
        return kinds == {ALL}

    def _any_is_every(self, position: int) -> bool:
        if position in self.bound or self.around.is_supposed(position):
            return False
        path = self.tree.path(position)
        is_plain = sum(each.rule in NOUN_PHRASES for each in path) == 1 and path[0].rule != "there_is"
        is_general = is_plain and (self.around.clause_of_subject(position) or self._is_general(position))
        if not is_general or (position and self._may_turn_any(position)):
            raise stopped_at(self.tokens[position].text, "here it may mean some or every; write one of those")
        return True

    def _may_turn_any(self, position: int) -> bool:
        """After "few", "exactly two" or "if and only if", among others, "any" may be "some"."""
        before = [each.quantifier for each in self.tokens[:position] if each.quantifier]
        is_plain = all(each.says in (ALL, SOME) and not each.is_negated for each in before)
        return not is_plain or any(each.usual & {"ONLY", "PROVISO", "NEITHER"} for each in self.tokens)

    def _is_general(self, position: int) -> bool:
        return self.place.tense == PRESENT or self.around.governor(position).rule == "compared"

    def _quantifier(self, position: int) -> Quantifier:
        """The meaning of a determiner, under the conventions."""
        quantifier, word = self.tokens[position].quantifier, self.words[position]
        assert quantifier is not None
        if word.startswith("any") and self._any_is_every(position):
            return listed.ANY_AT_ALL
        is_exclusive = word == "some" and self.discourse.follows("some", "exclusive")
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
        self._presuppose(noun, SOME)
        self.found.definites.update(noun.lemmas)
        may_be_a_title = not noun.lemmas or noun.lemmas[-1] in listed.ONE_AT_A_TIME
        is_unique = noun.is_unique and (self.is_premise or not may_be_a_title)
        text = noun.text if "'" not in noun.text else f"thing that is {noun.text}"
        is_alone = self.assumes(f"there is only one {text}", "unique", granted=is_unique)
        picked = noun.formula if is_alone else unnamed(noun.formula)  # It is empty only if the noun is.
        self.found.background[Quantified(AT_MOST_ONE, picked, picked)] = None
        if not is_alone:
            self.found.background[Quantified(ALL, picked, noun.formula)] = None
            self.found.background[implication(has_a_member(noun.formula), has_a_member(picked))] = None
        return picked

    def _definite(self, quantifier: Quantifier, noun: Noun) -> NounPhrase:
        assert quantifier.presupposes is not None
        self._presuppose(noun, quantifier.presupposes)
        return partial(quantify, quantifier, noun.formula)

    def _presuppose(self, noun: Noun, count: Determiner, may_be_assumed: bool = True) -> None:
        if free_variables(noun.formula):
            raise stopped_at(noun.text, "it may be another thing in each case; write 'a' or 'every'")
        if may_be_assumed:
            self._assume_a_member(noun)
        self.found.presupposed[Quantified(count, noun.formula, noun.formula)] = None

    def _assume_a_member(self, noun: Noun, is_strong: bool = False) -> None:
        """Takes it for granted that a restrictor is not empty, if the conventions do."""
        is_assumed = self.discourse.follows("restrictors", "all", "strong" if is_strong else "all")
        if is_assumed and not free_variables(noun.formula):
            is_singular = not noun.is_plural or noun.text.endswith(noun.lemmas[-1:])
            text = f"there is {with_article(noun.text)}" if is_singular else f"there are {noun.text}"
            if self.assumes(text):
                self.found.background[has_a_member(noun.formula)] = None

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
            self.found.unanalysed[word.name] = frozenset(noun.lemmas)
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
        if head.written.istitle() and self.discourse.is_a_name(
            head.written
        ):  # As in "before Bill found Mary".
            raise stopped_at(head.written, "a name cannot end a noun; write one clause in each sentence")
        first, whole = self.words[word], f"{self.words[word]} {head.lemmas[0]}"
        if first in listed.MATERIALS and head.lemmas[0] in listed.ARTEFACTS:
            return head.narrowed(self._property(ADJECTIVE, first, word))
        formula = self.entry(NOUN, whole)
        # There is no compound in "drove the car fast", nor in "the horse raced past the barn fell".
        last = dictionary_entry(head.written)
        verbs = [verb for verb in last.get("VERB", ()) if not head.written.startswith(verb)]
        if verbs or "ADJ" in last or "ADV" in last:
            self.found.unanalysed[formula.name] = frozenset({first, *verbs})
        if self._keeps_its_noun(whole, head, granted=False):
            return self._kind_of(whole, head)
        return head._replace(formula=formula, lemmas=(whole,), is_unique=False)

    def superlative(self, word: int, noun: Noun) -> Noun:
        """The oldest dog need not be the oldest animal, so the two words count as one."""
        if len(noun.lemmas) != 1 or not isinstance(noun.formula, Word):
            raise stopped_at(self.tokens[word].text, "one noun must follow it")
        if loses_its_noun(self.words[word]):
            return self.compound_noun(word, noun)._replace(is_unique=True)
        whole = self._kind_of(f"{self.words[word]} {noun.lemmas[0]}", noun)
        older = map(morphology.comparative, dictionary_entry(self.words[word]).get("ADJ", ()))
        self.found.unanalysed[self.entry(NOUN, whole.lemmas[0]).name] = frozenset(older)
        return whole._replace(is_unique=True)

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
        if self.discourse.relates(whole, noun.text.lower()):
            return False
        text = f"{with_article(whole)} is {with_article(noun.text)}"
        return self.assumes(text, "compounds", granted=granted)

    def _may_lose_its_noun(self, position: int, noun: Noun) -> bool:
        word, head = self.words[position], noun.lemmas[-1] if noun.lemmas else ""
        if self.discourse.declares(Entry(ADJECTIVE, word)):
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
        token = self.tokens[position]
        if ("NAME" in token.possible or not token.text.islower()) and self.discourse.is_a_name(token.text):
            return self.record(Entry(NAME, token.text))  # As in "is Ann", or "the Whale Corporation".
        word = self.entry(category, lemma.removeprefix("non-"), is_modifier=category == ADJECTIVE)
        return negated_if(lemma.startswith("non-"), word)

    # Adjectives

    def plain_adjective(self, word: int) -> Formula:
        shares_than = any("COMPARISON" in each.usual for each in self.tokens[word + 2 : word + 4])
        if shares_than and compared_adjective(f"{self.words[word]} than"):  # "Taller and richer than Bob."
            raise stopped_at(self.words[word], "write 'than' after each comparative")
        return self._property(ADJECTIVE, self.words[word], word)

    def intensified(self, degree: int, word: int) -> Formula:
        very = self.entry(ADJECTIVE, f"{self.words[degree]} {self.words[word]}", is_modifier=True)
        return conjunction(self.plain_adjective(word), very)

    def stacked(self, adjectives: list[Formula]) -> Formula:
        return conjunction(*adjectives)

    @takes_phrases
    def compared(self, word: int, other: Phrase, be: int | None = None) -> Formula:
        """Degrees are on one scale. To be as tall as Bob is to be at least as tall."""
        if be is not None and self.tense(Phrase("", (be,))) != self.place.tense:
            raise stopped_at(self.words[be], "compare two things at one time")
        for each in other.phrases(within_clause=True):
            is_a_or_or = each.rule in ("joined", "joined_list") and self.words[each.parts[-2]] == "or"
            if is_a_or_or or (each.rule == "quantified" and self._may_be_typical(each.start)):
                raise stopped_at(self.text(each), "compare with a name, or with 'every' or 'some' of a kind")
        first, adjective = self.words[word].split()[0], compared_adjective(self.words[word])
        assert adjective is not None
        more = self.entry(morphology.COMPARATIVE, morphology.comparative(adjective))
        self.found.background[strict_order(more)] = None
        relation = {"as": Not(Converse(more)), "at": Not(Converse(more)), "less": Converse(more)}.get(
            first, more
        )
        return self.meaning(other)(relation)

    def _may_be_typical(self, position: int) -> bool:
        """In "taller than a giraffe" and "faster than 500 MIPS", nothing is counted."""
        word = self.words[position]
        return position not in self.bound and (word in ("a", "an", *listed.NUMBERS) or word[0].isdigit())

    def past_participle(self, word: int) -> Formula:
        return Quantified(SOME, THING, Converse(self.entry(TRANSITIVE, self.verb(word), is_modifier=True)))

    def present_participle(self, word: int) -> Formula:
        return self.entry(VERB, self.verb(word), is_modifier=True)

    # Objects that need not exist

    def _object_of(self, governor: str, phrase: Phrase) -> NounPhrase:
        """Reads the object of a verb or a preposition, which may not show that there is such a thing."""
        if phrase.rule in ("name_argument", "pronoun", "reflexive") or phrase.start in self.bound:
            return self.meaning(phrase)
        is_a_kind = (x.rule == "bare_noun" and x.parts[0].head().rule == "plural" for x in phrase.members())
        if governor in listed.ATTITUDES and any(is_a_kind):
            self._refuse_pronouns(phrase)
            return partial(self._unanalysed_object, self.text(phrase).lower())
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
        is_declared = self.discourse.declares(Entry(TRANSITIVE, governor))
        return self.assumes(f"the object of {governor!r} exists", "objects", granted=is_declared)

    def _unanalysed_object(self, text: str, scope: Formula) -> Formula:
        """Makes one word of a verb and its object."""
        if isinstance(scope, Connective):
            left, right = (self._unanalysed_object(text, side) for side in (scope.left, scope.right))
            return Connective(scope.operator, left, right)
        self.is_opaque |= bool(free_variables(scope))
        entry = self.found.entries.get(scope.name) if isinstance(scope, Word) else None
        if entry is None or entry.category not in _WITH_OBJECT:
            return unnamed((scope, text))
        category = _WITH_OBJECT[entry.category]
        word = self.record(entry._replace(category=category, lemma=f"{entry.lemma} {text}"))
        self.found.unanalysed[word.name] = frozenset(entry.lemma.split()[:1])
        return word

    def _refuse_pronouns(self, phrase: Phrase) -> None:
        """A phrase that counts as one word cannot hold a variable."""
        for position in self.around.bindings.keys() & phrase.positions():
            cause = f"the logic does not look inside {self.text(phrase)!r}; put a name in its place"
            raise stopped_at(self.tokens[position].text, cause)


def quantify(quantifier: Quantifier, restrictor: Formula, scope: Formula) -> Formula:
    return negated_if(quantifier.is_negated, Quantified(quantifier.says, restrictor, scope))
