"""The words that depend on the phrases around them: what binds a pronoun, and what "any" falls under.

As in discourse representation theory (Kamp and Reyle 1993), a pronoun is bound by a quantified subject above
it, or by an indefinite in a condition or in a subject's noun, if no negation or quantifier hides that.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensornli.logic.english import words as listed
from tensornli.logic.english.morphology import lemmas
from tensornli.logic.english.parsing import COORDINATIONS, Phrase
from tensornli.logic.english.tagging import Token, stopped_at
from tensornli.logic.formulas import ALL, NO, SOME

CONDITIONALS = ("if_first", "if_last")
_QUANTIFIED = ("quantified", "partitive", "indefinite", "free_relative", "bare_noun")
INDIVIDUALS = ("name_argument", "definite_argument")
_DEFINITE = (*INDIVIDUALS, "the_possessor")
_RELATIVES = ("subject_relative", "object_relative", "free_relative")
_NO_NOUN = "use a name, or give the weather a clause of its own, as in 'it rains' or 'the day is cold'"
# An indefinite inside one of these can still bind, unless one of the phrase's own words hides it.
_OPEN = frozenset(
    """joined joined_after_comma joined_list series both_and affirmed with_auxiliary copular perfect
    progressive with_object with_object_and_modifier prepositional placed_predicate adjective_with_phrase
    passive compared modified attributive relational subject_relative is_a""".split()
)


class Binding(NamedTuple):
    """What a pronoun stands for. The variable is the position at which the binder starts."""

    binder: Phrase
    over: Phrase  # The clause or the conditional that the binder takes scope over.
    has_rival: bool  # Something else might have been meant.


class Surroundings:
    """The tree of one sentence, as a word sees it from its place."""

    def __init__(self, tree: Phrase, tokens: Sequence[Token]) -> None:
        self.tree, self.tokens = tree, tokens
        self.words = [token.text.lower() for token in tokens]
        self.bindings: dict[int, Binding] = {}
        for position, token in enumerate(tokens):
            if "PRONOUN" in token.usual:
                self.bindings[position] = self._binding(position)

    def variables_of(self, start: int, *rules: str) -> list[int]:
        """Lists the variables that are bound over the phrase of one of these rules at a position."""
        found = (x for x in self.bindings.values() if x.over.rule in rules and x.over.start == start)
        return sorted({each.binder.start for each in found})

    def clause_of_subject(self, position: int) -> Phrase | None:
        """The clause of which the noun phrase at a position is the subject, or one of several subjects."""
        above = self.governor(position)
        return above if above.rule == "clause" and position < above.parts[1].start else None

    def governor(self, position: int) -> Phrase:
        """The phrase of which the noun phrase at a position is a part, apart from any coordination."""
        path = self.tree.path(position)
        own = next(at for at, each in enumerate(path) if each.rule in (*_QUANTIFIED, "pronoun", "reflexive"))
        return next(each for each in path[own + 1 :] if each.rule not in COORDINATIONS)

    def is_supposed(self, position: int) -> bool:
        """Whether a word is negated, or in a condition or in the noun of "every": there "any" is "some"."""
        is_in_relative = False
        for phrase in self.tree.path(position):
            before = [each for each in _own_words(phrase) if each < position]
            if phrase.rule == "denial" or any(self._negates(each) for each in before):
                return True
            if phrase.rule in CONDITIONALS and self._is_in_condition(phrase, position):
                return True
            if phrase.rule == "clause" and position >= phrase.parts[1].start:
                if self.determiner(phrase.parts[0]) == NO or phrase.parts[0].rule in ("only", "neither_nor"):
                    return True
            elif phrase.rule in _QUANTIFIED and phrase.start < position and phrase.rule != "bare_noun":
                return self.determiner(phrase) in (ALL, NO) or self.words[phrase.start].startswith("any")
            elif phrase.rule == "bare_noun" and is_in_relative:
                return self.clause_of_subject(phrase.start) is not None
            is_in_relative |= phrase.rule in _RELATIVES
        return False

    def determiner(self, noun_phrase: Phrase) -> object:
        """What the determiner of a noun phrase says, if it has one."""
        quantifier = self.tokens[noun_phrase.start].quantifier
        if noun_phrase.rule == "free_relative":
            return ALL
        return quantifier.says if quantifier and noun_phrase.rule in _QUANTIFIED else None

    def _binding(self, position: int) -> Binding:
        word, excluded = self.tokens[position].text, self._own_subject(position)
        earlier = [x for x in self.tree.phrases() if x.rule in _QUANTIFIED + _DEFINITE and x.start < position]
        agreeing = [each for each in earlier if each != excluded and self._agrees(position, each, earlier)]
        rivals = [
            x for x in agreeing if x.rule in _DEFINITE or (x.rule == "bare_noun" and not self._is_plural(x))
        ]
        binders = [each for each in agreeing if each not in rivals]
        # Only a subject outweighs a rival. In "if the cat sees a mouse, it runs", either may run.
        outweighs = self.words[position] in ("it", "they", "them") and (
            any(self.clause_of_subject(x.start) for x in binders) or not self.clause_of_subject(position)
        )
        if binders[1:] or (binders and rivals and not outweighs):
            raise stopped_at(word, "it may refer to several things; use a name or a relative clause")
        for over in reversed(self.tree.path(position)) if binders else ():
            if binders[0] in self._binders_over(over, position):
                # In "if an owl hoots, it is dark" and "if a boy cries, she comes", the noun is not meant.
                may_be_free = bool(self._head(binders[0]) and self.clause_of_subject(position))
                return Binding(binders[0], over, bool(rivals) or may_be_free)
        advice = (
            "repeat the name or the noun that it stands for" if earlier or word.lower() != "it" else _NO_NOUN
        )
        raise stopped_at(word, f"no quantifier binds it; {advice}")

    def _own_subject(self, position: int) -> Phrase | None:
        """The subject of the verb whose object a pronoun is. Only a reflexive could refer to that."""
        path = self.tree.path(position)
        for at, phrase in enumerate(path):
            if phrase.rule == "clause" and position >= phrase.parts[1].start:
                subject = phrase.parts[0]
                return self.bindings[subject.start].binder if subject.rule == "pronoun" else subject
            if phrase.rule in _RELATIVES:
                return next((each for each in path[at:] if each.rule in _QUANTIFIED + _DEFINITE), None)
            if phrase.rule in ("clause", *_QUANTIFIED, *_DEFINITE):
                break
        return None

    def _agrees(self, position: int, noun_phrase: Phrase, others: Sequence[Phrase]) -> bool:
        pronoun, is_plural = self.words[position], self._is_plural(noun_phrase)
        if pronoun in ("they", "them"):
            return is_plural or self._is_a_person(noun_phrase)
        if pronoun == "it":
            return not is_plural and not self._is_a_person(noun_phrase)
        if noun_phrase.rule == "name_argument" or self._is_a_person(noun_phrase):
            return not is_plural
        # "He" may be a pirate or a dog, but "he" is no donkey where there is a farmer.
        is_a_thing = noun_phrase.rule in ("indefinite", "free_relative")
        return not (is_plural or is_a_thing or any(map(self._is_a_person, others)))

    def _head(self, noun_phrase: Phrase) -> Phrase | None:
        has_noun = noun_phrase.rule not in ("indefinite", "free_relative", "name_argument")
        return noun_phrase.parts[-1].head() if has_noun else None

    def _is_plural(self, noun_phrase: Phrase) -> bool:
        return (head := self._head(noun_phrase)) is not None and head.rule == "plural"

    def _is_a_person(self, noun_phrase: Phrase) -> bool:
        if head := self._head(noun_phrase):
            return lemmas(self.words[head.start], "NOUN")[0] in (*listed.PEOPLE, "person", "human")
        return noun_phrase.rule != "name_argument" and listed.is_about_people(self.words[noun_phrase.start])

    def _binders_over(self, phrase: Phrase, position: int) -> Iterator[Phrase]:
        """Yields the noun phrases that can take scope over a phrase, to bind a pronoun in it."""
        if phrase.rule == "clause" and position >= phrase.parts[1].start:
            if (subject := phrase.parts[0]).rule in _QUANTIFIED:
                yield subject
                yield from self._indefinites_among(subject.parts)
        elif phrase.rule in CONDITIONALS:
            word, condition, result = sides_of(phrase)
            is_if = "IF" in self.tokens[word].usual
            if is_if or (self.words[word] == "unless" and phrase.rule == "if_first"):
                yield from (x for x in self._indefinites_among([condition]) if position not in x.positions())
            if phrase.rule == "if_last" and result.rule == "clause" and position > word:
                subject = result.parts[0]
                is_general = self.determiner(subject) in (ALL, NO) or self._is_indefinite(subject)
                if is_general and self.words[subject.start] != "some":  # "Some dog barks if it is sad."
                    yield subject

    def _indefinites_among(self, parts: Sequence[object]) -> Iterator[Phrase]:
        for phrase in (each for each in parts if isinstance(each, Phrase)):
            if self._is_indefinite(phrase):
                yield phrase
                yield from self._indefinites_among(phrase.parts)
            elif phrase.rule == "clause":
                subject = phrase.parts[0]
                is_one = subject.rule in ("pronoun", *_DEFINITE) and not self._is_plural_definite(subject)
                yield from self._indefinites_among(
                    phrase.parts[: 1 + (is_one or self._is_indefinite(subject))]
                )
            elif phrase.rule in _OPEN:
                is_hidden = any(self._negates(x) or self.words[x] == "or" for x in _own_words(phrase))
                yield from self._indefinites_among(() if is_hidden else phrase.parts)

    def _is_plural_definite(self, noun_phrase: Phrase) -> bool:
        return noun_phrase.rule != "pronoun" and self._is_plural(noun_phrase)

    def _is_indefinite(self, phrase: Phrase) -> bool:
        if phrase.rule == "bare_noun":
            return self._is_plural(phrase)
        return self.determiner(phrase) == SOME and self.words[phrase.start] != "a certain"

    def _is_in_condition(self, conditional: Phrase, position: int) -> bool:
        word, condition, _ = sides_of(conditional)
        return self.words[word] not in listed.BOTH_WAYS and position in condition.positions()

    def _negates(self, position: int) -> bool:
        is_never_a_verb = {"NOT", "NEITHER"} & self.tokens[position].usual
        is_failing = "FAIL" in self.tokens[position].usual and self.words[position + 1 : position + 2] == [
            "to"
        ]
        return bool(is_never_a_verb) or is_failing or self.words[position] == "without"


def sides_of(conditional: Phrase) -> tuple[int, Phrase, Phrase]:
    """The position of a conditional's "if" or "unless", the clause after that, and the main clause."""
    if conditional.rule == "if_first":
        word, condition, *_, result = conditional.parts
    else:
        result, _, word, condition = conditional.parts
    return word, condition, result


def _own_words(phrase: Phrase) -> Iterator[int]:
    """Yields the positions of a phrase's own tokens, with those of its auxiliary or its verb."""
    for part in phrase.parts:
        if isinstance(part, int):
            yield part
        elif part is not None and part.rule in ("auxiliary", "transitive_verb"):
            yield from part.positions()
