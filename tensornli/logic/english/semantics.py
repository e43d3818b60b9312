"""Montague semantics: one method for each rule of grammar.lark, from the meanings of its parts to its own.

A sentence, a verb phrase or an adjective means a formula, and a token means its position. Wherever a rule
could say more than the words do, it asks whether that is assumed, and otherwise says less.
"""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any

from tensornli.io.sentences import joined
from tensornli.logic.english import morphology, words as listed
from tensornli.logic.english.binding import CONDITIONALS, INDIVIDUALS
from tensornli.logic.english.discourse import GENERIC_HYPOTHESIS, SCOPE, Discourse, Meaning
from tensornli.logic.english.interpreter import PRESENT, Noun, takes_phrases, unnamed
from tensornli.logic.english.morphology import PREPOSITION, Entry
from tensornli.logic.english.noun_phrases import NounPhrase, NounPhrases, quantify
from tensornli.logic.english.parsing import Phrase
from tensornli.logic.english.tagging import Token, stopped_at
from tensornli.logic.english.words import is_intensional
from tensornli.logic.formulas import (
    ALL,
    NO,
    SOME,
    THING,
    Connective,
    Converse,
    Formula,
    Not,
    Of,
    Quantified,
    Such,
    conjunction,
    for_all,
    has_a_member,
    implication,
    negated_if,
)
from tensornli.logic.lexicon import SENTENCE, TRANSITIVE, VERB
from tensornli.logic.limits import check_time

_RULES_WITH_A_VERB = ("infinitive", "intransitive", "transitive_verb")


def interpret(tokens: Sequence[Token], tree: Phrase, is_premise: bool, discourse: Discourse) -> Meaning:
    """Gives a parse its meaning, or raises `InputError` at a noun phrase whose logic is unclear."""
    check_time()
    rules = Semantics(tokens, tree, is_premise, discourse)
    formula = rules.meaning(tree)
    rules.applied.clear()  # Its functions refer to the rules, which are then freed at once.
    rules.found.formula = unnamed(rules.words) if rules.is_opaque or rules.unspoken else formula
    return rules.found


class Semantics(NounPhrases):
    """The rules for sentences, coordinations and verb phrases."""

    def __init__(self, tokens: Sequence[Token], tree: Phrase, is_premise: bool, discourse: Discourse) -> None:
        super().__init__(tokens, tree, is_premise, discourse)
        self.contrasts = set[Formula]()  # Such as "rich but happy", of which "not" denies only the first.

    # Sentences

    @takes_phrases
    def start(self, statement: Phrase) -> Formula:
        self._refuse_dependent_definites(statement)
        self.is_opaque = not all(map(self._object_exists, self._intensional_verbs_without_object(statement)))
        if self.is_opaque:
            return THING
        if statement.rule == "clause":
            return self.clause(*statement.parts, is_whole=True)
        return self.meaning(statement)

    @takes_phrases
    def if_first(self, word: int, condition: Phrase, _comma: int, _then: int, result: Phrase) -> Formula:
        return self._conditional(word, condition, result)

    @takes_phrases
    def if_last(self, result: Phrase, _comma: int, word: int, condition: Phrase) -> Formula:
        last = result.parts[1] if result.rule == "clause" else result
        joins = ("joined",) if last is result else ("joined", "joined_after_comma")  # Else both are parses.
        if last.rule in joins and self.words[last.parts[-2]] == "but":
            raise stopped_at(self.words[word], "it may cover only what follows 'but'; write two sentences")
        return self._conditional(word, condition, result)

    def _conditional(self, word: int, condition: Phrase, result: Phrase) -> Formula:
        """An indefinite that binds a pronoun in a conditional stands for everything of its kind."""
        variables = self.around.variables_of(min(word, result.start), *CONDITIONALS)
        self.bound.update(variables)
        if result.start in variables and self.around.determiner(subject := result.parts[0]) not in (ALL, NO):
            self.reads_as(f"{self.text(subject)!r} is about all of its kind")
        meanings = {each: self.meaning(each) for each in sorted((condition, result), key=lambda x: x.start)}
        given, then = meanings[condition], meanings[result]
        formula = implication(Not(given) if self.words[word] == "unless" else given, then)
        if self.words[word] == "only if":
            formula = implication(then, given)
        elif self.words[word] in listed.BOTH_WAYS:
            formula = conjunction(formula, implication(then, given))
        return (
            for_all(variables, implication(self._in_their_nouns(variables), formula))
            if variables
            else formula
        )

    def _in_their_nouns(self, variables: Sequence[int]) -> Formula:
        self.is_opaque |= not self.nouns.keys() >= set(
            variables
        )  # One is in an object that was not analysed.
        return conjunction(*(Of(self.nouns.get(each, THING), each) for each in variables))

    @takes_phrases
    def clause(self, subject: Phrase, predicate: Phrase, *, is_whole: bool = False) -> Formula:
        self.place = self.place._replace(tense=self.tense(predicate))
        generic, together = self._generic(subject, predicate) if is_whole else None, ""
        if not generic and self._may_be_of_a_group(subject, predicate):
            text = f"{self.text(predicate)!r} is said of each of {self.text(subject)!r}"
            members = sorted(map(self.text, subject.members()))
            if not self.assumes(text, "distributive"):
                together = " and ".join(members) if members[1:] else "several"
        noun_phrase, said = generic or self.meaning(subject), self.meaning(predicate, together=together)
        variables = [
            each for each in self.around.variables_of(subject.start, "clause") if each not in self.bound
        ]
        if variables:
            return noun_phrase(self._binding(subject, said, variables, bool(generic)))
        return self._in_scope_order(noun_phrase, said, predicate)

    def _binding(self, subject: Phrase, said: Formula, variables: list[int], is_generic: bool) -> Formula:
        """Binds the pronouns of a predicate to its subject, or to indefinites in that.

        Every farmer who owns a donkey feeds all of his, or at least one. No farmer who owns one beats any.
        """
        farmer, donkeys = subject.start, [each for each in variables if each != subject.start]
        if not donkeys:
            return Such(farmer, Of(said, farmer))
        determiner, nouns = self.around.determiner(subject), dict(self.nouns)
        is_general = is_generic or determiner == ALL or self.words[farmer].startswith("any")
        if subject.rule == "bare_noun":
            is_general = self.place.tense == PRESENT
        elif not is_general and determiner not in (SOME, NO):
            raise stopped_at(self.text(subject), "a pronoun after it may mean all of them or some; write 'a'")
        self.bound.update(donkeys)
        self.meaning(subject)  # Again, for its noun with variables in place of the donkeys.
        given, self.nouns = self._in_their_nouns([farmer, *donkeys]), nouns
        pronoun = next(self.words[at] for at, x in self.around.bindings.items() if x.binder.start in donkeys)
        if is_general and self.assumes(f"{pronoun!r} is about each, if there are several"):
            return Such(farmer, for_all(donkeys, implication(given, Of(said, farmer))))
        return Such(farmer, Not(for_all(donkeys, implication(given, Not(Of(said, farmer))))))

    @takes_phrases
    def weather(self, word: int, predicate: Phrase) -> Formula:
        """In "it rains", the whole clause is one proposition."""
        rules = {each.rule for each in predicate.phrases()}
        may_refer = "plain_adjective" in rules and any(x.quantifier for x in self.tokens[:word])
        if may_refer or any(self.words[x] not in listed.OF_THE_WEATHER for x in predicate.positions()):
            raise stopped_at(self.tokens[word].text, "write the weather on its own, as in 'it rains'")
        return self.meaning(predicate, is_weather=True)

    def letter(self, word: int) -> Formula:
        return self.record(Entry(SENTENCE, self.words[word].upper()))

    def denied_letter(self, _not: int, word: int) -> Formula:
        return Not(self.letter(word))

    def not_both(self, _not: int, _both: int, left: Formula, _and: int, right: Formula) -> Formula:
        return Not(conjunction(left, right))

    def or_both(self, left: Formula, _or: int, right: Formula, *_or_both: int | None) -> Formula:
        return Connective("or", left, right)

    def there_is(self, _there: int, _be: int, negation: int | None, count: int, noun: Noun) -> Formula:
        quantifier = self._quantifier(count)
        if quantifier.presupposes:
            raise stopped_at(self.tokens[count].text, "it cannot follow 'there'; make it the subject")
        return negated_if(negation is not None, quantify(quantifier, noun.formula, noun.formula))

    def there_are_some(self, _there: int, _be: int, noun: Noun) -> Formula:
        return has_a_member(noun.formula)

    def denial(self, _denial: int, sentence: Formula) -> Formula:
        return Not(sentence)

    # Coordination, of phrases of any category

    @takes_phrases
    def joined(self, *parts: Phrase | int | None) -> Any:
        """A flag that is red and white is not all red."""
        left, *_, word, right = parts
        assert isinstance(left, Phrase) and isinstance(word, int) and isinstance(right, Phrase)
        self._refuse_doubtful_joins(left, word, right)
        words = [self.words[each] for each in Phrase("", parts).positions()]
        # Nor, if the guests are doctors and lawyers, is each of them both.
        is_split = (
            self.words[word] == "and"
            and right.rule == "bare_predicate"
            and right.parts[0].head().rule == "plural"
        )
        text = f"{joined(words)!r} " + ("is said of each" if is_split else "gives each colour")
        together = self.place.together
        if is_split or listed.COLOURS.issuperset(set(words) - {"and", ","}):
            together = together if self.assumes(text, "distributive") else "its parts"
        return self._join(word, *(self.meaning(side, together=together) for side in (left, right)))

    joined_list = joined_after_comma = joined

    def _refuse_doubtful_joins(self, left: Phrase, word: int, right: Phrase) -> None:
        is_bounded = self.words[left.start].startswith(("exactly", "at most", "fewer"))
        if is_bounded and right.rule == "quantified" and self._is_a_number(right, bare=True):
            raise stopped_at(self.text(right), "the words before the first number may cover it; repeat them")
        may_be_a_noun = not self.tokens[right.start].possible.isdisjoint({"SINGULAR", "PLURAL"})
        if self.words[word] == "but" and right.rule == "affirmed" and may_be_a_noun:
            words = (self.words[each] for each in left.positions())
            if any(
                each.startswith(("every", "any", "nothing", "nobody")) or each in ("all", "no")
                for each in words
            ):
                raise stopped_at("but", "it may mean 'except'; write 'everything that is not a dog', say")

    def series(self, earlier: Any, _comma: int, last: Any) -> list[Any]:
        return [*earlier, last] if isinstance(earlier, list) else [earlier, last]

    def both_and(self, _both: int, left: Any, word: int, right: Any) -> Any:
        return self._join(word, left, right)

    def either_or(self, _either: int, left: Any, _comma: int, word: int, right: Any) -> Any:
        return self._join(word, left, right)

    def neither_nor(self, _neither: int, left: Any, _comma: int, word: int, right: Any) -> Any:
        either = self._join(word, left, right)
        return (lambda scope: Not(either(scope))) if callable(either) else Not(either)

    def contrasted(self, left: Formula, _comma: int, word: int, negation: int | None, right: Formula) -> Any:
        self.contrasts.add(both := self._join(word, left, negated_if(negation is not None, right)))
        return both

    def _join(self, word: int, left: Any, right: Any) -> Any:
        """Joins formulas, or noun phrases. `left` may be a list of them."""
        connect = partial(Connective, "or" if self.words[word] in ("or", "nor") else "and")
        items = self.series(left, word, right)
        if callable(right):
            return lambda scope: reduce(connect, (each(scope) for each in items))
        return reduce(connect, items)

    # Verb phrases

    def affirmed(self, action: Formula) -> Formula:
        return action

    progressive = placed_predicate = affirmed  # These rules only mark their phrase.

    def with_auxiliary(self, denies: bool, action: Formula) -> Formula:
        return self._denied(action, self.discourse.follows("verb_negation", "narrow")) if denies else action

    def perfect(self, _have: int, negation: int | None, action: Formula) -> Formula:
        return self.with_auxiliary(negation is not None, action)

    def copular(self, _be: int, negation: int | None, predicate: Formula) -> Formula:
        if negation is not None and predicate in self.contrasts:  # "Is not rich but happy."
            assert isinstance(predicate, Connective)
            return predicate._replace(left=Not(predicate.left))
        return predicate if negation is None else self._denied(predicate, is_narrow=False)

    def copular_after_auxiliary(
        self, _auxiliary: int, negation: int | None, be: int, predicate: Formula
    ) -> Formula:
        return self.copular(be, negation, predicate)

    @takes_phrases
    def unanalysed(self, *parts: Phrase | int | None) -> Formula:
        """Whoever can swim need not swim. The whole phrase is one word, whose verb's form does not matter."""
        phrase = Phrase("unanalysed", parts)
        self._refuse_pronouns(phrase)
        first, *others = phrase.positions()
        is_unable = self.words[first] in ("can", "could") and "NOT" in self.tokens[others[0]].usual
        verb = self.words[first] if self.words[first] in ("might", "should") else self.verb(first)
        words = [verb, *(self.words[each] for each in others[is_unable:])]
        entry = self.entry(morphology.PHRASE, " ".join(words))
        verbs = (part.parts[0] for part in phrase.phrases() if part.rule in _RULES_WITH_A_VERB)
        inside = [self.verb(each) for each in verbs if isinstance(each, int)]
        self.found.unanalysed[entry.name] = frozenset([verb, *inside])
        return negated_if(is_unable, entry)

    def auxiliary(self, *words: int | None) -> bool:
        """Whether it denies what follows. In "does not fail to", the two negations cancel."""
        negations = [word for word in words if word is not None and {"NOT", "FAIL"} & self.tokens[word].usual]
        return len(negations) == 1

    def intransitive(self, verb: int, particle: int | None) -> Formula:
        if self.verb(verb) == "exist":  # It says nothing more of things that are counted.
            clause = next((each for each in self.tree.path(verb) if each.rule == "clause"), None)
            if not clause or clause.parts[0].rule not in INDIVIDUALS:
                raise stopped_at(self.words[verb], "write 'there are some dogs' or 'there are no dogs'")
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
        if not self.discourse.has_an_object(self.verb(first)):
            raise stopped_at(self.tokens[first].text, "if it has an object, write that after each verb")
        both = Connective(self.words[word], self.transitive_verb(first, None, None), self.meaning(second))
        lemmas = self.verb(first), self.verb(*second.parts)
        governor = next(filter(is_intensional, lemmas), lemmas[1])
        return self._object_of(governor, noun_phrase)(both)

    @takes_phrases
    def with_object_and_modifier(self, verb_phrase: Phrase, noun_phrase: Phrase, modifier: Phrase) -> Formula:
        return self._modified(self.meaning(verb_phrase), self.verb(*verb_phrase.parts), noun_phrase, modifier)

    @takes_phrases
    def resultative(
        self, _get: int, noun_phrase: Phrase, participle: int, modifier: Phrase | None
    ) -> Formula:
        """To get something published is one verb."""
        lemma = f"get {self.words[participle]}"
        verb = self.entry(TRANSITIVE, lemma)
        self.found.unanalysed[verb.name] = frozenset({"get", self.verb(participle)})
        return (
            self._modified(verb, lemma, noun_phrase, modifier)
            if modifier
            else self.meaning(noun_phrase)(verb)
        )

    def _modified(self, verb: Formula, lemma: str, noun_phrase: Phrase, modifier: Phrase) -> Formula:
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
            self.found.background[Quantified(ALL, somewhere, self.intransitive(verb, particle))] = None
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
                return unnamed((self.meaning(verb), said))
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
        if not is_indefinite or not is_timeless or self.discourse.grants("specific"):
            return None
        is_granted = self.discourse.grants("generic")
        if not self.is_premise and predicate.rule != "copular" and not is_granted:
            return None
        text = f"{self.text(subject)!r} means {'every ' + self.text(subject.parts[1])!r}"
        kind, where = ("generic", "") if self.is_premise else (GENERIC_HYPOTHESIS, " in the hypothesis")
        if not self.assumes(text + where, kind, granted=is_granted):
            return None
        noun = self.meaning(subject.parts[1], may_be=PRESENT)
        every = listed.THE_MANY if self.is_premise else listed.DETERMINERS["every"]
        return partial(quantify, every, noun.formula)

    def _may_be_of_a_group(self, subject: Phrase, predicate: Phrase) -> bool:
        """If Ann and Bob lifted a piano, or ate three pizzas, Ann alone need not have."""
        first = self.words[subject.start]
        is_joined = subject.rule in ("joined", "joined_list") and self.words[subject.parts[-2]] == "and"
        has_noun = subject.rule in ("quantified", "partitive", "definite_argument", "bare_noun")
        noun = subject.parts[-1] if has_noun else None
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
                if word in listed.COLLECTIVE and not self.discourse.declares(Entry(VERB, word)):
                    return True
            elif each.rule in ("with_object", "with_object_and_modifier"):
                verb = self.verb(each.start)
                may_be_joint = verb in listed.DONE_TOGETHER or self._is_a_number(each.parts[1])
                # If the reporters asked a question, perhaps just one of them did (Dowty 1987).
                is_one_event = self.place.tense != PRESENT and self.words[each.parts[1].start] in ("a", "an")
                may_be_joint |= is_one_event and subject.rule == "definite_argument"
                if verb in listed.COLLECTIVE_WITH_OBJECT or (is_one_group and may_be_joint):
                    return not self.discourse.declares(Entry(TRANSITIVE, verb)) or is_one_group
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
                raise stopped_at(self.text(each), "it may refer back; write a pronoun, such as 'it'")
            inner = self._determiners_after(nominal)
            may_vary = any(introduced or word not in ("a", "an", "some") for word in inner)
            if may_vary or (introduced and is_unmodified and lemma in listed.ONE_EACH):
                raise stopped_at(
                    self.text(each), "it may be another thing in each case; write 'a' or 'every'"
                )

    def _determiners_after(self, nominal: Phrase) -> Iterator[str]:
        """Yields the determiners of the phrases that prepositions join to a noun."""
        for part in nominal.parts:
            if isinstance(part, Phrase) and part.rule in ("quantified", "partitive", "indefinite"):
                yield self.words[part.start]
            elif isinstance(part, Phrase) and not part.rule.endswith(("relative", "passive")):
                yield from self._determiners_after(part)
