"""The part of the semantics that walks a parse, and turns each word into a formula for its place."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from tensornli.logic.english import word_classes
from tensornli.logic.english.discourse import Discourse, Use
from tensornli.logic.english.meanings import Applied, Noun, with_article
from tensornli.logic.english.morphology import dictionary_entry, lemma_among
from tensornli.logic.english.parsing import Phrase
from tensornli.logic.english.tagging import Token, is_nationality
from tensornli.logic.english.tense import PAST, PRESENT, PRESENT_OR_PAST, tense_of
from tensornli.logic.english.vocabulary import NAME, PERSON, Entry, words_by_name
from tensornli.logic.formulas import Formula, Not, Word
from tensornli.logic.lexicon import ADJECTIVE, NOUN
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
