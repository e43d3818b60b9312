"""Words in context: what the sentences of an inference share and assume, and each word's sense.

One word may stand for several sets: "was a pilot" need not be "is a pilot", nor a small elephant small. Its
uses become one word of the logic only where that is sure or assumed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from tensornli.logic import formulas
from tensornli.logic.conventions import Conventions, facts_among, has_an_instance
from tensornli.logic.english import morphology, words as listed
from tensornli.logic.english.morphology import NAME, PERSON, PREPOSITION, Entry, with_article, words_by_name
from tensornli.logic.english.parsing import Phrase, Token
from tensornli.logic.formulas import ALL, THING, Connective, Formula, Not, Quantified, Word, has_a_member
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB, Lexicon
from tensornli.logic.limits import check_time

# Two kinds of assumption that choose between readings, where the others only add to what is known.
SCOPE, GENERIC_HYPOTHESIS = "scope", "generic hypothesis"

_ONE, _AT_MOST_ONE = formulas.comparison("exactly", "1"), formulas.comparison("at most", "1")


class Assumption(NamedTuple):
    """Something that the sentences do not say."""

    text: str  # A clause that states it.
    kind: str = ""  # For a doubtful one, the key of `conventions.GRANTS` that grants it.


_Fact = tuple[str, str, Formula]  # The text and the kind of an assumption, and what it states.


class Use(NamedTuple):
    """One occurrence of a content word."""

    entry: Entry
    time: str  # The tense and the aspect of its clause.
    is_said: bool  # A clause says it of something, as against naming that thing by it.
    is_given: bool  # A premise applies it to things.
    compared_with: str | None  # For an adjective, the noun that it stands before, or "" after "is".


@dataclass(frozen=True)
class Context:
    """What is known of an inference before its sentences have a meaning."""

    lexicon: Lexicon
    conventions: Conventions
    names: frozenset[str]  # The words with a capital that stand as names somewhere. Rose is no rose.
    words: frozenset[str]  # All, in lower case. They tell whether "axes" is the plural of "axe" or of "axis".
    with_objects: frozenset[str]  # The verbs that have an object of their own somewhere.
    uses: frozenset[Use] = frozenset()  # Filled in once a first pass has found them.

    def declares(self, entry: Entry) -> bool:
        """Whether the lexicon has a word, in this very category."""
        word = words_by_name(self.lexicon).get(entry.name)
        return word is not None and self.lexicon.categories[word] == entry.category

    @cached_property
    def uses_of(self) -> defaultdict[str, list[Use]]:
        """The uses of each word, by its name in formulas."""
        found = defaultdict(list)
        for use in self.uses:
            found[use.entry.name].append(use)
        return found

    @cached_property
    def about_tense(self) -> str | None:
        """The assumption under which all clauses are about one time, or `None` if they are anyway."""
        if len({use.time for use in self.uses}) < 2:
            return None
        several = (uses for uses in self.uses_of.values() if len({use.time for use in uses}) > 1)
        words = sorted({repr(uses[0].entry.lemma) for uses in several})
        return "tense makes no difference" + (f" to {', '.join(words)}" if words else "")


class Discourse:
    """Collects what the sentences of one inference take for granted.

    `flipped` has the doubtful assumptions to make, and the granted ones to withdraw.
    """

    def __init__(self, context: Context, flipped: Collection[Assumption] = ()) -> None:
        self.context, self.flipped = context, flipped
        self.met: dict[Assumption, bool] = {}  # Each that has come up, and whether it is granted.
        self.background: dict[Formula, None] = {}  # What is true in every world.
        self.entries: dict[str, Entry] = {}  # The words, by their names in the formulas.
        self.uses: set[Use] = set()
        # For each phrase that counts as one word, the lemmas inside it to which it may be related after all.
        self.unanalysed: dict[str, frozenset[str]] = {}
        self.speaks_of_someone = False  # A word such as "nobody" has occurred.
        self._referents: dict[Formula, Formula] = {}
        self._unnamed: dict[object, Word] = {}

    def assumes(self, text: str, kind: str = "", *, granted: bool = False) -> bool:
        """Whether an assumption is made. One with a `kind` is doubtful, unless that or it is granted."""
        check_time()
        assumption = Assumption(text, kind)
        is_granted = granted or kind in ("", SCOPE) or kind in self.context.conventions.granted
        return self.met.setdefault(assumption, is_granted) != (assumption in self.flipped)

    def met_of(self, kind: str) -> list[Assumption]:
        return [each for each in self.met if each.kind == kind]

    def unnamed(self, key: object) -> Word:
        """A word that English lacks: the same one for equal keys."""
        return self._unnamed.setdefault(key, Word(f"{formulas.UNNAMED}{len(self._unnamed)}"))

    def referent(self, noun: Formula, text: str, is_unique: bool) -> Formula:
        """The set of the one thing that "the" picks from a noun. It is empty only if the noun is."""
        if noun not in self._referents:
            is_alone = self.assumes(f"there is only one {text}", "unique", granted=is_unique)
            picked = self._referents[noun] = noun if is_alone else self.unnamed(noun)
            self.background[Quantified(_AT_MOST_ONE, picked, picked)] = None
            if not is_alone:
                self.background[Quantified(ALL, picked, noun)] = None
                self.background[Connective("or", Not(has_a_member(noun)), has_a_member(picked))] = None
        return self._referents[noun]

    def facts(self) -> list[Formula]:
        """States what relates the words to each other. Call it once every sentence has its meaning."""
        stated = [*self._lexicon_facts(), *self._about_names()]
        for entry in self.entries.values():
            stated += [*self._with_and_without_object(entry), *self._ways_of_having(entry)]
        return list(dict.fromkeys(fact for text, kind, fact in stated if self.assumes(text, kind)))

    def _lexicon_facts(self) -> Iterator[_Fact]:
        """A lexicon's relations hold at each time."""
        known, at_time = words_by_name(self.context.lexicon), defaultdict[str, dict[str, str]](dict)
        times = dict.fromkeys(entry.time for entry in self.entries.values())
        for name, entry in self.entries.items():
            if word := known.get(entry._replace(time="").name):
                for time in times if entry == PERSON else [entry.time]:
                    at_time[time][name] = word
        for words in at_time.values():
            yield from ((text, "", fact) for text, fact in facts_among(words, self.context.lexicon).items())

    def _about_names(self) -> Iterator[_Fact]:
        """A name is someone. Whether Rex is "a person", or every dog is someone, is in doubt."""
        names = [name for name, entry in self.entries.items() if entry.category == NAME]
        for one, other in combinations(names, 2):
            yield f"{one} is not {other}", "names", Quantified(formulas.NO, Word(one), Word(other))
        is_written, person = any(use.entry == PERSON for use in self.uses), Word(PERSON.name)
        for name in names if PERSON.name in self.entries else ():
            if name not in listed.PLACES_AND_TIMES:
                text, kind = (f"{name} is a person", "persons") if is_written else (f"{name} is someone", "")
                yield text, kind, Quantified(ALL, Word(name), person)
        for name, entry in self.entries.items() if self.speaks_of_someone else ():
            if entry.category == NOUN and entry != PERSON:
                kind = "" if entry.lemma in listed.PEOPLE else "persons"
                yield f"every {entry.lemma} is someone", kind, Quantified(ALL, Word(name), person)

    def _with_and_without_object(self, entry: Entry) -> Iterator[_Fact]:
        """Whoever eats an apple eats, but whoever breaks a vase need not break. So both are in doubt."""
        if entry.category not in (VERB, TRANSITIVE, PREPOSITION):
            return
        name, first = entry.name, entry.lemma.split()[0]
        plain = Entry(ADJECTIVE if entry.category == PREPOSITION else VERB, first, entry.time).name
        if plain == name or plain not in self.entries:
            return
        if entry.lemma.endswith(" of") and self.entries[plain].category != ADJECTIVE:  # As "friend of".
            return
        with_any_object = Quantified(formulas.SOME, formulas.THING, Word(name))
        doers = Word(name) if entry.category == VERB else with_any_object
        yield f"{name!r} implies {plain!r}", "links", Quantified(ALL, doers, Word(plain))
        if entry.lemma == first:
            yield f"{plain!r} implies {name!r}", "links", Quantified(ALL, Word(plain), doers)

    def _ways_of_having(self, entry: Entry) -> Iterator[_Fact]:
        """Ann's dog may be a dog that is Ann's, or that Ann has. A dog with a collar may have one."""
        have, of = Entry(TRANSITIVE, "have", entry.time), Entry(PREPOSITION, "of", entry.time)
        alike: dict[Entry, Formula] = {}
        if entry.category == PREPOSITION and entry.lemma.split()[-1] == "of":
            alike = {have: formulas.Converse(Word(have.name)), of: Word(of.name)}
        elif entry.category == PREPOSITION and entry.lemma == "with":
            alike = {have: Word(have.name)}
        for other, meaning in alike.items():
            if other != entry and other.name in self.entries:
                one_alone = (formulas.in_case(Word(entry.name), meaning, (x, not x)) for x in (True, False))
                never_differ = Not(has_an_instance(Connective("or", *one_alone), TRANSITIVE))
                yield f"{entry.lemma!r} comes to the same as {other.lemma!r}", "links", never_differ


Rule = TypeVar("Rule", bound=Callable[..., Any])

PRESENT, PAST, PAST_PERFECT, FUTURE = "present", "past", "past perfect", "future"
_TENSE_OF_AUXILIARY = {
    **dict.fromkeys("is are am be 're 's do does not n't can may might must should".split(), PRESENT),
    **dict.fromkeys("was were did could".split(), PAST),
    **dict.fromkeys("will wo 'll".split(), FUTURE),
}
_COORDINATIONS = ("joined", "both_and", "either_or", "neither_nor")
_CLAUSES = ("affirmed", "with_auxiliary", "perfect", "copular", "copular_after_auxiliary", "unanalysed")
_NOUN_PHRASES = ("quantified", "partitive", "definite_argument", "the_possessor", "indefinite", "bare_noun")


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
    """Walks the parse of the sentence of this `number` in a discourse. `Semantics` adds the rules."""

    def __init__(self, tokens: Sequence[Token], discourse: Discourse, number: int, is_premise: bool) -> None:
        self.tokens, self.discourse, self.number, self.is_premise = tokens, discourse, number, is_premise
        self.context, self.assumes = discourse.context, discourse.assumes
        self.words = [token.text.lower() for token in tokens]
        self.place = _Place()
        self.entries: dict[str, Entry] = {}  # This sentence's own words.

    def meaning(self, phrase: Phrase | int | None, **changes: Any) -> Any:
        """Applies a phrase's rule, in a place with some changes. A token means its position."""
        if not isinstance(phrase, Phrase):
            return phrase
        check_time()
        outer, rule = self.place, getattr(self, phrase.rule)
        self.place = self._place_of(phrase)._replace(**changes)
        found = rule(*(phrase.parts if hasattr(rule, "takes_phrases") else map(self.meaning, phrase.parts)))
        self.place = outer
        if isinstance(found, Noun) and phrase.rule != "the":
            return found._replace(text=self.text(phrase, singular=True))
        return found

    def tense(self, phrase: Phrase) -> str:
        """The tense of a phrase that opens with its finite verb, or of the first of several."""
        first = phrase
        while first.rule in _COORDINATIONS:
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
        times = {use.time for use in self.context.uses if use.entry.lemma == self.words[start]}
        return PAST if PAST in times and f"{self.words[start]}s" not in self.context.words else PRESENT

    def text(self, phrase: Phrase, singular: bool = False) -> str:
        """Writes a phrase out. With `singular`, a head noun at its end is put into the singular."""
        positions, words = list(phrase.positions()), []
        for position in positions:
            typed = self.tokens[position].text
            keeps_capital = typed[0].isupper() and (position > 0 or typed in self.context.names)
            words.append(typed if keeps_capital else self.words[position])
        if singular and phrase.head().rule == "plural" and phrase.head().start == positions[-1]:
            words[-1] = self.noun(positions[-1])
        return " ".join(words).replace(" '", "'")

    def verb(self, position: int, *particles: int | None) -> str:
        """The lemma of a verb, with its particles."""
        lemma = morphology.lemma_among(self.words[position], "VERB", self.context.words)
        return " ".join([lemma, *(self.words[each] for each in particles if each is not None)])

    def noun(self, position: int) -> str:
        return morphology.lemma_among(self.words[position], "NOUN", self.context.words)

    def entry(self, category: str, lemma: str, *, is_modifier: bool = False) -> Word:
        """The formula of a word in this place. An adjective or a participle `is_modifier`."""
        entry, place = Entry(category, lemma), self.place
        time = f"{place.tense} {place.aspect}".strip()
        is_given = self.is_premise and not place.is_existential
        noun = place.compared_with if is_modifier else None
        self.discourse.uses.add(Use(entry, time, not place.may_be, is_given, noun))
        if entry == PERSON:
            return self.record(entry)
        sense = self._compared_with(entry) if is_modifier else self._sense_of_noun(entry)
        return self.record(entry._replace(time=self._time(entry), compared_with=sense))

    def record(self, entry: Entry) -> Word:
        """The formula of a word that is the same in every place, as a name is."""
        word = Word(entry.name)
        self.entries[word.name] = self.discourse.entries[word.name] = entry
        if entry.category == NAME:
            self.discourse.background[Quantified(_ONE, word, word)] = None
        return word

    def _place_of(self, phrase: Phrase) -> _Place:
        """The place of a phrase's own words. A rule that sets a tense or names things is listed here."""
        place = self.place
        if phrase.rule in _CLAUSES:
            return _Place(self.tense(phrase), object_of=place.object_of, together=place.together)
        if phrase.rule in ("there_is", "there_are_some"):
            return _Place(self.tense(Phrase("", phrase.parts[1:])), is_existential=True)
        if phrase.rule == "object_relative":
            return _Place(self.tense(Phrase("", phrase.parts[2:])), object_of=place.object_of)
        if phrase.rule in _NOUN_PHRASES:
            return place._replace(aspect="", may_be=PRESENT, compared_with="", together="")
        if phrase.rule == "passive" and place.may_be:  # A cat chased by a dog was chased.
            return place._replace(may_be=PAST)
        if phrase.rule in ("progressive", "present_participle"):
            return place._replace(aspect="progressive")
        return place

    def _time(self, entry: Entry) -> str:
        """Marks the time and the situation that a word is about, if they may differ from its other uses'."""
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
        uses = self.context.uses_of[entry.name]
        nouns = {use.compared_with for use in uses if use.compared_with is not None}
        if len(nouns) < 2 or self._is_absolute(entry, nouns):
            return ""
        bare_means_the_same = f"'is {word}' means 'is {with_article(word)} {noun}'"
        if noun in ("thing", "person") and self.assumes(bare_means_the_same):
            noun = ""
        if nouns <= {"", "thing", "person"}:  # "" stands for an adjective after "is".
            return noun
        places = " as ".join(f"before {x!r}" if x else "on its own" for x in sorted(nouns, reverse=True))
        is_declared = self.context.declares(Entry(ADJECTIVE, word))
        is_alike = self.assumes(f"{word!r} means the same {places}", "adjectives", granted=is_declared)
        return "" if is_alike else noun

    def _sense_of_noun(self, entry: Entry) -> str:
        """Marks a noun that is kept apart from an adjective of the same spelling, as "patient" must be."""
        word, uses = entry.lemma, self.context.uses_of[entry.name]
        if entry.category != NOUN or all(use.entry.category == NOUN for use in uses):
            return ""
        is_an_adjective = "ADJ" in morphology.dictionary_entry(word)
        if not is_an_adjective or word in listed.SAME_AS_NOUNS or self._is_a_nationality(word):
            return ""
        is_declared = entry.name in words_by_name(self.context.lexicon)
        is_alike = self.assumes(f"to be {word} is to be {with_article(word)}", "links", granted=is_declared)
        return "" if is_alike else "noun"

    def _is_a_nationality(self, word: str) -> bool:
        is_capitalised = any(x.text.lower().startswith(word) and x.text.istitle() for x in self.tokens)
        return is_capitalised and listed.is_nationality(word)

    def _is_absolute(self, entry: Entry, nouns: set[str]) -> bool:
        """Whether an adjective is sure to mean the same before all of these nouns."""
        if any(" " in noun for noun in nouns):  # A red wine drinker is not red.
            return False
        forms = {each for at, each in enumerate(self.words) if entry.lemma in (each, self.verb(at))}
        if forms & (listed.ABSOLUTE | listed.MATERIALS):
            return True
        return self._is_a_nationality(entry.lemma) and not nouns & listed.WITH_A_SUBJECT
