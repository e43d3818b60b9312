"""What the sentences of an inference share and assume, and what relates their words to each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

from tensornli.logic import formulas
from tensornli.logic.conventions import Conventions, as_sentence, facts_among, has_an_instance
from tensornli.logic.english import morphology, words as listed
from tensornli.logic.english.morphology import COMPARATIVE, NAME, PERSON, PREPOSITION, Entry, words_by_name
from tensornli.logic.formulas import ALL, SOME, Connective, Converse, Formula, Not, Quantified, Word
from tensornli.logic.lexicon import ADJECTIVE, NOUN, TRANSITIVE, VERB, Lexicon

# Two kinds of assumption that choose between readings, where the others only add to what is known.
SCOPE, GENERIC_HYPOTHESIS = "scope", "generic hypothesis"


class Assumption(NamedTuple):
    """Something that the sentences do not say."""

    text: str  # A clause that states it.
    kind: str = ""  # For a doubtful one, the key of `conventions.GRANTS` that grants it.

    @property
    def sentence(self) -> str:
        return as_sentence(self.text)


_Fact = tuple[str, str, Formula]  # The text and the kind of an assumption, and what it states.


class Use(NamedTuple):
    """One occurrence of a content word."""

    entry: Entry
    time: str  # The tense and the aspect of its clause.
    is_said: bool  # A clause says it of something, as against naming that thing by it.
    is_given: bool  # A premise applies it to things.
    compared_with: str | None  # For an adjective, the noun that it stands before, or "" after "is".


@dataclass(eq=False)
class Meaning:
    """What a sentence means under one parse. A dictionary without values is a set that keeps its order."""

    formula: Formula
    presupposed: dict[Formula, None]  # What its definites take for granted, even under a negation.
    background: dict[Formula, None]  # What is true in every world of the things that it speaks of.
    entries: dict[str, Entry]  # Its words, by their names in the formulas.
    uses: set[Use]
    # For each phrase that counts as one word, the lemmas inside it to which it may be related after all.
    unanalysed: dict[str, frozenset[str]]
    definites: set[str]  # The nouns of which it speaks of "the" one.
    speaks_of_someone: bool = False  # It has a word such as "nobody".


@dataclass(frozen=True)
class Context:
    """What is known of an inference before its sentences have a meaning."""

    lexicon: Lexicon
    names: frozenset[str]  # The words with a capital that stand as names somewhere. Rose is no rose.
    words: frozenset[str]  # All, in lower case. They tell whether "axes" is the plural of "axe" or of "axis".
    with_objects: frozenset[str]  # The verbs that have an object of their own somewhere.
    uses: frozenset[Use] = frozenset()  # Filled in once a first pass has found them.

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
    """The sentences of one inference, under one choice of assumptions.

    `flipped` has the doubtful assumptions to make, and the granted ones to withdraw. The rules of `Semantics`
    see a discourse only through its methods, so that a `Memo` can tell when a sentence means the same again.
    """

    def __init__(
        self, context: Context, conventions: Conventions, flipped: Collection[Assumption] = ()
    ) -> None:
        self.context, self.conventions, self.flipped = context, conventions, flipped
        self.met: dict[Assumption, bool] = {}  # Each that has come up, and whether it is granted.
        self.meanings: list[Meaning] = []

    def assumes(self, text: str, kind: str = "", granted: bool = False) -> bool:
        """Whether an assumption is made. One with a `kind` is doubtful, unless that or it is granted."""
        assumption = Assumption(text, kind)
        is_granted = granted or kind in ("", SCOPE) or kind in self.conventions.granted
        return self.met.setdefault(assumption, is_granted) != (assumption in self.flipped)

    def met_of(self, kind: str) -> list[Assumption]:
        return [each for each in self.met if each.kind == kind]

    # What a sentence may ask of the conventions, of the lexicon and of the other sentences

    def follows(self, convention: str, *values: str) -> bool:
        return getattr(self.conventions, convention) in values

    def grants(self, kind: str) -> bool:
        return kind in self.conventions.granted

    def declares(self, entry: Entry) -> bool:
        """Whether the lexicon has a word, in this very category."""
        word = words_by_name(self.context.lexicon).get(entry.name)
        return word is not None and self.context.lexicon.categories[word] == entry.category

    def relates(self, name: str, other: str) -> bool:
        known = words_by_name(self.context.lexicon)
        related = self.context.lexicon.related_to(known[name]) if name in known else ()
        return any(word == known.get(other) for word, *_ in related)

    def sentence_number(self) -> int:
        return len(self.meanings) + 1

    def is_a_name(self, text: str) -> bool:
        return text in self.context.names

    def has_word(self, word: str) -> bool:
        return word in self.context.words

    def has_an_object(self, verb: str) -> bool:
        return verb in self.context.with_objects

    def lemma(self, word: str, part_of_speech: str) -> str:
        return morphology.lemma_among(word, part_of_speech, self.context.words)

    def about_tense(self) -> str | None:
        return self.context.about_tense

    def is_used_at(self, lemma: str, time: str) -> bool:
        return any(use.entry.lemma == lemma and use.time == time for use in self.context.uses)

    def is_rather_about(self, name: str, tense: str, than: str) -> bool:
        """Whether a premise applies a word in one tense, and no clause says it in another."""
        uses = self.context.uses_of[name]
        is_given = any(use.is_given and use.time.startswith(tense) for use in uses)
        return is_given and not any(use.is_said and use.time.startswith(than) for use in uses)

    def nouns_after(self, adjective: str) -> frozenset[str]:
        """The nouns that an adjective stands before, if there are several. "" is for its place after "is"."""
        nouns = {x.compared_with for x in self.context.uses_of[adjective] if x.compared_with is not None}
        return frozenset(nouns if len(nouns) > 1 else ())

    def is_only_a_noun(self, name: str) -> bool:
        return all(use.entry.category == NOUN for use in self.context.uses_of[name])

    # Once every sentence has its meaning

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {name: entry for each in self.meanings for name, entry in each.entries.items()}

    @property
    def unanalysed(self) -> dict[str, frozenset[str]]:
        return {name: words for each in self.meanings for name, words in each.unanalysed.items()}

    def facts(self) -> list[Formula]:
        """States what relates the words to each other."""
        stated = [*self._lexicon_facts(), *self._about_names(), *self._about_people()]
        for entry in self.entries.values():
            if entry.category in (VERB, TRANSITIVE, PREPOSITION):
                stated += [*self._with_and_without_object(entry), *self._ways_of_having(entry)]
            elif entry.category == COMPARATIVE:
                stated += self._about_degrees(entry)
        return list(dict.fromkeys(fact for text, kind, fact in stated if self.assumes(text, kind)))

    def _lexicon_facts(self) -> Iterator[_Fact]:
        """A lexicon's relations hold at each time."""
        known, at_time = words_by_name(self.context.lexicon), defaultdict[str, dict[str, str]](dict)
        if not known:
            return
        times = dict.fromkeys(entry.time for entry in self.entries.values())
        for name, entry in self.entries.items():
            if word := known.get(entry._replace(time="").name):
                for time in times if entry == PERSON else [entry.time]:
                    at_time[time][name] = word
        for words in at_time.values():
            yield from ((text, "", fact) for text, fact in facts_among(words, self.context.lexicon).items())

    def _about_names(self) -> Iterator[_Fact]:
        names = [name for name, entry in self.entries.items() if entry.category == NAME]
        return (_are_two(one, other) for one, other in combinations(names, 2))

    def _about_people(self) -> Iterator[_Fact]:
        """A name is someone. Whether Rex or the cat is "a person", or every dog is someone, is in doubt."""
        if PERSON.name not in self.entries:
            return
        is_granted, person = self.grants("persons"), Word(PERSON.name)
        is_written = is_granted or any(use.entry == PERSON for each in self.meanings for use in each.uses)
        covers_nouns = is_granted or any(each.speaks_of_someone for each in self.meanings)
        definites = {noun for each in self.meanings for noun in each.definites}
        for name, entry in self.entries.items():
            if entry.category == NAME and name not in listed.PLACES_AND_TIMES:
                text, kind = (f"{name} is a person", "persons") if is_written else (f"{name} is someone", "")
                yield text, kind, Quantified(ALL, Word(name), person)
            elif entry.category == NOUN and entry != PERSON and (covers_nouns or entry.lemma in definites):
                kind = "" if entry.lemma in listed.PEOPLE else "persons"
                yield f"every {entry.lemma} is someone", kind, Quantified(ALL, Word(name), person)

    def _about_degrees(self, entry: Entry) -> Iterator[_Fact]:
        """Relates "taller than" to "tall", if that is said on its own, and to "shorter than"."""
        more = Word(entry.name)
        for name, other in self.entries.items():
            if other.time != entry.time:
                continue
            if other.category == COMPARATIVE and (entry.lemma, other.lemma) in listed.OPPOSITES:
                text = f"'{other.lemma} than' is '{entry.lemma} than' the other way round"
                yield text, "", _never_differ(Word(name), Converse(more))
            elif other.category == ADJECTIVE and morphology.comparative(other.lemma) == entry.lemma:
                places = (use.compared_with for use in self.context.uses_of[other.lemma])
                is_on_its_own = "" in places and not other.compared_with
                as_much = Quantified(SOME, Word(name), Not(Converse(more)))
                text = f"whatever is as {other.lemma} as something {other.lemma} is {other.lemma}"
                yield from [(text, "", Quantified(ALL, as_much, Word(name)))] if is_on_its_own else ()

    def _with_and_without_object(self, entry: Entry) -> Iterator[_Fact]:
        """Whoever eats an apple eats, but whoever breaks a vase need not break. So both are in doubt."""
        name, first = entry.name, entry.lemma.split()[0]
        plain = Entry(ADJECTIVE if entry.category == PREPOSITION else VERB, first, entry.time).name
        if plain == name or plain not in self.entries:
            return
        if entry.lemma.endswith(" of") and self.entries[plain].category != ADJECTIVE:  # As "friend of".
            return
        with_any_object = Quantified(SOME, formulas.THING, Word(name))
        doers = Word(name) if entry.category == VERB else with_any_object
        yield f"{name!r} implies {plain!r}", "links", Quantified(ALL, doers, Word(plain))
        if entry.lemma == first:
            yield f"{plain!r} implies {name!r}", "links", Quantified(ALL, Word(plain), doers)

    def _ways_of_having(self, entry: Entry) -> Iterator[_Fact]:
        """Ann's dog may be a dog that is Ann's, or that Ann has. A dog with a collar may have one."""
        have, of = Entry(TRANSITIVE, "have", entry.time), Entry(PREPOSITION, "of", entry.time)
        alike: dict[Entry, Formula] = {}
        if entry.category == PREPOSITION and entry.lemma.split()[-1] == "of":
            alike = {have: Converse(Word(have.name)), of: Word(of.name)}
        elif entry.category == PREPOSITION and entry.lemma == "with":
            alike = {have: Word(have.name)}
        for other, meaning in alike.items():
            if other != entry and other.name in self.entries:
                text = f"{entry.lemma!r} comes to the same as {other.lemma!r}"
                yield text, "links", _never_differ(Word(entry.name), meaning)


@cache
def _are_two(name: str, other: str) -> _Fact:
    return f"{name} is not {other}", "names", Quantified(formulas.NO, Word(name), Word(other))


def _never_differ(relation: Formula, other: Formula) -> Formula:
    one_alone = (formulas.in_case(relation, other, (value, not value)) for value in (True, False))
    return Not(has_an_instance(Connective("or", *one_alone), TRANSITIVE))
