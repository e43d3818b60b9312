"""The kinds of meaning that phrases have. A sentence, a verb phrase or an adjective means a plain formula.

What the sentences of one inference share while they are given a meaning: words, things and assumptions.

A world, told in English.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from tensornli.logic.conventions import Conventions, facts_among, has_an_instance
from tensornli.logic.english.morphology import (
    MODIFIED_VERB,
    NAME,
    PERSON,
    PHRASE,
    PREPOSITION,
    Entry,
    with_article,
    words_by_name,
)
from tensornli.logic.english.words import AT_MOST_ONE, ONE, PEOPLE, PLACES_AND_TIMES
from tensornli.logic.formulas import (
    ALL,
    NO,
    SOME,
    THING,
    UNNAMED,
    Connective,
    Converse,
    Formula,
    Not,
    Quantified,
    Word,
    conjunction,
    has_a_member,
    in_case,
)
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB, Lexicon
from tensornli.logic.limits import check_time
from tensornli.logic.worlds import World, name_things

# A function of its scope. So quantifiers take scope in the order in which they are applied.
NounPhrase = Callable[[Formula], Formula]


class Noun(NamedTuple):
    """A set.

    Attributes:
        formula: What its members are.
        lemmas: Those of its head, from the longest: "police officer", and then "officer".
        is_plural: Whether its head is.
        written: Its head as it was typed, for messages.
        text: All its words. If the head is the last of them, it is in the singular.
        is_unique: Whether "the" shows that it has just one member, as with "oldest dog".
    """

    formula: Formula
    lemmas: tuple[str, ...]
    is_plural: bool
    written: str
    text: str = ""
    is_unique: bool = False

    def narrowed(self, by: Formula) -> Noun:
        """Keeps the members of which a formula holds."""
        return self._replace(formula=by if self.formula == THING else conjunction(self.formula, by))

    @property
    def existence(self) -> str:
        """The sentence that says that it has a member."""
        is_singular = not self.is_plural or self.text.endswith(self.lemmas[-1:])
        return f"there is {with_article(self.text)}" if is_singular else f"there are {self.text}"


class Prepositional(NamedTuple):
    """A preposition with its object."""

    preposition: str
    object: NounPhrase


class Transitive(NamedTuple):
    """A transitive verb, and its lemma with any particles."""

    formula: Formula
    lemma: str


class Applied(NamedTuple):
    """How a quantified formula was made, so that its quantifier can be given another scope."""

    determiner: str
    noun_phrase: NounPhrase
    scope: Formula


# Two kinds of assumption that choose between readings, where the others only add to what is known.
SCOPE, GENERIC_HYPOTHESIS = "scope", "generic hypothesis"


class Assumption(NamedTuple):
    """Something that the sentences do not say.

    Attributes:
        text: A clause that states it.
        kind: For a doubtful one, the key of `conventions.GRANTS` that grants it.
    """

    text: str
    kind: str = ""


class Use(NamedTuple):
    """One occurrence of a content word.

    Attributes:
        entry: The word.
        time: The tense and the aspect of its clause.
        is_said: Whether a clause says it of something, as against naming that thing by it.
        is_given: Whether a premise applies it to things.
        compared_with: For an adjective, the noun that it stands before, or the empty string after "is".
    """

    entry: Entry
    time: str
    is_said: bool
    is_given: bool
    compared_with: str | None


@dataclass(frozen=True)
class Context:
    """What is known of an inference before its sentences have a meaning.

    Attributes:
        lexicon: The user's words.
        conventions: All of them chosen.
        names: The words with a capital that stand as names somewhere. Rose is no rose.
        words: All words in lower case. They tell whether "axes" is the plural of "axe" or of "axis".
        with_objects: The words in lower case that stand as a verb with its own object somewhere.
        uses: Every occurrence of a content word, once a first reading has found them.
    """

    lexicon: Lexicon
    conventions: Conventions
    names: frozenset[str]
    words: frozenset[str]
    with_objects: frozenset[str]
    uses: frozenset[Use] = frozenset()

    def declares(self, entry: Entry) -> bool:
        """Says whether the lexicon has a word, in this very category."""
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

    Args:
        context: What is known of the inference.
        flipped: The doubtful assumptions to make, and the granted ones to withdraw.

    Attributes:
        met: Each assumption that has come up, and whether it is granted.
        background: What is true in every world.
        entries: The words, by their names in the formulas.
        uses: Each occurrence of a word.
        unanalysed: The lemmas inside each phrase that counts as one word, and may have to do with them.
        speaks_of_someone: Whether a word such as "nobody" has occurred.
    """

    def __init__(self, context: Context, flipped: Collection[Assumption] = ()) -> None:
        self.context, self.flipped = context, flipped
        self.met: dict[Assumption, bool] = {}
        self.background: dict[Formula, None] = {}
        self.entries: dict[str, Entry] = {}
        self.uses: set[Use] = set()
        self.unanalysed: dict[str, frozenset[str]] = {}
        self.speaks_of_someone = False
        self._referents: dict[Formula, Formula] = {}
        self._unnamed: dict[object, Word] = {}

    def assumes(self, text: str, kind: str = "", *, granted: bool = False) -> bool:
        """Says whether an assumption is made. One with a `kind` is doubtful, unless that or it is granted."""
        check_time()
        assumption = Assumption(text, kind)
        is_granted = granted or kind in ("", SCOPE) or kind in self.context.conventions.granted
        return self.met.setdefault(assumption, is_granted) != (assumption in self.flipped)

    def word(self, entry: Entry) -> Word:
        """Gives the formula of an entry, and records the entry."""
        self.entries[entry.name] = entry
        if entry.category == NAME:
            self.background[Quantified(ONE, Word(entry.name), Word(entry.name))] = None
        return Word(entry.name)

    def unnamed(self, key: object) -> Word:
        """Gives a word that English lacks: the same one for equal keys."""
        return self._unnamed.setdefault(key, Word(f"{UNNAMED}{len(self._unnamed)}"))

    def referent(self, noun: Formula, text: str, is_unique: bool) -> Formula:
        """Gives the set of the one thing that "the" picks from a noun. It is empty only if the noun is."""
        if noun not in self._referents:
            is_alone = self.assumes(f"there is only one {text}", "unique", granted=is_unique)
            picked = self._referents[noun] = noun if is_alone else self.unnamed(noun)
            self.background[Quantified(AT_MOST_ONE, picked, picked)] = None
            if not is_alone:
                self.background[Quantified(ALL, picked, noun)] = None
                self.background[Connective("or", Not(has_a_member(noun)), has_a_member(picked))] = None
        return self._referents[noun]

    def facts(self) -> list[Formula]:
        """States what relates the words to each other. Call it once every sentence has its meaning."""
        stated = [(text, "", fact) for text, fact in self._lexicon_facts()]
        stated += [*self._about_names(), *self._links()]
        return list(dict.fromkeys(fact for text, kind, fact in stated if self.assumes(text, kind)))

    def _lexicon_facts(self) -> list[tuple[str, Formula]]:
        """A lexicon's relations hold at each time."""
        known, at_time = words_by_name(self.context.lexicon), defaultdict[str, dict[str, str]](dict)
        times = dict.fromkeys(entry.time for entry in self.entries.values())
        for name, entry in self.entries.items():
            if word := known.get(entry._replace(time="").name):
                for time in times if entry == PERSON else [entry.time]:
                    at_time[time][name] = word
        return [x for words in at_time.values() for x in facts_among(words, self.context.lexicon).items()]

    def _about_names(self) -> list[tuple[str, str, Formula]]:
        """A name is someone. Whether Rex is "a person", or every dog is someone, is in doubt."""
        names = [name for name, entry in self.entries.items() if entry.category == NAME]
        stated: list[tuple[str, str, Formula]] = [
            (f"{one} is not {other}", "names", Quantified(NO, Word(one), Word(other)))
            for one, other in combinations(names, 2)
        ]
        is_written = any(use.entry == PERSON for use in self.uses)
        for name in names if PERSON.name in self.entries else ():
            if name not in PLACES_AND_TIMES:
                said = (f"{name} is a person", "persons") if is_written else (f"{name} is someone", "")
                stated.append((*said, Quantified(ALL, Word(name), Word(PERSON.name))))
        for name, entry in self.entries.items() if self.speaks_of_someone else ():
            if entry.category == NOUN and entry != PERSON:
                kind = "" if entry.lemma in PEOPLE else "persons"
                is_someone = Quantified(ALL, Word(name), Word(PERSON.name))
                stated.append((f"every {entry.lemma} is someone", kind, is_someone))
        return stated

    def _links(self) -> list[tuple[str, str, Formula]]:
        """Whoever eats an apple eats, but whoever breaks a vase need not break. So both are in doubt."""
        links: list[tuple[str, str, Formula]] = []
        for name, entry in self.entries.items():
            if entry.category not in (VERB, TRANSITIVE, PREPOSITION):
                continue
            first = entry.lemma.split()[0]
            doers = Word(name) if entry.category == VERB else Quantified(SOME, THING, Word(name))
            plain = Entry(ADJECTIVE if entry.category == PREPOSITION else VERB, first, entry.time).name
            is_relational = (
                entry.lemma.endswith(" of") and self.entries.get(plain, entry).category != ADJECTIVE
            )
            if plain != name and plain in self.entries and not is_relational:
                links.append((f"{name!r} implies {plain!r}", "links", Quantified(ALL, doers, Word(plain))))
                if entry.lemma == first:
                    links.append(
                        (f"{plain!r} implies {name!r}", "links", Quantified(ALL, Word(plain), doers))
                    )
            links += self._ways_of_having(entry)
        return links

    def _ways_of_having(self, entry: Entry) -> Iterator[tuple[str, str, Formula]]:
        """Ann's dog may be a dog that is Ann's, or that Ann has. A dog with a collar may have one."""
        have, of = Entry(TRANSITIVE, "have", entry.time), Entry(PREPOSITION, "of", entry.time)
        alike: dict[Entry, Formula] = {}
        if entry.category == PREPOSITION and entry.lemma.split()[-1] == "of":
            alike = {have: Converse(Word(have.name)), of: Word(of.name)}
        elif entry.category == PREPOSITION and entry.lemma == "with":
            alike = {have: Word(have.name)}
        for other, meaning in alike.items():
            if other != entry and other.name in self.entries:
                differ = Connective(
                    "or", *(in_case(Word(entry.name), meaning, (x, not x)) for x in (True, False))
                )
                text = f"{entry.lemma!r} comes to the same as {other.lemma!r}"
                yield text, "links", Not(has_an_instance(differ, TRANSITIVE))


_MODALS = ("can", "could", "may", "might", "must", "should")


def tell(world: World, entries: Mapping[str, Entry]) -> list[str]:
    """Says what is true of each group of things that are alike.

    Examples:
        >>> entries = {"owl": Entry(NOUN, "owl"), "to watch X": Entry(TRANSITIVE, "watch")}
        >>> tell(World(2, {"owl": {0}, "to watch X": {(0, 1)}}), entries)
        ['Thing 0 is an owl and watches thing 1.', 'Thing 1 exists.', 'Nothing else is true of anything.']
    """
    alike: dict[str, list[int]] = {}
    for thing in range(world.size):
        facts = [
            x + entry.sense
            for name, entry in entries.items()
            for x in _facts(world, Word(name), entry, thing)
        ]
        alike.setdefault(_listed(facts or ["exists"]), []).append(thing)
    lines = [
        f"{'Each of ' + name_things(things) if things[1:] else name_things(things).capitalize()} {facts}."
        for facts, things in alike.items()
    ]
    lines += [
        f"Here '{vague.removesuffix(' in number')}' means {reading}."
        for vague, reading in world.readings.items()
    ]
    return [*lines, "Nothing else is true of anything." if world.size else "Nothing exists."]


def _facts(world: World, word: Word, entry: Entry, thing: int) -> Iterator[str]:
    lemma, things = entry.lemma, range(world.size)
    if entry.category == MODIFIED_VERB:
        verb, _, preposition = lemma.rpartition(" ")
        for other in things:
            if thirds := [third for third in things if world.holds(word, thing, other, third)]:
                yield f"{_third_person(verb)} thing {other} {preposition} {name_things(thirds)}"
    elif entry.category in (TRANSITIVE, PREPOSITION):
        if objects := [other for other in things if world.holds(word, thing, other)]:
            relation = _third_person(lemma) if entry.category == TRANSITIVE else f"is {lemma}"
            yield f"{relation} {name_things(objects)}"
    elif world.holds(word, thing):
        yield {
            NOUN: f"is {with_article(lemma.upper() if len(lemma) == 1 else lemma)}",
            NAME: f"is {lemma}",
            ADJECTIVE: f"is {lemma}",
            VERB: _third_person(lemma),
            PHRASE: _third_person(lemma),
        }[entry.category]


def _third_person(lemma: str) -> str:
    """The lemmatiser's tables of inflections take longer to load than a whole inference."""
    verb, space, rest = lemma.partition(" ")
    if verb == "have":
        verb = "has"
    elif re.search("[^aeiou]y$", verb) and verb not in _MODALS:
        verb = verb[:-1] + "ies"
    elif verb not in _MODALS:
        verb += "es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) and not verb.endswith("oo") else "s"
    return verb + space + rest


def _listed(facts: Sequence[str]) -> str:
    return f"{', '.join(facts[:-1])} and {facts[-1]}" if facts[1:] else facts[0]
