"""What the sentences of one inference share: their words, the things they name, and the assumptions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from tensornli.logic import formulas
from tensornli.logic.conventions import Conventions, facts_among, has_an_instance
from tensornli.logic.english.morphology import NAME, PERSON, PREPOSITION, Entry, words_by_name
from tensornli.logic.english.words import PEOPLE, PLACES_AND_TIMES
from tensornli.logic.formulas import ALL, Connective, Formula, Not, Quantified, Word, has_a_member, in_case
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

    def word(self, entry: Entry) -> Word:
        """Records an entry, and returns its formula."""
        self.entries[entry.name] = entry
        if entry.category == NAME:
            self.background[Quantified(_ONE, Word(entry.name), Word(entry.name))] = None
        return Word(entry.name)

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
            if name not in PLACES_AND_TIMES:
                text, kind = (f"{name} is a person", "persons") if is_written else (f"{name} is someone", "")
                yield text, kind, Quantified(ALL, Word(name), person)
        for name, entry in self.entries.items() if self.speaks_of_someone else ():
            if entry.category == NOUN and entry != PERSON:
                kind = "" if entry.lemma in PEOPLE else "persons"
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
                either_alone = (in_case(Word(entry.name), meaning, (x, not x)) for x in (True, False))
                never_differ = Not(has_an_instance(Connective("or", *either_alone), TRANSITIVE))
                yield f"{entry.lemma!r} comes to the same as {other.lemma!r}", "links", never_differ
