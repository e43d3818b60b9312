"""Walking a parse, and giving each word its sense in its place.

One word may stand for several sets: "was a pilot" need not be "is a pilot", nor a small elephant small. Its
uses become one word of the logic only where that is sure or assumed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from tensornli.io.sentences import joined
from tensornli.logic import formulas
from tensornli.logic.english import morphology, words as listed
from tensornli.logic.english.discourse import Discourse, Meaning, Use
from tensornli.logic.english.morphology import NAME, PERSON, Entry, third_person, with_article
from tensornli.logic.english.parsing import COORDINATIONS, Phrase
from tensornli.logic.english.tagging import Token
from tensornli.logic.formulas import THING, Formula, Quantified, Word
from tensornli.logic.lexicon import ADJECTIVE, NOUN, SENTENCE, VERB

Rule = TypeVar("Rule", bound=Callable[..., Any])

PRESENT, PAST, PAST_PERFECT, FUTURE = "present", "past", "past perfect", "future"
_TENSE_OF_AUXILIARY = {
    **dict.fromkeys("is are am be 're 's do does not n't can may might must should".split(), PRESENT),
    **dict.fromkeys("was were did could".split(), PAST),
    **dict.fromkeys("will wo 'll".split(), FUTURE),
}
_CLAUSES = ("affirmed", "with_auxiliary", "perfect", "copular", "copular_after_auxiliary", "unanalysed")
NOUN_PHRASES: tuple[str, ...] = (
    "quantified",
    "partitive",
    "definite_argument",
    "the_possessor",
    "indefinite",
    "bare_noun",
)
NOUN_PHRASES += ("free_relative", "only")


class _Place(NamedTuple):
    """What the phrases around a word add to its meaning."""

    tense: str = PRESENT
    aspect: str = ""
    # For a word that only names a thing, another tense that it may be about. In "every student passed",
    # they may be students now.
    may_be: str = ""
    compared_with: str = ""  # The noun that an adjective stands before.
    object_of: str = ""  # The verb whose object it is in, if that object need not exist.
    is_existential: bool = False  # Its clause opens with "there is".
    together: str = ""  # The group of which it is said as a whole.
    is_weather: bool = False  # It is said of an "it" that refers to nothing.


class Noun(NamedTuple):
    """The meaning of a noun with its modifiers."""

    formula: Formula
    lemmas: tuple[str, ...]  # Those of its head, from the longest: "police officer", and then "officer".
    is_plural: bool
    written: str  # Its head as it was typed, for messages.
    text: str = ""  # All its words. If the head is the last of them, it is in the singular.
    is_unique: bool = False  # "The" shows that it has just one member, as with "oldest dog".

    def narrowed(self, by: Formula) -> Noun:
        return self._replace(formula=by if self.formula == THING else formulas.conjunction(self.formula, by))


def takes_phrases(rule: Rule) -> Rule:
    """Marks a rule that is given its parts as they were parsed, since one decides how another is read."""
    rule.takes_phrases = True  # type: ignore[attr-defined]
    return rule


class Interpreter:
    """Walks the parse of one sentence, and gathers its `Meaning`. Subclasses add the rules."""

    def __init__(self, tokens: Sequence[Token], tree: Phrase, is_premise: bool, discourse: Discourse) -> None:
        self.tokens, self.tree, self.is_premise, self.discourse = tokens, tree, is_premise, discourse
        self.words = [token.text.lower() for token in tokens]
        self.place = _Place()
        self.found = Meaning(THING, {}, {}, {}, set(), {}, set())
        self.is_opaque = False  # The whole sentence counts as one word, since an assumption is lacking.

    def assumes(self, text: str, kind: str = "", *, granted: bool = False) -> bool:
        return self.discourse.assumes(text, kind, granted)

    def reads_as(self, text: str) -> None:
        """Notes a granted assumption without which nothing is known of what the sentence means."""
        self.is_opaque |= not self.assumes(text)

    def meaning(self, phrase: Phrase | int | None, **changes: Any) -> Any:
        """Applies a phrase's rule, in a place with some changes. A token means its position."""
        if not isinstance(phrase, Phrase):
            return phrase
        outer, rule = self.place, getattr(self, phrase.rule)
        self.place = self._place_of(phrase)._replace(**changes) if changes else self._place_of(phrase)
        found = rule(*(phrase.parts if hasattr(rule, "takes_phrases") else map(self.meaning, phrase.parts)))
        self.place = outer
        if isinstance(found, Noun) and phrase.rule != "the":
            return found._replace(text=self.text(phrase, singular=True))
        return found

    def tense(self, phrase: Phrase) -> str:
        """The tense of a phrase that opens with its finite verb, or of the first of several."""
        first = phrase
        while first.rule in COORDINATIONS:
            first = next(part for part in first.parts if isinstance(part, Phrase))
        word = self.words[first.start]
        if word in _TENSE_OF_AUXILIARY:
            return _TENSE_OF_AUXILIARY[word]
        if first.rule in ("perfect", "copular_after_auxiliary"):  # "Has sung" is in the past.
            return PAST_PERFECT if word == "had" else PAST
        if word not in listed.SAME_IN_THE_PAST or word in ("come", "run"):
            return PRESENT if word.endswith("s") or word == self.verb(first.start) else PAST
        # The form of a verb such as "read" shows no tense. Its subject may, or else the same verb elsewhere.
        start = phrase.start
        if start and "PLURAL" not in self.tokens[start - 1].usual and phrase.rule == "affirmed":
            return PAST if "THAT" not in self.tokens[start - 1].usual else self.place.tense
        is_past = self.discourse.is_used_at(self.words[start], PAST)
        return PAST if is_past and not self.discourse.has_word(f"{self.words[start]}s") else PRESENT

    def text(self, phrase: Phrase, singular: bool = False) -> str:
        """Writes a phrase out. With `singular`, a head noun at its end is put into the singular."""
        positions, words = list(phrase.positions()), []
        for position in positions:
            typed = self.tokens[position].text
            keeps_capital = typed[0].isupper() and (position > 0 or self.discourse.is_a_name(typed))
            words.append(typed if keeps_capital else self.words[position])
        if singular and phrase.head().rule == "plural" and phrase.head().start == positions[-1]:
            words[-1] = self.noun(positions[-1])
        return joined(words)

    def verb(self, position: int, *particles: int | None) -> str:
        """The lemma of a verb, with its particles."""
        lemma = self._lemma(position, "VERB")
        return " ".join([lemma, *(self.words[each] for each in particles if each is not None)])

    def noun(self, position: int) -> str:
        return self._lemma(position, "NOUN")

    def _lemma(self, position: int, part_of_speech: str) -> str:
        first, *others = morphology.possible_lemmas(self.words[position], part_of_speech)
        return self.discourse.lemma(self.words[position], part_of_speech) if others else first

    def entry(self, category: str, lemma: str, *, is_modifier: bool = False) -> Word:
        """The formula of a word in this place. An adjective or a participle `is_modifier`."""
        entry, place = Entry(category, lemma), self.place
        if place.is_weather:
            entry = Entry(SENTENCE, f"it {third_person(lemma)}" if category == VERB else f"it is {lemma}")
        time = f"{place.tense} {place.aspect}".strip()
        is_given = self.is_premise and not place.is_existential
        noun = place.compared_with if is_modifier else None
        self.found.uses.add(Use(entry, time, not place.may_be, is_given, noun))
        if entry == PERSON:
            return self.record(entry)
        sense = self._compared_with(entry) if is_modifier else self._sense_of_noun(entry)
        return self.record(entry._replace(time=self._time(entry), compared_with=sense))

    def record(self, entry: Entry) -> Word:
        """The formula of a word that is the same in every place, as a name is."""
        word = Word(entry.name)
        self.found.entries[word.name] = entry
        if entry.category == NAME:
            self.found.background[Quantified(formulas.ONE, word, word)] = None
        return word

    def _place_of(self, phrase: Phrase) -> _Place:
        """The place of a phrase's own words. A rule that sets a tense or names things is listed here."""
        place = self.place
        if phrase.rule in _CLAUSES:
            return place._replace(
                tense=self.tense(phrase), aspect="", may_be="", compared_with="", is_existential=False
            )
        if phrase.rule in ("there_is", "there_are_some"):
            return _Place(self.tense(Phrase("", phrase.parts[1:])), is_existential=True)
        if phrase.rule == "object_relative":
            return _Place(self.tense(Phrase("", phrase.parts[2:])), object_of=place.object_of)
        if phrase.rule in NOUN_PHRASES:
            return place._replace(aspect="", may_be=PRESENT, compared_with="", together="")
        if phrase.rule == "passive" and place.may_be:  # A cat chased by a dog was chased.
            return place._replace(may_be=PAST)
        if phrase.rule in ("progressive", "present_participle") and not place.is_weather:
            return place._replace(aspect="progressive")
        return place

    def _time(self, entry: Entry) -> str:
        """Marks the time and the situation that a word is about, if they may differ from its other uses'."""
        place, tense, about_tense = self.place, self.place.tense, self.discourse.about_tense()
        if (
            about_tense
            and place.may_be not in ("", tense)
            and self.discourse.is_rather_about(entry.name, place.may_be, tense)
            and self.assumes(f"{entry.lemma!r} is about the {place.may_be}, as elsewhere in the premises")
        ):
            tense = place.may_be
        marks = [tense, place.aspect] if about_tense and not self.assumes(about_tense, "tense") else []
        if tense != PRESENT and not self.assumes(f"the {tense} tense is about one time"):
            marks.append(f"in sentence {self.discourse.sentence_number()}")
        if place.object_of:
            marks.append(f"as the object of {place.object_of}")
        return " ".join(filter(None, [*marks, place.together and f"of {place.together} together"]))

    def _compared_with(self, entry: Entry) -> str:
        """Names the noun to which an adjective is relative, if it stands with several."""
        noun, word = self.place.compared_with, entry.lemma
        nouns = self.discourse.nouns_after(entry.name)
        if not nouns or self._is_absolute(entry, nouns):
            return ""
        bare_means_the_same = f"'is {word}' means 'is {with_article(word)} {noun}'"
        if noun in ("thing", "person") and self.assumes(bare_means_the_same):
            noun = ""
        if nouns <= {"", "thing", "person"}:  # "" stands for an adjective after "is".
            return noun
        places = " as ".join(f"before {x!r}" if x else "on its own" for x in sorted(nouns, reverse=True))
        is_declared = self.discourse.declares(Entry(ADJECTIVE, word))
        is_alike = self.assumes(f"{word!r} means the same {places}", "adjectives", granted=is_declared)
        return "" if is_alike else noun

    def _sense_of_noun(self, entry: Entry) -> str:
        """Marks a noun that is kept apart from an adjective of the same spelling, as "patient" must be."""
        word = entry.lemma
        if entry.category != NOUN or "ADJ" not in morphology.dictionary_entry(word):
            return ""
        if (
            self.discourse.is_only_a_noun(entry.name)
            or word in listed.SAME_AS_NOUNS
            or self._is_a_nationality(word)
        ):
            return ""
        is_declared = self.discourse.declares(entry) or self.discourse.declares(Entry(ADJECTIVE, word))
        is_alike = self.assumes(f"to be {word} is to be {with_article(word)}", "links", granted=is_declared)
        return "" if is_alike else "noun"

    def _is_a_nationality(self, word: str) -> bool:
        is_capitalised = any(x.text.lower().startswith(word) and x.text.istitle() for x in self.tokens)
        return is_capitalised and listed.is_nationality(word)

    def _is_absolute(self, entry: Entry, nouns: frozenset[str]) -> bool:
        """Whether an adjective is sure to mean the same before all of these nouns."""
        if any(" " in noun for noun in nouns):  # A red wine drinker is not red.
            return False
        forms = {each for at, each in enumerate(self.words) if entry.lemma in (each, self.verb(at))}
        if forms & (listed.ABSOLUTE | listed.MATERIALS):
            return True
        return self._is_a_nationality(entry.lemma) and not nouns & listed.WITH_A_SUBJECT


def unnamed(key: object) -> Word:
    """A word that English lacks: the same one for equal keys."""
    return Word(f"{formulas.UNNAMED}{key!r}")
